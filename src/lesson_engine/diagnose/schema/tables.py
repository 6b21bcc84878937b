"""What diagnosis needs to know of a schema, in the same form for both databases."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from lesson_engine.diagnose.sql import stored
from lesson_engine.diagnose.sql.parsing import identifier, parses
from lesson_engine.diagnose.sql.stored import Stored
from lesson_engine.diagnose.sql.touches import Touch
from lesson_engine.script.transcript import Dialect

Kind = Literal[
    "integer", "decimal", "text", "boolean", "uuid", "binary", "date", "timestamp", "time", "interval", "json", "array",
    "enum", "range", "inet",
]  # fmt: skip
Row = dict[str, str | None]
"""Values by column, as text in the form that `values.normal` gives. None is NULL."""


@dataclass(frozen=True, slots=True)
class Column:
    """`size` is a string's length or a number's digits before the point. `choices` are values known to be allowed."""

    name: str
    kind: Kind
    required: bool = False
    """Whether an INSERT must give it a value."""
    size: int | None = None
    scale: int = 0
    fixed: bool = False
    unsigned: bool = False
    choices: tuple[str, ...] = ()
    filled: Literal["", "by default", "always", "computed"] = ""
    """Whether a counter numbers it, or an expression computes it."""
    type: str = ""
    """As a foreign key to it must be declared."""


@dataclass(frozen=True, slots=True)
class Key:
    name: str
    columns: tuple[str, ...]
    unique: bool = False
    deferred: bool = False


@dataclass(frozen=True, slots=True)
class Reference:
    child: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    deferred: bool = False


@dataclass(frozen=True, slots=True)
class Table:
    """`keys` has every index, the primary key first. `spelt` is the name as SQL must write it."""

    name: str
    spelt: str
    columns: Mapping[str, Column]
    keys: tuple[Key, ...] = ()
    references: tuple[Reference, ...] = ()

    @property
    def unique_keys(self) -> list[tuple[str, ...]]:
        return [key.columns for key in self.keys if key.unique and key.columns]

    @property
    def primary(self) -> tuple[str, ...]:
        return next(iter(self.unique_keys), ())

    @property
    def constraints(self) -> list[Key | Reference]:
        return [*self.keys, *self.references]

    def key_in(self, columns: Iterable[str]) -> tuple[str, ...]:
        """The first unique key that these columns make up, if any."""
        return next((key for key in self.unique_keys if set(key) <= set(columns)), ())


@dataclass(frozen=True, slots=True, eq=False)
class Schema:
    """`statements` define it. `inferred` names the tables that no input defined."""

    dialect: Dialect
    statements: tuple[str, ...] = ()
    tables: Mapping[str, Table] = field(default_factory=dict)
    stored: Sequence[Stored] = ()
    parents: Mapping[str, str] = field(default_factory=dict)
    """The partitioned table of each partition."""
    inferred: tuple[str, ...] = ()
    _touches: dict[str, list[Touch]] = field(default_factory=dict)

    def touches(self, sql: str) -> list[Touch]:
        """Empty if the model cannot read the statement."""
        if not parses(sql, self.dialect):
            return []
        if sql not in self._touches:
            self._touches[sql] = stored.touches(sql, self.dialect, self._columns_of, self.stored)
        return self._touches[sql]

    def known_touches(self, sql: str) -> list[tuple[Table, Touch]]:
        return [(self.tables[touch.table], touch) for touch in self.touches(sql) if touch.table in self.tables]

    def table_of(self, relation: str) -> Table | None:
        """The table that a report means by the name of a table, a partition or an index."""
        relation = self.parents.get(relation, relation)
        indexed = (table for table in self.tables.values() if any(key.name == relation for key in table.keys))
        folded = (table for table in self.tables.values() if table.name.lower() == relation.lower())
        return self.tables.get(relation) or next(indexed, None) or next(folded, None)

    def references_to(self, parent: str) -> list[Reference]:
        return [one for table in self.tables.values() for one in table.references if one.parent == parent]

    def quoted(self, *names: str) -> str:
        return ", ".join(identifier(name, self.dialect) for name in names)

    def _columns_of(self, table: str) -> list[str]:
        return list(self.tables[table].columns) if table in self.tables else []
