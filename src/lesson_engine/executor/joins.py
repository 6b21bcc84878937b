"""The order and method of joins, and the recheck of a joined row.

The part that is expected to give the fewest rows is read first. Each later part is searched through an index if one
fits the join, and is otherwise read once and hashed. It is also hashed if the query reads the whole of the first part,
since a search for each of so many rows would cost more. Under SERIALIZABLE, that locks the whole of both tables.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from lesson_engine.executor.conditions import bare, bind_side, combined, restrictions
from lesson_engine.executor.plan import (
    Access,
    Condition,
    Item,
    Node,
    Order,
    Recheck,
    Rows,
    Run,
    Scan,
    ScanRequest,
    filtered,
    keep,
    restore,
    row_key,
)
from lesson_engine.executor.sources import Group, Leaf, OuterJoin, leaves
from lesson_engine.executor.strictness import rejects_nulls
from lesson_engine.executor.subqueries import comparable
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, Task, evaluate
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import Operator
from lesson_engine.sql.syntax.expressions import Row as RowSyntax

Part = Leaf | OuterJoin


def slots_of(part: Group | Part) -> frozenset[int]:
    return frozenset(leaf.item.slot for leaf in leaves(part))


def saved_slots(part: Group | Part) -> list[int]:
    """The slots to save in order to come back to the current row."""
    return [slot for item in _with_inner(part) for slot in (item.slot, item.slot + 1, *item.carried)]


def _with_inner(part: Group | Part) -> list[Item]:
    return [item for leaf in leaves(part) for item in (leaf.item, *(leaf.item.inner or ()))]


def held_items(group: Group) -> list[Item]:
    """What a recheck holds to one row each."""
    items = [leaf.item for leaf in leaves(group)]
    return [held for item in items for held in ([item] if item.inner is None else item.inner)]


def one_row(run: Run) -> Iterator[None]:
    yield None


class Joiner:
    """Plans one FROM clause. `order` is wanted of the item `ordered_item`, and is met only if that is read first.

    `reads_all`: no LIMIT can end the query early.
    """

    def __init__(
        self,
        access: Access,
        whole: Group,
        order: Order | None = None,
        ordered_item: Item | None = None,
        *,
        is_order_blind: bool = False,
        reads_all: bool = False,
    ):
        self.access = access
        self.slots, self.around = slots_of(whole), tuple(whole.conditions)
        self.has_full_join = _has_full_join(whole)
        self.order = order
        self.ordered_item = ordered_item
        self.is_order_blind = is_order_blind
        self.reads_all = reads_all

    def group(self, group: Group, known: frozenset[int] = frozenset(), *, nullable: bool = False) -> Scan:
        """`known` are the slots that already hold a row when this runs."""
        group = without_needless_outer_joins(group)
        if nullable and (locked := next(filter(None, (leaf.item.locking for leaf in leaves(group))), None)):
            self._reject_nullable(locked.strength, group)
        parts, waiting = list(group.parts), list(group.conditions)
        gates = [found for found in waiting if found.reads & self.slots <= known and not (found.volatile and parts)]
        waiting = [found for found in waiting if found not in gates]
        node, first = filtered(one_row, combined(gates)), None
        while parts:
            ready = [part for part in parts if self._needs(part) <= known]
            part = min(ready, key=lambda candidate: self._expected_rows(candidate, waiting, known))
            if first is None:
                part = self._other_first(ready, part)
            parts.remove(part)
            mine = self._testable(waiting, known | slots_of(part))
            waiting = [found for found in waiting if found not in mine]
            if first is None:
                first = self._part(part, mine, known, lead=not known)
                node = nested(node, first.node) if gates else first.node
            else:
                node = nested(node, *self._inner(part, mine, known, after_whole=first.whole))
            known |= slots_of(part)
        return replace(first or Scan(node), node=node, single=len(group.parts) < 2 and (not first or first.single))

    def _other_first(self, ready: Sequence[Part], usual: Part) -> Part:
        """A real planner could start from any of the parts."""
        choice = self.access.plan_choice
        others = [part for part in ready if part is not usual and isinstance(part, Leaf)]
        taken = [part for part in others if choice and choice.starts_from(part.item.alias)]
        return taken[0] if taken else usual

    def _reject_nullable(self, strength: str, group: Group) -> None:
        items = [leaf.item for leaf in leaves(group) if leaf.item.locking]
        if self.access.lock_rows(items, recheck(one_row, Group()), None):
            raise SqlError("0A000", f"{strength} cannot be applied to the nullable side of an outer join")

    def _testable(self, conditions: Sequence[Condition], known: frozenset[int]) -> list[Condition]:
        return [found for found in conditions if found.reads & self.slots <= known]

    def _needs(self, part: Group | Part) -> frozenset[int]:
        return frozenset[int]().union(*(leaf.reads for leaf in leaves(part))) & self.slots - slots_of(part)

    def _expected_rows(self, part: Part, conditions: Sequence[Condition], known: frozenset[int]) -> tuple[bool, int]:
        """A rank, not a count. A part that no condition ties to those before it goes last."""
        if len(self.slots) == 1:
            return False, 0
        mine = self._testable(conditions, known | slots_of(part))
        loose = bool(known) and not any(found.reads & known for found in mine)
        if isinstance(part, OuterJoin):
            return loose, 3
        if part.plan is not None:
            return loose, 1
        if self._part(part, mine, known).single:
            return loose, 0
        if mine:
            return loose, 2
        looked_up = self._part(part, [found for found in conditions if part.item.slot in found.reads], self.slots)
        return loose, 4 if looked_up.single else 3

    def _part(self, part: Part, conditions: Sequence[Condition], known: frozenset[int], *, lead: bool = False) -> Scan:
        if isinstance(part, OuterJoin):
            return self._outer(part, conditions, known)
        item, test = part.item, combined(conditions)
        if part.plan is not None:
            if part.plan.narrow is not None and not self.has_full_join:
                own = [found for found in conditions if found.reads & self.slots == {item.slot}]
                taken = part.plan.narrow(item, [found for found in own if lead or not found.volatile])
                test = combined([found for found in conditions if not (found.volatile and found in taken)])
            return Scan(_pinnable(item, filtered(_placed(item, part.plan.rows), test), test))
        usable = tuple(
            restriction
            for found in conditions
            if not found.volatile
            for restriction in restrictions(found.node, found.scope, item, known - {item.slot})
        )
        order = self.order if lead and item is self.ordered_item else None
        spelt = tuple(bare(found.node) for found in conditions)
        scan = self.access.scan(
            ScanRequest(item, spelt, usable, test, order, tuple(conditions), self.is_order_blind, self.around)
        )
        return replace(scan, node=_pinnable(item, scan.node, test))

    def _inner(
        self, part: Group | Part, on: Sequence[Condition], known: frozenset[int], *, after_whole: bool = False
    ) -> tuple[Node, object]:
        """The node to run for each outer row, and the key of what it caches during one run of the join."""

        def plan(conditions: Sequence[Condition], given: frozenset[int]) -> Scan:
            if isinstance(part, Group):
                return self.group(part + Group([], list(conditions)), given, nullable=True)
            return self._part(part, conditions, given)

        searched = plan(on, known)
        hashing_pays = after_whole and self.reads_all and searched.joined and self._hash_keys(on, slots_of(part))
        if (searched.joined and not hashing_pays) or self._needs(part):
            return searched.node, None
        own = [found for found in self._testable(on, slots_of(part)) if not found.volatile]
        rest = [found for found in on if found not in own]
        node = self._hashed(plan(own, known).node, saved_slots(part), self._hash_keys(rest, slots_of(part)))
        return filtered(node, combined(rest)), node

    def _hash_keys(self, conditions: Sequence[Condition], inner: frozenset[int]) -> list[tuple[Bound, Bound]]:
        pairs = []
        for found in conditions:
            match found.node:
                case Operator("=", left, right) if left and not found.test.has_effects:
                    if isinstance(left, RowSyntax):
                        continue
                    sides = [bind_side(side, found.scope) for side in (left, right)]
                    for (mine, reads), (other, other_reads) in (sides, sides[::-1]):
                        if reads and reads <= inner and not other_reads & inner and comparable(mine.type, other.type):
                            pairs.append((mine, other))
        return pairs

    def _hashed(self, source: Node, slots: Sequence[int], keys: Sequence[tuple[Bound, Bound]]) -> Node:
        normal = row_key(self.access.semantics, [mine.type for mine, _ in keys])

        def rows(run: Run) -> Iterator[Wait | None]:
            table: dict[object, list[Any]] | None = None if run.pinned else run.cache.get(rows)
            if table is None:
                table, every = {}, list[list[Any]]()
                for wait in source(run):
                    if wait is not None:
                        yield wait
                        continue
                    key = normal(tuple(mine.run(run) for mine, _ in keys))
                    keep(every, [run.rows[slot] for slot in slots])
                    table.setdefault(key, []).append(every[-1])
                if not run.pinned:
                    run.cache[rows] = table
            for saved in table.get(normal(tuple(other.run(run) for _, other in keys)), ()):
                run.context.spend(1)
                restore(run, slots, saved)
                yield None

        return rows

    def _outer(self, join: OuterJoin, conditions: Sequence[Condition], known: frozenset[int]) -> Scan:
        early = [] if join.full else self._testable(conditions, known | slots_of(join.left))
        left = self.group(join.left + Group([], early), known, nullable=join.full)
        node = self._left_joined(left, join.right, join.on, known | slots_of(join.left), matches=True)
        if join.full:
            right = self.group(join.right, known)
            unmatched = self._left_joined(right, join.left, join.on, known | slots_of(join.right), matches=False)
            node = _chained(node, unmatched)
        late = combined([found for found in conditions if found not in early])
        ordered, whole = left.ordered and not join.full, left.whole and late is None
        return Scan(filtered(node, late), ordered=ordered, joined=left.joined, whole=whole)

    def _left_joined(self, outer: Scan, part: Group, on: list[Condition], known: frozenset[int], matches: bool) -> Node:
        inner, fresh = self._inner(part, on, known, after_whole=outer.whole)
        items = _with_inner(part)

        def padded(run: Run) -> Iterator[Wait | None]:
            matched = False
            for wait in inner(run):
                matched = matched or wait is None
                if matches or wait is not None:
                    yield wait
            if not matched:
                for item in items:
                    run.rows[item.slot : item.slot + 2] = (None,) * len(item.columns), None
                yield None

        return nested(outer.node, padded, fresh)


def _has_full_join(group: Group) -> bool:
    """Each side of one is read twice, once with the join's conditions and once without."""
    joins = [part for part in group.parts if isinstance(part, OuterJoin)]
    return any(join.full or _has_full_join(join.left + join.right) for join in joins)


def without_needless_outer_joins(group: Group) -> Group:
    for part in group.parts:
        if isinstance(part, Leaf):
            continue
        sides = [(part.left, part.right), (part.right, part.left)][: 1 + part.full]
        for other, needed in sides:
            if any(rejects_nulls(found, slots_of(needed)) for found in group.conditions):
                rest = Group([one for one in group.parts if one is not part], group.conditions)
                joined = Group([OuterJoin(needed, other, part.on)]) if part.full else other + needed
                return without_needless_outer_joins(joined + rest + Group([], [] if part.full else part.on))
    return group


def _placed(item: Item, source: Rows) -> Node:
    def rows(run: Run) -> Iterator[Wait | None]:
        for row in source(run):
            if isinstance(row, Wait):
                yield row
            else:
                run.context.spend(1)
                run.rows[item.slot] = run.rows[item.slot + 1] = row
                yield None

    return rows


def _pinnable(item: Item, node: Node, test: Bound | None) -> Node:
    def pinned(run: Run) -> Iterator[Wait | None]:
        run.rows[item.slot : item.slot + 2] = run.pinned[item.slot]
        if run.rows[item.slot + 1] is not None and (test is None or (yield from evaluate(test, run))):
            yield None

    return lambda run: pinned(run) if item.slot in run.pinned else node(run)


def nested(outer: Node, inner: Node, fresh: object = None) -> Node:
    def rows(run: Run) -> Iterator[Wait | None]:
        if not run.pinned:
            run.cache.pop(fresh, None)
        for wait in outer(run):
            if wait is None:
                yield from inner(run)
            else:
                yield wait

    return rows


def _chained(first: Node, second: Node) -> Node:
    def rows(run: Run) -> Iterator[Wait | None]:
        yield from first(run)
        yield from second(run)

    return rows


# --8<-- [start:recheck]
def recheck(node: Node, group: Group) -> Recheck:
    """PostgreSQL's EvalPlanQual: run the join again, with each item held to the one row that is in its slot.

    So a row that no longer matches is dropped, and no other row is ever found in its place.
    """
    items = list(held_items(group))
    slots = [item.slot for item in items]
    for item in items:
        item.is_joined = len(items) > 1

    def passes(run: Run) -> Task[bool]:
        outer, run.pinned = run.pinned, {slot: (run.rows[slot], run.rows[slot + 1]) for slot in slots}
        try:
            for wait in node(run):
                if wait is None:
                    return True
                yield wait
            return False
        finally:
            run.pinned = outer

    return passes


# --8<-- [end:recheck]
