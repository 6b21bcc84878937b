"""A picture of a database, for readers."""

from collections.abc import Iterator
from itertools import chain, islice

from lesson_engine.dialects.innodb.database import Connection, Database, edge
from lesson_engine.dialects.innodb.locks.modes import IMPLICIT
from lesson_engine.dialects.innodb.sql.syntax import typed
from lesson_engine.dialects.innodb.storage.keys import Key
from lesson_engine.dialects.innodb.storage.records import Author, Record, Table, Tree
from lesson_engine.dialects.innodb.storage.visibility import Sight, sees_all
from lesson_engine.model.events import Target, WaitEdge
from lesson_engine.model.state import (
    SHOWN_VERSIONS,
    IndexState,
    LockState,
    SessionState,
    Stamp,
    State,
    TableState,
    VersionState,
)

FEW_TABLES = 12
"""Of a larger schema, only the tables that the steps have used are shown."""


def state(database: Database) -> State:
    connections = [connection for connection in database.connections.values() if connection.name]
    sights = {connection.name: _sight(database, connection) for connection in connections}
    metadata_waits = (
        WaitEdge(ticket.session, ticket.step, ticket.target, ticket.mode.name, blocker)
        for ticket in database.metadata.waiting()
        for blocker in dict.fromkeys(other.session for other in database.metadata.blockers(ticket))
    )
    row_waits = (
        WaitEdge(wait.waiter, wait.step, wait.target, wait.mode, blocker)
        for request in database.locks.requests.values()
        for wait in [edge(request)]
        for blocker in dict.fromkeys(lock.owner.session for lock in database.locks.in_the_way(request))
    )
    every = database.tables.glance() if len(database.dictionary.tables) <= FEW_TABLES else database.tables.taken
    tables = tuple(_table(database, table, sights) for table in every.values())
    return State(tuple(map(_session, connections)), tables, tuple(_locks(database)), (*row_waits, *metadata_waits))


def _session(connection: Connection) -> SessionState:
    transaction = connection.transaction
    doing = "active" if connection.wait else "idle in transaction" if transaction else "idle"
    doing = "closed" if connection.killed else doing
    if transaction is None:
        isolation = connection.next_modes.isolation or connection.settings.transaction_isolation
        return SessionState(connection.name, doing, isolation)
    snapshot_step = transaction.read_view.step if transaction.read_view else None
    return SessionState(connection.name, doing, transaction.isolation, transaction.id, snapshot_step)


def _sight(database: Database, connection: Connection) -> Sight:
    """Whose writes the session's next plain SELECT would see."""
    transaction = connection.transaction
    isolation = _session(connection).isolation
    if isolation == "read uncommitted":
        return sees_all
    if transaction is not None and transaction.read_view is not None and isolation == "repeatable read":
        return transaction.read_view.sees
    return database.transactions.read_view(transaction, 0).sees


def _shown_keys(database: Database, tree: Tree) -> list[Key]:
    """Those that are waited for, locked or lately written, and then the first ones."""
    waited = (request.key for request in database.locks.requests.values() if request.lock.tree is tree)
    locked = (key for lock in database.locks.queues.get(tree, ()) for key in islice(lock.keys, SHOWN_VERSIONS))
    active = database.transactions.active.values()
    written = (undo.key for one in active for undo in one.undo[-SHOWN_VERSIONS:] if undo.tree is tree)
    keys = dict.fromkeys(
        key for key in chain(waited, written, locked, tree.keys[:SHOWN_VERSIONS]) if key in tree.records
    )
    return list(keys)[:SHOWN_VERSIONS]


def _table(database: Database, table: Table, sights: dict[str, Sight]) -> TableState:
    tree, definition = table.clustered, table.definition

    def stamp(author: Author) -> Stamp:
        status = "committed" if database.transactions.has_ended(author.transaction) else "in progress"
        return Stamp(author.session, author.step, author.transaction, status)

    found: list[tuple[Key, int, VersionState]] = []
    for key in _shown_keys(database, tree):
        record = tree.records[key]
        successor: Record | None = None
        recent = list(islice(record.versions(), SHOWN_VERSIONS))
        seen = {
            name: next((one for one in recent if sees(one.author.transaction)), None) for name, sees in sights.items()
        }
        for age, version in enumerate(recent):
            if not version.deleted and len(found) < SHOWN_VERSIONS:
                seen_by = tuple(name for name, visible in seen.items() if visible is version)
                place, values = f"undo {age}" if age else "record", definition.texts(version.row)
                ended = stamp(successor.author) if successor else None
                label = tree.layout.label(version.row)
                found.append((key, -age, VersionState(place, label, values, stamp(version.author), ended, seen_by)))
            successor = version
    indexes = tuple(
        IndexState(
            one.layout.name,
            tuple((one.target(key).key, one.records[key].deleted) for key in sorted(_shown_keys(database, one))),
        )
        for one in table.trees
    )
    omitted = len(tree.keys) - len({key for key, _, _ in found}) if len(found) == SHOWN_VERSIONS else 0
    versions = tuple(version for _, _, version in sorted(found, key=lambda entry: entry[:2]))
    return TableState(
        table.name, tuple(typed(one.name) for one in definition.named_columns), versions, omitted, indexes
    )


def _locks(database: Database) -> Iterator[LockState]:
    """Implicit locks are shown too, with the flag IMPLICIT, though no lock exists for them."""
    for owner, held in database.locks.owned.items():
        for lock in held:
            for key, reason in islice(lock.keys.items(), SHOWN_VERSIONS):
                target, mode = lock.mode.target(lock.tree, key), lock.mode.name(key)
                yield LockState(owner.session, reason.step, target, mode, reason.cause, not lock.waiting)
    for owner in database.transactions.active.values():
        for tree, key in dict.fromkeys((undo.tree, undo.key) for undo in owner.undo[-SHOWN_VERSIONS:]):
            if not database.locks.holds(owner, tree, key, IMPLICIT):
                author, mode = tree.records[key].author, f"{IMPLICIT.name(key)},IMPLICIT"
                yield LockState(owner.session, author.step, tree.target(key), mode, author.cause, True)
    for owner, table_locks in database.locks.table_locks.items():
        for (table, mode), step in table_locks.items():
            yield LockState(owner.session, step, Target("table", table), mode, "statement", True)
    for ticket in database.metadata.tickets:
        yield LockState(
            ticket.session, ticket.step, ticket.target, ticket.mode.name, ticket.cause, ticket.state == "granted"
        )
