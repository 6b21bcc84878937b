"""An index key as the detail of an error spells it: `lower(email::text)`, with the casts that the server added."""

from lesson_engine.executor.plan import Invocation
from lesson_engine.executor.scope import Scope
from lesson_engine.sql import resolution
from lesson_engine.sql.keywords import quote_name
from lesson_engine.sql.syntax.expressions import Call, Cast, ColumnRef, Constant, Expression, Operator, Row
from lesson_engine.sql.types import BY_NAME, Type

_KEYWORD_FUNCTIONS = ("coalesce", "nullif", "greatest", "least")


def spelt_key(node: Expression, scope: Scope) -> str:
    text = _spelt(node, scope)
    return text if isinstance(node, ColumnRef | Call) else f"({text})"


def _spelt(node: Expression, scope: Scope) -> str:
    match node:
        case ColumnRef(name):
            return quote_name(name)
        case Constant("string", text):
            return "'" + text.replace("'", "''") + "'"
        case Constant("null"):
            return "NULL"
        case Constant(_, text):
            return f"'{text}'::{scope.bind(node).type.display}" if text.startswith("-") else text
        case Cast(operand):
            return _as(operand, scope.bind(node).type, scope, bracket=True)
        case Call(name, arguments) if isinstance(scope.bind(node), Invocation):
            return f"{quote_name(name)}({', '.join(_spelt(one, scope) for one in arguments)})"
        case Call(name, arguments) if name in _KEYWORD_FUNCTIONS:
            return f"{name.upper()}({', '.join(_as(one, scope.bind(node).type.base, scope) for one in arguments)})"
        case Call(name, arguments) if not node.named and (name not in BY_NAME or len(arguments) > 1):
            types = resolution.resolve("function", name, tuple(scope.bind(one).type for one in arguments)).parameters
            return f"{name}({', '.join(_as(one, type, scope) for one, type in zip(arguments, types, strict=True))})"
        case Operator(name, Expression() as left, right) if not isinstance(left, Row):
            types = resolution.resolve("operator", name, (scope.bind(left).type, scope.bind(right).type)).parameters
            return f"{_as(left, types[0], scope, bracket=True)} {name} {_as(right, types[1], scope, bracket=True)}"
    return "expression"


def _as(node: Expression, type: Type, scope: Scope, *, bracket: bool = False) -> str:
    text, found = _spelt(node, scope), scope.bind(node).type
    converts = found.name != type.name or bool(type.modifiers and found != type)
    if isinstance(node, Operator) and (bracket or converts):
        text = f"({text})"
    return f"{text}::{type.declared}" if converts else text
