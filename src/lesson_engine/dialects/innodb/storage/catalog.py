"""What a table is defined to be. Definitions never change: ALTER TABLE makes a new one."""

from collections.abc import Callable
from dataclasses import dataclass

from lesson_engine.dialects.innodb.sql.syntax import typed
from lesson_engine.dialects.innodb.sql.values import sort_key, to_text
from lesson_engine.model.events import TextRow
from lesson_engine.sql.bound import Value
from lesson_engine.sql.syntax.definitions import Action
from lesson_engine.sql.syntax.expressions import Expression
from lesson_engine.sql.types import Type

DATABASE = "lesson"
PRIMARY = "PRIMARY"
HIDDEN = "GEN_CLUST_INDEX"
"""The clustered index of a table with no key to serve as one. It is ordered by a row id, kept after the columns."""

Row = tuple[Value, ...]
Part = tuple[Value, ...]
Key = tuple[Part, ...]
"""A place in an index. Keys compare as Python tuples, so a prefix comes before every key that starts with it."""

NULL: Part = (0,)
TOP: Part = (2,)
"""Above every value, so `(*prefix, TOP)` comes just after every key that starts with the prefix."""
SUPREMUM: Key = (TOP,)
"""The pseudo-record after the last one, which carries the locks on the last gap."""


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """The keys from `low` up to but not including `high`."""

    low: Key = ()
    high: Key = SUPREMUM

    @classmethod
    def of(cls, prefix: Key) -> "Span":
        return cls(prefix, (*prefix, TOP))

    @property
    def is_exact(self) -> bool:
        """Whether it is a search for one value of the index's first columns."""
        return bool(self.low) and self.high == (*self.low, TOP)


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: Type
    nullable: bool = True
    default: Expression | None = None
    auto_increment: bool = False
    on_update: Expression | None = None


@dataclass(frozen=True, slots=True)
class Index:
    """`generated` marks one that was made for a foreign key, and gives way to any later index that can serve it."""

    name: str
    columns: tuple[str, ...]
    unique: bool = False
    generated: bool = False


@dataclass(frozen=True, slots=True)
class ForeignKey:
    name: str
    child: str
    columns: tuple[str, ...]
    parent: str
    referenced: tuple[str, ...]
    on_delete: Action
    on_update: Action


@dataclass(frozen=True, slots=True)
class Definition:
    """Indexes are in the server's order: the primary key, unique keys without nulls, other unique keys, the rest."""

    name: str
    columns: tuple[Column, ...] = ()
    indexes: tuple[Index, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    checks: tuple[tuple[str, Expression], ...] = ()
    collation: str = "utf8mb4_0900_ai_ci"

    def position(self, name: str) -> int | None:
        return next((at for at, column in enumerate(self.columns) if column.name == name), None)

    def positions(self, names: tuple[str, ...]) -> tuple[int, ...]:
        known = [column.name for column in self.columns]
        return tuple(map(known.index, names))

    def identifies_rows(self, index: Index) -> bool:
        return index.unique and not any(self.columns[at].nullable for at in self.positions(index.columns))

    def texts(self, row: Row) -> TextRow:
        pairs = zip(self.columns, row, strict=False)
        return tuple(None if value is None else to_text(value, column.type) for column, value in pairs)


class Layout:
    """How one index orders rows. A secondary index ends with the clustered index's columns, so no two keys tie."""

    def __init__(self, table: Definition, index: Index, clustered: "Layout | None") -> None:
        self.table, self.index, self.name = table, index, typed(index.name)
        self.is_clustered = clustered is None
        self.declared = table.positions(index.columns) or (len(table.columns),)
        self.fields: tuple[int, ...] = self.declared
        if clustered is not None:
            self.fields += tuple(at for at in clustered.fields if at not in self.declared)
        self.searchable = self.declared if index.unique else self.fields
        self._normal: list[Callable[[Value], Value] | None] = [
            sort_key(table.columns[at].type) if at < len(table.columns) else None for at in self.fields
        ]

    def part(self, place: int, value: Value) -> Part:
        normal = self._normal[place]
        return NULL if value is None else (1, normal(value) if normal else value)

    def key(self, row: Row) -> Key:
        return tuple([self.part(place, row[at]) for place, at in enumerate(self.fields)])

    def is_unique_prefix(self, prefix: Key) -> bool:
        """Whether one live record at most can start with it."""
        return self.index.unique and len(prefix) == len(self.declared) and NULL not in prefix

    def sizes(self, row: Row) -> list[int | None]:
        """What varies in the size of each field that a record holds: whether it is null, and a string's length."""
        held = [
            (row[at], one.type) for at, one in enumerate(self.table.columns) if self.is_clustered or at in self.fields
        ]
        return [
            None if value is None else len(value.encode()) if type.display in ("varchar", "text", "json") else 0
            for value, type in held
        ]

    def label(self, row: Row) -> str:
        """A record's name for readers: `grp=200, id=20`."""
        columns = self.table.columns
        return ", ".join(
            f"{typed(columns[at].name)}={'NULL' if row[at] is None else to_text(row[at], columns[at].type)}"
            if at < len(columns)
            else f"row {row[at]}"
            for at in self.fields
        )


def layouts(table: Definition) -> list[Layout]:
    """The clustered index first."""
    indexes = list(table.indexes)
    first = indexes.pop(0) if indexes and table.identifies_rows(indexes[0]) else Index(HIDDEN, (), unique=True)
    clustered = Layout(table, first, None)
    return [clustered, *(Layout(table, index, clustered) for index in indexes)]
