"""VACUUM and ANALYZE.

VACUUM removes the versions whose deleter committed before the horizon, which is the oldest transaction that any
snapshot or running transaction still counts. Each table is done in a transaction of its own.
"""

from collections.abc import Callable
from dataclasses import replace

from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.modes import (
    ACCESS_EXCLUSIVE,
    ACCESS_SHARE,
    SHARE_UPDATE_EXCLUSIVE,
    LockMode,
)
from lesson_engine.dialects.postgres.locks.tables import descendants, lock_descendants, lock_relation
from lesson_engine.dialects.postgres.snapshots import first_snapshot
from lesson_engine.dialects.postgres.statements.ddl.expressions import column_of
from lesson_engine.dialects.postgres.statements.ddl.indexes import building as indexes
from lesson_engine.dialects.postgres.statements.ddl.work import COPY_WORK, Work
from lesson_engine.dialects.postgres.storage.catalog import Relation, Table
from lesson_engine.dialects.postgres.storage.heap import UNTOUCHED, Heap
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.syntax.definitions import Vacuum

_OPTIONS = {"VACUUM": words("full freeze analyze skip_locked disable_page_skipping"), "ANALYZE": words("skip_locked")}
_LACKING_OPTIONS = words("""
    verbose index_cleanup process_main process_toast truncate parallel skip_database_stats only_database_stats
    buffer_usage_limit
""")
CATALOGS = words("pg_class pg_attribute pg_constraint pg_depend pg_index pg_inherits pg_trigger pg_type")
_TRUTHS = {None: True, "true": True, "on": True, "1": True, "false": False, "off": False, "0": False}


def vacuum(work: Work, statement: Vacuum) -> Task[str]:
    options, is_vacuum = _options(statement), statement.command == "VACUUM"
    analyze, block = "analyze" in options or not is_vacuum, "skip_locked" not in options
    if any(statement.columns) and not analyze:
        raise SqlError("0A000", "ANALYZE option must be specified when a column list is provided")
    if is_vacuum:
        work.forbid_block("VACUUM")
    targets = yield from _targets(work, statement, block)
    apart = is_vacuum or (not work.in_block and len(targets) > 1)
    for relation, columns, is_named in targets:
        if apart:
            work.next_transaction()
        if is_vacuum:
            full = "full" in options
            if full:
                yield from first_snapshot(work.backend)
            table = yield from _locked(
                work, relation, "vacuum", ACCESS_EXCLUSIVE if full else SHARE_UPDATE_EXCLUSIVE, block, is_named
            )
            if table is None:
                continue
            if not table.partition_key:
                yield from repack(work, table, sorted) if full else _prune(work, table, "freeze" in options)
            if not full:
                _count(work, table, "vacuum")
            work.next_transaction()
        if analyze:
            yield from first_snapshot(work.backend)
            if table := (yield from _locked(work, relation, "analyze", SHARE_UPDATE_EXCLUSIVE, block, is_named)):
                for column in columns:
                    column_of(table, column)
                yield from _analyze(work, table)
    return statement.command


def _analyze(work: Work, table: Table) -> Task[None]:
    """A parent's statistics are sampled from its descendants too. SKIP_LOCKED does not cover the wait for those."""
    if not table.partition_key:
        yield from work.lock_indexes(table, "ACCESS SHARE")
        work.heap(table.oid).measure(work.database.transactions)
    _count(work, table, "analyze")
    below = yield from lock_descendants(work.backend, table, ACCESS_SHARE)
    if any(work.versions(one.oid) for one in (table, *below)):
        work.backend.xid()  # The statistics are rows like any others.


def _count(work: Work, table: Table, verb: str) -> None:
    times, _ = work.database.maintained.get((table.oid, verb), (0, 0))
    work.database.maintained = {**work.database.maintained, (table.oid, verb): (times + 1, work.database.now)}


def _options(statement: Vacuum) -> set[str]:
    chosen: set[str] = set()
    for name, value in statement.options:
        if name in _LACKING_OPTIONS:
            raise not_modelled(f"the {statement.command} option {name.upper()}")
        if name not in _OPTIONS[statement.command]:
            raise SqlError("42601", f'unrecognized {statement.command} option "{name}"')
        if (truth := _TRUTHS.get(value and value.lower())) is None:
            raise SqlError("42601", f"{name} requires a Boolean value")
        chosen = chosen | {name} if truth else chosen - {name}
    return chosen


def _targets(work: Work, statement: Vacuum, block: bool) -> Task[list[tuple[Relation, tuple[str, ...], bool]]]:
    """Looking a name up takes ACCESS SHARE for a moment. Each comes with its columns, and whether it was named."""
    if not statement.tables:
        return [
            (table, (), False)
            for table in work.catalog.every(Table)
            if not table.temporary or table.schema == work.backend.temporary
        ]
    targets = []
    for name, columns in zip(statement.tables, statement.columns, strict=True):
        if (
            (found := work.backend.names.relation(name)) is None
            and name.name in CATALOGS
            and name.schema in (None, "pg_catalog")
        ):
            continue  # Their rows are no part of the model, and no statement of a script locks them against this.
        if found is None:
            raise work.missing(name)
        tag = Tag("relation", (found.oid,))
        held = any(grant.mode == ACCESS_SHARE for grant in work.database.locks.grants(work.backend.name, tag))
        if block:
            found = (yield from work.open(name, "ACCESS SHARE")) or found
        elif not (yield from lock_relation(work.backend, found, ACCESS_SHARE, block=False)):
            _warn_busy(work, statement.command.lower(), found)
            continue
        if not held:
            work.database.locks.release(work.backend.name, Tag("relation", (found.oid,)), ACCESS_SHARE)
        targets.append((found, columns, True))
        if isinstance(found, Table) and not name.only:
            targets += [(one, columns, False) for one in descendants(work.backend, found)]
        elif isinstance(found, Table) and found.partition_key and statement.command == "VACUUM":
            work.backend.notice("WARNING", "01000", f'VACUUM ONLY of partitioned table "{found.name}" has no effect')
    return targets


def _warn_busy(work: Work, verb: str, relation: Relation) -> None:
    work.backend.notice("WARNING", "55P03", f'skipping {verb} of "{relation.name}" --- lock not available')


def _locked(
    work: Work, relation: Relation, verb: str, mode: LockMode, block: bool, is_named: bool
) -> Task[Table | None]:
    """A table that the statement did not name is skipped in silence."""
    if not (yield from lock_relation(work.backend, relation, mode, block=block)):
        if is_named:
            _warn_busy(work, verb, relation)
    elif (found := work.catalog.definitions.get(relation.oid)) is None:
        if is_named:
            work.backend.notice(
                "WARNING", "42P01", f'skipping {verb} of "{relation.name}" --- relation no longer exists'
            )
    elif isinstance(found, Table):
        return found
    else:
        message = f'skipping "{relation.name}" --- cannot {verb} non-tables or special system tables'
        work.backend.notice("WARNING", "01000", message)
    return None


def _prune(work: Work, table: Table, freeze: bool) -> Task[None]:
    yield from work.lock_indexes(table, "ROW EXCLUSIVE")
    heap, transactions, horizon = work.heap(table.oid), work.database.transactions, work.database.horizon()
    work.backend.spend(len(heap.versions))
    wants = (other.waiting.want for other in work.database.backends.values() if other.waiting)
    heap.vacuum(transactions, horizon, {want.pin[1] for want in wants if want and want.pin and want.pin[0] is heap})
    heap.measure(transactions)
    unfrozen = () if freeze else (one.xmin for one in heap.versions.values() if one.xmin >= heap.frozen_before)
    heap.frozen_before = max(heap.frozen_before, min([horizon, *unfrozen]))


def repack(work: Work, table: Table, in_order: Callable[[set[int]], list[int]]) -> Task[None]:
    """VACUUM FULL and CLUSTER pack what anyone may still see into a new file. The stamps are kept: it is MVCC-safe."""
    old, new, transactions = work.heap(table.oid), Heap(), work.database.transactions
    new.frozen_before = horizon = work.database.horizon()
    work.backend.spend(COPY_WORK * len(old.versions))
    kept = {tid for tid, version in old.versions.items() if not old.is_dead(version, transactions, horizon)}
    moved: dict[int, int] = {}
    earlier: dict[int, int] = {}
    """A version that points to a newer one is written just after it, once that one's new place is known."""
    for first in in_order(kept):
        following = old.xmax.get(first, UNTOUCHED).next
        if following is not None and following in kept and following not in moved:
            earlier[following] = first
            continue
        tid: int | None = first
        while tid is not None:
            version = old.versions[tid]
            place = moved[tid] = new.place(version.size, table.reserve)
            new.add(version._replace(tid=place, root=place))
            if (writer := old.writer(tid, transactions)) is not None:
                xmax = old.xmax[tid]
                new.xmax[place] = xmax._replace(members=(writer,), next=moved.get(xmax.next or 0))
            tid = earlier.pop(tid, None)
    new.measure(transactions)
    work.backend.use(table, "scan")
    work.backend.use(table, "rewrite")
    work.put(replace(table, file=work.new_file(new), had_long_rows=False))
    yield from indexes.rebuild_all(work, table)
