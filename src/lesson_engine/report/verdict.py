"""What a search showed and what it did not, in the sentences that the terminal, the JSON and the sandbox all use."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from lesson_engine.explore.findings import Finding, findings
from lesson_engine.explore.outcomes import DEADLOCK_CODES, SERIALIZATION_CODES, Exploration, Outcome
from lesson_engine.report import wording

Tone = Literal["good", "bad", "open"]

_GRAINS = {"statement": "between statements", "row": "between statements and at each row lock"}
_UNDIVIDED = {
    "definition": "inside DDL, other than at its locks",
    "dirty read": "between the rows of a read at READ UNCOMMITTED",
}
_HOW_TO_LABEL = "A comment such as -- Session 1 starts no session: put a label such as A: before its first statement."


@dataclass(frozen=True, slots=True)
class Strictness:
    """The verdict for CI. It is given the error codes that are `allowed`, and the script's false declarations."""

    allowed: Collection[str] = ()
    false_declarations: Collection[str] = ()


@dataclass(frozen=True, slots=True)
class Verdict:
    """Only a search at row grain that judged something, and found nothing wrong, is `good`.

    `details` name every error and every Check that was not judged. `worst` is the simplest order that shows a fault.
    """

    headline: str
    tone: Tone
    details: tuple[str, ...]
    worst: Outcome | None
    exit_status: int


def verdict(found: Exploration, strict: Strictness | None = None) -> Verdict:
    if found.refused:
        return Verdict(f"Stopped at {found.refused.place}. {found.refused.message}", "bad", (), None, 2)
    met = findings(found)
    faults = [one for one in met if one.is_a_fault(strict.allowed if strict else ())]
    headline, tone = _headline(found, met, faults)
    status = found.exit_status
    if strict and (faults or strict.false_declarations or not found.sessions):
        status, tone = 1, "bad"
        headline += " A declaration after --> is false." if strict.false_declarations else ""
    details = tuple(_details(found, met, strict.allowed if strict else ()))
    return Verdict(headline, tone, details, faults[0].simplest if faults else None, status)


def _headline(found: Exploration, met: list[Finding], faults: list[Finding]) -> tuple[str, Tone]:
    kinds = {one.kind for one in met}
    trouble = [one for one in faults if one.kind in ("error", "endless wait")]
    constant = [one for one in trouble if found.complete and one.orders == found.orders]
    if found.failed:
        return _how_it_fails(found), "bad"
    if not found.complete:
        cause = "The budget ran out" if found.stopped == "budget" else "The search was stopped"
        return f"{_trouble(trouble)} {cause}, so this does not show that the script is safe.".strip(), "open"
    if len(found.sessions) < 2:
        return "No race was tested, because the script has fewer than two sessions.", "open"
    if constant:
        never = "never ends" if constant[0].kind == "endless wait" else "fails"
        return f"The step on line {constant[0].step.line} {never} in every order, so its work was not tested.", "bad"
    if "unjudged check" in kinds:
        others = "No order breaks the others. " if "passed check" in kinds else ""
        return f"A Check was not judged. {others}{_trouble(trouble)}".strip(), "open"
    if "passed check" in kinds:
        only = ", if sessions switch only between statements" if found.grain == "statement" else ""
        is_partial = only or trouble or _unchecked_orders(found) or _unseen_sessions(found)
        tone: Tone = "open" if is_partial else "good"
        return f"No order breaks a Check{only}. {_trouble(trouble)}".strip(), tone
    if trouble:
        return _trouble(trouble), "bad"
    but = " that is not allowed or retried" if kinds & {"error", "retried error"} else ""
    advice = "No Check ran. To test a rule, add one that every order reaches, such as Check: SELECT …"
    return f"No order gives an endless wait or an error{but}. {advice}", "open"


def _how_it_fails(found: Exploration) -> str:
    """A Check that fails when nothing overlaps is no race, and no lock will mend it."""
    failures = [outcome for outcome in found.outcomes if outcome.failed]
    serial = [outcome for outcome in found.outcomes if outcome.is_serial and not outcome.plans]
    if all(outcome.plans for outcome in failures):
        return "Under another query plan, an order breaks a Check."
    if len(found.sessions) < 2:
        return "A Check fails, and with fewer than two sessions that is no race."
    if found.complete and serial and all(outcome.failed for outcome in serial):
        return "A Check fails even when the sessions run one after another, so the fault is no race."
    if alone := next((outcome for outcome in serial if outcome.failed), None):
        order = ", then ".join(name for name in dict.fromkeys(alone.order) if name in found.sessions)
        return f"A Check fails with no race at all, if the sessions run one after another: {order}."
    return "Some orders break a Check." if found.complete else "An order breaks a Check."


def _trouble(trouble: list[Finding]) -> str:
    names = dict.fromkeys(map(_in_a_sentence, trouble))
    return f"Some orders give {wording.listed(names)}." if names else ""


def _in_a_sentence(finding: Finding) -> str:
    if finding.code in DEADLOCK_CODES:
        return "a deadlock"
    if finding.code in SERIALIZATION_CODES:
        return "a serialization failure"
    return f"error {finding.code}" if finding.code else "an endless wait"


def _unchecked_orders(found: Exploration) -> int:
    """Those in which a branch led past every Check."""
    return sum(outcome.orders for outcome in found.outcomes if not any(step.check for step in outcome.steps))


def _unseen_sessions(found: Exploration) -> list[str]:
    """Those that can still be in a transaction when a Check runs, as when a COMMIT was forgotten."""
    checked = (outcome for outcome in found.outcomes if any(step.check for step in outcome.steps))
    return sorted({name for outcome in checked for name in outcome.left_open if name in found.sessions})


def _details(found: Exploration, met: list[Finding], allowed: Collection[str]) -> Iterator[str]:
    if not found.sessions:
        yield _HOW_TO_LABEL
    for finding in met:
        if finding.kind != "passed check":
            yield _described(finding, found, allowed)
    for session in _unseen_sessions(found):
        yield f"{session} leaves its transaction open, so no Check sees what it wrote there."
    if any(one.step.check for one in met) and (unchecked := _unchecked_orders(found)):
        yield f"No Check is reached {_in_orders(unchecked, found)}."


def _described(finding: Finding, found: Exploration, allowed: Collection[str]) -> str:
    step, how_often = finding.step, _in_orders(finding.orders, found)
    if finding.kind == "unjudged check":
        count = len(step.columns or ())
        gives = (
            "no rows at all" if not count else "one column that is not boolean" if count == 1 else f"{count} columns"
        )
        return f"The Check on line {step.line} only observes: it gives {gives}, and a rule is one boolean column."
    who = f"The Check on line {step.line}" if step.check else f"{step.session}'s step on line {step.line}"
    if step.error:
        ending = " A retry follows." if step.retried else " That is allowed." if finding.code in allowed else ""
        message = wording.one_line(step.error.message, 120).removesuffix(".")
        what = f"gets {finding.code} {how_often}: {message}.{ending}"
    else:
        what = f"{'fails' if step.ended else 'waits for ever'} {how_often}."
    plans = [f"line {line} has the plan “{plan}”" for line, plan in finding.simplest.plans]
    return f"{who} {what}" + (f" It happens if {wording.listed(plans)}." if plans else "")


def _in_orders(count: int, found: Exploration) -> str:
    if count == found.orders:
        return "in every order" if found.complete else "in every order so far"
    return f"in {count:,} of {wording.counted(found.orders, 'order')}"


def coverage(found: Exploration) -> str:
    """What was tried."""
    orders = wording.counted(found.orders, "order")
    covered = f"{orders} so far" if not found.complete else f"All {orders}" if found.orders > 1 else orders
    retries = f", with up to {found.retries} {'retry' if found.retries == 1 else 'retries'}" if found.retries else ""
    plans = ", under each plausible plan" if found.tried_plans else ""
    outcomes = wording.counted(len(found.outcomes), "distinct outcome")
    tried = f"{covered}, switching {_GRAINS[found.grain]}{retries}{plans}: {outcomes}."
    return " ".join([tried, *not_tried(found)])


def not_tried(found: Exploration) -> list[str]:
    """Where even row grain lets no other session in."""
    is_finest = found.grain == "row" and len(found.sessions) > 1
    return [f"Not tried: switching {_UNDIVIDED[work]}." for work in found.undivided if is_finest]


def marks(outcome: Outcome) -> list[str]:
    """What went wrong in it, in a few words each. An error that a retry made good is no failure."""
    found = ["Check failed"] if outcome.failed else []
    for step in outcome.steps:
        code = step.error.code if step.error and not step.retried and not step.check else None
        if code in DEADLOCK_CODES | SERIALIZATION_CODES:
            found.append("deadlock" if code in DEADLOCK_CODES else "serialization failure")
        elif code and code != wording.ALREADY_ABORTED:
            found.append(f"error {code}")
        elif not step.ended:
            found.append("endless wait")
    return list(dict.fromkeys(found))
