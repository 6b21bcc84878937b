"""From the syntax of an expression to a type and a closure.

The binder knows the shape of each construct. Names are its scope's business, and meanings are the dialect's.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from lesson_engine.sql import closures, conditionals, predicates
from lesson_engine.sql.bound import Bound, Scope, Value, metered
from lesson_engine.sql.closures import conjunction, constant, disjunction, lenient, negation, strict
from lesson_engine.sql.errors import NotModelled, Refusal, SqlError, not_modelled
from lesson_engine.sql.syntax import expressions as e
from lesson_engine.sql.types import BOOL, DATE, INT4, TEXT, TIME, TIMESTAMP, TIMESTAMPTZ, Type, array_of, record_of
from lesson_engine.sql.values.arrays import many_dimensions

_CLOCK_KEYWORDS = {
    "current_timestamp": TIMESTAMPTZ,
    "localtimestamp": TIMESTAMP,
    "current_date": DATE,
    "localtime": TIME,
}
_OTHER_KEYWORDS = ("current_time", "grouping", "merge_action")
_PRINT_ANY_TYPE = (
    "format",
    "concat",
    "concat_ws",
    "quote_literal",
    "quote_nullable",
    "jsonb_build_object",
    "json_build_object",
)
_INTERVAL_PARTS = ("years", "months", "weeks", "days", "hours", "mins", "secs")
_TRUTHS = {"true": True, "false": False, "unknown": None}


def bind(expression: e.Expression, scope: Scope) -> Bound:
    binder = _Binder(scope)
    return metered(closures.settled(binder.bind(expression)), binder.operations)


class _Binder:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.semantics = scope.semantics
        self.operations = 0

    def bind(self, node: e.Expression) -> Bound:
        try:
            bound = self.scope.resolve(node) or self._build(node)
        except (SqlError, Refusal) as problem:
            if problem.position is None:
                problem.position = node.position
            raise
        self.operations += not bound.constant
        return bound

    def _all(self, nodes: Sequence[e.Expression]) -> list[Bound]:
        return [self.bind(node) for node in nodes]

    def _row(self, nodes: Sequence[e.Expression]) -> list[Bound]:
        return self._all(self.scope.spread(nodes))

    def _condition(self, node: e.Expression, construct: str) -> Bound:
        return self.semantics.condition(self.bind(node), construct)

    def _build(self, node: e.Expression) -> Bound:
        semantics = self.semantics
        match node:
            case e.Constant():
                return semantics.literal(node)
            case e.Operator(name, e.Row(left), e.Row(right)):
                return predicates.compare_rows(semantics, name, self._row(left), self._row(right))
            case e.Operator("||", e.Expression() as head, tail):
                return semantics.apply_operator("||", *map(self._printable, self._all((head, tail))))
            case e.Operator(name, first, second):
                return semantics.apply_operator(name, self.bind(first) if first else None, self.bind(second))
            case e.And(operands):
                return conjunction([self._condition(operand, "AND") for operand in operands])
            case e.Or(operands):
                return disjunction([self._condition(operand, "OR") for operand in operands])
            case e.Not(operand):
                return negation(self._condition(operand, "NOT"))
            case e.Call():
                return self._call(node)
            case e.Cast(operand, type_name):
                return self._cast(operand, semantics.resolve_type(type_name, self.scope))
            case e.Is():
                return self._is(node)
            case e.IsDistinct(first, second, negated):
                distinct = self._distinct(first, second)
                return negation(distinct) if negated else distinct
            case e.Between():
                return self._between(node)
            case e.InList():
                return self._in_list(node)
            case e.Quantified(name, first, quantifier, array):
                return predicates.quantified(semantics, name, self.bind(first), self.bind(array), quantifier == "any")
            case e.Case():
                return self._case(node)
            case e.Array(items):
                return self._array(items, None)
            case e.Row(items):
                fields = self._row(items)
                type = record_of(tuple((f"f{number}", field.type) for number, field in enumerate(fields, 1)))
                return lenient(type, lambda *values: values, fields)
            case e.FieldOf(operand, name):
                return self._field(self.bind(operand), name)
            case e.Subscript():
                return self._subscript(node)
            case e.Collate(operand, collation):
                return semantics.collate(self.bind(operand), collation)
            case e.Unreadable(reason):
                raise NotModelled(reason)
            case e.Default():
                raise SqlError("42601", "DEFAULT is not allowed in this context")
        raise not_modelled("* in this place" if isinstance(node, e.Star) else "this kind of expression in this place")

    def _is(self, node: e.Is) -> Bound:
        negated = node.negated
        if node.test != "null":
            construct = f"IS {'NOT ' if negated else ''}{node.test.upper()}"
            truth = _TRUTHS[node.test]
            return lenient(BOOL, lambda value: (value == truth) != negated, [self._condition(node.operand, construct)])
        operand = self.bind(node.operand)
        if operand.type.name == "record":
            return lenient(
                BOOL, lambda row: all((item is None) != negated for item in row or [None]), [operand], immutable=False
            )
        run = operand.run
        return closures.derive(BOOL, lambda frame: (run(frame) is None) != negated, [operand])

    def _distinct(self, left: e.Expression, right: e.Expression) -> Bound:
        if isinstance(left, e.Row) and isinstance(right, e.Row):
            firsts, seconds = self._row(left.items), self._row(right.items)
            predicates.check_lengths(firsts, seconds)
            pairs = zip(firsts, seconds, strict=True)
            return disjunction([predicates.is_distinct(self.semantics, *pair) for pair in pairs])
        for null, other in ((right, left), (left, right)):
            if isinstance(null, e.Constant) and null.kind == "null":
                return lenient(BOOL, lambda value: value is not None, [self.bind(other)])
        return predicates.is_distinct(self.semantics, self.bind(left), self.bind(right))

    def _between(self, node: e.Between) -> Bound:
        names, combine = (("<", ">"), disjunction) if node.negated else ((">=", "<="), conjunction)
        ends = list(zip(names, (node.low, node.high), strict=True))
        if isinstance(node.operand, e.Row):
            return self._row_tests(node.operand, ends, combine)
        if isinstance(node.operand, e.Parameter):
            return combine([self.bind(e.Operator(name, node.operand, end)) for name, end in ends])
        operand = self.bind(node.operand)
        if operand.has_effects and self.semantics.between_repeats_operand:
            return combine(
                [self.semantics.apply_operator(name, predicates.anew(operand), self.bind(end)) for name, end in ends]
            )
        return predicates.sharing(
            operand,
            lambda value: combine([self.semantics.apply_operator(name, value, self.bind(end)) for name, end in ends]),
        )

    def _in_list(self, node: e.InList) -> Bound:
        if isinstance(node.operand, e.Row):
            name, combine = ("<>", conjunction) if node.negated else ("=", disjunction)
            return self._row_tests(node.operand, [(name, item) for item in node.items], combine)
        operand, items = self.bind(node.operand), self._all(node.items)
        if operand.type.name == "regclass" and len(items) > 1:
            items = [self._converted(item, operand.type) or item for item in items]
        return self.semantics.in_list(operand, items, node.negated)

    def _row_tests(
        self, row: e.Row, tests: Sequence[tuple[str, e.Expression]], combine: Callable[[list[Bound]], Bound]
    ) -> Bound:
        fields, others = self._row(row.items), []
        for name, other in tests:
            if not isinstance(other, e.Row):
                raise not_modelled("a row compared with anything but a list of values in IN or BETWEEN")
            others.append((name, self._row(other.items)))
        return predicates.sharing_all(
            fields,
            lambda left: combine(
                [predicates.compare_rows(self.semantics, name, left, right) for name, right in others]
            ),
        )

    def _case(self, node: e.Case) -> Bound:
        def build(subject: Bound | None) -> Bound:
            conditions, results = [], []
            for when in node.whens:
                test = self.bind(when.condition)
                test = self.semantics.apply_operator("=", subject, test) if subject else test
                conditions.append(self.semantics.condition(test, "CASE/WHEN"))
                results.append(self.bind(when.result))
            otherwise = self.bind(node.otherwise or e.Constant("null", "null"))
            otherwise, *results = conditionals.unified(self.semantics, [otherwise, *results], "CASE")
            return conditionals.case(conditions, results, otherwise)

        if node.operand is None:
            return build(None)
        subject = self.bind(node.operand)
        if subject.type.name == "unknown":
            subject = self.semantics.convert(subject, TEXT, "implicit") or subject
        return predicates.sharing(subject, build)

    def _cast(self, operand: e.Expression, type: Type) -> Bound:
        if isinstance(operand, e.Array) and type.is_array:
            return self._array(operand.items, type.item)
        return self._as(self.bind(operand), type)

    def _as(self, bound: Bound, type: Type) -> Bound:
        converted = self._converted(bound, type)
        if converted is None:
            raise SqlError("42846", f"cannot cast type {bound.type.display} to {type.display}")
        return converted

    def _converted(self, bound: Bound, type: Type) -> Bound | None:
        """An explicit cast. Only the server knows the names of its relations."""
        if type.name == "regclass" and bound.type.category in "SX":
            text = self.semantics.convert(bound, TEXT, "implicit") or bound
            bound = self.scope.server_function(e.Call("regclassin"), [text]) or bound
        elif bound.type.name == "regclass" and type.category == "S":
            bound = self.scope.server_function(e.Call("regclassout"), [bound]) or bound
        return self.semantics.convert(bound, type, "explicit")

    def _printable(self, bound: Bound) -> Bound:
        return self._as(bound, TEXT) if bound.type.name == "regclass" else bound

    def _array(self, nodes: Sequence[e.Expression], element: Type | None) -> Bound:
        if any(isinstance(node, e.Array) for node in nodes):
            raise many_dimensions()
        if not nodes and element is None:
            hint = "Explicitly cast to the desired type, for example ARRAY[]::integer[]."
            raise SqlError("42P18", "cannot determine type of empty array", hint=hint)
        items = self._all(nodes)
        if any(item.type.is_array for item in items):
            raise many_dimensions()
        if element is None:
            items = conditionals.unified(self.semantics, items, "ARRAY")
            return lenient(array_of(items[0].type), lambda *values: values, items)
        return lenient(array_of(element), lambda *values: values, [self._as(item, element) for item in items])

    def _field(self, row: Bound, name: str | None) -> Bound:
        places = [at for at, (field, _) in enumerate(row.type.fields) if field == name]
        if len(places) != 1:
            raise not_modelled(f".{name or '*'} on anything but a row with that field, in this place")
        at = places[0]
        return lenient(row.type.fields[at][1], lambda values: None if values is None else values[at], [row])

    def _subscript(self, node: e.Subscript) -> Bound:
        operand = self.bind(node.operand)
        if operand.type.name == "jsonb" and not (isinstance(node.operand, e.Subscript) and self._is_of_array(node)):
            return self._member(operand, node)
        if isinstance(node.operand, e.Subscript):
            raise not_modelled("one subscript after another")
        if operand.type.name == "name":
            raise not_modelled("subscripts on name")
        if not operand.type.is_array:
            message = f"cannot subscript type {operand.type.display} because it does not support subscripting"
            raise SqlError("42804", message)
        lower, upper = self._index(node.lower, 1), self._index(node.upper, 2**31 - 1)
        if node.is_slice:
            return strict(operand.type, _slice, [operand, lower, upper])
        return strict(operand.type.item, _element, [operand, lower])

    def _is_of_array(self, node: e.Expression) -> bool:
        return self._is_of_array(node.operand) if isinstance(node, e.Subscript) else self.bind(node).type.is_array

    def _member(self, document: Bound, node: e.Subscript) -> Bound:
        """A subscript on jsonb is one step of a path, so a number can be a key and a string an index."""
        if node.is_slice or node.lower is None:
            raise SqlError("42804", "jsonb subscript does not support slices")
        step = self.bind(node.lower)
        if step.type.name not in ("unknown", "text", "varchar", "int2", "int4"):
            raise not_modelled(f"a subscript of type {step.type.display} on jsonb")
        path = strict(array_of(TEXT), lambda text: (text,), [self._as(step, TEXT)])
        return self.semantics.apply_operator("#>", document, path)

    def _index(self, node: e.Expression | None, default: int) -> Bound:
        index = self.semantics.convert(self.bind(node), INT4, "assignment") if node else constant(INT4, default)
        if index is None:
            raise SqlError("42804", "array subscript must have type integer")
        return index

    def _call(self, call: e.Call) -> Bound:
        name, semantics = call.name, self.semantics
        if call.variadic:
            raise not_modelled(f"VARIADIC in a call of {name}")
        arguments = self._all(call.arguments)
        if name in _PRINT_ANY_TYPE:
            arguments = list(map(self._printable, arguments))
        if call.named:
            arguments += self._named(call)
        if form := conditionals.FORMS.get(name):
            return form(semantics, arguments)
        if name in _CLOCK_KEYWORDS:
            precision = tuple(argument.value for argument in arguments)
            type = semantics.resolve_type(e.TypeName(_CLOCK_KEYWORDS[name].name, precision), self.scope)
            return self._as(semantics.function("now", ()), type)
        bound = self.scope.server_function(call, arguments)
        if bound is None and name in _OTHER_KEYWORDS:
            raise not_modelled(name.upper())
        try:
            bound = bound or semantics.function(name, arguments)
        except SqlError as error:
            raise _as_written(error, call, arguments) from None
        _reject_aggregate_syntax(call)
        return bound

    def _named(self, call: e.Call) -> list[Bound]:
        named, rest = {name: self.bind(node) for name, node in call.named}, _INTERVAL_PARTS[len(call.arguments) :]
        if call.name != "make_interval" or len(named) < len(call.named) or not named.keys() <= set(rest):
            raise not_modelled(f"these named arguments of {call.name}")
        return [named.get(part, constant(INT4, 0)) for part in rest]


def _element(items: tuple[Value, ...], index: int) -> Value:
    return items[index - 1] if 1 <= index <= len(items) else None


def _slice(items: tuple[Value, ...], lower: int, upper: int) -> tuple[Value, ...]:
    return items[max(lower - 1, 0) : max(upper, 0)]


def _as_written(error: SqlError, call: e.Call, arguments: Sequence[Bound]) -> SqlError:
    """An error about a call repeats the schema and the names of arguments that the call had."""
    types = [argument.type.display for argument in arguments]
    written = types[: len(call.arguments)]
    written += [f"{name} => {types[_INTERVAL_PARTS.index(name)]}" for name, _ in call.named]
    plain, schema = f"function {call.name}({', '.join(types)})", "pg_catalog." if call.qualified else ""
    message = error.message.replace(plain, f"function {schema}{call.name}({', '.join(written)})")
    return SqlError(error.code, message, detail=error.detail, hint=error.hint, position=error.position)


def _reject_aggregate_syntax(call: e.Call) -> None:
    clauses = {
        f"{call.name}(*)": call.star,
        "DISTINCT": call.distinct,
        "ORDER BY": call.order_by,
        "FILTER": call.filter,
    }
    for clause, present in clauses.items():
        if present:
            raise SqlError("42809", f"{clause} specified, but {call.name} is not an aggregate function")
    if call.over:
        raise SqlError("42809", f"OVER specified, but {call.name} is not a window function nor an aggregate function")
