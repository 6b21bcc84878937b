"""A server's state with everything left out that cannot affect a result, so that the search can merge equal states."""

from collections.abc import Hashable

from lesson_engine.dialects.innodb.database import Connection, Database
from lesson_engine.dialects.innodb.storage.records import Record, Tree


def fingerprint(database: Database) -> Hashable:
    """An active transaction is known by its session, and one that has ended by the read views that miss it."""
    active = database.transactions.active
    views = sorted(((one.session, one.read_view) for one in active.values() if one.read_view), key=lambda pair: pair[0])

    def who(transaction: int) -> Hashable:
        if transaction in active:
            return active[transaction].session
        return tuple([session for session, view in views if not view.sees(transaction)])

    def versions(record: Record | None) -> Hashable:
        return record and tuple([(one.row, one.deleted, who(one.author.transaction)) for one in record.versions()])

    def index(tree: Tree) -> Hashable:
        queue = database.locks.queues.get(tree, ())
        return (
            who(tree.built_by),
            tuple([versions(tree.records[key]) for key in tree.keys]),
            tuple([(who(transaction), key) for transaction, key in tree.history]),
            tuple([(lock.owner.session, lock.mode, frozenset(lock.keys)) for lock in queue]),
        )

    def session(one: Connection) -> Hashable:
        transaction = one.transaction
        progress = transaction and (
            (transaction.isolation, transaction.read_only, transaction.started, transaction.read_view is None),
            tuple([(undo.tree.layout.table.name, undo.tree.layout.name, undo.key) for undo in transaction.undo]),
            tuple([versions(undo.before) for undo in transaction.undo if not undo.tree.layout.is_clustered]),
            frozenset(database.locks.table_locks.get(transaction, ())),
        )
        tickets = tuple([(held.target, held.mode, held.duration) for held in database.metadata.held(one.name)])
        memory = (frozenset(one.variables.items()), one.last_insert_id, one.row_count, one.draws)
        return (
            one.name,
            one.settings,
            one.next_modes,
            one.began,
            one.savepoints,
            one.locked_tables,
            memory,
            tickets,
            progress,
        )

    tables = tuple(
        (one.definition, one.next_auto_increment, one.next_row_id, *map(index, one.trees))
        for one in database.tables.values()
    )
    return database.now, tables, frozenset(map(session, database.connections.values()))
