"""Where a run differs from what its script declares after `-->`, in sentences."""

from collections.abc import Iterator, Sequence
from functools import cache

from lesson_engine.report import wording
from lesson_engine.report.conversation import reply
from lesson_engine.report.explain import explain
from lesson_engine.script.claims import holds, step_of
from lesson_engine.script.runner import run_script
from lesson_engine.script.transcript import Claim, Dialect, Step, Transcript


def warnings(transcript: Transcript) -> list[str]:
    """One for each false declaration in a reader's script. A run that was cut short cannot judge them."""
    if not transcript.claims or transcript.refused:
        return []
    return [f"Line {claim.line}: {problem}." for claim, problem in _problems(transcript.claims, transcript)]


def warnings_as_written(text: str, dialect: Dialect, schema: str) -> list[str]:
    """For a script that is searched. Its declarations speak of the one order in which it is written."""
    return warnings(run_script(text, dialect, schema=schema)) if "-->" in text else []


def broken_claims(claims: Sequence[Claim], transcript: Transcript) -> Iterator[str]:
    return (problem for _, problem in _problems(claims, transcript))


def surprises(claims: Sequence[Claim], transcript: Transcript) -> Iterator[str]:
    """The waits, errors and failed Checks that the author did not declare."""
    for step in transcript.steps:
        declared = {claim.text.partition(" ")[0] for claim in claims if step_of(claim, transcript) is step}
        if step.blocked_by and "waits" not in declared:
            yield f"an undeclared wait: {_described(step)}"
        if step.error and not declared & {"error", "deadlock"}:
            yield f"an undeclared error: {_described(step)}"
        if step.check == "failed" and "fails" not in declared:
            yield f"an undeclared failed Check: {_described(step)}"


def _problems(claims: Sequence[Claim], transcript: Transcript) -> Iterator[tuple[Claim, str]]:
    explanations = cache(lambda: explain(transcript))
    for claim in claims:
        shown = wording.one_line(claim.text, 200)
        if (step := step_of(claim, transcript)) is None:
            yield claim, f"`{shown}` is declared before the first step"
            continue
        verdict = holds(claim, step, lambda number: [explanation.text for explanation in explanations()[number]])
        if verdict is None:
            yield claim, f"`{shown}` is not something that a step can be declared to show; a comment starts with `-- `"
        elif not verdict:
            yield claim, f"declared `{shown}`, but {_described(step)}"


def _described(step: Step) -> str:
    waited = f"waits for {wording.listed(step.blocked_by)}, then " if step.blocked_by else ""
    outcome = reply(step.result) if step.result else step.status
    return f"step {step.number} ({step.session}: {wording.one_line(step.text, 50)}) gives: {waited}{outcome}"
