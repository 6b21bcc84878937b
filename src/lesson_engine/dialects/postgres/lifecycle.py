"""How a transaction and its savepoints begin and end.

The transaction is level 0 of a stack, and each savepoint is one more level. Ending a level settles the fate of every
transaction id given out inside it and frees every lock taken since it began.
"""

from typing import Literal

from lesson_engine.dialects.postgres.activity import Mailbox
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.manager import Grant, Tag
from lesson_engine.dialects.postgres.locks.modes import EXCLUSIVE
from lesson_engine.dialects.postgres.storage import type_changes
from lesson_engine.dialects.postgres.system import notifications
from lesson_engine.dialects.postgres.transaction import Level, Transaction
from lesson_engine.model.events import TransactionEnded

EXCEPTION_BLOCK = ""
"""The name of a level that PL/pgSQL opened. No savepoint can have it."""


def time_transaction(backend: Backend) -> None:
    """A new transaction_timeout starts the timer or, if 0, stops it. It does not move one that is running."""
    if backend.current.deadline is None or not backend.settings["transaction_timeout"]:
        backend.current.deadline = backend.deadline("transaction_timeout")


def begin(backend: Backend) -> None:
    modes = (backend.settings[f"default_transaction_{mode}"] for mode in ("isolation", "read_only", "deferrable"))
    isolation, read_only, deferrable = modes
    backend.transaction = Transaction(
        backend.activity.statement_started, isolation, read_only, deferrable, backend.start_timer()
    )
    backend.transactions_begun += 1
    time_transaction(backend)
    push_level(backend, None)
    backend.database.locks.request(
        backend.name, backend.virtualxid, Grant(EXCLUSIVE, backend.level, backend.step, "statement")
    )


def push_level(backend: Backend, name: str | None) -> None:
    now = backend.current
    now.last_level += 1
    saved = backend.settings, backend.lasting_settings, now.changes, tuple(now.deferred), now.deferrals, now.read_only
    now.levels.append(Level(now.last_level, name, *saved))


def release_levels(backend: Backend, depth: int) -> None:
    levels = backend.current.levels
    for level in levels[depth:]:
        if level.xid is not None:
            backend.database.locks.release(backend.name, Tag("transactionid", (level.xid,)), EXCLUSIVE)
    del levels[depth:]


def undo(backend: Backend, depth: int, how: Literal["rollback", "error"]) -> None:
    """Aborts the level at this depth and all inside it. A savepoint is then set again, empty."""
    transaction = backend.current
    level = transaction.levels[depth]
    backend.settings, backend.lasting_settings = level.settings, level.lasting_settings
    transaction.changes, transaction.deferrals = level.changes, level.deferrals
    transaction.read_only = level.read_only
    transaction.deferred = list(level.deferred)
    transaction.announcements = tuple(one for one in transaction.announcements if one[0] < level.number)
    del transaction.levels[depth:]
    _end(backend, level, how)
    if depth:
        push_level(backend, level.name)


def commit(backend: Backend) -> None:
    """Deferred constraints have been checked. A serialization failure here leaves the abort to the caller."""
    transaction = backend.current
    if tracked := backend.database.ssi.tracked.get(transaction.serializable):
        backend.database.ssi.before_commit(tracked)
    if transaction.changes:
        backend.database.catalog = type_changes.committed(backend.catalog, transaction.changes.values())
    backend.settings = backend.lasting_settings
    _end(backend, transaction.levels[0], "commit")
    backend.transaction = None
    if transaction.announcements:
        notifications.publish(backend, [action for _, action in transaction.announcements])


def _end(backend: Backend, level: Level, how: Literal["commit", "rollback", "error"]) -> None:
    database, transaction = backend.database, backend.current
    ended = []
    while transaction.xids and transaction.xids[next(reversed(transaction.xids))] >= level.number:
        ended.append(transaction.xids.popitem()[0])
    database.transactions.end(ended, commit=how == "commit")
    database.locks.release_from(backend.name, level.number)
    if level.name is None:
        if tracked := database.ssi.tracked.get(transaction.serializable):
            database.ssi.end(tracked, commit=how == "commit", next_xid=database.transactions.next_xid)
        transaction.snapshot, transaction.serializable = None, 0
    backend.stack.end_level(level.number, is_transaction=level.name is None)
    backend.emit(TransactionEnded, how, level.name)


def close(backend: Backend) -> None:
    if backend.transaction is not None and backend.transaction.levels:
        undo(backend, 0, "rollback")
    backend.database.locks.release_session_locks(backend.name)
    backend.stack.cursors.clear()
    if temporary := backend.database.catalog.filed(("temporary", backend.temporary)):
        backend.database.catalog = backend.database.catalog.changed(dict.fromkeys(one.oid for one in temporary))
    backend.transaction, backend.closed, backend.mailbox = None, True, Mailbox()
