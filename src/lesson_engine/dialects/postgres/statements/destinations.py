"""Where a statement's rows go: into the table that it names, or into one of that table's partitions or children.

Rows come and go in the named table's order of columns. Versions are as the table that holds them has them.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING

from lesson_engine.dialects.postgres.locks.modes import FOR_UPDATE
from lesson_engine.dialects.postgres.locks.row_locks import RowLock, Verdict
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import TableShape
from lesson_engine.dialects.postgres.statements.writes import Writer
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.plan import Row
from lesson_engine.sql.bound import Task

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.partitions.routing import Router
    from lesson_engine.sql.syntax.routines import Operation


Outcome = tuple[Verdict, RowLock | None, Version | None]
"""After "ok" there is a version, unless a trigger skipped the row. After any other verdict there is a request."""


def unstored(shape: TableShape, row: Row) -> Version:
    """A row of a view, which is in no table."""
    return Version(0, row, 0, 0, 0, 0, 0, shape.table.oid)


class Destination:
    def __init__(self, run: Execution, named: TableShape, assigned: Collection[str]) -> None:
        self.run, self.named, self.assigned = run, named, assigned
        self._writers: dict[int, Writer] = {}

    def _writer(self, shape: TableShape) -> Writer:
        if shape.table.oid not in self._writers:
            self._writers[shape.table.oid] = Writer(self.run, shape, self.assigned, self.named)
        return self._writers[shape.table.oid]

    @cached_property
    def _router(self) -> Router:
        from lesson_engine.dialects.postgres.partitions.routing import Router

        return Router(self.run, self.named)

    def proposed(self, row: Row) -> Task[tuple[Writer, Row | None]]:
        """The table that a new row belongs in, and the row once it has been through that one's triggers and checks."""
        shape = (yield from self._router.partition_for(row)) if self.named.table.partition_key else self.named
        writer, values = self._writer(shape), shape.row_from(self.named, row)
        triggers = writer.triggers if writer.triggers and writer.triggers.has("BEFORE", "INSERT") else None
        if triggers:
            if (changed := (yield from triggers.for_row("BEFORE", "INSERT", None, values))) is None:
                return writer, None
            if shape.table.bounds and changed != values:
                yield from self._router.forbid_rerouting(writer, changed)
            values = changed
        values = yield from writer.checked(values)
        if shape.table.bounds and (shape is self.named or triggers):
            yield from self._router.require_bounds(writer, values)
        return writer, values

    def insert(self, row: Row) -> Task[Version | None]:
        writer, values = yield from self.proposed(row)
        return None if values is None else (yield from writer.insert(values))

    def change(self, old: Version, row: Row | None, *, may_move: bool = True) -> Task[Outcome]:
        """Updates the row or, with no new `row`, deletes it."""
        writer = self._writer(self.run.holder(old, self.named))
        values = None if row is None else writer.shape.row_from(self.named, row, old.values)
        return self._change(writer, old, values, may_move=may_move)

    # --8<-- [start:before-trigger]
    def _change(
        self, writer: Writer, old: Version, values: Row | None, *, may_move: bool = False, moving: bool = False
    ) -> Task[Outcome]:
        operation: Operation = "DELETE" if values is None else "UPDATE"
        if writer.triggers and writer.triggers.has("BEFORE", operation):
            # The trigger must see the very version that will be replaced, so that is locked first. What the trigger
            # will do is not known yet, so the mode goes by the columns in SET, even if they keep their values.
            mode = FOR_UPDATE if values is None else writer.shape.update_mode(self.assigned)
            row = RowLock(self.run, writer.shape, old, mode, "before trigger")
            if (verdict := (yield from row.take())) != "ok":
                return verdict, row, None
            if (returned := (yield from writer.triggers.for_row("BEFORE", operation, old.values, values))) is None:
                return "ok", row, None
            values = None if values is None else returned
        if values is None:
            return (yield from writer.delete(old, moving=moving))
        if writer.shape.table.bounds and (yield from self._router.must_move(writer, values, allowed=may_move)):
            return (yield from self._move(writer, old, writer.completed(values)))
        return (yield from writer.update(old, (yield from writer.checked(values))))

    # --8<-- [end:before-trigger]

    def _move(self, source: Writer, old: Version, values: Row) -> Task[Outcome]:
        verdict, lock, deleted = yield from self._change(source, old, None, moving=True)
        if deleted is None:
            return verdict, lock, None
        if new := (yield from self.insert(self.named.row_from(source.shape, values))):
            self._router.note_move(source.shape, old, new)
        return verdict, lock, new
