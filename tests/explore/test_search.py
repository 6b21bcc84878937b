from lesson_engine import explore_script
from tests.explore.brute_force import replays

SETUP = """CREATE TABLE t (id serial PRIMARY KEY, n int NOT NULL CHECK (n >= 0));
CREATE TABLE child (id int PRIMARY KEY, t_id int REFERENCES t);
INSERT INTO t (n) VALUES (10), (20);
"""


def explored(text, dialect="postgres", **options):
    """A complete search, each of whose scripts has been seen to give its outcome."""
    exploration = explore_script(text, dialect, **options)
    assert exploration.complete, exploration.refused
    replays(exploration, dialect)
    return exploration


def debits(level):
    debit = """{0}: BEGIN ISOLATION LEVEL {1};
        SELECT n, n >= 7 AS enough FROM t WHERE id = 1 \\gset
        \\if :enough
        UPDATE t SET n = :n - 7 WHERE id = 1;
        INSERT INTO child VALUES ({2}, 2);
        \\endif
        COMMIT;
    """
    rule = "Check: SELECT n + 7 * (SELECT count(*) FROM child) = 10 FROM t WHERE id = 1;"
    return SETUP + debit.format("A", level, 1) + debit.format("B", level, 2) + rule


def test_it_follows_gset_and_if_to_a_lost_update():
    exploration = explored(debits("READ COMMITTED"))
    assert (exploration.exit_status, exploration.safe) == (1, False)
    assert (exploration.outcomes[0].failed, exploration.outcomes[0].switches) == (True, 2)


def test_serializable_with_retries_is_safe():
    exploration = explored(debits("SERIALIZABLE"), retries=2)
    assert exploration.safe
    retried = [outcome for outcome in exploration.outcomes if outcome.serialization_failure]
    assert retried
    for outcome in retried:
        assert "\\retry" in outcome.script
        assert [step.tag for step in outcome.steps].count("COMMIT") == 2


def test_only_the_finer_grain_finds_the_deadlock_of_two_single_statements():
    update = "UPDATE t SET n = n + 1 WHERE id IN (SELECT id FROM t ORDER BY id {} FOR UPDATE);"
    text = f"{SETUP}A: {update.format('ASC')}\nB: {update.format('DESC')}"
    assert not any(outcome.deadlock for outcome in explored(text).outcomes)
    outcomes = explored(text, grain="row").outcomes
    assert [(outcome.deadlock, "\\pause" in outcome.script) for outcome in outcomes] == [
        (False, False),
        (True, True),
        (True, True),
    ]


def test_the_finer_grain_wakes_waiters_in_any_order():
    draw = "SELECT nextval('t_id_seq'), pg_advisory_xact_lock_shared(1), nextval('t_id_seq');"
    text = f"""{SETUP}A: BEGIN; SELECT pg_advisory_xact_lock(1); COMMIT;\nB: {draw}\nC: {draw}"""

    def draws_of_b(grain):
        steps = (step for outcome in explored(text, grain=grain).outcomes for step in outcome.steps)
        return {step.rows[0][::2] for step in steps if step.session == "B"}

    assert draws_of_b("row") - draws_of_b("statement") == {("3", "6"), ("4", "5")}


def test_an_endless_wait_is_an_outcome():
    text = f"{SETUP}A: BEGIN; DELETE FROM t;\nB: DELETE FROM t; SELECT 1;\nCheck: SELECT true;"
    assert sorted(outcome.endless_wait for outcome in explored(text).outcomes) == [False, True]


def test_a_timeout_that_the_script_sets_may_fire_at_any_wait():
    text = f"{SETUP}A: BEGIN; DELETE FROM t; ROLLBACK;\nB: SET lock_timeout = '1s'; SELECT 1 FROM t FOR UPDATE;"
    errors = [outcome.steps[-1].error for outcome in explored(text).outcomes]
    assert [error and error.code for error in errors] == [None, "55P03"]


def test_get_lock_may_time_out():
    work = "SELECT GET_LOCK('k', 1); SELECT n INTO @n FROM c; UPDATE c SET n = @n + 1; DO RELEASE_LOCK('k');"
    text = f"CREATE TABLE c (n int); INSERT INTO c VALUES (0); A: {work} B: {work} Check: SELECT n = 2 FROM c;"
    assert explored(text, "mysql").failed
    assert explored(text.replace("'k', 1", "'k', -1"), "mysql").safe


def test_a_retry_sets_the_transactions_modes_again():
    work = """SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; BEGIN;
        SELECT n INTO @n FROM c; UPDATE c SET n = @n + 1; COMMIT;"""
    text = f"CREATE TABLE c (n int); INSERT INTO c VALUES (0); A: {work} B: {work} Check: SELECT n = 2 FROM c;"
    retried = [outcome for outcome in explored(text, "mysql", retries=1).outcomes if outcome.deadlock]
    assert {outcome.script.count("SERIALIZABLE") for outcome in retried} == {3}


def test_an_unfinished_search_is_never_safe():
    text = debits("SERIALIZABLE").replace("Check:", "C: SELECT 1; SELECT 2;\nCheck:")
    cut = explore_script(text, budget=60)
    assert (cut.stopped, cut.complete, cut.safe, cut.exit_status) == ("budget", False, False, 3)
    assert cut.outcomes
    reports = []
    stopped = explore_script(text, progress=lambda progress: reports.append(progress.so_far()) or True)
    assert (stopped.stopped, stopped.safe) == ("request", False)
    assert reports == [stopped]


def test_a_refusal_in_any_order_refuses_the_search():
    text = (
        f"{SETUP}A: DELETE FROM t;\nB: SELECT count(*) > 0 AS any FROM t \\gset\n\\if :any\nEXPLAIN TABLE t;\n\\endif"
    )
    exploration = explore_script(text)
    assert (exploration.refused.line, exploration.complete, exploration.exit_status) == (7, False, 2)
