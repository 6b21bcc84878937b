"""Views, and what it takes for a query in FROM to be merged into the one around it."""

from dataclasses import replace
from typing import Any

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.planning.names import function_named
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.semantics import MYSQL
from lesson_engine.dialects.innodb.sql.syntax import Assign, Insert
from lesson_engine.dialects.innodb.storage.catalog import View
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Node, Star, walk
from lesson_engine.sql.syntax.queries import CommonTable, Name, Query, Select, TableRef


def qualified(run: Execution, query: Query) -> Query:
    """With the present database before each table and stored function, so that it means the same from any other."""
    computed = {node.name for node in walk(query) if isinstance(node, CommonTable)}

    def changed(node: Any) -> Any:
        if isinstance(node, tuple):
            return tuple(map(changed, node))
        if isinstance(node, TableRef):
            is_table = node.name.schema or node.name.name not in computed
            return replace(node, name=Name(node.name.name, run.database_of(node.name))) if is_table else node
        if not isinstance(node, Node):
            return node
        names: tuple[str, ...] = node.__match_args__
        parts = {name: changed(getattr(node, name)) for name in names}
        if isinstance(node, Call) and (function := function_named(run, node.name, run.schema)):
            parts["name"] = f"{function.database}.{function.name.lower()}"
        return replace(node, position=None, **parts)

    result: Query = changed(query)
    return result


def query_of(view: View) -> Query:
    if view.lacking is not None:
        raise view.lacking.refusal()
    assert view.query is not None
    return view.query


def is_plain(query: Query) -> bool:
    """Whether it only joins and filters tables, so that each of its rows is made of one row of each."""
    body = query.body
    if not isinstance(body, Select) or not body.sources or body.group_by or body.having:
        return False
    for node in (node for output in body.outputs for node in walk(output, subqueries=False)):
        if isinstance(node, Assign) or (isinstance(node, Call) and (node.over or MYSQL.is_aggregate(node.name))):
            return False
    return not (query.ctes or query.limit or query.offset)


def is_mergeable(query: Query) -> bool:
    return is_plain(query) and isinstance(query.body, Select) and query.body.distinct is None


def passes_locks_on(view: View) -> bool:
    """Whether a locking clause on the view reaches its tables. One that groups or limits is read from a snapshot."""
    query = view.query
    if view.materialized or query is None or not isinstance(query.body, Select):
        return False
    return not (query.body.group_by or query.body.having or query.limit) and query.body.distinct is None


def require_writable(view: View) -> None:
    if view.checked:
        raise not_modelled("writing through a view that has WITH CHECK OPTION")


def through_views(run: Execution, statement: Insert) -> Insert:
    """An INSERT into a view of one table's columns is an INSERT into that table."""
    while view := run.database.dictionary.views.get(run.resolve(statement.table.name)):
        query = query_of(view)
        if view.materialized or not is_mergeable(query) or not isinstance(query.body, Select):
            raise ER.NON_INSERTABLE_TABLE(view.bare)
        require_writable(view)
        [source, *others], nodes = query.body.sources, [output.expression for output in query.body.outputs]
        if others or not isinstance(source, TableRef) or statement.on_duplicate:
            raise not_modelled("an INSERT into a view of a join, or one with ON DUPLICATE KEY UPDATE")
        columns = statement.columns
        if len(nodes) != 1 or not isinstance(nodes[0], Star) or view.columns:
            if not all(isinstance(node, ColumnRef) for node in nodes):
                raise not_modelled("an INSERT into a view that has computed columns")
            inner = [node.name for node in nodes if isinstance(node, ColumnRef)]
            names = view.columns or [one.alias or name for one, name in zip(query.body.outputs, inner, strict=True)]
            for name in (name for name in columns or () if name not in names):
                raise ER.BAD_FIELD_ERROR(name, "field list")
            columns = tuple(inner[names.index(name)] for name in columns or names)
        statement = replace(statement, table=TableRef(source.name), columns=columns)
    return statement
