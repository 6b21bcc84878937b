"""Another plan for one statement. The model has one rule for choosing a plan, and production's planner may differ."""

import re
from dataclasses import dataclass, field


@dataclass(slots=True, eq=False)
class PlanChoice:
    """A planner offers each alternative by a name such as `scan accounts`, and takes the one that is `wanted`."""

    wanted: str | None = None
    offered: dict[str, None] = field(default_factory=dict)

    def takes(self, *words: str) -> bool:
        plan = plan_name(" ".join(words))
        self.offered[plan] = None
        return plan == self.wanted


def plan_name(text: str) -> str:
    """In plain words, so that `\\plan` can take it whatever a table is called."""
    return " ".join(re.sub(r"\W", "_", word) for word in text.lower().split())
