"""CREATE INDEX, REINDEX and DROP INDEX, and the phases by which CONCURRENTLY avoids blocking writers.

Each phase is a transaction of its own that moves the index one step, and then waits out every transaction that may
still act on the step before:

    defined ──wait for writers──► built, ready ──wait for writers──► filled in ──wait for old snapshots──► valid

A failure between two phases undoes nothing that was committed, which is how an invalid index is left behind.
"""

from dataclasses import replace
from functools import partial

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.manager import SESSION_LEVEL, Tag
from lesson_engine.dialects.postgres.locks.modes import (
    ACCESS_EXCLUSIVE,
    SHARE,
    SHARE_UPDATE_EXCLUSIVE,
    LockMode,
)
from lesson_engine.dialects.postgres.locks.tables import lock_descendants, lock_relation
from lesson_engine.dialects.postgres.locks.waits import Want
from lesson_engine.dialects.postgres.statements.constraints.keys import KeyCheck
from lesson_engine.dialects.postgres.statements.ddl import dependencies, names
from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage.catalog import Index, Table
from lesson_engine.dialects.postgres.storage.layout import has_toast_table
from lesson_engine.model.events import Holder, Target
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.definitions import CreateIndex, Reindex
from lesson_engine.sql.syntax.queries import Name


def create_index(work: Work, statement: CreateIndex) -> Task[str]:
    if statement.concurrently:
        work.forbid_block("CREATE INDEX CONCURRENTLY")
    table = yield from work.open_table(statement.table, "SHARE UPDATE EXCLUSIVE" if statement.concurrently else "SHARE")
    if table.partition_key and statement.concurrently:
        raise SqlError("0A000", f'cannot create index on partitioned table "{table.name}" concurrently')
    if table.partition_key and not statement.table.only:
        yield from lock_descendants(work.backend, table, SHARE)
    statement = replace(statement, concurrently=False) if table.temporary else statement
    index = yield from indexes.define(work, table, statement)
    if index and statement.concurrently:
        yield from _holding(work, [table], _create(work, table, index))
    elif index:
        indexes.build(work, index)
    if index and table.partition_key:
        from lesson_engine.dialects.postgres.statements.ddl.hierarchy.indexes import spread

        yield from spread(work, index, only=statement.table.only)
    return "CREATE INDEX"


def _create(work: Work, table: Table, index: Index) -> Task[None]:
    yield from _build(work, table, [index])
    work.put(replace(index, ready=True, valid=True))


def _holding(work: Work, relations: list[Table | Index], phases: Task[None]) -> Task[None]:
    """The lock belongs to the session, so that it lasts from one phase's transaction to the next."""

    def release() -> None:
        for relation in relations:
            tag = Tag("relation", (relation.oid,))
            work.database.locks.release(work.backend.name, tag, SHARE_UPDATE_EXCLUSIVE, session_level=True)

    for relation in relations:
        yield from lock_relation(work.backend, relation, SHARE_UPDATE_EXCLUSIVE, level=SESSION_LEVEL)
    try:
        yield from phases
    except SqlError:
        release()
        raise
    yield from work.lock(relations[0], "SHARE UPDATE EXCLUSIVE")
    release()


def _build(work: Work, table: Table, new: list[Index]) -> Task[None]:
    yield from after_lockers(work, table, SHARE)
    for index in new:
        indexes.build(work, index, only_live=True)
        work.put(replace(index, ready=True))
        work.next_transaction()
    yield from after_lockers(work, table, SHARE)
    for index in new:
        reference = work.database.transactions.snapshot(work.backend.step)
        yield from _fill_in(work, index)
        work.next_transaction()
        yield from after_snapshots(work, reference.xmin)


def after_snapshots(work: Work, xmin: int) -> Task[None]:
    """Waits for the transactions that have a snapshot as old as this one."""
    older = [
        (other, Holder(other.name, snapshot.step, "snapshot", "statement"))
        for other in work.database.backends.values()
        if (snapshot := next((one for one in other.snapshots() if one.xmin <= xmin), None))
    ]
    yield from _await(work, older, needs_snapshot=True)


def _fill_in(work: Work, index: Index) -> Task[None]:
    """Adds the rows that were written after the build's snapshot by writers who did not yet keep the index up."""
    table, entries = work.shape(index.table), work.heap(index.table).indexes[index.oid]
    shape, run = table.index(index), Execution(work.backend, 2, work.backend.view(latest=True))
    present = {id(version) for versions in entries.versions.values() for version in versions}
    missing = [version for version in work.versions(index.table) if id(version) not in present]
    for key, values, version in indexes.entries_for(work, shape, missing):
        check = KeyCheck(run, table, shape, values, version)
        if index.unique and (rival := (yield from check.settled_rival())):
            raise check.violation(rival)
        entries.add(key, version)


def after_lockers(work: Work, table: Table, mode: LockMode) -> Task[None]:
    """Commits, and waits for those who now hold a lock that conflicts with `mode`, without ever asking for it."""
    work.next_transaction()
    lockers = [
        (work.database.backends[name], Holder(name, grant.step, grant.mode.sql, grant.cause))
        for name, grants in work.database.locks.holders.get(Tag("relation", (table.oid,)), {}).items()
        if (grant := next((one for one in grants if one.mode in mode.conflicts), None))
    ]
    yield from _await(work, lockers)


def _await(work: Work, others: list[tuple[Backend, Holder]], *, needs_snapshot: bool = False) -> Task[None]:
    """A transaction that has been prepared has left its session, and is waited for by its id instead."""
    awaited = [
        (other.virtualxid, other.current, other, holder) for other, holder in others if other is not work.backend
    ]
    for tag, transaction, other, holder in sorted(awaited, key=lambda one: (not one[2].pid, one[0])):
        want = Want(
            work.backend, partial(Target, "transaction", key=other.name), "SHARE", "statement", partial(tuple, [holder])
        )
        if other.transaction is transaction and other.pid and (not needs_snapshot or any(other.snapshots())):
            yield from want.acquire(tag, SHARE)
            want.release(tag, SHARE)
        if transaction.prepared_as is not None and transaction.xids:
            yield from want.transaction(min(transaction.xids))
        if want.waited_for is not None:
            want.report("granted")


def drop_index(work: Work, index: Index) -> Task[None]:
    if dependencies.has_dependents(work, index):
        yield from dependencies.drop(work, [index], cascade=False)
    table = work.catalog.table(index.table)
    work.put(replace(index, valid=False))
    yield from _holding(work, [table, index], _retire(work, table, [index]))


def _retire(work: Work, table: Table, old: list[Index]) -> Task[None]:
    """Readers stop using the indexes, then writers stop keeping them up, and only then are they dropped."""
    yield from after_lockers(work, table, ACCESS_EXCLUSIVE)
    for index in old:
        work.put(replace(index, valid=False, ready=False))
    work.widen_reads(table, [index.oid for index in old])
    yield from after_lockers(work, table, ACCESS_EXCLUSIVE)
    yield from dependencies.drop(work, [*old], cascade=False)


def reindex(work: Work, statement: Reindex) -> Task[str]:
    name, concurrently = statement.name, statement.concurrently
    if concurrently:
        work.forbid_block("REINDEX CONCURRENTLY")
    table_mode, index_mode = ("SHARE UPDATE EXCLUSIVE",) * 2 if concurrently else ("SHARE", "ACCESS EXCLUSIVE")
    if statement.kind == "INDEX":
        if isinstance(found := work.backend.names.relation(name), Index):
            yield from work.lock(work.catalog.table(found.table), table_mode)
        found = yield from work.open(name, index_mode)
        if not isinstance(found, Index):
            raise SqlError("42809", f'"{name.name}" is not an index')
        table, chosen = work.catalog.table(found.table), [found]
    else:
        found = yield from work.open(name, table_mode)
        if not isinstance(found, Table):
            raise SqlError("42809", f'"{name.name}" is not a table or materialized view')
        table, chosen = found, work.catalog.indexes(found.oid)
    if table.partition_key:
        yield from _reindex_partitions(work, table, chosen[0] if statement.kind == "INDEX" else None, statement)
    elif not chosen and not has_toast_table(table):
        purpose = "that can be reindexed concurrently" if concurrently else "to reindex"
        work.notice(f'table "{table.name}" has no indexes {purpose}')
    elif concurrently:
        if any(index.exclusion or (statement.kind == "TABLE" and not index.valid) for index in chosen):
            raise not_modelled("REINDEX CONCURRENTLY of an exclusion constraint, or of a table with an invalid index")
        yield from _holding(work, [table, *chosen], _replace(work, table, chosen))
    for index in () if concurrently or table.partition_key else chosen:
        yield from work.lock(index, index_mode)
        work.widen_reads(table, [index.oid])
        indexes.build(work, index)
        work.put(replace(index, ready=True, valid=True))
    return "REINDEX"


def _reindex_partitions(work: Work, table: Table, index: Index | None, statement: Reindex) -> Task[None]:
    """Each is done in a transaction of its own."""
    work.forbid_block(f"REINDEX {statement.kind}")
    if index is None:
        leaves: list[Table | Index] = [
            one for one in (yield from lock_descendants(work.backend, table, SHARE)) if not one.partition_key
        ]
    else:
        copies = work.catalog.copies(index)
        for copy in copies:
            yield from work.lock(copy, "SHARE")
            copies += work.catalog.copies(copy)
        leaves = [copy for copy in copies if not work.catalog.table(copy.table).partition_key]
    for leaf in leaves:
        work.next_transaction()
        found = work.catalog.definitions.get(leaf.oid)
        if found and (index or work.catalog.indexes(found.oid)):
            yield from reindex(work, replace(statement, name=Name(found.name, found.schema)))


def _replace(work: Work, table: Table, old: list[Index]) -> Task[None]:
    def renamed(index: Index, label: str) -> Index:
        name = names.made_up(index.name, [], label, partial(work.has_relation, index.schema))
        return replace(index, name=name, primary=False, constraint=False, valid=False)

    new = []
    for index in old:
        new.append((yield from indexes.register(work, replace(renamed(index, "ccnew"), ready=False))))
    yield from _build(work, table, new)
    retired = [renamed(index, "ccold") for index in old]
    for index, copy, leaving in zip(old, new, retired, strict=True):
        work.put(leaving)
        work.put(replace(index, oid=copy.oid, ready=True, valid=True))
    yield from _retire(work, table, retired)
