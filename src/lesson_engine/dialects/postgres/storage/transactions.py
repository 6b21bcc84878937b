"""Transaction ids, their fates, and snapshots of which had ended.

A transaction gets an id when it first writes or locks a row, and so does each savepoint's subtransaction. That is how
ROLLBACK TO works: it marks some ids aborted, and every version and row lock stamped with them stops counting.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import field

from lesson_engine.records import record

FIRST_XID = 100
FROZEN_XID = 2
"""Stands for a transaction that committed before all others."""


@record
class Snapshot:
    """Ids below `xmin` had ended, those from `xmax` on had not, and `running` lists the rest that had not.

    It lists only top-level ids. A savepoint's id is looked up in `owners`, as the server looks in pg_subtrans.
    """

    xmin: int
    xmax: int
    running: frozenset[int]
    step: int
    owners: Mapping[int, tuple[str, int]] = field(compare=False, repr=False)

    # --8<-- [start:had-ended]
    def had_ended(self, xid: int) -> bool:
        if xid < self.xmin:
            return True
        if xid >= self.xmax:
            return False
        _, top = self.owners[xid]  # A savepoint's work ends when its whole transaction does.
        return top not in self.running

    # --8<-- [end:had-ended]


class Owners(dict[int, tuple[str, int]]):
    """The session and the top-level id of each id. Those of set-up go without saying, since a dump has thousands."""

    def __missing__(self, xid: int) -> tuple[str, int]:
        return "", xid


class Transactions:
    def __init__(self) -> None:
        self.next_xid = FIRST_XID
        self.next_multixact = 1
        self.latest_ended = FIRST_XID - 1
        self.running: set[int] = set()
        self.aborted: set[int] = set()
        self.running_tops: set[int] = set()
        self.owners = Owners()

    def copy(self) -> Transactions:
        twin = Transactions()
        twin.next_xid, twin.next_multixact, twin.latest_ended = self.next_xid, self.next_multixact, self.latest_ended
        twin.running, twin.aborted, twin.owners = set(self.running), set(self.aborted), Owners(self.owners)
        twin.running_tops = set(self.running_tops)
        return twin

    def assign(self, session: str, top: int | None) -> int:
        xid = self.next_xid
        self.next_xid += 1
        self.running.add(xid)
        self.running_tops.add(top or xid)
        if session or top:
            self.owners[xid] = session, top or xid
        return xid

    def end(self, xids: Iterable[int], *, commit: bool) -> None:
        for xid in xids:
            self.running.remove(xid)
            self.running_tops.discard(xid)
            self.latest_ended = max(self.latest_ended, xid)
            if not commit:
                self.aborted.add(xid)

    def committed(self, xid: int) -> bool:
        return xid not in self.running and xid not in self.aborted

    def status(self, xid: int) -> str:
        return "in progress" if xid in self.running else "aborted" if xid in self.aborted else "committed"

    def session(self, xid: int) -> str:
        return self.owners[xid][0]

    def top(self, xid: int) -> int:
        return self.owners[xid][1]

    def snapshot(self, step: int) -> Snapshot:
        xmax = self.latest_ended + 1
        return Snapshot(min([xmax, *self.running_tops]), xmax, frozenset(self.running_tops), step, self.owners)
