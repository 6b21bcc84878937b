"""Saves running again what the permutations of a spec have in common.

Between two quiet points, where no step is unreported, what is printed depends only on the server's state and on the
actions taken. So each such stretch runs once for each distinct state, and is looked up after that. Set-up and teardown
are actions like any other: whatever a permutation leaves behind makes a different state, and nothing is assumed.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from lesson_engine.model.searchable import Searchable, Sight

A = TypeVar("A", bound=Hashable)
A_contra = TypeVar("A_contra", contravariant=True)

_STATES = 5_000
_STARTS = 8
_WORK = 5_000
"""Past so many states, states between permutations, or rows visited in one, copies cost more than they save."""


class SawIds(Exception):
    """A step looked at transaction ids, which a state that was looked up does not have right."""


class Performer(Protocol[A_contra]):
    server: Searchable
    output: list[str]

    def adopt(self, server: Searchable) -> None: ...

    def perform(self, action: A_contra) -> bool:
        """Returns whether this ends at a quiet point."""


@dataclass(slots=True)
class _Fork:
    """Where each next action leads. At a quiet point, it has what was printed since the last and the state reached."""

    next: dict[Hashable, "_Fork"] = field(default_factory=dict)
    arrival: tuple[str, "_State"] | None = None


@dataclass(slots=True, eq=False)
class _State:
    server: Searchable
    fork: _Fork = field(default_factory=_Fork)


class Shortcuts(Generic[A]):
    def __init__(self, performer: Performer[A], usable: bool) -> None:
        self._performer = performer
        self._states: dict[Hashable, _State] = {}
        self._starts: set[_State] = set()
        performer.server.take_sight()
        self._at = self._state() if usable else None
        """None once shortcuts are given up, and the performer's own server is the true one."""

    def perform(self, actions: Sequence[A]) -> None:
        """Leaves the same in the performer's output as performing each action would."""
        done = 0
        if self._at:
            self._starts.add(self._at)
        while self._at and done < len(actions):
            done = self._recall(self._at, actions, done) or self._learn(self._at, actions, done)
        for action in actions[done:]:
            self._performer.perform(action)
        if self._states and self._performer.server.take_sight() > Sight.ORDER:
            raise SawIds

    def _recall(self, state: _State, actions: Sequence[A], done: int) -> int | None:
        fork: _Fork | None = state.fork
        while fork and not fork.arrival:
            fork, done = fork.next.get(actions[done]), done + 1
        if not fork or not fork.arrival:
            return None
        printed, self._at = fork.arrival
        self._performer.output.append(printed)
        return done

    def _learn(self, state: _State, actions: Sequence[A], done: int) -> int:
        performer, fork, quiet = self._performer, state.fork, False
        performer.adopt(state.server.copy())
        start = len(performer.output)
        while not quiet and done < len(actions):  # A cursor WITH HOLD may stay open to the end.
            fork = fork.next.setdefault(actions[done], _Fork())
            quiet, done = performer.perform(actions[done]), done + 1
        if not quiet or performer.server.take_sight() > Sight.ORDER:
            raise SawIds
        if (
            not performer.server.at_rest()
            or len(self._states) > _STATES
            or len(self._starts) > _STARTS
            or performer.server.work > _WORK
        ):
            self._at = None
        else:
            self._at = self._state()
            fork.arrival = "".join(performer.output[start:]), self._at
        return done

    def _state(self) -> _State:
        server = self._performer.server
        return self._states.setdefault(server.fingerprint(Sight.ORDER), _State(server))
