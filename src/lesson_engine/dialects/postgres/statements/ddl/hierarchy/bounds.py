"""PARTITION BY and FOR VALUES, and the checks that a new partition's bounds must pass."""

from collections.abc import Sequence

from lesson_engine.dialects.postgres.locks.modes import ACCESS_EXCLUSIVE
from lesson_engine.dialects.postgres.locks.tables import lock_descendants
from lesson_engine.dialects.postgres.partitions.layout import Layout, bounds_of, layout_of
from lesson_engine.dialects.postgres.statements.ddl.expressions import RowExpression, columns_in, is_immutable
from lesson_engine.dialects.postgres.statements.ddl.hierarchy.conditions import is_excluded
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.dialects.postgres.storage.partitioning import MAXVALUE, MINVALUE, Bounds, Edge, PartitionKey
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.definitions import ForValues, PartitionBy
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression
from lesson_engine.sql.types import Type

_INFINITE = {ColumnRef("minvalue"): MINVALUE, ColumnRef("maxvalue"): MAXVALUE}


def partition_key(work: Work, table: Table, clause: PartitionBy) -> PartitionKey:
    if clause.strategy == "list" and len(clause.keys) > 1:
        raise SqlError("42P17", 'cannot use "list" partition strategy with more than one column')
    cells = []
    for key in clause.keys:
        if key.operator_class:
            raise not_modelled("an operator class in a partition key")
        if isinstance(key.expression, ColumnRef) and table.position(key.expression.name) is None:
            raise SqlError(
                "42703",
                f'column "{key.expression.name}" named in partition key does not exist',
                position=key.expression.position,
            )
        cells.append(cell := RowExpression(work, table, key.expression, "partition key expression"))
        for column in table.columns:
            if column.generated and column.name in columns_in(cell.stored):
                detail = f'Column "{column.name}" is a generated column.'
                raise SqlError("42P17", "cannot use generated column in partition key", detail=detail)
        if not is_immutable(work, table, cell.stored):
            raise SqlError("42P17", "functions in partition key expression must be marked IMMUTABLE")
    return PartitionKey(clause.strategy, tuple(one.stored for one in cells), tuple(one.bound.type for one in cells))


def layout(work: Work, parent: Table) -> Layout:
    return layout_of(work.shape(parent.oid), work.catalog.children(parent))


def default_partition(work: Work, parent: Table) -> Table | None:
    return next((one for one in work.catalog.children(parent) if bounds_of(one).strategy == "default"), None)


def read_bounds(work: Work, parent: Table, clause: ForValues) -> Task[Bounds]:
    key, at = parent.partition_key, clause.position
    assert key is not None
    if clause.strategy == "default" and key.strategy == "hash":
        raise SqlError("42P16", "a hash-partitioned table may not have a default partition")
    if clause.strategy not in ("default", key.strategy):
        raise SqlError("42P16", f"invalid bound specification for a {key.strategy} partition", position=at)
    if clause.strategy == "list":
        values = []
        for node in clause.values:
            values.append((yield from _value(work, parent, node, 0)))
        return Bounds("list", tuple(values))
    if clause.strategy == "range":
        lower = yield from _edge(work, parent, clause.values, "FROM")
        return Bounds("range", lower=lower, upper=(yield from _edge(work, parent, clause.upper, "TO")))
    if clause.strategy == "hash" and clause.modulus < 1:
        raise SqlError("42P16", "modulus for hash partition must be an integer value greater than zero")
    if clause.strategy == "hash" and clause.remainder >= clause.modulus:
        raise SqlError("42P16", "remainder for hash partition must be less than modulus")
    return Bounds(clause.strategy, modulus=clause.modulus, remainder=clause.remainder)


def _value(work: Work, parent: Table, node: Expression, column: int) -> Task[Value]:
    assert parent.partition_key is not None
    if columns_in(node):
        raise SqlError("0A000", "cannot use column reference in partition bound expression", position=node.position)
    value, kind = RowExpression(work, parent, node, "partition bound"), parent.partition_key.types[column]
    if not value.assign(kind):
        name = POSTGRES.column_name(parent.partition_key.keys[column])
        raise SqlError(
            "42804",
            f'specified value cannot be cast to type {kind.display} for column "{name}"',
            position=node.position,
        )
    return (yield from value.of(()))


def _edge(work: Work, parent: Table, nodes: Sequence[Expression], word: str) -> Task[Edge]:
    assert parent.partition_key is not None
    if len(nodes) != len(parent.partition_key.keys):
        raise SqlError("42P16", f"{word} must specify exactly one value per partitioning column")
    edge: list[tuple[int, Value]] = []
    for column, node in enumerate(nodes):
        part = (
            _INFINITE[node]
            if isinstance(node, ColumnRef) and node in _INFINITE
            else (0, (yield from _value(work, parent, node, column)))
        )
        if part == (0, None):
            raise SqlError("42P17", "cannot specify NULL in range bound")
        if edge and edge[-1][0] and part != edge[-1]:
            word = "MINVALUE" if edge[-1] == MINVALUE else "MAXVALUE"
            raise SqlError("42804", f"every bound following {word} must also be {word}", position=node.position)
        edge.append(part)
    return tuple(edge)


def require_room(work: Work, parent: Table, name: str, bounds: Bounds) -> None:
    present = layout(work, parent)
    if bounds.strategy == "default" and present.default:
        raise SqlError(
            "42P17", f'partition "{name}" conflicts with existing default partition "{present.default.name}"'
        )
    lower, upper = present.sortable_edge(bounds.lower), present.sortable_edge(bounds.upper)
    if bounds.strategy == "range" and lower >= upper:
        low, high = (_shown(edge, present.key.types) for edge in (bounds.lower, bounds.upper))
        detail = f"Specified lower bound {low} is greater than or equal to upper bound {high}."
        raise SqlError("42P17", f'empty range bound specified for partition "{name}"', detail=detail)
    listed = (present.find((value,)) for value in bounds.values)
    rivals = [one for one in listed if one and one is not present.default]
    for other in present.bounded if bounds.strategy in ("range", "hash") else ():
        theirs = bounds_of(other)
        if bounds.strategy == "range":
            overlaps = lower < present.sortable_edge(theirs.upper) and present.sortable_edge(theirs.lower) < upper
        else:
            overlaps = _hashes_overlap(bounds, other)
        rivals += [other] if overlaps else []
    if rivals:
        raise SqlError("42P17", f'partition "{name}" would overlap partition "{rivals[0].name}"')


def _hashes_overlap(bounds: Bounds, other: Table) -> bool:
    theirs = bounds_of(other)
    small, large = sorted((bounds.modulus, theirs.modulus))
    if large % small:
        fault = "a factor of" if bounds.modulus == small else "divisible by"
        whose = f'the modulus of existing partition "{other.name}"'
        detail = f"The new modulus {bounds.modulus} is not {fault} {theirs.modulus}, {whose}."
        raise SqlError(
            "42P17", "every hash partition modulus must be a factor of the next larger modulus", detail=detail
        )
    return bounds.remainder % small == theirs.remainder % small


def _shown(edge: Edge, types: Sequence[Type]) -> str:
    def one(part: tuple[int, Value], kind: Type) -> str:
        if part[0]:
            return "MINVALUE" if part == MINVALUE else "MAXVALUE"
        text = POSTGRES.to_text(part[1], kind)
        return text if kind.name == "int4" and part[1] >= 0 else f"'{text}'"

    return f"({', '.join(map(one, edge, types))})"


def check_default(work: Work, parent: Table, default: Table, bounds: Bounds) -> Task[None]:
    """The default partition may hold no row that the new one would take. It is read in full, and locked meanwhile."""
    present = layout(work, parent)
    for table in (default, *(yield from lock_descendants(work.backend, default, ACCESS_EXCLUSIVE))):
        if any(is_excluded(work, one, present.key, bounds) for one in (default, table)):
            continue
        shape = work.shape(table.oid)
        for row in work.rows(table):
            if present.takes(bounds, present.key_of(work.backend, present.shape.row_from(shape, row))):
                subject = f'updated partition constraint for default partition "{table.name}"'
                raise SqlError("23514", f"{subject} would be violated by some row")
