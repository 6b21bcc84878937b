"""As much of each dialect's lexical rules as it takes to find where a statement ends and where variables stand."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from lesson_engine.script.transcript import Dialect

REFERENCE = r""":(?:(?P<plain>\w+)|'(?P<literal>\w+)'|"(?P<identifier>\w+)"|\{\?(?P<defined>\w+)\})"""
FORMS = {"plain": "", "literal": "'", "identifier": '"', "defined": "?"}
"""The form of reference that each group of REFERENCE stands for."""

_STANDARD_STRING = r"'[^']*+'"
_ESCAPED_STRING = r"'(?:[^'\\]++|\\.|'')*+'"
_VERSIONED_COMMENT = rf"/\*!(?!9\d{{5}})(?:/\*.*?\*/|--\s[^\n*]*+|{_ESCAPED_STRING}|[^*]|\*(?!/))*+\*/"
_COMMENT_EDGE = re.compile(r"/\*|\*/")


@dataclass(frozen=True, slots=True)
class Lexicon:
    """`token` matches at every offset. The name of its last group says what stands there."""

    token: re.Pattern[str]
    comments_nest: bool
    quote_literal: Callable[[str], str]
    quote_identifier: Callable[[str], str]
    has_delimiter: bool = False
    """Whether a routine's body stands unquoted, so that the dialect's client has the command DELIMITER."""

    def comment_end(self, text: str, start: int) -> int | None:
        """The offset after the block comment that opens at `start`, if it is closed."""
        if not self.comments_nest:
            end = text.find("*/", start + 2)
            return end + 2 if end >= 0 else None
        depth = 0
        for edge in _COMMENT_EDGE.finditer(text, start):
            depth += 1 if edge[0] == "/*" else -1
            if depth == 0:
                return edge.end()
        return None


def _tokens(*, line_comment: str, quoted: str, opening: str, dollar: str = "(?!)") -> re.Pattern[str]:
    kinds = (
        rf"(?P<space>[\s\ufeff]+|(?:{line_comment})[^\n]*)",
        rf"(?P<quoted>{quoted})",
        rf"(?P<unclosed>{opening})",
        r"(?P<comment>/\*)",
        rf"(?P<dollar>{dollar})",
        r"(?P<word>\w[\w$]*|::)",
        REFERENCE,
        r"(?P<semicolon>;)|(?P<backslash>\\)|(?P<open>[(\[])|(?P<close>[)\]])|(?P<other>.)",
    )
    return re.compile("|".join(kinds), re.DOTALL)


def _postgres_literal(value: str) -> str:
    quoted = "'" + value.replace("'", "''").replace("\\", "\\\\") + "'"
    return f" E{quoted}" if "\\" in value else quoted


LEXICONS: dict[Dialect, Lexicon] = {
    "postgres": Lexicon(
        _tokens(
            line_comment="--",
            quoted=rf'[eE]{_ESCAPED_STRING}|{_STANDARD_STRING}|"[^"]*+"',
            opening="""[eE]?'|\"""",
            dollar=r"\$(?:[^\W\d]\w*+)?\$",
        ),
        comments_nest=True,
        quote_literal=_postgres_literal,
        quote_identifier=lambda name: '"' + name.replace('"', '""') + '"',
    ),
    "mysql": Lexicon(
        _tokens(
            line_comment=r"--(?=[\s>]|\Z)|#",
            # The server runs what stands in /*! ... */, so that is part of a statement.
            quoted=rf'{_ESCAPED_STRING}|"(?:[^"\\]++|\\.)*+"|`[^`]*+`|{_VERSIONED_COMMENT}',
            opening="""['"`]""",
        ),
        comments_nest=False,
        quote_literal=lambda value: "'" + value.replace("\\", "\\\\").replace("'", "''") + "'",
        quote_identifier=lambda name: "`" + name.replace("`", "``") + "`",
        has_delimiter=True,
    ),
}
