"""What a run shows, and how far a much longer one could differ.

Two rows in a transaction make a run a matter of luck: one deadlock stops everyone for a second, and the crowd that it
leaves behind breeds more. So a figure is never read off a short run. The run is cut into batches, the differences
between the batches give its spread, and it goes on until that spread is narrow or it is as long as we can afford.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise

from lesson_engine.explore.contention.simulation import TALLY_EVERY, Settings, Simulation, Tally
from lesson_engine.explore.contention.strategies import STRATEGIES

BATCHES = 10
STUDENT_T = 2.26
"""For 95% confidence from ten batches."""
TURN = (BATCHES + 1) * TALLY_EVERY
"""The statements by which a run grows at a time. One more batch is for the workers to get going, and is not counted."""
SHORTEST = 2 * TURN
LONGEST = 24 * TURN
SETTLED = 0.05
"""A throughput has settled when its spread reaches no further than this share of it to either side."""
UNSEEN_STALL = 3.0
"""Seconds. A run that met no deadlock is still in keeping with three in a run of its length, at a second each."""
ENOUGH_DEADLOCKS = 2 * BATCHES
"""With this many, the batches show the luck by themselves."""


@dataclass(frozen=True, slots=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Figures:
    throughput: Estimate
    """Commits that were not lost, for each simulated second."""
    waiting: Estimate
    """The share of the workers' time that went in waiting for locks."""
    retries: Estimate
    """Failed attempts for each commit."""
    lost_updates: Estimate
    """The share of committed updates that another overwrote."""
    settled: bool


def figures_of(run: Simulation) -> Figures:
    marks = run.tallies[:: (len(run.tallies) - 1) // (BATCHES + 1)][1:]
    batches = [Tally(*(now - then for then, now in zip(*pair, strict=True))) for pair in pairwise(marks)]
    workers = len(run.workers)
    throughput = _ratio(batches, lambda batch: batch.kept, lambda batch: batch.seconds)
    waiting = _ratio(batches, lambda batch: batch.seconds_waited / workers, lambda batch: batch.seconds, most=1)
    retries = _ratio(batches, lambda batch: batch.retries, lambda batch: batch.commits)
    lost_updates = _ratio(batches, lambda batch: batch.commits - batch.kept, lambda batch: batch.commits, most=1)
    if run.may_deadlock and run.deadlocks < ENOUGH_DEADLOCKS:
        seconds = sum(batch.seconds for batch in batches)
        working = seconds / (seconds + UNSEEN_STALL)
        throughput = Estimate(throughput.value, throughput.low * working, throughput.high)
        waiting = Estimate(waiting.value, waiting.low, 1 - (1 - waiting.high) * working)
    reach = max(throughput.value - throughput.low, throughput.high - throughput.value)
    settled = run.sent >= SHORTEST and reach <= SETTLED * throughput.value
    return Figures(throughput, waiting, retries, lost_updates, settled)


def _ratio(
    batches: list[Tally], top: Callable[[Tally], float], bottom: Callable[[Tally], float], most: float = math.inf
) -> Estimate:
    """The ratio of two totals. A mean of each batch's own ratio would count a lucky millisecond as much as a second."""
    total = sum(map(bottom, batches))
    if not total:
        return Estimate(0, 0, 0)
    value = sum(map(top, batches)) / total
    squares = sum((top(batch) - value * bottom(batch)) ** 2 for batch in batches)
    reach = STUDENT_T * math.sqrt(squares * BATCHES / (BATCHES - 1)) / total
    return Estimate(min(max(value, 0), most), max(value - reach, 0), min(value + reach, most))


def is_finished(run: Simulation) -> bool:
    return run.sent >= LONGEST or (run.sent > 0 and figures_of(run).settled)


def simulate(strategy: str, settings: Settings, seed: int = 0) -> Figures:
    run = Simulation(STRATEGIES[strategy], settings, seed)
    while not is_finished(run):
        run.run(TURN)
    return figures_of(run)


def leaders(figures: Mapping[str, Figures]) -> list[str]:
    """The strategies whose throughput could be the highest. The queues do other work, so they are not in the race."""
    rivals = {name: each.throughput for name, each in figures.items() if not STRATEGIES[name].queue}
    to_beat = max(throughput.low for throughput in rivals.values())
    return [name for name, throughput in rivals.items() if throughput.high >= to_beat]
