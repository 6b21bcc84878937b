"""Defining an index, and building it from the rows that the table has."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from lesson_engine.dialects.postgres.statements.ddl import names
from lesson_engine.dialects.postgres.statements.ddl.expressions import (
    RowExpression,
    columns_in,
    forbid_virtual,
    is_immutable,
)
from lesson_engine.dialects.postgres.statements.ddl.indexes import methods
from lesson_engine.dialects.postgres.statements.ddl.lacks import putting_off
from lesson_engine.dialects.postgres.statements.ddl.work import COPY_WORK, Work
from lesson_engine.dialects.postgres.statements.shapes import IndexShape
from lesson_engine.dialects.postgres.storage.catalog import Index, Table
from lesson_engine.dialects.postgres.storage.index import IndexEntries, Key
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.plan import Row, Run, all_of, slot_reader
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.definitions import CreateIndex, IndexKey
from lesson_engine.sql.syntax.expressions import Collate, ColumnRef


def define(work: Work, table: Table, statement: CreateIndex) -> Task[Index | None]:
    """The index of CREATE INDEX, with no entries yet. None if IF NOT EXISTS skips it."""
    index = Index(
        *(0, table.schema, statement.name or "", table.oid, ()),
        include=statement.include,
        predicate=statement.where,
        method=statement.method,
        unique=statement.unique,
        nulls_not_distinct=not statement.nulls_distinct,
        ready=not statement.concurrently,
        valid=not statement.concurrently,
    )
    work.forbid_pending_checks(table, "CREATE INDEX")
    index = described(work, table, index, statement.keys)
    if not (yield from work.claim(index.schema, index.name, statement.if_not_exists)):
        return None
    return (yield from register(work, index))


def described(work: Work, table: Table, index: Index, keys: tuple[IndexKey, ...]) -> Index:
    """The index with these keys, checked, and with a name made up if it has none."""
    if len(keys) + len(index.include) > 32:
        raise SqlError("54011", "cannot use more than 32 columns in an index")
    for name in (*(key.expression.name for key in keys if isinstance(key.expression, ColumnRef)), *index.include):
        if table.position(name) is None:
            raise SqlError("42703", f'column "{name}" {"named in key " if index.constraint else ""}does not exist')
    kind = "primary keys" if index.primary else "unique constraints" if index.constraint else "indexes"
    forbid_virtual(table, [*columns_in(*(key.expression for key in keys), index.predicate), *index.include], kind)
    cells = [RowExpression(work, table, key.expression, "index expression") for key in keys]
    index = replace(index, keys=tuple(cell.stored for cell in cells), descending=tuple(key.descending for key in keys))
    nulls_first = tuple(key.descending if key.nulls_first is None else key.nulls_first for key in keys)
    index = replace(index, collations=tuple(key.collation for key in keys), nulls_first=nulls_first)
    if index.predicate:
        condition = RowExpression(work, table, index.predicate, "index predicate").as_condition("WHERE")
        index = replace(index, predicate=condition.stored)
        cells.append(condition)
    index = index if index.name else named(work, table, index)
    if any(cell.is_opaque for cell in cells):
        return replace(index, is_opaque=True)
    with putting_off(work, "index", f"{index.name} on {table.name}"):
        _check_keys(work, table, index, keys, cells)
        return replace(index, is_opaque=any((cell.bound.type.element or cell.bound.type).is_opaque for cell in cells))
    return replace(index, is_opaque=True)


def _check_keys(work: Work, table: Table, index: Index, keys: tuple[IndexKey, ...], cells: list[RowExpression]) -> None:
    methods.check_method(index)
    if index.predicate and not is_immutable(work, table, index.predicate):
        raise SqlError("42P17", "functions in index predicate must be marked IMMUTABLE")
    for key, cell in zip(keys, cells, strict=False):
        if not is_immutable(work, table, cell.stored):
            raise SqlError("42P17", "functions in index expression must be marked IMMUTABLE")
        if key.collation:
            RowExpression(work, table, Collate(key.expression, key.collation), "index expression")
        methods.check_key(work.catalog, index.method, key, cell.bound.type)


def named(work: Work, table: Table, index: Index) -> Index:
    def is_taken(name: str) -> bool:
        clashes = index.constraint and names.has_constraint(work.catalog, table.schema, name)
        return clashes or work.has_relation(table.schema, name)

    parts = names.numbered(
        [*(POSTGRES.column_name(key).replace("?column?", "expr") for key in index.keys), *index.include]
    )
    label = "pkey" if index.primary else "excl" if index.exclusion else "key" if index.constraint else "idx"
    return replace(index, name=names.made_up(table.name, [] if index.primary else parts, label, is_taken))


def register(work: Work, index: Index) -> Task[Index]:
    index = replace(index, oid=work.new_oid())
    work.put(index)
    work.heap(index.table).indexes[index.oid] = IndexEntries()
    yield from work.lock(index, "ACCESS EXCLUSIVE")
    return index


def rebuild_all(work: Work, table: Table, *, check: bool = False) -> Task[None]:
    """Once the table has a new file. An invalid index becomes valid, unless that would need a check that is skipped."""
    indexes = work.catalog.indexes(table.oid)
    work.widen_reads(table, [table.oid, *(index.oid for index in indexes)])
    yield from work.lock(table, "SHARE")
    for index in indexes:
        yield from work.lock(index, "ACCESS EXCLUSIVE")
        build(work, index, check=check)
        if not index.valid and (check or not index.unique):
            work.put(replace(index, ready=True, valid=True))


def build(work: Work, index: Index, *, check: bool = True, only_live: bool = False, measure: bool = True) -> None:
    """Older snapshots may still look for old versions, but only the live ones have to be unique."""
    heap, transactions = work.heap(index.table), work.database.transactions
    if measure and (table := work.catalog.table(index.table)).partition_key is None:
        work.backend.use(table, "scan")
    if not heap.versions:
        heap.indexes[index.oid] = IndexEntries()
        return
    shape = work.shape(index.table).index(index)
    live = work.versions(index.table)
    rows = [*entries_for(work, shape, live)]
    if check and (index.unique or index.exclusion):
        _check_rivals(work, shape, [(key, values) for key, values, _ in rows])
    if not only_live:
        for tid in heap.versions.keys() - {version.tid for version in live}:
            with suppress(SqlError):
                rows += entries_for(work, shape, [heap.versions[tid]])
    entries = heap.indexes[index.oid] = IndexEntries()
    for key, _, version in sorted(rows, key=lambda row: (row[0], row[2].xmin, row[2].cmin, row[2].tid)):
        entries.add(key, version)
    if measure and (live or heap.measured is not None):
        heap.measure(transactions)


def entries_for(work: Work, index: IndexShape, versions: Iterable[Version]) -> Iterable[tuple[Key, Row, Version]]:
    run = Run(work.backend, 2)
    for version in versions:
        work.backend.spend(COPY_WORK)
        work.database.keep_index_entries(1)
        run.rows[0] = version.values
        if (values := index.values(run)) is not None:
            yield index.key(values), values, version


def _check_rivals(work: Work, shape: IndexShape, rows: list[tuple[Key, Row]]) -> None:
    index = shape.index
    groups: dict[Key, list[Row]] = {}
    for key, values in rows:
        if None not in values or index.nulls_not_distinct:
            groups.setdefault(key, []).append(values)
            if index.unique and len(groups[key]) > 1:
                detail = f"Key {shape.text(values)} is duplicated."
                raise SqlError("23505", f'could not create unique index "{index.name}"', detail=detail)
    conflict = all_of(
        [
            POSTGRES.operator(operator, slot_reader(0, at, cell.type), slot_reader(1, at, cell.type))
            for at, (operator, cell) in enumerate(zip(index.exclusion, shape.cells, strict=False))
        ]
    )
    run = Run(work.backend, 2)
    for one, other in (pair for group in groups.values() for pair in combinations(group, 2)):
        work.backend.spend(1)
        run.rows[:] = one, other
        if conflict and conflict.run(run):
            detail = f"Key {shape.text(one)} conflicts with key {shape.text(other)}."
            raise SqlError("23P01", f'could not create exclusion constraint "{index.name}"', detail=detail)
