"""Table locks, which every statement takes on each relation that it names, before it looks at any row."""

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.modes import ACCESS_EXCLUSIVE, ROW_EXCLUSIVE, LockMode
from lesson_engine.dialects.postgres.locks.waits import Want
from lesson_engine.dialects.postgres.storage.catalog import Definition, Relation, Table
from lesson_engine.model.events import Cause, Target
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
    tag = Tag("relation", (relation.oid,))
    held = backend.database.locks.grants(backend.name, tag)
    if level is None and held and any(grant.mode == mode for grant in held):
        return True
    if mode == ACCESS_EXCLUSIVE:
        backend.xid()  # The server logs this mode for its standbys, which takes a transaction id.
    want = Want(backend, lambda: Target("table", relation.name), mode.sql, cause)
    granted = yield from want.acquire(tag, mode, block=block, level=level)
    if isinstance(relation, Table) or want.waited_for is not None:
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
