"""How MySQL converts between types in an expression, which it does freely."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from struct import pack, unpack
from typing import Any

from lesson_engine.dialects.innodb.sql import collations, values
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.values import (
    BIGINT,
    BYTES,
    HEX,
    STRING,
    has_fixed_scale,
    is_float,
    is_integer,
    rounded,
    scale,
    to_text,
)
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import derive, is_known, retyped, strict
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.types import BOOL, FLOAT8, UNKNOWN, Type
from lesson_engine.sql.values.intervals import DAY


class Doubt(Exception):
    """An expression has a `value`, with a warning that is an error in a statement that writes."""

    def __init__(self, value: Value, warning: MysqlError) -> None:
        self.value, self.warning = value, warning


def binary(type: Type, function: Callable[..., Value], left: Bound, right: Bound, *, eager: bool = False) -> Bound:
    """Null if either operand is. Unless `eager`, the right one is then not computed, and so cannot warn or fail."""
    first, second = left.run, right.run

    def run(frame: Any) -> Value:
        one = first(frame)
        if (one is None and not eager) or (other := second(frame)) is None or one is None:
            return None
        try:
            return function(one, other)
        except Doubt as doubt:
            frame.context.doubt(doubt.warning)
            return doubt.value

    return derive(type, run, [left, right])


def _to_moment(text: str) -> int:
    if (moment := values.read_moment(text)) is None:
        raise not_modelled(f'"{text[:40]}" as a date in an expression')
    return moment


def _plain(type: Type) -> Type:
    """A number without its column's way of printing."""
    if is_integer(type) and (type.display in ("bit", "year") or type.modifiers[2:]):
        return values.UNSIGNED
    if type.display == "float":
        return replace(type, display="double") if type.modifiers else FLOAT8
    return BIGINT if type == UNKNOWN else type


def _digits_of(text: str) -> int | Decimal:
    digits = text[0] + re.sub("[-: ]", "", text[1:])
    return Decimal(digits) if "." in digits else int(digits)


def as_number(bound: Bound) -> Bound:
    """A string counts as the double that it starts with."""
    source = bound.type
    if source.category in "NBX":
        return bound if source == _plain(source) and source != UNKNOWN else retyped(bound, _plain(source))
    if source == HEX:
        return strict(values.UNSIGNED, lambda data: int.from_bytes(data[-8:].encode("latin-1")), [bound])
    if source.category == "J":
        return as_number(strict(STRING, lambda text: {"true": "1", "false": "0"}.get(text, text.strip('"')), [bound]))
    if source.category == "E" or source.display == "set":
        position = values.sort_key(source) or int
        return strict(FLOAT8, lambda value: float(position(value) + (source.category == "E")), [bound])
    if source.category in "DT":
        type = values.decimal(scale(source)) if scale(source) else BIGINT
        return strict(type, lambda value: _digits_of(to_text(value, source)), [bound])
    if source.category != "S":
        raise not_modelled(f"a value of type {source.display} used as a number")

    def run(frame: Any) -> float | None:
        if (text := bound.run(frame)) is None:
            return None
        number, complete = values.read_number(text)
        if not complete and text.strip():
            frame.context.doubt(ER.TRUNCATED_WRONG_VALUE("DOUBLE", text))
        return float(number or 0)

    return derive(FLOAT8, run, [bound])


def as_string(bound: Bound) -> Bound:
    source = bound.type
    if source.category in "SEX":
        return bound if source.category == "S" else retyped(bound, STRING)
    if source.category == "U":
        raise not_modelled(f"any use of a {source.display.upper()} but to store it and read it back")
    return strict(STRING, lambda value: to_text(value, source), [bound])


def as_bytes(bound: Bound) -> Bound:
    return bound if bound.type.name == "binary" else strict(BYTES, collations.to_bytes, [as_string(bound)])


def as_characters(bound: Bound) -> Bound:
    return strict(STRING, collations.from_bytes, [bound]) if bound.type.name == "binary" else as_string(bound)


def as_time(bound: Bound) -> Bound:
    def read(text: str) -> int:
        if (span := values.read_time(text)) is None:
            raise not_modelled(f'"{text[:40]}" as a time in an expression')
        return span

    if bound.type.category == "D":
        return strict(values.time(scale(bound.type)), lambda moment: moment % DAY, [bound])
    return bound if bound.type.category == "T" else strict(values.time(_digits_typed(bound)), read, [as_string(bound)])


def _digits_typed(text: Bound) -> int:
    """Of a second, in a literal. Any other string could have all six."""
    return min(len(str(text.value or "").partition(".")[2]), 6) if is_known(text) else 6


def as_moment(bound: Bound) -> Bound:
    if bound.type.category in "DX":
        return bound if bound.type != UNKNOWN else retyped(bound, values.datetime(0))
    if bound.type.category not in "SN":
        raise not_modelled(f"a value of type {bound.type.display} used as a date")
    return strict(values.datetime(_digits_typed(bound)), _to_moment, [as_string(bound)])


def common_type(types: Sequence[Type]) -> Type:
    known = [type for type in types if type != UNKNOWN] or [UNKNOWN]
    if len(set(known)) == 1:
        return known[0]
    if all(type.category in "NB" for type in known):
        if all(map(is_integer, known)):
            return BIGINT
        return float_type(known) if any(map(is_float, known)) else values.decimal(max(map(scale, known)))
    if any(type.name == "binary" for type in known):
        return BYTES
    if all(type.category == "D" for type in known):
        return values.datetime(max(map(scale, known)))
    return next((type.base for type in known if type.category == "S" and type.name != "text"), STRING)


def float_type(types: Sequence[Type]) -> Type:
    """What a sum or a product with a float in it has."""
    return Type("float8", "double", "N", (255, max(map(scale, types)))) if all(map(has_fixed_scale, types)) else FLOAT8


def widened(bound: Bound, type: Type) -> Bound:
    """To a `common_type`, which loses nothing."""
    if type.category == "S":
        return retyped(as_bytes(bound) if type.name == "binary" else as_string(bound), type)
    return strict(type, float, [bound]) if is_float(type) else retyped(bound, type)


def whole(number: float | Decimal) -> int:
    return round(number) if isinstance(number, float) else int(rounded(number, 0))


def fitted_moment(moment: int, type: Type) -> int:
    unit: int = DAY if type.name == "date" else 10 ** (6 - scale(type))
    return (moment + (0 if type.name == "date" else unit // 2)) // unit * unit


def _cut(text: str, type: Type) -> str:
    if len(text) > type.modifiers[0]:
        raise not_modelled("a CAST of a value that does not fit its type")
    return text.ljust(type.modifiers[0], "\0") if type.name == "binary" else text


def document(value: Value, type: Type, *, parse: bool = False) -> Value:
    """A value as JSON. A string is a JSON string, unless it is to be `parse`d."""
    if value is None or type == BOOL:
        return value
    if type.category == "J" or (parse and type.category in "SE"):
        try:
            return values.read_json(to_text(value, type))
        except ValueError:
            raise not_modelled("the wording of MySQL's error for malformed JSON") from None
    if type.category == "N":
        return rounded(value, scale(type)) if type.name == "numeric" else value
    if type.name == "binary":
        raise not_modelled("bytes in JSON")
    return to_text(value, replace(type, modifiers=(6,)) if type.category in "DT" else type)


def cast(bound: Bound, type: Type) -> Bound:
    if type.category == "S":
        text = as_bytes(bound) if type.name == "binary" else retyped(as_characters(bound), STRING)
        return strict(text.type, lambda value: _cut(value, type), [text]) if type.modifiers else text
    if type.category in "DT":
        moment = as_moment(bound) if type.category == "D" else as_time(bound)
        return strict(type, lambda value: fitted_moment(value, type), [moment])
    if type.category == "J":
        return strict(type, lambda value: values.write_json(document(value, bound.type, parse=True)), [bound])

    def convert(value: Value) -> Value:
        number, complete = values.read_number(value) if isinstance(value, str) else (value, True)
        if number is not None and complete and not (isinstance(value, str) and is_integer(type) and number % 1):
            result, fits = fitted_number(number, type)
            if fits:
                return result
        raise not_modelled("a CAST of a value that does not fit its type")

    return strict(type, convert, [bound if bound.type.category == "S" else as_number(bound)])


def fitted_number(number: int | float | Decimal, type: Type) -> tuple[Value, bool]:
    if is_float(type):
        real = round(float(number), scale(type)) if type.modifiers else float(number)
        limit = 10.0 ** min(type.modifiers[0] - scale(type), 38) if type.modifiers else 3.4e38
        if type != FLOAT8 and abs(real) >= limit:
            return real, False
        return unpack("f", pack("f", real))[0] if type.display == "float" else real, True
    if type.name == "int8":
        integer = int(number) if isinstance(number, int) else whole(number)
        return integer, type.modifiers[0] <= integer <= type.modifiers[1]
    exact = Decimal(repr(number)) if isinstance(number, float) else Decimal(number)
    precision, digits = type.modifiers
    result = rounded(exact, digits) if exact.adjusted() < 70 else exact
    return result, result.copy_abs() < 10 ** (precision - digits) and (result >= 0 or type.display == "decimal")
