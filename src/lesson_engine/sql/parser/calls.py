"""Function calls, and the functions that the standard spells with keywords between their arguments."""

from lesson_engine.sql.keywords import COLUMN_NAMES_ONLY, words
from lesson_engine.sql.parser.expressions import Expressions
from lesson_engine.sql.syntax.expressions import Call, Cast, Constant, Expression, Window, WindowFrame

_TIMES = words("current_time current_timestamp localtime localtimestamp")
VALUE_KEYWORDS = _TIMES | words("""
    current_date current_user current_role session_user system_user user current_catalog current_schema
""")
_LACKING = words("grouping normalize treat json") | {
    word for word in COLUMN_NAMES_ONLY if word.startswith(("json_", "xml"))
}
SPECIAL_FORMS = _LACKING | words("coalesce greatest least nullif extract position substring trim overlay merge_action")
_FIELDS = words("""
    century day decade dow doy epoch hour isodow isoyear julian microsecond millennium millisecond minute month quarter
    second timezone timezone_hour timezone_minute week year
""")
_TRIMS = {"both": "btrim", "leading": "ltrim", "trailing": "rtrim"}
_FRAMES = ("rows", "range", "groups")


class Calls(Expressions):
    def at_keyword_function(self) -> bool:
        if self.key in SPECIAL_FORMS:
            return self.peek() == "("
        return self.key in VALUE_KEYWORDS or self.key == "cast" or (self.key == "collation" and self.peek() == "for")

    def keyword_function(self) -> Expression:
        if self.key in _LACKING or self.key == "collation":
            raise self.lacks(f"{self.key.upper()}(…)")
        if self.key == "current_schema" and self.tokens[self.index + 1].kind == "string":
            raise self.unknown()
        word = self.advance()
        name, position = word.key, word.start
        if name == "current_schema" and self.key == "(":
            return self.call((name,), position)
        if name in VALUE_KEYWORDS:
            precision = (self.enclosed(self.integer),) if name in _TIMES and self.key == "(" else ()
            return Call(name, tuple(Constant("integer", str(digits)) for digits in precision), position=position)
        self.expect("(")
        if name == "cast":
            operand = self.expression()
            self.expect("as")
            cast = Cast(operand, self.type_name(), position=position)
            self.expect(")")
            return cast
        if name == "trim":
            name = _TRIMS[self.advance().key] if self.key in _TRIMS else "btrim"
        start = self.index
        arguments = self._special_arguments(word.key)
        qualified = word.key in ("extract", "position", "trim")
        if name in ("substring", "overlay"):
            qualified = any(token.key in ("from", "for") for token in self.tokens[start : self.index])
        self.expect(")")
        return Call(name, arguments, qualified=qualified, position=position)

    def _special_arguments(self, form: str) -> tuple[Expression, ...]:
        match form:
            case "merge_action":
                return ()
            case "nullif":
                first = self.expression()
                self.expect(",")
                return first, self.expression()
            case "extract":
                if self.token.kind not in ("string", "quoted") and self.key.removesuffix("s") not in _FIELDS:
                    raise self.unknown() if self.at_name() else self.unexpected()
                field = self.advance()
                self.expect("from")
                return Constant("string", field.value, position=field.start), self.expression()
            case "position":
                needle = self.expression(simple=True)
                self.expect("in")
                return self.expression(simple=True), needle
            case "trim":
                characters = () if self.key == "from" else self.listed(self.expression)
                if len(characters) < 2 and self.accept("from"):
                    return *self.listed(self.expression), *characters
                return characters
            case "substring" | "overlay":
                return self._string_range(form)
        return self.listed(self.expression)

    def _string_range(self, form: str) -> tuple[Expression, ...]:
        if self.key == ")":
            return ()
        certain, self.certain = self.certain, False
        arguments = self.listed(self.expression)
        if len(arguments) == 1 and form == "overlay" and self.accept("placing"):
            arguments += (self.expression(),)
            self.expect("from")
            arguments += (self.expression(),)
            arguments += (self.expression(),) if self.accept("for") else ()
        elif len(arguments) == 1 and form == "substring" and self.key in ("from", "for"):
            count = self.expression() if self.accept("for") else None
            start = self.expression() if self.accept("from") else Constant("integer", "1")
            count = self.expression() if count is None and self.accept("for") else count
            arguments += (start,) if count is None else (start, count)
        if self.key != ")":
            raise self.unexpected()
        self.certain = certain
        return arguments

    def call(self, parts: tuple[str, ...], position: int, *, windowed: bool = True) -> Call:
        """The rest of a call, from its opening bracket."""
        schema, variadic = self.name_from(parts, position).schema, False
        self.expect("(")
        star = self.accept("*")
        distinct = not star and self.accept("distinct")
        arguments: list[Expression] = []
        named: list[tuple[str, Expression]] = []
        more = not star and (distinct or self.accept("all") or self.key != ")")
        while more:
            variadic = self.accept("variadic")
            if (
                self.peek() in ("=>", ":=")
                and self.token.kind in ("word", "quoted")
                and self.key not in self.not_functions
            ):
                name = self.label()
                self.advance()
                named.append((name, self.expression()))
            elif named and self.key != ")":
                raise self.unknown()
            else:
                arguments.append(self.expression())
            more = not variadic and self.accept(",")
        order_by = self.order_by() if arguments or named else ()
        self.expect(")")
        condition = over = None
        if windowed:
            if self.token.kind == "string" and (arguments or named):
                raise self.unknown()
            self.refuse({"within": "WITHIN GROUP"})
            if self.phrase("filter", "(", "where"):
                condition = self.expression()
                self.expect(")")
            over = self.window() if self.accept("over") else None
        return Call(
            parts[-1],
            tuple(arguments),
            star,
            distinct,
            order_by,
            condition,
            over,
            tuple(named),
            parts[0] == "pg_catalog",
            schema,
            variadic,
            position=position,
        )

    def window(self) -> Window:
        position = self.token.start
        if self.at_name():
            return Window(name=self.name(), position=position)
        self.expect("(")
        name = self.name() if self.at_name() and self.key not in ("partition", *_FRAMES) else ""
        partition_by = self.listed(self.expression) if self.phrase("partition", "by") else ()
        order_by = self.order_by()
        frame = self._frame() if self.key in _FRAMES else None
        self.expect(")")
        return Window(partition_by, order_by, frame, name, position=position)

    def _frame(self) -> WindowFrame:
        self.refuse({"groups": "window frames by GROUPS"})
        by_rows, has_both = self.advance().key == "rows", self.accept("between")
        start = self._frame_end("preceding")
        if has_both:
            self.expect("and")
        end = self._frame_end("following") if has_both else 0
        is_backward = start is not None and end is not None and start > end
        if self.key == "exclude" or is_backward or (not by_rows and (start or end)):
            raise self.lacks("this window frame")
        return WindowFrame(by_rows, start, end)

    def _frame_end(self, unbounded: str) -> int | None:
        if self.accept("unbounded", unbounded):
            return None
        if self.accept("current", "row"):
            return 0
        if self.token.kind != "integer" or not self.token.value.isdecimal() or len(self.token.value) > 9:
            raise self.lacks("this window frame")
        distance = int(self.advance().value)
        return distance if self.one_of("preceding", "following") == "following" else -distance
