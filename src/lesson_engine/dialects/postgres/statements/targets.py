"""What INSERT, UPDATE, DELETE and MERGE share: the target table, assignments, and RETURNING."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from lesson_engine.dialects.postgres.statements.destinations import Destination, unstored
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import Shapes, TableShape, assigned
from lesson_engine.dialects.postgres.statements.table_uses import command_on
from lesson_engine.dialects.postgres.storage.catalog import Column, View
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.plan import Columns, Item, Row
from lesson_engine.executor.scope import Scope, fields_of
from lesson_engine.executor.sources import table_leaf
from lesson_engine.executor.subqueries import prepared
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, Task, Value, effect, evaluate, evaluate_all
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Default, Expression, Subquery
from lesson_engine.sql.syntax.expressions import Row as RowSyntax
from lesson_engine.sql.syntax.queries import Assignment, Delete, Insert, Merge, Output, Update

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.statements.elements import Element
    from lesson_engine.dialects.postgres.statements.view_targets import ViewTarget


class TargetTable:
    """The table that a statement writes to, which it may name through views. A write in WITH is not `counted`.

    `scope` has the columns of what it names, and more that it adds. `conditions` are those of the views.
    """

    shape: TableShape

    def __init__(self, statement: Insert | Update | Delete | Merge, parent: Scope, counted: bool) -> None:
        ref, command = statement.table, command_on(statement)
        self.scope, self.counted, self.command = Scope(parent.planner, parent), counted, command
        self.name = ref.name.name
        self.through: ViewTarget | None = None
        access = cast(Shapes, parent.planner.access)
        self.instead: View | None = None
        """The view whose INSTEAD OF trigger does the writing. `shape` then describes that, and no table."""
        if isinstance(view := access.names.relation(ref.name), View):
            from lesson_engine.dialects.postgres.statements.view_targets import ViewTarget

            self.through = ViewTarget(view, ref, access.names, command)
            ref, self.instead = replace(self.through.base, alias=ref.alias or self.name), self.through.triggered
        if self.through and self.instead:
            self.leaf, self.shape = self.through.triggered_rows(ref, self.scope, access)
        else:
            self.leaf = table_leaf(ref, self.scope)
            if self.leaf.item.table is None:
                raise not_modelled(f"writing to {ref.name}", ref.position)
            self.shape = self.leaf.item.table
        self.item = self.leaf.item
        self.item.is_target = True
        self.assigned: set[str] = set()
        """The columns that the statement sets anywhere, which decide what UPDATE OF triggers fire."""
        if self.shape.table.view:
            raise SqlError("42809", f'cannot change materialized view "{self.name}"')
        self.fields, views = (
            self.through.seen_through(self.item, parent.planner) if self.through else (fields_of(self.item), [])
        )
        self.conditions = [condition for view in views for condition in view.conditions]
        self.check_options = self.through.enforced(views) if self.through else []
        self.scope.add(self.item, fields=self.fields)

    def destination(self, run: Execution) -> Destination:
        if self.instead:
            from lesson_engine.dialects.postgres.statements.view_targets import InsteadOf

            return InsteadOf(run, self.shape, self.assigned)
        return Destination(run, self.shape, self.assigned)

    def current(self, run: Execution) -> Version:
        """The row that the scan has come to."""
        found: Version = run.rows[self.item.slot + 1]
        return unstored(self.shape, run.rows[self.item.slot]) if self.instead else found

    def beside(self, scope: Scope, alias: str, *, bare: bool = True) -> Item:
        """Adds a name for another row of the same table, such as `excluded`."""
        item = replace(self.item, slot=scope.planner.item(alias, ()).slot, alias=alias, ref=None)
        scope.add(item, bare=bare, fields=self.through.seen_through(item, scope.planner)[0] if self.through else None)
        return item

    def position(self, name: str, at: int | None = None) -> int:
        field = next((field for field in self.fields if field.name == name), None)
        if field is None:
            raise SqlError("42703", f'column "{name}" of relation "{self.name}" does not exist', position=at)
        if field.position is None:
            assert self.through is not None
            raise self.through.not_a_column(field, self.command.split()[0])
        return field.position

    def default(self, at: int) -> Bound:
        column = self.shape.table.columns[at]
        if self.through and (own := self.through.defaults(self.fields).get(at)):
            column = replace(column, default=own.default)
        return self.shape.default(column)

    def positions(self, names: Sequence[str], width: int) -> list[int]:
        """Where an INSERT's values go."""
        found = [self.position(name) for name in names or [field.name for field in self.fields[:width]]]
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
                cells.append(self.default(at))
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

    def row_of(self, run: Execution, version: Version) -> Row:
        if version.table == self.shape.table.oid:
            return version.values
        return self.shape.row_from(run.descendants[version.table], version.values)

    def place(self, run: Execution, version: Version) -> None:
        run.rows[self.item.slot], run.rows[self.item.slot + 1] = self.row_of(run, version), version

    def capture(self, run: Execution, old: Version | None, new: Version | None) -> None:
        """The transition tables of a parent's triggers have its descendants' rows too."""
        from lesson_engine.dialects.postgres.routines.triggers.firing import Triggers, operation_of

        if (written := old or new) and written.table != self.shape.table.oid:
            rows = (version and self.row_of(run, version) for version in (old, new))
            Triggers(run.backend, self.shape.table).capture(run.after, operation_of(old, new), *rows)

    def check_option(self, run: Execution, new: Version) -> Task[None]:
        """A view WITH CHECK OPTION rejects a row that it would not show. Call with the row in its place."""
        for checked in self.check_options:
            for condition in checked.conditions:
                if not (yield from evaluate(condition.test, run)):
                    message = f'new row violates check option for view "{checked.view.name}"'
                    raise self.shape.failing("44000", message, self.row_of(run, new))


def _generated(message: str, column: Column, hint: str | None = None) -> SqlError:
    kind = "a generated column" if column.generated else "an identity column defined as GENERATED ALWAYS"
    return SqlError("428C9", message, detail=f'Column "{column.name}" is {kind}.', hint=hint)


class Assignments:
    def __init__(self, target: TargetTable, assignments: Sequence[Assignment], scope: Scope) -> None:
        cells: dict[int, Bound] = {}
        self.elements: list[Element] = []
        for assignment, values in [(one, self._values(one, scope)) for one in assignments]:
            for name, value in zip(assignment.columns, values, strict=True):
                column = target.shape.table.columns[at := target.position(name, assignment.position)]
                if at in cells or (assignment.index is None and any(one.at == at for one in self.elements)):
                    raise SqlError("42601", f'multiple assignments to same column "{name}"')
                if value is not None and (column.generated or column.identity == "always"):
                    raise _generated(f'column "{name}" can only be updated to DEFAULT', column)
                if assignment.index is None:
                    cells[at] = target.default(at) if value is None else assigned(value, column)
                else:
                    from lesson_engine.dialects.postgres.statements.elements import element_of

                    self.elements.append(element_of(column, at, scope.bind(assignment.index, "UPDATE"), value))
        self.positions = sorted(cells)
        target.assigned.update(target.shape.names[one.at] for one in self.elements)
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
        for element in self.elements:
            new[element.at] = yield from element.put(new[element.at], run)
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
            self.sides[name] = target.beside(scope, name, bare=False)
        named = scope.expand(outputs)
        self.cells = [scope.bind(node, "RETURNING") for _, node in named]
        self.columns = tuple((name, cell.type) for (name, _), cell in zip(named, self.cells, strict=True))

    def emit(self, run: Execution, old: Version | None, new: Version | None) -> Iterator[Wait | Row]:
        run.written += self.target.counted
        if self.target.shape.has_triggers and run.descendants:
            self.target.capture(run, old, new)
        if not self.cells and not self.target.check_options:
            return
        saved = run.rows[self.target.item.slot : self.target.item.slot + 2]
        for name, item in self.sides.items():
            version = old if name == "old" else new
            run.rows[item.slot : item.slot + 2] = (
                self.target.row_of(run, version) if version else (None,) * len(item.columns),
                version,
            )
        shown = new or old
        assert shown is not None
        self.target.place(run, shown)
        if new is not None:
            yield from self.target.check_option(run, new)
        row = yield from evaluate_all(self.cells, run)
        run.rows[self.target.item.slot : self.target.item.slot + 2] = saved
        if self.cells:
            yield row
