"""The record of one run. Everything that is shown, exported or verified is read from it, and nothing runs again.

`steps` says how each statement fared. `timeline` says in what order things happened: it holds the server's events and,
between them, the scheduler's own, which are defined here.
"""

import re
from typing import Literal

from lesson_engine.dialects import Dialect as Dialect
from lesson_engine.model.events import Event, LockRequest, TextRow
from lesson_engine.model.opaque import Opaque
from lesson_engine.model.server import Message, Result, StopKind
from lesson_engine.model.state import State
from lesson_engine.records import record


@record
class Sent(Event):
    """The statement went to the server. A held step is sent later than its number says."""


@record
class Held(Event):
    """The session was still waiting in step `behind`, so this one is kept as a terminal keeps typed text."""

    behind: int


@record
class NotSent(Event):
    """The step is in a branch of `\\if` that was not taken, or needs a value that was not read."""

    reason: str


@record
class Rested(Event):
    """Nothing more can run and the step still waits. Reported again whenever it has run and waits anew."""

    blockers: tuple[str, ...]


@record
class Woke(Event):
    """The step's wait for a lock is over, and it runs on."""


@record
class Ended(Event):
    """The step has its result. As a real server does with each answer, it says whether a transaction is now open."""

    in_transaction: bool


@record
class TimePassed(Event):
    """The clock moved on by `microseconds` (perhaps none), to the timer of `session` that is named `timer`."""

    microseconds: int
    timer: str


@record
class Race(Event):
    """One event freed all of `sessions`. The model runs them in this order, and a real server could take another."""

    sessions: tuple[str, ...]


@record
class WaitsForever(Event):
    """The script is over and no timer can end this wait."""

    blockers: tuple[str, ...]


@record
class Paused(Event):
    """As `\\pause` asked, the step stopped before its place of this kind number `count`, or as that wait ended."""

    at: StopKind
    count: int


@record
class Resumed(Event):
    """A paused step runs on."""


@record
class CommandRan(Event):
    """A backslash command took effect. `output` is what it printed, and `taken` whether its branch is the one."""

    text: str
    line: int
    output: str | None = None
    taken: bool | None = None


@record
class Step:
    """One statement of one session. Lines count from 1, and `start` and `end` are offsets into `Transcript.script`."""

    number: int
    session: str
    text: str
    """As typed, without its label and its closing semicolon or `\\gset`."""
    line: int
    end_line: int
    start: int
    end: int
    terminator: str = ";"
    """A semicolon, or `\\gset` with its prefix."""
    sql: str | None = None
    """What went to the server, with variables filled in. A message's position is an offset into this."""
    status: Literal["ended", "waiting", "held", "not sent"] = "not sent"
    """How it stood when the run stopped. A `held` step has had no turn yet."""
    held: bool = False
    """Whether it was held at first, even if it was sent later."""
    result: Result | None = None
    ended_after: int | None = None
    blocked_by: tuple[str, ...] = ()
    check: Literal["passed", "failed", "observed"] | None = None
    """The verdict on a step of the session `Check`."""
    events: tuple[Event, ...] = ()
    """The entries of the timeline that carry this step's number."""
    plan: str | None = None
    """What `\\plan` asked for."""

    @property
    def rows(self) -> tuple[TextRow, ...] | None:
        return self.result.rows if self.result else None

    @property
    def error(self) -> Message | None:
        return self.result.error if self.result else None

    @property
    def tag(self) -> str | None:
        return self.result.tag if self.result else None

    @property
    def locks(self) -> tuple[LockRequest, ...]:
        return tuple(event for event in self.events if isinstance(event, LockRequest))


@record
class SetupStatement:
    """One that was `skipped` is only kept, as the opaque objects that it made."""

    text: str
    sql: str
    line: int
    end_line: int
    in_schema: bool = False
    opaque: tuple[Opaque, ...] = ()
    skipped: bool = False

    @property
    def is_opaque(self) -> bool:
        return self.skipped or bool(self.opaque)


@record
class Frame:
    """A point at which everything had come to rest: `timeline[:end]` had happened, and the server looked like `state`.

    There is one after set-up (step 0), one after each step, and one more whenever time passed or a paused step ran on
    between two steps.
    """

    kind: Literal["setup", "step", "time", "resume"]
    step: int
    end: int
    state: State | None = None


@record
class Refused:
    """Why the run stopped. Line and column count from 1. `error` is the server's, if set-up got one.

    `others` are the further obstacles of the same schema and set-up, so that all can be mended at once.
    """

    message: str
    line: int
    column: int = 1
    error: Message | None = None
    in_schema: bool = False
    others: tuple["Refused", ...] = ()

    @property
    def place(self) -> str:
        return f"line {self.line} of the schema" if self.in_schema else f"line {self.line}"


@record
class Claim:
    """One thing that the script declares, after `-->`, of the step on or before this line."""

    line: int
    text: str


@record
class Transcript:
    """After a refusal, `steps` holds those that the script had reached, less the one that was refused."""

    script: str
    """The text, with no byte-order mark and with plain newlines."""
    dialect: Dialect
    sessions: tuple[str, ...] = ()
    """In order of first appearance, as first typed."""
    setup: tuple[SetupStatement, ...] = ()
    steps: tuple[Step, ...] = ()
    timeline: tuple[Event, ...] = ()
    frames: tuple[Frame, ...] = ()
    refused: Refused | None = None
    notes: tuple[str, ...] = ()
    """Sentences for the reader about the script as a whole, such as how to add a second session."""
    claims: tuple[Claim, ...] = ()
    schema: str = ""
    """The text that ran before set-up, as it was given."""
    opaque: tuple[SetupStatement, ...] = ()
    """The statements of the schema and of set-up that left an opaque object, or were skipped."""

    def source_line(self, refused: Refused) -> str:
        text = self.schema.removeprefix("\ufeff") if refused.in_schema else self.script
        return "".join(re.split(r"\r\n?|\n", text, maxsplit=refused.line)[refused.line - 1 : refused.line])

    @property
    def failed(self) -> bool:
        """Whether a Check failed."""
        return any(step.check == "failed" for step in self.steps)

    @property
    def exit_status(self) -> int:
        return 2 if self.refused else int(self.failed)
