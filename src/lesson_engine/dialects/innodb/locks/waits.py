"""How a statement asks for a lock, waits for it, and reports what came of it."""

from collections.abc import Iterable, Sequence
from typing import Literal

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import SR, SW, Duration, MetadataMode, Ticket
from lesson_engine.dialects.innodb.locks.modes import Lock, Mode, Reason, Request, TableMode
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.storage.keys import SUPREMUM, Key
from lesson_engine.dialects.innodb.storage.records import Tree
from lesson_engine.dialects.innodb.system.settings import A_YEAR
from lesson_engine.model.events import Cause, DeadlockFound, Holder, LockRequest, Outcome, Target, WaitEdge
from lesson_engine.model.server import TABLE_PAUSE, Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.syntax.queries import Policy

Answer = Literal["had", "new", "busy", "look again"]
"""After a wait or a pause the index may have changed, so the caller must find its place and ask again."""


def lock_table(run: Execution, table: str, mode: TableMode) -> None:
    run.transaction.started = True
    if not run.database.dictionary.tables[table].temporary:
        run.database.locks.lock_table(run.transaction, table, mode, run.step)


def lock_record(
    run: Execution,
    tree: Tree,
    key: Key,
    mode: Mode,
    cause: Cause,
    policy: Policy | Literal["probe"] = "wait",
    *,
    writing: bool = False,
    may_pause: bool = True,
) -> Task[Answer]:
    """If `writing`, no lock is kept unless there is a conflict: the write that follows will lock it implicitly."""
    locks, owner, mode = run.database.locks, run.transaction, mode.on(key)
    if tree.layout.table.temporary:
        return "had"
    if key != SUPREMUM and mode.extent != "insert" and (tree.layout.is_clustered or not writing):
        locks.make_explicit(tree, key)
    if locks.holds(owner, tree, key, mode):
        return "had"
    if mode.extent == "next-key" and locks.holds(owner, tree, key, Mode(mode.strength, "record")):
        yield from lock_record(run, tree, key, Mode(mode.strength, "gap"), cause)
        return "had"
    is_timed = run.database.options.pauses and run.connection.settings.was_given("innodb_lock_wait_timeout")
    if is_timed or policy in ("nowait", "skip locked"):
        run.database.lookout.saw_impatience()
    can_wait = mode.extent == "insert" or (mode.extent != "gap" and key != SUPREMUM)
    if run.database.options.pauses and may_pause and can_wait and (yield from _pause(run)):
        return "look again"

    def report(outcome: Outcome, blockers: Sequence[Lock] = ()) -> None:
        if run.database.options.record:
            target, holders = mode.target(tree, key), _holders(blockers, key)
            run.database.emit(LockRequest(run.name, run.step, target, mode.name(key), outcome, cause, holders))

    conflicts = locks.conflicts(owner, tree, key, mode)
    blockers = conflicts and locks.blockers(owner, tree, key, mode, conflicts)
    if not blockers:
        if conflicts or not writing:
            locks.grant(owner, tree, key, mode, Reason(run.step, cause))
            report("granted")
        return "new"
    if policy == "nowait":
        report("nowait-error", blockers)
        raise ER.LOCK_NOWAIT()
    if policy == "skip locked":
        report("skipped", blockers)
    if policy != "wait":
        return "busy"
    report("waiting", blockers)
    yield from _await(run, locks.enqueue(owner, key, mode, Reason(run.step, cause), blockers[0]), cause)
    return "look again"


def _pause(run: Execution) -> Task[bool]:
    """Lets other sessions in before a request. The caller then looks again, and its next request goes through."""
    run.has_paused = not run.has_paused
    if run.has_paused:
        yield from run.pause()
    return run.has_paused


def _holders(locks: Iterable[Lock], key: Key) -> tuple[Holder, ...]:
    return tuple(
        Holder(lock.owner.session, lock.keys[key].step, lock.mode.name(key), lock.keys[key].cause, lock.waiting)
        for lock in sorted(locks, key=lambda lock: (lock.waiting, lock.keys[key].step))
    )


def _await(run: Execution, request: Request, cause: Cause) -> Task[None]:
    locks, mode, key = run.database.locks, request.lock.mode, request.key
    target = mode.target(request.lock.tree, key)
    holders = _holders(locks.in_the_way(request), key)

    def blockers() -> list[str]:
        return sorted({lock.owner.session for lock in locks.in_the_way(request)} if not over() else ())

    def over() -> bool:
        return request.state != "waiting"

    def give_up(why: Literal["timeout", "cancelled"]) -> None:
        nonlocal holders
        if not over():
            holders = _holders(locks.in_the_way(request), key)
            locks.cancel(request, why)

    seconds = run.connection.settings.innodb_lock_wait_timeout
    timer = run.timer(seconds, "innodb_lock_wait_timeout", lambda: give_up("timeout"))
    yield from run.wait(Wait("lock", over, blockers), timer, lambda: give_up("cancelled"))
    if request.state == "deadlock" or request.state == "timeout":
        run.database.emit(LockRequest(run.name, run.step, target, mode.name(key), request.state, cause, holders))
        raise ER.LOCK_DEADLOCK() if request.state == "deadlock" else ER.LOCK_WAIT_TIMEOUT()
    outcome: Outcome = "granted" if request.state == "granted" else "cancelled"
    run.database.emit(LockRequest(run.name, run.step, target, mode.name(key), outcome, cause))
    run.check_for_interruption()


def lock_name(
    run: Execution, target: Target, mode: MetadataMode, duration: Duration = "TRANSACTION", seconds: float | None = None
) -> Task[Ticket]:
    """A metadata lock. It is waited for `seconds`, or else for lock_wait_timeout, whose default counts as for ever."""
    metadata = run.database.metadata
    run.spend(len(metadata.tickets) // 8)  # Each request goes through them all.
    if duration == "TRANSACTION" and (held := metadata.covering(run.name, target, mode)):
        return held
    ticket = Ticket(run.name, target, mode, duration, run.step, backs_off=run.may_back_off)
    metadata.request(ticket)
    holders = tuple(
        Holder(other.session, other.step, other.mode.name, other.cause, other.state == "waiting")
        for other in (metadata.blockers(ticket) if ticket.state == "waiting" else ())
    )

    def report(outcome: Outcome) -> None:
        shown = () if outcome == "granted" else holders
        run.database.emit(LockRequest(run.name, run.step, target, mode.name, outcome, ticket.cause, shown))

    def give_up(why: Literal["timeout", "cancelled"] = "timeout") -> None:
        if ticket.state == "waiting":
            metadata.cancel(ticket, why)

    if seconds == 0:
        give_up()
    if ticket.state == "waiting":
        report("waiting")
        _break_metadata_deadlocks(run, ticket)
        seconds = run.connection.settings.lock_wait_timeout if seconds is None else seconds
        blockers = lambda: sorted({other.session for other in metadata.blockers(ticket)})  # noqa: E731
        wait = Wait("lock", lambda: ticket.state != "waiting", blockers)
        timer = run.timer(seconds, "lock_wait_timeout", give_up) if 0 < seconds < A_YEAR else None
        stage = "User lock" if target.kind == "advisory" else "Waiting for table metadata lock"
        yield from run.wait(wait, timer, lambda: give_up("cancelled"), stage)
    if ticket.backs_off and ticket.state == "deadlock":
        report("cancelled")
    else:
        report("nowait-error" if seconds == 0 and ticket.state == "timeout" else ticket.state)
    return ticket


def lock_table_name(run: Execution, table: str, mode: MetadataMode, duration: Duration = "TRANSACTION") -> Task[Ticket]:
    database, target = run.database, Target("table", table)
    if run.pauses and not database.metadata.covering(run.name, target, mode):
        yield from run.pause(TABLE_PAUSE)
    if run.connection.settings.lock_wait_timeout < A_YEAR:
        database.lookout.saw_impatience()
    if mode not in (SR, SW):
        database.lookout.saw_strong_table_lock()
    ticket = yield from lock_name(run, target, mode, duration)
    run.check_for_interruption()
    if ticket.state != "granted":
        raise ER.LOCK_DEADLOCK() if ticket.state == "deadlock" else ER.LOCK_WAIT_TIMEOUT()
    return ticket


def _break_metadata_deadlocks(run: Execution, ticket: Ticket) -> None:
    metadata = run.database.metadata
    while ticket.state == "waiting" and (cycle := metadata.find_cycle(ticket)):
        victim = min(cycle, key=lambda waiter: waiter.weight)
        first = cycle.index(victim)
        cycle = cycle[first:] + cycle[:first]
        edges = tuple(
            WaitEdge(waiter.session, waiter.step, waiter.target, waiter.mode.name, blocker.session)
            for waiter, blocker in zip(cycle, [*cycle[1:], victim], strict=True)
        )
        if not victim.backs_off:
            run.database.emit(DeadlockFound(victim.session, victim.step, edges))
        metadata.cancel(victim, "deadlock")
