"""DROP and TRUNCATE."""

from collections.abc import Collection
from dataclasses import replace

from lesson_engine.dialects.postgres.locks.modes import ACCESS_EXCLUSIVE
from lesson_engine.dialects.postgres.locks.tables import descendants, lock_descendants, use_sequence
from lesson_engine.dialects.postgres.statements.ddl import dependencies
from lesson_engine.dialects.postgres.statements.ddl.dependencies import Member, Thing, describe, kind_of
from lesson_engine.dialects.postgres.statements.ddl.expressions import column_of
from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.indexes import concurrently
from lesson_engine.dialects.postgres.statements.ddl.objects import find_object
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Definition, ForeignKey, Index, Sequence, Table
from lesson_engine.dialects.postgres.storage.routines import Trigger
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.definitions import Drop, Truncate
from lesson_engine.sql.syntax.queries import Name

_MISSING = {"TABLE": "42P01", "VIEW": "42P01", "MATERIALIZED VIEW": "42P01", "SEQUENCE": "42P01", "SCHEMA": "3F000"}


def with_article(kind: str) -> str:
    return f"an {kind}" if kind[0] in "aeiou" else f"a {kind}"


def drop(work: Work, statement: Drop) -> Task[str]:
    if statement.concurrently:
        work.forbid_block("DROP INDEX CONCURRENTLY")
        if len(statement.names) > 1 or statement.cascade:
            what = "dropping multiple objects" if len(statement.names) > 1 else "CASCADE"
            raise SqlError("0A000", f"DROP INDEX CONCURRENTLY does not support {what}")
    targets: list[Thing] = []
    for name in statement.names:
        if found := (yield from _target(work, statement, name)):
            targets.append(found)
    for target in targets:
        _forbid_internal(work, target)
    if statement.concurrently and targets and isinstance(targets[0], Index) and not targets[0].temporary:
        yield from concurrently.drop_index(work, targets[0])
    else:
        yield from dependencies.drop(work, targets, statement.cascade)
    return f"DROP {statement.kind}"


def _target(work: Work, statement: Drop, name: Name) -> Task[Definition | None]:
    kind = statement.kind.lower().replace("domain", "type").replace("statistics", "statistics object")
    mode = "SHARE UPDATE EXCLUSIVE" if statement.concurrently else "ACCESS EXCLUSIVE"
    found: Definition | None
    if name.schema and not work.has_schema(name.schema):
        code, message = "3F000", f'schema "{name.schema}" does not exist'
    else:
        code = _MISSING.get(statement.kind, "42704")
        message = f'{kind} "{name if kind in ("type", "statistics object") else name.name}" does not exist'
        if kind not in ("table", "view", "materialized view", "index", "sequence"):
            found = find_object(work, statement.kind, name)
            if found and kind == "extension":
                raise not_modelled("dropping an extension")
        else:
            found = work.backend.names.relation(name)
            if found and kind_of(found) != kind:
                hint = f"Use DROP {kind_of(found).upper()} to remove {with_article(kind_of(found))}."
                raise SqlError("42809", f'"{name.name}" is not {with_article(kind)}', hint=hint)
            if isinstance(found, Index):
                yield from work.lock(work.catalog.table(found.table), mode)
            elif isinstance(found, Table) and found.bounds:
                yield from work.lock(work.catalog.table(found.parents[0]), mode)
            found = yield from work.try_open(name, mode)
            if isinstance(found, Index) and (table := work.catalog.table(found.table)).partition_key:
                if statement.concurrently:
                    raise SqlError("0A000", f'cannot drop partitioned index "{name.name}" concurrently')
                yield from lock_descendants(work.backend, table, ACCESS_EXCLUSIVE)
        if found:
            return found
    if not statement.if_exists:
        raise SqlError(code, message)
    work.notice(f"{message}, skipping")
    return None


def _forbid_internal(work: Work, target: Thing) -> None:
    if isinstance(target, Index) and target.origin:
        owner = describe(work, work.catalog.definitions[target.origin])
    elif isinstance(target, Index) and target.constraint:
        owner = describe(work, target, as_constraint=True)
    elif (
        isinstance(target, Sequence)
        and target.owner
        and column_of(work.catalog.table(target.owner[0]), target.owner[1]).identity
    ):
        owner = describe(work, Member(*target.owner))
    else:
        return
    message = f"cannot drop {describe(work, target)} because {owner} requires it"
    raise SqlError("2BP01", message, hint=f"You can drop {owner} instead.")


def _references_from_outside(work: Work, tables: Collection[int]) -> list[ForeignKey]:
    """A key of a partitioned table stands for its partitions' copies too."""
    keys = [key for oid in tables for key in work.catalog.referencing(oid)]
    for key in [key for key in keys if key.side == "referenced"]:
        below = descendants(work.backend, work.catalog.table(key.table))
        keys += [replace(key, table=partition.oid) for partition in below if partition.bounds]
    return [key for key in keys if key.table not in tables]


def truncate(work: Work, statement: Truncate) -> Task[str]:
    """Each table gets a new, empty file, which even an older snapshot sees."""
    tables: dict[int, Table] = {}
    for name in statement.tables:
        table = yield from work.open(name, "ACCESS EXCLUSIVE")
        if not isinstance(table, Table) or table.view:
            raise SqlError("42809", f'"{name.name}" is not a table')
        if name.only and table.partition_key:
            hint = "Do not specify the ONLY keyword, or use TRUNCATE ONLY on the partitions directly."
            raise SqlError("42809", "cannot truncate only a partitioned table", hint=hint)
        below = [] if name.only else (yield from lock_descendants(work.backend, table, ACCESS_EXCLUSIVE))
        for one in (table, *below):
            work.forbid_pending_checks(one, "TRUNCATE")
            tables[one.oid] = one
    while outside := _references_from_outside(work, tables):
        if not statement.cascade:
            child, parent = work.catalog.table(outside[0].table).name, work.catalog.table(outside[0].parent).name
            raise SqlError(
                "0A000",
                "cannot truncate a table referenced in a foreign key constraint",
                detail=f'Table "{child}" references "{parent}".',
                hint=f'Truncate table "{child}" at the same time, or use TRUNCATE ... CASCADE.',
            )
        for oid in sorted({key.table for key in outside}):
            if oid in work.catalog.definitions:
                yield from work.lock(work.catalog.table(oid), "ACCESS EXCLUSIVE")
            if oid in work.catalog.definitions:
                tables[oid] = work.catalog.table(oid)
                work.notice(f'truncate cascades to table "{tables[oid].name}"')
                work.forbid_pending_checks(tables[oid], "TRUNCATE")
    for sequence in work.catalog.every(Sequence):
        if statement.restart_identity and sequence.owner and sequence.owner[0] in tables:
            yield from work.lock(sequence, "ACCESS EXCLUSIVE")
            yield from use_sequence(work.backend, sequence)
            work.restart(sequence, sequence.start)
    if triggered := [table for table in tables.values() if work.catalog.on(table.oid, Trigger)]:
        from lesson_engine.dialects.postgres.routines.triggers.statements import after_truncate, before_truncate

        yield from before_truncate(work.backend, triggered)
    for table in (one for one in tables.values() if not one.partition_key):
        work.writes_all_of(table)
        work.refill(table, [])
        yield from indexes.rebuild_all(work, table)
    if triggered:
        yield from after_truncate(work.backend, triggered)
    return "TRUNCATE TABLE"
