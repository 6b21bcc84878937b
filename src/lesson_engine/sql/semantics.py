"""What types, operators and functions mean. This class is PostgreSQL's meaning; another dialect overrides it.

The methods that a query calls (`coerce`, `operator`) raise the error of a constant that cannot be computed. Those that
the binder calls (`convert`, `apply_operator`, `function`) keep it for later, as `closures` explains.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from lesson_engine.sql import casts, predicates, resolution, signatures, user_types
from lesson_engine.sql.bound import Bound, Scope, Value
from lesson_engine.sql.closures import constant, derive_strict, is_known, retyped, settled, strict
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.library import calls, records, series
from lesson_engine.sql.library.aggregates import AGGREGATES, Aggregate
from lesson_engine.sql.library.series import SetFunction
from lesson_engine.sql.naming import column_name
from lesson_engine.sql.resolution import How, Resolved
from lesson_engine.sql.signatures import Kind
from lesson_engine.sql.syntax.expressions import Constant, Expression, TypeName
from lesson_engine.sql.types import (
    ALWAYS_NULL,
    BOOL,
    BY_NAME,
    INT4,
    INT8,
    NUMERIC,
    RECORD,
    REGCONFIG,
    REGTYPE,
    TIMESTAMPTZ,
    TSVECTOR,
    UNKNOWN,
    Type,
    array_of,
)
from lesson_engine.sql.values import forms, moments, numbers
from lesson_engine.sql.values.intervals import DAY

__all__ = ["POSTGRES", "Aggregate", "How", "Semantics", "SetFunction"]

_TYPES = BY_NAME | {"regconfig": REGCONFIG}
_EXTENSION_TYPES = ("citext", "cube", "geography", "geometry", "hstore", "ltree", "vector")
_EXTENSION_FUNCTIONS = (
    *("uuid_generate_", "gen_random_bytes", "gen_salt", "crypt", "digest", "hmac", "pgp_", "pgrowlocks", "pgstat"),
    *("similarity", "word_similarity", "strict_word_similarity", "show_trgm", "show_limit", "set_limit", "unaccent"),
    *("citext", "hstore", "pg_stat_statements"),
)
_COLLATIONS = ("C", "default")


class Semantics:
    between_repeats_operand = True

    def to_text(self, value: Value, type: Type) -> str:
        return forms.to_text(value, type)

    def sort_key(self, type: Type) -> forms.Key | None:
        """None if Python's own ==, hash and < are already SQL's. The key is never given a null."""
        return forms.sort_key(type)

    def ordering_key(self, type: Type, *, for_distinct: bool = False) -> forms.Key | None:
        """The sort key, of a type that has an order. Some, such as xid, have only equality."""
        _require_order(type)
        if forms.is_ordered(type):
            return self.sort_key(type)
        message = f"could not identify an ordering operator for type {type.display}"
        if for_distinct:
            raise SqlError("42883", message, detail="Aggregates with DISTINCT must be able to sort their inputs.")
        raise SqlError("42883", message, hint="Use an explicit ordering operator or modify the query.")

    def column_name(self, expression: Expression) -> str:
        return column_name(expression)

    def literal(self, node: Constant) -> Bound:
        match node.kind:
            case "string" | "null":
                return constant(UNKNOWN, node.text if node.kind == "string" else None)
            case "boolean":
                return constant(BOOL, node.text.lower() == "true")
        value = numbers.whole_number(node.text) if node.kind == "integer" else None
        if value is None or not -(2**63) <= value < 2**63:
            return constant(NUMERIC, numbers.parse_numeric(node.text))
        return constant(INT4 if -(2**31) <= value < 2**31 else INT8, value)

    def resolve_type(self, name: TypeName, scope: Scope) -> Type:
        built_in = name.schema in (None, "pg_catalog")
        type = _TYPES.get(name.name) if built_in else None
        type = type or scope.user_type(replace(name, array=False)) or (ALWAYS_NULL.get(name.name) if built_in else None)
        if type is None:
            if (built_in and signatures.has_type(name.name)) or name.name in _EXTENSION_TYPES:
                raise not_modelled(f"the type {name.name}", name.position)
            written = (f"{name.schema}." if name.schema else "") + name.name + ("[]" if name.array else "")
            raise SqlError("42704", f'type "{written}" does not exist', position=name.position)
        if type in (RECORD, UNKNOWN, REGTYPE) or (name.array and type.name == "void"):
            raise not_modelled(f"the type {name.name} in a cast or a column", name.position)
        if name.modifiers and not type.is_opaque:
            type = replace(type, modifiers=casts.checked_modifiers(type, name.modifiers))
        return array_of(type) if name.array else type

    def common_type(self, types: Sequence[Type], construct: str) -> Type:
        return resolution.common_type(types, construct)

    def coerce(self, bound: Bound, type: Type, how: How) -> Bound | None:
        """The expression as the type, modifiers applied, or None if there is no such cast."""
        converted = self.convert(bound, type, how)
        return converted and settled(converted)

    def convert(self, bound: Bound, type: Type, how: How) -> Bound | None:
        source = bound.type
        if source is type:
            return bound
        if bound.typed_as is not None:
            bound.typed_as(type)
        if type.domain or type.fields or (type.element and (type.element.domain or type.element.fields)):
            return self._to_user_type(bound, type, how)
        return self._convert(bound, type, how)

    def _to_user_type(self, bound: Bound, type: Type, how: How) -> Bound | None:
        source = bound.type
        if source == type:
            return bound
        if type.domain:
            underlying = self.convert(bound, type.domain.underlying, how)
            return underlying and user_types.in_domain(underlying, type, type.domain)
        if type.category == "C" and source.name == "record":
            if source.category == "C" and source.display != type.display:
                return None
            return user_types.as_composite(bound, type, lambda field, wanted: self.convert(field, wanted, how))
        if type.is_array and source.is_array and type.item.category == source.item.category == "C":
            return retyped(bound, type) if source.item.fields == type.item.fields else None
        if type.is_array and source.is_array and type.item.category == "C":
            raise not_modelled(f"the cast from {source.display} to {type.display}; cast each row")
        if user_types.has_hidden_domain(type) and not (is_known(bound) and bound.value in (None, "{}")):
            raise not_modelled(f"the cast from {source.display} to {type.display}, which holds a domain")
        return self._convert(bound, type, how)

    def _convert(self, bound: Bound, type: Type, how: How) -> Bound | None:
        source = bound.type
        if source.name == "unknown" and is_known(bound):
            bound = self._read_literal(bound.value, type)
        elif type.category == "D" and source.category == "S" and is_known(bound) and bound.value == "now":
            bound = self._read_literal("now", type)  # Old dumps write CURRENT_DATE as ('now'::text)::date.
        elif not resolution.can_cast(source, type, how):
            if source.is_opaque or type.is_opaque:
                raise not_modelled(f"the cast from {source.display} to {type.display}")
            return None
        elif conversion := casts.conversion(source, type):
            bound = _converted(bound, type, conversion)
        elif bound.constant and not casts.is_immutable(source, type):
            bound = _converted(bound, type, lambda value: value)
        if type.modifiers and source != type and (fitting := casts.fitting(type, how == "explicit")):
            return _converted(bound, type, fitting)
        return bound if bound.type is type else retyped(bound, type)

    def _read_literal(self, text: str | None, type: Type) -> Bound:
        word = text.strip().lower() if text and type.category == "D" else None
        if word == "now" or (word in moments.RELATIVE_DAYS and type.name != "time"):
            days = moments.RELATIVE_DAYS.get(word or "")
            now = self.function("now", ())
            moment = now if days is None else strict(TIMESTAMPTZ, lambda time: (time // DAY + days) * DAY, [now])
            return self.convert(moment, type.base, "explicit") or moment
        return constant(type, None if text is None else forms.from_text(text, type))

    def condition(self, bound: Bound, construct: str) -> Bound:
        converted = self.convert(bound, BOOL, "assignment")
        if converted is None:
            raise SqlError("42804", f"argument of {construct} must be type boolean, not type {bound.type.display}")
        return converted

    def collate(self, bound: Bound, collation: str) -> Bound:
        if (bound.type.item if bound.type.is_array else bound.type).category not in "SX":
            raise SqlError("42804", f"collations are not supported by type {bound.type.display}")
        if collation not in _COLLATIONS:
            raise not_modelled(f'the collation "{collation}", or any but "C"')
        return bound

    def operator(self, name: str, left: Bound | None, right: Bound) -> Bound:
        """Two rows are compared field by field, as `(a, b) IN (SELECT …)` compares them."""
        if left and left.type.fields and right.type.fields:
            return settled(predicates.compare_rows(self, name, user_types.fields_of(left), user_types.fields_of(right)))
        return settled(self.apply_operator(name, left, right))

    def apply_operator(self, name: str, left: Bound | None, right: Bound) -> Bound:
        if left and name in ("<", "<=", ">", ">="):
            _require_order(left.type, right.type)
        if left and left.type.collation != right.type.collation and name != "||":
            _require_one_collation(left, right)
        if left and name == "||" and left.type == right.type == TSVECTOR:
            return _search_vector("the operator || on tsvector", [left, right])
        if left and left.type.is_opaque and left.type.name == "hstore":
            from lesson_engine.sql.library import hstores

            if found := hstores.operator(name, left, right):
                return found
        if left and "citext" in (left.type.name, right.type.name):
            name, left, right = user_types.ignoring_case(name, left, right)
        call, build = _operator(name, (left.type, right.type) if left else (right.type,))
        return build(self._arguments(call, (left, right) if left else (right,)))

    def left_operand(self, name: str, left: Bound, right: Bound) -> Bound:
        """The left operand as the operator takes it."""
        return self._arguments(_resolve("operator", name, (left, right)), (left, right))[0]

    def in_list(self, operand: Bound, items: Sequence[Bound], negated: bool) -> Bound:
        return predicates.in_list(self, operand, items, negated)

    def function(self, name: str, arguments: Sequence[Bound]) -> Bound:
        if len(arguments) == 1 and name in BY_NAME and BY_NAME[name].category not in "PXR":
            converted = self.convert(arguments[0], BY_NAME[name], "explicit")
            if converted is None:
                raise not_modelled(f"the function {name}({arguments[0].type.display})")
            return converted
        if name in ("to_tsvector", "setweight") and 1 <= len(arguments) <= 2:
            return _search_vector(f"the function {name}", arguments)
        if name.startswith(_EXTENSION_FUNCTIONS):
            raise not_modelled(f"the function {name}, which comes from an extension")
        call = _resolve("function", name, arguments)
        if "w" in call.signature.flags:
            raise SqlError("42809", f"window function {name} requires an OVER clause")
        return calls.builder(call)(self._arguments(call, arguments))

    def resolve_call(self, name: str, arguments: Sequence[Bound]) -> tuple[Type, tuple[Bound, ...]]:
        """The result type of a built-in function, and its arguments as the types that it takes."""
        call = _resolve("function", name, arguments)
        return call.result, tuple(map(settled, self._arguments(call, arguments)))

    def _arguments(self, call: Resolved, arguments: Sequence[Bound]) -> list[Bound]:
        return [
            argument if argument.type.name == type.name else self._argument(argument, type)
            for argument, type in zip(arguments, call.parameters, strict=True)
        ]

    def _argument(self, argument: Bound, type: Type) -> Bound:
        converted = self.convert(argument, type, "implicit")
        assert converted is not None, "resolution chose an overload that accepts the argument"
        return converted

    def is_aggregate(self, name: str) -> bool:
        return "a" in signatures.flags(name) and not self.is_window(name)

    def is_window(self, name: str) -> bool:
        return "w" in signatures.flags(name)

    def is_set_function(self, name: str) -> bool:
        return "m" in signatures.flags(name)

    def is_volatile(self, name: str) -> bool:
        return "v" in signatures.flags(name)

    def aggregate(self, name: str, arguments: Sequence[Bound]) -> Aggregate:
        if name in ("min", "max"):
            _require_order(*(argument.type for argument in arguments))
        call = _resolve("function", name, arguments)
        fold = AGGREGATES.find(call)(call)
        return Aggregate(call.result, tuple(map(settled, self._arguments(call, arguments))), fold)

    def set_function(self, name: str, arguments: Sequence[Bound]) -> SetFunction:
        if name == "unnest" and len(arguments) > 1:
            try:
                return series.side_by_side([self.set_function(name, [argument]) for argument in arguments])
            except SqlError as error:
                message = error.message.replace("function unnest", "function pg_catalog.unnest")
                raise SqlError(error.code, message, detail=error.detail, hint=error.hint) from None
        call = _resolve("function", name, arguments)
        given = tuple(map(settled, self._arguments(call, arguments)))
        if name in records.POPULATING_SETS and len(given) == 2:
            return records.populating(name, *given)
        return series.set_function(call, given)


def _require_order(*types: Type) -> None:
    for type in types:
        if type.collation not in ("", "POSIX"):
            raise not_modelled(f'the order of the collation "{type.collation}", or of any but "C"')


def _require_one_collation(left: Bound, right: Bound) -> None:
    """Columns with two named collations cannot be compared. A type does not say whether "C" was named or not."""
    collations = (left.type.collation, right.type.collation)
    if all(collations) or ("POSIX" in collations and not (left.constant or right.constant)):
        raise not_modelled("comparison of columns that differ in collation, which PostgreSQL may reject too")


def _search_vector(what: str, arguments: Sequence[Bound]) -> Bound:
    """Triggers and generated columns keep these up on every write, and hardly any script looks at one."""
    reason = not_modelled(what).message
    return strict(TSVECTOR, lambda *values: forms.NotComputed(reason, values), arguments)


def _resolve(kind: Kind, name: str, arguments: Sequence[Bound]) -> Resolved:
    user_types.refuse_citext(name, arguments)
    return resolution.resolve(kind, name, tuple(argument.type for argument in arguments))


@lru_cache(maxsize=4096)
def _operator(name: str, types: tuple[Type, ...]) -> tuple[Resolved, calls.Builder]:
    call = resolution.resolve("operator", name, types)
    return call, calls.builder(call)


def _converted(bound: Bound, type: Type, conversion: casts.Conversion) -> Bound:
    immutable = casts.is_immutable(bound.type, type)
    if rate := calls.rate([bound.type, type]):
        run = calls.metered(conversion, [bound], rate, strict=True, in_session=False)
        return derive_strict(type, run, [bound], immutable=immutable)
    return strict(type, conversion, [bound], immutable=immutable)


POSTGRES = Semantics()
