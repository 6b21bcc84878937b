"""Reading a table along a chosen path. A scan never waits, and takes no lock but SIREAD."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, product
from operator import attrgetter

from lesson_engine.dialects.postgres.locks.siread import Read
from lesson_engine.dialects.postgres.planning.paths import Path, Search
from lesson_engine.dialects.postgres.planning.visits import is_spent, note_read
from lesson_engine.dialects.postgres.planning.watching import watched
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import TableShape
from lesson_engine.dialects.postgres.storage.heap import PAGE, UNTOUCHED, Heap
from lesson_engine.dialects.postgres.storage.index import ABOVE, NULL, WHOLE, IndexEntries, Key, Leaf
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.plan import Node, Restriction, ScanRequest
from lesson_engine.model.events import Target
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task, Value, evaluate, evaluate_all, on_own_frame

ENTRY_WORK = 3


def scan_node(request: ScanRequest, shape: TableShape, path: Path) -> Node:
    """`shape` is the item's table, or one of its descendants."""
    slot, test, named = request.item.slot, request.filter, request.item.table
    same_columns = shape.names == named.names

    def rows(run: Execution) -> Iterator[Wait | None]:
        heap = run.backend.database.heap(shape.table)
        if path.places:
            tids = sorted({page * PAGE + line for page, line in (yield from _wanted(path.places, run)) if line < PAGE})
            placed = filter(None, map(heap.versions.get, tids))
            versions: Iterator[Version] = (one for version in placed for one in fetch(run, shape, heap, [version]))
        elif not path.searches:
            run.backend.use(shape.table, "scan")
            versions = sequential(run, shape, heap)
            if path.backward:
                versions = reversed(list(versions))
        else:
            if not all(search.single for search in path.searches):
                run.backend.use(shape.table, "search")
            streams = []
            for search in path.searches:
                ranges = yield from _ranges(search, run)
                streams.append(_entries(run, shape, search, ranges, path.backward))
            if path.bitmap:
                found = {version.tid: version for stream in streams for versions in stream for version in versions}
                streams = [iter([sorted(found.values(), key=attrgetter("xmin", "cmin"))])]
            versions = (version for candidates in streams[0] for version in fetch(run, shape, heap, candidates))
        for version in versions:
            run.rows[slot], run.rows[slot + 1] = version.values, version
            if not same_columns:
                run.rows[slot] = named.row_from(shape, version.values)
            if test is None or ((yield from evaluate(test, run)) if test.has_effects else test.run(run)):
                yield None

    return on_own_frame(watched(rows, request, shape.table, path))


def sequential(run: Execution, shape: TableShape, heap: Heap) -> Iterator[Version]:
    backend, sees = run.backend, run.view.sees
    if tracked := backend.tracking(shape.table):
        tracked.reads.lock_table(shape.table.oid, shape.table.name, backend.step)
    backend.spend(1 + len(heap.scanned) // 50)
    for _, tids in groupby(sorted(heap.scanned), lambda tid: tid // PAGE):
        page, tracked = [], backend.tracking(shape.table)
        for version in filter(None, map(heap.versions.get, tids)):
            backend.spend(1)
            visible = sees(version, heap.xmax.get(version.tid, UNTOUCHED))
            if tracked:
                note_read(backend, tracked, shape, version, visible)
            if visible:
                page.append(version)
            elif is_spent(backend, heap, version, run.view.command):
                heap.scanned.discard(version.tid)
            else:
                backend.spend(ENTRY_WORK)
        yield from page


def _wanted(restriction: Restriction, run: Execution) -> Task[list[Value]]:
    values = yield from evaluate_all(restriction.values, run)
    if restriction.operator == "any":
        values = values[0] or ()
    return [value for value in values if value is not None]


def _ranges(search: Search, run: Execution) -> Task[list[Leaf]]:
    normals = [normal or (lambda value: value) for _, normal in search.shape.sorted_by]
    columns = []
    for restriction, normal in zip(search.equal, normals, strict=False):
        parts = {(0, normal(value)) for value in (yield from _wanted(restriction, run))}
        columns.append([NULL] if restriction.operator == "is null" else sorted(parts))
    low: Key = ()
    high: Key = (NULL,) if search.bounds else (ABOVE,)
    for restriction in search.bounds:
        if (value := (yield from evaluate(restriction.values[0], run))) is None:
            return []
        edge = ((0, normals[len(columns)](value)), *([ABOVE] if restriction.operator in (">", "<=") else []))
        low, high = (max(low, edge), high) if ">" in restriction.operator else (low, min(high, edge))
    ranges = []
    for prefix in product(*columns):
        run.backend.spend(1)
        ranges.append(((*prefix, *low), (*prefix, *high)))
    return ranges if low < high else []


def _entries(
    run: Execution, shape: TableShape, search: Search, ranges: list[Leaf], backward: bool
) -> Iterator[list[Version]]:
    """The versions under each key in turn, with a SIREAD lock on each leaf that the search passes through."""
    backend, index = run.backend, search.shape.index
    heap = backend.database.heap(shape.table)
    entries, is_unique = heap.indexes[index.oid], index.unique and not index.deferrable

    def visit(key: Key) -> None:
        if tracked := backend.tracking(shape.table):
            read = Read(backend.step, Target("index", shape.table.name, index=index.name))
            tracked.reads.lock_leaf(index.oid, entries.leaf(key) if entries.has_root else WHOLE, read)

    for low, high in reversed(ranges) if backward else ranges:
        visit(high if backward else low)
        for key in entries.between(low, high, backward=backward):
            visit(key)
            first = _last_settled(run, entries.versions[key]) if is_unique and NULL not in key else 0
            yield current_entries(run, heap, entries, key, first)


def _last_settled(run: Execution, versions: list[Version]) -> int:
    """In a unique index, whatever came before a version that the snapshot includes was dead by then."""
    own, includes = run.view.own, run.view.includes
    newest_first = range(len(versions) - 1, -1, -1)
    return next((at for at in newest_first if versions[at].xmin not in own and includes(versions[at].xmin, 0)), 0)


def current_entries(run: Execution, heap: Heap, entries: IndexEntries, key: Key, first: int = 0) -> list[Version]:
    """The versions under a key from the `first` on, oldest first. Any that no longer matter leave the index."""
    versions = entries.versions[key][first:]
    run.backend.spend(ENTRY_WORK * len(versions))
    tids = {version.tid for version in versions}
    running = run.backend.database.transactions.running

    def matters(version: Version) -> bool:
        if heap.versions.get(version.tid) is not version:
            return False
        # A key that a running transaction once had still makes others wait, so one version with it must stay.
        if version.xmin in running and heap.xmax.get(version.tid, UNTOUCHED).next not in tids:
            return True
        return not is_spent(run.backend, heap, version, run.view.command)

    kept = [version for version in versions if matters(version)]
    if len(kept) < len(versions):
        entries.narrow(key, kept, first)
    return kept


def fetch(run: Execution, shape: TableShape, heap: Heap, candidates: Iterable[Version]) -> Iterator[Version]:
    """An index points at the root of each HOT chain, and the chain is followed as far as its visible version."""
    backend, found = run.backend, None
    for version in sorted(candidates, key=attrgetter("root")):
        if version.root == found:
            continue
        visible = run.view.sees(version, heap.xmax.get(version.tid, UNTOUCHED))
        if tracked := backend.tracking(shape.table):
            note_read(backend, tracked, shape, version, visible)
            if visible and version.xmin not in run.view.own:
                table = shape.table
                tracked.reads.lock_row(table.oid, table.name, version.tid, backend.step, partial(shape.target, version))
        if visible:
            found = version.root
            yield version
