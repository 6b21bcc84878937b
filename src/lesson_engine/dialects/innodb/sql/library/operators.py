"""MySQL's arithmetic and comparisons."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from lesson_engine.dialects.innodb.sql import collations, values
from lesson_engine.dialects.innodb.sql.conversions import (
    Doubt,
    as_bytes,
    as_moment,
    as_number,
    as_string,
    as_time,
    binary,
    document,
    float_type,
    whole,
    widened,
)
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.values import (
    BIGINT,
    EXACT,
    UNSIGNED,
    has_fixed_scale,
    is_float,
    is_integer,
    is_unsigned,
    scale,
)
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import derive_strict, strict
from lesson_engine.sql.comparisons import COMPARISONS
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.library.patterns import like
from lesson_engine.sql.types import BOOL, UNKNOWN, Type

ARITHMETIC = ("+", "-", "*", "/", "%", "div")
_PLAIN = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_EXACT = {"+": EXACT.add, "-": EXACT.subtract, "*": EXACT.multiply}
DIVISION_DIGITS = 4


def collation(left: Type, right: Type) -> str:
    if "binary" in (left.name, right.name):
        return "binary"
    names = {type.name for type in (left, right) if type.category == "S" and type.display != "string"}
    names = {type.name for type in (left, right) if type.display == "collated"} or names
    if len(names) > 1 and len(exact := names & {"bin", "0900_bin"}) == 1:
        return exact.pop()
    if len(names) == 2 and "swedish_ci" in names:  # That of latin1, which is converted to the other's Unicode.
        names.remove("swedish_ci")
    if len(names) > 1:
        raise not_modelled("a comparison of strings in two collations")
    return names.pop() if names else "text"


def strings(left: Bound, right: Bound) -> tuple[str, list[Bound]]:
    """The family of collations in which two strings meet, and both of them in it."""
    family = collation(left.type, right.type)
    return family, [as_bytes(side) if family == "binary" else as_string(side) for side in (left, right)]


def _wrapped(bound: Bound) -> Bound:
    """In a list, so that JSON's null is not taken for SQL's."""
    return strict(values.JSON, lambda value: [document(value, bound.type)], [bound])


def _compare_json(name: str, left: list[Value], right: list[Value]) -> bool:
    [one], [other] = left, right
    kinds = {"number" if type(value) in (int, float, Decimal) else type(value).__name__ for value in (one, other)}
    if kinds == {"number"}:
        one, other = Decimal(str(one)), Decimal(str(other))
    if name in ("=", "<>"):
        return (len(kinds) == 1 and one == other) == (name == "=")
    if kinds not in ({"number"}, {"str"}):
        raise not_modelled("the order of JSON values that are not both numbers or both strings")
    return COMPARISONS[name](one, other)


def compare(name: str, left: Bound, right: Bound) -> Bound:
    test, kinds = COMPARISONS[name], {left.type.category, right.type.category}
    if UNKNOWN in (left.type, right.type):
        return binary(BOOL, test, left, right)
    if kinds <= {"S", "E"}:
        family, texts = strings(left, right)
        return binary(BOOL, test, *(strict(text.type, collations.key_of(family), [text]) for text in texts))
    if "J" in kinds:
        return binary(BOOL, lambda one, other: _compare_json(name, one, other), _wrapped(left), _wrapped(right))
    if "D" in kinds:
        return binary(BOOL, test, as_moment(left), as_moment(right))
    if "T" in kinds and "N" not in kinds:
        return binary(BOOL, test, as_time(left), as_time(right))
    sides = [as_number(left), as_number(right)]
    if any(is_float(side.type) for side in sides):
        type = float_type([side.type for side in sides])
        sides = [widened(side, type) for side in sides]
        if has_fixed_scale(type):
            sides = [strict(type, lambda number: round(number, scale(type)), [side]) for side in sides]
    return binary(BOOL, test, *sides)


def matches(left: Bound, right: Bound) -> Bound:
    """LIKE."""
    family, (text, pattern) = strings(left, right)
    normal = collations.for_patterns(family)

    def run(frame: Any) -> bool | None:
        one, other = text.run(frame), pattern.run(frame)
        return None if one is None or other is None else like(frame.context, normal(one), normal(other), False)

    return derive_strict(BOOL, run, [text, pattern])


def arithmetic(name: str, left: Bound, right: Bound, describe: Callable[[], str] | None = None) -> Bound:
    """`describe` gives the expression as the server prints it, for the error of a result that is out of range."""
    left, right = as_number(left), as_number(right)
    type, compute = _operation(name, left.type, right.type)
    low, high = type.modifiers if is_integer(type) else (-1e65, 1e65) if not is_float(type) else (-1.7e308, 1.7e308)

    def checked(one: Value, other: Value) -> Value:
        if name not in _PLAIN and not other:
            raise Doubt(None, ER.DIVISION_BY_ZERO())
        if low <= (result := compute(one, other)) <= high:
            return result
        if describe is None or not is_integer(type):
            raise not_modelled("a number as large as this expression makes")
        raise ER.DATA_OUT_OF_RANGE("BIGINT UNSIGNED" if is_unsigned(type) else "BIGINT", describe())

    whole_numbers = is_integer(left.type) and is_integer(right.type) and name != "/"
    return binary(type, checked, left, right, eager=whole_numbers or is_float(type))


def _operation(name: str, left: Type, right: Type) -> tuple[Type, Callable[[Value, Value], Value]]:
    integer = UNSIGNED if is_unsigned(left) or (is_unsigned(right) and name != "%") else BIGINT
    if name == "div":
        return integer, lambda one, other: int(EXACT.divide(Decimal(str(+one)), Decimal(str(+other))))
    if is_float(left) or is_float(right):
        compute = {**_PLAIN, "/": operator.truediv, "%": math.fmod}[name]
        type = float_type([left, right])
        type = replace(type, modifiers=(255, scale(type) + DIVISION_DIGITS)) if name == "/" and type.modifiers else type
        return type, lambda one, other: compute(float(one), float(other))
    if name == "/":
        type = values.decimal(scale(left) + DIVISION_DIGITS)
        return type, lambda one, other: values.rounded(EXACT.divide(one, other), scale(type))
    if is_integer(left) and is_integer(right):
        return integer, _PLAIN.get(name) or (lambda one, other: int(EXACT.remainder(one, other)))
    digits = scale(left) + scale(right) if name == "*" else max(scale(left), scale(right))
    exact = _EXACT.get(name, EXACT.remainder)
    # `plus` takes the sign off a zero.
    return values.decimal(digits), lambda one, other: EXACT.plus(exact(one, other))


BITWISE: dict[str, Callable[[int, int], int]] = {
    "|": operator.or_,
    "&": operator.and_,
    "^": operator.xor,
    "<<": lambda number, places: number << min(places, 64),
    ">>": operator.rshift,
}


def bitwise(name: str, left: Bound, right: Bound) -> Bound:
    def compute(*numbers: Value) -> int:
        return BITWISE[name](*(whole(number) % 2**64 for number in numbers)) % 2**64

    return strict(UNSIGNED, compute, [as_number(left), as_number(right)])
