"""Grades a fix. It must do what the task's own script does, and no order may break it.

A rule alone is easy to keep: `SET balance = 0` never overdraws. But the task's script is wrong only when its sessions
overlap, so running them one at a time says exactly what the work is. That gives two tests:

1. `serial.py`: one at a time, in every order, the answer leaves the tables as the task's script does.
2. `races.py`: in every interleaving the rules hold, and the tables end as they would in one of those serial orders.

Both are made on seeded data (`data.py`), so a constant or a shifted comparison does not pass by luck.
"""

import re
from collections.abc import Hashable

from lesson_engine.explore.exercises import Fix
from lesson_engine.explore.fixing.data import data_sets
from lesson_engine.explore.fixing.races import Race
from lesson_engine.explore.fixing.serial import SerialRuns
from lesson_engine.explore.fixing.trial import Grade, Trial, Wrong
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
    trials = [Trial(exercise, values, script) for values in data_sets(exercise, script.text)]
    try:
        shown = SerialRuns(trials[0])
        shown.complete()
        # Most wrong answers fail between statements, which is quicker to find and easier to read.
        if exercise.grain == "row":
            Race(shown, "statement", progress).judge()
        representatives = _one_of_each_kind([shown, *map(SerialRuns, trials[1:])])
        for runs in representatives:
            runs.complete()
        races = [Race(runs, exercise.grain, progress) for runs in representatives]
        for race in races:
            race.judge()
        races[0].require_work()
    except Wrong as wrong:
        return wrong.grade
    return Grade(True, _what_was_covered(exercise, len(trials), races))


def _one_of_each_kind(serial_runs: list[SerialRuns]) -> list[SerialRuns]:
    """Data on which the statements behave alike will race alike, so only the first of each kind gets every order."""
    kinds: dict[Hashable, SerialRuns] = {}
    for runs in serial_runs:
        kinds.setdefault(runs.sample(), runs)
    return list(kinds.values())


def _check_form(exercise: Fix, answer: Script) -> None:
    wanted = read_script(exercise.script, exercise.dialect).sessions
    if not answer.labelled or {name.casefold() for name in answer.sessions} != {name.casefold() for name in wanted}:
        raise Refusal(f"Keep the labels {', '.join(wanted)}, and add no other session.", line=1)
    for item in answer.setup:
        if isinstance(item, Statement) and not (exercise.may_change_schema and _ADDITION.match(item.text)):
            allowed = "may only add an index or a constraint" if exercise.may_change_schema else "needs a label"
            raise Refusal(f"A statement before the first label {allowed}.", line=item.line)
    for item in answer.items:
        if isinstance(item, Statement) and _DEFINITION.match(item.text):
            raise Refusal("A session may not change the tables' definitions in this exercise.", line=item.line)


def _what_was_covered(exercise: Fix, data_sets: int, races: list[Race]) -> str:
    where = "between statements" if exercise.grain == "statement" else "at each row lock"
    orders = sum(race.orders for race in races)
    work = "It does the task's work"
    rule = f"the rule holds in all {orders:,} orders, switching {where}"
    covered = f"{work}, and {rule}."
    if data_sets > 1:
        which = "the data shown" if len(races) == 1 else f"the {len(races)} of them that differ in kind"
        covered = f"{work} on {data_sets} sets of data. On {which}, {rule}."
    return " ".join([covered, *dict.fromkeys(caveat for race in races for caveat in race.caveats)])
