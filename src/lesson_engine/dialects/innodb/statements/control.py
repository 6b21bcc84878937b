"""Transactions, savepoints, SET and KILL.

An error undoes only its own statement, and the transaction goes on. Neither that nor ROLLBACK TO frees a row lock.
"""

from dataclasses import replace
from typing import Literal

from lesson_engine.dialects.innodb.database import Savepoint
from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.syntax import BeginWithSnapshot, Kill, SetVariables, Variable
from lesson_engine.dialects.innodb.statements.opening import unlock_tables
from lesson_engine.dialects.innodb.statements.queries import compute
from lesson_engine.dialects.innodb.storage import undo
from lesson_engine.dialects.innodb.system.variables import assign, changed_settings
from lesson_engine.model.events import Interrupted, TransactionEnded
from lesson_engine.model.searchable import Sight
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.control import Begin, SetTransaction, TransactionModes
from lesson_engine.sql.syntax.expressions import Cast, Constant, Default, TypeName
from lesson_engine.sql.types import Type

Ending = Literal["commit", "rollback", "error"]
_SNAPSHOT_IGNORED = MysqlError(
    "138",
    "InnoDB: WITH CONSISTENT SNAPSHOT was ignored because this phrase can only be used with REPEATABLE READ isolation "
    "level.",
)


def _release_tickets(run: Execution, keep: int = 0) -> None:
    metadata = run.database.metadata
    metadata.release([ticket for ticket in metadata.held(run.name) if ticket.duration == "TRANSACTION"][keep:])


def end(run: Execution, how: Ending, *, chain: bool = False) -> None:
    connection, database = run.connection, run.database
    if run.outer is not None:
        raise ER.COMMIT_NOT_ALLOWED_IN_SF_OR_TRG()
    transaction = run.transaction if chain else connection.transaction
    if transaction is not None:
        if how == "commit":
            undo.commit(transaction)
        else:
            run.roll_back()
        del database.transactions.active[transaction.id]
        database.locks.release_all(transaction)
        database.emit(TransactionEnded(run.name, run.step, how))
    _release_tickets(run)
    connection.transaction, connection.began, connection.savepoints = None, False, ()
    if chain and transaction is not None:
        begin(run, Begin(TransactionModes(transaction.isolation, transaction.read_only)))


def begin(run: Execution, statement: Begin) -> None:
    """It commits a transaction that is already open."""
    connection, modes = run.connection, statement.modes
    end(run, "commit")
    unlock_tables(run)
    transaction, connection.began = run.transaction, True
    transaction.isolation = modes.isolation or transaction.isolation
    transaction.read_only = transaction.read_only if modes.read_only is None else modes.read_only
    if isinstance(statement, BeginWithSnapshot):
        transaction.started = True
        if transaction.isolation == "repeatable read":
            run.read_view()
        else:
            run.warn(_SNAPSHOT_IGNORED)


def savepoint(run: Execution, name: str) -> None:
    connection = run.connection
    if connection.in_block:
        transaction = run.transaction
        tickets = sum(ticket.duration == "TRANSACTION" for ticket in run.database.metadata.held(run.name))
        point = Savepoint(name, len(transaction.undo) if transaction.started else None, tickets)
        connection.savepoints = (*(other for other in connection.savepoints if other.name != name), point)


def release(run: Execution, name: str) -> Savepoint:
    """Forgets the savepoint and all that were made after it."""
    points = run.connection.savepoints
    for at, point in enumerate(points):
        if point.name == name:
            run.connection.savepoints = points[:at]
            return point
    raise ER.SP_DOES_NOT_EXIST("SAVEPOINT", name)


def roll_back_to(run: Execution, name: str) -> None:
    point = release(run, name)
    transaction, locks = run.transaction, run.database.locks
    run.connection.savepoints += (point,)
    run.roll_back(point.undo)
    if point.undo is None:
        locks.release_all(transaction)
        transaction.started, transaction.read_view = False, None
        run.database.emit(TransactionEnded(run.name, run.step, "rollback", name))
    if transaction not in locks.table_locks:
        _release_tickets(run, point.tickets)


def set_transaction(run: Execution, statement: SetTransaction) -> None:
    """Without SESSION it is for the next transaction only. With it, an open transaction stays as it is."""
    connection, isolation, read_only = run.connection, statement.modes.isolation, statement.modes.read_only
    if not statement.session and (connection.began or (connection.transaction and connection.transaction.started)):
        raise ER.CANT_CHANGE_TX_CHARACTERISTICS()
    if isolation is not None:
        connection.next_modes = replace(connection.next_modes, isolation=None if statement.session else isolation)
    if read_only is not None:
        connection.next_modes = replace(connection.next_modes, read_only=None if statement.session else read_only)
    if statement.session:
        settings = connection.settings
        connection.settings = replace(
            settings,
            transaction_isolation=isolation or settings.transaction_isolation,
            transaction_read_only=settings.transaction_read_only if read_only is None else read_only,
        )


def set_variables(run: Execution, statement: SetVariables) -> Task[None]:
    """Every value is computed before any is set. A subquery here takes S locks."""
    null = Constant("null", "null")
    found = yield from compute(run, [null if isinstance(node, Default) else node for _, node in statement.assignments])
    for (variable, node), (type, value) in zip(statement.assignments, found, strict=True):
        if isinstance(variable, Variable) and variable.system:
            _set_system_variable(run, variable, None if isinstance(node, Default) else (type, value))
        else:
            assign(run, variable, type, value)


def _set_system_variable(run: Execution, variable: Variable, given: tuple[Type, Value] | None) -> None:
    connection, settings = run.connection, changed_settings(run, variable, given)
    if variable.is_global:
        run.database.defaults = settings
    elif variable.name == "transaction_isolation":
        set_transaction(run, SetTransaction(TransactionModes(settings.transaction_isolation), variable.session))
    elif variable.name == "transaction_read_only":
        modes = TransactionModes(read_only=settings.transaction_read_only)
        set_transaction(run, SetTransaction(modes, variable.session))
    else:
        if settings.autocommit and not connection.settings.autocommit:
            end(run, "commit")
        connection.settings = settings


def close(run: Execution) -> None:
    """Gives up all that a connection holds."""
    database, connection = run.database, run.connection
    end(run, "rollback")
    database.metadata.release(database.metadata.held(run.name))
    for name in connection.temporary:
        database.remove(run.as_temporary(name))
    connection.temporary, connection.locked_tables = frozenset(), ()


def kill(run: Execution, statement: Kill) -> Task[None]:
    """KILL QUERY ends only a statement, so an idle session keeps its transaction and every lock."""
    [(_, number)] = yield from compute(run, [Cast(statement.id, TypeName("unsigned"))])
    run.database.lookout.saw(Sight.EVERYTHING)
    victim = next((one for one in run.database.connections.values() if one.id == number and not one.killed), None)
    if victim is None:
        raise ER.NO_SUCH_THREAD(number or 0)
    if victim is run.connection and not statement.query_only:
        raise not_modelled("a session that kills its own connection")
    victim.killed = not statement.query_only
    if victim.killed or victim.activity is not None:
        run.database.emit(Interrupted(victim.name, victim.step, "KILL" if victim.killed else "KILL QUERY", run.name))
    if victim.activity is not None:
        victim.activity.interrupt(ER.SERVER_LOST() if victim.killed else ER.QUERY_INTERRUPTED())
    elif victim.killed:
        close(Execution(run.database, victim))
    run.check_for_interruption()
