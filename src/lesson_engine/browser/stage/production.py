"""A script sorted into its sessions, and the choices of how to present it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from lesson_engine.browser.stage.logic import Test, tests
from lesson_engine.model.server import Result
from lesson_engine.report.wording import in_order
from lesson_engine.script.items import Command, Item, Statement, is_check
from lesson_engine.script.reader import read_script
from lesson_engine.script.source import normalise
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.errors import Refusal

Json = dict[str, Any]

PICTURES = ("rows", "versions", "dependencies", "index", "horizon")
MOST_SESSIONS = 6
MOST_STEPS = 100


@dataclass(frozen=True, slots=True)
class Staging:
    """The keys that docs/reference/authoring.md describes. `asked` is the step that a prediction is about."""

    picture: str = "rows"
    goal: str = ""
    rules: Mapping[str, str] = field(default_factory=dict)
    """Each rule in words, by the text of its Check, so that an edited Check loses its words."""
    names: Mapping[str, str] = field(default_factory=dict)
    tables: tuple[str, ...] = ()
    modes: bool = False
    asked: int = 0


class Production:
    """Checks that stand last are rules, which nobody steps. Any other Check is a session like the rest."""

    def __init__(self, text: str, dialect: Dialect, staging: Staging, schema: str = "") -> None:
        try:
            self.script = read_script(normalise(text), dialect, schema=schema)
        except Refusal as refusal:
            raise Refusal(f"Line {refusal.line or 1}: {refusal.message}") from None
        self.staging = staging
        self.statements = [item for item in self.script.items if isinstance(item, Statement)]
        self.piles: dict[str, list[Item]] = {name: [] for name in in_order(self.script.sessions)}
        for item in self.script.items:
            if not is_cue(item):
                self.piles[item.session].append(item)
        checks = [step for step in self.statements if is_check(step.session)]
        are_rules = self.statements[-len(checks) :] == checks and staging.asked not in (step.number for step in checks)
        self.rules = checks if are_rules else []
        ruling = {step.session for step in self.rules}
        self.sessions = [name for name, pile in self.piles.items() if pile and name not in ruling]
        if len(self.sessions) > MOST_SESSIONS or len(self.statements) > MOST_STEPS:
            raise Refusal(f"The stage has room for {MOST_SESSIONS} sessions and {MOST_STEPS} steps. Use the timeline.")
        if not self.sessions:
            raise Refusal("There are no steps to play. Put A: or B: before some statements.")
        self.sql = " ".join(step.text for step in self.statements).lower()
        """The steps' text, which decides only what is worth drawing."""
        self.tests = {command: test for pile in self.piles.values() for command, test in tests(pile)}

    def redundant_tests(self, statement: Statement) -> set[Test]:
        return {test for test in self.tests.values() if test.redundant and test.query.number == statement.number}

    def shown_result(self, statement: Statement, result: Result) -> Result:
        for test in self.redundant_tests(statement):
            result = test.cut_from_result(result)
        return result


def is_cue(item: Item) -> bool:
    """Whether the item only says who moves next, which on the stage is the reader's choice."""
    return isinstance(item, Command) and item.name in ("wait", "resume")
