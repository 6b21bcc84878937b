"""The definitions of tables and their kin.

A catalog is a value: a change makes a new one. A transaction sees the committed catalog with its own changes laid
over it, which is all that transactional DDL needs, because table locks keep two transactions off the same object.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from lesson_engine.dialects.postgres.storage.partitioning import Bounds, PartitionKey
from lesson_engine.sql.syntax.definitions import CheckOption, OnCommit
from lesson_engine.sql.syntax.expressions import Expression
from lesson_engine.sql.syntax.queries import Query
from lesson_engine.sql.types import Type

Action = Literal["no action", "restrict", "cascade", "set null", "set default"]


@dataclass(frozen=True, slots=True)
class Column:
    """A serial or identity column has the oid of its `sequence`, and needs no `default`."""

    name: str
    type: Type
    not_null: bool = False
    default: Expression | None = None
    sequence: int | None = None
    identity: Literal["always", "by default"] | None = None
    generated: Expression | None = None
    not_null_name: str = ""
    not_null_valid: bool = True
    local: bool = True
    """Whether the table has it in its own right, and not only because a parent does."""


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    expression: Expression
    valid: bool = True
    enforced: bool = True
    no_inherit: bool = False
    local: bool = True


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    oid: int
    schema: str
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class StoredQuery:
    """A view's query. Its relations are named by oid, so that no later search path or rename changes its meaning.

    `columns` has, for each relation, the columns that it had then: what each is called now, and what the query calls
    it. `reads` are those that the query uses, by oid and present name.
    """

    query: Query
    columns: Mapping[int, Mapping[str, str]]
    reads: frozenset[tuple[int, str]]


@dataclass(frozen=True, slots=True, eq=False)
class Table(Definition):
    """`file` names the heap. A rewrite or TRUNCATE makes a new one, so a rollback finds the old one whole."""

    file: int
    columns: tuple[Column, ...]
    checks: tuple[Check, ...] = ()
    fillfactor: int = 100
    had_long_rows: bool = False
    """Its TOAST table outlasts the columns that needed it, until a rewrite."""
    parents: tuple[int, ...] = ()
    """The tables that it inherits from or, if it has `bounds`, the one that it is a partition of."""
    had_children: bool = False
    partition_key: PartitionKey | None = None
    """A partitioned table keeps no rows itself, so its heap stays empty."""
    bounds: Bounds | None = None
    detached_by: int = 0
    """The transaction with which DETACH CONCURRENTLY began, until that has finished."""
    view: StoredQuery | None = None
    """What makes it a materialized view."""
    populated: bool = True
    on_commit: OnCommit | None = None

    @property
    def temporary(self) -> bool:
        return self.schema.startswith("pg_temp")

    @property
    def reserve(self) -> int:
        """The bytes of each page that inserts leave free, so that updates can stay on their page."""
        return 8192 * (100 - self.fillfactor) // 100

    def position(self, column: str) -> int | None:
        return next((at for at, found in enumerate(self.columns) if found.name == column), None)


@dataclass(frozen=True, slots=True, eq=False)
class View(Definition):
    columns: tuple[Column, ...]
    view: StoredQuery
    check_option: CheckOption | None = None
    security_barrier: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Index(Definition):
    """Writers keep an index up once it is `ready`, and queries use it once it is `valid`.

    `exclusion` has an operator for each key. A `constraint` was declared as one, and goes by the index's name.
    """

    table: int
    keys: tuple[Expression, ...]
    descending: tuple[bool, ...] = ()
    include: tuple[str, ...] = ()
    predicate: Expression | None = None
    method: str = "btree"
    unique: bool = False
    primary: bool = False
    constraint: bool = False
    exclusion: tuple[str, ...] = ()
    nulls_not_distinct: bool = False
    deferrable: bool = False
    deferred: bool = False
    ready: bool = True
    valid: bool = True
    origin: int = 0
    """The partitioned index that this one is a partition of."""


@dataclass(frozen=True, slots=True, eq=False)
class ForeignKey(Definition):
    table: int
    columns: tuple[str, ...]
    parent: int
    parent_columns: tuple[str, ...]
    on_delete: Action = "no action"
    on_update: Action = "no action"
    match_full: bool = False
    deferrable: bool = False
    deferred: bool = False
    valid: bool = True
    cleared: tuple[str, ...] = ()
    """The columns that ON DELETE SET NULL or SET DEFAULT sets, if not all."""
    enforced: bool = True
    origin: int = 0
    """The key that this one was copied from, for a partition of the table at one `side` of it."""
    side: Literal["both", "referencing", "referenced"] = "both"


@dataclass(frozen=True, slots=True, eq=False)
class Sequence(Definition):
    """`owner` is a table's oid and one of its columns. `file` names its counter, and a new option makes a new one."""

    start: int = 1
    increment: int = 1
    minimum: int = 1
    maximum: int = 2**63 - 1
    cycle: bool = False
    owner: tuple[int, str] | None = None
    type: str = "int8"
    file: int = 0


@dataclass(frozen=True, slots=True, eq=False)
class Enum(Definition):
    type: Type


@dataclass(frozen=True, slots=True, eq=False)
class Schema(Definition):
    pass


@dataclass(frozen=True, slots=True, eq=False)
class Extension(Definition):
    pass


Relation = Table | View | Index | Sequence
D = TypeVar("D", bound=Definition)


class Catalog:
    def __init__(self, definitions: dict[int, Definition]) -> None:
        self.definitions = definitions
        self.derived: dict[Hashable, Any] = {}
        """Whatever is computed from this catalog alone, such as plans. Copies of a server share it."""
        self._by_name: dict[tuple[str, str], list[Definition]] = {}
        for found in definitions.values():
            self._by_name.setdefault((found.schema, found.name), []).append(found)

    def changed(self, changes: Mapping[int, Definition | None]) -> Catalog:
        """A catalog with these definitions added, replaced or, for None, dropped."""
        merged = {**self.definitions, **changes}
        return Catalog({oid: found for oid, found in merged.items() if found is not None})

    def named(self, schema: str, name: str) -> list[Definition]:
        return self._by_name.get((schema, name), [])

    def relation(self, schema: str, name: str) -> Relation | None:
        return next((found for found in self.named(schema, name) if isinstance(found, Relation)), None)

    def table(self, oid: int) -> Table:
        found = self.definitions[oid]
        assert isinstance(found, Table)
        return found

    def every(self, kind: type[D]) -> Iterator[D]:
        """In order of creation, which is the order in which the server checks indexes and foreign keys."""
        return (found for _, found in sorted(self.definitions.items()) if isinstance(found, kind))

    def children(self, table: Table) -> list[Table]:
        """Its partitions, or the tables that inherit from it, in order of creation."""
        if not table.had_children:
            return []
        if "children" not in self.derived:
            by_parent: dict[int, list[Table]] = {}
            for child in self.every(Table):
                for parent in child.parents:
                    by_parent.setdefault(parent, []).append(child)
            self.derived["children"] = by_parent
        children: list[Table] = self.derived["children"].get(table.oid, [])
        return children

    def has_extension(self, name: str) -> bool:
        return any(found.name == name for found in self.every(Extension))

    def indexes(self, table: int) -> list[Index]:
        return [index for index in self.every(Index) if index.table == table]

    def foreign_keys(self, table: int) -> list[ForeignKey]:
        return [key for key in self.every(ForeignKey) if key.table == table]

    def referencing(self, table: int) -> list[ForeignKey]:
        return [key for key in self.every(ForeignKey) if key.parent == table]
