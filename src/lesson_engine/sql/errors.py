"""The two answers that are not a result: the server's own error, and the model's refusal."""

from collections.abc import Mapping, Sequence
from typing import Literal

Fault = Literal[
    "repeated alias",
    "unknown alias",
    "unknown alias to lock",
    "star without tables",
    "misplaced aggregate",
    "subquery of many rows",
    "subquery of many columns",
    "branches of unequal width",
]
"""The mistakes that the shared planner finds, and each database words in its own way."""


class SqlError(Exception):
    """An error that the real server would give. `position` is a 0-based offset into the statement's text.

    The shared code words its errors as PostgreSQL does. Another database goes by the `fault` and its `subject`.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        detail: str | None = None,
        hint: str | None = None,
        position: int | None = None,
        fault: Fault | None = None,
        subject: str = "",
        objects: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.detail = detail
        self.hint = hint
        self.fault = fault
        self.subject = subject
        self.context: Sequence[str | None] | None = None
        """Where it was raised, innermost first, with None for a line that the model cannot word."""
        self.objects = objects
        """The schema, table, column or constraint that it is about, for a routine that catches it."""
        self.position = position


class Refusal(Exception):
    """The model lacks something, or the input is past a limit. The message is one sentence that names it."""

    def __init__(self, message: str, *, position: int | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.position = position
        self.line = line
        self.inside: str | None = None
        """The place in stored code that it came from, once the message says so."""


class NotModelled(Refusal):
    """A refusal for what the model lacks, and not for a limit. In set-up it can be put off until it matters."""


def not_modelled(what: str, position: int | None = None) -> NotModelled:
    return NotModelled(f"The model does not have {what}.", position=position)
