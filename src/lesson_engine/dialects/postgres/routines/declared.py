"""The types that a routine declares, from their names to the types that they stand for in one catalog."""

from contextlib import suppress
from dataclasses import replace

from lesson_engine.dialects.postgres.planning.access import Access
from lesson_engine.dialects.postgres.storage.catalog import (
    Definition,
    Table,
    UserType,
    View,
)
from lesson_engine.dialects.postgres.storage.names import no_such_relation
from lesson_engine.dialects.postgres.storage.routines import DeclaredType, Routine
from lesson_engine.executor.plan import Columns
from lesson_engine.executor.planner import Planner
from lesson_engine.sql import signatures
from lesson_engine.sql.errors import Refusal, SqlError, not_modelled
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.expressions import TypeName
from lesson_engine.sql.syntax.queries import Name, TableRef
from lesson_engine.sql.syntax.routines import TypeOf
from lesson_engine.sql.types import RECORD, Type, array_of

TRIGGER = Type("trigger", "trigger", "P")
_POLYMORPHIC = tuple(
    family + shape for family in ("any", "anycompatible") for shape in ("array", "nonarray", "range", "multirange")
)
_PSEUDO = {
    **{name: Type(name, name, "P") for name in (*_POLYMORPHIC, "anyelement", "anyenum", "anycompatible")},
    **{type.name: type for type in (RECORD, TRIGGER)},
}


def is_polymorphic(type: Type) -> bool:
    return type.category == "P" and type.name.startswith("any")


def is_row(type: Type) -> bool:
    return bool(type.fields) or type.name == "record"


def type_named(access: Access, name: TypeName) -> Type:
    if name.name in _PSEUDO and name.schema in (None, "pg_catalog"):
        return array_of(_PSEUDO[name.name]) if name.array else _PSEUDO[name.name]
    return POSTGRES.resolve_type(name, Planner(access).root)


def columns_of(access: Access, name: Name) -> Columns:
    if access.names.relation(name) is None:
        raise no_such_relation(name)
    return access.relation(TableRef(name)).columns


def type_of(access: Access, reference: TypeOf) -> Type:
    """A table's row, or one of its columns."""
    parts = reference.parts if reference.row else reference.parts[:-1]
    if not parts:
        raise SqlError("42704", f'variable "{reference.parts[0]}" does not exist')
    name = Name(parts[-1], parts[-2] if len(parts) > 1 else None)
    composite = access.names.find(UserType, name)
    columns = dict(composite.type.fields if composite else columns_of(access, name))
    if reference.row:
        found = type_named(access, TypeName(name.name, schema=name.schema))
    elif reference.parts[-1] in columns:
        found = columns[reference.parts[-1]]
    else:
        raise SqlError("42703", f'column "{reference.parts[-1]}" of relation "{name.name}" does not exist')
    return array_of(found) if reference.array and not found.is_array else found


def declare(access: Access, name: TypeName) -> DeclaredType:
    """A routine's signature keeps no length or precision. A type that the model lacks is kept by its name alone."""
    name = replace(name, modifiers=())
    if name.schema in (None, "pg_catalog") and signatures.has_type(name.name):
        return DeclaredType(replace(name, schema=None))
    for found in access.names.every(Definition, Name(name.name, name.schema)):
        if isinstance(found, UserType | Table | View):
            return DeclaredType(name, found.oid)
    with suppress(Refusal):
        type_named(access, name)
    return DeclaredType(name)


def name_of(access: Access, type: Type) -> TypeName:
    element = type.item if type.is_array else type
    homes = (one.schema for one in access.catalog.every(UserType) if one.type == element)
    name = element.display.strip('"') if element.fields or element.domain else element.name
    return TypeName(name, array=type.is_array, schema=next(homes, None))


def resolved(access: Access, declared: DeclaredType) -> Type:
    if not declared.oid:
        return type_named(access, declared.name)
    if (found := access.catalog.definitions.get(declared.oid)) is None:
        raise not_modelled(f"a routine whose type {declared.name.name} has been dropped")
    return type_named(access, replace(declared.name, name=found.name, schema=found.schema))


def shown_type(access: Access, declared: DeclaredType) -> str:
    if found := access.catalog.definitions.get(declared.oid):
        return access.names.shown(found) + "[]" * declared.name.array
    try:
        return resolved(access, declared).display
    except Refusal:
        return declared.name.name + "[]" * declared.name.array


def shown_routine(access: Access, routine: Routine) -> str:
    inputs = (shown_type(access, one.type) for one in routine.parameters if one.is_input)
    return f"{access.names.shown(routine)}({','.join(inputs)})"
