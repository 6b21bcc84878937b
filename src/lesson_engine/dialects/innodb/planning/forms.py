"""The expressions that the shared binder does not know: variables, clocks, and arithmetic that can name itself."""

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.library import operators
from lesson_engine.dialects.innodb.sql.semantics import MYSQL
from lesson_engine.dialects.innodb.sql.syntax import Assign, Bytes, Lacking, Local, TriggerField, Variable, typed
from lesson_engine.dialects.innodb.sql.values import HEX
from lesson_engine.dialects.innodb.system.variables import assign, read_variable
from lesson_engine.executor.plan import Item
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.sql.bound import Bound, Frame, Task, Value, effect, evaluate
from lesson_engine.sql.closures import constant
from lesson_engine.sql.comparisons import COMPARISONS
from lesson_engine.sql.errors import NotModelled, not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Constant, Expression, Operator

CLOCKS = words("""
    now current_timestamp localtime localtimestamp utc_timestamp sysdate curdate current_date utc_date curtime
    current_time utc_time
""")


def special_form(run: Execution, node: Expression, scope: Scope, proposed: Item | None) -> Bound | None:
    match node:
        case Variable(name, False) if name in run.assigned:
            return _changing(run, node)
        case Variable() | Local() | TriggerField():
            return read_variable(run, node)
        case Assign(variable, value):
            return _assignment(run, variable, scope.bind(value))
        case Bytes(data):
            return constant(HEX, data)
        case Lacking(reason):
            raise NotModelled(reason)
        case Operator(name, left, right) if left is not None and name in operators.ARITHMETIC:
            return operators.arithmetic(
                name, scope.bind(left), scope.bind(right), lambda: _printed(node, scope, proposed)
            )
        case Call(name, arguments) if (name in CLOCKS and len(arguments) < 2) or node == Call("unix_timestamp"):
            from lesson_engine.dialects.innodb.sql.library.dates import clock

            return clock(name, run.began_at, [scope.bind(argument) for argument in arguments])
        case Call("greatest" | "least" | "nullif" as name, arguments):
            return MYSQL.function(name, [scope.bind(argument) for argument in arguments])
        case Call("ifnull", (_, _) as arguments):
            return scope.bind(Call("coalesce", arguments, position=node.position))
        case Call("coalesce", ()):
            raise not_modelled("COALESCE with no arguments")
    return None


def _assignment(run: Execution, variable: Variable, value: Bound) -> Bound:
    def store(frame: Frame) -> Task[Value]:
        found = yield from evaluate(value, frame)
        assign(run, variable, value.type, found)
        return found

    run.warn(ER.WARN_DEPRECATED_ASSIGNMENT())
    return effect(value.type, store)


def _changing(run: Execution, variable: Variable) -> Bound:
    """A variable that the statement itself sets. It keeps the type that it had when the statement began."""
    type = read_variable(run, variable).type

    def read(frame: Frame) -> Value:
        now = read_variable(run, variable)
        if now.value is not None and now.type.name != type.name:
            raise not_modelled(f"reading @{variable.name} after the same statement gave it a value of another type")
        return now.value

    return Bound(type, read)


def _printed(node: Expression, scope: Scope, proposed: Item | None) -> str:
    """An expression as the server's error 1690 spells it, for a number that is out of range."""

    def listed(nodes: tuple[Expression, ...], separator: str = ",") -> str:
        return separator.join(map(spelt, nodes))

    def spelt(node: Expression) -> str:
        match node:
            case ColumnRef():
                return spelt(scope.canonical(node))
            case FieldRef(field) if field.item is proposed:
                return f"values({spelt(ColumnRef(field.name, next(iter(scope.items)).alias))})"
            case FieldRef(field) if field.item.table is not None:
                return f"`{field.item.table.definition.database}`.`{field.item.alias}`.`{typed(field.name)}`"
            case Constant("integer" | "decimal", text):
                return f"-({text[1:]})" if text.startswith("-") else text
            case Constant("string", text) if text.isalnum():
                return f"'{text}'"
            case Variable(name, False):
                return f"(@`{typed(name)}`)"
            case Local(name, slot):
                return f"{typed(name)}@{slot}"
            case TriggerField(row, name):
                return f"{row}.{typed(name)}"
            case Operator(name, None, right):
                return f"{name}({spelt(right)})"
            case Operator(name, Expression() as left, right) if name in _SPELT_OPERATORS:
                return f"({spelt(left)} {name.upper()} {spelt(right)})"
            case syntax.And(operands) | syntax.Or(operands):
                return f"({listed(operands, ' and ' if isinstance(node, syntax.And) else ' or ')})"
            case syntax.InList(operand, (_, _, *_) as items, False):
                return f"({spelt(operand)} in ({listed(items)}))"
            case syntax.Cast(operand, syntax.TypeName("signed" | "unsigned" as kind)):
                return f"cast({spelt(operand)} as {kind})"
            case syntax.Case(operand, whens, otherwise):
                arms = (f"when {spelt(when.condition)} then {spelt(when.result)}" for when in whens)
                parts = [
                    *map(spelt, filter(None, [operand])),
                    *arms,
                    *([f"else {spelt(otherwise)}"] if otherwise else []),
                ]
                return f"(case {' '.join(parts)} end)"
            case Call(name, arguments) if name in _SPELT_FUNCTIONS:
                return f"{name}({listed(arguments)})"
        raise not_modelled("the wording of this expression's error 1690, for a number that is out of range")

    return spelt(node)


_SPELT_OPERATORS = frozenset([*operators.ARITHMETIC, *COMPARISONS])
_SPELT_FUNCTIONS = words("if ifnull coalesce nullif greatest least abs values")
