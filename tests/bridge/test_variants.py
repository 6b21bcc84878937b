import pytest

from lesson_engine.browser import variants

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 100);\n"
READ_TWICE = "A: SELECT v FROM t; B: UPDATE t SET v = 5; A: SELECT v FROM t; A: COMMIT;"


def differing(comparison):
    return [row["step"] for row in comparison["rows"] if row["differs"]]


@pytest.mark.parametrize(
    "begin",
    [
        "BEGIN;",
        "begin isolation level\nserializable;",
        "BEGIN; SET TRANSACTION ISOLATION LEVEL READ COMMITTED;",
        "SET default_transaction_isolation = 'repeatable read'; BEGIN;",
    ],
)
def test_each_column_runs_at_its_level_however_the_script_sets_one(begin):
    cells = variants.levels(f"{TABLE}A: {begin} {READ_TWICE}", "postgres")["rows"][-2]["cells"]
    assert ["<td>100</td>" in cell["html"] for cell in cells] == [False, True, True]


def test_mysql_has_four_levels_and_its_strictest_locks_what_it_reads():
    rows = variants.levels(f"{TABLE}A: BEGIN; {READ_TWICE}", "mysql")["rows"]
    assert [cell["wait"] for cell in rows[2]["cells"]] == ["", "", "", "waits for A"]


@pytest.mark.parametrize(
    ("begin", "steps"),
    [
        ("BEGIN;", [4]),
        ("BEGIN ISOLATION LEVEL READ COMMITTED;", []),
        ("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ; BEGIN;", []),
    ],
)
def test_the_databases_differ_by_their_default_level(begin, steps):
    comparison = variants.databases(f"{TABLE}A: {begin} {READ_TWICE}", "postgres")
    assert differing(comparison) == steps
    assert [column["refusal"] for column in comparison["columns"]] == [None, None]


def test_spelling_is_no_difference():
    script = f"{TABLE}A: SELECT v = 100 FROM t; INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (2, 2);"
    assert variants.databases(script, "postgres")["verdict"] == "No step differs."


def test_a_column_that_stops_is_not_called_equal():
    comparison = variants.databases("CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY); A: SELECT 1;", "mysql")
    assert comparison["verdict"] == "The script could not be compared to its end."
    assert [bool(column["refusal"]) for column in comparison["columns"]] == [True, False]


def test_the_level_is_set_before_a_pause_or_a_branch():
    script = """CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2);
A: \\pause lock 2
A: SELECT id FROM t ORDER BY id FOR UPDATE;
B: SELECT id FROM t ORDER BY id DESC FOR UPDATE;
A: \\resume
"""
    assert all("40P01" in cell["html"] for cell in variants.levels(script, "postgres")["rows"][0]["cells"])
