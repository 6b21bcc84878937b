"""The catalogs that list relations: pg_class, pg_index, pg_inherits and pg_namespace."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.storage import catalog
from lesson_engine.dialects.postgres.system.definitions import queried_catalog
from lesson_engine.sql.errors import not_modelled

Record = dict[str, Any]
SUPERUSER_OID = 10
_KINDS = {catalog.Table: "r", catalog.View: "v", catalog.Index: "i", catalog.Sequence: "S"}


def _classes(reader: Backend) -> Iterator[Record]:
    seen = queried_catalog(reader, "table", "view", "foreign table")
    namespaces = {schema.name: schema.oid for schema in seen.every(catalog.Schema)}
    for found in seen.every(catalog.Definition):
        if type(found) in _KINDS:
            heap = reader.database.files.get(found.file) if isinstance(found, catalog.Table) else None
            frozen = heap.frozen_before if heap else 0
            names = {"oid": found.oid, "relname": found.name, "relnamespace": namespaces.get(found.schema)}
            yield names | {"relowner": SUPERUSER_OID, "relfrozenxid": frozen} | _kind_columns(seen, found)


class _NodeTree:
    """A script may ask only whether there is one."""

    def __str__(self) -> str:
        raise not_modelled("the text of pg_class.relpartbound")


def _kind_columns(seen: catalog.Catalog, found: catalog.Definition) -> Record:
    record: Record = {"relkind": _KINDS[type(found)], "relispartition": False, "relispopulated": True}
    if isinstance(found, catalog.Table):
        record |= {
            "relkind": "p" if found.partition_key else "m" if found.view else "r",
            "relispopulated": found.populated,
        }
        record |= {"relispartition": found.bounds is not None, "relpartbound": found.bounds and _NodeTree()}
    elif isinstance(found, catalog.Index):
        record |= {
            "relkind": "I" if seen.table(found.table).partition_key else "i",
            "relispartition": bool(found.origin),
        }
    return record


def _inherits(reader: Backend) -> Iterator[Record]:
    for found in queried_catalog(reader).every(catalog.Definition):
        if isinstance(found, catalog.Table):
            for number, parent in enumerate(found.parents, 1):
                yield {
                    "inhrelid": found.oid,
                    "inhparent": parent,
                    "inhseqno": number,
                    "inhdetachpending": bool(found.detached_by),
                }
        elif isinstance(found, catalog.Index) and found.origin:
            yield {"inhrelid": found.oid, "inhparent": found.origin, "inhseqno": 1, "inhdetachpending": False}


def _indexes(reader: Backend) -> Iterator[Record]:
    for index in queried_catalog(reader).every(catalog.Index):
        yield {
            "indexrelid": index.oid,
            "indrelid": index.table,
            "indisunique": index.unique,
            "indisprimary": index.primary,
            "indisexclusion": bool(index.exclusion),
            "indimmediate": not index.deferrable,
            "indisvalid": index.valid,
            "indisready": index.ready,
        }


def _namespaces(reader: Backend) -> Iterator[Record]:
    return ({"oid": schema.oid, "nspname": schema.name} for schema in queried_catalog(reader).every(catalog.Schema))


VIEWS: dict[str, tuple[Callable[[Backend], Iterable[Record]], str]] = {
    "pg_class": (
        _classes,
        """oid:oid relname:name relnamespace:oid reltype reloftype relowner:oid relam relfilenode reltablespace relpages
        reltuples relallvisible relallfrozen reltoastrelid relhasindex relisshared relpersistence relkind:char relnatts
        relchecks relhasrules relhastriggers relhassubclass relrowsecurity relforcerowsecurity relispopulated:bool
        relreplident relispartition:bool relrewrite relfrozenxid:xid relminmxid relacl reloptions
        relpartbound:pg_node_tree""",
    ),
    "pg_index": (
        _indexes,
        """indexrelid:oid indrelid:oid indnatts indnkeyatts indisunique:bool indnullsnotdistinct indisprimary:bool
        indisexclusion:bool indimmediate:bool indisclustered indisvalid:bool indcheckxmin indisready:bool indislive
        indisreplident indkey indcollation indclass indoption indexprs indpred""",
    ),
    "pg_inherits": (_inherits, "inhrelid:oid inhparent:oid inhseqno:int4 inhdetachpending:bool"),
    "pg_namespace": (_namespaces, "oid:oid nspname:name nspowner nspacl"),
}
