"""Building bound expressions out of smaller ones, and folding constants as the planner does.

Folding can fail, as `1/0` does. The server reports that even if no row ever reaches the expression, unless a constant
condition has cut the branch away first. So a failure is kept as a constant that raises. It spreads to whatever is
built on it, and `settled` reports it once the whole expression is known.

The server does not fold what depends on a setting, such as the time zone. Here that never changes, so such a value is
computed once too, but it cuts no branch away and no error comes early because of it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NoReturn, cast

from lesson_engine.sql.bound import Bound, Compute, Frame, Value
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.types import BOOL, Type

Function = Callable[..., Value]


class _Failure:
    def __init__(self, error: SqlError) -> None:
        self.error = error

    def __call__(self, frame: Frame) -> NoReturn:
        raise self.error


class _Stable:
    def __init__(self, value: Value) -> None:
        self.value = value

    def __call__(self, frame: Frame) -> Value:
        return self.value


class _NeedsSession(Exception):
    pass


class _FoldingFrame:
    """Whatever reads the clock, or costs enough to be counted, is left until the statement runs."""

    @property
    def context(self) -> _FoldingFrame:
        return self

    def spend(self, work: int) -> None:
        if work:
            raise _NeedsSession

    def __getattr__(self, name: str) -> NoReturn:
        raise _NeedsSession


_FOLDING = cast(Frame, _FoldingFrame())


def constant(type: Type, value: Value) -> Bound:
    return Bound(type, lambda frame: value, False, True)


def retyped(bound: Bound, type: Type) -> Bound:
    return Bound(type, bound.run, bound.has_effects, bound.constant)


def is_known(bound: Bound) -> bool:
    """Whether `bound.value` gives a value."""
    return bound.constant and not isinstance(bound.run, _Failure)


def is_folded(bound: Bound) -> bool:
    """Whether the server's planner knows the value too."""
    return bound.constant and not isinstance(bound.run, (_Failure, _Stable))


def settled(bound: Bound) -> Bound:
    if isinstance(bound.run, _Failure):
        raise bound.run.error
    return bound


def derive(type: Type, run: Compute, operands: Sequence[Bound], *, immutable: bool = True) -> Bound:
    """The expression that `run` computes from the operands."""
    has_effects, foldable = False, True
    for operand in operands:
        if not operand.constant:
            foldable = False
            has_effects = has_effects or operand.has_effects
        elif isinstance(operand.run, _Failure):
            return retyped(operand, type)
        elif isinstance(operand.run, _Stable):
            immutable = False
    if foldable:
        try:
            value = run(_FOLDING)
            return constant(type, value) if immutable else Bound(type, _Stable(value), constant=True)
        except SqlError as error:
            if immutable:
                return Bound(type, _Failure(error), constant=True)
        except _NeedsSession:
            pass
    return Bound(type, run, has_effects)


def derive_strict(type: Type, run: Compute, operands: Sequence[Bound], *, immutable: bool = True) -> Bound:
    """As `derive`, for an expression that is null if any operand is."""
    constants = [operand for operand in operands if operand.constant]
    if any(is_folded(operand) and operand.value is None for operand in constants):
        return derive(type, lambda frame: None, [operand for operand in constants if not is_known(operand)])
    return derive(type, run, operands, immutable=immutable)


def strict(type: Type, function: Function, operands: Sequence[Bound], *, immutable: bool = True) -> Bound:
    """A Python function of the operands' values, which is not called if any of them is null."""
    return derive_strict(type, _strict_run(function, operands), operands, immutable=immutable)


def _strict_run(function: Function, operands: Sequence[Bound]) -> Compute:
    runs = [operand.run for operand in operands]
    if len(runs) == 1:
        only = runs[0]
        return lambda frame: None if (value := only(frame)) is None else function(value)
    if len(runs) != 2:
        return lambda frame: None if None in (values := [run(frame) for run in runs]) else function(*values)
    first, second = runs
    if is_known(operands[1]) and (fixed := operands[1].value) is not None:
        return lambda frame: None if (value := first(frame)) is None else function(value, fixed)

    def binary(frame: Frame) -> Value:
        left, right = first(frame), second(frame)
        return None if left is None or right is None else function(left, right)

    return binary


def lenient(type: Type, function: Function, operands: Sequence[Bound], *, immutable: bool = True) -> Bound:
    """A Python function of the operands' values, nulls included."""
    runs = [operand.run for operand in operands]
    return derive(type, lambda frame: function(*[run(frame) for run in runs]), operands, immutable=immutable)


def negation(operand: Bound) -> Bound:
    return strict(BOOL, lambda value: not value, [operand])


def conjunction(operands: Sequence[Bound]) -> Bound:
    return _connective(operands, decisive=False)


def disjunction(operands: Sequence[Bound]) -> Bound:
    return _connective(operands, decisive=True)


def _connective(operands: Sequence[Bound], decisive: bool) -> Bound:
    """AND or OR: the first operand with the decisive value ends it, and otherwise any null makes it null."""
    for operand in operands:
        if operand.constant and not is_known(operand):
            return retyped(operand, BOOL)
        if is_folded(operand) and operand.value == decisive:
            return constant(BOOL, decisive)
    runs = [operand.run for operand in operands]
    undecided = not decisive

    def run(frame: Frame) -> bool | None:
        result: bool | None = undecided
        for each in runs:
            value = each(frame)
            if value is None:
                result = None
            elif value == decisive:
                return decisive
        return result

    return derive(BOOL, run, operands)
