"""One lock manager for tables, tuples, transactions and advisory keys.

A request is granted if it conflicts with no holder and with nobody already waiting. Otherwise it joins the queue, so a
stream of readers cannot starve a writer, and one waiting ALTER TABLE stalls every reader behind it. A session never
conflicts with itself.
"""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Literal, NamedTuple

from lesson_engine.dialects.postgres.locks.modes import LockMode
from lesson_engine.model.events import Cause

SESSION_LEVEL = 0


class Tag(NamedTuple):
    """The `ids` are a relation's oid; that and a tid; a transaction id; a pid and its transaction's number; or an
    advisory lock's one or two keys."""

    locktype: Literal["relation", "tuple", "transactionid", "virtualxid", "advisory"]
    ids: tuple[int, ...]


class Grant(NamedTuple):
    """`level` numbers the (sub)transaction that owns the lock. Later savepoints have higher numbers."""

    mode: LockMode
    level: int
    step: int
    cause: Cause


@dataclass(slots=True, eq=False)
class Request:
    """`rival` is set if joining the queue is already a deadlock with that session."""

    session: str
    tag: Tag
    grant: Grant
    granted: bool = False
    rival: str | None = None


class LockManager:
    def __init__(self) -> None:
        self.holders: dict[Tag, dict[str, tuple[Grant, ...]]] = {}
        self.queues: dict[Tag, list[Request]] = {}
        self.waiting: dict[str, Request] = {}
        self._taken: dict[str, list[tuple[int, Tag]]] = {}
        """Each session's transaction-level locks with their levels, in order of level."""

    def copy(self) -> LockManager:
        assert not self.waiting
        twin = LockManager()
        twin.holders = {tag: dict(holders) for tag, holders in self.holders.items()}
        twin._taken = {session: list(taken) for session, taken in self._taken.items()}
        return twin

    def grants(self, session: str, tag: Tag) -> tuple[Grant, ...]:
        holders = self.holders.get(tag)
        return holders.get(session, ()) if holders else ()

    # --8<-- [start:request]
    def request(self, session: str, tag: Tag, grant: Grant) -> Request | None:
        """None if granted at once. Otherwise the request is in the queue, until granted or withdrawn."""
        if tag not in self.holders and tag not in self.queues:
            self._grant(session, tag, grant)
            return None
        held = {found.mode for found in self.grants(session, tag)}
        queue = self.queues.get(tag, [])
        # Going behind a waiter who waits for me would be a deadlock, so I go in front of the first such waiter.
        place = next((at for at, other in enumerate(queue) if other.grant.mode.conflicts & held), len(queue))
        request = Request(session, tag, grant)
        if grant.mode in held or not self._blocked(request, queue[:place]):
            self._grant(session, tag, grant)
            return None
        if place < len(queue) and queue[place].session in dict(self.blocking_holders(request)):
            request.rival = queue[place].session  # Each of us holds what the other wants, so no order can help.
        self.queues.setdefault(tag, queue).insert(place, request)
        self.waiting[session] = request
        return request

    # --8<-- [end:request]

    def _grant(self, session: str, tag: Tag, grant: Grant) -> None:
        holders = self.holders.setdefault(tag, {})
        grants = holders.get(session, ())
        if grant.level != SESSION_LEVEL:
            if grants and any(found.mode == grant.mode and found.level != SESSION_LEVEL for found in grants):
                return
            insort(self._taken.setdefault(session, []), (grant.level, tag), key=itemgetter(0))
        holders[session] = (*grants, grant)

    def _blocked(self, request: Request, ahead: list[Request]) -> bool:
        return any(self.blocking_holders(request)) or any(blocking_waiters(request, ahead))

    def blocking_holders(self, request: Request) -> Iterator[tuple[str, Grant]]:
        conflicts = request.grant.mode.conflicts
        for session, grants in self.holders.get(request.tag, {}).items():
            if session != request.session and (grant := next((g for g in grants if g.mode in conflicts), None)):
                yield session, grant

    def blockers(self, session: str) -> list[str]:
        """What pg_blocking_pids reports: holders of a conflicting mode, and waiters for one who are further ahead."""
        if (request := self.waiting.get(session)) is None:
            return []
        ahead = (other.session for other in blocking_waiters(request, self.queues[request.tag]))
        return list(dict.fromkeys([*dict(self.blocking_holders(request)), *ahead]))

    def withdraw(self, request: Request) -> None:
        if self.waiting.get(request.session) is request:
            del self.waiting[request.session]
            self.queues[request.tag].remove(request)
            self.wake(request.tag)

    def release(self, session: str, tag: Tag, mode: LockMode, *, session_level: bool = False) -> bool:
        """Gives up one hold of the lock early, and says whether there was one."""
        held = reversed(self.grants(session, tag))
        last = next((one for one in held if one.mode == mode and (one.level == SESSION_LEVEL) == session_level), None)
        self._drop(session, tag, lambda grant: grant is last)
        return last is not None

    def release_from(self, session: str, level: int) -> None:
        """Frees the locks of one (sub)transaction and of all that it contained."""
        taken = self._taken.get(session, [])
        while taken and taken[-1][0] >= level:
            self._drop(session, taken.pop()[1], lambda grant: grant.level >= level)

    def hand_over(self, session: str, heir: str) -> None:
        """Gives the locks of the session's transaction to another owner. Nobody who waits for them is woken."""
        self._taken[heir] = self._taken.pop(session, [])
        for tag in dict.fromkeys(tag for _, tag in self._taken[heir]):
            if session in self.holders.get(tag, ()):
                self.holders[tag][heir] = self.holders[tag].pop(session)

    def release_session_locks(self, session: str) -> None:
        for tag in list(self.holders):
            self._drop(session, tag, lambda grant: grant.level == SESSION_LEVEL)

    def _drop(self, session: str, tag: Tag, chosen: Callable[[Grant], bool]) -> None:
        holders = self.holders.get(tag)
        if holders is None or session not in holders:
            return
        if kept := [grant for grant in holders[session] if not chosen(grant)]:
            holders[session] = tuple(kept)
        elif len(holders) > 1:
            del holders[session]
        else:
            del self.holders[tag]
        if tag in self.queues:
            self.wake(tag)

    def wake(self, tag: Tag) -> None:
        """Grants, in order, each request that no holder and no remaining waiter ahead of it blocks."""
        remaining: list[Request] = []
        for request in self.queues.pop(tag):
            if self._blocked(request, remaining):
                remaining.append(request)
            else:
                self._grant(request.session, tag, request.grant)
                request.granted = True
                del self.waiting[request.session]
        if remaining:
            self.queues[tag] = remaining


def blocking_waiters(request: Request, queue: list[Request]) -> Iterator[Request]:
    """The requests ahead of this one in the queue that conflict with it."""
    for other in queue:
        if other is request:
            return
        if other.grant.mode in request.grant.mode.conflicts:
            yield other
