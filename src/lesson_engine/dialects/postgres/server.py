"""A PostgreSQL server, as the scheduler and the search drive it."""

from __future__ import annotations

from collections.abc import Hashable
from copy import copy

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.database import Database
from lesson_engine.dialects.postgres.fingerprint import layers
from lesson_engine.dialects.postgres.fingerprint.lookups import lone_lookup
from lesson_engine.dialects.postgres.locks import waits
from lesson_engine.dialects.postgres.picture import picture
from lesson_engine.dialects.postgres.session import Session
from lesson_engine.model.searchable import Layers, Lookout, Outlook, Sight, only_opens
from lesson_engine.model.server import Timer
from lesson_engine.model.state import State
from lesson_engine.sql import parser


class Server(Database):
    def session(self, name: str) -> Session:
        if name not in self.backends:
            self.backends[name] = Backend(self, name)
        return Session(self, name)

    def disconnect(self, name: str) -> None:
        if name in self.backends:
            lifecycle.close(self.backends.pop(name))

    def timers(self) -> list[Timer]:
        found = [timer for backend in self.backends.values() for timer in waits.timers(backend)]
        return [timer for _, timer in sorted(found, key=lambda pair: (pair[1].at, pair[0]))]

    def inspect(self) -> State:
        return picture(self)

    def copy(self) -> Server:
        twin = copy(self)
        twin.events, twin.sequences = [], dict(self.sequences)
        twin.files, twin.lookout = self.files.copy(), Lookout()
        twin.transactions, twin.locks, twin.ssi = self.transactions.copy(), self.locks.copy(), self.ssi.copy()
        twin.backends = {name: backend.copy(twin) for name, backend in self.backends.items()}
        return twin

    def shelve(self) -> None:
        if not self.transactions.running:  # The rows of a prepared transaction have yet to meet their fate.
            self.files.shelve()
        self.shelved_sequences, self.sequences = {**self.shelved_sequences, **self.sequences}, {}

    def size(self) -> int:
        return sum([len(heap.versions) for heap in self.files.taken.values()])

    def at_rest(self) -> bool:
        return not any(backend.stack.cursors for backend in self.backends.values())

    def fingerprint(self, depth: Sight) -> Layers:
        return layers.fingerprint(self, depth)

    def outlook(self, session: str) -> Outlook:
        return layers.outlook(self, session)

    def only_row(self, session: str) -> Hashable | None:
        lookup = lone_lookup(self.backends[session])
        return lookup and lookup.committed

    def take_sight(self) -> Sight:
        if self.multixacts_seen != self.transactions.next_multixact:  # A row's lockers are kept in the order of ids.
            self.multixacts_seen = self.transactions.next_multixact
            self.lookout.saw(Sight.ORDER)
        return self.lookout.take()

    def only_opens(self, text: str) -> bool:
        return only_opens(parser.parse, text)

    def has_next_modes(self, session: str) -> bool:
        return False
