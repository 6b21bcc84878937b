"""Which partition of a table takes which rows."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from lesson_engine.dialects.postgres.statements.constraints.spelling import spelt_key
from lesson_engine.dialects.postgres.statements.shapes import TableShape, key_text
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.dialects.postgres.storage.partitioning import Bounds, Edge, PartitionKey
from lesson_engine.executor.plan import Row
from lesson_engine.sql.bound import Context, Value
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.library.hashes import hash_of_bytes, integer_bytes
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.types import Type

HASH_SEED = 0x7A5B22367996DCFD


def bounds_of(partition: Table) -> Bounds:
    assert partition.bounds is not None
    return partition.bounds


class Layout:
    """`partitions` are in the order of their bounds, in which the server locks and scans them. The default is last."""

    def __init__(self, shape: TableShape, partitions: Sequence[Table]) -> None:
        assert shape.table.partition_key is not None
        self.shape = shape
        self.key: PartitionKey = shape.table.partition_key
        self.cells = [shape.scope.bind(node, "partition key expressions") for node in self.key.keys]
        self._normals = [POSTGRES.sort_key(kind) or (lambda value: value) for kind in self.key.types]
        self.default = next((one for one in partitions if bounds_of(one).strategy == "default"), None)
        self.bounded = sorted((one for one in partitions if one is not self.default), key=self._place)
        self.partitions = [*self.bounded, *filter(None, [self.default])]
        self._listed = {self.sortable((value,)): one for one in self.bounded for value in bounds_of(one).values}
        self._lowers = [self.sortable_edge(bounds_of(one).lower) for one in self.bounded]

    def _place(self, partition: Table) -> tuple[object, ...]:
        bounds = bounds_of(partition)
        first = min((self.sortable((value,)) for value in bounds.values), default=())
        return first, self.sortable_edge(bounds.lower), bounds.modulus, bounds.remainder

    def sortable(self, key: Row) -> Edge:
        """A null sorts last."""
        return self.sortable_edge(tuple((2, None) if value is None else (0, value) for value in key))

    def sortable_edge(self, edge: Edge) -> Edge:
        pairs = zip(edge, self._normals, strict=False)
        return tuple((kind, None if value is None else normal(value)) for (kind, value), normal in pairs)

    def key_of(self, context: Context, row: Row) -> Row:
        run = self.shape.run(context, row)
        return tuple(cell.run(run) for cell in self.cells)

    def text(self, key: Row) -> str:
        return key_text((spelt_key(node, self.shape.scope) for node in self.key.keys), key, self.key.types)

    def find(self, key: Row) -> Table | None:
        candidates = self.bounded
        if self.key.strategy == "list":
            return self._listed.get(self.sortable(key), self.default)
        if self.key.strategy == "range":
            at = bisect_right(self._lowers, self.sortable(key))
            candidates = candidates[at - 1 : at] if at else []
        return next((one for one in candidates if self.takes(bounds_of(one), key)), self.default)

    def takes(self, bounds: Bounds, key: Row) -> bool:
        """The bounds need not be those of a present partition."""
        match bounds.strategy:
            case "list":
                return any(self.sortable((value,)) == self.sortable(key) for value in bounds.values)
            case "range":
                lower, upper = self.sortable_edge(bounds.lower), self.sortable_edge(bounds.upper)
                return None not in key and lower <= self.sortable(key) < upper
            case "hash":
                return _hash(key, self.key.types) % bounds.modulus == bounds.remainder
        return self.find(key) is self.default


def _hash(key: Row, types: Sequence[Type]) -> int:
    total = 0
    for value, kind in zip(key, types, strict=True):
        if value is not None:
            part = hash_of_bytes(_hashed_bytes(value, kind), HASH_SEED)
            total ^= (part + 0x49A0F4DD15E5A8E3 + (total << 54) + (total >> 7)) % 2**64
    return total


def _hashed_bytes(value: Value, kind: Type) -> bytes:
    if kind.name in ("int2", "int4", "int8"):
        return integer_bytes(value)
    if kind.name in ("text", "varchar"):
        return str(value).encode()
    if kind.name == "uuid":
        return bytes.fromhex(value.replace("-", ""))
    raise not_modelled(f"rows in hash partitions on a key of the type {kind.display}")


def layout_of(shape: TableShape, partitions: Sequence[Table]) -> Layout:
    kept, key = shape.catalog.derived, (shape.table, *partitions)
    if key not in kept:
        kept[key] = Layout(shape, partitions)
    layout: Layout = kept[key]
    return layout
