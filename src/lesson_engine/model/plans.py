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

    def may_start_from(self, alias: str) -> bool:
        return plan_name(f"first {alias}") in self.offered

    def starts_from(self, alias: str) -> bool:
        """For a join. Only a dialect that can read a table backward offers that, where it plans the scan."""
        return self.takes("first", alias) or self.wanted == plan_name(f"first {alias} backward")


def plan_name(text: str) -> str:
    """In plain words, so that `\\plan` can take it whatever a table is called."""
    return " ".join(re.sub(r"\W", "_", word) for word in text.lower().split())
