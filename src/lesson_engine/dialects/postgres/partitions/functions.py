"""pg_partition_tree, pg_partition_ancestors and pg_partition_root."""

from collections.abc import Iterator, Sequence

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE
from lesson_engine.dialects.postgres.locks.tables import lock_descendants, lock_if_there
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage.catalog import Index, Table
from lesson_engine.dialects.postgres.system import functions as server_functions
from lesson_engine.executor.plan import Invocation, Row
from lesson_engine.sql.bound import Bound, Frame, Task, Value, Wait, effect, evaluate
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import Call
from lesson_engine.sql.types import BOOL, INT4, REGCLASS, Type, record_of

_TREE = record_of((("relid", REGCLASS), ("parentrelid", REGCLASS), ("isleaf", BOOL), ("level", INT4)))


def _lineage(backend: Backend, oid: int | None) -> list[Table]:
    """The table and those above it. Empty unless it is partitioned or a partition."""
    found = backend.catalog.definitions.get(oid or 0)
    if isinstance(found, Index):
        raise not_modelled("the partitions of an index, as a tree")
    tables = [found] if isinstance(found, Table) and (found.bounds or found.partition_key) else []
    while tables and tables[-1].bounds and not tables[-1].detached_by:
        tables.append(backend.catalog.table(tables[-1].parents[0]))
    return tables


def _tree(backend: Backend, oid: int | None) -> Task[list[Value]]:
    """It locks every table that it lists."""
    lineage = _lineage(backend, oid)
    if not lineage or not (yield from lock_if_there(backend, lineage[0], ACCESS_SHARE)):
        return []
    rows = []
    for table in (lineage[0], *(yield from lock_descendants(backend, lineage[0], ACCESS_SHARE))):
        above = _lineage(backend, table.oid)[1:]
        rows.append(
            (table.oid, above[0].oid if above else None, not table.partition_key, len(above) + 1 - len(lineage))
        )
    return list(rows)


def bind(call: Call, arguments: Sequence[Bound]) -> Bound | None:
    if len(arguments) != 1 or call.name not in ("pg_partition_tree", "pg_partition_ancestors", "pg_partition_root"):
        return None
    [table] = arguments
    if table.type.category in ("S", "X"):
        table = server_functions.bind(Call("regclassin"), arguments) or table

    def root(run: Execution) -> Task[Value]:
        lineage = _lineage(run.backend, (yield from evaluate(table, run)))
        return lineage[-1].oid if lineage else None

    def rows(run: Frame, result: Type) -> Iterator[Wait | Row]:
        assert isinstance(run, Execution)
        oid = yield from evaluate(table, run)
        if call.name == "pg_partition_tree":
            yield from zip((yield from _tree(run.backend, oid)))
        else:
            yield from ((one.oid,) for one in _lineage(run.backend, oid))

    def outside_from(run: Frame) -> Value:
        raise not_modelled(f"{call.name}() in this place")

    if call.name == "pg_partition_root":
        return effect(REGCLASS, root)
    result = _TREE if call.name == "pg_partition_tree" else REGCLASS
    return Invocation(result, outside_from, rows=rows, is_set=True, column="" if result is _TREE else "relid")
