"""What a search's outcomes add up to: which Checks were judged, and what went wrong in how many orders."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

from lesson_engine.explore.outcomes import Exploration, Outcome, Seen
from lesson_engine.model.server import ALREADY_ABORTED

Kind = Literal["failed check", "error", "endless wait", "unjudged check", "retried error", "passed check"]
"""From the worst to the best."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that one step met. `step` is how it looked in `simplest`, the simplest outcome that has it."""

    kind: Kind
    step: Seen
    simplest: Outcome
    orders: int

    @property
    def code(self) -> str | None:
        return self.step.error.code if self.step.error else None

    def is_a_fault(self, allowed: Collection[str]) -> bool:
        """Under a strict verdict. An error passes if it is allowed, or if a retry got past it."""
        if self.kind == "error":
            return self.code not in allowed
        return self.kind in ("failed check", "endless wait", "unjudged check")


def findings(exploration: Exploration) -> list[Finding]:
    """The worst first."""
    orders: Counter[object] = Counter()
    first: dict[object, tuple[Kind, Seen, Outcome]] = {}
    for outcome in sorted(
        exploration.outcomes, key=lambda outcome: (len(outcome.plans), "\\pause" in outcome.script, outcome.switches)
    ):
        met = {
            (kind, step.session, step.line, step.text, step.error and step.error.code): (kind, step, outcome)
            for step in outcome.steps
            if (kind := _kind(step))
        }
        orders.update(dict.fromkeys(met, outcome.orders))
        first = met | first
    found = [Finding(*first[key], orders[key]) for key in first]
    return sorted(found, key=lambda one: (get_args(Kind).index(one.kind), one.step.line))


def _kind(step: Seen) -> Kind | None:
    match step:
        case Seen(check="failed"):
            return "failed check"
        case Seen(check="passed"):
            return "passed check"
        case Seen(check="observed"):
            return "unjudged check"
        case Seen(ended=False):
            return "endless wait"
        case Seen(error=error) if error and error.code != ALREADY_ABORTED:
            return "retried error" if step.retried else "error"
    return None
