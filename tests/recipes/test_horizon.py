"""What part 6 says of drivers: a query with a parameter keeps its snapshot until the transaction's next statement.

The engine's sessions send plain text, as psql does, so only a real server can show this.
"""

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import create_engine, text

PLAIN = "SELECT balance FROM accounts WHERE id = 1"


def dead_jobs_after_vacuum(database):
    database.execute("DELETE FROM jobs")
    database.execute("SELECT pg_stat_force_next_flush()")
    database.execute("VACUUM jobs")
    return database.execute("SELECT n_dead_tup FROM pg_stat_user_tables WHERE relname = 'jobs'").fetchone()[0]


def test_a_query_without_parameters_lets_go_of_the_horizon(database, recipes_dsn):
    with psycopg.connect(recipes_dsn) as reader:
        reader.execute(PLAIN).fetchall()
        assert dead_jobs_after_vacuum(database) == 0


def test_psycopg_holds_the_horizon_after_a_query_with_a_parameter(database, recipes_dsn):
    with psycopg.connect(recipes_dsn) as reader:
        reader.execute("SELECT balance FROM accounts WHERE id = %s", [1]).fetchall()
        assert dead_jobs_after_vacuum(database) == 6
        reader.execute(PLAIN)
        assert dead_jobs_after_vacuum(database) == 0


def test_psycopg_in_autocommit_does_not(database, recipes_dsn):
    with psycopg.connect(recipes_dsn, autocommit=True) as reader:
        reader.execute("SELECT balance FROM accounts WHERE id = %s", [1]).fetchall()
        assert dead_jobs_after_vacuum(database) == 0


def test_sqlalchemy_holds_it(database, recipes_dsn):
    engine = create_engine("postgresql+psycopg://", connect_args=conninfo_to_dict(recipes_dsn))
    with engine.connect() as reader:
        reader.execute(text("SELECT balance FROM accounts WHERE id = :id"), {"id": 1}).all()
        assert dead_jobs_after_vacuum(database) == 6
    engine.dispose()


def test_node_postgres_holds_it(database, node_clients):
    assert node_clients(("dead_jobs_beside_idle_reader",)) == ["6"]
