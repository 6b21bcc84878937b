"""What is special about the types that a schema adds: domains, composite types and citext."""

from collections.abc import Callable, Sequence
from operator import itemgetter

from lesson_engine.sql import predicates
from lesson_engine.sql.bound import Bound, Frame, Value
from lesson_engine.sql.closures import derive, lenient, retyped, strict
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.types import CITEXT, TEXT, Domain, Type

_IGNORING_CASE = {"~~": "~~*", "!~~": "!~~*", "~": "~*", "!~": "!~*"}
_CITEXT_FUNCTIONS = words("""
    min max regexp_match regexp_matches regexp_replace regexp_split_to_array regexp_split_to_table replace split_part
    strpos translate
""")


def fields_of(row: Bound) -> list[Bound]:
    return [strict(type, itemgetter(index), [row]) for index, (_, type) in enumerate(row.type.fields)]


def in_domain(bound: Bound, type: Type, domain: Domain) -> Bound:
    """A value of the underlying type, once it has passed the domain's constraints."""

    def build(value: Bound) -> Bound:
        tests = [(name, check(value)) for name, check in domain.checks]

        def run(frame: Frame) -> Value:
            if (found := value.run(frame)) is None and domain.not_null:
                raise SqlError("23502", f"domain {type.display} does not allow null values")
            for name, test in tests:
                if test.run(frame) is False:
                    raise SqlError("23514", f'value for domain {type.display} violates check constraint "{name}"')
            return found

        return derive(type, run, [value, *(test for _, test in tests)], immutable=False)

    return predicates.sharing(bound, build) if domain.has_constraints else retyped(bound, type)


def has_hidden_domain(type: Type) -> bool:
    """Whether an element or a field has constraints, which only a conversion of each on its own would test."""
    parts = [type.item] if type.is_array else [field for _, field in type.fields]
    return any((part.domain and part.domain.has_constraints) or has_hidden_domain(part) for part in parts)


def as_composite(row: Bound, type: Type, convert: Callable[[Bound, Type], Bound | None]) -> Bound:
    """A row with each field converted to the composite type's."""

    def cannot(detail: str) -> SqlError:
        return SqlError("42846", f"cannot cast type {row.type.display} to {type.display}", detail=detail)

    if not row.type.fields:
        raise not_modelled(f"a cast to {type.display} of a record whose fields are not known")
    if len(row.type.fields) != len(type.fields):
        raise cannot(f"Input has too {'few' if len(row.type.fields) < len(type.fields) else 'many'} columns.")

    def build(shared: Bound) -> Bound:
        fields = []
        for number, (field, (_, wanted)) in enumerate(zip(fields_of(shared), type.fields, strict=True), 1):
            if (converted := convert(field, wanted)) is None:
                raise cannot(f"Cannot cast type {field.type.display} to {wanted.display} in column {number}.")
            fields.append(converted)
        whole = lenient(type, lambda *values: values, fields)
        return derive(type, lambda frame: None if shared.run(frame) is None else whole.run(frame), [shared, whole])

    return predicates.sharing(row, build)


def ignoring_case(operator: str, left: Bound, right: Bound) -> tuple[str, Bound, Bound]:
    """The operation on text that an operator on citext stands for. Against plain text, only patterns ignore case."""
    if operator in _IGNORING_CASE and left.type.name == "citext":
        return _IGNORING_CASE[operator], left, right
    if operator in ("=", "<>", "<", "<=", ">", ">=") and {left.type.name, right.type.name} <= {"citext", "unknown"}:
        return operator, _lowered(left), _lowered(right)
    return operator, left, right


def _lowered(bound: Bound) -> Bound:
    if bound.typed_as is not None:
        bound.typed_as(CITEXT)
    return strict(TEXT, lambda text: text.encode().lower().decode(), [bound])


def refuse_citext(function: str, arguments: Sequence[Bound]) -> None:
    if function in _CITEXT_FUNCTIONS and any(argument.type.name == "citext" for argument in arguments):
        raise not_modelled(f"the function {function} on citext")
