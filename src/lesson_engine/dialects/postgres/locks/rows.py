"""Row locks.

The lock itself is a mark in the version's `xmax`, so there is nothing in the lock manager to queue on. A session that
finds a conflicting mark waits in two stages:

1. It takes the lock manager's *tuple* lock for that version. This fixes its place in line.
2. It waits for the marker's *transaction* to end, then adds its own mark and lets the tuple lock go.

So the first waiter is blocked by the holder, and later waiters by the first. A session whose mode conflicts with no
mark does not queue at all. If the holder updated the row, each waiter moves on to the new version, where the old line
no longer counts.
"""

from collections.abc import Callable, Container
from typing import Literal, Protocol

from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.modes import (
    FOR_KEY_SHARE,
    FOR_NO_KEY_UPDATE,
    FOR_SHARE,
    FOR_UPDATE,
    TUPLE_LOCK_MODES,
    LockMode,
)
from lesson_engine.dialects.postgres.storage.heap import UNTOUCHED, Heap, Locker, Xmax
from lesson_engine.dialects.postgres.storage.transactions import Transactions
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.sql.bound import Task

Verdict = Literal["ok", "updated", "deleted", "self-modified", "would block"]


class Waiter(Protocol):
    """How this request waits. Unless `block`, each method gives False instead of waiting."""

    def acquire(self, tag: Tag, mode: LockMode, *, block: bool) -> Task[bool]: ...
    def release(self, tag: Tag, mode: LockMode) -> None: ...
    def transaction(self, xid: int, *, block: bool) -> Task[bool]: ...


class RowRequest:
    """One session's attempt on one row. `version` moves along the update chain, and `obstacles` are in the way."""

    def __init__(
        self,
        table: int,
        heap: Heap,
        version: Version,
        transactions: Transactions,
        own: Container[int],
        locker: Locker,
        waiter: Waiter,
        assign_xid: Callable[[], int],
    ) -> None:
        self.table, self.heap, self.version = table, heap, version
        self.transactions, self.own, self.locker, self.waiter = transactions, own, locker, waiter
        self.obstacles: list[Locker] = []
        self._assign_xid = assign_xid
        """A transaction that only locks gets its id when it first leaves a mark, so not while it waits or skips."""

    def _xmax(self, version: Version) -> Xmax:
        return self.heap.xmax.get(version.tid, UNTOUCHED)

    def _conflicting(self, xmax: Xmax) -> list[Locker]:
        running, conflicts = self.transactions.running, self.locker.mode.conflicts
        return [m for m in xmax.members if m.mode in conflicts and m.xid in running and m.xid not in self.own]

    def _changed(self, version: Version) -> Verdict:
        return "deleted" if self._xmax(version).next is None else "updated"

    def _must_queue(self, xmax: Xmax) -> bool:
        """The server judges the two shared modes by flags that sum up all marks, even those of ended transactions."""
        mode, strongest = self.locker.mode, max(member.mode for member in xmax.members)
        if mode == FOR_KEY_SHARE:
            return strongest == FOR_UPDATE
        if mode == FOR_SHARE:
            return strongest >= FOR_NO_KEY_UPDATE
        return bool(self._conflicting(xmax) or self.heap.writer(self.version.tid, self.transactions))

    def claim(self, *, block: bool = True, follow: bool = False) -> Task[Verdict]:
        """Waits until this version can be marked. A lock is marked here, and a write by its caller with `mark`.

        With `follow`, the versions that others have made from this one are locked too.
        """
        if self.version.tid not in self.heap.xmax:
            return self._granted()
        tag, tuple_mode = Tag("tuple", (self.table, self.version.tid)), TUPLE_LOCK_MODES[self.locker.mode]
        in_line = False
        try:
            while True:
                xmax, writer = self._xmax(self.version), self.heap.writer(self.version.tid, self.transactions)
                if writer is not None and writer.xid in self.own:
                    return "self-modified"
                mine = [member.mode for member in xmax.members if member.xid in self.own]
                if mine and max(mine) >= self.locker.mode and not self.locker.writes:
                    return "ok"
                busy = any(member.xid in self.transactions.running for member in xmax.members)
                if not busy and writer is None:
                    return self._granted()
                queued = self._must_queue(xmax)
                if queued and not busy:
                    return self._changed(self.version)
                if queued:
                    self.obstacles = self._conflicting(xmax)
                    # Whoever already has a mark skips the line: those in it may be waiting for that very mark.
                    if not (
                        mine or in_line or (in_line := (yield from self.waiter.acquire(tag, tuple_mode, block=block)))
                    ):
                        return "would block"
                    for member in self._conflicting(xmax):
                        if not (yield from self.waiter.transaction(member.xid, block=block)):
                            return "would block"
                if follow and xmax.writer is not None and (verdict := (yield from self._lock_successors(xmax))) != "ok":
                    return verdict
                if self._xmax(self.version) is not xmax and queued:
                    continue
                if queued and self.heap.writer(self.version.tid, self.transactions):
                    return self._changed(self.version)
                if queued or not self._must_queue(self._xmax(self.version)):
                    return self._granted()
        finally:
            if in_line:
                self.waiter.release(tag, tuple_mode)

    def _granted(self) -> Verdict:
        if not self.locker.writes:
            self.mark(self.version)
        return "ok"

    def _successor(self, xmax: Xmax) -> Version | None:
        if xmax.next is None or xmax.writer is None or xmax.writer.xid in self.transactions.aborted:
            return None
        return self.heap.versions.get(xmax.next)

    def _lock_successors(self, xmax: Xmax) -> Task[Verdict]:
        """This always waits, whatever the policy, and takes no tuple lock."""
        if xmax.next is not None:
            self._assign_xid()
        while (version := self._successor(xmax)) is not None:
            found = self._xmax(version)
            for member in found.members:
                if member.xid in self.own:
                    break
                if member.mode not in self.locker.mode.conflicts:
                    continue
                if member.xid in self.transactions.running:
                    self.obstacles = self._conflicting(found)
                    yield from self.waiter.transaction(member.xid, block=True)
                    found = xmax
                    break
                if member.writes and self.transactions.committed(member.xid):
                    return self._changed(version)
            else:
                self.mark(version)
            xmax = found
        return "ok"

    def claim_newest(self, *, block: bool = True, follow: bool = False) -> Task[Verdict]:
        """READ COMMITTED's lock: if the row was updated, go on to its newest version and lock that."""
        while (verdict := (yield from self.claim(block=block, follow=follow))) == "updated":
            version = self._successor(self._xmax(self.version))
            while version is not None and (writer := self.heap.writer(version.tid, self.transactions)):
                if writer.xid in self.own:
                    self.version = version
                    return "self-modified"
                if writer.xid in self.transactions.running:
                    self.obstacles = [writer]
                    if not (yield from self.waiter.transaction(writer.xid, block=block)):
                        return "would block"
                else:
                    self.version, version = version, self._successor(self._xmax(version))
            if version is None:
                return "deleted"
            self.version = version
        return verdict

    def mark(self, version: Version, command: int = 0, successor: Version | None = None) -> None:
        """Adds this locker to those that still matter. An update hands the lockers on to the new version."""
        old, transactions = self._xmax(version), self.transactions
        locker = self.locker if self.locker.xid else self.locker._replace(xid=self._assign_xid())
        writer = self.heap.writer(version.tid, transactions)
        kept = tuple(member for member in old.members if member.xid in transactions.running or member is writer)
        if successor is not None and kept:
            handed = kept if len(old.members) > 1 else (kept[0]._replace(mode=FOR_KEY_SHARE),)
            self.heap.xmax[successor.tid] = Xmax(handed, old.shown)
        if len(old.members) == 1 and old.members[0].xid == locker.xid:
            kept, locker = (), locker._replace(mode=max(locker.mode, old.members[0].mode))
        shown = locker.xid
        if kept:
            shown = transactions.next_multixact
            transactions.next_multixact += 1
        members = tuple(sorted((*kept, locker)))  # By id, which is the order in which a waiter waits for them.
        if locker.writes:
            new = Xmax(members, shown, locker, command, successor.tid if successor else None)
        else:
            new = Xmax(members, shown, writer, old.cmax, old.next)
        self.heap.xmax[version.tid] = new
