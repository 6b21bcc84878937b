"""Holds the reductions to running every order. `python -m tests.explore.brute_force SECONDS` does so at length."""

import itertools
import sys
import time

from lesson_engine import run_script
from lesson_engine.explore.search import Search
from lesson_engine.explore.world import Rules
from lesson_engine.script.reader import read_script
from lesson_engine.script.steps import Stopped
from tests.explore.scripts import KINDS, random_script

SHAPES = [
    ((1, 1), "statement", 1),
    ((1, 0, 0), "statement", 0),
    ((1, 0), "row", 0),
    ((2, 2), "statement", 0),
    ((1, 1, 0), "statement", 0),
    ((2, 2), "statement", 1),
    ((1, 1), "row", 0),
    ((2, 1, 0), "statement", 0),
    ((0, 0, 0), "row", 0),
    ((2, 1), "row", 1),
    ((1, 1, 1), "statement", 0),
    ((0, 0), "row", 0),
]
"""The sizes of the sessions, the grain and the retries. The first three are quick."""


def seen(steps):
    ordered = sorted(steps, key=lambda step: step.session)
    return tuple((step.session, step.tag, step.rows, step.error and step.error.message) for step in ordered)


def replays(exploration, dialect):
    """Each outcome's script gives that outcome under `run`."""
    for outcome in exploration.outcomes:
        transcript = run_script(outcome.script, dialect)
        assert transcript.refused is None, outcome.script
        assert seen(step for step in transcript.steps if step.sql) == seen(outcome.steps), outcome.script
        assert transcript.failed == outcome.failed, outcome.script


def compare(text, dialect, grain, retries, budget, plans=False):
    """False if there are too many orders to run them all."""
    rules = Rules.of(read_script(text, dialect), grain, retries, plans)
    every = Search(rules, budget, None, reduces=False).run()
    if not every.complete:
        return False
    reduced = Search(rules, 10 * budget, None).run()
    found, expected = (
        [(seen(one.steps), one.orders, grain == "statement" and one.switches) for one in each.outcomes]
        for each in (reduced, every)
    )
    assert reduced.complete
    assert sorted(found, key=repr) == sorted(expected, key=repr), f"{dialect}, {grain}, {retries} retries:\n{text}"
    replays(reduced, dialect)
    return True


if __name__ == "__main__":
    seconds, first_seed = float(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1000
    compared = wrong = 0
    for seed in itertools.count(first_seed):
        (dialect, family), (sizes, grain, retries) = KINDS[seed % len(KINDS)], SHAPES[seed // len(KINDS) % len(SHAPES)]
        try:
            compared += compare(random_script(dialect, family, seed, sizes), dialect, grain, retries, budget=3_000)
        except (AssertionError, Stopped) as difference:
            wrong += 1
            print(f"seed {seed}, {dialect} {family}: {difference}", flush=True)
        if time.process_time() > seconds:
            break
    print(f"Up to seed {seed}: {compared} scripts agree with running every order, and {wrong} do not.")
    sys.exit(bool(wrong))
