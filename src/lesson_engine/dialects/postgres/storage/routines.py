"""The definitions of functions, procedures and triggers. `routines` makes them and runs them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from lesson_engine.dialects.postgres.storage.catalog import Catalog, Definition, Table, View
from lesson_engine.dialects.postgres.system.settings import Settings
from lesson_engine.sql.syntax.definitions import Enabling
from lesson_engine.sql.syntax.expressions import Expression, TypeName

if TYPE_CHECKING:
    from lesson_engine.sql.syntax.routines import Firing, Mode, RoutineKind, Volatility


class DeclaredType(NamedTuple):
    """A type of the catalog goes by its `oid`, so that a routine follows it through a rename or a new column."""

    name: TypeName
    oid: int = 0

    @property
    def identity(self) -> tuple[int | str, bool]:
        return self.oid or self.name.name, self.name.array


class RoutineParameter(NamedTuple):
    mode: Mode
    name: str
    type: DeclaredType
    default: Expression | None

    @property
    def is_input(self) -> bool:
        return self.mode not in ("out", "table")

    @property
    def is_output(self) -> bool:
        return self.mode not in ("in", "variadic")


@dataclass(frozen=True, slots=True, eq=False)
class Routine(Definition):
    """With several outputs it `returns` record. `settings` hold while it runs. `cost` is in comparisons."""

    kind: RoutineKind
    parameters: tuple[RoutineParameter, ...]
    returns: DeclaredType
    returns_set: bool
    language: str
    body: str
    volatility: Volatility = "volatile"
    strict: bool = False
    security_definer: bool = False
    cost: float = 100
    settings: tuple[tuple[str, str], ...] = ()

    def labels(self) -> Iterator[Hashable]:
        yield from Definition.labels(self)
        if self.volatility == "volatile":
            yield "volatile", self.name

    @property
    def identity(self) -> tuple[object, ...]:
        """No two routines have the same."""
        return self.schema, self.name, *(one.type.identity for one in self.parameters if one.is_input)


@dataclass(frozen=True, slots=True, eq=False)
class Trigger(Definition):
    """`table` may be a view. `function` is an oid, or the name of a function of the server's or of an extension's."""

    table: int
    firing: Firing
    function: int | str
    arguments: tuple[str, ...]
    constraint: bool
    deferrable: bool
    deferred: bool
    enabled: Enabling = "origin"

    @property
    def has_transition_tables(self) -> bool:
        return bool(self.firing.old_table or self.firing.new_table)


def triggers_on(catalog: Catalog, table: Table | View) -> list[Trigger]:
    """In order of name. A partition also has the row triggers of the table that it is a part of."""
    found = catalog.on(table.oid, Trigger)
    if isinstance(table, Table) and table.bounds:
        found = found + [one for one in triggers_on(catalog, catalog.table(table.parents[0])) if one.firing.each_row]
    return sorted(found, key=lambda trigger: trigger.name.encode())


def is_enabled(enabled: Enabling, settings: Settings) -> bool:
    """A session that sets session_replication_role to replica fires no ordinary trigger, and no foreign key's."""
    return enabled == "always" or enabled == (
        "replica" if settings["session_replication_role"] == "replica" else "origin"
    )
