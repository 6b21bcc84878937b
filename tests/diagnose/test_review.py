import json

import pytest

from lesson_engine import run_script
from lesson_engine.cli import main
from lesson_engine.diagnose.review import review
from lesson_engine.diagnose.review.html import review_html

SCHEMA = """
CREATE TABLE customers (id int PRIMARY KEY, email varchar(40));
CREATE TABLE orders (id int PRIMARY KEY, customer int, total int);
"""
LIMIT = "SET lock_timeout = '1s';\n"


def kinds(migration, dialect="postgres", **options):
    found = review(migration, SCHEMA, dialect, **options)
    assert not found.refused
    return [(finding.kind, finding.lines) for finding in found.findings]


@pytest.mark.parametrize(
    ("migration", "expected"),
    [
        ("ALTER TABLE orders ADD note text;", [("no timeout", (1,))]),
        (LIMIT + "ALTER TABLE orders ADD note text;", []),
        ("SET lock_timeout = '1h'; ALTER TABLE orders ADD note text;", [("no timeout", (1,))]),
        ("BEGIN; SET LOCAL lock_timeout = 500; COMMIT;\nALTER TABLE orders ADD note text;", [("no timeout", (2,))]),
        ("CREATE INDEX CONCURRENTLY ON orders (total);", []),
        (LIMIT + "ALTER TABLE orders ADD token uuid DEFAULT gen_random_uuid();", [("long", (2,))]),
        (LIMIT + "BEGIN; ALTER TABLE orders ADD n int;\nUPDATE orders SET n = 0; COMMIT;", [("long", (3,))]),
        (LIMIT + "BEGIN; ALTER TABLE orders ADD n int; UPDATE orders SET n = 0 WHERE id = 1; COMMIT;", []),
        (LIMIT + "BEGIN; ALTER TABLE orders ADD n int;\nALTER TABLE customers ADD n int; END;", [("pile-up", (2, 3))]),
        (LIMIT + "TRUNCATE orders;", []),
        ("BEGIN; CREATE TABLE t (n int); CREATE INDEX ON t (n); ALTER TABLE t RENAME TO u; TRUNCATE u; END;", []),
        (LIMIT + "ALTER TABLE orders RENAME TO sales;\nCREATE INDEX ON sales (total);", [("long", (3,))]),
    ],
)
def test_findings(migration, expected):
    assert kinds(migration) == expected


def test_a_lock_is_held_until_the_transaction_ends():
    migration = "ALTER TABLE orders ADD n int;\nSELECT 1;\n"
    assert [change.until for change in review(migration, SCHEMA).changes] == [1, 2]
    wrapped = review(migration + "-- the end", SCHEMA, single_transaction=True)
    assert [(change.until, set(change.holds)) for change in wrapped.changes[1:3]] == [(4, {"orders"})] * 2


SHAPE = """
A: INSERT INTO orders (id, customer, total) VALUES (2, NULL, NULL);
A: INSERT INTO orders (id, customer, total) VALUES (3, 9, 5);
A: INSERT INTO orders (id, customer, total) VALUES (4, 1, -5);
A: INSERT INTO orders (id, customer, total) VALUES (5, 1, 7);
A: SELECT id, row_to_json(orders)::text LIKE '%null%' FROM orders ORDER BY id;
"""


@pytest.mark.parametrize(
    "statement",
    [
        "CREATE UNIQUE INDEX ON orders (total)",
        "REINDEX TABLE orders",
        "alter table only public.orders add check (total > 0)",
        "ALTER TABLE orders ADD CONSTRAINT fk FOREIGN KEY (customer) REFERENCES customers ON DELETE SET NULL",
        "ALTER TABLE orders ADD UNIQUE (total), ALTER customer SET NOT NULL",
        "ALTER TABLE orders ADD COLUMN token uuid DEFAULT gen_random_uuid() NOT NULL UNIQUE",
        'ALTER TABLE orders ADD n int DEFAULT 1 CONSTRAINT "it\'s" CHECK (n IS NOT NULL) REFERENCES customers',
    ],
)
def test_the_safer_form_has_no_finding_and_enforces_the_same(statement):
    schema = SCHEMA + "INSERT INTO customers VALUES (1); INSERT INTO orders VALUES (1, 1, 7);"
    found = review(f"BEGIN; {statement}; COMMIT;", schema)
    assert "long" in [finding.kind for finding in found.findings]
    assert found.safer.findings == ()

    def behaviour(migration):
        return [
            (step.error and step.error.code, step.rows) for step in run_script(migration + SHAPE, schema=schema).steps
        ]

    assert behaviour(found.safer.migration.text) == behaviour(found.migration.text) != []


def test_what_no_statement_can_mend_stays_a_finding():
    found = review("ALTER TABLE orders ALTER total TYPE bigint;", SCHEMA)
    assert [finding.kind for finding in found.safer.findings] == ["long"]
    assert any("add a new column" in caution for caution in found.cautions)


def test_a_swap_of_names_is_never_split():
    swap = "ALTER TABLE orders RENAME TO old;\nALTER TABLE customers RENAME TO orders;\n"
    assert f"BEGIN;\n{swap}COMMIT;" in review(swap, SCHEMA, single_transaction=True).safer.migration.text


TWO_TABLES = LIMIT.replace("1s", "5s") + "BEGIN;\nALTER TABLE orders ADD n int;\nALTER TABLE customers ADD n int;\nEND;"


def test_a_deadlock_with_the_application_comes_with_its_script():
    application = "BEGIN; SELECT * FROM customers; SELECT * FROM orders; COMMIT;"
    found = review(TWO_TABLES, SCHEMA, application=application)
    assert found.findings[0].kind == "deadlock"
    steps = run_script(found.findings[0].script, schema=SCHEMA).steps
    assert "40P01" in [step.error.code for step in steps if step.error]
    assert found.safer.exit_status == 0 and "No deadlock" in found.safer.traffic.covered


def test_an_application_that_cannot_work_gives_no_all_clear():
    found = review(LIMIT + "ALTER TABLE orders ADD n int;", SCHEMA, application="App: SELECT nope FROM orders;")
    assert found.exit_status == 3 and "proves nothing" in found.traffic.gap


def test_mysql():
    assert kinds("ALTER TABLE orders ADD note text;", "mysql") == [("no timeout", (1,))]
    assert kinds("CREATE TABLE t (n int); ALTER TABLE t MODIFY n bigint;", "mysql") == []
    found = review("ALTER TABLE orders ADD FOREIGN KEY (customer) REFERENCES customers (id);", SCHEMA, "mysql")
    assert [(change.algorithm, change.blocks_writes) for change in found.changes] == [("COPY", True)]
    assert found.safer.findings == () and "INPLACE" in [change.algorithm for change in found.safer.changes]


@pytest.mark.parametrize(
    ("migration", "line", "words"),
    [
        ("SELECT 1;\nALTER TABLE nope ADD n int;", 2, "would stop here"),
        ("BEGIN;\nCREATE INDEX CONCURRENTLY ON orders (total);", 2, "inside a transaction block"),
        ("A: SELECT 1;", 1, "no session labels"),
    ],
)
def test_a_migration_that_would_fail_is_refused(migration, line, words):
    refused = review(migration, SCHEMA).refused
    assert refused.line == line and words in refused.message


def test_the_readers_text_stays_text():
    page = review_html(review('CREATE INDEX ON "<i>" (n) /* <b> */;', 'CREATE TABLE "<i>" (n int);'))
    assert "&lt;i&gt;" in page and '"<i>' not in page and "/* <b>" not in page


def test_the_command_runs_each_file_on_what_the_last_left(tmp_path, capsys):
    texts = SCHEMA, "\ufeffCREATE TABLE t (n int);\r\n", "\n\nCREATE INDEX ON t (n);"
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.sql").write_text(text, encoding="utf-8")
    assert main(["review", "--json", "--schema", *map(str, sorted(tmp_path.iterdir()))]) == 1
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert first["findings"] == []
    [statement] = second["statements"]
    assert (statement["line"], statement["locks"], statement["scans"]) == (3, [["t", "SHARE"]], ["t"])
