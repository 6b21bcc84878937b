"""CREATE TABLE … (LIKE …). Columns are copied as the table is made, and checks and indexes once it stands."""

from dataclasses import replace

from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE
from lesson_engine.dialects.postgres.statements.ddl import names, sequences
from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.tables import statistics
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Column, Statistics, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.definitions import Like


def copy_columns(work: Work, table: Table, source: Table, like: Like) -> Task[list[Column]]:
    """A serial column's default goes on using the old sequence. An identity column gets one of its own."""
    copies = []
    for column in source.columns:
        copy = Column(column.name, column.type, column.not_null, not_null_name=column.not_null_name)
        copy = replace(copy, collation=column.collation)
        if not column.not_null_valid:
            raise not_modelled("LIKE of a table with a NOT NULL constraint that is not valid")
        if column.identity and column.sequence and "identity" in like.including:
            old = work.sequence(column.sequence)
            given = {"start": old.start, "increment": old.increment, "minvalue": old.minimum, "maxvalue": old.maximum}
            options = (*((name, str(value)) for name, value in given.items()), ("cycle", str(old.cycle).lower()))
            sequence = yield from sequences.for_column(work, table, column.name, column.type, options)
            copy = replace(copy, sequence=sequence, identity=column.identity)
        elif column.generated and "generated" in like.including:
            copy = replace(copy, generated=column.generated, virtual=column.virtual)
        elif not column.identity and "defaults" in like.including:
            copy = replace(copy, default=column.default, sequence=column.sequence)
            if column.sequence:
                yield from work.lock(work.sequence(column.sequence), "ACCESS SHARE")
        copies.append(copy)
    return copies


def copy_constraints(work: Work, oid: int, source: Table, like: Like) -> Task[None]:
    """Checks keep their names, and indexes are named afresh. Foreign keys are never copied."""
    for check in source.checks if "constraints" in like.including else ():
        table = work.catalog.table(oid)
        if check.name in names.constraint_names(work.catalog, table):
            raise SqlError("42710", f'constraint "{check.name}" for relation "{table.name}" already exists')
        work.put(replace(table, checks=(*table.checks, replace(check, valid=check.enforced, local=True))))
    for original in work.catalog.on(source.oid, Statistics) if "statistics" in like.including else ():
        statistics.define_unnamed(work, work.catalog.table(oid), original.keys)
    for index in work.catalog.indexes(source.oid) if "indexes" in like.including else ():
        table = work.catalog.table(oid)
        yield from work.lock(index, "ACCESS SHARE")
        work.database.locks.release(work.backend.name, Tag("relation", (index.oid,)), ACCESS_SHARE)
        if index.primary and any(other.primary for other in work.catalog.indexes(oid)):
            raise SqlError("42P16", f'multiple primary keys for table "{table.name}" are not allowed')
        yield from work.lock(table, "SHARE")
        copy = replace(index, schema=table.schema, table=oid, ready=True, valid=True, origin=0, clustered=False)
        copy = yield from indexes.register(work, indexes.named(work, table, copy))
        if table.partition_key:
            from lesson_engine.dialects.postgres.statements.ddl.hierarchy.indexes import spread

            yield from spread(work, copy)
