"""What a golden script cannot hold: refusals, and details that name an oid."""

import pytest

from lesson_engine.script import run_script

ENUM = "CREATE TYPE e AS ENUM ('a');"


def test_two_sessions_that_create_one_table_collide_in_the_catalog():
    steps = run_script("A: BEGIN; CREATE TABLE t (); B: CREATE TABLE IF NOT EXISTS t (); A: COMMIT;").steps
    assert steps[2].ended_after == 4
    assert steps[2].error.message == 'duplicate key value violates unique constraint "pg_type_typname_nsp_index"'


def test_a_rollback_frees_the_name():
    steps = run_script("A: BEGIN; CREATE TABLE t (); B: CREATE TABLE t (); A: ROLLBACK;").steps
    assert (steps[2].ended_after, steps[2].error) == (4, None)


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("SELECT seq_scan FROM pg_stat_user_tables;", "seq_scan"),
        ("SELECT * FROM pg_class;", "reltype"),
        ("CREATE EXTENSION postgis;", "postgis"),
        ("CREATE TABLE t () TABLESPACE fast; A: ALTER TABLE t SET TABLESPACE pg_default;", "tablespace other than"),
        ("CREATE TABLE t (); A: ALTER TABLE t SET TABLESPACE fast;", "tablespace other than"),
        ("SET default_tablespace = fast; CREATE TABLE t (); A: ALTER TABLE t SET TABLESPACE pg_default;", "tablespace"),
        ("CLUSTER;", "without a table"),
        ("VACUUM VERBOSE;", "VERBOSE"),
        (
            "CREATE TABLE t (a int, b int); ALTER TABLE t ALTER a TYPE text, ALTER b TYPE text USING a;",
            "same statement",
        ),
        (
            "CREATE TABLE t (); A: BEGIN; GRANT ALL ON t TO PUBLIC; B: GRANT ALL ON t TO PUBLIC;",
            "two open transactions",
        ),
        ("CREATE SCHEMA s; A: BEGIN; CREATE TABLE s.t (); B: DROP SCHEMA s CASCADE;", "builds on"),
        ("CREATE SCHEMA s; A: BEGIN; DROP SCHEMA s; B: CREATE TABLE s.t ();", "builds on"),
        (f"{ENUM} A: BEGIN; DROP TYPE e; B: CREATE TABLE t (c e[]);", "builds on"),
        (f"{ENUM} A: BEGIN; CREATE TABLE t (c e); B: ALTER TYPE e RENAME TO f;", "builds on"),
        (f"{ENUM} A: PREPARE q AS SELECT 'a'::e; B: ALTER TYPE e RENAME TO f;", "prepared statement"),
        (f"{ENUM} CREATE VIEW v AS SELECT 'a'::e; ALTER TYPE e RENAME VALUE 'a' TO 'b';", "spells out"),
        (f"{ENUM} CREATE TABLE t (c e[] DEFAULT '{{a}}'); ALTER TYPE e RENAME VALUE 'a' TO 'b';", "inside an array"),
        (f"{ENUM} CREATE TABLE t (c e GENERATED ALWAYS AS ('a'));", "user-defined type"),
        ("CREATE TABLE t (a int, b int GENERATED ALWAYS AS (1 / a)); INSERT INTO t VALUES (0);", "cannot be computed"),
        ("CREATE DOMAIN d int; CREATE DOMAIN c d; ALTER DOMAIN d SET NOT NULL;", "made from"),
        ("CREATE DOMAIN d int; CREATE TABLE t (c d[]); ALTER DOMAIN d SET NOT NULL;", "inside an array"),
        ('CREATE TABLE t (a text COLLATE "C", b text COLLATE "POSIX"); SELECT a = b FROM t;', "differ in collation"),
        (
            "CREATE TABLE t AS SELECT n % 2 k FROM generate_series(1, 9) n; CREATE INDEX i ON t (k); CLUSTER i ON t;",
            "equal keys",
        ),
    ],
)
def test_refusals(script, named):
    assert named in run_script(script).refused.message
