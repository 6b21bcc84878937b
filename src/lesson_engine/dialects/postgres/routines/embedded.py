"""SQL inside a routine, and the names of the variables that it may use.

A variable reaches a statement as a parameter, so the statement is planned once for all the values that it meets.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from lesson_engine.dialects.postgres.system.functions import ACTING
from lesson_engine.executor.plan import Precedence
from lesson_engine.sql.errors import NotModelled, SqlError, not_modelled
from lesson_engine.sql.parser.statements import Parser
from lesson_engine.sql.syntax.definitions import Unread
from lesson_engine.sql.syntax.expressions import (
    Call,
    ColumnRef,
    Constant,
    CurrentOf,
    Expression,
    Is,
    Node,
    Operator,
    Parameter,
    Quantified,
    Star,
    Statement,
    Subquery,
    Subscript,
    walk,
)
from lesson_engine.sql.syntax.queries import Query, TableRef

_DEFINES = re.compile(r"(?i)(?:create|alter|drop|grant|revoke|comment)\b")
_IGNORE_BOUNDS = ("array_length", "cardinality", "unnest", "array_to_string", "to_json", "to_jsonb")


@dataclass(frozen=True, slots=True, eq=False)
class Namespace:
    """The variables that one block has declared so far, by number. The outermost has the routine's name as `label`."""

    label: str
    numbers: Mapping[str, int] = field(default_factory=dict)
    outer: Namespace | None = None
    precedence: Precedence = "error"
    is_loop: bool = False

    def declaring(self, name: str, number: int) -> Namespace:
        return replace(self, numbers={**self.numbers, name: number})

    def inner(self, label: str, *, is_loop: bool = False) -> Namespace:
        return Namespace(label, {}, self, self.precedence, is_loop)

    def chain(self) -> list[Namespace]:
        return [self, *(self.outer.chain() if self.outer else ())]

    def candidates(self, parts: Sequence[str]) -> list[tuple[int, Sequence[str]]]:
        """Each variable that a dotted name could start with, the nearest first, and the fields left to follow."""
        found = []
        for block in self.chain():
            if parts[0] in block.numbers:
                found.append((block.numbers[parts[0]], parts[1:]))
            if len(parts) > 1 and parts[0] == block.label and parts[1] in block.numbers:
                found.append((block.numbers[parts[1]], parts[2:]))
        return found


def parts_of(node: ColumnRef | Star | CurrentOf) -> list[str]:
    match node:
        case ColumnRef(name, table, schema):
            return [part for part in (schema, table, name) if part]
        case Star(table):
            return [table or "", "*"]
    return [node.cursor]


class _BodyParser(Parser):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.texts: list[tuple[int, str]] = []

    def statement(self) -> Statement:
        self.parameters_allowed, start = True, self.token.start
        try:
            statement = super().statement()
            if not self.at_end():
                raise self.unexpected()
        except NotModelled as refusal:
            if not _DEFINES.match(self.text, start) or self.tokens[-1].kind == "error":
                raise
            while not self.at_end():
                self.advance()
            statement = Unread(self.text[start : self.token.start], refusal.message)
        self.texts.append((self.text.count("\n", 0, start) + 1, self.text[start : self.tokens[self.index - 1].end]))
        return statement


@lru_cache(maxsize=1024)
def statements_of(text: str) -> tuple[tuple[Statement, int, str], ...]:
    """Each statement of the text, with its line and its own text."""
    parser = _BodyParser(text)
    return tuple((statement, *place) for statement, place in zip(parser.statements(), parser.texts, strict=True))


class Embedded:
    """One statement of a body, where an expression is a SELECT of it. `shown` is how its author wrote it.

    It is parsed when it is first needed, so SQL that the model lacks is refused only if the routine gets that far.
    """

    def __init__(self, text: str, namespace: Namespace, line: int, shown: str, *, is_expression: bool = False) -> None:
        self.text, self.namespace, self.line, self.shown = text, namespace, line, shown
        self.is_expression = is_expression
        self.reads_elements = False
        """It is the array of a FOREACH, which does not care where that starts."""

    @cached_property
    def statement(self) -> Statement:
        if len(statements := statements_of(self.text)) != 1:
            raise not_modelled("a semicolon in this place")
        if "tg_argv" in self.text.lower() and "tg_argv" in self.namespace.chain()[-1].numbers:
            statement: Statement = _from_zero(statements[0][0], self.reads_elements)
            return statement
        return statements[0][0]

    @cached_property
    def shown_if_it_acts(self) -> str:
        """Empty for a mere computation, which touches no table and takes no lock."""
        parts = walk(self.statement)
        acts = any(isinstance(node, TableRef) or (isinstance(node, Call) and node.name in ACTING) for node in parts)
        is_perform = not self.is_expression and self.shown[:7].lower() == "perform"
        return self.shown if acts or is_perform or not isinstance(self.statement, Query) else ""

    @cached_property
    def context(self) -> str | None:
        """Its line in an error's CONTEXT. The server computes a simple expression with none."""
        if not self.is_expression:
            return f'SQL statement "{self.text}"'
        return None if any(isinstance(node, Subquery | TableRef) for node in walk(self.statement)) else ""

    @cached_property
    def used(self) -> tuple[int, ...]:
        """The variables that it may read. Its plan depends on the types of these alone."""
        numbers: set[int] = set()
        for node in walk(self.statement):
            if isinstance(node, Parameter):
                if f"${node.number}" not in self.namespace.chain()[-1].numbers:
                    raise SqlError("42P02", f"there is no parameter ${node.number}")
                numbers.add(node.number - 1)
            elif isinstance(node, ColumnRef | Star | CurrentOf):
                numbers.update(number for number, _ in self.namespace.candidates(parts_of(node)))
        return tuple(sorted(numbers))


def _from_zero(node: Any, any_bounds: bool = False) -> Any:
    """TG_ARGV starts at 0, and the model's arrays at 1. So its subscripts are shifted, and it may not be passed on."""
    arguments, one = ColumnRef("tg_argv"), Constant("integer", "1")
    match node:
        case Subscript(operand, Expression() as index, None, False) if operand == arguments:
            return replace(node, lower=Operator("+", _from_zero(index), one))
        case Call("array_lower" | "array_upper", (operand, _)) if operand == arguments:
            return Operator("-", node, one)
        case ColumnRef() if node == arguments and not any_bounds:
            raise not_modelled("TG_ARGV as a whole in this place, since it starts at 0")
        case tuple():
            return tuple(_from_zero(part, any_bounds) for part in node)
        case Node():
            any_bounds = (
                any_bounds
                or isinstance(node, Quantified | Is)
                or (isinstance(node, Call) and node.name in _IGNORE_BOUNDS)
            )
            names: tuple[str, ...] = node.__match_args__
            return replace(node, **{name: _from_zero(getattr(node, name), any_bounds) for name in names})
    return node
