"""An index on a partitioned table. It has no entries, and stands for one index on each partition."""

from dataclasses import replace

from lesson_engine.dialects.postgres.locks.tables import attached_children
from lesson_engine.dialects.postgres.partitions.layout import layout_of
from lesson_engine.dialects.postgres.planning.implication import uncast
from lesson_engine.dialects.postgres.statements.ddl.indexes import building
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Index, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import ColumnRef
from lesson_engine.sql.syntax.queries import Name


def partitions(work: Work, table: Table) -> list[Table]:
    """In the order of their bounds."""
    if not table.partition_key:
        return []
    return layout_of(work.shape(table.oid), attached_children(work.backend, table)).partitions


def spread(work: Work, index: Index, *, only: bool = False) -> Task[None]:
    """An index made on ONLY the table is not valid until one has been attached for every partition."""
    table = work.catalog.table(index.table)
    _require_partition_key(table, index)
    parts = []
    for partition in [] if only else partitions(work, table):
        yield from work.lock(partition, "SHARE")
        parts.append((yield from provide(work, index, partition, "SHARE")))
    if (only and work.catalog.children(table)) or not all(part.valid for part in parts):
        work.put(replace(index, valid=False))


def _require_partition_key(table: Table, index: Index) -> None:
    """Each partition checks only its own rows, so two that clash must be sure to land in the same one."""
    assert table.partition_key is not None
    kind = "PRIMARY KEY" if index.primary else "UNIQUE" if index.unique else "EXCLUDE"
    compared = [
        key for key, name in zip(index.keys, index.exclusion or "=" * len(index.keys), strict=True) if name == "="
    ]
    for key in table.partition_key.keys if index.unique or index.exclusion else ():
        if not isinstance(key, ColumnRef):
            detail = f"{kind} constraints cannot be used when partition keys include expressions."
            raise SqlError("0A000", f"unsupported {kind} constraint with partition key definition", detail=detail)
        if key not in compared:
            lack = f'lacks column "{key.name}" which is part of the partition key'
            detail = f'{kind} constraint on table "{table.name}" {lack}.'
            raise SqlError(
                "0A000", "unique constraint on partitioned table must include all partitioning columns", detail=detail
            )


def provide(work: Work, index: Index, partition: Table, mode: str) -> Task[Index]:
    """Adopts an index of the partition that is the same, or else builds one."""
    for own in work.catalog.indexes(partition.oid):
        if not own.origin:
            yield from work.lock(own, mode)
            if _same(own, index) and own.constraint >= index.constraint and (own.valid or mode == "SHARE"):
                work.put(own := replace(own, origin=index.oid))
                return own
    if index.primary and any(own.primary for own in work.catalog.indexes(partition.oid)):
        raise SqlError("42P16", f'multiple primary keys for table "{partition.name}" are not allowed')
    yield from work.lock(partition, "SHARE")
    copy = replace(index, schema=partition.schema, table=partition.oid, origin=index.oid, ready=True, valid=True)
    copy = yield from building.register(work, building.named(work, partition, copy))
    building.build(work, copy)
    if partition.partition_key:
        yield from spread(work, copy)
    return copy


def _same(one: Index, other: Index) -> bool:
    def essence(index: Index) -> object:
        keys, predicate = [*map(uncast, index.keys)], index.predicate and uncast(index.predicate)
        return keys, predicate, index.include, index.method, index.unique, index.nulls_not_distinct, index.exclusion

    return essence(one) == essence(other)


def attach(work: Work, index: Index, name: Name) -> Task[None]:
    """ALTER INDEX … ATTACH PARTITION."""
    table = work.catalog.table(index.table)
    if not table.partition_key:
        message = f'ALTER action ATTACH PARTITION cannot be performed on relation "{index.name}"'
        raise SqlError("42809", message, detail="This operation is not supported for indexes.")
    yield from work.lock(table, "ACCESS SHARE")
    if isinstance(part := work.backend.names.relation(name), Index):
        yield from work.lock(work.catalog.table(part.table), "ACCESS SHARE")
    if not isinstance(part := (yield from work.open(name, "ACCESS EXCLUSIVE")), Index):
        raise SqlError("42P17", f'"{name.name}" is not an index')
    if part.origin == index.oid:
        return
    partition = work.catalog.table(part.table)
    for code, fault, detail in (
        *(
            ("55000", own.origin == index.oid, f'Another index is already attached for partition "{partition.name}".')
            for own in work.catalog.indexes(partition.oid)
        ),
        ("55000", part.origin, f'Index "{part.name}" is already attached to another index.'),
        (
            "55000",
            table.oid not in partition.parents,
            f'Index "{part.name}" is not an index on any partition of table "{table.name}".',
        ),
        ("42P17", not _same(part, index), "The index definitions do not match."),
        (
            "42P17",
            index.constraint > part.constraint,
            f'The index "{index.name}" belongs to a constraint in table "{table.name}" '
            f'but no constraint exists for index "{part.name}".',
        ),
    ):
        if fault:
            raise SqlError(
                code, f'cannot attach index "{part.name}" as a partition of index "{index.name}"', detail=detail
            )
    work.put(replace(part, origin=index.oid))
    for oid in (index.oid, *work.catalog.origins(index)):
        above = work.catalog.definitions[oid]
        assert isinstance(above, Index)
        if sum(one.valid for one in work.catalog.copies(above)) < len(
            work.catalog.children(work.catalog.table(above.table))
        ):
            break
        work.put(replace(above, valid=True))
