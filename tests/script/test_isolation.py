"""Each .out file beside a spec is what PostgreSQL 18's isolationtester printed for it."""

from pathlib import Path

import pytest

from lesson_engine.script.specs.isolation import run_spec
from lesson_engine.sql.errors import Refusal

SPECS = sorted(Path(__file__).with_name("specs").glob("*.spec"))


@pytest.mark.parametrize("spec", SPECS, ids=lambda path: path.stem)
def test_the_output_is_isolationtesters(spec):
    recorded = spec.with_suffix(".out").read_text(encoding="utf-8")
    text = spec.read_text(encoding="utf-8")
    assert "".join(run_spec(text)) == recorded
    assert "".join(run_spec("\ufeff" + text.replace("\n", "\r\n"))) == recorded


def test_a_step_that_nothing_frees_is_cancelled():
    text = """session a step take { SELECT pg_advisory_lock(1); }
              session b step want { SELECT pg_advisory_lock(1); }
              permutation take want"""
    assert "".join(run_spec(text)).endswith(
        "isolationtester: canceling step want after 360 seconds\n"
        "step want: <... completed>\n"
        "ERROR:  canceling statement due to user request\n"
    )


TWO = "session a step x { SELECT 1; }\nsession b step y { SELECT 1; }\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("# nothing", 1, "empty"),
        ("session a\nstep x { SELECT 1;", 2, "never closed"),
        ("session a\nSELECT 1", 2, "a step"),
        (TWO + "step x { }", 3, "Two steps are named x"),
        (TWO + "permutation x z", 3, "No step is named z"),
        (TWO + "permutation x(y)", 3, "lacks"),
        (TWO + "permutation x(y notices 1) y", 1, "never happens"),
        (TWO + "permutation x(y notices 1) y x", 1, "never happens"),
        ("setup {\n\nSELECT nope; }\n" + TWO, 3, "Set-up failed"),
        ("session a\nstep x {\nSELECT 1;\nEXPLAIN SELECT 1; }", 4, "EXPLAIN"),
        ("".join(f"session s{n} step a{n} {{}} step b{n} {{}}\n" for n in range(9)), 1, "limit"),
    ],
)
def test_refusals_name_cause_and_line(text, line, words):
    with pytest.raises(Refusal) as caught:
        list(run_spec(text))
    assert caught.value.line == line
    assert words in caught.value.message


@pytest.mark.parametrize(
    ("teardown", "step"),
    [
        ("DROP TABLE t", "UPDATE t SET n = n + 1 RETURNING n"),
        ("DROP TABLE t", "SHOW lock_timeout; SET lock_timeout = '5s'"),
        ("DROP TABLE t", "SELECT pg_try_advisory_lock(1)"),
        ("DROP TABLE t", "PREPARE once AS SELECT 1"),
        ("DELETE FROM t", "INSERT INTO t (n) VALUES (0) RETURNING id"),
        ("SELECT 1", "SELECT count(*) FROM t"),
    ],
)
def test_shortcuts_keep_what_one_permutation_leaves_to_the_next(teardown, step):
    sessions = "".join(f"session {name} step {name}1 {{ {step} }} step {name}2 {{ TABLE t }}\n" for name in "ab")
    text = f"""setup {{ CREATE TABLE IF NOT EXISTS t (id serial, n int); INSERT INTO t (n) VALUES (0); }}
               teardown {{ {teardown} }} {sessions} session c step c1 {{ UPDATE t SET n = n * 2 }}"""
    assert list(run_spec(text)) == list(run_spec(text, shortcuts=False))
