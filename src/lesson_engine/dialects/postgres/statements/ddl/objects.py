"""Schemas and extensions, and the statements that change nothing that the model keeps: COMMENT and GRANT."""

from lesson_engine.dialects.postgres.statements.ddl import names
from lesson_engine.dialects.postgres.statements.ddl.dependencies import kind_of
from lesson_engine.dialects.postgres.statements.ddl.lacks import note
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Definition, Extension, Schema, Statistics, Table, View
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.queries import Name

EXTENSIONS = words("""
    btree_gin btree_gist citext hstore pageinspect pg_stat_statements pg_trgm pgcrypto plpgsql unaccent uuid-ossp
""")
EXTENSION_TYPES = ("hstore",)


def find_object(work: Work, kind: str, name: Name) -> Definition | None:
    if kind in ("TYPE", "DOMAIN"):
        return work.find_type(name)
    if kind == "STATISTICS":
        return work.backend.names.find(Statistics, name)
    wanted = Schema if kind == "SCHEMA" else Extension
    return next((found for found in work.catalog.named("", name.name) if isinstance(found, wanted)), None)


def require_object(work: Work, kind: str, name: Name) -> None:
    built_in = work.has_schema(name.name) if kind == "SCHEMA" else (kind, name.name) == ("EXTENSION", "plpgsql")
    if not built_in and not find_object(work, kind, name):
        raise SqlError(
            "3F000" if kind == "SCHEMA" else "42704",
            f'{kind.lower().replace("domain", "type")} "{name}" does not exist',
        )


def create_schema(work: Work, statement: syntax.CreateSchema) -> Task[str]:
    if statement.name.startswith("pg_"):
        detail = 'The prefix "pg_" is reserved for system schemas.'
        raise SqlError("42939", f'unacceptable schema name "{statement.name}"', detail=detail)
    if work.has_schema(statement.name):
        work.already_exists("42P06", f'schema "{statement.name}"', statement.if_not_exists)
    else:
        yield from work.claim_in("pg_namespace", "", statement.name)
        work.put(Schema(work.new_oid(), "", statement.name))
    return "CREATE SCHEMA"


def create_extension(work: Work, statement: syntax.CreateExtension) -> Task[str]:
    if statement.name not in EXTENSIONS:
        raise not_modelled(f"the extension {statement.name}")
    if statement.name in EXTENSION_TYPES and not work.backend.name:
        note(work, "type", statement.name, not_modelled(f"the type {statement.name}"), makes=(statement.name,))
    if statement.name == "plpgsql" or find_object(work, "EXTENSION", Name(statement.name)):
        work.already_exists("42710", f'extension "{statement.name}"', statement.if_not_exists)
    else:
        yield from work.claim_in("pg_extension", "", statement.name)
        work.put(Extension(work.new_oid(), "", statement.name))
    return "CREATE EXTENSION"


def comment(work: Work, statement: syntax.Comment) -> Task[str]:
    kind, name, member = statement.kind, statement.name, statement.member
    if kind in ("TYPE", "DOMAIN", "SCHEMA", "EXTENSION"):
        require_object(work, kind, name)
    elif member is None:
        relation = yield from work.open(name, "SHARE UPDATE EXCLUSIVE")
        if relation and kind_of(relation) != kind.lower():
            raise SqlError("42809", f'"{name.name}" is not {"an" if kind == "INDEX" else "a"} {kind.lower()}')
    elif kind == "COLUMN":
        found = yield from work.open(name, "SHARE UPDATE EXCLUSIVE")
        if not isinstance(found, Table | View):
            raise not_modelled(f"this statement on {name}, which is not a table", name.position)
        if all(column.name != member for column in found.columns):
            raise SqlError("42703", f'column "{member}" of relation "{name}" does not exist')
    else:
        table = yield from work.open_table(name, "ACCESS SHARE")
        if member not in names.constraint_names(work.catalog, table):
            raise SqlError("42704", f'constraint "{member}" for table "{table.name}" does not exist')
    return "COMMENT"


def grant(work: Work, statement: syntax.Grant) -> Task[str]:
    """Every session is a superuser, so privileges decide nothing. They are still part of a relation's definition."""
    for name in statement.relations:
        if relation := (yield from work.open(name, "ACCESS SHARE")):
            work.put(relation)
    return statement.tag
