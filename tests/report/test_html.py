from xml.etree import ElementTree

import pytest

from lesson_engine.report.html import transcript_html
from lesson_engine.script import run_script

HELD = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);\nA: BEGIN; DELETE FROM t WHERE id = 1;\n"
SHARE = "BEGIN; SELECT * FROM t FOR SHARE;"


def drawn(script, dialect="postgres"):
    return ElementTree.fromstring(transcript_html(run_script(script, dialect), "../"))


def rows(script, dialect="postgres"):
    return drawn(script, dialect).findall(".//*[@role='listitem']")


def marks(row):
    return {mark.get("class") for mark in row.findall("i")}


def test_a_wait_is_drawn_from_its_request_to_what_ended_it():
    *_, request, bystander, rollback, result = rows(HELD + "B: DELETE FROM t WHERE id = 1; C: SELECT 1; A: ROLLBACK;")
    assert "tl-lane below wait" in marks(request)
    assert "tl-lane wait s1" in marks(bystander) & marks(rollback)
    assert "tl-lane below frees" in marks(rollback)
    assert {"tl-lane above wait", "tl-link rightward s0"} <= marks(result)
    assert (result.get("data-step"), result.get("data-at")) == ("3", "5")
    assert "DELETE 1" in "".join(result.itertext())
    assert request.find(".//a").get("href") == "../row-locks/modes/"


def test_a_timeout_comes_in_a_later_frame_than_its_wait():
    *_, request, later, result = rows(HELD + "B: SET lock_timeout = '2s'; DELETE FROM t WHERE id = 1;")
    assert "".join(later.itertext()) == "2 s later"
    assert int(result.get("data-frame")) == int(request.get("data-frame")) + 1
    assert result.get("data-state") == "error"


def test_a_held_step_shows_where_it_was_typed_and_where_it_ran():
    states = [
        (row.get("data-step"), row.get("data-state")) for row in rows(HELD + "B: DELETE FROM t; SELECT 1; A: COMMIT;")
    ]
    assert states[2:] == [("3", "waits"), ("4", "held"), ("5", "ended"), ("3", "ended"), ("4", "ended")]


def test_comments_become_notes():
    (row,) = rows("-- Above.\nA: SELECT '-- quoted'; -- After.\n")
    assert row.find(".//*[@class='tl-comment']").text == "Above. After."


def test_markup_stays_text_wherever_it_comes_from():
    tag = "<u>&amp;</u>"
    page = drawn(
        f"""CREATE TABLE "{tag}" ("{tag}" text PRIMARY KEY); INSERT INTO "{tag}" VALUES ('{tag}');
        A: BEGIN; SELECT * FROM "{tag}" FOR UPDATE; -- {tag}
        B: \\echo {tag}
        B: SELECT '{tag}'::int; INSERT INTO "{tag}" VALUES ('{tag}'); DELETE FROM "{tag}";"""
    )
    assert page.find(".//u") is None
    for kind in ("tl-why", "tl-lock", "tl-error", "tl-comment", "tl-result", "tl-setup"):
        assert any(tag in "".join(each.itertext()) for each in page.findall(f".//*[@class='{kind}']")), kind
    assert drawn(f"A: SELECT '{tag}").find(".//u") is None


@pytest.mark.parametrize(
    ("dialect", "steps"),
    [
        ("mysql", "A: SET autocommit = 0; SELECT * FROM t; COMMIT; DELETE FROM t; SET autocommit = 1; DELETE FROM t;"),
        ("mysql", "A: BEGIN; INSERT INTO t VALUES (1); SELECT 1; CREATE TABLE u (id int); SELECT * FROM t;"),
        ("mysql", f"A: {SHARE} B: {SHARE} DELETE FROM t; A: DELETE FROM t;"),
        ("postgres", "A: BEGIN; SELECT 1 / 0; SELECT 1; ROLLBACK AND CHAIN; END; SELECT 1 / 0;"),
        ("postgres", "A: CREATE TABLE u (n int REFERENCES t INITIALLY DEFERRED); BEGIN; INSERT INTO u SELECT 2; END;"),
    ],
    ids=["autocommit off", "implicit commit", "deadlock victim", "aborted block", "failed commit"],
)
def test_a_lane_is_solid_while_the_server_has_the_transaction_open(dialect, steps):
    script = f"CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);\n{steps}"
    frames = run_script(script, dialect, states=True).frames
    for row in rows(script, dialect):
        states = {each.name: each.state for each in frames[int(row.get("data-frame"))].state.sessions}
        assert ("tl-lane below open" in marks(row)) == ("in transaction" in states[row.get("data-session")])


@pytest.mark.parametrize(
    ("script", "columns"),
    [
        ("B: SELECT 1; A: SELECT 1; Check: SELECT true;", ["A", "B"]),
        ("T10: SELECT 1; T2: SELECT 1;", ["T2", "T10"]),
        ("Web: SELECT 1; Api: SELECT 1;", ["Web", "Api"]),
        (f"{HELD}B: SELECT 1; Z: SELECT * FROM t; SELECT 2;", ["A", "B"]),
        (f"{HELD}B: SELECT 1; Z: SELECT * FROM t FOR UPDATE SKIP LOCKED;", ["A", "B", "Z"]),
        (f"{HELD}Z: SELECT 1; B: SELECT 1; Z: SELECT 2;", ["A", "B", "Z"]),
    ],
)
def test_columns_keep_their_order_and_a_last_look_needs_none(script, columns):
    assert ["".join(name.itertext()) for name in drawn(script).find(".//*[@class='tl-head']")] == columns


def test_each_edge_of_a_deadlock_has_its_own_paragraph():
    script = f"CREATE TABLE t AS SELECT 1 AS id; A: {SHARE} B: {SHARE} A: DELETE FROM t; B: DELETE FROM t;"
    victim = rows(script)[5]
    assert [each.text[:7] for each in victim.findall(".//*[@class='tl-why']")] == ["B needs", "A needs", "B close"]
