"""From a resolved operator or function to a bound expression.

Work on strings, arrays and documents is counted by their size, so that a few large values cannot take for ever.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache

from lesson_engine.sql import casts, closures
from lesson_engine.sql.bound import Bound, Compute, Frame, Task, Value, effect
from lesson_engine.sql.closures import Function
from lesson_engine.sql.comparisons import COMPARISONS
from lesson_engine.sql.library import (
    arithmetic,
    binary,
    calendar,
    collections,
    comparison,
    hashes,
    jsonb,
    patterns,
    pictures,
    records,
    strings,
)
from lesson_engine.sql.library.table import Definition, InSession, Table, Typed
from lesson_engine.sql.resolution import Resolved
from lesson_engine.sql.types import BOOL, TEXT, Type
from lesson_engine.sql.values import numbers
from lesson_engine.sql.values.sizes import check_size, size

Builder = Callable[[Sequence[Bound]], Bound]

_PARTS = (comparison, arithmetic, calendar, strings, binary, patterns, pictures, hashes, collections, jsonb, records)
_SCALARS = Table[Definition](*(part.DEFINITIONS for part in _PARTS))
_RESULT_CHECKS: dict[str, Function] = {**numbers.RANGE_CHECKS, "numeric": numbers.normal}
_FREE_CHARACTERS = 256


def rate(types: Sequence[Type]) -> int:
    """How many characters of such values make one unit of work, or 0 if they are always small."""
    if any(type.is_array or type.name in ("json", "jsonb", "record") for type in types):
        return 4
    return 16 if any(type.category == "S" or type.name == "bytea" for type in types) else 0


def metered(function: Function, arguments: Sequence[Bound], rate: int, *, strict: bool, in_session: bool) -> Compute:
    runs = [argument.run for argument in arguments]

    def run(frame: Frame) -> Value:
        values = [run(frame) for run in runs]
        if strict and None in values:
            return None
        if rate and (read := sum(map(size, values))) > _FREE_CHARACTERS:
            frame.context.spend(read // rate)
        result = function(frame.context, *values) if in_session else function(*values)
        if rate and (written := size(result)) > _FREE_CHARACTERS:
            check_size(written)
            frame.context.spend(written // rate)
        return result

    return run


def _at_once(value: Value) -> Task[Value]:
    yield from ()
    return value


def _checked(function: Function, check: Function, count: int) -> Function:
    if count == 2:
        return lambda left, right: None if (result := function(left, right)) is None else check(result)
    return lambda *values: None if (result := function(*values)) is None else check(result)


def _range_test(function: Function, arguments: Sequence[Bound], position: int) -> Bound:
    """The planner knows that a constant range with no bounds holds nothing or everything, and skips the null check."""
    if closures.is_folded(arguments[position]) and not arguments[1 - position].constant:
        whole = arguments[position].value
        if whole and whole.lower is None and whole.upper is None:
            return closures.constant(BOOL, not whole.empty)
    return closures.strict(BOOL, function, arguments)


@lru_cache(maxsize=4096)
def builder(call: Resolved) -> Builder:
    """What makes the call's expression out of arguments that already have its parameters' types."""
    definition, result, flags = _SCALARS.find(call), call.result, call.signature.flags
    made = definition.make(call) if isinstance(definition, Typed) else definition
    in_session, is_strict, immutable = isinstance(made, InSession), "n" not in flags, "i" in flags
    function = made.function if isinstance(made, InSession) else made
    if not in_session and (check := _RESULT_CHECKS.get(result.name)):
        function = _checked(function, check, len(call.parameters))
    if call.name == "||" and "anynonarray" in call.signature.parameters:
        immutable = all(casts.is_immutable(type, TEXT) for type in call.parameters)
    cost = rate([*call.parameters, result])
    if call.name in COMPARISONS and call.parameters[0].category == "S":
        cost = 0
    if set(call.signature.parameters) == {"anyrange", "anyelement"}:
        return lambda arguments: _range_test(function, arguments, call.signature.parameters.index("anyrange"))
    if is_strict and not in_session and not cost:
        return lambda arguments: closures.strict(result, function, arguments, immutable=immutable)

    def build(arguments: Sequence[Bound]) -> Bound:
        run = metered(function, arguments, cost, strict=is_strict, in_session=in_session)
        if "v" in flags:
            return effect(result, lambda frame: _at_once(run(frame)))
        derive = closures.derive_strict if is_strict and "*" not in flags else closures.derive
        return derive(result, run, arguments, immutable=immutable)

    return build
