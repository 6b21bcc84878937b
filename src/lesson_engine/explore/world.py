"""One point in one interleaving: the server, and how far each session has got. A move leads to the next point.

A move does exactly what `run` does for the lines that the move reports, which is why a path is always a script.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from lesson_engine.explore.outcomes import DEADLOCK_CODES, SERIALIZATION_CODES, Grain, Seen
from lesson_engine.explore.places import Beginning, Place, retried, seek
from lesson_engine.explore.plans import Plans
from lesson_engine.explore.trails import Trail, TrailingScheduler
from lesson_engine.model.events import Event
from lesson_engine.model.plans import PlanChoice
from lesson_engine.model.searchable import Layers, Searchable, Sight
from lesson_engine.model.server import Result, StopKind
from lesson_engine.records import record
from lesson_engine.script import commands, setup, steps
from lesson_engine.script.items import Command, Item, Script, Statement, is_check
from lesson_engine.script.scheduler import Call, Scheduler
from lesson_engine.sql.errors import Refusal

_VARIABLE = re.compile(r""":(?:['"]|\{\?)?(\w+)""")
_RETRIED_CODES = DEADLOCK_CODES | SERIALIZATION_CODES
_SELDOM_MATTER = frozenset[StopKind](["commit", "table", "sequence"])
_CANNOT_RETRY = "ON_ERROR_STOP ends this session at an error, so it cannot retry; take it out to use retries."


class Move(NamedTuple):
    """`wait` lets time pass for a session that waits. A statement may be sent with another `plan` than its usual."""

    session: str
    kind: Literal["send", "resume", "wait"]
    plan: str | None = None


@record
class Rules:
    """What stays the same throughout a search."""

    script: Script
    grain: Grain
    retries: int
    programs: dict[str, tuple[Item, ...]]
    """The items of each session, with Check last."""
    variables: tuple[str, ...]
    """Every name that the sessions could use as a variable."""
    plans: bool = False

    @classmethod
    def of(cls, script: Script, grain: Grain, retries: int, plans: bool = False) -> "Rules":
        programs: dict[str, list[Item]] = {session: [] for session in sorted(script.sessions, key=is_check)}
        for item in script.items:
            if isinstance(item, Command) and item.name == "retry":
                raise commands.refusal(item, "\\retry records one run; explore the script without it, with retries.")
            # These only describe one order, and the search tries them all.
            if not (isinstance(item, Command) and item.name in commands.SCHEDULING):
                programs[item.session].append(item)
        variables = {name for item in script.items for name in _VARIABLE.findall(item.text)}
        return cls(
            script,
            grain,
            retries,
            {name: tuple(items) for name, items in programs.items()},
            tuple(sorted(variables)),
            plans,
        )


@record
class Transition:
    """What a move did. `after` holds the commands and unsent statements that sessions passed as they became free."""

    move: Move | None
    sent: Statement | None
    after: tuple[Item, ...]
    seen: tuple[Seen | str, ...]
    """A bare name stands for a statement that this session passed over."""
    paused: tuple[tuple[str, commands.Stop], ...] = ()
    timed: bool = False
    events: tuple[Event, ...] = ()
    left_open: tuple[str, ...] = ()
    """At the end of a path, the sessions that sent all their statements and are still in a transaction."""
    sight: Sight = Sight.CONTENT


class Recording(NamedTuple):
    """All of a world but its server, so that a replay has only to run the statements again."""

    places: dict[str, Place]
    trails: dict[str, Trail]
    history: Hashable


@dataclass(slots=True)
class _Everywhere:
    but: frozenset[StopKind]

    def __contains__(self, place: Any) -> bool:
        return place[0] not in self.but


class World:
    def __init__(
        self, rules: Rules, server: Searchable, places: dict[str, Place], numbers: dict[Hashable, int]
    ) -> None:
        self.rules, self.server, self.places = rules, server, places
        self.history: Hashable = 0
        """A number that stands for the moves that have led here."""
        self.plans: Plans | None = None
        self.left_out = _SELDOM_MATTER
        """The kinds of place at which statements do not pause, since nothing has been seen that could tell."""
        self._numbers = numbers
        self._scheduler = TrailingScheduler(server, numbers)
        self._after: list[Item] = []
        self._seen: list[Seen | str] = []

    @classmethod
    def start(cls, rules: Rules, server: Searchable) -> tuple["World", Transition]:
        terminal = setup.set_up(rules.script, Scheduler(server), [])
        server.shelve()
        server.take_sight()
        world = cls(rules, server, {}, {})
        for session in rules.programs:
            world._go_on(session, Place(terminal))
        return world, Transition(None, None, tuple(world._after), tuple(world._seen))

    @property
    def quiet(self) -> bool:
        """Only a quiet world, with no statement suspended, can be copied."""
        return not self._scheduler.calls and self.server.at_rest()

    @property
    def sight(self) -> Sight:
        """The depth that its fingerprint must have, since its suspended statements have already looked there."""
        if not self.server.at_rest():
            return Sight.EVERYTHING
        return max([trail.sight for trail in self._scheduler.trails.values()], default=Sight.CONTENT)

    @property
    def missed_pauses(self) -> frozenset[StopKind]:
        return self.left_out & self.server.lookout.matter if self.rules.grain == "row" else frozenset()

    def copy(self) -> "World":
        twin = World(self.rules, self.server.copy(), self.places.copy(), self._numbers)
        twin.history, twin.plans, twin.left_out = self.history, self.plans, self.left_out
        return twin

    def fingerprint(self, depth: Sight) -> Layers:
        places = tuple([place.fingerprint(self.rules.variables) for place in self.places.values()])
        content, *deeper = self.server.fingerprint(depth)
        if deeper:
            deeper[0] = deeper[0], self._scheduler.order()
        return (places, self._scheduler.content(), content), *deeper

    # --8<-- [start:moves]
    def moves(self) -> list[Move]:
        """A timer that the script set may fire at any wait. A default one, and then Check, only if nobody can move."""
        scheduler, moves, last_resorts = self._scheduler, list[Move](), list[Move]()
        for session, place in self.places.items():
            if is_check(session) and (moves or last_resorts):
                break
            if session not in scheduler.calls:
                moves += [Move(session, "send", plan) for plan in self._plans_of(place)]
            elif scheduler.paused(session):
                moves.append(Move(session, "resume"))
            elif scheduler.timer_could_end(session, defaults=False):
                moves.append(Move(session, "wait"))
            elif scheduler.timer_could_end(session):
                last_resorts.append(Move(session, "wait"))
        if moves or not last_resorts:
            return moves
        first_due = self.server.timers()[0].session
        return [next((move for move in last_resorts if move.session == first_due), last_resorts[0])]

    # --8<-- [end:moves]

    def _plans_of(self, place: Place) -> tuple[str | None, ...]:
        """The usual plan first. There is none for a session that is done."""
        if place.statement is None:
            return ()
        is_free = self.plans and not place.terminal.plan and not is_check(place.statement.session)
        return None, *(self.plans.tried.get(place.statement.number, ()) if self.plans and is_free else ())

    def opens(self, session: str) -> bool:
        """Whether the session's next statement only opens a transaction."""
        place = self.places[session]
        return place.sending is not None and self.server.only_opens(place.terminal.fill(place.sending))

    def apply(self, move: Move) -> Transition:
        scheduler, session = self._scheduler, move.session
        self._after, self._seen = [], []
        was_paused = {name for name in scheduler.calls if scheduler.paused(name) and name != session}
        clock, place = self.server.now, self.places[session]
        sent = place.statement if move.kind == "send" else None
        if sent and self.rules.retries and not place.beginning:
            self.places[session] = replace(place, beginning=Beginning(place.at, place.terminal, place.modes))
        scheduler.history = self.history = self._numbers.setdefault((self.history, move), len(self._numbers) + 1)
        self._run(move)
        while scheduler.ended:
            self._receive(scheduler.ended.popleft())
        paused = tuple(
            [
                (name, call.paused_at)
                for name, call in scheduler.calls.items()
                if call.paused_at and name not in was_paused
            ]
        )
        sight, events = scheduler.take_sight(), tuple(self.server.events)
        self.server.events.clear()
        if self.plans:
            self.plans.note(events)
        timed = move.kind == "wait" or self.server.now != clock
        return Transition(move, sent, tuple(self._after), tuple(self._seen), paused, timed, events, sight=sight)

    def recording(self) -> Recording:
        return Recording(self.places.copy(), self._scheduler.trails.copy(), self.history)

    def replay(self, move: Move, result: Recording) -> None:
        """Make a move whose result is known."""
        self._scheduler.history = None
        self._run(move)
        self._scheduler.take_sight()
        self._scheduler.ended.clear()
        self.server.events.clear()
        self.places, self._scheduler.trails, self.history = result.places.copy(), result.trails.copy(), result.history

    def ending(self) -> Transition:
        """When no move is left: whoever still waits does so for ever, and the rest of its statements are held."""
        after: list[Item] = []
        seen: list[Seen | str] = []
        for session in sorted(self._scheduler.calls):
            place = self.places[session]
            assert place.statement
            seen.append(Seen.of(place.statement, None))
            after += self.rules.programs[session][place.at + 1 :]
        done = (session for session in self.places if session not in self._scheduler.calls)
        left_open = tuple(session for session in done if self.server.session(session).in_transaction())
        return Transition(None, None, tuple(after), tuple(seen), left_open=left_open)

    def _run(self, move: Move) -> None:
        scheduler, session = self._scheduler, move.session
        try:
            if move.kind == "send":
                self._send(self.places[session], move.plan)
            elif move.kind == "resume":
                scheduler.resume(session)
            scheduler.settle()
            while move.kind == "wait" and scheduler.timer_could_end(session) and scheduler.fire_timer():
                scheduler.settle()
        except Refusal as refusal:
            raise self._placed(refusal) from None

    def _send(self, place: Place, plan: str | None) -> None:
        statement, terminal = place.statement, place.terminal
        assert statement
        may_pause = self.rules.grain == "row" and not is_check(statement.session)
        stops = _Everywhere(self.left_out) if may_pause else ()
        sql = steps.query(statement, terminal.fill(statement))
        wanted = plan or terminal.plan
        choice = PlanChoice(wanted) if wanted else self.plans.usual(statement.number) if self.plans else None
        self._scheduler.send(statement.session, sql, statement.number, stops, terminal.habits(statement), choice)

    def _receive(self, call: Call) -> None:
        session, result = call.session, steps.result_of(call)
        place = self.places[session]
        statement, terminal = place.statement, place.terminal
        assert statement
        if self.rules.variables or result.error or statement.prefix is not None or terminal.plan:
            terminal = terminal.copy()
            terminal.receive(statement, result)
        retry = self._is_retried(place, result)
        self._seen.append(Seen.of(statement, result, retried=retry))
        in_transaction = bool(place.beginning) and self.server.session(session).in_transaction()
        if retry and terminal.quit_after is not None:
            raise Refusal(_CANNOT_RETRY, line=statement.line, position=statement.start)
        if retry:
            self._after.append(Command(session, "retry"))
            self._go_on(session, retried(place, statement, in_transaction))
        elif place.first:
            self._go_on(session, replace(place, terminal=terminal, first=place.first[1:]))
        elif in_transaction:
            self._go_on(session, Place(terminal, place.at + 1, beginning=place.beginning, attempts=place.attempts))
        else:
            self._go_on(session, Place(terminal, place.at + 1, modes=self._modes_after(place, statement)))

    def _modes_after(self, place: Place, statement: Statement) -> tuple[Statement, ...]:
        """The statements that a retry of the next transaction would have to send again."""
        if not self.rules.retries or not self.server.has_next_modes(statement.session):
            return ()
        return (*place.modes, statement) if not place.modes or self.opens(statement.session) else place.modes

    def _is_retried(self, place: Place, result: Result) -> bool:
        assert place.statement
        may_retry = place.attempts < self.rules.retries and not is_check(place.statement.session)
        return may_retry and result.error is not None and result.error.code in _RETRIED_CODES

    def _go_on(self, session: str, place: Place) -> None:
        if place.first:
            self.places[session] = place
            return
        self.places[session], passed = seek(self.rules.programs[session], place)
        for item, due in passed:
            self._after.append(item)
            if isinstance(item, Statement):
                unsent_check = due and is_check(session)
                self._seen.append(replace(Seen.of(item, Result()), check="failed") if unsent_check else session)

    def _placed(self, refusal: Refusal) -> Exception:
        call = self._scheduler.current
        if refusal.line is not None or not call:
            return refusal
        place = self.places[call.session]
        assert place.statement
        where = self.rules.script, place.statement, place.terminal.fill(place.statement)
        return steps.Stopped(steps.refused_in_statement(*where, refusal.message, refusal.position))
