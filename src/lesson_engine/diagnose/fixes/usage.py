"""What each step locks when its session runs alone, and which of those things the sessions compete for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from lesson_engine.diagnose.plan import Line, Plan
from lesson_engine.diagnose.schema import values
from lesson_engine.diagnose.schema.tables import Schema
from lesson_engine.diagnose.search.matching import row_at
from lesson_engine.script.transcript import Step

ADVISORY = ""
"""In place of a table's name."""
_SHARED = ("FOR SHARE", "FOR KEY SHARE", "S", "S,REC_NOT_GAP", "ACCESS SHARE", "ROW SHARE", "ROW EXCLUSIVE")


@dataclass(frozen=True, slots=True)
class Thing:
    """A row by its primary key, a new key of a unique index, a whole table or an advisory lock."""

    kind: str
    table: str
    key: tuple[str | None, ...] = ()


@dataclass(frozen=True, slots=True)
class Use:
    thing: Thing
    mode: str

    @property
    def is_exclusive(self) -> bool:
        return self.mode not in _SHARED


class Usage:
    def __init__(self, plan: Plan, schema: Schema) -> None:
        self.plan = plan
        self.uses: dict[Line, list[Use]] = {}
        for session in plan.sessions:
            alone = replace(plan, lines=tuple(plan.of(session)))
            for line, step in zip(alone.steps, alone.run().steps, strict=False):
                self.uses[line] = list(_uses(step, schema))
        users: dict[Thing, set[str]] = {}
        for line, uses in self.uses.items():
            for use in uses:
                users.setdefault(use.thing, set()).add(line.session)
        taken = (use.thing for uses in self.uses.values() for use in uses if use.is_exclusive)
        self.contested = [thing for thing in dict.fromkeys(taken) if len(users[thing]) > 1]

    @property
    def tables(self) -> list[str]:
        return list(dict.fromkeys(thing.table for thing in self.contested))

    @property
    def has_upgrade(self) -> bool:
        """Whether a session takes both a shared and an exclusive lock on something contested."""
        held = {(line.session, use.thing, use.is_exclusive) for line in self.uses for use in self.contested_by(line)}
        return any((session, thing, True) in held for session, thing, is_exclusive in held if not is_exclusive)

    def of(self, session: str) -> list[Use]:
        return [use for line in self.plan.of(session) for use in self.uses.get(line, [])]

    def contested_by(self, line: Line) -> list[Use]:
        return [use for use in self.uses.get(line, []) if use.thing in self.contested]


def _uses(step: Step, schema: Schema) -> Iterator[Use]:
    for request in step.locks:
        target, table = request.target, schema.table_of(request.target.table)
        if target.kind == "advisory":
            yield Use(Thing("advisory", ADVISORY, (target.key,)), request.mode)
        elif table and target.kind == "table" and schema.dialect == "postgres":
            yield Use(Thing("table", table.name), request.mode)
        elif table and target.kind in ("row", "next-key"):
            row = row_at(target, table)
            if table.primary and set(table.primary) <= set(row):
                yield Use(Thing("row", table.name, tuple(row[name] for name in table.primary)), request.mode)
    for table, touch in schema.known_touches(step.text):
        for row in (values.known(table, given) for given in touch.rows if touch.adds):
            if key := table.key_in(row):
                yield Use(Thing("key", table.name, tuple(row[name] for name in key)), "new")
