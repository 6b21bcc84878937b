"""A search for a terminal: its outcomes, the simplest bad order as a script, and the verdict."""

from collections.abc import Iterator, Sequence

from lesson_engine.explore.outcomes import Exploration, Outcome, Seen
from lesson_engine.report import wording
from lesson_engine.report.text import BOLD, DIM, GREEN, RED, YELLOW, Pen
from lesson_engine.report.verdict import Verdict, coverage, marks

_OUTCOMES_SHOWN = 20
_SIGNS = {"good": ("✓ ", GREEN), "bad": ("✗ ", RED), "open": ("", YELLOW)}


def exploration_text(found: Exploration, verdict: Verdict, warnings: Sequence[str] = (), colour: bool = False) -> str:
    pen = Pen(colour)
    lines = [*_outcomes(found, pen), *_worst(found, verdict, pen), *_conclusion(found, verdict, warnings, pen)]
    return "\n".join(line.rstrip() for line in lines)


def _outcomes(found: Exploration, pen: Pen) -> Iterator[str]:
    """What all of them have in common is left out, unless it is an error or a Check."""
    outcomes, shown = found.outcomes, found.outcomes[:_OUTCOMES_SHOWN]
    shared = set.intersection(*(set(_lines(outcome)) for outcome in shown)) if len(shown) > 1 else set()
    for number, outcome in enumerate(shown, 1):
        wrong = ", ".join(marks(outcome))
        summary = pen(wrong, RED if outcome.failed else YELLOW) if wrong else "nothing fails"
        yield f"{pen(f'Outcome {number}', BOLD)}: {summary}"
        yield pen(f"  simplest order: {' '.join(outcome.order)}", DIM)
        yield from (pen(f"  plan of line {line}: {plan}", DIM) for line, plan in outcome.plans)
        for step, line in zip(outcome.steps, _lines(outcome), strict=True):
            if line not in shared or step.error or step.check:
                yield pen(f"  {line[1]}")
        yield ""
    if len(outcomes) > len(shown):
        yield from (f"{wording.counted(len(outcomes) - len(shown), 'more outcome')}: --json lists them all.", "")


def _lines(outcome: Outcome) -> list[tuple[int, str]]:
    """What each step saw, with its place in its session, so that outcomes can be compared line by line."""
    lines, places = [], dict[str, int]()
    for seen in outcome.steps:
        places[seen.session] = places.get(seen.session, 0) + 1
        line = f"{seen.session}: {wording.one_line(seen.text, 56)}  →  {wording.one_line(_result(seen), 80)}"
        lines.append((places[seen.session], line))
    return lines


def _result(seen: Seen) -> str:
    if seen.error:
        return f"{wording.heading(seen.error)}: {seen.error.message}"
    if seen.rows:
        return " | ".join(", ".join("NULL" if value is None else value for value in row) for row in seen.rows)
    if seen.rows is not None:
        return "no rows"
    return seen.tag or ("never ends" if not seen.ended else "not sent" if seen.check == "failed" else "OK")


def _worst(found: Exploration, verdict: Verdict, pen: Pen) -> Iterator[str]:
    if worst := verdict.worst:
        yield pen(f"Outcome {found.outcomes.index(worst) + 1} as a script that `run` takes:", BOLD)
        yield from ("", *(pen(f"  {line}") for line in worst.script.strip().split("\n")), "")


def _conclusion(found: Exploration, verdict: Verdict, warnings: Sequence[str], pen: Pen) -> Iterator[str]:
    yield from (pen(f"Warning. {warning}", YELLOW) for warning in warnings)
    yield from (pen(detail) for detail in verdict.details)
    yield coverage(found)
    if not found.failed and len(found.sessions) > 1:
        if found.grain == "statement":
            yield "Not tried: switching inside a statement, where two single statements can race. Add --grain row."
        if not found.tried_plans:
            yield "Not tried: other query plans, which can lock rows in another order. Add --plans."
    sign, style = _SIGNS[verdict.tone]
    yield pen(sign + verdict.headline, style)
