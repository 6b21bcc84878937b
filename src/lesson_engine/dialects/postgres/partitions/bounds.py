"""Whether a row belongs in a partition: it must be within its bounds, and within those of every table above it."""

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE
from lesson_engine.dialects.postgres.locks.tables import lock_relation
from lesson_engine.dialects.postgres.partitions.layout import bounds_of, layout_of
from lesson_engine.dialects.postgres.statements.shapes import TableShape
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.executor.plan import Row
from lesson_engine.sql.bound import Task


def learn_bounds(backend: Backend, partition: Table) -> Task[None]:
    """A session works the bounds out when it first needs them, which locks the parent, and keeps them until the
    partition's definition or statistics change. So only its first write straight to a partition touches the parent."""
    while partition.bounds is not None:
        catalog, parent = backend.catalog, backend.catalog.table(partition.parents[0])
        siblings = catalog.children(parent) if partition.bounds.strategy == "default" else []
        keys = (*catalog.foreign_keys(partition.oid), *catalog.referencing(partition.oid))
        measured = backend.database.heap(partition).measured
        state = partition, *catalog.indexes(partition.oid), *keys, *(one.oid for one in siblings), measured
        if state in backend.known_bounds:
            return
        yield from lock_relation(backend, parent, ACCESS_SHARE)
        backend.known_bounds |= {state}
        partition = backend.catalog.table(parent.oid)


def within_bounds(backend: Backend, shape: TableShape, row: Row) -> Task[bool]:
    yield from learn_bounds(backend, shape.table)
    partition = shape.table
    while partition.bounds is not None:  # The test of a hash reads the parent's key anew in every statement.
        parent = backend.catalog.table(partition.parents[0])
        if partition.bounds.strategy == "hash":
            yield from lock_relation(backend, parent, ACCESS_SHARE)
        partition = parent
    return fits(backend, shape, row)


def fits(backend: Backend, shape: TableShape, row: Row) -> bool:
    catalog, partition = backend.catalog, shape.table
    while partition.bounds is not None:
        parent = shape.relative(catalog, partition.parents[0])
        layout = layout_of(parent, catalog.children(parent.table))
        if not layout.takes(bounds_of(partition), layout.key_of(backend, parent.row_from(shape, row))):
            return False
        partition = parent.table
    return True
