"""The data dictionary: every database, and what is defined in it."""

from __future__ import annotations

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lesson_engine.dialects.innodb.sql import collations
from lesson_engine.dialects.innodb.storage.catalog import DATABASE, Definition, ForeignKey, View
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql.bound import Value

if TYPE_CHECKING:
    from lesson_engine.dialects.innodb.routines.syntax import Program


@dataclass(slots=True, eq=False)
class Dictionary:
    """Copies of a server share one until either changes it. Tables and views go by the names that `name_for` gives."""

    databases: dict[str, str] = field(default_factory=lambda: {DATABASE: collations.DEFAULT})
    """Each has a default collation."""
    homes: dict[str, str] = field(default_factory=dict)
    """The database that first had a table of each name."""
    tables: dict[str, Definition] = field(default_factory=dict)
    views: dict[str, View] = field(default_factory=dict)
    references: dict[str, tuple[ForeignKey, ...]] = field(default_factory=dict)
    """The foreign keys that refer to each table, whether or not it exists."""
    key_owners: dict[tuple[str, str], str] = field(default_factory=dict)
    """The table of each foreign key, by its database and its name."""
    programs: dict[tuple[str, str, str], Program] = field(default_factory=dict)
    """By kind, database and name."""
    triggers: dict[str, tuple[Program, ...]] = field(default_factory=dict)
    """Those of each table, in the order in which they fire."""
    unknown: dict[str, Opaque] = field(default_factory=dict)
    """The tables that set-up may have made or changed by a statement that the model could not run."""
    is_shared: bool = False
    _fingerprint: Hashable = None

    def name_for(self, database: str, bare: str) -> str:
        """A table goes by its bare name, unless another database had that first."""
        return bare if self.homes.get(bare, database) == database else f"{database}.{bare}"

    def claim(self, database: str, bare: str) -> str:
        self.homes.setdefault(bare, database)
        return self.name_for(database, bare)

    def parts_of(self, name: str) -> tuple[str, str]:
        database, _, bare = name.partition(".")
        return (self.homes[name], name) if name in self.homes else (database, bare)

    def define(self, table: Definition) -> None:
        old = self.tables.get(table.name)
        if old is None or old.foreign_keys != table.foreign_keys:
            self._unlink(old)
            for key in table.foreign_keys:
                self.references[key.parent] = (*self.references.get(key.parent, ()), key)
                self.key_owners[table.database, key.name] = table.name
        self.tables[table.name] = table

    def forget(self, name: str) -> None:
        self._unlink(self.tables.pop(name, None))
        self.unknown.pop(name, None)
        for trigger in self.triggers.pop(name, ()):
            del self.programs[trigger.key]

    def _unlink(self, table: Definition | None) -> None:
        for key in table.foreign_keys if table else ():
            assert table is not None
            self.references[key.parent] = tuple(other for other in self.references[key.parent] if other != key)
            del self.key_owners[table.database, key.name]

    def for_change(self) -> Dictionary:
        own = Dictionary(*map(copy, self._contents())) if self.is_shared else self
        own._fingerprint = None
        return own

    def _contents(self) -> tuple[Value, ...]:
        defined = self.databases, self.homes, self.tables, self.views, self.references, self.key_owners
        return *defined, self.programs, self.triggers, self.unknown

    def fingerprint(self) -> Hashable:
        """A frozenset remembers its hash, so the size of a schema costs the search nothing after the first time."""
        if self._fingerprint is None:
            self._fingerprint = tuple(frozenset(part.items()) for part in self._contents())
        return self._fingerprint
