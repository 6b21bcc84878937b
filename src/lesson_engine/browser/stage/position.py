"""Where a sequence of moves leads. A position never changes, so any number of futures can start from one."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

from lesson_engine.browser.stage.play import Fate, Play
from lesson_engine.browser.stage.production import Production, is_cue
from lesson_engine.model.events import Dependency, DependencyFound, Event, PivotFound
from lesson_engine.model.searchable import Sight
from lesson_engine.model.state import State
from lesson_engine.script.items import Statement
from lesson_engine.script.transcript import Rested, Sent
from lesson_engine.sql.errors import Refusal


@dataclass(frozen=True)
class Position:
    """`rest` is the latest earlier position at which no statement was suspended, and `events` are the last move's."""

    play: Play
    moves: tuple[str, ...] = ()
    rest: Position | None = None
    events: tuple[Event, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    """Among the latest transactions of the sessions."""
    pivot: str = ""
    has_waited: bool = False
    earlier: tuple[Event, ...] = ()
    """What happened between `rest` and the last move, such as a write by a statement that then had to wait."""

    def fork(self) -> Play:
        if self.rest is None or self.play.at_rest:
            return self.play.copy()
        play = self.rest.play.copy()
        for name in self.moves[len(self.rest.moves) :]:
            play.move(name)
        return play

    def after(self, name: str) -> Position:
        if name not in self.movers:
            raise Refusal(f"{name} cannot move now.")
        play = self.fork()
        was_outside = not play.server.session(name).in_transaction()
        events = tuple(play.move(name))
        dependencies, pivot = self.dependencies, self.pivot
        for event in events:
            match event:
                case Sent() if was_outside:
                    dependencies = tuple(edge for edge in dependencies if name not in (edge.reader, edge.writer))
                    pivot = pivot if dependencies == self.dependencies else ""
                case DependencyFound(dependency=edge):
                    dependencies += (edge,)
                case PivotFound(incoming=incoming, outgoing=outgoing):
                    dependencies, pivot = (*dependencies, incoming, outgoing), incoming.writer
        waited = self.has_waited or any(isinstance(event, Rested) and event.blockers for event in events)
        rest = self if self.play.at_rest else self.rest
        earlier = () if self.play.at_rest else self.earlier + self.events
        return Position(play, (*self.moves, name), rest, events, dependencies, pivot, waited, earlier)

    @cached_property
    def movers(self) -> list[str]:
        return self.play.movers()

    @cached_property
    def state(self) -> State:
        return self.play.server.inspect()

    @cached_property
    def _checking(self) -> Play:
        """A copy on which the rules' Checks have run. Before the end, one that is refused only has no verdict yet."""
        rules = self.play.production.rules
        play = self.fork() if rules else self.play
        try:
            while rules and play.upcoming(rules[0].session):
                play.move(rules[0].session)
        except Refusal:
            if not self.movers:
                raise
        return play

    @property
    def checked(self) -> list[Fate | None]:
        """How each rule's Check would fare if it ran now. None if it would not get its turn."""
        play = self._checking
        return [
            dict(zip(play.production.piles[rule.session], play.clients[rule.session].fates, strict=False)).get(rule)
            for rule in play.production.rules
        ]

    @cached_property
    def sight(self) -> Sight:
        """How deep into the server the last move and the Checks have looked."""
        return max(self.play.server.take_sight(), self._checking.server.take_sight())

    def future(self, depth: Sight) -> Hashable:
        """Equal for two positions only if they will answer alike any further moves that look no deeper."""
        if depth == Sight.EVERYTHING:
            return self.moves
        if self.rest and not self.play.at_rest:
            return self.rest.future(depth), self.moves[len(self.rest.moves) :]
        return self.play.fingerprint(depth)


@dataclass(slots=True)
class Performance:
    """The script in the order written. `before` gives, for each step's number, how many moves come ahead of it."""

    positions: list[Position]
    before: dict[int, int] = field(default_factory=dict)


def as_written(production: Production) -> Performance:
    """A step that is written for a busy session is sent when the session is free, as the runner would."""
    performance = Performance([Position(Play(production))])
    positions = performance.positions
    held: list[Statement] = []

    def free(name: str) -> None:
        while name in positions[-1].play.scheduler.calls and name in positions[-1].movers:
            positions.append(positions[-1].after(name))
            send_held()

    def send_held() -> None:
        while ready := [step for step in held if positions[-1].play.upcoming(step.session) == step]:
            positions.append(positions[-1].after(ready[0].session))

    for item in production.script.items:
        if isinstance(item, Statement) and item not in production.rules:
            if _is_next(positions[-1].play, item):
                free(item.session)
            performance.before[item.number] = len(positions) - 1
            held.append(item)
            send_held()
        elif is_cue(item):
            free(item.session)
    while positions[-1].movers:
        positions.append(positions[-1].after(positions[-1].movers[0]))
    return performance


def _is_next(play: Play, step: Statement) -> bool:
    """Whether the session has yet to reach the step, as it has not if the step was in a branch passed over."""
    return play.production.piles[step.session].index(step) >= len(play.clients[step.session].fates)
