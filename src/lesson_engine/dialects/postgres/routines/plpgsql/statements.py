"""The steps of PL/pgSQL that run SQL or work a cursor."""

from collections.abc import Sequence

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.routines import calls, cursors
from lesson_engine.dialects.postgres.routines.embedded import Embedded, Namespace, parts_of
from lesson_engine.dialects.postgres.routines.inner import Activation, Answer, Inner
from lesson_engine.dialects.postgres.routines.overloads import Chosen
from lesson_engine.dialects.postgres.routines.plpgsql import syntax as s
from lesson_engine.dialects.postgres.routines.plpgsql.variables import Variables
from lesson_engine.dialects.postgres.routines.sql_functions import TRANSACTION_COMMANDS
from lesson_engine.dialects.postgres.session import TAGS, run_statement
from lesson_engine.dialects.postgres.statements import control
from lesson_engine.model.server import COMMIT_PAUSE
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Parameter
from lesson_engine.sql.syntax.queries import Query
from lesson_engine.sql.syntax.routines import CallProcedure
from lesson_engine.sql.types import INT4, Type

_NO_ANSWER = Answer(None, (), 0)


class Statements(Variables):
    """`row_count` is what GET DIAGNOSTICS reads."""

    def __init__(
        self, activation: Activation, program: s.Program, types: Sequence[Type], values: Sequence[Value]
    ) -> None:
        super().__init__(activation, program, types, values)
        self.row_count = 0

    def set_found(self, found: bool) -> None:
        self.values[self.program.found] = found

    def answer(self, source: s.Source, most: int | None = None) -> Task[Answer]:
        answer = _NO_ANSWER
        for inner in (yield from self.statements(source)):
            if isinstance(inner.statement, TRANSACTION_COMMANDS):
                if isinstance(source, s.Dynamic):
                    raise SqlError("0A000", "EXECUTE of transaction commands is not implemented")
                raise SqlError("0A000", "unsupported transaction command in PL/pgSQL")
            answer = yield from self.activation.run(inner, most)
        self.row_count = answer.processed
        return answer

    def run_sql(self, step: s.Run) -> Task[None]:
        """SELECT INTO stops at its first row, and so locks no other. STRICT reads on, to see if there is a second."""
        written = step.source.statement if isinstance(step.source, Embedded) else None
        only_one = step.strict or (written is not None and not isinstance(written, Query))
        answer = yield from self.answer(step.source, 1 + only_one if step.into and written else None)
        if written is not None and (answer.columns is not None or type(written) in TAGS):
            self.set_found(answer.processed > 0)
        if not step.into:
            if answer.columns is not None and written is not None and not step.discards:
                hint = "If you want to discard the results of a SELECT, use PERFORM instead."
                raise SqlError(
                    "42601",
                    "query has no destination for result data",
                    hint=hint if isinstance(written, Query) else None,
                )
            return
        if answer.columns is None:
            raise SqlError("42601", "INTO used with a command that cannot return data")
        if step.strict and not answer.rows:
            raise SqlError("P0002", "query returned no rows")
        if only_one and len(answer.rows) > 1:
            hint = "Make sure the query returns a single row, or use LIMIT 1."
            raise SqlError("P0003", "query returned more than one row", hint=hint if written else None)
        yield from self.assign_row(step.into, answer.rows[0] if answer.rows else None, answer.columns)

    def call(self, step: s.CallProcedure) -> Task[None]:
        """CALL or DO. What it calls may commit if this routine may."""
        inner, backend = self.inner(step.statement), self.backend
        statement, atomic = inner.statement, self.activation.atomic or len(backend.current.levels) > 1
        if self.activation.borrowed is not None:
            command = "CALL" if isinstance(statement, CallProcedure) else "DO"
            raise SqlError("0A000", f"{command} is not allowed in a non-volatile function")

        def work() -> Task[None]:
            if not isinstance(statement, CallProcedure):
                yield from run_statement(backend, statement, batched=atomic)
                return
            chosen, values = yield from calls.choose_procedure(backend, statement)
            targets = _output_targets(statement.call, chosen, step.statement.namespace)
            outputs = yield from calls.call_procedure(backend, chosen, values, atomic=atomic)
            for target, value, (_, type) in zip(targets, outputs, chosen.outputs, strict=True):
                yield from self.assign(target, value, type)

        yield from self.activation.as_inner(inner, work, lambda _: 0)

    def end_transaction(self, step: s.EndTransaction) -> Task[None]:
        backend, transaction = self.backend, self.backend.current
        if self.activation.atomic:
            raise SqlError("2D000", "invalid transaction termination")
        if len(transaction.levels) > 1:
            raise SqlError(
                "2D000", f"cannot {'commit' if step.commit else 'roll back'} while a subtransaction is active"
            )
        yield from cursors.hold_loops(backend)
        if backend.pauses:
            yield COMMIT_PAUSE
        deadline = backend.activity.statement_deadline  # One statement_timeout covers the whole call.
        if step.commit:
            yield from control.commit(backend)
        else:
            lifecycle.undo(backend, 0, "rollback")
        lifecycle.begin(backend)
        backend.activity.statement_deadline, fresh = deadline, backend.current
        fresh.started = backend.database.now
        if step.chain:
            fresh.isolation, fresh.read_only, fresh.deferrable = (
                transaction.isolation,
                transaction.read_only,
                transaction.deferrable,
            )

    # Cursors.

    def open_query(
        self, source: s.Source, name: str | None = None, scroll: bool | None = False, *, ahead: int = 0
    ) -> Task[tuple[cursors.Cursor, Inner]]:
        statements = yield from self.statements(source)
        if len(statements) != 1 or type(statements[0].statement) not in TAGS:
            raise not_modelled("a cursor or a loop over anything but one query")
        inner = statements[0]
        cursor = yield from self.activation.open(inner, name, scroll, ahead)
        if not cursor.columns and not isinstance(inner.statement, Query):
            raise SqlError("42P11", f"cannot open {type(inner.statement).__name__.upper()} query as cursor")
        return cursor, inner

    def open(self, step: s.Open) -> Task[tuple[cursors.Cursor, Inner]]:
        variable, name = self.program.variables[step.cursor], self.values[step.cursor]
        if name in self.backend.stack.cursors:
            raise SqlError("42P03", f'cursor "{name}" already in use')
        for argument in step.arguments:
            yield from self.declare(argument.target.variable)
            yield from self.assign(argument.target, *(yield from self.evaluate(argument.value)))
        source = step.source or variable.query
        assert source is not None
        cursor, inner = yield from self.open_query(source, name, step.scroll if step.source else variable.scroll)
        self.values[step.cursor] = cursor.name
        return cursor, inner

    def cursor(self, number: int) -> cursors.Cursor:
        if (name := self.values[number]) is None:
            raise SqlError("22004", f'cursor variable "{self.program.variables[number].name}" is null')
        return cursors.find(self.backend, name)

    def fetch(self, step: s.Fetch) -> Task[None]:
        cursor, count = self.cursor(step.cursor), step.count
        if isinstance(count, Embedded) and (count := (yield from self.value_as(count, INT4))) is None:
            raise SqlError("22004", "relative or absolute cursor position is null")
        assert not isinstance(count, Embedded)
        shown = f"{'FETCH' if step.into else 'MOVE'} {self.program.variables[step.cursor].name}"
        rows = yield from self.activation.fetch(
            cursor, Inner(cursor.statement, None, step.line, shown), step.direction, count
        )
        if step.into:
            yield from self.assign_row(step.into, rows[0] if rows else None, cursor.columns)
        self.row_count = len(rows)
        self.set_found(bool(rows))


def _output_targets(call: Call, chosen: Chosen, namespace: Namespace) -> list[s.Target]:
    """The variables that a CALL gives for its procedure's OUT parameters."""
    given = dict(zip(chosen.places, (*call.arguments, *(node for _, node in call.named)), strict=True))
    targets = []
    for at, parameter in enumerate(chosen.routine.parameters):
        if not parameter.is_output:
            continue
        node = given.get(at)
        name = f"${node.number}" if isinstance(node, Parameter) else ""
        if not (found := namespace.candidates(parts_of(node) if isinstance(node, ColumnRef) else [name])):
            fault = "is an output parameter but corresponding argument is not writable"
            raise SqlError("42601", f'procedure parameter "{parameter.name}" {fault}')
        targets.append(s.Target(found[0][0], tuple(found[0][1])))
    return targets
