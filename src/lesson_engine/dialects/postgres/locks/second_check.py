"""What a statement does when the row that it asked for has changed since its snapshot.

    The holder                The waiter at READ COMMITTED               At REPEATABLE READ and SERIALIZABLE
    locked or rolled back     gets the row as it was                     gets the row as it was
    updated and committed     locks the newest version, and checks it    fails with 40001
    deleted and committed     goes on without the row                    fails with 40001

The second check (the server's EvalPlanQual) runs the statement's joins and conditions again on that one version. It
never searches again, so it can only remove a row. The version is locked first, so that it holds still for the check,
and it stays locked even if it fails.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from lesson_engine.dialects.postgres.locks.modes import FOR_NO_KEY_UPDATE, RowMode
from lesson_engine.dialects.postgres.locks.row_locks import RowLock, Verdict
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import texts
from lesson_engine.dialects.postgres.storage.heap import UNTOUCHED
from lesson_engine.executor.plan import Item, Recheck
from lesson_engine.model.events import RowRechecked, Setting, UnorderedLocks, UpdateConflict
from lesson_engine.sql.bound import Bound, Task, on_own_frame
from lesson_engine.sql.errors import SqlError


def lock_rows(items: Sequence[Item], still_matches: Recheck, order: Sequence[Bound] | None) -> Recheck:
    """The step of a SELECT that applies its locking clause to one result row, and says whether to keep that row."""

    # --8<-- [start:select]
    def lock(run: Execution) -> Task[bool]:
        read_committed = not run.backend.current.keeps_snapshot
        changed = []
        for item in items:  # In a join, one row of each table.
            found = run.rows[item.slot + 1]
            if item.locking is None or found is None:
                continue
            if order is not None:
                note_unordered(run, item, order)
            row = RowLock(
                run, run.holder(found, item.table), found, RowMode.named(item.locking.strength), "locking clause"
            )
            verdict = yield from row.take(item.locking.policy, newest=read_committed, follow=True)
            if verdict in ("updated", "deleted") and not read_committed:
                raise serialization_failure(row)
            if verdict == "deleted":
                report_deleted(row)
            if verdict != "ok":
                return False
            if row.version is not found:
                run.rows[item.slot : item.slot + 2] = item.table.row_from(row.shape, row.version.values), row.version
                changed.append(row)
        if not changed:
            return True
        kept = yield from still_matches(run)  # The second check.
        for row in changed:
            report_checked(row, kept, "join" if items[0].is_joined else "alone")
        return kept

    # --8<-- [end:select]

    return on_own_frame(lock)


def catch_up(row: RowLock, verdict: Verdict, setting: Setting = "alone") -> Task[Verdict]:
    """For an UPDATE, DELETE or MERGE whose row another transaction has changed.

    After "ok", the newest version is locked and is in `row.version`. The caller checks it, and tries its write again.
    """
    if row.backend.current.keeps_snapshot:
        raise serialization_failure(row, "delete" if verdict == "deleted" else "update")
    if verdict == "updated":
        was_reported = row.want.waited_for is not None
        # Only lock it for now, as it may fail the check. The mode shuts out every other writer, so none is followed.
        row.writes, row.want.waited_for = False, None
        verdict = yield from row.claim_newest()
        if row.want.waited_for is not None or (verdict == "ok" and not was_reported):
            row.want.report("granted")
    if verdict == "deleted":
        report_deleted(row, setting)
    return verdict


def forbid_inner_change(row: RowLock, verb: str) -> None:
    """A row that the statement itself has changed is passed over. One that a function of it changed is an error."""
    if row.marks.on(row.version).cmax != row.run.view.command:
        verb = "updated" if row.want.cause == "before trigger" else verb
        message = f"tuple to be {verb} was already modified by an operation triggered by the current command"
        hint = "Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows."
        raise SqlError("27000", message, hint=hint)


# What the transcript is told.


def serialization_failure(row: RowLock, change: str = "update") -> SqlError:
    snapshot = row.backend.current.snapshot or row.run.view.snapshot
    row.backend.emit(UpdateConflict, row.want.target(), *_first_writer(row), snapshot.step)
    return SqlError("40001", f"could not serialize access due to concurrent {change}")


def report_deleted(row: RowLock, setting: Setting = "alone") -> None:
    if row.backend.recording:
        deleter = row.marks.writer(row.version)
        who = (row.marks.transactions.session(deleter.xid), deleter.step) if deleter else _first_writer(row)
        row.backend.emit(RowRechecked, row.want.target(), "deleted", *who, (), None, setting)


def report_checked(row: RowLock, kept: bool, setting: Setting = "alone", *, read_elsewhere: bool = False) -> None:
    if row.backend.recording:
        newest, shape = row.version, row.shape
        who = row.marks.transactions.session(newest.xmin), newest.step
        outcome: Literal["kept", "dropped"] = "kept" if kept else "dropped"
        values = texts(newest.values, shape.types)
        row.backend.emit(RowRechecked, row.want.target(), outcome, *who, shape.names, values, setting, read_elsewhere)


def _first_writer(row: RowLock) -> tuple[str, int]:
    """The session and step that replaced the version which the statement found or, if none did, that made it."""
    writer = row.marks.writer(row.found)
    xid, step = (writer.xid, writer.step) if writer else (row.found.xmin, row.found.step)
    return row.marks.transactions.session(xid), step


def note_unordered(run: Execution, item: Item, order: Sequence[Bound] = ()) -> None:
    """Call for each row that a statement locks. Two that tie in its `order`, as all do with none, are worth a word.

    A row that the transaction has locked for writing already, as a batch claim's WITH query does, cannot make it wait.
    """
    if item.table is None:  # A view's rows, which an INSTEAD OF trigger is given unlocked.
        return
    marks = run.backend.database.heap(item.table.table).xmax.get(run.rows[item.slot + 1].tid, UNTOUCHED).members
    if any(mark.xid in run.view.own and mark.mode >= FOR_NO_KEY_UPDATE for mark in marks):
        return
    place = [key.run(run) for key in order]
    before, was_noted = run.cache.get(item, (None, False))
    run.cache[item] = place, was_noted or place == before
    if place == before and not was_noted and run.cause is None:
        run.backend.emit(UnorderedLocks, item.table.table.name)
