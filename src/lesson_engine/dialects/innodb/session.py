"""One connection: which code runs each statement, and what becomes of the transaction after it."""

from collections.abc import Generator
from dataclasses import replace

from lesson_engine.dialects.innodb.database import Connection, Database
from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql import syntax
from lesson_engine.dialects.innodb.sql.errors import ER, message, reworded
from lesson_engine.dialects.innodb.sql.parser import parse
from lesson_engine.dialects.innodb.statements import control, opening, queries
from lesson_engine.dialects.innodb.statements.ddl import tables as ddl
from lesson_engine.dialects.innodb.statements.insert import insert
from lesson_engine.dialects.innodb.statements.update import change
from lesson_engine.model.server import Result, Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import Refusal, SqlError, not_modelled
from lesson_engine.sql.syntax import control as steering
from lesson_engine.sql.syntax.definitions import Drop, Truncate
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.queries import Query

_DEFINITIONS = (syntax.DefineTable, Drop, Truncate)


class Session:
    def __init__(self, database: Database, connection: Connection) -> None:
        self.name = connection.name
        self._database, self._connection = database, connection

    def in_transaction(self) -> bool:
        return self._connection.transaction is not None and self._connection.in_block

    def execute(self, text: str, step: int) -> Generator[Wait, None, list[Result]]:
        self._connection.step = step
        try:
            statements = parse(text)
        except SqlError as error:
            self._connection.row_count = -1
            return [_failure(error)]
        results: list[Result] = []
        for statement in statements:
            results.append((yield from self._run(statement)))
            if results[-1].error:
                break
        return results

    def _run(self, statement: Statement) -> Task[Result]:
        connection, run = self._connection, Execution(self._database, self._connection)
        mark = len(connection.transaction.undo) if connection.transaction else 0
        try:
            answer = yield from _perform(run, statement)
            result = answer if isinstance(answer, Result) else Result(rowcount=answer or 0)
            result = replace(result, notices=tuple(run.notices))
        except SqlError as error:
            result = _failure(error)
            if ER.LOCK_DEADLOCK.matches(error):
                control.end(run, "error")
            elif connection.transaction is not None:
                run.roll_back(mark)
        if not connection.in_block or isinstance(statement, _DEFINITIONS):
            control.end(run, "error" if result.error else "commit")
        elif (transaction := connection.transaction) is not None:
            transaction.checking = False
            transaction.read_view = transaction.read_view if transaction.locks_gaps else None
        connection.row_count = -1 if result.rowcount is None else result.rowcount
        self._database.run_background(connection)
        return result


def _failure(error: SqlError) -> Result:
    if isinstance(answer := reworded(error), Refusal):
        raise answer
    return Result(error=message(answer, "ERROR"))


def _perform(run: Execution, statement: Statement) -> Task[Result | int | None]:
    """A result set, or the number of rows affected."""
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
        case syntax.DefineTable() | Drop() | Truncate():
            return (yield from _define(run, statement))
        case _:
            _steer(run, statement)
    return None


def _define(run: Execution, statement: syntax.DefineTable | Drop | Truncate) -> Task[int]:
    """DDL commits the open transaction first, and cannot be rolled back."""
    if run.connection.locked_tables:
        raise not_modelled("DDL under LOCK TABLES")
    control.end(run, "commit")
    if run.transaction.read_only:
        raise ER.CANT_EXECUTE_IN_READ_ONLY_TRANSACTION()
    if isinstance(statement, Drop):
        return ddl.drop(run, statement)
    if isinstance(statement, Truncate):
        return ddl.truncate(run, statement)
    return (ddl.create if statement.create else ddl.alter)(run, statement)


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
