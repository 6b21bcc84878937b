"""Functions on bytes, of which schemas build their own identifiers, such as ULIDs."""

import binascii
import re

from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.library.table import Definitions
from lesson_engine.sql.types import BYTEA
from lesson_engine.sql.values import forms

_BASE64_LINE_BYTES = 57


def _known(encoding: str, *accepted: str) -> str:
    if encoding.lower() not in accepted:
        raise not_modelled(f'the encoding "{encoding[:40]}"')
    return encoding.lower()


def _encode(data: bytes, encoding: str) -> str:
    match _known(encoding, "hex", "base64", "escape"):
        case "base64":
            lines = (data[at : at + _BASE64_LINE_BYTES] for at in range(0, len(data), _BASE64_LINE_BYTES))
            return "".join(
                binascii.b2a_base64(line, newline=len(line) == _BASE64_LINE_BYTES).decode() for line in lines
            )
        case "escape":
            return re.sub(rb"[\0\x80-\xff]", lambda byte: b"\\%03o" % byte[0][0], data.replace(b"\\", b"\\\\")).decode()
    return data.hex()


def _decode(text: str, encoding: str) -> bytes:
    match _known(encoding, "hex", "base64", "escape"):
        case "base64":
            try:
                return binascii.a2b_base64("".join(text.split()), strict_mode=True)
            except ValueError:
                raise not_modelled("the wording of an error in base64") from None
        case "escape" if not text.startswith("\\x"):
            return bytes(forms.from_text(text, BYTEA))
        case "escape":
            raise SqlError("22P02", "invalid input syntax for type bytea")
    return forms.parse_hex(text)


def _convert_to(text: str, encoding: str) -> bytes:
    _known(encoding, "utf8", "utf-8")
    return text.encode()


def _convert_from(data: bytes, encoding: str) -> str:
    _known(encoding, "utf8", "utf-8")
    if b"\0" in data or data.decode(errors="ignore").encode() != data:
        raise not_modelled("the wording of an error in UTF-8")
    return data.decode()


def _within(index: int, count: int) -> int:
    if not 0 <= index < count:
        raise SqlError("2202E", f"index {index} out of valid range, 0..{count - 1}")
    return index


def _set_byte(data: bytes, index: int, value: int) -> bytes:
    return data[: _within(index, len(data))] + bytes([value % 256]) + data[index + 1 :]


def _set_bit(data: bytes, index: int, value: int) -> bytes:
    byte, bit = divmod(_within(index, 8 * len(data)), 8)
    if value not in (0, 1):
        raise SqlError("22023", "new bit must be 0 or 1")
    return _set_byte(data, byte, data[byte] & ~(1 << bit) | value << bit)


DEFINITIONS: Definitions = {
    "encode bytea text": _encode,
    "decode text text": _decode,
    "convert_to text name": _convert_to,
    "convert_from bytea name": _convert_from,
    "get_byte bytea _": lambda data, index: data[_within(index, len(data))],
    "get_bit bytea _": lambda data, index: data[_within(index, 8 * len(data)) // 8] >> index % 8 & 1,
    "set_byte bytea ...": _set_byte,
    "set_bit bytea ...": _set_bit,
    "int2send _": lambda value: value.to_bytes(2, signed=True),
    "int4send _": lambda value: value.to_bytes(4, signed=True),
    "int8send _": lambda value: value.to_bytes(8, signed=True),
    "uuid_send _": lambda value: bytes.fromhex(value.replace("-", "")),
    "uuid_extract_version _": lambda value: int(value[14], 16) if value[19] in "89ab" else None,
}
