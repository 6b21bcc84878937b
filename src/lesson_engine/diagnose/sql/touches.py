"""What a statement says about one table: which rows it wants, how it finds them, and what it writes there."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

Action = Literal["read", "lock", "update", "delete", "insert", "upsert", "define"]
MOST_ROWS = 300


@dataclass(frozen=True, slots=True)
class Given:
    """A value in a statement. `at` is where its token starts, or -1 if it has no token of its own there.

    A `hole` is a placeholder, and `holes` is one that stands for an array. A `binary` value's text is hexadecimal.
    """

    kind: Literal["integer", "decimal", "string", "boolean", "null", "binary", "now", "hole", "holes"]
    text: str = ""
    at: int = -1
    cast: str = ""
    is_operand: bool = False
    """Whether it is added to its column, or the like, and so is no value of that column."""

    @property
    def known(self) -> bool:
        return self.kind not in ("now", "hole", "holes")


@dataclass(frozen=True, slots=True)
class Bound:
    column: str
    operator: str
    value: Given


@dataclass(slots=True, eq=False)
class Touch:
    """`rows` has the values that the statement inserts or looks for, a dict for each row.

    A touch with no table stands for VALUES, unnest() or a subquery, whose `rows` are its result.
    """

    table: str
    action: Action
    schema: str = ""
    rows: list[dict[str, Given]] = field(default_factory=lambda: [{}])
    bounds: list[Bound] = field(default_factory=list)
    sets: dict[str, Given | None] = field(default_factory=dict)
    """What it assigns. None is a computed value."""
    columns: dict[str, list[Given]] = field(default_factory=dict)
    """Every column that it names, with the values that it compares or combines with each."""
    joins: list[tuple[str, Touch, str]] = field(default_factory=list)
    listed: tuple[str, ...] = ()
    """The columns that an INSERT fills."""
    is_positional: bool = False
    """Whether it is an INSERT with no list of columns."""
    conflict: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    stored: str = ""
    """The routine or trigger that makes it, if the statement does not itself."""

    @property
    def adds(self) -> bool:
        return self.action in ("insert", "upsert")

    @property
    def writes(self) -> bool:
        return self.adds or self.action in ("update", "delete")

    def mention(self, column: str, value: Given | None = None) -> None:
        self.columns.setdefault(column, []).extend([value] if value else [])

    def narrow(self, alternatives: list[dict[str, Given]]) -> None:
        """Each row so far, with each of these further conditions."""
        self.rows = [{**extra, **row} for row in self.rows for extra in alternatives][:MOST_ROWS] or self.rows
