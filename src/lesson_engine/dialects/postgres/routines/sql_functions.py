"""Routines written in SQL: their statements in turn, of which the last gives the result."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from lesson_engine.dialects.postgres.routines.bindings import Bindings
from lesson_engine.dialects.postgres.routines.declared import is_row
from lesson_engine.dialects.postgres.routines.embedded import Embedded, Namespace, statements_of
from lesson_engine.dialects.postgres.routines.inner import Activation, Inner
from lesson_engine.dialects.postgres.routines.values import converted, fitted, settled
from lesson_engine.dialects.postgres.storage.routines import Routine
from lesson_engine.executor.plan import Columns, Row
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.resolution import can_cast
from lesson_engine.sql.syntax import control
from lesson_engine.sql.syntax.queries import Query
from lesson_engine.sql.types import VOID, Type

TRANSACTION_COMMANDS = (
    control.Begin,
    control.Commit,
    control.Rollback,
    control.Savepoint,
    control.Release,
    control.RollbackTo,
)


@lru_cache(maxsize=1024)
def pieces_of(routine: Routine) -> list[Embedded]:
    """Only the inputs are variables, and a column of the same name hides one."""
    names = [one.name for one in routine.parameters if one.is_input]
    numbers = {key: at for at, name in enumerate(names) for key in (name, f"${at + 1}")}
    namespace = Namespace(routine.name, numbers, precedence="column")
    return [Embedded(text, namespace, line, text) for _, line, text in statements_of(routine.body)]


def run(
    activation: Activation, routine: Routine, types: Sequence[Type], values: Sequence[Value], result: Type
) -> Iterator[Wait | Row]:
    """Each row has one value, which may be a composite."""
    inputs = [at for at, one in enumerate(routine.parameters) if one.is_input]
    types, values = [types[at] for at in inputs], [values[at] for at in inputs]
    pieces = pieces_of(routine)
    if not pieces and result != VOID:
        check_result(None, result)
    for piece in pieces:
        activation.line = piece.line
        if isinstance(piece.statement, TRANSACTION_COMMANDS):
            if not isinstance(piece.statement, control.Commit | control.Rollback):
                raise not_modelled("BEGIN or a savepoint in an SQL function")
            raise SqlError("0A000", f"{type(piece.statement).__name__.upper()} is not allowed in an SQL function")
        inner = Inner(piece.statement, Bindings(piece, types, values, {}), piece.line, piece.shown_if_it_acts)
        if piece is not pieces[-1] or result == VOID:
            yield from activation.run(inner)
        elif routine.returns_set and isinstance(piece.statement, Query):
            yield from _row_by_row(activation, inner, result)
        else:
            answer = yield from activation.run(inner, 1 if isinstance(piece.statement, Query) else None)
            check_result(answer.columns, result)
            for row in answer.rows if routine.returns_set else answer.rows[:1]:
                yield ((yield from _value(activation, row, answer.columns or (), result)),)


def _row_by_row(activation: Activation, inner: Inner, result: Type) -> Iterator[Wait | Row]:
    """A caller that stops early leaves the rest of the rows unread, and so unlocked."""
    if not (isinstance(inner.statement, Query) and inner.statement.locking):
        answer = yield from activation.run(inner)
        check_result(answer.columns, result)
        for row in answer.rows:
            yield ((yield from _value(activation, row, answer.columns or (), result)),)
        return
    cursor = yield from activation.open(inner, ahead=1)
    check_result(cursor.columns, result)
    while rows := (yield from activation.fetch(cursor, inner, "forward", 1)):
        yield ((yield from _value(activation, rows[0], cursor.columns, result)),)
    cursor.close()


def _is_whole(columns: Columns, result: Type) -> bool:
    return not is_row(result) or (len(columns) == 1 and is_row(columns[0][1]))


def _value(activation: Activation, row: Row, columns: Columns, result: Type) -> Task[Value]:
    if _is_whole(columns, result):
        return (yield from converted(activation.backend, row[0], columns[0][1], result))
    return (yield from fitted(activation.backend, row, columns, result.fields))


def check_result(columns: Columns | None, result: Type) -> None:
    if detail := _mismatch(None if columns is None else settled(columns), result):
        raise SqlError("42P13", f"return type mismatch in function declared to return {result.display}", detail=detail)


def _mismatch(columns: Columns | None, result: Type) -> str | None:
    if columns is None:
        return "Function's final statement must be SELECT or INSERT/UPDATE/DELETE/MERGE RETURNING."
    if not is_row(result):
        if len(columns) != 1:
            return "Final statement must return exactly one column."
        return (
            None if can_cast(columns[0][1], result, "assignment") else f"Actual return type is {columns[0][1].display}."
        )
    if _is_whole(columns, result) or not result.fields:
        return None
    for number, ((_, found), (_, wanted)) in enumerate(zip(columns, result.fields, strict=False), 1):
        if not can_cast(found, wanted, "assignment"):
            return f"Final statement returns {found.display} instead of {wanted.display} at column {number}."
    if len(columns) != len(result.fields):
        return f"Final statement returns too {'many' if len(columns) > len(result.fields) else 'few'} columns."
    return None
