"""Index merges: one table read through several indexes at once.

They lock more than they return. An intersection locks each record that it passes in every index, and with X each such
record's row too, though that row may match only one of the conditions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import lgamma, log, log2, prod

from lesson_engine.dialects.innodb.locks.search import Search
from lesson_engine.dialects.innodb.planning.costs import COMPARISON, PAGE, ROW, Path, Wish, ranged
from lesson_engine.dialects.innodb.planning.ranges import Junction, Term, spans
from lesson_engine.dialects.innodb.storage.catalog import Row
from lesson_engine.dialects.innodb.storage.keys import Key, Span
from lesson_engine.dialects.innodb.storage.records import Tree
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task


def merges(trees: list[Tree], ranges: list[Path], wish: Wish, size: int) -> list[Path]:
    found = [_intersection(ranges, wish, size)] if "intersect" in wish.merges else []
    pending = [wish.condition] if "union" in wish.merges else []
    for part in pending:
        if isinstance(part, Junction) and part.is_or and len(part.terms) > 1:
            found.append(_union(trees, [replace(wish, condition=arm) for arm in part.terms], size))
        elif isinstance(part, Junction):
            pending += part.terms
    return [path for path in found if path is not None]


def _in_row_order(tree: Tree, found: Sequence[Span]) -> bool:
    """The records with one value of a whole secondary key lie in the order of the primary key."""
    layout = tree.layout
    is_point = len(found) == 1 and found[0].is_exact and len(found[0].low) == len(layout.declared)
    return layout.is_clustered or (is_point and not any(part.prefix or part.descending for part in layout.parts))


def _sweep(rows: float) -> float:
    """The cost of fetching rows in order, from a table that the optimizer counts as four blocks."""
    return PAGE * max(4 * (1 - 0.75 ** int(rows)), 1) if rows >= 1 else 0


def _intersection(ranges: list[Path], wish: Wish, size: int) -> Path | None:
    """Indexes are added, the most selective first, for as long as each makes the whole cheaper."""
    arms, fields, rows, cost, best = list[tuple[Tree, tuple[Span, ...]]](), set[int](), float(size), 0.0, None
    for path in sorted(ranges, key=lambda path: (-len(wish.item.used & set(path.tree.layout.fields)), path.rows)):
        layout, found = path.tree.layout, spans(wish.condition, path.tree.layout, wish.known)
        if layout.is_clustered or not _in_row_order(path.tree, found) or fields >= set(layout.declared):
            continue
        if path.rows >= size or (arms and wish.is_query and wish.item.used <= fields):
            continue
        arms.append((path.tree, tuple(found)))
        fields, rows, cost = fields | set(layout.fields), rows * path.rows / size, cost + PAGE * (1 + path.rows / 1000)
        is_covering = wish.is_query and not wish.item.is_target and wish.item.used <= fields
        total = cost + (0 if is_covering else _sweep(rows))
        if best is None or total < best.cost:
            best = Path(path.tree, "intersect", max(int(rows), 1), total, arms=tuple(arms))
    return best if best and len(best.arms) > 1 else None


def _union(trees: list[Tree], arms: list[Wish], size: int) -> Path | None:
    """Each arm of an OR is answered by its cheapest index. Arms that have the same one are read together."""

    def index_only(path: Path) -> float:
        return path.cost if path.tree.layout.is_clustered else PAGE * (1 + path.rows / 1000) + ROW * path.rows + 0.01

    by_tree: dict[Tree, list[Term]] = {}
    for arm in arms:
        if (best := min(filter(None, (ranged(tree, arm) for tree in trees)), key=index_only, default=None)) is None:
            return None
        by_tree.setdefault(best.tree, []).append(arm.condition)
    known = {tree: replace(arms[0], condition=Junction(True, tuple(terms))) for tree, terms in by_tree.items()}
    paths = [path for tree, wish in known.items() if (path := ranged(tree, wish))]
    if len(paths) < max(len(by_tree), 2):
        return None
    read = tuple((tree, tuple(spans(wish.condition, tree.layout, wish.known))) for tree, wish in known.items())
    cost, rows = sum(map(index_only, paths)), sum(path.rows for path in paths)
    if all(_in_row_order(*arm) for arm in read):
        rows = max(int(rows - size * prod(path.rows / size for path in paths)), 1)
        return Path(read[0][0], "union", rows, cost + rows * log2(len(paths)) * COMPARISON + _sweep(rows), arms=read)
    unsorted = sum(path.rows for path in paths if not path.tree.layout.is_clustered)
    cost += (
        COMPARISON * unsorted * (unsorted < rows) + _sweep(unsorted) + 2 * COMPARISON * lgamma(unsorted + 2) / log(2)
    )
    return Path(read[0][0], "sort-union", min(rows, size), cost, arms=read)


class _Arm:
    """One index's search, and the row that it has come to."""

    def __init__(self, search: Search, found: Sequence[Span]) -> None:
        self.search, self.spans = search, found
        self._rows = (row for span in found for row in search.rows(span))
        self.row: Row = ()
        self.key: Key = ()

    def advance(self) -> Task[bool]:
        for found in self._rows:
            if not isinstance(found, Wait):
                self.row, self.key = found, self.search.table.clustered.layout.key(found)
                return True
            yield found
        return False


def merged_rows(path: Path, whole: Search, is_covering: bool) -> Iterator[Wait | Row]:
    """`whole` is a search of the primary key with the statement's condition, which fetches each row that is found."""
    arms = [_Arm(replace(whole, tree=tree, matches=None, covering=True), found) for tree, found in path.arms]
    keys = {"intersect": _intersect, "union": _unite}.get(path.kind, _sort_and_unite)(arms)
    for found in keys:
        if isinstance(found, Wait):
            yield found
        elif not is_covering:
            yield from whole.rows(Span.of(whole.table.clustered.layout.key(found)))
        elif whole.matches is None or (yield from whole.matches(found)):
            yield found


def _intersect(arms: list[_Arm]) -> Iterator[Wait | Row]:
    """Each arm in turn catches up with the furthest, until all stand at one row or any of them ends."""
    while (yield from arms[0].advance()):
        leader, agreeing, turn = arms[0], 1, 0
        while agreeing < len(arms):
            arm = arms[(turn := turn + 1) % len(arms)]
            while True:
                if not (yield from arm.advance()):
                    leader.search.let_go()
                    return
                if arm.key >= leader.key:
                    break
                arm.search.let_go()
            if arm.key > leader.key:
                leader.search.let_go()
                leader, agreeing = arm, 0
            agreeing += 1
        yield leader.row


def _unite(arms: list[_Arm]) -> Iterator[Wait | Row]:
    """Each arm is always one row ahead of what has been returned. Of two at one row, the last to move goes on."""
    going, last = list[_Arm](), None
    for arm in arms:
        if (yield from arm.advance()):
            going.append(arm)
    while going:
        arm = min(reversed(going), key=lambda arm: arm.key)
        row, key = arm.row, arm.key
        going.remove(arm)
        if (yield from arm.advance()):
            going.append(arm)
        if key != last:
            last = key
            yield row


def _sort_and_unite(arms: list[_Arm]) -> Iterator[Wait | Row]:
    """The secondary indexes are read to their ends first, and a range of the primary key last."""
    primary = [arm for arm in arms if arm.search.tree.layout.is_clustered]
    rows: dict[Key, Row] = {}
    for arm in (arm for arm in arms if arm not in primary):
        while (yield from arm.advance()):
            if not any(span.low <= arm.key < span.high for one in primary for span in one.spans):
                rows[arm.key] = arm.row
    for key in sorted(rows):
        yield rows[key]
    while primary and (yield from primary[0].advance()):
        yield primary[0].row
