"""Scripts as blogs and terminals show them: with a prompt before each statement, or a comment naming each session."""

import re

PROMPT = re.compile(r"(?:(?P<name>[A-Za-z][\w-]*)|MariaDB \[[^\]\n]*\])(?:=[*!?]?[#>]|>)[ \t]+(?=[A-Za-z\\])")
_CONTINUATION = re.compile(r"(?:[\w-]*[-(][*!?]?[#>]|\s*->)[ \t]?")
_SESSION = "session|transaction|terminal|connection|txn?"
_COMMENT = re.compile(rf"--[ \t]*(?:(?:{_SESSION})[ \t]+#?|(?=t\d))(\d+|[a-z]\d*)\b", re.IGNORECASE)
_CLIENTS = frozenset({"mysql", "postgres", None})
"""Prompts that name the program or its database, and so do not tell sessions apart."""


def with_labels(text: str) -> str | None:
    """The script in labels, or None if it has neither prompts nor such comments. No text is lost: what the server
    printed is kept as comments."""
    lines = text.split("\n")
    has_prompts = any(PROMPT.match(line.lstrip()) for line in lines)
    if not has_prompts and len({found[1].lower() for line in lines if (found := _COMMENT.match(line.strip()))}) < 2:
        return None
    converted: list[str] = []
    session, is_open, has_begun = "", False, False
    for line in lines:
        bare = line.strip()
        prompt = PROMPT.match(bare)
        if comment := _COMMENT.match(bare):
            session = comment[1] if comment[1][0].isalpha() else f"S{comment[1]}"
        elif prompt:
            is_named = prompt["name"] not in _CLIENTS and not (session and "=" in prompt[0])
            line, has_begun = f"{prompt['name'] if is_named else session or 'A'}: {bare[prompt.end() :]}", True
        elif is_open:
            line = _CONTINUATION.sub("   ", line, count=1) if _CONTINUATION.match(line) and has_prompts else line
        elif bare and not bare.startswith("--"):
            line = f"-- {line}" if has_begun else f"{session}: {bare}" if session else line
        if bare and not line.lstrip().startswith("--"):
            is_open = not re.search(r";[ \t]*(--.*)?$|\\\w+", line)
        converted.append(line)
    return "\n".join(converted)
