"""Where and how a table is kept: SET LOGGED and SET UNLOGGED, SET TABLESPACE and SET SCHEMA."""

from dataclasses import replace

from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.objects import require_object
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import (
    Definition,
    ForeignKey,
    Index,
    Relation,
    Sequence,
    Table,
    View,
)
from lesson_engine.dialects.postgres.storage.routines import Trigger
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.queries import Name

DEFAULT_TABLESPACE = "pg_default"


def check_logging(work: Work, table: Table, logged: bool) -> Task[None]:
    """Before any action of the statement. A crash empties an unlogged table, so no logged one may reference it."""
    wanted, unwanted = ("logged", "unlogged") if logged else ("unlogged", "logged")
    if table.partition_key:
        message = f'ALTER action SET {wanted.upper()} cannot be performed on relation "{table.name}"'
        raise SqlError("42809", message, detail="This operation is not supported for partitioned tables.")
    if table.temporary:
        raise SqlError("42P16", f'cannot change logged status of table "{table.name}" because it is temporary')
    if table.unlogged != logged:
        return
    for key in work.catalog.foreign_keys(table.oid) if logged else work.catalog.referencing(table.oid):
        if key.table != key.parent:
            oid = key.parent if logged else key.table
            yield from work.glance_at(work.catalog.table(oid), "ACCESS SHARE")
            other = work.catalog.definitions.get(oid)
            if isinstance(other, Table) and other.unlogged == logged:
                reason = f'because it references {unwanted} table "{other.name}"'
                raise SqlError("42P16", f'could not change table "{table.name}" to {wanted} {reason}')


def set_logged(work: Work, table: Table, logged: bool) -> Task[None]:
    """It is a rewrite like that for a new type, so an older snapshot finds the table empty."""
    if table.unlogged != logged:
        return
    work.refill(replace(table, unlogged=not logged, had_long_rows=False), work.rows(table))
    yield from indexes.rebuild_all(work, table, check=True)
    for sequence in work.catalog.on(table.oid, Sequence):
        yield from work.lock(sequence, "ACCESS EXCLUSIVE")


def set_tablespace(work: Work, table: Table, tablespace: str) -> None:
    """A table that is there already stays as it is. Set-up may name any tablespace, and a step only the default."""
    has_other_default = work.catalog.filed(("opaque", "setting", "default_tablespace"))
    moves = has_other_default or {table.tablespace, tablespace} - {None, DEFAULT_TABLESPACE}
    if moves and work.backend.name:
        raise not_modelled(f"moving a table to or from a tablespace other than {DEFAULT_TABLESPACE}")
    work.put(replace(table, tablespace=tablespace))


def set_schema(work: Work, relation: Relation, schema: str) -> Task[None]:
    """Its indexes, constraints, triggers and sequences go with it. Its partitions and its statistics do not."""
    if isinstance(relation, Index):
        hint = "Change the schema of the table instead."
        raise SqlError("42809", f'cannot change schema of index "{relation.name}"', hint=hint)
    if isinstance(relation, Sequence) and relation.owner:
        detail = f'Sequence "{relation.name}" is linked to table "{work.catalog.definitions[relation.owner[0]].name}".'
        raise SqlError("0A000", "cannot move an owned sequence into another schema", detail=detail)
    if relation.temporary or schema.startswith("pg_") or schema == "information_schema":
        raise not_modelled("moving a relation into or out of a temporary schema, or one of the server's own")
    require_object(work, "SCHEMA", Name(schema))
    if schema == relation.schema:
        return
    for part in (relation, *work.catalog.on(relation.oid, Definition)):
        if isinstance(part, Sequence):
            yield from work.lock(part, "ACCESS EXCLUSIVE")
        if isinstance(part, Relation):
            yield from _claim(work, part, schema)
        if isinstance(part, Relation | ForeignKey | Trigger):
            work.put(replace(work.catalog.definitions[part.oid], schema=schema))


def _claim(work: Work, relation: Relation, schema: str) -> Task[None]:
    has_type = isinstance(relation, Table | View)
    if work.catalog.relation(schema, relation.name):
        raise SqlError("42P07", f'relation "{relation.name}" already exists in schema "{schema}"')
    if has_type and work.find_type(Name(relation.name, schema)):
        raise SqlError("42710", f'type "{relation.name}" already exists in schema "{schema}"')
    yield from work.claim_in("pg_class", schema, relation.name)
