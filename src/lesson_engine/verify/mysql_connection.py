"""One connection to a real MySQL. PyMySQL blocks, so each statement runs in a thread of its own."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pymysql
from pymysql.constants import FIELD_TYPE, SERVER_STATUS

from lesson_engine.model.server import Message, Result
from lesson_engine.verify.mysql_reach import OWN_ROWS, Reach
from lesson_engine.verify.real import PATIENCE

SETS_METADATA_TIMER = re.compile(r"\block_wait_timeout|max_execution_time", re.IGNORECASE)
SETS_ROW_TIMER = re.compile(r"innodb_lock_wait_timeout\s*:?=|max_execution_time", re.IGNORECASE)
CREATES_TABLE = re.compile(r"(?is)\s*create\s+table\b.*\breferences\b")
LOST = Message("ERROR", "2013", "Lost connection to MySQL server during query")
"""A client words a killed connection in several ways, by when it first notices."""
TYPE_NAMES = {FIELD_TYPE.TIMESTAMP: "timestamp", FIELD_TYPE.DATETIME: "timestamp", FIELD_TYPE.DATE: "date"}
TYPE_NAMES |= {FIELD_TYPE.LONGLONG: "int8", FIELD_TYPE.LONG: "int4", FIELD_TYPE.DOUBLE: "float8"}


class Session:
    """`link` is a PyMySQL connection, whose published types leave out half of what it has."""

    def __init__(self, link: Any, reach: Reach, open_as_admin: Callable[[], Any], *, is_setup: bool) -> None:
        self.id: int = link.thread_id()
        self.has_metadata_timer = self.has_row_timer = False
        self._link = link
        self._reach, self._open_as_admin, self._is_setup = reach, open_as_admin, is_setup
        self.last_database: str | None = None
        self._results: list[Result] = []
        self._done = threading.Event()
        self._done.set()

    def send(self, text: str) -> None:
        text = self._reach.confined(text)
        self.has_metadata_timer |= bool(SETS_METADATA_TIMER.search(text))
        self.has_row_timer |= bool(SETS_ROW_TIMER.search(text))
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
                if self._is_setup:
                    [(self.last_database,)] = self._ask("SELECT database()")

    def _ask(self, text: str) -> Any:
        with self._link.cursor() as cursor:
            cursor.execute(text)
            return cursor.fetchall()

    def _run(self, text: str) -> None:
        try:
            if definition := self._reach.with_definer(text):
                answer = self._defined(definition)
            else:
                answer = self._created(text) if self._is_setup and CREATES_TABLE.match(text) else self._answer(text)
            if answer.columns and any(f"{self._reach.scratch}.{table}" in text for table in OWN_ROWS):
                answer = replace(answer, columns=tuple(_as_typed(column, text) for column in answer.columns))
            self._results = [answer]
        except pymysql.Error as error:
            number, message = error.args
            is_lost = number in (0, 2006, 2013)
            self._results = [Result(error=LOST if is_lost else Message("ERROR", str(number), self._text(message)))]
            with suppress(pymysql.Error):
                self._link.ping(reconnect=False)
        finally:
            self._done.set()

    def _defined(self, text: str) -> Result:
        """While the binary log is on, only an administrator may store a trigger or a function. One stands in."""
        own = self._link
        own.commit()
        [(database, modes, patience)] = self._ask("SELECT database(), @@sql_mode, @@lock_wait_timeout")
        with self._open_as_admin() as link:
            self._link, self.id = link, link.thread_id()
            try:
                self._ask(f"SET sql_mode = '{modes}', lock_wait_timeout = {patience}")
                link.select_db(database or self._reach.scratch)
                return self._answer(text)
            finally:
                self._link, self.id = own, own.thread_id()

    def _created(self, text: str) -> Result:
        """Set-up may list its tables in any order, as SHOW CREATE TABLE's output does."""
        [(checks,)] = self._ask("SELECT @@foreign_key_checks")
        self._ask("SET foreign_key_checks = 0")
        try:
            return self._answer(text)
        finally:
            self._ask(f"SET foreign_key_checks = {checks}")

    def _answer(self, text: str) -> Result:
        """Of a procedure's result sets, the first."""
        with self._link.cursor() as cursor:
            cursor.execute(text)
            result, warnings = Result(rowcount=cursor.rowcount), cursor.warning_count
            if cursor.description:
                columns = tuple(self._text(column[0]) for column in cursor.description)
                types = tuple(TYPE_NAMES.get(column[1], "text") for column in cursor.description)
                rows = tuple(
                    tuple(cell if cell is None else self._text(cell) for cell in row) for row in cursor.fetchall()
                )
                result = Result(None, columns, types, rows)
            while cursor.nextset():
                warnings = cursor.warning_count
        notices = tuple(
            Message("NOTICE" if level == "Note" else "WARNING", code, self._text(message))
            for level, code, message in (self._link.show_warnings() if warnings else ())
        )
        return replace(result, notices=notices)

    def _text(self, value: str | bytes) -> str:
        return self._reach.as_named(value.decode(errors="replace") if isinstance(value, bytes) else value)


def _as_typed(column: str, statement: str) -> str:
    """A view labels a column as it was defined, where the table that it stands for echoes the statement."""
    selected = re.split(r"(?i)\bfrom\b", statement)[0]
    typed = re.search(rf"\b{re.escape(column)}\b", selected, re.IGNORECASE)
    return typed[0] if typed and column.isupper() else column
