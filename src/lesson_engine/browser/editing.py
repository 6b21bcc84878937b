"""The edits that the sandbox makes to a script for the reader. Each leaves the rest of the text as it was typed."""

import re
from collections.abc import Sequence
from itertools import pairwise

from lesson_engine.report import wording
from lesson_engine.script import run_script
from lesson_engine.script.items import Item, Script, Statement
from lesson_engine.script.reader import read_script
from lesson_engine.script.source import normalise
from lesson_engine.script.transcript import Dialect, Ended, Transcript
from lesson_engine.sql.errors import Refusal

_TYPED_SET_UP = "-- Set-up that was typed at a prompt"
_PREPARING = ("INSERT", "CREATE INDEX", "CREATE UNIQUE INDEX", "ALTER TABLE")
_COMMENT_AFTER = re.compile(r"(?:[ \t]*--.*)?")


def move(script: str, dialect: Dialect, step: int, by: int) -> dict[str, object]:
    """Take a step past the nearest step of another session. Each session's own steps stay in order."""
    read = read_script(script, dialect)
    items = read.items
    own, moved = next((i, item) for i, item in enumerate(items) if isinstance(item, Statement) and item.number == step)
    beyond = range(own + 1, len(items)) if by > 0 else range(own - 1, -1, -1)
    other = next((i for i in beyond if isinstance(items[i], Statement) and items[i].session != moved.session), None)
    if other is None:
        side = "after" if by > 0 else "before"
        raise Refusal(f"No other session has a step {side} this one, and a session's own steps keep their order.")
    first, last = sorted((own, other))
    window = sorted(range(first, last + 1), key=lambda i: (items[i].session == items[other].session) == (by < 0))
    order = [*range(first), *window, *range(last + 1, len(items))]
    number = sum(isinstance(items[i], Statement) for i in order[: order.index(own) + 1])
    # The item after the window may have relied on the label before it.
    return {"script": _reordered(read, first, order[first : last + 2]), "step": number}


def send(script: str, dialect: Dialect, session: str, text: str, schema: str = "") -> dict[str, object]:
    """Add what was typed at a session's prompt, unless the script could then not run."""
    before = normalise(script).rstrip()
    try:
        read = read_script(before, dialect, finished=False)
        before = _terminated(read) + ("\n" if read.labelled else "\n\n")
    except Refusal:
        before += "\n" if before else ""  # It is empty, or the refusal is met again below.
    after = _terminated(read_script(f"{before}{session}: {text}", dialect, finished=False)) + "\n"
    run = run_script(after, dialect, finish=False, schema=schema)
    if refused := run.refused:
        if refused.in_schema:
            raise Refusal(f"Line {refused.line} of the schema: {refused.message}")
        earlier = refused.line <= before.count("\n")
        raise Refusal(f"Line {refused.line} of the script: {refused.message}" if earlier else refused.message)
    return {"script": _as_set_up(run) or after}


def _as_set_up(run: Transcript) -> str | None:
    """A table made at a prompt outside a transaction is set-up, and so are the rows put in it before any step.

    Left as a step, it would be lost on starting again, and the search would try other sessions before it.
    """
    script = read_script(run.script, run.dialect, finished=False)
    typed = script.items[-1]
    if not isinstance(typed, Statement) or typed.references or typed.prefix is not None:
        return None
    step, head = run.steps[-1], script.text[: _extent(script, 0)[0]].rstrip()
    is_alone = any(isinstance(event, Ended) and not event.in_transaction for event in step.events)
    makes_table = wording.command(step.text) == "CREATE TABLE"
    fills_it = len(script.items) == 1 and _TYPED_SET_UP in head and wording.command(step.text) in _PREPARING
    if step.error or not is_alone or not (makes_table or fills_it):
        return None
    steps = script.text[len(head) : typed.label_start].strip()
    parts = [head, *([] if _TYPED_SET_UP in head else [_TYPED_SET_UP]), typed.source, f"\n{steps}" if steps else ""]
    moved = "\n".join(filter(None, parts)) + "\n"
    return None if run_script(moved, run.dialect, finish=False, schema=run.schema).refused else moved


def setup(script: str, dialect: Dialect) -> dict[str, object]:
    """The script without its steps."""
    read = read_script(script, dialect, finished=False)
    if not read.labelled:
        return {"script": read.text}
    return {"script": read.text[: _extent(read, 0)[0]].rstrip() + "\n"}


def awaiting_steps(script: str, dialect: Dialect) -> str:
    """A script with no label is set-up to the prompts, as it will be once the first statement joins it."""
    try:
        read = read_script(script, dialect, finished=False)
    except Refusal:
        return script  # Running it says why, and where.
    return script if read.labelled else f"{_terminated(read)}\nA: B:"


def _terminated(script: Script) -> str:
    last = (script.setup + script.items)[-1]
    return script.text[: last.end] + _missing_semicolon(script, last) + script.text[last.end :]


def _missing_semicolon(script: Script, item: Item) -> str:
    return ";" if isinstance(item, Statement) and item.terminator == ";" != script.text[item.end - 1] else ""


def _extent(script: Script, index: int) -> tuple[int, int]:
    """An item with its label, the comment lines directly above it, and the comment after it."""
    text, item = script.text, script.items[index]
    floor = max((earlier.end for earlier in (*script.setup[-1:], *script.items[:index][-1:])), default=None)
    start = item.label_start
    if floor is not None:
        for line in reversed(text[floor:start].split("\n")[1:-1]):
            if not line.lstrip().startswith("--"):
                break
            start = text.rindex(line.lstrip(), floor, start)
    after = _COMMENT_AFTER.match(text, item.end)
    assert after
    return start, after.end()


def _reordered(script: Script, first: int, order: Sequence[int]) -> str:
    """Put the items of `order` into the places from `first` on. Blank lines between the places stay where they are."""
    text = script.text
    places = [_extent(script, first + offset) for offset in range(len(order))]
    gaps = [text[end:start] for (_, end), (start, _) in pairwise(places)]
    rest = text[places[-1][1] :]
    gaps = [gap if gap.startswith("\n") else "\n" + gap.lstrip(" \t") for gap in gaps]
    parts = [text[: places[0][0]]]
    for index, gap in zip(order, [*gaps, rest if rest[:1] in ("", "\n") else "\n" + rest.lstrip(" \t")], strict=True):
        item, (start, end) = script.items[index], places[index - first]
        label = f"{item.session}: " if item.label_start == item.start else ""
        parts += [text[start : item.start], label, text[item.start : item.end]]
        parts += [_missing_semicolon(script, item), text[item.end : end], gap]
    return "".join(parts)
