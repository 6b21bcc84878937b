"""Running the statements of a routine.

Each is a statement in its own right: it locks its tables, can wait, and fires its own triggers as it ends. What it sees
depends on the routine. In a VOLATILE one it takes a snapshot like any statement, so at READ COMMITTED it sees whatever
has committed since the call began. In a STABLE or IMMUTABLE one it borrows the snapshot of the calling query.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.routines import cursors
from lesson_engine.dialects.postgres.routines.bindings import Bindings, TransitionTable
from lesson_engine.dialects.postgres.session import TAGS, raise_pending, run_statement
from lesson_engine.dialects.postgres.snapshots import first_snapshot
from lesson_engine.dialects.postgres.statements import queries
from lesson_engine.dialects.postgres.statements.constraints import checks
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage.visibility import Viewpoint
from lesson_engine.executor.plan import Columns, Row, gather
from lesson_engine.model.events import Caller, InnerBegan, InnerEnded, SnapshotTaken
from lesson_engine.model.server import PAUSE
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.parser.stored.cursors import Direction
from lesson_engine.sql.syntax.definitions import CreateTableAs
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.queries import Query
from lesson_engine.sql.syntax.routines import CallProcedure, DeclareCursor
from lesson_engine.sql.types import TEXT

T = TypeVar("T")
STEP_WORK = 40
_TAKE_VARIABLES = (*TAGS, CreateTableAs, CallProcedure, DeclareCursor)


class Inner(NamedTuple):
    """One that only computes, such as `n + 1`, has no text to be `shown`: it is no event, and no place to pause."""

    statement: Statement
    bindings: Bindings | None
    line: int
    shown: str
    context: str | None = None


class Answer(NamedTuple):
    """`columns` is None unless the statement returns rows. `processed` is the number in its command tag."""

    columns: Columns | None
    rows: Sequence[Row]
    processed: int


class Activation:
    """One call of a routine. Unless it is `atomic`, it may end its transaction and go on in a new one."""

    def __init__(
        self,
        backend: Backend,
        caller: Caller,
        *,
        volatile: bool = True,
        atomic: bool = True,
        tables: Mapping[str, TransitionTable] | None = None,
    ) -> None:
        self.backend, self.caller, self.atomic, self.tables = backend, caller, atomic, tables or {}
        self.borrowed: Viewpoint | None = None if volatile else backend.stack.view() or backend.view()
        self.line = 0
        self.doing: str | None = None
        """The kind of statement at that line, as an error's CONTEXT names it."""

    def run(self, inner: Inner, most: int | None = None) -> Task[Answer]:
        """A query stops after `most` rows, and so locks no more than those."""
        return (
            yield from self.as_inner(inner, lambda: self._run(inner.statement, most), lambda answer: answer.processed)
        )

    def open(
        self, inner: Inner, name: str | None = None, scroll: bool | None = False, ahead: int = 0
    ) -> Task[cursors.Cursor]:
        """A loop reads its first rows `ahead`, as a part of the same inner statement."""

        def opened() -> Task[cursors.Cursor]:
            planned, run = yield from self._start(inner.statement, for_cursor=name is not None)
            cursor = cursors.Cursor(name, inner.statement, planned, run, scroll)
            if ahead:
                yield from cursor.read_to(ahead)
            return cursor

        return (yield from self.as_inner(inner, opened, lambda cursor: len(cursor.fetched)))

    def fetch(self, cursor: cursors.Cursor, inner: Inner, direction: Direction, count: int | None) -> Task[list[Row]]:
        """Rows that the cursor has read already take no lock, and are no event."""
        if direction == "forward" and count and cursor.has_read(count):
            inner = inner._replace(shown="")
        return self.as_inner(inner, lambda: cursor.fetch(direction, count), len)

    def as_inner(self, inner: Inner, work: Callable[[], Task[T]], count: Callable[[T], int]) -> Task[T]:
        """Does the work as a statement on top of the stack, between the events that tell of it."""
        backend = self.backend
        backend.spend(2 * STEP_WORK if inner.shown else STEP_WORK)
        if inner.shown:
            if backend.pauses:
                yield PAUSE
                backend.database.lookout.saw_late_read()
            raise_pending(backend)
            backend.emit(InnerBegan, self.caller, inner.line, inner.shown)
        try:
            with backend.stack.push() as running:
                running.bindings = inner.bindings if isinstance(inner.statement, _TAKE_VARIABLES) else None
                running.is_shown, running.context = bool(inner.shown), lambda: inner.context
                result = yield from work()
        except SqlError:
            if inner.shown:
                backend.emit(InnerEnded, None)
            raise
        if inner.shown:
            backend.emit(InnerEnded, count(result))
        return result

    # --8<-- [start:snapshot]
    def _start(self, statement: Statement, *, for_cursor: bool = False) -> Task[tuple[queries.Planned, Execution]]:
        backend = self.backend
        if self.borrowed is None:
            yield from first_snapshot(backend)
        planned = yield from queries.plan_statement(backend, statement, for_cursor=for_cursor)
        if self.borrowed is not None and planned.writes:
            raise SqlError("0A000", f"{queries.command_of(statement)} is not allowed in a non-volatile function")
        run = queries.start(backend, statement, planned, view=self.borrowed)
        if self.borrowed is None and backend.stack.top.is_shown and not backend.current.keeps_snapshot:
            backend.emit(SnapshotTaken, "statement")
        return planned, run

    # --8<-- [end:snapshot]

    def _run(self, statement: Statement, most: int | None) -> Task[Answer]:
        if type(statement) not in TAGS:
            return (yield from self._utility(statement))
        planned, run = yield from self._start(statement)
        rows = yield from gather(planned.plan.rows(run), None if planned.has_writers else most)
        if run.after:
            yield from checks.fire(self.backend, run.after)
        if isinstance(statement, Query):
            return Answer(planned.plan.columns, rows[:most], len(rows[:most]))
        return Answer(planned.plan.columns or None, rows, run.written)

    def _utility(self, statement: Statement) -> Task[Answer]:
        if self.borrowed is not None:
            raise not_modelled("anything but a query in a function that is not VOLATILE")
        result = yield from run_statement(self.backend, statement, batched=True)
        if result.types and set(result.types) != {"text"}:
            raise not_modelled("the rows of FETCH, CALL or a prepared statement as SQL inside a routine")
        columns = None if result.columns is None else tuple((name, TEXT) for name in result.columns)
        count = (result.tag or "").rpartition(" ")[2]
        return Answer(columns, result.rows or (), int(count) if count.isdecimal() else 0)
