"""Transaction ids and row versions, named by what they mean. Only what differs from the shelf's original is listed."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from operator import attrgetter

from lesson_engine.dialects.postgres.database import Database
from lesson_engine.dialects.postgres.fingerprint.lookups import Lookup
from lesson_engine.dialects.postgres.locks.modes import FOR_KEY_SHARE
from lesson_engine.dialects.postgres.storage.catalog import Index, Table
from lesson_engine.dialects.postgres.storage.heap import PAGE, Heap, Xmax
from lesson_engine.dialects.postgres.storage.index import LEAF_ENTRIES
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.dialects.postgres.storage.version import Version

ABORTED = "aborted"
SETTLED = ()
"""The fate of a transaction that committed, and that no snapshot misses."""
GONE = "gone"
"""The name of a version that nobody can see again."""

_NO_HEAP = Heap()

Change = tuple[Version, Xmax | None]


def changes(heap: Heap, original: Heap) -> list[Change]:
    """The versions that were made or marked since the table was shelved."""
    marks, was, was_marked = heap.xmax.get, original.versions.get, original.xmax.get
    return [
        (version, marks(tid))
        for tid, version in heap.versions.items()
        if version is not was(tid) or marks(tid) is not was_marked(tid)
    ]


def pruned(heap: Heap, original: Heap) -> list[int]:
    now = heap.versions.get
    return [tid for tid, version in original.versions.items() if now(tid) is not version]


def _taken(database: Database) -> Iterator[tuple[int, Heap, Heap]]:
    files = database.files
    return ((file, heap, files.originals.get(file, _NO_HEAP)) for file, heap in files.taken.items())


def committed_rows(database: Database) -> list[tuple[int, int, Hashable]]:
    """The place, file and values of each row that a commit has added, and the place of each that one has removed."""
    transactions = database.transactions
    rows: list[tuple[int, int, Hashable]] = []
    for file, heap, original in _taken(database):
        rows += [(tid, file, tid) for tid in pruned(heap, original)]
        copies: dict[str, int] = {}
        for version, _ in changes(heap, original):
            is_live = transactions.committed(version.xmin) and not heap.is_dead(version, transactions)
            if original.versions.get(version.tid) is version:
                rows += [] if is_live else [(version.tid, file, version.tid)]
            elif is_live:
                values = repr(version.values)
                copies[values] = copies.get(values, 0) + 1
                rows.append((version.tid, file, (values, copies[values])))
    return rows


class Naming:
    """For the sessions in `lookups`, those stand in for their statements' snapshots."""

    def __init__(self, database: Database, lookups: Mapping[str, Lookup]) -> None:
        self._database, self._transactions = database, database.transactions
        self._fates: dict[int, Hashable] = {}
        self._snapshots: list[tuple[Hashable, Snapshot | Lookup]] = []
        for name, backend in database.backends.items():
            if backend.transaction:
                self._fates.update({xid: (name, level) for xid, level in backend.transaction.xids.items()})
            snapshots: Iterable[Snapshot | Lookup] = [lookups[name]] if name in lookups else backend.snapshots()
            self._snapshots += [((name, at), snapshot) for at, snapshot in enumerate(snapshots)]
        self.is_partial = False
        """Whether something was met that could not be named, and stands in the content with its raw id or place."""
        self._changes = {file: changes(heap, original) for file, heap, original in _taken(database)}
        self._names = {file: self._name_versions(file, original) for file, _, original in _taken(database)}

    # --8<-- [start:fate]
    def fate(self, xid: int) -> Hashable:
        """A running id is known by its session and savepoint, and a committed one by the snapshots that miss it."""
        if xid not in self._fates:
            if xid in self._transactions.aborted:
                self._fates[xid] = ABORTED
            elif xid in self._transactions.running:  # A prepared transaction, which has no session.
                self._fates[xid], self.is_partial = xid, True
            else:
                missed_by = tuple([name for name, snapshot in self._snapshots if not snapshot.had_ended(xid)])
                self._fates[xid] = missed_by and (missed_by, self._serializable_rank(xid))
        return self._fates[xid]

    # --8<-- [end:fate]

    def _serializable_rank(self, xid: int) -> int | None:
        """Reading past its write makes a dependency on it, so it differs from others that the same readers miss."""
        tracked, top = self._database.ssi.tracked.values(), self._transactions.top(xid)
        for one in tracked:
            if one.xid == top:
                return sum([other.committed < one.committed for other in tracked])
        return None

    def _name_versions(self, file: int, original: Heap) -> dict[int, Hashable]:
        names: dict[int, Hashable] = {}
        copies: dict[Hashable, int] = {}
        for version, xmax in self._changes[file]:
            made = self.fate(version.xmin)
            if made == ABORTED or (xmax and xmax.writer and self.fate(xmax.writer.xid) == SETTLED):
                names[version.tid] = GONE
            elif original.versions.get(version.tid) is not version:
                likeness = repr(version.values), made, version.tid // PAGE
                copies[likeness] = copies.get(likeness, 0) + 1
                names[version.tid] = likeness, copies[likeness]
        return names

    def version(self, table: int, tid: int) -> Hashable:
        """The name of the version at this place of the table with this oid. An original goes by its place."""
        found = self._database.catalog.definitions.get(table)
        if not isinstance(found, Table):
            self.is_partial = True
            return tid
        names = self._names.get(found.file)
        return names.get(tid, tid) if names else tid

    def tables(self) -> Hashable:
        described = [(file, self._table(file, heap, original)) for file, heap, original in _taken(self._database)]
        return frozenset([table for table in described if table[1]]) if self._is_reachable() else None

    def _is_reachable(self) -> bool:
        """The file of a dropped table lingers until the next definition."""
        return len(self._database.catalog.definitions) > 1 or bool(self._transactions.running)

    def _table(self, file: int, heap: Heap, original: Heap) -> Hashable:
        names, chains = self._names[file], dict[int, Hashable]()
        versions: list[Hashable] = [(tid, GONE) for tid in pruned(heap, original)]
        for version, xmax in self._changes[file]:
            name, is_original = names.get(version.tid, version.tid), original.versions.get(version.tid) is version
            if name == GONE:
                versions += [(version.tid, GONE)] if is_original else []
                continue
            # The versions of one HOT chain share a root. The first that is left gives the chain its name.
            chain, marks = chains.setdefault(version.root, name), xmax and self._marks(version, xmax, names)
            if marks or not is_original:
                versions.append((name, chain, marks))
        layout = _layout(heap)
        if not versions and layout == _layout(original):
            return None
        return frozenset(versions), layout, self._is_searched_in_order(heap) and self._places(file)

    def _marks(self, version: Version, xmax: Xmax, names: dict[int, Hashable]) -> Hashable:
        """The marks of ended transactions still count beside a running one, since the server judges by their sum."""
        running = self._transactions.running
        was_written = xmax.writer is not None and xmax.writer.xid not in self._transactions.aborted
        if not was_written and not any(member.xid in running for member in xmax.members):
            return None
        # An update that had to wait leaves this on its new version. Nobody else can want more of that until it ends.
        if [(member.xid, member.mode) for member in xmax.members] == [(version.xmin, FOR_KEY_SHARE)]:
            return None
        members = tuple([(self.fate(member.xid), member.mode, member.writes) for member in xmax.members])
        return members, xmax.moved, xmax.next and names.get(xmax.next, xmax.next)

    def _is_searched_in_order(self, heap: Heap) -> bool:
        """A write can meet several rivals under such a constraint, and waits for them in the order of their places."""
        indexes = map(self._database.catalog.definitions.get, heap.indexes)
        return any(not isinstance(index, Index) or index.deferrable or index.exclusion for index in indexes)

    def places(self) -> Hashable:
        return self._is_reachable() and frozenset([(file, at) for file in self._names if (at := self._places(file))])

    def _places(self, file: int) -> Hashable:
        names, versions = self._names[file], self._database.files[file].versions
        return frozenset([(name, tid, versions[tid].root) for tid, name in names.items() if name != GONE])

    def stamps(self) -> Hashable:
        """Every changed version as it is, dead or alive."""
        stamped: list[Hashable] = []
        status = self._transactions.status
        for file, heap, _ in _taken(self._database):
            stamped.append((file, tuple(heap.pages), frozenset(heap.stubs), heap.frozen_before))
            for version, xmax in self._changes[file]:
                marks = xmax and (
                    xmax.shown,
                    xmax.next,
                    *[(one.xid, one.writes, status(one.xid)) for one in xmax.members],
                )
                stamped.append((file, _stamp(version), repr(version.values), status(version.xmin), marks))
        return frozenset(stamped)


_stamp = attrgetter("tid", "root", "xmin")


def _layout(heap: Heap) -> Hashable:
    """What decides where the next version goes, which plan is chosen, and what a SIREAD lock on an index covers."""
    pages = tuple([(page.free, page.items, page.unused) for page in heap.pages])
    # Dead keys leave an index only when a scan meets them. Their number matters once a leaf could split.
    leaves = [(one.has_root, *one._splits, max(len(one.keys), LEAF_ENTRIES // 2)) for one in heap.indexes.values()]
    return pages, heap._filling, heap.measured, tuple(leaves)
