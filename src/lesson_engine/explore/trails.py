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
    """`number` stands for all of its entries. `sight` is the deepest that the statement has looked so far.

    `short` stands for the same entries, but without the rows that the statement is known not to have read.
    """

    number: int = 0
    short: int = 0
    sight: Sight = Sight.CONTENT
    behind: frozenset[str] = frozenset()
    """Whom it began to wait for, if it will run on as soon as it is freed."""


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
        outlook, reported = server.outlook(call.session), len(server.events)
        super().run_stretch(call)
        read = repr(server.lookout.read) if call.results is None else None
        sight = max(before.sight, server.take_sight())
        self._sight = max(self._sight, sight)
        if call.results is None:
            # No outlook goes as deep as ids, so a statement that looked there is known only by the whole way here.
            seen = (outlook.rows, outlook.places, self.history)[: sight + 1]
            entry = outlook.own, call.plan and call.plan.wanted, read, *server.events[reported:]
            number = self._number(before.number, seen, entry)
            row = server.only_row(call.session)
            short = self._number(before.short, row, entry) if row else number
            behind = frozenset(() if _pauses_on_waking(call) else call.blockers())
            self.trails[call.session] = Trail(number, short, sight, behind)

    # --8<-- [end:trail]

    def _number(self, *entry: Hashable) -> int:
        return self._numbers.setdefault(entry, len(self._numbers) + 1)

    def note_freed(self, freed: list[Call]) -> None:
        """They run in the order in which they began to wait. The content has that only for those behind one session."""
        if self.history is not None and len(freed) > 1:
            behind = [self.trails[call.session].behind for call in freed if not _pauses_on_waking(call)]
            if behind and not frozenset.intersection(*behind):
                self._sight = max(self._sight, Sight.ORDER)

    def fire_timer(self, before: int | None = None) -> bool:
        self._sight = max(self._sight, Sight.ORDER)  # Of timers that end together, the first to be set fires first.
        return super().fire_timer(before)

    def take_sight(self) -> Sight:
        """How deep the move that has just been made looked."""
        sight, self._sight = max(self._sight, self._server.take_sight()), Sight.CONTENT
        reordered = any(isinstance(event, QueueReordered) for event in self._server.events)
        return max(sight, Sight.IDS) if reordered else sight

    def content(self) -> Hashable:
        described, earlier = [], dict[str, frozenset[str]]()
        for name, call in self.calls.items():
            _, short, _, behind = self.trails[name]
            ahead = frozenset([other for other, theirs in earlier.items() if theirs & behind])
            described.append((name, short, behind, ahead, call.paused_at, *call.passed.values()))
            earlier[name] = behind
        return frozenset(described)

    def order(self) -> Hashable:
        return tuple([(name, self.trails[name]) for name in self.calls])


def _pauses_on_waking(call: Call) -> bool:
    return ("wake", call.passed["wake"] + 1) in call.stops
