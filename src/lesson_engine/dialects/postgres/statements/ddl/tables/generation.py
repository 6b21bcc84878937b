"""SET EXPRESSION and DROP EXPRESSION. A new expression rewrites the table, unless the column is virtual."""

from dataclasses import replace

from lesson_engine.dialects.postgres.statements.ddl.expressions import column_of, value_for, with_column
from lesson_engine.dialects.postgres.statements.ddl.tables.alter_columns import compute_virtual, subject_of
from lesson_engine.dialects.postgres.statements.ddl.tables.constraints import validate_rows
from lesson_engine.dialects.postgres.statements.ddl.tables.retyping import replace_column
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Column, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.definitions import SetExpression


def set_expression(work: Work, table: Table, action: SetExpression) -> Task[None]:
    if table.parents or work.catalog.children(table):
        raise not_modelled("SET EXPRESSION or DROP EXPRESSION on a table that has a parent or children")
    old = column_of(table, action.column)
    if not old.generated:
        fault = f"{subject_of(table, old.name)} is not a generated column"
        if not action.if_exists:
            raise SqlError("55000", fault)
        return work.notice(f"{fault}, skipping")
    if action.expression is None:
        if old.virtual:
            raise _unsupported(table, old, "DROP")
        return work.put(with_column(table, old.name, replace(old, generated=None)))
    if old.virtual and table.checks:
        raise _unsupported(table, old, "SET", " in tables with check constraints")
    value = value_for(work, table, old, action.expression, generated=True)
    new = replace(old, generated=value.stored)
    if not old.virtual:
        return (yield from replace_column(work, table, old, new, value))
    work.put(with_column(table, old.name, new))
    compute_virtual(work, table.oid, old.name)
    yield from validate_rows(work, work.catalog.table(table.oid), [old.name] if old.not_null else [], [])


def _unsupported(table: Table, column: Column, verb: str, where: str = "") -> SqlError:
    message = f"ALTER TABLE / {verb} EXPRESSION is not supported for virtual generated columns{where}"
    detail = f'Column "{column.name}" of relation "{table.name}" is a virtual generated column.'
    return SqlError("0A000", message, detail=detail)
