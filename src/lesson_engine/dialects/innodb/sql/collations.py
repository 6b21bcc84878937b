"""Character sets, and how strings compare in each family of collations.

A string type is named for its family. A binary string is held as text too, with one character for each byte.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace

from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.types import Type

DEFAULT = "utf8mb4_0900_ai_ci"
LAST_CHARACTER = "\U0010ffff"

_BEFORE_DIGITS = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_UNICODE_ORDER = {ord(symbol): place + 1 for place, symbol in enumerate(_BEFORE_DIGITS)}


def folded(text: str) -> str:
    """Without case or accents."""
    if not text.isascii():
        text = "".join(part for part in unicodedata.normalize("NFKD", text) if not unicodedata.combining(part))
    return text.casefold()


def _letters(text: str) -> str:
    return folded(text).translate(_UNICODE_ORDER)


KEYS: dict[str, Callable[[str], str]] = {
    "text": _letters,
    "0900_as_ci": lambda text: f"{_letters(text)}\0{text.casefold()}",
    "0900_as_cs": lambda text: f"{_letters(text)}\0{text.casefold()}\0{text.swapcase()}",
    "unicode_ci": lambda text: _letters(text.rstrip(" ")),
    "general_ci": lambda text: folded(text.rstrip(" ")).upper(),
    "swedish_ci": lambda text: text.rstrip(" ").upper(),
    "bin": lambda text: text.rstrip(" "),
    "0900_bin": lambda text: text,
    "binary": lambda text: text,
}
"""Sort keys. `text` is the default, utf8mb4_0900_ai_ci. The older collations ignore trailing spaces."""

_FAMILIES = {
    "0900_ai_ci": "text",
    "unicode_520_ci": "unicode_ci",
    "general_mysql500_ci": "general_ci",
    **dict.fromkeys(("chinese_ci", "japanese_ci", "korean_ci"), "swedish_ci"),
}
_OWN_DEFAULTS = {
    "utf8mb4": "0900_ai_ci",
    **dict.fromkeys(("latin1", "dec8", "swe7"), "swedish_ci"),
    **dict.fromkeys(("big5", "gbk", "gb2312", "gb18030"), "chinese_ci"),
    **dict.fromkeys(("sjis", "ujis", "cp932", "eucjpms"), "japanese_ci"),
    **{"euckr": "korean_ci", "latin5": "turkish_ci", "tis620": "thai_ci", "hp8": "english_ci"},
}
_WIDTHS = {
    **dict.fromkeys(("utf8mb4", "utf16", "utf16le", "utf32", "gb18030"), 4),
    **dict.fromkeys(("utf8mb3", "ujis", "eucjpms"), 3),
    **dict.fromkeys(("ucs2", "big5", "gbk", "gb2312", "sjis", "cp932", "euckr"), 2),
}
_UNSTORABLE = {
    "ascii": re.compile("[^\x00-\x7f]"),
    "latin1": re.compile(f"[^\x00-\xff{bytes(range(128, 160)).decode('cp1252', 'ignore')}]"),
    "utf8mb3": re.compile("[\U00010000-\U0010ffff]"),
}


def default_of(charset: str) -> str:
    charset = "utf8mb3" if charset == "utf8" else charset
    return charset if charset == "binary" else f"{charset}_{_OWN_DEFAULTS.get(charset, 'general_ci')}"


def charset_of(collation: str) -> str:
    charset = collation.partition("_")[0]
    return "utf8mb3" if charset == "utf8" else charset


def bytes_per_character(charset: str) -> int:
    return _WIDTHS.get(charset, 1)


def first_unstorable(text: str, charset: str) -> int | None:
    found = None if text.isascii() or charset not in _UNSTORABLE else _UNSTORABLE[charset].search(text)
    return found.start() if found else None


def collated(type: Type, collation: str) -> Type:
    """A collation that the model lacks gives a type whose values can be stored, but not compared."""
    if type.category != "S" or type.name == "binary":
        return type
    suffix = collation.partition("_")[2] or collation
    family = _FAMILIES.get(suffix, suffix)
    return replace(type, name=family if family in KEYS else collation)


def key_of(family: str) -> Callable[[str], str]:
    if family not in KEYS:
        raise not_modelled(f"the collation {family}")
    return KEYS[family]


def for_patterns(family: str) -> Callable[[str], str]:
    """What LIKE and the other searches within a string make of both sides."""
    key_of(family)
    if family in ("bin", "0900_bin", "binary", "0900_as_cs"):
        return str
    return str.lower if family in ("0900_as_ci", "swedish_ci") else folded


def to_bytes(text: str) -> str:
    return text.encode().decode("latin-1")


def from_bytes(data: str) -> str:
    return data.encode("latin-1").decode(errors="replace")


def like_prefix(pattern: str) -> tuple[str, bool]:
    """What every match starts with, and whether the pattern is no more than that."""
    start = re.match(r"(?s)(?:\\.|[^%_])*", pattern)
    assert start is not None
    return re.sub(r"(?s)\\(.)", r"\1", start[0]), start.end() == len(pattern)
