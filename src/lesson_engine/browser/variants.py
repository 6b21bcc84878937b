"""One script run under several conditions, with the results of each step side by side.

Each column is a whole script of its own, which `run` and `verify` take. It differs from the reader's only in how it
sets the isolation level, and the steps that it adds for that are left out of the comparison.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lesson_engine.browser.stepping import Json, check_length
from lesson_engine.dialects import DIALECTS, Description
from lesson_engine.report import wording
from lesson_engine.report.html import result_html
from lesson_engine.script import run_script
from lesson_engine.script.items import Script, Statement, is_check
from lesson_engine.script.reader import read_script
from lesson_engine.script.transcript import Dialect, Step
from lesson_engine.sql.errors import Refusal

_SQLSTATES = {code: state for each in DIALECTS.values() for code, state in each.sqlstates.items()}
_LEVEL = re.compile(r"(?:read[\s-]+(?:un)?committed|repeatable[\s-]+read|serializable)\b", re.IGNORECASE)
_NAMES_A_LEVEL = re.compile(r"(?:begin|start|set)\b[^']*isolation", re.IGNORECASE)
_BEGIN_AT = re.compile(rf"(?:begin|start)(?:\s+transaction)?\s+isolation\s+level\s+({_LEVEL.pattern})", re.IGNORECASE)
_SET_LEVEL = re.compile(
    rf"set\s+session\s+(?:characteristics\s+as\s+)?transaction\s+isolation\s+level\s+({_LEVEL.pattern})", re.IGNORECASE
)

Rewrite = Callable[[Statement], Sequence[str]]
"""The statements that stand for one step. The last is the step itself."""


@dataclass(frozen=True, slots=True)
class _Column:
    title: str
    script: str
    dialect: Dialect
    refusal: str | None
    steps: list[Step | None]
    """One for each of the reader's steps. None where the run did not get that far."""


def levels(script: str, dialect: Dialect, schema: str = "") -> Json:
    read = _read(script, dialect, schema)
    columns = [_level_column(read, level) for level in DIALECTS[dialect].levels]
    return _comparison(read, columns, "Every session runs at the column's level, whatever the script says.")


def databases(script: str, dialect: Dialect, schema: str = "") -> Json:
    read = _read(script, dialect, schema)
    columns = [_column(each.product, read, name, _spelled_for(each)) for name, each in DIALECTS.items()]
    defaults = wording.listed(f"{each.product} runs at {each.default_level}" for each in DIALECTS.values())
    note = f"Unless the script sets a level, {defaults}."
    if any(column.refusal for column in columns):
        note = "Both databases get the same text, so it has to keep to SQL that both have."
    return _comparison(read, columns, note)


def _read(script: str, dialect: Dialect, schema: str) -> Script:
    check_length(script, dialect)
    try:
        return read_script(script, dialect, schema=schema)
    except Refusal as refusal:
        raise Refusal(f"Stopped at line {refusal.line}. {refusal.message}") from None


def _level_column(script: Script, level: str) -> _Column:
    """Each session sets its level before anything else, where no `\\pause` or `\\if` can come to apply to the SET."""
    statement = DIALECTS[script.dialect].set_level.format(level)
    opening = [f"{session}: {statement}; " for session in script.sessions if not is_check(session)]
    return _column(level, script, script.dialect, _at_level(script, level), opening)


def _at_level(script: Script, level: str) -> Rewrite:
    database = DIALECTS[script.dialect]
    as_value = level.replace(" ", database.level_word_separator)

    def rewrite(statement: Statement) -> list[str]:
        text = statement.text
        if _NAMES_A_LEVEL.match(text):
            text = _LEVEL.sub(as_value if "'" in text else level, text)
        return [text]

    return rewrite


def _spelled_for(database: Description) -> Rewrite:
    """The statements that choose an isolation level are the only ones that are translated."""

    def rewrite(statement: Statement) -> list[str]:
        if found := _SET_LEVEL.fullmatch(statement.text):
            return [database.set_level.format(found[1])]
        if found := _BEGIN_AT.fullmatch(statement.text):
            return [form.format(found[1]) for form in database.begin_at_level]
        return [statement.text]

    return rewrite


def _column(title: str, script: Script, dialect: Dialect, rewrite: Rewrite, opening: Sequence[str] = ()) -> _Column:
    """The `opening` steps go on the line of the first label, so that every line keeps its number."""
    parts, numbers, copied = [script.text[: script.body], *opening], [len(opening)], script.body
    for item in script.items:
        if isinstance(item, Statement):
            texts = rewrite(item)
            parts += [script.text[copied : item.start], "; ".join(texts)]
            copied = item.start + len(item.text)
            numbers.append(numbers[-1] + len(texts))
    text = "".join(parts) + script.text[copied:]
    transcript = run_script(text, dialect, schema=script.schema)
    ran, refused = {step.number: step for step in transcript.steps}, transcript.refused
    refusal = f"stopped at {refused.place}. {refused.message}" if refused else None
    return _Column(title, text, dialect, refusal, [ran.get(number) for number in numbers[1:]])


def _comparison(script: Script, columns: list[_Column], note: str) -> Json:
    statements = [item for item in script.items if isinstance(item, Statement)]
    rows = []
    for statement, *cells in zip(statements, *(column.steps for column in columns), strict=True):
        steps = [step for step in cells if step]
        if len(steps) < len(cells):
            break
        rows.append(
            {
                "step": statement.number,
                "session": statement.session,
                "text": wording.one_line(statement.text, 300),
                "differs": len({*map(_observed, steps)}) > 1,
                "cells": [_cell(step) for step in steps],
            }
        )
    first = next((row["step"] for row in rows if row["differs"]), None)
    if first:
        verdict = f"The first difference is at step {first}."
    elif len(rows) < len(statements):
        verdict = "The script could not be compared to its end."
    else:
        verdict = "No step differs."
    described = [
        {"title": each.title, "script": each.script, "dialect": each.dialect, "refusal": each.refusal}
        for each in columns
    ]
    sessions = wording.in_order(script.sessions)
    return {"verdict": verdict, "note": note, "sessions": sessions, "columns": described, "rows": rows}


def _cell(step: Step) -> Json:
    wait = f"waits for {wording.listed(step.blocked_by)}" if step.blocked_by else ""
    if step.status == "waiting":
        return {"wait": f"{wait}, for ever", "html": "", "quiet": False}
    is_judged = step.check in ("passed", "failed")
    verdict = f'<div class="tl-verdict {step.check}">Check {step.check}</div>' if is_judged else ""
    quiet = _observed(step) == ((), None, False) and not (step.result and step.result.notices)
    return {"wait": wait, "html": result_html(step) + verdict, "quiet": quiet}


def _observed(step: Step) -> object:
    """What an application would notice, in terms that both databases share."""
    result = step.result
    if result is None:
        return step.blocked_by, step.status
    if result.error:
        return step.blocked_by, _SQLSTATES.get(result.error.code, result.error.code)
    if result.rows is None:
        lost_commit = result.tag == "ROLLBACK" and wording.command(step.text) in ("COMMIT", "END")
        return step.blocked_by, _changed(step), lost_commit
    booleans = [name == "bool" for name in result.types or ()]
    spelling: dict[str | None, str] = {"t": "1", "f": "0"}
    rows = tuple(
        tuple(spelling.get(value, value) if boolean else value for value, boolean in zip(row, booleans, strict=True))
        for row in result.rows
    )
    return step.blocked_by, rows


def _changed(step: Step) -> int | None:
    """How many rows a statement wrote, if it is one that writes."""
    if step.result is None or wording.command(step.text) not in ("INSERT", "UPDATE", "DELETE", "MERGE", "statement"):
        return None
    return int(step.tag.split()[-1]) if step.tag else step.result.rowcount
