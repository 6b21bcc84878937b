"""ALTER COLUMN … TYPE, which rewrites the table unless every stored value is already one of the new type."""

from dataclasses import replace

from lesson_engine.dialects.postgres.statements.ddl import dependencies, sequences
from lesson_engine.dialects.postgres.statements.ddl.dependencies import index_columns
from lesson_engine.dialects.postgres.statements.ddl.expressions import (
    RowExpression,
    column_of,
    columns_in,
    with_casts,
    with_column,
)
from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.tables import columns, foreign_keys
from lesson_engine.dialects.postgres.statements.ddl.tables.alter_columns import NULL, filler_of, rewrite_for
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Column, Index, Table
from lesson_engine.dialects.postgres.storage.routines import Trigger
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import quote_name
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import Cast, ColumnRef, Expression
from lesson_engine.sql.types import TEXT, UNKNOWN, Type


def set_type(work: Work, table: Table, action: syntax.SetType) -> Task[None]:
    using = action.using and RowExpression(work, table, action.using, "transform expression")
    old = column_of(table, action.column)
    new = columns.collated(work, replace(old, type=columns.column_type(work, old.name, action.type)), action.collation)
    if old.identity:
        sequences.check_identity_type(new.type)
    value = using or RowExpression(work, table, ColumnRef(old.name), "transform expression")
    if not value.assign(new.type):
        message = f'column "{old.name}" cannot be cast automatically to type {new.type.display}'
        if action.using:
            raise SqlError(
                "42804", f"result of USING clause for {message}", hint="You might need to add an explicit cast."
            )
        hint = f'You might need to specify "USING {quote_name(old.name)}::{new.type.declared}".'
        raise SqlError("42804", message, hint=hint)
    _check_retyping(work, table, old, new.type)
    for trigger in work.catalog.on(table.oid, Trigger):
        if old.name in (*trigger.firing.columns, *columns_in(trigger.firing.when)):
            detail = f'trigger {trigger.name} on table {work.shown(table)} depends on column "{old.name}"'
            raise SqlError("0A000", "cannot alter type of a column used in a trigger definition", detail=detail)
    if old.identity and old.sequence:
        yield from sequences.reconfigure(work, work.sequence(old.sequence), (("as", new.type.name),))
    yield from sequences.hold_for_default(work, old)
    keeps_rows = _keeps_values(work, old, action.using or ColumnRef(old.name), new.type)
    yield from replace_column(work, table, old, new, None if keeps_rows else value)


def replace_column(work: Work, table: Table, old: Column, new: Column, value: RowExpression | None) -> Task[None]:
    """Makes again whatever rests on the column. With a `value` for it, the table is rewritten."""
    keys = [key for key in work.catalog.foreign_keys(table.oid) if old.name in key.columns]
    keys += [key for key in work.catalog.referencing(table.oid) if old.name in key.parent_columns]
    if any(key.origin or work.catalog.copies(key) for key in keys):
        raise not_modelled("changing a column in a foreign key on or to a partitioned table")
    if any(work.has_pending_checks(key.table, key.parent) for key in keys):
        raise not_modelled("changing a foreign key's column while deferred checks wait")
    for key in keys:
        yield from work.lock(
            work.catalog.table(key.parent if key.table == table.oid else key.table), "ACCESS EXCLUSIVE"
        )
    changed = _retyped(work, table, old, new)
    affected = [index for index in work.catalog.indexes(table.oid) if old.name in index_columns(index)]
    # Indexes and foreign keys are dropped and made again, so they are checked after the others from now on.
    for index in sorted(affected, key=lambda index: not index.constraint):
        yield from _remake(work, table, index, old, new, keeps_rows=value is None)
    work.remove(*(key.oid for key in keys))
    keys = [replace(key, oid=work.new_oid()) for key in sorted(set(keys), key=lambda key: key.oid)]
    for key in keys:
        yield from foreign_keys.attach(work, key)
    if value is None:
        return
    at, rows = table.columns.index(old), []
    for row in work.rows(table):
        rows.append((*row[:at], (yield from value.of(row)), *row[at + 1 :]))
    yield from rewrite_for(work, changed, new, rows)
    for key in keys:
        if key.valid:
            yield from foreign_keys.validate(work, key)


def _remake(work: Work, table: Table, index: Index, old: Column, new: Column, *, keeps_rows: bool) -> Task[None]:
    """If the rows are kept, the server reuses the index's file where it can, and then does not scan the table."""
    # A key has its column's collation, unless another was typed on it.
    follows = [
        key == ColumnRef(old.name) and typed in (None, old.collation)
        for key, typed in zip(index.keys, index.collations, strict=True)
    ]
    is_plain = index.predicate is None and all(isinstance(key, ColumnRef) for key in index.keys)
    is_reused = index.valid and is_plain and (old.collation == new.collation or not any(follows))
    collations = tuple(None if same else typed for same, typed in zip(follows, index.collations, strict=True))
    yield from work.lock(table, "SHARE")
    for mode in ("ACCESS SHARE", "ACCESS EXCLUSIVE") if keeps_rows else ("ACCESS EXCLUSIVE",):
        yield from work.lock(index, mode)
    work.widen_reads(table, [index.oid])
    work.remove(index.oid)
    made = yield from indexes.register(work, replace(index, ready=True, valid=True, collations=collations))
    for copy in work.catalog.copies(index):
        work.put(replace(copy, origin=made.oid))
    if keeps_rows:
        indexes.build(work, made, measure=not is_reused)


def _retyped(work: Work, table: Table, old: Column, new: Column) -> Table:
    """Defines the table with the new column, once its checks and indexes are known to make sense with it."""

    def kept(node: Expression) -> Expression:
        return node if old.type.category == new.type.category else with_casts(node, old)

    checks = tuple(replace(check, expression=kept(check.expression)) for check in table.checks)
    changed = replace(with_column(table, old.name, new), checks=checks)
    for check in checks:
        RowExpression(work, changed, check.expression, "check constraint").as_condition("CHECK")
    for index in work.catalog.indexes(table.oid):
        if old.name in index_columns(index):
            index = replace(index, predicate=index.predicate and kept(index.predicate))
            indexes.described(work, changed, index, tuple(map(syntax.IndexKey, index.keys)))
            work.put(index)
    work.put(changed)
    return changed


def _check_retyping(work: Work, table: Table, column: Column, type: Type) -> None:
    if column.generated:
        raise not_modelled("changing the type of a generated column")
    for reader in dependencies.column_readers(work.catalog, table.oid, column.name):
        detail = f'rule _RETURN on {dependencies.describe(work, reader)} depends on column "{column.name}"'
        raise SqlError("0A000", "cannot alter type of a column used by a view or rule", detail=detail)
    if (node := filler_of(work, column)) != NULL:
        default = RowExpression(work, table, node, "DEFAULT expression")
        if default.bound.type == UNKNOWN:
            default.assign(column.type)
        if not default.assign(type):
            message = f'default for column "{column.name}" cannot be cast automatically to type {type.display}'
            raise SqlError("42804", message)
    for other in table.columns:
        if column.name in columns_in(other.generated):
            detail = f'Column "{column.name}" is used by generated column "{other.name}".'
            raise SqlError("0A000", "cannot alter type of a column used by a generated column", detail=detail)


def _keeps_values(work: Work, column: Column, using: Expression, type: Type) -> bool:
    if isinstance(using, Cast):
        between = columns.column_type(work, column.name, using.type)
        return _is_relabelling(between, type) and _keeps_values(work, column, using.operand, between)
    return using == ColumnRef(column.name) and _is_relabelling(column.type, type)


def _is_relabelling(old: Type, new: Type) -> bool:
    """Whether every stored value is already one of the new type. Time stamps qualify because the zone is UTC."""
    if old != new and new.domain and new.domain.has_constraints:
        return False
    old, new = (one.domain.underlying if one.domain else one for one in (old, new))
    names = {old.name, new.name}
    if old == new or (old.name == "varchar" and new == TEXT):
        return True
    if not (names <= {"text", "varchar"} or names <= {"timestamp", "timestamptz"} or names == {"numeric"}):
        return False
    if not new.modifiers or (new.category == "D" and new.modifiers == (6,)):
        return True
    return bool(old.modifiers) and new.modifiers[1:] == old.modifiers[1:] and new.modifiers >= old.modifiers
