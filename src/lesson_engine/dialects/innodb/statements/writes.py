"""Writing one row into every index, after InnoDB's row0ins and row0upd.

The clustered index comes first, so a write that waits at a secondary index already holds its row. A key never changes
in place: the old record is marked deleted and a new one is inserted.
"""

from dataclasses import dataclass, replace
from typing import Literal

from lesson_engine import limits
from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.modes import IMPLICIT, INSERT_INTENTION, Extent, Mode, Strength
from lesson_engine.dialects.innodb.locks.waits import lock_record, lock_table
from lesson_engine.dialects.innodb.sql.assignment import printable
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.syntax import typed
from lesson_engine.dialects.innodb.sql.values import to_text
from lesson_engine.dialects.innodb.storage.catalog import Row
from lesson_engine.dialects.innodb.storage.keys import SUPREMUM, Key, Layout
from lesson_engine.dialects.innodb.storage.records import Author, Record, Table, Tree
from lesson_engine.model.events import KeyTaken, RowWritten
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import Refusal
from lesson_engine.sql.types import Type

WRITE_WORK = 10


def _entry(value: Value, type: Type) -> str:
    if type.name == "binary":
        return printable(value.encode("latin-1").rstrip(b"\0" if type.display == "char" else b""))
    return printable(to_text(value, type).encode()) if type.display == "bit" else to_text(value, type)


class Duplicate(MysqlError):
    def __init__(self, layout: Layout, row: Row) -> None:
        held = zip(layout.declared, layout.values(row), strict=False)
        value = "-".join(_entry(value, layout.table.columns[at].type) for at, value in held)
        error = ER.DUP_ENTRY(value, f"{layout.table.bare}.{typed(layout.name)}")
        super().__init__(error.code, error.message)
        self.layout = layout


@dataclass(frozen=True, slots=True)
class Writer:
    """`checks` is the strength of the locks on a duplicate: X where the statement means to update or replace it."""

    run: Execution
    table: Table
    checks: Strength = "S"

    def insert(self, row: Row) -> Task[None]:
        lock_table(self.run, self.table.name, "IX")
        if len(self.table.clustered.keys) >= limits.ROWS:
            raise Refusal(f"The table {self.table.name} has more than {limits.ROWS:,} rows, which is the limit.")
        author = self._author("insert")
        for tree in self.table.trees:
            yield from self._put(tree, row, author)
        self._report(None, row)

    def update(self, old: Row, new: Row) -> Task[None]:
        author, clustered = self._author("update"), self.table.clustered
        moved = [tree for tree in self.table.trees if tree.layout.values(old) != tree.layout.values(new)]
        if clustered not in moved:
            key = clustered.layout.key(old)
            self.run.database.locks.record_rewritten(clustered, key, new)
            self.run.transaction.write(clustered, key, Record(new, author, False, clustered.records[key]))
        for tree in moved:
            yield from self._mark(tree, old, author)
            yield from self._put(tree, new, author)
        self._report(old, new)

    def delete(self, row: Row) -> Task[None]:
        author = self._author("delete")
        for tree in self.table.trees:
            yield from self._mark(tree, row, author)
        self._report(row, None)

    def _author(self, cause: Literal["insert", "update", "delete"]) -> Author:
        self.run.spend(WRITE_WORK)
        self.run.database.keep_versions(1, len(self.table.definition.columns))
        self.run.database.written[self.table.name] = None
        return Author(self.run.transaction.id, self.run.name, self.run.step, cause)

    def _mark(self, tree: Tree, row: Row, author: Author) -> Task[None]:
        """The search has locked the clustered record. Someone else may still hold one in a secondary index."""
        key, clustered = tree.layout.key(row), tree.layout.is_clustered
        while not clustered:
            if (yield from lock_record(self.run, tree, key, IMPLICIT, author.cause, writing=True)) != "look again":
                break
        record = tree.records[key]
        marked = replace(record, author=author, deleted=True, previous=record if clustered else None)
        self.run.transaction.write(tree, key, marked)

    def _put(self, tree: Tree, row: Row, author: Author) -> Task[None]:
        """A record that is marked deleted under the same key is brought back instead."""
        run, key = self.run, tree.layout.key(row)
        run.database.keep_index_entries(1)
        while True:
            if not (yield from self._is_free(tree, key, row)):
                continue
            old = tree.records.get(key)
            place, mode = (tree.after(key), INSERT_INTENTION) if old is None else (key, IMPLICIT)
            if (yield from lock_record(run, tree, place, mode, author.cause, writing=True)) != "look again":
                break
        if old is not None:
            run.database.locks.record_rewritten(tree, key, row)
        run.transaction.write(tree, key, Record(row, author, False, old if tree.layout.is_clustered else None))
        if old is None:
            run.database.locks.record_inserted(tree, key)

    def _is_free(self, tree: Tree, key: Key, row: Row) -> Task[bool]:
        """False after a wait. Records with the same unique value are locked first, and stay so after the error.

        A secondary index may hold several, marked deleted, so their gaps are locked too, at every isolation level.
        """
        layout = tree.layout
        value = key[: len(layout.declared)]
        if not layout.is_unique_prefix(value) or (at := tree.at_or_after(value))[: len(value)] != value:
            return True
        self.run.transaction.checking = True
        while True:
            same = at != SUPREMUM and at[: len(value)] == value
            extent: Extent = "next-key" if same or self.checks == "X" else "gap"
            mode = Mode(self.checks, "record" if layout.is_clustered else extent)
            if (yield from lock_record(self.run, tree, at, mode, "unique")) == "look again":
                return False
            if same and not tree.records[at].deleted:
                author, duplicate = tree.records[at].author, Duplicate(layout, row)
                taken = mode.target(tree, at), author.session, author.step, duplicate.code
                self.run.database.emit(KeyTaken(self.run.name, self.run.step, *taken))
                raise duplicate
            if not same or layout.is_clustered:
                return True
            at = tree.after(at)

    def _report(self, old: Row | None, new: Row | None) -> None:
        run, definition, tree = self.run, self.table.definition, self.table.clustered
        if run.database.options.record and run.step:
            target = tree.target(tree.layout.key(old or new or ()))
            names = tuple(typed(column.name) for column in definition.named_columns)
            before, after = (row and definition.texts(row) for row in (old, new))
            run.database.emit(RowWritten(run.name, run.step, target, names, before, after))
