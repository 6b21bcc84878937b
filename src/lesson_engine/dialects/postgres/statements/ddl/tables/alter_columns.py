"""The actions of ALTER TABLE on columns.

Some only change the definition, and every row version stays as it was. Others rewrite the table: its live rows are
written afresh by this transaction, so a snapshot from before finds the table empty.
"""

from dataclasses import replace

from lesson_engine.dialects.postgres.statements.ddl import dependencies, sequences
from lesson_engine.dialects.postgres.statements.ddl.dependencies import Member, index_columns
from lesson_engine.dialects.postgres.statements.ddl.expressions import (
    RowExpression,
    calls_volatile,
    column_of,
    columns_in,
    value_for,
    with_casts,
    with_column,
    with_columns,
)
from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.tables import columns, foreign_keys
from lesson_engine.dialects.postgres.statements.ddl.tables.constraints import VALIDATE_HINT, validate_rows
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Column, Index, Sequence, Table
from lesson_engine.dialects.postgres.storage.routines import Trigger
from lesson_engine.executor.scope import rewrite
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import quote_name
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import Call, Cast, ColumnRef, Constant, Expression
from lesson_engine.sql.types import TEXT, UNKNOWN, Type

_NULL = Constant("null", "null")


def _filler(work: Work, column: Column) -> Expression:
    """What the column holds in a row that gives it no value."""
    if column.sequence:
        return Call("nextval", (Constant("string", work.shown(work.sequence(column.sequence))),))
    return column.generated or column.default or _NULL


def _subject(table: Table, column: str) -> str:
    return f'column "{column}" of relation "{table.name}"'


def add_column(work: Work, table: Table, action: syntax.AddColumn) -> Task[bool]:
    definition = action.column
    if table.position(definition.name) is not None:
        work.already_exists("42701", _subject(table, definition.name), action.if_not_exists)
        return False
    columns.check_count(len(table.columns) + 1)
    column = yield from columns.new_column(work, table, definition)
    wider = replace(table, columns=(*table.columns, column))
    yield from append_column(work, table, columns.with_expressions(work, wider, column, definition))
    return True


def append_column(work: Work, table: Table, column: Column) -> Task[None]:
    wider = replace(table, columns=(*table.columns, column))
    yield from sequences.hold_for_default(work, column)
    node = _filler(work, column)
    value = value_for(work, table, column, node, generated=column.generated is not None)
    if column.generated or calls_volatile(work, node):
        rows = []
        for row in work.rows(table):
            rows.append((*row, (yield from value.of(row))))
        yield from _rewrite(work, wider, column, rows)
    else:
        filler = yield from value.of(())
        work.reshape(wider, lambda row: (*row, filler))


def _rewrite(work: Work, table: Table, column: Column, rows: list[tuple[object, ...]]) -> Task[None]:
    """The column's new values are checked as they are written, and so before any index or foreign key."""
    work.refill(replace(table, had_long_rows=False), rows)
    required = [column.name] if column.not_null and column.not_null_valid else []
    checks = [check for check in table.checks if check.valid and {*columns_in(check.expression)} == {column.name}]
    yield from validate_rows(work, table, required, checks)
    yield from indexes.rebuild_all(work, table, check=True)


def drop_column(work: Work, table: Table, action: syntax.DropColumn) -> Task[None]:
    if action.if_exists and table.position(action.column) is None:
        work.notice(f"{_subject(table, action.column)} does not exist, skipping")
    else:
        yield from dependencies.drop(work, [Member(table.oid, column_of(table, action.column).name)], action.cascade)


def set_default(work: Work, table: Table, action: syntax.SetDefault) -> Task[None]:
    column = column_of(table, action.column)
    if column.identity or column.generated:
        kind, clause = ("an identity", "IDENTITY") if column.identity else ("a generated", "EXPRESSION")
        verb = "DROP" if action.default is None else None if column.identity else "SET"
        hint = verb and f"Use ALTER TABLE ... ALTER COLUMN ... {verb} {clause} instead."
        raise SqlError("42601", f"{_subject(table, column.name)} is {kind} column", hint=hint)
    column = columns.with_default(work, table, column, action.default)
    yield from sequences.hold_for_default(work, column)
    work.put(with_column(table, column.name, column))


def drop_not_null(work: Work, table: Table, name: str, *, by_name: bool = False) -> None:
    """`by_name`: through DROP CONSTRAINT, which reports an identity column later and under another code."""
    column = column_of(table, name)
    if column.identity and not by_name:
        raise SqlError("42601", f"{_subject(table, name)} is an identity column")
    if any(index.primary and name in columns_in(*index.keys) for index in work.catalog.indexes(table.oid)):
        raise SqlError("42P16", f'column "{name}" is in a primary key')
    if column.identity:
        raise SqlError("55000", f"{_subject(table, name)} is an identity column")
    work.put(with_column(table, name, replace(column, not_null=False, not_null_name="", not_null_valid=True)))


def set_identity(work: Work, table: Table, action: syntax.SetIdentity) -> Task[None]:
    column = column_of(table, action.column)
    subject = _subject(table, column.name)
    if action.identity is None:
        if column.identity and column.sequence:
            work.put(with_column(table, column.name, replace(column, identity=None, sequence=None)))
            yield from dependencies.drop(work, [work.sequence(column.sequence)], cascade=False)
        elif action.if_exists:
            work.notice(f"{subject} is not an identity column, skipping")
        else:
            raise SqlError("55000", f"{subject} is not an identity column")
        return
    sequence = yield from sequences.for_column(work, table, column.name, column.type, action.identity.options)
    if not column.not_null_valid:
        message = f'incompatible NOT VALID constraint "{column.not_null_name}" on relation "{table.name}"'
        raise SqlError("55000", message, hint=VALIDATE_HINT)
    for fault, problem in (
        (not column.not_null, "must be declared NOT NULL before identity can be added"),
        (column.identity, "is already an identity column"),
        (column.default or column.sequence or column.generated, "already has a default value"),
    ):
        if fault:
            raise SqlError("55000", f"{subject} {problem}")
    work.put(with_column(table, column.name, replace(column, identity=action.identity.generation, sequence=sequence)))


def alter_identity(work: Work, table: Table, action: syntax.AlterIdentity) -> Task[None]:
    column = column_of(table, action.column)
    if not column.identity or not column.sequence:
        raise SqlError("55000", f"{_subject(table, column.name)} is not an identity column")
    yield from sequences.reconfigure(work, work.sequence(column.sequence), action.options)
    work.put(with_column(table, column.name, replace(column, identity=action.generation or column.identity)))


def set_type(work: Work, table: Table, action: syntax.SetType) -> Task[None]:
    using = action.using and RowExpression(work, table, action.using, "transform expression")
    old = column_of(table, action.column)
    new = replace(old, type=columns.column_type(work, old.name, action.type))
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
    keys = [key for key in work.catalog.foreign_keys(table.oid) if old.name in key.columns]
    keys += [key for key in work.catalog.referencing(table.oid) if old.name in key.parent_columns]
    if any(key.origin or work.catalog.copies(key) for key in keys):
        raise not_modelled("changing the type of a column in a foreign key on or to a partitioned table")
    if any(work.has_pending_checks(key.table, key.parent) for key in keys):
        raise not_modelled("changing the type of a foreign key's column while deferred checks wait")
    for key in keys:
        yield from work.lock(
            work.catalog.table(key.parent if key.table == table.oid else key.table), "ACCESS EXCLUSIVE"
        )
    changed = _retyped(work, table, old, new)
    affected = [index for index in work.catalog.indexes(table.oid) if old.name in index_columns(index)]
    keeps_rows = _keeps_values(work, old, action.using or ColumnRef(old.name), new.type)
    # Indexes and foreign keys are dropped and made again, so they are checked after the others from now on.
    for index in sorted(affected, key=lambda index: not index.constraint):
        yield from _remake(work, table, index, keeps_rows)
    work.remove(*(key.oid for key in keys))
    keys = [replace(key, oid=work.new_oid()) for key in sorted(set(keys), key=lambda key: key.oid)]
    for key in keys:
        yield from foreign_keys.attach(work, key)
    if keeps_rows:
        return
    at, rows = table.columns.index(old), []
    for row in work.rows(table):
        rows.append((*row[:at], (yield from value.of(row)), *row[at + 1 :]))
    yield from _rewrite(work, changed, new, rows)
    for key in keys:
        if key.valid:
            yield from foreign_keys.validate(work, key)


def _remake(work: Work, table: Table, index: Index, keeps_rows: bool) -> Task[None]:
    """If the rows are kept, the server reuses a valid index's file, and so does not measure the table."""
    yield from work.lock(table, "SHARE")
    for mode in ("ACCESS SHARE", "ACCESS EXCLUSIVE") if keeps_rows else ("ACCESS EXCLUSIVE",):
        yield from work.lock(index, mode)
    work.widen_reads(table, [index.oid])
    work.remove(index.oid)
    made = yield from indexes.register(work, replace(index, ready=True, valid=True))
    for copy in work.catalog.copies(index):
        work.put(replace(copy, origin=made.oid))
    if keeps_rows:
        indexes.build(work, made, measure=not index.valid)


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
    if (node := _filler(work, column)) != _NULL:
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
    names = {old.name, new.name}
    if old == new or (old.name == "varchar" and new == TEXT):
        return True
    if not (names <= {"text", "varchar"} or names <= {"timestamp", "timestamptz"} or names == {"numeric"}):
        return False
    if not new.modifiers or (new.category == "D" and new.modifiers == (6,)):
        return True
    return bool(old.modifiers) and new.modifiers[1:] == old.modifiers[1:] and new.modifiers >= old.modifiers


def rename_column(work: Work, table: Table, old: str, new: str) -> None:
    if table.position(old) is None:
        raise SqlError("42703", f'column "{old}" does not exist')
    columns.check_name(new)
    if table.position(new) is not None:
        raise SqlError("42701", f"{_subject(table, new)} already exists")

    def name(column: str) -> str:
        return new if column == old else column

    def within(node: Expression) -> Expression:
        return with_columns(node, name)

    renamed = tuple(replace(c, name=name(c.name), generated=c.generated and within(c.generated)) for c in table.columns)
    checks = tuple(replace(check, expression=within(check.expression)) for check in table.checks)
    partition_key = table.partition_key and replace(
        table.partition_key, keys=tuple(map(within, table.partition_key.keys))
    )
    work.put(replace(table, columns=renamed, checks=checks, partition_key=partition_key))
    if work.catalog.readers(table.oid):
        from lesson_engine.dialects.postgres.statements.ddl.views.stored import follow_rename

        follow_rename(work, table.oid, old, new)
    for index in work.catalog.indexes(table.oid):
        keys, predicate = tuple(map(within, index.keys)), index.predicate and within(index.predicate)
        work.put(replace(index, keys=keys, predicate=predicate, include=tuple(map(name, index.include))))
    for key in work.catalog.foreign_keys(table.oid):
        work.put(replace(key, columns=tuple(map(name, key.columns)), cleared=tuple(map(name, key.cleared))))
    for key in work.catalog.referencing(table.oid):
        work.put(replace(key, parent_columns=tuple(map(name, key.parent_columns))))
    for trigger in work.catalog.on(table.oid, Trigger):
        when = rewrite(
            trigger.firing.when,
            lambda part: replace(part, name=name(part.name)) if isinstance(part, ColumnRef) else None,
        )
        work.put(
            replace(
                trigger, firing=replace(trigger.firing, columns=tuple(map(name, trigger.firing.columns)), when=when)
            )
        )
    for sequence in work.catalog.every(Sequence):
        if sequence.owner == (table.oid, old):
            work.put(replace(sequence, owner=(table.oid, new)))
