"""The server's versions, locks and waits as the sandbox shows them."""

from collections.abc import Iterator
from heapq import nlargest
from itertools import islice

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.database import Database
from lesson_engine.dialects.postgres.planning.access import Access, access_of
from lesson_engine.dialects.postgres.statements.shapes import TableShape, texts
from lesson_engine.dialects.postgres.storage.catalog import Catalog, Table, View
from lesson_engine.dialects.postgres.storage.heap import PAGE, UNTOUCHED, Heap
from lesson_engine.dialects.postgres.storage.names import Names
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.storage.visibility import Viewpoint
from lesson_engine.model.events import Target, WaitEdge
from lesson_engine.model.state import (
    SHOWN_VERSIONS,
    Horizon,
    LockState,
    SessionState,
    Stamp,
    State,
    TableState,
    VersionState,
)
from lesson_engine.sql.types import BOOL

SHOWN_UNTOUCHED = 12


def picture(database: Database) -> State:
    backends = [backend for backend in database.backends.values() if backend.name]
    accesses = [Access(Names(database.catalog, ("public",)))]
    accesses += [access_of(backend) for backend in backends if backend.catalog is not database.catalog]
    shapes = {
        table.oid: access.shape(table) for access in accesses for table in _worth_showing(access.catalog, database)
    }
    views = {backend.name: _next_view(backend) for backend in backends if not backend.closed}
    tables, locks = [], list(_manager_locks(database, shapes))
    for shape in (one for one in shapes.values() if not one.table.partition_key):
        heap = database.heap(shape.table)
        shown = _most_telling(heap, database)
        versions = tuple(_version(database, shape, version, views) for version in shown)
        booleans = tuple(name for name, kind in zip(shape.names, shape.types, strict=True) if kind == BOOL)
        omitted = len(heap.versions) - len(shown)
        tables.append(TableState(shape.table.name, shape.names, versions, omitted, booleans=booleans))
        locks += dict.fromkeys(lock for version in shown for lock in _row_locks(database, shape, version))
    waits: list[WaitEdge] = []
    for backend in backends:
        if tracked := backend.transaction and database.ssi.tracked.get(backend.transaction.serializable):
            reads = tracked.reads.locks.values()
            locks += [LockState(backend.name, read.step, read.target, "SIREAD", "scan", True) for read in reads]
        if (waiting := backend.waiting) and (want := waiting.want) and not waiting.over():
            locks.append(LockState(backend.name, backend.step, want.target(), want.mode, want.cause, False))
            waits += map(waiting.edge, waiting.blockers())
    return State(tuple(map(_session, backends)), tuple(tables), tuple(locks), tuple(waits), _horizon(database))


def _horizon(database: Database) -> Horizon:
    def held(backend: Backend) -> list[int | None]:
        own = backend.transaction.xid if backend.transaction and backend.transaction.levels else None
        return [own, *(snapshot.xmin for snapshot in backend.snapshots())]

    xid = database.horizon()
    return Horizon(xid, tuple(name for name, backend in database.backends.items() if xid in held(backend)))


def _place(tid: int) -> str:
    return f"({tid // PAGE},{tid % PAGE})"


def _worth_showing(catalog: Catalog, database: Database) -> list[Table]:
    """Of a large schema, only the tables that a step has read, written or locked."""
    tables = list(catalog.every(Table))
    if len(tables) <= SHOWN_UNTOUCHED:
        return tables
    locked = {tag.ids[0] for tag in database.locks.holders if tag.locktype == "relation"}
    return [table for table in tables if table.file in database.files.taken or table.oid in locked]


def _session(backend: Backend) -> SessionState:
    if (transaction := backend.transaction) is None or not transaction.levels:
        return SessionState(backend.name, backend.state, backend.settings["default_transaction_isolation"])
    snapshot = transaction.snapshot.step if transaction.snapshot else None
    return SessionState(backend.name, backend.state, transaction.isolation, transaction.xid, snapshot)


def _next_view(backend: Backend) -> Viewpoint:
    transactions, transaction = backend.database.transactions, backend.transaction
    snapshot = (transaction and transaction.snapshot) or transactions.snapshot(backend.step)
    return Viewpoint(snapshot, transaction.xids if transaction else (), 2**62, transactions.aborted)


def _most_telling(heap: Heap, database: Database) -> list[Version]:
    """The most recently marked, the newest and the oldest, without a pass over a large table."""
    running = database.transactions.running
    ends = (reversed(heap.xmax), reversed(heap.versions), iter(heap.versions))
    candidates = {tid for end in ends for tid in islice(end, SHOWN_VERSIONS)}

    def interest(tid: int) -> tuple[bool, int, int]:
        members = heap.xmax.get(tid, UNTOUCHED).members
        return (
            any(one.xid in running for one in members),
            max([heap.versions[tid].step, *(one.step for one in members)]),
            -tid,
        )

    return [heap.versions[tid] for tid in sorted(nlargest(SHOWN_VERSIONS, candidates, key=interest))]


def _version(database: Database, shape: TableShape, version: Version, views: dict[str, Viewpoint]) -> VersionState:
    transactions = database.transactions
    xmax = database.heap(shape.table).xmax.get(version.tid, UNTOUCHED)

    def stamp(xid: int, step: int) -> Stamp:
        return Stamp(transactions.session(xid), step, xid, transactions.status(xid))

    return VersionState(
        _place(version.tid),
        shape.target(version).key,
        texts(version.values, shape.types),
        stamp(version.xmin, version.step),
        xmax.writer and stamp(xmax.writer.xid, xmax.writer.step),
        tuple(name for name, view in views.items() if view.sees(version, xmax)),
        xmax.shown,
        "" if xmax.next is None else _place(xmax.next),
    )


def _row_locks(database: Database, shape: TableShape, version: Version) -> Iterator[LockState]:
    transactions, heap = database.transactions, database.heap(shape.table)
    made_by = transactions.top(version.xmin)
    for one in heap.xmax.get(version.tid, UNTOUCHED).members:
        carried_over = transactions.top(one.xid) == made_by and not one.writes and one.step <= version.step
        if one.xid in transactions.running and not carried_over:
            session = transactions.session(one.xid)
            yield LockState(session, one.step, shape.target(version), one.mode.sql, one.cause, True)


def _manager_locks(database: Database, shapes: dict[int, TableShape]) -> Iterator[LockState]:
    for tag, holders in database.locks.holders.items():
        if tag.locktype == "advisory":
            target = Target("advisory", key=", ".join(map(str, tag.ids)))
        elif tag.locktype == "relation" and tag.ids[0] in shapes:
            target = Target("table", shapes[tag.ids[0]].table.name)
        elif tag.locktype == "relation" and isinstance(view := database.catalog.definitions.get(tag.ids[0]), View):
            target = Target("table", view.name)
        else:
            continue
        for session, grants in holders.items():
            yield from (LockState(session, one.step, target, one.mode.sql, one.cause, True) for one in grants)
