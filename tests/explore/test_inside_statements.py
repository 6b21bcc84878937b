"""Places inside one statement at which a real server lets another session in."""

import pytest

from lesson_engine import explore_script, run_script
from lesson_engine.report.verdict import coverage
from tests.explore.brute_force import compare, replays

USERS = "CREATE TABLE u (id int PRIMARY KEY, email text UNIQUE);"
TWO_USERS = f"{USERS} INSERT INTO u VALUES (1, 'x'), (2, 'y');"
TABLES = "CREATE TABLE a (id int); CREATE TABLE b (id int); CREATE TABLE c (id int); INSERT INTO a VALUES (1);"
RANGES = "CREATE TABLE t (r int4range, EXCLUDE USING gist (r WITH &&){});"
BOOK = "INSERT INTO t VALUES (int4range(1, 5))"
SIGN_UP = "INSERT INTO u VALUES (1, 'x') ON CONFLICT"
JOIN = "SELECT * FROM b, a"

ERRORS = {
    "a second unique index": (USERS, f"{SIGN_UP} (id) DO NOTHING", None, {"23505"}),
    "every index an arbiter": (USERS, f"{SIGN_UP} DO NOTHING", None, set()),
    "swapped keys": (
        TWO_USERS,
        "UPDATE u SET email = 'y' WHERE id = 1",
        "UPDATE u SET email = 'x' WHERE id = 2",
        {"23505", "40P01"},
    ),
    "two deferred keys": (
        "CREATE TABLE t (a int UNIQUE DEFERRABLE, b int UNIQUE DEFERRABLE);",
        "INSERT INTO t VALUES (1, 1)",
        None,
        {"23505", "40P01"},
    ),
    "exclusion": (RANGES.format(""), BOOK, None, {"23P01", "40P01"}),
    "deferred exclusion": (RANGES.format(" DEFERRABLE"), BOOK, None, {"23P01", "40P01"}),
    "exclusion as arbiter": (RANGES.format(""), f"{BOOK} ON CONFLICT DO NOTHING", BOOK, {"23P01"}),
    "tables in opposite orders": (TABLES, JOIN, "TRUNCATE a, b", {"40P01"}),
    "tables in one order": (TABLES, JOIN, "TRUNCATE b, a", set()),
    "if not exists": ("", "CREATE TABLE IF NOT EXISTS z (id int)", None, {"23505"}),
    "or replace": (
        "CREATE FUNCTION f() RETURNS int RETURN 1;",
        "CREATE OR REPLACE FUNCTION f() RETURNS int RETURN 2",
        None,
        {"XX000"},
    ),
    "lock_timeout": (TABLES, "DELETE FROM a", "SET lock_timeout = 1; DELETE FROM a", {"55P03"}),
}


def outcomes(text, dialect="postgres"):
    assert compare(text, dialect, "row", 0, budget=5_000)
    return explore_script(text, dialect, grain="row").outcomes


def codes(found):
    return {step.error.code for outcome in found for step in outcome.steps if step.error}


@pytest.mark.parametrize(("setup", "first", "second", "expected"), ERRORS.values(), ids=ERRORS)
def test_errors_of_two_single_statements(setup, first, second, expected):
    assert codes(outcomes(f"{setup}\nA: {first};\nB: {second or first};")) == expected


@pytest.mark.parametrize(
    ("setup", "reads", "other", "rows"),
    [
        (
            TWO_USERS,
            "WITH new AS (INSERT INTO u VALUES (3, 'x') ON CONFLICT (email) DO NOTHING RETURNING id) "
            "SELECT id FROM new UNION ALL SELECT id FROM u WHERE email = 'x'",
            "DELETE FROM u WHERE id = 1",
            (("3",), ("1",)),
        ),
        (TABLES, "BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE a; COMMIT", "ALTER TABLE a ALTER id TYPE bigint", ()),
        ("CREATE SEQUENCE s;", "SELECT nextval('s'), nextval('s')", "SELECT nextval('s')", (("1", "3"),)),
    ],
    ids=["snapshot, then key", "snapshot, then table lock", "sequence"],
)
def test_rows_that_no_order_of_whole_statements_gives(setup, reads, other, rows):
    text = f"{setup}\nA: {reads};\nB: {other};"
    assert any(step.rows == rows for outcome in outcomes(text) for step in outcome.steps)
    assert not any(step.rows == rows for outcome in explore_script(text).outcomes for step in outcome.steps)


@pytest.mark.parametrize(("before", "expected"), [("", set()), ("BEGIN; SELECT * FROM c;", {"1213"})])
def test_mysql_retries_a_deadlock_of_metadata_locks_if_the_victim_had_none_before(before, expected):
    text = f"{TABLES}\nA: {before} {JOIN}; COMMIT;\nB: LOCK TABLES a WRITE, b WRITE; UNLOCK TABLES;"
    assert codes(outcomes(text, "mysql")) == expected


@pytest.mark.parametrize(
    ("setting", "step"), [("innodb_lock_wait_timeout", "DELETE FROM a"), ("lock_wait_timeout", "TRUNCATE a")]
)
def test_a_timeout_on_mysql_can_meet_the_last_lock_of_an_autocommit(setting, step):
    table = "CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1);"
    assert codes(outcomes(f"{table}\nA: DELETE FROM a;\nB: SET {setting} = 1; {step};", "mysql")) == {"1205"}


DOCTORS = "CREATE TABLE d (id int PRIMARY KEY, n int); INSERT INTO d VALUES (1, 1), (2, 1);"
NOBODY = "(SELECT sum(n) FROM d) = 0"
GUARD = f"""CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN IF {NOBODY} THEN RAISE 'nobody'; END IF; RETURN NULL; END $$;
            CREATE CONSTRAINT TRIGGER g AFTER UPDATE ON d {{}} FOR EACH ROW EXECUTE FUNCTION f();"""
LEAVE = "UPDATE d SET n = 0 WHERE id = {}"
BODY = f"{LEAVE.format('i')}; SELECT sum(n) INTO i FROM d; IF i = 0 THEN ROLLBACK; ELSE COMMIT; END IF;"
READ_COMMITTED = "SET GLOBAL transaction_isolation = 'READ-COMMITTED';"
GUARDS = {
    "after trigger": ("postgres", GUARD.format(""), LEAVE),
    "deferred trigger": ("postgres", GUARD.format("INITIALLY DEFERRED"), f"BEGIN; {LEAVE}; COMMIT"),
    "procedure": ("postgres", f"CREATE PROCEDURE p(i int) LANGUAGE plpgsql AS $$ BEGIN {BODY} END $$;", "CALL p({})"),
    "mysql procedure": (
        "mysql",
        f"\nDELIMITER //\nCREATE PROCEDURE p(i int) BEGIN START TRANSACTION; {BODY} END//\nDELIMITER ;",
        "CALL p({})",
    ),
}


@pytest.mark.parametrize(("dialect", "guard", "leaves"), GUARDS.values(), ids=GUARDS)
def test_two_guards_can_both_pass_before_either_commits(dialect, guard, leaves):
    text = f"{DOCTORS} {guard}\nA: {leaves.format(1)};\nB: {leaves.format(2)};\nCheck: SELECT NOT {NOBODY};"
    found = explore_script(text, dialect, grain="row")
    assert found.failed
    replays(found, dialect)
    assert not explore_script(text, dialect).failed


def test_mysql_reads_a_subquery_after_its_last_lock_at_read_committed():
    text = f"""{DOCTORS} CREATE TABLE e (id int PRIMARY KEY, n int); INSERT INTO e VALUES (1, 1); {READ_COMMITTED}
               A: UPDATE d SET n = 1 + (SELECT n FROM e WHERE id = 1) WHERE id = 1;
               B: UPDATE e SET n = 1 + (SELECT n FROM d WHERE id = 1) WHERE id = 1;
               Check: SELECT d.n <> e.n FROM d JOIN e USING (id);"""
    assert any(outcome.failed for outcome in outcomes(text, "mysql"))


def test_other_places_do_not_count_as_row_locks():
    text = f"{RANGES.format('')}\nA: \\pause lock 2\nA: {BOOK}, (int4range(7, 9));\nB: {BOOK};\nA: \\resume"
    first, second = run_script(text).steps
    assert (first.error, second.error.code) == (None, "23P01")


@pytest.mark.parametrize(
    ("step", "left_out"),
    [
        ("TRUNCATE a", "inside DDL"),
        ("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; SELECT * FROM a", "READ UNCOMMITTED"),
        ("SELECT * FROM a", None),
    ],
)
def test_the_verdict_names_what_row_grain_does_not_divide(step, left_out):
    said = coverage(explore_script(f"{TABLES}\nA: {step};\nB: DELETE FROM a;", "mysql", grain="row"))
    assert left_out in said if left_out else "Not tried" not in said
