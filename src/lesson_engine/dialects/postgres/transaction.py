"""One connection's transaction: its stack of savepoints, and what each would have to undo."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from lesson_engine.dialects.postgres.storage.catalog import Catalog, Definition
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.system.settings import Settings
from lesson_engine.sql.bound import Value
from lesson_engine.sql.syntax.control import Isolation, Listen, Notify

if TYPE_CHECKING:
    from lesson_engine.sql.syntax.routines import Operation


@dataclass(slots=True, eq=False)
class Batch:
    """One statement's inserts, updates or deletes on one table, for its statement triggers and transition tables."""

    operation: Operation
    old: list[tuple[Value, ...]] = field(default_factory=list)
    new: list[tuple[Value, ...]] = field(default_factory=list)
    has_begun: bool = False
    is_closed: bool = False
    statement_events: list[AfterEvent] = field(default_factory=list)


class AfterEvent(NamedTuple):
    """A constraint's check or an AFTER trigger, due at the end of the statement or, if deferred, of the transaction.

    `on_parent` is a foreign key's action for a referenced row, rather than its check of a referencing one.
    """

    constraint: int
    table: int
    old: Version | None
    new: Version | None
    on_parent: bool = False
    batch: Batch | None = None


class AfterQueue(deque[AfterEvent]):
    """What is due when a statement ends. The queries that its foreign keys run add to the same queue."""

    def __init__(self, events: Iterable[AfterEvent] = ()) -> None:
        super().__init__(events)
        self._batches: dict[tuple[int, Operation], Batch] = {}

    def batch(self, table: int, operation: Operation) -> Batch:
        if (found := self._batches.get((table, operation))) is None or found.is_closed:
            found = self._batches[table, operation] = Batch(operation)
        return found


class Level(NamedTuple):
    """The transaction itself, or a savepoint, with the state that rolling back to it restores."""

    number: int
    name: str | None
    settings: Settings
    lasting_settings: Settings
    changes: Mapping[int, Definition | None]
    deferred: tuple[AfterEvent, ...]
    deferrals: Mapping[int | None, bool]
    read_only: bool
    xid: int | None = None


@dataclass(slots=True)
class Transaction:
    """`xids` maps each of its ids that is not aborted to the number of its level.

    `deferrals` holds what SET CONSTRAINTS said, by the constraint's oid, or None for ALL. `catalog` is the one that
    was committed when `snapshot` was taken, and `activity` is pg_stat_activity as the transaction first read it.
    """

    started: int
    isolation: Isolation
    read_only: bool
    deferrable: bool
    timer: int
    levels: list[Level] = field(default_factory=list)
    last_level: int = 0
    block: bool = False
    failed: bool = False
    deadline: int | None = None
    xids: dict[int, int] = field(default_factory=dict)
    command: int = 0
    queried: bool = False
    snapshot: Snapshot | None = None
    catalog: Catalog | None = None
    activity: tuple[tuple[tuple[str, Value], ...], ...] | None = None
    serializable: int = 0
    changes: Mapping[int, Definition | None] = field(default_factory=dict)
    deferred: list[AfterEvent] = field(default_factory=list)
    deferrals: Mapping[int | None, bool] = field(default_factory=dict)

    announcements: tuple[tuple[int, Listen | Notify], ...] = ()
    """What is to happen at the commit, each with the number of the level that asked for it."""
    prepared_as: str | None = None

    def copy(self) -> Transaction:
        return replace(self, levels=list(self.levels), xids=dict(self.xids), deferred=list(self.deferred))

    @property
    def keeps_snapshot(self) -> bool:
        return self.isolation in ("repeatable read", "serializable")

    @property
    def xid(self) -> int | None:
        return self.levels[0].xid
