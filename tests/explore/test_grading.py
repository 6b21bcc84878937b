from dataclasses import replace

import pytest

from lesson_engine import run_script
from lesson_engine.explore.exercises import Break, Claim, Fix, Predict, Range, Rows, load_exercise
from lesson_engine.explore.grading import grade

WORDS = {"title": "Debits", "task": "Lose none.", "hints": (), "explanation": ""}
SETUP = "CREATE TABLE accounts (id int PRIMARY KEY, balance int);\nINSERT INTO accounts VALUES (1, 100), (2, 100);\n"
READ = "SELECT balance FROM accounts WHERE id = 1"
WRITE = "UPDATE accounts SET balance = :balance - 10 WHERE id = 1;"
IN_PLACE = "UPDATE accounts SET balance = balance - 10 WHERE id = 1;"


def both(steps):
    return f"A: {steps}\nB: {steps}"


LOST = both(f"BEGIN; {READ} \\gset\n{WRITE} COMMIT;")
CHECK = "Check: SELECT balance = 80 FROM accounts WHERE id = 1;  -- both debits count"
FIX = Fix(
    **WORDS,
    setup=SETUP,
    script=LOST,
    checks=CHECK,
    forbid=("table lock", "deadlock"),
    solution="",
    second_solution="",
    wrong=(),
)
BREAK = Break(**WORDS, script=f"{SETUP}{LOST}\n{CHECK}", solution="", second_solution="", wrong=())


@pytest.mark.parametrize(
    "answer",
    [
        both(IN_PLACE),
        both(IN_PLACE).lower().rstrip(";") + " -- done",
        both(f"BEGIN; {READ} FOR UPDATE \\gset\n{WRITE} COMMIT;"),
        both(f"BEGIN; SELECT pg_advisory_xact_lock(1); {READ} \\gset\n{WRITE} COMMIT;"),
    ],
)
def test_any_correct_fix_passes(answer):
    assert grade(FIX, answer).passed


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (LOST, "a rule is broken: both debits count"),
        (both("SELECT 1;"), "After A runs alone, with no overlap at all, accounts has balance = 100 for id 1"),
        (both(f"BEGIN; {IN_PLACE} ROLLBACK;"), "the original job"),
        (both(f"BEGIN READ ONLY; {IN_PLACE} COMMIT;"), "A got the error 25006"),
        (both(f"SELECT pg_advisory_lock(1); {IN_PLACE}"), "B waits for ever"),
        (LOST.replace("BEGIN", "BEGIN ISOLATION LEVEL SERIALIZABLE"), "nothing is retried"),
        (both(f"BEGIN; LOCK accounts; {IN_PLACE} COMMIT;"), "takes a table lock"),
        (both(f"BEGIN; {READ} FOR SHARE; {IN_PLACE} COMMIT;"), "deadlock"),
        (both(f"BEGIN; {IN_PLACE}"), "leaves its transaction open"),
        (f"A: {IN_PLACE} {IN_PLACE}\nB: SELECT 1;", "where it should have 90"),
        (f"A: {IN_PLACE} {IN_PLACE}", "Keep the labels"),
        (f"{both(IN_PLACE)}\nCheck: {IN_PLACE}", "Keep the labels"),
        (f"{IN_PLACE}\n{both(IN_PLACE)}", "needs a label"),
        (f"{both(IN_PLACE)}\nDROP TABLE accounts;", "Line 3: A session may not change"),
        (f"{both(IN_PLACE)}\nSELECT nope;", 'Line 3: column "nope" does not exist'),
        (f"{both(IN_PLACE)}\nEXPLAIN SELECT 1;", "Line 3: "),
        (f"{both(IN_PLACE)} /*", "never closed"),
        (both(f"SET session_replication_role = replica; {IN_PLACE}"), "foreign keys off"),
        ("", "empty"),
    ],
)
def test_a_wrong_fix_is_told_why(answer, words):
    verdict = grade(FIX, answer)
    assert not verdict.passed
    assert words in verdict.message


def test_a_failure_shows_the_schedule_that_broke_it():
    assert run_script(grade(FIX, LOST).script).failed


def test_retries_make_serializable_a_fix():
    answer = LOST.replace("BEGIN", "BEGIN ISOLATION LEVEL SERIALIZABLE")
    assert not grade(FIX, answer).passed
    assert grade(replace(FIX, retries=1), answer).passed


SEEDED = replace(
    FIX, setup=SETUP.replace("(1, 100)", "(1, {n})"), data={"n": Range(100, 0, 10**6)}, checks="Check: SELECT true;"
)


@pytest.mark.parametrize(
    "update",
    [
        "SET balance = CASE balance WHEN 100 THEN 90 ELSE 80 END WHERE id = 1",
        "SET balance = balance - 10 WHERE id = 1 AND balance <> 4242",
        "SET balance = balance - 10 WHERE id = 1 AND balance > 0",
    ],
)
def test_other_data_defeats_an_answer_that_fits_only_the_data_shown(update):
    assert grade(SEEDED, both(IN_PLACE)).passed
    verdict = grade(SEEDED, both(f"UPDATE accounts {update};"))
    assert not verdict.passed and "other data" in verdict.message
    assert not run_script(verdict.script).refused


def test_an_answer_with_too_many_numbers_to_try_is_refused():
    answer = both(f"{IN_PLACE} SELECT {', '.join(map(str, range(50, 60)))};")
    assert "at most 8 numbers" in grade(SEEDED, answer).message


def test_data_that_the_exercise_rules_out_is_not_used():
    answer = both("UPDATE accounts SET balance = balance - 10 WHERE id = 1 AND balance > 0;")
    assert grade(replace(SEEDED, assume="{n} >= 20"), answer).passed


EVERY_ROW = "UPDATE accounts SET balance = balance - 10 WHERE id IN (SELECT id FROM accounts ORDER BY id FOR UPDATE);"
DRAWN = replace(
    SEEDED,
    setup=SETUP.replace("(1, 100), (2, 100)", "{rows}"),
    data={"rows": Rows("(1, 100), (2, 100)", ((100, 50),), Range(1, 1, 10**5))},
    script=both(EVERY_ROW),
)


@pytest.mark.parametrize("only", ["id IN (1, 2)", "id <> 777", "balance > 50"])
def test_drawn_rows_defeat_an_answer_that_names_the_rows_shown(only):
    verdict = grade(DRAWN, both(EVERY_ROW.replace("WHERE id IN", f"WHERE {only} AND id IN")))
    assert not verdict.passed and "other data" in verdict.message


def test_an_answer_that_leaves_the_lock_order_to_the_plan_fails():
    verdict = grade(DRAWN, both("UPDATE accounts SET balance = balance - 10 WHERE id > 0;"))
    assert not verdict.passed and "With no ORDER BY" in verdict.message


def test_a_race_fails_even_where_no_check_sees_it():
    assert "never would with one session at a time" in grade(SEEDED, LOST).message


def test_a_race_inside_one_statement_is_found():
    read_then_write = "UPDATE accounts SET balance = (SELECT balance FROM accounts WHERE id = 1) - 10 WHERE id = 1;"
    assert "middle of its statement" in grade(FIX, both(read_then_write)).message
    assert "one session at a time" in grade(replace(FIX, grain="statement"), both(read_then_write)).message


def test_locking_every_row_blocks_a_bystander():
    exercise = replace(FIX, given="C: UPDATE accounts SET balance = 0 WHERE id = 2;", forbid=("blocking",))
    answer = both(f"BEGIN; SELECT 1 FROM accounts ORDER BY id FOR UPDATE; {IN_PLACE} COMMIT;")
    assert "C has to wait" in grade(exercise, answer).message
    assert grade(exercise, both(IN_PLACE)).passed


def test_sleeping_counts_as_waiting():
    assert (
        "To sleep is to wait" in grade(replace(FIX, forbid=("wait",)), both(f"SELECT pg_sleep(1); {IN_PLACE}")).message
    )


def test_a_rule_for_between_statements_does_not_slow_the_finer_search(monkeypatch):
    """A Check that reads a system view stops any two states from merging."""
    monkeypatch.setattr("lesson_engine.explore.fixing.races.DEFAULT_BUDGET", 3_000)
    checks = "Check: SELECT count(*) > 0 FROM pg_stat_user_tables;"
    answer = both(f"DO $$ BEGIN {'PERFORM 1; ' * 4}{IN_PLACE} END $$;")
    assert grade(replace(FIX, checks=checks, grain="statement"), answer).passed


def test_a_required_result_must_occur_in_some_order():
    exercise = replace(FIX, require=(Claim(session="A", error="55P03"),))
    assert "In no order does A get 55P03" in grade(exercise, both(IN_PLACE)).message


def test_a_search_that_was_stopped_does_not_pass():
    assert not grade(FIX, both(IN_PLACE + "SELECT 1;" * 15), progress=lambda _: True).passed


def test_break_it():
    assert not grade(BREAK, BREAK.order).passed
    verdict = grade(BREAK, "a a b b b b a a")
    assert verdict.passed
    assert grade(BREAK, verdict.script).passed
    assert "Only move the steps" in grade(BREAK, verdict.script.replace("- 10", "- 11")).message
    assert "4 of A, 4 of B" in grade(BREAK, ["A", "B"]).message


def test_predict_asks_the_engine():
    choices = Claim("It waits", waits=True), Claim("It reads 100", waits=False, rows=(("100",),))
    exercise = Predict(**WORDS, script=f"{SETUP}A: BEGIN; {IN_PLACE}\nB: {READ};", step=3, choices=choices)
    assert [grade(exercise, choice).passed for choice in (0, 1)] == [False, True]
    with pytest.raises(ValueError, match="0 choices hold"):
        grade(replace(exercise, choices=choices[:1]), 0)


@pytest.mark.parametrize(
    ("text", "words"), [('kind = "quiz"', "kind is one of"), ('kind = "fix"\ntitel = ""', "titel")]
)
def test_a_bad_file_is_named(text, words):
    with pytest.raises(ValueError, match=words):
        load_exercise(text)
