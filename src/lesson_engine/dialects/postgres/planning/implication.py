"""Whether some conditions imply the predicate of a partial index, so that a scan or ON CONFLICT may use it.

The proof is as short-sighted as the server's. It takes AND and OR apart, and then knows three things: a test implies
itself, a comparison implies that its operands are not null, and `x < 3` implies `x < 5`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lesson_engine.executor.conditions import MIRRORED, bare
from lesson_engine.executor.scope import Scope
from lesson_engine.records import record
from lesson_engine.sql.bound import Bound
from lesson_engine.sql.closures import is_folded, is_known
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import And, Constant, Expression, Not, Operator, Or, rewrite
from lesson_engine.sql.types import UNKNOWN

LONGEST_LIST = 100
"""The server does not take a longer IN list apart."""
MOST_STEPS = 20_000
"""The model gives up a longer proof, and does without the index."""
_OPPOSITES = {"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "~~": "!~~", "!~~": "~~"}
_MIRRORED = MIRRORED | {"<>": "<>"}
_BETWEEN_CONSTANTS = {
    "=": {name: name for name in _MIRRORED},
    "<>": {"<>": "="},
    "<": {"<": "<=", "<=": "<=", "<>": "<="},
    "<=": {"<": "<", "<=": "<=", "<>": "<"},
    ">": {">": ">=", ">=": ">=", "<>": ">="},
    ">=": {">": ">", ">=": ">=", "<>": ">"},
}
"""`x given a` implies `x wanted b` if `a` stands to `b` as this says under `[given][wanted]`."""
_PLAIN_ARRAY = re.compile(r"(?!.*\bnull\b)\{ *[\w-]+(?:, *[\w-]+)* *\}", re.IGNORECASE)
_TRUTHS = {"true": True, "t": True, "false": False, "f": False}


def uncast(node: Expression) -> Expression:
    """One spelling for an expression as it was typed and as pg_dump prints it."""

    def untyped(part: Expression) -> Expression:
        match part:
            case Constant("integer" | "decimal", text):
                return Constant("string", text)
            case syntax.Cast(Constant("integer" | "decimal" | "string", text)):
                return Constant("string", text)
        return uncast(part)

    def change(part: syntax.Node) -> syntax.Node | None:
        match part:
            case syntax.Cast(operand, syntax.TypeName("text" | "varchar")):
                return uncast(operand)
            case syntax.Call("coalesce", arguments):
                return replace(part, arguments=tuple(map(untyped, arguments)))
            case syntax.Quantified(name, left, quantifier, syntax.Array(items) | syntax.Cast(syntax.Array(items))):
                if (name, quantifier) in (("=", "any"), ("<>", "all")):
                    return syntax.InList(uncast(left), tuple(map(uncast, items)), name == "<>")
            case syntax.Quantified(name, left, quantifier, Constant("string", text)) if _PLAIN_ARRAY.fullmatch(text):
                items = tuple(Constant("string", item) for item in re.findall(r"[\w-]+", text))
                return change(syntax.Quantified(name, left, quantifier, syntax.Array(items)))
        return None

    result: Expression = rewrite(bare(node), change)
    return result


def same_keys(one: Sequence[Expression], other: Sequence[Expression]) -> bool:
    return set(map(uncast, one)) == set(map(uncast, other))


def implied(
    predicate: Expression | None, conditions: Sequence[Expression], scope: Scope, *, unless_null: bool = False
) -> bool:
    """`scope` has the table's columns. With `unless_null` the conditions are CHECKs, which a null passes too."""
    if predicate is None:
        return True
    return _Proof(scope, {}, unless_null).implies(
        normal_form(uncast(And(tuple(conditions)))), normal_form(uncast(predicate))
    )


def normal_form(node: Expression, negated: bool = False) -> Expression:
    """Only AND and OR above the tests, and each constant on the right of its comparison."""

    def joined(parts: Iterable[Expression], every: bool, negated: bool) -> Expression:
        return (And if every != negated else Or)(tuple(normal_form(part, negated) for part in parts))

    match node:
        case Not(operand):
            return normal_form(operand, not negated)
        case And(operands) | Or(operands):
            return joined(operands, isinstance(node, And), negated)
        case syntax.InList(operand, items) if len(items) <= LONGEST_LIST:
            return joined((Operator("=", operand, item) for item in items), False, negated != node.negated)
        case syntax.Between(operand, low, high):
            return joined((Operator(">=", operand, low), Operator("<=", operand, high)), True, negated != node.negated)
        case syntax.Is():
            return replace(node, negated=negated != node.negated)
        case Operator(name, left, right) if left and name in _OPPOSITES:
            if name in _MIRRORED and _is_constant(left) and not _is_constant(right):
                name, left, right = _MIRRORED[name], right, left
            if name in ("=", "<>") and isinstance(right, Constant) and right.kind == "boolean":
                return normal_form(left, negated != (_TRUTHS[right.text.lower()] != (name == "=")))
            return Operator(_OPPOSITES[name] if negated else name, left, right)
    return Not(node) if negated else node


def _is_constant(node: Expression) -> bool:
    return all(isinstance(part, Constant | syntax.Cast | syntax.TypeName | Operator) for part in syntax.walk(node))


def _is_null_with(node: Expression | None, operand: Expression) -> bool:
    match node:
        case _ if node == operand:
            return True
        case Operator(name, left, right) if name in _OPPOSITES or name in ("+", "-", "*", "/", "->", "->>", "@>", "&&"):
            return _is_null_with(left, operand) or _is_null_with(right, operand)
        case Not(inner) | syntax.Cast(inner) | syntax.InList(inner) | syntax.Call("lower" | "upper", (inner,)):
            return _is_null_with(inner, operand)
    return False


@record
class _Proof:
    scope: Scope
    settled: dict[tuple[int, int], bool]
    unless_null: bool

    def implies(self, given: Expression, wanted: Expression) -> bool:
        if len(self.settled) > MOST_STEPS:
            return False
        if (pair := (id(given), id(wanted))) not in self.settled:
            self.settled[pair] = given == wanted or self._in_parts(given, wanted)
        return self.settled[pair]

    def _in_parts(self, given: Expression, wanted: Expression) -> bool:
        if isinstance(wanted, And):
            return all(self.implies(given, part) for part in wanted.operands)
        if isinstance(given, Or):
            return all(self.implies(part, wanted) for part in given.operands)
        if isinstance(wanted, Or) and any(self.implies(given, part) for part in wanted.operands):
            return True
        if isinstance(given, And):
            return any(self.implies(part, wanted) for part in given.operands)
        return self._follows(given, wanted)

    def _follows(self, given: Expression, wanted: Expression) -> bool:
        match given, wanted:
            case _, syntax.Is(operand, "null", True):
                return not self.unless_null and _is_null_with(given, operand)
            case Operator(name, left, right), Operator() if name in _MIRRORED and left:
                if wanted == Operator(_MIRRORED[name], right, left):
                    return True
                relation = _BETWEEN_CONSTANTS[name].get(wanted.name)
                return left == wanted.left and relation is not None and self._holds(left, right, relation, wanted.right)
            case Operator("=", left, Constant("string", text)), _ if left and text.lower() in _TRUTHS:
                return wanted == (left if _TRUTHS[text.lower()] else Not(left))
            case _, Operator("=", left, Constant("string", text)) if left and text.lower() in _TRUTHS:
                return given == (left if _TRUTHS[text.lower()] else Not(left))
        return False

    def _holds(self, key: Expression, one: Expression, relation: str, other: Expression) -> bool:
        """Compares two constants as values of the key's type."""

        def typed(node: Expression) -> Bound | None:
            bound = self.scope.bind(node) if _is_constant(node) else None
            if bound is None or not is_folded(bound):
                return None
            return (
                POSTGRES.coerce(bound, self.scope.bind(key).type.base, "implicit") if bound.type == UNKNOWN else bound
            )

        try:
            left, right = typed(one), typed(other)
            verdict = left and right and POSTGRES.operator(relation, left, right)
        except SqlError:
            return False
        return bool(verdict and is_known(verdict) and verdict.value)
