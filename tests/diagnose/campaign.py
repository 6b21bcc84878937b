"""Diagnose fresh deadlocks: python -m tests.diagnose.campaign postgres --count 50

Each generated script that has exactly one deadlock in the model is run on a real server. The server's own report is
then diagnosed with the schema and the statement log, with the schema, and alone.

- A script is `verified` if the real server agrees with the model at every step of it. One with \\\\pause cannot be.
- A guess is `true` if each lock of its cycle was taken in the same way as in the script that provoked the deadlock: by
  the same cause, and by the waiting statement itself or by an earlier one.
"""

import argparse
import importlib
from collections import Counter
from itertools import count

from lesson_engine.diagnose.diagnosis import diagnose
from lesson_engine.diagnose.plan import cycle_of
from lesson_engine.model.events import DeadlockFound
from lesson_engine.script import run_script
from lesson_engine.verify.command import compare, scratch_database
from tests.diagnose.provoking import provoke
from tests.generators.campaign import DIALECTS
from tests.servers import real_server


def ways_of_holding(run):
    cycle = cycle_of(run)
    waiting = {wait.edge.step for wait in cycle}
    return sorted((wait.holders[0].cause, wait.holders[0].step in waiting) for wait in cycle if wait.holders)


def judge(database, found, truth):
    if not found.script:
        return ["no script"]
    run = run_script(found.script, found.dialect)
    marks = ["script", "fix" if found.fixes else "no fix"]
    if "\\pause" in found.script:
        marks.append("needs \\pause")
    else:
        marks.append("not verified" if compare(database, run).differences else "verified")
    if found.guesses:
        marks.append("guess true" if ways_of_holding(run) == ways_of_holding(truth) else "guess false")
    return marks


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.diagnose.campaign")
    parser.add_argument("generator", choices=DIALECTS)
    parser.add_argument("--count", type=int, default=50, help="how many deadlocks")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    generator, dialect = (
        importlib.import_module(f"tests.generators.{arguments.generator}"),
        DIALECTS[arguments.generator],
    )
    totals = {given: Counter() for given in ("schema and log", "schema", "report alone")}
    provoked = 0
    with real_server(dialect) as dsn, scratch_database(dsn) as database:
        for seed in count(arguments.first):
            script = generator.script(seed)
            truth = run_script(script, dialect)
            if sum(isinstance(event, DeadlockFound) for event in truth.timeline) != 1 or truth.refused:
                continue
            if not (incident := provoke(dsn, database, script)):
                continue
            inputs = [([incident.log], incident.schema), ([], incident.schema), ([], "")]
            for given, (logs, schema) in zip(totals, inputs, strict=True):
                marks = judge(database, diagnose(incident.report, logs, schema), truth)
                totals[given].update(marks)
                print(f"seed {seed}, {given}: {', '.join(marks)}", flush=True)
            if (provoked := provoked + 1) == arguments.count:
                break
    for given, total in totals.items():
        print(f"Of {provoked}, with the {given}: {dict(sorted(total.items()))}")


if __name__ == "__main__":
    main()
