"""A PostgreSQL server, as the scheduler and the search drive it."""

from __future__ import annotations

from collections.abc import Hashable
from copy import copy

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.database import Database
from lesson_engine.dialects.postgres.fingerprint import fingerprint
from lesson_engine.dialects.postgres.locks import waits
from lesson_engine.dialects.postgres.picture import picture
from lesson_engine.dialects.postgres.session import Session
from lesson_engine.model.server import Timer
from lesson_engine.model.state import State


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
        twin.files = {file: heap.copy() for file, heap in self.files.items()}
        twin.transactions, twin.locks, twin.ssi = self.transactions.copy(), self.locks.copy(), self.ssi.copy()
        twin.backends = {name: backend.copy(twin) for name, backend in self.backends.items()}
        return twin

    def fingerprint(self) -> Hashable:
        return fingerprint(self)
