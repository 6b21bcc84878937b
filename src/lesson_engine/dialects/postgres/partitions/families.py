"""Reading a table together with its partitions, or with the tables that inherit from it.

The list of them is made once, when the parent has been locked, and each is then locked in turn. That can take long, and
the list is not made again. So a child that was dropped meanwhile is passed over, one that was added is missed, and one
that left its parent is still read.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE, ROW_EXCLUSIVE, ROW_SHARE, LockMode
from lesson_engine.dialects.postgres.locks.tables import (
    attached_children,
    descendants,
    lock_descendants,
    lock_if_there,
    lock_relation,
)
from lesson_engine.dialects.postgres.partitions.bounds import learn_bounds
from lesson_engine.dialects.postgres.partitions.layout import Layout, layout_of
from lesson_engine.dialects.postgres.partitions.pruning import Known, surviving
from lesson_engine.dialects.postgres.planning.alternatives import other_path
from lesson_engine.dialects.postgres.planning.paths import Methods, choose, finds_nothing, is_small
from lesson_engine.dialects.postgres.planning.scans import scan_node
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import TableShape
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.executor.plan import Item, Node, QueryPlan, Row, Run, ScanRequest
from lesson_engine.model.events import Cause
from lesson_engine.model.plans import PlanChoice
from lesson_engine.sql.bound import Task, Wait, on_own_frame
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import Statement


@dataclass(slots=True)
class Member:
    """A table that has been locked, and those under it. A partitioned one has a `layout`, and no rows of its own."""

    shape: TableShape
    layout: Layout | None = None
    below: list[Member] = field(default_factory=list)


CUSTOM_PLANS = 5
FEW_PARTITIONS = 8


def known_to_planner(backend: Backend, statement: Statement, parents: Sequence[Item]) -> Known:
    """A statement with parameters is planned five times for their values. The sixth time, the server tries a plan that
    would serve any values, which locks every partition. It keeps that plan if running it is cheaper than planning."""
    mode, count = backend.settings["plan_cache_mode"], backend.custom_plans.get(statement, 0)
    if mode != "auto":
        return "constants" if mode == "force_generic_plan" else "parameters"
    if count < CUSTOM_PLANS:
        backend.custom_plans = {**backend.custom_plans, statement: count + 1}
        return "parameters"
    if count > CUSTOM_PLANS:
        return "parameters"
    tables = [one for item in parents for one in descendants(backend, item.table.table) if not one.partition_key]
    is_cheap = len(tables) <= FEW_PARTITIONS and all(is_small(backend.database.heap(one)) for one in tables)
    if not is_cheap:  # It is planned for its values again, for good.
        backend.custom_plans = {**backend.custom_plans, statement: count + 1}
    return "constants"


def with_families(
    plan: QueryPlan, parents: Sequence[Item], backend: Backend, run: Run, cause: Cause, known: Known
) -> Task[QueryPlan]:
    """Locks the descendants that the plan needs, for one execution. `run` has only the statement's parameters."""
    # A foreign key must not find a parent row in a partition that is being detached, however old the transaction.
    latest = backend.database.transactions.snapshot(backend.step)
    snapshot = latest if cause == "foreign key" else backend.current.snapshot or backend.stack.top.snapshot or latest
    found = {}
    for item in parents:
        mode = ROW_EXCLUSIVE if item.is_target else ROW_SHARE if item.locking else ACCESS_SHARE
        found[item.slot, Member] = yield from _Expansion(backend, item, mode, cause, run, snapshot, known).members()

    def rows(run: Run) -> Iterator[Wait | Row]:
        run.cache.update(found.items())
        return plan.rows(run)

    return replace(plan, rows=rows)


@dataclass(frozen=True, slots=True)
class _Expansion:
    """`snapshot` decides whether a partition is still attached."""

    backend: Backend
    item: Item
    mode: LockMode
    cause: Cause
    run: Run
    snapshot: Snapshot
    known: Known

    def members(self) -> Task[Member]:
        shape: TableShape = self.item.table
        if shape.table.partition_key:
            return (yield from self._partitions(shape))
        top = Member(shape)
        for child in (yield from lock_descendants(self.backend, shape.table, self.mode, self.cause)):
            top.below.append(Member((yield from self._with_indexes(child))))
            _require_columns(shape.table, child)
        return top

    def _partitions(self, shape: TableShape) -> Task[Member]:
        layout = layout_of(shape, attached_children(self.backend, shape.table, self.snapshot))
        member = Member(shape, layout)
        if shape.table.bounds:
            yield from learn_bounds(self.backend, shape.table)
        conditions = dict.fromkeys(one for request in self.item.requests for one in (*request.parts, *request.around))
        if not self.backend.settings["enable_partition_pruning"]:
            conditions.clear()
        self.backend.spend(len(layout.partitions))
        for partition in surviving(layout, self.item, list(conditions), self.run, self.known):
            if locked := (yield from lock_if_there(self.backend, partition, self.mode, self.cause)):
                below = yield from self._with_indexes(locked)
                member.below.append((yield from self._partitions(below)) if locked.partition_key else Member(below))
        return member

    def _with_indexes(self, table: Table) -> Task[TableShape]:
        for index in self.backend.catalog.indexes(table.oid):
            yield from lock_relation(self.backend, index, self.mode, self.cause)
        shape: TableShape = self.item.table.relative(self.backend.catalog, table.oid)
        return shape


def _require_columns(parent: Table, child: Table) -> None:
    """A child that left its parent during the wait may have been altered too."""
    types = {column.name: column.type for column in child.columns}
    for column in parent.columns:
        if column.name not in types:
            raise SqlError("XX000", f'could not find inherited attribute "{column.name}" of relation "{child.name}"')
        if types[column.name] != column.type:
            message = f'attribute "{column.name}" of relation "{child.name}" does not match parent\'s type'
            raise SqlError("42611", message)


def scan_family(request: ScanRequest, methods: Methods, choice: PlanChoice | None) -> Node:
    """Each table is read by the plan rule in its own right, since it has its own indexes and its own size."""
    item, conditions = request.item, (*request.parts, *request.around)

    def leaves(member: Member, run: Execution) -> Iterator[TableShape]:
        below = member.below
        if member.layout is None:
            yield member.shape
        elif len(below) > 1 and run.backend.settings["enable_partition_pruning"]:
            left = {one.oid for one in surviving(member.layout, item, conditions, run, "everything")}
            below = [one for one in below if one.shape.table.oid in left]
        for one in below:
            yield from leaves(one, run)

    def rows(run: Execution) -> Iterator[Wait | None]:
        for shape in list(leaves(run.cache[item.slot, Member], run)):
            run.descendants[shape.table.oid] = shape
            if not finds_nothing(request, shape):
                path = choose(request, shape, methods, is_small(run.backend.database.heap(shape.table)))
                path = other_path(request, shape, path, choice) if choice else path
                yield from scan_node(request, shape, path)(run)

    return on_own_frame(rows)
