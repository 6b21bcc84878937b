"""One connection's server process: its transaction, snapshots and table locks."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from typing import Any, Literal

from lesson_engine import limits
from lesson_engine.dialects.postgres.database import Database
from lesson_engine.dialects.postgres.locks.manager import Grant, Tag
from lesson_engine.dialects.postgres.locks.modes import ACCESS_EXCLUSIVE, EXCLUSIVE, ROW_EXCLUSIVE, LockMode
from lesson_engine.dialects.postgres.locks.ssi import Serializable
from lesson_engine.dialects.postgres.locks.waits import Waiting, Want
from lesson_engine.dialects.postgres.storage.catalog import Catalog, Definition, Index, Relation, Table
from lesson_engine.dialects.postgres.storage.heap import View
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.dialects.postgres.system.settings import DEFAULTS, MESSAGE_LEVELS, schemas
from lesson_engine.dialects.postgres.transaction import Level, Transaction
from lesson_engine.executor.plan import Columns
from lesson_engine.model.events import Cause, Event, Holder, SnapshotTaken, Target, TransactionEnded
from lesson_engine.model.server import Message
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import Refusal, SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import Type


class Backend:
    """Mappings are replaced, never changed, so a savepoint or a copy of the server can keep one as it is."""

    def __init__(self, database: Database, name: str) -> None:
        database.last_pid += 1
        self.database, self.name, self.pid = database, name, database.last_pid
        self.recording = database.options.record and bool(name)
        self.step = 0
        self.settings = self.lasting_settings = DEFAULTS
        """`lasting_settings` are those without SET LOCAL, which a commit goes back to."""
        self.prepared: Mapping[str, tuple[Statement, tuple[Type, ...], Columns]] = {}
        self.last_values: Mapping[int | None, int] = {}
        """What currval gives for each sequence, and under None the oid of the one that nextval last advanced."""
        self.transaction: Transaction | None = None
        self.transactions_begun = 0
        self.statement_snapshot: Snapshot | None = None
        self.open_indexes: Sequence[Index] = ()
        """A running INSERT has ROW EXCLUSIVE on these. Only pg_locks cares: the table lock bars any conflict."""
        self.active = False
        self.closed = False
        self.waiting: Waiting | None = None
        self.pending: SqlError | None = None
        self.query = ""
        self.notices: list[Message] = []
        self.connected = self.statement_started = self.state_changed = database.now
        self.timer = 0
        self.statement_deadline: int | None = None
        self.draws = 0
        self._overlay: tuple[Catalog, object, Catalog] | None = None

    def copy(self, database: Database) -> Backend:
        twin = copy(self)
        twin.database, twin.transaction = database, self.transaction and self.transaction.copy()
        return twin

    def emit(self, event: Callable[..., Event], *details: Any) -> None:
        if self.recording:
            self.database.events.append(event(self.name, self.step, *details))

    def notice(
        self, severity: Literal["NOTICE", "WARNING"], code: str, message: str, detail: str | None = None
    ) -> None:
        if MESSAGE_LEVELS.index(severity.lower()) >= MESSAGE_LEVELS.index(self.settings["client_min_messages"]):
            self.notices.append(Message(severity, code, message, detail))

    def start_timer(self) -> int:
        self.database.timers_started += 1
        return self.database.timers_started

    def deadline(self, timeout: str) -> int | None:
        return self.database.now + self.settings[timeout] * 1000 if self.settings[timeout] else None

    def time_transaction(self) -> None:
        """A new transaction_timeout starts the timer or, if 0, stops it. It does not move one that is running."""
        if self.current.deadline is None or not self.settings["transaction_timeout"]:
            self.current.deadline = self.deadline("transaction_timeout")

    # What expressions may ask.

    def transaction_time(self) -> int:
        return self.current.started

    def statement_time(self) -> int:
        return self.statement_started

    def clock_time(self) -> int:
        return self.database.now

    def random_bits(self) -> int:
        from random import Random  # Few scripts need it, and the browser starts sooner without.

        self.draws += 1
        return Random(f"{self.name} {self.draws}").getrandbits(64)

    def spend(self, work: int) -> None:
        self.database.work += work
        if self.database.work > limits.WORK:
            raise Refusal(f"The script needs more than {limits.WORK:,} units of work, which is the limit.")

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
        if self.closed or self.active or self.transaction is None:
            return "closed" if self.closed else "active" if self.active else "idle"
        return "idle in transaction (aborted)" if self.transaction.failed else "idle in transaction"

    @property
    def virtualxid(self) -> Tag:
        return Tag("virtualxid", (self.pid, self.transactions_begun))

    def begin(self) -> None:
        modes = (self.settings[f"default_transaction_{mode}"] for mode in ("isolation", "read_only", "deferrable"))
        isolation, read_only, deferrable = modes
        self.transaction = Transaction(self.statement_started, isolation, read_only, deferrable, self.start_timer())
        self.transactions_begun += 1
        self.time_transaction()
        self.push_level(None)
        self.database.locks.request(self.name, self.virtualxid, Grant(EXCLUSIVE, self.level, self.step, "statement"))

    def push_level(self, name: str | None) -> None:
        now = self.current
        now.last_level += 1
        saved = self.settings, self.lasting_settings, now.changes, tuple(now.deferred), now.deferrals, now.read_only
        now.levels.append(Level(now.last_level, name, *saved))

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

    def release_levels(self, depth: int) -> None:
        levels = self.current.levels
        for level in levels[depth:]:
            if level.xid is not None:
                self.database.locks.release(self.name, Tag("transactionid", (level.xid,)), EXCLUSIVE)
        del levels[depth:]

    def undo(self, depth: int, how: Literal["rollback", "error"]) -> None:
        """Aborts the level at this depth and all inside it. A savepoint is then set again, empty."""
        transaction = self.current
        level = transaction.levels[depth]
        self.settings, self.lasting_settings = level.settings, level.lasting_settings
        transaction.changes, transaction.deferrals = level.changes, level.deferrals
        transaction.read_only = level.read_only
        transaction.deferred = list(level.deferred)
        del transaction.levels[depth:]
        self._end(level, how)
        if depth:
            self.push_level(level.name)

    def commit(self) -> None:
        """Deferred constraints have been checked. A serialization failure here leaves the abort to the caller."""
        transaction = self.current
        if tracked := self.database.ssi.tracked.get(transaction.serializable):
            self.database.ssi.before_commit(tracked)
        if transaction.changes:
            self.database.catalog = self.catalog
        self.settings = self.lasting_settings
        self._end(transaction.levels[0], "commit")
        self.transaction = None

    def _end(self, level: Level, how: Literal["commit", "rollback", "error"]) -> None:
        database, transaction = self.database, self.current
        ended = []
        while transaction.xids and transaction.xids[next(reversed(transaction.xids))] >= level.number:
            ended.append(transaction.xids.popitem()[0])
        database.transactions.end(ended, commit=how == "commit")
        database.locks.release_from(self.name, level.number)
        if level.name is None:
            if tracked := database.ssi.tracked.get(transaction.serializable):
                database.ssi.end(tracked, commit=how == "commit", next_xid=database.transactions.next_xid)
            transaction.snapshot, transaction.serializable = None, 0
        self.statement_snapshot = None
        self.emit(TransactionEnded, how, level.name)

    def close(self) -> None:
        if self.transaction is not None and self.transaction.levels:
            self.undo(0, "rollback")
        self.database.locks.release_session_locks(self.name)
        self.transaction, self.closed = None, True

    # Snapshots.

    @property
    def serializable(self) -> Serializable | None:
        return self.database.ssi.unless_safe(self.current.serializable)

    def snapshots(self) -> Iterator[Snapshot]:
        if self.statement_snapshot is not None:
            yield self.statement_snapshot
        if self.transaction is not None and self.transaction.snapshot is not None:
            yield self.transaction.snapshot

    def first_snapshot(self) -> Task[None]:
        """A statement takes one before it asks for any table lock. Above READ COMMITTED, the first one is kept."""
        database, transaction = self.database, self.current
        transaction.queried = True
        if not transaction.keeps_snapshot:
            self.statement_snapshot = database.transactions.snapshot(self.step)
        while transaction.keeps_snapshot and transaction.snapshot is None:
            transaction.snapshot, transaction.catalog = database.transactions.snapshot(self.step), database.catalog
            self.emit(SnapshotTaken, "transaction")
            if transaction.isolation == "serializable":
                number = database.ssi.begin(self.name, transaction.snapshot, read_only=transaction.read_only)
                transaction.serializable = number
                self.spend(len(database.ssi.tracked) // 2)
                if transaction.deferrable and transaction.read_only and (tracked := self.serializable):
                    yield from self._wait_until_safe(tracked)

    def _wait_until_safe(self, tracked: Serializable) -> Task[None]:
        ssi = self.database.ssi

        def holders() -> tuple[Holder, ...]:
            threats = (ssi.tracked[number] for number in sorted(tracked.threats))
            return tuple(Holder(one.session, one.snapshot.step, "READ WRITE", "statement") for one in threats)

        want = Want(self, lambda: Target("snapshot"), "DEFERRABLE", "statement", holders)
        waiting = Waiting(self, "lock", lambda: not tracked.threats, want)
        waiting.blockers = lambda: [holder.session for holder in holders()]
        yield from waiting.run()
        want.report("granted")
        ssi.end(tracked, commit=False, next_xid=self.database.transactions.next_xid)
        if tracked.unsafe:
            self.current.snapshot = None

    def view(self, *, latest: bool = False) -> View:
        """What a new command sees. With `latest` it is a fresh snapshot at any isolation level."""
        transaction, transactions = self.current, self.database.transactions
        transaction.command += 1
        snapshot = (None if latest else transaction.snapshot) or transactions.snapshot(self.step)
        return View(snapshot, transaction.xids, transaction.command, transactions.aborted)

    # The catalog, and table locks.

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
        self.current.changes = {**self.current.changes, **changes}

    def find(self, name: Name) -> Relation | None:
        catalog = self.catalog
        for schema in [name.schema] if name.schema else schemas(self.settings):
            if found := catalog.relation(schema, name.name):
                return found
        return None

    def lock_relation(
        self,
        relation: Definition,
        mode: LockMode,
        cause: Cause = "statement",
        *,
        block: bool = True,
        level: int | None = None,
    ) -> Task[bool]:
        tag = Tag("relation", (relation.oid,))
        held = self.database.locks.grants(self.name, tag)
        if level is None and held and any(grant.mode == mode for grant in held):
            return True
        if mode == ACCESS_EXCLUSIVE:
            self.xid()  # The server logs this mode for its standbys, which takes a transaction id.
        want = Want(self, lambda: Target("table", relation.name), mode.sql, cause)
        granted = yield from want.acquire(tag, mode, block=block, level=level)
        if isinstance(relation, Table) or want.waited_for is not None:
            want.report("granted" if granted else "nowait-error")
        return granted

    def use_sequence(self, sequence: Definition) -> Task[None]:
        """The lock belongs to the whole transaction, so rolling back to a savepoint keeps it."""
        held = self.database.locks.grants(self.name, Tag("relation", (sequence.oid,)))
        if not any(grant.mode == ROW_EXCLUSIVE for grant in held):
            yield from self.lock_relation(sequence, ROW_EXCLUSIVE, level=self.current.levels[0].number)

    def open(
        self, name: Name, mode: LockMode, cause: Cause = "statement", *, block: bool = True
    ) -> Task[Relation | None]:
        """Finds a relation and locks it. The name is looked up again after a wait, since it may have been dropped."""
        while (found := self.find(name)) is not None:
            before = self.database.catalog
            if not (yield from self.lock_relation(found, mode, cause, block=block)):
                raise SqlError("55P03", f'could not obtain lock on relation "{name}"')
            if self.database.catalog is before:
                return found
            if (now := self.find(name)) is not None and now.oid == found.oid:
                return now
            self.database.locks.release(self.name, Tag("relation", (found.oid,)), mode)
        return None


def no_such_relation(name: Name) -> SqlError | Refusal:
    if name.schema in ("pg_catalog", "information_schema") or (name.schema is None and name.name.startswith("pg_")):
        return not_modelled(f"the system relation {name}", name.position)
    return SqlError("42P01", f'relation "{name}" does not exist', position=name.position)
