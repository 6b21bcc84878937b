"""What the course promises of its own pages, beyond what the build checks."""

import re
from pathlib import Path

import psycopg
import pytest
from mkdocs.structure.files import File, Files
from psycopg.conninfo import make_conninfo

from lesson_engine.explore.exercises import Break, Predict, arrange, load_exercise
from lesson_engine.script import run_script
from lesson_engine.site.library import Library
from lesson_engine.site.published.downloads import remove_section_markers
from lesson_engine.verify.command import compare

DOCS = Path(__file__).parents[2] / "docs"
PARTS = ["mvcc", "isolation-levels", "ssi", "row-locks", "phantoms", "vacuum"]
EXERCISES = {path.stem: load_exercise(path.read_text(encoding="utf-8")) for path in DOCS.glob("*/exercises/*.toml")}


def test_each_query_offered_for_copying_is_one_that_an_example_runs():
    page = (DOCS / "who-blocks-whom.md").read_text(encoding="utf-8")
    queries = re.findall(r"```sql\n(.*?);\n```", page, re.DOTALL)
    scripts = [" ".join(example.source.split()) for example in Library(DOCS).examples.values()]
    assert queries
    for query in queries:
        assert any(" ".join(query.split()) in script for script in scripts), query


@pytest.mark.parametrize("name", ["node_postgres.mjs", "with_django.py"])
def test_a_recipe_downloads_whole_and_without_its_section_markers(name):
    file = File(f"recipes/{name}", str(DOCS), "site", use_directory_urls=True)
    code = [line for line in file.content_string.splitlines() if "--8<--" not in line]
    remove_section_markers(Files([file]))
    assert file.content_string.splitlines() == code


def test_the_claim_with_in_exceeds_its_limit_on_a_real_server(postgres_dsn, postgres):
    page = (DOCS / "row-locks/job-claim.md").read_text(encoding="utf-8")
    script = re.search(r"why not with IN.*?```sql\n(.*?)```", page, re.DOTALL)[1]
    postgres.begin(script)
    with psycopg.connect(make_conninfo(postgres_dsn, dbname=postgres.name), autocommit=True) as connection:
        connection.execute(script)
        assert connection.execute("SELECT state FROM jobs").fetchall() == [("running",)] * 3


@pytest.mark.parametrize("name", sorted(name for name in EXERCISES if isinstance(EXERCISES[name], Predict | Break)))
def test_the_server_agrees_on_the_answer_to_an_exercise(request, name):
    exercise = EXERCISES[name]
    script = arrange(exercise, exercise.solution) if isinstance(exercise, Break) else exercise.script
    verdict = compare(request.getfixturevalue(exercise.dialect), run_script(script, exercise.dialect))
    assert not verdict.differences, "\n".join(map(str, verdict.differences))


@pytest.mark.parametrize("part", PARTS)
def test_each_answer_links_to_a_script(part):
    page = (DOCS / part / "_qa.md").read_text(encoding="utf-8")
    answers = page.partition("## Exercises")[0].split("??? question")[1:]
    assert answers
    assert [answer for answer in answers if "](example:" not in answer] == []
