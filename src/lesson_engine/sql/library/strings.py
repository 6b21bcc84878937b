"""Operators and functions on strings and bytes, in the C collation, where only ASCII letters have a case."""

from __future__ import annotations

import operator
import re

from lesson_engine.sql.bound import Value
from lesson_engine.sql.casts import conversion
from lesson_engine.sql.closures import Function
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import quote_name
from lesson_engine.sql.library.table import Definitions, Typed
from lesson_engine.sql.resolution import Resolved
from lesson_engine.sql.types import TEXT, Type
from lesson_engine.sql.values import forms
from lesson_engine.sql.values.sizes import check_size


def _lower(text: str) -> str:
    return text.encode().lower().decode()


def _upper(text: str) -> str:
    return text.encode().upper().decode()


def _joined(call: Resolved) -> Function:
    left, right = (conversion(type, TEXT) or str for type in call.parameters)
    return lambda first, second: left(first) + right(second)


def _concat(separator: str | None, values: tuple[Value, ...], types: tuple[Type, ...]) -> str | None:
    if separator is None:
        return None
    check_size(len(separator) * (len(values) - 1))
    return separator.join(forms.to_text(v, type) for v, type in zip(values, types, strict=True) if v is not None)


def _substring(text: str, start: int, count: int | None = None) -> str:
    if count is not None and count < 0:
        raise SqlError("22011", "negative substring length not allowed")
    return text[max(start - 1, 0) : None if count is None else max(start - 1 + count, 0)]


def _overlay(text: str, new: str, start: int, count: int | None = None) -> str:
    if start <= 0:
        raise SqlError("22011", "negative substring length not allowed")
    end = start + (len(new) if count is None else count)
    if end >= 2**31:
        raise SqlError("22003", "integer out of range")
    return text[: start - 1] + new + _substring(text, end)


def _repeat(text: str, count: int) -> str:
    check_size(len(text) * count)
    return text * count


def _replace(text: str, old: str, new: str) -> str:
    if not old:
        return text
    check_size(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


def _padding(text: str, length: int, fill: str) -> str:
    check_size(length)
    missing = max(length - len(text), 0)
    return (fill * (missing // len(fill) + 1))[:missing] if fill else ""


def _split_part(text: str, separator: str, number: int) -> str:
    if not number:
        raise SqlError("22023", "field position must not be zero")
    parts = text.split(separator) if separator else [text]
    return parts[number - (number > 0)] if abs(number) <= len(parts) else ""


def _translate(text: str, old: str, new: str) -> str:
    return text.translate({ord(letter): new[index : index + 1] for index, letter in reversed([*enumerate(old)])})


def _chr(code: int) -> str:
    if code < 0:
        raise SqlError("22023", "character number must be positive")
    if not code:
        raise SqlError("54000", "null character not permitted")
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        problem = "too large" if code > 0x10FFFF else "not valid"
        raise SqlError("54000", f"requested character {problem} for encoding: {code}")
    return chr(code)


def _quote_literal(text: str | None) -> str:
    if text is None:
        return "NULL"
    return ("E'" if "\\" in text else "'") + text.replace("\\", "\\\\").replace("'", "''") + "'"


def _quoted(call: Resolved) -> Function:
    write = conversion(call.parameters[0], TEXT) or str
    return lambda value: _quote_literal(None if value is None else write(value))


def _format(call: Resolved) -> Function:
    def format(template: str | None, *values: Value) -> str | None:
        last = 0

        def fill(match: re.Match[str]) -> str:
            nonlocal last
            number, leftward, width, kind = match.groups()
            if match[0] == "%%":
                return "%"
            if kind not in ("s", "I", "L"):
                raise not_modelled("format() with anything but %s, %I, %L and %%, their positions and fixed widths")
            last = int(number) if number else last + 1
            if last > len(values):
                raise SqlError("22023", "too few arguments for format()")
            value = values[last - 1]
            text = _formatted(None if value is None else forms.to_text(value, call.parameters[last]), kind)
            return text.ljust(int(width or 0)) if leftward else text.rjust(int(width or 0))

        return template and re.sub(r"%(?:([1-9]\d?)\$)?(-?)([1-9]\d{0,2})?(.?)", fill, template)

    return format


def _formatted(text: str | None, kind: str) -> str:
    if kind != "I":
        return _quote_literal(text) if kind == "L" else text or ""
    if text is None:
        raise SqlError("22004", "null values cannot be formatted as an SQL identifier")
    return quote_name(text)


DEFINITIONS: Definitions = {
    "|| text|bytea text|bytea": operator.add,
    "|| text|anynonarray text|anynonarray": Typed(_joined),
    "concat ...": Typed(lambda call: lambda *values: _concat("", values, call.parameters)),
    "concat_ws ...": Typed(lambda call: lambda separator, *values: _concat(separator, values, call.parameters[1:])),
    "format text ...": Typed(_format),
    "length|char_length|character_length bpchar": lambda text: len(text.rstrip(" ")),
    "length|char_length|character_length text|bytea": len,
    "octet_length bytea": len,
    "octet_length string": lambda text: len(text.encode()),
    "lower text": _lower,
    "upper text": _upper,
    "initcap text": lambda text: re.sub("[A-Za-z0-9]+", lambda word: word[0].capitalize(), text),
    "substring|substr text|bytea int4 ...": _substring,
    "overlay text|bytea ...": _overlay,
    "left text int4": lambda text, count: text[:count],
    "right text int4": lambda text, count: text[-count:] if count else "",
    "position|strpos text|bytea _": lambda text, part: text.find(part) + 1,
    "btrim text ...": lambda text, letters=" ": text.strip(letters),
    "ltrim text ...": lambda text, letters=" ": text.lstrip(letters),
    "rtrim text ...": lambda text, letters=" ": text.rstrip(letters),
    "lpad text ...": lambda text, length, fill=" ": _padding(text, length, fill) + text[: max(length, 0)],
    "rpad text ...": lambda text, length, fill=" ": text[: max(length, 0)] + _padding(text, length, fill),
    "repeat text int4": _repeat,
    "replace text text text": _replace,
    "translate text text text": _translate,
    "reverse text|bytea": lambda text: text[::-1],
    "split_part text text int4": _split_part,
    "starts_with|^@ text text": str.startswith,
    "ascii text": lambda text: ord(text[0]) if text else 0,
    "chr int4": _chr,
    "to_hex int4": lambda value: f"{value % 2**32:x}",
    "to_hex int8": lambda value: f"{value % 2**64:x}",
    "quote_ident text": quote_name,
    "quote_literal|quote_nullable _": Typed(_quoted),
    "bit_length text|bytea": lambda value: 8 * len(value if isinstance(value, bytes) else value.encode()),
    "num_nulls ...": lambda *values: values.count(None),
    "num_nonnulls ...": lambda *values: len(values) - values.count(None),
    "pg_typeof _": Typed(lambda call: lambda value: call.parameters[0].display),
}
