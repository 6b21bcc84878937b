import random

import pytest

from lesson_engine.browser import editing
from lesson_engine.script import run_script
from lesson_engine.script.reader import read_script
from lesson_engine.sql.errors import Refusal


@pytest.mark.parametrize(
    ("script", "step", "by", "moved", "number"),
    [
        ("A: SELECT 1;\n\nB: SELECT 2;\n", 2, -1, "B: SELECT 2;\n\nA: SELECT 1;\n", 1),
        ("A: SELECT 1; B: SELECT 2 -- two", 1, 1, "B: SELECT 2; -- two\nA: SELECT 1;", 2),
        ("A: SELECT 1;\nB: SELECT 2;\nSELECT 3;", 1, 1, "B: SELECT 2;\nA: SELECT 1;\nB: SELECT 3;", 2),
        ("A: SELECT 1;\nB: SELECT 2;\nSELECT 3;", 3, -1, "B: SELECT 2;\nB: SELECT 3;\nA: SELECT 1;", 2),
        ("A: SELECT 1;\n-- why\n-- so\nB: SELECT 2;", 2, -1, "-- why\n-- so\nB: SELECT 2;\nA: SELECT 1;", 1),
        ("A: SELECT 1;\nB: \\set x 2\nB: SELECT :x;", 2, -1, "B: \\set x 2\nB: SELECT :x;\nA: SELECT 1;", 1),
    ],
)
def test_a_step_moves_with_its_comments_and_its_sessions_order(script, step, by, moved, number):
    assert editing.move(script, "postgres", step, by) == {"script": moved, "step": number}


def test_no_move_loses_a_comment_or_reorders_a_session():
    def by_session(text):
        return sorted(((item.session, item.text) for item in read_script(text).items), key=lambda pair: pair[0])

    chance = random.Random(1)
    for _ in range(200):
        script = "A: SELECT 0;\nB: "
        for number in range(1, 7):
            script += f"SELECT {number}" + chance.choice([";", " \\gset\n"])
            script += chance.choice([" ", "\n", " -- note\n", "\n\n-- note\n", " /* note */ "])
            script += chance.choice(["", "A: ", "B:\n", "C: "])
        step, by = chance.choice([(1, 1), (chance.randint(2, 7), -1)])
        moved = editing.move(script, "postgres", step, by)
        assert by_session(moved["script"]) == by_session(script), script
        assert moved["script"].count("note") == script.count("note"), script
        assert read_script(moved["script"]).items[moved["step"] - 1].text == f"SELECT {step - 1}", script


def test_the_first_step_cannot_move_earlier():
    with pytest.raises(Refusal, match="No other session has a step before"):
        editing.move("A: SELECT 1; B: SELECT 2;", "postgres", 1, -1)


@pytest.mark.parametrize(
    ("script", "typed", "result"),
    [
        ("", "select 1", "B: select 1;\n"),
        ("A: SELECT 1 -- one", "select 2 -- two", "A: SELECT 1; -- one\nB: select 2; -- two\n"),
        ("CREATE TABLE t (id int)", "\\if true", "CREATE TABLE t (id int);\n\nB: \\if true\n"),
    ],
)
def test_what_is_typed_joins_the_script(script, typed, result):
    assert editing.send(script, "postgres", "B", typed) == {"script": result}


def test_set_up_is_what_comes_before_the_first_step_and_its_comment():
    script = "CREATE TABLE t (id int);\n\n-- first\nA: SELECT 1;"
    assert editing.setup(script, "postgres") == {"script": "CREATE TABLE t (id int);\n"}


def test_a_table_made_at_a_prompt_is_set_up():
    script = ""
    for session, text in [("A", "CREATE TABLE t (n int)"), ("A", "INSERT INTO t VALUES (1)"), ("B", "TABLE t")]:
        script = editing.send(script, "postgres", session, text)["script"]
    assert [(step.session, step.rows) for step in run_script(script).steps] == [("B", (("1",),))]
    assert "INSERT" in editing.setup(script, "postgres")["script"]
