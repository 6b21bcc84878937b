"""A scratch database on a real PostgreSQL, which a script can neither see nor reach out of.

pg_locks, pg_stat_activity and the two functions that signal a backend span the whole server. A script gets stand-ins
for them that know only its own sessions. `postgres_reach` says what else a script could touch, and how it is stopped.
"""

import re
import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import psycopg
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from lesson_engine.model.server import PREPARED, Result
from lesson_engine.script.transcript import Dialect
from lesson_engine.verify.dsn import MALFORMED, tidied
from lesson_engine.verify.postgres_connection import AT_ONCE, STATEMENT_TIMERS, PostgresConnection
from lesson_engine.verify.postgres_reach import SETTINGS_OF_A_SCRATCH_ROLE, may_hold_code, tag_if_server_wide
from lesson_engine.verify.real import PATIENCE, ServerTrouble, Standing

SETTINGS = {"TimeZone": "UTC", "DateStyle": "ISO,MDY", "IntervalStyle": "postgres", "client_encoding": "UTF8"}
PRIVILEGED_SETTINGS = {
    "deadlock_timeout": str(AT_ONCE),
    "log_lock_waits": "on",
    "client_min_messages": "log",
    "log_min_messages": "panic",
    "lc_messages": "C",
}
NEEDS_A_ROLE = "A script that holds code runs as a scratch role, which must be created and must log in by password."
GRACE = 0.3
"""Seconds in which a backend is trusted to act on a signal or a timer, where it does not say that it has."""

OWN = """
SELECT pid FROM pg_catalog.pg_stat_get_activity(NULL)
WHERE datid = {oid} AND backend_type = 'client backend' AND pid <> {monitor}
"""
STAND_INS = """
CREATE VIEW public.pg_locks AS SELECT * FROM pg_catalog.pg_lock_status()
    WHERE pid IN ({own}) OR (mode = 'SIReadLock' AND database = {oid});
CREATE VIEW public.pg_stat_activity AS SELECT * FROM pg_catalog.pg_stat_activity WHERE pid IN ({own});
"""
SIGNAL_STAND_IN = """
CREATE FUNCTION public.own_{verb}_backend(target int{more}) RETURNS boolean STRICT LANGUAGE plpgsql AS $$
BEGIN
    IF target IN ({own}) THEN RETURN pg_catalog.pg_{verb}_backend(target{passed}); END IF;
    RAISE WARNING 'PID % is not a PostgreSQL backend process', target;
    RETURN false;
END $$;
"""
SIGNALS = re.compile(r"(?:\bpg_catalog\s*\.\s*)?pg_(cancel|terminate)_backend", re.IGNORECASE)
SERVER_VIEWS = re.compile(r"(?:\bpg_catalog\s*\.\s*)?\b(pg_locks|pg_stat_activity)\b", re.IGNORECASE)
STATISTICS = re.compile(r"pg_stat_(?!activity|clear_snapshot)", re.IGNORECASE)
LEAVES_TRACES = re.compile(r"pg_stat_database|namespace|\b(schema|extension)\b", re.IGNORECASE)
SEES_BACKENDS = re.compile(r"pid|pg_stat_activity", re.IGNORECASE)
WAITS = """
SELECT pid, pg_blocking_pids(pid) || pg_safe_snapshot_blocking_pids(pid), wait_event,
    (SELECT extract(epoch FROM clock_timestamp() - min(waitstart))::float8 FROM pg_locks l WHERE l.pid = a.pid)
FROM unnest(%s::int[]) AS p, pg_stat_get_activity(p) AS a
"""


class PostgresDatabase:
    dialect: Dialect = "postgres"

    def __init__(self, dsn: str) -> None:
        self.name = f"lesson_engine_{secrets.token_hex(6)}"
        self._dsn = _checked(dsn)
        self._scratch_login: dict[str, str] = {}
        """The user and password of the scratch role, while there is one."""
        self._monitor: psycopg.Connection | None = None
        self._sessions: dict[str, _Session] = {}
        self._spare: dict[bool, list[_Session]] = {False: [], True: []}
        """Idle connections, by whether their search path finds the stand-ins."""
        self._has_stand_ins = False
        self._types: dict[int, str] = {}
        self._script = ""
        self.sent_at = self.signalled_at = 0.0
        with _reported():
            self._admin = psycopg.connect(self._dsn, autocommit=True, connect_timeout=10)
        self.version = (self._admin.info.parameter_status("server_version") or "").split()[0]
        self.address = f"{self._admin.info.host}:{self._admin.info.port}"
        self.privileged = self._admin.info.parameter_status("is_superuser") == "on"

    def begin(self, script: str) -> None:
        if SIGNALS.search(script) and not self.privileged:
            raise ServerTrouble("Verifying a script that signals a backend takes a superuser.")
        if re.search(r'u&"', script, re.IGNORECASE):
            raise ServerTrouble("A name with Unicode escapes cannot be verified.")
        confined = may_hold_code(script)
        with _reported():
            other_login = confined != bool(self._scratch_login)
            if self._monitor is None or other_login or LEAVES_TRACES.search(self._script + script):
                self._drop()
                self._create(confined)
            else:
                self._ask("DROP SCHEMA public CASCADE; CREATE SCHEMA public AUTHORIZATION pg_database_owner")
            self._script = script
            self._has_stand_ins = bool(SERVER_VIEWS.search(script))
            for spare in self._spare.values():
                while spare and SEES_BACKENDS.search(script):
                    self._hang_up(spare.pop())
            if self._has_stand_ins or SIGNALS.search(script):
                self._make_stand_ins()

    def connect(self, name: str) -> "_Session":
        spare = self._spare[self._has_stand_ins]
        session = spare.pop() if spare else _Session(self)
        session.flushes_statistics = self.privileged and bool(STATISTICS.search(self._script))
        self._sessions[name] = session
        return session

    def standings(self, names: Sequence[str]) -> Mapping[str, Standing]:
        if time.monotonic() < self.signalled_at + GRACE:
            return {}
        name_of = {session.pid: name for name, session in self._sessions.items()}
        standings = {}
        with _reported():
            waits = self._ask(WAITS, [[self._sessions[name].pid for name in names]]).fetchall()
        for pid, blocking, event, waited in waits:
            session = self._sessions[name_of[pid]]
            known = name_of | {0: PREPARED}  # A prepared transaction has no process.
            blockers = tuple(sorted({known[other] for other in blocking if other in known}))
            timer = session.first_set(*STATEMENT_TIMERS, "transaction_timeout")
            if event == "PgSleep":
                standings[name_of[pid]] = Standing("sleep", timer="pg_sleep")
            elif event == "SafeSnapshot" and (blockers or (not blocking and time.monotonic() > self.sent_at + GRACE)):
                # The server names no blocker while it still keeps this session's previous serializable transaction.
                timer = session.first_set("statement_timeout", "transaction_timeout")
                standings[name_of[pid]] = Standing("lock", blockers, timer)
            elif blockers and waited is not None:
                if session.deadlock_checked or waited > session.settings["deadlock_timeout"] / 1000 + GRACE:
                    standings[name_of[pid]] = Standing("lock", blockers, timer)
                elif session.own_deadlock_timer:
                    standings[name_of[pid]] = Standing("lock", blockers, "deadlock_timeout")
        return standings

    def end(self) -> None:
        for session in sorted(self._sessions.values(), key=lambda session: not session.busy()):
            self.release(session)
        with _reported():
            self._roll_back_prepared()

    def close(self) -> None:
        """A new connection does it, in case the old one was interrupted or lost."""
        self._admin.close()
        with _reported(), psycopg.connect(self._dsn, autocommit=True, connect_timeout=10) as self._admin:
            self._drop()

    def release(self, session: "_Session") -> None:
        """A new backend costs more than a short script does, so one that is as good as new is used again."""
        self._sessions = {name: other for name, other in self._sessions.items() if other is not session}
        with _reported():
            if not SEES_BACKENDS.search(self._script) and session.reset():
                self._spare[self._has_stand_ins].append(session)
            else:
                self._hang_up(session)

    def open_link(self) -> pq.abc.PGconn:
        settings = SETTINGS | (PRIVILEGED_SETTINGS if self.privileged else {})
        if self._has_stand_ins:
            settings["search_path"] = "public,pg_catalog"
        options = " ".join(f"-c {name}={value}" for name, value in settings.items())
        dsn = make_conninfo(self._dsn, dbname=self.name, options=options, connect_timeout=10, **self._scratch_login)
        link = pq.PGconn.connect(dsn.encode())
        if link.status != pq.ConnStatus.OK:
            why = f"{NEEDS_A_ROLE} " if self._scratch_login else ""
            raise ServerTrouble(why + _first_line(link.get_error_message()))
        return link

    def type_name(self, oid: int) -> str:
        return self._types.get(oid, "enum")

    def _ask(self, text: str, values: Sequence[object] | None = None) -> psycopg.Cursor:
        assert self._monitor is not None
        return self._monitor.execute(text.encode(), values)

    def _create(self, confined: bool) -> None:
        create = f"CREATE DATABASE {self.name} TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C' LOCALE_PROVIDER libc"
        self._admin.execute(create.encode())
        if confined:
            self._create_role()
        self._monitor = psycopg.connect(self._dsn, dbname=self.name, autocommit=True, connect_timeout=10)
        self._ask("SET statement_timeout = '60s'")
        self._types = dict(self._ask("SELECT oid::int, typname FROM pg_type").fetchall())

    def _create_role(self) -> None:
        """It has the database's name, so it is masked as that is. It owns nothing that outlives the database."""
        self._scratch_login = {"user": self.name, "password": secrets.token_hex(16)}
        commands = [
            f"CREATE ROLE {self.name} LOGIN PASSWORD '{self._scratch_login['password']}' ROLE CURRENT_USER",
            f"ALTER DATABASE {self.name} OWNER TO {self.name}",
        ]
        if self.privileged:
            known = "SELECT name FROM pg_settings WHERE name = ANY (%s)"
            names = [name for (name,) in self._admin.execute(known, [list(SETTINGS_OF_A_SCRATCH_ROLE)])]
            commands.append(f"GRANT SET ON PARAMETER {', '.join(names)} TO {self.name}")
        try:
            self._admin.execute("; ".join(commands).encode())
        except psycopg.Error as error:
            self._scratch_login = {}
            raise ServerTrouble(f"{NEEDS_A_ROLE} {_first_line(error)}") from error

    def _roll_back_prepared(self) -> None:
        """A prepared transaction outlives its session, keeps its locks, and stops the database from being dropped."""
        prepared = "SELECT format('ROLLBACK PREPARED %%L', gid) FROM pg_prepared_xacts WHERE database = %s"
        if commands := self._admin.execute(prepared, [self.name]).fetchall():
            with psycopg.connect(self._dsn, dbname=self.name, autocommit=True, connect_timeout=10) as connection:
                for (command,) in commands:
                    connection.execute(command.encode())

    def _make_stand_ins(self) -> None:
        identity = "SELECT oid::int, pg_backend_pid() FROM pg_database WHERE datname = current_database()"
        [(oid, monitor)] = self._ask(identity).fetchall()
        own = OWN.format(oid=oid, monitor=monitor)
        self._ask(STAND_INS.format(own=own, oid=oid))
        self._ask("GRANT SELECT ON public.pg_locks, public.pg_stat_activity TO pg_database_owner")
        for verb in {verb.lower() for verb in SIGNALS.findall(self._script)}:
            more, passed = (", timeout bigint DEFAULT 0", ", timeout") if verb == "terminate" else ("", "")
            self._ask(SIGNAL_STAND_IN.format(own=own, verb=verb, more=more, passed=passed))

    def _hang_up(self, session: "_Session") -> None:
        """Return only when the backend has gone, and its locks with it."""
        session.link.finish()
        deadline = time.monotonic() + PATIENCE
        alive = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid = %s AND datname = %s"
        while self._admin.execute(alive, [session.pid, self.name]).rowcount and time.monotonic() < deadline:
            time.sleep(0.001)

    def _drop(self) -> None:
        for session in (*self._sessions.values(), *self._spare[False], *self._spare[True]):
            session.link.finish()
        self._sessions, self._spare = {}, {False: [], True: []}
        if self._monitor:
            self._monitor.close()
            self._monitor = None
        self._roll_back_prepared()
        self._admin.execute(f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)".encode())
        if self._admin.execute("SELECT FROM pg_roles WHERE rolname = %s", [self.name]).rowcount:
            self._admin.execute(f"DROP OWNED BY {self.name}; DROP ROLE {self.name}".encode())
        self._scratch_login = {}


class _Session(PostgresConnection):
    """A connection whose statements go to the stand-ins, and whose answers do not show it."""

    def __init__(self, database: PostgresDatabase) -> None:
        self._database = database
        self._signals = False
        self._skipped: str | None = None
        super().__init__(database.open_link, database.type_name, privileged=database.privileged)

    def send(self, text: str) -> None:
        """A statement about the whole server is left out, and answered with its tag."""
        self._skipped = tag_if_server_wide(text)
        self._signals = bool(SIGNALS.search(text))
        if not self._skipped:
            self._database.sent_at = time.monotonic()
            text = SIGNALS.sub(lambda call: f"own_{call[1].lower()}_backend", text)
            super().send(SERVER_VIEWS.sub(r"\1", text))

    def busy(self, seconds: float = 0) -> bool:
        running = super().busy(seconds)
        if self._signals and not running:
            self._signals = False
            self._database.signalled_at = time.monotonic()
        return running

    def results(self) -> list[Result]:
        return [Result(self._skipped)] if self._skipped else [self._disguised(result) for result in super().results()]

    def close(self) -> None:
        self._database.release(self)

    def _disguised(self, result: Result) -> Result:
        def disguise(text: str) -> str:
            return re.sub(r"own_(cancel|terminate)_backend", r"pg_\1_backend", text)

        columns = result.columns and tuple(map(disguise, result.columns))
        rows = result.rows and tuple(tuple(cell and disguise(cell) for cell in row) for row in result.rows)
        return replace(result, columns=columns, rows=rows)


def _checked(dsn: str) -> str:
    """libpq quotes what it cannot parse, which may be the password."""
    try:
        conninfo_to_dict(dsn := tidied(dsn))
    except (psycopg.Error, UnicodeError):
        raise ServerTrouble(MALFORMED) from None
    return dsn


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0]


@contextmanager
def _reported() -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise ServerTrouble(f"PostgreSQL: {_first_line(error)}") from error
