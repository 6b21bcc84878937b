"""The data that an answer is tried on. It is seeded, so one answer always gets one grade.

`balance > 80` differs from `balance >= 80` at one value in thousands, which chance would not find. So the task's
numbers are tried, with their neighbours. A number that only the answer has may be a special case, so it is tried in
the same way, with every combination of the listed values.
"""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod

from lesson_engine.explore.exercises import Fix, Range, Rows, Value

DataSet = dict[str, Value]

USUAL_SETS = 10
"""Lists alone give every combination. Otherwise there are this many, or as many as the most varied name has values."""
RANDOM_NUMBERS = 2
"""For each range, beside its boundaries."""
RANDOM_TABLES = 4
MOST_RANDOM_ROWS = 6
MOST_ROWS = 12
"""A number in the answer may be a count of rows, if it is no more than this."""
MOST_NEW_NUMBERS = 8


def data_sets(exercise: Fix, answer: str) -> list[DataSet]:
    """The first is the one that the page shows."""
    sets = [*_usual_sets(exercise), *_special_sets(exercise, answer)]
    return list({tuple(values.values()): values for values in sets}.values())


def new_numbers(exercise: Fix, answer: str) -> list[int]:
    return sorted(_constants(answer) - _constants(exercise.script))


def _usual_sets(exercise: Fix) -> Iterator[DataSet]:
    chance = random.Random(exercise.title)
    candidates = {name: _candidates(values, exercise.script, chance) for name, values in exercise.data.items()}
    only_lists = all(isinstance(values, tuple) for values in exercise.data.values())
    if only_lists or prod(map(len, candidates.values())) <= USUAL_SETS:
        yield from _combinations(candidates)
        return
    sets = max(USUAL_SETS, *map(len, candidates.values()))
    columns = [_dealt(values, sets, chance) for values in candidates.values()]
    yield from (dict(zip(candidates, values, strict=True)) for values in zip(*columns, strict=True))
    yield from _combinations({name: _listed(values) for name, values in exercise.data.items()})


def _special_sets(exercise: Fix, answer: str) -> Iterator[DataSet]:
    for number in _with_neighbours(new_numbers(exercise, answer)):
        special = {name: at for name, values in exercise.data.items() if (at := _at(values, number))}
        if special:
            yield from _combinations({name: _listed(values) for name, values in exercise.data.items()} | special)


def _combinations(candidates: Mapping[str, Sequence[Value]]) -> Iterator[DataSet]:
    return (dict(zip(candidates, values, strict=True)) for values in product(*candidates.values()))


def _listed(values: Range | Rows | tuple[Value, ...]) -> Sequence[Value]:
    return values if isinstance(values, tuple) else [values.shown, *values.also]


def _candidates(values: Range | Rows | tuple[Value, ...], task: str, chance: random.Random) -> Sequence[Value]:
    match values:
        case Range(shown=shown, low=low, high=high, also=also):
            constants = _constants(task)
            twice = 2 * max(constants, default=0)  # The boundary for whoever comes second.
            anywhere = [chance.randint(low, high) for _ in range(RANDOM_NUMBERS)]
            boundaries = _with_neighbours(sorted({twice, *constants}, reverse=True))
            numbers = [shown, *also, low, high, *anywhere, *boundaries]
            return [number for number in dict.fromkeys(numbers) if number in values]
        case Rows():
            return [values.shown, *values.also, *(_random_rows(values, chance) for _ in range(RANDOM_TABLES))]
    return values


def _at(values: Range | Rows | tuple[Value, ...], number: int) -> list[Value]:
    """The values in which this number occurs: as itself, as the lowest key, or as the count of rows."""
    match values:
        case Range() if number in values:
            return [number]
        case Rows(key=key, columns=columns):
            count = number if 1 <= number <= MOST_ROWS else 3
            if isinstance(key, Range):
                keys: Sequence[Value] = range(number, number + count) if number in key else ()
            else:
                keys = key[:count] if key else range(count)
            usual = [choices[0] for choices in columns]
            tables = [_written([[each, *usual] if key else usual for each in keys])] if keys else []
            return [*tables, *_work_after_idle_rows(values, number)]
    return []


def _work_after_idle_rows(rows: Rows, count: int) -> Iterator[str]:
    """For a LIMIT that comes before the filter. A column's last choice is one that leaves nothing to do."""
    if not isinstance(rows.key, Range) or not 1 <= count <= MOST_ROWS:
        return
    usual = [choices[0] for choices in rows.columns]
    for at, choices in enumerate(rows.columns):
        idle = [*usual[:at], choices[-1], *usual[at + 1 :]]
        table = [idle] * count + [usual] * 2
        yield _written([[key, *row] for key, row in enumerate(table, rows.key.low)])


def _random_rows(rows: Rows, chance: random.Random) -> str:
    """Their keys have any number of digits, and come in no order."""
    count = chance.randint(2, MOST_RANDOM_ROWS)
    values = [[chance.choice(choices) for choices in rows.columns] for _ in range(count)]
    if not rows.key:
        return _written(values)
    pool: Sequence[Value]
    if isinstance(rows.key, Range):
        low, high = rows.key.low, rows.key.high
        pool = sorted({chance.randint(low, min(high, low + 10 ** chance.randint(1, 5))) for _ in range(4 * count)})
    else:
        pool = rows.key
    keys = chance.sample(pool, min(count, len(pool)))
    return _written([[key, *others] for key, others in zip(keys, values, strict=False)])


def _written(rows: Sequence[Sequence[Value]]) -> str:
    return ", ".join(f"({', '.join(map(str, row))})" for row in rows)


def _constants(script: str) -> set[int]:
    return {int(digits) for digits in re.findall(r"\b\d{1,18}\b", script)}


def _with_neighbours(numbers: Sequence[int]) -> list[int]:
    return list(dict.fromkeys(number + step for number in numbers for step in (0, -1, 1)))


def _dealt(values: Sequence[Value], sets: int, chance: random.Random) -> list[Value]:
    """One for each set: the first value first, and then all of them about equally often, in no order."""
    rest = [values[place % len(values)] for place in range(1, sets)]
    chance.shuffle(rest)
    return [values[0], *rest]
