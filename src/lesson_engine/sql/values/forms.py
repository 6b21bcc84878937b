"""For every type: how a value is read from text, written as text, and ordered."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lesson_engine.sql.bound import Value
from lesson_engine.sql.errors import NotModelled, SqlError, not_modelled
from lesson_engine.sql.types import Type
from lesson_engine.sql.values import arrays, documents, intervals, moments, numbers, ranges
from lesson_engine.sql.values.numbers import SPACE, invalid_input
from lesson_engine.sql.values.sizes import check_size, size

Key = Callable[[Value], Any]


@dataclass(frozen=True, slots=True)
class NotComputed:
    """Stands for a value of an opaque type that the model could not compute. Only showing it is refused."""

    reason: str
    inputs: tuple[Value, ...]


def _boolean(text: str, type: Type) -> bool:
    word = text.strip(SPACE).lower()
    for value, spellings in ((True, ("true", "yes", "on", "1")), (False, ("false", "no", "off", "0"))):
        if word not in ("", "o") and any(spelling.startswith(word) for spelling in spellings):
            return value
    raise invalid_input("boolean", text)


def format_uuid(digits: str) -> str:
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def _uuid(text: str, type: Type) -> str:
    body = text[1:-1] if text.startswith("{") and text.endswith("}") else text
    if not re.fullmatch(r"(?:[0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4}", body):
        raise invalid_input("uuid", text)
    return format_uuid(body.replace("-", "").lower())


def parse_hex(text: str) -> bytes:
    rest = re.sub(r"^(?:[ \t\r\n]|[0-9a-fA-F]{2})*+", "", text)
    if not rest:
        return bytes.fromhex(text)
    if wrong := re.search("[^0-9a-fA-F]", rest[:2]):
        raise SqlError("22023", f'invalid hexadecimal digit: "{wrong[0]}"')
    raise SqlError("22023", "invalid hexadecimal data: odd number of digits")


def _bytea(text: str, type: Type) -> bytes:
    def unescaped(match: re.Match[bytes]) -> bytes:
        if not match[1]:
            raise SqlError("22P02", "invalid input syntax for type bytea")
        return b"\\" if match[1] == b"\\" else bytes([int(match[1], 8)])

    return (
        parse_hex(text[2:]) if text.startswith("\\x") else re.sub(rb"\\(\\|[0-3][0-7]{2})?", unescaped, text.encode())
    )


def _unsigned(text: str, type: Type) -> int:
    body = text.strip(SPACE)
    if (digits := re.match("[1-9][0-9]{19,30}", body)) and int(digits[0]) >> 64:
        body = digits[0]
    if not re.fullmatch(r"[+-]?[0-9][0-9a-fA-FxX]*", body):
        raise invalid_input(type.display, text)
    if not re.fullmatch(r"0|[1-9][0-9]{0,30}", body):
        raise not_modelled(f'"{body[:40]}" as a value of type {type.display}')
    if int(body) >> (64 if type.name == "xid8" else 32):
        raise SqlError("22003", f'value "{text}" is out of range for type {type.display}')
    return int(body)


def _bits(text: str, type: Type) -> str:
    is_hex = text[:1] in ("x", "X")
    digits = text[1:] if is_hex or text[:1] in ("b", "B") else text
    if wrong := re.search("[^0-9a-fA-F]" if is_hex else "[^01]", digits):
        raise SqlError("22P02", f'"{wrong[0]}" is not a valid {"hexadecimal" if is_hex else "binary"} digit')
    return "".join(f"{int(digit, 16):04b}" for digit in digits) if is_hex else digits


def _tid(text: str, type: Type) -> tuple[int, int]:
    match = re.fullmatch(r"\s*\(\s*([0-9]{1,10}),\s*([0-9]{1,5})\)\s*", text)
    if not match or int(match[1]) >> 32 or int(match[2]) >> 16:
        raise invalid_input("tid", text)
    return int(match[1]), int(match[2])


_READERS: dict[str, Callable[[str, Type], Value]] = {
    **dict.fromkeys(("text", "varchar", "bpchar", "citext", "unknown"), lambda text, _: text),
    **dict.fromkeys(("int2", "int4", "int8"), numbers.parse_integer),
    **dict.fromkeys(("float4", "float8"), numbers.parse_float),
    **dict.fromkeys(("date", "time", "timestamp", "timestamptz"), moments.parse),
    **dict.fromkeys(("oid", "xid", "xid8"), _unsigned),
    "bool": _boolean,
    "numeric": lambda text, _: numbers.parse_numeric(text),
    "refcursor": lambda text, _: text,
    "name": lambda text, _: text.encode()[:63].decode(errors="ignore"),
    "char": lambda text, _: text[:1],
    "interval": lambda text, _: intervals.parse(text),
    "uuid": _uuid,
    "bytea": _bytea,
    "bit": _bits,
    "json": lambda text, _: documents.validate(text),
    "jsonb": lambda text, _: documents.dump(documents.load(documents.validate(text))),
    "tid": _tid,
    "void": lambda text, _: "",
}

_WRITERS: dict[str, Callable[[Value, Type], str]] = {
    **dict.fromkeys(("float4", "float8"), numbers.format_float),
    "bool": lambda value, _: "t" if value else "f",
    "numeric": lambda value, _: f"{value:f}",
    "date": lambda value, _: moments.format_date(value),
    "time": lambda value, _: intervals.format_clock(value),
    "timestamp": lambda value, _: moments.format_timestamp(value),
    "timestamptz": lambda value, _: moments.format_timestamp(value, "+00"),
    "interval": lambda value, _: intervals.to_text(value),
    "bytea": lambda value, _: f"\\x{value.hex()}",
    "tid": lambda value, _: f"({value[0]},{value[1]})",
}

_KEYS: dict[str, Key] = {
    "bpchar": lambda value: value.rstrip(" "),
    "citext": lambda value: value.encode().lower().decode(),
    "interval": lambda value: value.span,
    "jsonb": documents.sort_key,
}


def from_text(text: str, type: Type) -> Value:
    match type.category:
        case "A":
            return arrays.parse(text, lambda item: from_text(item, type.item))
        case "R":
            return ranges.parse(text, type, lambda bound: from_text(bound, type.item))
        case "C":
            texts = arrays.parse_record(text, len(type.fields))
            return tuple(
                item if item is None else from_text(item, field)
                for item, (_, field) in zip(texts, type.fields, strict=True)
            )
        case "O" if type.name == "hstore":
            from lesson_engine.sql.values import hstores

            return hstores.to_text(hstores.parse(text))
        case "O":
            return text
        case "E" if text in type.labels:
            return _enum_value(text, type)
        case "E":
            raise SqlError("22P02", f'invalid input value for enum {type.display}: "{text}"')
    if type.name not in _READERS:
        raise not_modelled(f"values of the type {type.display} written as text")
    return _READERS[type.name](text, type)


def _enum_value(label: str, type: Type) -> float:
    rank = type.ranks[type.labels.index(label)]
    if rank in type.uncommitted:
        hint = "New enum values must be committed before they can be used."
        raise SqlError("55P04", f'unsafe use of new value "{label}" of enum type {type.display}', hint=hint)
    return rank


def _enum_label(rank: float, type: Type) -> str:
    if rank not in type.ranks:
        raise not_modelled(f"a statement that meets a value which was added to {type.display} after it began")
    return type.labels[type.ranks.index(rank)]


def to_text(value: Value, type: Type) -> str:
    if isinstance(value, NotComputed):
        raise NotModelled(value.reason)
    if type.category == "E":
        return _enum_label(value, type)
    if writer := _WRITERS.get(type.name):
        return writer(value, type)
    if type.category == "R":
        return ranges.to_text(value, lambda bound: to_text(bound, type.item))
    if type.is_array:
        check_size(size(value))
        text = arrays.array_text(None if item is None else to_text(item, type.item) for item in value)
    elif type.name == "record":
        pairs = zip(value, type.fields, strict=True)
        text = arrays.record_text(None if item is None else to_text(item, field) for item, (_, field) in pairs)
    elif type.name == "regclass":
        raise not_modelled("a regclass in this place; cast it to text first")
    else:
        return str(value)
    check_size(len(text))
    return text


def sort_key(type: Type) -> Key | None:
    match type.category:
        case "O":
            raise not_modelled(f"comparison of values of the type {type.display}")
        case "E":
            return None
        case "R":
            return ranges.sort_key
        case "A":
            key = _nulls_last(type.item)
            return lambda value: tuple(map(key, value))
    if type.name == "record":
        keys = [_nulls_last(field) for _, field in type.fields]
        return lambda value: tuple(key(item) for key, item in zip(keys, value, strict=True))
    if type.name in ("json", "void"):
        raise SqlError("42883", f"could not identify an equality operator for type {type.display}")
    return _KEYS.get(type.name)


def is_ordered(type: Type) -> bool:
    return type.name.removeprefix("_") not in ("json", "void", "xid")


def _nulls_last(type: Type) -> Key:
    key = sort_key(type)
    return lambda value: (1,) if value is None else (0, key(value) if key else value)
