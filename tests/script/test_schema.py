"""The schema's own place: what runs where, what is listed, and that a loaded schema is never changed by a run."""

import json

import pytest

from lesson_engine import explore_script, run_script, transcript_text
from lesson_engine.cli import main

DUMP = """\\restrict abc
SET statement_timeout = 0;
SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.customers (id integer NOT NULL, name text);
COPY public.customers (id, name) FROM stdin;
1\tA: it's; no label
\\.
\\unrestrict abc
"""


def obstacles(transcript):
    return [(one.line, one.in_schema) for one in (transcript.refused, *transcript.refused.others)]


@pytest.mark.parametrize("saved", [DUMP, "\ufeff" + DUMP.replace("\n", "\r\n")])
def test_the_settings_of_a_schema_end_with_it(saved):
    transcript = run_script("INSERT INTO customers VALUES (2, 'Bo');\nA: SELECT name FROM customers;", schema=saved)
    assert transcript.steps[0].rows == (("A: it's; no label",), ("Bo",))
    assert transcript.steps[0].line == 2


def test_a_dump_in_set_up_says_why_names_are_not_found():
    refused = run_script(DUMP + "INSERT INTO customers VALUES (2, 'Bo');\nA: SELECT 1;").refused
    assert refused.line == 9
    assert "search_path is empty" in refused.message


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_no_run_changes_the_loaded_schema(dialect):
    schema = "CREATE TABLE t (id serial PRIMARY KEY, n int); INSERT INTO t (n) VALUES (1);"
    script = "INSERT INTO t (n) VALUES (2); A: UPDATE t SET n = n + 1; A: SELECT * FROM t ORDER BY id; A: DROP TABLE t;"
    for _ in range(2):
        assert run_script(script, dialect, schema=schema).steps[1].rows == (("1", "2"), ("2", "3"))
        [outcome] = explore_script(script, dialect, schema=schema).outcomes
        assert "CREATE TABLE" not in outcome.script


def test_all_obstacles_are_listed_but_not_what_follows_from_one():
    schema = """BEGIN;
        CREATE TABLE good (id int PRIMARY KEY);
        CREATE TABLE bad (id intt);
        CREATE INDEX ON bad (id);
        INSERT INTO good VALUES (1), (1);
        CREATE TABLE other (id int REFERENCES good, n int DEFAULT 'x');
        COMMIT;"""
    transcript = run_script("A: SELECT 1;", schema=schema)
    assert obstacles(transcript) == [(3, True), (5, True), (6, True)]
    assert "Also at line 5 of the schema" in transcript_text(transcript)
    assert obstacles(run_script(f"{schema}\nA: SELECT 1;")) == [(3, False), (5, False), (6, False)]


def test_only_a_schema_may_clear_the_way():
    clean = "ALTER TABLE ONLY t DROP CONSTRAINT t_pkey; DROP TABLE t; CREATE SCHEMA public; CREATE TABLE t ();"
    assert not run_script("A: TABLE t;", schema=clean).refused
    assert run_script(f"{clean} A: TABLE t;").refused


def test_connecting_again_takes_up_the_settings_of_the_database():
    schema = """CREATE DATABASE shop WITH TEMPLATE = template0;
        ALTER DATABASE shop SET search_path TO 'app', 'public';
        SET search_path = '';
        \\connect shop
        CREATE SCHEMA app;
        CREATE TABLE t ();"""
    steps = run_script("A: TABLE app.t; A: SET search_path = x; A: RESET search_path; A: TABLE t;", schema=schema).steps
    assert [step.error for step in steps] == [None] * 4


@pytest.mark.parametrize(
    ("schema", "complaint"),
    [
        ("A: SELECT 1;", "no sessions"),
        ("COPY t FROM stdin;\n1\n", "must end with a line"),
        ("BEGIN; CREATE TABLE t ();", "never commits"),
        ("SET timezone = 'Asia/Tokyo';", "timezone"),
        ("-" * 10_000_001, "schema is larger"),
    ],
    ids=lambda text: text[:20],
)
def test_a_schema_that_cannot_load_says_why(schema, complaint):
    refused = run_script("A: SELECT 1;", schema=schema).refused
    assert refused.in_schema
    assert complaint in refused.message


def test_the_command_line_names_the_schema_and_lists_what_is_opaque(tmp_path, capsys):
    schema, script = tmp_path / "schema.sql", tmp_path / "steps.sql"
    script.write_text("A: TABLE t;")
    schema.write_text("CREATE TABLE t (id int);\nCREATE POLICY own ON t USING (true);")
    assert main(["run", "--json", "--schema", str(schema), str(script)]) == 0
    [opaque] = json.loads(capsys.readouterr().out)["opaque"]
    assert (opaque["kind"], opaque["name"], opaque["line"], opaque["in_schema"]) == ("policy", "own on t", 2, True)
    schema.write_text("\nCREATE TABLE t (id intt);")
    for command in ("run", "explore"):
        assert main([command, "--schema", str(schema), str(script)]) == 2
        assert capsys.readouterr().err.startswith(f"{schema}:2: ")


def test_verify_loads_the_schema_but_sends_nothing_that_was_only_kept(postgres_dsn, tmp_path, capsys):
    """The server has no such function, so it would reject the aggregate."""
    schema, script = tmp_path / "schema.sql", tmp_path / "steps.sql"
    schema.write_text(f"{DUMP}CREATE AGGREGATE public.glue(text) (SFUNC = nothing, STYPE = text);")
    script.write_text("A: SELECT name FROM customers FOR UPDATE;")
    assert main(["verify", "--dsn", postgres_dsn, "--schema", str(schema), str(script)]) == 0
    assert "no step of 1 differs" in capsys.readouterr().out
