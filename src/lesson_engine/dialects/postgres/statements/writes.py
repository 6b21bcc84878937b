"""Inserting, updating and deleting one row: its constraints, its lock, its versions and its index entries."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING

from lesson_engine.dialects.postgres.locks.modes import FOR_NO_KEY_UPDATE, FOR_UPDATE
from lesson_engine.dialects.postgres.locks.row_locks import RowLock, Verdict
from lesson_engine.dialects.postgres.locks.siread import Read, ReadLocks
from lesson_engine.dialects.postgres.statements.constraints.keys import KeyCheck
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import IndexShape, TableShape, texts
from lesson_engine.dialects.postgres.storage.catalog import ForeignKey, Index
from lesson_engine.dialects.postgres.storage.heap import PAGE, Locker, Xmax
from lesson_engine.dialects.postgres.storage.layout import row_size
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.transaction import AfterEvent
from lesson_engine.executor.plan import Row
from lesson_engine.model.events import DependencyFound, RowWritten
from lesson_engine.model.server import KEY_PAUSE, PAUSE
from lesson_engine.sql.bound import Task, evaluate
from lesson_engine.sql.errors import SqlError

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.routines.triggers.firing import Triggers

WRITE_WORK = 10


class Writer:
    """`assigned` are the columns in the statement's SET. `named` is the table that it names, if that is a parent."""

    def __init__(
        self, run: Execution, shape: TableShape, assigned: Collection[str] = (), named: TableShape | None = None
    ) -> None:
        self.run, self.shape, self.backend, self.named = run, shape, run.backend, named or shape
        self.heap = run.backend.database.heap(shape.table)
        self.triggers: Triggers | None = None
        if shape.has_triggers:
            from lesson_engine.dialects.postgres.routines.triggers import firing

            self.triggers = firing.Triggers(run.backend, shape.table, assigned)

    def completed(self, values: Row) -> Row:
        for at, expression in self.shape.generated:
            values = self.shape.computed(self.backend, values, at, expression)
        return values

    def checked(self, values: Row) -> Task[Row]:
        """The row with its generated columns, once it has passed NOT NULL and CHECK."""
        shape, name = self.shape, self.shape.table.name
        self.backend.spend(WRITE_WORK)
        self.backend.database.keep_versions(1, len(values))
        self.backend.database.keep_index_entries(len(shape.indexes))
        values = self.completed(values)
        if None in values:
            for column, value in zip(shape.table.columns, values, strict=True):
                if value is None and column.not_null:
                    fault = f'null value in column "{column.name}" of relation "{name}" violates not-null constraint'
                    raise self.failing("23502", fault, values, column=column.name)
        for check, test in shape.checks:
            if (yield from evaluate(test, shape.run(self.backend, values))) is False:
                raise self.failing(
                    "23514",
                    f'new row for relation "{name}" violates check constraint "{check}"',
                    values,
                    constraint=check,
                )
        return values

    def failing(self, code: str, message: str, values: Row, **about: str) -> SqlError:
        error = self.named.failing(code, message, self.named.row_from(self.shape, values))
        error.objects = self.shape.objects(**about)
        return error

    def insert(self, values: Row, arbiters: Collection[IndexShape] = ()) -> Task[Version | None]:
        """None if a rival got into one of the `arbiters` after the look for one. The row is then undone."""
        if self.backend.pauses:
            yield PAUSE
        xid, size = self.backend.xid(), row_size(self.shape.table.columns, values)
        tid = self.heap.place(size, self.shape.table.reserve)
        new = Version(tid, values, xid, self.run.view.command, self.backend.step, tid, size, self.shape.table.oid)
        self._note_write(lambda reads: reads.on_row(self.shape.table.oid, None), new)
        self.heap.add(new)
        rechecks = yield from self._index(None, new, arbiters)
        if rechecks is None:
            undone = Locker(xid, FOR_UPDATE, True, self.backend.step, "on conflict")
            self.heap.xmax[tid] = Xmax((undone,), xid, undone, self.run.view.command)
            return None
        yield from self._written(None, new, rechecks)
        return new

    def update(self, old: Version, values: Row) -> Task[tuple[Verdict, RowLock, Version | None]]:
        shape, database = self.shape, self.backend.database
        changed = {at for at in shape.indexed if not identical(old.values[at], values[at])}
        mode = FOR_UPDATE if changed & shape.key_columns else FOR_NO_KEY_UPDATE
        row = RowLock(self.run, shape, old, mode, "update", writes=True)
        if (verdict := (yield from self._claim(row))) != "ok":
            return verdict, row, None
        self.heap.prune_if_full(old.tid, shape.table.reserve, database.transactions, database.horizon)
        size = row_size(shape.table.columns, values)
        tid = self.heap.place(size, shape.table.reserve, beside=old.tid)
        root = old.root if not changed and tid // PAGE == old.tid // PAGE else tid
        new = Version(
            tid, values, self.backend.xid(), self.run.view.command, self.backend.step, root, size, shape.table.oid
        )
        self.heap.add(new)
        row.mark(old, new)
        yield from self._written(old, new, (yield from self._index(old, new)) or [])
        return "ok", row, new

    def delete(self, old: Version, *, moving: bool = False) -> Task[tuple[Verdict, RowLock, Version | None]]:
        """`moving`: it is the first half of an update that takes the row to another partition."""
        self.backend.spend(WRITE_WORK)
        row = RowLock(self.run, self.shape, old, FOR_UPDATE, "update" if moving else "delete", writes=True)
        if (verdict := (yield from self._claim(row))) != "ok":
            return verdict, row, None
        row.mark(old, moved=moving)
        yield from self._written(old, None, [], moving=moving)
        return "ok", row, old

    def _claim(self, row: RowLock) -> Task[Verdict]:
        if (verdict := (yield from row.take())) != "ok":
            return verdict
        old, table, crosscheck = row.version, self.shape.table.oid, self.run.crosscheck
        if crosscheck is not None and not crosscheck.includes(old.xmin, old.cmin):
            return "updated"
        self._note_write(lambda reads: reads.on_row(table, old.tid), old)
        if (tracked := self.backend.tracking(self.shape.table)) and len(self.backend.current.levels) == 1:
            tracked.reads.unlock_row(table, old.tid)
        return "ok"

    def _note_write(self, covering: Callable[[ReadLocks], Read | None], version: Version) -> None:
        if tracked := self.backend.tracking(self.shape.table):
            ssi, step = self.backend.database.ssi, self.backend.step
            for dependency in ssi.write(tracked, covering, step, lambda: self.shape.target(version)):
                self.backend.emit(DependencyFound, dependency)

    def _index(
        self, old: Version | None, new: Version, arbiters: Collection[IndexShape] = ()
    ) -> Task[list[Index] | None]:
        """Enters the version in each index. The result is the deferrable constraints that must be checked again.

        It is None if an arbiter holds a rival. The server goes through the other indexes before it takes the row back,
        so a duplicate in one of those is still an error.
        """
        frame, rechecks, is_hot = self.shape.run(self.backend, new.values), [], new.root != new.tid
        has_lost, can_be_met = False, old is not None
        for index in self.shape.indexes:
            if (values := index.values(frame)) is None:
                continue
            definition, key = index.index, index.key(values)
            entries = self.heap.indexes[definition.oid]
            if is_hot:
                (entries.add_to_chain if definition.method == "gist" else entries.add)(key, new)
                continue
            check, rival = KeyCheck(self.run, self.shape, index, values, new), None
            covering = partial(ReadLocks.on_key, index=definition.oid, key=key)
            is_arbiter = any(index is arbiter for arbiter in arbiters)
            is_constraint = bool(definition.unique or definition.exclusion)
            if is_constraint and can_be_met and self.backend.pauses and self._is_new_key(index, values, old):
                yield KEY_PAUSE  # Another writer can already meet the old row's mark, or an entry in an earlier index.
            can_be_met |= is_constraint
            if is_arbiter and not definition.deferrable and check.has_rival():
                has_lost = True
            if definition.exclusion and not has_lost:
                self._note_write(covering, new)  # The entry goes in first, so SERIALIZABLE notes it before any wait.
                entries.add(key, new)
                if self.backend.pauses and not is_arbiter:
                    yield KEY_PAUSE  # Two writers that are both here will each find the other's entry, and deadlock.
            if definition.deferrable:
                if check.has_rival():
                    rechecks.append(definition)
            elif is_constraint and not is_arbiter:
                rival = yield from check.settled_rival()
            if not definition.exclusion and not has_lost:
                self._note_write(covering, new)
            if rival is not None:
                raise check.violation(rival)
            if not definition.exclusion and not has_lost:  # Nobody waits long for the entry of a row that has lost.
                entries.add(key, new)
        return None if has_lost else rechecks

    def _is_new_key(self, index: IndexShape, values: Row, old: Version | None) -> bool:
        return old is None or index.values(self.shape.run(self.backend, old.values)) != values

    def _written(
        self, old: Version | None, new: Version | None, rechecks: list[Index], *, moving: bool = False
    ) -> Task[None]:
        """Reports the write, and queues its AFTER triggers in order of name. A constraint's check is one of them."""
        shape, table, queue = self.shape, self.shape.table.oid, self.run.after
        if self.backend.recording and (named := old or new):
            before, after = (version and texts(version.values, shape.types) for version in (old, new))
            self.backend.emit(RowWritten, shape.target(named), shape.names, before, after)
        events = [("RI_ConstraintTrigger", event) for event in self._foreign_key_events(old, new, moving)]
        for index in rechecks:
            name = "PK_ConstraintTrigger" if index.primary else "Unique_ConstraintTrigger"
            events.append((name, AfterEvent(index.oid, table, old, new)))
        if self.triggers:
            events += yield from self.triggers.after_row(queue, old, new)
        if events:
            queue.extend(event for _, event in sorted(events, key=itemgetter(0)))

    def _foreign_key_events(self, old: Version | None, new: Version | None, moving: bool) -> Iterator[AfterEvent]:
        shape, table = self.shape, self.shape.table.oid
        if self.backend.settings["session_replication_role"] == "replica":
            return
        for key in shape.referenced_by if old else ():
            assert old is not None
            if moving and key.origin:
                continue  # The key refers to the partitioned table, for which the row is not deleted but updated.
            was = shape.pick(old.values, key.parent_columns)
            is_gone = new is None or not identical(was, shape.pick(new.values, key.parent_columns))
            if None not in was and is_gone and table not in key.disabled_on:
                yield AfterEvent(key.oid, table, old, new, on_parent=True)
        for key in shape.foreign_keys if new else ():
            assert new is not None
            if (old is None or self._needs_check(key, old, new)) and table not in key.disabled_on:
                yield AfterEvent(key.oid, table, old, new)

    def _needs_check(self, key: ForeignKey, old: Version, new: Version) -> bool:
        """Whether an update has to look its parent up."""
        was, now = (self.shape.pick(version.values, key.columns) for version in (old, new))
        if None in now:
            return key.match_full and any(value is not None for value in now)  # Only to report the mix.
        # The insert's own check skips a row that is no longer live, so a row of this transaction is checked anyway.
        return was != now or old.xmin in self.run.view.own


def identical(one: object, other: object) -> bool:
    """The server compares bytes here, so 1.0 and 1.00 differ."""
    return one is other or repr(one) == repr(other)
