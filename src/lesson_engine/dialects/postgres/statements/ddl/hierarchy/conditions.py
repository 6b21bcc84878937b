"""A partition's bounds as an SQL condition, to compare with its CHECK constraints or to become one."""

from dataclasses import replace

from lesson_engine.dialects.postgres.partitions.layout import bounds_of
from lesson_engine.dialects.postgres.planning.implication import implied
from lesson_engine.dialects.postgres.statements.ddl.tables.constraints import add_check
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.dialects.postgres.storage.partitioning import MAXVALUE, MINVALUE, Bounds, Edge, PartitionKey
from lesson_engine.sql.bound import Value
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.definitions import Check
from lesson_engine.sql.syntax.expressions import (
    And,
    ColumnRef,
    Constant,
    Expression,
    InList,
    Is,
    Not,
    Operator,
    Or,
    Row,
)
from lesson_engine.sql.types import Type


def condition(key: PartitionKey, bounds: Bounds) -> Expression | None:
    """None for a hash or a default partition, whose bounds no CHECK is taken to prove."""
    if bounds.strategy == "list":
        values = tuple(_literal(value, key.types[0]) for value in bounds.values if value is not None)
        listed = [InList(key.keys[0], values)] if values else []
        is_null = Is(key.keys[0], "null")
        return Or((is_null, *listed)) if None in bounds.values else And((replace(is_null, negated=True), *listed))
    if bounds.strategy == "range":
        present = [Is(part, "null", True) for part in key.keys]
        lower = _compared(key, bounds.lower, ">" if MAXVALUE in bounds.lower else ">=")
        upper = _compared(key, bounds.upper, "<=" if MAXVALUE in bounds.upper else "<")
        return And((*present, *lower, *upper))
    return None


def _literal(value: Value, kind: Type) -> Expression:
    return Constant("string", POSTGRES.to_text(value, kind))


def _compared(key: PartitionKey, edge: Edge, operator: str) -> list[Expression]:
    finite = [part for part in edge if part not in (MINVALUE, MAXVALUE)]
    values = tuple(_literal(value, kind) for (_, value), kind in zip(finite, key.types, strict=False))
    if len(values) > 1:
        return [Operator(operator, Row(key.keys[: len(values)]), Row(values))]
    return [Operator(operator, key.keys[0], value) for value in values]


def whole_condition(work: Work, partition: Table) -> Expression | None:
    """Its own bounds, and those of every table above it."""
    parts = []
    while partition.bounds:
        bounds, partition = bounds_of(partition), work.catalog.table(partition.parents[0])
        assert partition.partition_key is not None
        parts.append(condition(partition.partition_key, bounds))
    return None if None in parts else And(tuple(filter(None, parts)))


def is_proved(work: Work, table: Table, wanted: Expression | None) -> bool:
    """Whether the table's constraints say so already, which saves the server from reading it."""
    given = [check.expression for check in table.checks if check.valid]
    given += [Is(ColumnRef(one.name), "null", True) for one in table.columns if one.not_null and one.not_null_valid]
    return wanted is not None and implied(wanted, given, work.shape(table.oid).scope, unless_null=True)


def is_excluded(work: Work, table: Table, key: PartitionKey, bounds: Bounds) -> bool:
    taken = condition(key, bounds)
    return taken is not None and is_proved(work, table, Not(taken))


def keep_as_check(work: Work, partition: Table) -> None:
    """DETACH CONCURRENTLY leaves the bounds behind as a constraint, for whoever still takes it for a partition."""
    wanted = whole_condition(work, partition)
    if wanted is not None and not is_proved(work, partition, wanted):
        add_check(work, partition, Check(wanted))
