"""From recorded reports to scripts and fixes, and those scripts on the real servers."""

import json
import re
from dataclasses import asdict
from functools import cache

import pytest

from lesson_engine import explore_script, run_script
from lesson_engine.cli import main
from lesson_engine.diagnose.diagnosis import diagnose
from lesson_engine.diagnose.plan import cycle_of
from lesson_engine.diagnose.shrink import shrink_script
from lesson_engine.diagnose.telling import documents, masking
from lesson_engine.diagnose.telling.result import Diagnosis, from_json
from lesson_engine.sql.errors import Refusal
from lesson_engine.verify.command import compare
from tests.diagnose.provoking import SCRIPTS, dialect_of, provoke, recorded


@cache
def diagnosed(name, given="schema log"):
    incident = recorded(name)
    return diagnose(incident.report, [incident.log] * ("log" in given), incident.schema * ("schema" in given))


@pytest.mark.parametrize(
    ("name", "finding", "fix"),
    [
        ("transfer", "took FOR NO KEY UPDATE on the row `id=4711`", "Go through purses in one order"),
        ("trigger", "inside the trigger `played`", "Take the locks in one order"),
        ("batches", "of `hits`", "Sort the rows of each batch by key"),
        ("parent", "to check a foreign key", "Write the row of posts before"),
    ],
)
def test_with_a_log_nothing_is_guessed(name, finding, fix):
    found = diagnosed(name)
    assert (found.guesses, found.inferred) == ((), ())
    assert finding in " ".join(found.findings)
    assert found.fixes[0].title.startswith(fix)
    search = explore_script(found.fixes[0].script, found.dialect, grain=found.fixes[0].grain)
    assert search.complete and not any(outcome.deadlock for outcome in search.outcomes)


@pytest.mark.parametrize(
    ("name", "given", "kinds"),
    [
        ("transfer", "", ["same", "same"]),
        ("new-keys", "", ["same", "same"]),
        ("cascade", "schema", ["update"]),
        ("migration", "", ["table write"]),
        ("parent", "schema", ["child", "child"]),
        ("gap", "", ["gap read", "gap read"]),
        ("unindexed", "schema", ["same"]),
    ],
)
def test_without_a_log_every_earlier_statement_is_marked_as_a_guess(name, given, kinds):
    found = diagnosed(name, given)
    assert [guess.kind for guess in found.guesses] == kinds
    assert found.findings == () and "A guess:" in found.cause
    steps = run_script(found.script, found.dialect).steps
    reported = " ".join(recorded(name).report.split())
    shown = [step.number for step in steps if " ".join(step.text.split()) in reported and step.text != "COMMIT"]
    assert {step.number for step in steps} - set(shown) <= set(found.inferred)
    assert found.script.count("-- a guess") == len(kinds)


def test_a_guess_comes_with_its_alternatives():
    assert [lead.sql.split()[0] for lead in diagnosed("gap", "").guesses[0].leads] == ["SELECT", "DELETE"]


def test_the_script_is_shrunk_but_a_fix_holds_for_the_whole_transaction():
    found = diagnosed("trigger")
    assert "listeners" not in found.script
    assert all("INSERT INTO listeners" in fix.script for fix in found.fixes)


def test_an_index_is_no_fix_if_it_is_not_enough_and_is_one_if_it_is():
    assert "Index lamps (room)" in [fix.title for fix in diagnosed("unindexed", "schema").fixes]
    assert not any(fix.title.startswith("Index") for fix in diagnosed("parent").fixes)


def test_a_weaker_level_that_would_let_both_insert_is_not_offered():
    incident = recorded("gap")
    same = [re.sub(r"\b416\b", "415", text) for text in (incident.report, incident.log)]
    assert [fix.title for fix in diagnosed("gap", "").fixes] == ["Run at READ COMMITTED"]
    found = diagnose(same[0], [same[1]], incident.schema)
    assert [fix.title for fix in found.fixes] == ["Make these transactions take turns"]
    assert found.retry.startswith("A retry is the answer")


def test_a_clients_error_alone_says_what_to_fetch_and_with_a_log_is_enough():
    incident = recorded("transfer")
    error = re.sub(r"(?s)\n\tProcess \d+: .*", "", incident.report)
    alone = diagnose(error)
    assert not alone.script and re.search(r"grep .*'Process \d+ waits for'", alone.missing[0].code)
    assert diagnose(error, [incident.log], incident.schema).findings == diagnosed("transfer").findings


@pytest.mark.parametrize(
    "tail", ["\n\t\\echo x", " -- note\n\t--> error", "; Z: DROP TABLE purses", " AND holder = :name"]
)
def test_a_reports_text_never_becomes_a_command_of_the_script(tail):
    found = diagnose(recorded("transfer").report.replace("WHERE id = 4711", f"WHERE id = 4711{tail}"))
    run = run_script(found.script or "SELECT 1")
    assert not run.refused and not run.claims and set(run.sessions) <= {"A", "B"} and "\\" not in found.script


def test_a_decoded_key_stays_one_literal():
    report = recorded("parent").report
    hostile = b"'); DROP\\'"
    report = report.replace(f"len 11; hex {b'Spring sale'.hex()}", f"len {len(hostile)}; hex {hostile.hex()}")
    script = diagnose(report, [], recorded("parent").schema).script
    assert run_script(f"{script}A: SELECT title FROM posts;", "mysql").steps[-1].rows == ((hostile.decode(),),)


@pytest.mark.parametrize(
    ("name", "secrets"), [("transfer", ["4711", "9302", "ada@"]), ("parent", ["70214", "Spring", "1234"])]
)
def test_masking_leaves_no_real_value_and_the_script_still_deadlocks(name, secrets):
    real = from_json(Diagnosis, json.loads(json.dumps(asdict(diagnosed(name)))))
    masked = masking.masked(real, masking.stand_ins(real))
    assert all(secret in json.dumps(asdict(real)) for secret in secrets)
    assert not [secret for secret in secrets if secret in json.dumps(asdict(masked)) + documents.markdown(masked)]
    assert cycle_of(run_script(masked.script, masked.dialect)) and len(masked.fixes) == len(real.fixes)


def test_replacements_that_lose_the_deadlock_are_refused():
    with pytest.raises(Refusal, match="no longer deadlocks"):
        masking.masked(diagnosed("transfer"), {"4711": "1", "9302": "1"})


def test_the_command_exits_with_0_for_a_script_3_for_a_cause_and_2_for_other_text(tmp_path, capsys):
    texts = [recorded("new-keys").report, "ERROR 1213 (40001): Deadlock found when trying to get lock", "hello"]
    statuses = []
    for text in texts:
        (tmp_path / "report").write_text(text, encoding="utf-8")
        statuses.append(main(["diagnose", "--json", str(tmp_path / "report")]))
    script, cause, refusal = map(json.loads, capsys.readouterr().out.splitlines())
    assert statuses == [0, 3, 2]
    assert script["fixes"] and cause["dialect"] == "mysql" and "No deadlock" in refusal["refused"]["message"]


LOST_UPDATE = """
CREATE TABLE jars (id int PRIMARY KEY, beans int);
CREATE TABLE shelves (id int);
INSERT INTO jars VALUES (1, 10), (2, 10);
A: SELECT beans FROM jars WHERE id = 1 \\gset
B: SELECT beans FROM jars WHERE id = 1 \\gset
C: INSERT INTO shelves VALUES (1);
A: UPDATE jars SET beans = :beans + 1 WHERE id = 1;
B: UPDATE jars SET beans = :beans + 1 WHERE id = 1;
Check: SELECT beans = 12 FROM jars WHERE id = 1;
"""


def test_shrinking_a_failed_check_keeps_what_makes_it_fail_and_not_merely_what_is_left():
    _, small, failure = shrink_script(LOST_UPDATE, "postgres")
    assert (failure, small.sessions, len(small.steps)) == ("the failed Check", ["A", "B", "Check"], 5)
    assert "shelves" not in small.text and "(2, 10)" not in small.text
    with pytest.raises(Refusal, match="Nothing fails"):
        shrink_script("A: SELECT 1;", "postgres")


@pytest.mark.parametrize("name", ["trigger", "parent"])
def test_a_fresh_report_gives_a_script_that_deadlocks_on_the_real_server(name, request):
    dialect = dialect_of(name)
    database = request.getfixturevalue(dialect)
    incident = provoke(request.getfixturevalue(f"{dialect}_dsn"), database, SCRIPTS[name].read_text(encoding="utf-8"))
    run = run_script(diagnose(incident.report, [], incident.schema).script, dialect)
    assert cycle_of(run) and not compare(database, run).differences
