"""The line that runs down each session's column: solid in a transaction, dashed in a wait.

A third kind of stroke leads from the step that ended a wait to the row in which the waiter resumes.
"""

from collections.abc import Sequence
from itertools import dropwhile
from typing import Literal

from lesson_engine.report import wording
from lesson_engine.report.story import NoteRow, Row, StepRow
from lesson_engine.script.items import is_check
from lesson_engine.script.transcript import Ended, Step

Stroke = Literal["open", "wait", "frees"]


def with_lanes(sessions: Sequence[str], steps: Sequence[Step]) -> list[str]:
    """Check needs no column. Nor does a third session that only looks at the result, once all others are done."""
    names = [name for name in sessions if not is_check(name)]
    sent = [step for step in steps if not is_check(step.session)]
    if len(names) > 2 and sent:
        last = sent[-1].session
        if all(step.session == last and _only_looks(step) for step in dropwhile(lambda s: s.session != last, sent)):
            names.remove(last)
    return names


def _only_looks(step: Step) -> bool:
    return wording.command(step.text) == "SELECT" and step.rows is not None and not wording.lock_outcomes(step.events)


def strokes(rows: Sequence[Row]) -> list[dict[str, Stroke]]:
    """For each row, the stroke of each session that has one as it leaves that row."""
    below: list[dict[str, Stroke]] = []
    in_transaction: dict[str, Stroke] = {}
    waiting: dict[str, Stroke] = {}
    places: dict[int, int] = {}
    for place, row in enumerate(rows):
        if isinstance(row, StepRow) and row.state not in ("held", "not sent"):
            waiting.pop(row.session, None)
            if row.state == "waits":
                waiting[row.session] = "wait"
            elif row.state == "ended":
                in_transaction.pop(row.session, None)
                if _leaves_open(row.step):
                    in_transaction[row.session] = "open"
            if row.freed_by:
                for between in below[places.get(row.freed_by.step, place) :]:
                    between.setdefault(row.freed_by.session, "frees")
            places[row.step.number] = place
        elif isinstance(row, NoteRow) and row.closes:
            in_transaction.pop(row.closes, None)
        below.append(in_transaction | waiting)
    return below


def _leaves_open(step: Step) -> bool:
    return any(isinstance(event, Ended) and event.in_transaction for event in step.events)
