"""`lesson-engine verify` as a user runs it, on the tests' own servers."""

import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from urllib.parse import urlsplit

import psycopg
import pymysql
import pytest

from lesson_engine.script import run_script
from lesson_engine.verify.command import compare, run_on, scratch_database, verify_files
from lesson_engine.verify.real import ServerTrouble
from lesson_engine.verify.recording import differences

SETUP = "CREATE TABLE t (id int PRIMARY KEY, n int);\nINSERT INTO t VALUES (1, 0);\n"
WAITS = SETUP + "A: BEGIN;\nA: UPDATE t SET n = 1 WHERE id = 1;\nB: UPDATE t SET n = 2 WHERE id = 1;\n"
SLEEPS = {"postgres": "SELECT pg_sleep(50)", "mysql": "SELECT sleep(50)"}


@pytest.fixture(params=["postgres", "mysql"])
def dialect(request):
    return request.param


@pytest.fixture
def dsn(request, dialect):
    return request.getfixturevalue(f"{dialect}_dsn")


def ask(dsn, postgres, mysql):
    if not dsn.startswith("mysql"):
        with psycopg.connect(dsn) as connection:
            return [value for (value,) in connection.execute(postgres)]
    parts = urlsplit(dsn)
    login = {"host": parts.hostname, "port": parts.port, "user": parts.username, "password": parts.password or ""}
    with pymysql.connect(**login) as connection, connection.cursor() as cursor:
        cursor.execute(mysql)
        return [value for (value,) in cursor.fetchall()]


def databases(dsn):
    return ask(dsn, "SELECT datname FROM pg_database", "SHOW DATABASES")


def scratch_name(output):
    return re.search(r"lesson_engine_\w+", output)[0]


def test_it_says_where_it_will_run_and_leaves_nothing_there(dsn, capsys):
    assert verify_files(dsn, [("a.sql", WAITS + "A: COMMIT;")]) == 0
    notice, verdict = capsys.readouterr().out.splitlines()
    assert "will run on" in notice and str(urlsplit(dsn).port) in notice
    assert verdict == "a.sql: no step of 4 differs."
    assert scratch_name(notice) not in databases(dsn)


def test_a_step_that_waits_for_ever_does_not_hang_it(postgres_dsn, capsys):
    assert verify_files(postgres_dsn, [("a.sql", WAITS + "B: SELECT 1;")]) == 0
    assert scratch_name(capsys.readouterr().out) not in databases(postgres_dsn)


def test_a_difference_is_printed_with_both_answers(postgres_dsn, capsys):
    """The model's database has another name, of another length."""
    assert verify_files(postgres_dsn, [("a.sql", "A: SELECT 1;\nA: SELECT length(current_database());")]) == 1
    output = capsys.readouterr().out
    assert "a.sql:2: step 2. A: SELECT length(current_database())" in output
    assert re.search(r"model  \|\s+\d+\n", output) and re.search(r"server \|\s+26\n", output)
    assert "1 of 2 steps differ" in output


@pytest.mark.parametrize("part", ["code", "message", "detail", "hint"])
def test_every_part_of_an_error_is_compared(part):
    model = run_script(SETUP + "A: INSERT INTO t VALUES (1, 0);")
    [step] = model.steps
    other = replace(step, result=replace(step.result, error=replace(step.error, **{part: "other"})))
    assert not differences(model, model)
    assert differences(model, replace(model, steps=(other,)))


def test_a_refused_script_is_never_sent_and_stops_only_itself(postgres_dsn, capsys):
    refused = "A: CREATE ROLE made_by_a_test;"
    assert verify_files(postgres_dsn, [("bad.sql", refused), ("good.sql", "A: SELECT 1;")]) == 2
    output = capsys.readouterr()
    assert "bad.sql: not verified: line 1" in output.err
    assert "good.sql: no step of 1 differs" in output.out
    assert "made_by_a_test" not in ask(postgres_dsn, "SELECT rolname FROM pg_roles", None)


def test_a_branch_that_the_model_did_not_take_is_not_sent(postgres_dsn, capsys):
    script = (
        "A: SELECT length(current_database()) = 26 AS real \\gset\n\\if :real\nCREATE ROLE made_by_a_test;\n\\endif"
    )
    assert verify_files(postgres_dsn, [("a.sql", script)]) == 1
    assert "the model never ran this step" in capsys.readouterr().out
    assert "made_by_a_test" not in ask(postgres_dsn, "SELECT rolname FROM pg_roles", None)


@pytest.mark.parametrize("call", ["pg_terminate_backend", "pg_catalog.PG_TERMINATE_BACKEND", '"pg_terminate_backend"'])
def test_a_script_signals_only_its_own_sessions(postgres, postgres_dsn, call):
    with psycopg.connect(postgres_dsn, autocommit=True) as bystander:
        [step] = run_on(postgres, f"A: SELECT {call}({bystander.info.backend_pid});").steps
        assert step.rows == (("f",),)
        assert bystander.execute("SELECT 1").fetchone() == (1,)


def test_a_script_sees_only_its_own_sessions(postgres):
    transcript = run_on(postgres, "A: SELECT 1;\nB: SELECT count(*) FROM pg_catalog.pg_stat_activity;")
    assert transcript.steps[1].rows == (("2",),)


@pytest.mark.parametrize("statement", ["SELECT count(*) FROM `mysql` . user", "USE mysql", "SELECT @@global.port"])
def test_mysql_statements_stay_in_the_scratch_database(mysql, statement):
    with pytest.raises(ServerTrouble, match="outside the scratch database"):
        run_on(mysql, f"A: {statement};")
    mysql.end()


def test_an_hour_of_virtual_time_is_refused(postgres):
    with pytest.raises(ServerTrouble, match="3,600 seconds"):
        compare(postgres, run_script("A: SELECT pg_sleep(3600);"))


def test_a_user_who_is_no_superuser_can_verify_a_deadlock(postgres_dsn):
    script = "A: SELECT pg_advisory_lock(1);\nB: SELECT pg_advisory_lock(2);\n"
    script += "A: SELECT pg_advisory_lock(2);\nB: SELECT pg_advisory_lock(1);"
    with psycopg.connect(postgres_dsn, autocommit=True) as admin:
        role = f"reader_{admin.info.backend_pid}"
        admin.execute(f"CREATE ROLE {role} LOGIN CREATEDB PASSWORD 'reader'")
        try:
            dsn = psycopg.conninfo.make_conninfo(postgres_dsn, user=role, password="reader")
            assert verify_files(dsn, [("a.sql", script), ("b.sql", WAITS)]) == 0
        finally:
            admin.execute(f"DROP ROLE {role}")


@pytest.mark.parametrize("signals", [[signal.SIGINT] * 30, [signal.SIGTERM], [signal.SIGHUP]])
def test_an_interruption_cleans_up(dsn, dialect, tmp_path, signals):
    path = tmp_path / "sleeps.sql"
    path.write_text(f"{WAITS}C: {SLEEPS[dialect]};")
    start = "from signal import *; signal(SIGINT, default_int_handler); signal(SIGHUP, SIG_DFL)"
    start += "; from lesson_engine.cli import main"
    command = [sys.executable, "-c", f"{start}; raise SystemExit(main())", "verify", "--dsn", dsn, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as verify:
        name = scratch_name(verify.stdout.readline())
        asleep = (
            "SELECT datname FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
            "SELECT db FROM performance_schema.processlist WHERE state = 'User sleep'",
        )
        while name not in ask(dsn, *asleep):
            assert verify.poll() is None
            time.sleep(0.05)
        for interruption in signals:
            verify.send_signal(interruption)
            time.sleep(0.002)
        _, errors = verify.communicate(timeout=30)
    assert verify.returncode != 0
    assert "Traceback" not in errors
    assert name not in databases(dsn)


def test_a_step_about_roles_is_left_out_and_does_not_differ(postgres_dsn):
    script = SETUP + "A: GRANT SELECT ON t TO app;\nA: ALTER TABLE t OWNER TO app;\n"
    assert verify_files(postgres_dsn, [("roles.sql", script)]) == 0


def test_the_clock_is_masked_on_a_day_that_the_script_spells_out(dsn):
    script = "CREATE TABLE t (id int PRIMARY KEY, at timestamp DEFAULT now());\nINSERT INTO t (id) VALUES (1);\n"
    script += f"A: INSERT INTO t VALUES (2, '{time.strftime('%Y-%m-%d', time.gmtime())} 01:02:03');\n"
    assert verify_files(dsn, [("a.sql", script + "A: SELECT at FROM t ORDER BY id;")]) == 0


@pytest.mark.parametrize(
    "code",
    [
        "DO $$ BEGIN EXECUTE 'CREATE RO' || 'LE made_by_a_test'; END $$",
        "do /* a comment */ 'BEGIN RESET SESSION AUTHORIZATION; CREATE ROLE made_by_a_test; END'",
    ],
)
def test_code_runs_without_the_right_to_leave_its_database(postgres_dsn, code):
    with scratch_database(postgres_dsn) as database:
        [step] = run_on(database, f"A: {code};").steps
    assert step.error.code == "42501"
    assert not {"made_by_a_test", database.name} & set(ask(postgres_dsn, "SELECT rolname FROM pg_roles", None))


def test_statements_about_the_whole_server_are_left_out(postgres, postgres_dsn):
    script = "A: create user made_by_a_test;\nA: CREATE DATABASE made_by_a_test;\nA: SET ROLE nobody;"
    assert [step.tag for step in run_on(postgres, script).steps] == ["CREATE ROLE", "CREATE DATABASE", "SET"]
    assert "made_by_a_test" not in ask(postgres_dsn, "SELECT rolname FROM pg_roles", None) + databases(postgres_dsn)


def test_a_prepared_transaction_does_not_keep_the_database(postgres_dsn):
    with scratch_database(postgres_dsn) as database:
        steps = run_on(database, SETUP + "A: BEGIN; DELETE FROM t; PREPARE TRANSACTION 'it''s 100%';").steps
    assert steps[-1].tag == "PREPARE TRANSACTION"
    assert database.name not in databases(postgres_dsn)


def test_mysql_code_has_no_right_to_another_database(mysql):
    script = """
        CREATE DATABASE shop;
        USE shop;
        CREATE DEFINER = root FUNCTION who() RETURNS bool READS SQL DATA RETURN current_user() LIKE 'lesson_engine%';
        A: SELECT who(), database();
        A: SET @text = concat('SELECT count(*) FROM my', 'sql.user');
        A: PREPARE elsewhere FROM @text;
    """
    steps = run_on(mysql, script).steps
    assert steps[0].rows == (("1", "shop"),)
    assert steps[2].error.code == "1142"


def test_mysql_takes_a_password_as_it_was_typed(mysql_dsn):
    user, password = f"reader_{os.getpid()}", "5 € #%zz/@"
    ask(mysql_dsn, None, f"CREATE USER {user} IDENTIFIED BY '{password}'")
    try:
        ask(mysql_dsn, None, f"GRANT ALL ON *.* TO {user}")
        dsn = f" mysql+pymysql://{user}:{password}@{mysql_dsn.rpartition('@')[2]}"
        assert verify_files(dsn, [("a.sql", "A: SELECT 1;")]) == 0
    finally:
        ask(mysql_dsn, None, f"DROP USER {user}")
