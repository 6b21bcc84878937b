"""What INSERT, UPDATE, DELETE and MERGE share: the target table, assignments, and RETURNING."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import TableShape, assigned
from lesson_engine.dialects.postgres.storage.catalog import Column
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.plan import Columns, Item, Row
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.sources import table_leaf
from lesson_engine.executor.subqueries import prepared
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, Task, Value, effect, evaluate_all
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Default, Expression, Subquery
from lesson_engine.sql.syntax.expressions import Row as RowSyntax
from lesson_engine.sql.syntax.queries import Assignment, Output, TableRef


class TargetTable:
    """`scope` has the table's own columns, and more that the statement adds. A write in WITH is not `counted`."""

    def __init__(self, ref: TableRef, parent: Scope, counted: bool) -> None:
        self.scope = Scope(parent.planner, parent)
        self.leaf = table_leaf(ref, self.scope)
        self.item = self.leaf.item
        if self.item.table is None:
            raise not_modelled(f"writing to {ref.name}", ref.position)
        self.item.is_target = True
        self.shape: TableShape = self.item.table
        self.scope.add(self.item)
        self.counted = counted
        self.assigned: set[str] = set()
        """The columns that the statement sets anywhere, which decide what UPDATE OF triggers fire."""

    def position(self, name: str, at: int | None = None) -> int:
        table = self.shape.table
        if (found := table.position(name)) is None:
            raise SqlError("42703", f'column "{name}" of relation "{table.name}" does not exist', position=at)
        return found

    def positions(self, names: Sequence[str], width: int) -> list[int]:
        """Where an INSERT's values go."""
        found = [self.position(name) for name in names] or list(range(len(self.shape.names)))[:width]
        if repeated := next((name for at, name in enumerate(names) if name in names[:at]), None):
            raise SqlError("42701", f'column "{repeated}" specified more than once')
        if len(found) < width:
            raise SqlError("42601", "INSERT has more expressions than target columns")
        if len(found) > width:
            raise SqlError("42601", "INSERT has more target columns than expressions")
        return found

    def new_row(self, given: dict[int, Bound], overriding: str | None = None) -> list[Bound]:
        """A cell for every column, with defaults for those not given."""
        cells = []
        for at, column in enumerate(self.shape.table.columns):
            if at not in given or (column.identity and overriding == "user"):
                cells.append(self.shape.default(column))
                continue
            if column.generated or (column.identity == "always" and overriding is None):
                hint = None if column.generated else "Use OVERRIDING SYSTEM VALUE to override."
                raise _generated(f'cannot insert a non-DEFAULT value into column "{column.name}"', column, hint)
            cells.append(assigned(given[at], column))
        return cells

    def listed_row(
        self, names: Sequence[str], values: Sequence[Expression], scope: Scope, overriding: str | None = None
    ) -> list[Bound]:
        values = scope.spread(values)
        pairs = zip(self.positions(names, len(values)), values, strict=True)
        given = {at: scope.bind(node, "VALUES") for at, node in pairs if not isinstance(node, Default)}
        return self.new_row(given, overriding)

    def place(self, run: Execution, version: Version) -> None:
        run.rows[self.item.slot], run.rows[self.item.slot + 1] = version.values, version


def _generated(message: str, column: Column, hint: str | None = None) -> SqlError:
    kind = "a generated column" if column.generated else "an identity column defined as GENERATED ALWAYS"
    return SqlError("428C9", message, detail=f'Column "{column.name}" is {kind}.', hint=hint)


class Assignments:
    def __init__(self, target: TargetTable, assignments: Sequence[Assignment], scope: Scope) -> None:
        cells: dict[int, Bound] = {}
        for assignment, values in [(one, self._values(one, scope)) for one in assignments]:
            for name, value in zip(assignment.columns, values, strict=True):
                column = target.shape.table.columns[at := target.position(name, assignment.position)]
                if at in cells:
                    raise SqlError("42601", f'multiple assignments to same column "{name}"')
                if value is not None and (column.generated or column.identity == "always"):
                    raise _generated(f'column "{name}" can only be updated to DEFAULT', column)
                cells[at] = target.shape.default(column) if value is None else assigned(value, column)
        self.positions = sorted(cells)
        target.assigned.update(target.shape.names[at] for at in cells)
        self.cells = [cells[at] for at in self.positions]

    @staticmethod
    def _values(assignment: Assignment, scope: Scope) -> Sequence[Bound | None]:
        node = assignment.value
        mismatch = SqlError("42601", "number of columns does not match number of values", position=node.position)
        if len(assignment.columns) == 1 or not isinstance(node, Subquery):
            nodes = scope.spread(node.items) if len(assignment.columns) > 1 and isinstance(node, RowSyntax) else [node]
            if len(nodes) != len(assignment.columns):
                raise mismatch
            return [None if isinstance(part, Default) else scope.bind(part, "UPDATE") for part in nodes]
        subquery = prepared(node, scope)
        if len(subquery.types) != len(assignment.columns):
            raise mismatch

        def column(at: int) -> Bound:
            def value(run: Execution) -> Task[Value]:
                return (yield from subquery.only_row(run))[at]

            return effect(subquery.types[at], value)

        return [column(at) for at in range(len(subquery.types))]

    def apply(self, old: Row, run: Execution) -> Task[Row]:
        new = list(old)
        for at, value in zip(self.positions, (yield from evaluate_all(self.cells, run)), strict=True):
            new[at] = value
        return tuple(new)


class Returning:
    """Counts the rows written, and makes the RETURNING row of each. `old` and `new` name the two versions."""

    def __init__(self, target: TargetTable, outputs: Sequence[Output], visible: Scope) -> None:
        self.target = target
        self.columns: Columns = ()
        self.cells: list[Bound] = []
        self.sides: dict[str, Item] = {}
        if not outputs:
            return
        scope = Scope(visible.planner, visible.parent)
        scope.include(visible)
        for name in sorted({"old", "new"} - {item.alias for item in scope.items}):
            slot = scope.planner.item(name, ()).slot
            self.sides[name] = replace(target.item, slot=slot, alias=name, ref=None)
            scope.add(self.sides[name], bare=False)
        named = scope.expand(outputs)
        self.cells = [scope.bind(node, "RETURNING") for _, node in named]
        self.columns = tuple((name, cell.type) for (name, _), cell in zip(named, self.cells, strict=True))

    def emit(self, run: Execution, old: Version | None, new: Version | None) -> Iterator[Wait | Row]:
        run.written += self.target.counted
        if not self.cells:
            return
        saved = run.rows[self.target.item.slot : self.target.item.slot + 2]
        for name, item in self.sides.items():
            version = old if name == "old" else new
            run.rows[item.slot : item.slot + 2] = version.values if version else (None,) * len(item.columns), version
        shown = new or old
        assert shown is not None
        self.target.place(run, shown)
        row = yield from evaluate_all(self.cells, run)
        run.rows[self.target.item.slot : self.target.item.slot + 2] = saved
        yield row
