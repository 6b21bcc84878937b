"""A transcript reduced to what a client can observe, as text. Two runs agree when their recordings are equal."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import zip_longest

from lesson_engine.model.server import PREPARED, START_OF_TIME, Message
from lesson_engine.script.transcript import Dialect, Step, Transcript
from lesson_engine.verify.masks import Masks

DATABASE_NAMES: dict[Dialect, str] = {"postgres": "postgres", "mysql": "lesson"}
"""What the model calls its database."""
NAMES_BLOCKERS: dict[Dialect, bool] = {"postgres": True, "mysql": False}
"""Only PostgreSQL has one answer to who blocks whom."""


@dataclass(frozen=True, slots=True)
class Entry:
    heading: str
    line: int
    answer: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Difference:
    heading: str
    line: int
    model: tuple[str, ...]
    server: tuple[str, ...]

    def __str__(self) -> str:
        sides = [("model ", self.model), ("server", self.server)]
        return "\n".join([self.heading, *(f"    {side} | {line}" for side, answer in sides for line in answer)])


def entries(transcript: Transcript, clock_days: Container[str] = ()) -> list[Entry]:
    masks = Masks(transcript.script, DATABASE_NAMES[transcript.dialect], clock_days)
    found = [
        Entry(
            f"{step.number}. {step.session}: {' '.join(step.text.split())}",
            step.line,
            tuple(_answer(step, masks, NAMES_BLOCKERS[transcript.dialect])),
        )
        for step in transcript.steps
    ]
    if refused := transcript.refused:
        found.append(Entry(f"Stopped at line {refused.line}", refused.line, (masks.message(refused.message),)))
    return found


def recording(transcript: Transcript) -> str:
    lines = (line for entry in entries(transcript) for line in (entry.heading, *(f"    {a}" for a in entry.answer)))
    return "".join(f"{line.rstrip()}\n" for line in lines)


def differences(model: Transcript, server: Transcript) -> list[Difference]:
    absent = Entry("", 0, ("never reached",))
    days = _clock_days()
    return [
        Difference(ours.heading or theirs.heading, ours.line or theirs.line, ours.answer, theirs.answer)
        for ours, theirs in zip_longest(entries(model, days), entries(server, days), fillvalue=absent)
        if ours.answer != theirs.answer
    ]


def _clock_days() -> set[str]:
    """The days that either side's clock can show. The server's may be in another zone, or have passed midnight."""
    model = datetime(2000, 1, 1) + timedelta(microseconds=START_OF_TIME)
    server = [datetime.now(UTC) + timedelta(days=days) for days in (-1, 0, 1)]
    return {moment.date().isoformat() for moment in (model, *server)}


def _answer(step: Step, masks: Masks, names_blockers: bool) -> Iterator[str]:
    if step.status in ("not sent", "held"):
        yield "not sent" if step.status == "not sent" else "held for ever"
        return
    if step.held:
        yield "held"
    if step.blocked_by:
        # The server does not say which prepared transaction it is.
        blockers = sorted({f"a {PREPARED.strip()}" if one.startswith(PREPARED) else one for one in step.blocked_by})
        yield f"waits for {', '.join(blockers)}" if names_blockers else "waits"
    if step.result is None:
        yield "never ends"
        return
    if step.ended_after != step.number:
        yield f"ends after step {step.ended_after}"
    result = step.result
    for message in (*result.notices, *([result.error] if result.error else [])):
        yield from _message(message, masks)
    if result.columns is not None:
        yield " | ".join(map(_cell, result.columns))
        for row in masks.rows(step.text, result):
            yield "  " + " | ".join(map(_cell, row))
    if result.tag:
        yield result.tag
    elif result.rowcount is not None and result.columns is None:
        yield f"{result.rowcount} affected"
    yield from (f"notified on {one.channel}: {_cell(one.payload)}" for one in result.notifications)


def _message(message: Message, masks: Masks) -> Iterator[str]:
    parts = {f"{message.severity} {message.code}": message.message, "DETAIL": message.detail, "HINT": message.hint}
    for label, text in parts.items():
        for line in masks.message(text or "").splitlines():
            yield f"{label}: {line}"


def _cell(value: str | None) -> str:
    """Quoted wherever it could be taken for another value, or for two."""
    if value is None:
        return "NULL"
    return repr(value) if re.search(r"^(NULL)?$|^[\s']|\s$|[|\n\r]", value) else value
