"""Calling a procedure or a function, and firing a trigger."""

from collections.abc import Sequence

from lesson_engine.dialects.innodb.execution import Activation, Execution
from lesson_engine.dialects.innodb.locks.metadata import SR
from lesson_engine.dialects.innodb.locks.waits import lock_table_name
from lesson_engine.dialects.innodb.routines.interpreter import Interpreter, Returned
from lesson_engine.dialects.innodb.routines.syntax import Program
from lesson_engine.dialects.innodb.sql.assignment import Place
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import Assignable, CallProcedure, Local, TriggerField, Variable
from lesson_engine.dialects.innodb.statements import dispatch, queries
from lesson_engine.dialects.innodb.storage.catalog import Row
from lesson_engine.dialects.innodb.system.variables import assign
from lesson_engine.model.server import Result
from lesson_engine.sql.bound import Bound, Frame, Task, Value, effect, evaluate_all
from lesson_engine.sql.errors import Refusal
from lesson_engine.sql.types import Type

DEEPEST_CALL = 16
"""The server's own limit is the size of its stack, which has room for a few more."""


def _started(run: Execution, program: Program, arguments: Sequence[tuple[Type, Value]]) -> Interpreter:
    callers, activation = [], run.activation
    while activation is not None:
        callers.append(activation.program)
        activation = activation.caller.activation
    limit = run.connection.settings.max_sp_recursion_depth if program.kind == "procedure" else 0
    if callers.count(program) > limit:
        raise ER.SP_RECURSION_LIMIT(limit, program.name) if program.kind == "procedure" else ER.SP_NO_RECURSION()
    if len(callers) >= DEEPEST_CALL:
        raise Refusal(f"Stored programs call each other more than {DEEPEST_CALL} deep, which is the model's limit.")
    activation = Activation(program, run, [None] * len(program.types))
    inside = Execution(run.database, run.connection, activation)
    for parameter, (type, value) in zip(program.parameters, arguments, strict=True):
        assign(inside, parameter.variable, type, None if parameter.mode == "out" else value)
    return Interpreter(activation)


def _require_arguments(program: Program, count: int) -> None:
    if count != len(program.parameters):
        name = f"{program.database}.{program.name}"
        raise ER.SP_WRONG_NO_OF_ARGS(program.kind.upper(), name, len(program.parameters), count)


def _as_a_part(interpreter: Interpreter) -> Task[None]:
    """What a trigger or a function inserts or counts does not show in LAST_INSERT_ID or ROW_COUNT afterwards."""
    connection = interpreter.caller.connection
    before = connection.last_insert_id, connection.row_count
    try:
        yield from interpreter.run(interpreter.program.body)
    finally:
        connection.last_insert_id, connection.row_count = before


def fire(run: Execution, trigger: Program, old: Row | None, new: list[Value] | None) -> Task[None]:
    interpreter = _started(run, trigger, ())
    interpreter.activation.rows = {"OLD": list(old or ()), "NEW": new or []}
    yield from _as_a_part(interpreter)


def bind_function(run: Execution, function: Program, arguments: Sequence[Bound]) -> Bound:
    def call(frame: Frame) -> Task[Value]:
        values = yield from evaluate_all(arguments, frame)
        interpreter = _started(run, function, [(one.type, value) for one, value in zip(arguments, values, strict=True)])
        try:
            yield from _as_a_part(interpreter)
        except Returned as returned:
            inside = Execution(run.database, run.connection, interpreter.activation)
            inside.begin_writing()
            place = Place(inside, returns, function.name)
            return None if returned.value is None else place.stored(returned.value, returned.type)
        raise ER.SP_NORETURNEND(function.name)

    _require_arguments(function, len(arguments))
    assert function.returns is not None
    returns = function.returns
    return effect(returns, call)


def _called(run: Execution, statement: CallProcedure) -> Task[tuple[Program, list[tuple[Type, Value]]]]:
    database, name = run.database_of(statement.name), statement.name.name
    yield from lock_table_name(run, f"procedure {name.lower()}", SR)
    if (procedure := run.database.dictionary.programs.get(("procedure", database, name.lower()))) is None:
        raise ER.SP_DOES_NOT_EXIST("PROCEDURE", f"{database}.{name}")
    _require_arguments(procedure, len(statement.arguments))
    for number, (parameter, node) in enumerate(zip(procedure.parameters, statement.arguments, strict=True), 1):
        is_variable = isinstance(node, Local | TriggerField) or (isinstance(node, Variable) and not node.system)
        if parameter.mode != "in" and not is_variable:
            raise ER.SP_NOT_VAR_ARG(number, f"{database}.{procedure.name}")
    return procedure, (yield from queries.compute(run, statement.arguments))


def call_procedure(run: Execution, statement: CallProcedure) -> Task[Result]:
    """Its first result set if it has one, or else the row count of its last statement."""
    procedure, arguments = yield from dispatch.as_one_statement(run, _called(run, statement))
    interpreter = _started(run, procedure, arguments)
    yield from interpreter.run(procedure.body)
    run.conditions += interpreter.conditions
    for parameter, node in zip(procedure.parameters, statement.arguments, strict=True):
        if parameter.mode != "in" and isinstance(node, Assignable):
            slot = parameter.variable.slot
            assign(run, node, procedure.types[slot], interpreter.activation.values[slot])
    return interpreter.results[0] if interpreter.results else Result(rowcount=max(run.connection.row_count, 0))
