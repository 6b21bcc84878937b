"""Conditionals, arithmetic and aggregates. Each function takes bound arguments and makes a bound call."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import ROUND_DOWN, Decimal
from functools import reduce
from typing import Any
from uuid import UUID

from lesson_engine.dialects.innodb.sql import values
from lesson_engine.dialects.innodb.sql.conversions import (
    as_number,
    as_string,
    common_type,
    document,
    fitted_number,
    widened,
)
from lesson_engine.dialects.innodb.sql.library.operators import DIVISION_DIGITS, arithmetic, compare
from lesson_engine.dialects.innodb.sql.values import BIGINT, EXACT, STRING, is_float, is_integer, scale
from lesson_engine.sql import conditionals
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import constant, is_known, lenient, strict
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.library.aggregates import Aggregate, over_values
from lesson_engine.sql.types import BOOL, FLOAT8, Type


def truth(bound: Bound) -> Bound:
    return bound if bound.type == BOOL else strict(BOOL, bool, [as_number(bound)])


def unified(operands: Sequence[Bound]) -> list[Bound]:
    type = common_type([operand.type for operand in operands])
    return [widened(operand, type) for operand in operands]


def fixed_integer(bound: Bound, what: str) -> int:
    if not (is_known(bound) and is_integer(bound.type) and bound.value is not None):
        raise not_modelled(f"anything but a whole number as {what}")
    return int(bound.value)


def _if(test: Bound, *branches: Bound) -> Bound:
    then, otherwise = unified(branches)
    return conditionals.case([truth(test)], [then], otherwise)


def _nullif(first: Bound, second: Bound) -> Bound:
    return conditionals.case([compare("=", first, second)], [constant(first.type, None)], first)


def _extreme(choose: Callable[..., Value]) -> Callable[..., Bound]:
    """Unlike PostgreSQL's, it is null if any argument is."""

    def build(*arguments: Bound) -> Bound:
        operands = unified(arguments)
        key = values.sort_key(operands[0].type) if operands[0].type.category == "S" else None
        return strict(operands[0].type, lambda *found: choose(found, key=key), operands)

    return build


def _round(number: Bound, places: Bound | None = None) -> Bound:
    number, digits = as_number(number), fixed_integer(places, "the digits of ROUND") if places else 0
    if not -30 <= digits <= 30:
        raise not_modelled("ROUND to more than 30 digits")
    if is_float(number.type):
        return strict(FLOAT8, lambda value: round(value * 10.0**digits, 0) / 10.0**digits, [number])
    if is_integer(number.type):
        return strict(BIGINT, lambda value: int(values.rounded(value, digits)), [number])
    type = values.decimal(max(min(digits, scale(number.type)), 0))
    return strict(type, lambda value: values.rounded(value, digits), [number])


def _to_whole(function: Callable[[Any], int]) -> Callable[[Bound], Bound]:
    return lambda number: strict(BIGINT, function, [as_number(number)])


def _truncate(number: Bound, places: Bound) -> Bound:
    shown, digits = _round(number, places), places.value

    def cut(value: Value) -> Value:
        exact = Decimal(str(value)).quantize(Decimal(1).scaleb(-digits), ROUND_DOWN, EXACT)
        return fitted_number(exact, shown.type)[0]

    return strict(shown.type, cut, [as_number(number)])


def _on_floats(function: Callable[..., float]) -> Callable[..., Bound]:
    def checked(*numbers: Value) -> float:
        try:
            return function(*map(float, numbers))
        except (ValueError, OverflowError):
            raise not_modelled(f"{function.__name__.upper()} of a number outside its range") from None

    return lambda *numbers: strict(FLOAT8, checked, [as_number(number) for number in numbers])


def _uuid(frame: Any) -> str:
    return str(UUID(int=frame.context.random_bits() << 64 | frame.context.random_bits(), version=1))


MANY = 1000
Library = dict[str, tuple[int, int, Callable[..., Bound]]]
FUNCTIONS: Library = {
    "if": (3, 3, _if),
    "nullif": (2, 2, _nullif),
    "greatest": (2, MANY, _extreme(max)),
    "least": (2, MANY, _extreme(min)),
    "abs": (1, 1, lambda number: strict(as_number(number).type, abs, [as_number(number)])),
    "mod": (2, 2, lambda one, other: arithmetic("%", one, other)),
    "round": (1, 2, _round),
    "floor": (1, 1, _to_whole(math.floor)),
    **dict.fromkeys(("ceil", "ceiling"), (1, 1, _to_whole(math.ceil))),
    **dict.fromkeys(("pow", "power"), (2, 2, _on_floats(math.pow))),
    **{name: (1, 1, _on_floats(getattr(math, name))) for name in ("sqrt", "exp", "log2", "log10")},
    **dict.fromkeys(("ln", "log"), (1, 1, _on_floats(math.log))),
    "pi": (0, 0, lambda: constant(Type("float8", "double", "N", (8, 6)), math.pi)),
    "sign": (1, 1, _to_whole(lambda number: (number > 0) - (number < 0))),
    "truncate": (2, 2, _truncate),
    "any_value": (1, 1, lambda value: value),
    "isnull": (1, 1, lambda value: lenient(BOOL, lambda found: found is None, [value])),
    "xor": (2, 2, lambda one, other: strict(BOOL, operator.ne, [truth(one), truth(other)])),
    "rand": (0, 0, lambda: Bound(FLOAT8, lambda frame: (frame.context.random_bits() >> 11) / 2**53)),
    "uuid": (0, 0, lambda: Bound(STRING, _uuid)),
}
"""The fewest and the most arguments of each function, and what builds a call of it."""

AGGREGATES = ("count", "sum", "avg", "min", "max", "group_concat", "json_arrayagg")


def aggregate(name: str, arguments: Sequence[Bound]) -> Aggregate:
    if name == "count":
        return Aggregate(BIGINT, tuple(arguments), lambda rows: sum(None not in row for row in rows))
    if name == "group_concat":
        text, separator = arguments
        return Aggregate(STRING, (as_string(text),), over_values(lambda texts: _listed(texts, separator.value)))
    if len(arguments) != 1:
        raise not_modelled(f"{name.upper()} with {len(arguments)} arguments")
    if name == "json_arrayagg":
        source = arguments[0].type
        return Aggregate(
            values.JSON,
            tuple(arguments),
            lambda rows: values.write_json([document(value, source) for (value,) in rows]) if rows else None,
        )
    if name in ("min", "max"):
        only = as_string(arguments[0]) if arguments[0].type.category == "E" else arguments[0]
        choose: Callable[..., Value] = min if name == "min" else max
        return Aggregate(only.type, (only,), over_values(lambda found: choose(found, key=values.sort_key(only.type))))
    number = as_number(arguments[0])
    if is_float(number.type):
        if name == "sum":
            return Aggregate(number.type, (number,), over_values(sum))
        type = arithmetic("/", number, constant(BIGINT, 1)).type
        return Aggregate(type, (number,), over_values(lambda found: sum(found) / len(found)))
    total = Aggregate(values.decimal(scale(number.type)), (number,), over_values(_total))
    if name == "sum":
        return total
    average = over_values(lambda found: EXACT.divide(_total(found), len(found)))
    return replace(total, type=values.decimal(scale(number.type) + DIVISION_DIGITS), fold=average)


def _total(numbers: Sequence[Value]) -> Value:
    return reduce(EXACT.add, numbers, EXACT.create_decimal(0))


def _listed(texts: Sequence[str], separator: str) -> str:
    if len((joined := separator.join(texts)).encode()) > 1024:
        raise not_modelled("a GROUP_CONCAT of more than 1,024 bytes")
    return joined
