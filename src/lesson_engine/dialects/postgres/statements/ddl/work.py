"""What one DDL statement may do to its server: look up, lock and define things, and give tables new files.

Definitions roll back with the transaction. Rows need no undoing either, because a statement that changes a table's
rows never touches its file: it writes a new one, and only the new definition names it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.modes import LockMode
from lesson_engine.dialects.postgres.locks.tables import descendants, lock_relation, open_relation
from lesson_engine.dialects.postgres.locks.waits import Want
from lesson_engine.dialects.postgres.planning.access import access_of
from lesson_engine.dialects.postgres.statements.shapes import TableShape
from lesson_engine.dialects.postgres.storage.catalog import (
    Catalog,
    Definition,
    Extension,
    ForeignKey,
    Index,
    Relation,
    Schema,
    Sequence,
    Table,
    UserType,
    View,
)
from lesson_engine.dialects.postgres.storage.heap import UNTOUCHED, Heap
from lesson_engine.dialects.postgres.storage.layout import row_size
from lesson_engine.dialects.postgres.storage.names import no_such_relation
from lesson_engine.dialects.postgres.storage.routines import Routine, Trigger
from lesson_engine.dialects.postgres.storage.transactions import FROZEN_XID
from lesson_engine.dialects.postgres.storage.type_changes import redefinitions
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.system.functions import regclass_out, relation_name
from lesson_engine.executor.plan import Row
from lesson_engine.executor.planner import Planner
from lesson_engine.model.events import Holder, Target
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import Type

COPY_WORK = 3
BIND_WORK = 20
DEFINITION_WORK = 50
_NAME_KEYS: dict[str, tuple[tuple[type[Definition], ...], str, str]] = {
    "pg_class": ((Table, View, Index, Sequence), "rel", "pg_class_relname_nsp_index"),
    "pg_type": ((Table, View, UserType), "typ", "pg_type_typname_nsp_index"),
    "pg_namespace": ((Schema,), "nsp", "pg_namespace_nspname_index"),
    "pg_extension": ((Extension,), "ext", "pg_extension_name_index"),
}
"""For each system catalog: what has a row in it, how its columns' names begin, and its unique index on names."""


def _rests_on(definition: Definition | None, base: Definition | None) -> bool:
    """Whether `base` is the definition's schema, or the type of one of its columns."""
    if isinstance(base, UserType) and isinstance(definition, Table):
        return any(base.type in (column.type, column.type.element) for column in definition.columns)
    return isinstance(base, Schema) and definition is not None and definition.schema == base.name


class Work:
    def __init__(self, backend: Backend, batched: bool) -> None:
        self.backend, self.database = backend, backend.database
        self.in_block = backend.current.block or batched

    @property
    def catalog(self) -> Catalog:
        return self.backend.catalog

    def planner(self) -> Planner:
        return Planner(access_of(self.backend))

    def shape(self, table: int) -> TableShape:
        self.backend.spend(BIND_WORK * len(self.heap(table).indexes))
        return access_of(self.backend).shape(self.catalog.table(table))

    def notice(self, message: str, *, detail: str | None = None) -> None:
        self.backend.notice("NOTICE", "00000", message, detail)

    def already_exists(self, code: str, subject: str, skip: bool) -> None:
        if not skip:
            raise SqlError(code, f"{subject} already exists")
        self.backend.notice("NOTICE", code, f"{subject} already exists, skipping")

    def forbid_block(self, command: str) -> None:
        if self.backend.stack.callers() and not self.backend.current.block:
            raise SqlError("25001", f"{command} cannot be executed from a function")
        if self.in_block:
            raise SqlError("25001", f"{command} cannot run inside a transaction block")

    def has_pending_checks(self, *tables: int) -> bool:
        return any(event.table in tables for event in self.backend.current.deferred)

    def forbid_pending_checks(self, table: Table, command: str) -> None:
        if any(table.oid in statement.tables for statement in self.backend.stack.unfinished()):
            raise SqlError(
                "55006", f'cannot {command} "{table.name}" because it is being used by active queries in this session'
            )
        if self.has_pending_checks(table.oid):
            raise SqlError("55006", f'cannot {command} "{table.name}" because it has pending trigger events')

    def next_transaction(self) -> None:
        lifecycle.commit(self.backend)
        lifecycle.begin(self.backend)

    # Names.

    def has_schema(self, name: str) -> bool:
        name = self.backend.temporary if name == "pg_temp" else name
        return self.backend.names.has_schema(name)

    def creation_schema(self, name: Name) -> str:
        if name.schema == "pg_temp" or (not name.schema and self.backend.names.search_path[:1] == ("pg_temp",)):
            if not self.backend.names.temporary:
                self.put(Schema(self.new_oid(), "", self.backend.temporary))
            return self.backend.temporary
        if name.schema in ("pg_catalog", "information_schema"):
            raise not_modelled(f"new objects in {name.schema}", name.position)
        found = self.backend.names.home(name)
        if found is None:
            fault = (
                f'schema "{name.schema}" does not exist' if name.schema else "no schema has been selected to create in"
            )
            raise SqlError("3F000", fault, position=name.position)
        return found

    def find_type(self, name: Name) -> UserType | None:
        return self.backend.names.find(UserType, name)

    def named_by(self, text: str) -> Relation | None:
        return self.backend.names.relation(relation_name(text))

    def shown(self, definition: Definition) -> str:
        return regclass_out(self.backend, definition.oid)

    def sequence(self, oid: int) -> Sequence:
        found = self.catalog.definitions[oid]
        assert isinstance(found, Sequence)
        return found

    def claim(self, schema: str, name: str, skip: bool = False, *, has_type: bool = False) -> Task[bool]:
        """Whether the name is free for a relation. One that another transaction is taking is a wait, as for any key."""
        if self.catalog.relation(schema, name):
            self.already_exists("42P07", f'relation "{name}"', skip)
            return False
        if has_type and self.find_type(Name(name, schema)):
            hint = (
                "A relation has an associated type of the same name, "
                "so you must use a name that doesn't conflict with any existing type."
            )
            raise SqlError("42710", f'type "{name}" already exists', hint=hint)
        if has_type:
            yield from self.claim_in("pg_type", schema, name)
        yield from self.claim_in("pg_class", schema, name)
        return True

    def claim_in(self, catalog: str, schema: str, name: str) -> Task[None]:
        """A name is a unique key of a system catalog. IF NOT EXISTS does not see one that is yet to be committed."""
        kinds, prefix, index = _NAME_KEYS[catalog]

        def has_name(one: Definition | None) -> bool:
            return isinstance(one, kinds) and (one.schema, one.name) == (schema, name)

        while (yield from self.await_definer(has_name, Target("key", catalog, f"{prefix}name={name}"))):
            if any(map(has_name, self.catalog.named(schema, name))):
                key = f"({prefix}name)=({name})"
                if schema:
                    oid = next(found.oid for found in self.catalog.every(Schema) if found.name == schema)
                    key = f"({prefix}name, {prefix}namespace)=({name}, {oid})"
                message = f'duplicate key value violates unique constraint "{index}"'
                raise SqlError("23505", message, detail=f"Key {key} already exists.")

    def has_relation(self, schema: str, name: str) -> bool:
        """A name that the server makes up also avoids those that other transactions have not yet committed."""
        catalogs = [self.catalog, *(other.catalog for other in self.other_definers())]
        return any(catalog.relation(schema, name) for catalog in catalogs)

    def await_definer(self, is_rival: Callable[[Definition | None], bool], key: Target) -> Task[bool]:
        """Waits for another transaction that has written such a definition. False if there is none."""

        def has_one(changes: Mapping[int, Definition | None]) -> bool:
            return any(map(is_rival, changes.values()))

        if (rival := next((other for other in self.other_definers() if has_one(other.current.changes)), None)) is None:
            return False
        xid = rival.xid(max(depth for depth, level in enumerate(rival.current.levels) if not has_one(level.changes)))
        holders = (Holder(rival.name, rival.step, "key", "insert"),)
        want = Want(self.backend, lambda: key, "key", "unique", lambda: holders)
        yield from want.transaction(xid)
        want.report("granted")
        return True

    # Locks.

    def lock(self, relation: Definition, mode: str) -> Task[None]:
        yield from lock_relation(self.backend, relation, LockMode.named(mode))

    def glance_at(self, relation: Relation, mode: str) -> Task[None]:
        """A lock that is given back at once, so it is only something to wait for."""
        tag, wanted = Tag("relation", (relation.oid,)), LockMode.named(mode)
        if any(grant.mode == wanted for grant in self.database.locks.grants(self.backend.name, tag)):
            return
        yield from self.lock(relation, mode)
        self.database.locks.release(self.backend.name, tag, wanted)
        if isinstance(relation, Table):
            self.backend.use(relation, "unlock")

    def depend_on(self, relation: Relation) -> Task[None]:
        """A new definition locks what it refers to, unless the transaction has a lock on that already."""
        if not self.database.locks.grants(self.backend.name, Tag("relation", (relation.oid,))):
            yield from self.lock(relation, "ACCESS SHARE")
        if relation.oid not in self.catalog.definitions:
            raise SqlError("42704", "referenced relation was concurrently dropped")

    def lock_indexes(self, table: Table, mode: str) -> Task[None]:
        for index in self.catalog.indexes(table.oid):
            yield from self.lock(index, mode)

    def try_open(self, name: Name, mode: str) -> Task[Relation | None]:
        return (yield from open_relation(self.backend, name, LockMode.named(mode)))

    def open(self, name: Name, mode: str, *, skip_missing: bool = False) -> Task[Relation | None]:
        found = yield from self.try_open(name, mode)
        if found is None and not skip_missing:
            raise self.missing(name)
        if found is None:
            self.notice(f'relation "{name.name}" does not exist, skipping')
        return found

    def missing(self, name: Name) -> Exception:
        if name.schema and not self.has_schema(name.schema) and name.schema not in ("pg_catalog", "information_schema"):
            return SqlError("3F000", f'schema "{name.schema}" does not exist')
        return no_such_relation(replace(name, position=None))

    def open_table(self, name: Name, mode: str) -> Task[Table]:
        found = yield from self.open(name, mode)
        if not isinstance(found, Table):
            raise not_modelled(f"this statement on {name}, which is not a table", name.position)
        return found

    def open_index_of(self, table: Table, name: str, mode: str) -> Task[Index]:
        index = self.catalog.relation(table.schema, name)
        if index is None:
            raise SqlError("42704", f'index "{name}" for table "{table.name}" does not exist')
        if not isinstance(index, Index) or index.table != table.oid:
            raise not_modelled(f"this statement on {name}, which is not an index of {table.name}")
        yield from self.lock(index, mode)
        return index

    # Definitions.

    def new_oid(self) -> int:
        return self.database.new_oid()

    def other_definers(self) -> Iterator[Backend]:
        others = (other for other in self.database.backends.values() if other is not self.backend)
        return (other for other in others if other.transaction and other.transaction.changes)

    def put(self, definition: Definition) -> None:
        if isinstance(definition, Table) and definition.oid not in self.catalog.definitions:
            self.backend.use(definition, "create")
        self._define({definition.oid: definition})

    def change_type(self, old: Type, new: Type) -> None:
        """It locks none of the tables that hold the type."""
        if sum(one.type == old for one in self.catalog.every(UserType)) > 1:
            raise not_modelled("a change to a type that has a twin in another schema")
        self._define({one.oid: one for one in redefinitions(self.catalog, old, new)})

    def remove(self, *oids: int) -> None:
        self._define(dict.fromkeys(oids))

    def _define(self, changes: dict[int, Definition | None]) -> None:
        """Table locks keep transactions off each other's relations, but nothing does that for the other objects."""
        unlocked = {
            (type(new), new.name)
            for new in changes.values()
            if new and not isinstance(new, Relation | ForeignKey | Routine | Trigger)
        }
        committed = self.database.catalog.definitions
        for other in self.other_definers():
            for users, bases in ((changes, other.current.changes), (other.current.changes, changes)):
                changed = [base for oid in bases if isinstance(base := committed.get(oid), Schema | UserType)]
                if any(_rests_on(user, base) for base in changed for user in users.values()):
                    raise not_modelled("a change to a schema or a type that another open transaction builds on")
            for oid, theirs in other.current.changes.items():
                if oid in changes or (theirs and (type(theirs), theirs.name) in unlocked):
                    raise not_modelled("two open transactions that change the definition of one object")
        columns = sum(len(new.columns) for new in changes.values() if isinstance(new, Table))
        self.backend.spend(columns + DEFINITION_WORK * len(changes) + len(self.backend.current.changes) // 500)
        self.backend.define(changes)

    # Files.

    def heap(self, table: int) -> Heap:
        return self.database.heap(self.catalog.table(table))

    def new_file(self, heap: Heap | None = None) -> int:
        if heap is None:
            heap = Heap()
            heap.frozen_before = self.database.transactions.snapshot(0).xmin
        self.database.files[file := self.new_oid()] = heap
        return file

    def versions(self, table: int) -> list[Version]:
        """Those that are committed or this transaction's own, whatever its snapshot, in heap order."""
        heap, view = self.heap(table), self.backend.view(latest=True)
        self.backend.spend(len(heap.versions))
        return [
            version
            for tid, version in sorted(heap.versions.items())
            if view.sees(version, heap.xmax.get(tid, UNTOUCHED))
        ]

    def rows(self, table: Table, *, is_scan: bool = True) -> list[Row]:
        if is_scan and table.partition_key is None:
            self.backend.use(table, "scan")
        return [version.values for version in self.versions(table.oid)]

    def all_rows(self, table: Table, *, is_scan: bool = True) -> list[Row]:
        """With those of its partitions, if it has any."""
        if not table.partition_key:
            return self.rows(table, is_scan=is_scan)
        shape, shapes = self.shape(table.oid), [self.shape(one.oid) for one in descendants(self.backend, table)]
        return [shape.row_from(one, row) for one in shapes for row in self.rows(one.table, is_scan=is_scan)]

    def refill(self, table: Table, rows: Iterable[Row], *, frozen: bool = False) -> None:
        """Gives the table a new file with these rows, written by this transaction. Its indexes are yet to be built.

        Even an older snapshot sees rows that are `frozen`.
        """
        if table.partition_key is None:
            self.backend.use(table, "rewrite")
        self.put(replace(table, file=self.new_file()))
        heap, xid, command = self.heap(table.oid), self.backend.xid(), self.backend.view().command
        for row in rows:
            self.backend.spend(COPY_WORK)
            self.database.keep_versions(1, len(row))
            tid = heap.place(size := row_size(table.columns, row), table.reserve)
            heap.add(Version(tid, row, FROZEN_XID if frozen else xid, command, self.backend.step, tid, size, table.oid))

    def reshape(self, table: Table, change: Callable[[Row], Row]) -> None:
        """The server changes only the definition here, so every version keeps its place, its size and its stamps."""
        old = self.heap(table.oid)
        self.backend.spend(COPY_WORK * len(old.versions))
        self.database.keep_versions(len(old.versions), len(table.columns))
        new = old.copy()
        new.versions = {tid: version._replace(values=change(version.values)) for tid, version in old.versions.items()}
        for entries in new.indexes.values():
            for versions in entries.versions.values():
                versions[:] = [new.versions[one.tid] for one in versions if old.versions.get(one.tid) is one]
        self.put(replace(table, file=self.new_file(new)))

    def forget_files(self) -> None:
        """Frees the files that no commit or rollback can bring back into use."""
        known: list[Definition | None] = []
        for backend in self.database.backends.values():
            if transaction := backend.transaction:
                for changes in (transaction.changes, *(level.changes for level in transaction.levels)):
                    known += changes.values()
        taken = self.database.files.taken  # The others are shared with the loaded schema, and cost nothing to keep.
        self.backend.spend((len(taken) + len(known)) // 8)
        for file in taken.keys() - {found.file for found in known if isinstance(found, Table)}:
            if not self.database.catalog.filed(("file", file)):
                del self.database.files[file]

    def restart(self, sequence: Sequence, value: int, used: bool = False) -> Sequence:
        sequence = replace(sequence, file=self.new_oid())
        self.database.sequences[sequence.file] = value, used
        self.put(sequence)
        return sequence

    # SIREAD locks.

    def widen_reads(self, table: Table, oids: Iterable[int]) -> None:
        """A lock on a place in a table or an index that is rebuilt becomes a lock on the whole table."""
        gone = set(oids)
        for reader in self.database.ssi.tracked.values():
            if places := [place for place in reader.reads.locks if place.oid in gone and place.kind != "relation"]:
                steps = [reader.reads.locks.pop(place).step for place in places]
                reader.reads.lock_table(table.oid, table.name, steps[0])

    def writes_all_of(self, table: Table) -> None:
        if tracked := self.backend.tracking(table):
            self.database.ssi.write(
                tracked,
                lambda reads: next((read for place, read in reads.locks.items() if place.oid == table.oid), None),
                self.backend.step,
                lambda: Target("table", table.name),
            )
