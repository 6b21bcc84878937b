"""The operands of expressions: literals, columns, brackets, CASE, arrays and subqueries."""

import re
from abc import abstractmethod

from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.parser.calls import Calls
from lesson_engine.sql.parser.type_names import INTERVAL_FIELDS, TYPE_KEYWORDS
from lesson_engine.sql.syntax.expressions import (
    Array,
    Call,
    Case,
    Cast,
    ColumnRef,
    Constant,
    Expression,
    FieldOf,
    Parameter,
    Row,
    Star,
    Subquery,
    Subscript,
    TypeName,
    When,
)
from lesson_engine.sql.syntax.queries import Query

_WHOLE_NUMBER = re.compile(r"\s*[-+]?[0-9]+\s*")
_TYPE_GOES_ON = {
    **dict.fromkeys(("char", "character", "nchar", "bit"), ("(", "varying")),
    **dict.fromkeys(("numeric", "decimal", "dec", "float", "varchar", "interval", "time", "timestamp"), ("(",)),
    "national": ("char", "character"),
    "double": ("precision",),
}


class Primaries(Calls):
    @abstractmethod
    def query(self) -> Query: ...

    def primary(self) -> Expression:
        token = self.token
        kind, position = token.kind, token.start
        if kind == "integer" or kind == "decimal" or kind == "string":
            self.advance()
            return Constant(kind, token.value, position=position)
        if kind == "word":
            return self._keyword_primary() or self.column_or_call()
        if kind == "quoted":
            return self.column_or_call()
        if kind == "parameter" and self.parameters_allowed:
            self.advance()
            return self._subscripted(Parameter(int(token.value), position=position))
        self.expect("(")
        inner = self.query_or_expression()
        if isinstance(inner, Query):
            inner = Subquery("scalar", inner, position=position)
        elif self.accept(","):
            row = Row((inner, *self.listed(self.expression)), position=position)
            self.expect(")")
            return self._overlaps(row)
        self.expect(")")
        if self.accept("."):
            inner = FieldOf(inner, None if self.accept("*") else self.label(), position=position)
        return self._subscripted(inner)

    def _keyword_primary(self) -> Expression | None:
        key, position = self.key, self.token.start
        match key:
            case "true" | "false" | "null":
                self.advance()
                return Constant("null" if key == "null" else "boolean", key, position=position)
            case "case":
                return self._case()
            case "array":
                self.advance()
                if self.key == "[":
                    return self._array(position)
                return Subquery("array", self.enclosed(self.query), position=position)
            case "exists" if self.peek() == "(":
                self.advance()
                return Subquery("exists", self.enclosed(self.query), position=position)
            case "row" if self.peek() == "(":
                return self._overlaps(self._row())
        if self.at_keyword_function():
            return self.keyword_function()
        if (key in TYPE_KEYWORDS or key == "double") and self._at_typed_literal():
            return self._typed_literal(self.element_type())
        return None

    def _at_typed_literal(self) -> bool:
        if self.key in ("time", "timestamp") and self.peek() in ("with", "without"):
            return self.peek(2) == "time"
        return self.tokens[self.index + 1].kind == "string" or self.peek() in _TYPE_GOES_ON.get(self.key, ())

    def _typed_literal(self, type: TypeName) -> Expression:
        position = self.token.start
        text = self.string()
        if type.name == "interval" and not type.modifiers and self.key in INTERVAL_FIELDS:
            if not _WHOLE_NUMBER.fullmatch(text) or self.peek() in ("to", "("):
                raise self.lacks("interval fields, except one after a whole number")
            text = f"{text} {self.advance().key}"
        return Cast(Constant("string", text, position=position), type, position=type.position)

    def column_or_call(self) -> Expression:
        first = self.token
        position = first.start
        if first.key in self.not_names and first.key not in self.not_functions:
            self.advance()
            if self.key != "(" and self.token.kind != "string":
                raise self.unexpected()
        else:
            self.name()
        parts: tuple[str, ...] = (first.value,)
        while self.accept("."):
            if len(parts) == 3:
                raise not_modelled("names that include a database", position)
            if self.accept("*"):
                if self.key in (".", "[", "(") or self.token.kind == "string":
                    raise self.unknown()
                return Star(parts[-1], position=position)
            parts += (self.label(),)
        if len(parts) > 1 or first.key not in self.not_functions:
            if self.key == "(":
                return self.call(parts, position)
            if self.token.kind == "string":
                name = self.name_from(parts, position)
                return self._typed_literal(TypeName(name.name, schema=name.schema, position=position))
        column = ColumnRef(*reversed(parts), position=position)
        if self.key != "[":
            return column
        element = self._subscripted(column)
        if self.key == "(" or self.token.kind == "string":
            raise self.unknown()
        return element

    def _subscripted(self, operand: Expression) -> Expression:
        chain = 0
        while self.key == "[":
            position = self.advance().start
            chain = self.lengthen(chain)
            lower = None if self.key == ":" else self.expression()
            is_slice = self.accept(":")
            upper = self.expression() if is_slice and self.key != "]" else None
            self.expect("]")
            operand = Subscript(operand, lower, upper, is_slice, position=position)
        if self.key != ".":
            return operand
        self.descend()
        position = self.advance().start
        if self.accept("*"):
            self.refuse(dict.fromkeys(".[", "a field or a subscript of *"))
            operand = FieldOf(operand, None, position=position)
        else:
            operand = self._subscripted(FieldOf(operand, self.label(), position=position))
        self.depth -= 1
        return operand

    def _row(self) -> Row:
        position = self.token.start
        if self.accept("row"):
            items = () if self.accept("(", ")") else self.bracketed(self.expression)
        else:
            self.expect("(")
            first = self.expression()
            self.expect(",")
            items = (first, *self.listed(self.expression))
            self.expect(")")
        return Row(items, position=position)

    def _overlaps(self, left: Row) -> Expression:
        if self.key != "overlaps":
            return left
        position = self.advance().start
        right = self._row()
        if len(left.items) != 2 or len(right.items) != 2:
            raise not_modelled("OVERLAPS on anything but two pairs", position)
        return Call("overlaps", left.items + right.items, qualified=True, position=position)

    def _array(self, position: int) -> Array:
        self.descend()
        self.expect("[")
        items: tuple[Expression, ...] = ()
        if self.key == "[":
            items = self.listed(lambda: self._array(self.token.start))
        elif self.key != "]":
            items = self.listed(self.expression)
        self.expect("]")
        self.depth -= 1
        return Array(items, position=position)

    def _case(self) -> Case:
        position = self.advance().start
        operand = None if self.key == "when" else self.expression()
        whens: list[When] = []
        while not whens or self.key == "when":
            start = self.token.start
            self.expect("when")
            condition = self.expression()
            self.expect("then")
            whens.append(When(condition, self.expression(), position=start))
        otherwise = self.expression() if self.accept("else") else None
        self.expect("end")
        return Case(operand, tuple(whens), otherwise, position=position)
