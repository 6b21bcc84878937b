"""The actions of ALTER TABLE on constraints."""

from dataclasses import replace

from lesson_engine.dialects.postgres.statements.ddl import dependencies
from lesson_engine.dialects.postgres.statements.ddl.expressions import with_column
from lesson_engine.dialects.postgres.statements.ddl.tables import alter_columns, columns, constraints, foreign_keys
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import (
    Check,
    Column,
    ForeignKey,
    Index,
    Table,
)
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax import definitions as syntax


def _with_copies(work: Work, key: ForeignKey) -> list[ForeignKey]:
    return [key, *(one for copy in work.catalog.copies(key) for one in _with_copies(work, copy))]


def alter(work: Work, table: Table, action: syntax.AlterConstraint) -> Task[None]:
    key, subject = _constraint(work, table, action.name), f'constraint "{action.name}" of relation "{table.name}"'
    if not isinstance(key, ForeignKey):
        message = (
            f"cannot alter enforceability of {subject}"
            if action.deferrable is None
            else f"{subject} is not a foreign key constraint"
        )
        raise SqlError("42809", message)
    if key.origin:
        raise not_modelled("altering a partition's copy of a foreign key, which PostgreSQL rejects too")
    for one in _with_copies(work, key):
        if action.deferrable is not None:
            one = replace(one, deferrable=action.deferrable, deferred=action.deferred)
        if action.enforced not in (None, one.enforced):  # Its triggers are made, or dropped.
            yield from work.lock(
                work.catalog.table(one.parent), "SHARE ROW EXCLUSIVE" if action.enforced else "ACCESS EXCLUSIVE"
            )
            one = replace(one, enforced=not one.enforced, valid=not one.enforced)
        work.put(one)


def add(work: Work, table: Table, constraint: syntax.Constraint, only: bool) -> Task[None]:
    match constraint:
        case syntax.Check():
            constraints.add_check(work, table, constraint)
        case syntax.NotNull():
            constraints.add_not_nulls(work, table, [constraint])
        case syntax.ForeignKey():
            yield from foreign_keys.add_foreign_key(work, table, constraint)
        case syntax.Key() | syntax.Exclusion():
            required = columns.implied_not_nulls([constraint])
            constraints.forbid_unvalidated(table, [one.column for one in required])
            constraints.add_not_nulls(work, table, required)
            yield from constraints.add_indexed(work, work.catalog.table(table.oid), constraint, only=only)


def _find_constraint(work: Work, table: Table, name: str) -> Check | Column | Index | ForeignKey | None:
    """A column stands for its NOT NULL constraint."""
    named: list[Check | Index | ForeignKey] = [*table.checks, *work.catalog.foreign_keys(table.oid)]
    named += [index for index in work.catalog.indexes(table.oid) if index.constraint]
    column = next((column for column in table.columns if column.not_null_name == name), None)
    return column or next((found for found in named if found.name == name), None)


def _constraint(work: Work, table: Table, name: str) -> Check | Column | Index | ForeignKey:
    found = _find_constraint(work, table, name)
    if found is None:
        raise SqlError("42704", f'constraint "{name}" of relation "{table.name}" does not exist')
    return found


def drop(work: Work, table: Table, action: syntax.DropConstraint) -> Task[None]:
    if action.if_exists and not _find_constraint(work, table, action.name):
        work.notice(f'constraint "{action.name}" of relation "{table.name}" does not exist, skipping')
        return
    match found := _constraint(work, table, action.name):
        case Check():
            work.put(replace(table, checks=tuple(check for check in table.checks if check is not found)))
        case Column():
            alter_columns.drop_not_null(work, table, found.name, by_name=True)
        case _:
            yield from dependencies.drop(work, [found], action.cascade, as_constraint=True)


def mark_valid(work: Work, table: Table, name: str) -> None:
    match found := _constraint(work, table, name):
        case Check(enforced=False) | ForeignKey(enforced=False):
            raise SqlError("55000", "cannot validate NOT ENFORCED constraint")
        case Check():
            work.put(_with_check(table, found, replace(found, valid=True)))
        case Column():
            work.put(with_column(table, found.name, replace(found, not_null_valid=True)))
        case ForeignKey():
            for key in _with_copies(work, found):
                work.put(replace(key, valid=True))
        case Index():
            detail = "This operation is not supported for this type of constraint."
            raise SqlError("42809", f'cannot validate constraint "{name}" of relation "{table.name}"', detail=detail)


def _with_check(table: Table, old: Check, new: Check) -> Table:
    return replace(table, checks=tuple(new if check is old else check for check in table.checks))


def rename(work: Work, table: Table, old: str, new: str) -> Task[None]:
    found = _find_constraint(work, table, old)
    if isinstance(found, Index):
        yield from work.lock(found, "SHARE UPDATE EXCLUSIVE")
        yield from work.claim(found.schema, new)
    if found is None:
        raise SqlError("42704", f'constraint "{old}" for table "{table.name}" does not exist')
    name = constraints.constraint_name(work, table, new, [], "")
    match found:
        case Check():
            work.put(_with_check(table, found, replace(found, name=name)))
        case Column():
            work.put(with_column(table, found.name, replace(found, not_null_name=name)))
        case _:
            work.put(replace(found, name=name))
