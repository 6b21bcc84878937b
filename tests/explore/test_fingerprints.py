"""Every field of a server's state is in its fingerprint, or exempt with a reason."""

import inspect
import re
from collections import deque
from collections.abc import Mapping
from dataclasses import is_dataclass
from enum import Enum
from pathlib import Path

import pytest

from lesson_engine import dialects
from lesson_engine.dialects.innodb import fingerprint as innodb
from lesson_engine.dialects.postgres.fingerprint import accounts as postgres
from lesson_engine.model.searchable import Sight, field_names
from lesson_engine.model.server import Options
from lesson_engine.script.reader import read_script
from lesson_engine.script.runner import play

BUSY = {
    "postgres": """CREATE TABLE t (id serial PRIMARY KEY, n int UNIQUE DEFERRABLE INITIALLY DEFERRED);
        INSERT INTO t (n) VALUES (1), (2);
        A: BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT * FROM t; SAVEPOINT s; UPDATE t SET n = 2 WHERE id = 1;
        B: DELETE FROM t WHERE id = 1;""",
    "mysql": """CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 2);
        A: BEGIN; SELECT * FROM t; SAVEPOINT s; UPDATE t SET n = 2 WHERE id = 1;
        B: DELETE FROM t WHERE id = 1;""",
}
MODULES = {"postgres": postgres, "mysql": innodb}
SOURCES = {
    "postgres": Path(postgres.__file__).parent.glob("*.py"),
    "mysql": [Path(innodb.__file__), Path(innodb.__file__).parent / "storage" / "dictionary.py"],
}
READ_THROUGH_A_METHOD = {"stack", "running", "state_changed", "timer", "previous", "pruned_at", "kind"}
"""The fingerprint has these through `snapshots()`, `timers()` or `versions()`, or in a tuple that it takes whole."""


def busy_server(dialect):
    server = dialects.start(dialect, Options())
    transcript = play(read_script(BUSY[dialect], dialect), server, finish=False)
    assert transcript.steps[-1].status == "waiting"
    return server


def never_changes(thing):
    """A definition or a setting, which a fingerprint takes whole or by identity."""
    is_frozen = is_dataclass(thing) and thing.__dataclass_params__.frozen
    return is_frozen or isinstance(thing, Enum) or type(thing).__module__.endswith(".catalog")


@pytest.mark.parametrize("dialect", MODULES)
def test_every_field_of_the_state_is_fingerprinted_or_exempt(dialect):
    accounts = MODULES[dialect].ACCOUNTS
    met, unvisited, visited = set(), [busy_server(dialect)], {}
    for thing in unvisited:
        if visited.setdefault(id(thing), (thing, len(visited)))[1] < len(visited) - 1:
            continue
        name = type(thing).__name__
        if name in accounts:
            account = accounts[name]
            assert set(field_names(thing)) == account.covered | account.exempt.keys(), (
                f"see {MODULES[dialect].__name__}"
            )
            met.add(name)
            unvisited += [getattr(thing, field) for field in account.covered]
        elif isinstance(thing, Mapping):
            unvisited += [*thing.keys(), *thing.values()]
        elif ".dialects." in type(thing).__module__ and not inspect.isroutine(thing):
            assert never_changes(thing), f"{name} has no account in {MODULES[dialect].__name__}"
        elif isinstance(thing, list | tuple | set | frozenset | deque):
            unvisited += thing
    assert {"Server", "Transaction", "Request"} <= met


@pytest.mark.parametrize("dialect", MODULES)
def test_a_field_that_is_said_to_be_covered_is_read(dialect):
    code = "".join(path.read_text(encoding="utf-8") for path in SOURCES[dialect])
    covered = {field for account in MODULES[dialect].ACCOUNTS.values() for field in account.covered}
    assert {field for field in covered if not re.search(rf"\.{field}\b", code)} <= READ_THROUGH_A_METHOD


def test_a_field_that_no_account_lists_tells_states_apart(monkeypatch):
    server = busy_server("postgres")
    monkeypatch.setattr(postgres.DATABASE, "_unlisted", None)
    server.novelty = []
    before = server.fingerprint(Sight.CONTENT)
    server.novelty.append(1)
    assert server.fingerprint(Sight.CONTENT) != before


@pytest.mark.parametrize("dialect", MODULES)
def test_a_table_that_no_step_touches_is_neither_copied_nor_compared(dialect):
    server = dialects.start(dialect, Options())
    play(read_script("CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO b VALUES (1), (2);", dialect), server)
    server.shelve()
    twin = server.copy()
    play(read_script("A: INSERT INTO a VALUES (1);", dialect), twin)
    assert (server.size(), twin.size()) == (0, 1)
