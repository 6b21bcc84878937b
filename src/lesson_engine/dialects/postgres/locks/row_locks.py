"""Row locks as statements take them: the wait policy, what each isolation level does when the row has changed, and
the events that tell of it."""

from __future__ import annotations

from collections.abc import Sequence

from lesson_engine.dialects.postgres.locks.modes import RowMode
from lesson_engine.dialects.postgres.locks.rows import RowRequest, Verdict
from lesson_engine.dialects.postgres.locks.waits import Want
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import TableShape, texts
from lesson_engine.dialects.postgres.storage.heap import PAGE, Locker
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.plan import Item, Recheck
from lesson_engine.model.events import Cause, Holder, RowRechecked, UnorderedLocks, UpdateConflict
from lesson_engine.model.server import PAUSE
from lesson_engine.sql.bound import Task, on_own_frame
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.queries import Policy


class RowLock:
    """One request for one row, to lock it or, if `writes`, to update or delete it."""

    def __init__(
        self, run: Execution, shape: TableShape, version: Version, mode: RowMode, cause: Cause, *, writes: bool = False
    ) -> None:
        self.run, self.shape, self.first, self.backend = run, shape, version, run.backend
        backend, database, cause = run.backend, run.backend.database, run.cause or cause
        self.want = Want(backend, lambda: shape.target(version), mode.sql, cause, self._holders)
        locker = Locker(backend.xid() if writes else 0, mode, writes, backend.step, cause)
        heap = database.heap(shape.table)
        self.want.pin = heap, version.tid // PAGE
        self.request = RowRequest(
            shape.table.oid, heap, version, database.transactions, run.view.own, locker, self.want, backend.xid
        )

    @property
    def version(self) -> Version:
        return self.request.version

    def _holders(self) -> tuple[Holder, ...]:
        session = self.backend.database.transactions.session
        return tuple(Holder(session(one.xid), one.step, one.mode.sql, one.cause) for one in self.request.obstacles)

    def take(self, policy: Policy = "wait", *, newest: bool = False, follow: bool = False) -> Task[Verdict]:
        if self.backend.database.options.pauses and self.backend.name:
            yield PAUSE
        claim = self.request.claim_newest if newest else self.request.claim
        verdict = yield from claim(block=policy == "wait", follow=follow)
        if verdict == "would block":
            self.want.report("nowait-error" if policy == "nowait" else "skipped")
            if policy == "nowait":
                raise SqlError("55P03", f'could not obtain lock on row in relation "{self.shape.table.name}"')
        elif verdict == "ok" or self.want.waited_for is not None:
            self.want.report("granted")
        return verdict

    def retake_newest(self) -> Task[Verdict]:
        """After a write found its row updated: lock the newest version, so that it holds still for the recheck."""
        self.request.locker = self.request.locker._replace(writes=False)
        reported, self.want.waited_for = self.want.waited_for is not None, None
        verdict = yield from self.request.claim_newest()
        if self.want.waited_for is not None or (verdict == "ok" and not reported):
            self.want.report("granted")
        return verdict

    def _writer(self) -> tuple[str, int]:
        transactions = self.backend.database.transactions
        writer = self.request.heap.writer(self.first.tid, transactions)
        xid, step = (writer.xid, writer.step) if writer else (self.first.xmin, self.first.step)
        return transactions.session(xid), step

    def conflict(self, change: str = "update") -> SqlError:
        snapshot = self.backend.current.snapshot or self.run.view.snapshot
        self.backend.emit(UpdateConflict, self.want.target(), *self._writer(), snapshot.step)
        return SqlError("40001", f"could not serialize access due to concurrent {change}")

    def rechecked(self, kept: bool | None) -> None:
        """`kept` is None if the row turned out to be deleted."""
        if not self.backend.recording:
            return
        transactions, version = self.backend.database.transactions, self.version
        if kept is None:
            writer = self.request.heap.writer(version.tid, transactions)
            who = (transactions.session(writer.xid), writer.step) if writer else self._writer()
            self.backend.emit(RowRechecked, self.want.target(), "deleted", *who)
        else:
            who, newest = (transactions.session(version.xmin), version.step), texts(version.values, self.shape.types)
            verdict = "kept" if kept else "dropped"
            self.backend.emit(RowRechecked, self.want.target(), verdict, *who, self.shape.names, newest)


def note_unordered(run: Execution, item: Item) -> None:
    """Call for each row that a statement locks in no fixed order. The second one is worth a word."""
    run.cache[item] = count = run.cache.get(item, 0) + 1
    if count == 2 and run.cause is None:
        run.backend.emit(UnorderedLocks, item.table.table.name)


def lock_rows(items: Sequence[Item], recheck: Recheck, ordered: bool) -> Recheck:
    """The LockRows step of a SELECT with a locking clause."""

    def lock(run: Execution) -> Task[bool]:
        keeps_snapshot, moved = run.backend.current.keeps_snapshot, []
        for item in items:
            if item.locking is None or (version := run.rows[item.slot + 1]) is None:
                continue
            if not ordered:
                note_unordered(run, item)
            row = RowLock(run, item.table, version, RowMode.named(item.locking.strength), "locking clause")
            verdict = yield from row.take(item.locking.policy, newest=not keeps_snapshot, follow=True)
            if verdict in ("updated", "deleted"):
                if keeps_snapshot:
                    raise row.conflict()
                row.rechecked(None)
            if verdict != "ok":
                return False
            if row.version is not version:
                run.rows[item.slot : item.slot + 2] = row.version.values, row.version
                moved.append(row)
        if not moved:
            return True
        kept = yield from recheck(run)
        for row in moved:
            row.rechecked(kept)
        return kept

    return on_own_frame(lock)
