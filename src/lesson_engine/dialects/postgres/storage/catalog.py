"""The definitions of tables and their kin.

A catalog is a value: a change makes a new one. A transaction sees the committed catalog with its own changes laid
over it, which is all that transactional DDL needs, because table locks keep two transactions off the same object.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter
from typing import Any, Literal, TypeVar

from lesson_engine.dialects.postgres.storage.partitioning import Bounds, PartitionKey
from lesson_engine.dialects.postgres.storage.shared_map import SharedMap
from lesson_engine.records import record
from lesson_engine.sql.syntax.definitions import CheckOption, OnCommit
from lesson_engine.sql.syntax.expressions import Expression
from lesson_engine.sql.syntax.queries import Query
from lesson_engine.sql.types import Type

Action = Literal["no action", "restrict", "cascade", "set null", "set default"]


@record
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
    virtual: bool = False
    """The server computes it on each read. The model keeps the value in the row, where it takes no room."""
    collation: str = "default"


@record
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

    @property
    def temporary(self) -> bool:
        return self.schema.startswith("pg_temp")

    def labels(self) -> Iterator[Hashable]:
        """What the catalog files it under, so that no look-up has to pass over a large schema."""
        yield self.schema, self.name
        if self.temporary:
            yield "temporary", self.schema
        if origin := getattr(self, "origin", 0):
            yield "copy of", origin
        if stored := getattr(self, "view", None):
            yield from (("reads", relation) for relation in stored.relations)
        if table := getattr(self, "table", None):
            yield "on", table


@dataclass(frozen=True, slots=True, eq=False)
class StoredQuery:
    """A view's query. Its relations are named by oid, so that no later search path or rename changes its meaning.

    `reads` has the columns that it uses, by their relation's oid and their present name.
    """

    query: Query
    relations: tuple[int, ...]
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
    partition_key: PartitionKey | None = None
    """A partitioned table keeps no rows itself, so its heap stays empty."""
    bounds: Bounds | None = None
    detached_by: int = 0
    """The transaction with which DETACH CONCURRENTLY began, until that has finished."""
    view: StoredQuery | None = None
    """What makes it a materialized view."""
    populated: bool = True
    on_commit: OnCommit | None = None
    unlogged: bool = False
    tablespace: str | None = None
    """The one that was named for it, if any."""

    def labels(self) -> Iterator[Hashable]:
        yield from Definition.labels(self)
        yield "file", self.file
        yield from (("below", parent) for parent in self.parents)
        for name in (*(check.name for check in self.checks), *(column.not_null_name for column in self.columns)):
            if name:
                yield "constraint", self.schema, name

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
    is_opaque: bool = False
    """The model cannot compute or compare its keys. It is locked like any other, but holds no entries."""
    ready: bool = True
    valid: bool = True
    collations: tuple[str | None, ...] = ()
    """For each key, the one that was typed on it."""
    nulls_first: tuple[bool, ...] = ()
    clustered: bool = False
    """Whether a CLUSTER that names no index uses this one."""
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
    disabled_on: frozenset[int] = frozenset()
    """The tables on which DISABLE TRIGGER ALL has turned its triggers off."""

    def labels(self) -> Iterator[Hashable]:
        yield from Definition.labels(self)
        yield "to", self.parent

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
    cache: int = 1
    file: int = 0

    def labels(self) -> Iterator[Hashable]:
        yield from Definition.labels(self)
        if self.owner:
            yield "on", self.owner[0]


@dataclass(frozen=True, slots=True, eq=False)
class Statistics(Definition):
    """Extended statistics. The model's plans take no notice of them."""

    table: int
    keys: tuple[Expression, ...]


@dataclass(frozen=True, slots=True, eq=False)
class UserType(Definition):
    """A domain or a composite type, unless it is an `Enum`."""

    type: Type


@dataclass(frozen=True, slots=True, eq=False)
class Enum(UserType):
    pass


@dataclass(frozen=True, slots=True, eq=False)
class Schema(Definition):
    pass


@dataclass(frozen=True, slots=True, eq=False)
class Extension(Definition):
    pass


Relation = Table | View | Index | Sequence
D = TypeVar("D", bound=Definition)
_NOTHING: SharedMap[Any, Any] = SharedMap()
_OID = attrgetter("oid")


class Catalog:
    def __init__(self) -> None:
        self.definitions: SharedMap[int, Definition] = _NOTHING
        self.derived: dict[Hashable, Any] = {}
        """Whatever is computed from this catalog alone, such as plans. Copies of a server share it."""
        self._filed: SharedMap[Hashable, tuple[Definition, ...]] = _NOTHING
        self._by_kind: dict[type, SharedMap[int, Definition]] = {}

    def changed(self, changes: Mapping[int, Definition | None]) -> Catalog:
        """A catalog with these definitions added, replaced or, for None, dropped."""
        filed: dict[Hashable, tuple[Definition, ...]] = {}
        kinds: defaultdict[type, dict[int, Definition | None]] = defaultdict(dict)
        for oid, new in changes.items():
            if old := self.definitions.get(oid):
                kinds[type(old)][oid] = None
                for label in old.labels():
                    filed[label] = tuple(one for one in filed.get(label, self.filed(label)) if one is not old)
            if new:
                kinds[type(new)][oid] = new
                for label in new.labels():
                    filed[label] = tuple(sorted((*filed.get(label, self.filed(label)), new), key=_OID))
        twin = Catalog()
        twin.definitions = self.definitions.changed(changes)
        twin._filed = self._filed.changed({label: found or None for label, found in filed.items()})
        twin._by_kind = self._by_kind | {
            kind: self._by_kind.get(kind, _NOTHING).changed(changed) for kind, changed in kinds.items()
        }
        return twin

    def filed(self, label: Hashable) -> tuple[Definition, ...]:
        """The definitions that have this among their `labels`, in order of creation."""
        return self._filed.get(label) or ()

    def named(self, schema: str, name: str) -> tuple[Definition, ...]:
        return self.filed((schema, name))

    def on(self, table: int, kind: type[D]) -> list[D]:
        """What belongs to a table, in order of creation, which is the order in which the server checks them."""
        return [found for found in self.filed(("on", table)) if isinstance(found, kind)]

    def relation(self, schema: str, name: str) -> Relation | None:
        return next((found for found in self.named(schema, name) if isinstance(found, Relation)), None)

    def table(self, oid: int) -> Table:
        found = self.definitions[oid]
        assert isinstance(found, Table)
        return found

    def every(self, kind: type[D]) -> Iterator[D]:
        """In order of creation."""
        maps = (found for each, found in self._by_kind.items() if issubclass(each, kind))
        return (one for one in sorted(chain(*(found.values() for found in maps)), key=_OID) if isinstance(one, kind))

    def children(self, table: Table) -> list[Table]:
        """Its partitions, or the tables that inherit from it, in order of creation."""
        return [found for found in self.filed(("below", table.oid)) if isinstance(found, Table)]

    def readers(self, relation: int) -> list[Table | View]:
        """The views and materialized views that name it."""
        return [found for found in self.filed(("reads", relation)) if isinstance(found, Table | View)]

    def copies(self, original: D) -> list[D]:
        """An index's or a foreign key's, on the partitions directly below."""
        return [found for found in self.filed(("copy of", original.oid)) if isinstance(found, type(original))]

    def origins(self, copy: Index | ForeignKey) -> Iterator[int]:
        """What it is a partition's copy of, what that is a copy of, and so on."""
        while copy.origin:
            yield copy.origin
            above = self.definitions[copy.origin]
            assert isinstance(above, Index | ForeignKey)
            copy = above

    def has_any(self, kind: type) -> bool:
        """Whether one of just this kind was ever defined, which is quicker to know than whether one still is."""
        return kind in self._by_kind

    def has_extension(self, name: str) -> bool:
        return any(isinstance(found, Extension) for found in self.named("", name))

    def indexes(self, table: int) -> list[Index]:
        return self.on(table, Index)

    def foreign_keys(self, table: int) -> list[ForeignKey]:
        return self.on(table, ForeignKey)

    def referencing(self, table: int) -> list[ForeignKey]:
        return [key for key in self.filed(("to", table)) if isinstance(key, ForeignKey)]
