"""The rows of performance_schema's tables of locks. An implicit lock is in none until someone meets it."""

from collections.abc import Iterator

from lesson_engine.dialects.innodb.database import Database
from lesson_engine.dialects.innodb.locks.modes import Lock
from lesson_engine.dialects.innodb.sql.values import to_text
from lesson_engine.dialects.innodb.storage.catalog import Column, Row
from lesson_engine.dialects.innodb.storage.keys import SUPREMUM, Key, shown
from lesson_engine.dialects.innodb.storage.records import Tree
from lesson_engine.dialects.innodb.storage.transactions import Transaction
from lesson_engine.sql.bound import Value

OWNER = ("ENGINE_LOCK_ID", "ENGINE_TRANSACTION_ID", "THREAD_ID", "EVENT_ID")


def _identity(database: Database, owner: Transaction, structure: int, place: int, step: int) -> Row:
    return f"{owner.id}:{structure}:{place}", owner.id, database.connections[owner.session].id, step


def record_identity(database: Database, lock: Lock, key: Key) -> tuple[Row, int]:
    structure = database.locks.owned[lock.owner].index(lock) + 1
    return _identity(database, lock.owner, structure, lock.tree.count((), key), lock.keys[key].step), structure


def _field(value: Value, column: Column) -> str:
    if value is None:
        return "NULL"
    if column.type.name == "binary" or column.type.display == "bit":
        return shown(value, column.type)
    if column.type.category == "E":
        return str(column.type.labels.index(value) + 1)
    text = to_text(value, column.type)
    text = text.ljust(column.type.modifiers[0]) if column.type.display == "char" else text
    return text if column.type.category == "N" else "'" + text.replace("'", "''") + "'"


def _lock_data(tree: Tree, key: Key) -> str:
    if key == SUPREMUM:
        return "supremum pseudo-record"
    row, columns = tree.records[key].row, tree.layout.table.columns
    return ", ".join(
        _field(value, columns[at]) if at < len(columns) else f"0x{value:012X}"
        for at, value in zip(tree.layout.fields, tree.layout.values(row), strict=True)
    )


def data_locks(database: Database) -> Iterator[Row]:
    for owner, table_locks in database.locks.table_locks.items():
        for place, ((table, mode), step) in enumerate(table_locks.items()):
            identity = _identity(database, owner, 0, place, step)
            yield (
                "INNODB",
                *identity,
                *database.dictionary.parts_of(table),
                None,
                None,
                None,
                0,
                "TABLE",
                mode,
                "GRANTED",
                None,
            )
    for lock in (lock for held in database.locks.owned.values() for lock in held):
        layout, status = lock.tree.layout, "WAITING" if lock.waiting else "GRANTED"
        for key in sorted(lock.keys, key=lambda key: (key != SUPREMUM, key)):
            identity, structure = record_identity(database, lock, key)
            where = (layout.table.database, layout.table.bare, None, None, layout.name, structure)
            yield "INNODB", *identity, *where, "RECORD", lock.mode.name(key), status, _lock_data(lock.tree, key)


def data_lock_waits(database: Database) -> Iterator[Row]:
    for request in database.locks.requests.values():
        wanted, structure = record_identity(database, request.lock, request.key)
        for lock in database.locks.in_the_way(request):
            held, held_structure = record_identity(database, lock, request.key)
            yield "INNODB", *wanted, structure, *held, held_structure


def metadata_locks(database: Database) -> Iterator[Row]:
    for place, ticket in enumerate(database.metadata.tickets):
        kind, _, name = ticket.target.table.partition(" ")
        what: Row = ("TABLE", *database.dictionary.parts_of(ticket.target.table))
        mode = ticket.mode.name
        if ticket.target.kind == "advisory":
            what = ("USER LEVEL LOCK", None, ticket.target.key)
        elif name and kind in ("function", "procedure"):
            home = next((key[1] for key in database.dictionary.programs if (key[0], key[2]) == (kind, name)), None)
            what, mode = (kind.upper(), home, name), mode.removesuffix("_READ")
        elif what[2] == "":
            what = ("TABLE", database.connections[ticket.session].database, ticket.target.table)
        duration = "EXPLICIT" if ticket.target.kind == "advisory" else "TRANSACTION"
        status = "GRANTED" if ticket.state == "granted" else "PENDING"
        yield *what, None, place, mode, duration, status, None, database.connections[ticket.session].id, ticket.step
