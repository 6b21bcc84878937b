"""The choice of index, by the optimizer's own cost formulas for a table of one page with exact statistics.

It matters more here than in PostgreSQL, because what a statement scans is what it locks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from lesson_engine.dialects.innodb.planning.ranges import Comparison, Junction, Term, equalities, spans
from lesson_engine.dialects.innodb.sql import values
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.storage.catalog import Span
from lesson_engine.dialects.innodb.storage.records import Table, Tree
from lesson_engine.executor.plan import Item
from lesson_engine.sql.bound import Value

PAGE = 0.25
"""The cost of reading a page that is in memory."""
ROW = 0.1
"""The cost of testing a row."""
SCAN_HANDICAP = 2.1
"""What the range optimizer adds to the cost of a table scan, which is why a small table's index is always used."""


@dataclass(frozen=True, slots=True)
class Path:
    """`kind` is as EXPLAIN's `type` column has it. `direction` is set if the rows come in the wanted order."""

    tree: Tree
    kind: Literal["const", "ref", "range", "index"]
    rows: int
    cost: float
    direction: Literal["up", "down"] | None = None


@dataclass(frozen=True, slots=True)
class Wish:
    """`order` is (column, descending). A single-table UPDATE or DELETE is planned more simply than a query."""

    item: Item
    condition: Term
    known: Mapping[Comparison, Value]
    order: Sequence[tuple[int, bool]] | None
    limit: int | None
    is_query: bool


def covers(tree: Tree, wish: Wish) -> bool:
    return wish.is_query and not wish.item.is_target and wish.item.used <= set(tree.layout.fields)


def choose(table: Table, wish: Wish) -> Path:
    trees, forced = _allowed(table, wish.item)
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
    ranges = [found for tree in trees if (found := _range(tree, wish))]
    if ranges and ranges[0].tree is table.clustered:
        ranges = [_intersected(found, fixed) for found in ranges]
    best = min(ranges, key=lambda found: found.cost, default=None)
    insists = forced or (wish.limit is not None and wish.limit < size)
    scan_cost = PAGE + ROW * size + (0.001 if covering else SCAN_HANDICAP)
    if best is not None and (best.cost < scan_cost or (insists and not covering) or forced):
        path = best
    lookups = [found for tree in trees if (found := _lookup(tree, wish, ranges, size))]
    if lookup := min(lookups, key=lambda found: found.cost + ROW * found.rows, default=None):
        cheaper = lookup.cost + ROW * lookup.rows <= path.cost + ROW * path.rows
        if cheaper or (lookup.tree is path.tree and path is not scan) or (forced and path is scan):
            path = lookup
    return _ordered(path, trees, ranges, wish, size, forced) if wish.order is not None else path


def needs_index_merge(table: Table, wish: Wish) -> bool:
    """Whether the condition has an OR that only several indexes together could answer."""
    trees, pending = _allowed(table, wish.item)[0], [wish.condition]
    for part in pending:
        if isinstance(part, Junction) and not part.is_or:
            pending += part.terms
        elif isinstance(part, Junction):
            arms = [replace(wish, condition=arm) for arm in part.terms]
            answers = [{tree for tree in trees if _range(tree, arm)} for arm in arms]
            if all(answers) and not set.intersection(*answers):
                return True
    return False


def _allowed(table: Table, item: Item) -> tuple[list[Tree], bool]:
    hints = item.ref.hints if item.ref else ()
    by_name = {tree.layout.name.lower(): tree for tree in table.trees if tree.layout.index.columns}
    for name in (name for hint in hints for name in hint.indexes if name not in by_name):
        raise ER.KEY_DOES_NOT_EXITS(name, item.alias)
    ignored = {name for hint in hints if hint.kind == "ignore" for name in hint.indexes}
    listed = [hint.indexes for hint in hints if hint.kind != "ignore"] or [tuple(by_name)]
    trees = [tree for name, tree in by_name.items() if name not in ignored and any(name in names for names in listed)]
    return trees, any(hint.kind == "force" for hint in hints)


def _width(tree: Tree) -> int:
    columns = [tree.layout.table.columns[at] for at in tree.layout.declared]
    return sum(values.key_bytes(column.type) + column.nullable for column in columns)


def _range(tree: Tree, wish: Wish) -> Path | None:
    found = spans(wish.condition, tree.layout, wish.known)
    if found == [Span()]:
        return None
    rows = sum(max(tree.count(span.low, span.high), 1) for span in found)
    if tree.layout.is_clustered:
        pages = rows if rows <= 2 else len(found) + rows / 1000
    else:
        pages = 1 + rows / 1000 if covers(tree, wish) else len(found) + rows
    return Path(tree, "range", rows, PAGE * pages + ROW * rows + 0.01 if found else 0)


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
        return Path(tree, "ref", 1, PAGE / 2)
    counted = next((found for found in ranges if found.tree is tree), None)
    found = spans(wish.condition, tree.layout, wish.known)
    if counted is None or not wish.is_query or len(found) != 1 or not found[0].is_exact:
        return None
    pages = 1 + counted.rows / 1000 if covers(tree, wish) or tree.layout.is_clustered else counted.rows
    return Path(tree, "ref", counted.rows, PAGE * min(pages, max(size / 10, 2)))


def _direction(tree: Tree, wish: Wish) -> Literal["up", "down"] | None:
    fixed = equalities(wish.condition)
    fields = [at for at in tree.layout.fields if at not in fixed]
    keys = [key for key in wish.order or () if key[0] not in fixed]
    if tree.layout.is_clustered:
        keys = keys[: len(fields)]
    if [at for at, _ in keys] != fields[: len(keys)] or len({down for _, down in keys}) > 1:
        return None
    return "down" if keys and keys[0][1] else "up"


def _ordered(path: Path, trees: list[Tree], ranges: list[Path], wish: Wish, size: int, forced: bool) -> Path:
    """An index that gives the order spares the sort, and with a LIMIT ends the scan, and the locking, early."""
    scanning = path.kind == "index"
    if not wish.is_query and scanning and wish.limit is None:
        return path
    if (direction := _direction(path.tree, wish)) or not (wish.is_query or scanning):
        return replace(path, direction=direction)
    limit = size if wish.limit is None else wish.limit
    for tree in sorted(trees, key=lambda tree: not (tree.layout.is_clustered or covers(tree, wish))):
        whole = tree.layout.is_clustered or covers(tree, wish) or forced
        if not (direction := _direction(tree, wish)) or (limit >= size and not whole):
            continue
        read = size if limit > path.rows else limit * size // path.rows
        cost = PAGE * (read if tree.layout.index.unique else read / size)
        if (scanning and whole) or cost < path.cost:
            ranged = next((found for found in ranges if found.tree is tree), Path(tree, "index", size, PAGE))
            return replace(ranged, direction=direction)
    return path
