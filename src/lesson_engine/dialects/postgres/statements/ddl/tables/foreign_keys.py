"""Adding and validating foreign keys. Both tables are locked against writers, because both gain triggers."""

from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE
from lesson_engine.dialects.postgres.locks.tables import lock_descendants
from lesson_engine.dialects.postgres.opaque.kept import guard
from lesson_engine.dialects.postgres.statements.ddl.expressions import column_of, columns_in, forbid_virtual
from lesson_engine.dialects.postgres.statements.ddl.tables.constraints import constraint_name
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Catalog, ForeignKey, Index, Table
from lesson_engine.executor.plan import row_key
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.resolution import can_cast
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import ColumnRef
from lesson_engine.sql.types import Type

_FAMILIES = ({"int2", "int4", "int8"}, {"text", "varchar"})
"""Types whose values compare as they are stored."""
_MAY_REFERENCE = {"permanent": ("permanent",), "unlogged": ("permanent", "unlogged"), "temporary": ("temporary",)}


def _persistence(table: Table) -> str:
    return "temporary" if table.temporary else "unlogged" if table.unlogged else "permanent"


def add_foreign_key(work: Work, table: Table, key: syntax.ForeignKey) -> Task[ForeignKey]:
    name = constraint_name(work, table, key.name, list(key.columns), "fkey")
    parent = yield from work.open(key.table, "SHARE ROW EXCLUSIVE")
    if not isinstance(parent, Table) or parent.view:
        raise SqlError("42809", f'referenced relation "{key.table.name}" is not a table')
    kind = _persistence(table)
    if _persistence(parent) not in _MAY_REFERENCE[kind]:
        allowed = " or ".join(_MAY_REFERENCE[kind])
        raise SqlError("42P16", f"constraints on {kind} tables may reference only {allowed} tables")
    for owner, columns in ((table, key.columns + key.cleared), (parent, key.referenced)):
        for column in columns:
            if owner.position(column) is None:
                raise SqlError("42703", f'column "{column}" referenced in foreign key constraint does not exist')
    for column in key.cleared:
        if column not in key.columns:
            raise SqlError("42P10", f'column "{column}" referenced in ON DELETE SET action must be part of foreign key')
    referenced = _referenced_columns(work.catalog, parent, key.referenced)
    if len(referenced) != len(key.columns):
        raise SqlError("42830", "number of referencing and referenced columns for foreign key disagree")
    if any(column_of(table, column).generated for column in key.columns):
        for event, action in (("UPDATE", key.on_update), ("DELETE", key.on_delete)):
            if action.startswith("set") or (event, action) == ("UPDATE", "cascade"):
                message = f"invalid ON {event} action for foreign key constraint containing generated column"
                raise SqlError("42601", message)
    forbid_virtual(table, key.columns, "foreign key constraints")
    added = ForeignKey(
        *(work.new_oid(), table.schema, name, table.oid, key.columns, parent.oid, referenced),
        *(key.on_delete, key.on_update, key.match_full, key.deferrable, key.deferred, key.valid),
        cleared=tuple(dict.fromkeys(key.cleared)),
        enforced=key.enforced,
    )
    yield from attach(work, added)
    if table.partition_key or parent.partition_key:
        from lesson_engine.dialects.postgres.statements.ddl.hierarchy.foreign_keys import spread

        yield from spread(work, added)
    return added


def attach(work: Work, key: ForeignKey) -> Task[None]:
    table, parent = work.catalog.table(key.table), work.catalog.table(key.parent)
    for column, other in zip(key.columns, key.parent_columns, strict=True):
        ours, theirs = column_of(table, column).type, column_of(parent, other).type
        if not _comparable(ours, theirs):
            detail = (
                f'Key columns "{column}" of the referencing table and "{other}" of the referenced table '
                f"are of incompatible types: {ours.display} and {theirs.display}."
            )
            raise SqlError("42804", f'foreign key constraint "{key.name}" cannot be implemented', detail=detail)
    for end in (parent, table):
        yield from work.lock(end, "SHARE ROW EXCLUSIVE")
        yield from work.lock(end, "ACCESS SHARE")
    for index in supporting_indexes(work.catalog, key.parent, key.parent_columns)[:1]:
        yield from work.depend_on(index)
    work.put(key)


def _comparable(ours: Type, theirs: Type) -> bool:
    if ours.base == theirs.base or any({ours.name, theirs.name} <= family for family in _FAMILIES):
        return True
    if can_cast(ours, theirs, "implicit") or ours.category == theirs.category == "D":
        raise not_modelled(f"a foreign key from {ours.display} to {theirs.display}")
    return False


def supporting_indexes(catalog: Catalog, parent: int, columns: tuple[str, ...]) -> list[Index]:
    return [
        index
        for index in catalog.indexes(parent)
        if index.unique and index.valid and index.predicate is None
        if len(index.keys) == len(columns) and set(index.keys) == set(map(ColumnRef, columns))
    ]


def _referenced_columns(catalog: Catalog, parent: Table, typed: tuple[str, ...]) -> tuple[str, ...]:
    where = f'for referenced table "{parent.name}"'
    if not typed:
        primary = next((index for index in catalog.indexes(parent.oid) if index.primary), None)
        if primary is None:
            raise SqlError("42704", f"there is no primary key {where}")
        if primary.deferrable:
            raise SqlError("55000", f"cannot use a deferrable primary key {where}")
        return tuple(columns_in(*primary.keys))
    if len(set(typed)) < len(typed):
        raise SqlError("42830", "foreign key referenced-columns list must not contain duplicates")
    found = supporting_indexes(catalog, parent.oid, typed)
    if not found:
        raise SqlError("42830", f"there is no unique constraint matching given keys {where}")
    if all(index.deferrable for index in found):
        raise SqlError("55000", f"cannot use a deferrable unique constraint {where}")
    return typed


def validate(work: Work, key: ForeignKey) -> Task[None]:
    """One join over the latest rows of both tables, which locks none of them."""
    table, parent = work.catalog.table(key.table), work.catalog.table(key.parent)
    if table.partition_key or key.side == "referenced":
        return  # Each partition is checked against the whole parent, under its own copy of the key.
    yield from work.lock(parent, "ROW SHARE")
    for end in (table, parent):
        yield from work.lock(end, "ACCESS SHARE")
    for end in (table, parent):
        yield from work.lock_indexes(end, "ACCESS SHARE")
    if parent.partition_key:
        for partition in (yield from lock_descendants(work.backend, parent, ACCESS_SHARE)):
            yield from work.lock_indexes(partition, "ACCESS SHARE")
    if work.heap(table.oid).versions:
        guard(work.catalog, parent.oid, "lock")
    ours = [table.columns.index(column_of(table, name)) for name in key.columns]
    theirs = [parent.columns.index(column_of(parent, name)) for name in key.parent_columns]
    types = [table.columns[at].type for at in ours]
    comparable = row_key(POSTGRES, types)
    # Whether the server scans the parent or probes its key depends on the plan, so that is not reported as a scan.
    present = {comparable(tuple(row[at] for at in theirs)) for row in work.all_rows(parent, is_scan=False)}
    for row in work.rows(table):
        values = tuple(row[at] for at in ours)
        if None not in values and comparable(values) not in present:
            shown = ", ".join(map(POSTGRES.to_text, values, types))
            detail = f'Key ({", ".join(key.columns)})=({shown}) is not present in table "{parent.name}".'
        elif key.match_full and 0 < values.count(None) < len(values):
            detail = "MATCH FULL does not allow mixing of null and nonnull key values."
        else:
            continue
        message = f'insert or update on table "{table.name}" violates foreign key constraint "{key.name}"'
        raise SqlError("23503", message, detail=detail)
