"""A scratch database on a real MySQL.

A statement is at rest when performance_schema shows it waiting. InnoDB looks for deadlocks in a background thread, so
a cycle of waits is not rest: the victim is about to be chosen.
"""

import re
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from graphlib import CycleError, TopologicalSorter
from typing import Any

import pymysql

from lesson_engine.script.transcript import Dialect
from lesson_engine.verify.dsn import mysql_login
from lesson_engine.verify.mysql_connection import Session
from lesson_engine.verify.mysql_reach import NEEDS_AN_ACCOUNT, OWN_ROWS, Reach
from lesson_engine.verify.real import PATIENCE, ServerTrouble, Standing

SHORT_LOCK_WAIT = 3
"""Seconds that stand for innodb_lock_wait_timeout's 50, in a script that has no other timer to race it."""
UNDETECTED_CYCLE = 1.5
"""Seconds after which a cycle counts as rest: InnoDB follows one blocker of each waiter, and can miss it."""
LOOPBACK = ("localhost", "127.0.0.1", "::1")
"""Setting up TLS costs more than a whole script does, and guards nothing here."""

HAS_TIMERS = re.compile(r"timeout|sleep|get_lock|max_execution_time", re.IGNORECASE)


STATES = (
    "SELECT processlist_id, thread_id, processlist_state FROM performance_schema.threads WHERE processlist_id IN %s"
)
ROW_WAITS = """
SELECT DISTINCT waiter.thread_id, blocker.thread_id FROM performance_schema.data_lock_waits
JOIN performance_schema.data_locks waiter
    ON waiter.engine_transaction_id = requesting_engine_transaction_id AND waiter.lock_type = 'TABLE'
JOIN performance_schema.data_locks blocker
    ON blocker.engine_transaction_id = blocking_engine_transaction_id AND blocker.lock_type = 'TABLE'
"""
"""A record lock names the thread that last moved it, so each transaction's own thread is read off its table lock."""
OWN_ROW_TIMER = """
SELECT 1 FROM performance_schema.variables_by_thread JOIN performance_schema.threads USING (thread_id)
WHERE processlist_id = %s AND variable_name = 'innodb_lock_wait_timeout'
    AND variable_value <> @@global.innodb_lock_wait_timeout
"""
METADATA_WAITS = """
SELECT wanted.owner_thread_id, held.owner_thread_id
FROM performance_schema.metadata_locks wanted JOIN performance_schema.metadata_locks held
    ON held.object_type = wanted.object_type AND held.object_schema <=> wanted.object_schema
    AND held.object_name <=> wanted.object_name AND held.owner_thread_id <> wanted.owner_thread_id
WHERE wanted.lock_status = 'PENDING' AND held.lock_status = 'GRANTED'
"""


class MysqlDatabase:
    dialect: Dialect = "mysql"

    def __init__(self, dsn: str) -> None:
        self.name = f"lesson_engine_{secrets.token_hex(6)}"
        self._sessions: dict[str, Session] = {}
        self._script = ""
        self._cycle_since: float | None = None
        self._host, self._port, self._user, self._password = mysql_login(dsn)
        self.address = f"{self._host}:{self._port}"
        with _reported():
            self._admin = self._open(None)
            self.version = str(self._ask("SELECT version()")[0][0]).partition("-")[0]
            if self._ask("SELECT @@performance_schema")[0][0] != "1":
                raise ServerTrouble("This MySQL has performance_schema off, so its waits cannot be seen.")
            self._others = [name for (name,) in self._ask("SHOW DATABASES")]
        self._reach = Reach(self.name, "", self._others)
        self._login: tuple[str, str] | None = None
        """That of the scratch account, if the script needs one."""
        self._first_database: str | None = self.name

    def begin(self, script: str) -> None:
        with _reported():
            self._drop_all()
            self._script, self._first_database = script, self.name
            self._reach = Reach(self.name, script, self._others)
            self._ask(f"CREATE DATABASE {self.name} COLLATE utf8mb4_0900_ai_ci")
            for table, own_rows in OWN_ROWS.items():
                if table in script.lower():
                    self._ask(f"CREATE VIEW {self.name}.{table} AS {own_rows.format(self.name)}")
            if NEEDS_AN_ACCOUNT.search(script):
                self._make_account()

    def _make_account(self) -> None:
        """It may do anything in the scratch databases, look at the server's activity, and KILL only its own."""
        self._login = account, password = self._reach.account, f"Aa1-{secrets.token_hex(16)}"
        try:
            self._ask(f"CREATE USER {account} IDENTIFIED BY '{password}'")
            for name in self._reach.databases.values():
                exactly = name.replace("_", r"\_")
                self._ask(f"GRANT ALL ON `{exactly}`.* TO {account}")
            self._ask(f"GRANT PROCESS ON *.* TO {account}")
            self._ask(f"GRANT SELECT ON performance_schema.* TO {account}")
            self._ask(f"GRANT SELECT, EXECUTE ON sys.* TO {account}")
        except pymysql.Error as error:
            raise ServerTrouble(
                "This script could reach outside the scratch database, so it needs an account of its own, which "
                f"this login cannot make. MySQL: {error.args[-1]}"
            ) from error

    def _drop_all(self) -> None:
        if self._login is not None:
            self._ask(f"DROP USER IF EXISTS {self._login[0]}")
            self._login = None
        if len(self._reach.databases) > 1:
            self._ask("SET foreign_key_checks = 0")
        for name in self._reach.databases.values():
            self._ask(f"DROP DATABASE IF EXISTS {name}")

    def connect(self, name: str) -> Session:
        if setup := self._sessions.get(""):
            self._first_database = setup.last_database
        own = self._user, self._password
        with _reported():
            link = self._open(self._first_database, self._login or own)
            if not HAS_TIMERS.search(self._script):
                link.query(f"SET innodb_lock_wait_timeout = {SHORT_LOCK_WAIT}")
        self._sessions[name] = Session(link, self._reach, lambda: self._open(None, own), is_setup=not name)
        return self._sessions[name]

    def standings(self, names: Sequence[str]) -> Mapping[str, Standing]:
        name_of_id = {str(session.id): name for name, session in self._sessions.items()}
        with _reported():
            threads = self._ask(STATES, [list(map(int, name_of_id))])
            name_of = {thread: name_of_id[number] for number, thread, _ in threads}
            states = {name_of_id[number]: state or "" for number, _, state in threads}
            row_waits = _graph(self._ask(ROW_WAITS), name_of)
            at_metadata = {name for name in names if re.search("metadata lock|User lock", states.get(name, ""))}
            metadata_waits = _graph(self._ask(METADATA_WAITS), name_of) if at_metadata else {}
        if self._deadlock_is_due(row_waits):
            return {}
        standings = {}
        for name in names:
            if name in row_waits:
                by_default = not (self._sessions[name].has_row_timer or self._has_set_row_timer(name))
                standings[name] = Standing("lock", row_waits[name], "innodb_lock_wait_timeout", by_default)
            elif name in at_metadata and name in metadata_waits:
                timed = self._sessions[name].has_metadata_timer or states[name] == "User lock"
                standings[name] = Standing("lock", metadata_waits[name], "lock_wait_timeout" if timed else None)
            elif states.get(name) == "User sleep":
                standings[name] = Standing("sleep", timer="sleep")
        return standings

    def _has_set_row_timer(self, name: str) -> bool:
        """As a procedure may have done, in no statement that the session was sent."""
        if "innodb_lock_wait_timeout" not in self._script.lower():
            return False
        with _reported():
            return bool(self._ask(OWN_ROW_TIMER, [self._sessions[name].id]))

    def end(self) -> None:
        sessions, self._sessions = list(self._sessions.values()), {}
        for session in sessions:
            if session.busy():
                with suppress(pymysql.Error):
                    self._ask(f"KILL {session.id}")
        for session in sessions:
            session.close()

    def close(self) -> None:
        """Ctrl-C can leave a connection in the middle of an answer, so this takes a new one."""
        with _reported():
            self._admin = self._open(None)
            with self._admin:
                self.end()
                self._drop_all()

    def _deadlock_is_due(self, waits: Mapping[str, tuple[str, ...]]) -> bool:
        try:
            TopologicalSorter(waits).prepare()
        except CycleError:
            self._cycle_since = self._cycle_since or time.monotonic()
            return time.monotonic() < self._cycle_since + UNDETECTED_CYCLE
        self._cycle_since = None
        return False

    def _open(self, database: str | None, login: tuple[str, str | bytes] | None = None) -> "pymysql.Connection[Any]":
        """With no decoders, values arrive as the server's text."""
        user, password = login or (self._user, self._password)
        return pymysql.connect(
            host=self._host,
            port=self._port,
            user=user,
            password=password,
            database=database,
            ssl_disabled=self._host in LOOPBACK,
            autocommit=True,
            conv={int: pymysql.converters.escape_int, list: pymysql.converters.escape_sequence},
            collation="utf8mb4_0900_ai_ci",
            init_command="SET time_zone = '+00:00'",
            read_timeout=None if login else PATIENCE,
        )

    def _ask(self, text: str, values: Sequence[object] | None = None) -> Sequence[Sequence[Any]]:
        with self._admin.cursor() as cursor:
            cursor.execute(text, values)
            rows: Sequence[Sequence[Any]] = cursor.fetchall()
        return rows


def _graph(edges: Sequence[Sequence[str]], name_of: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    blockers: dict[str, set[str]] = {}
    for waiter, blocker in edges:
        if waiter in name_of:
            blockers.setdefault(name_of[waiter], set()).update([name_of[blocker]] if blocker in name_of else [])
    return {waiter: tuple(sorted(names - {waiter})) for waiter, names in blockers.items()}


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except pymysql.Error as error:
        raise ServerTrouble(f"MySQL: {error.args[-1]}") from error
