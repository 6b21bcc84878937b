"""Conditions that are built from a dialect's operators: IN, ANY, ALL, IS DISTINCT FROM, and comparisons of rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from lesson_engine.sql import resolution
from lesson_engine.sql.bound import Bound, Frame, Task, Value, effect, evaluate
from lesson_engine.sql.closures import conjunction, derive, disjunction, is_known
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.types import BOOL, Type, array_of

if TYPE_CHECKING:
    from lesson_engine.sql.semantics import Semantics


def _variable(type: Type) -> tuple[Bound, list[Value]]:
    """An expression whose value is whatever was last put in the list."""
    cell: list[Value] = [None]
    return Bound(type, lambda frame: cell[0]), cell


def sharing(operand: Bound, build: Callable[[Bound], Bound]) -> Bound:
    """An expression that uses the operand several times, and computes it once."""
    return sharing_all([operand], lambda shared: build(*shared))


def anew(operand: Bound) -> Bound:
    """A copy whose effects happen again, as when PostgreSQL's parser writes an operand out once for each test."""

    def start(frame: Frame) -> Task[Value]:
        frame.context.spend(1)
        return evaluate(operand, frame)

    return effect(operand.type, start)


def sharing_all(operands: Sequence[Bound], build: Callable[[list[Bound]], Bound]) -> Bound:
    shared, computed = [], []
    for operand in operands:
        variable, cell = _variable(operand.type)
        as_it_is = operand.constant or operand.typed_as is not None
        shared.append(operand if as_it_is else variable)
        if not as_it_is:
            computed.append((cell, operand.run))
    built = build(shared)
    if built.constant or not computed:
        return built
    finish = built.run

    def run(frame: Frame) -> Value:
        for cell, compute in computed:
            cell[0] = compute(frame)
        return finish(frame)

    return derive(built.type, run, [*operands, built])


def in_list(semantics: Semantics, operand: Bound, items: Sequence[Bound], negated: bool) -> Bound:
    name, combine = ("<>", conjunction) if negated else ("=", disjunction)
    fixed = [item for item in items if item.constant]
    type = resolution.unifying_type([operand.type, *(item.type for item in fixed)]) if len(fixed) > 1 else None
    if type and not type.is_array and not type.fields:
        type = type.base
        fixed = [semantics.convert(item, type, "implicit") or item for item in fixed]
        failed = [item for item in fixed if item.constant and not is_known(item)]
        items = [*failed[:1], *fixed, *(item for item in items if not item.constant)]
        if all(map(is_known, items)):
            semantics.apply_operator(name, operand, fixed[0])
            return _in_set(semantics, semantics.convert(operand, type, "implicit") or operand, fixed, negated)

    def tests(left: Bound, some: Sequence[Bound]) -> Bound:
        return sharing(left, lambda shared: combine([semantics.apply_operator(name, shared, item) for item in some]))

    if not operand.has_effects:
        return tests(operand, items)
    # The constants become one array, and each other item a comparison with its own copy of the operand.
    together = [item for item in items if item.constant and len(fixed) > 1]
    groups = [together, *([item] for item in items if item not in together)]
    return combine([tests(anew(operand), group) for group in groups if group])


def _in_set(semantics: Semantics, operand: Bound, items: Sequence[Bound], negated: bool) -> Bound:
    key, compute = semantics.sort_key(operand.type), operand.run
    values = [item.value for item in items]
    members = frozenset(key(value) if key else value for value in values if value is not None)
    absent = None if None in values else negated

    def run(frame: Frame) -> bool | None:
        if (value := compute(frame)) is None:
            return None
        return not negated if (key(value) if key else value) in members else absent

    return derive(BOOL, run, [operand])


def quantified(semantics: Semantics, name: str, left: Bound, array: Bound, decisive: bool) -> Bound:
    """`left name ANY (array)` if `decisive`, and ALL otherwise."""
    if array.type.name == "unknown":
        left_type, wanted = resolution.resolve("operator", name, (left.type, array.type)).parameters
        if wanted.is_array:
            raise SqlError("42704", f"could not find array type for data type {wanted.display}")
        left = semantics.convert(left, left_type, "implicit") or left
        array = semantics.convert(array, array_of(wanted.base), "implicit") or array
    if not array.type.is_array:
        raise SqlError("42809", "op ANY/ALL (array) requires array on right side")
    if left.type.name == "unknown":
        left_type = resolution.resolve("operator", name, (left.type, array.type.item)).parameters[0]
        left = semantics.convert(left, left_type, "implicit") or left
    (subject, subject_cell), (element, cell) = _variable(left.type), _variable(array.type.item)
    test = semantics.apply_operator(name, subject, element)
    if test.type.name != "bool":
        raise SqlError("42809", "op ANY/ALL (array) requires operator to yield boolean")

    def run(frame: Frame) -> bool | None:
        subject_cell[0], items = left.run(frame), array.run(frame)
        if items is None:
            return None
        if len(items) > 16:
            frame.context.spend(len(items) // 8)
        result: bool | None = not decisive
        for cell[0] in items:
            if (outcome := test.run(frame)) == decisive:
                return decisive
            result = None if outcome is None else result
        return result

    return derive(BOOL, run, [left, array])


def is_distinct(semantics: Semantics, left: Bound, right: Bound) -> Bound:
    def build(first: Bound, second: Bound) -> Bound:
        equal = semantics.apply_operator("=", first, second)

        def run(frame: Frame) -> bool:
            nulls = (first.run(frame) is None) + (second.run(frame) is None)
            return nulls == 1 if nulls else not equal.run(frame)

        return derive(BOOL, run, [first, second, equal])

    return sharing_all([left, right], lambda shared: build(*shared))


def check_lengths(left: Sequence[Bound], right: Sequence[Bound]) -> None:
    if len(left) != len(right):
        raise SqlError("42601", "unequal number of entries in row expressions")


def compare_rows(semantics: Semantics, name: str, left: Sequence[Bound], right: Sequence[Bound]) -> Bound:
    """Rows are equal if every pair is. Their order is that of the first pair that is unequal or has a null."""
    check_lengths(left, right)
    if name not in ("=", "<>", "<", "<=", ">", ">=") or not left or any(each.type.name == "xid" for each in left):
        raise not_modelled(f"the operator {name} on rows like these")
    if name in ("=", "<>"):
        tests = [semantics.apply_operator(name, *pair) for pair in zip(left, right, strict=True)]
        return (conjunction if name == "=" else disjunction)(tests)

    def build(shared: list[Bound]) -> Bound:
        pairs = list(zip(shared[: len(left)], shared[len(left) :], strict=True))
        tests, equals = ([semantics.apply_operator(each, *pair) for pair in pairs] for each in (name, "="))

        def run(frame: Frame) -> Value:
            unequal = (test for test, equal in zip(tests, equals, strict=True) if not equal.run(frame))
            return next(unequal, tests[-1]).run(frame)

        return derive(BOOL, run, [*shared, *tests])

    return sharing_all([*left, *right], build)
