"""Spotting a claim that is less safe than it looks, such as one whose LIMIT a real plan may not keep.

The server may make a subquery in `IN` or in `FROM` the inner side of a nested loop, and run it again for each row. One
that locks rows then passes over those that the statement has already changed, and picks fresh ones. The model runs it
once, so it can only say so. `= (SELECT …)`, `ARRAY(SELECT …)` and a WITH query that locks are run once on any plan.
"""

from collections.abc import Iterator, Sequence

from lesson_engine.executor.conditions import conjuncts
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.subqueries import prepared
from lesson_engine.sql.syntax.expressions import Subquery, walk
from lesson_engine.sql.syntax.queries import Delete, Derived, Join, Merge, Query, Select, Source, TableRef, Update


def may_exceed_limit(statement: Update | Delete, scope: Scope) -> bool:
    """Call once the statement's conditions are bound. A subquery that reads the outer row is meant to run again."""
    joined = [query for source in statement.sources for query in _subqueries(source)]
    for part in conjuncts(statement.where):
        if isinstance(part, Subquery) and part.kind == "any" and isinstance(part.query, Query):
            joined += [] if prepared(part, scope).correlated else [part.query]
    return any(_claims_from(query, statement.table.name.name) for query in joined)


def merge_may_exceed_limit(statement: Merge) -> bool:
    """With a clause for the source's unmatched rows the join is an outer one, whose outer side is read once."""
    if any(action.when == "not matched" for action in statement.actions):
        return False
    return any(_claims_from(query, statement.table.name.name) for query in _subqueries(statement.source))


def reads_target_again(statement: Update | Delete) -> bool:
    """Whether it also reads its table with no lock, which is the other way for a claim to go wrong."""
    values = [assignment.value for assignment in statement.assignments] if isinstance(statement, Update) else []
    parts = (part for node in (statement.where, *values) if node is not None for part in walk(node))
    inner = [part.query for part in parts if isinstance(part, Subquery)]
    inner += [query for source in statement.sources for query in _subqueries(source)]
    table = statement.table.name.name
    unlocked = (query for query in inner if isinstance(query, Query) and not query.locking)
    return table in _tables(statement.sources) or any(table in _tables(_sources(query)) for query in unlocked)


def _sources(query: Query) -> Sequence[Source]:
    return query.body.sources if isinstance(query.body, Select) else ()


def _tables(sources: Sequence[Source]) -> set[str]:
    return {part.name.name for source in sources for part in _parts(source) if isinstance(part, TableRef)}


def _parts(source: Source) -> Iterator[Source]:
    if isinstance(source, Join):
        yield from _parts(source.left)
        yield from _parts(source.right)
    else:
        yield source


def _subqueries(source: Source) -> Iterator[Query]:
    return (part.query for part in _parts(source) if isinstance(part, Derived) and not part.lateral)


def _claims_from(query: Query, table: str) -> bool:
    sources = _sources(query)
    if query.limit is not None and query.locking and table in _tables(sources):
        return True
    return any(_claims_from(inner, table) for source in sources for inner in _subqueries(source))
