"""A real server behind the contract of a modelled one, so that one scheduler drives both.

A real server runs by itself, where the model runs only when it is resumed. So after every statement, and after every
timer, `RealServer` watches it until it has come to rest: until each statement has either ended or is waiting for
something that only a later step or a timer can bring. The scheduler only ever sees the server at rest.

Real timers cannot be moved, but they fire in their own order. `timers` therefore says only who has one running, and
firing any of them waits for whichever is really first.
"""

import time
from collections.abc import Callable, Container, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NoReturn, Protocol

from lesson_engine.model.events import Event
from lesson_engine.model.meter import Meter
from lesson_engine.model.plans import PlanChoice
from lesson_engine.model.server import START_OF_TIME, Message, Options, Result, Timer, Wait
from lesson_engine.script.transcript import Dialect

PATIENCE = 70.0
"""Seconds to wait for a server to come to rest, or for a timer. InnoDB's own default is 50."""
PURGE = 1.3
"""Seconds. InnoDB's purge wakes about once a second."""


class ServerTrouble(Exception):
    """The real server cannot be reached or used, or cannot safely be given this script. One sentence says why."""


@dataclass(frozen=True, slots=True)
class Standing:
    """Why a statement has not ended, and the name of a timer that is running for it."""

    kind: Literal["lock", "sleep"]
    blockers: tuple[str, ...] = ()
    timer: str | None = None
    by_default: bool = False
    """Whether that timer is the server's default, and not one that the script set."""


class Connection(Protocol):
    def send(self, text: str) -> None: ...

    def busy(self, seconds: float = 0) -> bool:
        """Whether the statement is still running, after waiting for it that long at most."""

    def results(self) -> list[Result]: ...

    def in_transaction(self) -> bool: ...

    def idle_timer(self) -> str | None:
        """A timer that will end this session even though it runs no statement."""

    def close(self) -> None: ...


class Database(Protocol):
    """A scratch database on a real server. Closing it drops it."""

    dialect: Dialect
    version: str
    address: str
    name: str

    def begin(self, script: str) -> None:
        """Become empty, and ready for this script."""

    def connect(self, name: str) -> Connection: ...

    def standings(self, names: Sequence[str]) -> Mapping[str, Standing]:
        """Those of the busy sessions that have come to rest."""

    def end(self) -> None:
        """Stop whatever the script left running, and close its connections."""

    def close(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Picture:
    busy: tuple[str, ...]
    standings: Mapping[str, Standing]
    idle_timers: Mapping[str, str]


class RealServer(Meter):
    """`allowed` holds the numbers of the only steps that may be sent, where set-up is 0. None allows all.

    Before each step in `after_purge`, InnoDB is given time to purge, which the model does at once. The statements in
    `left_out` are those of set-up that the model only kept. Nobody knows what they would do, so they are not sent.

    A server does not show a timer that a routine has set for itself, so `timed` has the steps where the model had one.
    """

    def __init__(
        self,
        database: Database,
        allowed: Container[int] | None,
        after_purge: Container[int],
        left_out: Container[str] = (),
        timed: Container[int] = (),
    ) -> None:
        super().__init__()
        self.options = Options()
        self.left_out, self.timed = left_out, timed
        self.now = START_OF_TIME
        self.events: list[Event] = []
        self.plan_choices: Mapping[str, PlanChoice] = {}
        self.allowed = allowed
        self.after_purge = after_purge
        self.picture = Picture((), {}, {})
        self._database = database
        self._sessions: dict[str, RealSession] = {}

    def session(self, name: str) -> "RealSession":
        if name not in self._sessions:
            self._sessions[name] = RealSession(name, self, self._database.connect(name))
        return self._sessions[name]

    def disconnect(self, name: str) -> None:
        if session := self._sessions.pop(name, None):
            session.connection.close()
            self.settle()

    def timers(self) -> Sequence[Timer]:
        running = {name: standing.timer for name, standing in self.picture.standings.items() if standing.timer}
        every = {**self.picture.idle_timers, **running}
        defaults = {name for name, standing in self.picture.standings.items() if standing.by_default}
        return [Timer(self.now + 1, name, timer, self._pass_time, name in defaults) for name, timer in every.items()]

    def inspect(self) -> NoReturn:
        raise ServerTrouble("A real server's state cannot be read whole.")

    def settle(self) -> None:
        """A picture is not taken in one instant, so it counts as rest only when the next one is the same."""

        def at_rest(before: Picture | None, now: Picture) -> bool:
            return not now.busy or (now == before and len(now.standings) == len(now.busy))

        self._watch(at_rest, "come to rest")

    def _pass_time(self) -> None:
        start = self.picture
        self._watch(lambda _, now: now != start, "fire a timer")
        self.settle()

    def _watch(self, enough: Callable[[Picture | None, Picture], bool], goal: str) -> None:
        start = time.monotonic()
        before = None
        while not enough(before, now := self._look()):
            waited = time.monotonic() - start
            if waited > PATIENCE:
                raise ServerTrouble(f"The server did not {goal} within {PATIENCE:.0f} seconds.")
            if now == before:
                time.sleep(min(0.002 + waited / 4, 0.03))
            before = now
        self.picture = now

    def _look(self) -> Picture:
        connections = {name: session.connection for name, session in self._sessions.items()}
        busy = tuple(name for name, connection in connections.items() if connection.busy())
        idle_timers = {name: timer for name, connection in connections.items() if (timer := connection.idle_timer())}
        standings = dict(self._database.standings(busy)) if busy else {}
        for name, standing in standings.items():
            if self._sessions[name].step in self.timed and standing.timer is None:
                standings[name] = replace(standing, timer="lock_timeout")
        return Picture(busy, standings, idle_timers)


class RealSession:
    def __init__(self, name: str, server: RealServer, connection: Connection) -> None:
        self.name = name
        self.connection = connection
        self.step = 0
        self._server = server

    def execute(self, text: str, step: int) -> Generator[Wait, None, list[Result]]:
        if self._server.allowed is not None and step not in self._server.allowed:
            return [Result(error=Message("ERROR", "", "kept from the server, because the model never ran this step"))]
        if not step and text.removesuffix(";") in self._server.left_out:
            return [Result()]
        if step in self._server.after_purge:
            time.sleep(PURGE)
        self.step = step
        self.connection.send(text)
        self.connection.busy(0.02)
        self._server.settle()
        while standing := self._standing():
            yield self._wait(standing.kind)
        return self.connection.results()

    def in_transaction(self) -> bool:
        return self.connection.in_transaction()

    def _standing(self) -> Standing | None:
        return self._server.picture.standings.get(self.name)

    def _wait(self, kind: Literal["lock", "sleep"]) -> Wait:
        def over() -> bool:
            standing = self._standing()
            return standing is None or standing.kind != kind

        def blockers() -> list[str]:
            standing = self._standing()
            return list(standing.blockers) if standing else []

        return Wait(kind, over, blockers)
