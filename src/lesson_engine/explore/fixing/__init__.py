"""Grades a fix. It must do what the task's own script does, and no order may break it.

A rule alone is easy to keep: `SET balance = 0` never overdraws. But the task's script is wrong only when its sessions
overlap, so running them one at a time says exactly what the work is. That gives two tests:

1. `serial.py`: one at a time, in every order, the answer leaves the tables as the task's script does.
2. `races.py`: in every interleaving the rules hold, and the tables end as they would in one of those serial orders.

Both are made on seeded data (`data.py`), so a constant or a shifted comparison does not pass by luck.
"""

import re
from collections.abc import Hashable
from itertools import chain

from lesson_engine.explore.exercises import Fix
from lesson_engine.explore.fixing.data import MOST_NEW_NUMBERS, data_sets, new_numbers
from lesson_engine.explore.fixing.races import Race
from lesson_engine.explore.fixing.serial import SerialRuns
from lesson_engine.explore.fixing.trial import Grade, Trial, Wrong
from lesson_engine.explore.outcomes import Grain
from lesson_engine.explore.search import Reporter
from lesson_engine.script.items import Script, Statement
from lesson_engine.script.reader import read_script
from lesson_engine.sql.errors import Refusal

__all__ = ["Grade", "grade_fix"]

_DEFINITION = re.compile(r"(create|alter|drop|truncate|rename)\b", re.IGNORECASE)
_ADDITION = re.compile(r"create\s+(unique\s+index|index|extension)\b|alter\s+table\b.*\badd\b", re.I | re.DOTALL)


def grade_fix(exercise: Fix, answer: str, progress: Reporter | None = None) -> Grade:
    try:
        script = read_script(answer, exercise.dialect)
        _check_form(exercise, script)
    except Refusal as refusal:
        return Grade(False, f"Line {refusal.line}: {refusal.message}")
    try:
        first, *others = (Trial(exercise, values, script) for values in data_sets(exercise, _code_of(script)))
        shown = SerialRuns(first)
        # Most wrong answers fail between statements, which is quicker to find and easier to read.
        _raced(shown, "statement", progress)
        tried = _sampled(shown, others)
        kinds = _one_of_each_kind(tried)
        races = [_raced(runs, "row", progress) for runs in kinds]
        for _, runs in tried[1:]:
            if runs.writes_in_autocommit and runs not in kinds:
                _raced(runs, "row", progress)
            if exercise.grain == "statement" or runs not in kinds:
                _raced(runs, "statement", progress)
        # A fault under the usual plan is the easier one to understand, so other plans come last.
        for race in races:
            _under_other_plans(race, progress)
        races[0].require_work()
    except Wrong as wrong:
        return wrong.grade
    return Grade(True, _what_was_covered(len(tried), races))


def _code_of(script: Script) -> str:
    """Without the comments between its statements."""
    return "\n".join(item.source for item in script.setup + script.items)


def _sampled(shown: SerialRuns, others: list[Trial]) -> list[tuple[Hashable, SerialRuns]]:
    fair = (SerialRuns(trial) for trial in others if trial.is_fair)
    return [(runs.sample(), runs) for runs in chain([shown], fair)]


def _one_of_each_kind(tried: list[tuple[Hashable, SerialRuns]]) -> list[SerialRuns]:
    """Data on which the statements behave alike will race alike, so only the first of each kind gets every order."""
    kinds: dict[Hashable, SerialRuns] = {}
    for kind, runs in tried:
        kinds.setdefault(kind, runs)
    return list(kinds.values())


def _raced(runs: SerialRuns, grain: Grain, progress: Reporter | None, *, plans: bool = False) -> Race:
    runs.complete()
    race = Race(runs, grain, progress, plans=plans)
    race.judge()
    return race


def _under_other_plans(race: Race, progress: Reporter | None) -> None:
    """Even where the order of the locks is fixed, a LIMIT with no ORDER BY may pick another row."""
    _raced(race.serial, "row" if race.leaves_order_to_the_plan else "statement", progress, plans=True)


def _check_form(exercise: Fix, answer: Script) -> None:
    wanted = read_script(exercise.script, exercise.dialect).sessions
    if not answer.labelled or {name.casefold() for name in answer.sessions} != {name.casefold() for name in wanted}:
        raise Refusal(f"Keep the labels {', '.join(wanted)}, and add no other session.", line=1)
    if len(new_numbers(exercise, _code_of(answer))) > MOST_NEW_NUMBERS:
        raise Refusal(f"An answer may bring in at most {MOST_NEW_NUMBERS} numbers, since each has to be tried.", line=1)
    for item in answer.setup:
        if isinstance(item, Statement) and (fault := _fault_in_setup(exercise, item.text)):
            raise Refusal(fault, line=item.line)
    for item in answer.items:
        if isinstance(item, Statement) and (fault := _fault_in_step(exercise, item.text)):
            raise Refusal(fault, line=item.line)


def _fault_in_setup(exercise: Fix, sql: str) -> str | None:
    if exercise.may_change_schema:
        return None if _ADDITION.match(sql) else "Before the first label you may only add an index or a constraint."
    if _DEFINITION.match(sql):
        return "In this exercise the tables stay as they are. Change only the sessions' steps."
    return "A statement before the first label needs a label."


def _fault_in_step(exercise: Fix, sql: str) -> str | None:
    if _DEFINITION.match(sql):
        return "A session may not change, make or drop tables in this exercise."
    if "pg_stat_" in sql.lower():
        return "On a real server the statistics lag behind the tables, so an answer may not rest on them."
    if "session_replication_role" in sql.lower():
        return "A session may not switch the foreign keys off."
    if "wait" in exercise.forbid and "pg_sleep" in sql.lower():
        return "To sleep is to wait, which the task forbids."
    return None


def _what_was_covered(data_sets: int, races: list[Race]) -> str:
    """Each set of data was searched with the sessions switching between statements, and these races went finer."""
    data = "the data shown" if data_sets == 1 else f"{data_sets} sets of starting data"
    some = "" if len(races) == data_sets else f"on {len(races)} of them "
    finer = "with statements overlapping, and with other query plans"
    return f"It was tried on {data} with the steps in every order, and {some}{finer}."
