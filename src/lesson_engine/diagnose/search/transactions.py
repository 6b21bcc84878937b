"""Cuts a log into transactions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lesson_engine.diagnose.plan import BEGINNINGS, ends_transaction
from lesson_engine.diagnose.reading.deadlock import Logged
from lesson_engine.diagnose.sql.tokens import split, verb
from lesson_engine.script.transcript import Dialect

Entry = tuple[int, str]
"""A statement, and its place in the log."""

_AUTOCOMMIT = re.compile(r"(?i)set\s+(?:session\s+|@@(?:session\.)?)?autocommit\s*=\s*(\w+)")
_BEARS_ON_LOCKS = re.compile(r"(?i)set\b.*?(isolation|search_path|enable_\w+|foreign_key_checks)", re.DOTALL)
_UNFRAMED_STATEMENTS = 12


@dataclass(slots=True, eq=False)
class Transaction:
    """`begin` is empty for a statement in autocommit. `end` is the place of whatever ended it, if the log has that."""

    session: str
    start: int
    begin: str = ""
    settings: list[str] = field(default_factory=list)
    statements: list[Entry] = field(default_factory=list)
    end: int | None = None
    rolled_back: bool = False
    failed_at: int | None = None


@dataclass(slots=True)
class _Session:
    open: Transaction | None = None
    autocommit: bool = True
    settings: dict[str, str] = field(default_factory=dict)
    since_start: list[Transaction] | None = field(default_factory=list)
    """What seemed to run in autocommit before any BEGIN or COMMIT, as the log may start inside a transaction."""


def transactions(log: Sequence[Logged], dialect: Dialect, first: int = 0) -> list[Transaction]:
    """In order of their starts. Places count from `first`."""
    cutter = _Cutter(dialect)
    pieces = ((entry, sql) for entry in log for sql in _statements(entry, dialect))
    for at, (entry, sql) in enumerate(pieces, first):
        cutter.read(at, entry, sql)
    return [one for one in cutter.found if one.statements or one.failed_at is not None]


def _statements(entry: Logged, dialect: Dialect) -> Iterable[str]:
    needs_care = any(mark in entry.sql for mark in (";", "--", "#", "*/"))
    return split(entry.sql, dialect) if needs_care else [entry.sql]


def as_one(found: Sequence[Transaction], last: Transaction) -> Transaction:
    """For a log that shows no BEGIN or COMMIT at all: the statements that led up to this one, as one transaction."""
    earlier = [one for one in found if one.session == last.session and one.start <= last.start][-_UNFRAMED_STATEMENTS:]
    statements = [entry for one in earlier for entry in one.statements]
    return Transaction(
        last.session, earlier[0].start, "BEGIN", last.settings, statements, last.end, failed_at=last.failed_at
    )


class _Cutter:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.found: list[Transaction] = []
        self.sessions: dict[str, _Session] = {}

    def read(self, at: int, entry: Logged, sql: str) -> None:
        session = self.sessions.setdefault(entry.session, _Session())
        word = verb(sql[:200], self.dialect)
        if entry.failed:
            latest = session.open or next((one for one in reversed(self.found) if one.session == entry.session), None)
            if latest and latest.failed_at is None:
                latest.failed_at = at
        elif autocommit := _AUTOCOMMIT.match(sql):
            session.autocommit = autocommit[1].lower() in ("1", "on", "true")
            session.since_start = None
            if session.autocommit:
                self._end(session, at, rolled_back=False)
        elif word in BEGINNINGS:
            self._end(session, at, rolled_back=False)
            session.open, session.since_start = self._begin(entry.session, at, sql), None
        elif word and ends_transaction(sql[:200], self.dialect):
            self._join_start(session)
            if session.open and word in ("commit", "end"):
                session.open.statements.append((at, sql))
            self._end(session, at, rolled_back=word in ("rollback", "abort"))
        elif word == "set" and not session.open:
            if setting := _BEARS_ON_LOCKS.match(sql):
                session.settings[setting[1].lower()] = sql
        elif word not in ("show", "use", ""):
            self._statement(entry.session, session, at, sql)

    def _statement(self, name: str, session: _Session, at: int, sql: str) -> None:
        if not session.open and not session.autocommit:
            session.open = self._begin(name, at, "BEGIN")
        transaction = session.open or self._begin(name, at, "")
        transaction.statements.append((at, sql))
        if not session.open and session.since_start is not None:
            session.since_start.append(transaction)

    def _begin(self, name: str, at: int, sql: str) -> Transaction:
        settings = self.sessions[name].settings
        self.found.append(Transaction(name, at, sql, list(settings.values())))
        if re.match(r"(?i)set\s+transaction", settings.get("isolation", "")):
            del settings["isolation"]  # It was for this transaction alone.
        return self.found[-1]

    def _join_start(self, session: _Session) -> None:
        if session.since_start:
            first, *rest = session.since_start
            for later in rest:
                first.statements += later.statements
                first.failed_at = first.failed_at or later.failed_at
                later.statements, later.failed_at = [], None
            first.begin, session.open = "BEGIN", first
        session.since_start = None

    def _end(self, session: _Session, at: int, rolled_back: bool) -> None:
        if session.open:
            session.open.end, session.open.rolled_back = at, rolled_back
        session.open = None
