"""As much as can be told from the tokens of a statement that the model cannot run: its verb, its object, its names."""

import re
from collections.abc import Iterator
from functools import cached_property

from lesson_engine.sql.keywords import words
from lesson_engine.sql.lexer import Lexer, Token
from lesson_engine.sql.syntax.queries import Name

_BEFORE_THE_KIND = words(
    "or replace unique temp temporary unlogged local global trusted procedural constraint recursive"
)
_LONG_KINDS = (
    *("text search configuration", "text search dictionary", "text search parser", "text search template"),
    *("operator class", "operator family", "foreign data wrapper", "foreign table", "user mapping", "event trigger"),
    *("materialized view", "access method", "large object", "default privileges", "default conversion"),
)
_BEFORE_THE_NAME = words("if not exists only concurrently")
_NAME_IN_TEXT = re.compile(r'"((?:[^"]|"")+)"|([^\W\d][\w$]*)')
_DYNAMIC = re.compile(
    r"(?i)\bexecute\b(?!\s+(?:function|procedure|on)\b)(?:\s*format\s*\()?[\s(]*(?:'|\$\w*\$)?\s*(\w*)"
)
_ONLY_PRIVILEGES = words("grant revoke comment")


def names_in(text: str) -> set[str]:
    """Every word of the text, wherever it stands, since a string can hold code."""
    return {quoted.replace('""', '"') or plain.lower() for quoted, plain in _NAME_IN_TEXT.findall(text)}


def builds_statements(text: str) -> bool:
    """Whether code in the text runs SQL that it puts together, whose tables it need not name."""
    return any(verb.lower() not in _ONLY_PRIVILEGES for verb in _DYNAMIC.findall(text))


class Outline:
    """For CREATE, ALTER and DROP, `kind` and `name` are those of the object. Otherwise they are empty."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = Lexer(text).tokens()
        self.keys = [token.key for token in self.tokens]
        self.verb, self.kind, self.name = self.keys[0], "", Name("")
        if self.verb in ("create", "alter", "drop"):
            at = self._past(1, _BEFORE_THE_KIND)
            self.kind = next((kind for kind in _LONG_KINDS if self.has_at(at, *kind.split())), self.keys[at])
            self.name = self._name_at(at + len(self.kind.split()))

    @cached_property
    def names(self) -> set[str]:
        return names_in(self.text)

    def has_at(self, at: int, *keys: str) -> bool:
        return self.keys[at : at + len(keys)] == list(keys)

    def has(self, *keys: str) -> bool:
        return any(self.has_at(at, *keys) for at in range(len(self.keys)))

    def after(self, *keys: str) -> Iterator[Name]:
        """The name that follows each occurrence of these words."""
        return (self._name_at(at + len(keys)) for at in range(len(self.keys)) if self.has_at(at, *keys))

    def first_after(self, *keys: str) -> Name:
        return next(self.after(*keys), Name(""))

    def _past(self, at: int, skipped: frozenset[str]) -> int:
        while at < len(self.keys) - 1 and self.keys[at] in skipped:
            at += 1
        return min(at, len(self.keys) - 1)

    def _name_at(self, at: int) -> Name:
        at = self._past(at, _BEFORE_THE_NAME)
        if self.has_at(at + 1, "."):
            return Name(_spelt(self.tokens[at + 2]), _spelt(self.tokens[at]))
        return Name(_spelt(self.tokens[at]))


def _spelt(token: Token) -> str:
    return token.value if token.key not in ("(", ";") and token.kind != "string" else ""
