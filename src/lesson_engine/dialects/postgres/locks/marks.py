"""The marks on a row version, as one transaction reads them and adds to them.

A row lock is a mark in the version's `xmax`: a transaction id and a mode. An update or a delete leaves the same mark,
flagged as a write. Nobody ever removes a mark. It stops counting when its transaction ends, which is why a commit frees
a million row locks as quickly as one, and why no statement can unlock a row.
"""

from __future__ import annotations

from collections.abc import Container

from lesson_engine.dialects.postgres.locks.modes import FOR_KEY_SHARE, FOR_SHARE, RowMode
from lesson_engine.dialects.postgres.storage.heap import UNTOUCHED, Heap, Locker, Xmax
from lesson_engine.dialects.postgres.storage.transactions import Transactions
from lesson_engine.dialects.postgres.storage.version import Version


class Marks:
    """`own` holds the ids of the transaction that asks: its own, and those of its savepoints."""

    __slots__ = ("heap", "own", "transactions")

    def __init__(self, heap: Heap, transactions: Transactions, own: Container[int]) -> None:
        self.heap, self.transactions, self.own = heap, transactions, own

    def on(self, version: Version) -> Xmax:
        """A value that never changes, so `is` tells whether anyone has marked the version since an earlier look."""
        return self.heap.xmax.get(version.tid, UNTOUCHED)

    def writer(self, version: Version) -> Locker | None:
        """Who updated or deleted the version, unless they rolled back. They may not have committed yet."""
        return self.heap.writer(version.tid, self.transactions)

    def successor(self, xmax: Xmax) -> Version | None:
        """The version that an update made in place of this one."""
        if xmax.next is None or xmax.writer is None or xmax.writer.xid in self.transactions.aborted:
            return None
        return self.heap.versions.get(xmax.next)

    def is_mine(self, mark: Locker) -> bool:
        return mark.xid in self.own

    def is_running(self, mark: Locker) -> bool:
        return mark.xid in self.transactions.running

    # --8<-- [start:rivals]
    def rivals(self, xmax: Xmax, mode: RowMode) -> list[Locker]:
        """The marks that a request in this mode has to outlast."""
        conflicting = [mark for mark in xmax.members if mark.mode in mode.conflicts]
        return [mark for mark in conflicting if self.is_running(mark) and not self.is_mine(mark)]

    # --8<-- [end:rivals]

    def in_the_way(self, version: Version, mode: RowMode) -> bool:
        """Whether a request has to get in line. It may then find that there is nobody left to wait for."""
        xmax = self.on(version)
        if mode in (FOR_KEY_SHARE, FOR_SHARE):
            # The shared modes are judged by flags in the row that sum up every mark, even an ended transaction's.
            return any(mark.mode in mode.conflicts for mark in xmax.members)
        return bool(self.rivals(xmax, mode)) or self.writer(version) is not None

    def add(
        self, version: Version, mark: Locker, command: int = 0, successor: Version | None = None, *, moved: bool = False
    ) -> None:
        """Marks the version. A write also gives its `command` and, if it is an update, the version that it made."""
        old, writer = self.on(version), self.writer(version)
        others = tuple(one for one in old.members if self.is_running(one) or one is writer)
        if successor is not None and others:
            self._hand_on(old, others, successor)
        if len(old.members) == 1 and old.members[0].xid == mark.xid:
            # A sole holder's new mark replaces its old one, and is never the weaker for it.
            others, mark = (), mark._replace(mode=max(mark.mode, old.members[0].mode))
        shown = mark.xid
        if others:
            # The row has room for one id. Several holders become a MultiXact, whose number stands for the list.
            shown = self.transactions.next_multixact
            self.transactions.next_multixact += 1
        members = tuple(sorted((*others, mark)))  # By id, which is the order in which a waiter waits for them.
        if mark.writes:
            self.heap.xmax[version.tid] = Xmax(
                members, shown, mark, command, successor.tid if successor else None, moved
            )
        else:
            self.heap.xmax[version.tid] = Xmax(members, shown, writer, old.cmax, old.next, old.moved)

    def _hand_on(self, old: Xmax, holders: tuple[Locker, ...], successor: Version) -> None:
        """Whoever has locked a row still holds it after an update, so the new version is born with their marks."""
        if len(old.members) == 1:
            # The server assumes that a lone holder is FOR KEY SHARE: no other mode would have let the update in.
            holders = (holders[0]._replace(mode=FOR_KEY_SHARE),)
        self.heap.xmax[successor.tid] = Xmax(holders, old.shown)
