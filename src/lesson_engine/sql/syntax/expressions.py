"""The syntax of expressions."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import field, replace
from typing import Any, Literal

from lesson_engine.records import record


@record
class Node:
    position: int | None = field(default=None, compare=False, repr=False, kw_only=True)


@record
class Expression(Node):
    pass


@record
class Statement(Node):
    pass


@record
class TypeName(Node):
    """`name` is the catalog's own where the grammar has a synonym: int4, timestamptz, varchar, bpchar."""

    name: str
    modifiers: tuple[int, ...] = ()
    array: bool = False
    schema: str | None = None
    is_keyword: bool = field(default=False, compare=False, kw_only=True)
    """Whether the grammar spells it, so that the server's notices name it with `pg_catalog.`."""


@record
class Constant(Expression):
    """A literal, as typed. A minus sign before a number is part of it."""

    kind: Literal["integer", "decimal", "string", "boolean", "null"]
    text: str


@record
class ColumnRef(Expression):
    name: str
    table: str | None = None
    schema: str | None = None


@record
class Star(Expression):
    table: str | None = None


@record
class Parameter(Expression):
    number: int


@record
class Default(Expression):
    pass


@record
class Operator(Expression):
    """`left` is None for a prefix operator. LIKE is `~~`, NOT ILIKE is `!~~*`, and `!=` is `<>`."""

    name: str
    left: Expression | None
    right: Expression


@record
class And(Expression):
    operands: tuple[Expression, ...]


@record
class Or(Expression):
    operands: tuple[Expression, ...]


@record
class Not(Expression):
    operand: Expression


@record
class Is(Expression):
    operand: Expression
    test: Literal["null", "true", "false", "unknown"]
    negated: bool = False


@record
class IsDistinct(Expression):
    left: Expression
    right: Expression
    negated: bool = False


@record
class Between(Expression):
    operand: Expression
    low: Expression
    high: Expression
    negated: bool = False


@record
class InList(Expression):
    operand: Expression
    items: tuple[Expression, ...]
    negated: bool = False


@record
class Quantified(Expression):
    """`left operator ANY (array)`, or ALL."""

    operator: str
    left: Expression
    quantifier: Literal["any", "all"]
    array: Expression


@record
class Subquery(Expression):
    """`x IN (SELECT …)` is the kind `any` with the operator `=`, and NOT IN is a `Not` around that."""

    kind: Literal["scalar", "exists", "array", "any", "all"]
    query: Statement
    left: Expression | None = None
    operator: str | None = None


@record
class Cast(Expression):
    operand: Expression
    type: TypeName


@record
class Collate(Expression):
    operand: Expression
    collation: str


@record
class When(Node):
    condition: Expression
    result: Expression


@record
class Case(Expression):
    operand: Expression | None
    whens: tuple[When, ...]
    otherwise: Expression | None


@record
class Array(Expression):
    items: tuple[Expression, ...]


@record
class Row(Expression):
    items: tuple[Expression, ...]


@record
class Subscript(Expression):
    operand: Expression
    lower: Expression | None
    upper: Expression | None = None
    is_slice: bool = False


@record
class FieldOf(Expression):
    """`(row).name`, or with no name `(row).*`."""

    operand: Expression
    name: str | None


@record
class SortKey(Node):
    expression: Expression
    descending: bool = False
    nulls_first: bool | None = None


@record
class WindowFrame(Node):
    """Its ends count from the current row, or are None for UNBOUNDED. Unless `by_rows`, 0 takes in its peers."""

    by_rows: bool = False
    start: int | None = None
    end: int | None = 0


@record
class Window(Node):
    """It builds on the one that WINDOW calls `name`, until the parser has put that in."""

    partition_by: tuple[Expression, ...] = ()
    order_by: tuple[SortKey, ...] = ()
    frame: WindowFrame | None = None
    name: str = ""


@record
class Call(Expression):
    """A function call, or a form that the grammar spells its own way.

    COALESCE, GREATEST, LEAST, NULLIF and the keywords such as CURRENT_TIMESTAMP go by their lower-case names.
    EXTRACT, SUBSTRING, POSITION, TRIM and AT TIME ZONE become the functions that PostgreSQL makes of them.
    """

    name: str
    arguments: tuple[Expression, ...] = ()
    star: bool = False
    distinct: bool = False
    order_by: tuple[SortKey, ...] = ()
    filter: Expression | None = None
    over: Window | None = None
    named: tuple[tuple[str, Expression], ...] = ()
    qualified: bool = field(default=False, compare=False)
    """Whether the server's errors name it with `pg_catalog.`, because it was typed so or the grammar made it."""
    schema: str | None = field(default=None, compare=False)
    variadic: bool = False
    """Whether VARIADIC stands before the last argument."""


@record
class ProcedureChoice(Expression):
    """Stands for CALL in a query. Its value is the procedure that was chosen, with the values of its arguments."""

    call: Call


@record
class CurrentOf(Expression):
    """WHERE CURRENT OF."""

    cursor: str


def children(node: Node) -> Iterator[Node]:
    """The nodes directly inside this one, in the order of its fields."""
    names: tuple[str, ...] = node.__match_args__
    pending = [getattr(node, name) for name in reversed(names)]
    while pending:
        value = pending.pop()
        if isinstance(value, Node):
            yield value
        elif isinstance(value, tuple):
            pending.extend(reversed(value))


def rewrite(node: Any, change: Callable[[Node], Node | None]) -> Any:
    """The expression with some nodes replaced. Subqueries are left alone, and what has not changed is shared."""
    if isinstance(node, tuple):
        items = tuple([rewrite(part, change) for part in node])
        return node if all(map(operator.is_, items, node)) else items
    if not isinstance(node, Node) or isinstance(node, Statement):
        return node
    if changed := change(node):
        return changed
    names: tuple[str, ...] = node.__match_args__
    parts = {}
    for name in names:
        old = getattr(node, name)
        if old and isinstance(old, (Node, tuple)) and (new := rewrite(old, change)) is not old:
            parts[name] = new
    return replace(node, **parts) if parts else node


def walk(node: Node, *, subqueries: bool = True) -> Iterator[Node]:
    """This node and everything inside it, parents first."""
    pending: list[object] = [node]
    while pending:
        current = pending.pop()
        if isinstance(current, tuple):
            pending += current[::-1]
        elif isinstance(current, Node) and (subqueries or current is node or not isinstance(current, Statement)):
            yield current
            names: tuple[str, ...] = current.__match_args__
            pending += [part for name in names[::-1] if (part := getattr(current, name))]


@record
class Unreadable(Expression):
    """One in a definition of set-up, which is refused only when it is needed. `columns` are all the names in it."""

    reason: str
    columns: tuple[ColumnRef, ...]
