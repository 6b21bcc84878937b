"""A second reading of a statement of set-up, which gets past more of it, so that less has to be kept as opaque."""

import re
from dataclasses import replace
from typing import Any

from lesson_engine.sql.errors import NotModelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.lexer import Lexer, Token
from lesson_engine.sql.parser.statements import Parser
from lesson_engine.sql.parser.type_names import INTERVAL_FIELDS
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression, Statement, TypeName, Unreadable
from lesson_engine.sql.syntax.queries import Query

_KEEPS_EXPRESSIONS = re.compile(r"(?i)(?:create|alter)\s+(?:unique\s+|unlogged\s+)?(?:table|index|domain)\b")
_AFTER_A_DEFAULT = words("not null check constraint unique primary references collate")


class _Lexer(Lexer):
    def read_prefixed(self, start: int, end: int) -> Token:
        """The text of B'01' and of N'x' is the same value, once it is stored in a column."""
        return self.read_string(start, end) if self.text[start] in "bBnN" else super().read_prefixed(start, end)


class SetUpParser(Parser):
    lexer = _Lexer

    def expression(self, *arguments: Any, **options: Any) -> Expression:
        start = self.index
        if self.depth or not _KEEPS_EXPRESSIONS.match(self.text):
            return super().expression(*arguments, **options)
        try:
            return super().expression(*arguments, **options)
        except NotModelled as refusal:
            self.depth, self.index = 0, start - 1
            self.advance()
            passed = self._pass_over(_AFTER_A_DEFAULT if options.get("simple") else frozenset())
            names = (token.value for token in passed if token.kind in ("word", "quoted"))
            return Unreadable(refusal.message, tuple(map(ColumnRef, names)), position=passed[0].start)

    def _pass_over(self, until: frozenset[str] = frozenset()) -> list[Token]:
        """At least one token, and then all up to a comma, a closing bracket or one of these words."""
        passed: list[Token] = []
        depth = 0
        while not passed or depth or not (self.key in (",", ")") or self.key in until or self.at_end()):
            if self.token.kind in ("end", "error"):
                raise self.unknown()
            depth += (self.key in ("(", "[")) - (self.key in (")", "]"))
            passed.append(self.advance())
        return passed

    def operator_class_options(self) -> None:
        self.bracketed(self._pass_over)

    def interval_fields(self, interval: TypeName) -> TypeName:
        """Fields that go down to the second cut nothing off a value."""
        if self.peek() == "to" and self.key in INTERVAL_FIELDS and self.peek(2) == "second":
            self.expect(self.key, "to")
        if not self.accept("second"):
            return super().interval_fields(interval)
        return replace(interval, modifiers=self._precision())

    def statement(self) -> Statement:
        self.certain = False
        if self.accept("alter", "type"):
            return syntax.AlterType(self.qualified_name(), self.listed(self._of_composite))
        if self.key == "select" and any(token.key == "into" for token in self.tokens):
            return self._select_into()
        return super().statement()

    def _of_composite(self) -> syntax.Alteration:
        verb = self.one_of("add", "drop", "alter")
        self.expect("attribute")
        name, action = self.name(), syntax.Alteration()
        if verb == "add":
            action = syntax.AddColumn(syntax.ColumnDefinition(name, self.type_name()))
        elif verb == "drop":
            action = syntax.DropColumn(name)
        else:
            self.accept("set", "data")
            self.expect("type")
            action = syntax.SetType(name, self.type_name())
        self.cascade()
        return action

    def _select_into(self) -> Statement:
        """It is CREATE TABLE AS, with the name in the middle of the query."""
        at = next(at for at, token in enumerate(self.tokens) if token.key == "into")
        self.index = at
        self.advance()
        temporary = self.temporary()
        self.accept("table")
        name = self.new_name(temporary)
        del self.tokens[at : self.index]
        self.index = -1
        self.advance()
        query: Query = self.query()
        return syntax.CreateTableAs(name, query)
