"""Running a statement that reads or writes rows: lock its tables, plan it, take its snapshot, and run it.

NOWAIT and SKIP LOCKED speak only of rows. The table locks taken here always wait.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE, ROW_EXCLUSIVE, ROW_SHARE, LockMode
from lesson_engine.dialects.postgres.locks.tables import lock_relation, open_relation
from lesson_engine.dialects.postgres.planning.access import access_of
from lesson_engine.dialects.postgres.planning.paths import is_small
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage import catalog
from lesson_engine.dialects.postgres.storage.catalog import Index, Table
from lesson_engine.dialects.postgres.storage.visibility import Viewpoint
from lesson_engine.executor.locking_clauses import handed_down
from lesson_engine.executor.plan import QueryPlan
from lesson_engine.executor.planner import Planner
from lesson_engine.model.events import Cause
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import Node, Parameter, Statement, children
from lesson_engine.sql.syntax.queries import Delete, Insert, Join, Locking, Merge, Name, Query, Select, TableRef, Update
from lesson_engine.sql.types import Type

KEPT_PLANS = 2000


@dataclass(frozen=True, slots=True)
class TableUse:
    """`indexes`: the planner looks at the table's indexes, and so locks them too."""

    name: Name
    mode: LockMode
    indexes: bool = True


@dataclass(frozen=True, slots=True)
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


def table_uses(node: Node, hidden: frozenset[str] = frozenset(), locking: Sequence[Locking] = ()) -> Iterator[TableUse]:
    """In the order in which the server opens them. `hidden` are the names that WITH has taken."""
    node = handed_down(node) if isinstance(node, Query) else node
    rest = [*children(node)]
    if isinstance(node, Query | Insert | Update | Delete | Merge):
        for common in node.ctes:
            yield from table_uses(common.query, hidden | {common.name} if common.recursive else hidden)
            hidden |= {common.name}
        rest = [child for child in rest if not any(child is common for common in node.ctes)]
        if not isinstance(node, Query):
            conflict = node.on_conflict if isinstance(node, Insert) else None
            has_arbiter = conflict is not None and bool(conflict.keys or conflict.constraint)
            yield TableUse(node.table.name, ROW_EXCLUSIVE, not isinstance(node, Insert) or has_arbiter)
            rest = [child for child in rest if child is not node.table]
    if isinstance(node, TableRef) and (node.name.schema or node.name.name not in hidden):
        locked = any(not clause.of or Name(node.alias or node.name.name) in clause.of for clause in locking)
        yield TableUse(node.name, ROW_SHARE if locked else ACCESS_SHARE)
    if isinstance(node, Select):
        rest.sort(key=lambda child: not any(child is source for source in node.sources))
    locking = node.locking if isinstance(node, Query) else locking if isinstance(node, Select | Join) else ()
    for child in rest:
        yield from table_uses(child, hidden, locking)


def plan_statement(
    backend: Backend,
    statement: Statement,
    types: Sequence[Type] = (),
    cause: Cause = "statement",
    *,
    to_run: bool = True,
) -> Task[Planned]:
    """Statements are kept by identity, since the parser gives the same tree for the same text.

    The server plans only a statement that it is `to_run`, so any other locks no index.
    """
    kept, bindings = backend.catalog.derived, backend.stack.top.bindings
    hidden = bindings.hidden if bindings else frozenset()
    if (id(statement), hidden) not in kept:
        if len(kept) > KEPT_PLANS:
            kept.clear()
        kept[id(statement), hidden] = statement, list(table_uses(statement, hidden))
    uses, tables = kept[id(statement), hidden][1], []
    for use in uses:
        found = yield from open_relation(backend, use.name, use.mode, cause)
        if isinstance(found, Table):
            tables.append((use, found))
        elif isinstance(found, catalog.Sequence) and use.mode == ROW_SHARE:
            raise SqlError("42809", f'cannot lock rows in sequence "{found.name}"')
        elif found is None and not use.name.name.startswith("pg_"):
            break
    access = access_of(backend, frozenset(table.oid for _, table in tables if is_small(backend.database.heap(table))))
    key, kept = (id(statement), bindings.key if bindings else tuple(types), access), access.catalog.derived
    planned: Planned | None = kept.get(key, (None, None))[1]
    if planned is None:
        planner = Planner(access, bindings.types if bindings else types)
        if bindings:
            bindings.surround(planner.root)
        if isinstance(statement, Query):
            plan = planner.query(statement, planner.root)
        else:
            plan = access.write(statement, planner.root, counted=True)
        writes = any(use.mode != ACCESS_SHARE for use in uses)
        unplanned = [one.index for use, table in tables if not use.indexes for one in access.shape(table).indexes]
        plan = planner.finished(plan)
        planned = Planned(
            plan,
            planner.slots,
            writes,
            planner.parameter_types,
            planner.untyped,
            unplanned,
            frozenset(table.oid for _, table in tables),
            bool(planner.writers),
        )
        kept[key] = statement, planned
    for use, table in tables:
        for index in access.shape(table).indexes if use.indexes and to_run else ():
            yield from lock_relation(backend, index.index, use.mode, cause)
    if backend.catalog is not access.catalog:
        return (yield from plan_statement(backend, statement, types, cause, to_run=to_run))
    return planned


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
