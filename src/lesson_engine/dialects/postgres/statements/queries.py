"""Running a statement that reads or writes rows: lock its tables, plan it, take its snapshot, and run it.

NOWAIT and SKIP LOCKED speak only of rows. The table locks taken here always wait.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from lesson_engine.dialects.postgres.activity import Bindings
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE
from lesson_engine.dialects.postgres.locks.tables import lock_relation, open_relation
from lesson_engine.dialects.postgres.opaque.kept import explaining, guard_lock
from lesson_engine.dialects.postgres.planning.access import Access, access_of
from lesson_engine.dialects.postgres.planning.paths import is_small
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.table_uses import TableUse, open_all, table_uses
from lesson_engine.dialects.postgres.storage.catalog import Index, Relation, Table, View
from lesson_engine.dialects.postgres.storage.visibility import Viewpoint
from lesson_engine.executor.plan import Item, QueryPlan, Run
from lesson_engine.executor.planner import Planner
from lesson_engine.model.events import Cause
from lesson_engine.records import record
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import Parameter, Statement
from lesson_engine.sql.syntax.queries import Query
from lesson_engine.sql.types import Type

KEPT_PLANS = 2000


@record
class Planned:
    plan: QueryPlan
    slots: int
    writes: bool
    parameter_types: Sequence[Type]
    untyped: Sequence[Parameter]
    unplanned_indexes: Sequence[Index]
    """Those that an INSERT locks only while it runs."""
    tables: frozenset[int]
    has_writers: bool
    """Whether its WITH writes, so that it must run to its end."""
    parents: Sequence[Item]
    """The tables that it reads together with their partitions or children."""
    inlined: Sequence[Query]
    """The bodies of the functions that it plans as its own subqueries."""
    analysed: Sequence[TableUse]
    """What the functions name whose bodies the planner reads."""


def plan_statement(
    backend: Backend,
    statement: Statement,
    types: Sequence[Type] = (),
    cause: Cause = "statement",
    *,
    to_run: bool = True,
    values: Sequence[Value] = (),
    for_cursor: bool = False,
) -> Task[Planned]:
    """Statements are kept by identity, since the parser gives the same tree for the same text.

    The server plans only a statement that it is `to_run`, so any other locks no index and no partition. The `values` of
    its parameters decide which partitions it needs.
    """
    kept, bindings = backend.catalog.derived, backend.stack.top.bindings
    hidden = bindings.hidden if bindings else frozenset()
    if (id(statement), hidden) not in kept:
        if len(kept) > KEPT_PLANS:
            kept.clear()
        kept[id(statement), hidden] = statement, list(table_uses(statement, hidden))
    opened = yield from open_all(backend, kept[id(statement), hidden][1], cause)
    access, planned = _kept_plan(backend, statement, types, cause, opened, for_cursor)
    if not to_run:
        return planned
    for use in planned.analysed:
        yield from open_relation(backend, use.name, use.mode, cause)
    if planned.inlined:  # Only planning shows which these are, and their tables then bear on the plan.
        opened += yield from open_all(backend, [use for body in planned.inlined for use in table_uses(body)], cause)
        access, planned = _kept_plan(backend, statement, types, cause, opened, for_cursor)
    for use, table in ((use, found) for use, found in opened if isinstance(found, Table)):
        guard_lock(
            access.catalog, table.oid, use.mode
        )  # Set-up may lock such a table to define things, but not read it.
        if not table.populated:
            hint = "Use the REFRESH MATERIALIZED VIEW command."
            raise SqlError("55000", f'materialized view "{table.name}" has not been populated', hint=hint)
        for index in access.shape(table).indexes if use.indexes else ():
            yield from lock_relation(backend, index.index, use.mode, cause)
    if backend.catalog is not access.catalog:
        return (yield from plan_statement(backend, statement, types, cause, values=values, for_cursor=for_cursor))
    if planned.parents:
        from lesson_engine.dialects.postgres.partitions import families

        run = Run(backend, planned.slots, bindings.parameters if bindings else values)
        is_reused = bindings.is_reused if bindings else bool(values)
        known = families.known_to_planner(backend, statement, planned.parents) if is_reused else "parameters"
        plan = yield from families.with_families(planned.plan, planned.parents, backend, run, cause, known)
        return replace(planned, plan=plan)
    return planned


def _kept_plan(
    backend: Backend,
    statement: Statement,
    types: Sequence[Type],
    cause: Cause,
    opened: list[tuple[TableUse, Relation]],
    for_cursor: bool,
) -> tuple[Access, Planned]:
    bindings, tables = backend.stack.top.bindings, (found for _, found in opened if isinstance(found, Table))
    access = access_of(backend, frozenset(table.oid for table in tables if is_small(backend.database.heap(table))))
    if cause == "statement" and (choice := backend.database.plan_choices.get(backend.name)):
        access = replace(access, plan_choice=choice)
    if for_cursor:
        access = replace(access, for_cursor=True)
    key, kept = (id(statement), bindings.key if bindings else tuple(types), access, len(opened)), access.catalog.derived
    planned: Planned | None = kept.get(key, (None, None))[1]
    if planned is None:
        with explaining(access.catalog):
            planned = _plan(statement, Planner(access, bindings.types if bindings else types), access, bindings, opened)
        if access.plan_choice is None:
            kept[key] = statement, planned
    return access, planned


def _plan(
    statement: Statement,
    planner: Planner,
    access: Access,
    bindings: Bindings | None,
    opened: list[tuple[TableUse, Relation]],
) -> Planned:
    if any(isinstance(found, View) for _, found in opened):
        from lesson_engine.dialects.postgres.planning.views import expanded

        statement = expanded(statement, access.names, hidden=bindings.hidden if bindings else frozenset())
    if bindings:
        bindings.surround(planner.root)
    if isinstance(statement, Query):
        plan = planner.query(statement, planner.root)
    else:
        plan = access.write(statement, planner.root, counted=True)
    tables = [(use, found) for use, found in opened if isinstance(found, Table)]
    return Planned(
        planner.finished(plan),
        planner.slots,
        any(use.mode != ACCESS_SHARE and not found.temporary for use, found in opened),
        planner.parameter_types,
        planner.untyped,
        [one.index for use, table in tables if not use.indexes for one in access.shape(table).indexes],
        frozenset(table.oid for _, table in tables),
        bool(planner.writers),
        [item for item in planner.table_items if item.requests],
        planner.inlined,
        [use for body in planner.analysed for use in table_uses(body)],
    )


def command_of(statement: Statement) -> str:
    if isinstance(statement, Query):
        return f"SELECT {statement.locking[0].strength}" if statement.locking else "SELECT"
    return type(statement).__name__.upper()


def start(
    backend: Backend,
    statement: Statement,
    planned: Planned,
    parameters: Sequence[object] = (),
    view: Viewpoint | None = None,
) -> Execution:
    """At READ COMMITTED the snapshot is taken now, after any wait for a table lock, unless a `view` is lent to it."""
    if planned.writes and backend.current.read_only:
        raise SqlError("25006", f"cannot execute {command_of(statement)} in a read-only transaction")
    running, view = backend.stack.top, view or backend.view()
    running.snapshot, running.view, running.tables = view.snapshot, view, planned.tables
    running.open_indexes = planned.unplanned_indexes
    return Execution(backend, planned.slots, view, running.bindings.parameters if running.bindings else parameters)
