"""A search of every order, as the sandbox shows it. Stop ends the worker, so progress carries the result so far."""

import time
from collections import Counter
from collections.abc import Callable

from lesson_engine.browser.stepping import Json, refusal_marks
from lesson_engine.explore import explore
from lesson_engine.explore.outcomes import Exploration, Grain, Outcome, Progress, Seen
from lesson_engine.model.server import Result
from lesson_engine.report import wording
from lesson_engine.script.reader import read_script
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.errors import Refusal

OUTCOMES_SHOWN = 200
RESULTS_SHOWN = 8
ORDER_SHOWN = 200
REPORT_SECONDS = 0.25
GRAINS = {"statement": "between statements", "row": "between statements and at each row lock"}
IN_A_SENTENCE = {
    "deadlock": "a deadlock",
    "serialization failure": "a serialization failure",
    "endless wait": "an endless wait",
}


def search(
    script: str, dialect: Dialect, grain: Grain, retries: int, progress: Callable[[Json], None], schema: str = ""
) -> Json:
    try:
        sessions = wording.in_order(read_script(script, dialect).sessions)
    except Refusal:
        sessions = ()  # The search refuses it too, and says where.
    due = 0.0

    def report(state: Progress) -> None:
        nonlocal due
        if (started := time.monotonic()) >= due:
            progress(_described(state.so_far(), script, schema, sessions, state.spent / state.budget))
            # However many outcomes there are, describing them takes a tenth of the time at most.
            due = started + max(REPORT_SECONDS, 10 * (time.monotonic() - started))

    return _described(
        explore(script, dialect, grain=grain, retries=retries, progress=report, schema=schema),
        script,
        schema,
        sessions,
        None,
    )


def _described(found: Exploration, script: str, schema: str, sessions: tuple[str, ...], spent: float | None) -> Json:
    shown = sorted(found.outcomes, key=lambda outcome: (not outcome.failed, not _marks(outcome)))[:OUTCOMES_SHOWN]
    everywhere = Counter(step for outcome in shown for step in set(outcome.steps))
    verdict, tone = _verdict(found, spent is not None)
    return {
        "verdict": verdict,
        "tone": tone,
        "coverage": "" if found.refused else _coverage(found),
        "spent": spent,
        "sessions": sessions,
        "outcomes": [_outcome(outcome, lambda step: everywhere[step] == len(shown)) for outcome in shown],
        "mistakes": refusal_marks(script, schema, found.refused),
    }


def _verdict(found: Exploration, running: bool) -> tuple[str, str]:
    if found.refused:
        return f"Stopped at {found.refused.place}. {found.refused.message}", "bad"
    if running:
        return "Searching…", "open"
    if found.failed:
        return "Some orders break a Check." if found.complete else "An order breaks a Check.", "bad"
    marks = dict.fromkeys(mark for outcome in found.outcomes for mark in _marks(outcome))
    trouble = f"Some orders give {wording.listed(IN_A_SENTENCE.get(mark, mark) for mark in marks)}." if marks else ""
    if not found.complete:
        return f"{trouble} The budget ran out, so this does not show that the script is safe.".strip(), "open"
    if any(step.check == "passed" for outcome in found.outcomes for step in outcome.steps):
        return f"No order breaks a Check. {trouble}".strip(), "open" if marks else "good"
    if marks:
        return trouble, "bad"
    return "No order gives an error or an endless wait. To test a rule, add a step such as Check: SELECT …", "open"


def _coverage(found: Exploration) -> str:
    orders = wording.counted(found.orders, "order")
    covered = (
        f"All {orders}" if found.complete and found.orders > 1 else orders if found.complete else f"{orders} so far"
    )
    retries = f", with up to {found.retries} {'retry' if found.retries == 1 else 'retries'}" if found.retries else ""
    outcomes = wording.counted(len(found.outcomes), "distinct outcome")
    more = f", of which {OUTCOMES_SHOWN} are listed" if len(found.outcomes) > OUTCOMES_SHOWN else ""
    return f"{covered}, switching {GRAINS[found.grain]}{retries}: {outcomes}{more}."


def _marks(outcome: Outcome) -> list[str]:
    """An error that a retry made good is no failure."""
    unretried = tuple(step for step in outcome.steps if not step.retried)
    final = Outcome(outcome.script, unretried, outcome.order, outcome.switches, outcome.orders)
    named = {
        "Check failed": final.failed,
        "deadlock": final.deadlock,
        "serialization failure": final.serialization_failure,
        "endless wait": final.endless_wait,
    }
    codes = (step.error.code for step in unretried if step.error)
    errors = (f"error {code}" for code in codes if code != wording.ALREADY_ABORTED)
    return [mark for mark, holds in named.items() if holds] or [*dict.fromkeys(errors)]


def _outcome(outcome: Outcome, is_common: Callable[[Seen], bool]) -> Json:
    telling = [step for step in outcome.steps if _has_news(step, is_common(step))]
    return {
        "script": outcome.script,
        "marks": _marks(outcome),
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
