"""Hashes and random identifiers. Applications turn names into advisory lock keys with `hashtext`, so it is exact:
Bob Jenkins's lookup3, seeded as PostgreSQL seeds it, on a little-endian machine."""

from __future__ import annotations

import hashlib
import struct

from lesson_engine.sql.bound import Context
from lesson_engine.sql.library.table import Definitions, InSession
from lesson_engine.sql.values.forms import format_uuid
from lesson_engine.sql.values.moments import UNIX_EPOCH

_WORD = 2**32
State = tuple[int, int, int]


def _rotated(word: int, bits: int) -> int:
    return (word << bits | word >> 32 - bits) % _WORD


def _mixed(a: int, b: int, c: int) -> State:
    for bits in (4, 6, 8, 16, 19, 4):
        a, b, c = b, (c + b) % _WORD, (a - c) % _WORD ^ _rotated(c, bits)
    return a, b, c


def _finished(a: int, b: int, c: int) -> int:
    for bits in (14, 11, 25, 16, 4, 14, 24):
        a, b, c = b, ((c ^ b) - _rotated(b, bits)) % _WORD, a
    return a << 32 | b


def _added(state: State, words: tuple[int, ...]) -> State:
    return (state[0] + words[0]) % _WORD, (state[1] + words[1]) % _WORD, (state[2] + words[2]) % _WORD


def _hash(data: bytes, seed: int, bits: int) -> int:
    state = ((0x9E3779B9 + len(data) + 3923095) % _WORD,) * 3
    if seed:
        state = _mixed(*_added(state, (*divmod(seed % 2**64, _WORD), 0)))
    whole = len(data) - len(data) % 12
    for words in struct.iter_unpack("<3I", data[:whole]):
        state = _mixed(*_added(state, words))
    a, b, c = struct.unpack("<3I", data[whole:].ljust(12, b"\0"))
    half = 1 << bits - 1
    return (_finished(*_added(state, (a, b, c << 8))) + half) % (2 * half) - half


def hash_of_bytes(data: bytes, seed: int) -> int:
    return _hash(data, seed, 64)


def integer_bytes(value: int) -> bytes:
    """Its two halves are folded together, so that equal integers hash alike whatever their type."""
    return struct.pack("<I", (value ^ value >> 32 ^ value >> 63) % _WORD)


def _shifted(bits: str, by: int) -> str:
    """To find the halves of a 64-bit key in pg_locks."""
    return bits[by:].ljust(len(bits), "0") if by >= 0 else bits[:by].rjust(len(bits), "0")


def _uuid(high: int, low: int, version: int) -> str:
    return format_uuid(f"{high & ~0xF000 | version << 12:016x}{low >> 2 | 1 << 63:016x}")


def _uuid7(context: Context) -> str:
    """The clock stands still between sleeps, so these are ordered only to the millisecond."""
    milliseconds = (context.clock_time() - UNIX_EPOCH) // 1000
    return _uuid(milliseconds << 16 | context.random_bits() >> 52, context.random_bits(), 7)


DEFINITIONS: Definitions = {
    "hashtext text": lambda text: _hash(text.encode(), 0, 32),
    "hashtextextended text int8": lambda text, seed: _hash(text.encode(), seed, 64),
    "hashint4|hashint8 _": lambda value: _hash(integer_bytes(value), 0, 32),
    "md5 text": lambda text: hashlib.md5(text.encode(), usedforsecurity=False).hexdigest(),
    "md5 bytea": lambda data: hashlib.md5(data, usedforsecurity=False).hexdigest(),
    "sha224 bytea": lambda data: hashlib.sha224(data).digest(),
    "sha256 bytea": lambda data: hashlib.sha256(data).digest(),
    "<< bit int4": _shifted,
    "gen_random_uuid|uuidv4": InSession(lambda context: _uuid(context.random_bits(), context.random_bits(), 4)),
    "uuidv7": InSession(_uuid7),
}
