"""As much of the extension hstore as audit triggers use: a row as pairs, and what changed between two."""

from collections.abc import Sequence

from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import Function, derive, lenient
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.library import calls
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.types import BOOL, TEXT, UNKNOWN, Type, array_of, opaque_type
from lesson_engine.sql.values import forms
from lesson_engine.sql.values.hstores import parse, to_text

HSTORE = opaque_type("hstore")
_TEXTS = array_of(TEXT)


def _without_keys(text: str, keys: Sequence[str | None]) -> str:
    unwanted = set(keys)
    return to_text({key: value for key, value in parse(text).items() if key not in unwanted})


def _without_pairs(text: str, other: str) -> str:
    return to_text(dict(parse(text).items() - parse(other).items()))


_OPERATORS: dict[str, list[tuple[Type, Type, Function]]] = {
    "-": [
        (HSTORE, HSTORE, _without_pairs),
        (TEXT, HSTORE, lambda text, key: _without_keys(text, [key])),
        (_TEXTS, HSTORE, _without_keys),
    ],
    "||": [(HSTORE, HSTORE, lambda text, other: to_text(parse(text) | parse(other)))],
    "->": [(TEXT, TEXT, lambda text, key: parse(text).get(key))],
    "?": [(TEXT, BOOL, lambda text, key: key in parse(text))],
    "@>": [(HSTORE, BOOL, lambda text, other: parse(text).items() >= parse(other).items())],
    "=": [(HSTORE, BOOL, lambda text, other: text == other)],
    "<>": [(HSTORE, BOOL, lambda text, other: text != other)],
}
"""The right operand, the result and the computation. A bare literal on the right is taken for the first."""


def operator(name: str, left: Bound, right: Bound) -> Bound | None:
    """With an hstore on the left. None if the model lacks it."""
    for wanted, result, compute in _OPERATORS.get(name, ()):
        if right.type.name in (wanted.name, "unknown") or (wanted == TEXT and right.type.category == "S"):
            operands = [left, _as(right, wanted)]
            run = calls.metered(compute, operands, calls.rate([_TEXTS]), strict=True, in_session=False)
            return derive(result, run, operands)
    return None


def constructor(arguments: Sequence[Bound]) -> Bound:
    """`hstore(row)`, `hstore(key, value)`, or `hstore('…')`, which is a cast."""
    match arguments:
        case [row] if row.type.fields:
            return lenient(HSTORE, lambda values: _of_row(values, row.type), arguments)
        case [literal] if literal.type == UNKNOWN:
            return _as(literal, HSTORE)
        case [_, _] if all(argument.type.category in "SX" for argument in arguments):
            texts = [_as(argument, TEXT) for argument in arguments]
            return lenient(HSTORE, lambda key, value: None if key is None else to_text({key: value}), texts)
    raise not_modelled("hstore() with these arguments")


def _of_row(values: Sequence[Value] | None, type: Type) -> str:
    """A null row still has its keys."""
    fields = zip(type.fields, values or [None] * len(type.fields), strict=True)
    return to_text({name: None if value is None else forms.to_text(value, kind) for (name, kind), value in fields})


def _as(bound: Bound, type: Type) -> Bound:
    converted = POSTGRES.convert(bound, type, "implicit")
    assert converted is not None, "the caller has looked at its type"
    return converted
