"""Sentences for the reader about a script as a whole."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from lesson_engine.script.items import Script, Statement
from lesson_engine.script.transcript import Refused, SetupStatement

ONE_SESSION = "The script has no labels, so it ran as one session. To add a second, put A: and B: before statements."
COULD_BE_A_SCHEMA = (
    "If this text is a schema, give it as one, with --schema or in the schema pane. "
    "What the model lacks is then kept, and refused only where a step depends on it."
)
_NAMED_AT_MOST = 4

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
        if refused and not script.schema and sum(item.text[:6].lower() == "create" for item in script.items) > 1:
            yield COULD_BE_A_SCHEMA
    if refused:
        items = (item for item in script.setup + script.items if isinstance(item, Statement))
        failed = [*failed, *(item for item in items if item.line <= refused.line <= item.end_line)]
    for advice, pattern in _LOOKALIKES.items():
        for statement in failed:
            if found := pattern.search(_QUOTED.sub(lambda text: "\n" * text[0].count("\n"), statement.text)):
                line = statement.line + found.string.count("\n", 0, found.start())
                yield f"Line {line} has {advice}."
                break


def opaque_objects(statements: Iterable[SetupStatement]) -> Iterator[str]:
    """One sentence that lists them all by kind, if there are any."""
    by_kind: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for statement in statements:
        for opaque in statement.opaque:
            by_kind[opaque.kind][opaque.name or f"at line {statement.line}"] = None
    if by_kind:
        listed = "; ".join(f"{kind} {_some(list(names))}" for kind, names in by_kind.items())
        yield f"Kept as opaque objects, which the model lacks: {listed}. A step that could depend on one is refused."


def _some(names: Sequence[str]) -> str:
    rest = len(names) - _NAMED_AT_MOST
    return ", ".join(names) if rest < 2 else f"{', '.join(names[:_NAMED_AT_MOST])} and {rest:,} more"
