"""The earlier statements by which a session could have come to hold what another wants. Each is a guess."""

from collections.abc import Iterator
from dataclasses import dataclass

from lesson_engine.diagnose.reading.deadlock import Waiter
from lesson_engine.diagnose.schema import records, values
from lesson_engine.diagnose.schema.tables import Row, Schema, Table
from lesson_engine.diagnose.search import unknowns
from lesson_engine.diagnose.search.cast import Party
from lesson_engine.diagnose.search.wants import Want
from lesson_engine.diagnose.sql.tokens import edited, tokens

LOOK_FOR = {
    "same": "a loop, or a second call, that runs this statement for one row after another in no fixed order",
    "other": "the other session's statement, run earlier in this transaction",
    "update": "an earlier UPDATE of that row in the same transaction, such as an ORM's save()",
    "lock": "an earlier SELECT … FOR UPDATE of that row: select_for_update(), with_for_update() or lock!",
    "share": "a shared read of that row: FOR SHARE, LOCK IN SHARE MODE or, on MySQL, any SELECT under SERIALIZABLE",
    "child": "an INSERT or UPDATE of a row whose foreign key refers to that row, since the check locks the parent",
    "trigger": "a write to a table whose trigger then writes that row",
    "insert": "an earlier INSERT of the same key, as get_or_create() makes",
    "delete": "an earlier DELETE of that row, as in delete-then-insert",
    "gap read": "a SELECT … FOR UPDATE that found nothing, as in check-then-insert, and so locked the gap",
    "gap delete": "a DELETE or UPDATE that matched nothing, as in delete-then-insert, and so locked the gap",
    "gap share": "a shared read that found nothing, or an INSERT … SELECT over that range",
    "duplicate": "a third session that inserted the same key first and then rolled back",
    "table write": "any earlier write to that table in the same transaction",
    "table read": "any earlier read of that table in the same transaction",
    "table lock": "an earlier ALTER TABLE, TRUNCATE or LOCK TABLE on that table in the same transaction",
    "deferred": "an INSERT or UPDATE under a DEFERRABLE constraint, which is checked at COMMIT",
    "caller": "the statement that calls this routine or fires this trigger; MySQL reports only the one inside",
    "level": "where the isolation level is set; Django sets READ COMMITTED on MySQL unless told otherwise",
}
"""What to look for in the code, for each kind of guess."""

_WRITING = ("update", "child", "trigger", "insert", "delete")
_SHARING = ("share", "child", "gap share", "duplicate")


@dataclass(frozen=True, slots=True)
class Holding:
    """With no `kind`, the session needs no earlier statement. The lower the `cost`, the likelier."""

    kind: str = ""
    sql: str = ""
    cost: float = 0
    definition: str = ""
    """A table that the guess has to invent."""


def holdings(holder: Party, reported: Waiter, waiting: Party, wanted: list[Want], schema: Schema) -> list[Holding]:
    """How `holder`, of whom the report says `reported`, may have got in the way of `waiting`. The likeliest first."""
    found = [Holding(cost=0 if holder.is_logged or _could_hold_by_itself(holder, reported, wanted, schema) else 2.5)]
    for rank, want in enumerate(wanted):
        for one in _Guesses(holder, want, schema).all():
            found.append(
                Holding(one.kind, one.sql, one.cost + rank / 4 + _against(one, reported, want, schema), one.definition)
            )
    if waiting.waiting.origin != "guess" and not waiting.before and waiting.waiting.sql != holder.waiting.sql:
        is_only_way = not any(want.kind == "row" for want in wanted[:1]) and not any(
            one.kind == "same" for one in found
        )
        found.append(Holding("other", waiting.waiting.sql, 0.5 if is_only_way and len(wanted) < 2 else 2.5))
    cheapest = {one.sql: one for one in sorted(found, key=lambda one: -one.cost)}
    return sorted(cheapest.values(), key=lambda one: one.cost)


def _could_hold_by_itself(holder: Party, reported: Waiter, wanted: list[Want], schema: Schema) -> bool:
    """A statement holds some locks as it waits for the next, and its place in a queue blocks those behind it."""
    if any(lock.queued for lock in reported.holds):
        return True
    touches = schema.known_touches(holder.waiting.sql)
    for want in wanted[:2]:
        for table, touch in (pair for pair in touches if pair[0] is want.table and want.kind != "gap"):
            row = values.known(table, touch.rows[0])
            has_more_to_do = (
                len(touches) > 1
                or touch.action == "delete"
                or (reported.wants and reported.wants.index not in ("", "PRIMARY"))
            )
            is_same_row = bool(row) and all(want.row.get(name, one) == one for name, one in row.items())
            is_many = len(touch.rows) > 1 or (
                not touch.adds and not table.key_in(row) and (not row or is_same_row or schema.dialect == "mysql")
            )
            if is_many or touch.stored or (has_more_to_do and (is_same_row or want.kind == "table")):
                return True
    return False


def _against(guess: Holding, reported: Waiter, want: Want, schema: Schema) -> float:
    """How much InnoDB's report speaks against it: the mode that is held, and whether the holder had written."""
    held = [lock for lock in reported.holds if schema.table_of(lock.table) is want.table]
    writes = guess.kind in _WRITING or (guess.kind == "same" and not guess.sql.lower().lstrip().startswith("select"))
    cost = 0.0
    if held and all(lock.mode.startswith("S") for lock in held) != (guess.kind in _SHARING):
        cost += 6
    writers = {records.last_writer(record) for lock in held for record in lock.records} - {None}
    if writers and reported.transaction.isdigit() and guess.kind in ("same", "update", "lock"):
        cost += 1.5 * ((int(reported.transaction) in writers) != writes)
    if reported.changed is not None:
        own = (
            reported.wants is not None
            and reported.wants.index != "PRIMARY"
            and "INSERT_INTENTION" in reported.wants.mode
        )
        cost += 3 if writes and not reported.changed else 1 if not writes and reported.changed > own else 0
    return cost


class _Guesses:
    def __init__(self, holder: Party, want: Want, schema: Schema) -> None:
        self.holder, self.want, self.schema, self.table = holder, want, schema, want.table
        self.row = self._one_row()

    def all(self) -> Iterator[Holding]:
        kinds = {"row": self._row, "key": self._key, "gap": self._gap, "table": self._table}
        return (guess for guess in kinds[self.want.kind]() if guess.sql)

    def _one_row(self) -> Row:
        """The wanted row by one unique key: that of the index in the report, if it has one."""
        row, table = self.want.row, self.table
        key = (
            self.want.index
            if self.want.index in table.unique_keys and set(self.want.index) <= set(row)
            else table.key_in(row)
        )
        if key:
            return {name: row[name] for name in key}
        if row and table.name in self.schema.inferred:
            return row
        return {name: row.get(name) or values.invented(table.columns[name], 2) for name in table.primary} or row

    def _where(self, row: Row) -> str:
        return f" WHERE {values.condition(self.schema, self.table, row)}" if row else ""

    def _row(self) -> Iterator[Holding]:
        spelt, where = self.table.spelt, self._where(self.row)
        yield Holding("same", self._same_statement(), 0.5)
        yield Holding("update", self._update(where), 1)
        yield Holding("lock", f"SELECT * FROM {spelt}{where} FOR UPDATE", 1.2)
        yield from self._children()
        yield Holding("share", f"SELECT * FROM {spelt}{where} FOR SHARE", 1.6)
        if self.schema.dialect == "mysql" and self.want.index and self.want.index != self.table.primary:
            prefix = {name: self.want.row[name] for name in self.want.index if name in self.want.row}
            yield Holding("lock", f"SELECT * FROM {spelt}{self._where(prefix)} FOR UPDATE", 1.8)
            yield Holding("share", f"SELECT * FROM {spelt}{self._where(prefix)} FOR SHARE", 2)
        series = {(self.table.name, name): [value] for name, value in (self.want.row | self.row).items()}
        for code in (code for code in self.schema.stored if code.table and code.table != self.table.name):
            sql = unknowns.invoking(code, self.schema)
            if any(touch.stored and touch.table == self.table.name for touch in self.schema.touches(sql)):
                yield Holding("trigger", self._filled(sql, series), 1.8)
        yield Holding("delete", f"DELETE FROM {spelt}{where}", 2.2)
        if self.schema.dialect == "mysql":
            yield Holding("insert", self._insert(self.want.row), 2)

    def _key(self) -> Iterator[Holding]:
        yield Holding("same", self._same_statement(), 0.5)
        yield Holding("insert", self._insert(self.want.row), 1.5)
        yield Holding("delete", f"DELETE FROM {self.table.spelt}{self._where(self.row)}", 2.2)

    def _gap(self) -> Iterator[Holding]:
        """The holder most likely looked for the row that it then meant to add itself."""
        own = [
            values.known(table, touch.rows[0]) | values.assigned(table, touch)
            for table, touch in self.schema.known_touches(self.holder.waiting.sql)
            if table is self.table and touch.writes
        ]
        for rank, row in enumerate([*own[:1], self.want.row]):
            prefix = {name: row[name] for name in self.want.index if name in row}
            for extra, where in enumerate(dict.fromkeys(map(self._where, [prefix, dict(list(prefix.items())[:1])]))):
                cost = rank + extra / 2 + 3 * (not where)
                yield Holding("gap read", f"SELECT * FROM {self.table.spelt}{where} FOR UPDATE", cost + 1)
                yield Holding("gap delete", f"DELETE FROM {self.table.spelt}{where}", cost + 1.1)
                yield Holding("gap share", f"SELECT * FROM {self.table.spelt}{where} FOR SHARE", cost + 1.3)
        if (
            own
            and self.want.index in self.table.unique_keys
            and all(own[0].get(name) == self.want.row.get(name) for name in self.want.index)
        ):
            yield Holding("duplicate", self.holder.waiting.sql, 1)

    def _table(self) -> Iterator[Holding]:
        yield Holding("table write", self._update(self._where(self.row)) or self._insert({}), 1)
        yield Holding("table read", f"SELECT count(*) FROM {self.table.spelt}", 1.2)
        if self.schema.dialect == "postgres":
            yield Holding("table lock", f"LOCK TABLE {self.table.spelt}", 1.4)

    def _same_statement(self) -> str:
        """The holder's own waiting statement, with the wanted row's values in place of its own."""
        sql = (
            self.holder.before[-1].sql if self.holder.before and not self.holder.is_logged else self.holder.waiting.sql
        )
        ends = {token.start: token.end for token in tokens(sql, self.schema.dialect) if token.is_value}
        for table, touch in self.schema.known_touches(sql):
            if table is self.table and len(touch.rows) == 1 and not touch.stored and touch.action != "read":
                own, given = values.known(table, touch.rows[0]), touch.rows[0]
                keys = {name for key in table.unique_keys for name in key}
                names = [
                    name
                    for name in own
                    if self.want.row.get(name, own[name]) != own[name] and (name in keys or not touch.adds)
                ]
                if names and all(given[name].at in ends for name in names):
                    literals = {
                        name: values.literal(table.columns[name], self.want.row[name], self.schema.dialect)
                        for name in names
                    }
                    return edited(sql, {(given[name].at, ends[given[name].at], literals[name]) for name in names})
        return ""

    def _update(self, where: str) -> str:
        keyed = {name for one in self.table.constraints for name in one.columns}
        plain = [
            one
            for one in self.table.columns.values()
            if one.name not in keyed and one.name not in self.row and not one.filled
        ]
        column = next(
            (one for one in plain if one.kind in ("integer", "decimal") and not one.choices), next(iter(plain), None)
        )
        if not column:
            return ""
        name = self.schema.quoted(column.name)
        is_number = column.kind in ("integer", "decimal") and not column.choices
        value = f"{name} + 1" if is_number else values.literal(column, values.invented(column, 11), self.schema.dialect)
        return f"UPDATE {self.table.spelt} SET {name} = {value}{where}"

    def _insert(self, row: Row, table: Table | None = None) -> str:
        table = table or self.table
        given = [name for name in row if table.columns[name].filled in ("", "by default")]
        series = {(table.name, name): [row[name]] for name in given}
        return self._filled(unknowns.blank_insert(self.schema, table, given), series)

    def _filled(self, sql: str, series: unknowns.Series) -> str:
        """Each session's invented values are its own, so that two guesses do not collide by chance."""
        return unknowns.filled(sql, self.schema, series, 20 + sum(map(ord, self.holder.name)) % 32)

    def _children(self) -> Iterator[Holding]:
        row = self.want.row | self.row
        references = [one for one in self.schema.references_to(self.table.name) if set(one.parent_columns) <= set(row)]
        for rank, reference in enumerate(references[:3]):
            key = {ours: row[theirs] for ours, theirs in zip(reference.columns, reference.parent_columns, strict=True)}
            yield Holding("child", self._insert(key, self.schema.tables[reference.child]), 1.4 + rank / 20)
        key_name = self.table.primary[0] if len(self.table.primary) == 1 else ""
        if (
            not references
            and key_name in row
            and (len(self.schema.tables) < 3 or self.table.name in self.schema.inferred)
        ):
            column, child = self.table.columns[key_name], self.schema.quoted(f"{self.table.name}_child"[-60:])
            foreign = f"FOREIGN KEY (parent) REFERENCES {self.table.spelt} ({self.schema.quoted(key_name)})"
            definition = f"CREATE TABLE {child} (parent {column.type}, {foreign})"
            yield Holding(
                "child",
                f"INSERT INTO {child} VALUES ({values.literal(column, row[key_name], self.schema.dialect)})",
                1.7,
                definition,
            )
