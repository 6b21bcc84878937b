"""The text of an hstore, which is also how the model holds one."""

import re

from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.values.sizes import check_size

Pairs = dict[str, str | None]

_WORD = r'"(?:[^"\\]|\\.)*+"|[^\s"\\=>,]++'
_PAIR = re.compile(rf"\s*+({_WORD})\s*+=>\s*+({_WORD})\s*+(?:,\s*+|\Z)", re.DOTALL | re.ASCII)


def parse(text: str) -> Pairs:
    pairs: Pairs = {}
    at = 0
    while at < len(text):
        if not (pair := _PAIR.match(text, at)):
            raise not_modelled(f"an hstore written as {text[:40]!r}")
        key, value = _unquoted(pair[1]), None if pair[2].upper() == "NULL" else _unquoted(pair[2])
        if pairs.setdefault(key, value) != value:
            raise not_modelled("an hstore that gives one key two values, of which the server may keep either")
        at = pair.end()
    return pairs


def to_text(pairs: Pairs) -> str:
    """The server keeps the shortest keys first."""
    keys = sorted(pairs, key=lambda key: (len(key.encode()), key))
    text = ", ".join(f"{_quoted(key)}=>{_quoted(pairs[key])}" for key in keys)
    check_size(len(text))
    return text


def _unquoted(word: str) -> str:
    return re.sub(r"(?s)\\(.)", r"\1", word[1:-1]) if word.startswith('"') else word


def _quoted(text: str | None) -> str:
    return "NULL" if text is None else '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
