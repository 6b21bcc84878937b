"""Adding constraints to a table, and checking the rows that it already has."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from lesson_engine.dialects.postgres.planning.implication import uncast
from lesson_engine.dialects.postgres.statements.ddl import names
from lesson_engine.dialects.postgres.statements.ddl.expressions import RowExpression, column_of, columns_in, with_column
from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Check, Index, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import ColumnRef

VALIDATE_HINT = "You might need to validate it using ALTER TABLE ... VALIDATE CONSTRAINT."


def constraint_name(work: Work, table: Table, typed: str | None, columns: list[str], label: str) -> str:
    if typed is None:
        return names.made_up(table.name, columns, label, partial(names.has_constraint, work.catalog, table.schema))
    if typed in names.constraint_names(work.catalog, table):
        raise SqlError("42710", f'constraint "{typed}" for relation "{table.name}" already exists')
    return typed


def add_check(work: Work, table: Table, check: syntax.Check) -> None:
    condition = RowExpression(work, table, check.condition, "check constraint").as_condition("CHECK").stored
    columns = columns_in(condition)
    if table.partition_key and check.no_inherit:
        raise SqlError("42P16", f'cannot add NO INHERIT constraint to partitioned table "{table.name}"')
    for other in table.checks:
        if other.name == check.name and not other.local and uncast(other.expression) == uncast(condition):
            work.notice(f'merging constraint "{other.name}" with inherited definition')
            merged = replace(other, local=table.bounds is None)
            return work.put(replace(table, checks=tuple(merged if one is other else one for one in table.checks)))
    name = constraint_name(work, table, check.name, columns if len(columns) == 1 else [], "check")
    work.put(
        replace(table, checks=(*table.checks, Check(name, condition, check.valid, check.enforced, check.no_inherit)))
    )


def add_not_nulls(work: Work, table: Table, constraints: Iterable[syntax.NotNull]) -> None:
    added: set[str] = set()

    def is_taken(name: str) -> bool:
        return name in added or names.has_constraint(work.catalog, table.schema, name)

    for constraint in constraints:
        column, name = column_of(table, constraint.column), constraint.name
        if constraint.no_inherit:
            raise not_modelled("NOT NULL with NO INHERIT")
        if not column.not_null:
            name = (
                constraint_name(work, table, name, [], "")
                if name
                else names.made_up(table.name, [column.name], "not_null", is_taken)
            )
            column = replace(column, not_null=True, not_null_name=name, not_null_valid=constraint.valid)
            added.add(name)
        elif constraint.valid and not column.not_null_valid:
            message = f'incompatible NOT VALID constraint "{column.not_null_name}" on relation "{table.name}"'
            raise SqlError("55000", message, hint=VALIDATE_HINT)
        elif name not in (None, column.not_null_name) and not table.parents:
            message = f'cannot create not-null constraint "{name}" on column "{column.name}" of table "{table.name}"'
            detail = f'A not-null constraint named "{column.not_null_name}" already exists for this column.'
            raise SqlError("55000", message, detail=detail)
        table = with_column(
            table, column.name, replace(column, not_null_valid=column.not_null_valid or constraint.valid)
        )
    work.put(table)


def forbid_unvalidated(table: Table, key: list[str]) -> None:
    for column in table.columns:
        if column.name in key and not column.not_null_valid:
            detail = (
                f'The constraint "{column.not_null_name}" on column "{column.name}" of table "{table.name}", '
                "marked NOT VALID, is incompatible with a primary key."
            )
            message = f'cannot create primary key on column "{column.name}"'
            raise SqlError("55000", message, detail=detail, hint=VALIDATE_HINT)


def validate_rows(work: Work, table: Table, columns: list[str], checks: list[Check]) -> Task[None]:
    """Row by row, and in each row the NOT NULL columns before the checks."""
    if not columns and not checks:
        return
    required = [(at, column.name) for at, column in enumerate(table.columns) if column.name in columns]
    conditions = [
        (check.name, RowExpression(work, table, check.expression, "check constraint").as_condition("CHECK"))
        for check in checks
    ]
    for row in work.rows(table):
        for position, name in required:
            if row[position] is None:
                raise SqlError("23502", f'column "{name}" of relation "{table.name}" contains null values')
        for name, condition in conditions:
            if (yield from condition.of(row)) is False:
                raise SqlError("23514", f'check constraint "{name}" of relation "{table.name}" is violated by some row')


def check_key_columns(table: Table, key: syntax.Key) -> None:
    for at, name in enumerate(key.columns + key.include):
        if table.position(name) is None:
            raise SqlError("42703", f'column "{name}" named in key does not exist', position=key.position)
        if at < len(key.columns) and name in key.columns[:at]:
            kind = "primary key" if key.primary else "unique"
            raise SqlError("42701", f'column "{name}" appears twice in {kind} constraint', position=key.position)


def add_indexed(
    work: Work, table: Table, constraint: syntax.Key | syntax.Exclusion, *, only: bool = False
) -> Task[None]:
    """A primary key, a unique constraint or an exclusion constraint, with the index that enforces it."""
    index = Index(0, table.schema, constraint.name or "", table.oid, (), constraint=True)
    index = replace(index, deferrable=constraint.deferrable, deferred=constraint.deferred)
    if isinstance(constraint, syntax.Exclusion):
        keys, operators = constraint.keys, tuple(key.operator or "=" for key in constraint.keys)
        index = replace(index, method=constraint.method, predicate=constraint.where, exclusion=operators)
    else:
        if constraint.primary and any(other.primary for other in work.catalog.indexes(table.oid)):
            raise SqlError("42P16", f'multiple primary keys for table "{table.name}" are not allowed')
        if constraint.index and table.partition_key:
            raise SqlError("0A000", "ALTER TABLE / ADD CONSTRAINT USING INDEX is not supported on partitioned tables")
        if constraint.index:
            return (yield from _adopt_index(work, table, constraint, constraint.index))
        check_key_columns(table, constraint)
        keys = tuple(syntax.IndexKey(ColumnRef(name)) for name in constraint.columns)
        index = replace(index, unique=True, primary=constraint.primary, include=constraint.include)
        index = replace(index, nulls_not_distinct=not constraint.nulls_distinct)
    yield from work.lock(table, "SHARE")
    index = indexes.described(work, table, index, keys)
    yield from work.claim(index.schema, index.name)
    constraint_name(work, table, index.name, [], "")
    indexes.build(work, index := (yield from indexes.register(work, index)))
    if table.partition_key:
        from lesson_engine.dialects.postgres.statements.ddl.hierarchy.indexes import spread

        yield from spread(work, index, only=only)


def _adopt_index(work: Work, table: Table, key: syntax.Key, index_name: str) -> Task[None]:
    index = work.catalog.relation(table.schema, index_name)
    if index is None:
        raise SqlError("42704", f'index "{index_name}" does not exist', position=key.position)
    if not isinstance(index, Index):
        raise SqlError("42809", f'"{index_name}" is not an index')
    yield from work.lock(index, "ACCESS SHARE")
    for fault, problem in (
        (index.constraint, "is already associated with a constraint"),
        (index.table != table.oid, f'does not belong to table "{table.name}"'),
        (not index.valid, "is not valid"),
    ):
        if fault:
            raise SqlError("55000", f'index "{index_name}" {problem}', position=key.position)
    for fault, message in (
        (not index.unique, f'"{index_name}" is not a unique index'),
        (not all(isinstance(part, ColumnRef) for part in index.keys), f'index "{index_name}" contains expressions'),
        (index.predicate is not None, f'"{index_name}" is a partial index'),
        *(
            (descending, f'index "{index_name}" column number {number} does not have default sorting behavior')
            for number, descending in enumerate(index.descending, 1)
        ),
    ):
        if fault:
            detail = "Cannot create a primary key or unique constraint using such an index."
            raise SqlError("42809", message, detail=detail, position=key.position)
    name = key.name or index_name
    if name in names.constraint_names(work.catalog, table):
        raise not_modelled("two constraints of one name, which PostgreSQL rejects too")
    if name != index_name:
        work.notice(f'ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index "{index_name}" to "{name}"')
        yield from work.lock(index, "SHARE UPDATE EXCLUSIVE")
        yield from work.claim(index.schema, name)
    work.put(
        replace(
            index, name=name, constraint=True, primary=key.primary, deferrable=key.deferrable, deferred=key.deferred
        )
    )
    if key.primary:
        forbid_unvalidated(table, columns_in(*index.keys))
        add_not_nulls(work, table, map(syntax.NotNull, columns_in(*index.keys)))
