"""The contract between the scheduler and a modelled server.

A statement is a generator. It yields a `Wait` when it cannot go on, and the scheduler resumes it, always with a plain
`next`, once that wait is over. Timeouts, cancellations and deadlocks also end the wait, and the statement raises
their error itself when it resumes. Nothing here reads a real clock or uses a thread.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from typing import Literal, Protocol

from lesson_engine.model.events import Event, TextRow
from lesson_engine.model.opaque import Opaque
from lesson_engine.model.plans import PlanChoice
from lesson_engine.model.state import State
from lesson_engine.records import record
from lesson_engine.sql.bound import Wait as Wait

ALREADY_ABORTED = "25P02"
"""The error that only repeats that an earlier one has aborted the transaction."""
START_OF_TIME = 820_573_200_000_000
"""2026-01-01 09:00 UTC, in microseconds since 2000-01-01."""
Severity = Literal["FATAL", "ERROR", "WARNING", "NOTICE", "INFO", "LOG", "DEBUG"]

PREPARED = "prepared transaction "
"""With its identifier after it, this names a prepared transaction wherever a session's name would stand."""


@record
class Message:
    """An error, a warning or a notice. `position` is a 0-based offset into the text that was sent."""

    severity: Severity
    code: str
    message: str
    detail: str | None = None
    hint: str | None = None
    position: int | None = None


@record
class Notification:
    sender: str
    channel: str
    payload: str


@record
class Result:
    """The answer to one statement. `types` holds the catalog's name for each column's type: int4, bool, xid."""

    tag: str | None = None
    columns: tuple[str, ...] | None = None
    types: tuple[str, ...] | None = None
    rows: tuple[TextRow, ...] | None = None
    rowcount: int | None = None
    error: Message | None = None
    notices: tuple[Message, ...] = ()
    opaque: tuple[Opaque, ...] = ()
    """What a statement of set-up left in the database that the model does not understand."""
    skipped: bool = False
    """Whether the model only kept that statement, and did not run it."""
    notifications: tuple[Notification, ...] = ()
    """What the client finds from NOTIFY when the statement has ended."""


PAUSE = Wait("pause", lambda: True)
ADVISORY_PAUSE = Wait("pause", lambda: True)
"""Before a function takes, tries, tests or releases an advisory lock. `\\pause` counts these apart from row locks."""
COMMIT_PAUSE = Wait("pause", lambda: True)
"""Before a commit that follows other work in one statement, while the transaction still has all its locks."""
KEY_PAUSE = Wait("pause", lambda: True)
"""Before ON CONFLICT looks for its key, and between the steps in which a new row's keys are entered and checked."""
TABLE_PAUSE = Wait("pause", lambda: True)
"""Before a table lock, or on MySQL a metadata lock, that the session does not hold yet."""
SEQUENCE_PAUSE = Wait("pause", lambda: True)
"""Before a sequence is advanced or set."""

StopKind = Literal["lock", "advisory", "commit", "key", "table", "sequence", "wake"]
PLACES: dict[Wait, StopKind] = {
    PAUSE: "lock",
    ADVISORY_PAUSE: "advisory",
    COMMIT_PAUSE: "commit",
    KEY_PAUSE: "key",
    TABLE_PAUSE: "table",
    SEQUENCE_PAUSE: "sequence",
}
"""What `\\pause` calls each. They are counted apart, so that a new kind of place leaves stored scripts as they are."""


@record
class Timer:
    """To fire it, the scheduler sets the server's clock to `at` and calls `fire`.

    One that runs `by_default`, as MySQL's 50 s do, was not asked for by the script, and fires only as a last resort.
    """

    at: int
    session: str
    name: str
    fire: Callable[[], None]
    by_default: bool = False


@record
class Options:
    record: bool = True
    """Whether to emit events. A search that needs only results runs faster without."""
    pauses: bool = False
    """Whether statements yield `PAUSE` before each row lock, and its kin."""
    typed_by_hand: bool = True
    """Whether the deadlock check runs as a wait begins, rather than after deadlock_timeout in every session."""
    table_uses: bool = False
    """Whether to emit `TableUsed` too."""
    searched: bool = False
    """Whether a search will ask how deep each statement looked."""


class Session(Protocol):
    name: str

    def execute(self, text: str, step: int) -> Generator[Wait, None, list[Result]]:
        """Send one query string: one result for each statement in it, up to the first error. May raise `Refusal`."""

    def in_transaction(self) -> bool:
        """Whether a transaction block is open, aborted or not."""


class Server(Protocol):
    options: Options
    now: int
    events: list[Event]
    work: int
    kept: int
    """What has been spent of `limits.WORK` and of `limits.MEMORY`."""
    plan_choices: Mapping[str, PlanChoice]
    """For the sessions whose running statement has one. The scheduler replaces the mapping, and never changes it."""

    def session(self, name: str) -> Session:
        """The connection of that name, opened on first use. The schema and then set-up use the empty name."""

    def disconnect(self, name: str) -> None: ...

    def keep_output(self, cells: Iterable[str | None]) -> None: ...

    def reset_meter(self) -> None: ...

    def timers(self) -> Sequence[Timer]:
        """The timers that are running, earliest first."""

    def inspect(self) -> State: ...
