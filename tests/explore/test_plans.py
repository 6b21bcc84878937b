"""The option that tries other plans, and the `\\plan` that makes each of its outcomes a script."""

import pytest

from lesson_engine import explore_script, run_script, transcript_text
from lesson_engine.report.verdict import verdict
from tests.explore.brute_force import compare, replays

SETUP = """CREATE TABLE t (id int PRIMARY KEY, k int, n int); CREATE INDEX by_k ON t (k);
INSERT INTO t VALUES (1, 20, 0), (2, 10, 0);
CREATE TABLE u (id int PRIMARY KEY, t_id int); INSERT INTO u VALUES (1, 2), (2, 1);
"""


def both(statement):
    return f"{SETUP}A: {statement};\nB: {statement};\n"


def deadlocks(text, dialect, **options):
    found = explore_script(text, dialect, grain="row", **options)
    assert found.complete
    replays(found, dialect)
    return [outcome for outcome in found.outcomes if outcome.deadlock]


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_one_statement_deadlocks_with_itself_under_two_plans(dialect):
    text = both("UPDATE t SET n = 1 WHERE k > 0")
    assert not deadlocks(text, dialect)
    assert [len(outcome.plans) for outcome in deadlocks(text, dialect, plans=True)] == [1, 1]


def test_an_order_by_holds_under_every_plan():
    assert not deadlocks(both("SELECT id FROM t WHERE k > 0 ORDER BY id FOR UPDATE"), "postgres", plans=True)


def test_on_mysql_it_does_not_since_the_scan_locks_before_the_sort():
    assert deadlocks(both("SELECT n FROM t WHERE k > 0 ORDER BY id FOR UPDATE"), "mysql", plans=True)


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_a_join_may_start_from_its_other_table(dialect):
    query = "A: SELECT t.id + t.n FROM t JOIN u ON u.t_id = t.id FOR UPDATE;"
    rows = {run_script(f"{SETUP}A: \\plan first {table}\n{query}", dialect).steps[0].rows for table in "tu"}
    assert rows == {(("1",), ("2",)), (("2",), ("1",))}


def test_the_verdict_names_the_plan_that_breaks_the_rule():
    claim = "UPDATE t SET n = 1 WHERE id = (SELECT id FROM t WHERE k > 0 LIMIT 1 FOR UPDATE)"
    text = f"{SETUP}A: {claim};\nB: SELECT 1;\nCheck: SELECT n = 1 FROM t WHERE id = 1;"
    assert explore_script(text).safe
    found = explore_script(text, plans=True)
    assert verdict(found).headline.startswith("Under another query plan")
    assert "line 4 has the plan “" in verdict(found).details[0]
    assert explore_script(found.outcomes[0].script).failed
    assert compare(text, "postgres", "row", 0, budget=2_000, plans=True)


def test_a_plan_that_the_statement_lacks_is_reported():
    text = transcript_text(run_script(SETUP + "A: \\plan index t nope\nA: DELETE FROM t WHERE k > 0;"))
    assert "ran with its usual plan. Its others are: scan t, scan t backward, index t by_k." in text


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT id FROM t ORDER BY n FOR UPDATE",
        "UPDATE t SET n = v.n FROM (VALUES (1, 5), (2, 6)) v (id, n) WHERE t.id = v.id",
    ],
)
def test_neither_a_sort_with_ties_nor_a_list_of_values_fixes_the_order(statement):
    assert "No ORDER BY fixes" in transcript_text(run_script(f"{SETUP}A: {statement};"))
    assert deadlocks(both(statement), "postgres", plans=True)


def test_a_merge_that_joins_to_a_limited_claim_is_said_to_be_uncertain():
    claim = "MERGE INTO t USING (SELECT id FROM t LIMIT 1 FOR UPDATE) c ON t.id = c.id WHEN MATCHED THEN DELETE"
    assert "run the subquery again" in transcript_text(run_script(f"{SETUP}A: {claim};"))
    outer = f"{claim} WHEN NOT MATCHED THEN DO NOTHING"
    assert "run the subquery again" not in transcript_text(run_script(f"{SETUP}A: {outer};"))


@pytest.mark.parametrize("query", ["SELECT DISTINCT id FROM t", "SELECT id FROM t GROUP BY id"])
def test_groups_come_in_no_fixed_order(query):
    text = f"{SETUP}A: UPDATE t SET n = 1 WHERE id = ({query} LIMIT 1);\nCheck: SELECT n = 1 FROM t WHERE id = 1;"
    assert explore_script(text).safe
    found = explore_script(text, plans=True)
    assert not found.safe
    replays(found, "postgres")
