"""The text of a script or a .spec file, made uniform, and places in it."""

import re
from bisect import bisect_right
from typing import Literal

from lesson_engine import limits
from lesson_engine.sql.errors import Refusal

Part = Literal["script", "schema"]
MOST_BYTES: dict[Part, int] = {"script": limits.SCRIPT_BYTES, "schema": limits.SCHEMA_BYTES}


def too_large(part: Part) -> str:
    message = f"The {part} is larger than the limit of {MOST_BYTES[part]:,} bytes."
    return message if part == "schema" else f"{message} A schema, given on its own, may have {limits.SCHEMA_BYTES:,}."


def not_text(part: Part) -> str:
    return f"The {part} is not UTF-8 text; save it as plain UTF-8."


def normalise(text: str, part: Part = "script") -> str:
    """The text without a byte-order mark and with plain newlines, or a refusal if it cannot be a script."""
    if len(text) > MOST_BYTES[part] or len(text.encode(errors="replace")) > MOST_BYTES[part]:
        raise Refusal(too_large(part), line=1)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if stray := re.search("[\0\ud800-\udfff]", text):
        raise Refusal(not_text(part), line=text.count("\n", 0, stray.start()) + 1)
    return text


class Source:
    def __init__(self, text: str, part: Part = "script") -> None:
        self.text = normalise(text, part)
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def refusal(self, message: str, offset: int) -> Refusal:
        return Refusal(message, position=offset, line=self.line(offset))
