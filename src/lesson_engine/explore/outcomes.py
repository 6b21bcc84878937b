"""What a search of a script's interleavings reports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from lesson_engine.model.events import TextRow
from lesson_engine.model.searchable import Undivided
from lesson_engine.model.server import Message, Result
from lesson_engine.script.items import Statement, is_check
from lesson_engine.script.steps import verdict
from lesson_engine.script.transcript import Refused

Grain = Literal["statement", "row"]
"""Where sessions may switch: between statements, or also before each lock or key check and as each wait ends."""

DEFAULT_BUDGET = 100_000
"""Statements that a search may run. One that reads or copies many rows counts as several."""

DEADLOCK_CODES = frozenset({"40P01", "1213"})
SERIALIZATION_CODES = frozenset({"40001"})


@dataclass(frozen=True, slots=True)
class Seen:
    """What a session saw of one statement that it sent. `line` is the statement's in the script that was explored."""

    session: str
    text: str
    line: int
    tag: str | None
    rows: tuple[TextRow, ...] | None
    error: Message | None
    ended: bool
    columns: tuple[str, ...] | None = None
    rowcount: int | None = None
    check: Literal["passed", "failed", "observed"] | None = None
    retried: bool = False
    """Whether its error made the session start the transaction again."""

    @classmethod
    def of(cls, statement: Statement, result: Result | None, *, retried: bool = False) -> "Seen":
        """A statement that never ended has no result."""
        answer = result or Result()
        return cls(
            statement.session,
            statement.text,
            statement.line,
            answer.tag,
            answer.rows,
            answer.error,
            ended=result is not None,
            columns=answer.columns,
            rowcount=answer.rowcount,
            check=verdict(result) if is_check(statement.session) else None,
            retried=retried,
        )


@dataclass(frozen=True, slots=True)
class Outcome:
    """All the orders in which every session saw the same, and the simplest of them as a script."""

    script: str
    steps: tuple[Seen, ...]
    """Session by session, with Check last."""
    order: tuple[str, ...]
    """The session of each statement that `script` sends."""
    switches: int
    orders: int
    """How many of the orders that were covered give this outcome."""
    plans: tuple[tuple[int, str], ...] = ()
    """The line and the plan of each statement that must be planned another way for this to happen."""
    left_open: tuple[str, ...] = ()
    """The sessions that sent all their statements and are still in a transaction."""

    @property
    def is_serial(self) -> bool:
        """Whether it comes about when the sessions run one after another."""
        return self.switches < max(len({session for session in self.order if not is_check(session)}), 1)

    @property
    def failed(self) -> bool:
        return any(step.check == "failed" for step in self.steps)

    @property
    def deadlock(self) -> bool:
        return any(step.error and step.error.code in DEADLOCK_CODES for step in self.steps)

    @property
    def serialization_failure(self) -> bool:
        return any(step.error and step.error.code in SERIALIZATION_CODES for step in self.steps)

    @property
    def endless_wait(self) -> bool:
        return not all(step.ended for step in self.steps)


@dataclass(frozen=True, slots=True)
class Exploration:
    """`outcomes` has those with a failed Check first, and among equals those with the fewest switches."""

    outcomes: tuple[Outcome, ...]
    grain: Grain
    retries: int
    states: int = 0
    spent: int = 0
    refused: Refused | None = None
    stopped: Literal["budget", "request"] | None = None
    sessions: tuple[str, ...] = ()
    """Those that have a label and a statement to send, but for Check."""
    tried_plans: bool = False
    undivided: tuple[Undivided, ...] = ()
    """The kinds of work that its statements did in one go, whatever the grain."""

    @property
    def complete(self) -> bool:
        """Whether every order was run, or proved equivalent to one that was."""
        return not self.refused and not self.stopped

    @property
    def orders(self) -> int:
        return sum(outcome.orders for outcome in self.outcomes)

    @property
    def failed(self) -> bool:
        return any(outcome.failed for outcome in self.outcomes)

    @property
    def safe(self) -> bool:
        return self.complete and not self.failed

    @property
    def exit_status(self) -> int:
        return 2 if self.refused else 1 if self.failed else 3 if self.stopped else 0


@dataclass(frozen=True, slots=True)
class Progress:
    spent: int
    budget: int
    states: int
    outcomes: int
    """At least this many distinct outcomes were found."""
    so_far: Callable[[], Exploration]
    """Builds the result that stopping now would give. It costs as much as the outcomes found, so call it seldom."""
