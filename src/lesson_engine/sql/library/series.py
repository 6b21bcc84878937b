"""Functions that return rows. They are lazy, so that whoever reads them can stop at a limit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import Function
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.library import jsonb
from lesson_engine.sql.library.table import Table
from lesson_engine.sql.resolution import Resolved
from lesson_engine.sql.types import JSON, JSONB, TEXT, Type
from lesson_engine.sql.values import documents, moments, numbers
from lesson_engine.sql.values.intervals import Interval

Rows = Callable[..., Iterator[tuple[Value, ...]]]


@dataclass(frozen=True, slots=True)
class SetFunction:
    columns: tuple[tuple[str, Type], ...]
    arguments: tuple[Bound, ...]
    rows: Rows


def _series(start: Value, stop: Value, direction: Value, advance: Function) -> Iterator[Value]:
    if not direction:
        raise SqlError("22023", "step size cannot equal zero")
    while start <= stop if direction > 0 else start >= stop:
        yield start
        start = advance(start)


def _integers(start: int, stop: int, step: int = 1) -> Iterable[int]:
    return range(start, stop + (1 if step > 0 else -1), step) if step else _series(start, stop, 0, int)


def _numerics(start: Value, stop: Value, step: Value = 1) -> Iterator[Value]:
    return _series(start, stop, step, lambda value: numbers.normal(numbers.EXACT.add(value, step)))


def _timestamps(start: int, stop: int, step: Interval) -> Iterator[int]:
    return _series(start, stop, step.span, lambda value: moments.shift(value, step))


def _container(text: str, wanted: type, complaint: Callable[[str], str]) -> documents.Document:
    document = documents.load(text)
    if not isinstance(document, wanted):
        shape = {"object": "an object", "array": "an array"}.get(documents.kind(document), "a scalar")
        raise SqlError("22023", complaint(shape))
    return document


def _elements(text: str) -> list[documents.Document]:
    return list(_container(text, list, lambda found: f"cannot extract elements from {found}"))


def _written_elements(name: str, write: Function) -> Function:
    def elements(text: str) -> Iterator[Value]:
        _container(text, list, lambda found: f"cannot call {name} on {found.replace('an object', 'a non-array')}")
        return (write(element) for _, element in documents.members(text))

    return elements


def _unquoted(element: str) -> Value:
    return documents.load(element) if element == "null" or element.startswith('"') else element


def _keys(text: str) -> list[str]:
    return list(_container(text, dict, lambda found: f"cannot call jsonb_object_keys on {found}"))


def _each(name: str, write: Function) -> Function:
    def pairs(text: str) -> Iterator[tuple[str, Value]]:
        document = _container(text, dict, lambda found: f"cannot call {name} on a non-object")
        return ((key, write(value)) for key, value in document.items())

    return pairs


def _written_pairs(write: Function) -> Function:
    def pairs(text: str) -> Iterator[tuple[Value, Value]]:
        if not text.lstrip().startswith("{"):
            raise not_modelled("the keys of json that is not an object, which PostgreSQL rejects too")
        return ((key, write(value)) for key, value in documents.members(text))

    return pairs


_SERIES = Table[Function](
    {
        "generate_series int ...": _integers,
        "generate_series numeric ...": _numerics,
        "generate_series stamp stamp interval": _timestamps,
        "generate_subscripts anyarray int4": lambda items, axis: range(1, len(items) + 1) if axis == 1 else (),
        "unnest anyarray": iter,
        "jsonb_array_elements _": lambda text: map(documents.dump, _elements(text)),
        "jsonb_array_elements_text _": lambda text: map(jsonb.as_text, _elements(text)),
        "json_array_elements _": _written_elements("json_array_elements", str),
        "json_array_elements_text _": _written_elements("json_array_elements_text", _unquoted),
        "jsonb_object_keys _": _keys,
        "json_object_keys _": lambda text: (key for key, _ in _written_pairs(str)(text)),
        "json_each _": _written_pairs(str),
        "json_each_text _": _written_pairs(_unquoted),
        "jsonb_each _": _each("jsonb_each", documents.dump),
        "jsonb_each_text _": _each("jsonb_each_text", jsonb.as_text),
    }
)
_COLUMNS = {
    "json_array_elements": (("value", JSON),),
    "json_array_elements_text": (("value", TEXT),),
    "jsonb_array_elements": (("value", JSONB),),
    "jsonb_array_elements_text": (("value", TEXT),),
    "json_each": (("key", TEXT), ("value", JSON)),
    "json_each_text": (("key", TEXT), ("value", TEXT)),
    "jsonb_each": (("key", TEXT), ("value", JSONB)),
    "jsonb_each_text": (("key", TEXT), ("value", TEXT)),
}


def set_function(call: Resolved, arguments: tuple[Bound, ...]) -> SetFunction:
    produce = _SERIES.find(call)
    columns = _COLUMNS.get(call.name, ((call.name, call.result),))
    shape: Function = zip if len(columns) == 1 else iter
    return SetFunction(columns, arguments, lambda *values: shape(() if None in values else produce(*values)))


def side_by_side(arrays: list[SetFunction]) -> SetFunction:
    """`unnest` of several arrays, which pads the shorter ones with nulls."""
    return SetFunction(
        tuple(each.columns[0] for each in arrays),
        tuple(each.arguments[0] for each in arrays),
        lambda *values: zip_longest(*(items or () for items in values)),
    )
