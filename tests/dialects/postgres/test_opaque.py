"""Each kind of opaque object: a step that does not depend on it runs, and one that could is refused by its name."""

import pytest

from lesson_engine import run_script

TABLES = """
CREATE TABLE parent (id int PRIMARY KEY, name text);
CREATE TABLE child (id int, parent int REFERENCES parent ON DELETE CASCADE);
CREATE TABLE other (n int);
INSERT INTO parent VALUES (1, 'a');
"""
COUNTING = """
CREATE FUNCTION count_up() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE other SET n = n + 1; RETURN NULL; END';
CREATE TRIGGER counting AFTER INSERT ON child FOR EACH ROW EXECUTE FUNCTION count_up();
"""
CASES = {
    "rule": (
        "CREATE RULE r AS ON DELETE TO child DO (UPDATE other SET n = 1; UPDATE other SET n = 2);",
        "INSERT INTO child VALUES (1, 1)",
        "DELETE FROM parent",
        "rule r on child",
    ),
    "policy": (
        "CREATE POLICY p ON parent USING (name = user);",
        "TABLE parent",
        "ALTER TABLE parent DROP name",
        "policy p",
    ),
    "aggregate": (
        "CREATE AGGREGATE glue(text) (SFUNC = textcat, STYPE = text);",
        "SELECT max(name) FROM parent",
        "SELECT glue(name) FROM parent",
        "aggregate glue",
    ),
    "caught error": (
        "CREATE AGGREGATE glue(text) (SFUNC = textcat, STYPE = text);",
        "SELECT 1",
        "DO 'BEGIN PERFORM glue(name) FROM parent; EXCEPTION WHEN OTHERS THEN NULL; END'",
        "aggregate glue",
    ),
    "operator": (
        "CREATE OPERATOR public.=== (FUNCTION = texteq, LEFTARG = text, RIGHTARG = text);",
        "SELECT 'a' = name FROM parent",
        "SELECT name === name FROM parent",
        "operator ===",
    ),
    "extension": (
        """CREATE EXTENSION IF NOT EXISTS postgis WITH SCHEMA public;
        CREATE TABLE places (id int PRIMARY KEY, at public.geometry(Point,4326) DEFAULT st_point(0, 0));
        CREATE INDEX ON places USING gist (at);""",
        "INSERT INTO places VALUES (1, '0101') RETURNING at",
        "INSERT INTO places VALUES (2)",
        "extension postgis",
    ),
    "comparison": (
        "ALTER TABLE other ADD ip inet;",
        "UPDATE other SET ip = '::1'",
        "SELECT FROM other WHERE ip = '::1'",
        "inet",
    ),
    "unique index": (
        "ALTER TABLE other ADD ip inet UNIQUE;",
        "INSERT INTO other VALUES (1)",
        "INSERT INTO other VALUES (1, '::1')",
        "index other_ip_key",
    ),
    "search vector": (
        """ALTER TABLE parent ADD terms tsvector GENERATED ALWAYS AS (to_tsvector('english'::regconfig, name)) STORED;
        CREATE INDEX ON parent USING gin (terms);""",
        "UPDATE parent SET name = 'b' RETURNING id, terms IS NULL",
        "TABLE parent",
        "to_tsvector",
    ),
    "collation": (
        'ALTER TABLE other ADD word text COLLATE "de-x-icu" UNIQUE;',
        "SELECT FROM other WHERE word = 'a'",
        "SELECT word FROM other ORDER BY word",
        "de-x-icu",
    ),
    "check": (
        "ALTER TABLE other ADD CHECK (cbrt(n) < acosh(9));",
        "TABLE other",
        "INSERT INTO other VALUES (1)",
        "function",
    ),
    "foreign table": (
        "CREATE FOREIGN TABLE far (id int) INHERITS (other) SERVER elsewhere;",
        "TABLE parent",
        "TABLE other",
        "foreign table far",
    ),
    "table": (
        "CREATE TABLE odd (id int REFERENCES parent) WITH (user_catalog_table);CREATE INDEX ON odd (id);",
        "SELECT FROM parent FOR UPDATE",
        "DELETE FROM parent",
        "table odd",
    ),
    "alteration": ("BEGIN; ALTER TABLE other OF something; COMMIT;", "TABLE parent", "LOCK other", "ALTER TABLE other"),
    "write": (
        f"{COUNTING} INSERT INTO child VALUES (acosh(9), 1);",
        "TABLE parent",
        "TABLE other",
        "INSERT statement for child",
    ),
    "block": ("DO 'BEGIN UPDATE other SET n = acosh(9); END';", "TABLE parent", "TABLE other", "DO block"),
    "statement in a block": (
        "DO 'BEGIN CREATE ROLE app; CREATE RULE r AS ON UPDATE TO other DO NOTHING;CREATE TABLE made (); END';",
        "SELECT FROM made, other",
        "UPDATE other SET n = 1",
        "rule r",
    ),
    "dynamic block": ("DO $$BEGIN EXECUTE 'SELECT ' || acosh(9); END$$;", "SELECT 1", "TABLE parent", "DO block"),
    "publication": (
        "CREATE PUBLICATION p FOR ALL TABLES;",
        "DELETE FROM parent WHERE false",
        "DELETE FROM other",
        "publication p",
    ),
    "event trigger": (
        "CREATE EVENT TRIGGER e ON ddl_command_end EXECUTE FUNCTION f();",
        "TABLE other",
        "CREATE INDEX ON other (n)",
        "event trigger e",
    ),
}


@pytest.mark.parametrize(("definition", "harmless", "dependent", "named"), CASES.values(), ids=CASES)
def test_the_refusal_waits_for_a_step_that_depends_on_it(definition, harmless, dependent, named):
    transcript = run_script(f"A: BEGIN; {harmless};\nA: {dependent};", schema=TABLES + definition)
    assert [step.error for step in transcript.steps] == [None, None]
    assert (transcript.refused.line, transcript.refused.in_schema) == (2, False)
    assert named in transcript.refused.message
    assert sum(note.startswith("Kept as opaque") for note in transcript.notes) == 1


def test_a_step_itself_is_never_kept():
    assert "rules" in run_script(f"{TABLES} A: CREATE RULE r AS ON UPDATE TO other DO NOTHING;").refused.message


def test_what_decides_nothing_is_not_listed():
    schema = """CREATE ROLE app LOGIN; GRANT app TO postgres; SET ROLE app; RESET ROLE;
        CREATE PROCEDURAL LANGUAGE plpgsql; COMMENT ON DATABASE postgres IS 'x';
        GRANT ALL ON ALL FUNCTIONS IN SCHEMA public TO app;
        DROP POLICY IF EXISTS p ON other;"""
    transcript = run_script("A: TABLE other;", schema=TABLES + schema)
    assert (transcript.refused, transcript.notes) == (None, ())


def test_a_dropped_rule_is_no_longer_in_the_way():
    schema = f"{TABLES} CREATE RULE r AS ON UPDATE TO other DO NOTHING; DROP RULE r ON other;"
    assert run_script("A: UPDATE other SET n = 1;", schema=schema).steps[0].tag == "UPDATE 0"


def test_an_error_that_no_opaque_object_explains_is_still_the_servers():
    schema = f"{TABLES} CREATE AGGREGATE glue(text) (SFUNC = textcat, STYPE = text);"
    assert run_script("A: SELECT gleu(name) FROM parent;", schema=schema).steps[0].error.code == "42883"
