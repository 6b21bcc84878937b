"""What the optimizer reckons each way of reading a table to cost, for a table of one page."""

from collections.abc import Container, Mapping, Sequence
from typing import Literal

from lesson_engine.dialects.innodb.planning.ranges import Comparison, Term, spans
from lesson_engine.dialects.innodb.storage.keys import Span
from lesson_engine.dialects.innodb.storage.records import Tree
from lesson_engine.executor.plan import Item
from lesson_engine.records import record
from lesson_engine.sql.bound import Value

PAGE = 0.25
"""The cost of reading a page that is in memory."""
ROW = 0.1
"""The cost of testing a row."""
COMPARISON = 0.05
CLOSE = 1.1
"""A plan that costs less than this many times the chosen one's could win on a real server's estimates."""
SCAN_HANDICAP = 2.1
"""What the range optimizer adds to the cost of a table scan, which is why a small table's index is always used."""


@record
class Path:
    """`kind` is as EXPLAIN's `type` column has it. `direction` is set if the rows come in the wanted order."""

    tree: Tree
    kind: Literal["const", "ref", "range", "index", "intersect", "union", "sort-union"]
    rows: int
    cost: float
    direction: Literal["up", "down"] | None = None
    arms: tuple[tuple[Tree, tuple[Span, ...]], ...] = ()
    """What an index merge reads."""
    key_parts: int = 0
    """How many of the index's columns a lookup has values for."""
    is_joined: bool = False
    """Whether any of those comes from another table."""
    covering: bool = False
    is_preferred: bool = False
    """Whether the optimizer would not even weigh a table scan against it."""
    rival: "Path | None" = None
    """Another that costs nearly the same."""

    @property
    def total(self) -> float:
        return self.cost + ROW * self.rows

    def __str__(self) -> str:
        if self.arms:
            return f"a merge of the indexes {' and '.join(tree.layout.name for tree, _ in self.arms)}"
        return (
            f"a scan of all of {self.tree.layout.name}"
            if self.kind == "index"
            else f"the index {self.tree.layout.name}"
        )


@record
class Wish:
    """`order` is (column, descending). A single-table UPDATE or DELETE is planned more simply than a query."""

    item: Item
    condition: Term
    known: Mapping[Comparison, Value]
    order: Sequence[tuple[int, bool]] | None
    limit: int | None
    is_query: bool
    groups: bool = False
    """Whether the order is wanted for GROUP BY, for which any index is worth scanning whole."""
    merges: Container[str] = ()
    """The kinds of index merge that the statement may use."""
    locks: bool = False
    seeks_end: bool = False
    """It is a lone MIN or MAX, which reads the record at one end of its span, and only then looks at its key."""


def covers(tree: Tree, wish: Wish) -> bool:
    return wish.is_query and not wish.item.is_target and wish.item.used <= set(tree.layout.whole)


def ranged(tree: Tree, wish: Wish) -> Path | None:
    found = spans(wish.condition, tree.layout, wish.known, locks=wish.locks)
    if found == [Span()]:
        return None
    rows = sum(max(tree.count(span.low, span.high), 1) for span in found)
    if tree.layout.is_clustered:
        pages = rows if rows <= 2 else len(found) + rows / 1000
    else:
        pages = 1 + rows / 1000 if covers(tree, wish) else len(found) + rows
    return Path(tree, "range", rows, PAGE * pages + ROW * rows + 0.01 if found else 0)
