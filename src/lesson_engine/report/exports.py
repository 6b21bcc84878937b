"""A run in the forms that a reader takes elsewhere. One that cannot be made raises a `Refusal` that says why."""

import re
from collections.abc import Callable

from lesson_engine.dialects import DIALECTS
from lesson_engine.report import story, wording
from lesson_engine.report.conversation import conversation, left_out, mermaid_sequence, reply
from lesson_engine.report.spec import spec
from lesson_engine.report.story import NoteRow, StepRow
from lesson_engine.report.svg import svg
from lesson_engine.report.text import transcript_text
from lesson_engine.script.transcript import Paused, Transcript
from lesson_engine.sql.errors import Refusal


def markdown(transcript: Transcript) -> str:
    """For a bug report. The reader's text is all inside code fences, where Markdown means nothing."""
    schema = f"### Schema\n\n{_fenced(transcript.schema.strip(), 'sql')}\n\n" if transcript.schema else ""
    return (
        f"{schema}### Script\n\n{_fenced(transcript.script.strip(), 'sql')}\n\n"
        f"### What happens, on lesson-engine's model of {DIALECTS[transcript.dialect].product}\n\n"
        f"{_fenced(transcript_text(transcript), 'text')}\n"
    )


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def mermaid(transcript: Transcript) -> str:
    names = {session: session for session in transcript.sessions}
    before = [f"Set-up: {wording.one_line(statement.sql, 200)}" for statement in transcript.setup]
    before = ["A schema is loaded first.", *before] if transcript.schema else before
    product = DIALECTS[transcript.dialect].product
    return mermaid_sequence(product, names, conversation(transcript), notes=(before, left_out(transcript)))


def psql(transcript: Transcript) -> str:
    """Numbered steps to paste into real windows. Everything but the statements is a comment."""
    _require_replayable(transcript)
    client = DIALECTS[transcript.dialect].client
    lines = [
        _comment(f"Open one {client} window for each session, on an empty database: {', '.join(transcript.sessions)}.")
    ]
    if transcript.schema:
        lines += ["", _comment(f"Load your schema into it, with a {client} that you then close.")]
    if transcript.setup:
        lines += ["", "-- First, in any window:", *(_terminated(statement.sql) for statement in transcript.setup)]
    for row in story.story(transcript):
        match row:
            case NoteRow(text=text):
                lines += ["", _comment(text)]
            case StepRow(step=step) if row.state not in ("held", "not sent"):
                outcome = reply(step.result) if row.state == "ended" and step.result else story.standing(row)
                if row.resumed:
                    lines.append(_comment(f"In window {row.session}, {story.resumption(row)}. Expect: {outcome}"))
                else:
                    lines += ["", _comment(f"{step.number}. In window {row.session}:"), _terminated(step.sql or "")]
                    lines.append(_comment(f"Expect: {outcome}"))
    text = "\n".join([*lines, *(line for note in left_out(transcript) for line in ("", _comment(note))), ""])
    if wording.visible(text) != text:
        raise Refusal("A statement holds a control character, which a terminal would act on. Write it as an escape.")
    return text


def _comment(text: str) -> str:
    return "-- " + wording.visible(" ".join(text.split()))


def _terminated(sql: str) -> str:
    return sql + ("\n;" if re.search("--|#", sql.rpartition("\n")[2]) else ";")


def _replayable_spec(transcript: Transcript) -> str:
    _require_replayable(transcript)
    if transcript.schema:
        raise Refusal("A spec has no place for a schema. Put the tables that the steps use in the script's set-up.")
    return spec(transcript)


def _require_replayable(transcript: Transcript) -> None:
    if transcript.refused:
        raise Refusal(f"The script stops at line {transcript.refused.line}. Put that right, then export it.")
    if not any(step.sql for step in transcript.steps):
        raise Refusal("The script has no steps to export.")
    if any(step.plan for step in transcript.steps):
        raise Refusal("A real server cannot be told which plan to use, so a script with \\plan cannot be replayed.")
    if any(isinstance(event, Paused) for event in transcript.timeline):
        raise Refusal("A real server cannot be paused inside a statement, so a script with \\pause cannot be replayed.")


EXPORTS: dict[str, Callable[[Transcript], str]] = {
    "markdown": markdown,
    "mermaid": mermaid,
    "spec": _replayable_spec,
    "psql": psql,
    "svg": svg,
}
