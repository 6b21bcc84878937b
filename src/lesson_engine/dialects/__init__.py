"""The modelled servers. Each has its own storage, locks and statements, behind `model.server.Server`.

What the layers above need to know of a database is written here, once. They read it, and never ask which one it is.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

from lesson_engine.model.searchable import Searchable
from lesson_engine.model.server import Options

Dialect = Literal["postgres", "mysql"]


@dataclass(frozen=True, slots=True)
class Description:
    product: str
    version: str
    """The release that the golden scripts were recorded on."""
    package: str
    client: str
    """The program that people type its SQL into."""
    has_isolationtester: bool
    picks_victim_by_timer: bool
    """Whether each waiter looks for a deadlock itself, after a delay. If not, the server looks at once and chooses."""
    levels: tuple[str, ...]
    """The isolation levels that behave differently, weakest first."""
    default_level: str
    set_level: str
    """The statement that sets a session's isolation level."""
    begin_at_level: tuple[str, ...]
    """The statements that begin one transaction at an isolation level."""
    level_word_separator: str
    """What stands between a level's words when it is the value of a setting."""
    sqlstates: Mapping[str, str]
    """PostgreSQL's code for each error of this database that means the same under another code."""


DIALECTS: dict[Dialect, Description] = {
    "postgres": Description(
        product="PostgreSQL",
        version="18.6",
        package="postgres",
        client="psql",
        has_isolationtester=True,
        picks_victim_by_timer=True,
        levels=("READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"),
        default_level="READ COMMITTED",
        set_level="SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL {}",
        begin_at_level=("BEGIN ISOLATION LEVEL {}",),
        level_word_separator=" ",
        sqlstates={},
    ),
    "mysql": Description(
        product="MySQL",
        version="9.6.0",
        package="innodb",
        client="mysql",
        has_isolationtester=False,
        picks_victim_by_timer=False,
        levels=("READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"),
        default_level="REPEATABLE READ",
        set_level="SET SESSION TRANSACTION ISOLATION LEVEL {}",
        begin_at_level=("SET TRANSACTION ISOLATION LEVEL {}", "BEGIN"),
        level_word_separator="-",
        sqlstates={
            "1213": "40P01",
            "1205": "55P03",
            "3572": "55P03",
            "1062": "23505",
            "1451": "23503",
            "1452": "23503",
            "1048": "23502",
            "3819": "23514",
            "1064": "42601",
            "1054": "42703",
            "1146": "42P01",
            "1305": "42883",
        },
    ),
}
PRODUCTS = {dialect: description.product for dialect, description in DIALECTS.items()}
VERSIONS = {dialect: description.version for dialect, description in DIALECTS.items()}


def start(dialect: Dialect, options: Options) -> Searchable:
    """A server with an empty database. Only the chosen dialect is imported, which keeps start-up short."""
    server: Searchable = import_module(f"{__name__}.{DIALECTS[dialect].package}.server").Server(options)
    return server
