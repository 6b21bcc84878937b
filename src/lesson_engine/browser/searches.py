"""A search of every order, as the sandbox shows it. Stop ends the worker, so progress carries the result so far."""

import time
from collections import Counter
from collections.abc import Callable, Iterator

from lesson_engine.browser.stepping import Json, refusal_marks
from lesson_engine.explore import explore
from lesson_engine.explore.outcomes import Exploration, Grain, Outcome, Progress, Seen
from lesson_engine.explore.search import Reporter
from lesson_engine.model.server import Result
from lesson_engine.report import wording
from lesson_engine.report.declarations import warnings_as_written
from lesson_engine.report.verdict import coverage, marks, verdict
from lesson_engine.script.reader import read_script
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.errors import Refusal

OUTCOMES_SHOWN = 200
RESULTS_SHOWN = 8
ORDER_SHOWN = 200
REPORT_SECONDS = 0.25


def search(
    script: str,
    dialect: Dialect,
    grain: Grain,
    retries: int,
    progress: Callable[[Json], None],
    schema: str = "",
    plans: bool = False,
) -> Json:
    """Before it gives an all-clear for switching between statements, it goes on to switch at each row lock."""
    view = _View(script, dialect, schema)

    def run(at: Grain, meanwhile: str, also: str = "") -> Exploration:
        running = {"verdict": meanwhile, "tone": "open"}
        report = _reporter(lambda found, spent: progress(view.of(found, spent, also=also) | running))
        return explore(script, dialect, grain=at, retries=retries, plans=plans, progress=report, schema=schema)

    first = run(grain, "Searching…")
    if grain == "row" or not first.complete or len(first.sessions) < 2 or verdict(first).tone == "bad":
        return view.of(first)
    so_far = f"A first search was complete, and no Check failed in it. {coverage(first)}"
    finer = run("row", "Now switching inside statements too, at each row lock…", so_far)
    if finer.stopped and not finer.failed:
        return view.of(finer, also=so_far)
    if finer.failed or set(_all_marks(finer)) - set(_all_marks(first)):
        return view.of(finer, also="Switching only between statements does not show this: it takes a race inside one.")
    return view.of(finer)


def _all_marks(found: Exploration) -> Iterator[str]:
    return (mark for outcome in found.outcomes for mark in marks(outcome))


def _reporter(show: Callable[[Exploration, float], None]) -> Reporter:
    due = 0.0

    def report(state: Progress) -> None:
        nonlocal due
        if (started := time.monotonic()) >= due:
            show(state.so_far(), state.spent / state.budget)
            # However many outcomes there are, describing them takes a tenth of the time at most.
            due = started + max(REPORT_SECONDS, 10 * (time.monotonic() - started))

    return report


class _View:
    def __init__(self, script: str, dialect: Dialect, schema: str) -> None:
        self.script, self.schema = script, schema
        self.warnings = warnings_as_written(script, dialect, schema)
        try:
            self.sessions = wording.in_order(read_script(script, dialect).sessions)
        except Refusal:
            self.sessions = ()  # The search refuses it too, and says where.

    def of(self, found: Exploration, spent: float | None = None, *, also: str = "") -> Json:
        shown = sorted(found.outcomes, key=lambda outcome: (not outcome.failed, not marks(outcome)))[:OUTCOMES_SHOWN]
        everywhere = Counter(step for outcome in shown for step in set(outcome.steps))
        judged = verdict(found)
        listed = f" The first {OUTCOMES_SHOWN} are listed." if len(found.outcomes) > OUTCOMES_SHOWN else ""
        return {
            "verdict": judged.headline,
            "tone": judged.tone,
            "details": [*([also] if also else []), *judged.details, *self.warnings],
            "coverage": "" if found.refused else coverage(found) + listed,
            "spent": spent,
            "sessions": self.sessions,
            "outcomes": [_outcome(outcome, lambda step: everywhere[step] == len(shown)) for outcome in shown],
            "mistakes": refusal_marks(self.script, self.schema, found.refused),
        }


def _outcome(outcome: Outcome, is_common: Callable[[Seen], bool]) -> Json:
    telling = [step for step in outcome.steps if _has_news(step, is_common(step))]
    return {
        "script": outcome.script,
        "marks": marks(outcome),
        "judged": {step.check for step in outcome.steps if step.check} == {"passed"},
        "plans": [f"Line {line}: {plan}" for line, plan in outcome.plans],
        "orders": wording.counted(outcome.orders, "order"),
        "order": outcome.order[:ORDER_SHOWN],
        "results": [
            {"session": step.session, "text": wording.one_line(step.text, 200), "result": _result(step)}
            for step in telling[: RESULTS_SHOWN - 1] + telling[RESULTS_SHOWN - 1 :][-1:]
        ],
    }


def _has_news(step: Seen, common: bool) -> bool:
    if step.error or not step.ended:
        return not step.error or step.error.code != wording.ALREADY_ABORTED
    only_echoes = step.rows is None and step.tag in ("BEGIN", "COMMIT", "ROLLBACK", "START TRANSACTION", "SET")
    return step.check is not None or not (common or only_echoes)


def _result(step: Seen) -> str:
    if not step.ended:
        return "never ends"
    if step.error:
        return wording.one_line(f"{step.error.code} {step.error.message}", 90) + (", retried" if step.retried else "")
    if step.check in ("passed", "failed"):
        return step.check
    if not step.rows:
        return wording.status(Result(step.tag, rows=step.rows, rowcount=step.rowcount))
    rows = (", ".join("NULL" if value is None else value for value in row) for row in step.rows[:20])
    return wording.one_line(" | ".join(rows), 90)
