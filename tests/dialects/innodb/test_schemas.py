"""What set-up keeps without understanding it, what stored code reports, and the limits on both."""

import pytest

from lesson_engine.explore import explore
from lesson_engine.model.events import CloseChoice, InnerBegan, InnerEnded, LockRequest, TableAltered
from lesson_engine.script import run_script

SCHEMA = """
CREATE TABLE plain (id int PRIMARY KEY, n int, place point, FULLTEXT (note), note text);
CREATE TABLE legacy (id int PRIMARY KEY) ENGINE = MyISAM;
CREATE TABLE parted (id int PRIMARY KEY) /*!50100 PARTITION BY HASH (id) PARTITIONS 4 */;
CREATE TABLE sounds (id int PRIMARY KEY, name varchar(9), alike varchar(9) AS (soundex(name)));
CREATE TABLE filled (id int PRIMARY KEY, code varchar(9));
CREATE TABLE czech (name varchar(9) COLLATE utf8mb4_czech_ci PRIMARY KEY);
CREATE TABLE orphan (id int PRIMARY KEY, parent int, FOREIGN KEY (parent) REFERENCES absent (id));
INSERT INTO plain (id, place) VALUES (1, ST_GeomFromText('POINT(1 2)'));
INSERT INTO legacy VALUES (1);
INSERT INTO filled VALUES (1, soundex('a'));
CREATE VIEW rolled AS SELECT n, count(*) FROM plain GROUP BY n WITH ROLLUP;
CREATE TRIGGER odd BEFORE UPDATE ON plain FOR EACH ROW
BEGIN
  IF NEW.n = 2 THEN HANDLER legacy OPEN; END IF;
END;
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DO BEGIN DELETE FROM plain; END;
CREATE USER app IDENTIFIED BY 'secret';
GRANT ALL ON *.* TO app;
"""


def run(steps, schema=SCHEMA):
    return run_script(steps, "mysql", schema=schema)


def events(transcript, kind):
    return [event for event in transcript.timeline if isinstance(event, kind)]


def test_what_the_model_lacks_is_listed_once_and_troubles_no_other_step():
    transcript = run("A: UPDATE plain SET n = 1; SELECT place FROM plain; SELECT id FROM sounds; DELETE FROM orphan;")
    assert transcript.refused is None
    assert transcript.steps[1].rows == (("POINT(1 2)",),)
    assert [str(one) for statement in transcript.opaque for one in statement.opaque] == [
        *("column plain.place", "table legacy", "table parted", "expression for sounds.alike", "table czech"),
        *("table filled", "view rolled", "trigger odd", "event nightly"),
    ]


@pytest.mark.parametrize(
    ("step", "named"),
    [
        ("SELECT * FROM legacy", "MYISAM"),
        ("DELETE FROM parted", "partitions"),
        ("INSERT INTO sounds (id) VALUES (1)", "SOUNDEX"),
        ("SELECT * FROM filled", "table filled"),
        ("SELECT * FROM czech", "utf8mb4_czech_ci"),
        ("INSERT INTO orphan VALUES (1, 1)", "table absent"),
        ("SELECT * FROM rolled", "view rolled"),
        ("UPDATE plain SET n = 2", "In the trigger odd, line 2: The model does not have MySQL's HANDLER"),
        ("SELECT * FROM plain WHERE MATCH (note) AGAINST ('a')", "full-text search"),
    ],
)
def test_the_step_that_depends_on_it_is_refused(step, named):
    assert named in run(f"A: {step};").refused.message


@pytest.mark.parametrize(
    ("body", "limit"),
    [("l: LOOP BEGIN END; END LOOP", "limit"), ("BEGIN SET max_sp_recursion_depth = 255; CALL p(); END", "16 deep")],
)
def test_endless_code_is_refused(body, limit):
    assert limit in run("A: CALL p();", f"CREATE PROCEDURE p() {body};").refused.message


COUNTER = """
CREATE TABLE posts (id int PRIMARY KEY, n int);
INSERT INTO posts VALUES (1, 0), (2, 0);
CREATE PROCEDURE bump(a int, b int)
BEGIN
  DECLARE step int DEFAULT 1;
  UPDATE posts SET n = n + step WHERE id = a;
  UPDATE posts SET n = n + step WHERE id = b;
END;
"""


def test_a_lock_is_reported_inside_its_statement():
    timeline = run("A: CALL bump(1, 9);", COUNTER).timeline
    kinds = [
        type(one)
        for one in timeline
        if isinstance(one, InnerBegan | InnerEnded) or getattr(one, "cause", "") == "update"
    ]
    assert kinds == [InnerBegan, LockRequest, InnerEnded] * 2
    began = [(one.caller.name, one.line, one.sql[-6:]) for one in timeline if isinstance(one, InnerBegan)]
    assert began == [("bump", 3, "id = a"), ("bump", 4, "id = b")]


def test_the_finer_search_switches_inside_a_procedure():
    script = COUNTER + "A: BEGIN; CALL bump(1, 2); COMMIT; B: BEGIN; CALL bump(2, 1); COMMIT;"
    assert not any(found.deadlock for found in explore(script, "mysql").outcomes)
    assert any(found.deadlock for found in explore(script, "mysql", grain="row").outcomes)


def test_a_semi_consistent_read_pauses_once():
    script = COUNTER + (
        "A: BEGIN; UPDATE posts SET n = 2; B: SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;\n"
        "\\pause lock 1\nUPDATE posts SET n = 3;\n\\resume\nA: COMMIT;"
    )
    assert run_script(script, "mysql").steps[3].ended_after == 5


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("ADD COLUMN memo text", ("INSTANT", False, False)),
        ("ADD INDEX (n)", ("INPLACE", False, False)),
        ("MODIFY n int NOT NULL", ("INPLACE", False, True)),
        ("ADD INDEX (n), LOCK = SHARED", ("INPLACE", True, False)),
        ("MODIFY n bigint", ("COPY", True, True)),
    ],
)
def test_an_alter_reports_its_algorithm(change, expected):
    [event] = events(run(f"A: ALTER TABLE posts {change};", COUNTER), TableAltered)
    assert (event.algorithm, event.blocks_writes, event.rebuilds) == expected


@pytest.mark.parametrize(
    ("step", "is_close"),
    [("a > 1 AND b > 1 FOR UPDATE", True), ("a > 1 AND b > 1", False), ("a > 1 FOR UPDATE", False)],
)
def test_a_close_choice_is_reported_if_it_locks(step, is_close):
    schema = (
        "CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int, KEY (a), KEY (b)); INSERT INTO t VALUES (1, 2, 2, 0);"
    )
    assert bool(events(run(f"A: SELECT * FROM t WHERE {step};", schema), CloseChoice)) == is_close
