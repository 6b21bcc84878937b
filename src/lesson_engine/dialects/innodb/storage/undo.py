"""The three things that become of undo: it is rolled back, or committed, and later purged.

Rollback and purge are the only ways in which a record leaves an index. Either passes the record's locks to the gap.
"""

from collections.abc import Iterator
from dataclasses import replace

from lesson_engine.dialects.innodb.locks.records import RecordLocks
from lesson_engine.dialects.innodb.storage.keys import Key
from lesson_engine.dialects.innodb.storage.records import Record, Tree
from lesson_engine.dialects.innodb.storage.transactions import Transaction, Transactions
from lesson_engine.model.events import Target


def roll_back(transaction: Transaction, locks: RecordLocks, keep: int | None = None) -> Iterator[Target]:
    """Undoes all but the first `keep` writes, and yields each record that goes. It frees no explicit lock.

    A transaction that goes on must not lose the implicit lock on a record that it takes back, so that lock is made
    explicit, and the gap inherits it.
    """
    while len(transaction.undo) > (keep or 0):
        undo = transaction.undo.pop()
        tree, key, before = undo.tree, undo.key, undo.before
        if (before is None or before.deleted) and keep is not None and transaction.locks_gaps:
            locks.make_explicit(tree, key)
        if before is None:
            yield _remove(tree, key, locks)
            continue
        locks.record_rewritten(tree, key, before.row)
        tree.put(key, before)
        if before.deleted and before.author.transaction != transaction.id:
            tree.history.appendleft((0, key))


def commit(transaction: Transaction) -> None:
    for undo in transaction.undo:
        if undo.before is not None:
            undo.tree.history.append((transaction.id, undo.key))


def purge(tree: Tree, transactions: Transactions, locks: RecordLocks) -> Iterator[Target]:
    """Drops the versions that no read view can need, and yields each delete-marked record that goes with them."""
    due: dict[Key, None] = {}
    while tree.history and transactions.is_seen_by_all(tree.history[0][0]):
        _, key = tree.history.popleft()
        due.pop(key, None)  # A record goes in the turn of its last write, which is the delete.
        due[key] = None
    for key in due:
        record = tree.records.get(key)
        if record is None or (oldest := record.newest(transactions.is_seen_by_all)) is None:
            continue
        if oldest is record and record.deleted:
            yield _remove(tree, key, locks)
        elif oldest.previous is not None:
            tree.put(key, _cut_behind(record, oldest))


def _cut_behind(record: Record, oldest: Record) -> Record:
    versions = list(record.versions())
    rebuilt = replace(oldest, previous=None)
    for version in reversed(versions[: versions.index(oldest)]):
        rebuilt = replace(version, previous=rebuilt)
    return rebuilt


def _remove(tree: Tree, key: Key, locks: RecordLocks) -> Target:
    target = tree.target(key)
    locks.record_removed(tree, key)
    tree.remove(key)
    return target
