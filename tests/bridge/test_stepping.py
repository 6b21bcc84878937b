"""What the sandbox asks of the engine, through the bridge as the worker calls it."""

import json

from lesson_engine.browser import bridge

HOLDS = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1);\nA: BEGIN; A: DELETE FROM t;\n"
TIMES_OUT = f"{HOLDS}B: SET lock_timeout = '2s'; B: DELETE FROM t;"


def call(name, script, progress=None, **more):
    return json.loads(bridge.call(name, json.dumps({"script": script, "dialect": "postgres", **more}), progress))


def test_a_wait_can_be_inspected_before_its_timeout():
    run = call("run", TIMES_OUT)
    assert [frame["label"] for frame in run["frames"][run["highlight"] :]] == ["Step 4 of 4", "Time passes"]
    waits = [call("state", TIMES_OUT, live=False, frame=frame)["waits"] for frame in (4, 5)]
    assert [[(wait["waiter"], wait["blocker"]) for wait in each] for each in waits] == [[("B", "A")], []]


def test_in_live_sessions_time_passes_only_when_the_reader_lets_it():
    waiting = call("run", TIMES_OUT, live=True)
    assert waiting["prompts"][1] == {"session": "B", "state": "waiting for A", "timer": True}
    assert call("run", f"{HOLDS}B: DELETE FROM t;", live=True)["prompts"][1]["timer"] is False
    later = call("send", TIMES_OUT, session="B", text="\\wait")["script"]
    assert "lock timeout" in call("run", later, live=True)["html"]


def test_only_faults_of_the_statement_itself_are_mistakes():
    script = f"{HOLDS}B: SELECT id FROM t FOR UPDATE NOWAIT; B: SELECT nope FROM t;"
    assert [script[each["start"] : each["end"]] for each in call("run", script)["mistakes"]] == ["nope"]


def test_a_refusal_reaches_the_reader_as_a_sentence():
    answer = bridge.call("export", json.dumps({"script": "A: SELECT 'open", "dialect": "postgres", "format": "spec"}))
    assert answer.startswith("!Only a script that runs can be exported. Line 1:")


def test_a_search_in_progress_is_never_good_news():
    step = "UPDATE t SET id = id * 2 + {};"
    script = "CREATE TABLE t (id int); INSERT INTO t VALUES (1);"
    script += "".join(f" S{n}: {step.format(n) * 2}" for n in range(2)) + " Check: SELECT true;"
    reports = []
    final = call("search", script, reports.append, grain="statement", retries=0)
    assert {json.loads(report)["tone"] for report in reports} == {"open"}
    assert (final["tone"], final["spent"]) == ("good", None)


def test_live_sessions_take_a_script_without_labels_as_set_up():
    script = "CREATE TABLE t (id int) -- no semicolon"
    html = call("run", script, live=True)["html"]
    assert "tl-setup" in html
    assert "tl-row" not in html
    assert [table["name"] for table in call("state", script, live=True, frame=0)["tables"]] == ["t"]
    assert call("run", "", live=True)["mistakes"] == []


def test_landmarks_are_the_waits_and_the_first_error_of_each_transaction():
    script = f"{HOLDS}B: SET lock_timeout = '2s'; BEGIN; DELETE FROM t; SELECT 1; Check: SELECT false;"
    found = [(each["step"], each["frame"], each["text"]) for each in call("run", script)["landmarks"]]
    assert found == [(5, 5, "B waits"), (5, 6, "B: error 55P03"), (7, 8, "Check failed")]


def test_many_waits_do_not_crowd_out_an_error():
    script = HOLDS + "".join(f"S{number}: DELETE FROM t;" for number in range(9)) + "A: SELECT 1 / 0;"
    assert [each["tone"] for each in call("run", script)["landmarks"]] == ["wait"] * 5 + ["bad"]
