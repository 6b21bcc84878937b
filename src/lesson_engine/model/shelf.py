"""A server's tables, kept so that those which a script never touches cost nothing to copy or to compare."""

from collections.abc import Iterator, MutableMapping
from typing import Protocol, Self, TypeVar


class Copyable(Protocol):
    def copy(self) -> Self: ...


K = TypeVar("K")
V = TypeVar("V", bound=Copyable)


class Shelf(MutableMapping[K, V]):
    """All copies of a server share the `originals` and never change them. Each copies one the first time it asks."""

    def __init__(self) -> None:
        self.originals: dict[K, V] = {}
        self.taken: dict[K, V] = {}
        """Those that this server has asked for or made, and so may have changed."""
        self.removed: frozenset[K] = frozenset()

    def __getitem__(self, key: K) -> V:
        if key not in self.taken:
            if key in self.removed:
                raise KeyError(key)
            self.taken[key] = self.originals[key].copy()
        return self.taken[key]

    def __setitem__(self, key: K, value: V) -> None:
        self.taken[key] = value

    def __delitem__(self, key: K) -> None:
        if key not in self:
            raise KeyError(key)
        self.taken.pop(key, None)
        if key in self.originals:
            self.removed |= {key}

    def __contains__(self, key: object) -> bool:
        return key in self.taken or (key in self.originals and key not in self.removed)

    def __iter__(self) -> Iterator[K]:
        return iter(self.glance())

    def __len__(self) -> int:
        return len(self.glance())

    def glance(self) -> dict[K, V]:
        """Everything as it stands, with nothing copied. What it gives must not be changed."""
        if not self.removed:
            return self.originals | self.taken
        return {key: value for key, value in self.originals.items() if key not in self.removed} | self.taken

    def shelve(self) -> None:
        """Make the present contents the originals. Nothing may still hold one of them to change it."""
        self.originals, self.taken, self.removed = self.glance(), {}, frozenset()

    def copy(self) -> "Shelf[K, V]":
        twin: Shelf[K, V] = Shelf()
        twin.originals, twin.removed = self.originals, self.removed
        twin.taken = {key: value.copy() for key, value in self.taken.items()}
        return twin
