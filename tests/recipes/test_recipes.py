"""The application recipes, with concurrent clients on a real PostgreSQL.

A race is forced, not hoped for: the test locks the row, starts the clients, and lets go once all of them wait for it.
A client that reads without a lock has by then read the old value.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest


@contextmanager
def first_row_locked(database, table):
    with database.transaction():
        database.execute(f"SELECT FROM {table} WHERE id = 1 FOR UPDATE")
        yield


def waiting(database):
    database.execute("SELECT pg_stat_clear_snapshot()")
    query = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    return [pid for (pid,) in database.execute(query)]


def race(database, table, clients, *calls, meanwhile=lambda: None):
    with ThreadPoolExecutor(1) as thread:
        with first_row_locked(database, table):
            results, deadline = thread.submit(clients, *calls), time.monotonic() + 30
            while len(waiting(database)) < len(calls):
                assert not results.done(), f"the clients did not wait: {results.result()}"
                assert time.monotonic() < deadline
                time.sleep(0.01)
            meanwhile()
        return results.result()


def balance(database):
    return database.execute("SELECT balance FROM accounts").fetchone()[0]


def test_the_unsafe_debit_loses_an_update(database, clients):
    assert race(database, "accounts", clients, ("debit_unsafe", 1, 30), ("debit_unsafe", 1, 30)) == ["done", "done"]
    assert balance(database) == 70


@pytest.mark.parametrize("recipe", ["debit", "debit_with_retry"])
def test_a_safe_debit_loses_nothing_and_never_overdraws(database, clients, recipe):
    assert sorted(race(database, "accounts", clients, *[(recipe, 1, 40)] * 3)) == ["done", "done", "insufficient"]
    assert balance(database) == 20


def test_a_debit_that_waits_too_long_is_busy(database, clients):
    with first_row_locked(database, "accounts"):
        assert clients(("debit", 1, 30)) == ["busy"]
    assert balance(database) == 100


@pytest.mark.parametrize("recipe", ["debit", "debit_with_retry"])
def test_a_lost_connection_reaches_the_caller(database, clients, recipe):
    def disconnect():
        database.execute("SELECT pg_terminate_backend(%s, 5000)", waiting(database))

    assert race(database, "accounts", clients, (recipe, 1, 30), meanwhile=disconnect) == ["error 57P01"]
    assert balance(database) == 100


def test_workers_skip_a_locked_job_and_share_the_rest(database, clients):
    with first_row_locked(database, "jobs"):
        claims = clients(*[("claim_job",)] * 7)
    assert sorted(filter(None, claims)) == [[id, f"job {id}", 1] for id in range(2, 7)]
    assert clients(("claim_job",)) == [[1, "job 1", 1]]
    assert database.execute("SELECT count(claimed_at) FROM jobs WHERE state = 'running'").fetchone() == (6,)


def test_only_the_latest_claim_can_finish_a_job(clients, database):
    assert clients(("claim_job",)) == [[1, "job 1", 1]]
    database.execute("UPDATE jobs SET state = 'ready' WHERE id = 1")
    assert clients(("finish_job", 1, 1)) == [False]
    assert clients(("claim_job",)) == [[1, "job 1", 2]]
    assert clients(("finish_job", 1, 1), ("finish_job", 1, 2)) == [False, True]
    assert database.execute("SELECT state FROM jobs WHERE id = 1").fetchone() == ("done",)


def test_a_debit_passes_a_foreign_keys_lock(clients, database):
    with database.transaction():
        database.execute("SELECT FROM accounts WHERE id = 1 FOR KEY SHARE")
        assert clients(("debit", 1, 10)) == ["done"]


def test_one_of_two_saves_of_a_version_wins(database, clients):
    saved = race(database, "documents", clients, ("save_document", 1, 1, "Ann's"), ("save_document", 1, 1, "Bo's"))
    assert sorted(saved) == [False, True]
    assert clients(("save_document", 1, 1, "late")) == [False]
    assert database.execute("SELECT body, version FROM documents").fetchone() == ("Ann's" if saved[0] else "Bo's", 2)


@pytest.mark.parametrize(("code", "attempts"), [("40001", 5), ("40P01", 5), ("23505", 1)])
def test_the_retry_loop_retries_a_failed_commit_only_if_it_may_help(database, clients, code, attempts):
    database.execute(f"""
        CREATE SEQUENCE attempts;
        CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql
            AS $$ BEGIN PERFORM nextval('attempts'); RAISE SQLSTATE '{code}'; END $$;
        CREATE CONSTRAINT TRIGGER fail AFTER UPDATE ON accounts INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION fail()
    """)
    assert clients(("debit_with_retry", 1, 30)) == [f"error {code}"]
    assert database.execute("SELECT last_value FROM attempts").fetchone() == (attempts,)
    assert balance(database) == 100


def test_a_save_of_the_same_text_still_raises_the_version(database, clients):
    assert clients(("save_document", 1, 1, "draft")) == [True]
    assert clients(("save_document", 1, 1, "late")) == [False]
    assert database.execute("SELECT body, version FROM documents").fetchone() == ("draft", 2)


def test_work_that_hides_an_error_is_not_reported_as_committed(clients):
    [result] = clients(("catch_in_retry_loop", "SELECT 1 / 0"))
    assert result in ("error 25P02", "error The transaction was rolled back.")


@pytest.mark.parametrize("call", [("debit", 1, 30), ("claim_job",), ("debit_with_retry", 1, 30)])
def test_django_refuses_to_run_a_recipe_that_must_commit_inside_another_transaction(database, django_clients, call):
    with pytest.raises(RuntimeError, match="durable"):
        django_clients(("inside_atomic", *call))


def test_node_postgres_returns_numeric_and_bigint_as_strings(node_clients):
    assert node_clients(("query", "SELECT 1.50::numeric AS a, 2::bigint AS b, 3::integer AS c")) == [["1.50", "2", 3]]
