"""Each fix's solutions are spoilt in every small way that a learner might, and each such mutant must be graded wrong.

A mutant that survives is either a hole in the grader or as right as the solution. Those of the second kind are listed
here with the reason.
"""

import os
import random
import re
from pathlib import Path

import pytest

from lesson_engine.explore.exercises import Fix, load_exercise
from lesson_engine.explore.grading import grade

EXERCISES = {
    path.stem: exercise
    for path in sorted((Path(__file__).parents[2] / "docs").glob("**/exercises/*.toml"))
    if isinstance(exercise := load_exercise(path.read_text(encoding="utf-8")), Fix)
}
MUTATIONS = {
    "drop a lock": (r" FOR (NO KEY )?UPDATE( OF \w+)?( SKIP LOCKED| NOWAIT)?", ""),
    "weaken a lock": (r"FOR (NO KEY )?UPDATE", "FOR KEY SHARE"),
    "drop the policy": (r" (SKIP LOCKED|NOWAIT)", ""),
    "drop the level": (r" ISOLATION LEVEL (REPEATABLE READ|SERIALIZABLE)", ""),
    "drop the guard": (r"(?m)^\w+: UPDATE \w+ SET version = version \+ 1.*\n", ""),
    "flip an order": (r"(ORDER BY [\w.]+)", r"\1 DESC"),
    "shift a comparison up": (r" (>|<)= ", r" \1 "),
    "shift a comparison down": (r" (>|<) ", r" \1= "),
    "put in a constant": (r"= :?\w+ - \d+", "= 20"),
    "drop a condition": (r" AND [\w.]+( >= \d+)?(?=[;\n])", ""),
    "drop the key": (r"(?<=\d) WHERE id = \d(?=;)", ""),
    "roll back": (r"COMMIT", "ROLLBACK"),
}
EQUIVALENT = {
    ("two-a-day", "solution", "drop the key"): "locking every room guards this one too",
    ("deadlock-free-cart", "solution", "drop a lock"): "A's updates are in the right order without it",
}
IN_EVERY_SESSION = {"weaken a lock"}
"""In one session alone, the weakest lock still conflicts with the other's FOR UPDATE, and so is enough."""
IN_ONE_SESSION = {"flip an order"}
"""If every session flips it, they still agree."""
EACH = None if os.environ.get("EVERY_MUTANT") else 3
"""Of each exercise's mutants. EVERY_MUTANT=1 tries them all."""


def mutants(exercise):
    for which in ("solution", "second_solution"):
        solution = getattr(exercise, which)
        for name, (pattern, replacement) in MUTATIONS.items():
            if len(re.findall(pattern, solution)) > 1 and name not in IN_ONE_SESSION:
                yield (which, name), re.sub(pattern, replacement, solution)
            for found in re.finditer(pattern, solution) if name not in IN_EVERY_SESSION else ():
                yield (which, name), solution[: found.start()] + found.expand(replacement) + solution[found.end() :]


@pytest.mark.parametrize("name", EXERCISES)
def test_no_mutant_of_a_solution_is_graded_right(name):
    spoilt = [(kind, text) for kind, text in mutants(EXERCISES[name]) if (name, *kind) not in EQUIVALENT]
    random.Random(name).shuffle(spoilt)
    survivors = [f"{kind}\n{text}" for kind, text in spoilt[:EACH] if grade(EXERCISES[name], text).passed]
    assert not survivors, "\n".join(survivors)


def test_the_mutations_find_something_to_spoil():
    kinds = [kind for exercise in EXERCISES.values() for (_, kind), _ in mutants(exercise)]
    assert set(kinds) == set(MUTATIONS)
