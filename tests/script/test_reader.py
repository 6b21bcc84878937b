import pytest

from lesson_engine import limits
from lesson_engine.script import run_script
from lesson_engine.script.pasted import with_labels
from lesson_engine.script.reader import read_script, write_script
from lesson_engine.sql.errors import Refusal


def split(text, dialect="postgres"):
    return [(item.session, item.text) for item in read_script(text, dialect).items]


def test_labels_ignore_case_and_carry_over():
    script = read_script("SELECT 0;\nAnn: SELECT 1; SELECT 2;\nb:SELECT 3;\nANN : SELECT 4")
    assert [item.text for item in script.setup] == ["SELECT 0"]
    assert [(item.session, item.number) for item in script.items] == [("Ann", 1), ("Ann", 2), ("b", 3), ("Ann", 4)]
    assert script.sessions == ("Ann", "b")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 'x;\nB: y'",
        "SELECT 'it''s;'",
        "SELECT 'a\\'",
        "SELECT E'a\\';\nB: '",
        'SELECT 1 AS "x;\nB: y"',
        "SELECT $$;\nB: $$",
        "SELECT $a$ $$;\nB: $a$",
        "SELECT a$b$ FROM t",
        "SELECT /* /* ; */\nB: ; */ 1",
        "SELECT -- ;\n1",
        "SELECT\nid::text",
        "SELECT a[\nlow: 2]",
        "SELECT :x",
        "SELECT:x",
    ],
)
def test_postgres_text_that_is_no_boundary(sql):
    assert split(f"A: {sql};\nC: SELECT 2;") == [("A", sql), ("C", "SELECT 2")]


@pytest.mark.parametrize(
    "sql",
    ["SELECT 'a\\';'", 'SELECT "a\\";"', "SELECT `a;b`", "SELECT # ; '\n1", "SELECT 1--1", "SELECT /* /* */ 1"],
)
def test_mysql_text_that_is_no_boundary(sql):
    assert split(f"A: {sql};\nC: SELECT 2;", "mysql") == [("A", sql), ("C", "SELECT 2")]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_byte_order_mark_and_newlines(newline):
    text = "\ufeffA: BEGIN;;\n\n-- B: no\n\tB:\u00a0SELECT\n1; -- why\n".replace("\n", newline)
    items = read_script(text).items
    assert [(item.text, item.line, item.end_line) for item in items] == [("BEGIN", 1, 1), ("SELECT\n1", 4, 5)]


def test_backslash_commands_are_not_steps():
    script = read_script("\\restrict k\nA: SELECT 1 AS x \\gset p_ -- keep\n\\if :p_x\nB: SELECT 2;\nA: \\endif;")
    assert [(item.session, item.source) for item in script.items] == [
        ("A", "SELECT 1 AS x \\gset p_"),
        ("A", "\\if :p_x"),
        ("B", "SELECT 2;"),
        ("A", "\\endif"),
    ]
    assert script.items[2].number == 2


def test_a_written_script_reads_back_the_same():
    script = read_script("SELECT 0;\nA: SELECT 1 -- one\n;\nSELECT 2 AS x \\gset\nB: \\echo 'a b'")
    again = read_script(write_script(script, reversed(script.items)))
    assert [item.source for item in again.items] == [item.source for item in reversed(script.items)]
    assert [item.text for item in again.setup] == ["SELECT 0"]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("", 1, "empty"),
        ("-- nothing\n", 1, "empty"),
        ("A: SELECT 1;\n\0", 2, "not UTF-8 text"),
        ("A: SELECT 1;\nA: SELECT 'x;\n", 2, "never closed"),
        ("A: SELECT 1;\nA: SELECT $q$x;\n", 2, "never closed"),
        ("A: SELECT 1;\n/* /* */", 2, "never closed"),
        ("A: BEGIN\nB: BEGIN;", 1, "semicolon before the label B: on line 2"),
        ("A: SELECT 1\n\\if true", 1, "semicolon before the backslash"),
        ("A: SELECT 1;\nSession 2: BEGIN;", 2, "one word"),
        ("A: SELECT 1; \\gset", 1, "in place of its semicolon"),
        ("A: SELECT 1;\n\\copy t from x", 2, "\\copy"),
        ("A: SELECT 1;\n\\set x `date`", 2, "backquotes"),
        ("A: SELECT 1;\n\\if true\nB: \\endif", 3, "no \\if"),
        ("A: SELECT 1;\n\\if true", 2, "no \\endif"),
        ("A: SELECT 1;\n\\if true\n\\else\n\\else\n\\endif", 4, "cannot follow"),
        ("A: SELECT 1;\n\\pause 2", 2, "\\pause lock 2"),
        ("\\wait\nA: SELECT 1;", 1, "needs a session"),
        ("COPY t FROM stdin;\nit's\n", 1, "COPY"),
        pytest.param("A: SELECT 1;" + " " * limits.SCRIPT_BYTES, 1, "larger", id="size"),
        pytest.param("A:" + "END;" * (limits.STEPS + 1), 1, "steps", id="steps"),
        pytest.param("".join(f"s{n}: END;" for n in range(limits.SESSIONS + 1)), 1, "sessions", id="sessions"),
    ],
)
def test_refusals_name_cause_and_line(text, line, words):
    with pytest.raises(Refusal) as caught:
        read_script(text)
    assert caught.value.line == line
    assert words in caught.value.message


@pytest.mark.parametrize(
    ("pasted", "expected"),
    [
        ("T1> BEGIN;\nT2> SELECT 1\n -> + 1;\n(1 row)", "T1: BEGIN;\nT2: SELECT 1\n   + 1;\n-- (1 row)"),
        (
            "CREATE TABLE t (n int);\n-- Session 1\nBEGIN;\n-- session B:\nSELECT n\nFROM t;",
            "CREATE TABLE t (n int);\n-- Session 1\nS1: BEGIN;\n-- session B:\nB: SELECT n\nFROM t;",
        ),
        (
            "-- Session 1\nshop=# BEGIN;\nBEGIN\n-- Session 2\nmysql> SELECT 1;",
            "-- Session 1\nS1: BEGIN;\n-- BEGIN\n-- Session 2\nS2: SELECT 1;",
        ),
        (
            "\ufeff/* Session A */\r\nBEGIN;\r\n/* Session B */\r\nSELECT 1;",
            "/* Session A */\nA: BEGIN;\n/* Session B */\nB: SELECT 1;",
        ),
        (
            "CREATE TABLE t (n int);\nBEGIN; LOCK t; -- T1\n-- Now:\nSELECT n\nFROM t;  -- T2, BLOCKS",
            "CREATE TABLE t (n int);\nT1: BEGIN; LOCK t; -- T1\n-- Now:\nT2: SELECT n\nFROM t;  -- T2, BLOCKS",
        ),
        ("-- Session 1 is enough\nSELECT 1;", None),
    ],
)
def test_prompts_and_comments_become_labels(pasted, expected):
    assert with_labels(pasted) == expected


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("T1> BEGIN;", "T1> is a terminal's prompt"),
        ("SELECT 'SELECT 1' \\gexec", "does not have the psql command \\gexec"),
        ("CREATE TABLE t (s text DEFAULT \u2018a b\u2019);\nA: SELECT 1;", "curly quote"),
        ("CREATE\u00a0TABLE t (s text);\nA: SELECT 1;", "no-break space"),
    ],
)
def test_what_a_page_brings_with_it_is_named(script, words):
    transcript = run_script(script)
    assert words in " ".join([transcript.refused.message if transcript.refused else "", *transcript.notes])


def test_a_declaration_is_a_comment_on_mysql_too():
    transcript = run_script("A: BEGIN; --> waits\nA: COMMIT;", "mysql")
    assert (transcript.refused, [step.text for step in transcript.steps]) == (None, ["BEGIN", "COMMIT"])
