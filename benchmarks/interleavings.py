"""The engine beside PostgreSQL's isolationtester, whole process against whole process.

    uv run python -m benchmarks.interleavings spec       560 permutations of one .spec, on both
    uv run python -m benchmarks.interleavings explore    three sessions of four steps: a search against all 34,650
    uv run python -m benchmarks.interleavings reach      how far the search gets with four and five sessions
    uv run python -m benchmarks.interleavings rows       three sessions on three rows at row grain, on both databases
    uv run python -m benchmarks.interleavings savings    states and seconds with every reduction, and with none

The server is found as for the tests (tests/servers.py). No step of the timed scripts waits, which favours
isolationtester: it spends 10 ms on each wait that it sees, and cannot skip an order that a wait makes impossible.
"""

import argparse
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

from lesson_engine import explore_script
from lesson_engine.dialects import DIALECTS, Dialect
from lesson_engine.explore.outcomes import DEFAULT_BUDGET, Grain
from lesson_engine.explore.search import Search
from lesson_engine.explore.world import Rules
from lesson_engine.script.reader import read_script
from tests.servers import NoServer, real_server

ENGINE = str(Path(sysconfig.get_path("scripts"), "lesson-engine"))
TESTER_IN_PREFIX = "lib/pgxs/src/test/isolation/isolationtester"
Sessions = dict[str, list[str]]


def setup(accounts: int) -> str:
    rows = ", ".join(f"({number}, 100)" for number in range(1, accounts + 1))
    return f"CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL); INSERT INTO accounts VALUES {rows};"


def withdrawals(count: int, level: str) -> Sessions:
    """Write skew: each session overdraws its own account if the sum of them all allows it."""
    return {
        name: [
            f"BEGIN ISOLATION LEVEL {level};",
            "SELECT sum(balance) FROM accounts;",
            f"UPDATE accounts SET balance = balance - 150 WHERE id = {number} "
            "AND (SELECT sum(balance) FROM accounts) >= 150;",
            "COMMIT;",
        ]
        for number, name in enumerate("ABCDE"[:count], 1)
    }


def transfers(count: int) -> Sessions:
    """A ring of transfers, in which sessions wait for each other and can deadlock."""
    return {
        name: [
            "BEGIN;",
            f"UPDATE accounts SET balance = balance - 10 WHERE id = {number};",
            f"UPDATE accounts SET balance = balance + 10 WHERE id = {number % count + 1};",
            "COMMIT;",
        ]
        for number, name in enumerate("ABCDE"[:count], 1)
    }


def as_spec(sessions: Sessions) -> str:
    lines = [f"setup {{ {setup(len(sessions))} }}", "teardown { DROP TABLE accounts; }"]
    for name, steps in sessions.items():
        lines += [f"session {name}", *(f"step {name}{number} {{ {sql} }}" for number, sql in enumerate(steps, 1))]
    return "\n".join(lines) + "\n"


def as_script(sessions: Sessions) -> str:
    lines = (f"{name}: {sql}" for name, steps in sessions.items() for sql in steps)
    return "\n".join([setup(len(sessions)), *lines]) + "\n"


def timed(command: list[str], given: str = "") -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, input=given, capture_output=True, text=True)
    if done.returncode not in (0, 3) or (done.returncode and "explore" not in command):
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return time.perf_counter() - start, done.stdout


def median_of(runs: int, command: list[str], given: str = "") -> tuple[float, str]:
    results = [timed(command, given) for _ in range(runs)]
    return statistics.median(seconds for seconds, _ in results), results[0][1]


def on_isolationtester(spec: str, runs: int) -> tuple[float, str]:
    postgres = shutil.which("postgres", path=os.environ.get("POSTGRES_BIN"))
    beside_server = str(Path(postgres).resolve().parents[1] / TESTER_IN_PREFIX) if postgres else ""
    tester = shutil.which("isolationtester") or shutil.which(beside_server)
    if not tester:
        raise NoServer("isolationtester was not found: put it on PATH, or set POSTGRES_BIN")
    database = f"lesson_benchmark_{os.getpid()}"
    with real_server("postgres") as dsn, psycopg.connect(dsn, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {database}")
        try:
            return median_of(runs, [tester, make_conninfo(dsn, dbname=database)], spec)
        finally:
            connection.execute(f"DROP DATABASE {database} WITH (FORCE)")


def compare(what: str, ours: float, theirs: float) -> None:
    print(f"{what}: lesson-engine {ours:.2f} s, isolationtester {theirs:.2f} s, {theirs / ours:.1f} times as fast")


def spec_benchmark() -> None:
    sessions = withdrawals(3, "SERIALIZABLE")
    for name, joined in (("A", 2), ("B", 2), ("C", 3)):
        sessions[name][:joined] = [" ".join(sessions[name][:joined])]
    spec = as_spec(sessions)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "withdrawals.spec")
        path.write_text(spec, encoding="utf-8")
        ours, printed = median_of(5, [ENGINE, "run", str(path)])
    theirs, expected = on_isolationtester(spec, 5)
    if printed != expected:
        sys.exit("The two outputs differ.")
    compare(f"{printed.count('starting permutation')} permutations, the same output, median of 5", ours, theirs)


def distinct_outcomes(output: str) -> int:
    """In isolationtester's output: the permutations that differ in what some step printed."""
    permutations = output.split("\nstarting permutation:")[1:]
    return len({frozenset(step.strip() for step in re.split("\nstep ", text)[1:]) for text in permutations})


def explore_benchmark() -> None:
    sessions = withdrawals(3, "REPEATABLE READ")
    ours, printed = median_of(5, [ENGINE, "explore", "--json", "-"], as_script(sessions))
    found = json.loads(printed)
    theirs, expected = on_isolationtester(as_spec(sessions), 1)
    if not found["complete"] or len(found["outcomes"]) != distinct_outcomes(expected):
        sys.exit(f"The search found {len(found['outcomes'])} outcomes, the server {distinct_outcomes(expected)}.")
    compare(f"{found['orders']:,} orders, {len(found['outcomes'])} outcomes on both", ours, theirs)


def reach_benchmark() -> None:
    for count in (3, 4, 5):
        workloads = {
            "write skew, REPEATABLE READ": withdrawals(count, "REPEATABLE READ"),
            "write skew, SERIALIZABLE": withdrawals(count, "SERIALIZABLE"),
            "a ring of transfers": transfers(count),
        }
        print(f"{count} sessions of 4 steps, at most {math.factorial(4 * count) // 24**count:,} orders")
        for name, sessions in workloads.items():
            start = time.process_time()
            found = explore_script(as_script(sessions))
            seconds, ending = time.process_time() - start, "complete" if found.complete else "out of budget"
            counts = f"{found.states:,} states, {found.spent:,} spent, {found.orders:,} orders"
            counts += f", {len(found.outcomes):,} outcomes"
            print(f"  {name}: {ending} after {seconds:.1f} s, {counts}", flush=True)


def rows_benchmark() -> None:
    def update(row: int) -> str:
        return f"UPDATE accounts SET balance = balance + 1 WHERE id = {row % 3 + 1};"

    def staggered(start: list[str], end: list[str]) -> Sessions:
        return {name: [*start, *map(update, range(at, at + 3)), *end] for at, name in enumerate("ABC")}

    workloads = {
        "one UPDATE of all three": {name: ["UPDATE accounts SET balance = balance + 1;"] for name in "ABC"},
        "three UPDATEs in a transaction": staggered(["BEGIN;"], ["COMMIT;"]),
        "three UPDATEs in autocommit": staggered([], []),
    }
    for name, sessions in workloads.items():
        for dialect in DIALECTS:
            start = time.process_time()
            found = explore_script(as_script(sessions), dialect, grain="row")
            seconds, ending = time.process_time() - start, "complete" if found.complete else "out of budget"
            counts = f"{found.states:,} states, {found.spent:,} spent, {found.orders:,} orders"
            print(f"{name}, {dialect}: {ending} after {seconds:.1f} s, {counts}", flush=True)


def savings_benchmark() -> None:
    """In this process, by CPU time. The peer is the same search with its reductions off."""
    untouched = "".join(
        f"CREATE TABLE t{number} (id serial PRIMARY KEY); INSERT INTO t{number} SELECT FROM generate_series(1, 50);"
        for number in range(300)
    )
    ring = as_script(transfers(3))
    sweeps = as_script({name: ["UPDATE accounts SET balance = balance + 1;"] for name in "ABC"})
    workloads: list[tuple[str, str, Dialect, Grain, str]] = [
        ("a ring of three", ring, "postgres", "statement", ""),
        ("the same beside 300 untouched tables", ring, "postgres", "statement", untouched),
        ("a ring of three on MySQL", ring, "mysql", "statement", ""),
        ("a ring of three at row grain", ring, "postgres", "row", ""),
        ("three sessions on three rows at row grain", sweeps, "postgres", "row", ""),
    ]
    for name, text, dialect, grain, schema in workloads:
        rules = Rules.of(read_script(text, dialect, schema=schema), grain, 0)
        Search(rules, 10, None).run()  # Imports the dialect, and loads the schema.
        print(name)
        for reduces in (True, False):
            start = time.process_time()
            found = Search(rules, DEFAULT_BUDGET, None, reduces=reduces).run()
            ending = "complete" if found.complete else "out of budget"
            counts = f"{found.states:,} states, {found.orders:,} orders, {ending}"
            print(
                f"  {'reduced' if reduces else 'every order'}: {time.process_time() - start:.2f} s, {counts}",
                flush=True,
            )


BENCHMARKS = {
    "savings": savings_benchmark,
    "spec": spec_benchmark,
    "explore": explore_benchmark,
    "reach": reach_benchmark,
    "rows": rows_benchmark,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=BENCHMARKS)
    try:
        BENCHMARKS[parser.parse_args().benchmark]()
    except NoServer as reason:
        sys.exit(str(reason))
