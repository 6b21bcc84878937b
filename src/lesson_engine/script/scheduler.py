"""Runs the statements that sessions have sent, and moves the virtual clock. Nothing else resumes a statement.

A real server gives each connection a process, and leaves it to the operating system to say who runs next. Here each
statement is a generator, and there are three rules, so that a script always gives the same result:

1. A statement runs for one *stretch*: until it ends, waits, or reaches a place where it was told to pause.
2. Then each waiter whose wait is over runs for a stretch, in the order in which they began to wait.
3. Time passes only when nothing can run, and then straight to the next timer.

Say that all are in transactions, A has locked a row, and C has a lock_timeout of one second.

    sent        stretches                          waiting     clock
    B: UPDATE   B runs, and waits                  B           0 s
    C: UPDATE   C runs, and waits                  B, C        0 s
    A: COMMIT   A ends; B ends; C waits, for B     C           0 s
    (nothing)   C's timer fires; C ends in 55P03               1 s

The scheduler knows nothing of locks. A wait is only a question that it keeps asking: are you over?
"""

from collections import deque
from collections.abc import Callable, Container, Generator
from dataclasses import dataclass, field
from typing import Concatenate, ParamSpec

from lesson_engine.model.events import Event, LockRequest, RowRechecked, Target
from lesson_engine.model.plans import PlanChoice
from lesson_engine.model.server import PLACES, Result, Server, StopKind, Wait
from lesson_engine.script.commands import Stop
from lesson_engine.script.psql import PLAIN, Habits, exchange
from lesson_engine.script.transcript import Ended, Paused, Race, Rested, Resumed, Sent, TimePassed, Woke
from lesson_engine.sql.errors import Refusal

P = ParamSpec("P")
_NONE_PASSED: dict[str, int] = dict.fromkeys([*PLACES.values(), "wake"], 0)


@dataclass(slots=True, eq=False)
class Call:
    """One query string on its way through the server."""

    session: str
    step: int
    statement: Generator[Wait, None, list[Result]]
    stops: Container[Stop]
    plan: PlanChoice | None = None
    wait: Wait | None = None
    paused_at: Stop | None = None
    passed: dict[str, int] = field(default_factory=_NONE_PASSED.copy)
    """How many places of each kind it has come to."""
    rested: bool = False
    """Whether everything came to rest during its present wait. A wait that ends sooner is no news to a reader."""
    blocked_by: tuple[str, ...] | None = None
    """Whom it first came to rest behind."""
    wanted: Target | None = None
    """What it last waited for, if events are recorded."""
    results: list[Result] | None = None

    def blockers(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.wait.blockers()))) if self.wait else ()


class Scheduler:
    def __init__(self, server: Server, *, record: bool = False) -> None:
        self.server = server
        self.record = record
        self.calls: dict[str, Call] = {}
        """The unfinished call of each busy session, in the order in which their present waits began."""
        self.ended: deque[Call] = deque()
        """Finished calls, for the caller to take."""
        self.current: Call | None = None
        """The call that ran last, and so the one that raised a refusal."""
        self.ready: deque[Call] = deque()
        """Waiters whose wait is over, and whose turn has not come yet."""

    # --8<-- [start:send]
    def send(
        self,
        session: str,
        text: str,
        step: int,
        stops: Container[Stop] = (),
        habits: Habits = PLAIN,
        plan: PlanChoice | None = None,
    ) -> Call:
        """Run the text, and whatever it frees, as far as they can go with no time passing."""
        call = self.calls[session] = Call(
            session, step, exchange(self.server, session, text, step, habits), stops, plan
        )
        if plan:
            self.server.plan_choices = {**self.server.plan_choices, session: plan}
        self._note(Sent, call)
        self.run_stretch(call)
        self._run_ready()
        return call

    # --8<-- [end:send]

    def resume(self, session: str) -> None:
        call = self.calls[session]
        call.paused_at = None
        self._note(Resumed, call)
        self.run_stretch(call)
        self._run_ready()

    def settle(self) -> None:
        """Let every sleep run to its end, and fire the timers that fall due on the way."""
        while self.calls and (timers := self.server.timers()):
            sleeping = any(call.wait and call.wait.kind == "sleep" for call in self.calls.values())
            if not sleeping and timers[0].at > self.server.now:
                break
            self.fire_timer()

    def timer_could_end(self, session: str, *, defaults: bool = True) -> bool:
        """Whether the session waits, and it or any session that it waits behind has a timer running."""
        if not self.waiting(session) or not (timers := self.server.timers()):
            return False
        involved = self._with_its_blockers(session)
        return any(timer.session in involved and (defaults or not timer.by_default) for timer in timers)

    def _with_its_blockers(self, session: str) -> set[str]:
        """The session, those that it waits for, those that they wait for, and so on."""
        found, unvisited = {session}, [session]
        while unvisited:
            if call := self.calls.get(unvisited.pop()):
                unvisited += set(call.blockers()) - found
                found.update(unvisited)
        return found

    # --8<-- [start:timer]
    def fire_timer(self, before: int | None = None) -> bool:
        """Rule 3: move the clock to the earliest timer and fire it, unless there is none before that instant."""
        timers = self.server.timers()
        if not timers or (before is not None and timers[0].at >= before):
            return False
        timer = timers[0]
        self.report_rest()
        passed = max(timer.at - self.server.now, 0)
        self.server.now += passed
        if self.record:
            step = call.step if (call := self.calls.get(timer.session)) else 0
            self.server.events.append(TimePassed(timer.session, step, passed, timer.name))
        timer.fire()
        self._run_ready()
        return True

    # --8<-- [end:timer]

    def waiting(self, session: str) -> bool:
        return session in self.calls and self.calls[session].wait is not None

    def paused(self, session: str) -> bool:
        return session in self.calls and self.calls[session].paused_at is not None

    def report_rest(self) -> None:
        """Say whom each new wait is behind, now that nothing can run."""
        if not self.record:
            return
        for call in self.calls.values():
            if call.wait and call.wait.kind == "lock" and not call.rested:
                call.rested, blockers = True, call.blockers()
                if call.blocked_by is None:
                    call.blocked_by = blockers
                self._note(Rested, call, blockers)

    # --8<-- [start:stretch]
    def run_stretch(self, call: Call) -> None:
        """Rule 1: run the statement until it ends, waits or pauses."""
        self.current = call
        call.wait, call.rested, call.wanted = None, False, None
        reported = len(self.server.events)
        try:
            wait = next(call.statement)
            while wait.kind == "pause":  # It has come to a lock, and offers to stop.
                if self._pauses(call, PLACES[wait]):
                    return
                wait = next(call.statement)
        except StopIteration as end:
            self._finish(call, end.value)
        except RecursionError:
            raise Refusal("The statement is nested too deeply for the model.") from None
        else:
            self._join_the_waiters(call, wait, reported)

    # --8<-- [end:stretch]

    def _finish(self, call: Call, results: list[Result]) -> None:
        call.results = results
        del self.calls[call.session]
        if call.plan:
            self.server.plan_choices = {name: one.plan for name, one in self.calls.items() if one.plan}
        self.ended.append(call)
        self._note(Ended, call, self.server.session(call.session).in_transaction())

    def _join_the_waiters(self, call: Call, wait: Wait, reported: int) -> None:
        call.wait = wait
        self.calls[call.session] = self.calls.pop(call.session)  # To the back of the line.
        for event in self.server.events[reported:] if self.record else ():
            if isinstance(event, LockRequest) and event.outcome == "waiting" and event.session == call.session:
                call.wanted = event.target

    def _pauses(self, call: Call, at: StopKind) -> bool:
        """Count this place, and stop at it if the call was told to."""
        call.passed[at] += 1
        place = at, call.passed[at]
        if place not in call.stops:
            return False
        call.wait, call.paused_at = None, place
        self._note(Paused, call, *place)
        return True

    # --8<-- [start:wake]
    def _run_ready(self) -> None:
        """Rule 2: give each freed waiter its stretch, which may free others."""
        contested: set[Target] = set()
        while call := self._next_freed():
            was_for_a_lock = call.wait is not None and call.wait.kind == "lock"
            if was_for_a_lock and call.rested:
                self._note(Woke, call)
            if was_for_a_lock and self._pauses(call, "wake"):
                continue
            reported, row = len(self.server.events), call.wanted
            self.run_stretch(call)
            if row and row not in contested and self._note_race_for_row(call, row, reported):
                contested.add(row)

    def _next_freed(self) -> Call | None:
        freed = [call for call in self.calls.values() if call.wait and call not in self.ready and call.wait.over()]
        self.ready += freed
        self.note_freed(freed)
        return self.ready.popleft() if self.ready else None

    # --8<-- [end:wake]

    # A real server follows no rule 2, so the record says where it could have gone another way.

    def note_freed(self, freed: list[Call]) -> None:
        racing = [call for call in self.ready if call.rested]
        if len(racing) > 1 and racing[-1] in freed:
            self._note(Race, racing[0], tuple(call.session for call in racing))

    def _note_race_for_row(self, first: Call, row: Target, reported: int) -> bool:
        """A waiter that finds its row changed gives up its place, and races the queue behind it for the new version."""
        events = self.server.events
        if not any(isinstance(event, RowRechecked) for event in events[reported:]):
            return False
        queue = [call.session for call in self.calls.values() if call is not first and call.wanted == row and call.wait]
        is_noted = reported > 0 and isinstance(events[reported - 1], Race)
        if queue and not is_noted:
            events.insert(reported, Race(first.session, first.step, (first.session, *queue)))
        return bool(queue)

    def _note(
        self, kind: Callable[Concatenate[str, int, P], Event], call: Call, *details: P.args, **named: P.kwargs
    ) -> None:
        if self.record:
            self.server.events.append(kind(call.session, call.step, *details, **named))
