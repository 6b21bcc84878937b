"""A long string costs work each time that a function or an operator takes it, or makes it."""

from lesson_engine.sql.bound import Bound, Frame, Value
from lesson_engine.sql.closures import derive, is_known

_FREE_CHARACTERS = 256
_CHARACTERS_PER_UNIT = 16


def made(bound: Bound) -> Bound:
    is_short = is_known(bound) and (not isinstance(bound.value, str) or len(bound.value) <= _FREE_CHARACTERS)
    if is_short or bound.type.category not in "SJ":
        return bound
    compute = bound.run

    def run(frame: Frame) -> Value:
        value = compute(frame)
        if isinstance(value, str) and len(value) > _FREE_CHARACTERS:
            frame.context.spend(len(value) // _CHARACTERS_PER_UNIT)
        return value

    return derive(bound.type, run, [bound])


def taken(bound: Bound) -> Bound:
    """A literal stays one, since the planner and some functions need its value."""
    return bound if bound.constant else made(bound)
