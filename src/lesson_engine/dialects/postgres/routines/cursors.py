"""Cursors: a query that stands still between one row and the next.

It takes its snapshot and its table locks when it is opened. A locking clause locks each row only as that is fetched, so
a cursor FOR UPDATE holds the rows that it has passed and none that lie ahead.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lesson_engine.dialects.postgres.activity import Suspended
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.statements import queries
from lesson_engine.dialects.postgres.statements.constraints import checks
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.plan import Item, Row, keep
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.parser.stored.cursors import Direction
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.queries import Query, Select


class _Fetched(NamedTuple):
    row: Row
    versions: tuple[Version | None, ...]


class Cursor(Suspended):
    """`position` is the number of the current row: 0 before the first, and one more than their count after the last.

    `scroll` is None where the declaration leaves it to the plan whether the cursor can go back.
    """

    def __init__(
        self, name: str | None, statement: Statement, planned: queries.Planned, run: Execution, scroll: bool | None
    ) -> None:
        backend, stack = run.backend, run.backend.stack
        super().__init__(run.view.snapshot, run.view, planned.tables, level=backend.level)
        if name is None:
            stack.unnamed_cursors += 1
        self.name = name or f"<unnamed portal {stack.unnamed_cursors}>"
        if self.name in stack.cursors:
            raise SqlError("42P03", f'cursor "{self.name}" already exists')
        self.statement, self.planned, self.run, self.scroll = statement, planned, run, scroll
        self.columns = planned.plan.columns
        self.items = [item for item in planned.plan.items if item.table is not None]
        self.source: Iterator[Wait | Row] | None = planned.plan.rows(run)
        self.fetched: list[_Fetched] = []
        self.position = 0
        self.failed = self.in_loop = False
        stack.cursors[self.name] = self

    @property
    def is_past_end(self) -> bool:
        return self.position > len(self.fetched)

    def has_read(self, count: int) -> bool:
        """Whether the next so many rows need no more of the query."""
        return self.source is None or self.position + count <= len(self.fetched)

    def close(self) -> None:
        self.run.backend.stack.cursors.pop(self.name, None)

    def read_to(self, count: int | None) -> Task[None]:
        """Runs the query on until it has given so many rows. A statement that writes runs to its end at once."""
        count = count if isinstance(self.statement, Query) and not self.planned.has_writers else None
        with self.run.backend.stack.push() as running:
            running.view, running.snapshot = self.view, self.snapshot
            while self.source is not None and (count is None or len(self.fetched) < count):
                row = next(self.source, None)
                if row is None:
                    self.source = None
                    yield from checks.fire(self.run.backend, self.run.after)
                elif isinstance(row, Wait):
                    yield row
                else:
                    self.run.backend.database.keep_versions(1, len(row))
                    keep(self.fetched, _Fetched(row, tuple(self.run.rows[item.slot + 1] for item in self.items)))

    def hold(self) -> Task[None]:
        yield from self.read_to(None)
        self.level, self.snapshot, self.view, self.tables = 0, None, None, frozenset()

    def fetch(self, direction: Direction, count: int | None) -> Task[list[Row]]:
        """A `count` of None is ALL. After an error the cursor is of no more use."""
        if self.failed:
            raise SqlError("55000", f'portal "{self.name}" cannot be run')
        self.failed = True
        rows = yield from self._move(direction, count)
        self.failed = False
        return rows

    def _move(self, direction: Direction, count: int | None) -> Task[list[Row]]:
        if direction == "absolute" and count is not None:
            if count < 0:
                yield from self._forward(None)
            return (yield from self._go_to(count if count >= 0 else max(len(self.fetched) + 1 + count, 0)))
        if count is not None and (direction == "relative" or count == 0):
            return (yield from self._go_to(self.position + count))
        if (direction == "backward") != (count is not None and count < 0):
            return self._backward(count and abs(count))
        return (yield from self._forward(count and abs(count)))

    def _forward(self, count: int | None) -> Task[list[Row]]:
        start = self.position
        end = None if count is None else start + count
        yield from self.read_to(end)
        self.position = len(self.fetched) + 1 if end is None or end > len(self.fetched) else end
        return [one.row for one in self.fetched[start:end]]

    def _backward(self, count: int | None) -> list[Row]:
        self._require_scroll()
        before, self.position = self.position, 0 if count is None else max(self.position - count, 0)
        return [one.row for one in reversed(self.fetched[max(self.position - 1, 0) : max(before - 1, 0)])]

    def _go_to(self, position: int) -> Task[list[Row]]:
        if position > self.position:
            yield from self._forward(position - self.position)
        elif self._current() or position < self.position:  # The server reads even the current row again from behind.
            self._backward(self.position - position)
        return [current.row] if (current := self._current()) else []

    def _current(self) -> _Fetched | None:
        return self.fetched[self.position - 1] if 1 <= self.position <= len(self.fetched) else None

    def _require_scroll(self) -> None:
        query = self.statement
        if self.scroll:
            return
        if self.scroll is False or not isinstance(query, Query) or query.locking:
            hint = "Declare it with SCROLL option to enable backward scan."
            raise SqlError("55000", "cursor can only scan forward", hint=hint)
        # A sort can be read backwards, and so can the scan of a whole table. A bitmap scan or a join cannot.
        is_sorted = query.order_by and not query.limit
        is_whole = isinstance(query.body, Select) and not query.body.where and self.planned.plan.is_plain
        if not (len(self.planned.plan.items) == 1 and self._is_scan() and (is_sorted or is_whole)):
            raise not_modelled("a step back in this cursor, which depends on its plan unless it says SCROLL")

    def _is_scan(self) -> bool:
        body = self.statement.body if isinstance(self.statement, Query) else None
        return isinstance(body, Select) and not body.group_by and body.distinct is None

    def current_of(self, table: Table) -> Version | None:
        """The row for WHERE CURRENT OF, as the cursor found it."""
        query = self.statement
        if not self.level or self.failed:  # Either way its query has been shut down, and the server says the same.
            raise SqlError("24000", f'cursor "{self.name}" is held from a previous transaction')
        if not isinstance(query, Query):
            raise SqlError("24000", f'cursor "{self.name}" is not a SELECT query')
        scans = [
            at for at, item in enumerate(self.items) if _reads(item, table) and (item.locking or not query.locking)
        ]
        if query.locking and len(scans) != 1:
            fault = (
                "has multiple FOR UPDATE/SHARE references" if scans else "does not have a FOR UPDATE/SHARE reference"
            )
            raise SqlError("24000", f'cursor "{self.name}" {fault} to table "{table.name}"')
        if not query.locking and (not scans or len(self.planned.plan.items) > 1 or not self._is_scan()):
            raise SqlError("24000", f'cursor "{self.name}" is not a simply updatable scan of table "{table.name}"')
        if not query.locking and query.order_by:
            raise not_modelled("CURRENT OF a cursor with ORDER BY and no FOR UPDATE, which works on some plans only")
        if (current := self._current()) is None:
            raise SqlError("24000", f'cursor "{self.name}" is not positioned on a row')
        return current.versions[scans[0]]


def _reads(item: Item, table: Table) -> bool:
    return bool(item.table.table.oid == table.oid)


def find(backend: Backend, name: str) -> Cursor:
    if not isinstance(cursor := backend.stack.cursors.get(name), Cursor):
        raise SqlError("34000", f'cursor "{name}" does not exist')
    return cursor


def hold_loops(backend: Backend) -> Task[None]:
    """A procedure is about to end its transaction inside a FOR loop, which must then go on."""
    for cursor in list(backend.stack.cursors.values()):
        if isinstance(cursor, Cursor) and cursor.in_loop:
            if cursor.planned.has_writers or not isinstance(cursor.statement, Query):
                raise SqlError(
                    "55000", "cannot perform transaction commands inside a cursor loop that is not read-only"
                )
            yield from cursor.hold()
