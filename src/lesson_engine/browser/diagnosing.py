"""What the deadlock page asks of the engine, and the sandbox's Shrink. Progress carries the result so far, for Stop."""

import time
from collections.abc import Callable
from dataclasses import asdict

from lesson_engine.browser.stepping import Json
from lesson_engine.diagnose import diagnosis
from lesson_engine.diagnose.shrink import shrink_script
from lesson_engine.diagnose.telling import documents, masking
from lesson_engine.diagnose.telling.result import Diagnosis, from_json
from lesson_engine.report.highlight import highlighted
from lesson_engine.report.wording import counted
from lesson_engine.script.transcript import Dialect

REPORT_SECONDS = 0.2


def diagnose(report: str, log: str, schema: str, pick: int, root: str, progress: Callable[[Json], None]) -> Json:
    due, shown = 0.0, None

    def report_progress(stage: diagnosis.Stage, done: float, so_far: Diagnosis) -> None:
        nonlocal due, shown
        if so_far is not shown or time.monotonic() >= due:
            progress({"stage": stage, "done": done, "answer": _answer(so_far, root) if so_far is not shown else None})
            due, shown = time.monotonic() + REPORT_SECONDS, so_far

    return _answer(diagnosis.diagnose(report, [log], schema, pick=pick, progress=report_progress), root)


def mask(found: Json, replacements: dict[str, str] | None, root: str) -> Json:
    """With no `replacements`, it chooses them."""
    real = from_json(Diagnosis, found)
    replacements = masking.stand_ins(real) if replacements is None else replacements
    return {**_answer(masking.masked(real, replacements), root), "replacements": list(replacements.items())}


def _answer(found: Diagnosis, root: str) -> Json:
    statements = [member.statement for member in found.members] + [step.sql for step in found.steps]
    statements += [lead.sql for guess in found.guesses for lead in guess.leads]
    statements += [change.sql for fix in found.fixes for change in fix.diff]
    return {
        "diagnosis": asdict(found),
        "markdown": documents.markdown(found, root),
        "highlighted": [(sql, highlighted(sql)) for sql in dict.fromkeys(statements)],
    }


def shrink(script: str, dialect: Dialect, schema: str = "") -> Json:
    before, after, failure = shrink_script(script, dialect, schema)
    if after == before:
        return {"script": script, "summary": f"Every step and row is needed for {failure}."}
    steps = f"{counted(len(after.steps), 'step')} of {len(before.steps):,}"
    return {"script": after.text, "summary": f"Shrunk to {steps}, with the rows and tables that {failure} needs."}
