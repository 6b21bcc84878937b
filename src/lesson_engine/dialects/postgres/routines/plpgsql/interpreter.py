"""Running PL/pgSQL: blocks, branches, loops and returns.

A block with an EXCEPTION clause is a subtransaction, as if it began with SAVEPOINT. So when it catches an error,
the rows that it wrote are undone and the locks that it took are free. Variables keep their values.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Literal, NamedTuple

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.locks.waits import Fatal
from lesson_engine.dialects.postgres.routines.declared import TRIGGER, is_row
from lesson_engine.dialects.postgres.routines.embedded import Embedded
from lesson_engine.dialects.postgres.routines.inner import STEP_WORK, Activation
from lesson_engine.dialects.postgres.routines.plpgsql import messages
from lesson_engine.dialects.postgres.routines.plpgsql import syntax as s
from lesson_engine.dialects.postgres.routines.plpgsql.conditions import catches
from lesson_engine.dialects.postgres.routines.plpgsql.loops import rounds_of
from lesson_engine.dialects.postgres.routines.plpgsql.parser import parse
from lesson_engine.dialects.postgres.routines.plpgsql.simple import Outline
from lesson_engine.dialects.postgres.routines.plpgsql.statements import Statements
from lesson_engine.dialects.postgres.routines.values import converted, require_shape, settled
from lesson_engine.dialects.postgres.session import report_failure
from lesson_engine.dialects.postgres.storage.routines import Routine
from lesson_engine.dialects.postgres.system.functions import VOID as VOID_VALUE
from lesson_engine.executor.plan import Row, keep
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.types import BOOL, TEXT, VOID, Type

DO_BLOCK = Outline("inline_code_block", (), "void")


class Jump(NamedTuple):
    kind: Literal["return", "exit", "continue"]
    label: str = ""


def outline_of(routine: Routine) -> Outline:
    names = tuple(one.name for one in routine.parameters)
    if routine.kind == "procedure":
        return Outline(routine.name, names, "nothing")
    if any(one.is_output for one in routine.parameters):
        return Outline(routine.name, names, "outputs", routine.returns_set)
    if routine.returns.name.name == TRIGGER.name:
        return Outline(routine.name, names, "trigger")
    return Outline(
        routine.name, names, "void" if routine.returns.name.name == VOID.name else "value", routine.returns_set
    )


def run_routine(
    activation: Activation, routine: Routine, types: Sequence[Type], values: Sequence[Value], result: Type
) -> Iterator[Wait | Row]:
    """Each row has one value, which may be a composite. A set is made whole before its first row is given."""
    outline = outline_of(routine)
    frame = Interpreter(activation, parse(routine.body, outline)[0], types, values, result)
    frame.outputs = [at for at, one in enumerate(routine.parameters) if one.is_output]
    frame.is_trigger = outline.returns == "trigger"
    returned = yield from frame.block(frame.program.block)
    if routine.returns_set:
        yield from frame.results
    elif outline.returns not in ("value", "trigger"):
        yield (frame.output_value() if frame.outputs else VOID_VALUE,)
    elif returned is None:
        what = "trigger procedure" if frame.is_trigger else "function"
        raise SqlError("2F005", f"control reached end of {what} without RETURN")
    else:
        yield frame.results[-1]


def run_block(activation: Activation, body: str) -> Task[None]:
    frame = Interpreter(activation, parse(body, DO_BLOCK)[0], (), (), VOID)
    yield from frame.block(frame.program.block)


class Interpreter(Statements):
    """Each step gives None to go on to the next, or the jump that leaves the steps around it."""

    def __init__(
        self, activation: Activation, program: s.Program, types: Sequence[Type], values: Sequence[Value], result: Type
    ) -> None:
        super().__init__(activation, program, types, values)
        self.result = result
        self.results: list[Row] = []
        self.outputs: list[int] = []
        self.is_trigger = False
        self.caught: SqlError | None = None

    def steps(self, steps: s.Steps) -> Task[Jump | None]:
        for step in steps:
            self.activation.line, self.activation.doing = step.line, s.doing(step)
            if jump := (yield from self.step(step)):
                return jump
        return None

    def step(self, step: s.Step) -> Task[Jump | None]:
        match step:
            case s.Assign(target, value):
                yield from self.assign(target, *(yield from self.evaluate(value)))
            case s.Run():
                yield from self.run_sql(step)
            case s.Choose():
                return (yield from self.steps((yield from self.branch(step))))
            case s.Block():
                return (yield from self.block(step))
            case s.Loop():
                return (yield from self.loop(step))
            case s.Exit(label, condition, continues):
                if condition is None or (yield from self.value_as(condition, BOOL)):
                    return Jump("continue" if continues else "exit", label)
            case s.Return(returned):
                if returned is not None:
                    self.results.append(((yield from self.result_of(returned)),))
                return Jump("return")
            case s.ReturnNext(returned):
                keep(self.results, ((yield from self.result_of(returned)) if returned else self.output_value(),))
            case s.ReturnQuery(source):
                yield from self.return_query(source)
            case s.Raise():
                yield from messages.run_raise(self, step, self.caught)
            case s.Assert():
                yield from messages.run_assert(self, step)
            case s.Diagnostics():
                yield from messages.run_diagnostics(self, step, self.caught)
            case s.CallProcedure():
                yield from self.call(step)
            case s.EndTransaction():
                yield from self.end_transaction(step)
            case s.Open():
                yield from self.open(step)
            case s.Fetch():
                yield from self.fetch(step)
            case s.Close(cursor):
                self.cursor(cursor).close()
        return None

    def branch(self, step: s.Choose) -> Task[s.Steps]:
        if step.subject is not None:
            yield from self.step(step.subject)
        for condition, steps in step.branches:
            if (yield from self.value_as(condition, BOOL)):
                return steps
        if step.otherwise is None:
            raise SqlError("20000", "case not found", hint="CASE statement is missing ELSE part.")
        return step.otherwise

    def block(self, block: s.Block) -> Task[Jump | None]:
        for number in block.variables:
            yield from self.declare(number)
        jump = yield from self.guarded(block) if block.handlers else self.steps(block.body)
        return None if block.label and jump == Jump("exit", block.label) else jump

    # --8<-- [start:exception-block]
    def guarded(self, block: s.Block) -> Task[Jump | None]:
        backend, depth = self.backend, len(self.backend.current.levels)
        lifecycle.push_level(backend, lifecycle.EXCEPTION_BLOCK)
        try:
            jump = yield from self.steps(block.body)
        except Fatal:
            raise
        except SqlError as error:
            backend.stack.locate(error)
            lifecycle.undo(backend, depth, "error")
            lifecycle.release_levels(backend, depth)
            for handler in block.handlers:
                if any(catches(condition, error.code) for condition in handler.conditions):
                    return (yield from self.handle(block, handler, error))
            raise
        lifecycle.release_levels(backend, depth)
        return jump

    # --8<-- [end:exception-block]

    def handle(self, block: s.Block, handler: s.Handler, error: SqlError) -> Task[Jump | None]:
        report_failure(self.backend, error)
        self.put(block.sqlstate, error.code, TEXT)
        self.put(block.sqlstate + 1, error.message, TEXT)
        outer, self.caught = self.caught, error
        try:
            return (yield from self.steps(handler.body))
        finally:
            self.caught = outer

    def loop(self, loop: s.Loop) -> Task[Jump | None]:
        count, leaving = 0, None
        with closing(rounds_of(self, loop)) as rounds:
            for wait in rounds:
                if wait is not None:
                    yield wait
                    continue
                count += 1
                self.backend.spend(STEP_WORK // 4)
                jump = yield from self.steps(loop.body)
                self.activation.line, self.activation.doing = loop.line, None
                is_ours = jump is not None and jump.kind != "return" and jump.label in ("", loop.label)
                if jump is not None and not (is_ours and jump.kind == "continue"):
                    leaving = None if is_ours else jump
                    break
        if type(loop) not in (s.Loop, s.While):
            self.set_found(count > 0)
        return leaving

    def output_value(self) -> Value:
        values = tuple(self.values[number] for number in self.outputs)
        return values if len(values) > 1 or self.activation.caller.kind == "procedure" else values[0]

    def result_of(self, piece: Embedded) -> Task[Value]:
        value, type = yield from self.evaluate(piece)
        if not is_row(self.result):
            return (yield from converted(self.backend, value, type, self.result))
        if value is not None and not is_row(type):
            raise SqlError("42804", "cannot return non-composite value from function returning composite type")
        if value is not None and self.is_trigger:
            require_shape(
                type.fields,
                self.result.fields,
                "returned row structure does not match the structure of the triggering table",
            )
        elif value is not None:
            require_shape(type.fields, self.result.fields, "returned record type does not match expected record type")
        return value

    def return_query(self, source: s.Source) -> Task[None]:
        answer = yield from self.answer(source)
        if answer.columns is None:
            raise SqlError("42601", "query does not return tuples")
        is_composite = is_row(self.result)
        name = self.program.variables[self.outputs[0]].name if self.outputs else ""
        wanted = self.result.fields if is_composite else ((name, self.result),)
        require_shape(settled(answer.columns), wanted, "structure of query does not match function result type")
        for row in answer.rows:
            keep(self.results, (row,) if is_composite else row)
        self.set_found(bool(answer.rows))
