"""The definitions of functions, procedures and triggers. `routines` makes them and runs them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from lesson_engine.dialects.postgres.storage.catalog import Catalog, Definition, Table, View
from lesson_engine.dialects.postgres.storage.names import Names
from lesson_engine.dialects.postgres.system.settings import Settings
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql.signatures import overloads
from lesson_engine.sql.syntax.definitions import Enabling
from lesson_engine.sql.syntax.expressions import Call, Expression, Node, TypeName
from lesson_engine.sql.syntax.queries import Name

if TYPE_CHECKING:
    from lesson_engine.sql.syntax.routines import Firing, Mode, RoutineKind, Volatility

N = TypeVar("N", bound=Node | None)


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
    standard: bool = False
    """The body is RETURN or BEGIN ATOMIC, whose names are resolved once. A search_path setting stands for that."""

    def labels(self) -> Iterator[Hashable]:
        yield from Definition.labels(self)
        if self.volatility == "volatile":
            yield "volatile", self.name

    @property
    def opaque(self) -> Opaque | None:
        if self.language in ("sql", "plpgsql"):
            return None
        return Opaque(self.kind, self.name, f"The model does not have the language {self.language}.")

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
    on_partitions: tuple[tuple[int, Enabling], ...] = ()
    """The partitions on which it has been switched by itself."""

    @property
    def has_transition_tables(self) -> bool:
        return bool(self.firing.old_table or self.firing.new_table)


def triggers_on(catalog: Catalog, table: Table | View) -> list[Trigger]:
    """In order of name. A partition also has the row triggers of the table that it is a part of."""
    found = catalog.on(table.oid, Trigger)
    if isinstance(table, Table) and table.bounds:
        inherited = (one for one in triggers_on(catalog, catalog.table(table.parents[0])) if one.firing.each_row)
        found += [replace(one, enabled=dict(one.on_partitions).get(table.oid, one.enabled)) for one in inherited]
    return sorted(found, key=lambda trigger: trigger.name.encode())


def is_enabled(enabled: Enabling, settings: Settings) -> bool:
    """A session that sets session_replication_role to replica fires no ordinary trigger, and no foreign key's."""
    return enabled == "always" or enabled == (
        "replica" if settings["session_replication_role"] == "replica" else "origin"
    )


def with_schemas(names: Names, node: N) -> N:
    """Syntax to keep in a definition, where each call of a routine says its schema, and so needs no search path."""

    def pinned(part: Any) -> Any:
        if isinstance(part, tuple):
            return tuple(map(pinned, part))
        if not isinstance(part, Node):
            return part
        fields: tuple[str, ...] = part.__match_args__
        changes = {field: pinned(getattr(part, field)) for field in fields}
        if isinstance(part, Call) and part.schema is None and not overloads("function", part.name):
            routine = names.find(Routine, Name(part.name))
            changes["schema"] = routine and routine.schema
        return replace(part, **changes)

    result: N = pinned(node) if names.catalog.has_any(Routine) else node
    return result
