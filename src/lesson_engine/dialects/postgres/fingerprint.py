"""A server's state with everything left out that cannot affect a result, so that the search can merge equal states.

A transaction id is replaced by all that matters of it: whose it is while it runs, and afterwards whether it committed
and which open snapshots miss it. Only running ids keep their order, in which a waiter waits for those that share a
row. So this must not be used where more shows: in the ids themselves, or through VACUUM's horizon.
"""

from collections.abc import Hashable, Iterable

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.database import PUBLIC, Database
from lesson_engine.dialects.postgres.locks import waits
from lesson_engine.dialects.postgres.storage.heap import Heap, Xmax
from lesson_engine.dialects.postgres.system.settings import DEFAULTS, Settings
from lesson_engine.dialects.postgres.transaction import AfterEvent

ABORTED = "aborted"


def fingerprint(database: Database) -> Hashable:
    transactions, backends = database.transactions, database.backends
    running = [(name, backend.transaction) for name, backend in backends.items() if backend.transaction]
    snapshots = [(name, transaction.snapshot) for name, transaction in running if transaction.snapshot]
    levels = {xid: (name, level) for name, transaction in running for xid, level in transaction.xids.items()}
    tracked = {one.xid: one for one in database.ssi.tracked.values()}
    settled = min((snapshot.xmin for _, snapshot in snapshots), default=transactions.next_xid)

    def fate(xid: int) -> Hashable:
        if xid in levels:
            return levels[xid]
        if xid in transactions.aborted:
            return ABORTED
        if xid < settled:
            return ()
        missed_by = tuple(name for name, snapshot in snapshots if not snapshot.had_ended(xid))
        if missed_by and (one := tracked.get(transactions.top(xid))):
            return missed_by, sum(other.committed < one.committed for other in tracked.values())
        return missed_by

    def marks(xmax: Xmax) -> Hashable:
        if xmax.writer is None and not any(member.xid in levels for member in xmax.members):
            return None
        return tuple([(fate(member.xid), member.mode, member.writes) for member in xmax.members]), xmax.next

    def versions(heap: Heap) -> Hashable:
        found: list[Hashable] = []
        for tid, version in sorted(heap.versions.items()):
            made, xmax = fate(version.xmin), heap.xmax.get(tid)
            if made == ABORTED or (xmax and xmax.writer and fate(xmax.writer.xid) == ()):
                continue
            found.append((tid, version.root, repr(version.values), made, xmax and marks(xmax)))
        return tuple(found), tuple([page[:3] for page in heap.pages]), heap.measured

    locks = frozenset(
        (tag, name, grant.mode, grant.level, at if grant.level == 0 else 0)
        for tag, holders in database.locks.holders.items()
        if tag.locktype in ("relation", "advisory")
        for name, grants in holders.items()
        for at, grant in enumerate(grants)
    )
    xids = [(name, xid) for name, transaction in running for xid in transaction.xids]
    if not running and [*database.catalog.definitions.values()] == [PUBLIC]:
        # Everything was dropped, as between the permutations of a spec, so no file or sequence can be reached.
        return database.now, locks, tuple([_backend(backend) for backend in backends.values()])
    return (
        database.now,
        database.catalog,
        tuple([versions(heap) for heap in database.files.values()]),
        frozenset(database.sequences.items()),
        locks,
        tuple([levels[xid] for xid in sorted(levels)]),
        database.ssi.fingerprint(xids, transactions.next_xid),
        tuple([(_backend(backend), frozenset(backend.last_values.items())) for backend in backends.values()]),
    )


def _settings(settings: Settings) -> Hashable:
    return None if settings is DEFAULTS else tuple(settings.items())


def _events(events: Iterable[AfterEvent]) -> Hashable:
    return tuple(
        (one.constraint, one.on_parent, one.old and one.old.values, one.new and (one.new.tid, one.new.values))
        for one in events
    )


def _backend(backend: Backend) -> Hashable:
    own = (
        _settings(backend.settings),
        _settings(backend.lasting_settings),
        tuple(backend.prepared.items()),
        (backend.closed, backend.pending and backend.pending.code, backend.draws, backend.stack.unnamed_cursors),
        tuple([timer.at for _, timer in waits.timers(backend)]),
    )
    if (now := backend.transaction) is None:
        return own
    levels = tuple(
        (
            (level.number, level.name, _events(level.deferred), level.read_only, level.xid is None),
            (_settings(level.settings), _settings(level.lasting_settings)),
            (tuple(level.changes.items()), tuple(level.deferrals.items())),
        )
        for level in now.levels
    )
    modes = now.started, now.isolation, now.read_only, now.deferrable, now.failed, now.queried, now.snapshot is None
    changes, seen = tuple(now.changes.items()), (now.catalog, now.activity)
    return own, modes, levels, _events(now.deferred), changes, tuple(now.deferrals.items()), seen
