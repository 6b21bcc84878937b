"""A run as the messages between its sessions and the database, and those as a Mermaid sequence diagram."""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from lesson_engine.model.server import Result
from lesson_engine.report import story, wording
from lesson_engine.report.explain import Explainer
from lesson_engine.report.story import StepRow
from lesson_engine.script.transcript import Transcript

_MESSAGE_WIDTH = 48


@dataclass(frozen=True, slots=True)
class Exchange:
    """A statement and what came of it. The result of a step that waited is an exchange with no `request`."""

    session: str
    step: int
    request: str | None
    kind: Literal["result", "error", "wait"]
    reply: str
    explanation: str


@dataclass(frozen=True, slots=True)
class Branch:
    label: str
    exchanges: Sequence[Exchange]


def conversation(transcript: Transcript) -> list[Exchange]:
    explainer = Explainer(transcript)
    exchanges = []
    for row in story.story(transcript):
        if not isinstance(row, StepRow) or row.state in ("held", "not sent"):
            continue
        step = row.step
        request = None if row.resumed else " ".join((step.sql or step.text).split())
        why = " ".join(explanation.text for explanation in explainer.of(row))
        if row.state != "ended" or step.result is None:
            exchanges.append(Exchange(row.session, step.number, request, "wait", story.standing(row), why))
        else:
            kind: Literal["error", "result"] = "error" if step.error else "result"
            exchanges.append(Exchange(row.session, step.number, request, kind, reply(step.result), why))
    return exchanges


def left_out(transcript: Transcript) -> list[str]:
    """A sentence for each step that was typed and never sent, which a list of exchanges would lose."""
    reasons = {"held": "its session is still waiting", "not sent": "the script passes over it"}
    return [
        f"Step {step.number} ({step.session}: {wording.one_line(step.text, 60)}) is never sent: {reasons[step.status]}."
        for step in transcript.steps
        if step.status in reasons
    ]


def reply(result: Result) -> str:
    """A result in one short line."""
    if result.error:
        return wording.one_line(f"{wording.heading(result.error)}: {result.error.message}", 120)
    if not result.rows or not result.columns:
        return wording.status(result)
    rows = (
        ", ".join(
            f"{name} = {'NULL' if value is None else value}" for name, value in zip(result.columns, row, strict=True)
        )
        for row in result.rows[:20]
    )
    return wording.one_line("; ".join(rows), 120)


def mermaid_text(text: str, also_plain: str = "") -> str:
    """Mermaid reads markup, entities and directives inside labels, so all but plain characters are written as codes."""
    return re.sub(rf"[^\w =.,*+/?!'{also_plain}-]", lambda found: f"#{ord(found[0])};", " ".join(text.split()))


def _message_text(text: str) -> str:
    """Mermaid sets lifelines as far apart as the longest message is wide, so a long one is broken into lines."""
    lines = textwrap.wrap(text, _MESSAGE_WIDTH, break_on_hyphens=False)
    return "<br/>".join(mermaid_text(line, also_plain='()"') for line in lines)


def mermaid_sequence(
    database: str,
    names: Mapping[str, str],
    shared: Sequence[Exchange],
    branches: Sequence[Branch] = (),
    notes: tuple[Sequence[str], Sequence[str]] = ((), ()),
) -> str:
    """`names` gives each session's label, in the order of their lifelines. `notes` go before and after the rest."""
    ids = {session: f"S{number}" for number, session in enumerate(names, 1)}
    lines = [f"participant {ids[session]} as {mermaid_text(name)}" for session, name in names.items()]
    lines.insert((len(lines) + 1) // 2, f"participant DB as {database}")
    before, after = ([f"Note over DB: {_message_text(note)}" for note in each] for each in notes)
    lines += [*before, *_messages(shared, ids)]
    for number, branch in enumerate(branches):
        lines.append(f"{'else' if number else 'alt'} {mermaid_text(branch.label)}")
        lines += (f"    {line}" for line in _messages(branch.exchanges, ids))
    if branches:
        lines.append("end")
    return "sequenceDiagram\n" + "".join(f"    {line}\n" for line in lines + after)


def _messages(exchanges: Sequence[Exchange], ids: Mapping[str, str]) -> Iterator[str]:
    for exchange in exchanges:
        session, text = ids[exchange.session], _message_text(exchange.reply)
        if exchange.request is None:
            text = f"({exchange.step}) {text}"
        else:
            yield f"{session}->>DB: {exchange.step}. {_message_text(exchange.request)}"
        if exchange.kind == "wait":
            yield f"Note over {session}: {text}"
        else:
            yield f"DB--{'x' if exchange.kind == 'error' else '>>'}{session}: {text}"
