"""A column holds its whole type, so a change to a type redefines all that holds it. No row changes."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from lesson_engine.dialects.postgres.storage.catalog import Catalog, Definition, Enum, Table, UserType, View
from lesson_engine.sql.types import Type, array_of


def redefinitions(catalog: Catalog, old: Type, new: Type) -> Iterator[Definition]:
    """The type's own definition, and those of the types, tables and views that hold it."""

    @cache  # A domain is only equal to itself, so each must be made just once.
    def follow(type: Type) -> Type:
        if type == old:
            return new
        if type.domain:
            if (underlying := follow(type.domain.underlying)) == type.domain.underlying:
                return type
            return replace(underlying, display=type.display, domain=replace(type.domain, underlying=underlying))
        if type.is_array and follow(type.item) != type.item:
            return array_of(follow(type.item))
        return replace(type, fields=tuple((name, follow(field)) for name, field in type.fields))

    for found in catalog.every(UserType):
        if follow(found.type) != found.type:
            yield replace(found, type=follow(found.type))
    relations: list[Table | View] = [*catalog.every(Table), *catalog.every(View)]
    for relation in relations:
        if any(follow(column.type) != column.type for column in relation.columns):
            columns = tuple(replace(column, type=follow(column.type)) for column in relation.columns)
            if isinstance(relation, Table) and (key := relation.partition_key):
                relation = replace(relation, partition_key=replace(key, types=tuple(map(follow, key.types))))
            yield replace(relation, columns=columns)


def committed(catalog: Catalog, changes: Iterable[Definition | None]) -> Catalog:
    """The catalog as a commit leaves it, with the transaction's new enum values fit for use."""
    for enum in changes:
        if isinstance(enum, Enum) and enum.type.uncommitted:
            usable = replace(enum.type, uncommitted=frozenset())
            catalog = catalog.changed({one.oid: one for one in redefinitions(catalog, enum.type, usable)})
    return catalog
