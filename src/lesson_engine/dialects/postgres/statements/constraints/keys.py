"""Unique and exclusion constraints.

They look past every snapshot. A rival row counts if it is committed or the writer's own. If a running transaction is
inserting or deleting it, there is no answer yet, so the writer waits for that transaction and looks again.
"""

from __future__ import annotations

from functools import partial

from lesson_engine.dialects.postgres.locks.waits import Want
from lesson_engine.dialects.postgres.planning.scans import current_entries
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import IndexShape, TableShape
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.plan import Row
from lesson_engine.model.events import Cause, Holder, KeyTaken, Target
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError


class KeyCheck:
    """The search for rivals of one row in one index. `own` is the row itself, if it is already in the index."""

    def __init__(self, run: Execution, shape: TableShape, index: IndexShape, values: Row, own: Version | None) -> None:
        self.run, self.shape, self.index, self.values, self.own = run, shape, index, values, own
        self.heap = run.backend.database.heap(shape.table)

    def _target(self) -> Target:
        return Target("key", self.shape.table.name, self.index.label(self.values), self.index.index.name)

    def _values(self, version: Version) -> Row:
        return self.index.values(self.shape.run(self.run.backend, version.values)) or ()

    def _overlaps(self, version: Version) -> bool:
        frame = self.shape.run(self.run.backend, self.values)
        frame.rows[1] = self._values(version)
        return all(test.run(frame) for test in self.index.exclusion)

    def first_rival(self) -> tuple[Version, Holder | None, int] | None:
        """A rival and, if its fate is open, the holder and the id of the transaction that decides it."""
        definition, transactions, own = self.index.index, self.run.backend.database.transactions, self.run.view.own
        if None in self.values and not definition.nulls_not_distinct:
            return None
        entries, key = self.heap.indexes[definition.oid], self.index.key(self.values)
        if key not in entries.versions:
            return None
        for version in current_entries(self.run, self.heap, entries, key):
            if (self.own and version.root == self.own.root) or (definition.exclusion and not self._overlaps(version)):
                continue
            if version.xmin in transactions.running and version.xmin not in own:
                return version, Holder(transactions.session(version.xmin), version.step, "key", "insert"), version.xmin
            if (writer := self.heap.writer(version.tid, transactions)) is None:
                return version, None, 0
            if writer.xid in transactions.running and writer.xid not in own:
                return version, Holder(transactions.session(writer.xid), writer.step, "key", writer.cause), writer.xid
        return None

    def has_rival(self) -> bool:
        """Without a wait. No event reports the answer, so a search is told of it."""
        database, found = self.run.backend.database, self.first_rival() is not None
        if database.options.searched:
            database.lookout.read.append(found)
        return found

    def settled_rival(self, cause: Cause | None = None) -> Task[Version | None]:
        """Waits until there is a definite answer."""
        want, holder = None, None
        while (found := self.first_rival()) is not None and (holder := found[1]) is not None:
            if want is None:
                cause = cause or ("exclusion" if self.index.index.exclusion else "unique")
                want = Want(self.run.backend, self._target, "key", cause)
            want.holders = partial(tuple, [holder])
            yield from want.transaction(found[2])
        if want is not None:
            want.report("granted")
        return found[0] if found else None

    def violation(self, rival: Version) -> SqlError:
        name, key = self.index.index.name, self.index.text(self.values)
        backend, code = self.run.backend, "23P01" if self.index.index.exclusion else "23505"
        backend.emit(KeyTaken, self._target(), backend.database.transactions.session(rival.xmin), rival.step, code)
        if self.index.index.exclusion:
            detail = f"Key {key} conflicts with existing key {self.index.text(self._values(rival))}."
            message = f'conflicting key value violates exclusion constraint "{name}"'
        else:
            detail, message = f"Key {key} already exists.", f'duplicate key value violates unique constraint "{name}"'
        return SqlError(code, message, detail=detail, objects=self.shape.objects(constraint=name))
