"""An index's entries: sorted keys, each with the versions that have it.

Leaf pages are modelled only as the key ranges between splits, since a SIREAD lock on a leaf covers that range.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from typing import Any

from lesson_engine.dialects.postgres.storage.version import Version

Key = tuple[Any, ...]
"""One part for each key column: `(0, sort key)`, or NULL. A prefix followed by ABOVE sorts after all that extend it."""
NULL = (1,)
ABOVE = (2,)
Leaf = tuple[Key, Key]
WHOLE: Leaf = (), (ABOVE, ABOVE)
"""What a search locks in an index that has never had an entry, and so has no leaf."""
LEAF_ENTRIES = 407


class IndexEntries:
    def __init__(self) -> None:
        self.keys: list[Key] = []
        self.versions: dict[Key, list[Version]] = {}
        self._splits: list[Key] = [(), (ABOVE,)]
        self.has_root = False

    def copy(self) -> IndexEntries:
        twin = IndexEntries()
        twin.keys, twin._splits, twin.has_root = list(self.keys), list(self._splits), self.has_root
        twin.versions = {key: list(versions) for key, versions in self.versions.items()}
        return twin

    def add(self, key: Key, version: Version) -> None:
        if key in self.versions:
            self.versions[key].append(version)
            return
        self.versions[key], self.has_root = [version], True
        insort(self.keys, key)
        low, high = self.leaf(key)
        first, last = bisect_left(self.keys, low), bisect_left(self.keys, high)
        if last - first > LEAF_ENTRIES:
            kept = 0.9 if last == len(self.keys) else 0.5
            insort(self._splits, self.keys[first + int(LEAF_ENTRIES * kept)])

    def add_to_chain(self, key: Key, version: Version) -> None:
        """GiST keeps entries in the order they were made, and a HOT update makes none, so its row keeps its place."""
        versions = self.versions.get(key, [])
        for at in reversed(range(len(versions))):
            if versions[at].root == version.root:
                versions.insert(at + 1, version)
                return
        self.add(key, version)

    def narrow(self, key: Key, versions: list[Version], first: int = 0) -> None:
        """Of the versions under the key from the `first` on, keep only these."""
        self.versions[key][first:] = versions
        if not self.versions[key]:
            del self.versions[key], self.keys[bisect_left(self.keys, key)]

    def leaf(self, key: Key) -> Leaf:
        at = min(bisect_right(self._splits, key), len(self._splits) - 1)
        return self._splits[at - 1], self._splits[at]

    def page_of(self, leaf: Leaf) -> int:
        """As the server numbers leaves that were filled in order: page 0 is the metapage, and page 3 the root."""
        number = bisect_right(self._splits, leaf[0])
        return number + (number > 2)

    def between(self, low: Key, high: Key, *, backward: bool = False) -> Iterator[Key]:
        """Keys from `low` up to but not including `high`. The index may change between one and the next."""
        keys = self.keys
        at = bisect_left(keys, high) - 1 if backward else bisect_left(keys, low)
        while 0 <= at < len(keys) and low <= (key := keys[at]) < high:
            yield key
            at = bisect_left(keys, key) - 1 if backward else bisect_right(keys, key)
