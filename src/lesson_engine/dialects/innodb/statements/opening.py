"""Before a statement runs, the server opens its tables: it takes their metadata locks, in the order typed."""

from collections.abc import Iterator

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import SNRW, SR, SRO, SW
from lesson_engine.dialects.innodb.locks.waits import lock_table, lock_table_name
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import LockTables
from lesson_engine.dialects.innodb.statements.foreign_keys import related
from lesson_engine.dialects.innodb.storage.catalog import DATABASE
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import Node, Statement, Subquery, children, walk
from lesson_engine.sql.syntax.queries import CommonTable, Derived, Query, TableRef


def _tables(node: Node, for_update: frozenset[str] | None, hidden: frozenset[str]) -> Iterator[tuple[TableRef, bool]]:
    """Each table that is named, and whether FOR UPDATE covers it. An empty `for_update` covers every table."""
    if isinstance(node, TableRef):
        if node.name.schema == DATABASE or (node.name.schema is None and node.name.name not in hidden):
            yield node, for_update is not None and (not for_update or (node.alias or node.name.name) in for_update)
        return
    if isinstance(node, Query):
        clauses = [clause for clause in node.locking if clause.strength == "FOR UPDATE"]
        for_update = frozenset(name.name for clause in clauses for name in clause.of) if clauses else None
        hidden |= {table.name for table in node.ctes}
    if isinstance(node, CommonTable) and not node.recursive:
        hidden -= {node.name}
    for child in children(node):
        yield from _tables(child, for_update, hidden)


def open_tables(run: Execution, statement: Statement, target: TableRef | None = None, *events: str) -> Task[None]:
    """`events` are what the statement does to the rows of its `target`: insert, update or delete."""
    database, connection = run.database, run.connection
    named = [(ref, writes or ref is target) for ref, writes in _tables(statement, None, frozenset())]
    if not named:
        return
    if run.transaction.read_only and any(writes for _, writes in named):
        raise ER.CANT_EXECUTE_IN_READ_ONLY_TRANSACTION()
    if connection.locked_tables:
        _require_locked(run, named)
        return
    before = len(database.metadata.held(run.name))
    try:
        for ref, writes in named:
            yield from lock_table_name(run, ref.name.name, SW if writes else SR)
            database.table(ref.name.name)
        if target is not None and connection.settings.foreign_key_checks:
            for name, mode in list(related(database, target.name.name, set(events))):
                yield from lock_table_name(run, name, mode)
    except SqlError:
        database.metadata.release(database.metadata.held(run.name)[before:])
        raise


def _require_locked(run: Execution, named: list[tuple[TableRef, bool]]) -> None:
    """Under LOCK TABLES a statement may use each locked name once, and no other."""
    locked = {(table, alias): writable for table, alias, writable in run.connection.locked_tables}
    for ref, writes in named:
        alias = ref.alias or ref.name.name
        if (ref.name.name, alias) not in locked:
            raise ER.TABLE_NOT_LOCKED(alias)
        if not locked.pop((ref.name.name, alias)) and writes:
            raise ER.TABLE_NOT_LOCKED_FOR_WRITE(alias)


def reject_reading_target(statement: Statement, target: TableRef) -> None:
    """A subquery may read the table being written only from inside a derived table, which is copied first."""
    pending: list[Node] = [node.query for node in walk(statement, subqueries=False) if isinstance(node, Subquery)]
    for node in pending:
        if isinstance(node, TableRef) and node.name.name == target.name.name:
            raise ER.UPDATE_TABLE_USED(target.alias or target.name.name, position=node.position)
        if not isinstance(node, Derived):
            pending += children(node)


def unlock_tables(run: Execution) -> None:
    held = run.database.metadata.held(run.name)
    run.database.metadata.release([one for one in held if one.duration == "EXPLICIT" and one.target.kind == "table"])
    run.connection.locked_tables = ()


def lock_tables(run: Execution, statement: LockTables) -> Task[None]:
    """Tables to write are locked first, by name. Those that their foreign keys reach are locked too."""
    database, tables = run.database, [(ref.name.name, writes) for ref, writes in statement.tables]
    written = sorted(name for name, writes in tables if writes)
    reached = [found for name in written for found in related(database, name, {"insert", "update", "delete"})]
    wanted = [(name, SNRW) for name in written] + [(name, SRO) for name, writes in tables if not writes]
    try:
        for name, mode in wanted + [(name, SNRW if mode == SW else SRO) for name, mode in reached]:
            yield from lock_table_name(run, name, mode, "EXPLICIT")
            database.table(name)
    except SqlError:
        unlock_tables(run)
        raise
    for name, writes in tables if not run.connection.settings.autocommit else ():
        lock_table(run, name, "X" if writes else "S")
    aliased = ((ref.name.name, ref.alias or ref.name.name, writes) for ref, writes in statement.tables)
    run.connection.locked_tables = tuple(aliased)
