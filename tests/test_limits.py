"""Past a limit, a script is refused in bounded memory. Below it, ten times the job is about ten times the work.

`python -m benchmarks.limits` runs the same scripts against the real limits, and says how long each refusal takes.
"""

import json
import tracemalloc

import pytest

from lesson_engine import dialects, explore_script, limits, run_script
from lesson_engine.model.server import Options
from lesson_engine.report.json import transcript_json
from lesson_engine.script import play
from lesson_engine.script.reader import read_script
from tests.too_much import TOO_MUCH, numbers, rows, wide


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(limits, "WORK", limits.WORK // 100)
    monkeypatch.setattr(limits, "STEPS", limits.STEPS // 10)
    monkeypatch.setattr(limits, "MEMORY", limits.MEMORY // 100)


@pytest.mark.parametrize(("dialect", "kind"), TOO_MUCH)
def test_too_much_is_refused(dialect, kind, low_limits):
    message = run_script(TOO_MUCH[dialect, kind](), dialect).refused.message
    assert "limit" in message or "more than" in message


def test_a_search_is_held_to_the_same_limits(low_limits):
    assert "MB, which is the limit" in explore_script(rows(100) + KEPT["locks"] * 10).refused.message


def test_the_rows_of_a_schema_count_toward_the_memory_of_a_run(low_limits):
    half = "CREATE TABLE {} AS SELECT generate_series(1, 4000);"
    assert not run_script(half.format("b")).refused
    assert "MB, which is the limit" in run_script(half.format("b"), schema=half.format("a")).refused.message


KEPT = {
    "wide rows": wide(200) + "INSERT INTO w (c0) SELECT n FROM t;",
    "indexes": "CREATE TABLE u (n int);"
    + numbers(5, "CREATE INDEX i{} ON u (n);", "")
    + "INSERT INTO u SELECT n FROM t;",
    "results": "A: SELECT n FROM t;\n" * 10,
    "long values": "A: SELECT repeat('é', 50000);\n" * 10,
    "locks": "A: SELECT n FROM t FOR UPDATE;\n" * 5,
    "writes": "A: UPDATE t SET n = n + 1000;\n" * 3,
}


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
@pytest.mark.parametrize("kind", KEPT)
def test_the_prices_cover_what_a_run_and_its_report_really_take(dialect, kind):
    script = read_script(rows(100) + KEPT[kind], dialect)
    transcript_json(play(script, dialects.start(dialect, Options())))  # Imports and parses.
    server = dialects.start(dialect, Options())
    tracemalloc.start()
    try:
        transcript = play(script, server)
        json.dumps(transcript_json(transcript))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert not transcript.refused and not any(step.error for step in transcript.steps)
    assert peak < 1.5 * server.kept


def table(rows):
    values = ", ".join(f"({row}, 0)" for row in range(rows))
    return f"CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES {values};\n"


def each(size, template):
    return "".join(template.format(row) for row in range(size))


JOBS = {
    "lookups by key": lambda size: table(size) + each(size, "A: SELECT n FROM t WHERE id = {};\n"),
    "updates of one row": lambda size: table(1) + "A: UPDATE t SET n = n + 1 WHERE id = 0;\n" * size,
    "updates of one row in one transaction": lambda size: (
        table(1) + "A: BEGIN;\n" + "A: UPDATE t SET n = n + 1 WHERE id = 0;\n" * size
    ),
    "updates of one row under an old snapshot": lambda size: (
        table(1)
        + "B: SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN; SELECT * FROM t;\n"
        + "A: UPDATE t SET n = n + 1 WHERE id = 0;\n" * size
    ),
    "updates of one row by a scan": lambda size: table(1) + "A: UPDATE t SET n = n + 1;\n" * size,
    "conditions on each row": lambda size: (
        table(60) + f"A: SELECT 1 FROM t WHERE {numbers(2 * size, 'n < -{}', ' OR ')};"
    ),
    "columns of a result": lambda size: table(60) + f"A: SELECT {numbers(size)} FROM t;",
    "a join by key": lambda size: table(size) + "A: SELECT count(*) FROM t a JOIN t b ON b.id = a.id;",
    "a join by no key": lambda size: table(size) + "A: SELECT count(*) FROM t a JOIN t b ON b.id + 1 = a.id + 1;",
    "a subquery in IN": lambda size: table(size) + "A: SELECT count(*) FROM t WHERE id IN (SELECT id + n FROM t);",
    "foreign key checks": lambda size: (
        table(size) + "CREATE TABLE c (t int REFERENCES t (id));\nA: INSERT INTO c SELECT id FROM t;"
    ),
    "draining a queue": lambda size: (
        table(size)
        + "A: DELETE FROM t WHERE id = (SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED);\n" * size
    ),
}


def work(text):
    server = dialects.start("postgres", Options())
    transcript = play(read_script(text, "postgres"), server)
    assert not transcript.refused and not any(step.error for step in transcript.steps)
    return server.work


@pytest.mark.parametrize("job", JOBS)
def test_ten_times_the_job_is_about_ten_times_the_work(job):
    small, large = work(JOBS[job](30)), work(JOBS[job](300))
    assert 5 * small < large < 13 * small
