"""PREPARE and EXECUTE. A statement is kept as its text, and read again with its values in place of each `?`."""

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.parser import read
from lesson_engine.dialects.innodb.sql.parser.lexer import Lexer
from lesson_engine.dialects.innodb.sql.syntax import Prepare, Variable
from lesson_engine.dialects.innodb.sql.values import to_text
from lesson_engine.dialects.innodb.statements.queries import compute
from lesson_engine.dialects.innodb.system.variables import read_variable
from lesson_engine.sql.bound import Bound, Task
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.control import Execute
from lesson_engine.sql.syntax.expressions import Statement


def _statement(run: Execution, text: str, literals: list[str] | None) -> Statement:
    places = [token.start for token in Lexer(text).tokens() if token.key == "?"]
    if literals is not None and len(literals) != len(places):
        raise ER.WRONG_ARGUMENTS("EXECUTE")
    for place, literal in reversed(list(zip(places, literals or ["0"] * len(places), strict=True))):
        text = f"{text[:place]}{literal}{text[place + 1 :]}"
    statements, _ = read(text, run.modes)
    if len(statements) != 1 or isinstance(statements[0], Execute | Prepare):
        raise not_modelled("a prepared statement that is not one ordinary statement")
    return statements[0]


def _literal(bound: Bound) -> str:
    if bound.value is None:
        return "NULL"
    if bound.type.name == "binary":
        return f"_binary x'{bound.value.encode('latin-1').hex()}'"
    text = to_text(bound.value, bound.type)
    return text if bound.type.category in "NB" else "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def prepare(run: Execution, statement: Prepare) -> Task[None]:
    [(type, value)] = yield from compute(run, [statement.text])
    text = "NULL" if value is None else to_text(value, type)
    others = {pair for pair in run.connection.prepared if pair[0] != statement.name}
    run.connection.prepared = frozenset(others)
    _statement(run, text, None)
    run.connection.prepared |= {(statement.name, text)}


def filled(run: Execution, statement: Execute) -> Statement:
    if (text := dict(run.connection.prepared).get(statement.name)) is None:
        raise ER.UNKNOWN_STMT_HANDLER(statement.name, "EXECUTE")
    variables = [one for one in statement.arguments if isinstance(one, Variable)]
    if len(variables) != len(statement.arguments):
        raise not_modelled("EXECUTE with anything but user variables, and neither does MySQL")
    return _statement(run, text, [_literal(read_variable(run, variable)) for variable in variables])


def deallocate(run: Execution, name: str) -> None:
    if name not in dict(run.connection.prepared):
        raise ER.UNKNOWN_STMT_HANDLER(name, "DEALLOCATE PREPARE")
    run.connection.prepared = frozenset(pair for pair in run.connection.prepared if pair[0] != name)
