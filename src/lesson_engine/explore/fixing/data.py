"""The data that an answer is tried on. It is seeded, so one answer always gets one grade.

`balance > 80` differs from `balance >= 80` at one value in thousands, which chance would not find. So the numbers in
the task and in the answer are tried, with their neighbours.
"""

import random
import re
from collections.abc import Sequence
from itertools import product
from math import prod

from lesson_engine.explore.exercises import Fix, Range, Value

USUAL_SETS = 10
MOST_SETS = 40
"""An answer with many numbers in it earns more sets, up to this."""
RANDOM_NUMBERS = 2
"""For each range, beside its boundaries."""


def data_sets(exercise: Fix, answer: str) -> list[dict[str, Value]]:
    """The first is the one that the page shows."""
    chance = random.Random(exercise.title)
    candidates: dict[str, Sequence[Value]] = {
        name: _numbers(values, exercise.script, answer, chance) if isinstance(values, Range) else values
        for name, values in exercise.data.items()
    }
    has_ranges = any(isinstance(values, Range) for values in exercise.data.values())
    if prod(map(len, candidates.values())) <= (USUAL_SETS if has_ranges else MOST_SETS):
        return [dict(zip(candidates, values, strict=True)) for values in product(*candidates.values())]
    sets = min(max(USUAL_SETS, *map(len, candidates.values())), MOST_SETS)
    columns = [_dealt(values, sets, chance) for values in candidates.values()]
    return [dict(zip(candidates, values, strict=True)) for values in dict.fromkeys(zip(*columns, strict=True))]


def _numbers(values: Range, task: str, answer: str, chance: random.Random) -> list[int]:
    twice = 2 * max(_constants(task), default=0)  # The boundary for whoever comes second.
    constants = sorted({twice, *_constants(task), *_constants(answer)}, reverse=True)
    anywhere = [chance.randint(values.low, values.high) for _ in range(RANDOM_NUMBERS)]
    boundaries = [number + step for number in constants for step in (0, -1, 1)]
    numbers = dict.fromkeys([values.shown, values.low, values.high, *anywhere, *boundaries])
    return [number for number in numbers if values.low <= number <= values.high]


def _constants(script: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\b\d{1,18}\b", script)]


def _dealt(values: Sequence[Value], sets: int, chance: random.Random) -> list[Value]:
    """One for each set: the first value first, and then all of them about equally often, in no order."""
    rest = [values[place % len(values)] for place in range(1, sets)]
    chance.shuffle(rest)
    return [values[0], *rest]
