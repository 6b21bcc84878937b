"""An explanation names the other session, the row by its key, both modes and the step that took the lock."""

import pytest

from lesson_engine.report.explain import explain
from lesson_engine.report.story import story
from lesson_engine.script import run_script

SEATS = "CREATE TABLE seats (id int PRIMARY KEY, n int); INSERT INTO seats VALUES (1, 0), (2, 0), (9, 0);\n"
HELD = SEATS + "A: BEGIN; UPDATE seats SET n = 1 WHERE id = 1;\n"
TOOK = "A's UPDATE in step 2 took FOR NO KEY UPDATE on seats id=1"
CROSSED = (
    HELD + "B: BEGIN; UPDATE seats SET n = 2 WHERE id = 2;"
    "A: UPDATE seats SET n = 1 WHERE id = 2; B: UPDATE seats SET n = 2 WHERE id = 1;"
)

CASES = {
    "wait": (HELD + "B: DELETE FROM seats WHERE id = 1;", 3, [TOOK, "B needs FOR UPDATE", "waits", "script is over"]),
    "skip": (
        HELD + "B: SELECT id FROM seats ORDER BY id FOR SHARE SKIP LOCKED;",
        3,
        [TOOK, "FOR SHARE", "skips the row"],
    ),
    "second in line": (HELD + "B: DELETE FROM seats; C: DELETE FROM seats;", 4, [TOOK, "It queues behind B"]),
    "nowait": (HELD + "B: SELECT id FROM seats WHERE id = 1 FOR UPDATE NOWAIT;", 3, [TOOK, "NOWAIT fails"]),
    "timeout": (
        HELD + "B: SET lock_timeout = '2s'; DELETE FROM seats WHERE id = 1;",
        4,
        [TOOK, "B's lock_timeout ran out before A gave up seats id=1"],
    ),
    "dropped": (
        HELD + "B: DELETE FROM seats WHERE id = 1 AND n = 0; A: COMMIT;",
        3,
        ["A's UPDATE in step 2 changed seats id=1", "no longer matches"],
    ),
    "stale subquery": (
        HELD + "B: UPDATE seats SET n = 2 WHERE id = (SELECT min(id) FROM seats WHERE n = 0); A: COMMIT;",
        3,
        ["It still matches", "other read of seats still answers from the snapshot"],
    ),
    "joined": (
        HELD + "B: SELECT 1 FROM seats a JOIN seats b USING (n) WHERE a.id = 1 AND b.id = 2 FOR UPDATE OF a; A: END;",
        3,
        ["first joined to", "no other partner"],
    ),
    "merge": (
        HELD + "B: MERGE INTO seats USING (VALUES (0)) AS v (m) ON id = 1 AND n = m "
        "WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (5, 5); A: COMMIT;",
        3,
        ["goes on to its WHEN NOT MATCHED"],
    ),
    "duplicate with no wait": (
        SEATS + "A: INSERT INTO seats VALUES (3, 0); B: INSERT INTO seats VALUES (3, 0);",
        2,
        ["A's INSERT in step 1 wrote a row that conflicts with seats id=3"],
    ),
    "upgrade": (
        SEATS + "A: BEGIN; TABLE seats; B: BEGIN; TABLE seats; A: LOCK seats; B: LOCK seats;",
        6,
        ["with no timer", "asks second"],
    ),
    "cycle through a queue": (
        HELD + "B: BEGIN; DELETE FROM seats WHERE id = 2; C: BEGIN; DELETE FROM seats WHERE id = 1;"
        "B: DELETE FROM seats WHERE id = 1; A: DELETE FROM seats WHERE id = 2;",
        8,
        ["B needs FOR UPDATE on seats id=1, and is behind C in the queue"],
    ),
    "old snapshot": (
        SEATS + "A: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1; B: CREATE INDEX CONCURRENTLY ON seats (n);",
        3,
        ["A's SELECT in step 2 took a snapshot"],
    ),
    "foreign key": (
        SEATS + "CREATE TABLE tickets (seat int REFERENCES seats);\n"
        "A: BEGIN; INSERT INTO tickets VALUES (1); B: DELETE FROM seats WHERE id = 1;",
        3,
        ["A's INSERT in step 2 took FOR KEY SHARE on seats id=1, for the foreign key"],
    ),
    "unique": (
        SEATS + "A: BEGIN; INSERT INTO seats VALUES (3, 0); B: INSERT INTO seats VALUES (3, 0);",
        3,
        ["A's INSERT in step 2 wrote seats id=3", "depends on how A ends"],
    ),
    "queue": (
        HELD + "B: ALTER TABLE seats ADD note text; C: SELECT * FROM seats;",
        4,
        ["B's ALTER TABLE in step 3 is ahead in the queue", "ACCESS EXCLUSIVE on table seats", "C needs ACCESS SHARE"],
    ),
    "deadlock": (CROSSED, 6, ["A's UPDATE in step 2", "B's UPDATE in step 4", "id=1", "id=2", "B closed the cycle"]),
    "concurrent update": (
        HELD + "B: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM seats; A: COMMIT;"
        "B: DELETE FROM seats WHERE id = 1;",
        6,
        ["A's UPDATE in step 2 changed seats id=1", "snapshot in step 4"],
    ),
    "pivot": (
        SEATS + "A: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(n) FROM seats;"
        "B: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT sum(n) FROM seats;"
        "A: UPDATE seats SET n = 1 WHERE id = 1; B: UPDATE seats SET n = 1 WHERE id = 2; A: COMMIT; B: COMMIT;",
        8,
        ["A's SELECT in step 2 read", "B's SELECT in step 4 read", "step 5 wrote to seats id=1", "B the pivot"],
    ),
}
HEAVIER_CLOSES = CROSSED.replace("B: BEGIN;", "B: BEGIN; DELETE FROM seats WHERE id = 9;")
MYSQL_CASES = {
    "another is the victim": (HEAVIER_CLOSES, 7, ["closes a cycle", "picks A as the victim"]),
    "a join that no key pins": (
        SEATS + "CREATE TABLE tickets (id int PRIMARY KEY, seat int); INSERT INTO tickets VALUES (1, 1), (2, 9);\n"
        "A: SELECT * FROM tickets LEFT JOIN seats ON seats.id = seat FOR UPDATE;",
        1,
        ["only the model's estimate"],
    ),
    "named locks": (
        "A: DO GET_LOCK('a', 9); B: BEGIN; DO GET_LOCK('b', 9); A: DO GET_LOCK('b', 9); B: DO GET_LOCK('a', 9);",
        5,
        ["fails B's statement", "keeps its locks"],
    ),
    "timeout": (
        HELD + "B: SET innodb_lock_wait_timeout = 1; BEGIN; DELETE FROM seats;",
        5,
        ["ran out before A gave up seats id=1", "transaction stays open"],
    ),
    "duplicate with no wait": (SEATS + "A: INSERT INTO seats VALUES (1, 0);", 1, ["The set-up wrote", "seats id=1"]),
    "gap": (
        SEATS + "A: BEGIN; SELECT * FROM seats WHERE id = 5 FOR UPDATE; B: INSERT INTO seats VALUES (4, 0);",
        3,
        ["A's SELECT in step 2 took a gap lock", "the gap before seats id=9", "insert-intention lock"],
    ),
    "deadlock": (CROSSED, 6, ["A's UPDATE in step 2", "exclusive record lock", "weighs", "rolls back B"]),
}


@pytest.mark.parametrize(
    ("dialect", "name"), [*(("postgres", name) for name in CASES), *(("mysql", name) for name in MYSQL_CASES)]
)
def test_the_explanation_names_the_cause(dialect, name):
    script, step, phrases = (CASES if dialect == "postgres" else MYSQL_CASES)[name]
    text = " ".join(each.text for each in explain(run_script(script, dialect))[step])
    assert [phrase for phrase in phrases if phrase not in text] == [], text


@pytest.mark.parametrize(
    ("script", "false_claim"),
    [
        (
            HELD + "B: UPDATE seats SET n = (SELECT seats.n + m FROM (VALUES (1)) AS v (m)) WHERE id = 1; A: COMMIT;",
            "snapshot",
        ),
        (
            SEATS + "A: WITH batch AS (SELECT id FROM seats ORDER BY id LIMIT 2 FOR UPDATE SKIP LOCKED) "
            "UPDATE seats SET n = 1 FROM batch WHERE seats.id = batch.id;",
            "No ORDER BY",
        ),
    ],
)
def test_a_caveat_is_left_out_where_it_does_not_hold(script, false_claim):
    transcript = run_script(script)
    assert all(step.error is None for step in transcript.steps)
    assert not [each for found in explain(transcript).values() for each in found if false_claim in each.text]


def test_the_victim_stands_between_the_closing_wait_and_its_result():
    rows = story(run_script(HEAVIER_CLOSES, "mysql"))[-3:]
    assert [(row.session, row.state) for row in rows] == [("B", "waits"), ("A", "ended"), ("B", "ended")]


def test_a_step_that_meets_no_obstacle_needs_no_explanation():
    assert explain(run_script(HELD)) == {1: [], 2: []}


def test_many_skipped_rows_make_one_short_explanation():
    script = (
        "CREATE TABLE jobs (id int PRIMARY KEY); INSERT INTO jobs SELECT generate_series(1, 500);\n"
        "A: BEGIN; SELECT id FROM jobs ORDER BY id FOR UPDATE;"
        "B: SELECT id FROM jobs ORDER BY id FOR UPDATE SKIP LOCKED;"
    )
    (explanation,) = explain(run_script(script))[3]
    assert "id=5 and 495 more" in explanation.text
    assert explanation.lesson == "Wait policies"


@pytest.mark.parametrize(
    ("setting", "ending", "cause"),
    [
        ("idle_in_transaction_session_timeout = '2s'", "B: SELECT 1;", "A's idle_in_transaction_session_timeout ran"),
        ("transaction_timeout = '2s'", "B: SELECT 1;", "A's transaction_timeout ran out"),
        (
            "lock_timeout = 0",
            "C: SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE state = 'idle in transaction';",
            "C called pg_terminate_backend() on A",
        ),
    ],
)
def test_a_closed_idle_connection_is_explained_to_its_waiter_and_its_owner(setting, ending, cause):
    script = f"{SEATS}A: SET {setting}; BEGIN; LOCK seats; B: DELETE FROM seats WHERE id = 1; {ending} A: END; SELECT 1"
    found = explain(run_script(script))
    for step, effect in ((4, "freed its locks"), (6, "never ran")):
        assert all(phrase in found[step][-1].text for phrase in (cause, "idle after step 3", effect))
    assert found[7] == []


PICK = "SELECT id FROM seats ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED"


@pytest.mark.parametrize(
    ("statement", "flagged"),
    [
        (f"UPDATE seats SET n = 1 WHERE n = 0 AND id IN ({PICK})", True),
        (f"DELETE FROM seats WHERE id = ANY (SELECT id FROM ({PICK}) AS picked)", True),
        (f"UPDATE seats SET n = 1 FROM ({PICK}) AS picked WHERE picked.id = seats.id", True),
        (f"WITH gone AS (DELETE FROM seats WHERE id IN ({PICK}) RETURNING id) SELECT * FROM gone", True),
        (f"UPDATE seats SET n = 1 WHERE id = ({PICK})", False),
        (f"UPDATE seats SET n = 1 WHERE id = ANY (ARRAY({PICK}))", False),
        (f"WITH picked AS ({PICK}) UPDATE seats SET n = 1 WHERE id IN (SELECT id FROM picked)", False),
        ("UPDATE seats SET n = 1 WHERE id IN (SELECT id FROM seats ORDER BY id FOR UPDATE)", False),
        ("UPDATE seats SET n = 1 WHERE id IN (SELECT id FROM seats ORDER BY id LIMIT 1)", False),
    ],
)
def test_a_claim_that_another_plan_could_enlarge_is_flagged(statement, flagged):
    transcript = run_script(f"{SEATS}A: {statement};")
    assert transcript.steps[0].error is None
    assert [each.lesson for each in explain(transcript)[1]].count("A job claim") == flagged
