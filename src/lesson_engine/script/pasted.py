"""Scripts as blogs and terminals show them: with a prompt before each statement, or a comment naming each session."""

import re
from collections.abc import Iterable

PROMPT = re.compile(r"(?:(?P<name>[A-Za-z][\w-]*)|MariaDB \[[^\]\n]*\])(?:=[*!?]?[#>]|>)[ \t]+(?=[A-Za-z\\])")
_CONTINUATION = re.compile(r"(?:[\w-]*[-(][*!?]?[#>]|\s*->)[ \t]?")
_SESSION = "session|transaction|terminal|connection|txn?"
_NAME = rf"(?:(?:{_SESSION})[ \t]+#?|(?=t\d))(\d+|[a-z]\d*)\b"
_COMMENT = re.compile(rf"(?:--|/\*(?=.*\*/$))[ \t]*{_NAME}", re.IGNORECASE)
_COMMENT_AFTER = re.compile(rf";[ \t]*--[ \t]*{_NAME}", re.IGNORECASE)
_ENDING = re.compile(r";[ \t]*(--.*)?$|\\\w+")
_CLIENTS = frozenset({"mysql", "postgres", None})
"""Prompts that name the program or its database, and so do not tell sessions apart."""


def with_labels(text: str) -> str | None:
    """The script in labels, or None if it has neither prompts nor such comments. No text is lost: what the server
    printed is kept as comments."""
    lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
    has_prompts = any(PROMPT.match(line.lstrip()) for line in lines)
    if not has_prompts and not _name_sessions(_COMMENT.match(line.strip()) for line in lines):
        return _labelled_from_behind(lines) if _name_sessions(map(_COMMENT_AFTER.search, lines)) else None
    converted: list[str] = []
    session, is_open, has_begun = "", False, False
    for line in lines:
        bare = line.strip()
        prompt = PROMPT.match(bare)
        if comment := _COMMENT.match(bare):
            session = _label(comment)
        elif prompt:
            is_named = prompt["name"] not in _CLIENTS and not (session and "=" in prompt[0])
            line, has_begun = f"{prompt['name'] if is_named else session or 'A'}: {bare[prompt.end() :]}", True
        elif is_open:
            line = _CONTINUATION.sub("   ", line, count=1) if _CONTINUATION.match(line) and has_prompts else line
        elif bare and not bare.startswith("--"):
            line = f"-- {line}" if has_begun else f"{session}: {bare}" if session else line
        if bare and not comment and not line.lstrip().startswith("--"):
            is_open = not _ENDING.search(line)
        converted.append(line)
    return "\n".join(converted)


def _labelled_from_behind(lines: list[str]) -> str:
    """For `UPDATE …; -- T1`. The comment stands at a statement's end, and its label belongs at the start."""
    converted = list(lines)
    start = None
    for number, line in enumerate(lines):
        if start is None and line.strip() and not line.lstrip().startswith("--"):
            start = number
        if start is not None and (comment := _COMMENT_AFTER.search(line)):
            converted[start] = f"{_label(comment)}: {lines[start].lstrip()}"
        if _ENDING.search(line):
            start = None
    return "\n".join(converted)


def _name_sessions(comments: Iterable[re.Match[str] | None]) -> bool:
    """One name may be an ordinary comment. Two are sessions."""
    return len({comment[1].lower() for comment in comments if comment}) > 1


def _label(comment: re.Match[str]) -> str:
    return comment[1] if comment[1][0].isalpha() else f"S{comment[1]}"
