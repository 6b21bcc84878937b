"""What a table or a view is defined to be. Definitions never change: ALTER TABLE makes a new one."""

from dataclasses import dataclass
from typing import Literal

from lesson_engine.dialects.innodb.sql import collations
from lesson_engine.dialects.innodb.sql.syntax import KeyPart
from lesson_engine.dialects.innodb.sql.values import key_bytes, to_text
from lesson_engine.model.events import TextRow
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql.bound import Value
from lesson_engine.sql.syntax.definitions import Action
from lesson_engine.sql.syntax.expressions import Expression
from lesson_engine.sql.syntax.queries import Query
from lesson_engine.sql.types import Type

DATABASE = "lesson"
PRIMARY = "PRIMARY"
HIDDEN = "GEN_CLUST_INDEX"
"""The clustered index of a table with no key to serve as one. It is ordered by a row id, kept after the columns."""

Row = tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: Type
    nullable: bool = True
    default: Expression | None = None
    auto_increment: bool = False
    on_update: Expression | None = None
    collation: str = ""
    generated: Expression | None = None
    stored: bool = False
    invisible: bool = False
    hidden: bool = False
    """Whether it was made to hold an index's expression. Such columns come last, and have no name to be read by."""

    @property
    def charset(self) -> str:
        return collations.charset_of(self.collation)

    def key_bytes(self, prefix: int = 0) -> int:
        if self.type.category != "S" or self.type.labels:
            return key_bytes(self.type)
        return collations.bytes_per_character(self.charset) * (prefix or sum(self.type.modifiers))


@dataclass(frozen=True, slots=True)
class Index:
    """`generated` marks one that was made for a foreign key, and gives way to any later index that can serve it."""

    name: str
    parts: tuple[KeyPart, ...]
    unique: bool = False
    generated: bool = False
    visible: bool = True
    method: Literal["btree", "fulltext", "spatial", "multi-valued"] = "btree"
    """Only a B-tree has records to lock. The others serve searches that the model refuses."""

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(part.column for part in self.parts)

    def starts_with(self, columns: tuple[str, ...]) -> bool:
        """Whether it can serve a foreign key on these."""
        whole = self.method == "btree" and not any(part.prefix for part in self.parts[: len(columns)])
        return whole and self.columns[: len(columns)] == columns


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
class Check:
    name: str
    condition: Expression
    enforced: bool = True


@dataclass(frozen=True, slots=True)
class View:
    """The names in its `query` include their databases. `width` is how many columns a `*` gave it."""

    database: str
    bare: str
    columns: tuple[str, ...]
    query: Query | None
    materialized: bool = False
    checked: bool = False
    width: int | None = None
    lacking: Opaque | None = None


@dataclass(frozen=True, slots=True)
class Definition:
    """Indexes are in the server's order: the primary key, unique keys without nulls, other unique keys, the rest.

    `name` is the one that the dictionary knows it by, and `bare` its name within its database.
    """

    name: str
    database: str
    bare: str
    columns: tuple[Column, ...] = ()
    indexes: tuple[Index, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    checks: tuple[Check, ...] = ()
    collation: str = collations.DEFAULT
    temporary: bool = False
    compressed: bool = False
    transactional: bool = True
    """False for a temporary table of another engine, which takes no lock either, but keeps what is rolled back."""
    lacking: Opaque | None = None
    """Why its locks cannot be modelled, as for another storage engine. Set-up may still fill it."""

    @property
    def named_columns(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if not column.hidden)

    def position(self, name: str) -> int | None:
        return next((at for at, column in enumerate(self.columns) if column.name == name), None)

    def positions(self, names: tuple[str, ...]) -> tuple[int, ...]:
        known = [column.name for column in self.columns]
        return tuple(map(known.index, names))

    def identifies_rows(self, index: Index) -> bool:
        columns = [self.columns[at] for at in self.positions(index.columns)]
        whole = index.name == PRIMARY.lower() or not any(part.prefix for part in index.parts)
        return index.unique and whole and not any(one.nullable or (one.generated and not one.stored) for one in columns)

    def texts(self, row: Row) -> TextRow:
        pairs = zip(self.named_columns, row, strict=False)
        return tuple(None if value is None else to_text(value, column.type) for column, value in pairs)
