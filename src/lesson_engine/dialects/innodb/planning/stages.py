"""The stages that a join is built from, besides its scans. Each makes a node out of other nodes."""

from collections.abc import Iterator, Sequence

from lesson_engine.dialects.innodb.planning.flattening import Nest, Projection, is_never_null
from lesson_engine.executor.plan import (
    Condition,
    Item,
    Node,
    QueryPlan,
    Row,
    Run,
    gather,
    restore,
)
from lesson_engine.executor.scope import FieldRef
from lesson_engine.executor.sources import Leaf, leaves
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import evaluate_all
from lesson_engine.sql.closures import constant
from lesson_engine.sql.syntax.expressions import Is
from lesson_engine.sql.types import UNKNOWN


def restored(slot: int, slots: Sequence[int]) -> Node:
    def rows(run: Run) -> Iterator[Wait | None]:
        for saved in run.rows[slot]:
            restore(run, slots, saved)
            yield None

    return rows


def materialized(plan: QueryPlan, leaf: Leaf) -> QueryPlan:
    """A derived table is computed whole, and once, however little of it is read."""

    def rows(run: Run) -> Iterator[Wait | Row]:
        if leaf.reads or leaf.item not in run.cache:
            run.cache[leaf.item] = yield from gather(plan.rows(run))
        yield from run.cache[leaf.item]

    return QueryPlan(plan.columns, rows)


def after(plan: QueryPlan, node: Node) -> Node:
    def rows(run: Run) -> Iterator[Wait | None]:
        yield from gather(plan.rows(run))
        yield from node(run)

    return rows


def regardless(node: Node, lookup: Node) -> Node:
    """Joins a table of one row, which is read even if the one before it had none."""

    def rows(run: Run) -> Iterator[Wait | None]:
        found = yield from gather(wait or () for wait in node(run))
        yield from (wait for wait in lookup(run) if wait is not None or found)

    return rows


def projected(node: Node, projection: Projection) -> Node:
    item, unread = projection.item, constant(UNKNOWN, None)
    cells = [projection.scope.bind(one) if at in item.used else unread for at, one in enumerate(projection.outputs)]

    def rows(run: Run) -> Iterator[Wait | None]:
        for wait in node(run):
            if wait is None:
                run.rows[item.slot] = run.rows[item.slot + 1] = yield from evaluate_all(cells, run)
            yield wait

    return rows


def if_found(node: Node, inner: Node, wanted: bool) -> Node:
    """The inner tables are read only as far as their first row that fits."""

    def rows(run: Run) -> Iterator[Wait | None]:
        for wait in node(run):
            if wait is not None:
                yield wait
            elif bool((yield from gather((inside or () for inside in inner(run)), 1))) == wanted:
                yield None

    return rows


def wants_no_match(condition: Condition, nest: Nest) -> bool:
    """As `LEFT JOIN b … WHERE b.id IS NULL` does, so that the first match settles a row."""
    match condition.node:
        case Is(FieldRef(field) as column, "null", False):
            return field.item.slot in nest.slots and is_never_null(column)
    return False


def padded(node: Node, nest: Nest) -> Node:
    def rows(run: Run) -> Iterator[Wait | None]:
        for wait in node(run):
            for item in (leaf.item for leaf in leaves(nest.group)) if wait is None else ():
                run.rows[item.slot : item.slot + 2] = (None,) * len(item.columns), None
            yield wait

    return rows


def weeded(node: Node, items: Sequence[Item]) -> Node:
    def identity(item: Item, row: Row) -> object:
        return item.table.clustered.layout.key(row) if item.table is not None else id(row)

    def rows(run: Run) -> Iterator[Wait | None]:
        seen = set()
        for wait in node(run):
            if wait is None:
                if (key := tuple(identity(item, run.rows[item.slot + 1]) for item in items)) in seen:
                    continue
                seen.add(key)
            yield wait

    return rows
