import os
import re
import shutil
import subprocess
import uuid
from pathlib import Path
from xml.etree import ElementTree

import markdown
import psycopg
import pytest

from lesson_engine.report.exports import EXPORTS
from lesson_engine.script import run_script
from lesson_engine.sql.errors import Refusal

SETUP = "CREATE TABLE t (id int PRIMARY KEY, note text); INSERT INTO t VALUES (1, '{}'), (2, 'b');\n"
DEADLOCK = SETUP + (
    "A: BEGIN; DELETE FROM t WHERE id = 1; B: BEGIN; DELETE FROM t WHERE id = 2;\n"
    "A: DELETE FROM t WHERE id = 2 RETURNING note; B: DELETE FROM t WHERE id = 1; A: COMMIT; B: ROLLBACK;"
)
AWKWARD = SETUP + (
    "step: SELECT note AS \"}\", $$it's }$$ AS a, E'\\\\}' AS b /* } */ FROM t WHERE id = 1;\n"
    "step: SELECT 2 AS wanted \\gset\nstep: BEGIN; DELETE FROM t WHERE id = :wanted -- }\n;\n"
    "B: DELETE FROM t WHERE id = 2 RETURNING note;"
)
MARKUP = "A: SELECT '```\n<script>x</script>; %%{init}%% #1;\n\\! ls' AS \"<b>\";"


def export(form, script, dialect="postgres"):
    return EXPORTS[form](run_script(script, dialect))


def test_markdown_keeps_the_readers_text_inside_its_fences():
    html = markdown.markdown(export("markdown", MARKUP), extensions=["fenced_code"])
    assert set(re.findall(r"<(\w+)", html)) == {"h3", "pre", "code"}


def test_mermaid_writes_markup_as_codes():
    request, reply = export("mermaid", MARKUP).splitlines()[-2:]
    for line in (request, reply):
        assert not set(re.sub(r"#\d+;|<br/>", "", line.partition(": ")[2])) & set("<>;#%`{}")
    assert "#60;script#62;" in request


def test_mermaid_shows_waits_and_errors():
    diagram = export("mermaid", DEADLOCK)
    assert "Note over S1: waits for B" in diagram
    assert "DB--xS2: ERROR 40P01" in diagram
    assert "DB-->>S1: (5) note = b" in diagram


def test_mermaid_breaks_a_long_statement_into_lines():
    sql = "SELECT " + ", ".join(f'abs({number}) AS "n{number}"' for number in range(20))
    lines = export("mermaid", f"A: {sql};").splitlines()[-2].partition("1. ")[2].split("<br/>")
    assert " ".join(lines) == sql
    assert max(map(len, lines)) <= 48


def test_psql_steps_are_numbered_with_variables_filled_in():
    steps = export("psql", AWKWARD)
    assert "-- 4. In window step:\nDELETE FROM t WHERE id = 2" in steps
    assert "-- Expect: waits for step" in steps


def test_an_expected_value_never_leaves_its_comment():
    assert export("psql", MARKUP).splitlines()[-1].startswith("-- Expect: <b> = ```")


@pytest.mark.parametrize(
    ("script", "dialect", "reason"), [("A: SELECT 1;", "mysql", "MySQL"), ("A: SELECT 'open", "postgres", "line 1")]
)
def test_a_spec_that_cannot_be_made_says_why(script, dialect, reason):
    with pytest.raises(Refusal, match=reason):
        export("spec", script, dialect)


@pytest.fixture
def isolationtester(postgres_dsn):
    tool = shutil.which("isolationtester")
    if not tool and (server := shutil.which("postgres", path=os.environ.get("POSTGRES_BIN"))):
        tool = shutil.which(Path(server).resolve().parents[1] / "lib/pgxs/src/test/isolation/isolationtester")
    if tool is None:
        pytest.skip("isolationtester is neither on PATH nor beside postgres")
    name = f"spec_{uuid.uuid4().hex}"

    def run(spec):
        dsn = psycopg.conninfo.make_conninfo(postgres_dsn, dbname=name)
        done = subprocess.run([tool, dsn], input=spec, capture_output=True, text=True, timeout=60)
        assert done.returncode == 0, done.stderr
        return done.stdout

    with psycopg.connect(postgres_dsn, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield run
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_the_real_tool_finds_the_same_deadlock_victim(isolationtester):
    output = isolationtester(export("spec", DEADLOCK))
    assert "step s5: DELETE FROM t WHERE id = 2 RETURNING note; <waiting ...>" in output
    assert "step s6: <... completed>\nERROR:  deadlock detected" in output


def test_the_real_tool_takes_braces_variables_and_an_endless_wait(isolationtester):
    output = isolationtester(export("spec", AWKWARD))
    assert "{}|it's }|\\}" in output
    assert "step s5: <... completed>" in output
    assert "ERROR" not in output


HELD_STEP = "CREATE TABLE t (n int);\nA: BEGIN; LOCK t;\nB: TABLE t;\nB: SELECT '<b>';"


@pytest.mark.parametrize("form", ["mermaid", "psql", "spec", "svg"])
def test_no_export_drops_a_held_step_in_silence(form):
    assert "never" in EXPORTS[form](run_script(HELD_STEP)).partition("Step 4")[2]


def test_mermaid_has_the_set_up_and_the_picture_is_plain_text():
    transcript = run_script(HELD_STEP + "A: SELECT E'\\x1b'; COMMIT;")
    assert "Set-up#58; CREATE TABLE t" in EXPORTS["mermaid"](transcript)
    shown = "".join(ElementTree.fromstring(EXPORTS["svg"](transcript)).itertext())
    assert "SELECT '<b>'" in shown and "\x1b" not in EXPORTS["psql"](transcript)
