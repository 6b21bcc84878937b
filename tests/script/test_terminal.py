import pytest

from lesson_engine import explore_script, run_script, transcript_text
from lesson_engine.report.declarations import warnings

SETUP = "CREATE TABLE t (id int PRIMARY KEY, n int);\nINSERT INTO t VALUES (1, 10), (2, NULL);\n"


def answers(steps, dialect="postgres"):
    transcript = run_script(SETUP + steps, dialect)
    assert transcript.refused is None
    return [step.error.code if step.error else step.rows or step.tag or step.status for step in transcript.steps]


@pytest.mark.parametrize(
    ("read", "why"),
    [
        ("SELECT n FROM t WHERE id = 1 FOR UPDATE NOWAIT", "failed with 55P03"),
        ("SELECT n FROM t WHERE id = 1 FOR UPDATE SKIP LOCKED", "found no row"),
        ("SELECT n FROM t", "found more than one row"),
        ("SELECT n FROM t WHERE id = 2", "gave NULL"),
    ],
)
def test_a_step_that_needs_what_a_read_did_not_give_is_not_sent(read, why):
    steps = f"""A: BEGIN; DELETE FROM t;
        B: {read} \\gset
        SELECT :n + 1 AS m \\gset
        SELECT :m;
        \\if :n
        SELECT 'then';
        \\endif
        SELECT 'after';"""
    assert answers(steps)[3:] == ["not sent", "not sent", "not sent", (("after",),)]
    assert f"not sent: :n has no value, since the read in step 3 {why}" in transcript_text(run_script(SETUP + steps))


def test_a_variable_that_no_read_names_is_still_refused():
    transcript = run_script(SETUP + "A: SELECT n FROM t WHERE false \\gset\nSELECT :typo;")
    assert ":typo has no value" in transcript.refused.message


def test_a_check_that_cannot_be_sent_fails():
    text = SETUP + "A: SELECT 1;\nCheck: SELECT n FROM t WHERE false \\gset\nSELECT :n = 1;"
    assert run_script(text).failed
    assert explore_script(text).failed


def test_a_failed_read_is_an_outcome_of_the_search():
    claim = "BEGIN; SELECT n FROM t WHERE id = 1 FOR UPDATE NOWAIT \\gset\nUPDATE t SET n = :n - 1 WHERE id = 1; END;"
    found = explore_script(f"{SETUP}A: {claim}\nB: {claim}")
    assert found.complete
    assert sum(any(step.error for step in outcome.steps) for outcome in found.outcomes) == 2


def test_autocommit_off_begins_before_all_but_a_few_statements():
    steps = "A: \\set AUTOCOMMIT off\nVACUUM t; DELETE FROM t; ROLLBACK; SELECT count(*) FROM t; VACUUM t;"
    assert answers(steps) == ["VACUUM", "DELETE 2", "ROLLBACK", (("2",),), "25001"]


def test_on_error_rollback_undoes_only_the_failed_statement():
    steps = """A: \\set ON_ERROR_ROLLBACK on
        BEGIN; DELETE FROM t WHERE id = 1; SAVEPOINT s; SELECT 1 / 0; DELETE FROM t; ROLLBACK TO s; COMMIT;
        SELECT id FROM t;"""
    assert answers(steps)[3:] == ["22012", "DELETE 1", "ROLLBACK", "COMMIT", (("2",),)]


def test_on_error_stop_hangs_up_and_so_frees_the_locks():
    steps = """A: \\set ON_ERROR_STOP 1
        BEGIN; SELECT 1 FROM pg_advisory_lock(1);
        B: SELECT 2 FROM pg_advisory_lock(1);
        A: SELECT 1 / 0; COMMIT;"""
    assert answers(steps)[2:] == [(("2",),), "22012", "not sent"]


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_only_a_false_declaration_is_warned_of(dialect):
    steps = """A: BEGIN; --> waits
        A: UPDATE t --> no wait
           SET n = 1 WHERE '--> waits' <> '';
        B: DELETE FROM t; --> waits for A; wiats
        A: COMMIT;"""
    found = warnings(run_script(SETUP + steps, dialect))
    assert [warning.partition(",")[0][:26] for warning in found] == [
        "Line 3: declared `waits`",
        "Line 6: `wiats` is not som",
    ]
