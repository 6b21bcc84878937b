"""INSERT, INSERT IGNORE, ON DUPLICATE KEY UPDATE and REPLACE.

All of them simply try the insert. On a duplicate they undo that one row, and keep the locks that the attempt took.
"""

from collections.abc import Iterator, Sequence

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.modes import Strength
from lesson_engine.dialects.innodb.locks.search import Search
from lesson_engine.dialects.innodb.planning.access import Access, Planner
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.syntax import Insert
from lesson_engine.dialects.innodb.statements.foreign_keys import check_parents
from lesson_engine.dialects.innodb.statements.opening import open_tables, reject_reading_target
from lesson_engine.dialects.innodb.statements.rows import Assignments, Rules, delete_row, raise_counter, update_row
from lesson_engine.dialects.innodb.statements.writes import Duplicate, Writer
from lesson_engine.dialects.innodb.storage.catalog import HIDDEN, Row, Span
from lesson_engine.dialects.innodb.storage.records import Table
from lesson_engine.executor.plan import NameFault, Run, gather
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.sources import table_leaf
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, Task, evaluate_all
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression, walk
from lesson_engine.sql.syntax.queries import TableRef
from lesson_engine.sql.types import Type

_IGNORABLE = (ER.DUP_ENTRY, ER.NO_REFERENCED_ROW_2, ER.CHECK_CONSTRAINT_VIOLATED)


def insert(run: Execution, statement: Insert) -> Task[int]:
    events = ["update"] * bool(statement.on_duplicate) + ["delete"] * (statement.mode == "replace")
    yield from open_tables(run, statement, statement.table, "insert", *events)
    reject_reading_target(statement, statement.table)
    run.strict = statement.mode != "ignore"
    try:
        return (yield from Insertion(run, statement).all_rows())
    except MysqlError as error:
        if statement.mode == "ignore" and error.code in ("1048", "1264", "1265", "1292", "1364", "1366", "1406"):
            raise not_modelled("the values that INSERT IGNORE puts in place of bad ones") from None
        raise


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
        reads_unlocked = statement.query is not None and not run.transaction.locks_gaps
        self.access = Access(run, None if reads_unlocked else "S")
        self.planner = Planner(self.access)
        self.item = table_leaf(statement.table, self.planner.root).item
        if self.item.table is None:
            raise not_modelled(f"writing to {statement.table.name}", statement.position)
        self.table: Table = self.item.table
        columns = self.table.definition.columns
        self.rules = Rules(run, self.table.definition)
        self.positions = self._positions()
        self.automatic = next((at for at, column in enumerate(columns) if column.auto_increment), None)
        self.counter = Counter(self.table, len(statement.rows))
        self.has_generated = False
        self.checks: Strength = "X" if statement.on_duplicate or statement.mode == "replace" else "S"
        self.proposed = self.planner.item(statement.alias or "", self.item.columns)

    def _positions(self) -> list[int]:
        definition, names, rows = self.table.definition, self.statement.columns, self.statement.rows
        if not names:
            return [] if rows and not rows[0] else list(range(len(definition.columns)))
        for at, name in enumerate(names):
            if definition.position(name) is None:
                raise ER.BAD_FIELD_ERROR(name, "field list")
            if name in names[:at]:
                raise ER.FIELD_SPECIFIED_TWICE(name)
        return list(definition.positions(names))

    def _assignments(self) -> Assignments:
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
        try:
            return Assignments(self.rules, self.statement.on_duplicate, self.item, scope, names)
        except NameFault:
            if self.statement.query is None:
                raise
            raise not_modelled("ON DUPLICATE KEY UPDATE that reads the SELECT's columns; use VALUES(column)") from None

    def all_rows(self) -> Task[int]:
        statement, rules = self.statement, self.rules
        lists = [self._bound_list(number, row) for number, row in enumerate(statement.rows, 1)]
        plan = statement.query and self.planner.query(statement.query, self.planner.root)
        if plan and len(plan.columns) != len(self.positions):
            raise ER.WRONG_VALUE_COUNT_ON_ROW(1)
        assignments = self._assignments()
        frame, affected = Run(self.run, self.planner.slots), 0
        for bounds in lists:
            row = self._row((yield from evaluate_all(bounds, frame)), [bound.type for bound in bounds], frame)
            affected += yield from self._write(row, assignments, frame)
            rules.number += 1
        if statement.query and plan:
            found: Iterator[Wait | Row] = plan.rows(frame)
            if any(isinstance(at, TableRef) and at.name.name == self.table.name for at in walk(statement.query)):
                found = iter((yield from gather(found)))
            for values in found:
                if isinstance(values, Wait):
                    yield values
                    continue
                row = self._row(values, [type for _, type in plan.columns], frame)
                affected += yield from self._write(row, assignments, frame)
                rules.number += 1
        return affected

    def _bound_list(self, number: int, nodes: Sequence[Expression]) -> list[Bound]:
        if len(nodes) != len(self.positions):
            raise ER.WRONG_VALUE_COUNT_ON_ROW(number)
        for part in (part for node in nodes for part in walk(node, subqueries=False)):
            if isinstance(part, ColumnRef) and self.table.definition.position(part.name) is not None:
                raise not_modelled("a column's name among the VALUES of an INSERT", part.position)
        return [self.rules.bind(at, node, self.planner.root) for at, node in zip(self.positions, nodes, strict=True)]

    def _row(self, values: Row, types: Sequence[Type], frame: Run) -> Row:
        given = zip(self.positions, values, types, strict=True)
        row = {at: self.rules.fitted(at, value, type, inserting=True) for at, value, type in given}
        width = len(self.table.definition.columns)
        for at in range(width):
            if at not in row:
                default = self.rules.default(at)
                row[at] = self.rules.fitted(at, default.run(frame), default.type, inserting=True)
        return tuple(row[at] for at in range(width))

    def _write(self, row: Row, assignments: Assignments, frame: Run) -> Task[int]:
        """The rows affected: 1 for an insert, 2 for an update, 0 if nothing changed, and 1 more for each replaced."""
        mark, unused = len(self.run.transaction.undo), self.counter.next
        generated = None
        try:
            self.rules.check(row)
            yield from check_parents(self.run, self.table, None, row)
            row, generated = self._numbered(row)
            affected = yield from self._place(row, mark)
        except MysqlError as error:
            if isinstance(error, Duplicate) and self.statement.on_duplicate:
                self.run.roll_back(mark)
                old = yield from self._rival(error, row)
                frame.rows[self.proposed.slot] = row
                new = yield from assignments.applied(old, frame)
                affected = 2 * (yield from update_row(self.rules, self.table, old, new, "X"))
            elif self.statement.mode == "ignore" and any(kind.matches(error) for kind in _IGNORABLE):
                self.run.roll_back(mark)
                self.run.warn(error)
                affected = 0
            else:
                raise
            self.counter.next = unused or generated or 0
            return affected
        raise_counter(self.table, row)
        if generated and not self.has_generated:
            self.run.connection.last_insert_id, self.has_generated = generated, True
        return affected

    def _numbered(self, row: Row) -> tuple[Row, int | None]:
        """With its row id and its AUTO_INCREMENT value, which is also returned if it was generated."""
        table, at, generated = self.table, self.automatic, None
        if table.clustered.layout.name == HIDDEN:
            row, table.next_row_id = (*row, table.next_row_id), table.next_row_id + 1
        if at is not None:
            if not row[at]:
                generated = min(self.counter.take(), table.definition.columns[at].type.modifiers[1])
                row = (*row[:at], generated, *row[at + 1 :])
            self.counter.tried(row[at])
        return row, generated

    def _place(self, row: Row, mark: int) -> Task[int]:
        """REPLACE deletes each rival in turn, but updates one that it meets in the last unique index."""
        run, table, replaced = self.run, self.table, 0
        while True:
            try:
                yield from Writer(run, table, self.checks).insert(row)
                return replaced + 1
            except Duplicate as duplicate:
                if self.statement.mode != "replace":
                    raise
                run.roll_back(mark)
                old = yield from self._rival(duplicate, row)
                last = [tree.layout for tree in table.trees if tree.layout.index.unique][-1] is duplicate.layout
            if last and not run.database.references_to(table.name):
                width = len(table.definition.columns)
                return replaced + 1 + (yield from update_row(self.rules, table, old, row[:width] + old[width:], "X"))
            yield from delete_row(run, table, old)
            replaced, mark = replaced + 1, len(run.transaction.undo)

    def _rival(self, duplicate: Duplicate, row: Row) -> Task[Row]:
        layout = duplicate.layout
        tree = next(tree for tree in self.table.trees if tree.layout is layout)
        search = Search(self.run, self.table, tree, "X", "on conflict")
        old = yield from search.first(Span.of(layout.key(row)[: len(layout.declared)]))
        assert old is not None, "the duplicate check's lock keeps the record there"
        return old
