"""Compare many generated scripts with a real server: python -m tests.generators.campaign postgres --seeds 0:5000

A generator is a module of this package with `script(seed) -> str`, one statement to a line. The rule for races:

- A script agrees if any of up to `RUNS` runs on the server gives the model's answer at every step.
- If none does, it is excluded as a race only if every step that differs was still unfinished, or not yet sent, when
  one step woke two or more sessions. From that point a real server may run them in any order.
- Anything else is a difference, and is shrunk to the fewest lines that still show one.
"""

import argparse
import importlib
import sys
from collections import Counter
from dataclasses import dataclass, field

from lesson_engine.script import run_script
from lesson_engine.script.transcript import Ended, Rested
from lesson_engine.verify.command import compare, first_race, scratch_database
from lesson_engine.verify.real import ServerTrouble
from tests.servers import real_server

DIALECTS = {
    "postgres": "postgres",
    "migrations": "postgres",
    "relations": "postgres",
    "routines": "postgres",
    "innodb": "mysql",
}
RUNS = 10
FAULTS = ("differs", "refused", "crashed")


@dataclass
class Trial:
    """`outcome` is agrees, agrees on a later run, race, or one of `FAULTS`."""

    outcome: str
    report: str = ""
    seen: Counter = field(default_factory=Counter)


def trial(database, script, runs=RUNS):
    try:
        model = run_script(script, database.dialect)
    except Exception as error:
        return Trial("crashed", repr(error))
    if model.refused:
        return Trial("refused", model.refused.message)
    seen = Counter(f"error {step.error.code}" for step in model.steps if step.error)
    seen["steps"] = len(model.steps)
    seen["waits"] = len({event.step for event in model.timeline if isinstance(event, Rested)})
    try:
        verdict = compare(database, model, runs)
    except ServerTrouble as trouble:
        database.end()
        return Trial("crashed", str(trouble))
    if not verdict.differences:
        return Trial("agrees" if verdict.runs == 1 else "agrees on a later run", seen=seen)
    race = first_race(model)
    before = {model.steps[event.step - 1].line for event in model.timeline[:race] if isinstance(event, Ended)}
    excluded = race is not None and not any(difference.line in before for difference in verdict.differences)
    return Trial("race" if excluded else "differs", "\n".join(map(str, verdict.differences)), seen)


def shrink(script, still_fails):
    """Drop whole sessions and then single steps, from the end, for as long as the script still fails."""
    lines = script.splitlines(keepends=True)
    labels = sorted({line[:2] for line in lines if line[1:2] == ":"})
    for label in labels:
        fewer = [line for line in lines if not line.startswith(label)]
        if still_fails("".join(fewer)):
            lines = fewer
    size = None
    while size != len(lines):
        size = len(lines)
        for place in reversed([at for at, line in enumerate(lines) if line[:2] in labels]):
            fewer = lines[:place] + lines[place + 1 :]
            if still_fails("".join(fewer)):
                lines = fewer
    return "".join(lines)


def explain(database, script, failed):
    def same(candidate):
        again = trial(database, candidate, runs=2)
        return again.outcome == failed.outcome and (
            again.outcome in ("differs", "race") or again.report == failed.report
        )

    small = shrink(script, same)
    return f"{small}{trial(database, small, runs=1).report}"


def _seeds(text):
    start, colon, end = text.partition(":")
    return range(int(start), int(end)) if colon else [int(seed) for seed in text.split(",")]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.generators.campaign", description=__doc__.partition(":")[0])
    parser.add_argument("generator", choices=DIALECTS)
    parser.add_argument("--seeds", type=_seeds, default=range(200), help="FIRST:END, or a list with commas")
    parser.add_argument("--shrink", type=int, default=20, metavar="N", help="shrink and print the first N faults")
    parser.add_argument("--races", action="store_true", help="shrink and print excluded races too")
    arguments = parser.parse_args()
    generator = importlib.import_module(f"tests.generators.{arguments.generator}")
    outcomes, seen, shown = Counter(), Counter(), 0
    with real_server(DIALECTS[arguments.generator]) as dsn, scratch_database(dsn) as database:
        for seed in arguments.seeds:
            script = generator.script(seed)
            result = trial(database, script)
            outcomes[result.outcome] += 1
            seen += result.seen
            if result.outcome != "agrees":
                print(f"== seed {seed}: {result.outcome}", flush=True)
            if shown < arguments.shrink and (
                result.outcome in FAULTS or (arguments.races and result.outcome == "race")
            ):
                shown += 1
                print(explain(database, script, result), flush=True)
        print(f"{outcomes.total()} scripts on version {database.version}: {dict(outcomes.most_common())}")
    print(f"In them: {dict(seen.most_common())}")
    return int(any(outcomes[fault] for fault in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
