"""The order of a join, by the optimizer's own search and cost formulas.

The first table is read once and each later one for every row so far, so the order decides what is locked, and in
which order. A small table with a filter often goes first, even where a LIMIT would have ended the other way sooner.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile
from math import inf
from typing import Literal

from lesson_engine.dialects.innodb.planning.access import Access
from lesson_engine.dialects.innodb.planning.costs import CLOSE, PAGE, ROW, Path
from lesson_engine.dialects.innodb.planning.flattening import Flat, Nest, flattened
from lesson_engine.dialects.innodb.planning.ranges import Junction, comparisons, equalities, term
from lesson_engine.dialects.innodb.planning.selectivity import rows_in, rows_per_key, share_kept
from lesson_engine.executor.plan import Condition, Item
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.sources import Group, Leaf, leaves
from lesson_engine.records import record

TEMPORARY_TABLE = 1.0
DERIVED_SCAN = 2.5
MOST_PLANS = 2000
"""Past this many partial plans the search takes the first order that it finds for the rest."""

Method = Literal["lookup", "scan", "first match", "materialize", "weed out", "materialize first", "outer"]


@dataclass(frozen=True, slots=True, eq=False)
class Step:
    """One part's place in an order. `rows` and `cost` are those of the whole join up to it."""

    part: Leaf | Nest
    method: Method
    rows: float
    cost: float
    fetched: float = 1


@record
class Insistence:
    """What STRAIGHT_JOIN settles: the `whole` order, or `pairs` of aliases, of which the first is read first."""

    whole: bool = False
    pairs: frozenset[tuple[str, str]] = frozenset()


def _slots(part: Leaf | Nest) -> frozenset[int]:
    return part.slots if isinstance(part, Nest) else frozenset([part.item.slot])


def leaves_of(part: Leaf | Nest) -> list[Leaf]:
    return leaves(part.group if isinstance(part, Nest) else part)


def _can_skip_repeats(nest: Nest) -> bool:
    """A loose scan: an index holds all that the subquery reads, in the order of the column that it gives."""
    [leaf, *others] = nest.group.parts
    if others or not isinstance(leaf, Leaf) or leaf.item.table is None:
        return False
    item = leaf.item
    fixed, given = (
        set(equalities(Junction(False, tuple(term(one.node, one.scope, item) for one in conditions))))
        for conditions in (nest.group.conditions, nest.links)
    )
    for layout in (tree.layout for tree in item.table.trees):
        rest = list(dropwhile(fixed.__contains__, layout.declared))
        if (
            given
            and set(rest[: len(given)]) == given
            and (len(rest) < len(layout.declared) or item.used <= set(layout.whole))
        ):
            return True
    return False


class Ordering:
    """`sorted_item` is the table whose order ORDER BY wants. `known` are the slots filled before this join begins."""

    def __init__(
        self, access: Access, scope: Scope, flat: Flat, known: frozenset[int], sorted_item: Item | None
    ) -> None:
        self.access, self.scope, self.flat, self.known, self.sorted_item = access, scope, flat, known, sorted_item
        self.own = frozenset[int]().union(*map(_slots, flat.parts), (one.item.slot for one in flat.projections))
        self.best: list[Step] = []
        self.best_cost, self.tried = inf, 0
        self.rival: list[Step] = []
        self.constants: list[Step] = []
        self.insistence = Insistence()

    def choose(self, rows: float = 1) -> list[Step]:
        """Tables of one row at most come first. They are read while the statement is being planned."""
        parts, known, straight = list(self.flat.parts), self.known, self.insistence.whole
        while found := next((part for part in parts if self._is_constant(part, known)), None):
            self.constants.append(Step(found, "lookup", rows, 0))
            parts.remove(found)
            known = self.filled(known | _slots(found))
        if not straight:
            parts.sort(key=lambda part: self._rows_alone(part, known))
            parts = self._keys_last(parts, known)
        self._extend([], parts, known, rows, straight)
        if not straight:
            self._start_elsewhere(known, rows)
        return self.constants + self.best

    def _start_elsewhere(self, known: frozenset[int], rows: float) -> None:
        """With other statistics the optimizer could start from any table, and a script may ask for that."""
        choice, usual, cost = self.access.plan_choice, self.best, self.best_cost
        parts = [step.part for step in usual]
        for first in parts[1:]:
            if choice and isinstance(first, Leaf) and choice.takes("first", first.item.alias):
                self.best, self.best_cost = [], inf
                self._extend([], [first, *(part for part in parts if part is not first)], known, rows, True)
                if not self.best:
                    self.best, self.best_cost = usual, cost

    def find_rival(self) -> list[Step]:
        """An order that starts with another table and costs nearly the same, if there is one."""
        parts, best, cost = [step.part for step in self.best], self.best, self.best_cost
        known = self.filled(self.known.union(*(_slots(step.part) for step in self.constants)))
        for first in parts[1:] if len(parts) < 5 else ():
            self.best, self.best_cost = [], cost * CLOSE
            self._extend([], [first, *(part for part in parts if part is not first)], known, 1, True)
            if self.best and self.best[0].part is first:
                self.rival = self.best
        self.best, self.best_cost = best, cost
        return self.rival

    def is_constant(self, item: Item | None) -> bool:
        return any(isinstance(step.part, Leaf) and step.part.item is item for step in self.constants)

    def is_pinned(self) -> bool:
        """Whether keys leave the optimizer no choice: all tables give one row, but for one with one index to search."""
        rest = [leaf for step in self.best for leaf in leaves_of(step.part)]
        if len(rest) != 1 or not self.constants or rest[0].item.table is None:
            return len(rest) <= 1
        item, part = rest[0].item, self.best[0].part
        if isinstance(part, Nest) and part.kind == "semi":
            return False
        conditions = self.flat.conditions + ([*part.on, *part.group.conditions] if isinstance(part, Nest) else [])
        mine = [one for one in conditions if item.slot in one.reads]
        restricted = {found.position for one in mine for found in comparisons(term(one.node, one.scope, item))}
        trees = [tree for tree in item.table.trees if tree.layout.fields[0] in restricted]
        return len(trees) <= 1 and item is not self.sorted_item

    def filled(self, known: frozenset[int]) -> frozenset[int]:
        for projection in reversed(self.flat.projections):
            known |= {projection.item.slot} if projection.slots <= known else set()
        return known

    def testable(self, conditions: Sequence[Condition], part: Leaf | Nest, known: frozenset[int]) -> list[Condition]:
        """Those that need this part, and nothing that is still to come."""
        return [one for one in conditions if one.reads & _slots(part) and one.reads & self.own <= known | _slots(part)]

    def _conditions(self, steps: Sequence[Step]) -> list[Condition]:
        early = (step.part for step in steps if step.method in ("weed out", "materialize first"))
        return self.flat.conditions + [one for part in early if isinstance(part, Nest) for one in part.on]

    def _is_too_early(self, part: Leaf, known: frozenset[int]) -> bool:
        unread = (one for other in self.flat.parts for one in leaves_of(other) if one.item.slot not in known)
        pairs = self.insistence.pairs
        return bool(pairs) and any((one.item.alias, part.item.alias) in pairs for one in unread)

    def _is_constant(self, part: Leaf | Nest, known: frozenset[int]) -> bool:
        if isinstance(part, Nest) or self.known or self._is_too_early(part, known):
            return False
        if part.plan is not None:
            return not part.reads & self.own and self.access.estimate(part) <= 1
        return self.access.path(part.item, self.testable(self.flat.conditions, part, known)).kind == "const"

    def _rows_alone(self, part: Leaf | Nest, known: frozenset[int]) -> float:
        if isinstance(part, Nest):
            inner = [self._rows_alone(one, known) for one in part.group.parts if isinstance(one, Leaf)]
            return min(inner, default=inf)
        if part.plan is not None:
            return self.access.estimate(part)
        return self.access.path(part.item, self.testable(self.flat.conditions, part, known)).rows

    def _looked_up_from(self, part: Leaf | Nest, others: frozenset[int], known: frozenset[int]) -> bool:
        if isinstance(part, Nest) or part.plan is not None:
            return isinstance(part, Nest) and part.must_follow
        links = [one for one in self.testable(self.flat.conditions, part, known | others) if one.reads & others]
        return bool(links) and self.access.path(part.item, links).kind in ("const", "ref")

    def _keys_last(self, parts: list[Leaf | Nest], known: frozenset[int]) -> list[Leaf | Nest]:
        """A table goes behind one that could look it up by an index, unless it could do the same for that one."""
        ordered: list[Leaf | Nest] = []
        for part in parts:
            behind = (
                at
                for at, other in enumerate(ordered)
                if self._looked_up_from(other, _slots(part), known) > self._looked_up_from(part, _slots(other), known)
            )
            ordered.insert(next(behind, len(ordered)) if len(parts) < 12 else len(ordered), part)
        return ordered

    def _extend(
        self, steps: list[Step], left: list[Leaf | Nest], known: frozenset[int], rows: float, straight: bool
    ) -> None:
        """Depth first. A table is passed over if one tried before it gave no more rows for no more cost."""
        cost = steps[-1].cost if steps else 0
        if not left:
            in_order = self.sorted_item is None or not steps or self._is_sorted(steps[0])
            if self.access.block.limit is None and len(steps) > 1 and steps[-1].method == "lookup":
                rows = steps[-2].rows * steps[-1].fetched  # No filter is estimated for the last table.
            if (total := cost + (0 if in_order else rows)) < self.best_cost:
                self.best, self.best_cost = steps, total - 0.001
            return
        fewest, cheapest, conditions = inf, inf, self._conditions(steps)
        has_semi_join = any(isinstance(part, Nest) and part.kind == "semi" for part in self.flat.parts)
        for part in left:
            if (step := self._step(part, conditions, known, rows, cost, is_first=not steps)) is None:
                continue
            self.tried += 1
            rest = [other for other in left if other is not part]
            is_promising = fewest > step.rows or cheapest > step.cost or (not steps and self._is_sorted(step))
            if fewest >= step.rows and cheapest >= step.cost:
                others = frozenset[int]().union(*map(_slots, rest))
                if step.fetched < 2 or not self._looked_up_from(part, others, known):
                    fewest, cheapest = step.rows, step.cost
            if step.cost < self.best_cost and (is_promising or has_semi_join):
                self._extend([*steps, step], rest, self.filled(known | _slots(part)), step.rows, straight)
            if straight or (self.tried > MOST_PLANS and self.best):
                return

    def _is_sorted(self, first: Step) -> bool:
        """Starting with the sorted table counts as a saving only under a LIMIT below the rows that it gives."""
        limit = self.access.block.limit
        is_sorted = isinstance(first.part, Leaf) and first.part.item is self.sorted_item
        return is_sorted and limit is not None and limit < first.fetched

    def _step(
        self,
        part: Leaf | Nest,
        conditions: list[Condition],
        known: frozenset[int],
        rows: float,
        cost: float,
        is_first: bool,
    ) -> Step | None:
        if isinstance(part, Nest):
            return self._nest(part, known, rows, cost)
        if not part.reads & self.own <= known or self._is_too_early(part, known):
            return None
        mine = self.testable(conditions, part, known)
        joins = known - self.filled(frozenset().union(*(_slots(step.part) for step in self.constants)))
        own = [one for one in mine if not one.reads & joins]
        if part.plan is not None:
            size = self.access.estimate(part)
            scanned, kept = (
                DERIVED_SCAN + ROW * size * rows,
                size * share_kept(mine, part.item, size),
            )
            looked_up = rows * 2 * (PAGE + ROW) if own != mine and size > 1 else inf
            return Step(part, "scan", rows * (kept if scanned < looked_up else 2), cost + min(scanned, looked_up), size)
        alone, size = self.access.path(part.item, own), rows_in(part.item.table)
        step = self._scan(part, alone, own, mine, rows, is_first and not self.known)
        if own != mine and (path := self.access.path(part.item, mine)).kind in ("const", "ref") and path.is_joined:
            is_counted = bool(self.known) and rows <= 1  # One row leads here, so the server looks in the index.
            fetched = 1 if path.kind == "const" or is_counted else rows_per_key(part.item.table, path)
            read = PAGE * (1 if path.tree.layout.is_clustered or path.covering else min(fetched, max(size / 10, 2)))
            kept = max(fetched * share_kept(mine, part.item, size, path.tree), 0.05)
            lookup = Step(part, "lookup", rows * kept, rows * (read + ROW * fetched), fetched)
            scan_is_ruled_out = (fetched < alone.rows and rows * read <= alone.cost) or path.is_preferred
            step = lookup if scan_is_ruled_out or lookup.cost <= step.cost else step
        return replace(step, cost=cost + step.cost)

    def _scan(
        self, part: Leaf, path: Path, own: list[Condition], mine: list[Condition], rows: float, is_first: bool
    ) -> Step:
        """A table that no join condition looks up. After the first, it is read once and the rows so far are hashed."""
        item, size = part.item, rows_in(part.item.table)
        tree = None if path.kind == "index" else path.tree
        path = replace(path, rows=size) if path.kind == "index" else path
        passed, kept = (max(path.rows * share_kept(some, item, size, tree), 0.05) for some in (own, mine))
        if path.kind in ("const", "ref"):
            return Step(part, "lookup", rows * kept, rows * path.total, path.rows)
        reading = path.cost + ROW * (path.rows - passed)
        repeats = rows if is_first or path.kind != "index" else 1
        return Step(part, "scan", rows * kept, repeats * reading + ROW * rows * passed, passed)

    def _inside(self, nest: Nest, on: list[Condition], known: frozenset[int], rows: float) -> Step:
        flat = flattened(self.access, nest.group + Group([], on), self.scope)
        inner = Ordering(self.access, self.scope, flat, known, None)
        steps = inner.choose(rows)
        self.tried += inner.tried
        return steps[-1]

    def _nest(self, nest: Nest, known: frozenset[int], rows: float, cost: float) -> Step | None:
        needed = frozenset[int]().union(*(one.reads for one in nest.on)) & self.own - nest.slots
        if not needed <= known or (
            not known - self.known and not needed and nest.kind == "outer" and self.own - nest.slots
        ):
            return None if nest.must_follow else self._nest_first(nest, known, rows, cost)
        joined = self._inside(nest, nest.on, known or frozenset([-1]), rows)
        if nest.kind == "outer":
            return Step(nest, "outer", max(joined.rows, rows), cost + joined.cost, joined.fetched)
        step = Step(nest, "first match", rows, cost + joined.cost)
        if nest.links:
            alone = self._inside(nest, [], frozenset([-1]), 1)
            stored = cost + alone.cost + TEMPORARY_TABLE + ROW * (alone.rows + rows)
            return replace(step, method="materialize", cost=stored) if stored < step.cost else step
        return step

    def _nest_first(self, nest: Nest, known: frozenset[int], rows: float, cost: float) -> Step:
        """Then a row of the other tables may be found more than once, and must be remembered."""
        alone = self._inside(nest, [], known or frozenset([-1]), rows)
        if nest.links and _can_skip_repeats(nest):
            return Step(nest, "weed out", alone.rows, cost + alone.cost, alone.fetched)
        method: Method = "materialize first" if nest.links and alone.rows <= 1 else "weed out"
        extra = TEMPORARY_TABLE + ROW * (alone.rows + min(alone.rows, 1))
        return Step(nest, method, alone.rows, cost + alone.cost + extra, alone.fetched)
