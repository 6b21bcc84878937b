"""CASE, COALESCE, NULLIF, GREATEST and LEAST. A branch that a constant rules out is dropped, and so is its error."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from lesson_engine.sql import predicates
from lesson_engine.sql.bound import Bound, Frame, Value
from lesson_engine.sql.closures import derive, is_folded, lenient
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.values.forms import is_ordered

if TYPE_CHECKING:
    from lesson_engine.sql.semantics import Semantics


def unified(semantics: Semantics, operands: Sequence[Bound], construct: str) -> list[Bound]:
    """The operands, each as their common type."""
    type = semantics.common_type([operand.type for operand in operands], construct)
    results: list[Bound] = []
    for operand in operands:
        converted = semantics.convert(operand, type, "implicit")
        if converted is None:
            place = construct if construct != "CASE" else "CASE/WHEN" if results else "CASE/ELSE"
            raise SqlError("42846", f"{place} could not convert type {operand.type.display} to {type.display}")
        results.append(converted)
    return results


def case(conditions: Sequence[Bound], results: Sequence[Bound], otherwise: Bound) -> Bound:
    live: list[Bound] = []
    for condition, result in zip(conditions, results, strict=True):
        if not is_folded(condition):
            live += condition, result
        elif condition.value:
            otherwise = result
            break
    arms = [(condition.run, result.run) for condition, result in zip(live[::2], live[1::2], strict=True)]
    fallback = otherwise.run

    def run(frame: Frame) -> Value:
        for test, result in arms:
            if test(frame):
                return result(frame)
        return fallback(frame)

    return derive(otherwise.type, run, [*live, otherwise])


def _coalesce(semantics: Semantics, arguments: Sequence[Bound]) -> Bound:
    live = []
    for operand in unified(semantics, arguments, "COALESCE"):
        live.append(operand)
        if is_folded(operand) and operand.value is not None:
            break
    runs = [operand.run for operand in live]

    def run(frame: Frame) -> Value:
        for each in runs:
            if (value := each(frame)) is not None:
                return value
        return None

    return derive(live[0].type, run, live)


def _nullif(semantics: Semantics, arguments: Sequence[Bound]) -> Bound:
    """The result has the type that the equality operator gives to its left side."""
    first, second = arguments

    def build(value: Bound) -> Bound:
        equal = semantics.apply_operator("=", value, second)
        result = semantics.left_operand("=", value, second)
        return lenient(result.type, lambda kept, same: None if same else kept, [result, equal])

    return predicates.sharing(first, build)


def _extreme(construct: str) -> Callable[[Semantics, Sequence[Bound]], Bound]:
    def form(semantics: Semantics, arguments: Sequence[Bound]) -> Bound:
        operands = unified(semantics, arguments, construct)
        type = operands[0].type
        if not is_ordered(type):
            raise not_modelled(f"{construct} of {type.display}")
        choose: Callable[..., Value] = max if construct == "GREATEST" else min
        key = semantics.sort_key(type)
        return lenient(
            type, lambda *values: choose((v for v in values if v is not None), key=key, default=None), operands
        )

    return form


FORMS = {"coalesce": _coalesce, "nullif": _nullif, "greatest": _extreme("GREATEST"), "least": _extreme("LEAST")}
