"""Compare many generated scripts with a real server: python -m tests.generators.campaign postgres --seeds 0:5000

A generator is a module of this package with `script(seed) -> str`, one statement to a line. The rule for races:

- A script agrees if any of up to `RUNS` runs on the server gives the model's answer at every step.
- If none does, it is excluded as a race only if every step that differs was still unfinished, or not yet sent, when
  one step woke two or more sessions. From that point a real server may run them in any order.
- Anything else is a difference, and is shrunk to the fewest lines that still show one.
"""

import argparse
import importlib
import io
import json
import multiprocessing
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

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


def _work(name, seeds, results):
    """Try seeds from the queue until it gives None, on a server of its own unless a running one is named."""
    generator = importlib.import_module(f"tests.generators.{name}")
    try:
        with real_server(DIALECTS[name]) as dsn, scratch_database(dsn) as database:
            for seed in iter(seeds.get, None):
                result = trial(database, generator.script(seed))
                results.put({"seed": seed, "version": database.version, **vars(result)})
    finally:
        results.put(None)


def trials(name, seeds, jobs):
    """Each seed's trial, as it ends. A script mostly waits for its server, so more jobs than cores still help."""
    waiting, results = multiprocessing.Queue(), multiprocessing.Queue()
    waiting.cancel_join_thread()
    for seed in [*seeds, *[None] * jobs]:
        waiting.put(seed)
    for _ in range(jobs):
        multiprocessing.Process(target=_work, args=(name, waiting, results)).start()
    for _ in range(jobs):
        yield from iter(results.get, None)


def _print_shrunk(name, results):
    generator = importlib.import_module(f"tests.generators.{name}")
    with real_server(DIALECTS[name]) as dsn, scratch_database(dsn) as database:
        for result in results:
            small = explain(database, generator.script(result["seed"]), Trial(result["outcome"], result["report"]))
            print(f"== seed {result['seed']}, shrunk\n{small}", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.generators.campaign", description=__doc__.partition(":")[0])
    parser.add_argument("generator", choices=DIALECTS)
    parser.add_argument("--seeds", type=_seeds, default=range(200), help="FIRST:END, or a list with commas")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="run N scripts at a time")
    parser.add_argument("--log", type=Path, help="add each result to this file, and skip the seeds that it has")
    parser.add_argument("--shrink", type=int, default=20, metavar="N", help="shrink and print the first N faults")
    parser.add_argument("--races", action="store_true", help="shrink and print excluded races too")
    arguments = parser.parse_args()
    with arguments.log.open("a+", buffering=1) if arguments.log else io.StringIO() as log:
        log.seek(0)
        done = {result["seed"]: result for result in map(json.loads, log)}
        left = [seed for seed in arguments.seeds if seed not in done]
        for result in trials(arguments.generator, left, min(arguments.jobs, len(left))):
            done[result["seed"]] = result
            print(json.dumps(result), file=log)
            if result["outcome"] != "agrees":
                print(f"== seed {result['seed']}: {result['outcome']}", flush=True)
    results = [done[seed] for seed in arguments.seeds if seed in done]
    outcomes = Counter(result["outcome"] for result in results)
    seen = sum((Counter(result["seen"]) for result in results), Counter())
    versions = ", ".join({result["version"] for result in results})
    print(f"{len(results)} scripts on version {versions}: {dict(outcomes.most_common())}")
    print(f"In them: {dict(seen.most_common())}", flush=True)
    shown = (*FAULTS, "race") if arguments.races else FAULTS
    if to_shrink := [result for result in results if result["outcome"] in shown][: arguments.shrink]:
        _print_shrunk(arguments.generator, to_shrink)
    return int(len(results) < len(arguments.seeds) or any(outcomes[fault] for fault in FAULTS))


if __name__ == "__main__":
    sys.exit(main())
