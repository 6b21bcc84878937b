"""CLUSTER: the rewrite of VACUUM FULL, in the order of an index."""

from dataclasses import replace
from functools import partial

from lesson_engine.dialects.postgres.statements.ddl.indexes.building import entries_for
from lesson_engine.dialects.postgres.statements.ddl.vacuum import repack
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Index, Table
from lesson_engine.dialects.postgres.storage.index import NULL
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.definitions import Cluster

_BEFORE_ANY_VALUE = (-1,)
MOST_SORTED_STABLY = 6
"""The server sorts so few rows by insertion. More go through a quicksort, unless they are in order already."""


def cluster(work: Work, statement: Cluster) -> Task[str]:
    table = yield from work.open(statement.table, "ACCESS EXCLUSIVE")
    if not isinstance(table, Table):
        raise SqlError("42809", f'"{statement.table.name}" is not a table or materialized view')
    if table.partition_key:
        raise not_modelled("CLUSTER of a partitioned table")
    marked = [index.name for index in work.catalog.indexes(table.oid) if index.clustered]
    if statement.index is None and not marked:
        raise SqlError("42704", f'there is no previously clustered index for table "{table.name}"')
    work.forbid_pending_checks(table, "CLUSTER")
    index = yield from _clusterable(work, table, statement.index or marked[0], "ACCESS EXCLUSIVE")
    if table.populated:
        _mark(work, table, index)
        yield from repack(work, table, partial(_in_order, work, index))
    return "CLUSTER"


def cluster_on(work: Work, table: Table, name: str | None, mode: str) -> Task[None]:
    """ALTER TABLE … CLUSTER ON or, with no name, SET WITHOUT CLUSTER. Neither moves a row."""
    index = (yield from _clusterable(work, table, name, mode)) if name else None
    if table.partition_key:
        raise SqlError("0A000", "cannot mark index clustered in partitioned table")
    _mark(work, table, index)


def _clusterable(work: Work, table: Table, name: str, mode: str) -> Task[Index]:
    index = yield from work.open_index_of(table, name, mode)
    if index.method not in ("btree", "gist"):
        raise SqlError("0A000", f'cannot cluster on index "{name}" because access method does not support clustering')
    if index.predicate or not index.valid:
        raise SqlError("0A000", f'cannot cluster on {"partial" if index.predicate else "invalid"} index "{name}"')
    return index


def _mark(work: Work, table: Table, chosen: Index | None) -> None:
    for index in work.catalog.indexes(table.oid):
        if index.clustered != (chosen is not None and index.oid == chosen.oid):
            work.put(replace(index, clustered=not index.clustered))


def _in_order(work: Work, index: Index, tids: set[int]) -> list[int]:
    if len(tids) < 2:
        return list(tids)
    if index.is_opaque or index.method != "btree":
        raise not_modelled(f"the order in which the index {index.name} keeps its rows")
    versions = (work.heap(index.table).versions[tid] for tid in sorted(tids))
    keys = {one.tid: key for key, _, one in entries_for(work, work.shape(index.table).index(index), versions)}
    ordered = list(keys)
    for at in reversed(range(len(index.keys))):  # Each sort is stable, so the first column is sorted last.
        null = NULL if index.nulls_first[at] == index.descending[at] else _BEFORE_ANY_VALUE
        parts = {tid: null if key[at] == NULL else key[at] for tid, key in keys.items()}
        ordered.sort(key=parts.__getitem__, reverse=index.descending[at])
    has_ties = len(set(keys.values())) < len(keys)
    if has_ties and len(keys) > MOST_SORTED_STABLY and ordered != list(keys):
        raise not_modelled(f"the order in which CLUSTER leaves rows that have equal keys in {index.name}")
    return ordered
