"""A diagnosis, as plain data. In its sentences, code stands between backquotes.

What is known and what is guessed are kept in separate fields, so that nothing which shows them can mix them up.
"""

from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal, TypeVar, get_args, get_type_hints

from lesson_engine.report.wording import one_line
from lesson_engine.script.transcript import Dialect

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Choice:
    summary: str
    count: int
    time: str


@dataclass(frozen=True, slots=True)
class Member:
    """One session of the cycle, as the report has it. It waits for the next. `edge` names that lock in a few words."""

    name: str
    called: str
    statement: str
    waits: str
    edge: str
    holds: tuple[str, ...]
    is_victim: bool


@dataclass(frozen=True, slots=True)
class Lead:
    sql: str
    look_for: str


@dataclass(frozen=True, slots=True)
class Guess:
    """Each of `leads` gives the report's locks. The script has the first."""

    session: str
    claim: str
    kind: str
    leads: tuple[Lead, ...]


@dataclass(frozen=True, slots=True)
class Advice:
    text: str
    code: str = ""


@dataclass(frozen=True, slots=True)
class ShownStep:
    """`number` is 0 for a backslash command."""

    number: int
    session: str
    sql: str
    origin: str
    outcome: str


@dataclass(frozen=True, slots=True)
class Change:
    sign: Literal["+", "-", " "]
    session: str
    sql: str


@dataclass(frozen=True, slots=True)
class Fix:
    title: str
    why: str
    script: str
    diff: tuple[Change, ...]
    proof: str
    grain: Literal["statement", "row"]


@dataclass(frozen=True, slots=True)
class Diagnosis:
    dialect: Dialect
    choices: tuple[Choice, ...]
    picked: int
    headline: str
    members: tuple[Member, ...]
    lesson_title: str
    lesson_path: str
    findings: tuple[str, ...] = ()
    """What a log and a run of its statements show."""
    guesses: tuple[Guess, ...] = ()
    caveats: tuple[str, ...] = ()
    """What was invented, inferred or left out."""
    missing: tuple[Advice, ...] = ()
    script: str = ""
    steps: tuple[ShownStep, ...] = ()
    inferred: tuple[int, ...] = ()
    fixes: tuple[Fix, ...] = ()
    retry: str = ""
    """Advice on retrying. Empty until the search for fixes has ended."""

    @property
    def cause(self) -> str:
        guesses = [f"A guess: {guess.claim} Look for {guess.leads[0].look_for}." for guess in self.guesses]
        waits = [member.waits for member in self.members]
        missing = [advice.text for advice in self.missing]
        return " ".join([self.headline, *waits, *self.findings, *guesses, *self.caveats, *missing])


def code(sql: str, width: int = 90) -> str:
    return f"`{one_line(sql.replace('`', ''), width)}`"


def from_json(kind: type[T], data: Any) -> T:
    """The inverse of `dataclasses.asdict`, for the classes here."""
    assert is_dataclass(kind)
    hints = get_type_hints(kind)

    def value(name: str) -> object:
        if not isinstance(data[name], list | tuple):
            return data[name]
        item = get_args(hints[name])[0]
        return tuple(
            from_json(item, one) if is_dataclass(item) and isinstance(item, type) else one for one in data[name]
        )

    return kind(**{field.name: value(field.name) for field in fields(kind)})
