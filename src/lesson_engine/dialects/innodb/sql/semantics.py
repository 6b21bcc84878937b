"""What the shared binder asks of a dialect, answered for MySQL."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from importlib import import_module

from lesson_engine.dialects.innodb.sql import collations, conversions, lengths, values
from lesson_engine.dialects.innodb.sql.library import functions, operators
from lesson_engine.dialects.innodb.sql.values import BIGINT, STRING, UNSIGNED
from lesson_engine.sql import predicates
from lesson_engine.sql.bound import Bound, Scope, Value
from lesson_engine.sql.closures import conjunction, constant, disjunction, is_known, negation, retyped, strict
from lesson_engine.sql.comparisons import COMPARISONS
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.semantics import Aggregate, How, Semantics
from lesson_engine.sql.syntax.expressions import ColumnRef, Constant, Expression, TypeName
from lesson_engine.sql.types import BOOL, FLOAT8, UNKNOWN, Type


def built_in(name: str) -> tuple[int, int, Callable[..., Bound]] | None:
    """A topic is imported only when a script asks for a function that those before it lack."""
    for topic in ("documents",) if name.startswith("json_") else ("functions", "strings", "dates"):
        library: functions.Library = import_module(f"{__package__}.library.{topic}").FUNCTIONS
        if name in library:
            return library[name]
    return None


class MysqlSemantics(Semantics):
    between_repeats_operand = False

    def to_text(self, value: Value, type: Type) -> str:
        return values.to_text(value, type)

    def sort_key(self, type: Type) -> Callable[[Value], Value] | None:
        return values.sort_key(type)

    def column_name(self, expression: Expression) -> str:
        """The parser has named every other output."""
        return expression.name if isinstance(expression, ColumnRef) else ""

    def literal(self, node: Constant) -> Bound:
        match node.kind:
            case "null":
                return constant(UNKNOWN, None)
            case "string":
                return constant(STRING, node.text)
            case "boolean":
                return constant(BOOL, node.text == "true")
            case "integer" if -(2**63) <= (number := int(node.text)) < 2**64:
                return constant(BIGINT if number < 2**63 else UNSIGNED, number)
        if "e" not in node.text.lower():
            return constant(values.decimal(len(node.text.partition(".")[2])), Decimal(node.text))
        if abs(float(node.text)) > 1e65:
            raise not_modelled("so large a number", node.position)
        return constant(FLOAT8, float(node.text))

    def resolve_type(self, name: TypeName, scope: Scope) -> Type:
        plain = {"signed": BIGINT, "unsigned": UNSIGNED, "char": STRING, "binary": values.BYTES}
        word = {"char": "varchar", "binary": "varbinary"}.get(name.name, name.name)
        type = (
            plain[name.name] if name.name in plain and not name.modifiers else values.sized_type(word, name.modifiers)
        )
        if type is None:
            raise not_modelled(f"a CAST to {name.name.upper()} of that size")
        return type

    def common_type(self, types: Sequence[Type], construct: str) -> Type:
        return conversions.common_type(types)

    def convert(self, bound: Bound, type: Type, how: How) -> Bound:
        if bound.type == type:
            return bound
        return conversions.cast(bound, type) if how == "explicit" else conversions.widened(bound, type)

    def condition(self, bound: Bound, construct: str) -> Bound:
        return functions.truth(bound)

    def collate(self, bound: Bound, collation: str) -> Bound:
        text = conversions.as_string(bound)
        return retyped(text, replace(collations.collated(text.type, collation), display="collated"))

    def apply_operator(self, name: str, left: Bound | None, right: Bound) -> Bound:
        if right.type.fields or (left and left.type.fields):
            raise not_modelled("a row in this place")
        left, right = left and lengths.taken(left), lengths.taken(right)
        if name in operators.BITWISE or name == "~":
            return operators.bitwise(name.replace("~", "^"), left or constant(BIGINT, -1), right)
        if left is None:
            number = conversions.as_number(right)
            type = BIGINT if values.is_integer(number.type) else number.type
            return right if name == "+" else strict(type, lambda value: -value, [number])
        if name in COMPARISONS:
            return operators.compare(name, left, right)
        if name in operators.ARITHMETIC:
            return operators.arithmetic(name, left, right)
        return operators.matches(left, right) if name == "~~" else negation(operators.matches(left, right))

    def in_list(self, operand: Bound, items: Sequence[Bound], negated: bool) -> Bound:
        if all(is_known(item) and values.is_integer(item.type) for item in items) and values.is_integer(operand.type):
            members = {item.value for item in items}
            if None not in members:
                return strict(BOOL, lambda value: (value in members) != negated, [operand])
        name, combine = ("<>", conjunction) if negated else ("=", disjunction)
        return predicates.sharing(
            operand, lambda left: combine([self.apply_operator(name, left, one) for one in items])
        )

    def search_value(self, bound: Bound, column: Type, operator: str) -> Bound | None:
        """The value to look for in an index on such a column, or None if the index cannot answer the comparison.

        A string column compared with a number is compared as a number, which is not the order of its index.
        """
        kind = bound.type.category
        if kind == "X":
            return bound
        if column.category == "S":
            if kind not in "SE" or column.labels:
                return None
            if column.name == "binary":
                return conversions.as_bytes(bound)
            if bound.type.name == "binary":
                return conversions.as_characters(bound) if operator in ("=", "like") else None
            family = operators.collation(column, bound.type)  # What is equal byte for byte is equal in any collation.
            return bound if family == column.name or (operator == "=" and family in ("bin", "0900_bin")) else None
        if operator == "like" or kind in "JU" or column.category in "JU":
            return None
        if column.category == "E":
            labels = {collations.folded(label): label for label in column.labels}
            if values.is_integer(bound.type) and operator == "=":
                return strict(column, dict(enumerate(column.labels, 1)).get, [bound])
            usable = kind in "SE" and operator in ("=", "<>")
            return strict(column, lambda text: labels.get(collations.folded(text)), [bound]) if usable else None
        if column.category == "D":
            return conversions.as_moment(bound)
        if column.category == "T":
            return conversions.as_time(bound)
        if bound.type == values.HEX or kind in "DTE":
            bound = conversions.as_number(bound)
        if bound.type.category == "S":
            return strict(column, lambda text: values.read_number(text)[0] or 0, [bound])
        if values.is_float(column):
            return conversions.cast(bound, column) if column.modifiers else conversions.widened(bound, FLOAT8)
        return strict(column, lambda number: Decimal(repr(number)), [bound]) if values.is_float(bound.type) else bound

    def function(self, name: str, arguments: Sequence[Bound]) -> Bound:
        if (found := built_in(name)) is None:
            raise not_modelled(f"the function {name.upper()} on MySQL")
        fewest, most, build = found
        if not fewest <= len(arguments) <= most:
            raise not_modelled(f"{name.upper()} with {len(arguments)} arguments")
        return lengths.made(build(*map(lengths.taken, arguments)))

    def is_aggregate(self, name: str) -> bool:
        return name in functions.AGGREGATES

    def is_window(self, name: str) -> bool:
        return name in ("row_number", "rank", "dense_rank")

    def is_set_function(self, name: str) -> bool:
        return False

    def is_volatile(self, name: str) -> bool:
        return name in ("rand", "uuid")

    def aggregate(self, name: str, arguments: Sequence[Bound]) -> Aggregate:
        return functions.aggregate(name, arguments)


MYSQL = MysqlSemantics()
