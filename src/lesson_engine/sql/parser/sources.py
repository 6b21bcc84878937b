"""The items of a FROM list: tables, functions, subqueries and joins."""

from abc import abstractmethod
from dataclasses import replace
from typing import Literal

from lesson_engine.sql.errors import Refusal, not_modelled
from lesson_engine.sql.parser.primaries import Primaries
from lesson_engine.sql.syntax.expressions import Call, Expression
from lesson_engine.sql.syntax.queries import Derived, FunctionRef, Join, Name, Query, Source, TableRef

MOST_SOURCES = 200
"""In one statement. Choosing an order for a join costs the cube of their number."""

_JOIN_KINDS: dict[str, Literal["inner", "left", "right", "full"]] = {
    "inner": "inner",
    "left": "left",
    "right": "right",
    "full": "full",
}
_JOIN_WORDS = frozenset(["join", "cross", "natural", *_JOIN_KINDS])
QUERY_CONTINUATIONS = frozenset(["union", "intersect", "except", "order", "limit", "offset", "fetch", "for"])


class Sources(Primaries):
    sources = 0

    @abstractmethod
    def query(self, first: Query | None = None) -> Query:
        """`first` is a query in brackets that was read before it was known to be the start of a longer one."""

    def at_query(self) -> bool:
        return self.key in ("select", "with", "table") or (self.key == "values" and self.peek() == "(")

    def source(self) -> Source:
        self.descend()
        source = self._single_source()
        while self.key in _JOIN_WORDS:
            self.links += 1
            source = self.join(source)
        self.depth -= 1
        return source

    def join(self, left: Source) -> Source:
        position = self.token.start
        if self.phrase("cross", "join"):
            return Join("inner", left, self._single_source(), position=position)
        natural = self.accept("natural")
        kind = _JOIN_KINDS[self.advance().key] if self.key in _JOIN_KINDS else "inner"
        if kind != "inner":
            self.accept("outer")
        self.expect("join")
        if natural:
            return Join(kind, left, self._single_source(), natural=True, position=position)
        right = self.source()
        if self.accept("using"):
            using = self.bracketed(self.name)
            self.refuse({"as": "an alias after USING"})
            return Join(kind, left, right, using=using, position=position)
        self.expect("on")
        return Join(kind, left, right, self.expression(), position=position)

    def _single_source(self) -> Source:
        position = self.token.start
        self.sources += 1
        if self.sources > MOST_SOURCES:
            raise Refusal(
                f"The statement has more than {MOST_SOURCES} items in FROM, which is the limit.", position=position
            )
        lateral = self.accept("lateral")
        if self.key == "(":
            inner = self.enclosed(self.query if lateral else self._query_or_join)
            if isinstance(inner, Query):
                return Derived(inner, *self.alias(), lateral, position=position)
            if self.key == "as" or self.at_name():
                raise self.lacks("an alias for a join")
            return inner
        if self.key == "rows" and self.peek() == "from":
            raise self.lacks("ROWS FROM")
        if lateral or self.at_function():
            return self._function_ref()
        return self.table_ref()

    def _query_or_join(self) -> Query | Source:
        if self.at_query():
            return self.query()
        inner = self.source()
        if isinstance(inner, Derived) and inner.alias is None and not inner.lateral:
            return self.query(inner.query)
        if not isinstance(inner, Join):
            raise self.unexpected()
        return inner

    def at_function(self) -> bool:
        if self.at_keyword_function():
            return True
        if self.key in self.not_names:
            return self.key not in self.not_functions
        if self.peek() == ".":
            return self.peek(3) == "("
        return self.peek() == "(" and self.at_name() and self.key not in self.not_functions

    def plain_function(self) -> Expression:
        """A call that takes no FILTER or OVER."""
        if self.at_keyword_function():
            return self.keyword_function()
        position = self.token.start
        if self.key in self.not_names and self.key not in self.not_functions:
            return self.call((self.label(),), position, windowed=False)
        if self.at_name() and self.key in self.not_functions and self.peek() != ".":
            raise self.unknown()
        parts = self.dotted()
        if self.key == "[":
            raise self.unknown()
        return self.call(parts, position, windowed=False)

    def _function_ref(self) -> FunctionRef:
        position = self.token.start
        call = self.plain_function()
        if not isinstance(call, Call):
            raise not_modelled("CAST in FROM", position)
        ordinality = self.accept("with", "ordinality")
        start = 1 if self.key == "as" else 0
        typed = self.peek(start + 1) == "(" and self.peek(start + 3) not in (",", ")") and (start or self.at_name())
        if typed or (start and self.peek() == "("):
            self.accept("as")
            alias = None if self.key == "(" else self.name()
            self.certain = False
            columns, types = zip(*self.bracketed(lambda: (self.name(), self.type_name())), strict=True)
            return FunctionRef(call, alias, columns, ordinality, types, position=position)
        return FunctionRef(call, *self.alias(), ordinality, position=position)

    def table_ref(self) -> TableRef:
        name = self.relation()
        alias, columns = self.alias()
        self.refuse({"tablesample": "TABLESAMPLE"})
        return TableRef(name, alias, columns, position=name.position)

    def relation(self) -> Name:
        if self.accept("only"):
            name = self.enclosed(self.qualified_name) if self.key == "(" else self.qualified_name()
            return replace(name, only=True)
        name = self.qualified_name()
        self.accept("*")
        return name

    def alias(self) -> tuple[str | None, tuple[str, ...]]:
        if self.accept("as") or self.at_name():
            return self.name(), self.optional_names()
        return None, ()
