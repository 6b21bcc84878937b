"""The search for a deadlock.

Nobody watches for deadlocks. A session that has waited for `deadlock_timeout` looks once, by asking whom it waits for,
whom they wait for, and so on. If that leads back to itself, it is the victim. A cycle that does not pass through it is
somebody else's to find, and will be found, since the wait that closes a cycle also gets its look.

There are two ways to wait for someone. An edge is *hard* if they hold the lock, and *soft* if they are only ahead in
its queue. A soft edge is a courtesy that can be taken back, so a cycle that has one may need no victim:

    A: SELECT … FROM t            A holds ACCESS SHARE on t.
    C: LOCK u                     C holds ACCESS EXCLUSIVE on u.
    B: ALTER TABLE t …            B waits for A.    hard
    A: SELECT … FROM u            A waits for C.    hard
    C: SELECT … FROM t            C waits for B.    soft: C could share t with A, but B asked first

C's look finds C → B → A → C. It tries the queue of t with C ahead of B, finds no cycle in that, and makes it so. C is
granted its lock, and nobody fails. Had all three edges been hard, C would have failed with 40P01.
"""

from typing import NamedTuple

from lesson_engine.dialects.postgres.locks.manager import LockManager, Request, Tag, blocking_waiters
from lesson_engine.dialects.postgres.locks.modes import SHARE_UPDATE_EXCLUSIVE
from lesson_engine.records import record
from lesson_engine.sql.errors import Refusal

MOST_ARRANGEMENTS = 5000


class Edge(NamedTuple):
    """`ahead` is the blocker's own request, on a soft edge."""

    waiter: Request
    blocker: str
    ahead: Request | None = None


Queues = dict[Tag, list[Request]]


@record
class Verdict:
    cycle: tuple[Edge, ...] = ()
    reordered: tuple[tuple[Tag, tuple[Request, ...]], ...] = ()


# --8<-- [start:check]
def check_deadlock(locks: LockManager, session: str) -> Verdict:
    """One waiter's look. A verdict with a cycle makes that waiter the victim."""
    cycle = _cycle_through(session, locks, {})
    if not cycle:
        return Verdict()
    queues = _queues_without_cycle(session, locks)
    if queues is None:
        return Verdict(cycle=tuple(cycle))
    locks.queues.update(queues)
    for tag in queues:
        locks.wake(tag)  # Whoever was moved ahead may now have nobody in the way.
    return Verdict(reordered=tuple((tag, tuple(queue)) for tag, queue in queues.items()))


# --8<-- [end:check]


# --8<-- [start:cycle]
def _cycle_through(start: str, locks: LockManager, proposed: Queues) -> list[Edge]:
    """A path of waits from `start` back to itself, if the `proposed` queues stood in place of the real ones."""
    visited = {start}

    def path_from(session: str) -> list[Edge]:
        for edge in _edges(session, locks, proposed):
            if edge.blocker == start:
                return [edge]
            if edge.blocker not in visited:
                visited.add(edge.blocker)
                if rest := path_from(edge.blocker):
                    return [edge, *rest]
        return []

    return path_from(start)


def _edges(session: str, locks: LockManager, proposed: Queues) -> list[Edge]:
    """Whom the session waits for. Hard edges come first: one who both holds and queues cannot be overtaken."""
    request = locks.waiting.get(session)
    if request is None:
        return []
    queue = proposed.get(request.tag) or locks.queues[request.tag]
    hard = [Edge(request, holder) for holder in _holders(locks, request)]
    soft = [Edge(request, other.session, ahead=other) for other in blocking_waiters(request, queue)]
    return hard + soft


# --8<-- [end:cycle]


def _holders(locks: LockManager, request: Request) -> list[str]:
    """In the order in which the server meets them, which decides the cycle that it reports if there are several.

    A session keeps its weak table locks to itself until somebody asks for a strong one. SHARE UPDATE EXCLUSIVE is
    neither weak nor strong, so its holders were in the shared list before them.
    """

    def came_late(holder: str) -> bool:
        return all(grant.mode != SHARE_UPDATE_EXCLUSIVE for grant in locks.grants(holder, request.tag))

    return sorted((holder for holder, _ in locks.blocking_holders(request)), key=came_late)


# --8<-- [start:reorder]
def _queues_without_cycle(session: str, locks: LockManager) -> Queues | None:
    """Tries reversing each soft edge of the cycle, then with it each soft edge of any cycle that remains, and so on."""
    plans: list[list[Edge]] = [[]]
    for _ in range(MOST_ARRANGEMENTS):
        if not plans:
            return None
        reversals = plans.pop()
        queues = {edge.waiter.tag: _reordered(locks.queues[edge.waiter.tag], reversals) for edge in reversals}
        if not all(queues.values()):
            continue  # The reversals contradict each other.
        # Moving a waiter can close a new cycle, so everyone who moved is looked at too.
        moved = [name for edge in reversals for name in (edge.waiter.session, edge.blocker)]
        cycles = [cycle for name in [*moved, session] if (cycle := _cycle_through(name, locks, queues))]
        if not cycles:
            return queues
        if all(_soft_edges(cycle) for cycle in cycles):  # No order of any queue undoes a cycle of hard edges.
            plans += [[*reversals, edge] for edge in _soft_edges(cycles[-1])]
    raise Refusal(f"Undoing a deadlock takes more than {MOST_ARRANGEMENTS:,} orders of the queues, which is the limit.")


# --8<-- [end:reorder]


def _soft_edges(cycle: list[Edge]) -> list[Edge]:
    return [edge for edge in cycle if edge.ahead is not None]


def _reordered(queue: list[Request], reversals: list[Edge]) -> list[Request]:
    """The queue with each reversed edge's waiter ahead of its blocker, and as little else moved. Empty if impossible.

    It is built from the back: the last place goes to the latest request that need not be ahead of any that is left.
    """
    unplaced, from_the_back = list(queue), []
    while unplaced:
        must_overtake = [edge.waiter for edge in reversals if edge.ahead in unplaced]
        may_be_last = [request for request in unplaced if request not in must_overtake]
        if not may_be_last:
            return []
        unplaced.remove(may_be_last[-1])
        from_the_back.append(may_be_last[-1])
    return from_the_back[::-1]
