"""LIKE, and the operators and functions of regular expressions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from lesson_engine.sql.bound import Context
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.library.table import Definitions, InSession, Typed
from lesson_engine.sql.resolution import Resolved
from lesson_engine.sql.values import regex
from lesson_engine.sql.values.regex import Marks
from lesson_engine.sql.values.sizes import check_size


@lru_cache(maxsize=64)
def _like_pattern(pattern: str, ignore_case: bool) -> re.Pattern[str]:
    """Each piece between two % is matched at its first chance and never tried again, so nothing backtracks far."""
    pieces: list[list[str]] = [[]]
    for token in re.findall(r"(?s)\\.|.", pattern):
        if token == "\\":
            raise not_modelled("a LIKE pattern that ends with its escape character")
        if token == "%":
            pieces.append([])
        else:
            pieces[-1].append("." if token == "_" else re.escape(token[-1]))
    first, *rest = map("".join, pieces)
    source = first + "".join(f"(?>.*?{piece})" for piece in rest[:-1]) + "".join(f".*{piece}" for piece in rest[-1:])
    return re.compile(source, re.ASCII | re.DOTALL | (re.IGNORECASE if ignore_case else 0))


def like(context: Context, text: str, pattern: str, ignore_case: bool) -> bool:
    context.spend(len(text) * len(pattern) // 1000 + len(pattern) // 100 * 200)
    return _like_pattern(pattern, ignore_case).fullmatch(text) is not None


def like_escape(pattern: str, escape: str) -> str:
    """The same pattern, with a backslash as its escape character."""
    if len(escape) > 1:
        raise SqlError("22025", "invalid escape string", hint="Escape string must be empty or one character.")
    if not escape:
        return pattern.replace("\\", "\\\\")
    return re.sub(rf"(?s){re.escape(escape)}(.?)|\\", lambda m: "\\" + ("\\" if m[1] is None else m[1]), pattern)


def _matches(context: Context, text: str, pattern: str, flags: str) -> Iterator[Marks]:
    if flags.strip("gi"):
        raise not_modelled(f'the regular expression flags "{flags[:20]}"')
    context.spend(len(pattern) // 100 * 200)
    program, start = regex.compiled(pattern, "i" in flags)[0], 0
    while marks := regex.search(program, text, start, context.spend):
        yield marks
        if "g" not in flags:
            return
        context.spend(4)
        start = marks[1] + (marks[0] == marks[1])


def has_match(context: Context, text: str, pattern: str, ignore_case: bool) -> bool:
    return any(_matches(context, text, pattern, "i" if ignore_case else ""))


def _operator(call: Resolved) -> InSession:
    test, negated, ignore_case = like if "~~" in call.name else has_match, "!" in call.name, "*" in call.name
    return InSession(lambda context, text, pattern: test(context, text, pattern, ignore_case) != negated)


def _groups(text: str, pattern: str, marks: Marks) -> list[str | None]:
    count = regex.compiled(pattern, False)[1]
    if count and re.search(r"\||\)[*+{]|\([^)]*?(\(|[*+?}][^)]*?[*+?}])", pattern):
        raise not_modelled("captures in a regular expression with alternatives, or with nested or repeated parts")
    return [text[marks[2 * n] : marks[2 * n + 1]] if 2 * n + 1 in marks else None for n in range(count + 1)]


def _match(context: Context, text: str, pattern: str) -> tuple[str | None, ...] | None:
    for marks in _matches(context, text, pattern, ""):
        groups = _groups(text, pattern, marks)
        return tuple(groups[1:] or groups)
    return None


def _replace(context: Context, text: str, pattern: str, replacement: str, flags: str = "") -> str:
    parts = re.split(r"\\([1-9&\\])", replacement)
    pieces, done, length = [], 0, 0
    for marks in _matches(context, text, pattern, flags):
        context.spend(len(parts) // 4)
        pieces.append(text[done : marks[0]])
        groups = _groups(text, pattern, marks) if re.search(r"\\[1-9]", replacement) else [text[marks[0] : marks[1]]]
        meanings = {"\\": "\\", "&": groups[0]} | {str(number): group for number, group in enumerate(groups)}
        for index, part in enumerate(parts):
            pieces.append(meanings.get(part) or "" if index % 2 else part)
            check_size(length := length + len(pieces[-1]))
        done = marks[1]
    return "".join(pieces) + text[done:]


def _split(context: Context, text: str, pattern: str) -> tuple[str, ...]:
    """An empty match splits nothing at either end, or directly after another match."""
    pieces, done = [], 0
    for marks in _matches(context, text, pattern, "g"):
        if marks[0] < len(text) and marks[1] > done:
            pieces.append(text[done : marks[0]])
            done = marks[1]
    return (*pieces, text[done:])


def _first(context: Context, text: str, pattern: str) -> str | None:
    return next((text[marks[0] : marks[1]] for marks in _matches(context, text, pattern, "")), None)


DEFINITIONS: Definitions = {
    "~~|!~~|~~*|!~~*|~|!~|~*|!~* string text": Typed(_operator),
    "like_escape text text": like_escape,
    "regexp_like text text": InSession(lambda context, text, pattern: has_match(context, text, pattern, False)),
    "regexp_split_to_array text text": InSession(_split),
    "regexp_substr text text": InSession(_first),
    "regexp_count text text": InSession(lambda context, text, pattern: len([*_matches(context, text, pattern, "g")])),
    "regexp_match text text": InSession(_match),
    "substring text text": InSession(lambda context, text, pattern: (_match(context, text, pattern) or [None])[0]),
    "regexp_replace text text text": InSession(_replace),
    "regexp_replace text text text text": InSession(_replace),
}
