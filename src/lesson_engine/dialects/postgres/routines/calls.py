"""Calling a routine: from a call in an expression, a CALL or a trigger, to its body in the language that it has."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial

from lesson_engine import limits
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.planning.access import Access, access_of
from lesson_engine.dialects.postgres.routines import sql_functions
from lesson_engine.dialects.postgres.routines.declared import TRIGGER, shown_routine
from lesson_engine.dialects.postgres.routines.inlining import Inlining
from lesson_engine.dialects.postgres.routines.inner import Activation
from lesson_engine.dialects.postgres.routines.overloads import Chosen, choose
from lesson_engine.dialects.postgres.snapshots import first_snapshot
from lesson_engine.dialects.postgres.statements import queries
from lesson_engine.dialects.postgres.storage.routines import Routine
from lesson_engine.dialects.postgres.system.configuration import change_setting
from lesson_engine.executor.plan import Invocation, Row, gather
from lesson_engine.executor.scope import Scope
from lesson_engine.model.events import Caller
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, Frame, Task, Value, effect, evaluate_all
from lesson_engine.sql.errors import Refusal, SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Call, Expression, ProcedureChoice
from lesson_engine.sql.syntax.queries import Output, Query, Select
from lesson_engine.sql.syntax.routines import CallProcedure
from lesson_engine.sql.types import RECORD, VOID, Type

_CHOICE = Type("procedure call", "procedure call", "P")


def bind(node: Expression, scope: Scope, access: Access) -> Bound:
    call = node.call if isinstance(node, ProcedureChoice) else node
    assert isinstance(call, Call)
    given = [scope.bind(argument) for argument in (*call.arguments, *(argument for _, argument in call.named))]
    chosen = choose(call, given, access, "function" if call is node else "procedure")
    if chosen is None:
        return scope.server_function(call, given) or scope.semantics.function(call.name, given)
    if call is not node:
        runs = [argument.run for argument in chosen.arguments]
        return Bound(_CHOICE, lambda frame: (chosen, [run(frame) for run in runs]), has_effects=True)
    if call.star or call.distinct or call.order_by or call.filter:
        raise not_modelled(f"{call.name}() as an aggregate", call.position)
    scope.planner.costs[call.name] = chosen.routine.cost
    if chosen.routine.language != "sql":
        return _invocation(chosen)
    inlining = Inlining(call, given, chosen, scope, access)
    scope.planner.expansions[id(call)] = call, inlining.expression
    if body := inlining.analysed():
        scope.planner.analysed.append(body)
    return replace(_invocation(chosen), inlined=inlining.plan)


def _invocation(chosen: Chosen) -> Invocation:
    routine = chosen.routine

    def rows(frame: Frame, result: Type) -> Iterator[Wait | Row]:
        yield from _results(frame, chosen, (yield from evaluate_all(chosen.arguments, frame)), result)

    def value(frame: Frame, values: Sequence[Value]) -> Task[Value]:
        found = yield from gather(_results(frame, chosen, values, chosen.result))
        return found[0][0]

    def start(frame: Frame) -> Task[Value]:
        return value(frame, [argument.run(frame) for argument in chosen.arguments])

    if routine.volatility == "immutable":  # An index may need it, and nothing there can wait.
        bound = Bound(
            chosen.result,
            lambda frame: _at_once(start(frame), routine),
            any(one.has_effects for one in chosen.arguments),
        )
    else:
        bound = effect(chosen.result, start)
    column = next((one.name for one in routine.parameters if one.is_output), "")
    return Invocation(bound.type, bound.run, bound.has_effects, rows=rows, is_set=routine.returns_set, column=column)


def _at_once(task: Task[Value], routine: Routine) -> Value:
    try:
        while next(task).kind == "pause":
            pass
    except StopIteration as end:
        return end.value
    raise not_modelled(f"a wait inside {routine.name}(), which is declared IMMUTABLE")


def _results(frame: Frame, chosen: Chosen, values: Sequence[Value], result: Type) -> Iterator[Wait | Row]:
    """Exactly one, unless the function returns a set."""
    backend, routine = frame.context, chosen.routine
    assert isinstance(backend, Backend)
    if result == TRIGGER:
        raise SqlError("0A000", "trigger functions can only be called as triggers")
    if result == RECORD:
        raise not_modelled(f"{routine.name}(), which returns record, anywhere but in FROM with a list of columns")
    if routine.strict and any(
        value is None and one.is_input for value, one in zip(values, routine.parameters, strict=True)
    ):
        yield from [] if routine.returns_set else [(None,)]
        return
    activation = Activation(backend, Caller("function", routine.name), volatile=routine.volatility == "volatile")
    yield from _body(activation, chosen, values, result)


def _body(activation: Activation, chosen: Chosen, values: Sequence[Value], result: Type) -> Iterator[Wait | Row]:
    from lesson_engine.dialects.postgres.routines.plpgsql import interpreter

    routine, is_empty = chosen.routine, True
    run = sql_functions.run if routine.language == "sql" else interpreter.run_routine
    rows = run(activation, routine, chosen.types, values, result)
    while True:
        with inside(activation, routine):
            while isinstance(row := next(rows, None), Wait):
                yield row
        if row is None:
            break
        is_empty = False
        yield row
    if is_empty and not routine.returns_set:
        yield (None,)


@contextmanager
def inside(activation: Activation, routine: Routine | None) -> Iterator[None]:
    """While a body runs, its SET clauses hold, and no error or refusal points into the text of the outer statement."""
    backend = activation.backend
    if routine and routine.opaque:
        raise routine.opaque.refusal()
    if len(backend.stack.callers()) >= limits.CALL_DEPTH:
        raise Refusal(f"Routines call each other more than {limits.CALL_DEPTH} deep, which is the model's limit.")
    settings, lasting = backend.settings, backend.lasting_settings
    own = dict(routine.settings) if routine else {}
    try:
        for name, text in own.items():
            change_setting(backend, name, text, local=True)
        with backend.stack.push() as running:
            running.caller, running.context = activation.caller, partial(_context, activation, routine)
            yield
    except SqlError as error:
        error.position = None
        raise
    except Refusal as refusal:
        if refusal.inside is None:
            place = f"{routine.name}()" if routine else "the DO block"
            line = refusal.line or activation.line
            refusal.inside = f"line {line} of {place}" if line else place
            refusal.message = f"{refusal.message.removesuffix('.')} (in {refusal.inside})."
        refusal.position = refusal.line = None
        raise
    kept = {name for name in own if backend.lasting_settings.get(name, "") != lasting.get(name, "")}
    if restored := {name: settings.get(name, "") for name in own.keys() - kept}:
        backend.settings = {**backend.settings, **restored}


def _context(activation: Activation, routine: Routine | None) -> str | None:
    if activation.doing is None:
        return None
    name = shown_routine(access_of(activation.backend), routine) if routine else "inline_code_block"
    return f"PL/pgSQL function {name} line {activation.line} at {activation.doing}"


@lru_cache(maxsize=1024)
def _choosing(statement: CallProcedure, identity: int) -> Query:
    return Query(Select((Output(ProcedureChoice(statement.call)),)))


def choose_procedure(backend: Backend, statement: CallProcedure) -> Task[tuple[Chosen, Sequence[Value]]]:
    """The procedure, and the values of its arguments."""
    yield from first_snapshot(backend)
    query = _choosing(statement, id(statement))
    planned = yield from queries.plan_statement(backend, query)
    [[(chosen, values)]] = yield from gather(planned.plan.rows(queries.start(backend, query, planned)))
    return chosen, values


def call_procedure(backend: Backend, chosen: Chosen, values: Sequence[Value], *, atomic: bool) -> Task[Row]:
    """Gives the values of its OUT parameters."""
    routine = chosen.routine
    atomic = atomic or routine.security_definer or bool(routine.settings)
    activation = Activation(backend, Caller("procedure", routine.name), atomic=atomic)
    [(outputs,)] = yield from gather(_body(activation, chosen, values, chosen.result if chosen.outputs else VOID))
    return outputs if chosen.outputs else ()
