"""How a value goes into a column or a variable.

One that does not fit is an error in strict mode. Otherwise, and under IGNORE, the nearest value that does fit is stored
with a warning.
"""

from decimal import Decimal
from typing import Literal, Protocol

from lesson_engine.dialects.innodb.sql import collations, values
from lesson_engine.dialects.innodb.sql.conversions import document, fitted_moment, fitted_number
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.syntax import typed
from lesson_engine.dialects.innodb.sql.values import EXACT, HEX, ZERO_DATE, to_text
from lesson_engine.records import record
from lesson_engine.sql.bound import Value
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.types import Type
from lesson_engine.sql.values.intervals import DAY


class Writing(Protocol):
    strict: bool

    def has_mode(self, sql_mode: str) -> bool: ...
    def warn(self, warning: MysqlError, severity: Literal["WARNING", "NOTICE"] = ...) -> None: ...


def blank(type: Type) -> Value:
    """What stands in for a missing value in a NOT NULL column."""
    if type.category in "JU":
        raise not_modelled(f"the empty value of the type {type.display.upper()}")
    if type.category in "SE":
        return "\0" * type.modifiers[0] if (type.name, type.display) == ("binary", "char") else ""
    return fitted_number(0, type)[0] if type.category == "N" else ZERO_DATE if type.category == "D" else 0


@record
class Place:
    """`row` counts from 1, for messages."""

    run: Writing
    type: Type
    name: str
    row: int = 1
    charset: str = "utf8mb4"

    def stored(self, value: Value, source: Type) -> Value:
        """The value, which is not null, as it will be held."""
        type = self.type
        if type.category == "N":
            return self._number(value, source)
        if type.category in "DT":
            return self._moment(value, source) if type.category == "D" else self._time(value, source)
        if type.category == "J":
            if source.category not in "SJ":
                raise not_modelled("the wording of MySQL's error for a JSON column that is given no JSON")
            return value if source.category == "J" else values.write_json(document(value, source, parse=True))
        if type.category == "U":
            if source.category != "U" and source.name != "binary":
                raise not_modelled(f"a value of type {source.display} stored as a {type.display.upper()}")
            return to_text(value, source)
        if type.name == "binary":
            return self._text(value if source.name == "binary" else collations.to_bytes(to_text(value, source)))
        text = to_text(value, source)
        return self._label(text) if type.category == "E" else self._set(text) if type.labels else self._text(text)

    def _misfit(self, instead: Value, error: MysqlError, warning: ER | None = None) -> Value:
        if self.run.strict:
            raise error
        self.run.warn(warning(self.name, self.row) if warning else error)
        return instead

    def _truncated(self, instead: Value) -> Value:
        return self._misfit(instead, ER.WARN_DATA_TRUNCATED(self.name, self.row))

    def _incorrect(self, kind: str, text: str, code: str = "1366") -> MysqlError:
        return MysqlError(code, ER.TRUNCATED_WRONG_VALUE_FOR_FIELD(kind, text, typed(self.name), self.row).message)

    def _number(self, value: Value, source: Type) -> Value:
        type, number = self.type, value
        if source.category in "DTEJU":
            raise not_modelled(f"a value of type {source.display} stored as a number")
        if source == HEX or (source.category == "S" and type.display == "bit"):
            number = int.from_bytes(value.encode("latin-1" if source.name == "binary" else "utf-8"))
        elif source.category == "S":
            number, complete = values.read_number(value)
            if (number is None and not values.is_float(type)) or (not complete and type.name == "numeric"):
                number = self._misfit(number or 0, self._incorrect(type.display.split()[-1], value))
            elif not complete:
                number = self._truncated(number or 0)
        result, fits = fitted_number(number, type)
        if type.display == "year" and result:
            result += 2000 if 0 < result < 70 else 1900 if 0 < result < 100 else 0
            fits = 1901 <= result <= 2155
        if not fits:
            kind = ER.DATA_TOO_LONG if type.display == "bit" else ER.WARN_DATA_OUT_OF_RANGE
            return self._misfit(_nearest(result, type), kind(self.name, self.row), ER.WARN_DATA_OUT_OF_RANGE)
        if type.name == "numeric" and result != (Decimal(repr(number)) if isinstance(number, float) else number):
            self.run.warn(ER.WARN_DATA_TRUNCATED(self.name, self.row), "NOTICE")
        return result

    def _moment(self, value: Value, source: Type) -> Value:
        type, text = self.type, to_text(value, source)
        if source.category not in "DSN":
            raise not_modelled(f"a value of type {source.display} stored as a date")
        moment = value if source.category == "D" else ZERO_DATE if text == "0" else values.read_moment(text)
        if moment == ZERO_DATE and not self.run.has_mode("NO_ZERO_DATE"):
            return moment
        kind = "date" if type.name == "date" else "datetime"
        if moment in (None, ZERO_DATE) or (type.display == "timestamp" and not 0 < _unix_time(moment) < 2**31):
            warning = ER.WARN_DATA_OUT_OF_RANGE if text.strip()[:1].isdigit() else ER.WARN_DATA_TRUNCATED
            return self._misfit(ZERO_DATE, self._incorrect(kind, text, "1292"), warning)
        assert moment is not None
        if type.name == "date" and moment % DAY:
            self.run.warn(self._incorrect(kind, text, "1292"), "NOTICE")
        return fitted_moment(moment, type)

    def _time(self, value: Value, source: Type) -> Value:
        text = to_text(value, source)
        if (span := values.read_time(text)) is None:
            if not self.run.strict:
                raise not_modelled("the value that stands in for a bad TIME")
            raise self._incorrect("time", text, "1292")
        return fitted_moment(span, self.type)

    def _find(self, text: str) -> str | None:
        wanted = collations.folded(text.rstrip(" "))
        matching = [label for label in self.type.labels if collations.folded(label) == wanted]
        return text if text in matching else next(iter(matching), None)

    def _label(self, text: str) -> Value:
        if (label := self._find(text)) is not None:
            return label
        if text.isdecimal() and len(text) < 6 and 1 <= int(text) <= len(self.type.labels):
            return self.type.labels[int(text) - 1]
        return self._truncated("")

    def _set(self, text: str) -> Value:
        labels, members = self.type.labels, {self._find(part) for part in text.split(",") if text}
        if members == {None} and text.isdecimal() and len(text) < 21 and int(text) < 2 ** len(labels):
            members = {label for bit, label in enumerate(labels) if int(text) >> bit & 1}
        joined = ",".join(label for label in labels if label in members)
        return self._truncated(joined) if None in members else joined

    def _text(self, text: str) -> str:
        type, room, binary = self.type, self.type.modifiers[0], self.type.name == "binary"
        if (at := collations.first_unstorable(text, self.charset)) is not None:
            if not self.run.strict:
                raise not_modelled(f"the question marks that stand in for characters outside {self.charset}")
            rest = text[at:].encode()
            raise self._incorrect("string", printable(rest[:6]) + "..." * (len(rest) > 6))
        needed = text if binary else text.rstrip(" ")
        text = needed if type.display == "char" else text
        if len(needed.encode() if type.display == "text" and not binary else needed) > room:
            self._misfit(None, ER.DATA_TOO_LONG(self.name, self.row), ER.WARN_DATA_TRUNCATED)
        elif len(text) > room:
            self.run.warn(ER.WARN_DATA_TRUNCATED(self.name, self.row), "NOTICE")
        return text[:room].ljust(room, "\0") if binary and type.display == "char" else text[:room]


def printable(data: bytes) -> str:
    return "".join(chr(byte) if 32 <= byte < 127 else f"\\x{byte:02X}" for byte in data)


def _unix_time(moment: Value) -> Value:
    return moment // 10**6 + 946_684_800


def _nearest(number: Value, type: Type) -> Value:
    if type.name == "int8":
        return 0 if type.display == "year" else min(max(number, type.modifiers[0]), type.modifiers[1])
    if type.name != "numeric":
        raise not_modelled("the value that stands in for a float that is out of range")
    largest = EXACT.scaleb(10 ** type.modifiers[0] - 1, -values.scale(type))
    return largest if number > 0 else EXACT.minus(largest) if type.display == "decimal" else blank(type)
