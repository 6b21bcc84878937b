"""MySQL's types: how their values print and compare.

Integers are ints, with their range as the type's modifiers. A DECIMAL may hold more digits than its scale shows, as
an average does. Dates and times are microseconds since 2000-01-01. A TIME is microseconds too.
"""

import json
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal
from itertools import accumulate

from lesson_engine.dialects.innodb.sql import collations
from lesson_engine.sql.bound import Value
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.types import FLOAT8, Type
from lesson_engine.sql.values import moments
from lesson_engine.sql.values.intervals import DAY, SECOND

EXACT = Context(prec=300, rounding=ROUND_HALF_UP)
INTEGER_BITS = {"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}
_LONG_BYTES = {"tiny": 2**8 - 1, "": 2**16 - 1, "medium": 2**24 - 1, "long": 2**32 - 1}
OPAQUE_TYPES = words("""
    geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection geomcollection vector
""")
"""A column of one of these stores and returns what it is given, and nothing can be computed from it."""
TYPE_WORDS = frozenset([*INTEGER_BITS, *(size + kind for size in _LONG_BYTES for kind in ("text", "blob"))]) | words(
    "bool decimal float double char varchar binary varbinary bit date datetime timestamp time year json"
)
ZERO_DATE = -1_000_000 * DAY
"""0000-00-00, which comes before every date."""


def integer_type(name: str, unsigned: bool = False) -> Type:
    size = 2 ** INTEGER_BITS[name]
    return Type("int8", "integer", "N", (0, size - 1) if unsigned else (-size // 2, size // 2 - 1))


def decimal(scale: int, precision: int = 65) -> Type:
    return Type("numeric", "decimal", "N", (precision, min(scale, 30)))


def datetime(digits: int, display: str = "datetime") -> Type:
    return Type("timestamp", display, "D", (digits,))


def enum(labels: tuple[str, ...]) -> Type:
    return Type(f"enum{labels}", "enum", "E", labels=labels)


BIGINT, UNSIGNED = integer_type("bigint"), integer_type("bigint", True)
DATE = Type("date", "date", "D", (0,))
JSON = Type("json", "json", "J")
"""A document is held as the text that the server prints."""
STRING = Type("text", "string", "S")
"""A literal or a computed string. Against a column it takes the column's collation."""


BYTES = Type("binary", "string", "S")
HEX = Type("binary", "hex", "S")
"""A literal such as 0x1F or b'1', which is a string of bytes unless it is used as a number."""


def time(digits: int) -> Type:
    return Type("time", "time", "T", (digits,))


def sized_type(word: str, sizes: tuple[int, ...]) -> Type | None:
    match word, sizes:
        case "bool", ():
            return integer_type("tinyint")
        case "decimal", (() | (_,) | (_, _)):
            precision, scale = (*sizes, 0, 0)[:2]
            return decimal(scale, precision or 10) if scale <= min(precision or 10, 30) and precision <= 65 else None
        case "float", (bits,):
            return sized_type("float" if bits <= 24 else "double", ())
        case "double" | "float", (() | (_, _)):
            return FLOAT8 if (word, sizes) == ("double", ()) else Type("float8", word, "N", sizes)
        case "bit", (() | (_,)) if sum(sizes) <= 64:
            return Type("int8", "bit", "N", (0, 2 ** (sum(sizes) or 1) - 1))
        case "year", (() | (4,)):
            return Type("int8", "year", "N", (0, 2155))
        case "char" | "binary", (() | (_,)) if sum(sizes) < 256:
            return Type("text" if word == "char" else "binary", "char", "S", sizes or (1,))
        case "varchar" | "varbinary", (length,) if length < 2**16:
            return Type("text" if word == "varchar" else "binary", "varchar", "S", sizes)
        case "text" | "blob", (length,):
            size = next(name for name, room in _LONG_BYTES.items() if room >= length * (4 if word == "text" else 1))
            return sized_type(size + word, ())
        case _, () if word.endswith(("text", "blob")):
            return Type("text" if word.endswith("text") else "binary", "text", "S", (_LONG_BYTES[word[:-4]],))
        case "date" | "json", ():
            return DATE if word == "date" else JSON
        case "datetime" | "timestamp" | "time", (() | (_,)) if sum(sizes) <= 6:
            return time(sum(sizes)) if word == "time" else datetime(sum(sizes), word)
    return Type(word, word, "U") if word in OPAQUE_TYPES else None


def is_float(type: Type) -> bool:
    return type.name == "float8"


def has_fixed_scale(type: Type) -> bool:
    """Of the floats, only such as DOUBLE(8, 2) do."""
    return not is_float(type) or bool(type.modifiers)


def is_integer(type: Type) -> bool:
    return type.name in ("int8", "bool")


def is_unsigned(type: Type) -> bool:
    return type.name == "int8" and type.modifiers[:1] == (0,)


def scale(type: Type) -> int:
    """The digits that a number or a time shows after its point."""
    return type.modifiers[-1] if type.name in ("numeric", "timestamp", "time", "float8") and type.modifiers else 0


def key_bytes(type: Type) -> int:
    """Of any type but a string, whose size depends on its character set."""
    if type.name == "int8":
        return (type.modifiers[1] - type.modifiers[0]).bit_length() // 8 or 1
    if type.name == "numeric":
        return type.modifiers[0] * 4 // 9 + 1
    return {"date": 3, "timestamp": 4, "datetime": 5, "time": 3, "float": 4, "enum": 1}.get(type.display, 8) + (
        scale(type) + 1
    ) // 2


def rounded(number: int | Decimal, digits: int) -> Decimal:
    return EXACT.plus(EXACT.quantize(Decimal(number), Decimal(1).scaleb(-digits)))


def to_text(value: Value, type: Type) -> str:
    """As a client is sent it. Bytes that are not UTF-8 show as the replacement character."""
    match type.name:
        case "int8" if type.display == "bit":
            return int(value).to_bytes((type.modifiers[1].bit_length() + 7) // 8).decode(errors="replace")
        case "int8" if type.display == "year" or type.modifiers[2:]:
            return str(value).zfill(type.modifiers[2] if type.modifiers[2:] else 4)
        case "int8" | "bool":
            return str(int(value))
        case "numeric":
            return format(rounded(value, scale(type)), "f")
        case "float8" if type.modifiers:
            return f"{value:.{scale(type)}f}"
        case "float8":
            number = Decimal(f"{value:.6g}" if type.display == "float" else repr(value)).normalize()
            return format(number, "f") if -16 < number.adjusted() < 15 else format(number, "e").replace("e+", "e")
        case "date":
            return "0000-00-00" if value == ZERO_DATE else moments.format_date(value // DAY)
        case "timestamp":
            return f"{to_text(value // DAY * DAY, DATE)} {to_text(value % DAY, time(scale(type)))}"
        case "time":
            minutes, seconds = divmod(abs(value) // SECOND, 60)
            fraction = f".{abs(value) % SECOND:06}"[: scale(type) + 1].rstrip(".")
            return f"{'-' * (value < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}{fraction}"
        case "binary":
            return collations.from_bytes(value)
    return str(value)


_CLOCK = r"(\d{1,3})(?::(\d\d?)(?::(\d\d?)(\.\d{0,6})?)?)?"
_MOMENT = re.compile(rf"\s*(\d{{4}})[-/.](\d\d?)[-/.](\d\d?)(?:(?: +|T){_CLOCK}(?:\+00:00)?)?\s*", re.ASCII)
_PACKED_MOMENT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)(\.\d{0,6})?)?", re.ASCII)
_TIME = re.compile(rf"\s*(-?)(?=\d+:){_CLOCK}\s*", re.ASCII)


def _span(hour: str | None, minute: str | None, second: str | None, fraction: str | None) -> int | None:
    if max(int(minute or 0), int(second or 0)) >= 60:
        return None
    seconds = (int(hour or 0) * 60 + int(minute or 0)) * 60 + int(second or 0)
    return seconds * SECOND + int((fraction or ".")[1:].ljust(6, "0"))


def read_moment(text: str) -> int | None:
    """None if it is certainly no date. MySQL reads many other forms, which the model refuses."""
    if not (found := _MOMENT.fullmatch(text) or _PACKED_MOMENT.fullmatch(text)):
        if text.strip()[:1].isdigit():
            raise not_modelled(f'the date format of "{text[:40]}"; write it as 2024-01-31 12:00:00')
        return None
    (year, month, day), span = map(int, found.groups()[:3]), _span(*found.groups()[3:])
    if (year, month, day, span) == (0, 0, 0, 0):
        return ZERO_DATE
    if span is None or span >= DAY or not (1 <= month <= 12 and 1 <= day <= moments.days_in_month(year, month)):
        return None
    return moments.day_number(year, month, day) * DAY + span


def read_time(text: str) -> int | None:
    if not (found := _TIME.fullmatch(text)):
        return None if (moment := read_moment(text)) is None else moment % DAY
    span = _span(*found.groups()[1:])
    return None if span is None or int(found[2]) > 838 else -span if found[1] else span


_NUMBER = re.compile(r"\s*([-+]?(?:\d{1,65}\.?\d{0,65}|\.\d{1,65})(?:[eE][-+]?\d{1,2})?)\s*", re.ASCII)


def read_number(text: str) -> tuple[Decimal | None, bool]:
    """The number that the text starts with, and whether that is all of it."""
    found = _NUMBER.match(text)
    return (Decimal(found[1]), found.end() == len(text)) if found else (None, False)


def read_json(text: str) -> Value:
    """Raises `ValueError` if it is malformed."""
    brackets = re.findall(r"[\[\]{}]", re.sub(r'"(?:[^"\\]++|\\.)*+"', "", text))
    if max(accumulate(1 if bracket in "[{" else -1 for bracket in brackets), default=0) > 100:
        raise not_modelled("JSON that is nested more than 100 deep, and neither does MySQL")
    return json.loads(text, parse_float=_json_float, parse_int=_json_integer, parse_constant=int)


def _json_float(text: str) -> float:
    if (number := float(text)) and not 1e-4 <= abs(number) < 1e15:
        raise not_modelled("very large or small numbers in JSON")
    return number


def _json_integer(text: str) -> int | float:
    return int(text) if len(text) < 20 else _json_float(text)


def write_json(document: Value) -> str:
    """An object's keys are put in order of length."""
    if isinstance(document, dict):
        keys = sorted(document, key=lambda key: (len(key.encode(errors="replace")), key))
        return "{" + ", ".join(f"{write_json(key)}: {write_json(document[key])}" for key in keys) + "}"
    if isinstance(document, list):
        return "[" + ", ".join(map(write_json, document)) + "]"
    if isinstance(document, Decimal):
        return format(document, "f")
    return json.dumps(document, ensure_ascii=False).encode(errors="replace").decode()


def sort_key(type: Type) -> Callable[[Value], Value] | None:
    """An ENUM or a SET sorts by position, though it compares as a string."""
    if type.category in "JU":
        raise not_modelled(f"sorting, grouping or indexing by a value of type {type.display.upper()}")
    if type.category == "E":
        return lambda label: type.labels.index(label) if label in type.labels else -1
    if type.display == "set":
        return lambda members: sum(1 << type.labels.index(label) for label in members.split(",") if label)
    return collations.key_of(type.name) if type.category == "S" else None
