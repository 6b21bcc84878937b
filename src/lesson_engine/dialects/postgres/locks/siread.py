"""One transaction's SIREAD locks.

A sequential scan locks the whole table. An index scan locks the rows that it finds, and the leaf pages that it visits,
which stand for the rows that it did not find. Three rows of one page become a lock on the page, and 32 locks in one
table a lock on the table. Each step up is safe, and makes false positives likelier.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from lesson_engine.dialects.postgres.storage.heap import PAGE
from lesson_engine.dialects.postgres.storage.index import WHOLE, Key, Leaf
from lesson_engine.model.events import Target

ROWS_A_PAGE = 2
LOCKS_A_TABLE = 31


class Place(NamedTuple):
    """`oid` is a table's, or for a leaf an index's. `where` is a page number, a tid, or a leaf's range of keys."""

    kind: Literal["relation", "page", "tuple", "leaf"]
    oid: int
    where: Any = None


class Read(NamedTuple):
    step: int
    target: Target


class ReadLocks:
    def __init__(self) -> None:
        self.locks: dict[Place, Read] = {}

    def copy(self) -> ReadLocks:
        twin = ReadLocks()
        twin.locks = dict(self.locks)
        return twin

    def on_row(self, table: int, tid: int | None) -> Read | None:
        """The lock that covers this version or, for None, a row that is about to be inserted."""
        found = self.locks.get(Place("relation", table))
        if found or tid is None:
            return found
        return self.locks.get(Place("page", table, tid // PAGE)) or self.locks.get(Place("tuple", table, tid))

    def on_key(self, index: int, key: Key) -> Read | None:
        leaves = ((place, read) for place, read in self.locks.items() if place.kind == "leaf" and place.oid == index)
        return next((read for place, read in leaves if place.where[0] <= key < place.where[1]), None)

    def lock_table(self, table: int, name: str, step: int) -> None:
        if Place("relation", table) not in self.locks:
            self._replace(self._inside(table), Place("relation", table), Read(step, Target("table", name)))

    def lock_leaf(self, index: int, leaf: Leaf, read: Read) -> None:
        if Place("leaf", index, WHOLE) not in self.locks:
            self.locks.setdefault(Place("leaf", index, leaf), read)

    def lock_row(self, table: int, name: str, tid: int, step: int, describe: Callable[[], Target]) -> None:
        if self.on_row(table, tid):
            return
        self.locks[Place("tuple", table, tid)] = Read(step, describe())
        inside, page = self._inside(table), tid // PAGE
        beside = [place for place in inside if place.kind == "tuple" and place.where // PAGE == page]
        if len(inside) > LOCKS_A_TABLE:
            self.lock_table(table, name, step)
        elif len(beside) > ROWS_A_PAGE:
            self._replace(beside, Place("page", table, page), Read(step, Target("page", name, f"page {page}")))

    def unlock_row(self, table: int, tid: int) -> None:
        """Once I have written the row, my write lock guards it better."""
        self.locks.pop(Place("tuple", table, tid), None)

    def _inside(self, table: int) -> list[Place]:
        return [place for place in self.locks if place.oid == table]

    def _replace(self, finer: list[Place], place: Place, read: Read) -> None:
        for found in finer:
            del self.locks[found]
        self.locks[place] = read
