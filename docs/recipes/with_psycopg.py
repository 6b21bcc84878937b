"""The recipes for psycopg 3."""

# --8<-- [start:set-up]
import random
import time

import psycopg
from psycopg import errors


def connect(dsn):
    # With autocommit, `conn.transaction()` is a real BEGIN and COMMIT.
    # Without it, an earlier query would make it a mere savepoint.
    return psycopg.connect(dsn, autocommit=True)
    # --8<-- [end:set-up]


# --8<-- [start:debit-unsafe]
def debit_unsafe(conn, id, cents):
    with conn.transaction():
        # No lock: another debit can read the same balance.
        read = "SELECT balance FROM accounts WHERE id = %s"
        (balance,) = conn.execute(read, [id]).fetchone()
        if balance < cents:
            return "insufficient"
        write = "UPDATE accounts SET balance = %s WHERE id = %s"
        conn.execute(write, [balance - cents, id])
        return "done"
    # --8<-- [end:debit-unsafe]


# --8<-- [start:debit]
def debit(conn, id, cents):
    try:
        with conn.transaction():
            conn.execute("SET LOCAL lock_timeout = '2s'")
            read = "SELECT balance FROM accounts WHERE id = %s FOR NO KEY UPDATE"
            (balance,) = conn.execute(read, [id]).fetchone()
            if balance < cents:
                return "insufficient"
            write = "UPDATE accounts SET balance = %s WHERE id = %s"
            conn.execute(write, [balance - cents, id])
            return "done"
    except errors.LockNotAvailable:  # 55P03
        return "busy"
    # --8<-- [end:debit]


# --8<-- [start:claim]
def claim_job(conn):
    return conn.execute("""
        UPDATE jobs
        SET state = 'running', claimed_at = now(), attempts = attempts + 1
        WHERE id = (
            SELECT id FROM jobs WHERE state = 'ready'
            ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED
        )
        RETURNING id, payload, attempts
    """).fetchone()


def finish_job(conn, id, attempts):
    write = """
        UPDATE jobs SET state = 'done'
        WHERE id = %s AND state = 'running' AND attempts = %s
    """
    return conn.execute(write, [id, attempts]).rowcount == 1
    # --8<-- [end:claim]


# --8<-- [start:version]
def save_document(conn, id, version_read, body):
    write = """
        UPDATE documents SET body = %s, version = version + 1
        WHERE id = %s AND version = %s
    """
    return conn.execute(write, [body, id, version_read]).rowcount == 1
    # --8<-- [end:version]


# --8<-- [start:retry]
def serializable(conn, work, attempts=5):
    for attempt in range(1, attempts + 1):
        try:
            with conn.transaction():
                conn.execute("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE")
                result = work()
                conn.execute("SELECT 1")  # fails if `work` caught a database error
                return result
        except (errors.SerializationFailure, errors.DeadlockDetected):
            if attempt == attempts:
                raise
            time.sleep(random.uniform(0, 0.01 * 2**attempt))


def debit_with_retry(conn, id, cents):
    def work():
        read = "SELECT balance FROM accounts WHERE id = %s"
        (balance,) = conn.execute(read, [id]).fetchone()
        if balance < cents:
            return "insufficient"
        write = "UPDATE accounts SET balance = %s WHERE id = %s"
        conn.execute(write, [balance - cents, id])
        return "done"

    return serializable(conn, work)
    # --8<-- [end:retry]
