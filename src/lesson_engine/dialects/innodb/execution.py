"""One statement as it runs: its session, its transaction, its warnings, and the way it waits."""

from collections.abc import Callable
from hashlib import blake2b
from typing import Literal

from lesson_engine import limits
from lesson_engine.dialects.innodb.database import Connection, Database
from lesson_engine.dialects.innodb.sql.errors import message
from lesson_engine.dialects.innodb.storage import undo
from lesson_engine.dialects.innodb.storage.transactions import Transaction
from lesson_engine.dialects.innodb.storage.visibility import ReadView
from lesson_engine.model.events import RecordRemoved, SnapshotTaken
from lesson_engine.model.server import Message, Timer, Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import Refusal, SqlError
from lesson_engine.sql.syntax.control import TransactionModes

SECOND = 1_000_000
WARNINGS_KEPT = 1024


class Execution:
    """This is the `Context` of the statement's expressions. `strict`: it writes, so a doubtful value is an error."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self.database, self.connection = database, connection
        self.name, self.step = connection.name, connection.step
        self.began_at = database.now
        self.notices: list[Message] = []
        self.strict = False
        self.has_paused = False

    @property
    def transaction(self) -> Transaction:
        """The open transaction, which begins with whatever first needs it."""
        connection = self.connection
        if connection.transaction is None:
            modes, settings = connection.next_modes, connection.settings
            read_only = settings.transaction_read_only if modes.read_only is None else modes.read_only
            isolation = modes.isolation or settings.transaction_isolation
            connection.transaction = self.database.transactions.begin(self.name, isolation, read_only)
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
        for target in undo.roll_back(self.transaction, self.database.locks, keep):
            self.database.emit(RecordRemoved(self.name, self.step, target, "rollback"))

    def wait(self, wait: Wait, timer: Timer | None = None) -> Task[None]:
        self.connection.wait, self.connection.timer = wait, timer
        self.connection.timer_number = self.database.timers_started = self.database.timers_started + 1
        try:
            self.database.run_background(self.connection)
            while not wait.over():
                yield wait
        finally:
            self.connection.wait = self.connection.timer = None

    def timer(self, seconds: float, name: str, fire: Callable[[], None]) -> Timer:
        def fired() -> None:
            self.connection.timer = None
            fire()

        by_default = name == "innodb_lock_wait_timeout" and name not in self.connection.settings.assigned
        return Timer(self.database.now + round(seconds * SECOND), self.name, name, fired, by_default)

    def warn(self, warning: SqlError, severity: Literal["WARNING", "NOTICE"] = "WARNING") -> None:
        if len(self.notices) < WARNINGS_KEPT:
            self.notices.append(message(warning, severity))

    def doubt(self, problem: SqlError) -> None:
        if self.strict:
            raise problem
        self.warn(problem)

    def spend(self, work: int) -> None:
        self.database.work += work
        if self.database.work > limits.WORK:
            raise Refusal(f"The script visits more than {limits.WORK:,} rows, which is the limit.")

    def statement_time(self) -> int:
        return self.began_at

    transaction_time = statement_time

    def clock_time(self) -> int:
        return self.database.now

    def random_bits(self) -> int:
        self.connection.draws += 1
        return int.from_bytes(blake2b(f"{self.name} {self.connection.draws}".encode(), digest_size=8).digest())
