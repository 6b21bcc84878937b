"""The six comparison operators, for every type, by way of its sort key."""

from __future__ import annotations

from lesson_engine.sql.closures import Function
from lesson_engine.sql.comparisons import COMPARISONS
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.library.table import Definitions, Typed
from lesson_engine.sql.resolution import Resolved
from lesson_engine.sql.values.forms import sort_key
from lesson_engine.sql.values.moments import midnight


def _compare(call: Resolved) -> Function:
    test, (left, right) = COMPARISONS[call.name], call.parameters
    if left.name != right.name and "date" in (left.name, right.name):
        return (lambda a, b: test(midnight(a), b)) if left.name == "date" else (lambda a, b: test(a, midnight(b)))
    shapes = [[field.name for _, field in (type.element or type).fields] for type in call.parameters]
    if shapes[0] != shapes[1] or "unknown" in shapes[0]:
        raise not_modelled("comparison of whole rows whose fields differ in type, or have none")
    try:
        key = sort_key(left)
    except SqlError:
        raise not_modelled(f"comparison of {left.display}") from None
    return test if key is None else lambda a, b: test(key(a), key(b))


DEFINITIONS: Definitions = {f"{'|'.join(COMPARISONS)} _ _": Typed(_compare)}
