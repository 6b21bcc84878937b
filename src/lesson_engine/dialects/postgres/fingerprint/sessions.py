"""Each connection, with its transaction, its locks and its wait."""

from collections.abc import Hashable, Iterable

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.database import Database
from lesson_engine.dialects.postgres.fingerprint.accounts import AFTER_EVENT, BACKEND, LEVEL, TRANSACTION
from lesson_engine.dialects.postgres.fingerprint.rows import Naming
from lesson_engine.dialects.postgres.locks import waits
from lesson_engine.dialects.postgres.locks.manager import SESSION_LEVEL, Tag
from lesson_engine.dialects.postgres.locks.modes import EXCLUSIVE
from lesson_engine.dialects.postgres.system.settings import DEFAULTS, Settings
from lesson_engine.dialects.postgres.transaction import AfterEvent, Level, Transaction

_OF_A_TRANSACTION = ("transactionid", "virtualxid")


def connection(backend: Backend, naming: Naming) -> Hashable:
    own, transaction = memory(backend), backend.transaction
    naming.is_partial |= bool(BACKEND.unlisted(backend))
    if transaction is None:
        return own
    # An open definition may have given a table another file, in which its places mean other rows.
    naming.is_partial |= bool(transaction.changes or TRANSACTION.unlisted(transaction))
    due = [transaction.deferred, *[level.deferred for level in transaction.levels]]
    checks = tuple([_checks(events, naming) for events in due]) if any(due) else None
    timers = tuple([(timer.name, timer.at) for _, timer in waits.timers(backend)])
    return own, checks, timers, _statement(backend) if backend.activity.active else None


def memory(backend: Backend) -> Hashable:
    """What is the connection's alone, and holds no id or place."""
    return (
        (
            backend.name,
            backend.closed,
            backend.pending and backend.pending.code,
            backend.draws,
            backend.stack.unnamed_cursors,
        ),
        _settings(backend.settings),
        _settings(backend.lasting_settings),
        (tuple(backend.prepared.items()), backend.known_bounds, tuple(backend.custom_plans.items())),
        (backend.mailbox.channels, backend.mailbox.queued, backend.mailbox.sent),
        backend.transaction and _transaction(backend.transaction),
        BACKEND.unlisted(backend),
    )


def _transaction(now: Transaction) -> Hashable:
    return (
        (now.started, now.isolation, now.read_only, now.deferrable, now.deadline),
        (now.block, now.failed, now.queried, now.snapshot is None, now.last_level),
        (now.announcements, now.prepared_as),
        (now.catalog, now.activity, tuple(now.changes.items()), tuple(now.deferrals.items())),
        tuple([_level(level) for level in now.levels]),
        TRANSACTION.unlisted(now),
    )


def _level(level: Level) -> Hashable:
    return (
        (level.number, level.name, level.read_only, level.xid is None),
        (_settings(level.settings), _settings(level.lasting_settings)),
        (tuple(level.changes.items()), tuple(level.deferrals.items())),
        LEVEL.unlisted(level),
    )


def _settings(settings: Settings) -> Hashable:
    return None if settings is DEFAULTS else tuple(settings.items())


def _checks(events: Iterable[AfterEvent], naming: Naming) -> Hashable:
    return tuple(
        (
            (one.constraint, one.table, one.on_parent, one.batch, AFTER_EVENT.unlisted(one)),
            *[row and (naming.version(one.table, row.tid), repr(row.values)) for row in (one.old, one.new)],
        )
        for one in events
    )


def _statement(backend: Backend) -> Hashable:
    activity, wait = backend.activity, backend.waiting
    standing = wait and (
        wait.kind,
        wait.began,
        wait.until,
        wait.unchecked,
        wait.done(),
        wait.failure and wait.failure.code,
    )
    return activity.statement_started, activity.statement_deadline, standing


def locks(database: Database, naming: Naming) -> Hashable:
    """Who holds what, in no order, and each queue in its order. A transaction's lock on itself goes without saying."""
    manager = database.locks
    held = [
        (_tag(tag, naming), session, grant.mode, grant.level, at if grant.level == SESSION_LEVEL else 0)
        for tag, holders in manager.holders.items()
        for session, grants in holders.items()
        for at, grant in enumerate(grants)
        if grant.mode is not EXCLUSIVE or tag.locktype not in _OF_A_TRANSACTION
    ]
    queues = [
        (_tag(tag, naming), *[(one.session, one.grant.mode, one.grant.level) for one in queue])
        for tag, queue in manager.queues.items()
    ]
    return frozenset(held), frozenset(queues)


def _tag(tag: Tag, naming: Naming) -> Hashable:
    match tag.locktype:
        case "transactionid":
            return tag.locktype, naming.fate(*tag.ids)
        case "tuple":
            return tag.locktype, tag.ids[0], naming.version(*tag.ids)
    return tag


def timer_order(database: Database) -> Hashable:
    """Of timers that end together, the one that was started first fires first."""
    timers = [pair for backend in database.backends.values() for pair in waits.timers(backend)]
    return tuple([(timer.session, timer.name) for _, timer in sorted(timers, key=lambda pair: pair[0])])


def holder_order(database: Database) -> Hashable:
    """The deadlock check meets holders in this order, which can decide how it rearranges a queue."""
    return frozenset([(tag, *holders) for tag, holders in database.locks.holders.items() if len(holders) > 1])
