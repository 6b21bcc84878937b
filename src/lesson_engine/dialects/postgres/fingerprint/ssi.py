"""The serializable transactions. Their counters matter only by their order, so each is replaced by its rank."""

from collections import Counter
from collections.abc import Hashable, Iterable

from lesson_engine.dialects.postgres.database import Database
from lesson_engine.dialects.postgres.fingerprint.rows import Naming
from lesson_engine.dialects.postgres.locks.pivots import NEVER
from lesson_engine.dialects.postgres.locks.siread import ReadLocks
from lesson_engine.dialects.postgres.storage.heap import PAGE


def serializable(database: Database, naming: Naming) -> Hashable:
    tracked, transactions = database.ssi.tracked.values(), database.transactions
    if not tracked:
        return None
    times = [time for one in tracked for time in (one.began, one.prepared, one.committed)]
    commits = _ranks([*times, *[one.earliest_out.when for one in tracked if one.earliest_out]])
    bounds = [xid for one in tracked for xid in (one.snapshot.xmin, one.finished_before)]
    xids = _ranks([*bounds, *transactions.running, transactions.next_xid])
    names = {one.number: (one.session, commits[one.prepared], commits[one.committed]) for one in tracked}
    described = [
        (
            names[one.number],
            (commits[one.began], one.earliest_out and commits[one.earliest_out.when]),
            (xids[one.snapshot.xmin], xids[one.finished_before]),
            (one.read_only, one.unsafe, one.wrote, bool(one.doomed)),
            tuple([names[number] for number in one.readers]),
            frozenset([names[number] for number in one.threats]),
            _reads(one.reads, naming),
        )
        for one in tracked
    ]
    running = frozenset([(naming.fate(xid), xids[xid]) for xid in transactions.running])
    return frozenset(described), running, xids[transactions.next_xid]


def _reads(reads: ReadLocks, naming: Naming) -> Hashable:
    """Locks on versions that are gone have one name, but each still counts toward a lock on its page."""
    places = [
        (place.oid, place.where // PAGE, naming.version(place.oid, place.where)) if place.kind == "tuple" else place
        for place in reads.locks
    ]
    distinct = frozenset(places)
    return distinct if len(distinct) == len(places) else frozenset(Counter(places).items())


def _ranks(numbers: Iterable[int]) -> dict[int, int]:
    return {number: rank for rank, number in enumerate(sorted({*numbers} - {NEVER}), 1)} | {NEVER: 0}
