"""One answer on one set of data, and the effect that a run has on the tables."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Protocol

from lesson_engine.explore.exercises import Fix, Value, filled, terminated
from lesson_engine.model.events import Event, RowWritten, TextRow, TransactionEnded
from lesson_engine.model.server import Options
from lesson_engine.script import setup
from lesson_engine.script.items import Script
from lesson_engine.script.reader import read_script
from lesson_engine.script.runner import run_script
from lesson_engine.script.transcript import Dialect

MISTAKE = re.compile(r"42...|0A000|1054|1064|1146")
"""Errors in the SQL itself, which no order of steps excuses."""
SHOWN_ROWS = 3

Effect = tuple[tuple[TextRow, ...], ...]
"""The sorted rows of each table."""


@dataclass(frozen=True, slots=True)
class Grade:
    """`script` is the schedule to show with the message, such as the one that broke the rule."""

    passed: bool
    message: str
    script: str | None = None


class Wrong(Exception):
    def __init__(self, grade: Grade) -> None:
        self.grade = grade


class Read(Protocol):
    @property
    def rows(self) -> tuple[TextRow, ...] | None: ...


@dataclass(frozen=True)
class Trial:
    exercise: Fix
    values: Mapping[str, Value]
    answer: Script

    @cached_property
    def setup(self) -> str:
        """It is run as a schema, which is loaded once however many runs start from it."""
        return filled(self.exercise.setup, self.values).strip()

    @cached_property
    def tables(self) -> dict[str, list[str]]:
        """Each table's name, with the columns that count."""
        shown = filled(self.exercise.setup, self.exercise.shown_values).strip()
        return _columns(shown, self.exercise.dialect, self.exercise.scratch)

    @cached_property
    def reads(self) -> list[str]:
        return [f"Check: SELECT {', '.join(columns)} FROM {table};" for table, columns in self.tables.items()]

    @property
    def is_fair(self) -> bool:
        """Whether the data is such as the exercise assumes."""
        if not self.exercise.assume:
            return True
        check = f"Check: SELECT {filled(self.exercise.assume, self.values)};"
        return not run_script(check, self.exercise.dialect, schema=self.setup).failed

    def script(self, sessions: str, *, with_rules: bool = True) -> Script:
        """These sessions, which keep their line numbers, then the given ones, the rules, and a read of each table."""
        given = filled(self.exercise.given, self.values)
        checks = filled(self.exercise.checks, self.values) if with_rules else ""
        text = "\n".join([terminated(sessions, self.exercise.dialect), given, checks, *self.reads])
        return read_script(text, self.exercise.dialect, schema=self.setup)

    def wrong(self, message: str, script: str | None = None) -> Wrong:
        opening = "" if self.values == self.exercise.shown_values else "This fails on other data, shown below. "
        return Wrong(Grade(False, opening + message, f"{self.setup}\n\n{script}" if script else None))

    def at(self, line: int, message: str) -> str:
        is_the_readers = line <= self.answer.text.rstrip().count("\n") + 1
        return f"Line {line}: {message}" if is_the_readers else message

    def split_work(self, events: Sequence[Event]) -> str | None:
        """Checks run only at the end, so this also catches an answer that commits a wrong state and then repairs it."""
        for session in () if self.exercise.may_split else self.answer.sessions:
            if _commits_with_writes(events, session) > 1:
                return f"{session} commits its work in parts, so others can see half of it. Keep it one transaction."
        return None

    def difference(self, found: Effect, wanted: Effect) -> str:
        """Of the first table that differs."""
        for table, has, needs in zip(self.tables, map(Counter, found), map(Counter, wanted), strict=True):
            extra, missing = _listed(has - needs), _listed(needs - has)
            if change := _changed_value(self.tables[table], has - needs, needs - has):
                return f"{table} has {change}"
            if extra and missing:
                return f"{table} holds {extra} in place of {missing}"
            if extra or missing:
                return f"{table} holds {extra}, which it should not" if extra else f"{table} lacks {missing}"
        raise ValueError("The effects are the same.")


def _commits_with_writes(events: Sequence[Event], session: str) -> int:
    commits, has_written = 0, False
    for event in (event for event in events if event.session == session):
        if isinstance(event, RowWritten):
            has_written = True
        elif isinstance(event, TransactionEnded) and event.savepoint is None:
            commits += has_written and event.how == "commit"
            has_written = False
    return commits


def effect_of(reads: Iterable[Read]) -> Effect:
    return tuple(tuple(sorted(read.rows or (), key=repr)) for read in reads)


def _changed_value(columns: list[str], extra: Counter[TextRow], missing: Counter[TextRow]) -> str | None:
    """For the usual case: one row, known by its first column, with one wrong value."""
    if extra.total() != 1 or missing.total() != 1:
        return None
    (has,), (needs,) = extra, missing
    at, *more = (at for at in range(len(columns)) if has[at] != needs[at])
    if more or at == 0:
        return None
    value, wanted = has[at] or "NULL", needs[at] or "NULL"
    return f"{columns[at]} = {value} for {columns[0]} {has[0]}, where it should have {wanted}"


def _listed(rows: Counter[TextRow]) -> str:
    texts = [f"({', '.join('NULL' if value is None else value for value in row)})" for row in rows.elements()]
    return ", ".join(texts[:SHOWN_ROWS]) + (" and more" if len(texts) > SHOWN_ROWS else "")


@lru_cache(maxsize=4)
def _columns(schema: str, dialect: Dialect, scratch: tuple[str, ...]) -> dict[str, list[str]]:
    server, _ = setup.start(read_script("SELECT 1", dialect, schema=schema), Options())
    return {
        table.name: [column for column in table.columns if f"{table.name}.{column}" not in scratch]
        for table in server.inspect().tables
    }
