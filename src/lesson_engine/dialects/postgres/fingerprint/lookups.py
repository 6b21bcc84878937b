"""The commonest waiter: a statement at READ COMMITTED that has looked up one row by its key, and done nothing else.

Its snapshot would tell apart states that differ only in whether some other row was committed before or after it began.
But it has read its one row, and from here on it follows that row's versions. So the content has only what its snapshot
misses of those. If it does scan again with that snapshot, as a subquery would, it is reported as seeing deeper.
"""

from collections.abc import Hashable
from typing import NamedTuple

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.sql import parser
from lesson_engine.sql.syntax.queries import Delete, Query, Update


class Lookup(NamedTuple):
    """`writers` have changed the row since the statement found it. `committed` is what they have made of it."""

    writers: frozenset[int]
    committed: Hashable

    def had_ended(self, xid: int) -> bool:
        """In place of the snapshot's."""
        return xid not in self.writers


def lone_lookup(backend: Backend) -> Lookup | None:
    if len(backend.stack.running) != 1 or not backend.transaction or backend.transaction.keeps_snapshot:
        return None
    [running] = backend.stack.running
    ran_no_other_query = running.view is not None and running.view.command == backend.transaction.command
    if running.scans != 1 or not running.found or not ran_no_other_query or not _only_scans(backend.activity.query):
        return None
    file, version = running.found
    heap, transactions = backend.database.files[file], backend.database.transactions
    writers, committed = [], [repr(version.values)]
    while writer := heap.writer(version.tid, transactions):
        writers.append(writer.xid)
        successor = heap.versions.get(heap.xmax[version.tid].next or 0)
        if transactions.committed(writer.xid):
            committed.append(repr(successor and successor.values))
        if successor is None:
            break
        version = successor
    return Lookup(frozenset(writers), tuple(committed))


def _only_scans(text: str) -> bool:
    """An INSERT can also come upon a row through a unique index."""
    match parser.parse(text):
        case [Query(ctes=()) | Update(ctes=()) | Delete(ctes=())]:
            return True
    return False
