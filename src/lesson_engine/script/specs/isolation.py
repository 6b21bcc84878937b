"""Runs a .spec file and prints what PostgreSQL's isolationtester would.

The real tool reports a step when it next looks at it, not when it ends, so this one looks in the same order. Each look
at a blocked step takes it 10 ms, and the virtual clock is charged the same, so short timers fire when they would.
Connections last for the whole spec, as the tool's do: a setting made in one permutation is there in the next.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Literal, cast

from lesson_engine import dialects
from lesson_engine.model.searchable import Searchable
from lesson_engine.model.server import PREPARED, START_OF_TIME, Message, Options, Result
from lesson_engine.script.scheduler import Call, Scheduler
from lesson_engine.script.specs.shortcuts import SawIds, Shortcuts
from lesson_engine.script.specs.spec import Block, Entry, Spec, read_spec
from lesson_engine.script.steps import SETUP_SESSION
from lesson_engine.sql.errors import Refusal

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.server import Server as PostgresServer

_LOOK_MICROSECONDS = 10_000
_PATIENCE_SECONDS = 360
"""How long the tool waits for a step before it cancels it."""

_NUMBER = re.compile(r"(?![eE])[0-9.eE -]*[0-9]")
_READS_CLOCK = re.compile(
    r"\b(now|today|tomorrow|yesterday|age|timeofday|\w+_timestamp|current_(date|time)|localtime\w*|uuidv7"
    r"|transaction_timeout|idle_\w+)\b",
    re.IGNORECASE,
)

_Action = Entry | Literal["setup", "teardown"]


def run_spec(text: str, *, shortcuts: bool = True) -> Iterator[str]:
    """The output, a permutation at a time. Raises a `Refusal`, with its line, after what was printed before it."""
    spec = read_spec(text)
    sql = "\n".join(block.sql for block in spec.blocks())
    return _output(spec, timeless=not _READS_CLOCK.search(sql), shortcuts=shortcuts)


def _output(spec: Spec, *, timeless: bool, shortcuts: bool) -> Iterator[str]:
    """If a step turns out to need the true ids, the run starts again without shortcuts. What was printed stands."""
    printed = 0
    try:
        for piece in _Tester(spec, timeless).run(shortcuts):
            printed += 1
            yield piece
    except SawIds:
        yield from islice(_Tester(spec, timeless).run(use_shortcuts=False), printed, None)


@dataclass(slots=True, eq=False)
class _Launched:
    """A step that was sent and has not been reported as complete."""

    entry: Entry
    call: Call
    notices_before: Counter[str]
    parsed: int = 0
    """How many of its results have had their notices printed."""
    heard: int = 0
    """How many notices were printed while it waited."""


class _Tester:
    def __init__(self, spec: Spec, timeless: bool) -> None:
        self.spec = spec
        self.timeless = timeless
        """Whether the clock matters only during a wait. It is then set back afterwards, so that states recur."""
        self.server = dialects.start("postgres", Options(record=False, typed_by_hand=False))
        self.scheduler = Scheduler(self.server)
        self.output: list[str] = []
        self.active: dict[str, _Launched] = {}
        self.waiting: list[_Launched] = []
        self.notices: Counter[str] = Counter()
        self.blocks: dict[str, Block] = {}
        """What each connection sent last."""
        self.pids: dict[str, str | None] = {}

    def run(self, use_shortcuts: bool) -> Iterator[str]:
        unused = "".join(f"unused step name: {name}\n" for name in self.spec.unused_steps())
        yield f"{unused}Parsed test spec with {len(self.spec.sessions)} sessions\n"
        try:
            self.server.session(SETUP_SESSION)
            for session in self.spec.sessions:
                self._connect(session.name)
            shortcuts: Shortcuts[_Action] = Shortcuts(self, use_shortcuts)
            for entries in self.spec.permutations():
                self.output.append(f"\nstarting permutation: {' '.join(entry.step.name for entry in entries)}\n")
                shortcuts.perform(("setup", *entries, "teardown"))
                yield "".join(self.output)
                self.output.clear()
        except Refusal as refusal:
            yield "".join(self.output)
            if refusal.line is None and (call := self.scheduler.current):
                block = self.blocks[call.session]
                refusal.line = block.line + block.sql.count("\n", 0, refusal.position or 0)
            raise

    def _connect(self, session: str) -> None:
        name = session.replace("'", "''")
        sql = f"SET application_name = '/{name}'; SELECT pg_backend_pid()"
        rows = self._complete(session, Block(sql, 1))[-1].rows
        assert rows
        self.pids[session] = rows[0][0]

    def adopt(self, server: Searchable) -> None:
        self.server, self.scheduler = server, Scheduler(server)

    def perform(self, action: _Action) -> bool:
        match action:
            case "setup":
                self._set_up()
            case "teardown":
                self._tear_down()
            case Entry():
                self._launch(action)
        self.scheduler.ended.clear()
        if self.timeless and not self.active:
            self.server.now = START_OF_TIME
        return not self.active and self.server.at_rest()

    def _set_up(self) -> None:
        self.server.reset_meter()
        for block in self.spec.setups:
            self._fixture(SETUP_SESSION, block, must_succeed=True)
        for session in self.spec.sessions:
            self._fixture(session.name, session.setup, must_succeed=True)

    def _tear_down(self) -> None:
        self._look_at_waiting(patiently=True)
        if self.waiting:
            raise self._mutual_markers(self.waiting[0])
        for session in self.spec.sessions:
            self._fixture(session.name, session.teardown, must_succeed=False)
        self._fixture(SETUP_SESSION, self.spec.teardown, must_succeed=False)

    def _fixture(self, session: str, block: Block | None, must_succeed: bool) -> None:
        """Set-up or teardown. Only its last result is printed, and the control connection's notices are dropped."""
        if block is None or not (results := self._complete(session, block)):
            return
        if session != SETUP_SESSION:
            for result in results:
                self._print_notices(session, result.notices)
        if (error := results[-1].error) and must_succeed:
            line = block.line + block.sql.count("\n", 0, error.position or 0)
            raise Refusal(f"Set-up failed: {error.message}", line=line)
        self.output += _table(results[-1])

    def _complete(self, session: str, block: Block) -> list[Result]:
        call = self._send(session, block)
        while call.results is None:
            if not self.scheduler.fire_timer():
                raise Refusal(f"This block waits for ever, on {', '.join(call.blockers())}.", line=block.line)
        return call.results

    def _send(self, session: str, block: Block) -> Call:
        self.blocks[session] = block
        return self.scheduler.send(session, block.sql, 0)

    def _launch(self, entry: Entry) -> None:
        step = entry.step
        while earlier := self.active.get(step.session):
            if self._look(earlier, patiently=True):
                self.waiting.remove(earlier)
            printed = len(self.output)
            self._look_at_waiting(patiently=False)
            stalled = step.session in self.active and printed == len(self.output)
            if stalled and not self.scheduler.fire_timer():
                raise self._mutual_markers(earlier)
        launched = _Launched(entry, self._send(step.session, step.block), self.notices.copy())
        self.active[step.session] = launched
        complete = not entry.starred and self._look(launched, patiently=False, first=True)
        if not complete:
            self.output.append(f"step {step.name}: {step.block.sql} <waiting ...>\n")
        self._look_at_waiting(patiently=False)
        if not complete:
            self.waiting.append(launched)

    def _look_at_waiting(self, patiently: bool) -> None:
        """One pass in the order of launching, and more while a report may have satisfied a marker."""
        while self.waiting:
            before = len(self.waiting), self.notices.total()
            self.waiting = [launched for launched in self.waiting if not self._look(launched, patiently)]
            marked = any(launched.entry.markers or launched.entry.starred for launched in self.waiting)
            if not marked or before == (len(self.waiting), self.notices.total()):
                return

    def _look(self, launched: _Launched, patiently: bool, first: bool = False) -> bool:
        """Report the step if it is complete. Unless `patiently`, a wait for a lock is not waited out."""
        call, step = launched.call, launched.entry.step
        if call.results is None:
            self._await(call, step.name, patiently)
        if call.results is None:
            notices = cast("PostgresServer", self.server).backends[call.session].notices  # Each is sent at once.
            self._print_notices(call.session, notices[launched.heard :])
            launched.heard = len(notices)
            return False
        self._parse_up_to(launched, 0)
        if self._held_by_marker(launched):
            return False
        self.output.append(f"step {step.name}: {step.block.sql if first else '<... completed>'}\n")
        for index, result in enumerate(call.results):
            self._parse_up_to(launched, index)
            self.output += [f"{error.severity}:  {error.message}\n"] if (error := result.error) else _table(result)
        for one in call.results[-1].notifications if call.results else ():
            self.output.append(
                f'{step.session}: NOTIFY "{one.channel}" with payload "{one.payload}" from {one.sender}\n'
            )
        del self.active[step.session]
        return True

    def _parse_up_to(self, launched: _Launched, index: int) -> None:
        """libpq prints a notice as it parses it, and parses on past a result until the next one begins."""
        results = launched.call.results or []
        end = index + 2 if index + 1 < len(results) and results[index + 1].columns is None else index + 1
        for result in results[launched.parsed : end]:
            self._print_notices(launched.call.session, result.notices[launched.heard :])
            launched.heard = max(launched.heard - len(result.notices), 0)
        launched.parsed = max(launched.parsed, end)

    def _await(self, call: Call, name: str, patiently: bool) -> None:
        give_up = self.server.now + _PATIENCE_SECONDS * 1_000_000
        while call.wait and (patiently or not _is_seen_waiting(call)):
            if not self.scheduler.fire_timer(before=give_up):
                self.server.now = give_up
                self.output.append(f"isolationtester: canceling step {name} after {_PATIENCE_SECONDS} seconds\n")
                self._complete(SETUP_SESSION, Block(f"SELECT pg_cancel_backend({self.pids[call.session]})", 1))
                return
        looked = self.server.now + _LOOK_MICROSECONDS
        while call.wait and self.scheduler.fire_timer(before=looked):
            pass
        if call.wait:
            self.server.now = looked

    def _held_by_marker(self, launched: _Launched) -> bool:
        for marker in launched.entry.markers:
            session = marker.step.session
            if marker.notices is not None:
                if self.notices[session] < launched.notices_before[session] + marker.notices:
                    return True
            elif session in self.active and self.active[session].entry.step is marker.step:
                return True
        return False

    def _print_notices(self, session: str, notices: Sequence[Message]) -> None:
        self.notices[session] += len(notices)
        self.output += [f"{session}: {_notice(notice)}" for notice in notices]

    @staticmethod
    def _mutual_markers(launched: _Launched) -> Refusal:
        step = launched.entry.step
        return Refusal(f"The markers on {step.name} wait for something that never happens.", line=step.block.line)


def _is_seen_waiting(call: Call) -> bool:
    """The tool asks only whether one of its own sessions is in the way."""
    blockers = call.blockers()
    is_behind_prepared = bool(blockers) and all(name.startswith(PREPARED) for name in blockers)
    return call.wait is not None and call.wait.kind != "sleep" and not is_behind_prepared


def _notice(notice: Message) -> str:
    parts = ((notice.severity, notice.message), ("DETAIL", notice.detail), ("HINT", notice.hint))
    return "".join(f"{label}:  {text}\n" for label, text in parts if text)


def _table(result: Result) -> list[str]:
    """As libpq's PQprint lays it out: widths in bytes, and a column to the right if all its values look numeric."""
    if not result.columns or result.rows is None:
        return []
    columns, rules = [], []
    for name, *values in zip(result.columns, *result.rows, strict=True):
        cells = [(cell or "").encode() for cell in (name, *values)]
        width = max(map(len, cells))
        pad = bytes.rjust if all(_NUMBER.fullmatch(value) for value in values if value) else bytes.ljust
        columns.append([pad(cell, width).decode() for cell in cells])
        rules.append("-" * width)
    heading, *rows = ("|".join(row) + "\n" for row in zip(*columns, strict=True))
    return [heading, "+".join(rules) + "\n", *rows, f"({len(rows)} row{'' if len(rows) == 1 else 's'})\n\n"]
