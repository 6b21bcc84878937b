"""The one rule by which a table is read. The real planner weighs costs; on small tables it comes to the same.

1. A table that VACUUM, ANALYZE or CREATE INDEX has measured as small is scanned from end to end.
2. Equality on all of a unique key is an index scan.
3. So is an ORDER BY that an index gives, if there is a LIMIT or a cursor, a condition on that index, or no condition.
4. Any other condition on the leading column of an index, unless it only tests a boolean, is a bitmap scan, which
   reads rows in heap order.
5. Anything else is a sequential scan.

`enable_seqscan`, `enable_indexscan` and `enable_bitmapscan` rule a way out if another is possible.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lesson_engine.dialects.postgres.planning.implication import implied, uncast
from lesson_engine.dialects.postgres.statements.shapes import IndexShape, TableShape
from lesson_engine.dialects.postgres.storage.heap import Heap
from lesson_engine.executor.plan import Order, Restriction, ScanRequest
from lesson_engine.executor.subqueries import comparable
from lesson_engine.records import record
from lesson_engine.sql.bound import Bound
from lesson_engine.sql.closures import is_folded
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression
from lesson_engine.sql.types import BOOL, TID, Type, array_of


class Methods(NamedTuple):
    seqscan: bool
    indexscan: bool
    bitmapscan: bool


ALL_METHODS = Methods(True, True, True)


def is_small(heap: Heap) -> bool:
    """Whether reading every page costs the planner less than one descent of an index."""
    return heap.measured is not None and heap.measured[0] + 0.0125 * heap.measured[1] < 8.28


@record
class Search:
    """Equalities on an index's leading columns, then bounds on the next."""

    shape: IndexShape
    equal: tuple[Restriction, ...]
    bounds: tuple[Restriction, ...]

    @property
    def restricted(self) -> bool:
        return bool(self.equal or self.bounds)

    @property
    def selective(self) -> bool:
        """A test of one boolean column is expected to keep half of the rows, which is too many for an index."""
        only_a_flag = len(self.equal) == 1 and self.equal[0].operator == "=" and self.shape.cells[0].type == BOOL
        return bool(self.bounds or (self.equal and not only_a_flag)) or self.single

    @property
    def fixed(self) -> int:
        """How many leading columns have one value."""
        several = (at for at, found in enumerate(self.equal) if found.operator != "=" or len(found.values) != 1)
        return next(several, len(self.equal))

    @property
    def single(self) -> bool:
        return self.shape.index.unique and self.fixed == len(self.shape.cells)

    @property
    def joined(self) -> bool:
        return any(found.joined for found in (*self.equal, *self.bounds))


@record
class Path:
    """No searches means a sequential scan. A `bitmap` may unite several. `places` gives the rows' ctids instead."""

    searches: tuple[Search, ...] = ()
    bitmap: bool = False
    ordered: bool = False
    backward: bool = False
    places: Restriction | None = None


def finds_nothing(request: ScanRequest, shape: TableShape) -> bool:
    """Whether the planner sees that no row can match, and so reads nothing and takes no SIREAD lock."""
    required = [ColumnRef(column.name) for column in shape.table.columns if column.not_null and column.not_null_valid]
    if any(found.operator == "is null" and found.key in required for found in request.restrictions):
        return True
    return any(is_folded(part.test) and not part.test.value for part in request.parts)


def choose(request: ScanRequest, shape: TableShape, methods: Methods, small: bool) -> Path:
    if methods.seqscan and (small or not (methods.indexscan or methods.bitmapscan)):
        return Path()
    for found in request.restrictions:
        if found.key == ColumnRef("ctid") and found.operator in ("=", "any"):
            return Path(places=_typed(found, TID))
    usable = _usable(request, shape)
    restrictions = _spelt_out(request.restrictions, shape)
    searches = _searches(usable, restrictions)
    best = next((search for search in searches if search.selective or search.shape.predicate), None)
    if best and best.single:
        return Path((best,), bitmap=not methods.indexscan)
    if request.order and methods.indexscan:
        for search in searches:
            worthwhile = request.order.limited or search.selective or not request.conditions
            fits = best is None or search.restricted or search.shape.predicate is not None
            if fits and (worthwhile or search is best) and (backward := direction(search, request.order)) is not None:
                return Path((search,), ordered=True, backward=backward)
    if best:
        return Path((best,), bitmap=methods.bitmapscan and not best.joined)
    for either in (found for found in restrictions if found.arms and methods.bitmapscan):
        arms = [next((search for search in _searches(usable, arm) if search.restricted), None) for arm in either.arms]
        if all(arms):
            return Path(tuple(filter(None, arms)), bitmap=True)
    return Path()


def _usable(request: ScanRequest, shape: TableShape) -> list[IndexShape]:
    return [
        index
        for index in shape.indexes
        if index.index.valid and index.sorted_by and implied(index.index.predicate, request.conditions, shape.scope)
    ]


def usable_searches(request: ScanRequest, shape: TableShape) -> list[Search]:
    return _searches(_usable(request, shape), _spelt_out(request.restrictions, shape))


def _spelt_out(restrictions: Sequence[Restriction], shape: TableShape) -> Sequence[Restriction]:
    """A virtual column stands for its expression, which an index may have as a key."""
    virtual: dict[Expression, Expression] = {
        ColumnRef(column.name): column.generated
        for column in shape.table.columns
        if column.virtual and column.generated
    }
    if not virtual:
        return restrictions
    return [
        replace(one, key=virtual.get(one.key, one.key), arms=tuple(tuple(_spelt_out(arm, shape)) for arm in one.arms))
        for one in restrictions
    ]


def _searches(indexes: Sequence[IndexShape], restrictions: Sequence[Restriction]) -> list[Search]:
    """The most selective first and, among equals, the newest index."""
    found = [_search(index, restrictions) for index in indexes]
    found.sort(key=lambda one: (one.single, one.fixed, len(one.equal), len(one.bounds), bool(one.shape.predicate)))
    return found[::-1]


def _search(index: IndexShape, restrictions: Sequence[Restriction]) -> Search:
    equal: list[Restriction] = []
    for at, _ in index.sorted_by:
        key = uncast(index.index.keys[at])
        fitting = [
            typed for one in restrictions if uncast(one.key) == key and (typed := _typed(one, index.cells[at].type))
        ]
        equalities = [one for one in fitting if one.operator in ("=", "any", "is null")]
        if not equalities:
            return Search(index, tuple(equal), tuple(fitting) if index.index.method != "hash" else ())
        equal.append(min(equalities, key=lambda one: (one.operator != "=" or len(one.values) > 1, one.joined)))
    return Search(index, tuple(equal), ())


def _typed(restriction: Restriction, column: Type) -> Restriction | None:
    """With its values as the key's type, or None if the comparison would convert the key instead."""
    values: list[Bound] = []
    for value in restriction.values:
        element = value.type.element if restriction.operator == "any" else value.type
        wanted = array_of(column.base) if restriction.operator == "any" else column.base
        if element is not None and comparable(element, column):
            values.append(value)
        elif converted := POSTGRES.coerce(value, wanted, "implicit"):
            values.append(converted)
        else:
            return None
    return replace(restriction, values=tuple(values))


def direction(search: Search, order: Order) -> bool | None:
    """Whether the index gives this order when read backward, or None if it does not give it."""
    index = search.shape.index
    if index.method != "btree" or any(index.descending):
        return None
    fixed, rest = index.keys[: search.fixed], index.keys[search.fixed :]
    wanted = [(key, descending) for key, descending in order.keys if key not in fixed]
    directions = {descending for _, descending in wanted}
    if len(directions) > 1 or tuple(key for key, _ in wanted) != rest[: len(wanted)]:
        return None
    return True in directions
