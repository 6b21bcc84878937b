"""The choice of index, by the optimizer's own cost formulas for a table of one page with exact statistics.

It matters more here than in PostgreSQL, because what a statement scans is what it locks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Literal

from lesson_engine.dialects.innodb.planning.costs import CLOSE, PAGE, ROW, SCAN_HANDICAP, Path, Wish, covers, ranged
from lesson_engine.dialects.innodb.planning.merges import merges
from lesson_engine.dialects.innodb.planning.ranges import Comparison, equalities, spans
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.storage.records import Table, Tree
from lesson_engine.executor.plan import Item
from lesson_engine.model.plans import PlanChoice


def choose(table: Table, wish: Wish, choice: PlanChoice | None = None) -> Path:
    trees, forced = _allowed(table, wish.item)
    path, fixed = _cheapest(table, wish, trees, forced), equalities(wish.condition)
    if choice and path.kind != "const" and not any(found.joined for found in fixed.values()):
        path = _other(table, wish, trees, path, choice, forced)
    keyed = list(takewhile(fixed.__contains__, path.tree.layout.searchable)) if path.kind in ("const", "ref") else []
    return replace(
        path,
        key_parts=len(keyed),
        is_joined=any(fixed[at].joined for at in keyed),
        covering=not path.arms and covers(path.tree, wish),
        is_preferred=forced or any(covers(tree, wish) for tree in trees),
    )


def _other(table: Table, wish: Wish, trees: list[Tree], usual: Path, choice: PlanChoice, forced: bool) -> Path:
    """With other statistics, the optimizer could scan the table or take any index that narrows the search."""
    paths: dict[tuple[str, ...], Path] = {}
    if not forced:
        paths["scan", wish.item.alias] = Path(table.clustered, "index", max(len(table.clustered.keys), 1), PAGE)
    for tree in trees:
        if found := ranged(tree, wish):
            paths["index", wish.item.alias, tree.layout.name] = found
    for words, path in paths.items():
        is_usual = path.tree is usual.tree and (path.kind == "index") == (usual.kind == "index") and not usual.arms
        if not is_usual and choice.takes(*words):
            return replace(path, direction=None if wish.order is None else _direction(path.tree, wish))
    return usual


def _cheapest(table: Table, wish: Wish, trees: list[Tree], forced: bool) -> Path:
    fixed = equalities(wish.condition)
    for tree in trees:
        if tree.layout.index.unique and all(at in fixed and fixed[at].value for at in tree.layout.declared):
            return Path(tree, "const", 1, PAGE, "up")
    size = max(len(table.clustered.keys), 1)
    covering = [tree for tree in trees if not tree.layout.is_clustered and covers(tree, wish)]
    narrowest = min(covering, key=_width, default=None)
    if narrowest is None or len(narrowest.layout.declared) >= len(table.definition.columns):
        narrowest = table.clustered
    path = scan = Path(narrowest, "index", size, PAGE)
    ranges = [found for tree in trees if (found := ranged(tree, wish))]
    if ranges and ranges[0].tree is table.clustered:
        ranges = [_intersected(found, fixed) for found in ranges]
    best = min([*ranges, *merges(trees, ranges, wish, size)], key=lambda found: found.cost, default=None)
    insists = forced or (wish.limit is not None and wish.limit < size)
    scan_cost = PAGE + ROW * size + (0.001 if covering else SCAN_HANDICAP)
    if best is not None and (best.cost < scan_cost or (insists and not covering) or forced):
        path = best
    lookups = [found for tree in trees if (found := _lookup(tree, wish, ranges, size))]
    if lookup := min(lookups, key=lambda found: found.total, default=None):
        cheaper = lookup.total <= path.total
        if cheaper or (lookup.tree is path.tree and path.kind == "range") or (forced and path is scan):
            path = lookup
    # An index that is taken for its order is read whole, unless its range beats the scan of a covering index too.
    worthwhile = [found for found in ranges if found.cost < scan_cost or not covering or forced]
    if wish.order is not None and (ordered := _ordered(path, trees, worthwhile, wish, size, forced)).direction:
        return ordered
    chosen = next((found for found in ranges if found.tree is path.tree and not path.arms), path)
    others = [found for found in ranges if found.tree is not path.tree]
    others += [] if path is scan or insists or path.kind == "ref" else [replace(scan, cost=scan_cost)]
    cost = scan_cost if path is scan else chosen.cost
    return replace(path, rival=next((other for other in others if cost / CLOSE < other.cost < cost * CLOSE), None))


def _allowed(table: Table, item: Item) -> tuple[list[Tree], bool]:
    hints = item.ref.hints if item.ref else ()
    by_name = {
        tree.layout.name.lower(): tree
        for tree in table.trees
        if tree.layout.index.columns and tree.layout.index.visible
    }
    for name in (name for hint in hints for name in hint.indexes if name not in by_name):
        raise ER.KEY_DOES_NOT_EXITS(name, item.alias)
    ignored = {name for hint in hints if hint.kind == "ignore" for name in hint.indexes}
    listed = [hint.indexes for hint in hints if hint.kind != "ignore"] or [tuple(by_name)]
    trees = [tree for name, tree in by_name.items() if name not in ignored and any(name in names for names in listed)]
    return trees, any(hint.kind == "force" for hint in hints)


def _width(tree: Tree) -> int:
    columns = [tree.layout.table.columns[at] for at in tree.layout.declared]
    return sum(column.key_bytes() + 2 * (column.type.display == "varchar") + column.nullable for column in columns)


def _intersected(path: Path, fixed: Mapping[int, Comparison]) -> Path:
    """Records with one value in a secondary index are in primary key order, so they can be sifted by its range too."""
    layout = path.tree.layout
    sifted = not layout.is_clustered and all(at in fixed for at in layout.declared)
    return replace(path, cost=min(path.cost, PAGE * path.rows + ROW / 2)) if sifted else path


def _lookup(tree: Tree, wish: Wish, ranges: Sequence[Path], size: int) -> Path | None:
    """A search for one value of the index's first columns, where a range over further columns would not do better."""
    first = equalities(wish.condition).get(tree.layout.fields[0])
    if first is None:
        return None
    if first.value is not None and first not in wish.known:
        parts = len(list(takewhile(equalities(wish.condition).__contains__, tree.layout.declared)))
        return Path(tree, "ref", 1, PAGE / 2 - parts / 1000)
    counted = next((found for found in ranges if found.tree is tree), None)
    found = spans(wish.condition, tree.layout, wish.known)
    if counted is None and wish.is_query and tree.layout.parts[0].prefix:
        return Path(tree, "ref", 1, PAGE)
    if counted is None or not wish.is_query or len(found) != 1 or not found[0].is_exact:
        return None
    pages = 1 + counted.rows / 1000 if covers(tree, wish) or tree.layout.is_clustered else counted.rows
    return Path(tree, "ref", counted.rows, PAGE * min(pages, max(size / 10, 2)))


def _direction(tree: Tree, wish: Wish) -> Literal["up", "down"] | None:
    fixed = equalities(wish.condition)
    parts = [(at, part) for at, part in zip(tree.layout.fields, tree.layout.parts, strict=True) if at not in fixed]
    fields = [None if part.prefix else at for at, part in parts]
    keys = [key for key in wish.order or () if key[0] not in fixed]
    if tree.layout.is_clustered:
        keys = keys[: len(fields)]
    ways = {down != part.descending for (_, down), (_, part) in zip(keys, parts, strict=False)}
    if [at for at, _ in keys] != fields[: len(keys)] or len(ways) > 1:
        return None
    return "down" if True in ways else "up"


def _ordered(path: Path, trees: list[Tree], ranges: list[Path], wish: Wish, size: int, forced: bool) -> Path:
    """An index that gives the order spares the sort, and with a LIMIT ends the scan, and the locking, early."""
    scanning = path.kind == "index"
    if not wish.is_query and scanning and wish.limit is None:
        return path
    if (direction := None if path.arms else _direction(path.tree, wish)) or not (wish.is_query or scanning):
        return replace(path, direction=direction)
    limit = size if wish.limit is None else wish.limit
    for tree in sorted(trees, key=lambda tree: not (tree.layout.is_clustered or covers(tree, wish))):
        whole = tree.layout.is_clustered or covers(tree, wish) or forced or wish.groups
        if not (direction := _direction(tree, wish)) or (limit >= size and not whole):
            continue
        read = size if limit > path.rows else limit * size // path.rows
        cost = PAGE * (read if tree.layout.index.unique or path.arms else read / size)
        if (scanning and whole) or cost < path.cost:
            within = next((found for found in ranges if found.tree is tree), Path(tree, "index", size, PAGE))
            return replace(within, direction=direction)
    return path
