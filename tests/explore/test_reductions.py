"""The search gives the outcomes, counts and simplest orders that running every order gives."""

from collections import Counter

import pytest

from lesson_engine import explore_script, run_script
from lesson_engine.script.items import write_script
from lesson_engine.script.reader import read_script
from tests.explore.brute_force import SHAPES, compare, seen
from tests.explore.scripts import FAMILIES, KINDS, TABLES, random_script


@pytest.mark.parametrize("shape", range(3))
@pytest.mark.parametrize(("dialect", "family"), KINDS)
def test_no_reduction_changes_what_is_found(dialect, family, shape):
    sizes, grain, retries = SHAPES[shape]
    scripts = (random_script(dialect, family, f"{shape} {seed}", sizes) for seed in range(5))
    assert any(compare(text, dialect, grain, retries, budget=1_500) for text in scripts)


def interleavings(piles):
    if not any(piles):
        yield []
    for index, pile in enumerate(piles):
        if pile:
            for rest in interleavings([*piles[:index], pile[1:], *piles[index + 1 :]]):
                yield [pile[0], *rest]


@pytest.mark.parametrize(("dialect", "seed"), [("postgres", 1), ("postgres", 2), ("postgres", 3), ("mysql", 1)])
def test_the_search_finds_what_run_gives_for_every_order(dialect, seed):
    text = random_script(dialect, "keys", seed, (2, 1))
    script = read_script(text, dialect)
    *piles, check = ([item for item in script.items if item.session == name] for name in script.sessions)
    counts = Counter()
    for items in interleavings(piles):
        transcript = run_script(write_script(script, items + check), dialect)
        if not any(step.held for step in transcript.steps):
            counts[seen(transcript.steps)] += 1
    assert {seen(outcome.steps): outcome.orders for outcome in explore_script(text, dialect).outcomes} == counts


TWO_WRITES = "A: UPDATE t SET n = 1 WHERE id = 1;\nB: UPDATE t SET n = 2 WHERE id = 2;\n"


@pytest.mark.parametrize(
    "steps",
    [
        TWO_WRITES + "Check: SELECT * FROM t;",
        TWO_WRITES + "Check: SELECT array_agg(n) FROM t;",
        TWO_WRITES + "Check: SELECT sum(('x' || n)::int) FROM t;",
        TWO_WRITES + "Check: SELECT sum(n * nextval('t_id_seq')) FROM t;",
        TWO_WRITES + "Check: SELECT ctid FROM t WHERE id = 1;",
        TWO_WRITES + "Check: SELECT xmin FROM t WHERE id = 1;",
        TWO_WRITES + "Check: CREATE TABLE u AS TABLE t; SELECT n FROM u LIMIT 1;",
        """A: BEGIN; SELECT 1 FROM t FOR UPDATE SKIP LOCKED; COMMIT;
        B: BEGIN; SELECT 1 FROM t FOR UPDATE SKIP LOCKED; COMMIT;
        Check: SELECT age(relfrozenxid) FROM pg_class WHERE relname = 't';""",
        "A: BEGIN; SELECT now();\nB: SELECT pg_sleep(1);",
        "A: BEGIN; COMMIT;\nB: SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction';",
        """A: BEGIN; SELECT 1 FROM t WHERE id = 1 FOR UPDATE; COMMIT;
        B: UPDATE t SET n = 5 WHERE id = 2;
        C: SELECT (SELECT n FROM t WHERE id = 2) FROM t WHERE id = 1 FOR UPDATE;""",
    ],
)
def test_what_few_statements_can_see_still_tells_states_apart(steps):
    assert compare(TABLES["postgres"] + steps, "postgres", "statement", 0, budget=500)
    assert len(explore_script(TABLES["postgres"] + steps).outcomes) > 1


@pytest.mark.parametrize(
    ("grain", "steps"),
    [
        (
            "row",
            """A: SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED;
            SELECT n, GET_LOCK('k', 0) FROM w;
            B: UPDATE w SET n = 2;""",
        ),
        (
            "statement",
            """A: BEGIN; UPDATE w SET n = n + 1; COMMIT;
            B: UPDATE w SET n = n * 2;
            C: UPDATE w SET n = n * n;
            Check: SELECT n FROM w;""",
        ),
    ],
    ids=["what a paused statement has read", "the order of two waiters"],
)
def test_innodb_tells_apart(grain, steps):
    text = "CREATE TABLE w (id int PRIMARY KEY, n int); INSERT INTO w VALUES (1, 1);" + steps
    assert compare(text, "mysql", grain, 0, budget=500)


CLAIMS = {
    "postgres": "INSERT INTO bag SELECT 1 WHERE NOT EXISTS (SELECT FROM bag) AND pg_try_advisory_xact_lock(1);",
    "mysql": "SELECT count(*) = 0 AND GET_LOCK('k', 0) AS won FROM bag \\gset\n"
    "INSERT INTO bag SELECT 1 WHERE :won; SELECT RELEASE_LOCK('k');",
}


@pytest.mark.parametrize("dialect", CLAIMS)
def test_the_holder_of_an_advisory_lock_can_finish_between_a_snapshot_and_the_try(dialect):
    text = f"{TABLES[dialect]}A: {CLAIMS[dialect]}\nB: {CLAIMS[dialect]}\nCheck: SELECT count(*) <= 1 FROM bag;"
    assert explore_script(text, dialect).safe
    worst = explore_script(text, dialect, grain="row").outcomes[0]
    assert worst.failed and "\\pause advisory 1" in worst.script
    assert run_script(worst.script, dialect).failed


@pytest.mark.parametrize(
    ("dialect", "holds", "tries"),
    [
        ("postgres", "UPDATE t SET n = 10 WHERE id = 1", "SELECT n FROM t WHERE id = 1 FOR UPDATE NOWAIT"),
        ("mysql", "UPDATE t SET n = 10 WHERE id = 1", "SELECT n FROM t WHERE id = 1 FOR UPDATE SKIP LOCKED"),
        ("postgres", "SELECT pg_advisory_xact_lock(1)", "SELECT pg_try_advisory_xact_lock(1)"),
    ],
)
def test_a_request_that_does_not_wait_can_meet_the_last_lock_of_an_autocommit(dialect, holds, tries):
    text = f"{TABLES[dialect]}A: {holds};\nB: {tries};"
    _, met = explore_script(text, dialect, grain="row").outcomes
    assert "\\pause commit 1" in met.script
    assert compare(text, dialect, "row", 0, budget=500)


@pytest.mark.parametrize("dialect", FAMILIES)
def test_words_in_the_text_change_nothing(dialect):
    def search(column, value):
        steps = (f"{name}: BEGIN; UPDATE w SET {column} = '{value}'; COMMIT;" for name in "ABC")
        found = explore_script(f"CREATE TABLE w ({column} text); INSERT INTO w VALUES ('');{' '.join(steps)}", dialect)
        return found.states, found.orders, len(found.outcomes)

    assert search("idle_timeout", "vacuum xmin pg_locks") == search("note", "x")
