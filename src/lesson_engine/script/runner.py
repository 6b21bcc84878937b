"""Plays a script from top to bottom, as one person typing into a terminal for each session, and keeps the record.

What is typed for a busy session queues up behind its statement. Everything that can run does so before the next step.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, cast

from lesson_engine.garbage import collecting_seldom
from lesson_engine.model.events import Event
from lesson_engine.model.searchable import Searchable
from lesson_engine.model.server import Options, Result, Server
from lesson_engine.model.state import State
from lesson_engine.script import setup, steps
from lesson_engine.script.client import Client
from lesson_engine.script.items import Command, Item, Script, Statement, is_check
from lesson_engine.script.notes import notes, opaque_objects
from lesson_engine.script.reader import read_script
from lesson_engine.script.scheduler import Call, Scheduler
from lesson_engine.script.source import normalise
from lesson_engine.script.transcript import (
    CommandRan,
    Dialect,
    Frame,
    Held,
    NotSent,
    Refused,
    SetupStatement,
    Step,
    Transcript,
    WaitsForever,
)
from lesson_engine.sql.errors import Refusal

Watcher = Callable[["Run", int], State | None]
"""Called with the number of each frame as it is reached. What it returns is the frame's state."""


def run_script(
    text: str, dialect: Dialect = "postgres", states: bool = False, *, finish: bool = True, schema: str = ""
) -> Transcript:
    """Run a script on a fresh database. A script that cannot run gives a transcript that is `refused`.

    With `states`, each frame holds a picture of the server. Without `finish`, the text is a script still being typed:
    no time passes at its end, and an \\if may be left open. `schema` runs before set-up, on its own connection.
    """
    return watched_run(text, dialect, _picture if states else None, finish=finish, schema=schema)


@collecting_seldom()
def watched_run(text: str, dialect: Dialect, watch: Watcher | None, *, finish: bool, schema: str) -> Transcript:
    shown = ""
    try:
        shown = normalise(text)
        script = read_script(shown, dialect, finished=finish, schema=schema)
        server, opaque = setup.start(script, Options(pauses=script.uses("pause")))
    except Refusal as refusal:
        return Transcript(shown, dialect, refused=steps.refused_in_script(refusal, shown))
    except steps.Stopped as stopped:
        return Transcript(shown, dialect, refused=stopped.refused, schema=schema)
    return Run(script, server, watch, opaque).play(finish)


def play(script: Script, server: Server, *, states: bool = False, finish: bool = True) -> Transcript:
    """The server holds the script's schema already."""
    return Run(script, server, _picture if states else None, ()).play(finish)


def _picture(run: "Run", frame: int) -> State:
    return run.server.inspect()


@dataclass(slots=True)
class _Client(Client):
    typed: deque[Item] = field(default_factory=deque)
    last_step: int = 0


@dataclass(slots=True)
class _Progress:
    statement: Statement
    held: bool = False
    skipped: bool = False
    due: bool = True
    """False in a branch that was not taken. A Check that is due and cannot be sent has failed."""
    sql: str | None = None
    call: Call | None = None
    result: Result | None = None
    ended_after: int | None = None


class Run:
    def __init__(
        self, script: Script, server: Server, watch: Watcher | None, opaque_in_schema: Sequence[SetupStatement]
    ) -> None:
        self.script = script
        self.server = server
        self.watch = watch
        self.opaque_in_schema = opaque_in_schema
        self.scheduler = Scheduler(server, record=True)
        self.setup: list[SetupStatement] = []
        self.clients: dict[str, _Client] = {}
        self.backlog: dict[str, _Client] = {}
        """The clients that have something typed and not yet run."""
        self.progress: dict[int, _Progress] = {}
        self.frames: list[Frame] = []
        self.last_sent = 0
        self.items_typed = 0
        self.frames_before = 0
        """Those of the run that this one is a copy of."""

    def copy(self) -> "Run | None":
        """For a watcher. The copy plays on as this one will, but has no record of the past.

        None unless all that was typed has ended, since a suspended statement cannot be copied.
        """
        server = cast(Searchable, self.server)
        if self.scheduler.calls or not server.at_rest() or (self.frames and self.frames[-1].kind in ("time", "resume")):
            return None
        twin = Run(self.script, server.copy(), None, ())
        twin.server.events.clear()
        twin.clients = {name: replace(client.copy(), typed=deque()) for name, client in self.clients.items()}
        twin.last_sent, twin.items_typed = self.last_sent, self.items_typed
        twin.frames_before = self.frames_before + len(self.frames)
        return twin

    def play(self, finish: bool) -> Transcript:
        refused = None
        try:
            terminal = setup.set_up(self.script, self.scheduler, self.setup)
            at_begin = terminal if self.script.uses("retry") else None
            self.clients = {name: _Client(terminal.copy(), at_begin) for name in self.script.sessions}
            self._frame("setup")
            self.play_on(finish)
        except steps.Stopped as stopped:
            refused = stopped.refused
            self.server.events.clear()
        except Refusal as refusal:
            refused = self._place(refusal)
        return self._transcript(refused, finish and not refused)

    def play_on(self, finish: bool) -> None:
        for item in self.script.items[self.items_typed :]:
            self.items_typed += 1
            self._type(item)
        if finish:
            self._finish()

    def _type(self, item: Item) -> None:
        session, client = item.session, self.clients[item.session]
        match item:
            case Command(name="resume"):
                self._resume(session)
            case Command(name="wait"):
                self._pass_time(session)
            case Command():
                self._queue(client, item)
            case Statement():
                if client.terminal.active or client.typed:
                    self._free(session)
                progress = self.progress[item.number] = _Progress(item)
                if (call := self.scheduler.calls.get(session)) and not _needs_no_result(client, item):
                    progress.held, self.last_sent = True, item.number
                    self.server.events.append(Held(session, item.number, call.step))
                self._queue(client, item)
                self._frame("step")

    def _queue(self, client: _Client, item: Item) -> None:
        if _needs_no_result(client, item):
            self._carry_out(client, item)
        else:
            client.typed.append(item)
            self.backlog[item.session] = client
            self._come_to_rest()

    def _come_to_rest(self) -> None:
        """Run all that can run. Of what was held for sessions that are free again, the earliest typed goes first."""
        while True:
            self.scheduler.settle()
            self.scheduler.report_rest()
            self._take_results()
            free = [client for name, client in self.backlog.items() if name not in self.scheduler.calls]
            if not free:
                return
            client = min(free, key=lambda client: client.typed[0].start)
            item = client.typed.popleft()
            if not client.typed:
                del self.backlog[item.session]
            self._carry_out(client, item)

    def _carry_out(self, client: _Client, item: Item) -> None:
        if isinstance(item, Command):
            self._command(client, item)
        elif reason := client.terminal.withholds(item):
            client.pass_over(item)
            progress = self.progress[item.number]
            progress.skipped, progress.due = True, client.terminal.active
            self.server.events.append(NotSent(item.session, item.number, reason))
        else:
            self._send(client, item)

    def _send(self, client: _Client, statement: Statement) -> None:
        progress = self.progress[statement.number]
        progress.sql = client.terminal.fill(statement)
        if statement.references:
            self._keep_output(progress.sql, statement.line)
        client.last_step, self.last_sent = statement.number, max(self.last_sent, statement.number)
        progress.call = client.send(self.scheduler, statement, progress.sql, statement.number)

    def _command(self, client: _Client, command: Command) -> None:
        was_active = client.terminal.active
        output = client.run(command)
        if output:
            self._keep_output(output, command.line)
        taken = client.terminal.active if command.name in ("if", "elif", "else") else None
        if was_active or client.terminal.active or taken is not None:
            ran = CommandRan(command.session, client.last_step, command.text, command.line, output, taken)
            self.server.events.append(ran)

    def _keep_output(self, text: str, line: int) -> None:
        try:
            self.server.keep_output([text])
        except Refusal as refusal:
            raise Refusal(refusal.message, line=line) from None

    def _take_results(self) -> None:
        while self.scheduler.ended:
            call = self.scheduler.ended.popleft()
            progress = self.progress[call.step]
            statement = progress.statement
            progress.call, progress.result, progress.ended_after = call, steps.result_of(call), self.last_sent
            if complaint := self.clients[call.session].terminal.receive(statement, progress.result):
                ran = CommandRan(call.session, call.step, statement.terminator, statement.end_line, complaint)
                self.server.events.append(ran)
            if call.plan and call.plan.wanted not in call.plan.offered:
                others = f"Its others are: {', '.join(call.plan.offered)}." if call.plan.offered else "It has no other."
                complaint = f"Step {call.step} ran with its usual plan. {others}"
                ran = CommandRan(call.session, call.step, f"\\plan {call.plan.wanted}", statement.line, complaint)
                self.server.events.append(ran)

    def _resume(self, session: str) -> bool:
        if not self.scheduler.paused(session):
            return False
        self.scheduler.resume(session)
        self._come_to_rest()
        self._frame("resume")
        return True

    def _pass_time(self, session: str, *, defaults: bool = True) -> bool:
        passed = False
        while self.scheduler.timer_could_end(session, defaults=defaults) and self.scheduler.fire_timer():
            self._come_to_rest()
            passed = True
        if passed:
            self._frame("time")
        return passed

    def _free(self, session: str) -> bool:
        """Do what can be done to end the session's statement, short of sending steps. Returns whether anything was."""
        moved = False
        while self._resume(session) or self._pass_time(session, defaults=False):
            moved = True
        return moved

    def _finish(self) -> None:
        calls = self.scheduler.calls
        while any(map(self._resume, list(calls))) or any(map(self._pass_time, list(calls))):
            pass
        for call in sorted(calls.values(), key=lambda call: call.step):
            self.server.events.append(WaitsForever(call.session, call.step, call.blockers()))

    def _frame(self, kind: Literal["setup", "step", "time", "resume"]) -> None:
        self.frames.append(frame := Frame(kind, len(self.progress), len(self.server.events), None))
        if self.watch and (state := self.watch(self, self.frames_before + len(self.frames) - 1)):
            self.frames[-1] = replace(frame, state=state)

    def _place(self, refusal: Refusal) -> Refused:
        """Say where the refusal arose, and drop its step and any after it from the record."""
        call = self.scheduler.current
        if refusal.line is not None or call is None:
            refused = steps.refused_in_script(refusal, self.script.text)
            unsent = [n for n, at in self.progress.items() if not (at.sql or at.held or at.skipped)]
            dropped = min(unsent, default=None)
        else:
            progress, dropped = self.progress[call.step], call.step
            where = self.script, progress.statement, progress.sql or ""
            refused = steps.refused_in_statement(*where, refusal.message, refusal.position)
        self._take_results()
        if dropped is not None:
            self.progress = {number: at for number, at in self.progress.items() if number < dropped}
            self.frames = [frame for frame in self.frames if frame.step < dropped]
            del self.server.events[self.frames[-1].end :]
        return refused

    def _transcript(self, refused: Refused | None, finished: bool) -> Transcript:
        timeline = tuple(self.server.events)
        events: defaultdict[int, list[Event]] = defaultdict(list)
        for event in timeline:
            events[event.step].append(event)
        if self.frames:
            last = self.frames.pop()
            self.frames.append(Frame(last.kind, last.step, len(timeline), last.state))
        failed = [at.statement for at in self.progress.values() if at.result and at.result.error]
        opaque = (*self.opaque_in_schema, *(statement for statement in self.setup if statement.is_opaque))
        return Transcript(
            self.script.text,
            self.script.dialect,
            self.script.sessions,
            tuple(self.setup),
            tuple(_step(progress, tuple(events[number]), finished) for number, progress in self.progress.items()),
            timeline,
            tuple(self.frames),
            refused,
            (*notes(self.script, failed, refused), *opaque_objects(opaque)),
            self.script.claims if finished else (),
            self.script.schema,
            opaque,
        )


def _needs_no_result(client: _Client, item: Item) -> bool:
    """Leaving a branch, and all inside one that is not taken, does not depend on how a running statement ends."""
    leaves = isinstance(item, Command) and item.name in ("elif", "else", "endif")
    return not client.typed and (leaves or not client.terminal.active)


def _step(progress: _Progress, events: tuple[Event, ...], finished: bool) -> Step:
    statement, call, result = progress.statement, progress.call, progress.result
    status: Literal["ended", "waiting", "held", "not sent"]
    status = "ended" if result else "waiting" if call else "not sent" if progress.skipped else "held"
    judged = is_check(statement.session) and progress.due and (finished or result is not None)
    return Step(
        number=statement.number,
        session=statement.session,
        text=statement.text,
        line=statement.line,
        end_line=statement.end_line,
        start=statement.start,
        end=statement.end,
        terminator=statement.terminator,
        sql=progress.sql,
        status=status,
        held=progress.held,
        result=result,
        ended_after=progress.ended_after,
        blocked_by=(call.blocked_by or ()) if call else (),
        check=steps.verdict(result) if judged else None,
        events=events,
        plan=call.plan.wanted if call and call.plan else None,
    )
