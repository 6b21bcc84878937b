"""One session on a real PostgreSQL, over libpq's asynchronous calls, so that no statement ever blocks the caller.

The model checks for a deadlock as a wait begins. A session here gets a `deadlock_timeout` of 1 ms to match, and with
`log_lock_waits` the server itself tells the client when that check is done. What this file sends on its own account is
SHOW and SET, which take no snapshot and no lock, so a script cannot tell.
"""

import re
import select
import time
from collections.abc import Callable
from dataclasses import replace
from typing import get_args

from psycopg import OperationalError, pq
from psycopg.pq.abc import PGresult

from lesson_engine.model.server import Message, Notification, Result, Severity
from lesson_engine.verify.real import PATIENCE, ServerTrouble

AT_ONCE = 1
"""The `deadlock_timeout`, in milliseconds, that stands for a check as the wait begins."""
DEFAULT_DEADLOCK_TIMEOUT = 1000
MILLISECONDS = {"": 1, "ms": 1, "s": 1000, "min": 60_000, "h": 3_600_000, "d": 86_400_000}
SEVERITIES: dict[str | None, Severity] = {name: name for name in get_args(Severity)}
STATEMENT_TIMERS = ("lock_timeout", "statement_timeout")
IDLE_TIMERS = ("idle_in_transaction_session_timeout", "transaction_timeout")
SETS_DEADLOCK_TIMEOUT = re.compile(r"\bset(_config)?\b[^;]*deadlock_timeout", re.IGNORECASE)
MAY_CHANGE_SETTINGS = re.compile(r"\b(set|set_config|reset|rollback|abort|commit|end|discard)\b", re.IGNORECASE)


class PostgresConnection:
    """`privileged` is whether it may set `deadlock_timeout`. If not, each wait takes the server's full second."""

    def __init__(
        self, connect: Callable[[], pq.abc.PGconn], type_name: Callable[[int], str], *, privileged: bool
    ) -> None:
        self.flushes_statistics = False
        self._connect = connect
        self._type_name = type_name
        self._privileged = privileged
        self._open()

    def _open(self) -> None:
        self.link = self._connect()
        self.link.notice_handler = self._hear
        self.pid = self.link.backend_pid
        self._forget()

    def _forget(self) -> None:
        self.settings = {"deadlock_timeout": AT_ONCE if self._privileged else DEFAULT_DEADLOCK_TIMEOUT}
        self.own_deadlock_timer = False
        self.deadlock_checked = False
        self._watched: set[str] = set()
        self._chose_deadlock_timeout = False
        self._running = False
        self._text = self._rows = ""
        self._results: list[Result] = []
        self._notices: list[Message] = []
        self._fatal: Message | None = None
        self._reported_fatal = False

    def send(self, text: str) -> None:
        if self._reported_fatal:
            self.link.finish()
            self._open()
        text, _, self._rows = text.partition(";\n") if text[:4].lower() == "copy" else (text, "", "")
        self._text = text
        self.deadlock_checked = False
        self._results = []
        if "deadlock_timeout" in text.lower():
            self._watched.add("deadlock_timeout")
        if self._watched:
            self._pace(text)
        self._watched.update(name for name in (*STATEMENT_TIMERS, *IDLE_TIMERS) if name in text.lower())
        if self._is_alive():
            self.link.send_query(text.encode())
            self._running = True

    def busy(self, seconds: float = 0) -> bool:
        deadline = time.monotonic() + seconds
        while self._is_alive() and self._running:
            while self._running and not self.link.is_busy():
                self._take(self.link.get_result())
            left = 0 if self.deadlock_checked else deadline - time.monotonic()
            if not self._running or not select.select([self.link.socket], [], [], max(left, 0))[0]:
                return self._running
        return False

    def results(self) -> list[Result]:
        if self._fatal:
            self._reported_fatal = True
            return [*self._results, Result(error=self._fatal)]
        results = self._results
        if results and (heard := tuple(map(_notification, iter(self.link.notifies, None)))):
            results[-1] = replace(results[-1], notifications=heard)
        if MAY_CHANGE_SETTINGS.search(self._text):
            self._read_settings(*self._watched.intersection(IDLE_TIMERS))
        if self.flushes_statistics and self._is_alive() and not self.in_transaction():
            self._ask("SELECT pg_catalog.pg_stat_force_next_flush()")
        return results

    def in_transaction(self) -> bool:
        return self.link.transaction_status in (pq.TransactionStatus.INTRANS, pq.TransactionStatus.INERROR)

    def idle_timer(self) -> str | None:
        if self._running or not self._is_alive() or not self.in_transaction():
            return None
        aborted = self.link.transaction_status == pq.TransactionStatus.INERROR
        return self.first_set("idle_in_transaction_session_timeout", *([] if aborted else ["transaction_timeout"]))

    def first_set(self, *timers: str) -> str | None:
        return next((name for name in timers if self.settings.get(name)), None)

    def reset(self) -> bool:
        """Become as good as new, if that is possible without interrupting anything."""
        if self._running or not self._is_alive():
            return False
        if self.in_transaction():
            self._ask("ROLLBACK")
        fresh = self._ask("DISCARD ALL") is not None
        self._forget()
        while self.link.notifies():
            pass
        return fresh

    def _pace(self, text: str) -> None:
        """Give the statement the deadlock timer that the model gives it."""
        self._read_settings("deadlock_timeout", *self._watched.intersection(STATEMENT_TIMERS))
        chosen = self._chose_deadlock_timeout and self.settings["deadlock_timeout"] != AT_ONCE
        hurried = any(0 < self.settings.get(name, 0) < DEFAULT_DEADLOCK_TIMEOUT for name in STATEMENT_TIMERS)
        self.own_deadlock_timer = chosen or hurried
        sets = bool(SETS_DEADLOCK_TIMEOUT.search(text))
        self._chose_deadlock_timeout = chosen or sets
        shows = "deadlock_timeout" in text.lower() and not sets
        wanted = DEFAULT_DEADLOCK_TIMEOUT if hurried or shows else AT_ONCE
        if self._privileged and not chosen and self.settings["deadlock_timeout"] != wanted and self._is_usable():
            self._ask(f"SET deadlock_timeout = {wanted}")
            self.settings["deadlock_timeout"] = wanted

    def _read_settings(self, *names: str) -> None:
        for name in names:
            shown = self._ask(f"SHOW {name}") if self._is_usable() else None
            if shown and (parts := re.fullmatch(r"(\d+)(\w*)", shown)):
                self.settings[name] = int(parts[1]) * MILLISECONDS[parts[2]]

    def _ask(self, text: str) -> str | None:
        """The first value of an answer that cannot wait, or None if the statement failed."""
        kept, self._results, self.deadlock_checked = self._results, [], False
        self.link.send_query(text.encode())
        self._running = True
        if self.busy(PATIENCE):
            raise ServerTrouble("The server stopped answering.")
        answers, self._results = self._results, kept
        if not answers or answers[0].error:
            return None
        return answers[0].rows[0][0] if answers[0].rows else ""

    def _is_usable(self) -> bool:
        return self._is_alive() and self.link.transaction_status != pq.TransactionStatus.INERROR

    def _is_alive(self) -> bool:
        """Read what has arrived. A session that the server ends has freed its locks only once its socket closes."""
        if self.link.status != pq.ConnStatus.OK:
            return False
        try:
            self.link.consume_input()
            if not self._running:
                self.link.is_busy()
            while self._fatal and select.select([self.link.socket], [], [], PATIENCE)[0]:
                self.link.consume_input()
        except OperationalError:
            while not self.link.is_busy() and (result := self.link.get_result()):
                self._take(result)
            self._running = False
            if not self._fatal:
                raise ServerTrouble("The server closed a connection without a word.") from None
            return False
        return True

    def _hear(self, notice: PGresult) -> None:
        message = _message(notice)
        if notice.error_field(pq.DiagnosticField.SEVERITY_NONLOCALIZED) == b"LOG":
            if message.message.startswith(f"process {self.pid} "):
                self.deadlock_checked = " still waiting for " in message.message
        elif message.severity == "FATAL":
            self._fatal = message
        else:
            self._notices.append(message)

    def _take(self, result: PGresult | None) -> None:
        if result is None:
            self._running = False
            return
        notices, self._notices = tuple(self._notices), []
        tag = (result.command_status or b"").decode()
        match result.status:
            case pq.ExecStatus.TUPLES_OK:
                fields = range(result.nfields)
                columns = tuple((result.fname(field) or b"").decode() for field in fields)
                types = tuple(self._type_name(result.ftype(field)) for field in fields)
                rows = tuple(
                    tuple(_decoded(result.get_value(row, field)) for field in fields) for row in range(result.ntuples)
                )
                self._results.append(Result(tag, columns, types, rows, notices=notices))
            case pq.ExecStatus.COMMAND_OK:
                self._results.append(Result(tag, notices=notices))
            case pq.ExecStatus.FATAL_ERROR:
                error = _message(result)
                if error.severity == "FATAL":
                    self._fatal = self._fatal or error
                elif error.code:
                    self._results.append(Result(error=error, notices=notices))
            case pq.ExecStatus.EMPTY_QUERY:
                pass
            case pq.ExecStatus.COPY_IN:
                self.link.put_copy_data(self._rows.rstrip(" \t").removesuffix("\\.").encode())
                self.link.put_copy_end()
            case _:
                raise ServerTrouble("COPY TO cannot be verified.")


def _decoded(value: bytes | None) -> str | None:
    return None if value is None else value.decode()


def _notification(found: pq.PGnotify) -> Notification:
    return Notification("", found.relname.decode(), found.extra.decode())


def _message(result: PGresult) -> Message:
    def field(name: pq.DiagnosticField) -> str | None:
        return _decoded(result.error_field(name))

    severity = field(pq.DiagnosticField.SEVERITY_NONLOCALIZED)
    position = field(pq.DiagnosticField.STATEMENT_POSITION)
    return Message(
        SEVERITIES.get(severity, "NOTICE"),
        field(pq.DiagnosticField.SQLSTATE) or "",
        field(pq.DiagnosticField.MESSAGE_PRIMARY) or "",
        field(pq.DiagnosticField.MESSAGE_DETAIL),
        field(pq.DiagnosticField.MESSAGE_HINT),
        int(position) - 1 if position else None,
    )
