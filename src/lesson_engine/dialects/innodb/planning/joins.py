"""Joins as MySQL carries them out, in the order that `ordering` chose."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from lesson_engine.dialects.innodb.planning import stages
from lesson_engine.dialects.innodb.planning.access import Access
from lesson_engine.dialects.innodb.planning.flattening import Flat, Nest, Projection, flattened
from lesson_engine.dialects.innodb.planning.ordering import Insistence, Ordering, Step, leaves_of
from lesson_engine.dialects.innodb.planning.ranges import equalities, term
from lesson_engine.executor import joins
from lesson_engine.executor.conditions import bare, combined
from lesson_engine.executor.joins import nested, one_row, saved_slots, slots_of
from lesson_engine.executor.plan import (
    Condition,
    Item,
    Node,
    Order,
    Run,
    Scan,
    filtered,
    gather,
)
from lesson_engine.executor.scope import FieldRef, Scope, fields_of
from lesson_engine.executor.sorting import Sorter
from lesson_engine.executor.sources import Group, Leaf
from lesson_engine.model.server import Wait
from lesson_engine.sql.syntax.expressions import ColumnRef, Constant, SortKey


@dataclass(slots=True)
class _Chain:
    """A join as far as it has been built. `known` and `filled` are the slots that hold a row by then."""

    known: frozenset[int]
    waiting: list[Condition]
    projections: list[Projection]
    node: Node = one_row
    filled: list[int] = field(default_factory=list)
    ordered: bool = False
    joined: bool = False

    def add(self, part: Leaf | Nest, ordering: Ordering) -> None:
        """Notes that the part has been read, and computes each merged view that needs nothing more."""
        whole = part.group if isinstance(part, Nest) else part
        self.known = ordering.filled(self.known | slots_of(whole))
        self.filled += saved_slots(whole)
        for projection in [one for one in self.projections if one.slots <= self.known]:
            self.projections.remove(projection)
            self.node = stages.projected(self.node, projection)
            self.filled += [projection.item.slot, projection.item.slot + 1]


class Joiner(joins.Joiner):
    """`sorts`: the rows go straight to a sort by `order`, so the first table may as well be sorted before the join."""

    def __init__(self, access: Access, scope: Scope, whole: Group, order: Order | None, item: Item | None) -> None:
        super().__init__(access, whole, order, item)
        self.tables, self.scope = access, scope
        self.sorts, self.insistence = False, Insistence()
        self.steps: list[Step] = []
        self._rows_before = 1.0
        """How many rows the nest that is being planned is expected to be joined to."""

    def group(self, group: Group, known: frozenset[int] = frozenset(), *, nullable: bool = False) -> Scan:
        return self.plan(flattened(self.tables, group, self.scope), known)

    def plan(self, flat: Flat, known: frozenset[int] = frozenset()) -> Scan:
        own_order = () if known else self._order_through_views(flat)
        ordering = Ordering(
            self.tables, self.scope, flat, known, self.ordered_item if self.order and not known else None
        )
        self.slots |= ordering.own
        steps = self._steps(ordering, flat, known)
        hashed = [step for step in steps[len(ordering.constants) + 1 :] if self._is_hashed(step)]
        # A table of one row gives any order by itself. Otherwise a hash join keeps none.
        is_sorted = self.order is not None and ordering.is_constant(self.ordered_item)
        self.order = None if hashed else self.order
        chain = _Chain(known, list(flat.conditions), flat.projections[::-1])
        for leaf in (leaf for part in flat.parts if isinstance(part, Nest) for leaf in leaves_of(part)):
            if leaf.plan is not None and not leaf.reads and self.tables.estimate(leaf) <= 1:
                chain.node = stages.after(
                    stages.materialized(leaf.plan, leaf), chain.node
                )  # It is read while planning.
        gate = combined(self._due(chain, volatile=not steps))
        early, chain.node = filtered(chain.node, gate), one_row
        for place, step in enumerate(steps):
            leads = place <= len(ordering.constants) and not known
            if isinstance(step.part, Nest):
                self._rows_before = steps[place - 1].rows if place and self.tables.block.is_query else 1
                chain.node = self._with_nest(chain.node, step, step.part, chain.known, chain.waiting)
                chain.ordered = chain.ordered and not leads
            else:
                is_one_of_the_constants = step in ordering.constants and len(ordering.constants) > 1
                self._add_table(chain, step, step.part, leads, step in hashed, is_one_of_the_constants)
            chain.add(step.part, ordering)
            if step not in ordering.constants[:-1]:
                chain.node = filtered(chain.node, combined(self._due(chain)))
        if any(step.method in ("weed out", "materialize first") for step in steps):
            chain.node = stages.weeded(chain.node, [part.item for part in flat.parts if isinstance(part, Leaf)])
        chain.ordered = chain.ordered or is_sorted
        if own_order and not chain.ordered:
            sorter = Sorter(own_order, [self.scope.bind(key.expression) for key in own_order], self.scope)
            chain.node = sorter.node(chain.node, chain.filled, self.scope.planner.slot())
        self.steps = steps
        return Scan(
            chain.node if early is one_row else nested(early, chain.node), chain.ordered and not own_order, chain.joined
        )

    def _due(self, chain: _Chain, slots: frozenset[int] = frozenset(), *, volatile: bool = True) -> list[Condition]:
        """Takes the conditions that can be tested once these slots are filled too."""
        found = [one for one in self._testable(chain.waiting, chain.known | slots) if volatile or not one.volatile]
        chain.waiting[:] = [one for one in chain.waiting if one not in found]
        return found

    def _add_table(self, chain: _Chain, step: Step, leaf: Leaf, leads: bool, hashed: bool, by_key_alone: bool) -> None:
        mine = self._due(chain, slots_of(leaf))
        if by_key_alone and leaf.plan is None:
            self._add_constant(chain, step, leaf, mine)
            return
        if hashed:
            chain.node, chain.ordered = self._hash_join(chain.node, list(chain.filled), leaf, mine, chain.known), False
            return
        scan = self._table(leaf, mine, chain.known, step, leads)
        chain.node = scan.node if chain.node is one_row else nested(chain.node, scan.node)
        chain.ordered, chain.joined = scan.ordered if leads else chain.ordered, chain.joined or scan.joined

    def _add_constant(self, chain: _Chain, step: Step, leaf: Leaf, mine: list[Condition]) -> None:
        """The tables of one row are all read, by their keys alone, before any is tested."""
        alone = [one for one in mine if not one.reads & chain.known]
        is_independent = self.tables.path(leaf.item, alone).kind == "const"
        usable = alone if is_independent else mine
        key = set(self.tables.path(leaf.item, usable).tree.layout.declared)
        keyed = [one for one in usable if key & equalities(term(one.node, one.scope, leaf.item)).keys()]
        chain.waiting += [one for one in mine if one not in keyed]
        scan = self._table(leaf, keyed, chain.known, step, leads=True)
        chain.node = (stages.regardless if is_independent else nested)(chain.node, scan.node)
        chain.ordered, chain.joined = scan.ordered, chain.joined or scan.joined

    def _is_hashed(self, step: Step) -> bool:
        is_table = isinstance(step.part, Leaf) and step.part.plan is None
        return step.method == "scan" and is_table and not self.tables.block.writes

    def _steps(self, ordering: Ordering, flat: Flat, known: frozenset[int]) -> list[Step]:
        if len(flat.parts) == 1 and isinstance(flat.parts[0], Leaf) and self.tables.block.is_outermost and not known:
            return [Step(flat.parts[0], "lookup", 1, 0)]
        ordering.insistence = self.insistence
        steps = ordering.choose(self._rows_before if known else 1)
        if known or not any(self.tables.locks(leaf.item) for part in flat.parts for leaf in leaves_of(part)):
            return steps
        if not self.insistence.whole and (rival := ordering.find_rival()):
            self.tables.note_close_choice(_first(rival), _described(ordering.best), _described(rival))
        elif not ordering.is_pinned():  # The server's estimates then often lead it elsewhere, close or not.
            self.tables.note_close_choice(_first(steps), _described(steps), "")
        elif len(steps) == 1 and isinstance(leaf := steps[0].part, Leaf) and leaf.item.table is not None:
            self._note_correlated(leaf.item, flat.conditions)
        return steps

    def _note_correlated(self, item: Item, conditions: Sequence[Condition]) -> None:
        """A subquery that is run for each outer row may not trust an index of which there are no statistics yet."""
        path = self.tables.path(item, [one for one in conditions if item.slot in one.reads])
        if path.kind == "ref" and path.is_joined and not (path.is_preferred or item.table.analysed):
            self.tables.note_close_choice(item.table.name, str(path), "a scan of the whole table")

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
            if leaf.plan.narrow and not leaf.reads:  # A condition on its columns alone moves into it.
                own = [one for one in conditions if one.reads == {leaf.item.slot} and not one.volatile]
                leaf.plan.narrow(leaf.item, own)
            leaf = replace(leaf, plan=stages.materialized(leaf.plan, leaf))
            if not leads and not leaf.reads:
                return Scan(self._inner(leaf, conditions, known)[0])
        if step.method == "scan" and not leads:  # The join's conditions only filter, though an index could answer them.
            conditions = [_only_filtering(one) if one.reads & known else one for one in conditions]
        scan = self._part(leaf, conditions, known, lead=leads)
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
        hashed = self._hashed(stages.restored(slot, filled), filled, self._hash_keys(rest, known))
        probe = filtered(nested(self._part(leaf, own, known).node, hashed, hashed), combined(rest))

        def rows(run: Run) -> Iterator[Wait | None]:
            run.rows[slot] = yield from gather(wait or tuple(run.rows[at] for at in filled) for wait in node(run))
            if run.rows[slot]:
                yield from probe(run)

        return rows

    def _with_nest(self, node: Node, step: Step, nest: Nest, known: frozenset[int], waiting: list[Condition]) -> Node:
        self.slots |= nest.slots
        known = known or frozenset([-1])  # Nothing inside a nest is read while planning, or gives the order.
        if step.method == "outer" and any(stages.wants_no_match(one, nest) for one in waiting):
            return stages.padded(
                stages.if_found(node, self.group(nest.group + Group([], nest.on), known).node, False), nest
            )
        if step.method == "outer":
            return self._left_joined(Scan(node), nest.group, nest.on, known, matches=True)
        if step.method == "first match":
            return stages.if_found(node, self.group(nest.group + Group([], nest.on), known).node, nest.kind == "semi")
        inner = self.group(nest.group, known).node
        if step.method == "materialize":
            stored = self._hashed(inner, saved_slots(nest.group), self._hash_keys(nest.on, nest.slots))
            return stages.if_found(node, filtered(stored, combined(nest.on)), nest.kind == "semi")
        waiting += nest.on
        return nested(
            node, self._hashed(inner, saved_slots(nest.group), ()) if step.method == "materialize first" else inner
        )


def _first(steps: Sequence[Step]) -> str:
    return leaves_of(steps[0].part)[0].item.alias


def _described(steps: Sequence[Step]) -> str:
    return "joining " + " then ".join(leaf.item.alias for step in steps for leaf in leaves_of(step.part))


def _only_filtering(condition: Condition) -> Condition:
    return replace(condition, node=Constant("boolean", "true"), volatile=True)
