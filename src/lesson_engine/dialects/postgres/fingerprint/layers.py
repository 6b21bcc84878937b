"""Puts the parts of a fingerprint together."""

from collections.abc import Hashable

from lesson_engine.dialects.postgres.database import PUBLIC, Database
from lesson_engine.dialects.postgres.fingerprint import sessions, ssi
from lesson_engine.dialects.postgres.fingerprint.accounts import DATABASE
from lesson_engine.dialects.postgres.fingerprint.lookups import lone_lookup
from lesson_engine.dialects.postgres.fingerprint.rows import Naming, committed_rows
from lesson_engine.model.searchable import Layers, Outlook, Sight


def fingerprint(database: Database, depth: Sight) -> Layers:
    backends = database.backends.items()
    lookups = {name: lookup for name, backend in backends if backend.stack.running and (lookup := lone_lookup(backend))}
    naming = Naming(database, lookups)
    content = _content(database, naming)
    # If something holds ids or places that were not renamed, none of them may be left out.
    is_whole = naming.is_partial or bool(DATABASE.unlisted(database))
    if depth == Sight.CONTENT and not is_whole:
        return (content,)
    if lookups:
        naming = Naming(database, {})
    order = _order(database, naming), _content(database, naming) if lookups else None
    if is_whole:
        return ((content, order, _ids(database, naming)), None, None)[: depth + 1]
    return (content, order) if depth == Sight.ORDER else (content, order, _ids(database, naming))


def outlook(database: Database, session: str) -> Outlook:
    """Of other sessions' work a statement reads only what is committed. The rest reaches it as a lock's outcome."""
    backend, rows = database.backends[session], committed_rows(database)
    database.lookout.neglected = backend.stack.top.snapshot if lone_lookup(backend) else None
    own = _shared(database), sessions.memory(backend)
    return Outlook(own, frozenset([row[1:] for row in rows]), frozenset(rows))


def _content(database: Database, naming: Naming) -> Hashable:
    return (
        tuple([sessions.connection(backend, naming) for backend in database.backends.values()]),
        sessions.locks(database, naming),
        _shared(database),
        naming.tables(),
        ssi.serializable(database, naming),
    )


def _shared(database: Database) -> Hashable:
    if _is_empty(database):
        return database.now, DATABASE.unlisted(database)
    lasting = tuple([frozenset(backend.last_values.items()) for backend in database.backends.values()])
    return database.now, database.catalog, _sequences(database), lasting, DATABASE.unlisted(database)


def _sequences(database: Database) -> Hashable:
    """Those that have moved since the tables were shelved."""
    now, then = database.sequences, database.shelved_sequences
    return frozenset([(file, value) for file, value in now.items() if value != then.get(file)])


def _is_empty(database: Database) -> bool:
    """Everything was dropped, as between the permutations of a spec, so no sequence can be reached."""
    definitions = database.catalog.definitions
    is_bare = len(definitions) == 1 and definitions.get(PUBLIC.oid) is PUBLIC
    return is_bare and not any(backend.transaction for backend in database.backends.values())


def _order(database: Database, naming: Naming) -> Hashable:
    """Running ids keep their order, since a waiter waits in that order for those that share a row."""
    running = tuple([naming.fate(xid) for xid in sorted(database.transactions.running)])
    return naming.places(), running, sessions.timer_order(database)


def _ids(database: Database, naming: Naming) -> Hashable:
    transactions = database.transactions
    return (
        (transactions.next_xid, transactions.next_multixact, transactions.latest_ended, database.last_oid),
        frozenset([(xid, transactions.owners[xid]) for xid in transactions.running]),
        tuple([(snapshot.xmin, snapshot.xmax, snapshot.running) for snapshot in database.snapshots()]),
        naming.stamps(),
        sessions.holder_order(database),
    )
