"""CREATE STATISTICS. It reads no row, since the statistics are only gathered by the next ANALYZE."""

from lesson_engine.dialects.postgres.statements.ddl import names
from lesson_engine.dialects.postgres.statements.ddl.expressions import RowExpression, columns_in
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Statistics, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.definitions import CreateStatistics
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression
from lesson_engine.sql.syntax.queries import Name

_KINDS = ("ndistinct", "dependencies", "mcv")
MOST_KEYS = 8


def create_statistics(work: Work, statement: CreateStatistics) -> Task[str]:
    table = yield from work.open_table(statement.table, "SHARE UPDATE EXCLUSIVE")
    if table.temporary:
        raise not_modelled("extended statistics on a temporary table")
    if statement.name is None:
        define_unnamed(work, table, _checked_keys(work, table, statement))
        return "CREATE STATISTICS"
    schema, name = work.creation_schema(statement.name), statement.name.name
    if work.backend.names.find(Statistics, Name(name, schema)):
        work.already_exists("42710", f'statistics object "{name}"', statement.if_not_exists)
    else:
        work.put(Statistics(work.new_oid(), schema, name, table.oid, _checked_keys(work, table, statement)))
    return "CREATE STATISTICS"


def define_unnamed(work: Work, table: Table, keys: tuple[Expression, ...]) -> None:
    def is_taken(name: str) -> bool:
        return work.backend.names.find(Statistics, Name(name, table.schema)) is not None

    parts = [key.name if isinstance(key, ColumnRef) else "expr" for key in keys]
    work.put(
        Statistics(work.new_oid(), table.schema, names.made_up(table.name, parts, "stat", is_taken), table.oid, keys)
    )


def _checked_keys(work: Work, table: Table, statement: CreateStatistics) -> tuple[Expression, ...]:
    if len(statement.keys) > MOST_KEYS:
        raise SqlError("54011", f"cannot have more than {MOST_KEYS} columns in statistics")
    cells = [RowExpression(work, table, key, "statistics expression") for key in statement.keys]
    keys = tuple(cell.stored for cell in cells)
    if any(column.virtual and column.name in columns_in(*keys) for column in table.columns):
        raise SqlError("0A000", "statistics creation on virtual generated columns is not supported")
    is_one_expression = len(keys) == 1 and not isinstance(keys[0], ColumnRef)
    if is_one_expression and statement.kinds:
        raise SqlError(
            "0A000", "when building statistics on a single expression, statistics kinds may not be specified"
        )
    for cell in () if is_one_expression else cells:
        try:
            POSTGRES.operator("<", cell.bound, cell.bound)
        except SqlError:
            raise not_modelled("statistics on a type that has no order, which PostgreSQL rejects too") from None
    for kind in statement.kinds:
        if kind not in _KINDS:
            raise SqlError("42601", f'unrecognized statistics kind "{kind}"')
    if len(keys) < 2 and not is_one_expression:
        raise SqlError("42P17", "extended statistics require at least 2 columns")
    if repeated := [key for key in keys if keys.count(key) > 1]:
        what = "column name" if any(isinstance(key, ColumnRef) for key in repeated) else "expression"
        raise SqlError("42701", f"duplicate {what} in statistics definition")
    return keys
