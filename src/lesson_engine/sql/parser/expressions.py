"""Operators, by precedence climbing."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal

from lesson_engine.sql.keywords import words
from lesson_engine.sql.parser.type_names import TypeNames
from lesson_engine.sql.syntax.expressions import (
    And,
    Between,
    Call,
    Cast,
    Collate,
    Constant,
    Default,
    Expression,
    InList,
    Is,
    IsDistinct,
    Not,
    Operator,
    Or,
    Quantified,
    SortKey,
    Subquery,
)
from lesson_engine.sql.syntax.queries import Query

OR, AND, NOT, IS, COMPARISON, MEMBERSHIP, OTHER, SUM, PRODUCT, POWER, ZONE, COLLATE, SIGN, CAST = range(10, 150, 10)
"""How tightly each kind of operator binds, with room between for the kinds that only another dialect has."""

_MEMBERSHIP_WORDS = ("between", "in", "like", "ilike", "similar")
_PATTERN_OPERATORS = {"like": "~~", "ilike": "~~*", "similar": "~"}
_TESTS: dict[str, Literal["null", "true", "false", "unknown"]] = {
    "null": "null",
    "true": "true",
    "false": "false",
    "unknown": "unknown",
}
_LACKING_TESTS = {"json": "IS JSON", "document": "XML"} | dict.fromkeys(
    ("normalized", "nfc", "nfd", "nfkc", "nfkd"), "IS NORMALIZED"
)
_NOT_IN_SIMPLE = frozenset(["or", "and", "not", "isnull", "notnull", "at", "collate", *_MEMBERSHIP_WORDS])
AFTER_OUTPUT = words("""
    , ) ; from into where group having window union intersect except order limit offset fetch for on returning with
""")


class Expressions(TypeNames, ABC):
    infix: ClassVar[dict[str, int]] = {
        "or": OR,
        "and": AND,
        **dict.fromkeys(("is", "isnull", "notnull"), IS),
        **dict.fromkeys(("=", "<>", "<", ">", "<=", ">="), COMPARISON),
        **dict.fromkeys(("not", *_MEMBERSHIP_WORDS), MEMBERSHIP),
        "operator": OTHER,
        **dict.fromkeys("+-", SUM),
        **dict.fromkeys("*/%", PRODUCT),
        "^": POWER,
        "at": ZONE,
        "collate": COLLATE,
        "::": CAST,
    }

    @abstractmethod
    def primary(self) -> Expression: ...

    @abstractmethod
    def query_or_expression(self) -> Query | Expression:
        """What follows an opening bracket that may hold either."""

    def expression(self, above: int = 0, *, simple: bool = False, output: bool = False) -> Expression:
        """Read operators that bind tighter than `above`.

        A `simple` expression, as after DEFAULT, stops at the words that could start the next clause. In an `output`,
        an operator word with nothing after it is the column's label.
        """
        self.descend()
        left, chain = self.prefixed(simple), 0
        while (power := self._power(simple)) > above:
            if output and self._at_bare_label():
                break
            chain = self.lengthen(chain)
            left = self.operation(left, power, simple)
        self.depth -= 1
        return left

    def _at_bare_label(self) -> bool:
        if self.token.kind != "word" or self.key in self.not_labels:
            return False
        return self.peek() in AFTER_OUTPUT or self.tokens[self.index + 1].kind == "end"

    def _power(self, simple: bool) -> int:
        power = self.infix.get(self.key)
        if power is None:
            return OTHER if self.token.kind == "operator" else 0
        if (simple and self.key in _NOT_IN_SIMPLE) or (self.key == "not" and self.peek() not in _MEMBERSHIP_WORDS):
            return 0
        return power

    def prefixed(self, simple: bool) -> Expression:
        key, position = self.key, self.token.start
        if key == "not" and not simple:
            self.advance()
            return Not(self.expression(NOT), position=position)
        if key in ("-", "+"):
            self.advance()
            operand = self.expression(SIGN, simple=simple)
            if key == "-" and isinstance(operand, Constant) and operand.kind in ("integer", "decimal"):
                negated = operand.text[1:] if operand.text.startswith("-") else f"-{operand.text}"
                return Constant(operand.kind, negated, position=position)
            return Operator(key, None, operand, position=position)
        if (self.token.kind == "operator" and key != "?") or (key == "operator" and self.peek() == "("):
            return Operator(self.operator_name(), None, self.expression(OTHER, simple=simple), position=position)
        if not simple:
            if self.accept("default"):
                return Default(position=position)
            self.refuse({"unique": "the UNIQUE predicate"})
        return self.primary()

    def operation(self, left: Expression, power: int, simple: bool) -> Expression:
        position = self.token.start
        if power in (OR, AND):
            operands = [left]
            while self.infix.get(self.key) == power:
                self.advance()
                operands.append(self.expression(power))
            return (Or if power == OR else And)(tuple(operands), position=position)
        if power == IS:
            return self._test(left, simple)
        if power == MEMBERSHIP:
            return self._membership(left)
        if self.accept("::"):
            return Cast(left, self.type_name(), position=position)
        if self.accept("collate"):
            return Collate(left, self.dotted()[-1], position=position)
        if self.accept("at"):
            if self.accept("local"):
                return Call("timezone", (left,), qualified=True, position=position)
            self.expect("time", "zone")
            return Call("timezone", (self.expression(ZONE), left), qualified=True, position=position)
        name = self.operator_name()
        if self.key in ("any", "some", "all") and not simple:
            return self._quantified(name, left, position)
        right = self.expression(power, simple=simple)
        if power == COMPARISON:
            self.forbid_chain(power, simple)
        return Operator(name, left, right, position=position)

    def forbid_chain(self, power: int, simple: bool = False) -> None:
        """These operators do not associate: a < b < c is a syntax error."""
        if self._power(simple) == power:
            raise self.unexpected()

    def operator_name(self) -> str:
        """An operator, bare or as in OPERATOR(pg_catalog.=)."""
        wrapped = self.phrase("operator", "(")
        while wrapped and self.at_name():
            if self.token.value not in ("pg_catalog", "public", "extensions"):  # Where extensions put theirs.
                raise self.unknown()
            self.advance()
            self.expect(".")
        if self.token.kind != "operator" and (self.token.kind != "symbol" or self.infix.get(self.key, CAST) == CAST):
            raise self.unexpected()
        name = self.advance().value
        if wrapped:
            self.expect(")")
        return name

    def _test(self, left: Expression, simple: bool) -> Expression:
        word = self.advance()
        if word.key != "is":
            return Is(left, "null", word.key == "notnull", position=word.start)
        negated = self.accept("not")
        if self.phrase("distinct", "from"):
            right = self.expression(IS, simple=simple)
            self.forbid_chain(IS, simple)
            return IsDistinct(left, right, negated, position=word.start)
        self.refuse(_LACKING_TESTS)
        if simple:
            raise self.unexpected()
        return Is(left, _TESTS[self.one_of(*_TESTS)], negated, position=word.start)

    def _membership(self, left: Expression) -> Expression:
        position = self.token.start
        negated = self.accept("not")
        word = self.advance().key
        if word == "in":
            return self._in(left, negated, position)
        if word == "between":
            self.refuse({"symmetric": "BETWEEN SYMMETRIC"})
            self.accept("asymmetric")
            low = self.expression(simple=True)
            self.expect("and")
            high = self.expression(MEMBERSHIP)
            self.forbid_chain(MEMBERSHIP)
            return Between(left, low, high, negated, position=position)
        name = ("!" if negated else "") + _PATTERN_OPERATORS[word]
        if word == "similar":
            self.expect("to")
        elif self.key in ("any", "some", "all"):
            return self._quantified(name, left, position)
        pattern = self.expression(MEMBERSHIP)
        escape = (self.expression(MEMBERSHIP),) if self.accept("escape") else ()
        if escape or word == "similar":
            function = "similar_to_escape" if word == "similar" else "like_escape"
            pattern = Call(function, (pattern, *escape), qualified=True, position=position)
        self.forbid_chain(MEMBERSHIP)
        return Operator(name, left, pattern, position=position)

    def _in(self, left: Expression, negated: bool, position: int) -> Expression:
        self.expect("(")
        first = self.query_or_expression()
        if isinstance(first, Query):
            self.expect(")")
            subquery = Subquery("any", first, left, "=", position=position)
            return Not(subquery, position=position) if negated else subquery
        others = self.listed(self.expression) if self.accept(",") else ()
        self.expect(")")
        return InList(left, (first, *others), negated, position=position)

    def _quantified(self, operator: str, left: Expression, position: int) -> Expression:
        quantifier: Literal["any", "all"] = "all" if self.advance().key == "all" else "any"
        right = self.enclosed(self.query_or_expression)
        if isinstance(right, Query):
            return Subquery(quantifier, right, left, operator, position=position)
        return Quantified(operator, left, quantifier, right, position=position)

    def where(self) -> Expression | None:
        return self.expression() if self.accept("where") else None

    def order_by(self) -> tuple[SortKey, ...]:
        return self.listed(self._sort_key) if self.phrase("order", "by") else ()

    def _sort_key(self) -> SortKey:
        position = self.token.start
        expression = self.expression()
        self.refuse({"using": "ORDER BY … USING"})
        return SortKey(expression, *self.direction(), position=position)

    def direction(self) -> tuple[bool, bool | None]:
        """Whether the order is descending, and whether nulls come first if that is stated."""
        descending = self.key in ("asc", "desc") and self.advance().key == "desc"
        if not self.at_nulls_order():
            return descending, None
        self.advance()
        return descending, self.advance().key == "first"
