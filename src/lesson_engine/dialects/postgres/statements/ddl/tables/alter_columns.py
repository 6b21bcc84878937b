"""The actions of ALTER TABLE on columns.

Some only change the definition, and every row version stays as it was. Others rewrite the table: its live rows are
written afresh by this transaction, so a snapshot from before finds the table empty.
"""

from dataclasses import replace

from lesson_engine.dialects.postgres.statements.ddl import dependencies, sequences
from lesson_engine.dialects.postgres.statements.ddl.dependencies import Member
from lesson_engine.dialects.postgres.statements.ddl.expressions import (
    calls_volatile,
    column_of,
    columns_in,
    value_for,
    with_column,
    with_columns,
)
from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.tables import columns
from lesson_engine.dialects.postgres.statements.ddl.tables.constraints import VALIDATE_HINT, validate_rows
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Column, Sequence, Statistics, Table
from lesson_engine.dialects.postgres.storage.routines import Trigger
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Constant, Expression, rewrite

NULL = Constant("null", "null")


def filler_of(work: Work, column: Column) -> Expression:
    """What the column holds in a row that gives it no value."""
    if column.sequence:
        return Call("nextval", (Constant("string", work.shown(work.sequence(column.sequence))),))
    return column.generated or column.default or NULL


def subject_of(table: Table, column: str) -> str:
    return f'column "{column}" of relation "{table.name}"'


def add_column(work: Work, table: Table, action: syntax.AddColumn) -> Task[bool]:
    definition = action.column
    if table.position(definition.name) is not None:
        work.already_exists("42701", subject_of(table, definition.name), action.if_not_exists)
        return False
    columns.check_count(len(table.columns) + 1)
    column = yield from columns.new_column(work, table, definition)
    wider = replace(table, columns=(*table.columns, column))
    yield from append_column(work, table, columns.with_expressions(work, wider, column, definition))
    return True


def append_column(work: Work, table: Table, column: Column) -> Task[None]:
    wider = replace(table, columns=(*table.columns, column))
    yield from sequences.hold_for_default(work, column)
    node, domain = filler_of(work, column), column.type.domain
    if node == NULL and domain and domain.default:
        node = domain.default
    value = value_for(work, table, column, node, generated=column.generated is not None)
    if column.virtual:
        work.reshape(wider, lambda row: (*row, None))
        compute_virtual(work, table.oid, column.name)
    elif column.generated or calls_volatile(work, node) or (domain and domain.has_constraints):
        rows = []
        for row in work.rows(table):
            rows.append((*row, (yield from value.of(row))))
        yield from rewrite_for(work, wider, column, rows)
    else:
        filler = yield from value.of(())
        work.reshape(wider, lambda row: (*row, filler))


def compute_virtual(work: Work, oid: int, name: str) -> None:
    """The server touches no row for this, so even the versions that only an older snapshot sees get the value."""
    table, shape = work.catalog.table(oid), work.shape(oid)
    if work.heap(oid).versions:
        at = shape.names.index(name)
        expression = dict(shape.generated)[at]
        work.reshape(table, lambda row: shape.computed(work.backend, row, at, expression))


def rewrite_for(work: Work, table: Table, column: Column, rows: list[tuple[object, ...]]) -> Task[None]:
    """The column's new values are checked as they are written, and so before any index or foreign key."""
    work.refill(replace(table, had_long_rows=False), rows)
    required = [column.name] if column.not_null and column.not_null_valid else []
    checks = [check for check in table.checks if check.valid and {*columns_in(check.expression)} == {column.name}]
    yield from validate_rows(work, table, required, checks)
    yield from indexes.rebuild_all(work, table, check=True)


def drop_column(work: Work, table: Table, action: syntax.DropColumn) -> Task[None]:
    if action.if_exists and table.position(action.column) is None:
        work.notice(f"{subject_of(table, action.column)} does not exist, skipping")
    else:
        yield from dependencies.drop(work, [Member(table.oid, column_of(table, action.column).name)], action.cascade)


def set_default(work: Work, table: Table, action: syntax.SetDefault) -> Task[None]:
    column = column_of(table, action.column)
    if column.identity or column.generated:
        kind, clause = ("an identity", "IDENTITY") if column.identity else ("a generated", "EXPRESSION")
        verb = "DROP" if action.default is None else None if column.identity else "SET"
        hint = verb and f"Use ALTER TABLE ... ALTER COLUMN ... {verb} {clause} instead."
        raise SqlError("42601", f"{subject_of(table, column.name)} is {kind} column", hint=hint)
    column = columns.with_default(work, table, column, action.default)
    yield from sequences.hold_for_default(work, column)
    work.put(with_column(table, column.name, column))


def drop_not_null(work: Work, table: Table, name: str, *, by_name: bool = False) -> None:
    """`by_name`: through DROP CONSTRAINT, which reports an identity column later and under another code."""
    column = column_of(table, name)
    if column.identity and not by_name:
        raise SqlError("42601", f"{subject_of(table, name)} is an identity column")
    if any(index.primary and name in columns_in(*index.keys) for index in work.catalog.indexes(table.oid)):
        raise SqlError("42P16", f'column "{name}" is in a primary key')
    if column.identity:
        raise SqlError("55000", f"{subject_of(table, name)} is an identity column")
    work.put(with_column(table, name, replace(column, not_null=False, not_null_name="", not_null_valid=True)))


def set_identity(work: Work, table: Table, action: syntax.SetIdentity) -> Task[None]:
    column = column_of(table, action.column)
    subject = subject_of(table, column.name)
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
        raise SqlError("55000", f"{subject_of(table, column.name)} is not an identity column")
    yield from sequences.reconfigure(work, work.sequence(column.sequence), action.options)
    work.put(with_column(table, column.name, replace(column, identity=action.generation or column.identity)))


def rename_column(work: Work, table: Table, old: str, new: str) -> None:
    if table.position(old) is None:
        raise SqlError("42703", f'column "{old}" does not exist')
    columns.check_name(new)
    if table.position(new) is not None:
        raise SqlError("42701", f"{subject_of(table, new)} already exists")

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
    for statistics in work.catalog.on(table.oid, Statistics):
        work.put(replace(statistics, keys=tuple(map(within, statistics.keys))))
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
