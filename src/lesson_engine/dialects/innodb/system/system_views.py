"""performance_schema.data_locks and data_lock_waits. An implicit lock is in neither until someone meets it."""

from collections.abc import Callable, Iterator

from lesson_engine.dialects.innodb.database import Database
from lesson_engine.dialects.innodb.locks.modes import Lock
from lesson_engine.dialects.innodb.sql.syntax import Spelt
from lesson_engine.dialects.innodb.sql.values import STRING, UNSIGNED, to_text
from lesson_engine.dialects.innodb.storage.catalog import DATABASE, SUPREMUM, Column, Key, Row
from lesson_engine.dialects.innodb.storage.records import Tree
from lesson_engine.dialects.innodb.storage.transactions import Transaction
from lesson_engine.executor.plan import Relation
from lesson_engine.model.searchable import Sight
from lesson_engine.sql.bound import Value
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.queries import Name

_OWNER = ("ENGINE_LOCK_ID", "ENGINE_TRANSACTION_ID", "THREAD_ID", "EVENT_ID")
_NUMBERS = ("TRANSACTION_ID", "THREAD_ID", "EVENT_ID", "INSTANCE_BEGIN")


def _identity(database: Database, owner: Transaction, structure: int, place: int, step: int) -> Row:
    return f"{owner.id}:{structure}:{place}", owner.id, database.connections[owner.session].id, step


def _record_identity(database: Database, lock: Lock, key: Key) -> tuple[Row, int]:
    structure = database.locks.owned[lock.owner].index(lock) + 1
    return _identity(database, lock.owner, structure, lock.tree.count((), key), lock.keys[key].step), structure


def _field(value: Value, column: Column) -> str:
    if value is None:
        return "NULL"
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
        _field(row[at], columns[at]) if at < len(columns) else f"0x{row[at]:012X}" for at in tree.layout.fields
    )


def _data_locks(database: Database) -> Iterator[Row]:
    for owner, table_locks in database.locks.table_locks.items():
        for place, ((table, mode), step) in enumerate(table_locks.items()):
            identity = _identity(database, owner, 0, place, step)
            yield "INNODB", *identity, DATABASE, table, None, None, None, 0, "TABLE", mode, "GRANTED", None
    for lock in (lock for held in database.locks.owned.values() for lock in held):
        layout, status = lock.tree.layout, "WAITING" if lock.waiting else "GRANTED"
        for key in sorted(lock.keys, key=lambda key: (key != SUPREMUM, key)):
            identity, structure = _record_identity(database, lock, key)
            where = (DATABASE, layout.table.name, None, None, layout.name, structure)
            yield "INNODB", *identity, *where, "RECORD", lock.mode.name(key), status, _lock_data(lock.tree, key)


def _data_lock_waits(database: Database) -> Iterator[Row]:
    for request in database.locks.requests.values():
        wanted, structure = _record_identity(database, request.lock, request.key)
        for lock in database.locks.in_the_way(request):
            held, held_structure = _record_identity(database, lock, request.key)
            yield "INNODB", *wanted, structure, *held, held_structure


_VIEWS: dict[str, tuple[tuple[str, ...], Callable[[Database], Iterator[Row]]]] = {
    "data_locks": (
        (
            *("ENGINE", *_OWNER, "OBJECT_SCHEMA", "OBJECT_NAME", "PARTITION_NAME", "SUBPARTITION_NAME", "INDEX_NAME"),
            *("OBJECT_INSTANCE_BEGIN", "LOCK_TYPE", "LOCK_MODE", "LOCK_STATUS", "LOCK_DATA"),
        ),
        _data_locks,
    ),
    "data_lock_waits": (
        (
            "ENGINE",
            *(f"{side}_{name}" for side in ("REQUESTING", "BLOCKING") for name in (*_OWNER, "OBJECT_INSTANCE_BEGIN")),
        ),
        _data_lock_waits,
    ),
}


def relation(database: Database, name: Name) -> Relation:
    if name.schema != "performance_schema" or name.name not in _VIEWS:
        raise not_modelled(f"the table {name}", name.position)
    database.lookout.saw(Sight.EVERYTHING)
    names, rows = _VIEWS[name.name]
    columns = tuple((Spelt(column), UNSIGNED if column.endswith(_NUMBERS) else STRING) for column in names)
    return Relation(columns, rows=lambda frame: iter(list(rows(database))))
