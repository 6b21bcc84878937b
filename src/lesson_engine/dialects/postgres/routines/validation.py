"""What CREATE FUNCTION finds wrong with a body, unless check_function_bodies is off.

Whatever the model lacks is passed over here, so that the routine loads. It is refused if a call ever reaches it.
"""

from contextlib import suppress

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.planning.access import Access, access_of
from lesson_engine.dialects.postgres.routines import calls, sql_functions
from lesson_engine.dialects.postgres.routines.bindings import Bindings
from lesson_engine.dialects.postgres.routines.declared import is_polymorphic, resolved
from lesson_engine.dialects.postgres.routines.inner import Activation
from lesson_engine.dialects.postgres.routines.plpgsql.interpreter import outline_of
from lesson_engine.dialects.postgres.routines.plpgsql.parser import parse
from lesson_engine.dialects.postgres.routines.plpgsql.simple import Outline
from lesson_engine.dialects.postgres.routines.plpgsql.variables import declared_type
from lesson_engine.dialects.postgres.session import TAGS
from lesson_engine.dialects.postgres.statements import queries
from lesson_engine.dialects.postgres.storage.routines import Routine
from lesson_engine.model.events import Caller
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import NotModelled, SqlError
from lesson_engine.sql.syntax.queries import Query
from lesson_engine.sql.types import RECORD, VOID, Type, record_of


def check_body(backend: Backend, routine: Routine) -> Task[None]:
    backend.spend(len(routine.body) // 32)
    with suppress(NotModelled), calls.inside(Activation(backend, Caller("function", routine.name)), routine):
        access = access_of(backend)
        types = [resolved(access, one.type) for one in routine.parameters]
        if routine.language == "sql":
            yield from _check_sql(backend, routine, types, resolved(access, routine.returns))
        else:
            check_plpgsql(access, routine.body, outline_of(routine), types)


def check_plpgsql(access: Access, body: str, outline: Outline, types: list[Type]) -> None:
    """Its syntax and the types of its variables, but none of the tables that its statements name."""
    if outline.returns == "trigger" and outline.parameters:
        hint = "The arguments of the trigger can be accessed through TG_NARGS and TG_ARGV instead."
        raise SqlError("42P13", "trigger functions cannot have declared arguments", hint=hint)
    program, pieces = parse(body, outline)
    for variable in program.variables[len(types) :]:
        types = [*types, RECORD]
        with suppress(NotModelled):
            types[-1] = declared_type(access, variable, types)
    for piece in pieces:
        with suppress(NotModelled):
            piece.statement  # noqa: B018 (reading it parses it)


def _check_sql(backend: Backend, routine: Routine, types: list[Type], result: Type) -> Task[None]:
    """Every statement is analysed, and so locks its tables until the transaction ends."""
    pieces, columns = sql_functions.pieces_of(routine), None
    if result.name == "trigger":
        raise SqlError("42P13", "SQL functions cannot return type trigger")
    if any(map(is_polymorphic, types)):
        return
    pairs = list(zip(routine.parameters, types, strict=True))
    inputs = [type for one, type in pairs if one.is_input]
    for piece in pieces:
        columns = None
        if type(piece.statement) in TAGS:
            with backend.stack.push() as running:
                running.bindings = Bindings(piece, inputs, (), {})
                plan = (yield from queries.plan_statement(backend, piece.statement, to_run=False)).plan
            columns = plan.columns if plan.columns or isinstance(piece.statement, Query) else None
    if result == RECORD:
        result = record_of(tuple((one.name, type) for one, type in pairs if one.is_output))
    if result != VOID:
        sql_functions.check_result(columns, result)
