import re

from lesson_engine.report.html import transcript_html
from lesson_engine.report.json import transcript_json
from lesson_engine.report.text import transcript_text
from lesson_engine.script import run_script

SETUP = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0);\n"
WAIT = (
    SETUP + "A: BEGIN;\nA: UPDATE t SET n = 1 WHERE id = 1;\nB: SELECT * FROM t WHERE id = 1 FOR SHARE;\nA: COMMIT;\n"
)


def test_a_wait_and_its_end_are_told_in_order():
    text = transcript_text(run_script(WAIT))
    told = ["waiting: FOR SHARE on t id=1", "waits for A", "4  A  COMMIT", "step 3 resumes: A committed", "1  │ 1"]
    places = [text.index(phrase) for phrase in told]
    assert places == sorted(places)
    assert text.endswith("4 steps, 1 wait.")


def test_a_held_step_shows_no_value_that_its_session_has_yet_to_read():
    steps = "A: BEGIN; UPDATE t SET n = 7;\nB: SELECT n FROM t FOR SHARE \\gset\nB: SELECT :n + 1;\nA: COMMIT;"
    transcript = run_script(SETUP + steps)
    for shown in (transcript_text(transcript), re.sub("<[^>]*>", "", transcript_html(transcript))):
        assert re.findall(r"SELECT (\S+) \+ 1", shown) == [":n", "7"]


def test_a_char_key_is_named_without_its_padding():
    script = "CREATE TABLE t (id char(5) PRIMARY KEY); INSERT INTO t VALUES ('a');\nA: DELETE FROM t;"
    assert "on t id=a</div>" in transcript_html(run_script(script))


def test_colour_adds_nothing_but_colour():
    transcript = run_script(WAIT)
    coloured = transcript_text(transcript, colour=True)
    assert "\x1b[" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured).split() == transcript_text(transcript).split()


def test_a_value_cannot_drive_the_terminal():
    assert "\x1b" not in transcript_text(run_script("A: SELECT '\x1b[2J' AS \"\x1b[0m\"; SELECT '\x1b'::int;"))


def test_an_error_points_at_its_place():
    lines = transcript_text(run_script("A: SELECT 1,\n\tmissing;")).split("\n")
    caret = next(number for number, line in enumerate(lines) if line.endswith("^"))
    assert lines[caret - 1][len(lines[caret]) - 1 :] == "missing"


def test_a_refusal_shows_its_line():
    text = transcript_text(run_script("A: SELECT 1;\nA: SELECT 'open"))
    assert "Stopped at line 2" in text
    assert "2 │ A: SELECT 'open" in text


def test_json_has_the_documented_keys():
    answer = transcript_json(run_script(WAIT))
    step = answer["steps"][2]
    assert answer["refused"] is None
    assert (step["session"], step["ended_after"], step["blocked_by"], step["error"]) == ("B", 4, ["A"], None)
    assert (step["tag"], step["columns"], step["rows"]) == ("SELECT 1", ["id", "n"], [["1", "1"]])
    assert {"target": "t id=1", "mode": "FOR SHARE", "outcome": "waiting"} in step["locks"]
    assert "A's UPDATE in step 2" in step["explanation"]
    assert answer["steps"][0]["explanation"] is None


def test_an_idle_session_is_ended_where_that_happens():
    timeout = "A: SET idle_in_transaction_session_timeout = '1s';\nA: BEGIN;"
    text = transcript_text(run_script(WAIT.replace("A: BEGIN;", timeout).replace("A: COMMIT;", "")))
    assert text.index("waits for A") < text.index("ran out. Its transaction is rolled back.") < text.index("resumes")


def test_an_unlock_is_not_mistaken_for_the_commit_that_follows_it():
    script = "A: SELECT pg_advisory_lock(1); B: SELECT pg_advisory_lock(1); A: SELECT pg_advisory_unlock(1);"
    assert "step 2 resumes: A released the lock" in transcript_text(run_script(script))
