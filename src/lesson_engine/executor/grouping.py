"""Values that come from several rows, or make several: aggregates, windows and set-returning functions.

Each is computed by a node of its own and left in a slot, where the output expressions read it. A group is
represented by its first row, so a grouped column is read like any other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from lesson_engine.executor.plan import (
    Field,
    Invocation,
    Node,
    Row,
    Rows,
    Run,
    check_room,
    keep,
    restore,
    row_key,
    slot_reader,
)
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.executor.sorting import Entry, Sorter
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, Task, Value, evaluate, evaluate_all
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Call, Expression, SortKey, Window, WindowFrame, walk
from lesson_engine.sql.types import INT8, Type

T = TypeVar("T")
RANKINGS: dict[str, Callable[[int, int, int], int]] = {
    "row_number": lambda row, first_peer, peer_group: row + 1,
    "rank": lambda row, first_peer, peer_group: first_peer + 1,
    "dense_rank": lambda row, first_peer, peer_group: peer_group + 1,
}
DIRECTIONS = {"lag": -1, "lead": 1}
EDGES = {"first_value": 0, "last_value": -1}


_ORDER_BLIND = {
    "sum": ("int2", "int4", "int8", "numeric"),
    **dict.fromkeys(["min", "max"], ("int2", "int4", "int8")),
    **dict.fromkeys(["bool_and", "bool_or", "every"], ("bool",)),
}
"""The types over which an aggregate gives one answer in any order.

A sum of floats is rounded on the way, and of the numerics 1.0 and 1.00, max keeps the one that came last."""


class AggregateCall:
    def __init__(self, call: Call, scope: Scope, clause: str) -> None:
        arguments, reads = scope.planner.tracking(lambda: [scope.bind(argument, clause) for argument in call.arguments])
        if reads and call.over is None and not any(item.slot in reads for item in scope.items):
            raise not_modelled("an aggregate over the columns of an outer query", call.position)
        self.call = call
        exact = all(argument.type.name in _ORDER_BLIND.get(call.name, ()) for argument in arguments)
        self.is_order_blind = call.name == "count" or (exact and call.name in _ORDER_BLIND)
        self.function = scope.semantics.aggregate(call.name, arguments)
        self.filter = scope.condition(call.filter, "FILTER") if call.filter else None
        order = [scope.bind(key.expression, clause) for key in call.order_by]
        for bound in order:
            scope.semantics.ordering_key(bound.type)  # Fails for a type that has no order.
        self.sorter = Sorter(call.order_by, order, scope)
        self.distinct = None
        if call.distinct:
            self.distinct = row_key(scope.semantics, [argument.type for argument in self.function.arguments])
            for argument in self.function.arguments:
                scope.semantics.ordering_key(argument.type, for_distinct=True)
            if not call.order_by:
                self.sorter = Sorter([SortKey(node) for node in call.arguments], self.function.arguments, scope)

    def add(self, inputs: list[Entry], run: Run) -> Task[None]:
        if self.filter is None or (yield from evaluate(self.filter, run)):
            order = (yield from evaluate_all(self.sorter.bounds, run)) if self.sorter.bounds else ()
            keep(inputs, (order, (yield from evaluate_all(self.function.arguments, run))))

    def result(self, inputs: list[Entry]) -> Value:
        self.sorter.sort(inputs)
        rows = [arguments for _, arguments in inputs]
        if self.distinct is not None:
            rows = list({self.distinct(row): row for row in rows}.values())
        return self.function.fold(rows)


class Neighbour:
    """`lag` or `lead`. The distance and the default are those of the current row."""

    def __init__(self, call: Call, scope: Scope) -> None:
        if call.distinct or call.filter or call.order_by or call.named:
            raise not_modelled(f"this form of {call.name}()", call.position)
        arguments = [scope.bind(argument) for argument in call.arguments]
        self.type, (self.wanted, *self.options) = scope.semantics.resolve_call(call.name, arguments)
        self.direction = DIRECTIONS[call.name]

    def value(self, run: Run, slots: Sequence[int], partition: Sequence[Entry], row: int) -> Task[Value]:
        restore(run, slots, partition[row][1])
        distance = (yield from evaluate(self.options[0], run)) if self.options else 1
        if distance is None:
            return None
        if 0 <= (other := row + self.direction * distance) < len(partition):
            restore(run, slots, partition[other][1])
            return (yield from evaluate(self.wanted, run))
        return (yield from evaluate(self.options[1], run)) if self.options[1:] else None


class Computed:
    """Collects these calls while a query's outputs are bound. `keys` is None unless the query groups."""

    def __init__(self, scope: Scope, keys: Sequence[Expression] | None) -> None:
        self.scope = scope
        self.keys = keys
        self.key_bounds = [scope.bind(key, "GROUP BY") for key in keys or ()]
        self.aggregates: list[AggregateCall] = []
        self.windows: list[Callable[[Node, list[int]], Node]] = []
        self.set_functions: dict[Call, Rows] = {}
        self.aggregate_slot, self.set_slot = scope.planner.slot(), scope.planner.slot()

    def _ungrouped(self, work: Callable[[], T]) -> T:
        self.scope.computed = None
        try:
            return work()
        finally:
            self.scope.computed = self

    def resolve(self, node: Expression, scope: Scope) -> Bound | None:
        if self.keys and not isinstance(node, FieldRef) and (found := scope.canonical(node)) in self.keys:
            return self._ungrouped(lambda: scope.bind(found))
        if not isinstance(node, Call):
            return None
        if node.over is not None:
            return None if scope.clause == "HAVING" else self._window(node, node.over)
        if scope.semantics.is_aggregate(node.name):
            if all(known.call != node for known in self.aggregates):
                self.aggregates.append(self._ungrouped(lambda: AggregateCall(node, scope, "aggregate")))
            at = [known.call for known in self.aggregates].index(node)
            return slot_reader(self.aggregate_slot, at, self.aggregates[at].function.type)
        if scope.semantics.is_set_function(node.name) and scope.clause == "SELECT":
            arguments = [scope.bind(argument, "a function's arguments") for argument in node.arguments]
            function = scope.semantics.set_function(node.name, arguments)
            if len(function.columns) != 1:
                raise not_modelled(f"{node.name}() outside FROM", node.position)

            def rows(run: Run) -> Iterator[Wait | Row]:
                yield from function.rows(*(yield from evaluate_all(function.arguments, run)))

            return self._each_of(node, rows, function.columns[0][1])
        return None

    def of_set(self, call: Call, invocation: Invocation) -> Bound:
        return self._each_of(call, lambda run: invocation.rows(run, invocation.type), invocation.type)

    def _each_of(self, call: Call, rows: Rows, type: Type) -> Bound:
        """A call that is written twice runs once."""
        self.set_functions.setdefault(call, rows)
        return slot_reader(self.set_slot, list(self.set_functions).index(call), type)

    def require_grouped(self, field: Field, node: Expression, *, from_subquery: bool) -> None:
        if self.keys is None or field.item not in self.scope.items or FieldRef(field) in self.keys:
            return
        grouped = {key.field.name for key in self.keys if isinstance(key, FieldRef) and key.field.item is field.item}
        if field.item.primary_key and grouped.issuperset(field.item.primary_key):
            return
        column = f'"{field.item.alias}.{field.name}"'
        message = f"column {column} must appear in the GROUP BY clause or be used in an aggregate function"
        if from_subquery:
            message = f"subquery uses ungrouped column {column} from outer query"
        raise SqlError("42803", message, position=node.position)

    def grouped(self, source: Node, slots: Sequence[int], *, first_only: bool) -> Node:
        """With `first_only`, the rows come in the order of the query's one min() or max(), which ends the scan."""
        sorter = Sorter([SortKey(key) for key in self.keys or ()], self.key_bounds, self.scope)
        normal = row_key(self.scope.semantics, [bound.type for bound in self.key_bounds])
        work = len(self.key_bounds) + max(2 * len(self.aggregates) - 1, 0)  # Every input is held until the end.

        def rows(run: Run) -> Iterator[Wait | None]:
            groups: dict[Row, Entry] = {}
            if not self.keys:
                groups[()] = ((), ([None] * len(slots), [[] for _ in self.aggregates]))
            for wait in source(run):
                if wait is not None:
                    yield wait
                    continue
                run.context.spend(work)
                key = (yield from evaluate_all(self.key_bounds, run)) if self.keys else ()
                if (identity := normal(key)) not in groups:
                    check_room(groups)
                    groups[identity] = (key, ([run.rows[slot] for slot in slots], [[] for _ in self.aggregates]))
                _, (_, gathered) = groups[identity]
                for aggregate, inputs in zip(self.aggregates, gathered, strict=True):
                    yield from aggregate.add(inputs, run)
                if first_only and gathered[0][-1][1] != (None,):
                    break
            entries = list(groups.values())
            sorter.sort(entries)
            for _, (saved, gathered) in entries:
                restore(run, slots, saved)
                run.rows[self.aggregate_slot] = tuple(map(AggregateCall.result, self.aggregates, gathered))
                yield None

        return rows

    def _window(self, call: Call, window: Window) -> Bound:
        scope, slot = self.scope, self.scope.planner.slot()
        inside = (part for argument in call.arguments for part in walk(argument, subqueries=False))
        if nested := next((part for part in inside if isinstance(part, Call) and part.over), None):
            raise SqlError("42P20", "window function calls cannot be nested", position=nested.position)
        if call.name in RANKINGS and call.arguments:
            scope.semantics.resolve_call(call.name, [scope.bind(argument) for argument in call.arguments])
        if window.name:
            raise not_modelled("a named window in this place, or one that is not defined", window.position)
        keys = [*map(SortKey, window.partition_by), *window.order_by]
        sorter = Sorter(keys, [scope.bind(key.expression) for key in keys], scope)
        normal, width = row_key(scope.semantics, [bound.type for bound in sorter.bounds]), len(window.partition_by)
        aggregate = AggregateCall(call, scope, "SELECT") if scope.semantics.is_aggregate(call.name) else None
        neighbour = Neighbour(call, scope) if call.name in DIRECTIONS else None
        is_edge = call.name in EDGES and len(call.arguments) == 1 and not (call.filter or call.distinct)
        edge = scope.semantics.resolve_call(call.name, [scope.bind(call.arguments[0])])[1][0] if is_edge else None
        if not (aggregate or neighbour or edge or call.name in RANKINGS):
            raise not_modelled(f"the window function {call.name}()", call.position)

        def partition_rows(run: Run, slots: Sequence[int], entries: list[Entry]) -> Iterator[Wait | None]:
            inputs: list[list[Entry]] = [[] for _ in entries]
            if aggregate:
                for own, (_, saved) in zip(inputs, entries, strict=True):
                    restore(run, slots, saved)
                    yield from aggregate.add(own, run)
            first, last_frame, value = 0, None, None
            for number, (_, found) in enumerate(groupby(entries, lambda entry: normal(entry[0]))):
                peers = range(first, first := first + len(list(found)))
                for row in peers:
                    frame = _frame_of(window.frame or WindowFrame(), row, peers, len(entries))
                    if aggregate and frame != last_frame:
                        run.context.spend(len(frame) // 8)
                        value, last_frame = aggregate.result([one for at in frame for one in inputs[at]]), frame
                    elif neighbour:
                        value = yield from neighbour.value(run, slots, entries, row)
                    elif edge and frame:
                        restore(run, slots, entries[frame[EDGES[call.name]]][1])
                        value = yield from evaluate(edge, run)
                    elif not aggregate:
                        value = None if edge else RANKINGS[call.name](row, peers.start, number)
                    restore(run, slots, entries[row][1])
                    run.rows[slot] = (value,)
                    yield None

        def plan(source: Node, slots: list[int]) -> Node:
            before = list(slots)
            slots.append(slot)

            def rows(run: Run) -> Iterator[Wait | None]:
                entries = yield from sorter.collect(source, before, run)
                for _, partition in groupby(entries, lambda entry: normal(entry[0])[:width]):
                    yield from partition_rows(run, before, list(partition))

            return rows

        self.windows.append(plan)
        typed = aggregate.function if aggregate else neighbour or edge
        return slot_reader(slot, 0, typed.type if typed else INT8)

    def multiplied(self, source: Node) -> Node:
        def rows(run: Run) -> Iterator[Wait | None]:
            for wait in source(run):
                if wait is not None:
                    yield wait
                    continue
                streams = [function(run) for function in self.set_functions.values()]
                while any(parts := (yield from _next_of_each(streams))):
                    run.context.spend(1)
                    run.rows[self.set_slot] = tuple(part and part[0] for part in parts)
                    yield None

        return rows


def _frame_of(frame: WindowFrame, row: int, peers: range, size: int) -> range:
    first, last = (row, row) if frame.by_rows else (peers[0], peers[-1])
    start = 0 if frame.start is None else max(first + frame.start, 0)
    return range(start, size if frame.end is None else min(last + frame.end + 1, size))


def _next_of_each(streams: Sequence[Iterator[Wait | Row]]) -> Task[list[Row | None]]:
    """None for a stream that has ended."""
    rows = []
    for stream in streams:
        while isinstance(row := next(stream, None), Wait):
            yield row
        rows.append(row)
    return rows
