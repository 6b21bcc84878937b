"""The triggers that fire once for a statement, even if it writes no row."""

from collections.abc import Iterator, Sequence

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.routines.triggers.firing import Triggers
from lesson_engine.dialects.postgres.statements.constraints import checks
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage.catalog import Table, View
from lesson_engine.dialects.postgres.transaction import AfterQueue
from lesson_engine.executor.plan import QueryPlan, Row
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task, on_own_frame
from lesson_engine.sql.syntax.queries import Assignment, Delete, Insert, Merge, Update
from lesson_engine.sql.syntax.routines import Operation


def _what_it_may_do(statement: Insert | Update | Delete | Merge) -> tuple[list[Operation], Sequence[Assignment]]:
    match statement:
        case Insert(on_conflict=clause) if clause and clause.assignments:
            return ["INSERT", "UPDATE"], clause.assignments
        case Update(assignments=assignments):
            return ["UPDATE"], assignments
        case Merge(actions=actions):
            kinds, order = (
                {action.action.upper() for action in actions},
                list[Operation](["INSERT", "UPDATE", "DELETE"]),
            )
            return [kind for kind in order if kind in kinds], [one for action in actions for one in action.assignments]
    return ["INSERT" if isinstance(statement, Insert) else "DELETE"], ()


def with_statement_triggers(
    statement: Insert | Update | Delete | Merge, table: Table | View, plan: QueryPlan
) -> QueryPlan:
    operations, assignments = _what_it_may_do(statement)
    assigned = {column for one in assignments for column in one.columns}

    def rows(run: Execution) -> Iterator[Wait | Row]:
        triggers = Triggers(run.backend, table, assigned)
        for operation in operations:
            yield from triggers.before_statement(run.after, operation)
        yield from plan.rows(run)
        for operation in reversed(operations):
            yield from triggers.after_statement(run.after, operation)

    return QueryPlan(plan.columns, on_own_frame(rows))


def before_truncate(backend: Backend, tables: Sequence[Table]) -> Task[None]:
    for table in tables:
        yield from Triggers(backend, table).before_statement(AfterQueue(), "TRUNCATE")


def after_truncate(backend: Backend, tables: Sequence[Table]) -> Task[None]:
    queue = AfterQueue()
    for table in tables:
        yield from Triggers(backend, table).after_statement(queue, "TRUNCATE")
    yield from checks.fire(backend, queue)
