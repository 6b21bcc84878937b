"""Subqueries inside expressions.

One that reads nothing from outside runs once, when first needed, and keeps its value through every recheck. That is
why `WHERE id = (SELECT … LIMIT 1)` lets two workers claim one job.
"""

from collections.abc import Callable
from dataclasses import replace

from lesson_engine.executor.plan import Run
from lesson_engine.executor.planning import Prepared
from lesson_engine.executor.scope import FieldRef, Scope, fields_of
from lesson_engine.sql.bound import Bound, Task, Value, effect, evaluate
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.queries import Output, Query, Select, TableRef
from lesson_engine.sql.types import BOOL, Type

INTEGERS = frozenset(["int2", "int4", "int8"])
STRINGS = frozenset(["text", "varchar"])


def comparable(left: Type, right: Type) -> bool:
    """Whether values of the two types are equal just when their sort keys are, so that hashing can stand for `=`."""
    names = {left.name, right.name}
    return len(names) == 1 or names <= INTEGERS or names <= STRINGS


def prepared(node: syntax.Subquery, scope: Scope) -> Prepared:
    """The same node may be bound twice, as a condition and as an index's search key, and must still run once."""
    planner, query = scope.planner, node.query
    assert isinstance(query, Query)
    if id(query) not in planner.subqueries:
        read = _without_star(query) if node.kind == "exists" else query
        planner.subqueries[id(query)] = query, Prepared(*planner.tracking(lambda: planner.query(read, scope)))
    _, subquery = planner.subqueries[id(query)]
    planner.touched |= subquery.reads
    return subquery


def _without_star(query: Query) -> Query:
    """`EXISTS (SELECT * FROM pg_proc …)` reads no column, so it does not matter that the model lacks some."""
    match query:
        case Query(
            Select((Output(syntax.Star(None)),), (TableRef(name),), group_by=(), distinct=None) as select, order_by=()
        ) if name.name.startswith("pg_") or name.schema == "information_schema":
            return replace(query, body=replace(select, outputs=()))
    return query


def bind_subquery(node: syntax.Subquery, scope: Scope) -> Bound:
    subquery = prepared(node, scope)

    def exists(run: Run) -> Task[Value]:
        return bool((yield from subquery.fetch(run, 1)))

    def scalar(run: Run) -> Task[Value]:
        return (yield from subquery.only_row(run))[0]

    if node.kind == "exists":
        if subquery.plan.prune is not None:
            subquery.plan.prune(None)
        return effect(BOOL, exists)
    if node.kind in ("any", "all"):
        return _quantified(node, subquery, scope)
    if len(subquery.types) != 1:
        message = "subquery must return only one column"
        raise SqlError("42601", message, position=node.position, fault="subquery of many columns")
    return subquery.as_array() if node.kind == "array" else effect(subquery.types[0], scalar)


def comparison(node: syntax.Subquery, subquery: Prepared, scope: Scope) -> tuple[int, Bound]:
    """A slot for one row of the subquery, and the test of the left operand against that row."""
    assert node.left is not None and node.operator is not None
    width = len(scope.spread(node.left.items)) if isinstance(node.left, syntax.Row) else 1
    if width != len(subquery.types):
        amount = "many" if width < len(subquery.types) else "few"
        raise SqlError("42601", f"subquery has too {amount} columns", position=node.position)
    item = scope.planner.item("", subquery.plan.columns)
    refs = tuple(FieldRef(field) for field in fields_of(item))
    right = syntax.Row(refs) if isinstance(node.left, syntax.Row) else refs[0]
    return item.slot, scope.bind(syntax.Operator(node.operator, node.left, right, position=node.position))


def _quantified(node: syntax.Subquery, subquery: Prepared, scope: Scope) -> Bound:
    assert node.left is not None
    slot, test = comparison(node, subquery, scope)
    if len(subquery.types) == 1 and (node.kind, node.operator) == ("any", "=") and not subquery.correlated:
        left = scope.bind(node.left)
        if comparable(left.type, subquery.types[0]):
            return _hashed(left, subquery, scope.semantics.sort_key(left.type) or (lambda value: value))
    decisive = node.kind == "any"

    def compare(run: Run) -> Task[Value]:
        result: bool | None = not decisive
        for row in (yield from subquery.fetch(run)):
            run.context.spend(1)
            run.rows[slot] = row
            if (verdict := (yield from evaluate(test, run))) is None:
                result = None
            elif bool(verdict) == decisive:
                return decisive
        return result

    return effect(BOOL, compare)


def _hashed(left: Bound, subquery: Prepared, key: Callable[[Value], object]) -> Bound:
    def member(run: Run) -> Task[Value]:
        if member not in run.cache:
            run.cache[member] = {None if row[0] is None else key(row[0]) for row in (yield from subquery.fetch(run))}
        members = run.cache[member]
        if not members:
            return False
        if (value := (yield from evaluate(left, run))) is None:
            return None
        return key(value) in members or (None if None in members else False)

    return effect(BOOL, member)
