"""How the search knows a statement that is waiting or paused.

Such a statement is a suspended generator, whose variables can be neither copied nor compared. But it is deterministic:
what it holds follows from its text and from what it has learnt. So it is known by its *trail*, which has an entry for
each stretch that it has run: what it could see as the stretch began, and the events that it then reported.
"""

from collections.abc import Hashable
from typing import NamedTuple

from lesson_engine.model.events import QueueReordered
from lesson_engine.model.searchable import Searchable, Sight
from lesson_engine.script.scheduler import Call, Scheduler


class Trail(NamedTuple):
    """`number` stands for all of its entries. `sight` is the deepest that the statement has looked so far."""

    number: int = 0
    sight: Sight = Sight.CONTENT


class TrailingScheduler(Scheduler):
    """A scheduler that keeps the trails, and notes how deep each move looked."""

    def __init__(self, server: Searchable, numbers: dict[Hashable, int]) -> None:
        super().__init__(server)
        self._server, self._numbers = server, numbers
        self.trails: dict[str, Trail] = {}
        self.history: Hashable | None = None
        """The moves that have led here. None while the search only replays, and knows the trails already."""
        self._sight = Sight.CONTENT

    # --8<-- [start:trail]
    def run_stretch(self, call: Call) -> None:
        if self.history is None:
            return super().run_stretch(call)
        server, before = self._server, self.trails.pop(call.session, Trail())
        content, order = server.outlook(call.session, Sight.ORDER)
        reported = len(server.events)
        super().run_stretch(call)
        sight = max(before.sight, server.take_sight())
        # Of waiters that are freed together, the one that began to wait first runs first.
        self._sight = max(self._sight, sight, Sight.ORDER if self.ready else Sight.CONTENT)
        if call.results is None:
            # No outlook goes as deep as ids, so a statement that looked there is known only by the whole way here.
            seen = content if sight == Sight.CONTENT else (content, order) if sight == Sight.ORDER else self.history
            entry = before.number, call.plan and call.plan.wanted, seen, *server.events[reported:]
            self.trails[call.session] = Trail(self._numbers.setdefault(entry, len(self._numbers) + 1), sight)

    # --8<-- [end:trail]

    def fire_timer(self, before: int | None = None) -> bool:
        self._sight = max(self._sight, Sight.ORDER)  # Of timers that end together, the first to be set fires first.
        return super().fire_timer(before)

    def take_sight(self) -> Sight:
        """How deep the move that has just been made looked."""
        sight, self._sight = max(self._sight, self._server.take_sight()), Sight.CONTENT
        reordered = any(isinstance(event, QueueReordered) for event in self._server.events)
        return max(sight, Sight.IDS) if reordered else sight

    def fingerprint(self) -> Hashable:
        return frozenset(
            [(name, self.trails[name], call.paused_at, *call.passed.values()) for name, call in self.calls.items()]
        )
