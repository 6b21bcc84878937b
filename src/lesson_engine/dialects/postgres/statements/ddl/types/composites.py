"""Composite types."""

from functools import partial, reduce

from lesson_engine.dialects.postgres.statements.ddl.tables.columns import column_type
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Table, UserType
from lesson_engine.dialects.postgres.storage.type_changes import redefinitions
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import Type, composite_type


def claim_type(work: Work, schema: str, name: str) -> Task[None]:
    if work.find_type(Name(name, schema)) or isinstance(work.catalog.relation(schema, name), Table):
        raise SqlError("42710", f'type "{name}" already exists')
    yield from work.claim_in("pg_type", schema, name)


def create_composite(work: Work, statement: syntax.CreateComposite) -> Task[str]:
    schema, name = work.creation_schema(statement.name), statement.name.name
    yield from claim_type(work, schema, name)
    fields = {}
    for field in statement.fields:
        if field.name in fields:
            raise SqlError("42701", f'column "{field.name}" specified more than once')
        fields[field.name] = column_type(work, field.name, field.type)
    work.put(UserType(work.new_oid(), schema, name, composite_type(name, tuple(fields.items()))))
    return "CREATE TYPE"


def _altered_fields(work: Work, fields: dict[str, Type], action: syntax.Alteration) -> dict[str, Type]:
    match action:
        case syntax.AddColumn(column) if column.name not in fields:
            return fields | {column.name: column_type(work, column.name, column.type)}
        case syntax.SetType(name, type) if name in fields:
            return fields | {name: column_type(work, name, type)}
        case syntax.DropColumn(name) if name in fields:
            return {other: type for other, type in fields.items() if other != name}
    raise not_modelled("this change to a composite type")


def alter_type(work: Work, statement: syntax.AlterType) -> str:
    """Only set-up gets here. No value is converted, so none may be stored yet."""
    found = work.find_type(statement.name)
    if found is None or not found.type.fields or found.type.domain:
        raise not_modelled(f"this change to {statement.name}")
    fields = reduce(partial(_altered_fields, work), statement.actions, dict(found.type.fields))
    new = composite_type(found.name, tuple(fields.items()))
    for holder in redefinitions(work.catalog, found.type, new):
        if isinstance(holder, Table) and work.heap(holder.oid).versions:
            raise not_modelled("a change to a type whose values a table already holds")
    work.change_type(found.type, new)
    return "ALTER TYPE"
