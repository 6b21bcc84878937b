"""Runs the statements that sessions have sent, and moves the virtual clock. Nothing else resumes a statement.

A statement runs until it ends or waits. Waiters that one event frees run in the order in which they began to wait.
Time passes only when nothing can run, and then straight to the next timer.
"""

from collections import deque
from collections.abc import Container, Generator
from dataclasses import dataclass, field

from lesson_engine.model.events import Event, LockRequest, RowRechecked, Target
from lesson_engine.model.server import Result, Server, Wait
from lesson_engine.script.commands import Stop
from lesson_engine.script.psql import PLAIN, Habits, exchange
from lesson_engine.script.transcript import Ended, Paused, Race, Rested, Resumed, Sent, TimePassed, Woke
from lesson_engine.sql.errors import Refusal


@dataclass(slots=True, eq=False)
class Call:
    """One query string on its way through the server."""

    session: str
    step: int
    statement: Generator[Wait, None, list[Result]]
    stops: Container[Stop]
    wait: Wait | None = None
    paused_at: Stop | None = None
    passed: dict[str, int] = field(default_factory=lambda: {"lock": 0, "wake": 0})
    rested: bool = False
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

    def send(self, session: str, text: str, step: int, stops: Container[Stop] = (), habits: Habits = PLAIN) -> Call:
        """Run the text, and whatever it frees, as far as they can go with no time passing."""
        call = self.calls[session] = Call(session, step, exchange(self.server, session, text, step, habits), stops)
        self._note(Sent, call)
        self.run_stretch(call)
        self._run_ready()
        return call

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
        chain, unvisited = {session}, [session]
        while unvisited:
            if call := self.calls.get(unvisited.pop()):
                unvisited += set(call.blockers()) - chain
                chain.update(unvisited)
        return any(timer.session in chain and (defaults or not timer.by_default) for timer in timers)

    def fire_timer(self, before: int | None = None) -> bool:
        """Move the clock to the earliest timer and fire it, unless there is none before that instant."""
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

    def _run_ready(self) -> None:
        contested: set[Target | None] = set()
        while self.calls:
            self._collect_freed()
            if not self.ready:
                return
            call = self.ready.popleft()
            assert call.wait
            start, wanted = len(self.server.events), call.wanted
            if call.wait.kind == "lock":
                if call.rested:
                    self._note(Woke, call)
                if self._stops(call, ("wake", call.passed["wake"] + 1)):
                    continue
            self.run_stretch(call)
            if wanted and wanted not in contested and self._note_race_for_row(call, wanted, start):
                contested.add(wanted)

    def _note_race_for_row(self, first: Call, row: Target, start: int) -> bool:
        """A waiter that finds its row changed gives up its place, and races the queue behind it for the new version."""
        events = self.server.events
        if not any(isinstance(event, RowRechecked) for event in events[start:]):
            return False
        queue = [call.session for call in self.calls.values() if call is not first and call.wanted == row and call.wait]
        if not queue or (start and isinstance(events[start - 1], Race)):
            return bool(queue)
        events.insert(start, Race(first.session, first.step, (first.session, *queue)))
        return True

    def _collect_freed(self) -> None:
        freed = [call for call in self.calls.values() if call.wait and call not in self.ready and call.wait.over()]
        self.ready += freed
        if freed and self.record:
            racing = [call for call in self.ready if call.rested]
            if len(racing) > 1 and racing[-1] in freed:
                self._note(Race, racing[0], tuple(call.session for call in racing))

    def run_stretch(self, call: Call) -> None:
        self.current = call
        call.wait, call.rested, call.wanted = None, False, None
        start = len(self.server.events)
        try:
            while (wait := next(call.statement)).kind == "pause":
                if self._stops(call, ("lock", call.passed["lock"] + 1)):
                    return
        except StopIteration as end:
            call.results = end.value
            del self.calls[call.session]
            self.ended.append(call)
            self._note(Ended, call, self.server.session(call.session).in_transaction())
        except RecursionError:
            raise Refusal("The statement is nested too deeply for the model.") from None
        else:
            call.wait = wait
            for event in self.server.events[start:] if self.record else ():
                if isinstance(event, LockRequest) and event.outcome == "waiting" and event.session == call.session:
                    call.wanted = event.target
            self.calls[call.session] = self.calls.pop(call.session)

    def _stops(self, call: Call, place: Stop) -> bool:
        call.passed[place[0]] = place[1]
        if place not in call.stops:
            return False
        call.wait, call.paused_at = None, place
        self._note(Paused, call, *place)
        return True

    def _note(self, kind: type[Event], call: Call, *details: object) -> None:
        if self.record:
            self.server.events.append(kind(call.session, call.step, *details))
