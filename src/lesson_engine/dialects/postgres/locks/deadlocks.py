"""The search for a deadlock, which each waiter runs once.

An edge of the wait-for graph is *hard* if the blocker holds the lock, and *soft* if it is only ahead in the queue.
A cycle with a soft edge may be undone by letting the waiter overtake, so the search tries reversing each soft edge, and
then those of any cycle that remains, before it gives up. If it gives up, the session that ran it is the victim. A cycle
that does not pass through that session is somebody else's to find.
"""

from dataclasses import dataclass
from typing import NamedTuple

from lesson_engine.dialects.postgres.locks.manager import LockManager, Request, Tag, blocking_waiters
from lesson_engine.dialects.postgres.locks.modes import SHARE_UPDATE_EXCLUSIVE
from lesson_engine.sql.errors import Refusal

MOST_ARRANGEMENTS = 5000


class Edge(NamedTuple):
    """`ahead` is the blocker's own request, on a soft edge."""

    waiter: Request
    blocker: str
    ahead: Request | None = None


Queues = dict[Tag, list[Request]]


@dataclass(frozen=True, slots=True)
class Verdict:
    cycle: tuple[Edge, ...] = ()
    reordered: tuple[tuple[Tag, tuple[Request, ...]], ...] = ()


def check_deadlock(locks: LockManager, session: str) -> Verdict:
    """Reorders queues if that undoes every cycle, and grants what can then be granted."""
    cycle = _cycle(locks, session, {})
    if not cycle:
        return Verdict()
    queues = _untangled(locks, session)
    if queues is None:
        return Verdict(cycle=tuple(cycle))
    locks.queues.update(queues)
    for tag in queues:
        locks.wake(tag)
    return Verdict(reordered=tuple((tag, tuple(queue)) for tag, queue in queues.items()))


def _cycle(locks: LockManager, start: str, queues: Queues) -> list[Edge]:
    """A path from `start` back to itself, with `queues` in place of the real ones. Hard edges are tried first."""
    visited = {start}

    def follow(session: str) -> list[Edge]:
        request = locks.waiting.get(session)
        if request is None:
            return []
        queue = queues.get(request.tag) or locks.queues[request.tag]
        edges = [Edge(request, holder) for holder in _holders(locks, request)]
        edges += [Edge(request, other.session, other) for other in blocking_waiters(request, queue)]
        for edge in edges:
            if edge.blocker == start:
                return [edge]
            if edge.blocker not in visited:
                visited.add(edge.blocker)
                if rest := follow(edge.blocker):
                    return [edge, *rest]
        return []

    return follow(start)


def _holders(locks: LockManager, request: Request) -> list[str]:
    """The server keeps weaker table locks aside until a strong one is asked for, so it meets this mode's first."""

    def kept_aside(holder: str) -> bool:
        return all(grant.mode != SHARE_UPDATE_EXCLUSIVE for grant in locks.grants(holder, request.tag))

    return sorted((holder for holder, _ in locks.blocking_holders(request)), key=kept_aside)


def _untangled(locks: LockManager, session: str) -> Queues | None:
    candidates: list[list[Edge]] = [[]]
    for _ in range(MOST_ARRANGEMENTS):
        if not candidates:
            return None
        reversals = candidates.pop()
        queues = {edge.waiter.tag: _overtaken(locks.queues[edge.waiter.tag], reversals) for edge in reversals}
        if not all(queues.values()):
            continue
        involved = [name for edge in reversals for name in (edge.waiter.session, edge.blocker)]
        cycles = [cycle for name in [*involved, session] if (cycle := _cycle(locks, name, queues))]
        if not cycles:
            return queues
        if all(any(edge.ahead for edge in cycle) for cycle in cycles):
            candidates += [[*reversals, edge] for edge in cycles[-1] if edge.ahead]
    raise Refusal(f"Undoing a deadlock takes more than {MOST_ARRANGEMENTS:,} orders of the queues, which is the limit.")


def _overtaken(queue: list[Request], reversals: list[Edge]) -> list[Request]:
    """The queue with each reversed edge's waiter ahead of its blocker and as little else moved. Empty if impossible."""
    left, result = list(queue), []
    while left:
        free = [one for one in left if not any(edge.waiter is one and edge.ahead in left for edge in reversals)]
        if not free:
            return []
        left.remove(free[-1])
        result.append(free[-1])
    return result[::-1]
