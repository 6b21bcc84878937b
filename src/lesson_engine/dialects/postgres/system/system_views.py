"""The system views and catalogs that answer "who blocks whom", computed from the server's state when they are read.

A column that the real one has and the model does not keep has no type here, and reading it is a refusal.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lesson_engine.dialects.postgres import database
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.modes import ROW_EXCLUSIVE, pg_locks_name
from lesson_engine.dialects.postgres.locks.waits import advisory_ids
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage import catalog
from lesson_engine.dialects.postgres.storage.heap import PAGE
from lesson_engine.dialects.postgres.storage.index import WHOLE
from lesson_engine.dialects.postgres.system import classes, definitions, stored_code
from lesson_engine.executor.plan import LACKING, Relation, Row
from lesson_engine.model.searchable import Sight
from lesson_engine.sql.bound import on_own_frame
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import ALWAYS_NULL, BOOL, BY_NAME, INT8, Type

Record = dict[str, Any]
"""A row by column name. Columns that it leaves out are null."""

QUERY_CHARACTERS = 1023


def _tag_columns(tag: Tag) -> Record:
    match tag:
        case Tag("relation", (oid,)):
            return {"database": database.OID, "relation": oid}
        case Tag("tuple", (oid, tid)):
            return {"database": database.OID, "relation": oid, "page": tid // PAGE, "tuple": tid % PAGE}
        case Tag("transactionid", (xid,)):
            return {"transactionid": xid}
        case Tag("virtualxid", (pid, number)):
            return {"virtualxid": f"{pid}/{number}"}
    return {"database": database.OID, **dict(zip(("classid", "objid", "objsubid"), advisory_ids(tag), strict=True))}


def _owner_columns(backend: Backend) -> Record:
    return {
        "pid": backend.pid or None,
        "virtualtransaction": f"{backend.pid}/{backend.transactions_begun if backend.transaction else 0}",
    }


def _locks(reader: Backend) -> Iterator[Record]:
    locks, backends = reader.database.locks, reader.database.backends
    for tag, holders in locks.holders.items():
        modes = [grant.mode for grants in holders.values() for grant in grants]
        uncontended = tag not in locks.queues and (tag.locktype == "virtualxid" or max(modes) <= ROW_EXCLUSIVE)
        fast = uncontended and tag.locktype in ("relation", "virtualxid")
        for name, grants in holders.items():
            for mode in sorted({grant.mode for grant in grants}):
                held = {"locktype": tag.locktype, "mode": pg_locks_name(mode), "granted": True, "fastpath": fast}
                yield held | _tag_columns(tag) | _owner_columns(backends[name])
    for name, backend in backends.items():
        for tag in dict.fromkeys(Tag("relation", (index.oid,)) for index in backend.stack.open_indexes()):
            if not any(grant.mode == ROW_EXCLUSIVE for grant in locks.grants(name, tag)):
                held = {"locktype": "relation", "mode": pg_locks_name(ROW_EXCLUSIVE), "granted": True, "fastpath": True}
                yield held | _tag_columns(tag) | _owner_columns(backend)
    for name, request in locks.waiting.items():
        waiting = backends[name].waiting
        wanted: Record = {"locktype": request.tag.locktype, "mode": pg_locks_name(request.grant.mode), "granted": False}
        wanted.update(fastpath=False, waitstart=waiting.began if waiting else None)
        yield wanted | _tag_columns(request.tag) | _owner_columns(backends[name])
    yield from _predicate_locks(reader)


def _predicate_locks(reader: Backend) -> Iterator[Record]:
    for transaction in reader.database.ssi.tracked.values():
        owner = reader.database.backends.get(transaction.session)
        for kind, oid, where in transaction.reads.locks:
            record: Record = {"locktype": kind, "database": database.OID, "relation": oid, "mode": "SIReadLock"}
            if kind == "tuple":
                record |= {"page": where // PAGE, "tuple": where % PAGE}
            elif kind == "page":
                record |= {"page": where}
            elif where == WHOLE:
                record |= {"locktype": "relation"}
            elif kind == "leaf":
                record |= {"locktype": "page", "page": _leaf_number(reader, oid, where)}
            yield record | {"granted": True, "fastpath": False} | (_owner_columns(owner) if owner else {})


def _leaf_number(reader: Backend, oid: int, leaf: Any) -> int | None:
    index = reader.catalog.definitions.get(oid)
    if not isinstance(index, catalog.Index):
        return None
    return reader.database.heap(reader.catalog.table(index.table)).indexes[oid].page_of(leaf)


def _wait_event(backend: Backend) -> tuple[str | None, str | None]:
    if (waiting := backend.waiting) is None:
        return (None, None) if backend.activity.active else ("Client", "ClientRead")
    if waiting.request is not None:
        return "Lock", waiting.request.tag.locktype
    return ("Timeout", "PgSleep") if waiting.kind == "sleep" else ("IPC", "SafeSnapshot")


def _connected(reader: Backend) -> list[Backend]:
    return [
        backend for backend in reader.database.backends.values() if backend.name and backend.pid and not backend.closed
    ]


def _activity(reader: Backend) -> Iterator[Record]:
    """A transaction keeps what it first read of this view, except for the wait events."""
    if reader.current.activity is None:
        reader.current.activity = tuple(tuple(record.items()) for record in _present_activity(reader))
    waits = {backend.pid: _wait_event(backend) for backend in _connected(reader)}
    for record in map(dict, reader.current.activity):
        wait_type, wait_event = waits.get(record["pid"], (None, None))
        yield record | {"wait_event_type": wait_type, "wait_event": wait_event}


def _present_activity(reader: Backend) -> Iterator[Record]:
    for backend in _connected(reader):
        transaction = backend.transaction if backend.transaction and backend.transaction.levels else None
        yield {
            "datid": database.OID,
            "datname": database.NAME,
            "pid": backend.pid,
            "usesysid": classes.SUPERUSER_OID,
            "usename": database.USER,
            "application_name": backend.settings["application_name"],
            "client_port": -1,
            "backend_start": backend.activity.connected,
            "xact_start": transaction and transaction.started,
            "query_start": backend.activity.statement_started,
            "state_change": backend.activity.state_changed,
            "state": backend.state,
            "backend_xid": transaction and transaction.xid,
            "backend_xmin": min((snapshot.xmin for snapshot in backend.snapshots()), default=None),
            "query": backend.activity.query[:QUERY_CHARACTERS],
            "backend_type": "client backend",
        }


def _databases(reader: Backend) -> Iterator[Record]:
    counts = {"numbackends": len(_connected(reader)), "deadlocks": reader.database.deadlocks}
    yield {"oid": database.OID, "datid": database.OID, "datname": database.NAME} | counts


def _table_statistics(reader: Backend) -> Iterator[Record]:
    transactions = reader.database.transactions
    for table in reader.catalog.every(catalog.Table):
        committed = reader.database.catalog.definitions.get(table.oid)
        heap = reader.database.heap(committed if isinstance(committed, catalog.Table) else table)
        reader.spend(len(heap.versions))
        dead = [
            heap.is_dead(one, transactions) for one in heap.versions.values() if one.xmin not in transactions.running
        ]
        counts: Record = {"n_live_tup": dead.count(False), "n_dead_tup": dead.count(True) + len(heap.dead_stubs())}
        for verb in ("vacuum", "analyze"):
            counts[f"{verb}_count"], counts[f"last_{verb}"] = reader.database.maintained.get(
                (table.oid, verb), (0, None)
            )
            counts[f"auto{verb}_count"] = 0
        yield {"relid": table.oid, "schemaname": table.schema, "relname": table.name} | counts


def _prepared_transactions(reader: Backend) -> Iterator[Record]:
    for backend in reader.database.backends.values():
        if not backend.pid:
            times = {"transaction": backend.current.xid, "prepared": backend.activity.connected}
            yield times | {"gid": backend.current.prepared_as, "owner": database.USER, "database": database.NAME}


_VIEWS: dict[str, tuple[Callable[[Backend], Iterable[Record]], str]] = {
    "pg_locks": (
        _locks,
        """locktype:text database:oid relation:oid page:int4 tuple:int2 virtualxid:text transactionid:xid classid:oid
        objid:oid objsubid:int2 virtualtransaction:text pid:int4 mode:text granted:bool fastpath:bool
        waitstart:timestamptz""",
    ),
    "pg_stat_activity": (
        _activity,
        """datid:oid datname:name pid:int4 leader_pid:int4 usesysid:oid usename:name application_name:text
        client_addr:inet client_hostname:text client_port:int4 backend_start:timestamptz xact_start:timestamptz
        query_start:timestamptz state_change:timestamptz wait_event_type:text wait_event:text state:text
        backend_xid:xid backend_xmin:xid query_id:int8 query:text backend_type:text""",
    ),
    "pg_stat_database": (
        _databases,
        """datid:oid datname:name numbackends:int4 xact_commit xact_rollback blks_read blks_hit tup_returned tup_fetched
        tup_inserted tup_updated tup_deleted conflicts temp_files temp_bytes deadlocks:int8 checksum_failures
        checksum_last_failure blk_read_time blk_write_time session_time active_time idle_in_transaction_time sessions
        sessions_abandoned sessions_fatal sessions_killed parallel_workers_to_launch parallel_workers_launched
        stats_reset""",
    ),
    "pg_stat_user_tables": (
        _table_statistics,
        """relid:oid schemaname:name relname:name seq_scan last_seq_scan seq_tup_read idx_scan last_idx_scan
        idx_tup_fetch n_tup_ins n_tup_upd n_tup_del n_tup_hot_upd n_tup_newpage_upd n_live_tup:int8 n_dead_tup:int8
        n_mod_since_analyze n_ins_since_vacuum last_vacuum:timestamptz last_autovacuum:timestamptz
        last_analyze:timestamptz last_autoanalyze:timestamptz vacuum_count:int8 autovacuum_count:int8
        analyze_count:int8 autoanalyze_count:int8
        total_vacuum_time total_autovacuum_time total_analyze_time total_autoanalyze_time""",
    ),
    "pg_prepared_xacts": (
        _prepared_transactions,
        "transaction:xid gid:text prepared:timestamptz owner:name database:name",
    ),
    "pg_database": (
        _databases,
        """oid:oid datname:name datdba encoding datlocprovider datistemplate datallowconn dathasloginevt datconnlimit
        datfrozenxid datminmxid dattablespace datcollate datctype datlocale daticurules datcollversion datacl""",
    ),
}
_VIEWS |= classes.VIEWS | definitions.VIEWS | stored_code.VIEWS
_VIEWS["pg_stat_all_tables"] = _VIEWS["pg_stat_user_tables"]


def sequence_relation(oid: int) -> Relation:
    """A sequence read as a table. Its one row is outside every snapshot."""

    def rows(run: Execution) -> Iterator[Row]:
        sequence = run.backend.catalog.definitions[oid]
        assert isinstance(sequence, catalog.Sequence)
        value, used = run.backend.database.sequence(sequence.file)
        yield value, None, used

    return Relation((("last_value", INT8), ("log_cnt", LACKING), ("is_called", BOOL)), rows=on_own_frame(rows))


def relation(name: Name) -> Relation | None:
    key = name.name if name.schema == "pg_catalog" else str(name)
    if key == "pg_settings":
        from lesson_engine.dialects.postgres.system import settings_view

        return settings_view.relation()
    if (view := _VIEWS.get(key)) is None:
        return None
    records, layout = view
    types = BY_NAME | ALWAYS_NULL | {"": LACKING, "pg_node_tree": Type("pg_node_tree", "pg_node_tree")}
    columns = tuple((column, types[type]) for column, _, type in (part.partition(":") for part in layout.split()))

    names = [column for column, _ in columns]
    sight = Sight.CONTENT if name.name in stored_code.VIEWS else Sight.EVERYTHING

    def rows(run: Execution) -> Iterator[Row]:
        run.backend.database.lookout.saw(sight)
        for record in list(records(run.backend)):
            run.backend.spend(2)
            yield tuple(map(record.get, names))

    return Relation(columns, rows=on_own_frame(rows))
