"""What stands between the brackets of CREATE TABLE: columns, their types, keys and constraints."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from lesson_engine.dialects.innodb.sql import values
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.parser.queries import Queries
from lesson_engine.dialects.innodb.sql.syntax import (
    AddCheck,
    AddForeignKey,
    AddIndex,
    Bytes,
    IndexKind,
    KeyPart,
    Lacking,
    PutColumn,
    typed,
)
from lesson_engine.sql.errors import NotModelled, not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.syntax.definitions import Action, Alteration, ForeignKey
from lesson_engine.sql.syntax.expressions import Call, Cast, Constant, Expression
from lesson_engine.sql.types import Type

T = TypeVar("T")

_ACTIONS: dict[str, Action] = {name: name for name in ("no action", "restrict", "cascade", "set null", "set default")}
_CONSTRAINT_WORDS = words("constraint primary unique foreign check key index fulltext spatial")
_INDEX_KINDS: dict[str, IndexKind] = {"unique": "unique", "fulltext": "fulltext", "spatial": "spatial"}
_IDLE_OPTIONS = words("comment key_block_size using type column_format storage srid engine_attribute")
"""Options of a column or an index that take one value, and bear on no lock or result."""
_SYNONYMS = {
    **{"integer": "int", "int1": "tinyint", "int2": "smallint", "int3": "mediumint", "int4": "int", "int8": "bigint"},
    **{"middleint": "mediumint", "boolean": "bool", "real": "double", "float4": "float", "float8": "double"},
    **dict.fromkeys(("dec", "numeric", "fixed"), "decimal"),
    **dict.fromkeys(("character", "nchar"), "char"),
    **dict.fromkeys(("varcharacter", "nvarchar"), "varchar"),
    "long": "mediumtext",
}
_DISPLAY_WIDTHS = {"tinyint": 3, "smallint": 5, "mediumint": 8, "int": 10, "bigint": 20}


class Columns(Queries):
    def element(self) -> list[Alteration]:
        if self.key not in _CONSTRAINT_WORDS:
            return self.column_definition()
        name = self.name() if self.accept("constraint") and self.at_name() else None
        if self.accept("check"):
            condition = self.kept_expression()
            enforced = self.accept("enforced") or not self.accept("not", "enforced")
            return [AddCheck(name, condition, enforced)]
        if self.phrase("foreign", "key"):
            index = self.name() if self.at_name() else None
            return [AddForeignKey(self._references(self.bracketed(self.name), name), name or index)]
        kind = "primary" if self.accept("primary") else self.index_kind()
        _ = self.accept("key") or self.accept("index")
        return [self.key_definition(self.name() if self.at_name() else name, kind)]

    def index_kind(self) -> IndexKind:
        return _INDEX_KINDS[self.advance().key] if self.key in _INDEX_KINDS else "plain"

    def key_definition(self, name: str | None, kind: IndexKind) -> AddIndex:
        self.index_options()
        return AddIndex(name, self.bracketed(self._key_part), kind, self.index_options())

    def index_options(self) -> bool:
        """Whether the index is visible."""
        visible = True
        while True:
            if self.key in ("visible", "invisible"):
                visible = self.advance().key == "visible"
            elif self.accept("with", "parser"):
                self.name()
            elif not self._idle_option():
                return visible

    def _idle_option(self) -> bool:
        if self.key not in _IDLE_OPTIONS:
            return False
        self.advance()
        self.accept("=")
        self.option_value()
        return True

    def option_value(self) -> str:
        if self.token.kind not in ("word", "quoted", "string", "integer"):
            raise self.unexpected()
        return self.advance().value.lower()

    def _key_part(self) -> KeyPart:
        if self.key == "(":
            return KeyPart("", expression=self.kept_expression(), descending=self.direction()[0])
        return KeyPart(self.name(), self.enclosed(self.integer) if self.key == "(" else 0, self.direction()[0])

    def attempt(self, rule: Callable[[], T]) -> T | NotModelled:
        """What the rule reads or, with the parser back where it was, the reason why the model cannot."""
        start, depth = self.index, self.depth
        try:
            return rule()
        except NotModelled as refusal:
            self.index, self.depth = start - 1, depth
            self.advance()
            return refusal

    def skip_one(self) -> None:
        """Passes a token, or a bracket and all that is in it."""
        depth = 0
        while self.token.kind not in ("end", "error"):
            depth += (self.key == "(") - (self.key == ")")
            self.advance()
            if depth <= 0:
                return
        raise self.unexpected()

    def kept_expression(self) -> Expression:
        """An expression in brackets. If the model cannot read it, that matters only once a row is written."""
        found = self.attempt(lambda: self.enclosed(self.expression))
        if not isinstance(found, NotModelled):
            return found
        self.skip_one()
        return Lacking(found.message)

    def _references(self, columns: tuple[str, ...], name: str | None) -> ForeignKey:
        self.expect("references")
        key = ForeignKey(columns, self.qualified_name(), self.optional_names(), name=name)
        _ = self.accept("match") and self.one_of("simple", "full", "partial")
        while self.accept("on"):
            deleting = self.one_of("delete", "update") == "delete"
            action = self.choice(_ACTIONS)
            key = replace(key, on_delete=action) if deleting else replace(key, on_update=action)
        return key

    def column_definition(self) -> list[Alteration]:
        name = self.name()
        constraints: list[Alteration] = []
        if self.accept("serial"):
            column = PutColumn(name, values.integer_type("bigint", True), False, auto_increment=True)
            constraints.append(AddIndex(None, (KeyPart(name),), "unique"))
        else:
            column = self.typed_column(name)
        while True:
            if changed := self._attribute(column):
                column = changed
            elif self.phrase("primary", "key") or self.accept("key"):
                constraints.append(AddIndex(None, (KeyPart(name),), "primary"))
            elif self.accept("unique", "key") or self.accept("unique"):
                constraints.append(AddIndex(None, (KeyPart(name),), "unique"))
            elif self.key in ("check", "constraint"):
                constraints += self.element()
            elif self.key == "references":
                constraints.append(AddForeignKey(self._references((name,), None)))
            else:
                return [column, *constraints]

    def _attribute(self, column: PutColumn) -> PutColumn | None:
        if self.key in ("null", "not"):
            nullable = not self.accept("not")
            self.expect("null")
            return replace(column, nullable=nullable)
        if self.accept("default"):
            return replace(column, computed_default=self.key == "(", default=self.default())
        if self.accept("auto_increment"):
            return replace(column, auto_increment=True)
        if self.phrase("on", "update"):
            return replace(column, on_update=self.default())
        if self.phrase("generated", "always", "as") or self.accept("as"):
            generated = self.kept_expression()
            return replace(column, generated=generated, stored=not self.accept("virtual") and self.accept("stored"))
        if self.key in ("visible", "invisible"):
            return replace(column, invisible=self.advance().key == "invisible")
        if self.key in ("first", "after"):
            return replace(column, after="" if self.advance().key == "first" else self.name())
        return column if self._idle_option() else self._string_attribute(column)

    def _string_attribute(self, column: PutColumn) -> PutColumn | None:
        if self.accept("collate"):
            return replace(column, collation=self.collation())
        if self.phrase("character", "set") or self.accept("charset"):
            return replace(column, charset=self.charset())
        if self.accept("binary"):
            advice = "a CHARACTER SET clause with _bin collation"
            self.warnings += (ER.WARN_DEPRECATED_SYNTAX("BINARY as attribute of a type", advice),)
            return replace(column, collation="bin")
        return None

    def charset(self) -> str:
        name = self.option_value()
        self.warnings += (ER.DEPRECATED_UTF8_ALIAS(),) if name == "utf8" else ()
        self.warnings += (ER.WARN_DEPRECATED_SYNTAX(name, "utf8mb4"),) if name == "utf8mb3" else ()
        return "utf8mb3" if name == "utf8" else name

    def collation(self) -> str:
        name = self.option_value().replace("utf8_", "utf8mb3_")
        self.warnings += (ER.DEPRECATED_UTF8MB3_COLLATION(name),) if name.startswith("utf8mb3") else ()
        return name

    def default(self) -> Expression:
        """A literal, the current time, or any expression in brackets."""
        if self.key == "(":
            return self.kept_expression()
        position = self.token.start
        match value := self.prefixed(simple=True):
            case Constant() | Bytes() | Cast(Constant() | Bytes()):
                return value
            case Call("now" | "current_timestamp" | "localtime" | "localtimestamp"):
                return value
        raise not_modelled("a default that is computed but not in brackets, and neither does MySQL", position)

    def typed_column(self, name: str) -> PutColumn:
        """A type, with its character set and collation."""
        national = self.accept("national") or self.key in ("nchar", "nvarchar")
        column = PutColumn(name, self._type(), charset="utf8mb3" if national else None)
        self.warnings += (ER.DEPRECATED_NATIONAL(),) if national else ()
        while changed := self._string_attribute(column):
            column = changed
        return column

    def _type(self) -> Type:
        if self.accept("enum"):
            return values.enum(self._labels())
        if self.accept("set"):
            return Type("text", "set", "S", labels=self._labels())
        name = _SYNONYMS.get(self.key, self.key)
        if name not in values.TYPE_WORDS and name not in values.OPAQUE_TYPES:
            raise self.rejected()
        word = self.advance()
        name = "varchar" if name == "char" and self.accept("varying") else name
        _ = (name == "double" and self.accept("precision")) or (word.key == "long" and self.accept("varchar"))
        name = "mediumblob" if word.key == "long" and self.accept("varbinary") else name
        if (name in ("varchar", "varbinary") and self.key != "(") or self.key in ("with", "without"):
            raise self.rejected()
        sizes = self.bracketed(self.integer) if self.key == "(" else ()
        signs = set()
        while self.key in ("signed", "unsigned", "zerofill"):
            signs.add(self.advance().key)
        if self.key in ("with", "without"):
            raise self.rejected()
        self.warnings += (ER.DEPRECATED_ZEROFILL(),) if "zerofill" in signs else ()
        if name in values.INTEGER_BITS:
            self.warnings += (ER.DEPRECATED_DISPLAY_WIDTH(),) if sizes else ()
            type = values.integer_type(name, bool(signs - {"signed"}))
            width = (sizes or (_DISPLAY_WIDTHS[name],)) if "zerofill" in signs else ()
            return replace(type, modifiers=type.modifiers + width)
        if (found := values.sized_type(name, sizes)) is None:
            raise not_modelled(f"{typed(word.value).upper()} of that size", word.start)
        self.warnings += (ER.DEPRECATED_FLOAT_DIGITS(),) if values.is_float(found) and found.modifiers else ()
        self.warnings += (ER.DEPRECATED_UNSIGNED_FRACTION(),) if "unsigned" in signs else ()
        return replace(found, display="unsigned decimal") if name == "decimal" and signs - {"signed"} else found

    def _labels(self) -> tuple[str, ...]:
        return tuple(label.rstrip(" ") for label in self.bracketed(self.string))
