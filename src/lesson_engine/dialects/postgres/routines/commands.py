"""The statements that define or call routines, and those that work a cursor."""

from collections.abc import Callable
from typing import Any

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.planning.access import access_of
from lesson_engine.dialects.postgres.routines import calls, cursors, definitions, validation
from lesson_engine.dialects.postgres.routines.inner import Activation
from lesson_engine.dialects.postgres.routines.plpgsql import interpreter
from lesson_engine.dialects.postgres.routines.triggers import definitions as triggers
from lesson_engine.dialects.postgres.session import result_of
from lesson_engine.dialects.postgres.snapshots import first_snapshot
from lesson_engine.dialects.postgres.statements import queries
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.model.events import Caller, SnapshotTaken
from lesson_engine.model.server import Result
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax import routines as syntax
from lesson_engine.sql.syntax.control import RoutineStatement


def run(backend: Backend, statement: RoutineStatement, *, batched: bool) -> Task[Result]:
    """A CALL or a DO that is sent alone, outside a transaction block, may commit."""
    in_block = batched or backend.current.block
    if isinstance(statement, syntax.Fetch):
        cursor = cursors.find(backend, statement.name)
        rows = yield from cursor.fetch(statement.direction, statement.count)
        return (
            Result(f"MOVE {len(rows)}")
            if statement.move
            else result_of(backend, f"FETCH {len(rows)}", cursor.columns, rows)
        )
    yield from first_snapshot(backend)
    match statement:
        case syntax.CallProcedure():
            chosen, values = yield from calls.choose_procedure(backend, statement)
            outputs = yield from calls.call_procedure(backend, chosen, values, atomic=in_block)
            return result_of(backend, "CALL", chosen.outputs, [outputs]) if outputs else Result("CALL")
        case syntax.Do():
            yield from _do(backend, statement, atomic=in_block)
            return Result("DO")
        case syntax.DeclareCursor():
            yield from _declare(backend, statement, in_block=in_block)
            return Result("DECLARE CURSOR")
        case syntax.CloseCursor(None):
            backend.stack.cursors.clear()
            return Result("CLOSE CURSOR ALL")
        case syntax.CloseCursor(str(name)):
            cursors.find(backend, name).close()
            return Result("CLOSE CURSOR")
    define, command = _DEFINERS[type(statement)]
    if backend.current.read_only:
        raise SqlError("25006", f"cannot execute {command.format(statement).upper()} in a read-only transaction")
    backend.database.lookout.saw_definition()
    return Result((yield from define(Work(backend, batched), statement)))


def _do(backend: Backend, statement: syntax.Do, *, atomic: bool) -> Task[None]:
    if statement.language != "plpgsql":
        raise not_modelled(f"a DO block in the language {statement.language}")
    activation = Activation(backend, Caller("block"), atomic=atomic)
    with calls.inside(activation, None):
        validation.check_plpgsql(access_of(backend), statement.body, interpreter.DO_BLOCK, [])
        yield from interpreter.run_block(activation, statement.body)


def _declare(backend: Backend, statement: syntax.DeclareCursor, *, in_block: bool) -> Task[None]:
    query = statement.query
    planned = yield from queries.plan_statement(backend, query, for_cursor=True)
    if planned.has_writers:
        raise SqlError("0A000", "DECLARE CURSOR must not contain data-modifying statements in WITH")
    if query.locking and (statement.hold or statement.scroll):
        form, kind = ("CURSOR WITH HOLD", "Holdable") if statement.hold else ("SCROLL CURSOR", "Scrollable")
        message = f"DECLARE {form} ... {query.locking[0].strength} is not supported"
        raise SqlError("0A000", message, detail=f"{kind} cursors must be READ ONLY.")
    if not in_block and not statement.hold:
        raise SqlError("25P01", "DECLARE CURSOR can only be used in transaction blocks")
    cursor = cursors.Cursor(statement.name, query, planned, queries.start(backend, query, planned), statement.scroll)
    cursor.with_hold = statement.hold
    if not backend.current.keeps_snapshot:
        backend.emit(SnapshotTaken, "statement")


def _comment(work: Work, statement: syntax.CommentOn) -> Task[str]:
    if isinstance(statement.target, syntax.TriggerName):
        yield from triggers.require(work, statement.target, "ACCESS SHARE")
    else:
        definitions.require(work, statement.target)
    return "COMMENT"


_DEFINERS: dict[type, tuple[Callable[[Work, Any], Task[str]], str]] = {
    syntax.CreateRoutine: (definitions.create, "create {0.kind}"),
    syntax.AlterRoutine: (definitions.alter, "alter {0.target.kind}"),
    syntax.DropRoutines: (definitions.drop, "drop {0.targets[0].kind}"),
    syntax.CreateTrigger: (triggers.create, "create trigger"),
    syntax.RenameTrigger: (triggers.rename, "alter trigger"),
    syntax.DropTrigger: (triggers.drop, "drop trigger"),
    syntax.CommentOn: (_comment, "comment"),
}
"""What runs each statement, and the name under which a read-only transaction rejects it."""
