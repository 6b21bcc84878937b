"""What a name means. One with no schema is looked for in each schema of the search path in turn."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lesson_engine.dialects.postgres.storage.catalog import Catalog, Column, D, Definition, Relation, Schema
from lesson_engine.records import record
from lesson_engine.sql.errors import Refusal, SqlError, not_modelled
from lesson_engine.sql.keywords import quote_name
from lesson_engine.sql.syntax.queries import Name, TableRef

BY_OID = "\0"
"""The schema of a name that is only an oid. No script can spell it."""


@record
class PinnedRef(TableRef):
    """A relation in a view's stored query. `known` pairs each column's present name with the query's name for it."""

    known: tuple[tuple[str, str], ...] = ()

    def known_as(self, columns: Sequence[Column]) -> tuple[str, ...]:
        known = dict(self.known)
        return tuple(known.get(column.name, "") for column in columns)


class Names(NamedTuple):
    """`temporary` is the schema that pg_temp means, once the session has one. It is searched before the path."""

    catalog: Catalog
    search_path: tuple[str, ...]
    temporary: str = ""

    def places(self, name: Name) -> Sequence[str]:
        places = (name.schema,) if name.schema else self.search_path
        if not self.temporary:
            return places
        if not name.schema and "pg_temp" not in places:
            return (self.temporary, *places)
        return [self.temporary if place == "pg_temp" else place for place in places]

    def every(self, kind: type[D], name: Name) -> Iterator[D]:
        """All of this kind that the name could mean, the nearest on the path first."""
        for schema in self.places(name):
            yield from (found for found in self.catalog.named(schema, name.name) if isinstance(found, kind))

    def find(self, kind: type[D], name: Name) -> D | None:
        return next(self.every(kind, name), None)

    def relation(self, name: Name) -> Relation | None:
        meant = (
            [self.catalog.definitions.get(int(name.name))] if name.schema == BY_OID else self.every(Definition, name)
        )
        return next((found for found in meant if isinstance(found, Relation)), None)

    def has_schema(self, name: str) -> bool:
        return any(isinstance(found, Schema) for found in self.catalog.named("", name))

    def home(self, name: Name) -> str | None:
        """The schema in which a new object of this name would be made."""
        return next(filter(self.has_schema, [name.schema] if name.schema else self.search_path), None)

    def current_schema(self) -> str | None:
        return next((name for name in self.search_path if name == "pg_catalog" or self.has_schema(name)), None)

    def shown(self, definition: Definition) -> str:
        """As the server prints it: with its schema only if that is off the path."""
        prefix = "" if definition.schema in (self.temporary, *self.search_path) else f"{quote_name(definition.schema)}."
        return prefix + quote_name(definition.name)


def no_such_relation(name: Name) -> SqlError | Refusal:
    if name.schema in ("pg_catalog", "information_schema") or (name.schema is None and name.name.startswith("pg_")):
        return not_modelled(f"the system relation {name}", name.position)
    return SqlError("42P01", f'relation "{name}" does not exist', position=name.position)
