"""A view's query as the catalog keeps it, and what depends on the relations that it reads."""

from dataclasses import replace

from lesson_engine.dialects.postgres.locks.tables import open_relation
from lesson_engine.dialects.postgres.planning.views import expanded, with_relations
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.statements.table_uses import table_uses
from lesson_engine.dialects.postgres.storage.catalog import Column, StoredQuery, Table, View
from lesson_engine.dialects.postgres.storage.names import BY_OID, PinnedRef
from lesson_engine.dialects.postgres.storage.routines import with_schemas
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import walk
from lesson_engine.sql.syntax.queries import Name, Query, TableRef
from lesson_engine.sql.types import TEXT, UNKNOWN


def store(work: Work, query: Query, kind: str) -> Task[tuple[StoredQuery, list[Column]]]:
    """It locks the relations that the query names, and none behind those."""
    for use in table_uses(query):
        if (yield from open_relation(work.backend, use.name, use.mode)) is None:
            break
    names, planner = work.backend.names, work.planner()
    if any(not isinstance(common.query, Query) for common in query.ctes):
        raise SqlError(
            "0A000", f"{kind}s must not {'contain' if kind == 'view' else 'use'} data-modifying statements in WITH"
        )
    plan = planner.query(expanded(query, names), planner.root)

    def pinned(ref: TableRef) -> TableRef:
        if (found := names.relation(ref.name)) is None:
            return ref
        known = tuple((column.name, column.name) for column in found.columns) if isinstance(found, Table | View) else ()
        name = Name(str(found.oid), BY_OID, only=ref.name.only)
        return PinnedRef(name, ref.alias or found.name, ref.columns, known=known)

    query = with_relations(with_schemas(names, query), pinned)
    relations = tuple(dict.fromkeys(int(node.name.name) for node in walk(query) if isinstance(node, PinnedRef)))
    items = [item for item in planner.table_items if item.table and item.table.table.oid in relations]
    reads = frozenset((item.table.table.oid, item.stored_names[at]) for item in items for at in item.used)
    columns = [Column(name, TEXT if kind == UNKNOWN else kind) for name, kind in plan.columns]
    return StoredQuery(query, relations, reads), columns


def reads_temporary(work: Work, stored: StoredQuery) -> bool:
    return any(work.catalog.definitions[oid].temporary for oid in stored.relations)


def follow_rename(work: Work, relation: int, old: str, new: str) -> None:
    """The views that read a renamed column go on calling it what they did."""

    def followed(ref: TableRef) -> TableRef:
        if not isinstance(ref, PinnedRef) or ref.name.name != str(relation):
            return ref
        return replace(ref, known=tuple((new if now == old else now, then) for now, then in ref.known))

    for reader in work.catalog.readers(relation):
        assert reader.view is not None
        reads = frozenset((relation, new) if read == (relation, old) else read for read in reader.view.reads)
        stored = replace(reader.view, query=with_relations(reader.view.query, followed), reads=reads)
        work.put(replace(reader, view=stored))
