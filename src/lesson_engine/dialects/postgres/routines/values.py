"""How a routine turns a value of one type into another: more freely than SQL, since it falls back on the text."""

from collections.abc import Sequence
from functools import lru_cache

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.routines.declared import is_row
from lesson_engine.dialects.postgres.system.functions import regclass_in, regclass_out
from lesson_engine.executor.plan import Columns, Row
from lesson_engine.sql.bound import Bound, Frame, Task, Value, evaluate
from lesson_engine.sql.closures import constant
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.types import REGCLASS, TEXT, UNKNOWN, Type


@lru_cache(maxsize=1024)
def _assignment_cast(source: Type, target: Type) -> Bound | None:
    return POSTGRES.convert(Bound(source, lambda frame: frame.parameters[0]), target, "assignment")


def text_of(backend: Backend, value: Value, type: Type) -> str:
    return regclass_out(backend, value) if type == REGCLASS else POSTGRES.to_text(value, type)


def converted(backend: Backend, value: Value, source: Type, target: Type) -> Task[Value]:
    if source is target or source == target:
        return value
    if is_row(source) and target.fields:
        return None if value is None else (yield from fitted(backend, value, source.fields, target.fields))
    if source != UNKNOWN and REGCLASS not in (source, target) and (cast := _assignment_cast(source, target)):
        return (yield from evaluate(cast, Frame(backend, parameters=(value,))))
    text = None if value is None else text_of(backend, value, source)
    if target == REGCLASS:
        return text and regclass_in(backend, text)
    literal = POSTGRES.coerce(constant(UNKNOWN, text), target, "assignment")
    assert literal is not None, "a literal can be read as any type"
    return (yield from evaluate(literal, Frame(backend)))


def fitted(backend: Backend, row: Sequence[Value], columns: Columns, wanted: Columns) -> Task[Row]:
    """Column by column, whatever their names. Missing ones are null, and spare ones are dropped."""
    values: list[Value] = [None] * len(wanted)
    for at, (value, (_, source), (_, target)) in enumerate(zip(row, columns, wanted, strict=False)):
        values[at] = yield from converted(backend, value, source, target)
    return tuple(values)


def settled(columns: Columns) -> Columns:
    return tuple((name, TEXT if type == UNKNOWN else type) for name, type in columns)


def require_shape(columns: Columns, wanted: Columns, message: str) -> None:
    """A row that is returned is not converted at all."""
    for number, ((_, found), (name, type)) in enumerate(zip(columns, wanted, strict=False), 1):
        if found.name != type.name:
            mismatch = f"Returned type {found.declared} does not match expected type {type.declared}"
            raise SqlError("42804", message, detail=f'{mismatch} in column "{name}" (position {number}).')
    if len(columns) != len(wanted):
        detail = f"Number of returned columns ({len(columns)}) does not match expected column count ({len(wanted)})."
        raise SqlError("42804", message, detail=detail)
