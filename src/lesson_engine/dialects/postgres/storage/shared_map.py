"""A mapping that is never changed, and shares nearly all its memory with the one that it was made from.

Each statement of a dump makes a new catalog. Copying one dict for each would take time in the square of the schema's
size. Here the keys are dealt into buckets, and a change copies only the buckets that it touches.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from itertools import chain
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
_BUCKETS = 251


class SharedMap(Mapping[K, V]):
    """Its keys come in no useful order."""

    __slots__ = ("_buckets", "_size")

    def __init__(self) -> None:
        self._buckets: list[dict[K, V]] = [{}] * _BUCKETS
        self._size = 0

    def changed(self, changes: Mapping[K, V | None]) -> SharedMap[K, V]:
        """With these keys added, replaced or, for None, removed."""
        twin: SharedMap[K, V] = SharedMap.__new__(SharedMap)
        buckets = twin._buckets = self._buckets.copy()
        twin._size = self._size
        for key, value in changes.items():
            at = hash(key) % _BUCKETS
            if buckets[at] is self._buckets[at]:
                buckets[at] = buckets[at].copy()
            twin._size += (value is not None) - (key in buckets[at])
            if value is None:
                buckets[at].pop(key, None)
            else:
                buckets[at][key] = value
        return twin

    def __getitem__(self, key: K) -> V:
        return self._buckets[hash(key) % _BUCKETS][key]

    def get(self, key: K) -> V | None:  # type: ignore[override]
        return self._buckets[hash(key) % _BUCKETS].get(key)

    def __contains__(self, key: object) -> bool:
        return key in self._buckets[hash(key) % _BUCKETS]

    def __iter__(self) -> Iterator[K]:
        return chain.from_iterable(self._buckets)

    def __len__(self) -> int:
        return self._size
