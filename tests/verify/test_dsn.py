"""DSNs as applications hold them. Every connection here goes to a port of this test's own, which nothing listens on."""

import socket

import pytest
from psycopg.conninfo import conninfo_to_dict

from lesson_engine.verify.command import verify_files
from lesson_engine.verify.dsn import dialect_of, mysql_login, tidied

PASSWORDS = ["secret", "secret%zz", "secret word", "secret#1", "secret€", "secret@home", "secret/?:"]
SCHEMES = {"postgresql": "postgres", "postgresql+psycopg": "postgres", " postgres": "postgres"}
SCHEMES |= {"mysql": "mysql", "mysql+pymysql": "mysql", "MariaDB": "mysql"}


@pytest.fixture
def closed_port():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield closed.getsockname()[1]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_password_is_read_as_typed_and_never_shown(scheme, closed_port, capsys):
    for password in PASSWORDS:
        dsn = f"{scheme}://me:{password}@127.0.0.1:{closed_port}/shop"
        assert dialect_of(dsn) == SCHEMES[scheme]
        read = mysql_login(dsn)[3].decode() if SCHEMES[scheme] == "mysql" else conninfo_to_dict(tidied(dsn))["password"]
        assert read == password
        assert verify_files(dsn, [("a.sql", "SELECT 1;")]) == 2
        [line] = capsys.readouterr().err.splitlines()
        assert "refused" in line and "secret" not in line


def test_an_encoded_password_and_a_query_are_kept():
    read = conninfo_to_dict(tidied("postgresql://me:a%40b@127.0.0.1/shop?application_name=me@work"))
    assert (read["password"], read["host"], read["application_name"]) == ("a@b", "127.0.0.1", "me@work")


@pytest.mark.parametrize(
    "dsn",
    [
        "oracle://me:secret@127.0.0.1:{}/",
        "me:secret@127.0.0.1:{}/shop",
        "postgresql://me:secret",
        "mysql://me:secret",
        "postgresql://127.0.0.1:{}/shop?password=secret%zz",
        "host=127.0.0.1 port={} password=my secret",
    ],
)
def test_a_malformed_dsn_is_not_repeated(dsn, closed_port, capsys):
    assert verify_files(dsn.format(closed_port), [("a.sql", "SELECT 1;")]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "malformed" in line and "secret" not in line
