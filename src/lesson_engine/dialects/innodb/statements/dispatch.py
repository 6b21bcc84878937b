"""Which code runs each statement, and what becomes of the transaction after it."""

from typing import TypeVar

from lesson_engine.dialects.innodb.database import Condition
from lesson_engine.dialects.innodb.execution import SECOND, Execution
from lesson_engine.dialects.innodb.planning.names import SYSTEM_DATABASES
from lesson_engine.dialects.innodb.routines import entry
from lesson_engine.dialects.innodb.sql import syntax
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.faults import reworded, sqlstate
from lesson_engine.dialects.innodb.statements import control, diagnostics, opening, prepared, queries
from lesson_engine.dialects.innodb.statements.ddl.dispatch import define
from lesson_engine.dialects.innodb.statements.insert import insert
from lesson_engine.dialects.innodb.statements.update import change
from lesson_engine.model.searchable import Sight
from lesson_engine.model.server import COMMIT_PAUSE, Result
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import NotModelled, SqlError
from lesson_engine.sql.syntax import control as steering
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.queries import Query

T = TypeVar("T")


def execute(run: Execution, statement: Statement) -> Task[Result]:
    """Raises `MysqlError` once what the error undoes is undone."""
    try:
        if isinstance(statement, steering.Execute):
            statement = prepared.filled(run, statement)
        if isinstance(statement, syntax.CallProcedure):
            answer: Result | int | None = yield from entry.call_procedure(run, statement)
        else:
            answer = yield from as_one_statement(run, _perform(run, statement), syntax.commits(statement))
    except MysqlError as error:
        remember(run, error)
        raise
    result = answer if isinstance(answer, Result) else Result(rowcount=answer or 0)
    if not isinstance(statement, syntax.Show | syntax.GetDiagnostics):
        run.connection.conditions = tuple(run.conditions)
    run.connection.row_count = -1 if result.rowcount is None else result.rowcount
    return result


def remember(run: Execution, error: MysqlError) -> None:
    run.connection.conditions = (*run.conditions, Condition("ERROR", error.code, sqlstate(error), error.message))
    run.connection.row_count = -1


def as_one_statement(run: Execution, work: Task[T], commits: bool = False) -> Task[T]:
    """Work that succeeds or is undone as a whole. A trigger or a function leaves that to its caller."""
    transaction = run.connection.transaction
    mark = len(transaction.undo) if transaction else 0
    try:
        answer = yield from work
        is_autocommit = run.outer is None and run.connection.transaction and not run.connection.in_block
        if run.pauses and is_autocommit and not commits:
            if run.transaction.undo and not run.transaction.locks_gaps:
                run.database.lookout.saw_late_read()  # Its subqueries take no locks, and may run after its last one.
            yield from run.pause(COMMIT_PAUSE)
    except (SqlError, NotModelled) as problem:
        if run.outer is None:
            if isinstance(problem, SqlError) and ER.LOCK_DEADLOCK.matches(problem):
                control.end(run, "error")
            elif run.connection.transaction is not None:
                run.roll_back(mark if run.connection.transaction is transaction else 0)
            _conclude(run, "error", commits)
        raise reworded(problem) if isinstance(problem, SqlError) else problem from None
    if run.outer is None:
        _conclude(run, "commit", commits)
    return answer


def _conclude(run: Execution, how: control.Ending, commits: bool) -> None:
    connection = run.connection
    if commits or not connection.in_block:
        control.end(run, how)
    elif (transaction := connection.transaction) is not None:
        transaction.checking = False
        transaction.read_view = transaction.read_view if transaction.locks_gaps else None
    run.database.run_background(connection)


def _perform(run: Execution, statement: Statement) -> Task[Result | int | None]:
    """A result set, or the number of rows affected."""
    query = statement.query if isinstance(statement, syntax.SelectInto) else statement
    if isinstance(query, Query) and run.activation is None:
        limit = query.body.time_limit if isinstance(query.body, syntax.HintedSelect) else 0
        if limit := limit or run.connection.settings.max_execution_time:
            run.deadline = run.began_at + limit * SECOND // 1000
    match statement:
        case Query():
            return (yield from queries.select(run, statement))
        case syntax.Insert():
            return (yield from insert(run, statement))
        case syntax.Change():
            return (yield from change(run, statement))
        case syntax.SelectInto():
            return (yield from queries.select_into(run, statement))
        case syntax.Do(query):
            yield from queries.fetch(run, query, "S")
        case syntax.SetVariables():
            yield from control.set_variables(run, statement)
        case syntax.LockTables(tables):
            if tables or run.connection.locked_tables:
                control.end(run, "commit")
            opening.unlock_tables(run)
            yield from opening.lock_tables(run, statement)
        case syntax.Ddl():
            run.database.lookout.saw(Sight.ORDER)  # It may read whole tables, and does not note their rows.
            run.database.lookout.undivided.add("definition")
            return (yield from define(run, statement))
        case syntax.Kill():
            yield from control.kill(run, statement)
        case syntax.Prepare():
            yield from prepared.prepare(run, statement)
        case syntax.Show():
            return (yield from diagnostics.show(run, statement))
        case syntax.Signal():
            yield from diagnostics.signal(run, statement)
        case syntax.GetDiagnostics():
            yield from diagnostics.get(run, statement)
        case _:
            ends = (
                isinstance(statement, steering.Commit | steering.Rollback | steering.Begin) and run.connection.in_block
            )
            if ends and run.activation and run.pauses:
                yield from run.pause(COMMIT_PAUSE)
            _steer(run, statement)
    return None


def _steer(run: Execution, statement: Statement) -> None:
    match statement:
        case steering.Begin():
            control.begin(run, statement)
        case steering.Commit(chain) | steering.Rollback(chain):
            control.end(run, "commit" if isinstance(statement, steering.Commit) else "rollback", chain=chain)
            run.connection.next_modes = steering.TransactionModes()
        case steering.Savepoint(name):
            control.savepoint(run, name)
        case steering.Release(name):
            control.release(run, name)
        case steering.RollbackTo(name):
            control.roll_back_to(run, name)
        case steering.SetTransaction():
            control.set_transaction(run, statement)
        case steering.Deallocate(name):
            prepared.deallocate(run, name or "")
        case syntax.Use(database):
            if database not in run.database.dictionary.databases and database not in SYSTEM_DATABASES:
                raise ER.BAD_DB_ERROR(database)
            run.connection.database = database
