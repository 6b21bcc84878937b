"""Invents the rows that a script needs: those that its statements look for, and their parents.

No log shows what was in a table, so each `World` is one way to fill in what is not known.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from lesson_engine.diagnose.schema import values
from lesson_engine.diagnose.schema.tables import Column, Row, Schema, Table
from lesson_engine.diagnose.sql.touches import Bound, Touch

MOST_ROWS = 400


@dataclass(frozen=True, slots=True)
class World:
    found: bool = True
    """Whether a statement found the row that it looked for, where another then adds such a row."""
    pairing: Literal["in order", "crosswise", "apart"] = "in order"
    """Which rows are one and the same, of those that statements find by different columns."""
    least: int = 1
    """How many rows a condition matches, if it names no key."""
    descending: bool = False
    """Whether rows were stored against the order of their key."""


@dataclass(slots=True, eq=False)
class _Draft:
    values: Row
    session: str = ""
    bounds: list[Bound] = field(default_factory=list)


def invent(
    schema: Schema, steps: Sequence[tuple[str, str]], shown: Sequence[tuple[Table, Row]], world: World
) -> list[str]:
    """Set-up statements for `steps`, each a session and its SQL. The report has `shown` some rows."""
    touches = [(session, table, touch) for session, sql in steps for table, touch in schema.known_touches(sql)]
    return list(_Rows(schema, touches, world).statements(shown))


class _Rows:
    def __init__(self, schema: Schema, touches: list[tuple[str, Table, Touch]], world: World) -> None:
        self.schema, self.touches, self.world = schema, touches, world
        self.drafts: dict[str, list[_Draft]] = {name: [] for name in schema.tables}
        self.samples: dict[str, Row] = {}
        self.added = [
            (table, touch, values.known(table, row) if touch.adds else values.assigned(table, touch))
            for _, table, touch in touches
            if touch.adds or touch.sets
            for row in touch.rows
        ]

    def statements(self, shown: Sequence[tuple[Table, Row]]) -> Iterator[str]:
        for table, row in shown:
            row = self._before_the_script(table, row)
            if row and (self.world.found or not self._collides(table, row)):
                self._place(table, _Draft(dict(row)))
                self.samples.setdefault(table.name, row)
        wanted = list(self._wanted())
        for table, draft in sorted(wanted, key=lambda pair: not pair[0].key_in(pair[1].values)):
            self._place(table, draft)
        self._join()
        for table, _, row in self.added:
            self._add_parents(table, row)
        order = self._children_first()
        for table in order:
            self._complete(table)
        for table in reversed(order):
            rows = [draft.values for draft in self.drafts[table.name]]
            for _, alike in groupby(rows, key=set):
                yield values.insert(self.schema, table, list(alike))
            yield from self._counter(table, rows)

    def _before_the_script(self, table: Table, row: Row) -> Row:
        """A report shows a record as it was at the deadlock, with what the script's own UPDATEs had written by then."""
        written = [added for other, touch, added in self.added if other is table and touch.action == "update"]
        changed = {name for added in written for name in added if added[name] == row.get(name, "")}
        return {name: value for name, value in row.items() if name not in changed or name in table.primary}

    def _wanted(self) -> Iterator[tuple[Table, _Draft]]:
        deleted: set[str] = set()
        for session, table, touch in self.touches:
            deleted.update([table.name] * (touch.action == "delete"))
            if touch.action in ("insert", "define") or (touch.action == "upsert" and not self.world.found):
                continue
            is_found_by_subquery = any(other.table == table.name and other.rows != [{}] for _, other, _ in touch.joins)
            for given in touch.rows:
                row = values.known(table, given)
                if touch.adds:
                    row = {name: row[name] for key in table.unique_keys for name in key if name in row}
                if not row and is_found_by_subquery:
                    continue
                if self.world.found:
                    is_absent = table.name not in deleted and self._collides(table, row)
                else:
                    is_absent = self._is_added(table, row, touch)
                if not is_absent:
                    yield table, _Draft(row, session, list(touch.bounds))

    def _collides(self, table: Table, row: Row) -> bool:
        """Whether an INSERT of the script would fail on this row."""
        inserts = [added for other, touch, added in self.added if other is table and touch.action == "insert"]
        keys = [key for key in table.unique_keys if set(key) <= set(row)]
        return any(all(added.get(name, "") == row[name] for name in key) for added in inserts for key in keys)

    def _is_added(self, table: Table, row: Row, by: Touch) -> bool:
        """Whether another statement inserts such a row, or changes one into it."""
        others = (added for other, touch, added in self.added if other is table and touch is not by)
        return self._collides(table, row) or any(row and row.items() <= added.items() for added in others)

    def _place(self, table: Table, draft: _Draft) -> None:
        drafts = self.drafts[table.name]
        keys = [key for key in table.unique_keys if set(key) <= set(draft.values)]
        same = [
            one for one in drafts for key in keys if all(one.values.get(name, "") == draft.values[name] for name in key)
        ]
        agreeing = [
            one for one in drafts if all(one.values.get(name, value) == value for name, value in draft.values.items())
        ]
        fitting = [
            one for one in agreeing if self.world.pairing != "apart" or draft.values.items() <= one.values.items()
        ]
        alike = [one for one in fitting if _share_a_value(one.values, draft.values)]
        own = [one for one in fitting if one.session == draft.session]
        if keys:
            ordered = fitting[::-1] if self.world.pairing == "crosswise" else alike or own[-1:] or fitting
            chosen = (same or ordered)[:1]
        else:
            exact = [one for one in fitting if draft.values.items() <= one.values.items()]
            chosen = fitting if self.world.pairing == "crosswise" or not draft.values else exact or alike or fitting
        for one in chosen:
            one.values, one.bounds = draft.values | one.values, one.bounds + draft.bounds
        missing = (1 if keys else self.world.least) - len(chosen)
        if len(drafts) < MOST_ROWS:
            drafts += [_Draft(dict(draft.values), draft.session, list(draft.bounds)) for _ in range(missing)]

    def _join(self) -> None:
        """Give the two sides of each join a value in common."""
        for _, table, touch in self.touches:
            for name, other, column in touch.joins:
                if (
                    other.table not in self.drafts
                    or (other.table, column) == (table.name, name)
                    or name not in table.columns
                ):
                    continue
                pairs = zip(self.drafts[table.name], self.drafts[other.table], strict=False)
                for number, (one, two) in enumerate(pairs, 1):
                    if column in self.schema.tables[other.table].columns:
                        value = one.values.get(name) or two.values.get(column) or self._unused(table, name, number)
                        one.values.setdefault(name, value)
                        two.values.setdefault(column, value)

    def _add_parents(self, table: Table, row: Row) -> None:
        for reference in table.references:
            key = {
                theirs: row.get(ours) for ours, theirs in zip(reference.columns, reference.parent_columns, strict=True)
            }
            parent = self.schema.tables.get(reference.parent)
            if parent and None not in key.values() and not self._collides(parent, key):
                self._place(parent, _Draft(key))

    def _children_first(self) -> list[Table]:
        parents_first: dict[str, Table] = {}
        entered: set[str] = set()

        def visit(name: str) -> None:
            if name in self.schema.tables and name not in entered:
                entered.add(name)
                for reference in self.schema.tables[name].references:
                    visit(reference.parent)
                parents_first[name] = self.schema.tables[name]

        for name in self.schema.tables:
            visit(name)
        return list(parents_first.values())[::-1]

    def _complete(self, table: Table) -> None:
        drafts = self.drafts[table.name]
        for draft in list(drafts):
            self._add_parents(table, draft.values)  # A parent may be in this very table.
        for number, draft in enumerate(drafts, 1):
            for name in table.primary:
                self._fill(table, draft, table.columns[name], number)
        drafts.sort(
            key=lambda one: [values.rank(one.values.get(name)) for name in table.primary], reverse=self.world.descending
        )
        for number, draft in enumerate(drafts, 1):
            for column in table.columns.values():
                self._fill(table, draft, column, number)
            draft.values = {
                name: value for name, value in draft.values.items() if table.columns[name].filled != "computed"
            }
            if not draft.values:
                self._fill(table, draft, next(iter(table.columns.values())), number, needed=True)
            self._add_parents(table, draft.values)

    def _fill(self, table: Table, draft: _Draft, column: Column, number: int, needed: bool = False) -> None:
        name = column.name
        if name in draft.values:
            return
        bounds = [bound for bound in draft.bounds if bound.column == name]
        touches = [touch for _, other, touch in self.touches if other is table]
        is_computed = any(name in touch.sets and touch.sets[name] is None for touch in touches)
        is_indexed = any(name in key.columns for key in table.keys) or any(name in touch.order for touch in touches)
        is_unique = any(name in key for key in table.unique_keys)
        is_referring = any(name in reference.columns for reference in table.references)
        if not (
            needed
            or column.required
            or bounds
            or is_computed
            or name in table.primary
            or (is_indexed and not is_referring)
        ):
            return
        if meeting := next(filter(None, (values.within(column, bound, number) for bound in bounds)), None):
            draft.values[name] = meeting
            if (
                not is_computed
                or not any(bound.operator.startswith(">") for bound in bounds)
                or column.kind != "integer"
            ):
                return
        if is_referring and not is_unique:
            draft.values[name] = self._parent_value(table, column)
        elif is_unique:
            draft.values[name] = self._unused(table, name, number)
        elif is_indexed and name in self.samples.get(table.name, {}):
            draft.values[name] = self.samples[table.name][name]
        elif column.kind in ("integer", "decimal") and not is_indexed and not column.choices:
            draft.values[name] = max(values.plenty(column), meeting or "0", key=values.rank)
        else:
            draft.values[name] = values.invented(column, number)

    def _parent_value(self, table: Table, column: Column) -> str | None:
        reference = next(one for one in table.references if column.name in one.columns)
        theirs = reference.parent_columns[reference.columns.index(column.name)]
        known = (draft.values[theirs] for draft in self.drafts.get(reference.parent, []) if theirs in draft.values)
        parent = self.schema.tables.get(reference.parent, table)
        return next(known, None) or self._unused(parent, theirs, 1) if theirs in parent.columns else None

    def _unused(self, table: Table, name: str, number: int) -> str:
        used = {draft.values.get(name) for draft in self.drafts[table.name]}
        used |= {row.get(name) for other, touch, row in self.added if other is table and touch.adds}
        series = (values.invented(table.columns[name], later) for later in range(number, number + len(used) + 1))
        return next((value for value in series if value not in used), values.invented(table.columns[name], number))

    def _counter(self, table: Table, rows: list[Row]) -> Iterator[str]:
        """PostgreSQL's sequence does not notice rows that came with their own numbers."""
        inserts = [touch for _, other, touch in self.touches if other is table and touch.adds]
        for column in table.columns.values() if self.schema.dialect == "postgres" else ():
            taken = [
                row.get(column.name) or "" for row in [*rows, *(row for other, _, row in self.added if other is table)]
            ]
            low = [int(value) for value in taken if value.isascii() and value.isdigit() and int(value) < 10 * MOST_ROWS]
            if (
                column.filled in ("by default", "always")
                and low
                and any(column.name not in one.listed for one in inserts)
            ):
                names = (values.literal(Column("", "text"), name, "postgres") for name in (table.spelt, column.name))
                yield f"SELECT setval(pg_get_serial_sequence({', '.join(names)}), {max(low)})"


def _share_a_value(one: Row, other: Row) -> bool:
    """As `id = 42` does with `product_id = 42` or with `sku = 'SKU-42'`, which is a hint that they are one row."""
    ends = [{(value or "").replace("_", "-").rpartition("-")[2] for value in row.values()} for row in (one, other)]
    return any(end.isdigit() for end in ends[0] & ends[1])
