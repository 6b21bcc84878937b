"""What the goldens cannot hold, since a real server has no such answer: refusals, limits and the search."""

import re

import pytest

from lesson_engine.explore import explore
from lesson_engine.script import run_script
from tests.explore.brute_force import compare
from tests.generators import routines as generator

STOCK = "CREATE TABLE stock (id int PRIMARY KEY, units int);\nINSERT INTO stock VALUES (1, 10), (2, 20);\n"


def function(name, body, declare=""):
    return f"CREATE FUNCTION {name} LANGUAGE plpgsql AS $$ {declare} BEGIN\n{body}\nEND $$;\n"


def test_what_the_model_lacks_is_refused_only_where_a_call_reaches_it():
    schema = function("f(k int) RETURNS int", "IF k = 0 THEN RETURN 0; END IF;\nCHECKPOINT; RETURN 1;")
    transcript = run_script(f"{STOCK}{schema}A: SELECT f(0);\nA: SELECT f(1);")
    assert transcript.steps[0].rows == (("0",),)
    assert transcript.refused.line == transcript.steps[0].line + 1
    assert transcript.refused.message == "The model does not have CHECKPOINT (in line 3 of f())."


def test_a_function_in_another_language_loads_and_is_refused_when_its_trigger_fires():
    schema = (
        "CREATE FUNCTION audit() RETURNS trigger LANGUAGE c AS 'audit', 'audit';\n"
        "CREATE TRIGGER audited AFTER DELETE ON stock FOR EACH ROW EXECUTE FUNCTION audit();\n"
    )
    transcript = run_script(f"{STOCK}{schema}A: UPDATE stock SET units = 0;\nA: DELETE FROM stock;")
    assert transcript.steps[0].result.tag == "UPDATE 2"
    assert "the function audit" in transcript.refused.message
    assert [str(one) for made in transcript.opaque for one in made.opaque] == ["function audit"]
    assert transcript.refused.line == transcript.steps[0].line + 1


@pytest.mark.parametrize(
    ("schema", "step", "limit"),
    [
        (function("f() RETURNS int", "RETURN f();"), "SELECT f()", "32 deep"),
        (
            function("f() RETURNS trigger", "BEGIN UPDATE stock SET units = 1; EXCEPTION WHEN others THEN END;")
            + "CREATE TRIGGER again AFTER UPDATE ON stock FOR EACH ROW EXECUTE FUNCTION f();",
            "UPDATE stock SET units = 0",
            "32 deep",
        ),
        ("", "DO $$ BEGIN LOOP END LOOP; END $$", "units of work"),
        ("", "DO $$ DECLARE s text := 'x'; BEGIN LOOP s := s || s; END LOOP; END $$", "limit"),
        ("", "DO $$ BEGIN" + " BEGIN" * 200 + " END;" * 200 + " END $$", "levels deep"),
    ],
)
def test_endless_code_is_refused(schema, step, limit):
    assert limit in run_script(f"{STOCK}{schema}\nA: {step};").refused.message


def test_the_search_switches_between_inner_statements_at_row_grain():
    """The read takes no row lock, so only a switch after it can lose the update."""
    body = "SELECT units INTO had FROM stock WHERE id = 1; UPDATE stock SET units = had - 1 WHERE id = 1;"
    script = STOCK + function("sell() RETURNS void", body, "DECLARE had int;")
    script += "A: SELECT sell();\nB: SELECT sell();\nCheck: SELECT units = 8 FROM stock WHERE id = 1;"
    assert not explore(script).failed
    [lost] = [outcome for outcome in explore(script, grain="row").outcomes if outcome.failed]
    assert run_script(lost.script).failed


def test_the_search_tells_apart_states_that_differ_only_in_an_open_cursor():
    script = STOCK + (
        "A: BEGIN;\nA: DECLARE c CURSOR FOR SELECT units FROM stock WHERE id = 1;\nA: FETCH c;\nA: COMMIT;\n"
        "B: UPDATE stock SET units = 11 WHERE id = 1;\nB: UPDATE stock SET units = 10 WHERE id = 1;"
    )
    fetched = {step.rows for outcome in explore(script).outcomes for step in outcome.steps if step.rows}
    assert fetched == {(("10",),), (("11",),)}


def small_script(seed):
    """A generated script, cut down to one statement in each of two sessions, so that every order can be run."""
    lines = generator.script(seed).splitlines()
    steps = [
        line for line in lines if line[1:2] == ":" and not re.search("BEGIN|COMMIT|ROLLBACK|SAVEPOINT|RELEASE", line)
    ]
    firsts = [next((line for line in steps if line[0] == session), "") for session in "AB"]
    return "\n".join([*(line for line in lines if line[1:2] != ":"), *firsts, "Check: TABLE stock ORDER BY id;"])


def test_merging_states_inside_routines_loses_no_outcome():
    assert sum(compare(small_script(seed), "postgres", "row", 0, budget=300) for seed in range(3)) >= 1
