"""The modelled MySQL, as the scheduler sees it."""

from collections.abc import Hashable, Sequence
from typing import Self

from lesson_engine.dialects.innodb import picture
from lesson_engine.dialects.innodb.database import Connection, Database
from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.fingerprint import fingerprint
from lesson_engine.dialects.innodb.session import Session
from lesson_engine.dialects.innodb.statements import control
from lesson_engine.model.server import Timer
from lesson_engine.model.state import State


class Server(Database):
    def session(self, name: str) -> Session:
        if name not in self.connections:
            self.connections_made += 1
            self.connections[name] = Connection(name, self.connections_made)
        return Session(self, self.connections[name])

    def disconnect(self, name: str) -> None:
        if connection := self.connections.get(name):
            control.end(Execution(self, connection), "rollback")
            self.metadata.release(self.metadata.held(name))
            del self.connections[name]
            self.run_background(connection)

    def timers(self) -> Sequence[Timer]:
        """Of those that fall due together, the one that was set first comes first."""
        running = (connection for connection in self.connections.values() if connection.wait is not None)
        waiting = sorted((one for one in running if one.wait and not one.wait.over()), key=lambda one: one.step)
        return sorted((connection.timer for connection in waiting if connection.timer), key=lambda timer: timer.at)

    def inspect(self) -> State:
        return picture.state(self)

    def copy(self) -> Self:
        twin = type(self)(self.options)
        self.copy_into(twin)
        return twin

    def fingerprint(self) -> Hashable:
        return fingerprint(self)
