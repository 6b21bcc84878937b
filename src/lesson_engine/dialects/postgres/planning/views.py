"""Putting each view's query in the place of its name, as the server does before it plans a statement."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from lesson_engine.dialects.postgres.storage.catalog import View
from lesson_engine.dialects.postgres.storage.names import Names, PinnedRef
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import Node
from lesson_engine.sql.syntax.queries import Delete, Derived, Insert, Merge, Query, Source, TableRef, Update


def with_relations(node: Any, change: Callable[[TableRef], Source], hidden: frozenset[str] = frozenset()) -> Any:
    """A copy of a statement with each relation that it reads replaced. `hidden` are the names that WITH has taken."""
    if isinstance(node, tuple):
        return tuple(with_relations(part, change, hidden) for part in node)
    if not isinstance(node, Node):
        return node
    if isinstance(node, TableRef):
        return change(node) if node.name.schema or node.name.name not in hidden else node
    settled: dict[str, Any] = {}
    if isinstance(node, Query | Insert | Update | Delete | Merge):
        ctes = []
        for common in node.ctes:
            ctes.append(with_relations(common, change, hidden | {common.name} if common.recursive else hidden))
            hidden |= {common.name}
        settled = {"ctes": tuple(ctes)} if isinstance(node, Query) else {"ctes": tuple(ctes), "table": node.table}
    names: tuple[str, ...] = node.__match_args__
    rest = {name: with_relations(getattr(node, name), change, hidden) for name in names if name not in settled}
    return replace(node, **settled, **rest)


def expanded(node: Any, names: Names, within: tuple[View, ...] = (), hidden: frozenset[str] = frozenset()) -> Any:
    def change(ref: TableRef) -> Source:
        if not isinstance(view := names.relation(ref.name), View):
            return ref
        if view in within:
            raise endless(view)
        query = expanded(view.view.query, names, (*within, view))
        return Derived(query, ref.alias or view.name, column_names(ref, view), is_view=True, position=ref.position)

    return with_relations(node, change, hidden)


def endless(view: View) -> SqlError:
    return SqlError("42P17", f'infinite recursion detected in rules for relation "{view.name}"')


def column_names(ref: TableRef, view: View) -> tuple[str, ...]:
    names = ref.known_as(view.columns) if isinstance(ref, PinnedRef) else tuple(column.name for column in view.columns)
    return (*ref.columns, *names[len(ref.columns) :])
