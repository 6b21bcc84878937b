"""Runs candidates against the report, within a budget, and remembers the best that it has seen."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from lesson_engine.diagnose.plan import Plan
from lesson_engine.diagnose.reading.deadlock import Deadlock
from lesson_engine.diagnose.schema.tables import Schema
from lesson_engine.diagnose.search.matching import DUPLICATE_CODES, differences
from lesson_engine.explore.outcomes import DEADLOCK_CODES
from lesson_engine.report.wording import ALREADY_ABORTED
from lesson_engine.script.transcript import Transcript

BUDGET = 3_500
"""Statements that the candidates may run between them."""
_REFUSALS = 25
"""After this many in a row, the fault is not with the guesses."""
_CHECKS_DROPPED = 6
_VIOLATED = re.compile(
    r'(?:relation "(?P<table>[^"]+)"|domain (?P<domain>\S+)) violates check constraint "(?P<name>[^"]+)"'
    r"|Check constraint '(?P<mysql>[^']+)' is violated"
)


@dataclass(frozen=True, slots=True)
class Trial:
    """`differences` is None unless the run deadlocks with the report's statements waiting."""

    plan: Plan
    run: Transcript
    schema: Schema
    differences: list[str] | None

    @property
    def is_exact(self) -> bool:
        return self.differences == []


class Bench:
    def __init__(self, deadlock: Deadlock, tick: Callable[[float], None]) -> None:
        self.deadlock, self.tick = deadlock, tick
        self.spent = 0
        self.nearest: Trial | None = None
        self.obstacle = ""
        """Why the first candidate that could not run at all did not."""
        self.dropped_checks: dict[str, str] = {}
        self._refused = 0
        self._seen: set[Plan] = set()

    @property
    def is_spent(self) -> bool:
        return self.spent >= BUDGET or self._refused >= _REFUSALS

    def is_new(self, plan: Plan) -> bool:
        return plan not in self._seen

    def trial(self, plan: Plan, schema: Schema) -> Trial:
        self._seen.add(plan)
        self.spent += len(plan.rows) + len(plan.lines)
        self.tick(min(self.spent / BUDGET, 1))
        while True:
            loosened = replace(plan, rows=(*self.dropped_checks.values(), *plan.rows))
            run = loosened.run()
            if not self._drop_check(run, schema):
                break
        found = Trial(loosened, run, schema, differences(loosened, run, self.deadlock, schema))
        if found.differences and (not self.nearest or len(found.differences) < len(self.nearest.differences or [])):
            self.nearest = found
        self._refused = self._refused + 1 if run.refused else 0
        self.obstacle = self.obstacle or _obstacle(loosened, run)
        return found

    def _drop_check(self, run: Transcript, schema: Schema) -> bool:
        """A CHECK takes no lock, so one that the invented values cannot meet is dropped."""
        errors = [run.refused.error if run.refused else None, *(step.error for step in run.steps)]
        found = next(filter(None, (_VIOLATED.search(error.message) for error in errors if error)), None)
        name = found and (found["name"] or found["mysql"])
        if not found or not name or name in self.dropped_checks or len(self.dropped_checks) == _CHECKS_DROPPED:
            return False
        defining = (
            table
            for table in schema.tables.values()
            for sql in schema.statements
            if name in sql and table.name in sql.partition("(")[0]
        )
        table = schema.table_of(found["table"] or name.rpartition("_chk_")[0]) or next(defining, None)
        owner = f"DOMAIN {found['domain']}" if found["domain"] else f"TABLE {table.spelt}" if table else ""
        if owner:
            self.dropped_checks[name] = f"ALTER {owner} DROP CONSTRAINT {schema.quoted(name)}"
        return bool(owner)


def _obstacle(plan: Plan, run: Transcript) -> str:
    if run.refused:
        return run.refused.message
    failed = (step for step, line in zip(run.steps, plan.steps, strict=True) if line.origin in ("report", "log"))
    errors = (step.error for step in failed if step.error)
    return next(
        (
            f"A statement fails: {one.message}."
            for one in errors
            if one.code not in (*DEADLOCK_CODES, *DUPLICATE_CODES, ALREADY_ABORTED)
        ),
        "",
    )
