"""SQL text to syntax trees, by recursive descent over PostgreSQL 18's grammar.

There are three answers. A tree; the server's own syntax error, where the parser knows every way in which the text
could have gone on; or a refusal, which names the SQL that the model lacks or else points at the token.

Each file adds one topic to the class before it, from `Cursor` up to `Parser`, so another dialect overrides only the
rules that it spells differently.
"""

import re
from functools import lru_cache

from lesson_engine.sql.lexer import Lexer
from lesson_engine.sql.parser.statements import Parser
from lesson_engine.sql.syntax.expressions import Expression, Statement

__all__ = ["has_plain_backslash", "notices", "parse", "parse_expression"]

_MAYBE_LONG_NAME = re.compile(r'[\w$]{64}|"[^"]{32}|[^\x00-\x7f]|""')


@lru_cache(maxsize=4096)
def parse(text: str) -> tuple[Statement, ...]:
    return Parser(text).statements()


def parse_expression(text: str) -> Expression:
    parser = Parser(text)
    expression = parser.expression()
    parser.finish(expression)
    return expression


@lru_cache(maxsize=4096)
def notices(text: str) -> tuple[str, ...]:
    """What the server says as it reads the text, which is that a name is too long."""
    if not _MAYBE_LONG_NAME.search(text):
        return ()
    lexer = Lexer(text)
    lexer.tokens()
    return tuple(lexer.notices)


def has_plain_backslash(text: str) -> bool:
    """Whether a string with no E before it holds one, which old dumps mean as an escape."""
    return any(
        text[token.start] == "'" and "\\" in token.value for token in Lexer(text).tokens() if token.kind == "string"
    )
