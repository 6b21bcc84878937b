"""The data that an answer is tried on. It is seeded, so one answer always gets one grade.

`balance > 80` differs from `balance >= 80` at one value in thousands, which chance would not find. So the numbers in
the task and in the answer are tried, with their sums and their neighbours.
"""

import random
import re
from collections.abc import Sequence
from itertools import combinations_with_replacement, product
from math import prod

from lesson_engine.explore.exercises import Fix, Range, Value

MOST_SETS = 18
RANDOM_NUMBERS = 3
"""For each range, beside its boundaries."""


def data_sets(exercise: Fix, answer: str) -> list[dict[str, Value]]:
    """The first is the one that the page shows."""
    chance = random.Random(exercise.title)
    candidates: dict[str, Sequence[Value]] = {
        name: _numbers(values, exercise.script, answer, chance) if isinstance(values, Range) else values
        for name, values in exercise.data.items()
    }
    if prod(map(len, candidates.values())) <= MOST_SETS:
        return [dict(zip(candidates, values, strict=True)) for values in product(*candidates.values())]
    columns = [_dealt(values, chance) for values in candidates.values()]
    return [dict(zip(candidates, values, strict=True)) for values in dict.fromkeys(zip(*columns, strict=True))]


def _numbers(values: Range, task: str, answer: str, chance: random.Random) -> list[int]:
    """The most telling come first, since the last may find no room."""
    of_task, of_answer = _constants(task), _constants(answer)
    sums = [first + second for first, second in combinations_with_replacement(of_task, 2)]
    new = [number for number in of_answer if number not in of_task]
    anywhere = [chance.randint(values.low, values.high) for _ in range(RANDOM_NUMBERS)]
    boundaries = [number + step for number in (*of_task, *new, *sums) for step in (0, -1, 1)]
    numbers = dict.fromkeys([values.shown, values.low, values.high, *anywhere, *boundaries])
    return [number for number in numbers if values.low <= number <= values.high][:MOST_SETS]


def _constants(script: str) -> list[int]:
    """The largest first: the small ones are mostly ids."""
    return sorted({int(digits) for digits in re.findall(r"\b\d{1,18}\b", script)}, reverse=True)


def _dealt(values: Sequence[Value], chance: random.Random) -> list[Value]:
    """One for each set: the first value first, and then all of them about equally often, in no order."""
    rest = [values[place % len(values)] for place in range(1, MOST_SETS)]
    chance.shuffle(rest)
    return [values[0], *rest]
