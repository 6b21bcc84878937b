"""Transcripts and explorations for a terminal. Colour only repeats what the words already say."""

import textwrap
import unicodedata
from collections.abc import Iterator

from lesson_engine.model.server import Message, Result
from lesson_engine.report import story, wording
from lesson_engine.report.declarations import warnings
from lesson_engine.report.explain import Explainer
from lesson_engine.report.inner import Insides, Unfolded
from lesson_engine.report.story import CommandRow, NoteRow, StepRow
from lesson_engine.script.transcript import Refused, Transcript

WIDTH = 100
BOLD, DIM, RED, GREEN, YELLOW, MAGENTA = "1", "2", "31", "32", "33", "35"
_SESSION_COLOURS = ("1;34", "1;35", "1;36", "1;32", "1;33")
_OUTCOME_COLOURS = {"granted": DIM, "waiting": YELLOW, "skipped": MAGENTA}
_PADDED_AT_MOST = 60


class Pen:
    """All text goes through here, so that a value's control characters cannot drive the reader's terminal."""

    def __init__(self, colour: bool) -> None:
        self.colour = colour

    def __call__(self, text: str, style: str = "") -> str:
        text = wording.visible(text)
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style and text else text


def transcript_text(transcript: Transcript, colour: bool = False, *, unfold: bool = False) -> str:
    """With `unfold`, each step also lists the statements that its triggers and routines ran."""
    pen, explainer = Pen(colour), Explainer(transcript)
    digits = len(str(len(transcript.steps)))
    name_width = max(map(_width, transcript.sessions), default=0)
    margin = " " * (digits + name_width + 4)
    sessions = wording.in_order(transcript.sessions)
    styles = {name: _SESSION_COLOURS[i % len(_SESSION_COLOURS)] for i, name in enumerate(sessions)}
    lines: list[str] = []

    def label(number: str, session: str) -> str:
        return f"{pen(number.rjust(digits), DIM)}  {pen(_padded(session, name_width), styles.get(session, BOLD))}  "

    for row in story.story(transcript):
        match row:
            case NoteRow(text=text):
                lines += [margin + pen(f"… {text}", DIM), ""]
            case CommandRow(command=command):
                taken = {None: "", True: "  (taken)", False: "  (not taken)"}[command.taken]
                lines.append(label("", command.session) + pen(command.text) + pen(taken, DIM))
                lines += [*(margin + pen(line) for line in (command.output or "").splitlines()), ""]
            case StepRow(step=step):
                if row.resumed:
                    lines.append(label("↳", row.session) + pen(story.resumption(row), BOLD))
                else:
                    first, *rest = shown_lines(row)
                    lines.append(label(str(step.number), row.session) + pen(first, BOLD))
                    lines += [margin + pen(line, BOLD) for line in rest]
                lines += [margin + line for line in _body(row, pen, explainer.facts.insides if unfold else None)]
                for explanation in explainer.of(row):
                    wrapped = textwrap.wrap(explanation.text, max(WIDTH - len(margin) - 2, 40))
                    lines += [margin + pen("│ ", DIM) + pen(line) for line in wrapped]
                lines.append("")
    lines += [pen(note) for note in transcript.notes]
    lines += [pen(f"Warning. {warning}", YELLOW) for warning in warnings(transcript)]
    if transcript.refused:
        lines += _refusal(transcript.refused, transcript, pen)
    elif summary := story.summary(transcript):
        lines.append(pen(f"{summary}.", RED if transcript.failed else DIM))
    return "\n".join(line.rstrip() for line in lines)


def shown_lines(row: StepRow, indent: str = "  ") -> list[str]:
    """The step as it was sent, with its `\\gset`. While it is held its variables have not been read, so they show."""
    step = row.step
    sql = step.text if row.state == "held" else step.sql or step.text
    ending = "" if step.terminator in (";", "") else f" {step.terminator}"
    return statement_lines(sql.rstrip() + ending, indent)


def statement_lines(sql: str, indent: str = "  ") -> list[str]:
    """A statement's lines, without the indentation that lined them up behind the script's label."""
    first, _, rest = sql.strip().partition("\n")
    return [first, *(indent + line for line in textwrap.dedent(rest).split("\n") if rest)]


def _inner(statements: list[Unfolded], omitted: int, pen: Pen) -> Iterator[str]:
    for one in statements:
        if omitted and one is statements[-1]:
            yield pen(f"… {omitted:,} more", DIM)
        indent = "  " * one.statement.depth
        yield pen(f"{indent}▸ {one.statement.place}", DIM)
        yield (
            f"{indent}  " + pen(wording.one_line(one.statement.began.sql, WIDTH - 30)) + pen(f"  → {one.outcome}", DIM)
        )
        yield from (
            pen(f"{indent}  {outcome}: {lock}", _OUTCOME_COLOURS.get(outcome, RED)) for outcome, lock in one.locks
        )


def _body(row: StepRow, pen: Pen, insides: Insides | None) -> Iterator[str]:
    step, result = row.step, row.step.result
    for outcome, request in wording.lock_outcomes(one for one in row.events if not (insides and insides.of(one))):
        yield pen(f"{outcome}: {request}", _OUTCOME_COLOURS.get(outcome, RED))
    if insides:
        yield from _inner(*insides.unfold(row), pen)
    if row.state == "ended" and result:
        for message in (*result.notices, *([result.error] if result.error else [])):
            yield from _message(message, step.sql or step.text, pen)
        if result.error is None and (row.resumed or not wording.only_echoes(result, step.text)):
            yield from (pen(line) for line in result_table(result))
            yield pen(wording.status(result), GREEN)
    else:
        yield pen(story.standing(row), {"waits": YELLOW, "for ever": RED}.get(row.state, DIM))
    if row.state in ("ended", "for ever") and step.check in ("passed", "failed"):
        yield pen("✓ Check passed", GREEN) if step.check == "passed" else pen("✗ Check failed", RED)


def _message(message: Message, sql: str, pen: Pen) -> Iterator[str]:
    style = RED if message.severity in ("ERROR", "FATAL") else YELLOW
    yield from (pen(line, style) for line in f"{wording.heading(message)}: {message.message}".split("\n"))
    if message.position is not None:
        yield from _caret("  ", sql, message.position, pen)
    for name, text in (("DETAIL", message.detail), ("HINT", message.hint)):
        if text:
            yield from (pen(line, DIM) for line in f"{name}: {text}".split("\n"))


def _caret(margin: str, text: str, position: int, pen: Pen) -> list[str]:
    line, column = wording.pointer(text, position)
    return [pen(margin, DIM) + pen(line), " " * _width(margin + pen(line[:column])) + pen("^", RED)]


def _refusal(first: Refused, transcript: Transcript, pen: Pen) -> list[str]:
    lines = []
    for refused in (first, *first.others):
        lines.append(pen(_stopped(refused, first), RED))
        if (source := transcript.source_line(refused)).strip():
            lines += _caret(f"  {refused.line} │ ", source, refused.column - 1, pen)
    return lines


def _stopped(refused: Refused, first: Refused) -> str:
    return f"{'Stopped' if refused is first else 'Also'} at {refused.place}: {refused.message}"


def result_table(result: Result) -> list[str]:
    if not result.columns or result.rows is None:
        return []
    plain = Pen(colour=False)
    cells = [
        ["NULL" if value is None else plain(value).replace("\n", "↵").replace("\t", " ") for value in row]
        for row in (result.columns, *result.rows)
    ]
    widths = [min(max(map(_width, column)), _PADDED_AT_MOST) for column in zip(*cells, strict=True)]
    head, *body = (" │ ".join(map(_padded, row, widths)) for row in cells)
    return [head, "─┼─".join("─" * width for width in widths), *body]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(each) else 1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))
