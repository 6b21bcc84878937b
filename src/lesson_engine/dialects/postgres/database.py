"""What all of a server's connections share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from lesson_engine.dialects.postgres.locks.manager import LockManager
from lesson_engine.dialects.postgres.locks.ssi import Ssi
from lesson_engine.dialects.postgres.storage.catalog import Catalog, Schema, Table
from lesson_engine.dialects.postgres.storage.heap import Heap
from lesson_engine.dialects.postgres.storage.transactions import Snapshot, Transactions
from lesson_engine.dialects.postgres.system.settings import DEFAULTS
from lesson_engine.model.events import Event
from lesson_engine.model.meter import Meter
from lesson_engine.model.plans import PlanChoice
from lesson_engine.model.searchable import Lookout, Sight
from lesson_engine.model.server import START_OF_TIME, Options
from lesson_engine.model.shelf import Shelf

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.backend import Backend

NAME = "postgres"
OID = 5
USER = "postgres"
PUBLIC = Schema(2200, "", "public")


class Database(Meter):
    def __init__(self, options: Options) -> None:
        super().__init__()
        self.options = options
        self.now = START_OF_TIME
        self.events: list[Event] = []
        self.plan_choices: Mapping[str, PlanChoice] = {}
        self.lookout = Lookout()
        self.multixacts_seen = 0
        self.catalog = Catalog().changed({PUBLIC.oid: PUBLIC})
        """The committed definitions. A backend's `catalog` has its own transaction's changes too."""
        self.settings = DEFAULTS
        """What a new connection starts with."""
        self.maintained: Mapping[tuple[int, str], tuple[int, int]] = {}
        """For a table and `vacuum` or `analyze`: how often it was done, and when last. Replaced, never changed."""
        self.files: Shelf[int, Heap] = Shelf()
        self.sequences: dict[int, tuple[int, bool]] = {}
        """Each used sequence's last value, and whether that was handed out. No rollback touches these."""
        self.shelved_sequences: Mapping[int, tuple[int, bool]] = {}
        """The same for those that have not moved since the tables were shelved. Copies share it."""
        self.transactions = Transactions()
        self.locks = LockManager()
        self.ssi = Ssi()
        self.backends: dict[str, Backend] = {}
        self.deadlocks = 0
        self.last_oid = 16383
        self.last_pid = 1000
        self.timers_started = 0

    def new_oid(self) -> int:
        self.last_oid += 1
        return self.last_oid

    def heap(self, table: Table) -> Heap:
        """Where the table's rows are, under this definition of it."""
        return self.files[table.file]

    def sequence(self, file: int) -> tuple[int, bool]:
        return self.sequences.get(file) or self.shelved_sequences[file]

    def snapshots(self) -> list[Snapshot]:
        return [snapshot for backend in self.backends.values() for snapshot in backend.snapshots()]

    def horizon(self) -> int:
        """Versions whose deleter committed with an id below this are visible to nobody."""
        self.lookout.saw(Sight.IDS)
        held = [snapshot.xmin for snapshot in self.snapshots()]
        return min([*held, *self.transactions.running_tops, self.transactions.latest_ended + 1])
