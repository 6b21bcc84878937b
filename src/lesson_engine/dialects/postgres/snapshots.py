"""When a transaction takes its snapshot, and the wait of a DEFERRABLE one for a snapshot that is safe."""

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.pivots import Serializable
from lesson_engine.dialects.postgres.locks.waits import Waiting, Want
from lesson_engine.model.events import Holder, SnapshotTaken, Target
from lesson_engine.sql.bound import Task


def first_snapshot(backend: Backend) -> Task[None]:
    """A statement takes one before it asks for any table lock. Above READ COMMITTED, the first one is kept."""
    database, transaction = backend.database, backend.current
    transaction.queried = True
    if not transaction.keeps_snapshot:
        backend.stack.top.snapshot = database.transactions.snapshot(backend.step)
    while transaction.keeps_snapshot and transaction.snapshot is None:
        transaction.snapshot, transaction.catalog = database.transactions.snapshot(backend.step), database.catalog
        backend.emit(SnapshotTaken, "transaction")
        if transaction.isolation == "serializable":
            number = database.ssi.begin(backend.name, transaction.snapshot, read_only=transaction.read_only)
            transaction.serializable = number
            backend.spend(len(database.ssi.tracked) // 2)
            if transaction.deferrable and transaction.read_only and (tracked := backend.serializable):
                yield from _wait_until_safe(backend, tracked)


def _wait_until_safe(backend: Backend, tracked: Serializable) -> Task[None]:
    ssi = backend.database.ssi

    def holders() -> tuple[Holder, ...]:
        threats = (ssi.tracked[number] for number in sorted(tracked.threats))
        return tuple(Holder(one.session, one.snapshot.step, "READ WRITE", "statement") for one in threats)

    want = Want(backend, lambda: Target("snapshot"), "DEFERRABLE", "statement", holders)
    waiting = Waiting(backend, "lock", lambda: not tracked.threats, want)
    waiting.blockers = lambda: [holder.session for holder in holders()]
    yield from waiting.run()
    want.report("granted")
    ssi.end(tracked, commit=False, next_xid=backend.database.transactions.next_xid)
    if tracked.unsafe:
        backend.current.snapshot = None
