"""A server's state with everything left out that cannot affect a result, so that the search can merge equal states.

An active transaction is known by its session, and one that has ended by the read views that miss it. Records lie in the
order of their keys, so unlike PostgreSQL's they keep no trace of who came first. The lock queues do, and that goes into
the layer of order. It is seen only where one record has several holders.
"""

from collections.abc import Callable, Hashable, Iterator

from lesson_engine.dialects.innodb.database import Connection, Database
from lesson_engine.dialects.innodb.locks.modes import Lock
from lesson_engine.dialects.innodb.storage.keys import Key
from lesson_engine.dialects.innodb.storage.records import Record, Table, Tree
from lesson_engine.dialects.innodb.storage.transactions import Transaction
from lesson_engine.model.searchable import Account, Layers, Outlook, Sight

FOR_EVENTS = "only events and pictures report it"
FOR_VIEWS = "only system views and functions that see everything show it"
BY_ORDER = "it only numbers things, and their order is covered"
CACHE = "it is computed from the rest, and changes no result"
_SETTLED = ()
"""What a transaction is known by once it has ended and every read view sees it."""
_LAYOUT = "table index name is_clustered declared fields parts searchable _normal _is_plain"

DATABASE = Account(
    "now dictionary tables defaults first_database connections transactions locks metadata",
    written=CACHE,
    options="it is the same throughout a search",
    events="it is output",
    **dict.fromkeys(["work", "kept"], "it only counts toward a limit"),
    lookout="it is the search's own, and is empty between moves",
    plan_choices="it belongs to a suspended statement, which the search knows by its trail",
    connections_made=FOR_VIEWS,
    timers_started=BY_ORDER,
)
CONNECTION = Account(
    """name settings next_modes transaction began savepoints locked_tables variables last_insert_id row_count draws wait
    timer timer_number database temporary prepared killed activity""",
    since=FOR_VIEWS,
    last_query=FOR_VIEWS,
    found_rows=FOR_VIEWS,
    conditions="only statements that see everything, and the program that is running, read them",
    id=FOR_VIEWS,
    step=FOR_EVENTS,
)
TRANSACTION = Account("session isolation read_only started checking read_view undo", id=BY_ORDER, began_at=FOR_VIEWS)
TABLE = Account("definition trees next_auto_increment next_row_id analysed")
ACCOUNTS = {
    "Server": DATABASE,
    "Connection": CONNECTION,
    "Transaction": TRANSACTION,
    "Table": TABLE,
    "Transactions": Account("active", next_id=BY_ORDER),
    "Undo": Account("tree key before"),
    "Tree": Account("layout built_by records history", keys=CACHE),
    "Record": Account("row author deleted previous"),
    "Author": Account("transaction", session=FOR_EVENTS, step=FOR_EVENTS, cause=FOR_EVENTS),
    "RecordLocks": Account(
        "queues owned table_locks requests waits_begun", transactions=CACHE, order_seen="it is the search's own"
    ),
    "Lock": Account("owner tree mode keys waiting"),
    "Reason": Account("", step=FOR_EVENTS, cause=FOR_EVENTS),
    "Request": Account(
        "key blocker number",
        lock="it is among those that its transaction owns",
        step=FOR_EVENTS,
        state="only requests that still wait are kept",
    ),
    "Dictionary": Account(
        "databases homes tables views references key_owners programs triggers unknown",
        is_shared="it only says when to copy",
        _fingerprint=CACHE,
    ),
    "Activity": Account(
        "interruption", query=FOR_VIEWS, stage=FOR_VIEWS, waiting_since=FOR_VIEWS, cancel="it belongs to the wait"
    ),
    "Layout": Account("", **dict.fromkeys(_LAYOUT.split(), "it follows from the table's definition")),
    "MetadataLocks": Account("tickets"),
    "Ticket": Account("session target mode duration state backs_off", step=FOR_EVENTS),
}
"""Every field of the state, by the name of its class. Definitions and settings never change, and count whole.

To add a field: copy it in `copy()`, describe it below, and list it here. Leave it out only with a reason.
"""

Describe = Callable[[Record | None], Hashable]


def fingerprint(database: Database, depth: Sight) -> Layers:
    active = database.transactions.active
    views = sorted([(one.session, one.read_view) for one in active.values() if one.read_view], key=lambda pair: pair[0])

    def who(transaction: int) -> Hashable:
        if transaction in active:
            return active[transaction].session
        return tuple([session for session, view in views if not view.sees(transaction)])

    # Purge waits while a statement is paused. What it would only trim is as good as gone.
    is_purge_due = any(tree.history and who(tree.history[0][0]) == _SETTLED for tree in _trees(database))

    def reachable(record: Record) -> Iterator[Record]:
        for version in record.versions():
            yield version
            if is_purge_due and who(version.author.transaction) == _SETTLED:
                return

    def versions(record: Record | None) -> Hashable:
        if record is None:
            return None
        return tuple([(repr(one.row), one.deleted, who(one.author.transaction)) for one in reachable(record)])

    def only_trims(tree: Tree, transaction: int, key: Key) -> bool:
        record = tree.records.get(key) if tree.layout.is_clustered and who(transaction) == _SETTLED else None
        return record is not None and not any(version.deleted for version in reachable(record))

    def purge_and_age(tree: Tree) -> Hashable:
        history = [
            (who(transaction), key) for transaction, key in tree.history if not only_trims(tree, transaction, key)
        ]
        return who(tree.built_by), tuple(history)

    content = (
        _shared(database, versions),
        frozenset([(_name(tree), found) for tree in _trees(database) if (found := purge_and_age(tree)) != ((), ())]),
        tuple([_connection(database, one, versions) for one in database.connections.values()]),
        tuple([ticket.session for ticket in database.metadata.waiting()]),
    )
    return (content, _order(database), None)[: depth + 1] if depth else (content,)


def outlook(database: Database, session: str) -> Outlook:
    """A statement meets every record of an index, committed or not, but reads only what is committed or its own.

    The rows that it reads are noted as it goes, so it differs little from one that began before other rows changed.
    Only DDL reads without that, and it counts as seeing order.
    """
    connection = database.connections[session]
    transaction = connection.transaction
    levels = (connection.settings.transaction_isolation, connection.next_modes.isolation)
    is_dirty = "read uncommitted" in ((transaction.isolation,) if transaction else levels)

    def readable(record: Record | None) -> Hashable:
        version = record and (record if is_dirty else record.newest(database.transactions.has_ended))
        return record and (record.deleted, version and (repr(version.row), version.deleted))

    # IS_FREE_LOCK and RELEASE_LOCK learn who has a named lock, and report no event.
    named = [(one.session, one.target, one.state) for one in database.metadata.tickets if one.target.kind == "advisory"]
    keys = _shared(database, lambda record: record and ("deleted" if record.deleted else "live"))
    return Outlook((_memory(connection), frozenset(named)), keys, _shared(database, readable))


def _trees(database: Database) -> Iterator[Tree]:
    return (tree for table in database.tables.taken.values() for tree in table.trees)


def _name(tree: Tree) -> Hashable:
    return tree.layout.table.name, tree.layout.name


def _shared(database: Database, describe: Describe) -> Hashable:
    shelf = database.tables
    tables = [_table(table, shelf.originals.get(name), describe) for name, table in shelf.taken.items()]
    defined = database.dictionary.fingerprint(), database.defaults, database.first_database
    return database.now, defined, frozenset(filter(None, tables)), shelf.removed, DATABASE.unlisted(database)


def _table(table: Table, original: Table | None, describe: Describe) -> Hashable:
    """How it differs from the shelf's original, or None if it does not."""
    counters = table.next_auto_increment, table.next_row_id, table.analysed, TABLE.unlisted(table)
    if original is None or original.definition is not table.definition:
        return table.definition, counters, *[_records(tree, {}, describe) for tree in table.trees]
    changes = [_records(tree, was.records, describe) for tree, was in zip(table.trees, original.trees, strict=True)]
    if not any(changes) and counters == (
        original.next_auto_increment,
        original.next_row_id,
        original.analysed,
        TABLE.unlisted(original),
    ):
        return None
    return table.name, counters, *changes


def _records(tree: Tree, original: dict[Key, Record], describe: Describe) -> Hashable:
    now, was = tree.records.get, original.get
    keys = [key for key, record in tree.records.items() if record is not was(key)]
    keys += original.keys() - tree.records.keys()
    return frozenset([(key, found) for key in keys if (found := describe(now(key))) != describe(was(key))])


def _memory(one: Connection) -> Hashable:
    now = one.transaction
    return (
        (one.name, one.settings, one.next_modes, one.began, one.savepoints, one.locked_tables),
        (repr(sorted(one.variables.items())), one.last_insert_id, one.row_count, one.draws, CONNECTION.unlisted(one)),
        (one.database, one.temporary, one.prepared, one.killed, one.activity and repr(one.activity.interruption)),
        now and (now.isolation, now.read_only, now.started, now.checking, not now.read_view, TRANSACTION.unlisted(now)),
    )


def _connection(database: Database, one: Connection, versions: Describe) -> Hashable:
    tickets = database.metadata.tickets
    return (
        _memory(one),
        tuple([(held.target, held.mode, held.duration, held.state) for held in tickets if held.session == one.name]),
        any(held.backs_off for held in tickets if held.session == one.name and held.state == "waiting"),
        one.wait and (one.wait.kind, one.wait.over(), one.timer and (one.timer.name, one.timer.at)),
        one.transaction and _work(database, one.transaction, versions),
    )


def _work(database: Database, transaction: Transaction, versions: Describe) -> Hashable:
    """What it has written and locked, and what it waits for."""
    locks, request = database.locks, database.locks.requests.get(transaction)
    owned = locks.owned.get(transaction, [])
    return (
        tuple([(_name(undo.tree), undo.key) for undo in transaction.undo]),
        tuple([versions(undo.before) for undo in transaction.undo if not undo.tree.layout.is_clustered]),
        frozenset(locks.table_locks.get(transaction, ())),
        tuple([(_name(one.tree), one.mode, frozenset(one.keys), one.waiting, _rank(database, one)) for one in owned]),
        request and (request.key, request.blocker.session, locks.waits_begun - request.number),
    )


def _rank(database: Database, lock: Lock) -> int:
    """Its place among its owner's structures of the same mode. A new lock goes into the first of those."""
    alike = [one for one in database.locks.queues[lock.tree] if one.owner is lock.owner and one.mode == lock.mode]
    return alike.index(lock)


def _order(database: Database) -> Hashable:
    locks = database.locks
    queues = [
        (_name(tree), *[(lock.owner.session, locks.owned[lock.owner].index(lock)) for lock in queue])
        for tree, queue in locks.queues.items()
    ]
    timed = sorted([one for one in database.connections.values() if one.timer], key=lambda one: one.timer_number)
    tickets = tuple([ticket.session for ticket in database.metadata.tickets])
    return frozenset(queues), tickets, tuple([one.name for one in timed])
