"""A scratch database, and for each library a function that makes some calls to its recipes, all at once.

A call is a recipe's name and its arguments. A database error comes back as "error" and its SQLSTATE.
"""

import json
import runpy
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from lesson_engine.site.assets import NODE_BIN, install_packages

ROOT = Path(__file__).parents[2]
RECIPES = ROOT / "docs/recipes"


@pytest.fixture(scope="session")
def recipes_dsn(postgres_dsn):
    name = f"recipes_{uuid.uuid4().hex}"
    with psycopg.connect(postgres_dsn, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield make_conninfo(postgres_dsn, dbname=name)
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def database(recipes_dsn):
    with psycopg.connect(recipes_dsn, autocommit=True, application_name="test") as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        connection.execute((RECIPES / "schema.sql").read_text())
        connection.execute("""
            INSERT INTO accounts VALUES (1, 100);
            INSERT INTO jobs (payload) SELECT 'job ' || n FROM generate_series(1, 6) AS n;
            INSERT INTO documents VALUES (1, 'draft')
        """)
        yield connection


def in_threads(call):
    def attempt(name_and_values):
        try:
            result = call(*name_and_values)
        except Exception as error:
            cause = error if isinstance(error, psycopg.Error) else error.__cause__
            if not isinstance(cause, psycopg.Error):
                raise
            return f"error {cause.sqlstate}"
        return list(result) if isinstance(result, tuple) else result

    def run(*calls):
        with ThreadPoolExecutor(len(calls)) as threads:
            return list(threads.map(attempt, calls))

    return run


def catching(execute, sql):
    """Work for a retry loop that hides its statement's error."""
    with suppress(Exception):
        execute(sql)
    return "caught"


@pytest.fixture(scope="session")
def node_clients(recipes_dsn):
    install_packages(ROOT)
    connection = conninfo_to_dict(recipes_dsn)
    connection["database"] = connection.pop("dbname")

    def run(*calls):
        script = Path(__file__).with_name("node_clients.mjs")
        command = [NODE_BIN / "node", script, json.dumps(connection), json.dumps(calls)]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout)

    return run


@pytest.fixture(scope="session")
def psycopg_clients(recipes_dsn):
    recipes = runpy.run_path(RECIPES / "with_psycopg.py")
    recipes["catch_in_retry_loop"] = lambda conn, sql: recipes["serializable"](
        conn, lambda: catching(conn.execute, sql)
    )

    def call(name, *values):
        with recipes["connect"](recipes_dsn) as connection:
            return recipes[name](connection, *values)

    return in_threads(call)


@pytest.fixture(scope="session")
def sqlalchemy_clients(recipes_dsn):
    from sqlalchemy import create_engine, text

    recipes = runpy.run_path(RECIPES / "with_sqlalchemy.py")
    recipes["catch_in_retry_loop"] = lambda engine, sql: recipes["serializable"](
        engine, lambda session: catching(session.execute, text(sql))
    )
    engine = create_engine("postgresql+psycopg://", connect_args=conninfo_to_dict(recipes_dsn))
    yield in_threads(lambda name, *values: recipes[name](engine, *values))
    engine.dispose()


@pytest.fixture(scope="session")
def django_clients(recipes_dsn):
    import django
    from django.conf import settings
    from django.db import connections, transaction

    options = conninfo_to_dict(recipes_dsn)
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": options.pop("dbname"), "OPTIONS": options}
    settings.configure(DATABASES={"default": database}, TIME_ZONE="UTC")
    django.setup()
    recipes = runpy.run_path(RECIPES / "with_django.py")
    recipes["catch_in_retry_loop"] = lambda sql: recipes["serializable"](lambda: catching(recipes["execute"], sql))
    recipes["inside_atomic"] = transaction.atomic(lambda name, *values: recipes[name](*values))

    def call(name, *values):
        try:
            return recipes[name](*values)
        finally:
            connections.close_all()

    return in_threads(call)


@pytest.fixture(params=["node", "psycopg", "sqlalchemy", "django"])
def clients(request, database):
    return request.getfixturevalue(f"{request.param}_clients")
