"""Enums. A column holds its type's name and labels, so a change to an enum redefines each table that uses it."""

from dataclasses import replace
from typing import Any

from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.types import claim_type
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Enum, Index, Table, UserType
from lesson_engine.executor.scope import rewrite
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.lexer import NAME_BYTES
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import Node, TypeName
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import Type, array_of, enum_type


def create_enum(work: Work, statement: syntax.CreateEnum) -> Task[str]:
    schema, name = work.creation_schema(statement.name), statement.name.name
    yield from _claim(work, schema, name)
    _check_labels(statement.labels)
    work.put(Enum(work.new_oid(), schema, name, enum_type(name, statement.labels)))
    return "CREATE TYPE"


def _claim(work: Work, schema: str, name: str) -> Task[None]:
    yield from claim_type(work, schema, name)
    if work.backend.name and any(other.name == name for other in work.catalog.every(Enum)):
        raise not_modelled("enums of one name in two schemas")


def _check_labels(labels: tuple[str, ...]) -> None:
    for label in labels:
        if len(label.encode()) > NAME_BYTES:
            raise SqlError(
                "42602", f'invalid enum label "{label}"', detail=f"Labels must be {NAME_BYTES} bytes or less."
            )
    if len(set(labels)) < len(labels):
        raise not_modelled("an enum with the same label twice, which PostgreSQL rejects too")


def _named(work: Work, name: Name) -> Enum:
    if isinstance(found := work.find_type(name), Enum):
        return found
    if found or work.backend.names.relation(name):
        raise not_modelled(f"ALTER TYPE on {name}, which is not an enum")
    raise SqlError("42704", f'type "{name}" does not exist')


def _retyping(enum: Enum, type: Type) -> dict[Type, Type]:
    return {enum.type: type, array_of(enum.type): array_of(type)}


def _holds(type: Type, enum: Type) -> bool:
    return (type.element or type).base == enum or any(_holds(field, enum) for _, field in type.fields)


def _redefine(work: Work, enum: Enum, type: Type) -> list[Table]:
    """Gives the tables that have a column of the type."""
    if any(other is not enum and _holds(other.type, enum.type) for other in work.catalog.every(UserType)):
        raise not_modelled("a change to an enum that another type holds, or that has a twin in another schema")
    work.put(replace(enum, name=type.name, type=type))
    retyped = _retyping(enum, type)
    users = [table for table in work.catalog.every(Table) if any(column.type in retyped for column in table.columns)]
    for table in users:
        columns = tuple(replace(column, type=retyped.get(column.type, column.type)) for column in table.columns)
        work.put(replace(table, columns=columns))
    return users


def add_label(work: Work, statement: syntax.AddEnumLabel) -> str:
    if (work.in_block and work.backend.name) or any(other.waiting for other in work.database.backends.values()):
        raise not_modelled("ALTER TYPE … ADD VALUE inside a transaction block, or while a session waits")
    enum = _named(work, statement.name)
    labels = list(enum.type.labels)
    if statement.label in labels:
        work.already_exists("42710", f'enum label "{statement.label}"', statement.if_not_exists)
        return "ALTER TYPE"
    if statement.neighbour is not None and statement.neighbour not in labels:
        raise SqlError("22023", f'"{statement.neighbour}" is not an existing enum label')
    at = len(labels) if statement.neighbour is None else labels.index(statement.neighbour) + (not statement.before)
    labels.insert(at, statement.label)
    _check_labels(tuple(labels))
    type = enum_type(enum.name, tuple(labels))
    for table in _redefine(work, enum, type):
        for index in work.catalog.indexes(table.oid):
            indexes.build(work, index, check=False, measure=False)
    retyped = _retyping(enum, type)
    for backend in work.database.backends.values():
        backend.prepared = {
            name: (query, tuple(retyped.get(one, one) for one in parameters), columns)
            for name, (query, parameters, columns) in backend.prepared.items()
        }
    return "ALTER TYPE"


def rename(work: Work, statement: syntax.RenameEnum) -> Task[str]:
    """It locks no table. The casts in defaults, checks and indexes follow the type to its new name."""
    yield from _claim(work, _named(work, statement.name).schema, statement.new)
    enum = _named(work, statement.name)
    for backend in work.database.backends.values():
        for _, parameters, columns in backend.prepared.values():
            types = (*parameters, *(type for _, type in columns))
            if any((type.element or type).name == enum.name for type in types):
                raise not_modelled("renaming an enum that a prepared statement takes or returns")
    _redefine(work, enum, enum_type(statement.new, enum.type.labels))

    def follow(part: Node) -> Node | None:
        if isinstance(part, TypeName) and (part.schema, part.name) == (enum.schema, enum.name):
            return replace(part, name=statement.new)
        return None

    def renamed(nodes: Any) -> Any:
        return rewrite(nodes, follow)

    for table in work.catalog.every(Table):
        checks = tuple(replace(check, expression=renamed(check.expression)) for check in table.checks)
        changed = tuple(replace(c, default=renamed(c.default), generated=renamed(c.generated)) for c in table.columns)
        if (changed, checks) != (table.columns, table.checks):
            work.put(replace(table, columns=changed, checks=checks))
    for index in work.catalog.every(Index):
        keys, predicate = renamed((index.keys, index.predicate))
        if (keys, predicate) != (index.keys, index.predicate):
            work.put(replace(index, keys=keys, predicate=predicate))
    return "ALTER TYPE"
