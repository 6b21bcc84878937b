"""SIGNAL, RESIGNAL, GET DIAGNOSTICS and SHOW."""

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.parser import parse
from lesson_engine.dialects.innodb.sql.syntax import GetDiagnostics, Show, Signal
from lesson_engine.dialects.innodb.sql.values import BIGINT, STRING, to_text
from lesson_engine.dialects.innodb.statements.queries import compute, select
from lesson_engine.dialects.innodb.system.variables import assign, shown_variable
from lesson_engine.model.searchable import Sight
from lesson_engine.model.server import Result
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.queries import Query

_UNHANDLED = {
    "01": ("1642", "Unhandled user-defined warning condition"),
    "02": ("1643", "Unhandled user-defined not found condition"),
}
_LEVELS = {"ERROR": "Error", "WARNING": "Warning", "NOTICE": "Note"}
_PROCESS_LIST = """
    SELECT id AS Id, user AS User, host AS Host, db, command AS Command, time AS Time, state AS State, info AS Info
    FROM performance_schema.processlist
"""


def signal(run: Execution, statement: Signal) -> Task[None]:
    """The class of the SQLSTATE says whether it is a warning or an error."""
    state = statement.sqlstate or ""
    code, message = _UNHANDLED.get(state[:2], ("1644", "Unhandled user-defined exception condition"))
    is_warning = state.startswith("01")
    if statement.again:
        if run.activation is None or not run.activation.handling:
            raise ER.RESIGNAL_WITHOUT_ACTIVE_HANDLER()
        handled = run.activation.handling[-1]
        message = handled.message
        if not state:
            state, code, is_warning = handled.state, handled.code, handled.severity != "ERROR"
    found = yield from compute(run, [value for _, value in statement.items])
    for (name, _), (type, value) in zip(statement.items, found, strict=True):
        text = "NULL" if value is None else to_text(value, type)
        if value is None or (name == "mysql_errno" and not (text.isdecimal() and 0 < int(text) < 2**16)):
            raise ER.WRONG_VALUE_FOR_VAR(name.upper(), text)
        code, message = text if name == "mysql_errno" else code, text if name == "message_text" else message
    if len(state) != 5 or state.startswith("00") or len(message) > 128:
        raise not_modelled("SIGNAL with a malformed SQLSTATE, or with a message of more than 128 characters")
    error = MysqlError(code, message)
    error.state = state
    if not is_warning:
        raise error
    run.warn(error)


def get(run: Execution, statement: GetDiagnostics) -> Task[None]:
    conditions = run.connection.conditions
    if run.activation is None or not run.activation.handling:
        run.database.lookout.saw(Sight.EVERYTHING)
    if statement.stacked:
        if run.activation is None or not run.activation.handling:
            raise not_modelled("GET STACKED DIAGNOSTICS outside a handler, and neither does MySQL")
        conditions = (run.activation.handling[-1],)
    facts: dict[str, Value] = {"number": len(conditions), "row_count": run.connection.row_count}
    if statement.condition is not None:
        [(_, number)] = yield from compute(run, [statement.condition])
        if number not in range(1, len(conditions) + 1):
            raise not_modelled("GET DIAGNOSTICS for a condition that there is not")
        one = conditions[number - 1]
        facts = {"returned_sqlstate": one.state, "mysql_errno": int(one.code), "message_text": one.message}
    for variable, item in statement.items:
        if item not in facts:
            raise not_modelled(f"{item.upper()} in this GET DIAGNOSTICS, and neither does MySQL")
        assign(run, variable, STRING if isinstance(facts[item], str) else BIGINT, facts[item])


def show(run: Execution, statement: Show) -> Task[Result]:
    run.database.lookout.saw(Sight.EVERYTHING)
    if statement.what == "warnings":
        rows = tuple((_LEVELS[one.severity], one.code, one.message) for one in run.connection.conditions)
        return Result(columns=("Level", "Code", "Message"), types=("text", "int8", "text"), rows=rows)
    if statement.variable:
        row = statement.variable.name, shown_variable(run, statement.variable)
        return Result(columns=("Variable_name", "Value"), types=("text", "text"), rows=(row,))
    if statement.what != "processlist":
        raise not_modelled(f"MySQL's SHOW {statement.what.upper()} statement", statement.position)
    [query] = parse(_PROCESS_LIST)
    assert isinstance(query, Query)
    run.warn(ER.WARN_DEPRECATED_SYNTAX("INFORMATION_SCHEMA.PROCESSLIST", "performance_schema.processlist"))
    run.activity.stage = "init"
    return (yield from select(run, query))
