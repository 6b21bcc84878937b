"""The three kinds of exercise, and the TOML file that holds one. No file says what the engine will answer."""

import re
import tomllib
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from lesson_engine.explore.outcomes import Grain
from lesson_engine.model.events import TextRow
from lesson_engine.model.server import Message
from lesson_engine.script.items import Item, Script, Statement, is_check, write_script
from lesson_engine.script.reader import read_script
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.errors import Refusal

GOALS = ("check", "deadlock", "serialization failure", "endless wait")
FORBIDDEN = ("deadlock", "serialization failure", "error", "wait", "blocking", "table lock", "advisory lock")
"""Besides these, a goal or a prohibition may be an error's code."""
_ALIKE = (frozenset({"23505", "23P01", "1062"}), frozenset({"55P03", "3572", "1205"}), frozenset({"40P01", "1213"}))
"""Errors that tell an application the same: the value is taken, the lock is busy, or there was a deadlock."""

Value = int | str


def same_meaning(code: str, other: str) -> bool:
    return code == other or any({code, other} <= codes for codes in _ALIKE)


@dataclass(frozen=True, slots=True)
class Claim:
    """What is said of a step. A field that is None says nothing. An empty `error` says that there is none."""

    text: str = ""
    session: str = ""
    waits: bool | None = None
    ends: bool | None = None
    error: str | None = None
    tag: str | None = None
    rows: tuple[tuple[str, ...], ...] | None = None
    tempting: str = ""
    """For a wrong choice of a prediction, why people make it."""

    def fits(self, error: Message | None, tag: str | None, rows: tuple[TextRow, ...] | None) -> bool:
        shown = rows and tuple(tuple("NULL" if value is None else value for value in row) for row in rows)
        said = (self.error, error.code if error else ""), (self.tag, tag), (self.rows, shown)
        return all(claimed is None or claimed == actual for claimed, actual in said)


@dataclass(frozen=True, slots=True, kw_only=True)
class _Exercise:
    title: str
    task: str
    hints: tuple[str, ...]
    explanation: str
    script: str
    dialect: Dialect = "postgres"


@dataclass(frozen=True, slots=True, kw_only=True)
class Staged(_Exercise):
    """An exercise that is played on the stage. These keys mean what an example's do."""

    stage: str = "rows"
    rule: str | tuple[str, ...] = ()
    names: dict[str, str] = field(default_factory=dict, hash=False)
    tables: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Predict(Staged):
    """Say what a step will do. The answer is the index of a choice."""

    step: int
    choices: tuple[Claim, ...]
    conceal: bool = False
    """Whether locks, waits and warnings would give the answer away, and so are drawn only after it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Break(Staged):
    """Order the steps so that the goal comes about. The answer names the session of each step that is no Check."""

    goal: str = "check"
    solution: str
    second_solution: str
    wrong: tuple[str, ...]

    @property
    def order(self) -> tuple[str, ...]:
        return order_of(self.script, self.dialect)


@dataclass(frozen=True, slots=True)
class WrongAnswer:
    script: str
    because: str = ""


@dataclass(frozen=True, slots=True)
class Range:
    shown: int
    low: int
    high: int
    also: tuple[int, ...] = ()

    def __contains__(self, number: int) -> bool:
        return self.low <= number <= self.high


@dataclass(frozen=True, slots=True)
class Rows:
    """Rows as they stand after VALUES. Beside those `shown` and `also` listed, some are drawn at random.

    Such a row has a `key` that no other has, if there is one, and then one of the choices for each of the `columns`.
    A column's first choice is the one that gives the sessions work to do.
    """

    shown: str
    columns: tuple[tuple[Value, ...], ...]
    key: Range | tuple[Value, ...] = ()
    also: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Fix(_Exercise):
    """Edit `script` so that no order breaks a rule. The answer is the edited text.

    In `setup`, `given` and `checks`, `{name}` stands for a value from `data`.
    """

    setup: str
    checks: str
    given: str = ""
    forbid: tuple[str, ...] = ()
    require: tuple[Claim, ...] = ()
    may_change_schema: bool = False
    may_split: bool = False
    retries: int = 0
    grain: Grain = "row"
    """At which the `checks` must hold. All else is judged at row grain."""
    data: dict[str, Range | Rows | tuple[Value, ...]] = field(default_factory=dict, hash=False)
    assume: str = ""
    """A condition in SQL. Data for which it is not true is not used."""
    scratch: tuple[str, ...] = ()
    """Columns, as `table.column`, that an answer may write for its own purposes."""
    solution: str
    second_solution: str
    wrong: tuple[WrongAnswer, ...]

    @property
    def shown_values(self) -> dict[str, Value]:
        return {name: each[0] if isinstance(each, tuple) else each.shown for name, each in self.data.items()}

    def as_shown(self) -> "Fix":
        """With the values that the page shows in place."""
        setup, given, checks = (filled(text, self.shown_values) for text in (self.setup, self.given, self.checks))
        return replace(self, setup=setup, given=given, checks=checks)

    def assemble(self, answer: str) -> str:
        """The whole script, on the data that the page shows."""
        shown = self.as_shown()
        parts = shown.setup.strip(), terminated(answer, self.dialect), shown.given.strip(), shown.checks.strip()
        return "\n\n".join(filter(None, parts)) + "\n"


def filled(text: str, values: Mapping[str, Value]) -> str:
    """A value may itself hold the name of another."""

    def value(place: re.Match[str]) -> str:
        return filled(str(values[place[1]]), values) if place[1] in values else place[0]

    return re.sub(r"\{(\w+)\}", value, text)


def rule_in_words(script: Script, check: Statement) -> str:
    """The comment after the Check, or else its SQL."""
    comment = re.match(r"[ \t]*--(.+)", script.text[check.end :])
    return comment[1].strip() if comment else check.text


def terminated(answer: str, dialect: Dialect) -> str:
    """An answer's last statement may lack its semicolon, as at the end of any script. More is to follow it."""
    try:
        script = read_script(answer.rstrip(), dialect)
    except Refusal:
        return answer.rstrip()
    last = (script.setup + script.items)[-1]
    if isinstance(last, Statement) and last.end == last.start + len(last.text):
        return f"{script.text[: last.end]};{script.text[last.end :]}"
    return script.text


Exercise = Predict | Break | Fix
_KINDS: dict[str, type[Exercise]] = {"predict": Predict, "break": Break, "fix": Fix}


def load_exercise(text: str) -> Exercise:
    """Raises a `ValueError` that says what is wrong with the file."""
    keys: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in tomllib.loads(text).items()
    }
    kind = keys.pop("kind", None)
    if kind not in _KINDS:
        raise ValueError(f"An exercise's kind is one of {', '.join(_KINDS)}.")
    try:
        for key in {"choices", "require"} & keys.keys():
            keys[key] = tuple(map(_claim, keys[key]))
        if kind == "fix" and "wrong" in keys:
            keys["wrong"] = tuple(WrongAnswer(**wrong) for wrong in keys["wrong"])
        if "data" in keys:
            keys["data"] = {name: _values(each) for name, each in keys["data"].items()}
        exercise = _KINDS[kind](**keys)
    except TypeError as error:
        raise ValueError(f"The keys do not suit an exercise of the kind {kind}: {error}") from None
    _require_one_of([exercise.dialect], get_args(Dialect))
    match exercise:
        case Break(goal=goal):
            _require_one_of([goal], GOALS, or_code=True)
        case Fix(forbid=forbid, grain=grain):
            _require_one_of(forbid, FORBIDDEN, or_code=True)
            _require_one_of([grain], get_args(Grain))
    return exercise


def _values(given: dict[str, Any] | list[Value]) -> Range | Rows | tuple[Value, ...]:
    if isinstance(given, list):
        return tuple(given)
    also = tuple(given.get("also", ()))
    if "columns" not in given:
        return replace(Range(**given), also=also)
    key = given.get("key", [])
    keys = Range(key["low"], **key) if isinstance(key, dict) else tuple(key)
    return Rows(given["shown"], tuple(map(tuple, given["columns"])), keys, also)


def _claim(keys: dict[str, Any]) -> Claim:
    if "rows" in keys:
        keys["rows"] = tuple(tuple(map(str, row)) for row in keys["rows"])
    return Claim(**keys)


def _require_one_of(values: Sequence[str], known: Sequence[str], or_code: bool = False) -> None:
    for value in values:
        if value not in known and not (or_code and re.fullmatch("[0-9A-Z]{4,5}", value)):
            raise ValueError(f"{value!r} is none of: {', '.join(known)}.")


def order_of(text: str, dialect: Dialect) -> tuple[str, ...]:
    items = read_script(text, dialect).items
    return tuple(item.session for item in items if isinstance(item, Statement) and not is_check(item.session))


def arrange(exercise: Break, order: str | Sequence[str]) -> str:
    """The exercise's script in this order, with Check last. Raises `ValueError` unless each step has one place."""
    script = read_script(exercise.script, exercise.dialect)
    names = [name.casefold() for name in (order.replace(",", " ").split() if isinstance(order, str) else order)]
    left = Counter(name.casefold() for name in exercise.order)
    if Counter(names) != left:
        wanted = ", ".join(f"{count} of {name}" for name, count in Counter(exercise.order).items())
        raise ValueError(f"The order must have every step once: {wanted}.")
    piles: dict[str, deque[Item]] = {session.casefold(): deque() for session in script.sessions}
    for item in script.items:
        piles[item.session.casefold()].append(item)
    arranged: list[Item] = []
    for name in names:
        pile = piles[name]
        left[name] -= 1
        while pile:
            arranged.append(pile.popleft())
            if isinstance(arranged[-1], Statement) and left[name]:
                break
    return write_script(script, arranged + [item for pile in piles.values() for item in pile])
