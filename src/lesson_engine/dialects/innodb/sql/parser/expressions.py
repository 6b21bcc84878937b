"""Expressions, where MySQL spells them differently.

The model knows only part of MySQL's grammar. So it gives error 1064 only at tokens that cannot go on any statement
there, which include what people bring over from PostgreSQL. Anywhere else it refuses.
"""

from dataclasses import replace
from typing import ClassVar

from lesson_engine.dialects.innodb.sql import collations
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.parser.lexer import BYTES, HINT, NATIONAL, RESERVED, Lexer, syntax_error
from lesson_engine.dialects.innodb.sql.syntax import Assign, Assignable, Bytes, Spelt, Variable, typed
from lesson_engine.sql.errors import Refusal, SqlError, not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.parser import expressions
from lesson_engine.sql.parser.changes import Changes
from lesson_engine.sql.syntax.expressions import (
    And,
    Call,
    Cast,
    Collate,
    ColumnRef,
    Constant,
    Expression,
    IsDistinct,
    Not,
    Operator,
    Or,
    Star,
    Subquery,
    TypeName,
)
from lesson_engine.sql.syntax.queries import Name, Query

CLOCK_WORDS = words(
    "current_timestamp localtime localtimestamp current_date current_time utc_timestamp utc_date utc_time"
)
_RESERVED_FUNCTIONS = CLOCK_WORDS | words("""
    if left right mod replace values database schema row_number rank dense_rank repeat char convert current_user
""")
_BRACKET_MUST_TOUCH = words("cast count curdate date_add date_sub group_concat max min now sum sysdate")
_NEVER_NEXT = words(":: ) from where returning conflict ilike isolation nulls fetch")
_UNITS = words("microsecond second minute hour day week month quarter year")
_CAST_TYPES = words("signed unsigned char binary decimal date datetime time double float json")
_INTRODUCERS = words("_utf8mb4 _utf8mb3 _utf8 _latin1 _ascii _binary")
_TRIMS = {"both": "trim", "leading": "ltrim", "trailing": "rtrim"}
_SHIFTS = {"date_add": "date_add", "adddate": "date_add", "date_sub": "date_sub", "subdate": "date_sub"}
_OWN_OPERATORS = {
    "||": expressions.OR + 1,
    "xor": expressions.OR + 2,
    "&&": expressions.AND + 1,
    **dict.fromkeys(("regexp", "rlike"), expressions.MEMBERSHIP),
    "<=>": expressions.COMPARISON,
    "|": expressions.OTHER,
    "&": expressions.OTHER + 1,
    **dict.fromkeys(("<<", ">>"), expressions.OTHER + 2),
    **dict.fromkeys(("div", "mod"), expressions.PRODUCT),
    "^": expressions.POWER,
    **dict.fromkeys(("->", "->>"), expressions.CAST),
}


class Expressions(Changes):
    lexer = Lexer
    not_names = not_labels = RESERVED
    not_functions = RESERVED - _RESERVED_FUNCTIONS
    infix: ClassVar[dict[str, int]] = {
        "or": expressions.OR,
        "and": expressions.AND,
        "is": expressions.IS,
        **dict.fromkeys(("=", "<>", "<", ">", "<=", ">="), expressions.COMPARISON),
        **dict.fromkeys(("not", "between", "in", "like"), expressions.MEMBERSHIP),
        **dict.fromkeys("+-", expressions.SUM),
        **dict.fromkeys("*/%", expressions.PRODUCT),
        "collate": expressions.COLLATE,
        **_OWN_OPERATORS,
    }
    pipes_concatenate = False
    warnings: tuple[MysqlError, ...] = ()
    """What the server says of deprecated syntax as it reads the text."""

    def rejected(self) -> SqlError:
        return syntax_error(self.text, self.token.start)

    def syntax_error(self) -> SqlError | Refusal:
        return self.rejected() if self.at_end() or self.key in _NEVER_NEXT else self.unknown()

    def unknown(self) -> Refusal:
        if self.key == HINT:
            return self.lacks("optimizer hints anywhere but after SELECT")
        return super().unknown()

    def forbid_chain(self, power: int, simple: bool = False) -> None:
        if self.infix.get(self.key) == power and self.key != "not":
            raise self.unknown()

    def at_nulls_order(self) -> bool:
        return False

    def name_from(self, parts: tuple[str, ...], position: int) -> Name:
        """Names of tables and databases, unlike all others, are case-sensitive."""
        return super().name_from(tuple(map(typed, parts)), position)

    def local(self) -> Assignable | None:
        """A variable of the stored program that is being read, if its name comes next. It hides a column's."""
        return None

    def assignable(self) -> Assignable:
        if variable := self.variable() if self.key == "@" else self.local():
            return variable
        raise ER.SP_UNDECLARED_VAR(self.name())

    def _power(self, simple: bool) -> int:
        if self.key == "not" and self.peek() in ("regexp", "rlike"):
            return expressions.MEMBERSHIP
        return expressions.ZONE if self.key == "||" and self.pipes_concatenate else super()._power(simple)

    def operation(self, left: Expression, power: int, simple: bool) -> Expression:
        key, position = self.key, self.token.start
        if key == "is" and "distinct" in (self.peek(), self.peek(2)):
            while self.key != "distinct":
                self.advance()
            raise self.rejected()
        if key == "not" and self.peek() in _OWN_OPERATORS:
            self.advance()
            return Not(self.operation(left, power, simple), position=position)
        if key in _OWN_OPERATORS:
            self.advance()
            return replace(self._own_operation(key, left, self.expression(power, simple=simple)), position=position)
        if key in ("+", "-") and self.peek() == "interval":
            self.advance()
            return Call("date_add" if key == "+" else "date_sub", (left, *self._interval()), position=position)
        node = super().operation(left, power, simple)
        match node.operand if isinstance(node, Not) else node:
            case Subquery("any" | "all", Query(limit=Constant())):
                raise ER.NOT_SUPPORTED_YET("LIMIT & IN/ALL/ANY/SOME subquery", position=position)
        return node

    def _own_operation(self, key: str, left: Expression, right: Expression) -> Expression:
        match key:
            case "<=>":
                return IsDistinct(left, right, True)
            case "||" if self.pipes_concatenate:
                return Call("concat", (left, right))
            case "||" | "&&":
                spelt = ("|| as a synonym for OR", "OR") if key == "||" else ("&&", "AND")
                self.warnings += (ER.WARN_DEPRECATED_SYNTAX(*spelt),)
                return (Or if key == "||" else And)((left, right))
            case "xor" | "regexp" | "rlike":
                return Call(key if key == "xor" else "regexp_like", (left, right))
            case "->" | "->>":
                found = Call("json_extract", (left, right))
                return found if key == "->" else Call("json_unquote", (found,))
        return Operator("%" if key == "mod" else key, left, right)

    def _interval(self) -> tuple[Expression, Expression]:
        self.expect("interval")
        return self.expression(), self._unit()

    def _unit(self) -> Constant:
        return Constant("string", self.one_of(*_UNITS))

    def primary(self) -> Expression:
        key, position, following = self.key, self.token.start, self.tokens[self.index + 1]
        if key in ("@", "@@"):
            variable = self.variable()
            return Assign(variable, self.expression()) if key == "@" and self.accept(":=") else variable
        if self.token.kind == "string":
            return Constant("string", self.strings(), position=position)
        if key == BYTES:
            return Bytes(self.advance().value, position=position)
        if key == NATIONAL or (key in _INTRODUCERS and (following.kind == "string" or following.key == BYTES)):
            return self._introduced(self.advance().key)
        if key in ("~", "!", "binary"):
            self.advance()
            operand = self.expression(expressions.SIGN)
            self.warnings += (ER.WARN_DEPRECATED_SYNTAX(*_DEPRECATED[key]),) if key != "~" else ()
            return {"~": Operator(key, None, operand), "!": Not(operand)}.get(key) or Cast(operand, TypeName(key))
        if key in ("(", "true", "false", "null", "case", "exists") or self.token.kind not in ("word", "quoted"):
            return super().primary()
        if key in ("date", "timestamp", "time") and following.kind == "string":
            self.advance()
            digits = min(len(following.value.partition(".")[2]), 6)
            type = TypeName(key.replace("timestamp", "datetime"), (digits,) if digits else ())
            return Cast(Constant("string", self.string()), type)
        self.refuse({"match": "full-text search"})
        if (following.key == "(" and key not in self.not_functions) or (following.key, self.peek(3)) == (".", "("):
            return self._function()
        if key in CLOCK_WORDS or key == "current_user":
            return Call(self.advance().key, position=position)
        return self.local() or self.column(star=True)

    def strings(self) -> str:
        """Those that stand side by side are one."""
        parts = [self.string()]
        while self.token.kind == "string":
            parts.append(self.string())
        return "".join(parts)

    def _introduced(self, introducer: str) -> Expression:
        """A literal with its character set before it."""
        data = self.advance().value if self.key == BYTES else collations.to_bytes(self.strings())
        if introducer == "_binary":
            return Cast(Bytes(data), TypeName("binary"))
        self.warnings += (ER.DEPRECATED_NATIONAL(),) if introducer == NATIONAL else ()
        return Constant("string", collations.from_bytes(data))

    def column(self, *, star: bool = False) -> Expression:
        position, parts = self.token.start, [self.name()]
        while len(parts) < 3 and self.accept("."):
            if star and self.accept("*"):
                return Star(typed(parts[-1]), position=position)
            parts.append(self.label())
        return ColumnRef(parts[-1], typed(parts[-2]) if len(parts) > 1 else None, position=position)

    def variable(self) -> Variable:
        sigil, scope = self.advance(), ""
        if sigil.key == "@@" and self.peek() == ".":
            scope = self.one_of("session", "local", "global", "persist")
            self.advance()
        name = Spelt(self.string()) if self.token.kind == "string" else self.label()
        return Variable(name, sigil.key == "@@", bool(scope), scope in ("global", "persist"), position=sigil.start)

    def _function(self) -> Expression:
        word = self.advance()
        name, position = str(word.value), word.start
        if self.accept("."):
            name = f"{typed(word.value)}.{self.label()}"
        if name in _BRACKET_MUST_TOUCH and self.token.start != word.end:
            raise not_modelled(f"a space between {name.upper()} and its bracket, and neither does MySQL", position)
        if name not in _SPECIAL_FORMS or word.kind == "quoted":
            return self.call((name,), position)
        return replace(self.enclosed(lambda: self._special_form(name)), position=position)

    def _special_form(self, name: str) -> Expression:
        """What stands in the brackets of a function that has a grammar of its own."""
        match name:
            case "cast" | "convert":
                return self._cast(self.expression())
            case "extract":
                unit = self._unit()
                self.expect("from")
                return Call(unit.text, (self.expression(),))
            case "position":
                wanted = self.expression(simple=True)
                self.expect("in")
                return Call("locate", (wanted, self.expression()))
            case "trim":
                name = _TRIMS[self.advance().key] if self.key in _TRIMS else name
                first = () if self.key == "from" else (self.expression(),)
                return Call(name, (self.expression(), *first) if self.accept("from") else first)
            case "substring" | "substr":
                arguments = self.listed(self.expression)
                for keyword in ("from", "for"):
                    arguments += (self.expression(),) if self.accept(keyword) else ()
                return Call(name, arguments)
            case "group_concat":
                distinct, parts, order_by = self.accept("distinct"), self.listed(self.expression), self.order_by()
                separator = Constant("string", self.string() if self.accept("separator") else ",")
                return Call(name, (Call("concat", parts), separator), distinct=distinct, order_by=order_by)
            case "timestampdiff" | "timestampadd":
                unit = self._unit()
                self.expect(",")
                rest = self.listed(self.expression)
                return Call(name, (unit, *rest)) if name == "timestampdiff" else Call("date_add", (*rest[::-1], unit))
        start = self.expression()
        self.expect(",")
        by = self._interval() if self.key == "interval" else (self.expression(), Constant("string", "day"))
        return Call(_SHIFTS[name], (start, *by))

    def _cast(self, operand: Expression) -> Expression:
        if self.one_of("as", ",", "using") == "using":
            return _in_charset(Cast(operand, TypeName("char")), self.label())
        kind = self.one_of(*_CAST_TYPES)
        _ = kind.endswith("signed") and (self.accept("integer") or self.accept("int"))
        cast = Cast(operand, TypeName(kind, self.bracketed(self.integer) if self.key == "(" else ()))
        self.refuse({"array": "multi-valued indexes"})
        return _in_charset(cast, self.label()) if self.accept("charset") or self.accept("character", "set") else cast


_DEPRECATED = {"!": ("!", "NOT"), "binary": ("BINARY expr", "CAST")}
_SPECIAL_FORMS = {
    *words("cast convert extract position trim substring substr group_concat timestampdiff timestampadd"),
    *_SHIFTS,
}


def _in_charset(text: Cast, charset: str) -> Expression:
    if charset == "binary":
        return Cast(text, TypeName("binary"))
    return text if charset == "utf8mb4" else Collate(text, collations.default_of(charset))
