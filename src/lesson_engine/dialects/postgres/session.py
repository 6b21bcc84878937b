"""A connection as its client sees it: a query string in, results out, and a transaction around every statement."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.database import Database
from lesson_engine.dialects.postgres.locks.pivots import SerializationFailure
from lesson_engine.dialects.postgres.locks.waits import Fatal
from lesson_engine.dialects.postgres.opaque import kept
from lesson_engine.dialects.postgres.snapshots import first_snapshot
from lesson_engine.dialects.postgres.statements import control, queries
from lesson_engine.dialects.postgres.statements.constraints import checks
from lesson_engine.dialects.postgres.statements.prepared import bind_arguments, deallocate, discard_all, prepare
from lesson_engine.dialects.postgres.statements.shapes import texts
from lesson_engine.dialects.postgres.storage.routines import Routine
from lesson_engine.dialects.postgres.system import notifications
from lesson_engine.dialects.postgres.system.functions import regclass_out
from lesson_engine.executor.plan import Columns, Row, gather
from lesson_engine.model.events import PivotFound, SnapshotTaken
from lesson_engine.model.server import COMMIT_PAUSE, Message, Result, Wait
from lesson_engine.sql import parser
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import NotModelled, SqlError, not_modelled
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax import control as syntax
from lesson_engine.sql.syntax.definitions import ChangePolicy, Unread
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.queries import CopyData, Delete, Insert, Merge, Query, Update
from lesson_engine.sql.types import REGCLASS, TEXT, UNKNOWN, Type
from lesson_engine.sql.values import intervals

TAGS: dict[type, str] = {Query: "SELECT", Insert: "INSERT 0", Update: "UPDATE", Delete: "DELETE", Merge: "MERGE"}
STATEMENT_WORK = 10


class Session:
    def __init__(self, database: Database, name: str) -> None:
        self.database, self.name = database, name

    def in_transaction(self) -> bool:
        return self.database.backends[self.name].transaction is not None

    def execute(self, text: str, step: int) -> Generator[Wait, None, list[Result]]:
        database = self.database
        backend = database.backends[self.name]
        if backend.closed and backend.pending is None:  # Like psql, the client connects again.
            backend = database.backends[self.name] = Backend(database, self.name)
        activity = backend.activity
        backend.step, backend.notices = step, []
        activity.query, activity.active = text, True
        activity.statement_started = activity.state_changed = database.now
        results = yield from (_answer(backend, text) if self.name else _answer_in_set_up(backend, text))
        activity.active, activity.state_changed, activity.timer = False, database.now, backend.start_timer()
        return results


def _answer(backend: Backend, text: str) -> Task[list[Result]]:
    activity = backend.activity
    results: list[Result] = []
    try:
        raise_pending(backend)
        statements = _parsed(backend, text)
        for notice in parser.notices(text) if text[:4].lower() != "copy" else ():
            backend.notice("NOTICE", "42622", notice)
        for statement in statements:
            activity.timer = backend.start_timer()
            activity.statement_deadline = backend.deadline("statement_timeout")
            with backend.stack.push():
                result = yield from run_statement(backend, statement, batched=len(statements) > 1)
                commits = statement is statements[-1] and backend.transaction and not backend.transaction.block
                # A concurrent build has let go of its table by now, so it has no lock to keep.
                if commits and backend.pauses and not getattr(statement, "concurrently", False):
                    yield COMMIT_PAUSE
                raise_pending(backend)
                if commits:
                    yield from control.commit(backend)
            results.append(replace(result, notices=tuple(backend.notices)) if backend.notices else result)
            backend.notices = []
    except SqlError as error:
        if isinstance(refusal := kept.explained(backend.catalog, error), NotModelled):
            raise refusal from None
        results.append(_failed(backend, error if backend.name else _with_advice(backend, error)))
    if results and (backend.mailbox.queued or backend.mailbox.sent):
        results[-1] = replace(results[-1], notifications=notifications.collect(backend))
    return results


def _answer_in_set_up(backend: Backend, text: str) -> Task[list[Result]]:
    """What the model lacks is not refused here, but kept, once all that the statement did has been taken back."""
    transaction, first_oid = backend.transaction, backend.database.last_oid + 1
    before = (len(transaction.levels), transaction.changes) if transaction else None
    try:
        results = yield from _answer(backend, text)
    except NotModelled as refusal:
        from lesson_engine.dialects.postgres.opaque.keeping import keep_instead

        keep_instead(backend, text, refusal, before)
        results = [Result(skipped=True)]
    made = map(backend.catalog.definitions.get, range(first_oid, backend.database.last_oid + 1))
    opaque = tuple(found.opaque for found in made if isinstance(found, kept.Kept | Routine) and found.opaque)
    return [*results[:-1], replace(results[-1], opaque=opaque)] if opaque else results


def _parsed(backend: Backend, text: str) -> Sequence[Statement]:
    if text[:4].lower() == "copy":
        from lesson_engine.dialects.postgres.statements.copying import read_copy

        return [read_copy(text)]
    if not backend.settings["standard_conforming_strings"] and "\\" in text and parser.has_plain_backslash(text):
        raise not_modelled("backslashes in plain strings while standard_conforming_strings is off")
    try:
        return parser.parse(text)
    except NotModelled as refusal:
        if backend.name:
            raise
        from lesson_engine.dialects.postgres.opaque.parser import SetUpParser

        try:
            return SetUpParser(text).statements()
        except (NotModelled, SqlError):
            raise refusal from None


def _with_advice(backend: Backend, error: SqlError) -> SqlError:
    if error.code in ("42P01", "42704", "42883", "3F000") and not any(backend.names.search_path):
        error.message += (
            ". The search_path is empty here, as a dump leaves it: give the dump as the schema, "
            "or add RESET search_path; after it."
        )
    return error


def raise_pending(backend: Backend) -> None:
    error, backend.pending = backend.pending, None
    if error is not None:
        raise error


def report_failure(backend: Backend, error: SqlError) -> None:
    if isinstance(error, SerializationFailure):
        backend.emit(PivotFound, *error.structure)


def _failed(backend: Backend, error: SqlError) -> Result:
    """An error at once aborts the innermost savepoint, or the whole transaction, and frees its locks."""
    transaction, fatal = backend.transaction, isinstance(error, Fatal)
    report_failure(backend, error)
    if fatal:
        lifecycle.close(backend)
    elif transaction is not None and not transaction.failed:
        lifecycle.undo(backend, len(transaction.levels) - 1 if transaction.block else 0, "error")
        transaction.failed = True
        if not transaction.block:
            backend.transaction = None
    backend.database.keep_output([error.message, error.detail, error.hint])
    message = Message(
        "FATAL" if fatal else "ERROR", error.code, error.message, error.detail, error.hint, error.position
    )
    return Result(error=message, notices=tuple(backend.notices))


def run_statement(backend: Backend, statement: Statement, *, batched: bool) -> Task[Result]:
    backend.spend(STATEMENT_WORK)
    if backend.transaction is None:
        lifecycle.begin(backend)
    elif backend.transaction.failed and not isinstance(statement, control.Ending):
        raise SqlError("25P02", "current transaction is aborted, commands ignored until end of transaction block")
    if isinstance(statement, control.Control):
        return (yield from control.run_control(backend, statement, batched=batched))
    if isinstance(statement, syntax.RoutineStatement):
        from lesson_engine.dialects.postgres.routines import commands

        return (yield from commands.run(backend, statement, batched=batched))
    yield from first_snapshot(backend)
    match statement:
        case Query() | Insert() | Update() | Delete() | Merge():
            return (yield from run_query(backend, statement))
        case Unread(text, reason) if not (backend.name and isinstance(statement, ChangePolicy)):
            if backend.name:
                raise NotModelled(reason)
            from lesson_engine.dialects.postgres.opaque.keeping import keep

            keep(backend, text, NotModelled(reason))
            return Result(skipped=True)
        case syntax.Execute():
            return (yield from run_query(backend, *(yield from bind_arguments(backend, statement))))
        case syntax.Prepare():
            return Result((yield from prepare(backend, statement)))
        case syntax.Deallocate():
            return Result(deallocate(backend, statement))
        case syntax.DiscardAll():
            tag = discard_all(backend, batched=batched)
            if backend.names.temporary:
                yield from run_statement(backend, syntax.DiscardTemporary(), batched=batched)
            return Result(tag)
    from lesson_engine.dialects.postgres.statements import ddl

    return Result((yield from ddl.execute(backend, statement, batched=batched)))


def run_query(
    backend: Backend,
    statement: Statement,
    types: Sequence[Type] = (),
    parameters: Sequence[Value] = (),
    promised: Columns | None = None,
) -> Task[Result]:
    """`promised` are the columns that a prepared statement had when it was prepared."""
    planned = yield from queries.plan_statement(backend, statement, types, values=parameters)
    if promised is not None and _shown(promised) != _shown(planned.plan.columns):
        raise SqlError("0A000", "cached plan must not change result type")
    run = queries.start(backend, statement, planned, parameters)
    if not backend.current.keeps_snapshot:
        backend.emit(SnapshotTaken, "statement")
    rows = yield from gather(planned.plan.rows(run))
    if run.after:
        yield from checks.fire(backend, run.after)
    backend.stack.top.finish()
    is_query, columns = isinstance(statement, Query), planned.plan.columns
    tag = f"{TAGS[type(statement)]} {len(rows) if is_query else run.written}"
    if isinstance(statement, Insert) and statement.query and isinstance(statement.query.body, CopyData):
        return Result(f"COPY {run.written}")
    return result_of(backend, tag, columns, rows) if is_query or columns else Result(tag)


def result_of(backend: Backend, tag: str, columns: Columns, rows: Sequence[Row]) -> Result:
    """The rows as the client gets them, in text."""
    kinds = [TEXT if kind == UNKNOWN else kind for _, kind in columns]
    names = tuple(kind.name for kind in kinds)
    for at, kind in enumerate(kinds):
        if write := _session_writer(backend, kind):
            rows = [(*row[:at], row[at] and write(row[at]), *row[at + 1 :]) for row in rows]
            kinds[at] = TEXT
    shown = []
    for row in rows:
        shown.append(cells := texts(row, kinds))
        backend.database.keep_output(cells)
    return Result(tag, tuple(name for name, _ in columns), names, tuple(shown))


def _shown(columns: Columns) -> list[tuple[str, str]]:
    return [(name, (TEXT if kind == UNKNOWN else kind).declared) for name, kind in columns]


def _session_writer(backend: Backend, kind: Type) -> Callable[[Value], str] | None:
    """For the types whose text depends on the session."""
    if kind == REGCLASS:
        return partial(regclass_out, backend)
    if kind.is_opaque:
        return lambda value: POSTGRES.to_text(value, kind)  # It refuses a value that was never computed.
    if kind.name == "interval" and backend.settings["intervalstyle"] == "iso_8601":
        return intervals.to_iso
    return None
