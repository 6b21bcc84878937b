"""Rank the contention lab's strategies in the simulation and with pgbench: python -m benchmarks.contention

Both run the same statements. Needs PostgreSQL 18 as the tests do, and pgbench beside it or on PATH.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
from itertools import combinations
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

from lesson_engine.explore.contention.figures import simulate
from lesson_engine.explore.contention.simulation import Settings
from lesson_engine.explore.contention.strategies import STRATEGIES, WORK, schema
from lesson_engine.verify.command import scratch_database
from tests.servers import real_server

CASES = {"cold": Settings(hot_rows=1000), "hot": Settings(hot_rows=2), "two-rows": Settings(hot_rows=4, rows_each=2)}
SECONDS = {1: 5, 2: 120}
"""Of pgbench for each figure, by the rows in a transaction. Deadlocks come a second at a time, so they need long."""
JOBS = 50_000
TIE = 1.15
"""Two throughputs within this factor of each other are a tie."""


def pgbench_script(strategy, settings):
    """pgbench cannot loop, so an UPDATE that finds a newer version is retried as a failure of its own making."""
    rows, work = settings.hot_rows, int(settings.hold_ms * 1000)
    lines = [f"\\set id random(1, {rows})", "\\set id1 :id", f"\\set id2 (:id + random(0, {rows - 2})) % {rows} + 1"]
    for statement in strategy.program(settings.rows_each):
        if statement == WORK:
            lines += [f"\\set work random({work // 2}, {work * 3 // 2})", "\\sleep :work us"]
        elif "AND version" in statement:
            lines.append(f"WITH u AS ({statement} RETURNING 1) SELECT conflict() WHERE NOT EXISTS (SELECT FROM u);")
        else:
            lines.append(statement + (" \\gset" if statement.startswith("SELECT") else ";"))
    return "\n".join(lines) + "\n"


def measure(dsn, strategy, settings):
    """Commits that were not lost, each second, and retries for each commit."""
    seconds = SECONDS[settings.rows_each]
    program = shutil.which("pgbench", path=os.environ.get("POSTGRES_BIN")) or "pgbench"
    with scratch_database(dsn) as database, tempfile.TemporaryDirectory() as folder:
        database.begin("")
        scratch = make_conninfo(dsn, dbname=database.name, options="-c synchronous_commit=off")
        script = Path(folder, "script.sql")
        script.write_text(pgbench_script(strategy, settings))
        with psycopg.connect(scratch, autocommit=True) as connection:
            connection.execute(schema(strategy.queue, JOBS if strategy.queue else settings.hot_rows))
            connection.execute(
                "CREATE FUNCTION conflict() RETURNS void LANGUAGE plpgsql AS 'BEGIN RAISE serialization_failure; END'"
            )
            options = ["-n", f"--client={settings.workers}", f"--time={seconds}", "--max-tries=0", f"--file={script}"]
            report = subprocess.run([program, *options, scratch], capture_output=True, text=True, check=True).stdout
            commits = int(re.search(r"actually processed: (\d+)", report)[1])
            sold = "SELECT sum(sold) FROM items"
            kept = commits if strategy.queue else connection.execute(sold).fetchone()[0] / settings.rows_each
    return kept / seconds, int(re.search(r"total number of retries: (\d+)", report)[1]) / commits


def order(first, second):
    return (first > second * TIE) - (second > first * TIE)


def compare(dsn, settings):
    print(f"\n{settings}\n")
    print("| Strategy | Simulated, a second | Its spread | pgbench, a second | Simulated retries | pgbench retries |")
    print("|---|--:|--:|--:|--:|--:|")
    model, real = {}, {}
    for name, strategy in STRATEGIES.items():
        if strategy.queue and settings.rows_each > 1:
            continue
        figures = simulate(name, settings)
        model[name], spread = (
            figures.throughput.value,
            f"{figures.throughput.low:,.0f} to {figures.throughput.high:,.0f}",
        )
        real[name], retries = measure(dsn, strategy, settings)
        throughputs = f"{model[name]:,.0f} | {spread} | {real[name]:,.0f}"
        print(f"| {strategy.label} | {throughputs} | {figures.retries.value:.2f} | {retries:.2f} |", flush=True)
    pairs = list(combinations(model, 2))
    apart = [(a, b) for a, b in pairs if order(model[a], model[b]) != order(real[a], real[b])]
    print(f"\nRanked alike: {len(pairs) - len(apart)} of {len(pairs)} pairs. Otherwise: {apart or 'none'}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition(":")[0])
    parser.add_argument("--case", choices=CASES, action="append", help="default: all")
    with real_server("postgres") as dsn:
        for case in parser.parse_args().case or CASES:
            compare(dsn, CASES[case])


if __name__ == "__main__":
    main()
