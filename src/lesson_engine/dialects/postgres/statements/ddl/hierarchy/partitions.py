"""A partition's coming and going: CREATE TABLE … PARTITION OF, ATTACH and DETACH.

                           The parent               The partition                              A default partition
    PARTITION OF, DROP     ACCESS EXCLUSIVE         ACCESS EXCLUSIVE                           ACCESS EXCLUSIVE
    ATTACH                 SHARE UPDATE EXCLUSIVE   ACCESS EXCLUSIVE                           ACCESS EXCLUSIVE
    DETACH                 ACCESS EXCLUSIVE         ACCESS EXCLUSIVE                           ACCESS EXCLUSIVE
    DETACH CONCURRENTLY    SHARE UPDATE EXCLUSIVE   the same, and at last ACCESS EXCLUSIVE     not allowed

CONCURRENTLY is two transactions. The first hides the partition from new snapshots. The second waits for everyone who
has a lock on the parent, and then finishes. If it is cancelled, the partition stays half detached until FINALIZE.
"""

from dataclasses import replace

from lesson_engine.dialects.postgres.locks.modes import ACCESS_EXCLUSIVE
from lesson_engine.dialects.postgres.locks.tables import lock_descendants, lock_if_there
from lesson_engine.dialects.postgres.partitions.bounds import fits, learn_bounds
from lesson_engine.dialects.postgres.statements.ddl.hierarchy import (
    bounds,
    conditions,
    foreign_keys,
    indexes,
    inheritance,
)
from lesson_engine.dialects.postgres.statements.ddl.indexes.concurrently import after_lockers, after_snapshots
from lesson_engine.dialects.postgres.statements.ddl.tables.foreign_keys import validate
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.definitions import Attach, ColumnDefinition, CreateTable, Detach, ForValues, Inherit

FINALIZE_HINT = "Use ALTER TABLE ... DETACH PARTITION ... FINALIZE to complete the pending detach operation."


def _lock_default(work: Work, parent: Table) -> Task[Table | None]:
    """Its bounds are "all the rest", so they change whenever another partition comes or goes."""
    default = bounds.default_partition(work, parent)
    return default and (yield from lock_if_there(work.backend, default, ACCESS_EXCLUSIVE))


def placed(work: Work, table: Table, statement: CreateTable) -> Task[Table]:
    """A table that is being made, with what it has from its parents, its bounds, and its own partition key."""
    parents = yield from inheritance.open_parents(work, statement, table.schema)
    table = inheritance.with_parents(work, table, parents)
    yield from work.claim(table.schema, table.name, has_type=True)  # Only now: a name that is taken still waits above.
    if statement.bounds:
        for element in statement.elements:
            if isinstance(element, ColumnDefinition) and table.position(element.name) is None:
                raise SqlError("42703", f'column "{element.name}" does not exist')
        table = replace(table, tablespace=table.tablespace or parents[0].tablespace)
        table = yield from _bounded(work, parents[0], table, statement.bounds)
    if statement.partition_by:
        if statement.options:
            hint = "Specify storage parameters for its leaf partitions instead."
            raise SqlError("42809", "cannot specify storage parameters for a partitioned table", hint=hint)
        table = replace(table, partition_key=bounds.partition_key(work, table, statement.partition_by))
    return table


def _bounded(work: Work, parent: Table, table: Table, clause: ForValues) -> Task[Table]:
    default = yield from _lock_default(work, parent)
    wanted = yield from bounds.read_bounds(work, parent, clause)
    bounds.require_room(work, parent, table.name, wanted)
    if default:
        yield from bounds.check_default(work, parent, default, wanted)
    return replace(table, bounds=wanted)


def equip(work: Work, parent: Table, partition: Table) -> Task[None]:
    for index in work.catalog.indexes(parent.oid):
        yield from indexes.provide(work, index, partition, "ACCESS SHARE")
    yield from foreign_keys.provide(work, parent, partition)


def _require_partitioned(parent: Table, action: str) -> None:
    if not parent.partition_key:
        message = f'ALTER action {action} cannot be performed on relation "{parent.name}"'
        raise SqlError("42809", message, detail="This operation is not supported for tables.")


def rearrange(work: Work, table: Table, action: Attach | Detach | Inherit) -> Task[None]:
    if isinstance(action, Inherit):
        return inheritance.change_parent(work, table, action)
    return _attach(work, table, action) if isinstance(action, Attach) else _detach(work, table, action)


def _attach(work: Work, parent: Table, action: Attach) -> Task[None]:
    _require_partitioned(parent, "ATTACH PARTITION")
    assert action.bounds is not None
    wanted = yield from bounds.read_bounds(work, parent, action.bounds)
    default = yield from _lock_default(work, parent)
    table = yield from work.open_table(action.partition, "ACCESS EXCLUSIVE")
    if table.bounds:
        raise SqlError("42809", f'"{table.name}" is already a partition')
    if table.parents or (work.catalog.children(table) and not table.partition_key):
        raise SqlError("42809", f"cannot attach inheritance {'child' if table.parents else 'parent'} as partition")
    family = [table, *(yield from lock_descendants(work.backend, table, ACCESS_EXCLUSIVE))]
    inheritance.forbid_circle(parent, family)
    inheritance.require_same_life(parent, table.temporary)
    _forbid_own_columns(parent, table)
    bounds.require_room(work, parent, table.name, wanted)
    valid_keys = {key.oid for one in family for key in work.catalog.foreign_keys(one.oid) if key.valid}
    work.put(table := replace(inheritance.link(parent, table), bounds=wanted))
    yield from equip(work, work.catalog.table(parent.oid), table)
    yield from learn_bounds(work.backend, parent)
    if default:
        yield from lock_descendants(work.backend, default, ACCESS_EXCLUSIVE)
    for one in family:
        _check_rows(work, table, work.catalog.table(one.oid))
    if default:
        yield from bounds.check_default(work, work.catalog.table(parent.oid), default, wanted)
    for key in (key for one in family for key in work.catalog.foreign_keys(one.oid)):
        if key.valid and key.oid not in valid_keys:
            yield from validate(work, key)


def _forbid_own_columns(parent: Table, table: Table) -> None:
    for column in table.columns:
        if column.identity:
            message = f'table "{table.name}" being attached contains an identity column "{column.name}"'
            raise SqlError("55000", message, detail="The new partition may not contain an identity column.")
        if parent.position(column.name) is None:
            message = f'table "{table.name}" contains column "{column.name}" not found in parent "{parent.name}"'
            raise SqlError("42804", message, detail="The new partition may contain only the columns present in parent.")


def _check_rows(work: Work, attached: Table, holder: Table) -> None:
    wanted = conditions.whole_condition(work, attached)
    if any(conditions.is_proved(work, one, wanted) for one in (attached, holder)):
        return
    shape, own = work.shape(attached.oid), work.shape(holder.oid)
    if not all(fits(work.backend, shape, shape.row_from(own, row)) for row in work.rows(holder)):
        raise SqlError("23514", f'partition constraint of relation "{holder.name}" is violated by some row')


def _detach(work: Work, parent: Table, action: Detach) -> Task[None]:
    _require_partitioned(parent, "DETACH PARTITION" + (" ... FINALIZE" if action.how == "finalize" else ""))
    concurrently = action.how == "concurrently"
    if concurrently and bounds.default_partition(work, parent):
        raise SqlError("55000", "cannot detach partitions concurrently when a default partition exists")
    if action.how == "at once":
        yield from _lock_default(work, parent)
    table = yield from work.open_table(
        action.partition, "SHARE UPDATE EXCLUSIVE" if concurrently else "ACCESS EXCLUSIVE"
    )
    if action.how == "finalize":
        snapshot = work.backend.current.snapshot or work.backend.stack.top.snapshot
        yield from after_snapshots(work, snapshot.xmin if snapshot else 0)
    _require_attached(work, parent, table, action)
    if action.how != "finalize":
        yield from foreign_keys.require_unreferenced(work, table)
    if concurrently:
        table = yield from _hide_and_wait(work, parent, table)
    work.put(table := inheritance.unlinked(work, parent, table))
    yield from foreign_keys.release(work, table)
    for index in work.catalog.indexes(table.oid):
        if index.origin:
            yield from work.lock(index, "ACCESS EXCLUSIVE")
            work.put(replace(index, origin=0))
    yield from lock_descendants(work.backend, table, ACCESS_EXCLUSIVE)


def _require_attached(work: Work, parent: Table, table: Table, action: Detach) -> None:
    pending = next((one for one in work.catalog.children(parent) if one.detached_by), None)
    if pending and action.how == "concurrently":
        message = (
            f'partition "{pending.name}" already pending detach in partitioned table "{parent.schema}.{parent.name}"'
        )
        raise SqlError("55000", message, hint=FINALIZE_HINT)
    if parent.oid not in table.parents:
        raise SqlError("42P01", f'relation "{table.name}" is not a partition of relation "{parent.name}"')
    if table.detached_by and action.how == "at once":
        detail = "The partition is being detached concurrently or has an unfinished detach."
        raise SqlError("55000", f'cannot detach partition "{table.name}"', detail=detail, hint=FINALIZE_HINT)
    if not table.detached_by and action.how == "finalize":
        detail = "There's no pending concurrent detach."
        raise SqlError("55000", f'cannot complete detaching partition "{table.name}"', detail=detail)


def _hide_and_wait(work: Work, parent: Table, table: Table) -> Task[Table]:
    conditions.keep_as_check(work, table)
    work.put(replace(work.catalog.table(table.oid), detached_by=work.backend.xid(0)))
    yield from after_lockers(work, parent, ACCESS_EXCLUSIVE)
    yield from work.lock(parent, "SHARE UPDATE EXCLUSIVE")
    found = yield from lock_if_there(work.backend, table, ACCESS_EXCLUSIVE)
    if parent.oid not in work.catalog.definitions:
        raise SqlError("55000", f'partitioned table "{parent.name}" was removed concurrently')
    if found is None:
        raise SqlError("55000", f'partition "{table.name}" was removed concurrently')
    if parent.oid not in found.parents:
        raise SqlError("42P01", f'relation "{table.name}" is not a partition of relation "{parent.name}"')
    return found
