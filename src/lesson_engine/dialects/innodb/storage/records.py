"""Tables as InnoDB keeps them: each index is a sorted run of records, and the clustered one holds the rows.

A write replaces a record in place, and the version before it hangs behind it for older read views. A delete only
marks the record. It keeps its place, and can be locked, until purge takes it out.

Every index is modelled as one page, which is true of the few hundred rows that a script has.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from lesson_engine.dialects.innodb.storage.catalog import Definition, Row
from lesson_engine.dialects.innodb.storage.keys import SUPREMUM, Key, Layout, layouts
from lesson_engine.model.events import Target


@dataclass(frozen=True, slots=True)
class Author:
    transaction: int
    session: str
    step: int
    cause: Literal["insert", "update", "delete"]


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """While its author is active, the record is locked implicitly. Only clustered records have a `previous`."""

    row: Row
    author: Author
    deleted: bool = False
    previous: Record | None = None

    def versions(self) -> Iterator[Record]:
        version: Record | None = self
        while version is not None:
            yield version
            version = version.previous

    def newest(self, visible: Callable[[int], bool]) -> Record | None:
        """The latest version that was written by a visible transaction."""
        version: Record | None = self
        while version is not None and not visible(version.author.transaction):
            version = version.previous
        return version


class Tree:
    """One index. `history` lists, in commit order, the keys at which each transaction left work for purge.

    A read view that does not see the transaction `built_by` cannot use the index.
    """

    __slots__ = ("built_by", "history", "keys", "layout", "records")

    def __init__(self, layout: Layout, built_by: int) -> None:
        self.layout = layout
        self.built_by = built_by
        self.keys: list[Key] = []
        self.records: dict[Key, Record] = {}
        self.history: deque[tuple[int, Key]] = deque()

    def put(self, key: Key, record: Record) -> None:
        if key not in self.records:
            insort(self.keys, key)
        self.records[key] = record

    def remove(self, key: Key) -> None:
        del self.keys[bisect_left(self.keys, key)], self.records[key]

    def at_or_after(self, key: Key) -> Key:
        at = bisect_left(self.keys, key)
        return self.keys[at] if at < len(self.keys) else SUPREMUM

    def after(self, key: Key) -> Key:
        at = bisect_right(self.keys, key)
        return self.keys[at] if at < len(self.keys) else SUPREMUM

    def before(self, key: Key) -> Key | None:
        at = bisect_left(self.keys, key)
        return self.keys[at - 1] if at else None

    def count(self, low: Key, high: Key) -> int:
        return bisect_left(self.keys, high) - bisect_left(self.keys, low)

    def target(self, key: Key, kind: Literal["row", "gap", "next-key"] = "row") -> Target:
        layout = self.layout
        if key == SUPREMUM:
            return Target("gap", layout.table.name, "supremum", layout.name)
        return Target(kind, layout.table.name, layout.label(self.records[key].row), layout.name)

    def copy(self) -> Tree:
        twin = Tree(self.layout, self.built_by)
        twin.keys, twin.records, twin.history = self.keys.copy(), self.records.copy(), self.history.copy()
        return twin


@dataclass(slots=True, eq=False)
class Table:
    """The counters are outside any transaction, so a rollback leaves a hole in them."""

    definition: Definition
    trees: list[Tree]
    next_auto_increment: int = 1
    next_row_id: int = 1
    analysed: bool = False

    @classmethod
    def empty(cls, definition: Definition, built_by: int) -> Table:
        return cls(definition, [Tree(layout, built_by) for layout in layouts(definition)])

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def clustered(self) -> Tree:
        return self.trees[0]

    def tree_on(self, columns: tuple[str, ...]) -> Tree | None:
        """The first index that starts with these columns."""
        return next((tree for tree in self.trees if tree.layout.index.starts_with(columns)), None)

    def redefined(self, definition: Definition) -> Table:
        """The same records, under a definition that differs only in its names."""
        for tree, layout in zip(self.trees, layouts(definition), strict=True):
            tree.layout = layout
        return replace(self, definition=definition)

    def copy(self) -> Table:
        return replace(self, trees=[tree.copy() for tree in self.trees])
