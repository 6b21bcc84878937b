"""Which tables a query's FOR UPDATE and its kin apply to, and where PostgreSQL forbids them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from lesson_engine.executor.grouping import Computed
from lesson_engine.executor.plan import Item
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.sources import Group, Leaf, leaves
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import walk
from lesson_engine.sql.syntax.queries import (
    Derived,
    FunctionRef,
    Join,
    Locking,
    Name,
    Policy,
    Query,
    Select,
    SetOperation,
    Source,
    Strength,
    TableRef,
    Values,
)


def handed_down(query: Query) -> Query:
    """The query with its locking clauses also on each subquery in FROM that they cover."""

    def reach(source: Source) -> Source:
        match source:
            case Join():
                return replace(source, left=reach(source.left), right=reach(source.right))
            case Derived(Query(SetOperation()), is_view=True):
                return source  # The server locks none of its rows, and says nothing.
            case Derived(inner, alias) if not isinstance(inner.body, Values):
                covering = [clause for clause in query.locking if not clause.of or Name(alias or "") in clause.of]
                inherited = tuple(replace(clause, of=(), inherited=True) for clause in covering)
                return replace(source, query=replace(inner, locking=inner.locking + inherited))
        return source

    if not query.locking or not isinstance(query.body, Select):
        return query
    return replace(query, body=replace(query.body, sources=tuple(map(reach, query.body.sources))))


def apply_locking(clauses: Sequence[Locking], group: Group, scope: Scope) -> list[Item]:
    """Marks the tables to lock and returns them in FROM order. Of several clauses for one table, the strictest wins.

    The tables of a plain subquery come last. Any other subquery locks its own rows, as it gives them.
    """
    marked: list[Item] = []
    for clause in clauses:
        for leaf in [_named(name, clause, group) for name in clause.of] or leaves(group):
            item = leaf.item
            if isinstance(leaf.source, Derived):
                reads_tables = any(isinstance(node, TableRef) for node in walk(leaf.source))
                if not (reads_tables and scope.planner.merges_subqueries):
                    continue
                item.locking = clause
            if item.table is None:
                continue
            earlier = item.locking or clause
            item.locking = replace(
                clause,
                strength=max(earlier.strength, clause.strength, key=get_args(Strength).index),
                policy=max(earlier.policy, clause.policy, key=get_args(Policy).index),
            )
            if item not in marked:
                marked.append(item)
    return marked + [item for leaf in leaves(group) for item in leaf.item.inner or () if item.table and item.locking]


def _named(name: Name, clause: Locking, group: Group) -> Leaf:
    strength, at = clause.strength, name.position
    if name.schema:
        raise SqlError("42601", f"{strength} must specify unqualified relation names", position=at)
    leaf = next((found for found in leaves(group) if found.item.alias == name.name), None)
    if leaf is None:
        message = f'relation "{name.name}" in {strength} clause not found in FROM clause'
        raise SqlError("42P01", message, position=at, fault="unknown alias to lock", subject=name.name)
    if isinstance(leaf.source, FunctionRef):
        raise SqlError("0A000", f"{strength} cannot be applied to a function", position=at)
    if isinstance(leaf.source, TableRef) and leaf.item.ref is None:
        raise SqlError("0A000", f"{strength} cannot be applied to a WITH query", position=at)
    return leaf


def reject_locking(clause: Locking, select: Select, computed: Computed) -> None:
    """A locked row must be one table row, so nothing may merge or multiply rows."""
    obstacles = {
        "DISTINCT clause": select.distinct is not None,
        "GROUP BY clause": select.group_by,
        "HAVING clause": select.having,
        "aggregate functions": computed.aggregates,
        "window functions": computed.windows,
        "set-returning functions in the target list": computed.set_functions,
    }
    for obstacle, present in obstacles.items():
        if present:
            raise SqlError("0A000", f"{clause.strength} is not allowed with {obstacle}")
