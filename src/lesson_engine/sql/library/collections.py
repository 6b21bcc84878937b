"""Operators and functions on arrays and ranges."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from lesson_engine.sql.bound import Value
from lesson_engine.sql.closures import Function
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.library.table import Definitions, Typed
from lesson_engine.sql.resolution import Resolved
from lesson_engine.sql.types import RANGES
from lesson_engine.sql.values import forms, ranges
from lesson_engine.sql.values.ranges import EMPTY, Edge, Range
from lesson_engine.sql.values.sizes import check_size

Items = tuple[Value, ...]


def _keyed(function: Function) -> Typed:
    """A function whose first argument gives each element, null too, a key that is equal when the elements are."""

    def make(call: Resolved) -> Function:
        if call.parameters[0].item.name == "json":
            raise not_modelled("comparison of json")
        key = forms.sort_key(call.parameters[0].item)
        return partial(function, lambda item: key(item) if key and item is not None else item)

    return Typed(make)


def _contains(key: forms.Key, whole: Items, part: Items) -> bool:
    return None not in part and set(map(key, part)) <= set(map(key, whole))


def _positions(key: forms.Key, items: Items | None, wanted: Value) -> Items | None:
    return None if items is None else tuple(index for index, item in enumerate(items, 1) if key(item) == key(wanted))


def _to_string(call: Resolved) -> Function:
    def join(items: Items | None, separator: str | None, null: str | None = None) -> str | None:
        if items is None or separator is None:
            return None
        check_size(len(items) * (len(separator) + len(null or "")))
        texts = (null if item is None else forms.to_text(item, call.parameters[0].item) for item in items)
        return separator.join(text for text in texts if text is not None)

    return join


def _from_string(text: str | None, separator: str | None, null: str | None = None) -> Items | None:
    if not text:
        return None if text is None else ()
    pieces = list(text) if separator is None else text.split(separator) if separator else [text]
    return tuple(None if piece == null else piece for piece in pieces)


def _construct(call: Resolved) -> Function:
    def construct(lower: Value, upper: Value, brackets: str | None = "[)") -> Range:
        if brackets is None:
            raise SqlError("22000", "range constructor flags argument must not be null")
        if brackets not in ("[]", "[)", "(]", "()"):
            raise SqlError("42601", "invalid range bound flags", hint='Valid values are "[]", "[)", "(]", and "()".')
        return ranges.make(call.result, lower, upper, brackets)

    return construct


def _between(start: Edge, end: Edge) -> Range:
    if start > end:
        return EMPTY
    lower, upper = (edge[1] if edge[0] == 0 else None for edge in (start, end))
    return Range(lower, upper, start[2:] == (0,), end[2:] == (0,))


def _both(test: Callable[[Range, Range], bool]) -> Function:
    return lambda left, right: not left.empty and not right.empty and test(left, right)


def _range_contains(whole: Range, part: Range) -> bool:
    return part.empty or (not whole.empty and whole.start <= part.start and part.end <= whole.end)


def _holds(whole: Range, value: Value) -> bool:
    return not whole.empty and whole.start <= (0, value, 0) <= whole.end


def _overlap(left: Range, right: Range) -> bool:
    return left.start <= right.end and right.start <= left.end


def _adjacent(left: Range, right: Range) -> bool:
    return any(
        first.upper is not None and first.upper == second.lower and first.upper_inclusive != second.lower_inclusive
        for first, second in ((left, right), (right, left))
    )


def _merge(left: Range, right: Range) -> Range:
    if left.empty or right.empty:
        return right if left.empty else left
    return _between(min(right.start, left.start), max(right.end, left.end))


def _union(left: Range, right: Range) -> Range:
    if not (left.empty or right.empty or _overlap(left, right) or _adjacent(left, right)):
        raise SqlError("22000", "result of range union would not be contiguous")
    return _merge(left, right)


def _intersection(left: Range, right: Range) -> Range:
    return EMPTY if left.empty or right.empty else _between(max(left.start, right.start), min(left.end, right.end))


def _difference(left: Range, right: Range) -> Range:
    if left.empty or right.empty or not _overlap(left, right):
        return left
    if left.start < right.start and right.end < left.end:
        raise SqlError("22000", "result of range difference would not be contiguous")
    if left.start < right.start:
        return left._replace(upper=right.lower, upper_inclusive=not right.lower_inclusive)
    return (
        left._replace(lower=right.upper, lower_inclusive=not right.upper_inclusive) if right.end < left.end else EMPTY
    )


def _enum_values(call: Resolved, which: slice) -> tuple[Value, ...]:
    enum = call.parameters[0]
    return tuple(forms.from_text(label, enum) for label in enum.labels[which])


def _filled(item: Value, sizes: Items | None) -> Items:
    if not sizes or len(sizes) > 1 or sizes[0] is None or sizes[0] < 0:
        raise not_modelled("array_fill with anything but one size")
    check_size(sizes[0])
    return tuple([item] * sizes[0])


def _appended(items: Value, item: Value) -> Value:
    return (*(items or ()), item)


def _prepended(item: Value, items: Value) -> Value:
    return (item, *(items or ()))


DEFINITIONS: Definitions = {
    **dict.fromkeys(
        ("|| anycompatiblearray anycompatiblearray", "array_cat _ _"),
        lambda left, right: right if left is None else left + (right or ()),
    ),
    "|| anycompatiblearray anycompatible": _appended,
    "array_append _ _": _appended,
    "|| anycompatible anycompatiblearray": _prepended,
    "array_prepend _ _": _prepended,
    "@> anyarray anyarray": _keyed(_contains),
    "<@ anyarray anyarray": _keyed(lambda key, part, whole: _contains(key, whole, part)),
    "&& anyarray anyarray": _keyed(lambda key, left, right: bool({*map(key, left)} & {*map(key, right)} - {None})),
    "cardinality _": len,
    "array_length|array_upper _ _": lambda items, axis: len(items) if items and axis == 1 else None,
    "array_lower _ _": lambda items, axis: 1 if items and axis == 1 else None,
    "array_ndims _": lambda items: 1 if items else None,
    "array_positions _ _": _keyed(_positions),
    "array_position _ _": _keyed(lambda key, items, wanted: min(_positions(key, items, wanted) or (), default=None)),
    "array_remove _ _": _keyed(
        lambda key, items, old: items and tuple(item for item in items if key(item) != key(old))
    ),
    "array_replace _ _ _": _keyed(
        lambda key, items, old, new: items and tuple(new if key(item) == key(old) else item for item in items)
    ),
    "array_dims _": lambda items: f"[1:{len(items)}]" if items else None,
    "array_fill _ _": _filled,
    "array_reverse _": lambda items: items[::-1],
    "array_to_string ...": Typed(_to_string),
    "string_to_array ...": _from_string,
    "enum_first _": Typed(lambda call: lambda value: _enum_values(call, slice(1))[0]),
    "enum_last _": Typed(lambda call: lambda value: _enum_values(call, slice(-1, None))[0]),
    "enum_range _": Typed(lambda call: lambda value: _enum_values(call, slice(None))),
    f"{'|'.join(type.name for type in RANGES)} ...": Typed(_construct),
    "@> anyrange anyrange": _range_contains,
    "<@ anyrange anyrange": lambda part, whole: _range_contains(whole, part),
    "@> anyrange anyelement": _holds,
    "<@ anyelement anyrange": lambda value, whole: _holds(whole, value),
    "&& anyrange anyrange": _both(_overlap),
    "<< anyrange anyrange": _both(lambda left, right: left.end < right.start),
    ">> anyrange anyrange": _both(lambda left, right: left.start > right.end),
    "&< anyrange anyrange": _both(lambda left, right: left.end <= right.end),
    "&> anyrange anyrange": _both(lambda left, right: left.start >= right.start),
    "-|- anyrange anyrange": _both(_adjacent),
    "+ anyrange anyrange": _union,
    "* anyrange anyrange": _intersection,
    "- anyrange anyrange": _difference,
    "range_merge anyrange anyrange": _merge,
    "lower anyrange": lambda value: value.lower,
    "upper anyrange": lambda value: value.upper,
    "isempty anyrange": lambda value: value.empty,
    "lower_inc anyrange": lambda value: value.lower_inclusive,
    "upper_inc anyrange": lambda value: value.upper_inclusive,
    "lower_inf anyrange": lambda value: not value.empty and value.lower is None,
    "upper_inf anyrange": lambda value: not value.empty and value.upper is None,
}
