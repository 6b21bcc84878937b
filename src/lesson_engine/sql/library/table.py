"""How the library is written down.

A table's key is one or more names, then the parameters as pg_proc has them: `"length|char_length text"`. A parameter
may also be a list of types with bars between, a group from `_GROUPS`, `_` for any one type, or `...` for the rest.
Types, strictness and volatility come from the server's own signature, so a table holds nothing but the computation.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from lesson_engine.sql.closures import Function
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.resolution import Resolved, describe
from lesson_engine.sql.signatures import Kind
from lesson_engine.sql.types import BY_NAME, Type

T = TypeVar("T")

_NAMES_WITH_BARS = ("|", "||", "?|", "-|-")
_GROUPS = {
    "int": "int2|int4|int8",
    "float": "float4|float8",
    "stamp": "timestamp|timestamptz",
    "string": "text|name|bpchar",
}


class Typed(NamedTuple):
    """A function that depends on the types of the call."""

    make: Callable[[Resolved], Function | InSession]


class InSession(NamedTuple):
    """A function whose first argument is the session's `Context`."""

    function: Function


Definition = Function | Typed | InSession
Definitions = Mapping[str, Definition]


class Table(Generic[T]):
    def __init__(self, *parts: Mapping[str, T]) -> None:
        self._parts = parts

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[list[str], T]]]:
        index: dict[str, list[tuple[list[str], T]]] = {}
        for part in self._parts:
            for key, definition in part.items():
                names, *patterns = key.split()
                for name in [names] if names in _NAMES_WITH_BARS else names.split("|"):
                    index.setdefault(name, []).append((patterns, definition))
        return index

    def find(self, call: Resolved) -> T:
        if call.name == "count" or all(map(_is_modelled, (*call.parameters, call.result))):
            for patterns, definition in self._by_name.get(call.name, ()):
                if _matches(patterns, call.signature.parameters):
                    return definition
        kind: Kind = "function" if call.name[0].isalpha() else "operator"
        raise not_modelled(f"the {kind} {describe(kind, call.name, call.parameters)}")


def _is_modelled(type: Type) -> bool:
    return _is_modelled(type.item) if type.is_array else type.name in BY_NAME or type.category in "ES"


def _matches(patterns: list[str], parameters: tuple[str, ...]) -> bool:
    if patterns[-1:] == ["..."]:
        patterns, parameters = patterns[:-1], parameters[: len(patterns) - 1]
    return len(patterns) == len(parameters) and all(
        pattern == "_" or parameter in _GROUPS.get(pattern, pattern).split("|")
        for pattern, parameter in zip(patterns, parameters, strict=True)
    )
