"""Foreign keys on and to partitioned tables.

The key is copied for each partition at either end. A copy on the referencing side checks that partition's new rows
against the whole parent. A copy on the referenced side acts on the whole child table when a row of that partition goes.
"""

from dataclasses import replace
from functools import partial

from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE, SHARE_ROW_EXCLUSIVE
from lesson_engine.dialects.postgres.locks.tables import lock_descendants
from lesson_engine.dialects.postgres.partitions.bounds import learn_bounds
from lesson_engine.dialects.postgres.statements.ddl import names
from lesson_engine.dialects.postgres.statements.ddl.hierarchy.indexes import partitions
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.statements.shapes import key_text
from lesson_engine.dialects.postgres.storage.catalog import ForeignKey, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled


def spread(work: Work, key: ForeignKey) -> Task[None]:
    parent = work.catalog.table(key.parent)
    if parent.partition_key:
        yield from lock_descendants(work.backend, parent, SHARE_ROW_EXCLUSIVE)
    for partition in partitions(work, parent):
        yield from _copy_for_referenced(work, key, partition)
    for partition in partitions(work, work.catalog.table(key.table)):
        yield from _copy_for_referencing(work, key, partition)


def provide(work: Work, parent: Table, partition: Table) -> Task[None]:
    """For a new partition. The tables at the other end of each key are locked against writers."""
    for key in work.catalog.foreign_keys(parent.oid):
        if key.side != "referenced":
            yield from work.lock(referenced := work.catalog.table(key.parent), "SHARE ROW EXCLUSIVE")
            if referenced.partition_key:
                yield from lock_descendants(work.backend, referenced, SHARE_ROW_EXCLUSIVE)
            yield from _copy_for_referencing(work, key, partition)
    for key in work.catalog.referencing(parent.oid):
        if key.side != "referencing":
            yield from work.lock(work.catalog.table(key.table), "SHARE ROW EXCLUSIVE")
            yield from _copy_for_referenced(work, key, partition)


def _copy(work: Work, key: ForeignKey, table: Table) -> ForeignKey:
    name = key.name
    if name in names.constraint_names(work.catalog, table):
        first = work.catalog.definitions[[key.oid, *work.catalog.origins(key)][-1]]
        name = names.made_up(first.name, [], "", partial(names.has_constraint, work.catalog, table.schema))
    return replace(key, oid=work.new_oid(), schema=table.schema, name=name, table=table.oid, origin=key.oid)


def _copy_for_referenced(work: Work, key: ForeignKey, partition: Table) -> Task[None]:
    yield from work.lock(partition, "SHARE ROW EXCLUSIVE")
    yield from work.lock(table := work.catalog.table(key.table), "ACCESS SHARE")
    copy = replace(_copy(work, key, table), parent=partition.oid, side="referenced")
    work.put(copy)
    for below in partitions(work, partition):
        yield from _copy_for_referenced(work, copy, below)


def _copy_for_referencing(work: Work, key: ForeignKey, partition: Table) -> Task[None]:
    yield from work.lock(partition, "SHARE ROW EXCLUSIVE")
    for own in work.catalog.foreign_keys(partition.oid):
        if not own.origin and _essence(own) == _essence(key):
            # Adopting it saves a scan. But its triggers on the other table go, and that shuts out even readers there.
            yield from work.lock(work.catalog.table(key.parent), "ACCESS EXCLUSIVE")
            for surplus in work.catalog.copies(own):
                if surplus.side == "referenced":
                    yield from _drop_copy(work, surplus)
            work.put(replace(own, origin=key.oid, side="referencing", valid=own.valid or key.valid))
            return
    yield from work.lock(work.catalog.table(key.parent), "ACCESS SHARE")
    copy = replace(_copy(work, key, partition), side="referencing")
    work.put(copy)
    for below in partitions(work, partition):
        yield from _copy_for_referencing(work, copy, below)


def _drop_copy(work: Work, key: ForeignKey) -> Task[None]:
    for oid in (key.parent, key.table):
        yield from work.lock(work.catalog.table(oid), "ACCESS EXCLUSIVE")
    if work.has_pending_checks(key.parent):
        raise not_modelled("dropping a foreign key while deferred checks wait")
    for copy in work.catalog.copies(key):
        yield from _drop_copy(work, copy)
    work.remove(key.oid)


def _essence(key: ForeignKey) -> object:
    timing = key.deferrable, key.deferred, key.enforced
    return key.columns, key.parent, key.parent_columns, key.on_delete, key.on_update, key.match_full, timing


def require_unreferenced(work: Work, partition: Table) -> Task[None]:
    """Before a DETACH. The referencing tables stay locked against writers, so that the answer stays true."""
    shape = work.shape(partition.oid)
    for key in work.catalog.referencing(partition.oid):
        if key.side != "referenced" or not key.enforced:
            continue
        yield from work.lock(table := work.catalog.table(key.table), "SHARE")
        yield from learn_bounds(work.backend, partition)
        for end in (table, partition):
            yield from work.lock(end, "ACCESS SHARE")
        if table.partition_key:
            yield from lock_descendants(work.backend, table, ACCESS_SHARE)
        held = {shape.pick(row, key.parent_columns) for row in work.all_rows(partition)}
        referencing = work.shape(table.oid)
        for row in work.all_rows(table):
            if None not in (values := referencing.pick(row, key.columns)) and values in held:
                shown = key_text(key.columns, values, referencing.pick(referencing.types, key.columns))
                message = f'removing partition "{partition.name}" violates foreign key constraint "{key.name}"'
                raise SqlError("23503", message, detail=f'Key {shown} is still referenced from table "{table.name}".')


def release(work: Work, partition: Table) -> Task[None]:
    """A detached table keeps its copies of its parent's keys, as keys of its own. Those that referred to it go."""
    for key in work.catalog.foreign_keys(partition.oid):
        if key.side == "referencing":
            yield from work.lock(referenced := work.catalog.table(key.parent), "SHARE ROW EXCLUSIVE")
            yield from work.lock(partition, "ACCESS SHARE")
            work.put(key := replace(key, origin=0, side="both"))
            for below in partitions(work, referenced):
                yield from _copy_for_referenced(work, key, below)
    for key in work.catalog.referencing(partition.oid):
        if key.side == "referenced":
            yield from _drop_copy(work, key)
