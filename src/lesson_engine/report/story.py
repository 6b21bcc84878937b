"""A transcript's timeline, cut into the rows that every view draws from top to bottom.

A step has one row where it was sent. If it came to rest there, it has another wherever it ran on, so a result always
stands below whatever made it possible.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import Literal

from lesson_engine.model.events import Event, InnerBegan, Interrupted, LockReleased, LockRequest, TransactionEnded
from lesson_engine.report import wording
from lesson_engine.script import transcript as scheduled
from lesson_engine.script.transcript import Step, Transcript

State = Literal["running", "ended", "waits", "sleeps", "paused", "held", "not sent", "for ever"]
_PLACES = {"advisory": "advisory lock", "table": "table lock", "key": "key check", "sequence": "sequence call"}

_COMMENT_AFTER = re.compile(r"[ \t]*(?:;|\\gset[ \t]*\w*)?[ \t]*--(.*)")
_COMMENT_LINE = re.compile(r"\s*--(.*)")


@dataclass(slots=True)
class StepRow:
    """`at` is the number of the last step typed when the row appears. A `resumed` row continues an earlier one."""

    step: Step
    at: int
    state: State = "running"
    resumed: bool = False
    events: list[Event] = field(default_factory=list)
    blockers: tuple[str, ...] = ()
    freed_by: Event | None = None
    """What another session did that ended the wait."""
    cut_off: Interrupted | None = None
    """What closed an idle connection, if that ended this row's wait or is the reason for its error."""

    @property
    def session(self) -> str:
        return self.step.session


@dataclass(frozen=True, slots=True)
class CommandRow:
    command: scheduled.CommandRan
    at: int


@dataclass(frozen=True, slots=True)
class NoteRow:
    """What happens outside any step: time passing, a race, or the end of the idle session that it `closes`."""

    text: str
    at: int
    closes: str | None = None


Row = StepRow | CommandRow | NoteRow


def story(transcript: Transcript) -> list[Row]:
    return [row for row, _ in framed_story(transcript)]


def framed_story(transcript: Transcript) -> list[tuple[Row, int]]:
    """Each row with the index of the frame in which it appears."""
    teller = _Teller(transcript)
    ends = [frame.end for frame in transcript.frames[:-1]]
    frames: list[int] = []
    for place, event in enumerate(transcript.timeline):
        teller.tell(event)
        frames += [bisect_right(ends, place)] * (len(teller.rows) - len(frames))
    return list(zip(teller.rows, frames, strict=True))


class _Teller:
    def __init__(self, transcript: Transcript) -> None:
        self.steps = {step.number: step for step in transcript.steps}
        self.rows: list[Row] = []
        self.at = 0
        self.latest: dict[int, StepRow] = {}
        self.unplaced: dict[int, list[Event]] = {}
        """What happened to a resting step, kept for the row in which it runs on."""
        self.releases: list[Event] = []
        """What has freed locks since the last step was sent or time passed."""
        self.cut_off: dict[str, Interrupted] = {}
        """The sessions that were interrupted while idle, and have sent nothing since."""

    def tell(self, event: Event) -> None:
        match event:
            case scheduled.CommandRan(text=text) if not text.startswith("\\endif"):
                self.rows.append(CommandRow(event, self.at))
            case scheduled.TimePassed(microseconds=passed):
                self.releases.clear()
                if passed:
                    self.rows.append(NoteRow(f"{wording.duration(passed)} later", self.at))
            case scheduled.Race(sessions=sessions):
                text = f"{wording.listed(sessions)} are freed together. A real server could run them in another order."
                self.rows.append(NoteRow(text, self.at))
            case TransactionEnded() | LockReleased() | Interrupted(by=str()):
                self.releases.append(event)
        if event.step in self.steps and not isinstance(event, scheduled.CommandRan | scheduled.TimePassed):
            self._tell_of(self.steps[event.step], event)

    def _tell_of(self, step: Step, event: Event) -> None:
        match event:
            case scheduled.Sent():
                if step.number > self.at:
                    self.releases.clear()
                cause = self.cut_off.pop(step.session, None)
                self._add(step, "running").cut_off = cause if step.error and step.error.severity == "FATAL" else None
            case scheduled.Held():
                self._add(step, "held")
            case scheduled.NotSent():
                self._add(step, "not sent")
            case scheduled.Rested(blockers=blockers):
                row = self._running(step)
                row.state, row.blockers = ("waits" if blockers else "sleeps"), blockers
            case scheduled.Paused():
                row = self._running(step)
                row.state = "paused"
                row.events.append(event)
            case scheduled.Woke() | scheduled.Resumed():
                self._running(step)
            case scheduled.Ended():
                self._running(step).state = "ended"
            case scheduled.WaitsForever(blockers=blockers):
                row = self._add(step, "for ever")
                row.resumed, row.blockers = True, blockers
            case _ if step.number in self.latest:
                row = self.latest[step.number]
                if isinstance(event, LockRequest) and event.outcome in ("granted", "cancelled"):
                    row = self._end_brief_wait(row)
                if row.state == "ended":
                    self._tell_of_idle(event)
                else:
                    (row.events if row.state == "running" else self.unplaced.setdefault(step.number, [])).append(event)

    def _end_brief_wait(self, row: StepRow) -> StepRow:
        """A wait can end before anyone comes to rest, as when it closes a cycle whose victim is another. What ended it
        stands in between, so the rest of this step needs a row below that."""
        last = row.events[-1] if row.events else None
        if row.state != "running" or not isinstance(last, LockRequest) or last.outcome != "waiting":
            return row
        row.state, row.blockers = "waits", tuple(dict.fromkeys(holder.session for holder in last.holders))
        return self._running(row.step)

    def _tell_of_idle(self, event: Event) -> None:
        match event, self.rows[-1]:
            case Interrupted() as cause, _:
                self.cut_off[cause.session] = cause
                self.rows.append(NoteRow(wording.interruption(cause), self.at))
            case TransactionEnded(session=session), NoteRow(text=text):
                self.rows[-1] = NoteRow(f"{text} Its transaction is rolled back.", self.at, closes=session)

    def _add(self, step: Step, state: State) -> StepRow:
        self.at = max(self.at, step.number)
        row = self.latest[step.number] = StepRow(step, self.at, state, events=self.unplaced.pop(step.number, []))
        self.rows.append(row)
        return row

    def _running(self, step: Step) -> StepRow:
        before = self.latest[step.number]
        if before.state == "running":
            return before
        row = self._add(step, "running")
        row.resumed = True
        ended_itself = any(isinstance(event, Interrupted) for event in row.events)
        if before.state == "waits" and not ended_itself:
            wanted = {event.target for event in before.events if isinstance(event, LockRequest)}
            releases = [event for event in reversed(self.releases) if event.session in before.blockers]
            unlocks = [event for event in releases if isinstance(event, LockReleased) and event.target in wanted]
            row.freed_by = next(iter(unlocks or releases), None)
            row.cut_off = next((self.cut_off[name] for name in before.blockers if name in self.cut_off), None)
        return row


def comments(transcript: Transcript) -> dict[int, tuple[str, str]]:
    """For each step, the comment on the lines above it and the comment after it on its last line."""
    lines = transcript.script.split("\n")
    found = {}
    floor = transcript.setup[-1].end_line if transcript.setup else 0
    for step in transcript.steps:
        above: list[str] = []
        for line in reversed(lines[floor : step.line - 1]):
            if not (comment := _COMMENT_LINE.match(line)):
                break
            above.append(comment[1].strip())
        after = _COMMENT_AFTER.match(transcript.script, step.end)
        found[step.number] = " ".join(reversed(above)), after[1].strip() if after else ""
        floor = step.end_line
    return found


def standing(row: StepRow) -> str:
    """A few words for a row that has no result."""
    blockers = wording.listed(row.blockers)
    match row.state:
        case "waits":
            return f"waits again, for {blockers}" if row.resumed else f"waits for {blockers}"
        case "for ever":
            return f"waits for ever, on {blockers}" if blockers else "waits for ever"
        case "held":
            return f"held until {row.session}'s wait ends"
        case "not sent":
            reason = next(event.reason for event in row.step.events if isinstance(event, scheduled.NotSent))
            return f"not sent: {reason}"
        case "paused":
            pause = row.events[-1]
            assert isinstance(pause, scheduled.Paused)
            return f"paused before {_next_place(row.step, pause)}" if pause.at != "wake" else "paused as its wait ends"
    return "sleeps" if row.state == "sleeps" else "stopped here"


def _next_place(step: Step, pause: scheduled.Paused) -> str:
    """Inner statements are counted along with row locks."""
    if pause.at in _PLACES:
        return f"{_PLACES[pause.at]} {pause.count}"
    if pause.at == "commit":
        return "it commits"
    later = step.events[step.events.index(pause) + 1 :]
    if isinstance(
        following := next((one for one in later if not isinstance(one, scheduled.Resumed)), None), InnerBegan
    ):
        return wording.place_in(following.caller, following.line)
    return f"row lock {pause.count}"


def resumption(row: StepRow) -> str:
    """How a resumed row is introduced."""
    if row.state == "for ever":
        return f"step {row.step.number} never ends"
    match row.freed_by:
        case TransactionEnded(session=session, savepoint=""):
            cause = f": an error undid a block of {session}'s routine"
        case TransactionEnded(session=session, savepoint=str()):
            cause = f": {session} rolled back to a savepoint"
        case TransactionEnded(session=session, how=how):
            cause = f": {session} " + {"commit": "committed", "rollback": "rolled back", "error": "was aborted"}[how]
        case LockReleased(session=session):
            cause = f": {session} released the lock"
        case _:
            cause = ""
    return f"step {row.step.number} resumes{cause}"


def summary(transcript: Transcript) -> str:
    """What is worth knowing about the run, in one line."""
    steps = transcript.steps
    verdicts = [step.check for step in steps]
    counts = {
        "step": len(steps),
        "wait": sum(bool(step.blocked_by) for step in steps),
        "error": sum(step.error is not None for step in steps),
    }
    parts = [wording.counted(count, noun) for noun, count in counts.items() if count]
    parts += [
        f"{wording.counted(verdicts.count(verdict), 'Check')} {verdict}"
        for verdict in ("passed", "failed")
        if verdict in verdicts
    ]
    return ", ".join(parts)
