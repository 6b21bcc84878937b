"""The parts of a WHERE or ON clause: when each can be tested, and which an index could answer."""

import re
from collections.abc import Iterator, Sequence
from typing import cast

from lesson_engine.executor.plan import Comparison, Condition, Item, Restriction, all_of
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.executor.semi_joins import as_join
from lesson_engine.executor.subqueries import prepared
from lesson_engine.sql.bound import Bound
from lesson_engine.sql.closures import is_folded
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import Expression, Operator, rewrite
from lesson_engine.sql.types import BOOL

MIRRORED: dict[str, Comparison] = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def conjuncts(node: Expression | None) -> Iterator[Expression]:
    if isinstance(node, syntax.And):
        for operand in node.operands:
            yield from conjuncts(operand)
    elif node is not None:
        yield node


def split(node: Expression | None, scope: Scope, clause: str) -> list[Condition]:
    def condition(part: Expression) -> Condition:
        construct = clause if part is node else "AND"
        test, reads = scope.planner.tracking(lambda: scope.semantics.condition(scope.bind(part, clause), construct))
        if clause == "WHERE":
            test = as_join(part, scope, test, reads)
        planned = _expanded(part, scope) if scope.planner.expansions else part
        return Condition(scope.canonical(planned), scope, test, reads, is_volatile(planned, scope))

    return [condition(part) for part in conjuncts(node)]


def _expanded(node: Expression, scope: Scope) -> Expression:
    """With the body of each function that the planner would inline. The test itself still calls the function."""

    def body(part: syntax.Node) -> syntax.Node | None:
        known = scope.planner.expansions.get(id(part))
        return known[1]() if known else None

    result: Expression = rewrite(node, body)
    return result


def is_volatile(node: Expression, scope: Scope, *, subqueries: bool = False) -> bool:
    calls = (part for part in syntax.walk(node, subqueries=subqueries) if isinstance(part, syntax.Call))
    return any(scope.planner.is_volatile(call.name) for call in calls)


def combined(conditions: Sequence[Condition]) -> Bound | None:
    """The server tests the cheapest first, and among equals tests `=` last. It matters when a test takes a lock."""
    in_order = sorted(conditions, key=_cost) if len(conditions) > 1 else conditions
    return all_of([condition.test for condition in in_order])


def _cost(condition: Condition) -> tuple[float, bool]:
    cost, costs = 0.0, condition.scope.planner.costs
    for part in syntax.walk(condition.node, subqueries=False):
        match part:
            case syntax.Subquery():
                cost += 100
            case syntax.Call(name) if name in costs:
                cost += costs[name]
            case syntax.Call(name, (FieldRef(field),)) if "advisory" in name and field.bound.type.name != "int8":
                cost += 2
            case Operator() | syntax.Call() | syntax.InList() | syntax.Between() | syntax.Cast(FieldRef()):
                cost += 1
    return cost, isinstance(condition.node, Operator) and condition.node.name == "=" and not condition.volatile


def bare(node: Expression) -> Expression:
    """As an index definition would spell it: no table names, and none of the casts that pg_dump adds."""

    def change(part: syntax.Node) -> syntax.Node | None:
        match part:
            case FieldRef(field):
                return syntax.ColumnRef(field.stored_name)
            case syntax.ColumnRef(name):
                return syntax.ColumnRef(name)
            case syntax.Cast(syntax.Constant(kind="string") as operand):
                return operand
            case syntax.Cast(FieldRef(field), syntax.TypeName("text")) if field.bound.type.name in ("text", "varchar"):
                return syntax.ColumnRef(field.stored_name)
        return None

    result: Expression = rewrite(node, change)
    return result


def bind_side(node: Expression, scope: Scope) -> tuple[Bound, frozenset[int]]:
    return scope.planner.tracking(lambda: scope.bind(node, "WHERE"))


def _is_never_true(node: Expression, scope: Scope) -> bool:
    """As the first half of an optional filter is: `5 IS NULL OR id = 5`."""
    if isinstance(node, syntax.And | syntax.Or):
        return False
    return is_folded(test := bind_side(node, scope)[0]) and not test.value


def restrictions(node: Expression, scope: Scope, item: Item, joined: frozenset[int]) -> Iterator[Restriction]:
    """What a condition says about `item` in the form `key operator value`. `joined` are the other tables' slots."""

    def restriction(key: Expression, operator: Comparison, values: Sequence[Expression]) -> Iterator[Restriction]:
        if isinstance(key, syntax.Constant) or bind_side(key, scope)[1] != {item.slot}:
            return
        bounds = [bind_side(value, scope) for value in values]
        reads = frozenset[int]().union(*(slots for _, slots in bounds))
        if item.slot not in reads:
            yield Restriction(bare(key), operator, tuple(bound for bound, _ in bounds), joined=bool(reads & joined))

    match node:
        case syntax.And(operands):
            for operand in operands:
                yield from restrictions(operand, scope, item, joined)
        case Operator("=", syntax.Row(left), syntax.Row(right)):
            for one, other in zip(scope.spread(left), scope.spread(right), strict=True):
                yield from restrictions(Operator("=", one, other), scope, item, joined)
        case Operator("<" | "<=" | ">" | ">=" as name, syntax.Row(left), syntax.Row(right)):
            leading = Operator(f"{name[0]}=", scope.spread(left)[0], scope.spread(right)[0])
            yield from restrictions(leading, scope, item, joined)
        case syntax.InList(syntax.Row() as row, items, False):
            tests = tuple(Operator("=", row, other) for other in items)
            yield from restrictions(tests[0] if len(tests) == 1 else syntax.Or(tests), scope, item, joined)
        case Operator(_, syntax.Row(), _) | syntax.InList(syntax.Row()) | syntax.Subquery(left=syntax.Row()):
            pass
        case Operator("~~", FieldRef(field) as key, syntax.Constant("string", pattern)):
            prefix = re.split(r"[%_\\]", pattern)[0]
            if field.bound.type.name in ("text", "varchar") and prefix and prefix.isascii():
                if prefix == pattern:
                    yield from restriction(key, "=", [syntax.Constant("string", prefix)])
                else:
                    beyond = prefix[:-1] + chr(ord(prefix[-1]) + 1)
                    yield from restriction(key, ">=", [syntax.Constant("string", prefix)])
                    yield from restriction(key, "<", [syntax.Constant("string", beyond)])
        case Operator(name, left, right) if name in MIRRORED and left is not None:
            yield from restriction(left, cast(Comparison, name), [right])
            yield from restriction(right, MIRRORED[name], [left])
        case syntax.Between(operand, low, high, False):
            yield from restriction(operand, ">=", [low])
            yield from restriction(operand, "<=", [high])
        case syntax.InList(operand, items, False):
            yield from restriction(operand, "=", items)
        case syntax.Quantified("=", left, "any", array):
            yield from restriction(left, "any", [array])
        case syntax.Is(operand, "null", False):
            yield from restriction(operand, "is null", [])
        case syntax.Subquery("any", _, left, "=") if left is not None:
            subquery = prepared(node, scope)
            if not subquery.correlated and bind_side(left, scope)[1] == {item.slot}:
                yield Restriction(bare(left), "any", (subquery.as_array(),))
        case FieldRef(field) | syntax.Not(FieldRef(field)) if field.bound.type == BOOL:
            truth = syntax.Constant("boolean", "true" if isinstance(node, FieldRef) else "false")
            yield from restriction(FieldRef(field), "=", [truth])
        case syntax.Or(operands):
            possible = (operand for operand in operands if not _is_never_true(operand, scope))
            arms = tuple(tuple(restrictions(operand, scope, item, joined)) for operand in possible)
            if len(arms) == 1:
                yield from arms[0]
            elif arms and all(arms):
                yield Restriction(node, "or", arms=arms, joined=any(part.joined for arm in arms for part in arm))
