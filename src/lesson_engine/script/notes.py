"""Sentences for the reader about a script as a whole."""

import re
from collections.abc import Iterator, Sequence

from lesson_engine.script.items import Script, Statement
from lesson_engine.script.transcript import Refused

ONE_SESSION = "The script has no labels, so it ran as one session. To add a second, put A: and B: before statements."

_LOOKALIKES = {
    "a no-break space; type a plain space": re.compile("[\u00a0\u202f]"),
    "an invisible character; type the line again": re.compile("[\u200b\u2060\ufeff]"),
    "a curly quote; type a straight one": re.compile("[\u2018\u2019\u201c\u201d]"),
}
"""What text pasted from a page or a document brings with it, and the server takes for part of a name."""
_QUOTED = re.compile(r"'[^']*'|--.*")


def notes(script: Script, failed: Sequence[Statement], refused: Refused | None) -> Iterator[str]:
    if not script.labelled:
        yield ONE_SESSION
    if refused:
        items = (item for item in script.setup + script.items if isinstance(item, Statement))
        failed = [*failed, *(item for item in items if item.line <= refused.line <= item.end_line)]
    for advice, pattern in _LOOKALIKES.items():
        for statement in failed:
            if found := pattern.search(_QUOTED.sub(lambda text: "\n" * text[0].count("\n"), statement.text)):
                line = statement.line + found.string.count("\n", 0, found.start())
                yield f"Line {line} has {advice}."
                break
