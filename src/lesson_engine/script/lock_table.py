"""Row locks one request at a time, for those who want the outcomes without writing SQL.

Each request is a `SELECT ... FOR ...` on the PostgreSQL model, so the queues and deadlocks are the engine's own.
"""

from lesson_engine import dialects
from lesson_engine.model.events import Outcome
from lesson_engine.model.server import Options
from lesson_engine.script.scheduler import Scheduler
from lesson_engine.script.steps import SETUP_SESSION, result_of

_MODES = ("FOR KEY SHARE", "FOR SHARE", "FOR NO KEY UPDATE", "FOR UPDATE")
_POLICIES = {"WAIT": "", "NOWAIT": "NOWAIT", "SKIP LOCKED": "SKIP LOCKED"}
_ERRORS: dict[str, Outcome] = {"55P03": "nowait-error", "40P01": "deadlock"}


class LockTable:
    """A table whose rows come into being when first named. A session's first request begins its transaction.

    As on the server, `nowait-error` and `deadlock` abort the transaction and free all its locks. The session's next
    request begins a new one.
    """

    def __init__(self) -> None:
        self._scheduler = Scheduler(dialects.start("postgres", Options(record=False)))
        self._rows: dict[int | str, int] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._control(SETUP_SESSION, "CREATE TABLE items (id int PRIMARY KEY)")

    def request(self, session: str, row: int | str, mode: str = "FOR UPDATE", policy: str = "wait") -> Outcome:
        """Ask for a lock. The answer is `granted`, `waiting`, `skipped`, `nowait-error` or `deadlock`."""
        clause = "FOR " + _words(mode).removeprefix("FOR ")
        if clause not in _MODES:
            raise ValueError(f"{mode!r} is no row lock mode; use one of {', '.join(_MODES)}.")
        if _words(policy) not in _POLICIES:
            raise ValueError(f"{policy!r} is no wait policy; use wait, nowait or skip locked.")
        self._require_free(session)
        if row not in self._rows:
            self._rows[row] = len(self._rows)
            self._control(SETUP_SESSION, f"INSERT INTO items VALUES ({self._rows[row]})")
        if not self._scheduler.server.session(session).in_transaction():
            self._control(session, "BEGIN")
        self._outcomes[session] = "waiting"
        sql = f"SELECT id FROM items WHERE id = {self._rows[row]} {clause} {_POLICIES[_words(policy)]}"
        self._scheduler.send(session, sql, 0)
        self._collect()
        return self._outcomes[session]

    def commit(self, session: str) -> dict[str, Outcome]:
        """Free the session's locks. Returns the new outcome of each request whose wait this ended."""
        return self._end(session, "COMMIT")

    def rollback(self, session: str) -> dict[str, Outcome]:
        """Free the session's locks. Returns the new outcome of each request whose wait this ended."""
        return self._end(session, "ROLLBACK")

    def outcome(self, session: str) -> Outcome | None:
        """How the session's latest request stands now."""
        return self._outcomes.get(session)

    def blockers(self, session: str) -> list[str]:
        """The sessions that this one waits behind, as pg_blocking_pids names them."""
        call = self._scheduler.calls.get(session)
        return list(call.blockers()) if call else []

    def _end(self, session: str, command: str) -> dict[str, Outcome]:
        self._require_free(session)
        self._control(session, command)
        return self._collect()

    def _require_free(self, session: str) -> None:
        if not isinstance(session, str) or session == SETUP_SESSION:
            raise ValueError("A session needs a name, such as 'A'.")
        if blockers := self.blockers(session):
            raise ValueError(f"{session} is waiting for {', '.join(blockers)} and can send nothing until that ends.")

    def _control(self, session: str, sql: str) -> None:
        self._scheduler.server.reset_meter()
        self._scheduler.ended.remove(self._scheduler.send(session, sql, 0))

    def _collect(self) -> dict[str, Outcome]:
        self._scheduler.settle()
        ended: dict[str, Outcome] = {}
        while self._scheduler.ended:
            call = self._scheduler.ended.popleft()
            result = result_of(call)
            if result.error:
                ended[call.session] = _ERRORS[result.error.code]
                self._control(call.session, "ROLLBACK")
            else:
                ended[call.session] = "granted" if result.rows else "skipped"
        self._outcomes |= ended
        return ended


def _words(text: str) -> str:
    return " ".join(str(text).upper().replace("_", " ").replace("-", " ").split())
