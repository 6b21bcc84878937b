"""WITH queries. Each runs once, and only as far as its readers ask, which decides how many rows it locks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from lesson_engine.executor.plan import (
    Columns,
    CommonTablePlan,
    Condition,
    Item,
    QueryPlan,
    Row,
    Rows,
    Run,
    keep,
    row_key,
)
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.set_operations import converted
from lesson_engine.model.server import Wait
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Call, walk
from lesson_engine.sql.syntax.queries import (
    CommonTable,
    Delete,
    Insert,
    Locking,
    Merge,
    Name,
    Query,
    SetOperation,
    TableRef,
    Update,
)
from lesson_engine.sql.types import TEXT, UNKNOWN


def renamed(columns: Columns, names: Sequence[str], owner: str) -> Columns:
    if len(names) > len(columns):
        raise SqlError("42P10", f"{owner} has {len(columns)} columns available but {len(names)} columns specified")
    return tuple((names[at] if at < len(names) else name, kind) for at, (name, kind) in enumerate(columns))


def with_common_tables(
    statement: Query | Insert | Update | Delete | Merge, parent: Scope, body: Callable[[Scope], QueryPlan]
) -> QueryPlan:
    if not statement.ctes:
        return body(parent)
    scope = Scope(parent.planner, parent)
    readers = Counter(node.name for node in walk(statement) if isinstance(node, TableRef))
    sources = [_define(table, scope, readers[Name(table.name)]) for table in statement.ctes]
    plan = body(scope)

    def rows(run: Run) -> Iterator[Wait | Row]:
        for source in sources:
            run.cache.pop(source, None)
        return plan.rows(run)

    return QueryPlan(plan.columns, rows)


def _define(table: CommonTable, scope: Scope, readers: int) -> Rows:
    planner = scope.planner
    if table.name in scope.common_tables:
        raise SqlError("42712", f'WITH query name "{table.name}" specified more than once', position=table.position)
    plan, reads = planner.tracking(lambda: _plan(table, scope))
    columns = renamed(plan.columns, table.columns, f'WITH query "{table.name}"')

    def source(run: Run) -> Iterator[Wait | Row]:
        return plan.rows(run)

    def narrow(item: Item, conditions: Sequence[Condition]) -> list[Condition]:
        """The rows are kept for the whole statement, so nothing that varies within it may narrow them."""
        return plan.narrow(item, [found for found in conditions if found.reads == {item.slot}]) if plan.narrow else []

    inlined = readers == 1 and _can_be_inlined(table, scope)
    scope.common_tables[table.name] = defined = CommonTablePlan(
        columns, _shared(source), reads, narrow if inlined else None
    )
    if not isinstance(table.query, Query):
        planner.writers.append(defined)
    return source


def _can_be_inlined(table: CommonTable, scope: Scope) -> bool:
    return not table.materialized and not any(
        isinstance(node, Locking) or (isinstance(node, Call) and scope.planner.is_volatile(node.name))
        for node in walk(table.query)
    )


def _plan(table: CommonTable, scope: Scope) -> QueryPlan:
    query = table.query
    if not isinstance(query, Query):
        if scope.parent is not scope.planner.root:
            message = "WITH clause containing a data-modifying statement must be at the top level"
            raise SqlError("0A000", message, position=table.position)
        return scope.planner.access.write(query, scope)
    if table.recursive and any(isinstance(node, TableRef) and node.name == Name(table.name) for node in walk(query)):
        return _recursive(table, query, scope)
    return scope.planner.query(query, scope)


def _shared(source: Rows) -> Rows:
    def rows(run: Run) -> Iterator[Wait | Row]:
        if source not in run.cache:
            run.cache[source] = ([], source(run))
        stored, rest = run.cache[source]
        position = 0
        while True:
            if position < len(stored):
                yield stored[position]
                position += 1
            elif (row := next(rest, None)) is None:
                return
            elif isinstance(row, Wait):
                yield row
            else:
                keep(stored, row)

    return rows


def _recursive(table: CommonTable, query: Query, parent: Scope) -> QueryPlan:
    union, planner = query.body, parent.planner
    if not isinstance(union, SetOperation) or union.kind != "UNION" or query != Query(union):
        raise not_modelled("recursive queries other than a plain UNION of two parts", table.position)
    first = planner.query(union.left, parent)
    types = [TEXT if kind == UNKNOWN else kind for _, kind in first.columns]
    columns = tuple(zip((name for name, _ in first.columns), types, strict=True))
    columns = renamed(columns, table.columns, f'WITH query "{table.name}"')
    scope, slot = Scope(planner, parent), planner.slot()
    scope.common_tables[table.name] = CommonTablePlan(columns, lambda run: iter(run.rows[slot]), frozenset([slot]))
    further = converted(planner.query(union.right, scope), types, "UNION", scope)
    key = None if union.all else row_key(scope.semantics, types)

    def rows(run: Run) -> Iterator[Wait | Row]:
        source, seen = first.rows, set()
        while True:
            fresh: list[Row] = []
            for row in source(run):
                if not isinstance(row, Wait):
                    if key is not None:
                        if key(row) in seen:
                            continue
                        seen.add(key(row))
                    keep(fresh, row)
                yield row
            if not fresh:
                return
            source, run.rows[slot] = further, fresh

    return QueryPlan(columns, rows)
