"""The six comparison operators, on values that Python already orders as SQL does."""

import operator
from collections.abc import Callable

from lesson_engine.sql.bound import Value

COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
