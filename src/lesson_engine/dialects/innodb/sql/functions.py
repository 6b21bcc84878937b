"""The functions and aggregates of MySQL that need no server. Each takes bound arguments and makes a bound call."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any
from uuid import UUID

from lesson_engine.dialects.innodb.sql import values
from lesson_engine.dialects.innodb.sql.conversions import (
    as_moment,
    as_number,
    as_string,
    cast,
    common_type,
    whole,
    widened,
)
from lesson_engine.dialects.innodb.sql.operators import DIVISION_DIGITS, arithmetic, compare
from lesson_engine.dialects.innodb.sql.values import BIGINT, EXACT, STRING, is_integer, scale
from lesson_engine.sql import conditionals
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import constant, is_known, strict
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.library.aggregates import Aggregate, over_values
from lesson_engine.sql.types import BOOL, FLOAT8, Type
from lesson_engine.sql.values import moments
from lesson_engine.sql.values.intervals import DAY, MICROSECONDS_IN, MONTHS_IN, SECOND, Interval
from lesson_engine.sql.values.sizes import check_size

_SPANS = {**MICROSECONDS_IN, "day": DAY, "week": 7 * DAY}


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
        key = values.COLLATIONS.get(operands[0].type.name)
        return strict(operands[0].type, lambda *found: choose(found, key=key), operands)

    return build


def _round(number: Bound, places: Bound | None = None) -> Bound:
    number, digits = as_number(number), fixed_integer(places, "the digits of ROUND") if places else 0
    if not -30 <= digits <= 30:
        raise not_modelled("ROUND to more than 30 digits")
    if number.type == FLOAT8:
        return strict(FLOAT8, lambda value: round(value * 10.0**digits, 0) / 10.0**digits, [number])
    if is_integer(number.type):
        return strict(BIGINT, lambda value: int(values.rounded(value, digits)), [number])
    type = values.decimal(max(min(digits, scale(number.type)), 0))
    return strict(type, lambda value: values.rounded(value, digits), [number])


def _to_whole(function: Callable[[Any], int]) -> Callable[[Bound], Bound]:
    return lambda number: strict(BIGINT, function, [as_number(number)])


def _concat(*parts: Bound) -> Bound:
    def joined(*texts: str) -> str:
        check_size(sum(map(len, texts)))
        return "".join(texts)

    strings = [as_string(part) for part in parts]
    return strict(common_type([STRING, *(part.type for part in strings)]), joined, strings)


def _on_text(function: Callable[[str], Value], type: Type | None = None) -> Callable[[Bound], Bound]:
    return lambda text: strict(type or as_string(text).type, function, [as_string(text)])


def _shift(sign: int) -> Callable[[Bound, Bound, Bound], Bound]:
    def build(start: Bound, amount: Bound, unit_name: Bound) -> Bound:
        unit, amount = unit_name.value, as_number(amount)
        if start.type.category == "S" or amount.type == FLOAT8:
            raise not_modelled("date arithmetic on a string; write DATE '…' or TIMESTAMP '…', and a plain number")
        start = as_moment(start)
        digits = 6 if unit == "microsecond" else min(scale(amount.type), 6) if unit == "second" else 0
        keeps_type = start.type.name == "date" and _SPANS.get(unit, DAY) >= DAY

        def shifted(moment: int, count: Value) -> int:
            if unit in MONTHS_IN:
                return moments.shift(moment, Interval(months=sign * whole(count) * MONTHS_IN[unit]))
            span = whole(count * SECOND) if unit == "second" else whole(count) * _SPANS[unit]
            return moments.checked_timestamp(moment + sign * span)

        type = start.type if keeps_type else values.datetime(max(digits, scale(start.type)))
        return strict(type, shifted, [start, amount])

    return build


def _difference(unit: Bound, start: Bound, end: Bound) -> Bound:
    if (span := _SPANS.get(unit.value)) is None:
        raise not_modelled("TIMESTAMPDIFF in months or years")
    return strict(BIGINT, lambda one, other: int(EXACT.divide(other - one, span)), [as_moment(start), as_moment(end)])


def _uuid(frame: Any) -> str:
    return str(UUID(int=frame.context.random_bits() << 64 | frame.context.random_bits(), version=1))


MANY = 1000
FUNCTIONS: dict[str, tuple[int, int, Callable[..., Bound]]] = {
    "if": (3, 3, _if),
    "nullif": (2, 2, _nullif),
    "greatest": (2, MANY, _extreme(max)),
    "least": (2, MANY, _extreme(min)),
    "abs": (1, 1, lambda number: strict(as_number(number).type, abs, [as_number(number)])),
    "mod": (2, 2, lambda one, other: arithmetic("%", one, other)),
    "round": (1, 2, _round),
    "floor": (1, 1, _to_whole(math.floor)),
    **dict.fromkeys(("ceil", "ceiling"), (1, 1, _to_whole(math.ceil))),
    "concat": (1, MANY, _concat),
    "lower": (1, 1, _on_text(str.lower)),
    "upper": (1, 1, _on_text(str.upper)),
    "length": (1, 1, _on_text(lambda text: len(text.encode()), BIGINT)),
    "char_length": (1, 1, _on_text(len, BIGINT)),
    "date": (1, 1, lambda moment: cast(moment, values.DATE)),
    "date_add": (3, 3, _shift(1)),
    "date_sub": (3, 3, _shift(-1)),
    "timestampdiff": (3, 3, _difference),
    "rand": (0, 0, lambda: Bound(FLOAT8, lambda frame: (frame.context.random_bits() >> 11) / 2**53)),
    "uuid": (0, 0, lambda: Bound(STRING, _uuid)),
}
"""The fewest and the most arguments of each function, and what builds a call of it."""

AGGREGATES = ("count", "sum", "avg", "min", "max", "group_concat")


def aggregate(name: str, arguments: Sequence[Bound]) -> Aggregate:
    if name == "count":
        return Aggregate(BIGINT, tuple(arguments), lambda rows: sum(None not in row for row in rows))
    if len(arguments) != 1:
        raise not_modelled(f"{name.upper()} with {len(arguments)} arguments")
    if name == "group_concat":
        return Aggregate(STRING, (as_string(arguments[0]),), over_values(_listed))
    if name in ("min", "max"):
        only = as_string(arguments[0]) if arguments[0].type.category == "E" else arguments[0]
        choose: Callable[..., Value] = min if name == "min" else max
        return Aggregate(only.type, (only,), over_values(lambda found: choose(found, key=values.sort_key(only.type))))
    number = as_number(arguments[0])
    if number.type == FLOAT8:
        return Aggregate(
            FLOAT8, (number,), over_values(lambda found: sum(found) / (1 if name == "sum" else len(found)))
        )
    total = Aggregate(values.decimal(scale(number.type)), (number,), over_values(_total))
    if name == "sum":
        return total
    average = over_values(lambda found: EXACT.divide(_total(found), len(found)))
    return replace(total, type=values.decimal(scale(number.type) + DIVISION_DIGITS), fold=average)


def _total(numbers: Sequence[Value]) -> Value:
    return reduce(EXACT.add, numbers, EXACT.create_decimal(0))


def _listed(texts: Sequence[str]) -> str:
    if len((joined := ",".join(texts)).encode()) > 1024:
        raise not_modelled("a GROUP_CONCAT of more than 1,024 bytes")
    return joined


def clock(name: str, now: int, arguments: Sequence[Bound]) -> Bound:
    """The time zone is always UTC."""
    if name == "unix_timestamp":
        moment = as_moment(arguments[0]) if arguments else constant(values.datetime(0), now)
        if scale(moment.type):
            raise not_modelled("UNIX_TIMESTAMP of a string, or of a time with a fraction")
        return strict(BIGINT, lambda value: (value - moments.UNIX_EPOCH) // SECOND, [moment])
    if name in ("curdate", "current_date", "utc_date"):
        return constant(values.DATE, now // DAY * DAY)
    digits = fixed_integer(arguments[0], "the precision of a time") if arguments else 0
    if not 0 <= digits <= 6:
        raise not_modelled("a time with more than six digits after the point")
    return constant(values.datetime(digits), now - now % 10 ** (6 - digits))


CLOCKS = frozenset(
    ["now", "current_timestamp", "localtime", "localtimestamp", "utc_timestamp", "sysdate", "unix_timestamp"]
) | {"curdate", "current_date", "utc_date"}
