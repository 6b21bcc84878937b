"""The changes that commonly end a deadlock. None is trusted: `proof` decides."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from itertools import islice, permutations

from lesson_engine.diagnose.fixes.usage import ADVISORY, Usage
from lesson_engine.diagnose.plan import BEGINNINGS, Line, Plan, is_framing
from lesson_engine.diagnose.schema import values
from lesson_engine.diagnose.schema.tables import Schema, Table
from lesson_engine.diagnose.sql.tokens import clause, edited, value_rows, verb
from lesson_engine.dialects import DIALECTS
from lesson_engine.report.wording import listed

_Rank = tuple[int, list[tuple[int, Decimal, str]], bool]
"""A table's place in the order, a key, and whether the lock is shared."""
_TABLE_ORDERS = 6
_SHARED_READ = re.compile(r"(?i)\b(FOR\s+(KEY\s+)?SHARE|LOCK\s+IN\s+SHARE\s+MODE)\b")
_FOR_UPDATE = re.compile(r"(?i)\bFOR\s+UPDATE\b")
_CHECK_AT_ONCE = "SET CONSTRAINTS ALL IMMEDIATE"
_AFTER_WHERE = ("order", "limit", "for", "returning", "group")


@dataclass(frozen=True, slots=True)
class Proposal:
    """One that `weakens` a lock could let in a result that the lock had kept out."""

    title: str
    why: str
    plan: Plan
    weakens: bool = False
    is_last_resort: bool = False


class Proposals:
    def __init__(self, plan: Plan, schema: Schema) -> None:
        self.plan, self.schema, self.dialect = plan, schema, plan.dialect
        self.usage = Usage(plan, schema)

    def by_kind(self) -> list[Iterator[Proposal]]:
        """The smallest changes first. Of each kind, the first that is proved is enough."""
        return [
            self._stronger_read(),
            self._weaker_mode(),
            self._one_order(),
            self._lock_first(),
            self._index(),
            self._level(),
        ]

    def taking_turns(self) -> Proposal:
        """It works for any deadlock, at the price of all concurrency, so it is the last resort."""

        def in_turn(session: str) -> list[Line]:
            if self.dialect == "postgres":
                return self._starting_with(session, ["SELECT pg_advisory_xact_lock(1)"])
            take, give = (
                Line(session, f"DO {call}", "fix") for call in ("GET_LOCK('turn', -1)", "RELEASE_LOCK('turn')")
            )
            return [take, *self.plan.of(session), give]

        why = (
            "One named lock, taken before anything else, lets only one of them run at a time. That costs throughput, "
            "so name the lock for the smallest thing that they share."
        )
        return Proposal("Make these transactions take turns", why, self._changed(in_turn), is_last_resort=True)

    def _stronger_read(self) -> Iterator[Proposal]:
        def stronger(line: Line) -> Line:
            uses = [use for use in self.usage.contested_by(line) if use.thing.kind == "row" and not use.is_exclusive]
            if not uses or verb(line.sql, self.dialect) != "select":
                return line
            sql, found = _SHARED_READ.subn("FOR UPDATE", line.sql)
            return replace(line, sql=sql if found else f"{sql} FOR UPDATE")

        why = (
            "Two sessions can hold a shared lock together, and then neither can write. With FOR UPDATE the second "
            "waits at its read."
        )
        yield Proposal("Read FOR UPDATE what you are going to write", why, self._each_line(stronger))

    def _weaker_mode(self) -> Iterator[Proposal]:
        why = (
            "FOR UPDATE also blocks the foreign-key checks of other sessions. FOR NO KEY UPDATE lets them through, "
            "and still keeps other writers out."
        )
        if self.dialect == "postgres":
            plan = self._each_line(lambda line: replace(line, sql=_FOR_UPDATE.sub("FOR NO KEY UPDATE", line.sql)))
            yield Proposal("Lock FOR NO KEY UPDATE", why, plan, weakens=True)

    def _one_order(self) -> Iterator[Proposal]:
        why = (
            "When every transaction takes its locks in the same order, the later one waits before it holds anything "
            "that the other needs."
        )
        yield Proposal("Sort the rows of each batch by key", why, self._each_line(self._with_sorted_rows))
        for tables in islice(permutations(self.usage.tables), _TABLE_ORDERS):
            names = ", then ".join("the advisory lock" if name == ADVISORY else name for name in tables)
            title = f"Take the locks in one order: {names}" if len(tables) > 1 else f"Go through {names} in one order"
            plan = self._changed(partial(self._reordered, tables=tables))
            if len(tables) == 1 and self.usage.has_upgrade:
                title = f"Write the row of {names} before anything takes a shared lock on it"
            yield Proposal(title, why, plan)
            if any(key.deferred for name in tables if name != ADVISORY for key in self.schema.tables[name].keys):
                at_once = Proposals(plan, self.schema)._all_starting_with(
                    dict.fromkeys(plan.sessions, (_CHECK_AT_ONCE,))
                )
                yield Proposal(f"{title}, checking each key at once", why, at_once)

    def _with_sorted_rows(self, line: Line) -> Line:
        spans = value_rows(line.sql, self.dialect)
        for table, touch in self.schema.known_touches(line.sql)[:1]:
            if touch.adds and len(spans) == len(touch.rows) > 1:
                rows = [values.known(table, given) for given in touch.rows]
                keys = [[values.rank(row.get(name)) for name in table.key_in(rows[0])] for row in rows]
                texts = [line.sql[start:end] for _, (start, end) in sorted(zip(keys, spans, strict=True))]
                return replace(
                    line, sql=edited(line.sql, [(*span, text) for span, text in zip(spans, texts, strict=True)])
                )
        return line

    def _reordered(self, session: str, tables: Sequence[str]) -> list[Line]:
        """A statement that takes no contested lock moves with the next that does, or with its savepoint."""
        opening, work, closing = self._parts(session)
        blocks: list[tuple[_Rank, list[Line]]] = []
        loose: list[Line] = []
        for line in work:
            loose.append(line)
            if uses := self.usage.contested_by(line):
                ranks = (
                    (tables.index(one.thing.table), [*map(values.rank, one.thing.key)], not one.is_exclusive)
                    for one in uses
                )
                blocks.append((min(ranks), loose))
                loose = []
            elif blocks and loose == [line] and verb(line.sql, self.dialect) == "release":
                blocks[-1][1].append(loose.pop())
        # The code may act on what it read, so no work on another table may overtake a read.
        reads = [
            at
            for at, (_, lines) in enumerate(blocks)
            if any(verb(one.sql, self.dialect) == "select" and self.schema.touches(one.sql) for one in lines)
        ]
        if not any(later[0][0] < blocks[at][0][0] for at in reads for later in blocks[at + 1 :]):
            blocks.sort(key=lambda block: block[0])
        return [*opening, *(line for _, lines in blocks for line in lines), *loose, *closing]

    def _lock_first(self) -> Iterator[Proposal]:
        why = (
            "Each transaction takes what it will need at its start, in one order, so the later one waits while it "
            "holds nothing."
        )
        names = list(dict.fromkeys(thing.table for thing in self.usage.contested if thing.kind == "row"))
        choices = dict.fromkeys([*((name,) for name in names), tuple(sorted(names))] if names else [])
        modes = ["FOR NO KEY UPDATE", "FOR UPDATE"] if self.dialect == "postgres" else ["FOR UPDATE"]
        for chosen, mode in ((chosen, mode) for chosen in choices for mode in modes):
            locks = {
                session: [sql for name in chosen for sql in self._row_locks(session, self.schema.tables[name], mode)]
                for session in self.plan.sessions
            }
            in_order = ", in key order" * any(
                "ORDER BY" in sql or len(own) > 1 for own in locks.values() for sql in own
            )
            yield Proposal(f"Lock the rows of {listed(chosen)} first{in_order}", why, self._all_starting_with(locks))
        whole = [thing.table for thing in self.usage.contested if thing.kind == "table"]
        for tables in islice(permutations(whole), _TABLE_ORDERS if whole else 0):
            locks = {session: self._table_locks(session, tables) for session in self.plan.sessions}
            yield Proposal(f"Lock {', then '.join(tables)} before the change", why, self._all_starting_with(locks))

    def _row_locks(self, session: str, table: Table, mode: str) -> list[str]:
        things = {
            use.thing for use in self.usage.of(session) if (use.thing.kind, use.thing.table) == ("row", table.name)
        }
        if not things.intersection(self.usage.contested):
            return []
        key = self.schema.quoted(*table.primary)
        select = f"SELECT {key} FROM {table.spelt} WHERE"
        if where := self._own_condition(session, table):
            return [f"{select} {where} ORDER BY {key} {mode}"]
        keys = sorted((thing.key for thing in things), key=lambda key: [*map(values.rank, key)])
        if len(table.primary) == 1 and len(keys) > 1:
            listing = ", ".join(values.literal(table.columns[table.primary[0]], one[0], self.dialect) for one in keys)
            return [f"{select} {key} IN ({listing}) ORDER BY {key} {mode}"]
        rows = (dict(zip(table.primary, one, strict=True)) for one in keys)
        return [f"{select} {values.condition(self.schema, table, row)} {mode}" for row in rows]

    def _own_condition(self, session: str, table: Table) -> str:
        """The session's one WHERE on the table, if it has just one. InnoDB would lock its rows before it sorts."""
        lines = [
            line
            for line in self.plan.of(session)
            if any(use.thing.table == table.name and use.thing.kind == "row" for use in self.usage.uses.get(line, []))
        ]
        if (
            self.dialect != "postgres"
            or len(lines) != 1
            or [one.table for one in self.schema.touches(lines[0].sql)] != [table.name]
        ):
            return ""
        span = clause(lines[0].sql, self.dialect, "where", _AFTER_WHERE)
        is_by_key = table.key_in(self.schema.touches(lines[0].sql)[0].rows[0]) == table.primary
        return (
            lines[0].sql[span[0] : span[1]]
            if span and not is_by_key and verb(lines[0].sql, self.dialect) != "insert"
            else ""
        )

    def _table_locks(self, session: str, tables: Sequence[str]) -> list[str]:
        modes = {
            use.thing.table: use.mode
            for use in self.usage.of(session)
            if use.thing.kind == "table" and use.is_exclusive
        }
        return [
            f"LOCK TABLE {self.schema.tables[name].spelt} IN {modes[name]} MODE" for name in tables if name in modes
        ]

    def _index(self) -> Iterator[Proposal]:
        why = "Without an index InnoDB locks every row that it scans, and not only those that match."
        touches = (pair for line in self.plan.steps for pair in self.schema.known_touches(line.sql))
        for table, touch in touches if self.dialect == "mysql" else ():
            names = [
                name for name in [*touch.rows[0], *(bound.column for bound in touch.bounds)] if name in table.columns
            ]
            is_indexed = any(key.columns[0] in names for key in table.keys if key.columns)
            if names and not is_indexed and not touch.adds and table.name not in self.schema.inferred:
                columns = self.schema.quoted(*dict.fromkeys(names))
                index = (
                    f"CREATE INDEX {self.schema.quoted(f'{table.name}_{names[0]}'[-64:])} ON {table.spelt} ({columns})"
                )
                yield Proposal(
                    f"Index {table.name} ({columns})", why, replace(self.plan, schema=(*self.plan.schema, index))
                )

    def _level(self) -> Iterator[Proposal]:
        def committed(session: str) -> list[Line]:
            setting = Line(session, DIALECTS[self.dialect].set_level.format("READ COMMITTED"), "fix")
            lines = self.plan.of(session)
            settings = [line for line in lines if re.match(r"(?is)set\s.*isolation", line.sql)]
            if any("COMMITTED" in line.sql.upper() for line in settings):
                return lines
            return [setting, *(line for line in lines if line not in settings)]

        why = (
            "At this level InnoDB locks no gaps for a search, and lets go of rows that do not match. Plain reads "
            "then see each new commit, so check the rest of the transaction."
        )
        if self.dialect == "mysql":
            yield Proposal("Run at READ COMMITTED", why, self._changed(committed), weakens=True)

    def _parts(self, session: str) -> tuple[list[Line], list[Line], list[Line]]:
        """The session's lines up to its work, the work, and those after it."""
        lines = self.plan.of(session)
        work = [at for at, line in enumerate(lines) if not is_framing(line.sql, self.dialect)] or [len(lines)]
        return lines[: work[0]], lines[work[0] : work[-1] + 1], lines[work[-1] + 1 :]

    def _starting_with(self, session: str, statements: Sequence[str]) -> list[Line]:
        opening, work, closing = self._parts(session)
        if statements and not any(verb(line.sql, self.dialect) in BEGINNINGS for line in opening):
            opening, closing = [*opening, Line(session, "BEGIN", "fix")], [*closing, Line(session, "COMMIT", "fix")]
        return [*opening, *(Line(session, sql, "fix") for sql in statements), *work, *closing]

    def _all_starting_with(self, statements: Mapping[str, Sequence[str]]) -> Plan:
        return self._changed(lambda session: self._starting_with(session, statements[session]))

    def _each_line(self, change: Callable[[Line], Line]) -> Plan:
        return replace(self.plan, lines=tuple(map(change, self.plan.lines)))

    def _changed(self, change: Callable[[str], list[Line]]) -> Plan:
        """Each session's new lines in the turns of its old ones, so that the script still tries the failing order."""
        new = {session: change(session) for session in self.plan.sessions}
        lines: list[Line] = []
        for old in self.plan.lines:
            own = new[old.session]
            while own:
                lines.append(own.pop(0))
                if lines[-1].origin != "fix":
                    break
        return replace(self.plan, lines=(*lines, *(line for own in new.values() for line in own)))
