"""INSERT, INSERT IGNORE, ON DUPLICATE KEY UPDATE and REPLACE.

All of them simply try the insert. On a duplicate they undo that one row, and keep the locks that the attempt took.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.modes import Strength
from lesson_engine.dialects.innodb.locks.search import Search
from lesson_engine.dialects.innodb.planning.access import Access
from lesson_engine.dialects.innodb.planning.planner import Planner
from lesson_engine.dialects.innodb.planning.views import through_views
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import Insert
from lesson_engine.dialects.innodb.statements.foreign_keys import check_parents
from lesson_engine.dialects.innodb.statements.opening import open_tables, reject_reading_target
from lesson_engine.dialects.innodb.statements.rows import Assignments, Rules, delete_row, raise_counter, update_row
from lesson_engine.dialects.innodb.statements.upserts import borrowed_columns, with_outputs
from lesson_engine.dialects.innodb.statements.writes import Duplicate, Writer
from lesson_engine.dialects.innodb.storage.catalog import HIDDEN, Row
from lesson_engine.dialects.innodb.storage.keys import Span
from lesson_engine.dialects.innodb.storage.records import Table
from lesson_engine.executor.plan import QueryPlan, Run, gather
from lesson_engine.executor.scope import FieldRef, Scope, fields_of
from lesson_engine.executor.sources import table_leaf
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, Task, Value, evaluate_all
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import ColumnRef, Constant, Default, Expression, Node, rewrite, walk
from lesson_engine.sql.types import Type


def insert(run: Execution, statement: Insert) -> Task[int]:
    yield from open_tables(run, statement)
    reject_reading_target(statement, statement.table)
    run.activity.stage = "executing" if statement.query else "update"
    return (yield from Insertion(run, through_views(run, statement)).all_rows())


class Counter:
    """AUTO_INCREMENT values are reserved in batches, and those that a statement does not use are lost.

    A VALUES list reserves one for each of its rows. A query reserves one, then two, then four.
    """

    def __init__(self, table: Table, rows: int) -> None:
        self.table, self.rows = table, rows
        self.next = self.end = self.batches = self.left = 0

    def take(self) -> int:
        if self.next >= self.end:
            self.left = self.left or (self.rows if self.rows and not self.batches else min(2**self.batches, 65535))
            self.next = max(self.table.next_auto_increment, self.next)
            self.end = self.table.next_auto_increment = self.next + self.left
            self.batches += 1
        self.next += 1
        return self.next - 1

    def tried(self, value: int) -> None:
        self.left = max(self.left - 1, 0)
        self.next = max(self.next, value + 1) if self.next else 0


class Insertion:
    def __init__(self, run: Execution, statement: Insert) -> None:
        self.run, self.statement = run, statement
        run.begin_writing(ignore=statement.mode == "ignore")
        run.read_unasked(None if statement.query is not None and not run.transaction.locks_gaps else "S")
        self.access = Access(run)
        self.planner = Planner(self.access)
        self.item = table_leaf(statement.table, self.planner.root).item
        if self.item.table is None:
            raise not_modelled(f"writing to {statement.table.name}", statement.position)
        self.table: Table = self.item.table
        columns = self.table.definition.columns
        self.rules = Rules(run, self.table.definition, ignore=statement.mode == "ignore")
        self.rules.nulls_always_fail = len(statement.rows) == 1 and not self.rules.ignore
        self.positions = self._positions()
        self.automatic = next((at for at, column in enumerate(columns) if column.auto_increment), None)
        self.counter = Counter(self.table, len(statement.rows))
        self.first_generated: int | None = None
        replaces_in_place = statement.mode == "replace" and not self.rules.has_triggers("delete")
        self.checks: Strength = "X" if statement.on_duplicate or replaces_in_place else "S"
        renamed = dict(zip(self.positions, statement.alias_columns, strict=False))
        proposed = tuple((renamed.get(at, name), type) for at, (name, type) in enumerate(self.item.columns))
        self.proposed = self.access.proposed = self.planner.item(statement.alias or "", proposed)

    def _positions(self) -> list[int]:
        definition, names, rows = self.table.definition, self.statement.columns, self.statement.rows
        if not names:
            return (
                []
                if rows and not rows[0]
                else [at for at, one in enumerate(definition.named_columns) if not one.invisible]
            )
        for at, name in enumerate(names):
            if definition.position(name) is None:
                raise ER.BAD_FIELD_ERROR(name, "field list")
            if name in names[:at]:
                raise ER.FIELD_SPECIFIED_TWICE(name)
        return list(definition.positions(names))

    def _assignments(self, borrowed: Mapping[Node, FieldRef]) -> Assignments:
        scope, names, proposed = (Scope(self.planner, self.planner.root) for _ in range(3))
        scope.add(self.item)
        names.add(self.item)
        proposed.add(self.proposed)
        if self.statement.alias:
            scope.add(self.proposed)

        def inserted_value(column: Expression) -> Bound:
            self.run.warn(ER.WARN_DEPRECATED_VALUES())
            return proposed.bind(column)

        self.access.inserted_value = inserted_value
        settings = [
            (names.find(one.column)[1].position or 0, rewrite(one.value, borrowed.get) if borrowed else one.value)
            for one in self.statement.on_duplicate
        ]
        return Assignments(self.rules, settings, self.item, scope)

    def all_rows(self) -> Task[int]:
        statement = self.statement
        lists = [self._bound_list(number, row) for number, row in enumerate(statement.rows, 1)]
        borrowed = borrowed_columns(statement, self.table.definition, self.planner)
        query = statement.query and with_outputs(statement.query, borrowed)
        plan, width = query and self.planner.query(query, self.planner.root), len(self.positions)
        if plan and len(plan.columns) != width + len(borrowed):
            raise ER.WRONG_VALUE_COUNT_ON_ROW(1)
        for position in self.positions if plan else ():
            self.rules.require_writable(position, None)
        selected = self.planner.item("", plan.columns[width:] if plan else ())
        assignments = self._assignments(dict(zip(borrowed, map(FieldRef, fields_of(selected)), strict=True)))
        frame, affected = Run(self.run, self.planner.slots), 0
        try:
            for bounds in lists:
                values = yield from evaluate_all(bounds.values(), frame)
                given = zip(bounds, values, (bound.type for bound in bounds.values()), strict=True)
                affected += yield from self._insert(given, assignments, frame)
            for found in (yield from self._selected(plan, frame)) if plan else ():
                if isinstance(found, Wait):
                    yield found
                    continue
                frame.rows[selected.slot] = found[width:]
                given = zip(self.positions, found, (type for _, type in plan.columns) if plan else (), strict=False)
                affected += yield from self._insert(given, assignments, frame)
        finally:
            self.run.connection.last_insert_id = self.first_generated or self.run.connection.last_insert_id
        return affected

    def _selected(self, plan: QueryPlan, frame: Run) -> Task[Iterator[Wait | Row]]:
        """A query that reads the table itself is run to its end first."""
        reads_target = any(item.table is self.table for item in self.access.chosen)
        return iter((yield from gather(plan.rows(frame)))) if reads_target else plan.rows(frame)

    def _bound_list(self, number: int, nodes: Sequence[Expression]) -> dict[int, Bound]:
        """By the column's position, and without those that are given as DEFAULT."""
        if len(nodes) != len(self.positions):
            raise ER.WRONG_VALUE_COUNT_ON_ROW(number)
        computed = (node for node in nodes if not isinstance(node, Constant))
        for part in (part for node in computed for part in walk(node, subqueries=False)):
            if isinstance(part, ColumnRef) and self.table.definition.position(part.name) is not None:
                raise not_modelled("a column's name among the VALUES of an INSERT", part.position)
        given = {at: node for at, node in zip(self.positions, nodes, strict=True) if not isinstance(node, Default)}
        for position, node in given.items():
            self.rules.require_writable(position, node)
        return {position: self.planner.root.bind(node, "UPDATE") for position, node in given.items()}

    def _row(self, given: Iterable[tuple[int, Value, Type]]) -> Task[Row]:
        rules, columns = self.rules, self.table.definition.columns
        row: list[Value] = [None] * len(columns)
        missing, has_trigger = dict.fromkeys(range(len(columns))), rules.has_triggers("insert", "before")
        for at, value, type in given:
            row[at] = rules.fitted(at, value, type, may_be_null=has_trigger or at == self.automatic)
            del missing[at]
        unset = [at for at in missing if has_trigger and columns[at].default is None]
        for at in missing:
            row[at] = None if at in unset else rules.default(at, row)
        if has_trigger:
            row = yield from self._triggered(row, unset)
        return tuple(rules.generated(row))

    def _triggered(self, row: list[Value], unset: list[int]) -> Task[list[Value]]:
        """A BEFORE trigger sees 0 for an AUTO_INCREMENT value, and may fill in a column that has no default."""
        rules, automatic = self.rules, self.automatic
        unnumbered = automatic is not None and row[automatic] is None
        row = [0 if at == automatic and unnumbered else value for at, value in enumerate(row)]
        yield from rules.fire("before", "insert", None, row)
        for at, column in enumerate(self.table.definition.columns):
            if at == automatic:
                row[at] = None if unnumbered and not row[at] else row[at]
            elif row[at] is None and not column.generated:
                row[at] = rules.default(at, row) if at in unset else rules.fitted(at, None, column.type)
        return row

    def _insert(self, given: Iterable[tuple[int, Value, Type]], assignments: Assignments, frame: Run) -> Task[int]:
        """The rows affected: 1 for an insert, 2 for an update, 0 if nothing changed, and 1 more for each replaced."""
        rules, row = self.rules, (yield from self._row(given))
        unused, generated, affected, duplicate = self.counter.next, None, 0, None
        with rules.one_row():
            rules.check(row)
            yield from check_parents(self.run, self.table, None, row)
            row, generated = self._numbered(row)
            affected, duplicate = yield from self._place(row)
        if affected:
            raise_counter(self.table, row)
            self.first_generated = self.first_generated or generated
            yield from rules.fire("after", "insert", None, list(row))
        else:
            self.counter.next = unused or generated or 0
        if duplicate is not None:
            old = yield from self._rival(duplicate, row)
            frame.rows[self.proposed.slot] = row
            new = yield from assignments.applied(old, frame)
            changed = yield from assignments.carried_out(self.table, old, new, "X")
            is_undone = tuple(new) != old and rules.has_triggers("update", "before")
            affected = 2 if changed else int(is_undone)  # A change that a trigger took back still counts as one.
        rules.number += 1
        return affected

    def _numbered(self, row: Row) -> tuple[Row, int | None]:
        """With its row id and its AUTO_INCREMENT value, which is also returned if it was generated."""
        table, at, generated = self.table, self.automatic, None
        if table.clustered.layout.name == HIDDEN:
            row, table.next_row_id = (*row, table.next_row_id), table.next_row_id + 1
        if at is not None:
            if row[at] is None or (row[at] == 0 and not self.run.has_mode("NO_AUTO_VALUE_ON_ZERO")):
                generated = min(self.counter.take(), table.definition.columns[at].type.modifiers[1])
                row = (*row[:at], generated, *row[at + 1 :])
            self.counter.tried(row[at])
        return row, generated

    def _place(self, row: Row) -> Task[tuple[int, Duplicate | None]]:
        """The rows affected, or the duplicate that ON DUPLICATE KEY UPDATE is to update.

        REPLACE deletes each rival in turn, but updates one that it meets in the last unique index.
        """
        run, table, rules, replaced = self.run, self.table, self.rules, 0
        while True:
            mark = len(run.transaction.undo)
            try:
                yield from Writer(run, table, self.checks).insert(row)
                return replaced + 1, None
            except Duplicate as duplicate:
                if self.statement.mode != "replace" and not self.statement.on_duplicate:
                    raise
                run.roll_back(mark)
                if self.statement.on_duplicate:
                    return 0, duplicate
                old = yield from self._rival(duplicate, row)
                last = [tree.layout for tree in table.trees if tree.layout.index.unique][-1] is duplicate.layout
            if last and self.checks == "X" and not run.database.references_to(table.name):
                width = len(table.definition.columns)
                return replaced + 1 + (yield from update_row(rules, table, old, row[:width] + old[width:], "X")), None
            replaced += yield from delete_row(rules, table, old, row)

    def _rival(self, duplicate: Duplicate, row: Row) -> Task[Row]:
        layout = duplicate.layout
        tree = next(tree for tree in self.table.trees if tree.layout is layout)
        search = Search(self.run, self.table, tree, "X", "on conflict")
        old = yield from search.first(Span.of(layout.key(row)[: len(layout.declared)]))
        assert old is not None, "the duplicate check's lock keeps the record there"
        return old
