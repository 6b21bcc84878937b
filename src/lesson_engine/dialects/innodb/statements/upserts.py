"""ON DUPLICATE KEY UPDATE after a SELECT may read that SELECT's tables, as well as the row that it updates."""

from collections.abc import Sequence
from dataclasses import replace

from lesson_engine.dialects.innodb.planning.planner import Planner
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import Insert
from lesson_engine.dialects.innodb.storage.catalog import Definition
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.sources import read_from
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, walk
from lesson_engine.sql.syntax.queries import Output, Query, Select


def borrowed_columns(statement: Insert, target: Definition, planner: Planner) -> list[ColumnRef]:
    """Those that it reads from the SELECT. One that merges rows has none to lend."""
    if statement.query is None or not statement.on_duplicate or not isinstance(body := statement.query.body, Select):
        return []
    calls = (node for output in body.outputs for node in walk(output, subqueries=False) if isinstance(node, Call))
    if body.group_by or any(planner.access.semantics.is_aggregate(call.name) for call in calls):
        return []
    nodes = [node for one in statement.on_duplicate for node in walk(one.value, subqueries=False)]
    proposed = {id(part) for node in nodes if isinstance(node, Call) and node.name == "values" for part in walk(node)}
    names = dict.fromkeys(node for node in nodes if isinstance(node, ColumnRef) and id(node) not in proposed)
    if statement.query.ctes:
        return [one for one in names if one.table not in (None, target.bare) or target.position(one.name) is None]
    sources = Scope(planner, planner.root)
    read_from(body.sources, sources)
    borrowed = []
    for ref in names:
        if any(field.name == ref.name and ref.table in (None, field.item.alias) for field in sources.fields):
            if ref.table in (None, target.bare) and target.position(ref.name) is not None:
                raise ER.NON_UNIQ_ERROR(f"{ref.table}.{ref.name}" if ref.table else ref.name, "field list")
            borrowed.append(ref)
    return borrowed


def with_outputs(query: Query, more: Sequence[ColumnRef]) -> Query:
    if not more or not isinstance(query.body, Select):
        return query
    if query.body.distinct is not None:
        raise not_modelled("ON DUPLICATE KEY UPDATE that reads the columns of a SELECT DISTINCT; use VALUES(column)")
    return replace(query, body=replace(query.body, outputs=(*query.body.outputs, *map(Output, more))))
