"""The state of one running statement that reads or writes rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.storage.visibility import Viewpoint
from lesson_engine.dialects.postgres.transaction import AfterQueue
from lesson_engine.executor.plan import Run
from lesson_engine.model.events import Cause
from lesson_engine.sql.bound import Value

if TYPE_CHECKING:
    from lesson_engine.dialects.postgres.backend import Backend
    from lesson_engine.dialects.postgres.statements.shapes import TableShape


class Execution(Run):
    """`after` collects the checks due when the statement ends.

    A foreign key's own query gives its `cause` to every lock that it takes. Above READ COMMITTED it may look with a
    fresh snapshot, and then must not write a row that the transaction's own, the `crosscheck`, cannot see.
    """

    __slots__ = ("after", "backend", "cause", "crosscheck", "descendants", "view", "written")

    def __init__(self, backend: Backend, slots: int, view: Viewpoint, parameters: Sequence[Value] = ()) -> None:
        super().__init__(backend, slots, parameters)
        self.backend = backend
        self.view = view
        self.after = AfterQueue()
        self.cause: Cause | None = None
        self.crosscheck: Viewpoint | None = None
        self.written = 0
        self.descendants: dict[int, TableShape] = {}
        """The partitions and children that it has reached through their parents."""

    def holder(self, version: Version, named: TableShape) -> TableShape:
        """The table that a row is in: the one that the statement named, or a descendant."""
        return named if version.table == named.table.oid else self.descendants[version.table]
