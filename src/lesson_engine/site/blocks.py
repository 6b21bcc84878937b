"""The fenced blocks that the build computes, found in a page's Markdown with the line that each starts on."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

KINDS = (
    *("example", "snippet", "sandbox", "sequence", "map", "exercise", "exercises", "course"),
    *("conflicts", "anomalies", "blocks", "contention", "migration"),
)
_FENCE = re.compile(
    r"^(?P<indent>[ ]*)(?P<fence>`{3,}|~{3,})[ ]*(?P<kind>[^\n`]*?)[ ]*\n(?P<text>.*?)^(?P=indent)(?P=fence)[ ]*$",
    re.MULTILINE | re.DOTALL,
)
_DIVIDER = re.compile(r"^---[ ]*\n", re.MULTILINE)


class AuthorError(Exception):
    """A block is malformed, or no longer shows what its author declared."""


@dataclass(frozen=True, slots=True)
class Block:
    """`file` is relative to docs/."""

    kind: str
    text: str
    file: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def body(self) -> str:
        """What follows the line of three dashes."""
        return "".join(_DIVIDER.split(self.text, maxsplit=1)[1:])

    @property
    def header(self) -> Any:
        try:
            return yaml.safe_load(_DIVIDER.split(self.text, maxsplit=1)[0])
        except yaml.YAMLError as error:
            raise AuthorError(f"the block is not valid YAML: {error}") from None


def fields(value: Any, required: str, optional: str = "") -> dict[str, Any]:
    """A mapping that has just the keys named, so that a misspelt one is never ignored."""
    if not isinstance(value, dict):
        raise AuthorError(f"expected the keys {required or optional}, but found {value!r}")
    if missing := [key for key in required.split() if key not in value]:
        raise AuthorError(f"missing {', '.join(missing)} in {value!r}")
    if unknown := [str(key) for key in value if key not in f"{required} {optional}".split()]:
        raise AuthorError(f"unknown key {', '.join(unknown)}; the keys are {required} {optional}")
    return value


def replace_blocks(markdown: str, file: str, replacement: Callable[[Block], str]) -> str:
    def replace(found: re.Match[str]) -> str:
        if found["kind"] not in KINDS:
            return found[0]
        line = markdown.count("\n", 0, found.start()) + 1
        block = Block(found["kind"], textwrap.dedent(found["text"]), file, line)
        return f"\n{found['indent']}{replacement(block)}\n"

    return _FENCE.sub(replace, markdown)


def find_blocks(markdown: str, file: str) -> list[Block]:
    found: list[Block] = []

    def keep(block: Block) -> str:
        found.append(block)
        return ""

    replace_blocks(markdown, file, keep)
    return found


def replace_in_prose(pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str], markdown: str) -> str:
    """Like `pattern.sub`, but leaves fences and code spans as they are."""
    code = [found.span() for found in _FENCE.finditer(markdown)]

    def replace(found: re.Match[str]) -> str:
        paragraph = markdown[: found.start()].rpartition("\n\n")[2].rpartition("```")[2]
        is_code = paragraph.count("`") % 2 or any(start <= found.start() < end for start, end in code)
        return found[0] if is_code else replacement(found)

    return pattern.sub(replace, markdown)
