"""`json_to_record` and its kin, by which a job queue sends a row, or a batch of rows, as one parameter."""

from collections.abc import Iterator

from lesson_engine.sql import casts
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import Function
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.library.series import SetFunction
from lesson_engine.sql.library.table import Definitions, Typed
from lesson_engine.sql.resolution import Resolved
from lesson_engine.sql.types import Type
from lesson_engine.sql.values import documents, forms

Columns = tuple[tuple[str, Type], ...]
Row = tuple[Value, ...]

FUNCTIONS = ("json_to_record", "json_to_recordset", "jsonb_to_record", "jsonb_to_recordset")
"""These take their columns from the list after AS."""
POPULATING_SETS = ("json_populate_recordset", "jsonb_populate_recordset")


def record_function(name: str, argument: Bound, columns: Columns) -> SetFunction:
    def rows(text: str | None) -> Iterator[Row]:
        return _records(text, columns) if name.endswith("set") else iter([_record(text or "{}", columns)])

    return SetFunction(columns, (argument,), rows)


def populating(name: str, base: Bound, document: Bound) -> SetFunction:
    """The first argument gives the rows' type, and the values for the keys that the document lacks."""
    columns = _columns_of(base.type)
    return SetFunction(((name, base.type),), (base, document), lambda row, text: zip(_records(text, columns, row)))


def _columns_of(type: Type) -> Columns:
    if type.category != "C":
        raise not_modelled("populating anything but a composite type from JSON")
    return type.fields


def _members(text: str, opener: str) -> list[tuple[str | None, str]]:
    if not text.lstrip().startswith(opener):
        raise not_modelled("JSON whose shape does not fit its column list")
    return documents.members(text)


def _records(text: str | None, columns: Columns, base: Row | None = None) -> Iterator[Row]:
    return (_record(element, columns, base) for _, element in _members(text or "[]", "["))


def _record(text: str, columns: Columns, base: Row | None = None) -> Row:
    members = dict(_members(text, "{"))
    return tuple(
        base[at] if base and name not in members else _value(members.get(name, "null"), type)
        for at, (name, type) in enumerate(columns)
    )


def _value(text: str, type: Type) -> Value:
    if type.domain:
        raise not_modelled("a domain in a row that is read from JSON")
    if text == "null":
        return None
    if type.is_array and not text.startswith('"'):
        return tuple(_value(element, type.item) for _, element in _members(text, "["))
    if type.fields and not text.startswith('"'):
        return _record(text, type.fields)
    is_string = text.startswith('"') and type.name not in ("json", "jsonb")
    value = forms.from_text(documents.load(text) if is_string else text, type)
    fit = casts.fitting(type, explicit=False)
    return fit(value) if fit else value


def _populate(call: Resolved) -> Function:
    columns = _columns_of(call.result)
    return lambda base, text, *_: base if text is None else _record(text, columns, base)


DEFINITIONS: Definitions = {"json_populate_record|jsonb_populate_record ...": Typed(_populate)}
