"""A block that is malformed, refused or no longer true stops the build, and says why."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort

from lesson_engine.site.blocks import AuthorError, find_blocks
from lesson_engine.site.examples import all_examples
from lesson_engine.site.glossary import Glossary
from lesson_engine.site.library import Context, Library
from lesson_engine.site.rendering import RENDERERS
from lesson_engine.site.scripts import read_example

ROOT = Path(__file__).parents[2]
HELD = "A: BEGIN;\nA: UPDATE t SET n = 1 WHERE id = 1;\n"


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    (folder / "_setup").mkdir(parents=True)
    (folder / "_setup/t.sql").write_text("CREATE TABLE t (id int PRIMARY KEY, n int);\nINSERT INTO t VALUES (1, 0);")
    return folder


def example(script, header="", name="one"):
    return f"```example\nid: {name}\ntitle: One\nsetup: t\n{header}---\n{script}\n```\n"


def draw(docs, page):
    (docs / "index.md").write_text(page)
    library = Library(docs)
    return "".join(RENDERERS[block.kind](block, Context(library, "index.md")) for block in library.blocks)


def test_true_claims_pass_and_never_reach_the_reader(docs):
    html = draw(
        docs, example(HELD + "B: SELECT *  --> waits for A; rows 1, *; SELECT 1\n FROM t FOR SHARE;\nA: COMMIT;")
    )
    assert "waits for A" in html
    assert "--&gt;" not in html


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (example("A: SELECT n FROM t; --> rows 1"), "declared `rows 1`, but step 1"),
        (example("A: SELECT n FROM t; --> waits"), "declared `waits`"),
        (example("A: SELECT 1 / 0; --> deadlock"), "declared `deadlock`"),
        (example("Check: SELECT true; --> fails"), "declared `fails`"),
        (example("A: SELECT 1; --> says nonsense"), "declared `says nonsense`"),
        (example("A: SELECT 1; --> wiats"), "is not something"),
        (example(HELD + "B: DELETE FROM t;"), "undeclared wait"),
        (example("A: SELECT 1 / 0;"), "undeclared error"),
        (example("Check: SELECT false;"), "undeclared failed Check"),
        (example("A: SELECT 'open"), "is refused"),
        (example("A: SELECT 1;\nCheck: SELECT true;", "explore: breaks\n"), "the search gives: safe"),
        (example("A: SELECT 1;", "dialekt: mysql\n"), "unknown key dialekt"),
        (example("A: SELECT 1;") * 2, "is used at index.md:1 and index.md:8"),
        (example("A: SELECT 1;", "stage: rows\ngoal: deadlock\n"), "does not reach the goal"),
        (example("A: SELECT 1;", "stage: rows\nrule: It holds\n"), "needs a Check"),
        (example("A: SELECT 1;", "ask: Why?\n"), "nothing without `stage`"),
        ("```example\nuse: other\n```\n", "no example has the id"),
        ("```snippet\nid: s\ntitle: S\nprints: [granted]\n---\nprint('skipped')\n```\n", "does not print 'granted'"),
    ],
)
def test_a_block_that_is_wrong_says_why(docs, page, message):
    with pytest.raises(AuthorError, match=re.escape(message)):
        draw(docs, page)


def test_the_guides_own_example_holds():
    guide = (ROOT / "docs/reference/authoring.md").read_text(encoding="utf-8")

    assert find_blocks(guide, "guide.md") == []
    (block,) = find_blocks(guide.replace("````markdown", "").replace("````", ""), "guide.md")
    shown = read_example(block, ROOT / "docs")
    shown.check()
    assert len(shown.claims) == 2


def test_the_row_lock_table_is_the_manuals(docs):
    rows = draw(docs, "```conflicts\nlocks: row\n```\n").split("<tr>")[2:]
    assert ["".join(word[0] for word in re.findall("<span>(goes|waits)", row)) for row in rows] == [
        "gggw",
        "ggww",
        "gwww",
        "wwww",
    ]
    assert len(all_examples(docs)) == 16


def test_the_matrix_runs_each_level_and_checks_what_was_expected(docs):
    page = (
        "```anomalies\n- name: Dirty read\n  setup: t\n  happens: {postgres: [], mysql: [read uncommitted]}\n"
        "  script: |\n"
        "    A: BEGIN; UPDATE t SET n = 1;\n    B: BEGIN; SELECT n FROM t; --> rows 1\n    A: ROLLBACK;\n```\n"
    )
    cells = re.findall(r'<td class="(happens|prevented)"', draw(docs, page))
    assert cells == ["prevented"] * 3 + ["happens"] + ["prevented"] * 3
    with pytest.raises(AuthorError, match="dirty-read-mysql-read-uncommitted"):
        draw(docs, page.replace("[read uncommitted]", "[]"))


def test_a_sequence_draws_what_its_paths_share_once(docs):
    paths = "[{example: keep, when: Kept}, {example: undo, when: Undone}]"
    page = example(HELD + "A: COMMIT;", name="keep") + example(HELD + "A: ROLLBACK;", name="undo")
    mermaid = draw(docs, f"{page}```sequence\ntitle: T\npaths: {paths}\n```\n").partition("sequenceDiagram")[2]
    assert re.findall(r"alt \w+|else \w+|\d\. \w+", mermaid) == [
        *("1. BEGIN", "2. UPDATE", "alt Kept", "3. COMMIT", "else Undone", "3. ROLLBACK")
    ]


def test_a_term_is_marked_once_and_only_in_prose(docs):
    (docs / "glossary.md").write_text('# Glossary\n\n## Snapshot\n\nWhat a "query" [sees](x.md).\n')
    html = Glossary(docs).marked("<h2>Snapshot</h2><p><code>snapshot</code> Snapshots, a snapshot.</p>", "../")
    assert html == (
        '<h2>Snapshot</h2><p><code>snapshot</code> <a class="term" href="../glossary/#snapshot" '
        'title="What a &quot;query&quot; sees.">Snapshots</a>, a snapshot.</p>'
    )


def test_the_page_checker_names_file_and_line(docs):
    (docs / "index.md").write_text("# Title\n\n" + example("A: SELECT 1; --> waits"))
    done = subprocess.run([sys.executable, "-m", "lesson_engine.site", docs], capture_output=True, text=True)
    assert done.returncode == 1
    assert "docs/index.md:3: one: declared `waits`" in done.stdout


@pytest.mark.parametrize(("fold", "problems"), [("", 1), ('??? deep-dive "More"\n\n    ', 0)])
def test_a_lesson_may_show_only_so_many_words(docs, fold, problems):
    (docs / "part").mkdir()
    (docs / "part/index.md").write_text("---\npart: 1\nsummary: S\nlessons: [long]\n---\n# Part\n")
    (docs / "part/long.md").write_text(f"---\nsummary: S\n---\n# Long\n\n{fold}{'word ' * 1500}\n")
    command = [sys.executable, "-m", "lesson_engine.site", docs / "part/long.md"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, done.stdout.count("the limit is 1,500")) == (problems, problems)


def test_another_project_is_told_at_once_that_the_plugin_is_not_for_it(tmp_path, caplog):
    (tmp_path / "docs").mkdir()
    (tmp_path / "mkdocs.yml").write_text("site_name: Mine\nplugins: [lessons]\n")
    with pytest.raises(Abort):
        build(load_config(str(tmp_path / "mkdocs.yml")))
    assert "builds this course's own site" in caplog.text


def test_a_false_claim_fails_the_build(docs):

    config = {"docs_dir": str(docs), "site_dir": str(docs.parent / "site"), "nav": ["index.md"]}
    (docs / "index.md").write_text(example("A: SELECT 1; --> rows 1"))
    build(load_config(str(ROOT / "mkdocs.yml"), **config))
    assert 'id="example-one"' in (docs.parent / "site/index.html").read_text(encoding="utf-8")
    (docs / "index.md").write_text(example("A: SELECT 1; --> rows 2"))
    with pytest.raises(Abort, match="1 warnings"):
        build(load_config(str(ROOT / "mkdocs.yml"), **config))
