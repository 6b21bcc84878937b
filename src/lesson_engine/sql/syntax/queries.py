"""The syntax of the statements that read and write rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from lesson_engine.records import record
from lesson_engine.sql.syntax.expressions import Call, Expression, Node, SortKey, Statement, TypeName

Strength = Literal["FOR KEY SHARE", "FOR SHARE", "FOR NO KEY UPDATE", "FOR UPDATE"]
Policy = Literal["wait", "skip locked", "nowait"]


@record
class Name(Node):
    """`only`: typed after ONLY, so it does not stand for the table's partitions or children too."""

    name: str
    schema: str | None = None
    only: bool = field(default=False, kw_only=True)

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


@record
class Source(Node):
    """An item of a FROM list."""


@record
class IndexHint(Node):
    kind: Literal["force", "use", "ignore"]
    indexes: tuple[str, ...]


@record
class TableRef(Source):
    name: Name
    alias: str | None = None
    columns: tuple[str, ...] = ()
    hints: tuple[IndexHint, ...] = ()


@record
class Derived(Source):
    query: Query
    alias: str | None = None
    columns: tuple[str, ...] = ()
    lateral: bool = False
    is_view: bool = False
    """It stands for a view's name, and can see no name of the statement around it."""


@record
class FunctionRef(Source):
    """`types` go with `columns` in a column definition list."""

    call: Call
    alias: str | None = None
    columns: tuple[str, ...] = ()
    ordinality: bool = False
    types: tuple[TypeName, ...] = ()


@record
class Join(Source):
    """CROSS JOIN is an inner join with no condition."""

    kind: Literal["inner", "left", "right", "full"]
    left: Source
    right: Source
    on: Expression | None = None
    using: tuple[str, ...] = ()
    natural: bool = False


@record
class Output(Node):
    expression: Expression
    alias: str | None = None


@record
class Select(Node):
    """`distinct` is None without DISTINCT, empty for plain DISTINCT, and otherwise the DISTINCT ON list."""

    outputs: tuple[Output, ...]
    sources: tuple[Source, ...] = ()
    where: Expression | None = None
    group_by: tuple[Expression, ...] = ()
    having: Expression | None = None
    distinct: tuple[Expression, ...] | None = None


@record
class Values(Node):
    rows: tuple[tuple[Expression, ...], ...]


@dataclass(frozen=True, slots=True)
class CopyData(Values):
    """The rows of COPY … FROM STDIN, as text. They are a list, so that no walk over the tree visits them."""

    data: list[tuple[str | None, ...]] = field(default_factory=list, compare=False)


@record
class SetOperation(Node):
    kind: Literal["UNION", "INTERSECT", "EXCEPT"]
    left: Query
    right: Query
    all: bool = False


@record
class Locking(Node):
    """An `inherited` clause was written on the query that has this one in its FROM."""

    strength: Strength
    of: tuple[Name, ...] = ()
    policy: Policy = "wait"
    inherited: bool = False


@record
class CommonTable(Node):
    name: str
    query: Statement
    columns: tuple[str, ...] = ()
    materialized: bool | None = None
    recursive: bool = False


@record
class Query(Statement):
    body: Select | Values | SetOperation
    ctes: tuple[CommonTable, ...] = ()
    order_by: tuple[SortKey, ...] = ()
    limit: Expression | None = None
    offset: Expression | None = None
    locking: tuple[Locking, ...] = ()


@record
class Assignment(Node):
    """`SET (a, b) = (1, 2)` is split in two. Only `SET (a, b) = (SELECT …)` has several columns.

    `SET a[i] = …` has an `index`.
    """

    columns: tuple[str, ...]
    value: Expression
    index: Expression | None = None


@record
class OnConflict(Node):
    """`assignments` is None for DO NOTHING."""

    keys: tuple[Expression, ...] = ()
    predicate: Expression | None = None
    constraint: str | None = None
    assignments: tuple[Assignment, ...] | None = None
    where: Expression | None = None


@record
class Insert(Statement):
    """`query` is None for DEFAULT VALUES."""

    table: TableRef
    columns: tuple[str, ...]
    query: Query | None
    on_conflict: OnConflict | None = None
    returning: tuple[Output, ...] = ()
    ctes: tuple[CommonTable, ...] = ()
    overriding: Literal["system", "user"] | None = None


@record
class Update(Statement):
    table: TableRef
    assignments: tuple[Assignment, ...]
    sources: tuple[Source, ...] = ()
    where: Expression | None = None
    returning: tuple[Output, ...] = ()
    ctes: tuple[CommonTable, ...] = ()


@record
class Delete(Statement):
    table: TableRef
    sources: tuple[Source, ...] = ()
    where: Expression | None = None
    returning: tuple[Output, ...] = ()
    ctes: tuple[CommonTable, ...] = ()


@record
class MergeAction(Node):
    """`values` is None for INSERT DEFAULT VALUES."""

    when: Literal["matched", "not matched", "not matched by source"]
    action: Literal["update", "delete", "insert", "nothing"]
    condition: Expression | None = None
    assignments: tuple[Assignment, ...] = ()
    columns: tuple[str, ...] = ()
    values: tuple[Expression, ...] | None = None


@record
class Merge(Statement):
    table: TableRef
    source: Source
    on: Expression
    actions: tuple[MergeAction, ...]
    returning: tuple[Output, ...] = ()
    ctes: tuple[CommonTable, ...] = ()
