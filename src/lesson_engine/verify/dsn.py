"""A DSN as people copy it from an application's settings. No message here repeats any of it, as it holds a secret."""

import re
from urllib.parse import quote, unquote, urlsplit

from lesson_engine.script.transcript import Dialect
from lesson_engine.verify.real import ServerTrouble

SCHEMES = {
    "postgres": "postgresql",
    "postgresql": "postgresql",
    "postgis": "postgresql",
    "mysql": "mysql",
    "mysql2": "mysql",
    "mariadb": "mysql",
}
MALFORMED = (
    "The DSN is malformed. It should look like postgresql://user:password@host:5432/db or "
    "mysql://user:password@host:3306/"
)
_URL = re.compile(r"(?:jdbc:)?(?P<scheme>\w+)(?:\+\w+)?://(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
_QUERY = re.compile(r"/[\w.-]*\?\w+=")
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:\[\]]*)(:\d{0,5})?")


def dialect_of(dsn: str) -> Dialect:
    return "mysql" if tidied(dsn).startswith("mysql://") else "postgres"


def tidied(dsn: str) -> str:
    """A URL that a driver takes: with a plain scheme, and the user and password encoded. libpq's keywords pass."""
    dsn = dsn.strip()
    url = _URL.fullmatch(dsn)
    if url is None:
        return dsn
    scheme = SCHEMES.get(url["scheme"].lower())
    login, place = _login_and_place(url["rest"])
    hosts = re.split("[/?]", place)[0].split(",")
    # A password with no host after it would be read as a port, and the driver's complaint would show it.
    if scheme is None or not all(map(_HOST_AND_PORT.fullmatch, hosts)):
        raise ServerTrouble(MALFORMED)
    encoded = ":".join(quote(unquote(part), safe="", errors="surrogateescape") for part in login.split(":", 1))
    return f"{scheme}://{encoded}@{place}" if login else f"{scheme}://{place}"


def _login_and_place(rest: str) -> tuple[str, str]:
    """A password may hold any character, so the login ends at the last `@` that comes before the query."""
    query = _QUERY.search(rest)
    login, at, _ = rest[: query.start() if query else None].rpartition("@")
    return login, rest[len(login + at) :]


def mysql_login(dsn: str) -> tuple[str, int, str, bytes]:
    """The host, port, user and password. PyMySQL would encode a password as Latin-1, which has no `€`."""
    try:
        parts = urlsplit(tidied(dsn))
        port = parts.port or 3306
    except ValueError:
        raise ServerTrouble(MALFORMED) from None
    password = unquote(parts.password or "").encode()
    return parts.hostname or "localhost", port, unquote(parts.username or "root"), password
