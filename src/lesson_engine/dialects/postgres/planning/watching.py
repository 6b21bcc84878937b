"""What a scan tells a search of interleavings: whether the places of the rows mattered, and if it is a lone lookup."""

from collections.abc import Callable, Iterator

from lesson_engine.dialects.postgres.planning.paths import Path
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.executor.plan import ScanRequest
from lesson_engine.model.searchable import Sight
from lesson_engine.sql.bound import Wait

Rows = Callable[[Execution], Iterator[Wait | None]]


def watched(rows: Rows, request: ScanRequest, table: Table, path: Path) -> Rows:
    search = path.searches[0] if len(path.searches) == 1 and not path.searches[0].shape.index.deferrable else None
    is_lookup = search is not None and search.single
    is_in_key_order = search is not None and search.shape.index.primary and not path.bitmap
    is_pure = not path.places and not any(part.volatile or part.test.has_effects for part in request.parts)

    def watching(run: Execution) -> Iterator[Wait | None]:
        lookout, running = run.backend.database.lookout, run.backend.stack.running
        if run.view.snapshot is lookout.neglected:
            lookout.saw(Sight.ORDER)
        if running:
            running[0].scans += 1
            lookout.saw_scan()
        if is_lookup and running:
            return lookup(run)
        return rows(run) if is_in_key_order else doubtful(run)

    def lookup(run: Execution) -> Iterator[Wait | None]:
        for found in rows(run):
            if found is None:
                run.backend.stack.running[0].found = table.file, run.rows[request.item.slot + 1]
            yield found

    # --8<-- [start:scan]
    def doubtful(run: Execution) -> Iterator[Wait | None]:
        """Order did not matter if the scan ran to its end in one go, and gave one row at most or fed only a sum."""
        lookout, scan, given, doomed = run.backend.database.lookout, object(), 0, _doomed(run)
        lookout.doubtful.add(scan)
        for found in rows(run):
            given += 1
            yield found
        # Under SERIALIZABLE, whom a scan dooms depends on which missed write it meets first.
        if (given <= 1 or request.is_order_blind) and is_pure and _doomed(run) == doomed:
            lookout.doubtful.discard(scan)

    # --8<-- [end:scan]

    return lambda run: watching(run) if run.backend.database.options.searched else rows(run)


def _doomed(run: Execution) -> int:
    return sum([bool(one.doomed) for one in run.backend.database.ssi.tracked.values()])
