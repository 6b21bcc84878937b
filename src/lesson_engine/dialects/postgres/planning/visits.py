"""What a scan learns from each version that it visits, beyond whether it can see it."""

from __future__ import annotations

from bisect import bisect_right
from operator import attrgetter
from typing import TYPE_CHECKING

from lesson_engine.dialects.postgres.locks.pivots import Serializable
from lesson_engine.dialects.postgres.locks.siread import Read
from lesson_engine.dialects.postgres.storage.heap import UNTOUCHED, Heap
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.model.events import Dependency, DependencyFound

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.backend import Backend
    from lesson_engine.dialects.postgres.statements.shapes import TableShape


def note_read(backend: Backend, me: Serializable, shape: TableShape, version: Version, visible: bool) -> None:
    """Under SERIALIZABLE: a visible version that has been replaced, or a new one that is not visible, is a write that
    this transaction missed."""
    me.fail_if_doomed("conflict out checking")
    transactions = backend.database.transactions
    xid, step = version.xmin, version.step
    if visible:
        if (writer := backend.database.heap(shape.table).writer(version.tid, transactions)) is None:
            return
        xid, step = writer.xid, writer.step
    if xid in transactions.aborted or me.snapshot.had_ended(xid):
        return

    def describe() -> Dependency:
        row = shape.target(version)
        read = me.reads.on_row(shape.table.oid, version.tid) or Read(backend.step, row)
        return Dependency(backend.name, backend.step, read.target, transactions.session(xid), step, row)

    if dependency := backend.database.ssi.missed_write(me, transactions.top(xid), describe):
        backend.emit(DependencyFound, dependency)


def is_spent(backend: Backend, heap: Heap, version: Version, command: int) -> bool:
    """Whether no scan, now or later, can see this version or learn anything from it, so that scans may forget it.

    This changes no result. It keeps 10,000 updates of one row from costing 10,000 visits each.
    """
    transactions, xmax = backend.database.transactions, heap.xmax.get(version.tid, UNTOUCHED)
    if version.xmin in transactions.aborted:
        return True
    if xmax.writer is None:
        return False
    if transactions.committed(xmax.writer.xid):
        if backend.database.ssi.tracked:
            return all(snapshot.had_ended(xmax.writer.xid) for snapshot in backend.database.snapshots())
        return all(
            snapshot.had_ended(xmax.writer.xid) or not snapshot.had_ended(version.xmin)
            for snapshot in backend.database.snapshots()
        )
    levels = backend.current.xids
    if xmax.next is None or xmax.cmax >= command or version.xmin not in levels or xmax.writer.xid not in levels:
        return False
    # An outer statement or a cursor, which began between its making and its replacement, still sees it.
    if any(one.view and version.cmin < one.view.command <= xmax.cmax for one in backend.stack.unfinished()):
        return False
    # No savepoint that is still open lies between making and replacing it, so no rollback can bring it back.
    made, replaced = levels[version.xmin], levels[xmax.writer.xid]
    innermost = bisect_right(backend.current.levels, replaced, key=attrgetter("number")) - 1
    return backend.current.levels[innermost].number <= made
