"""Writing through a view. If it only picks rows and columns of one relation, a write to it is a write to that."""

from __future__ import annotations

from dataclasses import dataclass, replace

from lesson_engine.dialects.postgres.planning.views import column_names, endless, expanded
from lesson_engine.dialects.postgres.statements.destinations import Destination, Outcome, unstored
from lesson_engine.dialects.postgres.statements.shapes import Shapes, TableShape
from lesson_engine.dialects.postgres.storage.catalog import Catalog, Column, Relation, Table, View
from lesson_engine.dialects.postgres.storage.names import Names
from lesson_engine.dialects.postgres.storage.routines import Trigger
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.conditions import split
from lesson_engine.executor.plan import Condition, Field, Item, Row
from lesson_engine.executor.planning import Planning
from lesson_engine.executor.scope import FieldRef, Scope, fields_of
from lesson_engine.executor.sources import Leaf, leaves, read_source
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.expressions import Call, walk
from lesson_engine.sql.syntax.queries import Query, Select, SetOperation, TableRef
from lesson_engine.sql.syntax.routines import Operation

_VERBS = {
    "INSERT": ("insert into", "inserting into"),
    "UPDATE": ("update", "updating"),
    "DELETE": ("delete from", "deleting from"),
}


def obstacle(query: Query, names: Names) -> str | None:
    """Why the server could not tell which row of which table a row of the view is."""
    select = query.body if isinstance(query.body, Select) else Select(())
    roots = (*select.outputs, *query.order_by)
    calls = [node for root in roots for node in walk(root, subqueries=False) if isinstance(node, Call)]
    source = select.sources[0] if len(select.sources) == 1 else None
    base = names.relation(source.name) if isinstance(source, TableRef) and not query.ctes else None
    obstacles = {
        "containing DISTINCT": select.distinct is not None,
        "containing GROUP BY": select.group_by,
        "containing HAVING": select.having,
        "containing UNION, INTERSECT, or EXCEPT": isinstance(query.body, SetOperation),
        "containing WITH": query.ctes,
        "containing LIMIT or OFFSET": query.limit or query.offset,
        "that return aggregate functions": any(POSTGRES.is_aggregate(call.name) and not call.over for call in calls),
        "that return window functions": any(call.over for call in calls),
        "that return set-returning functions": any(POSTGRES.is_set_function(call.name) for call in calls),
        "that do not select from a single table or view": not (
            isinstance(base, View) or (isinstance(base, Table) and not base.view)
        ),
    }
    kind = next((kind for kind, present in obstacles.items() if present), None)
    return kind and f"Views {kind} are not automatically updatable."


def source_of(view: View) -> tuple[Select, TableRef]:
    select = view.view.query.body
    assert isinstance(select, Select) and isinstance(select.sources[0], TableRef)
    return select, select.sources[0]


@dataclass(frozen=True, slots=True)
class Checked:
    """The WHERE clause of a view that a written row must still pass."""

    view: View
    conditions: list[Condition]


def instead_of(catalog: Catalog, view: View, command: str) -> bool:
    triggers = (one.firing for one in catalog.on(view.oid, Trigger))
    return any(one.timing == "INSTEAD OF" and command.removeprefix("MERGE ") in one.operations for one in triggers)


class ViewTarget:
    """`views` lead from the one that the statement names down to `base`: a table, or a view that is `triggered`."""

    def __init__(self, view: View, ref: TableRef, names: Names, command: str) -> None:
        self.names, self.views, self.base = names, list[View](), ref
        self._computers: dict[int, tuple[View, str]] = {}
        """The lowest view that has each column, and its name there."""
        below: Relation | None = view
        while isinstance(below, View) and not instead_of(names.catalog, below, command):
            if below in self.views:
                raise endless(below)
            if detail := obstacle(below.view.query, names):
                raise _not_updatable(below, command, detail)
            self.views.append(below)
            self.base = source_of(below)[1]
            below = names.relation(self.base.name)
        self.written = below
        self.triggered = below if isinstance(below, View) else None

    def triggered_rows(self, ref: TableRef, scope: Scope, access: Shapes) -> tuple[Leaf, TableShape]:
        """Such a view is read like any other, and no row is locked."""
        view = self.triggered
        assert view is not None
        [leaf] = leaves(read_source(expanded(ref, self.names), scope, scope)[1])
        leaf.item.used.update(range(len(view.columns)))
        return leaf, access.shape(Table(view.oid, view.schema, view.name, 0, view.columns))

    def seen_through(self, item: Item, planner: Planning) -> tuple[list[Field], list[Checked]]:
        """The top view's columns, computed from the table's row in `item`, and each view's conditions, lowest first."""
        fields = fields_of(item)
        conditions, below = [], None
        for view in reversed(self.views):
            select, source = source_of(view)
            if below is not None:
                fields = [
                    replace(one, name=name) for one, name in zip(fields, column_names(source, below), strict=True)
                ]
            scope = Scope(planner)
            scope.add(
                replace(item, alias=source.alias or "", is_target=False),
                fields=[field for field in fields if field.name],
            )
            conditions.append(Checked(view, split(expanded(select.where, self.names), scope, "WHERE")))
            outputs = [scope.canonical(node) for _, node in scope.expand(expanded(select.outputs, self.names))]
            fields = [
                replace(node.field, name=column.name)
                if isinstance(node, FieldRef)
                else Field(column.name, scope.bind(node), item, computes=True)
                for column, node in zip(view.columns, outputs, strict=True)
            ]
            for field in fields:
                self._computers.setdefault(id(field.bound), (view, field.name))
            below = view
        return fields, conditions

    def enforced(self, conditions: list[Checked]) -> list[Checked]:
        """A view's own CHECK OPTION covers its own conditions. A CASCADED one covers those of all below it too."""
        cascades, kept = False, []
        for checked in reversed(conditions):
            if cascades or checked.view.check_option:
                kept.append(checked)
            cascades = cascades or checked.view.check_option == "cascaded"
        return kept[::-1]

    def defaults(self, fields: list[Field]) -> dict[int, Column]:
        """The top view's columns that have a default of their own, by their place in the table."""
        pairs = zip(fields, self.views[0].columns, strict=True) if self.views else ()
        return {field.position: column for field, column in pairs if column.default and field.position is not None}

    def not_a_column(self, field: Field, command: str) -> SqlError:
        view, name = self._computers[id(field.bound)]
        verb = {"INSERT": "insert into", "UPDATE": "update", "MERGE": "merge into"}[command]
        detail = "View columns that are not columns of their base relation are not updatable."
        return SqlError("0A000", f'cannot {verb} column "{name}" of view "{view.name}"', detail=detail)


class InsteadOf(Destination):
    """The trigger does whatever it likes, and returns the row that the statement then counts as written."""

    def _fire(self, operation: Operation, old: Row | None, new: Row | None) -> Task[Version | None]:
        from lesson_engine.dialects.postgres.routines.triggers.firing import Triggers

        returned = yield from Triggers(self.run.backend, self.named.table).for_row("INSTEAD OF", operation, old, new)
        return None if returned is None else unstored(self.named, returned)

    def insert(self, row: Row) -> Task[Version | None]:
        return self._fire("INSERT", None, row)

    def change(self, old: Version, row: Row | None, *, may_move: bool = True) -> Task[Outcome]:
        return "ok", None, (yield from self._fire("DELETE" if row is None else "UPDATE", old.values, row))


def _not_updatable(view: View, command: str, detail: str) -> SqlError:
    event = command.removeprefix("MERGE ")
    verb, doing = _VERBS[event]
    if command != event:
        hint = f"To enable {doing} the view using MERGE, provide an INSTEAD OF {event} trigger."
    else:
        rule = f"an unconditional ON {event} DO INSTEAD rule"
        hint = f"To enable {doing} the view, provide an INSTEAD OF {event} trigger or {rule}."
    return SqlError("55000", f'cannot {verb} view "{view.name}"', detail=detail, hint=hint)
