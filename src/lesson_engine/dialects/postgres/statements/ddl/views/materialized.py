"""Materialized views, which are tables that only REFRESH writes to.

A plain REFRESH shuts out even readers, and swaps in a new file whose rows every snapshot sees. CONCURRENTLY shuts out
only other refreshes. It works out the difference, and applies that as an ordinary DELETE and INSERT.
"""

from collections import Counter
from dataclasses import replace

from lesson_engine.dialects.postgres.locks.second_check import catch_up
from lesson_engine.dialects.postgres.planning.scans import sequential
from lesson_engine.dialects.postgres.statements import queries
from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.indexes import methods
from lesson_engine.dialects.postgres.statements.ddl.tables.columns import named_columns
from lesson_engine.dialects.postgres.statements.ddl.tables.create import register
from lesson_engine.dialects.postgres.statements.ddl.views.stored import reads_temporary, store
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.writes import Writer
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.executor.plan import Row, gather
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.keywords import quote_name
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import ColumnRef
from lesson_engine.sql.types import record_of


def create(work: Work, statement: syntax.CreateTableAs) -> Task[str]:
    stored, columns = yield from store(work, statement.query, "materialized view")
    if reads_temporary(work, stored):
        raise SqlError("0A000", "materialized views must not use temporary tables or views")
    schema, tag = work.creation_schema(statement.name), "CREATE MATERIALIZED VIEW"
    if not (yield from work.claim(schema, statement.name.name, statement.if_not_exists, has_type=True)):
        return tag
    table = Table(
        0, schema, statement.name.name, 0, named_columns(columns, statement.columns), tablespace=statement.tablespace
    )
    table = replace(methods.with_options(table, statement.options), view=stored, populated=statement.with_data)
    table = yield from register(work, table)
    if not statement.with_data:
        return tag
    rows = yield from _fresh_rows(work, table)
    work.refill(table, rows, frozen=True)
    return f"SELECT {len(rows)}"


def _fresh_rows(work: Work, table: Table) -> Task[list[Row]]:
    """By the snapshot that the statement took before it waited for any lock."""
    assert table.view is not None
    backend = work.backend
    snapshot = backend.current.snapshot or backend.stack.top.snapshot
    with backend.stack.push():
        planned = yield from queries.plan_statement(backend, table.view.query)
        view = backend.view()
        run = queries.start(backend, table.view.query, planned, view=view._replace(snapshot=snapshot or view.snapshot))
        return (yield from gather(planned.plan.rows(run)))


def refresh(work: Work, statement: syntax.Refresh) -> Task[str]:
    table = yield from work.open(statement.name, "EXCLUSIVE" if statement.concurrently else "ACCESS EXCLUSIVE")
    if not isinstance(table, Table):
        raise SqlError("42809", f'"{statement.name.name}" is not a table or materialized view')
    if not table.view:
        raise SqlError("0A000", f'"{table.name}" is not a materialized view')
    yield from work.lock(table, "EXCLUSIVE")
    if statement.concurrently:
        yield from _require_key(work, table, statement.with_data)
        work.put(table)
        yield from _apply_difference(work, table, (yield from _fresh_rows(work, table)))
    else:
        rows = (yield from _fresh_rows(work, table)) if statement.with_data else []
        work.refill(replace(table, populated=statement.with_data), rows, frozen=True)
        yield from indexes.rebuild_all(work, table, check=True)
    return "REFRESH MATERIALIZED VIEW"


def _require_key(work: Work, table: Table, with_data: bool) -> Task[None]:
    if not table.populated:
        raise SqlError("0A000", "CONCURRENTLY cannot be used when the materialized view is not populated")
    if not with_data:
        raise SqlError("42601", "CONCURRENTLY and WITH NO DATA options cannot be used together")
    yield from work.lock_indexes(table, "ROW EXCLUSIVE")
    if not _keys(work, table):
        raise SqlError(
            "55000",
            f'cannot refresh materialized view "{quote_name(table.schema)}.{quote_name(table.name)}" concurrently',
            hint="Create a unique index with no WHERE clause on one or more columns of the materialized view.",
        )


def _keys(work: Work, table: Table) -> list[str]:
    """The columns of its plain unique indexes, by which old and new rows are paired."""
    usable = [one for one in work.catalog.indexes(table.oid) if one.unique and one.valid and not one.predicate]
    plain = [one for one in usable if all(isinstance(key, ColumnRef) for key in one.keys)]
    return [key.name for one in plain for key in one.keys if isinstance(key, ColumnRef)]


def _apply_difference(work: Work, table: Table, rows: list[Row]) -> Task[None]:
    shape, keys = work.shape(table.oid), _keys(work, table)
    counts = Counter(map(repr, rows))
    if twice := next((row for row in rows if None not in row and counts[repr(row)] > 1), None):
        shown = POSTGRES.to_text(twice, record_of(tuple(zip(shape.names, shape.types, strict=True))))
        message = f'new data for materialized view "{table.name}" contains duplicate rows without any null columns'
        raise SqlError("21000", message, detail=f"Row: {shown}")
    for mode in ("ACCESS SHARE", "ROW EXCLUSIVE"):
        yield from work.lock(table, mode)
    run = Execution(work.backend, 0, work.backend.view())
    writer = Writer(run, shape)
    present = list(sequential(run, shape, writer.heap))
    kept = {repr(one.values) for one in present if None not in shape.pick(one.values, keys)} & counts.keys()
    for version in present:
        if repr(version.values) not in kept:
            verdict, lock, _ = yield from writer.delete(version)
            if verdict != "ok":
                yield from catch_up(lock, verdict)
    for row in rows:
        if repr(row) not in kept:
            yield from writer.insert(row)
