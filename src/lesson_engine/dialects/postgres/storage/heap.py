"""A table's row versions.

Nothing is changed in place. An insert adds a version stamped with its transaction, `xmin`. A delete stamps that
version's `xmax`. An update does both, and links the old version to the new:

    (0,1)  qty=5  xmin=100  xmax=101 ──► (0,2)  qty=4  xmin=101

`xmax` is also where row locks are kept, which is why they cost no memory and are not in pg_locks. Several lockers
share it as a MultiXact. Versions lie on pages, because a place on a page decides scan order, `ctid`, whether an update
needs new index entries (a HOT update does not), and how much a SIREAD lock covers.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import NamedTuple

from lesson_engine import limits
from lesson_engine.dialects.postgres.locks.modes import RowMode
from lesson_engine.dialects.postgres.storage.index import IndexEntries
from lesson_engine.dialects.postgres.storage.transactions import Transactions
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.model.events import Cause
from lesson_engine.sql.errors import Refusal

PAGE_ROOM = 8168
PRUNE_BELOW = 819
POINTER_SIZE = 4
MOST_ITEMS = 291
PAGE = 512
"""A tid is one number: its page times this, plus its item."""


class Locker(NamedTuple):
    """One that `writes` updated or deleted the version."""

    xid: int
    mode: RowMode
    writes: bool
    step: int
    cause: Cause


class Xmax(NamedTuple):
    """`shown` is what the xmax column prints. `next` is the tid of the version that `writer` made in its place."""

    members: tuple[Locker, ...] = ()
    shown: int = 0
    writer: Locker | None = None
    cmax: int = 0
    next: int | None = None
    moved: bool = False
    """It was updated into another partition, where `next` cannot point."""


UNTOUCHED = Xmax()


class Page(NamedTuple):
    """`unused` lists item numbers that can be given out again. `pruned_at` is the horizon of the last pruning."""

    free: int = PAGE_ROOM
    items: int = 0
    unused: tuple[int, ...] = ()
    pruned_at: int = 0

    def fits(self, size: int) -> bool:
        return self.free >= size + POINTER_SIZE and (self.items < MOST_ITEMS or bool(self.unused))


class Heap:
    def __init__(self) -> None:
        self.versions: dict[int, Version] = {}
        self.xmax: dict[int, Xmax] = {}
        self.pages: list[Page] = []
        self.indexes: dict[int, IndexEntries] = {}
        self.scanned: set[int] = set()
        """The versions that a sequential scan still has to look at. Scans drop those that nobody can see again."""
        self.stubs: set[int] = set()
        """Roots that were pruned. Their item numbers stay taken while an index may point to them."""
        self.measured: tuple[int, int] | None = None
        """Pages and live rows as of the last VACUUM, ANALYZE or index build, which is all that the planner knows."""
        self.frozen_before = 0
        """pg_class.relfrozenxid: no id below this is still needed."""
        self._filling = 0

    def copy(self) -> Heap:
        twin = Heap()
        twin.versions, twin.xmax, twin.pages = dict(self.versions), dict(self.xmax), list(self.pages)
        twin.indexes = {oid: entries.copy() for oid, entries in self.indexes.items()}
        twin.scanned, twin.stubs = set(self.scanned), set(self.stubs)
        twin.measured, twin.frozen_before, twin._filling = self.measured, self.frozen_before, self._filling
        return twin

    def place(self, size: int, reserve: int, beside: int | None = None) -> int:
        """A tid for a new version, on the page of `beside` if there is room. Any other page keeps `reserve` free."""
        if len(self.versions) >= limits.ROWS:
            raise Refusal(f"A table has more than {limits.ROWS:,} row versions, which is the limit.")
        if beside is not None and self.pages[beside // PAGE].fits(size):
            number = beside // PAGE
        else:
            while self._filling < len(self.pages) and not self.pages[self._filling].fits(size + reserve):
                self._filling += 1
            number = self._filling
            if number == len(self.pages):
                self.pages.append(Page())
        free, items, unused, pruned_at = self.pages[number]
        if unused:
            self.pages[number] = Page(free - size, items, unused[1:], pruned_at)
            return number * PAGE + unused[0]
        self.pages[number] = Page(free - size - POINTER_SIZE, items + 1, (), pruned_at)
        return number * PAGE + items + 1

    def add(self, version: Version) -> None:
        self.versions[version.tid] = version
        self.scanned.add(version.tid)

    def writer(self, tid: int, transactions: Transactions) -> Locker | None:
        """Who updated or deleted the version, unless they rolled back."""
        writer = self.xmax.get(tid, UNTOUCHED).writer
        return None if writer is None or writer.xid in transactions.aborted else writer

    def is_dead(self, version: Version, transactions: Transactions, horizon: int | None = None) -> bool:
        """Whether no new snapshot sees it or, given the horizon, no snapshot at all."""
        if version.xmin in transactions.aborted:
            return True
        writer = self.xmax.get(version.tid, UNTOUCHED).writer
        return writer is not None and transactions.committed(writer.xid) and (horizon is None or writer.xid < horizon)

    def prune_if_full(self, tid: int, reserve: int, transactions: Transactions, horizon: Callable[[], int]) -> None:
        page = self.pages[tid // PAGE]
        if page.free < max(reserve, PRUNE_BELOW) and page.pruned_at < (oldest := horizon()):
            self._prune(tid // PAGE, transactions, oldest)

    def _prune(self, number: int, transactions: Transactions, horizon: int) -> None:
        free, items, unused, _ = self.pages[number]
        for item in range(1, items + 1):
            version = self.versions.get(tid := number * PAGE + item)
            if version is None or not self.is_dead(version, transactions, horizon):
                continue
            del self.versions[tid]
            self.xmax.pop(tid, None)
            self.scanned.discard(tid)
            free += version.size
            if version.root == tid:
                self.stubs.add(tid)
            else:
                unused += (item,)
        self.pages[number] = Page(free, items, tuple(sorted(unused)), horizon)

    def dead_stubs(self) -> set[int]:
        """Stubs that lead to no version. Only VACUUM frees them, and they count as dead rows until it does."""
        return self.stubs - {version.root for version in self.versions.values()}

    def vacuum(self, transactions: Transactions, horizon: int, pinned: Container[int] = ()) -> None:
        """A page that a waiting statement has `pinned` cannot be pruned, and VACUUM does not wait for it."""
        for number in range(len(self.pages)):
            if number not in pinned:
                self._prune(number, transactions, horizon)
        for tid in self.dead_stubs():
            self.stubs.remove(tid)
            page = self.pages[tid // PAGE]
            self.pages[tid // PAGE] = page._replace(unused=tuple(sorted((*page.unused, tid % PAGE))))
        for number, (free, items, unused, pruned_at) in enumerate(self.pages):
            while unused and unused[-1] == items:
                free, items, unused = free + POINTER_SIZE, items - 1, unused[:-1]
            self.pages[number] = Page(free, items, unused, pruned_at)
        while self.pages and not self.pages[-1].items:
            self.pages.pop()
        self._filling = 0

    def measure(self, transactions: Transactions) -> None:
        self.measured = len(self.pages), sum(not self.is_dead(found, transactions) for found in self.versions.values())
