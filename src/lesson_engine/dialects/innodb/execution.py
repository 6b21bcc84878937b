"""One statement as it runs: its session, its transaction, its names, its warnings, and the way it waits."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import TYPE_CHECKING, Literal, TypeVar

from lesson_engine.dialects.innodb.database import SETUP, Activity, Condition, Connection, Database
from lesson_engine.dialects.innodb.locks.modes import Strength
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.faults import sqlstate
from lesson_engine.dialects.innodb.storage import undo
from lesson_engine.dialects.innodb.storage.catalog import Definition
from lesson_engine.dialects.innodb.storage.records import Table
from lesson_engine.dialects.innodb.storage.transactions import Transaction
from lesson_engine.dialects.innodb.storage.visibility import ReadView
from lesson_engine.model.events import Interrupted, RecordRemoved, SnapshotTaken
from lesson_engine.model.opaque import Opaque
from lesson_engine.model.server import PAUSE, Timer, Wait
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import NotModelled, not_modelled
from lesson_engine.sql.syntax.control import TransactionModes
from lesson_engine.sql.syntax.queries import Name

if TYPE_CHECKING:
    from lesson_engine.dialects.innodb.routines.syntax import Program

R = TypeVar("R")
SECOND = 1_000_000
WARNINGS_KEPT = 1024


@dataclass(slots=True, eq=False)
class Activation:
    """One call of a stored program. A trigger has the `rows` OLD and NEW, as its event allows."""

    program: Program
    caller: Execution
    values: list[Value]
    rows: dict[str, list[Value]] = field(default_factory=dict)
    handling: list[Condition] = field(default_factory=list)
    """What each handler that is running was called for."""


class Execution:
    """This is the `Context` of the statement's expressions."""

    def __init__(self, database: Database, connection: Connection, activation: Activation | None = None) -> None:
        self.database, self.connection, self.activation = database, connection, activation
        self.name, self.step = connection.name, connection.step
        self.outer: Execution | None = None
        """In a trigger or a function, the statement that this one is only a part of."""
        if activation is not None:
            self.outer = activation.caller.outer if activation.program.kind == "procedure" else activation.caller
        self.began_at: int = self.outer.began_at if self.outer else database.now
        self.deadline: int | None = self.outer.deadline if self.outer else None
        self.schema = activation.program.database if activation else connection.database
        self.modes = activation.program.modes if activation else connection.settings.sql_mode
        self.conditions: list[Condition] = []
        self.opaque: list[Opaque] = activation.caller.opaque if activation else []
        self.strict = False
        """Whether a doubtful value is an error, as it is in a statement that writes."""
        self.unasked: Strength | None = None
        """The lock that it takes on what it reads without a locking clause."""
        self.is_plain_select = True
        self.opened_to_write: dict[tuple[str, str], bool] = {}
        """For each table and alias in its triggers and functions: whether all of those that name it also write it."""
        self.tables_used: set[str] = set()
        self.assigned: set[str] = set()
        """The user variables that it sets with `:=`, which are therefore not constants to it."""
        self.has_paused = self.may_back_off = False

    @property
    def in_setup(self) -> bool:
        return self.name == SETUP

    @property
    def pauses(self) -> bool:
        """Whether it offers a search the places at which to switch sessions."""
        return self.database.options.pauses and not self.in_setup

    def has_mode(self, sql_mode: str) -> bool:
        return sql_mode in self.modes

    def begin_writing(self, *, ignore: bool = False) -> None:
        self.strict = not ignore and (self.has_mode("STRICT_TRANS_TABLES") or self.has_mode("STRICT_ALL_TABLES"))

    def read_unasked(self, strength: Strength | None) -> None:
        """InnoDB settles this once for all the tables of a statement, those of its triggers and functions included."""
        self.unasked = self.outer.outermost.unasked if self.outer else strength
        self.is_plain_select = False

    @property
    def outermost(self) -> Execution:
        return self.outer.outermost if self.outer else self

    def database_of(self, name: Name) -> str:
        if (database := name.schema or self.schema) is None:
            raise ER.NO_DB_ERROR()
        return database

    def resolve(self, name: Name) -> str:
        """The name that the dictionary knows a table or a view by."""
        found = self.database.dictionary.name_for(self.database_of(name), name.name)
        return self.as_temporary(found) if found in self.connection.temporary else found

    def as_temporary(self, name: str) -> str:
        return f"{name} (temporary, {self.name or 'set-up'})"

    def definition(self, name: Name) -> Definition:
        dictionary, found = self.database.dictionary, self.resolve(name)
        if found in dictionary.unknown:
            raise dictionary.unknown[found].refusal()
        if found in dictionary.views:
            raise ER.WRONG_OBJECT(f"{self.database_of(name)}.{name.name}", "BASE TABLE")
        if found not in dictionary.tables:
            if (database := self.database_of(name)) not in dictionary.databases:
                raise ER.BAD_DB_ERROR(database)
            raise ER.NO_SUCH_TABLE(f"{database}.{name.name}")
        return dictionary.tables[found]

    def table(self, name: str) -> Table:
        """One that exists, for a statement that is about to read or write its rows."""
        lacking = self.database.dictionary.unknown.get(name)
        if lacking := lacking or (None if self.in_setup else self.database.dictionary.tables[name].lacking):
            raise lacking.refusal()
        return self.database.tables[name]

    def keep(self, opaque: Opaque) -> Opaque:
        """Only set-up may define what the model cannot read, since the server might have rejected it."""
        if not self.in_setup:
            raise NotModelled(opaque.reason)
        self.opaque.append(opaque)
        return opaque

    @property
    def transaction(self) -> Transaction:
        """The open transaction, which begins with whatever first needs it."""
        connection = self.connection
        if connection.transaction is None:
            modes, settings = connection.next_modes, connection.settings
            read_only = settings.transaction_read_only if modes.read_only is None else modes.read_only
            isolation = modes.isolation or settings.transaction_isolation
            connection.transaction = self.database.transactions.begin(
                self.name, isolation, read_only, self.database.now
            )
            connection.next_modes = TransactionModes()
        return connection.transaction

    def read_view(self) -> ReadView:
        """It is made by the first consistent read, not by BEGIN."""
        transaction = self.transaction
        if transaction.read_view is None:
            transaction.read_view = self.database.transactions.read_view(transaction, self.step)
            lasting = transaction.locks_gaps and self.connection.in_block
            self.database.emit(SnapshotTaken(self.name, self.step, "transaction" if lasting else "statement"))
        return transaction.read_view

    def roll_back(self, keep: int | None = None) -> None:
        for table in (one.tree.layout.table for one in self.transaction.undo[keep or 0 :]):
            if table.temporary and not table.transactional:
                raise not_modelled(f"a rollback after a write to {table.bare}, whose storage engine cannot undo it")
        for target in undo.roll_back(self.transaction, self.database.locks, keep):
            self.database.emit(RecordRemoved(self.name, self.step, target, "rollback"))

    def wait(self, wait: Wait, timer: Timer | None, cancel: Callable[[], None], stage: str = "") -> Task[None]:
        """KILL and max_execution_time end it by `cancel`, and leave an `interruption`."""
        connection, activity = self.connection, self.activity
        if self.deadline is not None and (timer is None or timer.at > self.deadline):
            seconds = (self.deadline - self.database.now) / SECOND
            timer = self.timer(seconds, "max_execution_time", self._run_out_of_time)
        before, activity.stage = activity.stage, stage or activity.stage
        activity.cancel, activity.waiting_since = cancel, self.database.now
        connection.wait, connection.timer = wait, timer
        connection.timer_number = self.database.timers_started = self.database.timers_started + 1
        try:
            self.database.run_background(connection)
            while not wait.over():
                yield wait
        finally:
            connection.wait = connection.timer = activity.cancel = None
            activity.stage = before

    def pause(self, place: Wait = PAUSE) -> Task[None]:
        """Lets the search run other sessions here."""
        self.connection.wait = place
        yield place
        self.connection.wait = None
        self.check_for_interruption()

    @property
    def activity(self) -> Activity:
        assert self.connection.activity is not None
        return self.connection.activity

    def check_for_interruption(self) -> None:
        if self.activity.interruption:
            raise self.activity.interruption

    def _run_out_of_time(self) -> None:
        self.database.emit(Interrupted(self.name, self.step, "max_execution_time"))
        self.activity.interrupt(ER.QUERY_TIMEOUT())

    def timer(self, seconds: float, name: str, fire: Callable[[], None]) -> Timer:
        def fired() -> None:
            self.connection.timer = None
            fire()

        by_default = name == "innodb_lock_wait_timeout" and not self.connection.settings.was_given(name)
        return Timer(self.database.now + round(seconds * SECOND), self.name, name, fired, by_default)

    def warn(self, warning: MysqlError, severity: Literal["WARNING", "NOTICE"] = "WARNING") -> None:
        if len(self.conditions) < WARNINGS_KEPT:
            self.database.keep_output([warning.message])
            self.conditions.append(Condition(severity, warning.code, sqlstate(warning), warning.message))

    def doubt(self, problem: MysqlError) -> None:
        if ER.DIVISION_BY_ZERO.matches(problem) and not self.has_mode("ERROR_FOR_DIVISION_BY_ZERO"):
            return
        if self.strict:
            raise problem
        self.warn(problem)

    def reads(self, row: R) -> R:
        """Every row's values reach a statement through here, so that a search knows what it has learnt."""
        if self.database.options.searched:
            self.database.lookout.read.append(row)
        return row

    def spend(self, work: int) -> None:
        self.database.spend(work)

    def statement_time(self) -> int:
        return self.began_at

    transaction_time = statement_time

    def clock_time(self) -> int:
        return self.database.now

    def random_bits(self) -> int:
        self.connection.draws += 1
        return int.from_bytes(blake2b(f"{self.name} {self.connection.draws}".encode(), digest_size=8).digest())
