"""What a connection is doing: the text that it was sent, and the statements that this has set running.

One statement can run others before it ends. A foreign key runs a query on the other table, and a function or a trigger
runs its body. So the running statements make a stack, and each has a snapshot of its own.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from lesson_engine.dialects.postgres.storage.catalog import Index
from lesson_engine.dialects.postgres.storage.transactions import Snapshot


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


@dataclass(slots=True, eq=False)
class Running:
    """An INSERT has ROW EXCLUSIVE on its `open_indexes`. Only pg_locks cares: the table lock bars any conflict."""

    snapshot: Snapshot | None = None
    open_indexes: Sequence[Index] = ()


class StatementStack:
    """Empty between statements, so it is no part of a server's copy or its fingerprint."""

    def __init__(self) -> None:
        self.running: list[Running] = []

    @property
    def top(self) -> Running:
        return self.running[-1]

    @contextmanager
    def push(self) -> Iterator[Running]:
        self.running.append(statement := Running())
        try:
            yield statement
        finally:
            self.running.remove(statement)

    def snapshots(self) -> list[Snapshot]:
        return [statement.snapshot for statement in self.running if statement.snapshot is not None]

    def drop_snapshots(self) -> None:
        """For a statement that outlives its transaction, as VACUUM does."""
        for statement in self.running:
            statement.snapshot = None

    def open_indexes(self) -> list[Index]:
        return [index for statement in self.running for index in statement.open_indexes]
