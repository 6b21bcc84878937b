"""A lock that stored code took is shown with the routine and its line, in every view."""

from pathlib import Path

from lesson_engine.report.html import transcript_html
from lesson_engine.report.json import transcript_json
from lesson_engine.report.text import transcript_text
from lesson_engine.script import run_script

COUNTER = (Path(__file__).parents[1] / "scripts/postgres/routines/counter-trigger.sql").read_text(encoding="utf-8")
TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text);\nINSERT INTO t VALUES (1), (2);\n"
NESTED = f"""{TABLE}
CREATE FUNCTION hold(k int) RETURNS int LANGUAGE sql AS 'SELECT id FROM t WHERE id = k FOR UPDATE';
CREATE FUNCTION work() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  PERFORM hold(1);
  UPDATE t SET v = '<b>' WHERE id = 2;
END $$;
A: BEGIN;
A: SELECT work();
B: DELETE FROM t WHERE id = 1;
C: DELETE FROM t WHERE id = 2;
"""


def steps(script):
    return transcript_json(run_script(script))["steps"]


def test_a_wait_names_the_trigger_and_its_line():
    assert steps(COUNTER)[4]["explanation"] == (
        "B's INSERT in step 4 (inside the trigger counted, line 3 of count_comment) took FOR NO KEY UPDATE on posts "
        "id=2. A, in the same trigger and line, needs FOR NO KEY UPDATE, which conflicts, so it waits."
    )


def test_each_lock_is_traced_to_the_innermost_statement_that_took_it():
    _, work, first, second = steps(NESTED)
    assert "(inside the function hold, line 1) took FOR UPDATE on t id=1. B needs" in first["explanation"]
    assert "(inside the function work, line 3) took FOR NO KEY UPDATE on t id=2" in second["explanation"]
    assert [(one["name"], one["line"], one["depth"], one["rows"]) for one in work["inner"]] == [
        ("work", 2, 0, 1),
        ("hold", 1, 1, 1),
        ("work", 3, 0, 1),
    ]
    assert {"target": "t id=1", "mode": "FOR UPDATE", "outcome": "granted"} in work["inner"][1]["locks"]


def test_the_second_check_names_the_inner_statement_that_changed_the_row():
    deleter = steps(NESTED + "A: COMMIT;")[3]
    assert "step 2 (inside the function work, line 3) changed t id=2" in deleter["explanation"]


def test_the_victim_s_inner_statement_fails():
    assert [one["status"] for one in steps(COUNTER)[5]["inner"]] == ["failed"]


def test_the_terminal_unfolds_only_when_asked():
    transcript = run_script(NESTED)
    assert "PERFORM" not in transcript_text(transcript)
    assert "  ▸ the function hold, line 1\n" in transcript_text(transcript, unfold=True)


def test_the_page_opens_the_fold_where_a_statement_waits_and_escapes_its_text():
    assert transcript_html(run_script(COUNTER)).count('<details class="tl-inner" open>') == 2
    page = transcript_html(run_script(NESTED))
    assert "3 statements inside the function work and the function hold" in page
    assert "<b>'" not in page
    assert "&lt;b&gt;" in page.partition("tl-inner")[2]


def test_a_long_loop_shows_its_start_and_its_end():
    loop = "A: DO $$ BEGIN FOR i IN 3..102 LOOP INSERT INTO t VALUES (i); END LOOP; END $$;"
    text = transcript_text(run_script(TABLE + loop), unfold=True)
    assert text.count("▸") == 30
    assert "… 70 more" in text


def test_a_pause_before_an_inner_statement_names_it():
    script = NESTED.replace("A: SELECT work", "A: \\pause lock 4\nA: SELECT work")
    assert "paused before the function work, line 3" in transcript_text(run_script(script))


def test_a_loop_s_wait_for_its_table_names_the_loop():
    loop = "B: DO $$ DECLARE r record; BEGIN\nFOR r IN SELECT * FROM t LOOP END LOOP; END $$;"
    waiter = steps(f"{TABLE}A: BEGIN;\nA: LOCK t;\n{loop}\nA: COMMIT;")[2]
    assert "B (inside the DO block, line 2) needs ACCESS SHARE" in waiter["explanation"]
    assert sum(one["rows"] for one in waiter["inner"]) == 2
