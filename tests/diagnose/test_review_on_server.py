"""What the review says of each statement, against what a real PostgreSQL locks, rewrites and scans."""

import re
from pathlib import Path

import psycopg
import pytest

from lesson_engine.diagnose.review import review
from lesson_engine.diagnose.review.rulebooks import strongest
from lesson_engine.verify.command import scratch_database

SCHEMA, MIGRATIONS = Path(__file__).with_name("migrations.sql").read_text(encoding="utf-8").split("\n\n")
TABLES = """SELECT oid, relname, relfilenode, pg_stat_get_xact_numscans(oid) FROM pg_class
WHERE relkind IN ('r', 'p', 'm') AND oid >= 16384"""
LOCKS = "SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'"


@pytest.fixture(scope="module")
def dsn(postgres_dsn):
    with scratch_database(postgres_dsn) as database:
        database.begin("")
        yield psycopg.conninfo.make_conninfo(postgres_dsn, dbname=database.name)


def observed(connection, sql):
    """Each statement has a transaction of its own, so that every lock is one that it asked for."""
    with connection.transaction():
        before = {oid: rest for oid, *rest in connection.execute(TABLES)}
        connection.execute(sql)
        after = {oid: rest for oid, *rest in connection.execute(TABLES) if oid in before}
        locks = {}
        for oid, mode in connection.execute(LOCKS):
            if oid in before:
                spelt = " ".join(re.findall("[A-Z][a-z]+", mode)[:-1]).upper()
                locks[before[oid][0]] = strongest(locks.get(before[oid][0], spelt), spelt)
    rewrites, scans = ({before[oid][0] for oid in after if after[oid][at] != before[oid][at]} for at in (1, 2))
    return locks, rewrites, scans


@pytest.mark.parametrize("migration", MIGRATIONS.splitlines())
def test_the_server_agrees_with_the_review(dsn, migration):
    found = review(f"BEGIN; {migration} COMMIT;", SCHEMA)
    assert not found.refused
    with psycopg.connect(dsn, autocommit=True) as connection:
        connection.execute(f"DROP SCHEMA IF EXISTS public, old CASCADE; CREATE SCHEMA public; {SCHEMA}")
        for change in found.changes[1:-1]:
            locks, rewrites, scans = observed(connection, change.sql)
            assert (change.locks, change.rewrites) == (locks, rewrites), change.sql
            # Whether the check of a foreign key scans the parent is up to the plan.
            assert change.scans == scans or (change.scans < scans and len(locks) > 1), change.sql
