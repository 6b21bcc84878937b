"""The checks that wait for the end of a statement, or for COMMIT: foreign keys and deferrable keys.

A foreign key is enforced by ordinary queries, and that is where its locks come from. Writing a child runs
`SELECT FROM parent WHERE key = $1 FOR KEY SHARE`. Removing a parent's key runs the same query on the children, or for
a cascade a DELETE or an UPDATE of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.modes import ROW_EXCLUSIVE, ROW_SHARE, LockMode
from lesson_engine.dialects.postgres.locks.tables import lock_relation
from lesson_engine.dialects.postgres.planning.access import access_of
from lesson_engine.dialects.postgres.statements.constraints.keys import KeyCheck
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.queries import plan_statement
from lesson_engine.dialects.postgres.statements.shapes import TableShape, key_text
from lesson_engine.dialects.postgres.storage.catalog import ForeignKey, Index, Table
from lesson_engine.dialects.postgres.storage.routines import Trigger
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.transaction import AfterEvent, AfterQueue
from lesson_engine.executor.plan import Row, gather
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import And, ColumnRef, Constant, Default, Operator, Parameter, Statement
from lesson_engine.sql.syntax.queries import Assignment, Delete, Locking, Name, Query, Select, TableRef, Update
from lesson_engine.sql.types import Type

QUERY_WORK = 10


def fire(backend: Backend, events: AfterQueue, *, committing: bool = False) -> Task[None]:
    """Runs those that are due, and any that they cause. The rest are kept for the commit."""
    transaction = backend.current
    while events:
        event = events.popleft()
        constraint = backend.catalog.definitions.get(event.constraint)
        if not isinstance(constraint, ForeignKey | Index | Trigger):
            continue
        deferred = transaction.deferrals.get(constraint.oid, transaction.deferrals.get(None, constraint.deferred))
        if isinstance(constraint, ForeignKey) and event.on_parent and _action(constraint, event) != "no action":
            deferred = False
        if deferred and constraint.deferrable and not committing:
            transaction.deferred.append(event)
        elif isinstance(constraint, Trigger):
            from lesson_engine.dialects.postgres.routines.triggers.firing import fire_after

            yield from fire_after(backend, constraint, event)
        elif isinstance(constraint, Index):
            yield from _recheck_key(backend, constraint, event)
        elif event.on_parent:
            yield from Enforcement(backend, constraint, events).parent_changed(event)
        elif event.new is not None:
            yield from Enforcement(backend, constraint, events).check_child(event.new)


def _action(key: ForeignKey, event: AfterEvent) -> str:
    return key.on_delete if event.new is None else key.on_update


def _recheck_key(backend: Backend, definition: Index, event: AfterEvent) -> Task[None]:
    shape, version = access_of(backend).shape(backend.catalog.table(event.table)), event.new
    heap, transactions = backend.database.heap(shape.table), backend.database.transactions
    while version is not None and heap.writer(version.tid, transactions):
        successor = heap.versions.get(heap.xmax[version.tid].next or 0)
        version = successor if successor and successor.root == version.root else None
    index = next(found for found in shape.indexes if found.index is definition)
    if version is not None and (values := index.values(shape.run(backend, version.values))):
        check = KeyCheck(Execution(backend, 0, backend.view()), shape, index, values, version)
        if rival := (yield from check.settled_rival()):
            raise check.violation(rival)


@cache
def _statement(name: Name, columns: tuple[str, ...], action: str, cleared: tuple[str, ...]) -> Statement:
    """The rows whose `columns` equal the first parameters. A cascading update takes the new key after those."""
    ref, width = TableRef(name), len(columns)
    where = And(tuple(Operator("=", ColumnRef(column), Parameter(at)) for at, column in enumerate(columns, 1)))
    if action == "lock":
        select = Select((), (ref,), where)
        return Query(select, locking=(Locking("FOR KEY SHARE"),))
    if action == "delete":
        return Delete(ref, where=where)
    constant = {"set null": Constant("null", "NULL"), "set default": Default()}.get(action)
    values = (
        Assignment((column,), constant or Parameter(at)) for at, column in enumerate(cleared or columns, width + 1)
    )
    return Update(ref, tuple(values), where=where)


class Enforcement:
    def __init__(self, backend: Backend, key: ForeignKey, events: AfterQueue) -> None:
        self.backend, self.key, self.events = backend, key, events
        self.child, self.parent = self._shapes()

    def _shapes(self) -> tuple[TableShape, TableShape]:
        access = access_of(self.backend)
        return access.shape(access.catalog.table(self.key.table)), access.shape(access.catalog.table(self.key.parent))

    def _lock(self, table: Table, mode: LockMode) -> Task[None]:
        """The other table or its columns may be renamed during the wait."""
        before = self.backend.catalog
        yield from lock_relation(self.backend, table, mode, "foreign key")
        if self.backend.catalog is not before:
            key = self.backend.catalog.definitions[self.key.oid]
            assert isinstance(key, ForeignKey)
            self.key = key
            self.child, self.parent = self._shapes()

    def _query(
        self,
        table: Table,
        columns: tuple[str, ...],
        action: str,
        values: Row,
        types: Sequence[Type],
        *,
        latest: bool,
        cleared: tuple[str, ...] = (),
    ) -> Task[bool]:
        """Whether it found a row. A search for rows to lock stops at the first."""
        backend = self.backend
        backend.spend(QUERY_WORK)
        statement = _statement(Name(table.name, table.schema, only=not table.partition_key), columns, action, cleared)
        with backend.stack.push() as running:
            planned = yield from plan_statement(
                backend, statement, [kind.base for kind in types], "foreign key", values=values
            )
            run = Execution(backend, planned.slots, backend.view(latest=latest), values)
            run.cause, run.after = "foreign key", self.events
            running.snapshot, running.view, running.is_foreign_key = run.view.snapshot, run.view, True
            if latest and (snapshot := backend.current.snapshot):
                run.crosscheck = run.view._replace(snapshot=snapshot)
            return bool((yield from gather(planned.plan.rows(run), most=1)))

    def check_child(self, version: Version) -> Task[None]:
        key, child, parent, database = self.key, self.child, self.parent.table, self.backend.database
        if database.heap(child.table).writer(version.tid, database.transactions):
            return
        values, types = child.pick(version.values, key.columns), child.pick(child.types, key.columns)
        message = f'insert or update on table "{child.table.name}" violates foreign key constraint "{key.name}"'
        tag = Tag("relation", (parent.oid,))
        held = any(grant.mode == ROW_SHARE for grant in database.locks.grants(self.backend.name, tag))
        yield from self._lock(parent, ROW_SHARE)
        key, parent = self.key, self.parent.table
        latest = parent.partition_key is not None  # An older snapshot could find the row in a detached partition.
        if None in values:
            if not held:  # With nothing to look up, the parent is closed again at once.
                database.locks.release(self.backend.name, tag, ROW_SHARE)
            if key.match_full and any(value is not None for value in values):
                raise SqlError(
                    "23503",
                    message,
                    detail="MATCH FULL does not allow mixing of null and nonnull key values.",
                    objects=child.objects(constraint=key.name),
                )
        elif not (yield from self._query(parent, key.parent_columns, "lock", values, types, latest=latest)):
            detail = f'Key {key_text(key.columns, values, types)} is not present in table "{parent.name}".'
            raise SqlError("23503", message, detail=detail, objects=child.objects(constraint=key.name))

    def parent_changed(self, event: AfterEvent) -> Task[None]:
        assert event.old is not None
        action = _action(self.key, event)
        yield from self._lock(self.child.table, ROW_SHARE if action in ("no action", "restrict") else ROW_EXCLUSIVE)
        key, child = self.key, self.child.table
        parent: TableShape = self.parent
        old, types = parent.pick(event.old.values, key.parent_columns), parent.pick(parent.types, key.parent_columns)
        if action == "cascade" and event.new is not None:
            values = old + parent.pick(event.new.values, key.parent_columns)
            yield from self._query(child, key.columns, action, values, types * 2, latest=True)
        elif action not in ("no action", "restrict"):
            change, cleared = action.replace("cascade", "delete"), key.cleared if event.new is None else ()
            yield from self._query(child, key.columns, change, old, types, latest=True, cleared=cleared)
        if action in ("cascade", "set null"):
            return
        yield from lock_relation(self.backend, child, ROW_SHARE, "foreign key")
        if action != "restrict" and (
            yield from self._query(parent.table, key.parent_columns, "lock", old, types, latest=True)
        ):
            return
        if (yield from self._query(child, key.columns, "lock", old, types, latest=True)):
            code, setting, still = (
                ("23001", "RESTRICT setting of ", "") if action == "restrict" else ("23503", "", "still ")
            )
            shown = key_text(key.parent_columns, old, types)
            raise SqlError(
                code,
                f'update or delete on table "{parent.table.name}" violates {setting}foreign key '
                f'constraint "{key.name}" on table "{child.name}"',
                detail=f'Key {shown} is {still}referenced from table "{child.name}".',
                objects=self.child.objects(constraint=key.name),
            )
