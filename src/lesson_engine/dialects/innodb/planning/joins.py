"""Joins as MySQL carries them out, in the order that `ordering` chose."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lesson_engine.dialects.innodb.planning.access import Access
from lesson_engine.dialects.innodb.planning.flattening import Flat, Nest, Projection, flattened
from lesson_engine.dialects.innodb.planning.ordering import Ordering, Step
from lesson_engine.executor import joins
from lesson_engine.executor.conditions import bare, combined
from lesson_engine.executor.joins import nested, one_row, saved_slots, slots_of
from lesson_engine.executor.plan import (
    Condition,
    Item,
    Node,
    Order,
    QueryPlan,
    Row,
    Run,
    Scan,
    filtered,
    gather,
    restore,
)
from lesson_engine.executor.scope import FieldRef, Scope, fields_of
from lesson_engine.executor.sorting import Sorter
from lesson_engine.executor.sources import Group, Leaf, leaves
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import evaluate_all
from lesson_engine.sql.closures import constant
from lesson_engine.sql.syntax.expressions import ColumnRef, SortKey
from lesson_engine.sql.types import UNKNOWN


class Joiner(joins.Joiner):
    """`sorts`: the rows go straight to a sort by `order`, so the first table may as well be sorted before the join."""

    def __init__(self, access: Access, scope: Scope, whole: Group, order: Order | None, item: Item | None) -> None:
        super().__init__(access, whole, order, item)
        self.tables, self.scope = access, scope
        self.sorts = self.straight = False
        self.steps: list[Step] = []

    def group(self, group: Group, known: frozenset[int] = frozenset(), *, nullable: bool = False) -> Scan:
        return self.plan(flattened(self.tables, group, self.scope), known)

    def plan(self, flat: Flat, known: frozenset[int] = frozenset()) -> Scan:
        own_order = () if known else self._order_through_views(flat)
        ordering = Ordering(
            self.tables, self.scope, flat, known, self.ordered_item if self.order and not known else None
        )
        self.slots |= ordering.own
        steps = self._steps(ordering, flat, known)
        waiting, projections = list(flat.conditions), flat.projections[::-1]
        node: Node = one_row
        scans: list[Scan] = []
        ordered, filled, is_first = False, list[int](), True

        def due(*, volatile: bool) -> list[Condition]:
            found = [one for one in self._testable(waiting, known) if volatile or not one.volatile]
            waiting[:] = [one for one in waiting if one not in found]
            return found

        for leaf in (leaf for part in flat.parts if isinstance(part, Nest) for leaf in _leaves(part)):
            if leaf.plan is not None and not leaf.reads and self.tables.estimate(leaf) <= 1:
                node = _after(_materialized(leaf.plan, leaf), node)  # One row at most is read while planning.
        node = filtered(node, combined(due(volatile=not steps)))
        for step in steps:
            part, before = step.part, known
            if isinstance(part, Nest):
                node, known = self._with_nest(node, step, part, known, waiting), known | part.slots
                ordered, filled = ordered and not is_first, filled + saved_slots(part.group)
            else:
                known |= {part.item.slot}
                mine, leads = due(volatile=True), is_first and not ordering.known
                if step.method == "scan" and not is_first and part.plan is None and self.tables.block.hashes:
                    node, ordered = self._hash_join(node, filled, part, mine, before), False
                else:
                    scans.append(scan := self._table(part, mine, before, step, leads))
                    node, ordered = (
                        nested(node, scan.node) if node is not one_row else scan.node,
                        scan.ordered if leads else ordered,
                    )
                filled = filled + saved_slots(part)
            is_first = is_first and step in ordering.constants
            for projection in [one for one in projections if one.slots <= ordering.filled(known)]:
                projections.remove(projection)
                node, filled = _projected(node, projection), [*filled, projection.item.slot, projection.item.slot + 1]
            known = ordering.filled(known)
            node = filtered(node, combined(due(volatile=True)))
        if any(step.method in ("weed out", "materialize first") for step in steps):
            node = _weeded(node, [part.item for part in flat.parts if isinstance(part, Leaf)])
        if own_order and not ordered:
            sorter = Sorter(own_order, [self.scope.bind(key.expression) for key in own_order], self.scope)
            node = sorter.node(node, filled, self.scope.planner.slot())
        self.steps = steps
        is_joined = any(scan.joined for scan in scans)
        return Scan(
            node, ordered and not own_order, is_joined, len(scans) == len(steps) and all(one.single for one in scans)
        )

    def _steps(self, ordering: Ordering, flat: Flat, known: frozenset[int]) -> list[Step]:
        if len(flat.parts) == 1 and isinstance(flat.parts[0], Leaf) and self.tables.block.depth <= 1:
            return [Step(flat.parts[0], "lookup", 1, 0)]
        steps = ordering.choose(straight=self.straight)
        locks = any(self.tables.locks(leaf.item) for part in flat.parts for leaf in _leaves(part))
        if locks and not known and not self.straight and (rival := ordering.find_rival()):
            names = [
                " then ".join(leaf.item.alias for step in one for leaf in _leaves(step.part))
                for one in (ordering.best, rival)
            ]
            self.tables.note_close_choice(_leaves(rival[0].part)[0].item.alias, *(f"joining {one}" for one in names))
        return steps

    def _order_through_views(self, flat: Flat) -> Sequence[SortKey]:
        """Points the wanted order at a merged view's own table. Returns the view's ORDER BY, if the query has none."""
        keys: Sequence[SortKey] = ()
        own = self.order is None and self.sorts and len(flat.parts) == 1
        if own:
            keys = next((projection.order for projection in flat.projections if projection.order), ())
        elif self.order and (item := self.ordered_item) and any(one.item is item for one in flat.projections):
            names = [ColumnRef(name) for name, _ in item.columns]
            if all(key in names for key, _ in self.order.keys):
                keys = [
                    SortKey(flat.column(item, names.index(ColumnRef(getattr(key, "name", "")))), down)
                    for key, down in self.order.keys
                ]
        items = {key.expression.field.item if isinstance(key.expression, FieldRef) else None for key in keys}
        if len(items) == 1 and None not in items:
            limited = self.order.limited if self.order else self.tables.block.limit is not None
            self.order = Order(tuple((bare(key.expression), key.descending) for key in keys), limited)
            self.ordered_item = items.pop()
        return keys if own else ()

    def _table(self, leaf: Leaf, conditions: list[Condition], known: frozenset[int], step: Step, leads: bool) -> Scan:
        if leaf.plan is not None:
            leaf = replace(leaf, plan=_materialized(leaf.plan, leaf))
            if not leads and not leaf.reads:
                return Scan(self._inner(leaf, conditions, known)[0])
        later = [one for one in conditions if step.method == "scan" and one.reads & known and not leads]
        scan = self._part(leaf, [one for one in conditions if one not in later], known, lead=leads)
        scan = replace(scan, node=filtered(scan.node, combined(later)))
        order, item = self.order, leaf.item
        if not (leads and self.sorts and order and item is self.ordered_item) or scan.ordered or len(self.slots) == 1:
            return scan
        columns = {ColumnRef(field.name): field.bound for field in fields_of(item)}
        bounds = [columns[key] for key, _ in order.keys if isinstance(key, ColumnRef)]
        if len(bounds) != len(order.keys):
            return scan
        sorter = Sorter([SortKey(*key) for key in order.keys], bounds, self.scope)
        return replace(scan, node=sorter.node(scan.node, saved_slots(leaf), self.scope.planner.slot()), ordered=True)

    def _hash_join(self, node: Node, filled: list[int], leaf: Leaf, on: list[Condition], known: frozenset[int]) -> Node:
        """All the rows so far are read and hashed. Unless there are none, the new table is then read once."""
        own = [one for one in self._testable(on, slots_of(leaf)) if not one.volatile]
        rest = [one for one in on if one not in own]
        slot = self.scope.planner.slot()
        hashed = self._hashed(_restored(slot, filled), filled, self._hash_keys(rest, known))
        probe = filtered(nested(self._part(leaf, own, known).node, hashed, hashed), combined(rest))

        def rows(run: Run) -> Iterator[Wait | None]:
            run.rows[slot] = yield from gather(wait or tuple(run.rows[at] for at in filled) for wait in node(run))
            if run.rows[slot]:
                yield from probe(run)

        return rows

    def _with_nest(self, node: Node, step: Step, nest: Nest, known: frozenset[int], waiting: list[Condition]) -> Node:
        self.slots |= nest.slots
        known = known or frozenset([-1])  # Nothing inside a nest is read while planning, or gives the order.
        if step.method == "outer":
            return self._left_joined(node, nest.group, nest.on, known, matches=True)
        if step.method == "first match":
            return _if_found(node, self.group(nest.group + Group([], nest.on), known).node, nest.kind == "semi")
        inner = self.group(nest.group, known).node
        if step.method == "materialize":
            stored = self._hashed(inner, saved_slots(nest.group), self._hash_keys(nest.on, nest.slots))
            return _if_found(node, filtered(stored, combined(nest.on)), nest.kind == "semi")
        waiting += nest.on
        return nested(
            node, self._hashed(inner, saved_slots(nest.group), ()) if step.method == "materialize first" else inner
        )


def _leaves(part: Leaf | Nest) -> list[Leaf]:
    return leaves(part.group if isinstance(part, Nest) else part)


def _restored(slot: int, slots: Sequence[int]) -> Node:
    def rows(run: Run) -> Iterator[Wait | None]:
        for saved in run.rows[slot]:
            restore(run, slots, saved)
            yield None

    return rows


def _materialized(plan: QueryPlan, leaf: Leaf) -> QueryPlan:
    """A derived table is computed whole, and once, however little of it is read."""

    def rows(run: Run) -> Iterator[Wait | Row]:
        if leaf.reads or leaf.item not in run.cache:
            run.cache[leaf.item] = yield from gather(plan.rows(run))
        yield from run.cache[leaf.item]

    return QueryPlan(plan.columns, rows)


def _after(plan: QueryPlan, node: Node) -> Node:
    def rows(run: Run) -> Iterator[Wait | None]:
        yield from gather(plan.rows(run))
        yield from node(run)

    return rows


def _projected(node: Node, projection: Projection) -> Node:
    item, unread = projection.item, constant(UNKNOWN, None)
    cells = [projection.scope.bind(one) if at in item.used else unread for at, one in enumerate(projection.outputs)]

    def rows(run: Run) -> Iterator[Wait | None]:
        for wait in node(run):
            if wait is None:
                run.rows[item.slot] = run.rows[item.slot + 1] = yield from evaluate_all(cells, run)
            yield wait

    return rows


def _if_found(node: Node, inner: Node, wanted: bool) -> Node:
    """The inner tables are read only as far as their first row that fits."""

    def rows(run: Run) -> Iterator[Wait | None]:
        for wait in node(run):
            if wait is not None:
                yield wait
            elif bool((yield from gather((inside or () for inside in inner(run)), 1))) == wanted:
                yield None

    return rows


def _weeded(node: Node, items: Sequence[Item]) -> Node:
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
