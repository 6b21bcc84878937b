"""What an author says that a step shows, written after `-->` in the script, and whether the run bears it out."""

import re
from bisect import bisect_right
from collections.abc import Callable

from lesson_engine.model.events import DeadlockFound
from lesson_engine.script.transcript import Claim, Step, Transcript

_DECLARATION = re.compile(r"[ \t]*-->(.*)")


def split_claims(script: str) -> tuple[str, tuple[Claim, ...]]:
    """A lesson's script as the reader gets it, and what was declared in it."""
    claims = [
        Claim(number, text.strip())
        for number, line in enumerate(script.split("\n"), 1)
        if (found := _DECLARATION.search(line))
        for text in found[1].split(";")
    ]
    return _DECLARATION.sub("", script), tuple(claims)


def _has_rows(step: Step, text: str) -> bool:
    wanted = [[cell.strip() for cell in row.split(",")] for row in text.split("|")]
    got = [
        [cell.strip() for cell in ",".join("NULL" if v is None else v for v in row).split(",")]
        for row in step.rows or ()
    ]
    return list(map(len, wanted)) == list(map(len, got)) and all(
        want in ("*", cell) for pair in zip(wanted, got, strict=True) for want, cell in zip(*pair, strict=True)
    )


_TESTS: dict[str, Callable[[Step, str], bool]] = {
    "waits()": lambda step, _: bool(step.blocked_by),
    "waits for ever()": lambda step, _: step.status == "waiting",
    "waits for (.+)": lambda step, names: sorted(re.split(r",\s*| and ", names)) == sorted(step.blocked_by),
    "no wait()": lambda step, _: step.status == "ended" and not step.blocked_by,
    r"error (\w+)": lambda step, code: step.error is not None and step.error.code == code,
    "deadlock()": lambda step, _: any(isinstance(event, DeadlockFound) for event in step.events),
    "skips()": lambda step, _: any(request.outcome == "skipped" for request in step.locks),
    "fails()": lambda step, _: step.check == "failed",
    "passes()": lambda step, _: step.check == "passed",
    "not sent()": lambda step, _: step.status == "not sent",
    "no rows()": lambda step, _: step.rows == (),
    r"(\d+) rows?": lambda step, count: step.rows is not None and len(step.rows) == int(count),
    "rows (.+)": _has_rows,
    r"affects (\d+)": lambda step, count: step.result is not None and step.result.rowcount == int(count),
    r"(?:tag )?([A-Z][A-Z\d ]*)": lambda step, tag: step.tag == tag,
}


def holds(claim: Claim, step: Step, explanations: Callable[[int], list[str]]) -> bool | None:
    """None if the text is nothing that can be declared. `explanations` gives the sentences for a step's number."""
    if claim.text.startswith("says "):
        messages = [*step.result.notices, step.error] if step.result else []
        said = [f"{message.message} {message.detail} {message.hint}" for message in messages if message]
        return claim.text.removeprefix("says ") in " ".join([*said, *explanations(step.number)])
    for pattern, test in _TESTS.items():
        if found := re.fullmatch(pattern, claim.text):
            return test(step, found[1])
    return None


def step_of(claim: Claim, transcript: Transcript) -> Step | None:
    """The last step that starts on the claim's line or before it."""
    count = bisect_right(transcript.steps, claim.line, key=lambda step: step.line)
    return transcript.steps[count - 1] if count else None
