"""Places in an index, and how an index makes a key of a row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import total_ordering

from lesson_engine.dialects.innodb.sql.syntax import KeyPart, typed
from lesson_engine.dialects.innodb.sql.values import sort_key, to_text
from lesson_engine.dialects.innodb.storage.catalog import HIDDEN, Definition, Index, Row
from lesson_engine.sql.bound import Value
from lesson_engine.sql.types import Type

Part = tuple[Value, ...]
Key = tuple[Part, ...]
"""A place in an index. Keys compare as Python tuples, so a prefix comes before every key that starts with it."""

NULL: Part = (0,)
NULL_LAST: Part = (1.5,)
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


@total_ordering
@dataclass(frozen=True, slots=True)
class _Descending:
    value: Value

    def __lt__(self, other: "_Descending") -> bool:
        return bool(other.value < self.value)


def mirrored(part: Part) -> Part:
    """As a descending index holds it."""
    return NULL_LAST if part == NULL else (1, _Descending(part[1]))


class Layout:
    """How one index orders rows. A secondary index ends with the clustered index's columns, so no two keys tie."""

    def __init__(self, table: Definition, index: Index, clustered: "Layout | None") -> None:
        self.table, self.index, self.name = table, index, typed(index.name)
        self.is_clustered = clustered is None
        self.declared = table.positions(index.columns) or (len(table.columns),)
        self.fields: tuple[int, ...] = self.declared
        self.parts: tuple[KeyPart, ...] = index.parts or (KeyPart(""),)
        for at, part in zip(clustered.fields, clustered.parts, strict=True) if clustered else ():
            if at not in self.whole:
                self.fields, self.parts = (*self.fields, at), (*self.parts, part)
        self.searchable = self.declared if index.unique else self.fields
        self._normal = [_normal(table, at) for at in self.fields]
        self._is_plain = not any(part.prefix or part.descending for part in self.parts)

    @property
    def whole(self) -> tuple[int, ...]:
        """The fields that hold all of their column."""
        return tuple(at for at, part in zip(self.fields, self.parts, strict=True) if not part.prefix)

    def held(self, place: int, value: Value) -> Value:
        prefix = self.parts[place].prefix
        return value[:prefix] if prefix and value is not None else value

    def ascending(self, place: int, value: Value) -> Part:
        normal = self._normal[place]
        value = value if self._is_plain else self.held(place, value)
        return NULL if value is None else (1, normal(value) if normal else value)

    def part(self, place: int, value: Value) -> Part:
        part = self.ascending(place, value)
        return mirrored(part) if self.parts[place].descending else part

    def values(self, row: Row) -> Row:
        """What a record of this index holds."""
        return tuple([self.held(place, row[at]) for place, at in enumerate(self.fields)])

    def key(self, row: Row) -> Key:
        part = self.ascending if self._is_plain else self.part
        return tuple([part(place, row[at]) for place, at in enumerate(self.fields)])

    def is_unique_prefix(self, prefix: Key) -> bool:
        """Whether one live record at most can start with it."""
        return (
            self.index.unique and len(prefix) == len(self.declared) and NULL not in prefix and NULL_LAST not in prefix
        )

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
            f"{typed(columns[at].name)}={shown(value, columns[at].type)}" if at < len(columns) else f"row {value}"
            for at, value in zip(self.fields, self.values(row), strict=True)
        )


def _normal(table: Definition, position: int) -> Callable[[Value], Value] | None:
    """A table whose order the model lacks is never searched, so any order will do for it."""
    if position == len(table.columns) or table.lacking:
        return None
    return sort_key(table.columns[position].type)


def shown(value: Value, type: Type) -> str:
    if value is None:
        return "NULL"
    if type.name == "binary":
        return f"0x{value.encode('latin-1').hex().upper()}"
    return str(value) if type.display == "bit" else to_text(value, type)


def layouts(table: Definition) -> list[Layout]:
    """The clustered index first."""
    indexes = [index for index in table.indexes if index.method == "btree"]
    first = indexes.pop(0) if indexes and table.identifies_rows(indexes[0]) else Index(HIDDEN, (), unique=True)
    clustered = Layout(table, first, None)
    return [clustered, *(Layout(table, index, clustered) for index in indexes)]
