"""PostgreSQL's side of the shared planner."""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lesson_engine.dialects.postgres.fingerprint import sight
from lesson_engine.dialects.postgres.locks.second_check import lock_rows
from lesson_engine.dialects.postgres.opaque.kept import Kept, Use, guard, maker_of
from lesson_engine.dialects.postgres.planning.alternatives import other_path
from lesson_engine.dialects.postgres.planning.paths import ALL_METHODS, Methods, choose, finds_nothing
from lesson_engine.dialects.postgres.planning.scans import scan_node
from lesson_engine.dialects.postgres.statements.insert import plan_insert
from lesson_engine.dialects.postgres.statements.merge import plan_merge
from lesson_engine.dialects.postgres.statements.shapes import TableShape
from lesson_engine.dialects.postgres.statements.table_uses import command_on
from lesson_engine.dialects.postgres.statements.update import plan_update
from lesson_engine.dialects.postgres.storage import catalog
from lesson_engine.dialects.postgres.storage.catalog import Catalog, Definition, Extension, Table, UserType, View
from lesson_engine.dialects.postgres.storage.heap import PAGE, UNTOUCHED, Heap
from lesson_engine.dialects.postgres.storage.names import Names, PinnedRef, no_such_relation
from lesson_engine.dialects.postgres.storage.routines import Routine, Trigger
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.system import functions as server_functions
from lesson_engine.executor.common_tables import with_common_tables
from lesson_engine.executor.plan import Item, QueryPlan, Recheck, Relation, Run, Scan, ScanRequest
from lesson_engine.executor.scope import Scope
from lesson_engine.model.plans import PlanChoice
from lesson_engine.records import record
from lesson_engine.sql.bound import Bound, Value, on_own_frame
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.expressions import Call, Expression, Operator, ProcedureChoice, Statement, TypeName
from lesson_engine.sql.syntax.queries import CopyData, Delete, Insert, Merge, Name, Query, TableRef, Update
from lesson_engine.sql.types import CITEXT, OID, TEXT, TID, XID, Type, composite_type

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.backend import Backend

SYSTEM_COLUMNS: dict[str, tuple[Type, Callable[[Version, Heap, Table], Value]]] = {
    "ctid": (TID, lambda version, heap, table: divmod(version.tid, PAGE)),
    "xmin": (XID, lambda version, heap, table: version.xmin),
    "xmax": (XID, lambda version, heap, table: heap.xmax.get(version.tid, UNTOUCHED).shown),
    "tableoid": (OID, lambda version, heap, table: table.oid),
}
TRIGRAM_OPERATORS = words("% <% %> <<% %>> <-> <<-> <->> <<<-> <->>>")
WRITE_PLANNERS: dict[type, Callable[[Any, Scope, bool], QueryPlan]] = {
    Insert: plan_insert,
    Update: plan_update,
    Delete: plan_update,
    Merge: plan_merge,
}


@record
class _Volatile:
    catalog: Catalog

    def __contains__(self, name: object) -> bool:
        return name in server_functions.VOLATILE or bool(self.catalog.filed(("volatile", name)))


@record
class Access:
    """Everything that a plan depends on, so it is also the key under which plans are kept.

    `small` holds the oids of the tables that are known to be small.
    """

    names: Names
    methods: Methods = ALL_METHODS
    small: frozenset[int] = frozenset()
    plan_choice: PlanChoice | None = None
    for_cursor: bool = False
    """A cursor is planned to give its first rows soon, as if it had a LIMIT."""

    semantics = POSTGRES
    nulls_sort_first = False

    @property
    def catalog(self) -> Catalog:
        return self.names.catalog

    @property
    def volatile_functions(self) -> Container[str]:
        return _Volatile(self.catalog)

    def shape(self, table: Table) -> TableShape:
        if table not in self.catalog.derived:
            self.catalog.derived[table] = TableShape(table, self.catalog, self, self._relative)
        shape: TableShape = self.catalog.derived[table]
        return shape

    def _relative(self, catalog: Catalog, oid: int) -> TableShape:
        return replace(self, names=self.names._replace(catalog=catalog)).shape(catalog.table(oid))

    def relation(self, ref: TableRef) -> Relation:
        name = ref.name
        found = self.names.relation(name)
        if found is None or isinstance(found, catalog.Sequence):
            from lesson_engine.dialects.postgres.system import system_views

            if found is not None:
                return system_views.sequence_relation(found.oid)
            if view := system_views.relation(name):
                return view
            raise no_such_relation(name)
        if not isinstance(found, Table):
            raise not_modelled(f"reading or writing {name} as a table", ref.position)
        shape = self.shape(found)
        columns = tuple(zip(shape.names, shape.types, strict=True))
        if not isinstance(ref, PinnedRef):
            return Relation(columns, shape, primary_key=shape.primary_key)
        key = tuple(dict(ref.known).get(column, "") for column in shape.primary_key)
        return Relation(columns, shape, primary_key=key, known_as=ref.known_as(found.columns))

    def scan(self, request: ScanRequest) -> Scan:
        shape: TableShape = request.item.table
        if self.for_cursor and request.order:
            request = replace(request, order=replace(request.order, limited=True))
        only = request.item.ref is not None and request.item.ref.name.only
        if finds_nothing(request, shape) or (only and shape.table.partition_key):
            return Scan(lambda run: iter(()), single=True)
        if not only and (shape.table.partition_key or self.catalog.children(shape.table)):
            from lesson_engine.dialects.postgres.partitions.families import scan_family

            request.item.requests.append(request)
            searches = choose(request, shape, ALL_METHODS, small=False).searches
            return Scan(
                scan_family(request, self.methods, self.plan_choice), single=len(searches) == 1 and searches[0].single
            )
        path = choose(request, shape, self.methods, shape.table.oid in self.small)
        if self.plan_choice:
            path = other_path(request, shape, path, self.plan_choice)
        single = len(path.searches) == 1 and path.searches[0].single
        joined = any(search.joined for search in path.searches) or bool(path.places and path.places.joined)
        unfiltered = not path.searches and not request.conditions and shape.table.oid not in self.small
        whole = unfiltered and self.methods.seqscan and not self.for_cursor
        return Scan(scan_node(request, shape, path), path.ordered, joined, single, whole)

    def lock_rows(self, items: Sequence[Item], recheck: Recheck, order: Sequence[Bound] | None) -> Recheck:
        return lock_rows(items, recheck, order)

    def write(self, statement: Statement, scope: Scope, *, counted: bool = False) -> QueryPlan:
        assert isinstance(statement, Insert | Update | Delete | Merge)
        plan = WRITE_PLANNERS[type(statement)]
        return with_common_tables(
            statement, scope, lambda inner: self._triggered(statement, plan(statement, inner, counted))
        )

    def _triggered(self, statement: Insert | Update | Delete | Merge, plan: QueryPlan) -> QueryPlan:
        target = self.names.relation(statement.table.name)
        if isinstance(target, View):
            from lesson_engine.dialects.postgres.statements.view_targets import ViewTarget

            target = ViewTarget(target, statement.table, self.names, command_on(statement)).written
        if target and self.catalog.has_any(Kept):
            for command in _commands_in(statement):
                guard(self.catalog, target.oid, command)
        if not isinstance(target, Table | View) or not self.catalog.on(target.oid, Trigger):
            return plan
        from lesson_engine.dialects.postgres.routines.triggers.statements import with_statement_triggers

        return with_statement_triggers(statement, target, plan)

    def system_column(self, item: Item, name: str) -> Bound | None:
        if name in ("cmin", "cmax"):
            raise not_modelled(f"the system column {name}")
        if name not in SYSTEM_COLUMNS or (item.is_target and isinstance(item.ref, PinnedRef)):  # A view has none.
            return None
        result, read = SYSTEM_COLUMNS[name]

        def value(run: Any) -> Value:
            run.backend.database.lookout.saw(sight.of_system_column(name))
            if (version := run.rows[item.slot + 1]) is None:
                return None
            holder = run.holder(version, item.table)
            table, is_routed = holder.table, item.is_target and item.table.table.partition_key and not item.requests
            # An inserted row stays in the parent's form, which has no such columns, unless it had to be converted.
            if is_routed and result == XID and holder.names == item.table.names:
                raise SqlError("0A000", "cannot retrieve a system column in this context")
            return read(version, run.backend.database.heap(table), table)

        return Bound(result, value)

    def special_form(self, node: Expression, scope: Scope) -> Bound | None:
        if isinstance(node, ProcedureChoice) or (isinstance(node, Call) and self._may_be_routine(node)):
            from lesson_engine.dialects.postgres.routines import calls

            return calls.bind(node, scope, self)
        if (
            isinstance(node, Call)
            and (opaque := maker_of(self.catalog, node.name))
            and opaque.kind == "aggregate"
            and not POSTGRES.is_aggregate(node.name)
        ):
            raise opaque.refusal()  # Before its arguments are bound, which would seem not to be grouped.
        if node == Call("merge_action") and scope.clause == "RETURNING":
            return Bound(TEXT, on_own_frame(_merge_action))
        if isinstance(node, Call) and node.name in server_functions.OF_EXTENSIONS:
            from lesson_engine.dialects.postgres.system import extensions

            return extensions.bind(node, scope, self.catalog)
        if not isinstance(node, Operator) or node.name not in TRIGRAM_OPERATORS:
            return None
        if self.catalog.has_extension("pg_trgm") and scope.bind(node.right).type.category in "SX":
            raise not_modelled(f"the operator {node.name} on text, which comes from an extension", node.position)
        return None

    def _may_be_routine(self, call: Call) -> bool:
        """The functions of an extension may be in any schema."""
        if call.schema not in (None, "pg_catalog", "public") and not any(self.catalog.every(Extension)):
            return True
        return not call.qualified and self.names.find(Routine, Name(call.name, call.schema)) is not None

    def server_function(self, call: Call, arguments: Sequence[Bound]) -> Bound | None:
        if call.name.startswith("pg_partition_"):
            from lesson_engine.dialects.postgres.partitions import functions

            return functions.bind(call, arguments)
        if call.name == "hstore" and self.catalog.has_extension("hstore"):
            from lesson_engine.sql.library import hstores

            return hstores.constructor(arguments)
        return server_functions.bind(call, arguments)

    def user_type(self, name: TypeName) -> Type | None:
        built_in = self.catalog.named("pg_catalog", name.name) if name.schema is None else ()
        for found in (*built_in, *self.names.every(Definition, Name(name.name, name.schema))):
            if isinstance(found, UserType):
                return found.type
            if isinstance(found, Table | View):
                return composite_type(found.name, tuple((column.name, column.type) for column in found.columns))
        return CITEXT if name.name == "citext" and self.catalog.has_extension("citext") else None


def _commands_in(statement: Insert | Update | Delete | Merge) -> tuple[Use, ...]:
    """The events whose rules it would obey. COPY obeys none."""
    match statement:
        case Insert(query=Query(body=CopyData())):
            return ()
        case Insert():
            return ("insert", "update") if statement.on_conflict else ("insert",)
        case Merge():
            return "insert", "update", "delete"
    return ("update",) if isinstance(statement, Update) else ("delete",)


def access_of(backend: Backend, small: frozenset[int] = frozenset()) -> Access:
    settings = backend.settings
    methods = Methods(settings["enable_seqscan"], settings["enable_indexscan"], settings["enable_bitmapscan"])
    return Access(backend.names, methods, small)


def _merge_action(run: Run) -> Value:
    return run.cache["merge_action"]
