"""Type names, with the standard's spellings turned into the catalog's."""

from dataclasses import replace

from lesson_engine.sql.parser.cursor import Cursor
from lesson_engine.sql.syntax.expressions import TypeName

_PLAIN = {
    "int": "int4",
    "integer": "int4",
    "smallint": "int2",
    "bigint": "int8",
    "real": "float4",
    "boolean": "bool",
    "json": "json",
}
_NUMERIC = ("numeric", "decimal", "dec")
_CHARACTER = ("char", "character", "nchar", "national", "varchar")
TYPE_KEYWORDS = frozenset([*_PLAIN, *_NUMERIC, *_CHARACTER, "float", "bit", "time", "timestamp", "interval"])
INTERVAL_FIELDS = ("year", "month", "day", "hour", "minute", "second")


class TypeNames(Cursor):
    def type_name(self) -> TypeName:
        self.refuse({"setof": "SETOF"})
        element = self.element_type()
        if element.name == "interval" and not element.modifiers and self.key in INTERVAL_FIELDS:
            element = self.interval_fields(element)
        if element.name == "bpchar" and not element.modifiers and self.tokens[self.index - 1].value != "bpchar":
            element = replace(element, modifiers=(1,))
        if self.accept("array"):
            if self.accept("["):
                self.integer()
                self.expect("]")
        elif self.key == "[":
            while self.accept("["):
                if self.key != "]":
                    self.integer()
                self.expect("]")
        else:
            return element
        return replace(element, array=True)

    def interval_fields(self, interval: TypeName) -> TypeName:
        raise self.lacks("interval types with fields")

    def element_type(self) -> TypeName:
        position = self.token.start
        if self.accept("double", "precision"):
            return TypeName("float8", is_keyword=True, position=position)
        if self.key in TYPE_KEYWORDS:
            name, modifiers = self._keyword_type()
            return TypeName(name, modifiers, is_keyword=True, position=position)
        if self.key in self.not_functions:
            raise self.unexpected()
        parts = [self.label()]
        while self.accept("."):
            parts.append(self.label())
        qualified = self.name_from(tuple(parts), position)
        if qualified.name in ("geometry", "geography") and self.accept("("):  # As in geometry(Point, 4326).
            self.listed(self.advance)
            self.expect(")")
        return TypeName(qualified.name, self._modifiers(), schema=qualified.schema, position=position)

    def _keyword_type(self) -> tuple[str, tuple[int, ...]]:
        word = self.advance().key
        if word in _PLAIN:
            return _PLAIN[word], ()
        if word in _NUMERIC:
            return "numeric", self._modifiers()
        if word in _CHARACTER:
            if word == "national":
                self.one_of("char", "character")
            return "varchar" if word == "varchar" or self.accept("varying") else "bpchar", self._precision()
        if word == "bit":
            return "varbit" if self.accept("varying") else "bit", self._modifiers()
        precision = self._precision()
        if word == "float":
            if precision and not 1 <= precision[0] <= 53:
                raise self.lacks("a float of that precision")
            return "float4" if precision and precision[0] <= 24 else "float8", ()
        if word != "interval" and self.key in ("with", "without") and self.peek() == "time":
            word += "tz" if self.advance().key == "with" else ""
            self.expect("time", "zone")
        return word, precision

    def _precision(self) -> tuple[int, ...]:
        return (self.enclosed(self.integer),) if self.key == "(" else ()

    def _modifiers(self) -> tuple[int, ...]:
        return self.bracketed(self._modifier) if self.key == "(" else ()

    def _modifier(self) -> int:
        """The grammar takes any expression here, but no type that the model has takes more than an integer."""
        if self.key in (")", ",") or self.at_end():
            raise self.unexpected()
        sign = -1 if self.accept("-") else 1
        if self.token.kind != "integer":
            raise self.unknown()
        number = sign * int(self.advance().value)
        if self.key not in (")", ",") and not self.at_end():
            raise self.unknown()
        return number
