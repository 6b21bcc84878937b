"""Temporary tables and their kin, which live in a schema of the session's own."""

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.statements.ddl import dependencies
from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Definition, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.syntax.control import DiscardTemporary


def _own(work: Work) -> list[Definition]:
    return list(work.catalog.filed(("temporary", work.backend.temporary)))


def before_commit(backend: Backend) -> Task[None]:
    work = Work(backend, batched=False)
    tables = [table for table in _own(work) if isinstance(table, Table)]
    for table in tables:
        if table.on_commit == "delete rows" and work.heap(table.oid).versions:
            work.refill(table, [])
            yield from indexes.rebuild_all(work, table)
    if doomed := [work.catalog.table(table.oid) for table in tables if table.on_commit == "drop"]:
        yield from dependencies.drop(work, [*doomed], cascade=True, quietly=True)


def discard(work: Work, statement: DiscardTemporary) -> Task[str]:
    if own := _own(work):
        yield from dependencies.drop(work, [*own], cascade=True, quietly=True)
    return "DISCARD TEMP"
