"""What the stage says of a position, asked for as the browser asks."""

import json
import re

import pytest

from lesson_engine.browser import bridge
from lesson_engine.browser.stage.production import Production, Staging
from lesson_engine.browser.stage.programme import programme
from lesson_engine.site.stage_states import precomputed

ACCOUNTS = "CREATE TABLE accounts (id int PRIMARY KEY, balance int);\nINSERT INTO accounts VALUES (1, 100), (2, 100);\n"
DEBIT = """{0}: BEGIN; SELECT balance, balance >= 80 AS enough FROM accounts WHERE id = 1 {1} \\gset
\\if :enough
UPDATE accounts SET balance = balance - 80 WHERE id = 1;
\\endif
COMMIT;
"""
RULE = "Check: SELECT balance >= 0 FROM accounts WHERE id = 1;"
TRANSFERS = ACCOUNTS + "".join(
    f"{name}: BEGIN; UPDATE accounts SET balance = 0 WHERE id = {one};"
    f"UPDATE accounts SET balance = 1 WHERE id = {other};"
    for name, one, other in (("A", 1, 2), ("B", 2, 1))
)


def debits(clause=""):
    return ACCOUNTS + DEBIT.format("A", clause) + DEBIT.format("B", clause) + RULE


def after(script, moves, dialect="postgres", **staging):
    arguments = {"script": script, "dialect": dialect, "staging": staging, "moves": list(moves)}
    answer = bridge.call("scene", json.dumps(arguments))
    return answer if answer.startswith("!") else json.loads(answer)


def test_psqls_commands_read_as_application_logic():
    lines = programme(Production(debits(), "postgres", Staging()))["sessions"][0]["lines"]
    assert [(re.sub("<[^>]*>", "", line["html"]), line["depth"]) for line in lines] == [
        ("BEGIN", 0),
        ("SELECT balance FROM accounts WHERE id = 1", 0),
        ("if balance &gt;= 80", 0),
        ("UPDATE accounts SET balance = balance - 80 WHERE id = 1", 1),
        ("COMMIT", 0),
    ]
    marks = after(debits(), "AAAABB")["columns"][1]["marks"]
    assert [marks[place]["text"] for place in "123"] == ["balance = 20", "no", "not sent"]


def test_a_row_shows_its_draft_its_holder_and_its_queue():
    shown = after(debits(), "AABBAB")
    row = shown["picture"]["tables"][0]["rows"][0]
    assert (row["cells"], row["draft"]) == (["1", "100"], {"session": "A", "cells": ["1", "20"]})
    assert [(lock["session"], lock["kind"], lock["named"]) for lock in row["locks"]] == [
        ("A", "holds", False),
        ("B", "waits", False),
    ]
    assert shown["news"]["text"] == "B has to wait: A has locked `accounts` row `id=1`."
    assert after(debits(), "AABBABB") == "!B cannot move now."


@pytest.mark.parametrize(("moves", "verdict"), [("AABBABAB", "failed"), ("AAAABBB", "passed")])
def test_the_rule_decides_the_goal_only_at_the_end(moves, verdict):
    assert after(debits(), moves[:-1], goal="check")["verdict"]["reached"] is False
    expected = {"rules": [{"verdict": verdict}], "over": True, "reached": verdict == "failed"}
    assert after(debits(), moves, goal="check")["verdict"] == expected


def test_a_deadlock_has_its_cycle_and_its_victim():
    news = after(TRANSFERS, "ABABAB")["news"]
    assert (news["cycle"], news["victim"]) == ([["B", "A", "accounts id=1"], ["A", "B", "accounts id=2"]], "B")


def test_a_row_without_a_key_is_one_row_and_its_booleans_are_words():
    script = "CREATE TABLE t (flag boolean, letter text); INSERT INTO t VALUES (true, 't');"
    script += "A: BEGIN; UPDATE t SET flag = false;"
    (row,) = after(script, "AA")["picture"]["tables"][0]["rows"]
    assert (row["cells"], row["draft"]["cells"]) == (["true", "t"], ["false", "t"])


def test_a_statement_that_waited_is_told_with_what_it_wrote_before():
    script = ACCOUNTS + "CREATE TABLE payments (id int PRIMARY KEY, account int REFERENCES accounts);"
    script += "A: BEGIN; SELECT FROM accounts FOR UPDATE; COMMIT; B: INSERT INTO payments VALUES (7, 1);"
    assert "B stops waiting: it inserts `payments` row `id=7`" in after(script, "AABA")["news"]["text"]


def test_a_new_dependency_is_told_where_it_is_drawn():
    script = ACCOUNTS + "A: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT * FROM accounts;"
    script += "B: BEGIN ISOLATION LEVEL SERIALIZABLE; DELETE FROM accounts WHERE id = 1;"
    shown = after(script, "AABB", picture="dependencies")
    assert shown["picture"]["dependencies"] == [["A", "B", "accounts id=1"]]
    assert shown["news"]["text"].endswith("so an arrow runs from A to B.")


def test_the_horizon_foretells_what_vacuum_removes():
    script = ACCOUNTS + (
        "A: UPDATE accounts SET balance = 1 WHERE id = 1; B: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;"
        "A: UPDATE accounts SET balance = 2 WHERE id = 1; VACUUM accounts;"
    )
    before, since = (
        after(script, moves, picture="horizon")["picture"]["tables"][0]["heap"] for moves in ("ABBA", "ABBAA")
    )
    assert [[one["cells"][1] for one in before[zone]] for zone in ("removable", "kept")] == [["100"], ["1"]]
    assert (before["holders"], since) == (["B"], before | {"removable": []})


def test_an_insert_waits_in_the_locked_gap():
    script = "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (5);"
    script += "A: BEGIN; SELECT * FROM t WHERE id = 3 FOR UPDATE; B: INSERT INTO t VALUES (4);"
    (line,) = after(script, "AAB", "mysql", picture="index")["picture"]["tables"][0]["indexes"]
    assert [(span["session"], span["first"], span["last"], span["granted"]) for span in line["spans"]] == [
        ("A", 2, 2, True),
        ("B", 2, 2, False),
    ]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("A: SELECT 'open", "!Line 1: The quote"),
        ("A: SELECT 1;" * 101, "!The stage has room"),
        ("SELECT 1/0;\nA: SELECT 1;", "!Stopped at line 1"),
    ],
)
def test_a_script_that_cannot_be_played_says_why(script, message):
    assert after(script, "").startswith(message)


def test_orders_that_a_system_view_can_tell_apart_share_no_state():
    script = "A: BEGIN; SELECT txid_current() > 0; B: BEGIN; SELECT txid_current() > 0;"
    script += "C: SELECT pid, backend_xid FROM pg_stat_activity;"
    graph = precomputed(script, "postgres", Staging(), 0, 600)["graph"]
    assert len({link[0] for moves in graph["moves"] for link in moves.values()}) == sum(map(len, graph["moves"]))
