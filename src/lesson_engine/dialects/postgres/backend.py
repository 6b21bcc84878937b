"""One connection's server process: all that it keeps, and what it sees of the rows and of the catalog.

What it does is elsewhere: `lifecycle` begins and ends its transactions, `snapshots` takes their snapshots, and `locks`
takes its locks.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Mapping
from copy import copy
from typing import TYPE_CHECKING, Concatenate, ParamSpec

from lesson_engine.dialects.postgres.activity import Activity, Mailbox, StatementStack
from lesson_engine.dialects.postgres.database import Database
from lesson_engine.dialects.postgres.locks.manager import Grant, Tag
from lesson_engine.dialects.postgres.locks.modes import EXCLUSIVE
from lesson_engine.dialects.postgres.locks.pivots import Serializable
from lesson_engine.dialects.postgres.storage.catalog import Catalog, Definition, Table
from lesson_engine.dialects.postgres.storage.names import Names
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.dialects.postgres.storage.visibility import Viewpoint
from lesson_engine.dialects.postgres.system.settings import MESSAGE_LEVELS, schemas
from lesson_engine.dialects.postgres.transaction import Transaction
from lesson_engine.executor.plan import Columns
from lesson_engine.model.events import Event, TableUsed, Use
from lesson_engine.model.server import Message, Severity
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.types import Type

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.locks.waits import Waiting

P = ParamSpec("P")


class Backend:
    """Mappings are replaced, never changed, so a savepoint or a copy of the server can keep one as it is."""

    def __init__(self, database: Database, name: str, *, pid: int | None = None) -> None:
        if pid is None:
            pid = database.last_pid = database.last_pid + 1
        self.database, self.name, self.pid = database, name, pid
        self.recording = database.options.record and bool(name)
        self.pauses = database.options.pauses and bool(name)
        self.temporary = f"pg_temp_{self.pid}"
        self.step = 0
        self.settings = self.lasting_settings = database.settings
        """`lasting_settings` are those without SET LOCAL, which a commit goes back to."""
        self.prepared: Mapping[str, tuple[Statement, tuple[Type, ...], Columns]] = {}
        self.last_values: Mapping[int | None, int] = {}
        """What currval gives for each sequence, and under None the oid of the one that nextval last advanced."""
        self.transaction: Transaction | None = None
        self.transactions_begun = 0
        self.activity = Activity(database.now, database.now, database.now)
        self.stack = StatementStack()
        self.closed = False
        self.waiting: Waiting | None = None
        self.pending: SqlError | None = None
        self.notices: list[Message] = []
        self.draws = 0
        self.mailbox = Mailbox()
        self.custom_plans: Mapping[Statement, int] = {}
        """How often it has planned each statement on a partitioned table for the values of its parameters."""
        self.known_bounds: frozenset[Hashable] = frozenset()
        """The partitions whose bounds it has looked up, as they were then."""
        self._names = Names(database.catalog, ())
        self._overlay: tuple[Catalog, object, Catalog] | None = None

    def copy(self, database: Database) -> Backend:
        twin = copy(self)
        twin.database, twin.transaction = database, self.transaction and self.transaction.copy()
        twin.activity, twin.stack = copy(self.activity), StatementStack(self.stack.unnamed_cursors)
        return twin

    def use(self, table: Table, use: Use, mode: str = "") -> None:
        if self.database.options.table_uses:
            self.emit(TableUsed, table.name, table.oid, use, mode)

    def emit(self, event: Callable[Concatenate[str, int, P], Event], *details: P.args, **named: P.kwargs) -> None:
        if self.recording:
            self.database.events.append(made := event(self.name, self.step, *details, **named))
            self.database.keep_event(made)

    def notice(
        self, severity: Severity, code: str, message: str, detail: str | None = None, hint: str | None = None
    ) -> None:
        least, level = self.settings["client_min_messages"], severity.lower().replace("debug", "debug1")
        if severity == "INFO" or MESSAGE_LEVELS.index(level) >= MESSAGE_LEVELS.index(least):
            self.database.keep_output([message, detail, hint])
            self.notices.append(Message(severity, code, message, detail, hint))

    def start_timer(self) -> int:
        self.database.timers_started += 1
        return self.database.timers_started

    def deadline(self, timeout: str) -> int | None:
        return self.database.now + self.settings[timeout] * 1000 if self.settings[timeout] else None

    # What expressions may ask.

    def transaction_time(self) -> int:
        return self.current.started

    def statement_time(self) -> int:
        return self.activity.statement_started

    def clock_time(self) -> int:
        return self.database.now

    def random_bits(self) -> int:
        from random import Random  # Few scripts need it, and the browser starts sooner without.

        self.draws += 1
        return Random(f"{self.name} {self.draws}").getrandbits(64)

    def spend(self, work: int) -> None:
        self.database.spend(work)

    # Transactions.

    @property
    def current(self) -> Transaction:
        assert self.transaction is not None
        return self.transaction

    @property
    def level(self) -> int:
        return self.current.levels[-1].number

    @property
    def state(self) -> str:
        """As pg_stat_activity words it."""
        if self.closed:
            return "closed"
        if self.activity.active:
            return "active"
        if self.transaction is None:
            return "idle"
        return "idle in transaction (aborted)" if self.transaction.failed else "idle in transaction"

    @property
    def virtualxid(self) -> Tag:
        return Tag("virtualxid", (self.pid, self.transactions_begun))

    def xid(self, depth: int = -1) -> int:
        """The id that a write or a row lock is stamped with. A savepoint's parents get theirs first."""
        levels = self.current.levels
        if levels[depth].xid is None:
            for at in range(bisect_left(levels, True, key=lambda level: level.xid is None), depth % len(levels) + 1):
                xid = self.database.transactions.assign(self.name, levels[0].xid)
                levels[at], self.current.xids[xid] = levels[at]._replace(xid=xid), levels[at].number
                grant = Grant(EXCLUSIVE, levels[at].number, self.step, "statement")
                self.database.locks.request(self.name, Tag("transactionid", (xid,)), grant)
            if tracked := self.serializable:
                tracked.xid = levels[0].xid
        return levels[depth].xid or 0

    # Snapshots.

    @property
    def serializable(self) -> Serializable | None:
        return self.database.ssi.unless_safe(self.current.serializable)

    def tracking(self, table: Definition) -> Serializable | None:
        """SERIALIZABLE takes no note of a temporary table, which nobody else can use."""
        return self.serializable if self.current.serializable and not table.temporary else None

    def snapshots(self) -> Iterator[Snapshot]:
        yield from self.stack.snapshots()
        if self.transaction is not None and self.transaction.snapshot is not None:
            yield self.transaction.snapshot

    def view(self, *, latest: bool = False) -> Viewpoint:
        """What a new command sees. With `latest` it is a fresh snapshot at any isolation level."""
        transaction, transactions = self.current, self.database.transactions
        transaction.command += 1
        snapshot = (None if latest else transaction.snapshot) or transactions.snapshot(self.step)
        return Viewpoint(snapshot, transaction.xids, transaction.command, transactions.aborted)

    # The catalog.

    @property
    def catalog(self) -> Catalog:
        committed = self.database.catalog
        if self.transaction is None or not (changes := self.transaction.changes):
            return committed
        if self._overlay is None or self._overlay[0] is not committed or self._overlay[1] is not changes:
            self._overlay = committed, changes, committed.changed(changes)
        return self._overlay[2]

    def define(self, changes: Mapping[int, Definition | None]) -> None:
        """Adds, replaces or, for None, drops definitions. Others see the change once it is committed."""
        self.xid()
        catalog = self.catalog.changed(changes)
        self.current.changes = {**self.current.changes, **changes}
        self._overlay = self.database.catalog, self.current.changes, catalog

    @property
    def names(self) -> Names:
        catalog, path = self.catalog, schemas(self.settings)
        if self._names.catalog is not catalog or self._names.search_path is not path:
            self._names = Names(catalog, path, self.temporary if catalog.named("", self.temporary) else "")
        return self._names
