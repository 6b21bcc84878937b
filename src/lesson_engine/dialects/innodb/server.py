"""The modelled MySQL, as the scheduler sees it."""

from collections.abc import Sequence
from typing import Self

from lesson_engine.dialects.innodb import picture
from lesson_engine.dialects.innodb.database import SETUP, Connection, Database
from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.fingerprint import fingerprint, outlook
from lesson_engine.dialects.innodb.session import Session
from lesson_engine.dialects.innodb.sql.parser import parse
from lesson_engine.dialects.innodb.statements import control
from lesson_engine.model.searchable import Layers, Outlook, Sight, only_opens
from lesson_engine.model.server import Timer
from lesson_engine.model.state import State
from lesson_engine.sql.syntax.control import TransactionModes


class Server(Database):
    def session(self, name: str) -> Session:
        if name not in self.connections:
            self.connections_made += 1
            self.connections[name] = Connection(
                name, self.connections_made, settings=self.defaults, database=self.first_database, since=self.now
            )
        return Session(self, self.connections[name])

    def disconnect(self, name: str) -> None:
        if connection := self.connections.get(name):
            control.close(Execution(self, connection))
            del self.connections[name]
            self.run_background(connection)
            if name == SETUP:
                self.first_database = connection.database

    def timers(self) -> Sequence[Timer]:
        """Of those that fall due together, the one that was set first comes first."""
        running = (connection for connection in self.connections.values() if connection.wait is not None)
        waiting = sorted((one for one in running if one.wait and not one.wait.over()), key=lambda one: one.timer_number)
        return sorted((connection.timer for connection in waiting if connection.timer), key=lambda timer: timer.at)

    def inspect(self) -> State:
        return picture.state(self)

    def copy(self) -> Self:
        twin = type(self)(self.options)
        self.copy_into(twin)
        return twin

    def shelve(self) -> None:
        if not self.transactions.active:
            self.tables.shelve()
            self.written.clear()

    def size(self) -> int:
        return sum([len(tree.keys) for table in self.tables.taken.values() for tree in table.trees])

    def at_rest(self) -> bool:
        return True

    def fingerprint(self, depth: Sight) -> Layers:
        return fingerprint(self, depth)

    def outlook(self, session: str) -> Outlook:
        return outlook(self, session)

    def only_row(self, session: str) -> None:
        return None

    def take_sight(self) -> Sight:
        # The search for a deadlock of metadata locks meets their holders in the order in which they came.
        if self.locks.order_seen or self.metadata.waiting():
            self.locks.order_seen = False
            self.lookout.saw(Sight.ORDER)
        return self.lookout.take()

    def only_opens(self, text: str) -> bool:
        return only_opens(parse, text)

    def has_next_modes(self, session: str) -> bool:
        return session in self.connections and self.connections[session].next_modes != TransactionModes()
