"""Table locks, which every statement takes on each relation that it names, before it looks at any row."""

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.modes import (
    ACCESS_EXCLUSIVE,
    ROW_EXCLUSIVE,
    SHARE_UPDATE_EXCLUSIVE,
    LockMode,
)
from lesson_engine.dialects.postgres.locks.waits import Want
from lesson_engine.dialects.postgres.opaque.kept import guard_lock
from lesson_engine.dialects.postgres.storage.catalog import Definition, Index, Relation, Table, View
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.model.events import Cause, Target
from lesson_engine.model.server import TABLE_PAUSE
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.queries import Name


def lock_relation(
    backend: Backend,
    relation: Definition,
    mode: LockMode,
    cause: Cause = "statement",
    *,
    block: bool = True,
    level: int | None = None,
) -> Task[bool]:
    if backend.name:
        guard_lock(backend.catalog, relation.oid, mode)
    if isinstance(relation, Table):
        backend.use(relation, "lock", mode.sql)
    tag = Tag("relation", (relation.oid,))
    held = backend.database.locks.grants(backend.name, tag)
    if level is None and held and any(grant.mode == mode for grant in held):
        return True
    if backend.pauses and not isinstance(relation, Index):  # An index is locked only after its table.
        yield TABLE_PAUSE
    # VACUUM's mode stops no query or write. It can be taken out of order only by one that gathers it on several tables.
    if mode > SHARE_UPDATE_EXCLUSIVE or (mode == SHARE_UPDATE_EXCLUSIVE and backend.current.block):
        backend.database.lookout.saw_strong_table_lock()
    if mode == ACCESS_EXCLUSIVE:
        backend.xid()  # The server logs this mode for its standbys, which takes a transaction id.
    want = Want(backend, lambda: Target("table", relation.name), mode.sql, cause)
    granted = yield from want.acquire(tag, mode, block=block, level=level)
    if isinstance(relation, Table | View) or want.waited_for is not None:
        want.report("granted" if granted else "nowait-error")
    return granted


def use_sequence(backend: Backend, sequence: Definition) -> Task[None]:
    """The lock belongs to the whole transaction, so rolling back to a savepoint keeps it."""
    held = backend.database.locks.grants(backend.name, Tag("relation", (sequence.oid,)))
    if not any(grant.mode == ROW_EXCLUSIVE for grant in held):
        yield from lock_relation(backend, sequence, ROW_EXCLUSIVE, level=backend.current.levels[0].number)


def open_relation(
    backend: Backend, name: Name, mode: LockMode, cause: Cause = "statement", *, block: bool = True
) -> Task[Relation | None]:
    """Finds a relation and locks it. The name is looked up again after a wait, since it may have been dropped."""
    while (found := backend.names.relation(name)) is not None:
        before = backend.database.catalog
        if not (yield from lock_relation(backend, found, mode, cause, block=block)):
            raise SqlError("55P03", f'could not obtain lock on relation "{name}"')
        if backend.database.catalog is before:
            return found
        if (now := backend.names.relation(name)) is not None and now.oid == found.oid:
            return now
        backend.database.locks.release(backend.name, Tag("relation", (found.oid,)), mode)
    return None


def lock_if_there(
    backend: Backend, table: Table, mode: LockMode, cause: Cause = "statement", *, block: bool = True
) -> Task[Table | None]:
    """The table as it is once it has been locked. None if it was dropped first."""
    if not (yield from lock_relation(backend, table, mode, cause, block=block)):
        raise SqlError("55P03", f'could not obtain lock on relation "{table.name}"')
    if isinstance(now := backend.catalog.definitions.get(table.oid), Table):
        return now
    backend.database.locks.release(backend.name, Tag("relation", (table.oid,)), mode)
    return None


def lock_descendants(backend: Backend, table: Table, mode: LockMode, cause: Cause = "statement") -> Task[list[Table]]:
    """Its partitions or children, a generation at a time, and each generation in order of creation."""
    family = [table]
    for member in family:
        for child in attached_children(backend, member):
            is_new = len(child.parents) < 2 or all(child.oid != one.oid for one in family)
            if is_new and (found := (yield from lock_if_there(backend, child, mode, cause))):
                family.append(found)
    return family[1:]


def descendants(backend: Backend, table: Table) -> list[Table]:
    """As `lock_descendants` finds them, for a caller that locks each in its own way."""
    family = [table]
    for member in family:
        family += [
            child for child in attached_children(backend, member) if len(child.parents) < 2 or child not in family
        ]
    return family[1:]


def attached_children(backend: Backend, table: Table, snapshot: Snapshot | None = None) -> list[Table]:
    """A partition that is being detached is gone for every snapshot taken since that began, and for no older one.

    Another session's temporary table is nobody's child.
    """
    snapshot = snapshot or backend.current.snapshot or backend.stack.top.snapshot
    children = [one for one in backend.catalog.children(table) if not one.temporary or one.schema == backend.temporary]
    return [one for one in children if not (one.detached_by and snapshot and snapshot.had_ended(one.detached_by))]
