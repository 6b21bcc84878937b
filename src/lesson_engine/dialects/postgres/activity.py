"""What a connection is doing: the text that it was sent, and the statements that this has set running.

One statement can run others before it ends. A foreign key runs a query on the other table, and a function or a trigger
runs its body. So the running statements make a stack, and each has a snapshot of its own.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from lesson_engine.dialects.postgres.storage.catalog import Index
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.storage.visibility import Viewpoint
from lesson_engine.executor.scope import Scope
from lesson_engine.model.events import Caller
from lesson_engine.model.server import Notification
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.types import Type


@dataclass(slots=True)
class Activity:
    """What pg_stat_activity tells of a connection. `timer` orders its timeouts among those that end together."""

    connected: int
    statement_started: int
    state_changed: int
    query: str = ""
    active: bool = False
    timer: int = 0
    statement_deadline: int | None = None


class Bindings(Protocol):
    """What a routine adds to a statement: variables as parameters, and the `hidden` names of its own tables."""

    types: tuple[Type, ...]
    parameters: tuple[Value, ...]
    hidden: frozenset[str]
    is_reused: bool
    """Whether it has parameters, and is planned anew only for their sake."""
    key: Hashable
    """All that a plan depends on."""

    def surround(self, root: Scope) -> None: ...


@dataclass(eq=False)
class Running:
    """A statement or, if it has a `caller`, the call of a routine. `tables` are those that it has open.

    An INSERT has ROW EXCLUSIVE on its `open_indexes`. Only pg_locks cares: the table lock bars any conflict.
    """

    snapshot: Snapshot | None = None
    view: Viewpoint | None = None
    tables: frozenset[int] = frozenset()
    open_indexes: Sequence[Index] = ()
    bindings: Bindings | None = None
    caller: Caller | None = None
    is_shown: bool = True
    is_foreign_key: bool = False
    context: Callable[[], str | None] | None = None
    """Its line in an error's CONTEXT: empty if it has none, and None if the model cannot word it."""
    scans: int = 0
    found: tuple[int, Version] | None = None
    """For a search of interleavings: the scans that it has begun, and the file and row of its last lookup by key."""

    def finish(self) -> None:
        """What is left to do, such as the commit, no longer runs inside this query."""
        self.view, self.tables, self.open_indexes = None, frozenset(), ()


@dataclass(eq=False)
class Suspended(Running, ABC):
    """A cursor. It belongs to the transaction's `level` that opened it, or with 0 to the session."""

    level: int = 0
    with_hold: bool = False

    @abstractmethod
    def hold(self) -> Task[None]:
        """Reads the rest, so that the cursor needs nothing more of its transaction."""


class Mailbox(NamedTuple):
    """What LISTEN has set up. Notifications are `queued` during a transaction, and then `sent` to the client."""

    channels: frozenset[str] = frozenset()
    queued: tuple[Notification, ...] = ()
    sent: tuple[Notification, ...] = ()


class StatementStack:
    """Nothing runs between statements, but `cursors` may stay open. A server that has one cannot be copied."""

    def __init__(self, unnamed_cursors: int = 0) -> None:
        self.running: list[Running] = []
        self.cursors: dict[str, Suspended] = {}
        self.unnamed_cursors = unnamed_cursors

    @property
    def top(self) -> Running:
        return self.running[-1]

    @contextmanager
    def push(self) -> Iterator[Running]:
        self.running.append(statement := Running())
        try:
            yield statement
        except SqlError as error:
            self.locate(error)
            raise
        finally:
            self.running.remove(statement)

    def context(self) -> list[str | None]:
        """The client's own statement has no line."""
        lines = [one.context() if one.context else None for one in reversed(self.running[1:])]
        return [line for line in lines if line != ""]

    def locate(self, error: SqlError) -> None:
        """Notes where an error was raised, before the stack unwinds."""
        if error.context is None:
            # An error in a statement's text, or in a wait for a row, has lines of its own.
            has_more = error.position is not None or error.code in ("40P01", "57014", "55P03")
            in_expression = self.top.context is not None and self.top.context() == ""
            error.context = [None] if has_more or in_expression else self.context()

    def unfinished(self) -> list[Running]:
        return [*self.running, *self.cursors.values()]

    def snapshots(self) -> list[Snapshot]:
        return [statement.snapshot for statement in self.unfinished() if statement.snapshot is not None]

    def view(self) -> Viewpoint | None:
        """What the innermost query sees."""
        return next((statement.view for statement in reversed(self.running) if statement.view), None)

    def callers(self) -> list[Caller]:
        return [one.caller for one in self.running if one.caller]

    def trigger_depth(self) -> int:
        """A foreign key's query runs inside a trigger of the server's own."""
        return sum(one.is_foreign_key or bool(one.caller and one.caller.kind == "trigger") for one in self.running)

    def end_level(self, level: int, *, is_transaction: bool) -> None:
        """Closes the cursors opened since. A statement that outlives its transaction loses its snapshot."""
        if self.cursors:
            self.cursors = {name: cursor for name, cursor in self.cursors.items() if cursor.level < level}
        for statement in self.running if is_transaction else ():
            statement.snapshot, statement.view, statement.tables = None, None, frozenset()

    def open_indexes(self) -> list[Index]:
        return [index for statement in self.running for index in statement.open_indexes]
