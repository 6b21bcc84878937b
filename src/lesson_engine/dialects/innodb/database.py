"""Everything that a server holds, as plain data, and the work of its background threads."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from lesson_engine.dialects.innodb.locks.deadlocks import choose_victim, find_cycle
from lesson_engine.dialects.innodb.locks.metadata import MetadataLocks
from lesson_engine.dialects.innodb.locks.modes import Request
from lesson_engine.dialects.innodb.locks.records import RecordLocks
from lesson_engine.dialects.innodb.sql.errors import MysqlError
from lesson_engine.dialects.innodb.storage import undo
from lesson_engine.dialects.innodb.storage.catalog import DATABASE, ForeignKey
from lesson_engine.dialects.innodb.storage.dictionary import Dictionary
from lesson_engine.dialects.innodb.storage.records import Table
from lesson_engine.dialects.innodb.storage.transactions import Transaction, Transactions
from lesson_engine.dialects.innodb.system.settings import Settings
from lesson_engine.model.events import DeadlockFound, Event, RecordRemoved, WaitEdge
from lesson_engine.model.meter import Meter
from lesson_engine.model.plans import PlanChoice
from lesson_engine.model.searchable import Lookout
from lesson_engine.model.server import START_OF_TIME, Options, Timer, Wait
from lesson_engine.model.shelf import Shelf
from lesson_engine.sql.bound import Value
from lesson_engine.sql.syntax.control import TransactionModes
from lesson_engine.sql.types import Type

SETUP = ""
"""The name of the connection that runs the schema, and then set-up."""


class Condition(NamedTuple):
    """An error or a warning, as SHOW WARNINGS and GET DIAGNOSTICS find it."""

    severity: Literal["ERROR", "WARNING", "NOTICE"]
    code: str
    state: str
    message: str


@dataclass(slots=True, eq=False)
class Activity:
    """The statement that a connection is running. `stage` is as the process list words it."""

    query: str
    stage: str = "executing"
    cancel: Callable[[], None] | None = None
    """What ends its present wait."""
    interruption: MysqlError | None = None
    waiting_since: int = 0

    def interrupt(self, error: MysqlError) -> None:
        self.interruption = error
        if self.cancel is not None:
            self.cancel()


@dataclass(frozen=True, slots=True)
class Savepoint:
    """`undo` is None if InnoDB had not joined the transaction yet, so that going back ends its part in it."""

    name: str
    undo: int | None
    tickets: int


@dataclass(slots=True, eq=False)
class Connection:
    """`began`: BEGIN opened the transaction. `next_modes`: what SET TRANSACTION asked of the next one."""

    name: str
    id: int
    step: int = 0
    settings: Settings = field(default_factory=Settings)
    next_modes: TransactionModes = field(default_factory=TransactionModes)
    transaction: Transaction | None = None
    began: bool = False
    savepoints: tuple[Savepoint, ...] = ()
    locked_tables: tuple[tuple[str, str, bool], ...] = ()
    variables: dict[str, tuple[Type, Value]] = field(default_factory=dict)
    last_insert_id: int = 0
    row_count: int = -1
    found_rows: int = 0
    draws: int = 0
    database: str | None = DATABASE
    temporary: frozenset[str] = frozenset()
    """The names that its temporary tables hide."""
    prepared: frozenset[tuple[str, str]] = frozenset()
    conditions: tuple[Condition, ...] = ()
    killed: bool = False
    since: int = 0
    """When it last began or ended a statement."""
    last_query: str | None = None
    activity: Activity | None = None
    wait: Wait | None = None
    timer: Timer | None = None
    timer_number: int = 0

    @property
    def in_block(self) -> bool:
        """Whether the transaction outlasts each statement."""
        return self.began or not self.settings.autocommit


def edge(request: Request) -> WaitEdge:
    lock, key = request.lock, request.key
    target = lock.mode.target(lock.tree, key)
    return WaitEdge(lock.owner.session, request.step, target, lock.mode.name(key), request.blocker.session)


class Database(Meter):
    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        self.now = START_OF_TIME
        self.events: list[Event] = []
        self.lookout = Lookout()
        self.plan_choices: Mapping[str, PlanChoice] = {}
        self.timers_started = 0
        self.dictionary = Dictionary()
        self.tables: Shelf[str, Table] = Shelf()
        self.written: dict[str, None] = {}
        """The tables in which purge may have work to do."""
        self.defaults = Settings()
        self.first_database: str | None = DATABASE
        """With `defaults`, what a new connection starts with."""
        self.connections: dict[str, Connection] = {}
        self.connections_made = 0
        self.transactions = Transactions()
        self.locks = RecordLocks(self.transactions)
        self.metadata = MetadataLocks()

    def changed_dictionary(self) -> Dictionary:
        """The dictionary, for a statement that is about to change it."""
        self.dictionary = self.dictionary.for_change()
        return self.dictionary

    def put(self, table: Table) -> None:
        self.changed_dictionary().define(table.definition)
        self.tables[table.name] = table

    def remove(self, name: str) -> None:
        self.changed_dictionary().forget(name)
        if name in self.tables:
            del self.tables[name]

    def references_to(self, parent: str) -> tuple[ForeignKey, ...]:
        return self.dictionary.references.get(parent, ())

    def emit(self, event: Event) -> None:
        if self.options.record:
            self.keep_event(event)
            self.events.append(event)

    def run_background(self, caller: Connection) -> None:
        """Deadlocks are broken at once. Purge is slower than any statement, so it runs when no session can go on."""
        while cycle := find_cycle(self.locks.requests):
            victim = choose_victim(cycle, self.locks.weight)
            first = cycle.index(victim)
            cycle = cycle[first:] + cycle[:first]
            weights = tuple((wait.lock.owner.session, self.locks.weight(wait.lock.owner)) for wait in cycle)
            self.emit(DeadlockFound(victim.lock.owner.session, victim.step, tuple(map(edge, cycle)), weights))
            self.locks.cancel(victim, "deadlock")
        written = (self.tables[name] for name in self.written if name in self.tables)
        due = [tree for table in written for tree in table.trees if tree.history]
        if not due and not self.transactions.active:
            self.written.clear()
        if due and not any(other.wait and other.wait.over() for other in self.connections.values()):
            for tree in due:
                for target in undo.purge(tree, self.transactions, self.locks):
                    self.emit(RecordRemoved(caller.name, caller.step, target, "purge"))

    def copy_into(self, twin: Database) -> None:
        twin.now, twin.connections_made = self.now, self.connections_made
        twin.work, twin.kept = self.work, self.kept
        twin.events = self.events.copy()
        twin.defaults, twin.first_database = self.defaults, self.first_database
        twin.dictionary, self.dictionary.is_shared = self.dictionary, True
        twin.tables, twin.written = self.tables.copy(), self.written.copy()
        trees = {
            tree: copied
            for name, table in self.tables.taken.items()
            for tree, copied in zip(table.trees, twin.tables[name].trees, strict=True)
        }
        twin.transactions.next_id = self.transactions.next_id
        active = twin.transactions.active = {
            number: replace(transaction, undo=[replace(write, tree=trees[write.tree]) for write in transaction.undo])
            for number, transaction in self.transactions.active.items()
        }
        twin.locks = self.locks.copy(twin.transactions, trees)
        twin.metadata = self.metadata.copy()
        twin.connections = {
            name: replace(one, transaction=one.transaction and active[one.transaction.id], variables={**one.variables})
            for name, one in self.connections.items()
        }
