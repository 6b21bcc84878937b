"""The catalogs of routines and triggers. Libraries ask them what the server has, and what is installed."""

from collections.abc import Iterator
from functools import cache

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.storage.catalog import Table, View
from lesson_engine.dialects.postgres.storage.routines import Routine, triggers_on
from lesson_engine.dialects.postgres.system.definitions import Record, Records, queried_catalog
from lesson_engine.sql import signatures

PG_CATALOG_OID = 11
_ENABLED = {"origin": "O", "replica": "R", "always": "A", "disabled": "D"}


@cache
def _built_in() -> list[Record]:
    """The model does not know their oids."""
    return [
        {"proname": name, "pronamespace": PG_CATALOG_OID, "pronargs": len(one.parameters), "prokind": _kind(one.flags)}
        for name in signatures.function_names()
        for one in signatures.overloads("function", name)
    ]


def _kind(flags: str) -> str:
    return "w" if "w" in flags else "a" if "a" in flags else "f"


def _routines(reader: Backend) -> Iterator[Record]:
    seen = queried_catalog(reader, "function", "procedure", "aggregate")
    for one in seen.every(Routine):
        inputs, [schema] = sum(parameter.is_input for parameter in one.parameters), seen.named("", one.schema)
        names = {"oid": one.oid, "proname": one.name, "pronamespace": schema.oid}
        yield names | {"pronargs": inputs, "prokind": one.kind[0]}
    yield from _built_in()


def _triggers(reader: Backend) -> Iterator[Record]:
    """Without those that enforce constraints."""
    seen = queried_catalog(reader, "trigger")
    relations: list[Table | View] = [*seen.every(Table), *seen.every(View)]
    for table in relations:
        for one in triggers_on(seen, table):
            names = {"tgrelid": table.oid, "tgname": one.name, "tgenabled": _ENABLED[one.enabled]}
            yield names | {"tgisinternal": False, "tgdeferrable": one.deferrable, "tginitdeferred": one.deferred}


VIEWS: dict[str, tuple[Records, str]] = {
    "pg_proc": (
        _routines,
        """oid:oid proname:name pronamespace:oid proowner prolang procost prorows provariadic prosupport prokind:char
        prosecdef proleakproof proisstrict proretset provolatile proparallel pronargs:int2 pronargdefaults prorettype
        proargtypes proallargtypes proargmodes proargnames proargdefaults protrftypes prosrc probin prosqlbody
        proconfig proacl""",
    ),
    "pg_trigger": (
        _triggers,
        """oid tgrelid:oid tgparentid tgname:name tgfoid tgtype tgenabled:char tgisinternal:bool tgconstrrelid
        tgconstrindid tgconstraint tgdeferrable:bool tginitdeferred:bool tgnargs tgattr tgargs tgqual tgoldtable
        tgnewtable""",
    ),
}
