"""One connection, as a client sees it: text goes in, and results come out."""

from collections.abc import Generator
from dataclasses import replace

from lesson_engine.dialects.innodb.database import Activity, Connection, Database
from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.faults import reworded
from lesson_engine.dialects.innodb.sql.parser import read
from lesson_engine.dialects.innodb.statements import control, dispatch
from lesson_engine.model.server import Message, Result, Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import NotModelled, SqlError
from lesson_engine.sql.syntax.expressions import Statement


class Session:
    def __init__(self, database: Database, connection: Connection) -> None:
        self.name = connection.name
        self._database, self._connection = database, connection

    def in_transaction(self) -> bool:
        return self._connection.transaction is not None and self._connection.in_block

    def execute(self, text: str, step: int) -> Generator[Wait, None, list[Result]]:
        database, connection = self._database, self._connection
        if connection.killed:
            return [_failure(ER.SERVER_LOST())]
        connection.step, connection.since = step, database.now
        connection.last_query = text.rstrip().removesuffix(";")
        connection.activity = Activity(connection.last_query)
        results = yield from self._run_all(text)
        connection.activity, connection.since = None, database.now
        if connection.killed:
            control.close(Execution(database, connection))
            database.run_background(connection)
        return results

    def _run_all(self, text: str) -> Task[list[Result]]:
        run = Execution(self._database, self._connection)
        try:
            statements, warnings = read(text, run.modes)
        except SqlError as error:
            dispatch.remember(run, reworded(error))
            return [_failure(reworded(error))]
        except NotModelled as refusal:
            return [_kept(run, text, None, refusal)]
        results: list[Result] = []
        for warning in warnings:
            run.warn(warning)
        for statement in statements:
            try:
                result = yield from dispatch.execute(run, statement)
            except MysqlError as error:
                return [*results, _failure(error)]
            except NotModelled as refusal:
                result = _kept(run, text, statement, refusal)
            notices = tuple(Message(one.severity, one.code, one.message) for one in run.conditions)
            results.append(replace(result, notices=notices, opaque=tuple(run.opaque)))
            run = Execution(self._database, self._connection)
        return results


def _failure(error: MysqlError) -> Result:
    return Result(error=Message("ERROR", error.code, error.message, position=error.position))


def _kept(run: Execution, text: str, statement: Statement | None, refusal: NotModelled) -> Result:
    if not run.in_setup:
        raise refusal
    from lesson_engine.dialects.innodb.statements.keeping import keep

    keep(run, text, statement, refusal)
    return Result(rowcount=0, opaque=tuple(run.opaque), skipped=True)
