"""Tokens of any text, however broken, with the placeholders of every driver. The parsers take only whole SQL."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, cast

from lesson_engine.script.transcript import Dialect

Kind = Literal["word", "name", "string", "number", "hole", "comment", "unclosed", "symbol"]
Edit = tuple[int, int, str]
"""The text between two offsets, and what to put in its place."""


def _pattern(comment: str, string: str, name: str, hole: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?P<comment>(?:{comment})[^\n]*|/\*.*?\*/)|(?P<string>{string})|(?P<name>{name})"
        rf"|(?P<hole>\$\d+|%s\b|%\(\w+\)s|(?<![:\w\])]):[A-Za-z_]\w*|{hole})"
        r"|(?P<number>0x[0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|(?P<word>\w[\w$]*)"
        r"""|(?P<unclosed>['"`].*|/\*.*)|(?P<symbol>::|<=>|<=|>=|<>|!=|\S)""",
        re.DOTALL,
    )


_ESCAPED = r"'(?:[^'\\]++|\\.|'')*+'"
_TOKENS = {
    "postgres": _pattern(
        "--",
        rf"[eE]{_ESCAPED}|'(?:[^']++|'')*+'|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)",
        r'"(?:[^"]++|"")*+"',
        r"\?(?![|&]|\s*')",
    ),
    "mysql": _pattern(r"--(?=\s|\Z)|#", rf'[xX]?{_ESCAPED}|"(?:[^"\\]++|\\.|"")*+"', r"`(?:[^`]++|``)*+`", r"\?"),
}


@dataclass(frozen=True, slots=True)
class Token:
    """`depth` counts the brackets around it. A bracket is at the depth of what is outside it."""

    kind: Kind
    text: str
    start: int
    end: int
    depth: int

    @property
    def key(self) -> str:
        """What to compare with a keyword or a symbol."""
        return self.text.lower() if self.kind in ("word", "symbol") else ""

    @property
    def is_value(self) -> bool:
        return self.kind in ("string", "number", "hole") or self.key in ("null", "true", "false")

    def identifier(self, dialect: Dialect) -> str:
        if self.kind == "name":
            return self.text[1:-1].replace(self.text[0] * 2, self.text[0])
        return self.text.lower() if dialect == "postgres" else self.text


@lru_cache(maxsize=2048)
def tokens(sql: str, dialect: Dialect, comments: bool = False) -> tuple[Token, ...]:
    found, depth = [], 0
    for match in _TOKENS[dialect].finditer(sql):
        kind = cast(Kind, match.lastgroup)
        depth -= kind == "symbol" and match[0] in ")]"
        if comments or kind != "comment":
            found.append(Token(kind, match[0], match.start(), match.end(), depth))
        depth += kind == "symbol" and match[0] in "(["
    return tuple(found)


def edited(sql: str, edits: Iterable[Edit]) -> str:
    parts, at = [], 0
    for start, end, text in sorted(edits):
        parts += [sql[at:start], text]
        at = end
    return "".join(parts) + sql[at:]


def verb(sql: str, dialect: Dialect) -> str:
    return next((token.key for token in tokens(sql, dialect) if token.kind == "word"), "")


def shape(sql: str, dialect: Dialect) -> str:
    """The statement's words without its values, so that two runs of one line of code compare equal."""
    words = (token for token in tokens(sql, dialect) if token.kind in ("word", "name") and not token.is_value)
    return " ".join(token.identifier(dialect).lower() for token in words)


def split(sql: str, dialect: Dialect) -> list[str]:
    """The statements of a query string, without their semicolons or any comment that trails them."""
    statements, start, end = [], 0, 0
    for token in tokens(sql, dialect):
        if token.key == ";":
            statements.append(sql[start:end].strip())
            start = end = token.end
        else:
            end = token.end
    return [statement for statement in [*statements, sql[start:end].strip()] if statement]


def clause(sql: str, dialect: Dialect, opening: str, closing: Iterable[str]) -> tuple[int, int] | None:
    """Where the text after the keyword `opening` starts and ends, outside all brackets."""
    outer = [token for token in tokens(sql, dialect) if token.depth == 0]
    first = next((at + 1 for at, token in enumerate(outer) if token.key == opening), len(outer))
    last = next((at for at in range(first, len(outer)) if outer[at].key in closing), len(outer))
    return (outer[first].start, outer[last - 1].end) if first < last else None


def value_rows(sql: str, dialect: Dialect) -> list[tuple[int, int]]:
    """Where each bracketed row of an INSERT's VALUES starts and ends."""
    outer = [token for token in tokens(sql, dialect) if token.depth == 0]
    at = next((at for at, token in enumerate(outer) if token.key in ("values", "value")), len(outer))
    rows: list[tuple[int, int]] = []
    while [token.key for token in outer[at + 1 : at + 3]] == ["(", ")"] and (not rows or outer[at].key == ","):
        rows.append((outer[at + 1].start, outer[at + 2].end))
        at += 3
    return rows


def folded(sql: str, dialect: Dialect, into: str) -> str:
    """A SELECT with `into` in place of a long list of plain columns, as an ORM writes."""
    span = clause(sql, dialect, "select", ["from"]) if verb(sql, dialect) == "select" else None
    listed = tokens(sql[span[0] : span[1]], dialect) if span else ()
    plain = all(token.kind in ("word", "name") or token.key in (".", ",") for token in listed)
    if not span or not plain or listed[0].key == "distinct" or sum(token.key == "," for token in listed) < 3:
        return sql
    return edited(sql, [(*span, into)])
