"""The rows of what people query in an incident: who is running what, since when, and who holds whom up."""

from collections.abc import Iterator

from lesson_engine.dialects.innodb.database import Connection, Database
from lesson_engine.dialects.innodb.execution import SECOND
from lesson_engine.dialects.innodb.locks.deadlocks import schedule_weights
from lesson_engine.dialects.innodb.storage.catalog import Row
from lesson_engine.dialects.innodb.storage.transactions import Transaction
from lesson_engine.dialects.innodb.system.lock_rows import record_identity
from lesson_engine.sql.bound import Value

_LOCK_MEMORY = 1128


def _open(database: Database) -> list[Connection]:
    return [connection for connection in database.connections.values() if not connection.killed]


def _process(database: Database, one: Connection) -> Row:
    seconds, activity = (database.now - one.since) // SECOND, one.activity
    doing = ("Query", seconds, activity.stage, activity.query) if activity else ("Sleep", seconds, "", None)
    return one.id, "root", "localhost", one.database, *doing


def processes(database: Database) -> Iterator[Row]:
    return ((*_process(database, one), "PRIMARY") for one in _open(database))


def threads(database: Database) -> Iterator[Row]:
    """A thread has its connection's id, which on a real server it has not."""
    return ((one.id, "thread/sql/one_connection", "FOREGROUND", *_process(database, one)) for one in _open(database))


def statements(database: Database) -> Iterator[Row]:
    """What each session runs or, if it is idle, ran last. So it shows what an idle blocker did."""
    return ((one.id, one.last_query, one.database) for one in _open(database) if one.last_query)


def _facts(database: Database, transaction: Transaction) -> dict[str, Value]:
    locks, connection = database.locks, database.connections[transaction.session]
    request, owned = locks.requests.get(transaction), locks.owned.get(transaction, [])
    tables, activity = locks.table_locks.get(transaction, {}), connection.activity
    return {
        "id": transaction.id,
        "state": "LOCK WAIT" if request else "RUNNING",
        "started": transaction.began_at // SECOND * SECOND,
        "requested_lock_id": request and record_identity(database, request.lock, request.key)[0][0],
        "wait_started": activity.waiting_since // SECOND * SECOND if request and activity else None,
        "weight": locks.weight(transaction),
        "mysql_thread_id": connection.id,
        "query": activity and activity.query,
        "operation_state": request and ("inserting" if request.lock.mode.extent == "insert" else "starting index read"),
        "tables_in_use": int(request is not None),
        "tables_locked": len(tables),
        "lock_structs": len(owned) + len(tables),
        "lock_memory_bytes": _LOCK_MEMORY,
        "rows_locked": sum(len(lock.keys) for lock in owned),
        "rows_modified": sum(undo.tree.layout.is_clustered for undo in transaction.undo),
        "concurrency_tickets": 0,
        "isolation_level": transaction.isolation.upper(),
        "unique_checks": 1,
        "foreign_key_checks": int(connection.settings.foreign_key_checks),
        "last_foreign_key_error": None,
        "adaptive_hash_latched": 0,
        "adaptive_hash_timeout": 0,
        "is_read_only": int(transaction.read_only),
        "autocommit_non_locking": 0,
        "schedule_weight": request and schedule_weights(locks.requests, locks.waits_begun)[transaction],
    }


def transactions(database: Database) -> Iterator[Row]:
    """One that has not yet used a table is not listed, even after BEGIN."""
    for transaction in reversed(database.transactions.active.values()):
        if transaction.started:
            yield tuple(_facts(database, transaction).values())


def _kills(connection: Connection) -> Row:
    return f"KILL QUERY {connection.id}", f"KILL {connection.id}"


def row_lock_waits(database: Database) -> Iterator[Row]:
    def age(moment: int) -> int:
        return (database.now - moment) // SECOND * SECOND

    def progress(facts: dict[str, Value]) -> Row:
        return facts["started"], age(facts["started"]), facts["rows_locked"], facts["rows_modified"]

    for request in database.locks.requests.values():
        waiter, layout = _facts(database, request.lock.owner), request.lock.tree.layout
        since, home, table = waiter["wait_started"], layout.table.database, layout.table.bare
        for lock in database.locks.in_the_way(request):
            holder, held = _facts(database, lock.owner), record_identity(database, lock, request.key)[0][0]
            yield (
                *(since, age(since), age(since) // SECOND, f"`{home}`.`{table}`", home, table, None, None),
                *(layout.name, "RECORD", waiter["id"], *progress(waiter), waiter["mysql_thread_id"], waiter["query"]),
                *(waiter["requested_lock_id"], request.lock.mode.name(request.key)),
                *(holder["id"], holder["mysql_thread_id"], holder["query"], held, lock.mode.name(request.key)),
                *(*progress(holder), *_kills(database.connections[lock.owner.session])),
            )


def table_lock_waits(database: Database) -> Iterator[Row]:
    """As on the server, each waiter is paired with every granted lock on its table, even its own."""
    tickets = [ticket for ticket in database.metadata.tickets if ticket.target.kind == "table"]
    for wanted, held in ((one, other) for one in tickets for other in tickets if one.target == other.target):
        waiter, holder = (database.connections[ticket.session] for ticket in (wanted, held))
        if wanted.state == "waiting" and held.state == "granted" and waiter.activity:
            yield (
                *database.dictionary.parts_of(wanted.target.table),
                *(waiter.id, waiter.id, "root@localhost", wanted.mode.name, "TRANSACTION", waiter.activity.query),
                *((database.now - waiter.since) // SECOND, 0, 0),
                *(holder.id, holder.id, "root@localhost", held.mode.name, "TRANSACTION", *_kills(holder)),
            )
