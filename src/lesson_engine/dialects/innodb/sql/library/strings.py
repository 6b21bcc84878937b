"""The functions on strings, digests and UUIDs."""

import hashlib
import re
import zlib
from collections.abc import Callable
from typing import Any
from uuid import UUID

from lesson_engine.dialects.innodb.sql import collations, values
from lesson_engine.dialects.innodb.sql.conversions import (
    as_bytes,
    as_characters,
    as_number,
    as_string,
    common_type,
    whole,
    widened,
)
from lesson_engine.dialects.innodb.sql.library.functions import MANY, Library
from lesson_engine.dialects.innodb.sql.library.operators import compare, strings
from lesson_engine.dialects.innodb.sql.values import BIGINT, BYTES, STRING, UNSIGNED
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import derive_strict, lenient, strict
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.library.patterns import has_match, like_escape
from lesson_engine.sql.types import BOOL, Type
from lesson_engine.sql.values.sizes import check_size


def _alike(*parts: Bound) -> list[Bound]:
    type = common_type([STRING, *(as_string(part).type for part in parts)])
    return [widened(part, type) for part in parts]


def _function(parameters: str, function: Callable[..., Value], result: Type | None = None) -> Callable[..., Bound]:
    """Each parameter is s for a string, b for its bytes or n for a number. By default it returns a string."""

    def build(*arguments: Bound) -> Bound:
        kinds = list(zip(parameters.ljust(len(arguments), parameters[-1]), arguments, strict=False))
        texts = _alike(*(argument for kind, argument in kinds if kind == "s"))
        type = result or (texts[0].type if texts else STRING)
        operands = [texts.pop(0) if kind == "s" else _CONVERSIONS[kind](argument) for kind, argument in kinds]
        return strict(type, function, operands)

    return build


_CONVERSIONS: dict[str, Callable[[Bound], Bound]] = {
    "b": lambda text: strict(BYTES, lambda data: data.encode("latin-1"), [as_bytes(text)]),
    "n": lambda number: strict(BIGINT, whole, [as_number(number)]),
}


def _search(function: Callable[..., int]) -> Callable[..., Bound]:
    """A search of one string for another, which follows their collation."""

    def build(wanted: Bound, within: Bound, *start: Bound) -> Bound:
        family, texts = strings(wanted, within)
        operands = [strict(text.type, collations.for_patterns(family), [text]) for text in texts]
        return strict(BIGINT, function, [*operands, *map(_CONVERSIONS["n"], start)])

    return build


def _joined(*texts: str, separator: str = "") -> str:
    check_size(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)


def _concat_ws(*parts: Bound) -> Bound:
    def join(separator: str | None, *texts: str | None) -> str | None:
        return None if separator is None else _joined(*(one for one in texts if one is not None), separator=separator)

    operands = _alike(*parts)
    return lenient(operands[0].type, join, operands)


def _repeat(text: str, times: int) -> str:
    check_size(len(text) * times)
    return text * times if text and times > 0 else ""


def _replace(text: str, old: str, new: str) -> str:
    return _joined(*text.split(old), separator=new) if old else text


def _substring(text: str, start: int, length: int | None = None) -> str:
    rest = "" if start == 0 or -start > len(text) else text[start - 1 if start > 0 else start :]
    return rest if length is None else rest[: max(length, 0)]


def _substring_index(text: str, separator: str, count: int) -> str:
    parts = text.split(separator) if separator and count else []
    return separator.join(parts[:count] if count > 0 else parts[count:])


def _pad(left: bool) -> Callable[[str, int, str], str | None]:
    def pad(text: str, length: int, filler: str) -> str | None:
        if length <= len(text) or not filler:
            return None if length < 0 else text[:length] if length <= len(text) else ""
        padding = _repeat(filler, length // len(filler) + 1)[: length - len(text)]
        return padding + text if left else text + padding

    return pad


def _trim(left: bool, right: bool) -> Callable[..., Bound]:
    def trim(text: str, unwanted: str = " ") -> str:
        start, end = 0, len(text)
        while left and unwanted and text.startswith(unwanted, start):
            start += len(unwanted)
        while right and unwanted and text.endswith(unwanted, start, end):
            end -= len(unwanted)
        return text[start:end]

    return _function("s", trim)


def _case(change: Callable[[str], str]) -> Callable[[Bound], Bound]:
    return lambda text: text if text.type.name == "binary" else _function("s", change)(text)


def _field(wanted: Bound, *choices: Bound) -> Bound:
    tests = [compare("=", wanted, choice) for choice in choices]
    return lenient(BIGINT, lambda *found: found.index(True) + 1 if True in found else 0, tests)


def _elt(number: Bound, *choices: Bound) -> Bound:
    def choose(place: int | None, *texts: str | None) -> str | None:
        return texts[place - 1] if place and 0 < place <= len(texts) else None

    operands = _alike(*choices)
    return lenient(operands[0].type, choose, [_CONVERSIONS["n"](number), *operands])


def _strcmp(left: Bound, right: Bound) -> Bound:
    return strict(BIGINT, lambda above, below: above - below, [compare(name, *_alike(left, right)) for name in "><"])


def _hex(value: Bound) -> Bound:
    if value.type.category in "NB":
        return _function("n", lambda number: f"{number % 2**64:X}")(value)
    return _function("b", lambda data: data.hex().upper())(value)


def _unhex(text: str) -> str:
    if not re.fullmatch(r"[0-9a-fA-F]*", text):
        raise not_modelled("UNHEX of anything but hexadecimal digits")
    return bytes.fromhex("0" * (len(text) % 2) + text).decode("latin-1")


def _sha2(data: bytes, bits: int) -> str:
    if bits not in (0, 224, 256, 384, 512):
        raise not_modelled("SHA2 of that length, and neither does MySQL")
    return hashlib.new(f"sha{bits or 256}", data).hexdigest()


def _uuid_to_bin(text: str, time_first: int = 0) -> str:
    data = _unhex(text.strip("{}").replace("-", ""))
    if len(data) != 16:
        raise not_modelled("UUID_TO_BIN of anything but a UUID")
    return data[6:8] + data[4:6] + data[:4] + data[8:] if time_first else data


def _bin_to_uuid(data: bytes, time_first: int = 0) -> str:
    if len(data) != 16:
        raise not_modelled("BIN_TO_UUID of anything but 16 bytes")
    return str(UUID(bytes=data[4:8] + data[2:4] + data[:2] + data[8:] if time_first else data))


def _regexp_like(subject: Bound, wanted: Bound, flags: Bound | None = None) -> Bound:
    family, (text, pattern) = strings(subject, wanted)
    if family == "binary" or (flags and not (flags.constant and flags.value in ("c", "i"))):
        raise not_modelled("a regular expression on bytes, or with any flag but c or i")
    ignore_case = flags.value == "i" if flags else collations.for_patterns(family) is not str

    def run(frame: Any) -> bool | None:
        one, other = text.run(frame), pattern.run(frame)
        return None if one is None or other is None else has_match(frame.context, one, other, ignore_case)

    return derive_strict(BOOL, run, [text, pattern])


def _shape(kind: str) -> Callable[..., Bound]:
    """An opaque value is held as the text that it was made from."""
    type = values.sized_type(kind, ())
    assert type is not None
    return lambda text, *system: strict(type, str, [as_characters(text)])


def _point(*coordinates: Bound) -> Bound:
    return _shape("point")(_function("s", "POINT({} {})".format)(*coordinates))


_locate = _search(lambda wanted, within, start=1: within.find(wanted, start - 1) + 1 if start > 0 else 0)

FUNCTIONS: Library = {
    "concat": (1, MANY, _function("s", _joined)),
    "concat_ws": (2, MANY, _concat_ws),
    **dict.fromkeys(("lower", "lcase"), (1, 1, _case(str.lower))),
    **dict.fromkeys(("upper", "ucase"), (1, 1, _case(str.upper))),
    **dict.fromkeys(("length", "octet_length"), (1, 1, _function("b", len, BIGINT))),
    **dict.fromkeys(("char_length", "character_length"), (1, 1, _function("s", len, BIGINT))),
    **dict.fromkeys(("substring", "substr", "mid"), (2, 3, _function("snn", _substring))),
    "substring_index": (3, 3, _function("ssn", _substring_index)),
    "left": (2, 2, _function("sn", lambda text, length: text[: max(length, 0)])),
    "right": (2, 2, _function("sn", lambda text, length: text[-length:] if length > 0 else "")),
    "trim": (1, 2, _trim(True, True)),
    "ltrim": (1, 2, _trim(True, False)),
    "rtrim": (1, 2, _trim(False, True)),
    "lpad": (3, 3, _function("sns", _pad(True))),
    "rpad": (3, 3, _function("sns", _pad(False))),
    "replace": (3, 3, _function("s", _replace)),
    "repeat": (2, 2, _function("sn", _repeat)),
    "space": (1, 1, _function("n", lambda times: _repeat(" ", times))),
    "reverse": (1, 1, _function("s", lambda text: text[::-1])),
    "ascii": (1, 1, _function("b", lambda data: data[0] if data else 0, BIGINT)),
    "char": (1, MANY, _function("n", lambda *codes: _unhex("".join(f"{code % 2**32:02x}" for code in codes)), BYTES)),
    "locate": (2, 3, _locate),
    "instr": (2, 2, lambda within, wanted: _locate(wanted, within)),
    "find_in_set": (2, 2, _search(lambda one, all: all.split(",").index(one) + 1 if one in all.split(",") else 0)),
    "field": (2, MANY, _field),
    "elt": (2, MANY, _elt),
    "strcmp": (2, 2, _strcmp),
    "like_escape": (2, 2, _function("s", like_escape)),
    "regexp_like": (2, 3, _regexp_like),
    "hex": (1, 1, _hex),
    "unhex": (1, 1, _function("s", _unhex, BYTES)),
    "crc32": (1, 1, _function("b", zlib.crc32, UNSIGNED)),
    "md5": (1, 1, _function("b", lambda data: hashlib.md5(data).hexdigest())),
    **dict.fromkeys(("sha", "sha1"), (1, 1, _function("b", lambda data: hashlib.sha1(data).hexdigest()))),
    "sha2": (2, 2, _function("bn", _sha2)),
    "uuid_to_bin": (1, 2, _function("sn", _uuid_to_bin, BYTES)),
    "bin_to_uuid": (1, 2, _function("bn", _bin_to_uuid)),
    **dict.fromkeys(("st_geomfromtext", "st_pointfromtext"), (1, 2, _shape("geometry"))),
    **dict.fromkeys(("string_to_vector", "to_vector"), (1, 1, _shape("vector"))),
    "point": (2, 2, _point),
}
