"""What can still happen from one point of a search: the distinct outcomes, each with its simplest path.

The futures of a point are built from those of the points after it, so two paths that reach the same state share all
the work from there on, however different what their sessions saw before.
"""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from lesson_engine.explore.world import Transition
from lesson_engine.model.events import Event
from lesson_engine.script.items import is_check

Path = tuple[Transition, "Path"] | None
Mark = Callable[[Event], Hashable | None]
"""Tells outcomes apart by more than their results: events that it gives a value count as seen by their session."""

_SWITCH = 1
_PAUSE = 1 << 20
_OTHER_PLAN = 1 << 40
"""What each costs a path. A real server can replay one with no pause and no other plan, so that is always preferred."""


@dataclass(slots=True)
class Future:
    orders: int
    simplest: dict[str, tuple[int, Path]]
    """For each session that can move first, the least cost and its path. The empty name is for Check, or no move."""

    def path(self) -> list[Transition]:
        _, link = min(self.simplest.values(), key=lambda way: way[0])
        path = []
        while link:
            transition, link = link
            path.append(transition)
        return path


Futures = dict[tuple[int, ...], Future]
"""The key holds, for each session, the number that stands for the sequence of what it is yet to see."""


class Combiner:
    def __init__(self, sessions: list[str], mark: Mark | None) -> None:
        self._index = {session: index for index, session in enumerate(sessions)}
        self._mark = mark
        self._facts: dict[Hashable, int] = {}
        self._sequences: dict[tuple[int, int], int] = {}

    def nothing(self) -> Futures:
        return {(0,) * len(self._index): Future(1, {"": (0, None)})}

    def add(self, futures: Futures, transition: Transition, later: Futures, orders: int = 1) -> None:
        """Add to `futures` all that can follow from making this transition, which stands for so many `orders`."""
        known, sequences = self._facts, self._sequences
        facts = [(self._index[name], known.setdefault(fact, len(known))) for name, fact in self._seen(transition)]
        facts.reverse()
        mover = transition.move.session if transition.move and not is_check(transition.move.session) else ""
        switch, paused = _SWITCH if mover else 0, [session for session, _ in transition.paused]
        replanning = _OTHER_PLAN if transition.move and transition.move.plan else 0
        for key, future in later.items():
            if facts:
                seen = list(key)
                for index, fact in facts:
                    seen[index] = sequences.setdefault((fact, seen[index]), len(sequences) + 1)
                key = tuple(seen)
            least, rest = -1, None
            for first, (cost, path) in future.simplest.items():
                if first != mover and first:
                    cost += switch
                if paused:  # A statement that runs straight on needs no \pause.
                    cost += _PAUSE * (len(paused) - (first in paused))
                if least < 0 or cost < least:
                    least, rest = cost, path
            least += replanning
            if (found := futures.get(key)) is None:
                futures[key] = Future(future.orders * orders, {mover: (least, (transition, rest))})
                continue
            found.orders += future.orders * orders
            if mover not in found.simplest or least < found.simplest[mover][0]:
                found.simplest[mover] = least, (transition, rest)

    def _seen(self, transition: Transition) -> Iterator[tuple[str, Hashable]]:
        if self._mark:
            for event in transition.events:
                if event.session in self._index and (marked := self._mark(event)) is not None:
                    yield event.session, marked
        for seen in transition.seen:
            if isinstance(seen, str):
                yield seen, None
            else:
                error = seen.error and (seen.error.code, seen.error.message)
                yield seen.session, (seen.tag, seen.rows, seen.rowcount, error, seen.check)
