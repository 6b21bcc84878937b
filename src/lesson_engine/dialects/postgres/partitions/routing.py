"""Writing to a partition, or through a partitioned table.

A row goes down from table to partition until it reaches one that holds rows. Each is locked only when a row first comes
to it. An update that takes a row out of its partition's bounds *moves* it: a delete there, and an insert from the top.
The old version cannot point into another table, so whoever waited for the row cannot follow it, and fails with 40001
even at READ COMMITTED.
"""

from __future__ import annotations

from lesson_engine.dialects.postgres.locks.modes import ROW_EXCLUSIVE
from lesson_engine.dialects.postgres.locks.tables import attached_children, lock_if_there
from lesson_engine.dialects.postgres.partitions.bounds import within_bounds
from lesson_engine.dialects.postgres.partitions.layout import Layout, layout_of
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import TableShape
from lesson_engine.dialects.postgres.statements.writes import Writer, identical
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.dialects.postgres.storage.routines import triggers_on
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.transaction import AfterEvent
from lesson_engine.executor.plan import Row
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError


class Router:
    """For one statement, which keeps to the partitions that a table had when it first sent a row there."""

    def __init__(self, run: Execution, top: TableShape) -> None:
        self.run, self.backend, self.top = run, run.backend, top
        self._layouts: dict[int, Layout] = {}
        self._opened: dict[int, TableShape] = {}

    def partition_for(self, row: Row) -> Task[TableShape]:
        shape = self.top
        if shape.table.bounds:
            yield from self.require_bounds(Writer(self.run, shape), row)
        while shape.table.partition_key:
            layout = self._layout(shape)
            key = layout.key_of(self.backend, shape.row_from(self.top, row))
            if (partition := layout.find(key)) is None:
                detail = f"Partition key of the failing row contains {layout.text(key).replace(')=(', ') = (', 1)}."
                raise SqlError("23514", f'no partition of relation "{shape.table.name}" found for row', detail=detail)
            shape = yield from self._open(partition)
            if partition is layout.default:  # A partition for this very row may have been attached during the wait.
                yield from self.require_bounds(Writer(self.run, shape), shape.row_from(self.top, row))
        return shape

    def _layout(self, shape: TableShape) -> Layout:
        if shape.table.oid not in self._layouts:
            if self.backend.current.keeps_snapshot:  # It still writes to a partition that is being detached.
                partitions = self.backend.catalog.children(shape.table)
            else:
                partitions = attached_children(self.backend, shape.table, self.run.view.snapshot)
            self._layouts[shape.table.oid] = layout_of(shape, partitions)
        return self._layouts[shape.table.oid]

    def _open(self, partition: Table) -> Task[TableShape]:
        if partition.oid not in self._opened:
            if not (yield from lock_if_there(self.backend, partition, ROW_EXCLUSIVE, self.run.cause or "statement")):
                raise SqlError("XX000", f"could not open relation with OID {partition.oid}")
            shape = self.top.relative(self.backend.catalog, partition.oid)
            self._opened[partition.oid] = self.run.descendants[partition.oid] = shape
            running = self.backend.stack.top
            running.open_indexes = [*running.open_indexes, *(one.index for one in shape.indexes)]
        return self._opened[partition.oid]

    def require_bounds(self, writer: Writer, row: Row) -> Task[None]:
        if not (yield from within_bounds(self.backend, writer.shape, row)):
            message = f'new row for relation "{writer.shape.table.name}" violates partition constraint'
            raise writer.failing("23514", message, row)

    def forbid_rerouting(self, writer: Writer, row: Row) -> Task[None]:
        """A partitioned table's BEFORE INSERT trigger runs when the partition has been chosen."""
        table = writer.shape.table
        triggers = [one for one in triggers_on(writer.shape.catalog, table) if one.table != table.oid]
        inherited = [one for one in triggers if one.firing.timing == "BEFORE" and "INSERT" in one.firing.operations]
        if inherited and not (yield from within_bounds(self.backend, writer.shape, row)):
            raise SqlError(
                "0A000",
                "moving row to another partition during a BEFORE FOR EACH ROW trigger is not supported",
                detail=f'Before executing trigger "{inherited[0].name}", '
                f'the row was to be in partition "{table.schema}.{table.name}".',
            )

    def must_move(self, writer: Writer, row: Row, *, allowed: bool) -> Task[bool]:
        row = writer.completed(row)
        if (yield from within_bounds(self.backend, writer.shape, row)):
            return False
        if not allowed:
            detail = "The result tuple would appear in a different partition than the original tuple."
            raise SqlError("0A000", "invalid ON UPDATE specification", detail=detail)
        if writer.shape is self.top:  # A statement that names the partition cannot write outside it.
            yield from self.require_bounds(writer, row)
        return True

    def note_move(self, source: TableShape, old: Version, new: Version) -> None:
        """For the foreign keys that refer to the partitioned table, the move was one update."""
        top, catalog, between = self.top, source.catalog, source.table
        while (between := catalog.table(between.parents[0])).oid != top.table.oid:
            if any(key.side == "both" and key.enforced for key in catalog.referencing(between.oid)):
                raise SqlError(
                    "0A000",
                    "cannot move tuple across partitions when a non-root ancestor of the source partition is "
                    "directly referenced in a foreign key",
                    detail=f'A foreign key points to ancestor "{between.name}" '
                    f'but not the root ancestor "{top.table.name}".',
                    hint=f'Consider defining the foreign key on table "{top.table.name}".',
                )
        old, new = (one._replace(values=top.row_from(self.run.holder(one, top), one.values)) for one in (old, new))
        for key in top.referenced_by if self.backend.settings["session_replication_role"] != "replica" else ():
            was, now = (top.pick(one.values, key.parent_columns) for one in (old, new))
            if None not in was and not identical(was, now):
                self.run.after.append(AfterEvent(key.oid, top.table.oid, old, new, on_parent=True))
