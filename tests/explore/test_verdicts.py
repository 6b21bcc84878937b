"""A verdict says what was judged and what was not, in the terminal, the JSON, the sandbox and an assertion."""

import json

import pytest

from lesson_engine import assert_safe, explore_script, run_script
from lesson_engine.browser.searches import search
from lesson_engine.cli import main
from lesson_engine.report.verdict import verdict

SETUP = "CREATE TABLE c (id int PRIMARY KEY, n int, ok boolean); INSERT INTO c VALUES (1, 0, false), (2, 0, false);\n"
BUMP = "UPDATE c SET n = n + 1 WHERE id = 1;\n"
ATOMIC = f"A: {BUMP}B: {BUMP}"
READ_THEN_WRITE = "SELECT n FROM c WHERE id = 1 \\gset\nUPDATE c SET n = :n + 1 WHERE id = 1;\n"
RULE = "Check: SELECT n = 2 FROM c WHERE id = 1;"
DEADLOCK = "".join(
    f"{name}: BEGIN; UPDATE c SET n = 1 WHERE id = {first}; UPDATE c SET n = 1 WHERE id = {3 - first}; COMMIT;\n"
    for first, name in enumerate("AB", 1)
)
BOOK = "INSERT INTO b SELECT 7 WHERE NOT EXISTS (SELECT FROM b);\n"
RACE_INSIDE = f"CREATE TABLE b (room int);\nA: {BOOK}B: {BOOK}Check: SELECT count(*) = 1 FROM b;"


@pytest.fixture
def explore(tmp_path, capsys):
    def run(steps, *options):
        (path := tmp_path / "script.sql").write_text(SETUP + steps, encoding="utf-8")
        return main(["explore", *options, str(path)]), capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("steps", "status", "strict", "says"),
    [
        (f"A: {READ_THEN_WRITE}B: {READ_THEN_WRITE}{RULE}", 1, 1, "Some orders break a Check"),
        (ATOMIC + RULE.replace("2", "3"), 1, 1, "even when the sessions run one after another"),
        (f"A: {BUMP}B: UPDATE c SET n = n * 2;\n{RULE}", 1, 1, "one after another: B, then A"),
        (ATOMIC + "Check: SELECT n = 2, n FROM c;", 0, 1, "line 4 only observes: it gives 2 columns"),
        (f"-- Session 1\n{BUMP}-- Session 2\n{BUMP}{RULE}", 0, 1, "starts no session"),
        (f"A: UPDAET c;\nB: {BUMP}Check: SELECT true;", 0, 1, "line 2 gets 42601 in every order"),
        (DEADLOCK, 0, 1, "Some orders give a deadlock"),
        (f"A: BEGIN; {BUMP}B: {BUMP}", 0, 1, "line 3 waits for ever in 1 of 3 orders"),
        (RACE_INSIDE, 0, 1, "Not tried: switching inside a statement"),
        (f"A: {BUMP[:-1]} --> waits\nB: {BUMP}{RULE}", 0, 1, "Line 2: declared `waits`"),
        (ATOMIC + RULE, 0, 0, "if sessions switch only between statements"),
    ],
)
def test_no_tick_without_a_judgement(explore, steps, status, strict, says):
    code, text = explore(steps)
    assert (code, says in text, "✓" in text) == (status, True, False), text
    code, text = explore(steps, "--strict")
    assert (code, "✓" in text) == (strict, not strict), text


def test_a_false_boolean_fails_on_mysql(explore):
    assert explore(ATOMIC + "Check: SELECT ok FROM c;", "--dialect", "mysql")[0] == 1
    assert explore(ATOMIC + "Check: SELECT NOT ok FROM c;", "--dialect", "mysql")[0] == 0


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["--allow", "40p01"], 0),
        (["--allow", "23505,40001"], 1),
        (["--allow", "40P01", "--budget", "20"], 3),
    ],
)
def test_strict_passes_only_the_errors_that_are_allowed(explore, options, status):
    assert explore(DEADLOCK, "--strict", *options)[0] == status


def test_strict_passes_an_error_that_a_retry_gets_past():
    work = f"BEGIN ISOLATION LEVEL REPEATABLE READ; {BUMP}COMMIT;\n"
    text = f"{SETUP}A: {work}B: {work}{RULE}"
    assert assert_safe(text, retries=1).safe
    with pytest.raises(AssertionError, match="40001"):
        assert_safe(text)


def test_the_json_lists_each_finding_with_an_outcome_that_shows_it(explore):
    found = json.loads(explore(DEADLOCK + "Check: SELECT n FROM c;", "--json")[1])
    assert [(one["kind"], one["line"]) for one in found["findings"]] == [
        ("error", 2),
        ("error", 3),
        ("unjudged check", 4),
    ]
    steps = run_script(found["outcomes"][found["findings"][1]["outcome"]]["script"]).steps
    assert [step.session for step in steps if step.error] == ["B"]


def test_a_failed_assertion_has_the_simplest_bad_order():
    with pytest.raises(AssertionError) as failure:
        assert_safe(SETUP + DEADLOCK)
    script = str(failure.value).partition("shows it:\n\n")[2].partition("\n\n1  ")[0]
    assert [step.error.code for step in run_script(script).steps if step.error] == ["40P01"]
    assert "\\pause" not in script
    assert_safe(SETUP + DEADLOCK, allow="40P01")


@pytest.mark.parametrize(
    ("text", "says"), [("A: EXPLAIN SELECT 1;", "Stopped at line 1"), (SETUP + DEADLOCK, "budget")]
)
def test_an_unfinished_search_fails_the_assertion(text, says):
    with pytest.raises(AssertionError, match=says):
        assert_safe(text, budget=3)


def test_the_sandbox_goes_on_to_row_grain_before_an_all_clear():
    upsert = "INSERT INTO c VALUES ({}), ({}) ON CONFLICT (id) DO UPDATE SET n = 1;\n"
    scripts = [RACE_INSIDE, f"{SETUP}A: {upsert.format(1, 2)}B: {upsert.format(2, 1)}", SETUP + ATOMIC + RULE]
    answers = [search(text, "postgres", "statement", 0, lambda _: None) for text in scripts]
    assert [(answer["verdict"], answer["tone"]) for answer in answers] == [
        ("Some orders break a Check.", "bad"),
        ("Some orders give a deadlock.", "bad"),
        ("No order breaks a Check.", "good"),
    ]


@pytest.mark.parametrize(("ending", "tone"), [("", "open"), ("ROLLBACK;", "good")])
def test_a_forgotten_commit_gets_no_tick(ending, tone):
    text = f"""CREATE TABLE t (n int); A: BEGIN; INSERT INTO t VALUES (-1); {ending}
               B: SELECT 1; Check: SELECT count(*) = 0 FROM t;"""
    judged = verdict(explore_script(text, grain="row"))
    assert judged.tone == tone
    assert any("A leaves its transaction open" in detail for detail in judged.details) == (not ending)
