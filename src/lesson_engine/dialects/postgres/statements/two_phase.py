"""Two-phase commit. PREPARE TRANSACTION makes every check of a commit, and parts the transaction from its session.

It keeps its locks, and holds back VACUUM, until some session commits it or rolls it back. No timeout ends it, and it
has no process to cancel. Like the server, the model gives it a stand-in for a backend, whose pid is 0.
"""

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.manager import SESSION_LEVEL
from lesson_engine.dialects.postgres.locks.modes import EXCLUSIVE
from lesson_engine.model.events import TransactionPrepared
from lesson_engine.model.server import PREPARED
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.control import FinishPrepared

MOST_PREPARED = 10
"""max_prepared_transactions. A server has it at 0, and so refuses, until somebody raises it."""
IDENTIFIER_BYTES = 199


def prepare(backend: Backend, identifier: str) -> None:
    database, transaction, name = backend.database, backend.current, PREPARED + identifier
    if tracked := database.ssi.tracked.get(transaction.serializable):
        database.ssi.before_commit(tracked)
    _require_preparable(backend, identifier)
    backend.xid(0)
    lifecycle.release_levels(backend, 1)
    database.locks.release(backend.name, backend.virtualxid, EXCLUSIVE)
    database.locks.hand_over(backend.name, name)
    for xid in transaction.xids:
        database.transactions.owners[xid] = name, database.transactions.top(xid)
    if tracked:
        tracked.session, tracked.wrote = name, True  # Whoever commits it cannot know that it only read.
    stand_in = database.backends[name] = Backend(database, name, pid=0)
    stand_in.transaction, stand_in.step = transaction, backend.step
    transaction.prepared_as, transaction.snapshot = identifier, None
    backend.stack.end_level(transaction.levels[0].number, is_transaction=True)
    backend.transaction, backend.settings = None, backend.lasting_settings
    backend.emit(TransactionPrepared, identifier)


def _require_preparable(backend: Backend, identifier: str) -> None:
    database = backend.database
    held = {tag: grants for tag, holders in database.locks.holders.items() if (grants := holders.get(backend.name))}
    used = [backend.catalog.definitions.get(tag.ids[0]) for tag in held if tag.locktype == "relation"]
    if any(one and one.temporary for one in (*used, *backend.current.changes.values())):
        raise SqlError("0A000", "cannot PREPARE a transaction that has operated on temporary objects")
    if any(cursor.with_hold and cursor.level for cursor in backend.stack.cursors.values()):
        raise SqlError("0A000", "cannot PREPARE a transaction that has created a cursor WITH HOLD")
    if len(identifier.encode()) > IDENTIFIER_BYTES:
        raise SqlError("22023", f'transaction identifier "{identifier}" is too long')
    if PREPARED + identifier in database.backends:
        raise SqlError("42710", f'transaction identifier "{identifier}" is already in use')
    if sum(not other.pid for other in database.backends.values()) >= MOST_PREPARED:
        hint = f'Increase "max_prepared_transactions" (currently {MOST_PREPARED}).'
        raise SqlError("53200", "maximum number of prepared transactions reached", hint=hint)
    if backend.current.announcements:
        raise SqlError("0A000", "cannot PREPARE a transaction that has executed LISTEN, UNLISTEN, or NOTIFY")
    if any(len({grant.level == SESSION_LEVEL for grant in grants}) > 1 for grants in held.values()):
        raise SqlError(
            "0A000", "cannot PREPARE while holding both session-level and transaction-level locks on the same object"
        )


def finish(backend: Backend, statement: FinishPrepared) -> None:
    stand_in = backend.database.backends.pop(PREPARED + statement.identifier, None)
    if stand_in is None:
        raise SqlError("42704", f'prepared transaction with identifier "{statement.identifier}" does not exist')
    stand_in.step = backend.step
    if statement.command == "COMMIT PREPARED":
        lifecycle.commit(stand_in)
    else:
        lifecycle.undo(stand_in, 0, "rollback")
