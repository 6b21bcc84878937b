"""What set-up keeps without understanding it, so that a real schema loads although the model lacks parts of it.

A server that meets such a statement on the set-up connection does not refuse it. It remembers what the statement could
bear on, and reports an `Opaque` in the result. It raises that object's `refusal` at the first step that depends on it.
"""

from dataclasses import dataclass

from lesson_engine.sql.errors import NotModelled


@dataclass(frozen=True, slots=True)
class Opaque:
    """`kind` and `name` follow "the": the rule audit on payments. `reason` is the refusal that was put off."""

    kind: str
    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".strip()

    def refusal(self) -> NotModelled:
        return NotModelled(f"This could depend on the {self}, which set-up kept as an opaque object. {self.reason}")
