"""A scratch database on a real MySQL. PyMySQL blocks, so each statement runs in a thread of its own.

A statement is at rest when performance_schema shows it waiting. InnoDB looks for deadlocks in a background thread, so
a cycle of waits is not rest: the victim is about to be chosen.
"""

import re
import secrets
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any

import pymysql
from pymysql.constants import FIELD_TYPE, SERVER_STATUS

from lesson_engine.model.server import Message, Result
from lesson_engine.script.transcript import Dialect
from lesson_engine.verify.dsn import mysql_login
from lesson_engine.verify.real import PATIENCE, ServerTrouble, Standing

SHORT_LOCK_WAIT = 3
"""Seconds that stand for innodb_lock_wait_timeout's 50, in a script that has no other timer to race it."""
UNDETECTED_CYCLE = 1.5
"""Seconds after which a cycle counts as rest: InnoDB follows one blocker of each waiter, and can miss it."""
LOOPBACK = ("localhost", "127.0.0.1", "::1")
"""Setting up TLS costs more than a whole script does, and guards nothing here."""

HAS_TIMERS = re.compile(r"timeout|sleep|get_lock|max_execution_time", re.IGNORECASE)
SETS_METADATA_TIMER = re.compile(r"\block_wait_timeout", re.IGNORECASE)
SERVER_WIDE = re.compile(r"^\s*(use|kill|flush|(create|drop|alter)\s+(database|schema))\b|\b(global|persist)\b", re.I)
LOCK_TABLES = re.compile(r"`?performance_schema`?\s*\.\s*`?(data_locks|metadata_locks)\b`?", re.IGNORECASE)
TYPE_NAMES = {FIELD_TYPE.TIMESTAMP: "timestamp", FIELD_TYPE.DATETIME: "timestamp", FIELD_TYPE.DATE: "date"}
TYPE_NAMES |= {FIELD_TYPE.LONGLONG: "int8", FIELD_TYPE.LONG: "int4", FIELD_TYPE.DOUBLE: "float8"}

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
        self._sessions: dict[str, _Session] = {}
        self._script = ""
        self._cycle_since: float | None = None
        self._host, self._port, self._user, self._password = mysql_login(dsn)
        self.address = f"{self._host}:{self._port}"
        with _reported():
            self._admin = self._open(None)
            self.version = str(self._ask("SELECT version()")[0][0]).partition("-")[0]
            if self._ask("SELECT @@performance_schema")[0][0] != "1":
                raise ServerTrouble("This MySQL has performance_schema off, so its waits cannot be seen.")
            others = [re.escape(name) for (name,) in self._ask("SHOW DATABASES") if name != "performance_schema"]
        self._outside = re.compile(rf"(?<![\w$])({'|'.join(others)})`?(\s|/\*.*?\*/)*\.", re.IGNORECASE | re.DOTALL)

    def begin(self, script: str) -> None:
        self._script = script
        with _reported():
            self._ask(f"DROP DATABASE IF EXISTS {self.name}")
            self._ask(f"CREATE DATABASE {self.name} COLLATE utf8mb4_0900_ai_ci")
            for table in {name.lower() for name in LOCK_TABLES.findall(script)}:
                own = f"SELECT * FROM performance_schema.{table} WHERE object_schema = '{self.name}'"
                self._ask(f"CREATE VIEW {self.name}.{table} AS {own}")

    def connect(self, name: str) -> "_Session":
        with _reported():
            link = self._open(self.name)
            if not HAS_TIMERS.search(self._script):
                link.query(f"SET innodb_lock_wait_timeout = {SHORT_LOCK_WAIT}")
        self._sessions[name] = _Session(link, self._outside)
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
                standings[name] = Standing("lock", row_waits[name], "innodb_lock_wait_timeout")
            elif name in at_metadata and name in metadata_waits:
                timed = self._sessions[name].has_metadata_timer or states[name] == "User lock"
                standings[name] = Standing("lock", metadata_waits[name], "lock_wait_timeout" if timed else None)
            elif states.get(name) == "User sleep":
                standings[name] = Standing("sleep", timer="sleep")
        return standings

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
                self._ask(f"DROP DATABASE IF EXISTS {self.name}")

    def _deadlock_is_due(self, waits: Mapping[str, tuple[str, ...]]) -> bool:
        try:
            TopologicalSorter(waits).prepare()
        except CycleError:
            self._cycle_since = self._cycle_since or time.monotonic()
            return time.monotonic() < self._cycle_since + UNDETECTED_CYCLE
        self._cycle_since = None
        return False

    def _open(self, database: str | None) -> "pymysql.Connection[Any]":
        """With no decoders, values arrive as the server's text."""
        return pymysql.connect(
            host=self._host,
            port=self._port,
            user=self._user,
            password=self._password,
            database=database,
            ssl_disabled=self._host in LOOPBACK,
            autocommit=True,
            conv={int: pymysql.converters.escape_int, list: pymysql.converters.escape_sequence},
            collation="utf8mb4_0900_ai_ci",
            init_command="SET time_zone = '+00:00'",
            read_timeout=None if database else PATIENCE,
        )

    def _ask(self, text: str, values: Sequence[object] | None = None) -> Sequence[Sequence[Any]]:
        with self._admin.cursor() as cursor:
            cursor.execute(text, values)
            rows: Sequence[Sequence[Any]] = cursor.fetchall()
        return rows


class _Session:
    """`link` is a PyMySQL connection, whose published types leave out half of what it has."""

    def __init__(self, link: Any, outside: re.Pattern[str]) -> None:
        self.id: int = link.thread_id()
        self.has_metadata_timer = False
        self._link = link
        self._outside = outside
        self._results: list[Result] = []
        self._done = threading.Event()
        self._done.set()

    def send(self, text: str) -> None:
        if reach := SERVER_WIDE.search(text) or self._outside.search(text):
            raise ServerTrouble(f'"{reach[0].strip()}" could reach outside the scratch database, so it is not sent.')
        self.has_metadata_timer |= bool(SETS_METADATA_TIMER.search(text))
        self._done.clear()
        threading.Thread(target=self._run, args=[text], daemon=True).start()

    def busy(self, seconds: float = 0) -> bool:
        return not self._done.wait(seconds)

    def results(self) -> list[Result]:
        return self._results

    def in_transaction(self) -> bool:
        return bool(self._link.server_status & SERVER_STATUS.SERVER_STATUS_IN_TRANS)

    def idle_timer(self) -> str | None:
        return None

    def close(self) -> None:
        if not self.busy(PATIENCE) and self._link.open:
            with suppress(pymysql.Error), self._link:
                self._link.rollback()

    def _run(self, text: str) -> None:
        try:
            answer = self._answer(LOCK_TABLES.sub(r"\1", text))
            if answer.columns and LOCK_TABLES.search(text):
                answer = replace(answer, columns=tuple(_as_typed(column, text) for column in answer.columns))
            self._results = [answer]
        except pymysql.Error as error:
            number, message = error.args
            self._results = [Result(error=Message("ERROR", str(number), message))]
            with suppress(pymysql.Error):
                self._link.ping(reconnect=False)
        finally:
            self._done.set()

    def _answer(self, text: str) -> Result:
        with self._link.cursor() as cursor:
            cursor.execute(text)
            notices = tuple(
                Message("NOTICE" if level == "Note" else "WARNING", code, message)
                for level, code, message in (self._link.show_warnings() if cursor.warning_count else ())
            )
            if not cursor.description:
                return Result(rowcount=cursor.rowcount, notices=notices)
            columns = tuple(column[0] for column in cursor.description)
            types = tuple(TYPE_NAMES.get(column[1], "text") for column in cursor.description)
            rows = tuple(tuple(map(_text, row)) for row in cursor.fetchall())
            return Result(None, columns, types, rows, notices=notices)


def _as_typed(column: str, statement: str) -> str:
    """A view labels a column as it was defined, where the table that it stands for echoes the statement."""
    selected = re.split(r"(?i)\bfrom\b", statement)[0]
    typed = re.search(rf"\b{re.escape(column)}\b", selected, re.IGNORECASE)
    return typed[0] if typed and column.isupper() else column


def _text(value: str | bytes | None) -> str | None:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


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
