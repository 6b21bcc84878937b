"""How a backend waits: for a lock, for another transaction or for time, and the timers that can end the wait."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from lesson_engine.dialects.postgres import database, lifecycle
from lesson_engine.dialects.postgres.locks.deadlocks import Edge, check_deadlock
from lesson_engine.dialects.postgres.locks.manager import Grant, Request, Tag, blocking_waiters
from lesson_engine.dialects.postgres.locks.modes import SHARE, LockMode, pg_locks_name
from lesson_engine.dialects.postgres.storage.heap import PAGE, Heap
from lesson_engine.dialects.postgres.system.settings import DEFAULTS
from lesson_engine.model.events import (
    Cause,
    DeadlockFound,
    Holder,
    Interrupted,
    LockRequest,
    Outcome,
    QueueReordered,
    Target,
    WaitEdge,
)
from lesson_engine.model.server import Timer, Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.backend import Backend

DEADLOCK_TIMEOUT = 1000


class Fatal(SqlError):
    """An error that also closes the connection."""


INTERRUPTS: dict[str, tuple[type[SqlError], str, str, Outcome]] = {
    "lock_timeout": (SqlError, "55P03", "canceling statement due to lock timeout", "timeout"),
    "statement_timeout": (SqlError, "57014", "canceling statement due to statement timeout", "timeout"),
    "pg_cancel_backend": (SqlError, "57014", "canceling statement due to user request", "cancelled"),
    "pg_terminate_backend": (Fatal, "57P01", "terminating connection due to administrator command", "cancelled"),
    "transaction_timeout": (Fatal, "25P04", "terminating connection due to transaction timeout", "timeout"),
    "idle_in_transaction_session_timeout": (
        Fatal,
        "25P03",
        "terminating connection due to idle-in-transaction timeout",
        "timeout",
    ),
}


class Want:
    """One lock as a reader thinks of it. A row lock is one want, though it may wait on several of the manager's."""

    def __init__(
        self,
        backend: Backend,
        target: Callable[[], Target],
        mode: str,
        cause: Cause,
        holders: Callable[[], tuple[Holder, ...]] = tuple,
    ) -> None:
        self.backend, self.target, self.mode, self.cause, self.holders = backend, target, mode, cause, holders
        self.waited_for: tuple[Holder, ...] | None = None
        self.pin: tuple[Heap, int] | None = None
        """The page of the row, which stays in use throughout a wait for it."""

    def report(self, outcome: Outcome) -> None:
        backend = self.backend
        if not backend.recording:
            return
        holders = () if outcome == "granted" else self.holders() or self.waited_for or ()
        if outcome == "waiting":
            if holders == self.waited_for:
                return
            self.waited_for = holders
        backend.emit(LockRequest, self.target(), self.mode, outcome, self.cause, holders)

    def acquire(self, tag: Tag, mode: LockMode, *, block: bool = True, level: int | None = None) -> Task[bool]:
        backend, locks = self.backend, self.backend.database.locks
        grant = Grant(mode, backend.level if level is None else level, backend.step, self.cause)
        is_timed = backend.pauses and (backend.settings["lock_timeout"] or backend.settings["statement_timeout"])
        if is_timed or not block:
            backend.database.lookout.saw_impatience()
        if (request := locks.request(backend.name, tag, grant)) is None:
            return True
        if self.holders is tuple:
            self.holders = lambda: _in_the_way(backend, request)
        if not block:
            self.waited_for = self.holders()
            locks.withdraw(request)
            return False
        yield from Waiting(backend, "lock", lambda: request.granted, self, request).run()
        return True

    def release(self, tag: Tag, mode: LockMode) -> None:
        self.backend.database.locks.release(self.backend.name, tag, mode)

    def transaction(self, xid: int, *, block: bool = True) -> Task[bool]:
        """Every transaction holds a lock on its own id. A released savepoint does not, and its parent stands in."""
        transactions = self.backend.database.transactions
        for awaited in (xid, transactions.top(xid)):
            if xid in transactions.running:
                if not (yield from self.acquire(tag := Tag("transactionid", (awaited,)), SHARE, block=block)):
                    return False
                self.release(tag, SHARE)
        return True


def _in_the_way(backend: Backend, request: Request) -> tuple[Holder, ...]:
    locks = backend.database.locks
    if locks.waiting.get(backend.name) is not request:
        return ()
    found = [(session, grant, False) for session, grant in locks.blocking_holders(request)]
    found += [(other.session, other.grant, True) for other in blocking_waiters(request, locks.queues[request.tag])]
    return tuple(Holder(session, grant.step, grant.mode.sql, grant.cause, queued) for session, grant, queued in found)


@dataclass(slots=True)
class Waiting:
    """One wait in progress. A sleep has no `want`, and a wait for a safe snapshot has no `request`."""

    backend: Backend
    kind: Literal["lock", "sleep"]
    done: Callable[[], bool]
    want: Want | None = None
    request: Request | None = None
    until: int | None = None
    blockers: Callable[[], list[str]] = list
    began: int = 0
    timer: int = 0
    unchecked: bool = False
    failure: SqlError | None = None

    def run(self) -> Task[None]:
        backend, settings = self.backend, self.backend.settings
        self.began, self.timer, backend.waiting = backend.database.now, backend.start_timer(), self
        try:
            if self.request is not None:
                self.blockers = lambda: backend.database.locks.blockers(backend.name)
                short = any(0 < settings[name] < DEADLOCK_TIMEOUT for name in ("lock_timeout", "statement_timeout"))
                self.unchecked = (
                    short or bool(settings["deadlock_timeout"]) or not backend.database.options.typed_by_hand
                )
                if self.request.rival is not None:
                    rival = backend.database.locks.waiting[self.request.rival]
                    self._deadlocked((Edge(self.request, rival.session), Edge(rival, backend.name)), is_upgrade=True)
                elif not self.unchecked:
                    self.check_deadlock()
            if not self.over():
                if self.want is not None:
                    self.want.report("waiting")
                yield Wait(self.kind, self.over, self.blockers)
            if self.failure is not None:
                raise self.failure
        finally:
            backend.waiting = None

    def over(self) -> bool:
        return self.failure is not None or self.done()

    def fail(self, error: SqlError, outcome: Outcome) -> None:
        self.failure = error
        if self.want is not None:
            self.want.report(outcome)
        if self.request is not None:
            self.backend.database.locks.withdraw(self.request)

    def edge(self, blocker: str) -> WaitEdge:
        assert self.want is not None
        return WaitEdge(self.backend.name, self.backend.step, self.want.target(), self.want.mode, blocker)

    def check_deadlock(self) -> None:
        self.unchecked, backend = False, self.backend
        waits = {name: other.waiting for name, other in backend.database.backends.items() if other.waiting}
        verdict = check_deadlock(backend.database.locks, backend.name)
        for _, queue in verdict.reordered:
            target = waits[queue[0].session].edge("").target
            backend.emit(QueueReordered, target, tuple(request.session for request in queue))
        if verdict.cycle:
            self._deadlocked(verdict.cycle)

    def _deadlocked(self, cycle: tuple[Edge, ...], *, is_upgrade: bool = False) -> None:
        backends = self.backend.database.backends
        self.backend.database.deadlocks += 1
        detail = "\n".join(
            f"Process {backends[edge.waiter.session].pid} waits for {pg_locks_name(edge.waiter.grant.mode)} on "
            f"{_describe(edge.waiter.tag)}; blocked by process {backends[edge.blocker].pid}."
            for edge in cycle
        )
        self.fail(
            SqlError("40P01", "deadlock detected", detail=detail, hint="See server log for query details."), "deadlock"
        )
        waits = ((backends[edge.waiter.session].waiting, edge.blocker) for edge in cycle)
        edges = tuple(wait.edge(blocker) for wait, blocker in waits if wait)
        self.backend.emit(DeadlockFound, edges, (), is_upgrade)


def advisory_ids(tag: Tag) -> tuple[int, int, int]:
    """The classid, objid and objsubid that pg_locks shows for an advisory lock."""
    high, low = tag.ids if len(tag.ids) == 2 else (tag.ids[0] >> 32, tag.ids[0])
    return high % 2**32, low % 2**32, len(tag.ids)


def _describe(tag: Tag) -> str:
    match tag:
        case Tag("relation", (oid,)):
            return f"relation {oid} of database {database.OID}"
        case Tag("tuple", (oid, tid)):
            return f"tuple ({tid // PAGE},{tid % PAGE}) of relation {oid} of database {database.OID}"
        case Tag("transactionid", (xid,)):
            return f"transaction {xid}"
        case Tag("virtualxid", (pid, number)):
            return f"virtual transaction {pid}/{number}"
    return f"advisory lock [{','.join(map(str, (database.OID, *advisory_ids(tag))))}]"


def sleep(backend: Backend, microseconds: int) -> Task[None]:
    until = backend.database.now + microseconds
    waiting: Waiting = Waiting(backend, "sleep", lambda: waiting.until is None, until=until)
    if microseconds > 0:
        yield from waiting.run()


def interrupt(backend: Backend, reason: str, by: str | None = None) -> None:
    """Fails the running statement. An idle session ignores a cancel, and learns of its end when it next sends."""
    kind, code, message, outcome = INTERRUPTS[reason]
    if backend.waiting is None and not backend.activity.active and kind is not Fatal:
        return
    backend.emit(Interrupted, reason, by)
    if backend.waiting is not None:
        backend.waiting.fail(kind(code, message), outcome)
    elif by == backend.name:
        raise kind(code, message)
    else:
        backend.pending = kind(code, message)
        if not backend.activity.active:
            lifecycle.close(backend)


def timers(backend: Backend) -> Iterator[tuple[int, Timer]]:
    """Each running timer, with a number that says which of two that end together was started first."""
    waiting = backend.waiting
    is_timed = waiting and (waiting.unchecked or waiting.until or backend.activity.statement_deadline)
    if backend.settings is DEFAULTS and not is_timed:
        return iter(())  # By far the commonest answer, and a search asks at every step.
    return _timers(backend)


def _timers(backend: Backend) -> Iterator[tuple[int, Timer]]:
    settings, transaction, waiting = backend.settings, backend.transaction, backend.waiting

    def ending(name: str, at: int | None, order: int) -> Iterator[tuple[int, Timer]]:
        if at is not None:
            yield order, Timer(at, backend.name, name, lambda: interrupt(backend, name))

    def timeout(name: str, start: int, order: int) -> Iterator[tuple[int, Timer]]:
        return ending(name, start + settings[name] * 1000 if settings[name] else None, order)

    if transaction is None or (waiting is not None and waiting.over()):
        return
    if transaction.levels and settings["transaction_timeout"]:
        yield from ending("transaction_timeout", transaction.deadline, transaction.timer)
    if waiting is None:
        if not backend.activity.active:
            yield from timeout(
                "idle_in_transaction_session_timeout", backend.activity.state_changed, backend.activity.timer
            )
        return
    yield from ending("statement_timeout", backend.activity.statement_deadline, backend.activity.timer)
    if waiting.until is not None:
        yield waiting.timer, Timer(waiting.until, backend.name, "pg_sleep", lambda: setattr(waiting, "until", None))
    if waiting.unchecked:
        at = waiting.began + (settings["deadlock_timeout"] or DEADLOCK_TIMEOUT) * 1000
        yield waiting.timer, Timer(at, backend.name, "deadlock_timeout", waiting.check_deadlock)
    if waiting.request is not None:
        yield from timeout("lock_timeout", waiting.began, waiting.timer)
