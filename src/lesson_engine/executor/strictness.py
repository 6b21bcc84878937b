"""Which conditions cannot be true of the nulls that an outer join makes up. Any of them makes it an inner join.

The server looks only at the form of a condition, so it does not see that `coalesce(b.n, 0) = 1` is one.
"""

from dataclasses import replace

from lesson_engine.executor.plan import Condition, Field
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.executor.semi_joins import becomes_join
from lesson_engine.executor.subqueries import prepared
from lesson_engine.sql.closures import constant, is_folded
from lesson_engine.sql.conditionals import FORMS
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import Expression, Operator

_STRICT = frozenset(["=", "<>", "<", "<=", ">", ">=", "~~"])


def rejects_nulls(condition: Condition, slots: frozenset[int]) -> bool:
    return not slots.isdisjoint(condition.reads) and _Nulls(condition.scope, slots).fail(condition.node)


class _Nulls:
    def __init__(self, scope: Scope, slots: frozenset[int]) -> None:
        self.scope, self.slots = scope, slots

    def fail(self, node: Expression, negated: bool = False) -> bool:
        """Whether the condition, or its negation, is then null or false."""
        match node:
            case syntax.Not(operand):
                return self.fail(operand, not negated)
            case syntax.And(operands) | syntax.Or(operands):
                enough = any if isinstance(node, syntax.And) != negated else all
                return enough(self.fail(operand, negated) for operand in operands)
            case syntax.Is(operand, test):
                return (node.negated != negated) == (test in ("null", "unknown")) and self.spread_to(operand)
            case syntax.Subquery("any", _, tested, "=") | syntax.Quantified("=", tested, "any") if tested:
                return not negated and self.spread_to(tested)
            case syntax.Subquery("exists") if not negated and becomes_join(node, self.scope):
                return any(rejects_nulls(inner, self.slots) for inner in prepared(node, self.scope).plan.conditions)
            case Operator("=", syntax.Row(left), syntax.Row(right)):
                return not negated and any(map(self.spread_to, left + right))
        return self.spread_to(node)

    def spread_to(self, node: Expression) -> bool:
        """Whether the expression is then null."""
        match node:
            case FieldRef(field):
                return field.item.slot in self.slots
            case syntax.Cast(operand) | syntax.Collate(operand) | syntax.Not(operand):
                return self.spread_to(operand)
            case syntax.InList(operand) | syntax.Between(operand):
                return self.spread_to(operand)
            case Operator(name, left, right) if left and name in _STRICT:
                return self.spread_to(left) or self.spread_to(right)
            case Operator(_, left, right):
                return self._folds(node, replace(node, left=left and self._null(left), right=self._null(right)))
            case syntax.Call(name, arguments) if "advisory" in name:
                return any(map(self.spread_to, arguments))
            case syntax.Call(name, arguments) if name not in FORMS:
                return self._folds(node, replace(node, arguments=tuple(map(self._null, arguments))))
        return False

    def _null(self, operand: Expression) -> Expression:
        if not self.spread_to(operand):
            return operand
        column = next(part.field for part in syntax.walk(operand) if isinstance(part, FieldRef))
        return FieldRef(Field(column.name, constant(self.scope.bind(operand).type, None), column.item))

    def _folds(self, node: Expression, with_nulls: Expression) -> bool:
        return with_nulls != node and is_folded(bound := self.scope.bind(with_nulls)) and bound.value is None
