"""One SELECT, in the server's order: join, group, window, sort, lock, limit.

Locking comes after sorting and before LIMIT. So `SKIP LOCKED LIMIT 1` locks one row however many were sorted, rows
passed by OFFSET are locked too, and a row that changed during a wait can come back out of order.
"""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace

from lesson_engine.executor.conditions import bare, is_volatile, split
from lesson_engine.executor.grouping import Computed
from lesson_engine.executor.joins import Joiner, held_items, recheck, saved_slots
from lesson_engine.executor.locking_clauses import apply_locking, handed_down, reject_locking
from lesson_engine.executor.plan import (
    Condition,
    Item,
    Node,
    Order,
    QueryPlan,
    Row,
    Rows,
    Run,
    Scan,
    filtered,
    row_key,
    slot_reader,
)
from lesson_engine.executor.pushdown import MOST_ROUNDS, moved
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.executor.set_operations import plan_set_operation, plan_values
from lesson_engine.executor.sorting import Sorter
from lesson_engine.executor.sources import Group, Leaf, read_from
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, evaluate, evaluate_all
from lesson_engine.sql.closures import constant
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Constant, Expression, SortKey, Star, walk
from lesson_engine.sql.syntax.queries import Output, Query, Select, Source, Values
from lesson_engine.sql.types import INT8, TEXT, UNKNOWN

UNREAD = constant(UNKNOWN, None)


def plan_select(query: Query, parent: Scope, selector: type["SelectPlanner"]) -> QueryPlan:
    scope, body = (
        Scope(parent.planner, parent),
        (handed_down(query) if parent.planner.merges_subqueries else query).body,
    )
    if isinstance(body, Select):
        return selector(query, body, scope, read_from(body.sources, scope)).plan()
    if query.locking:
        strength = query.locking[0].strength
        fault = (
            "cannot be applied to VALUES" if isinstance(body, Values) else "is not allowed with UNION/INTERSECT/EXCEPT"
        )
        raise SqlError("0A000", f"{strength} {fault}")
    plan = plan_values(body, parent) if isinstance(body, Values) else plan_set_operation(body, parent)
    if not query.order_by:
        return QueryPlan(plan.columns, limited(plan.rows, query.limit, query.offset, scope))
    scope.add(item := scope.planner.item("", plan.columns))
    return selector(query, Select((Output(Star()),)), scope, Group([Leaf(item, Source(), plan)])).plan()


class SelectPlanner:
    def __init__(self, query: Query, select: Select, scope: Scope, group: Group) -> None:
        self.query, self.select, self.scope, self.group = query, select, scope, group
        outputs = scope.expand(select.outputs)
        self.names = [name for name, _ in outputs]
        self.outputs = [scope.canonical(node) for _, node in outputs]
        group.conditions += split(select.where, scope, "WHERE")
        self.keys = [replace(key, expression=self._output(key.expression, "ORDER BY")) for key in query.order_by]
        self.distinct = self._distinct_keys()
        self.is_needed: Callable[[int], bool] | None = None
        group_by = [self._output(node, "GROUP BY") for node in select.group_by]
        calls = [
            node
            for root in (*self.outputs, *(key.expression for key in self.keys))
            for node in walk(root, subqueries=False)
            if isinstance(node, Call) and node.over is None
        ]
        grouped = group_by or select.having or any(scope.semantics.is_aggregate(call.name) for call in calls)
        self.computed = scope.computed = Computed(scope, group_by if grouped else None)

    def _output(self, node: Expression, clause: str) -> Expression:
        """A number, or the bare name of an output, stands for that output. GROUP BY prefers an input column."""
        if isinstance(node, Constant):
            if node.kind != "integer":
                raise SqlError("42601", f"non-integer constant in {clause}", position=node.position)
            if not 1 <= int(node.text) <= len(self.outputs):
                raise SqlError("42P10", f"{clause} position {node.text} is not in select list", position=node.position)
            return self.outputs[int(node.text) - 1]
        if isinstance(node, ColumnRef) and node.table is None:
            found = {output for name, output in zip(self.names, self.outputs, strict=True) if name == node.name}
            if clause == "GROUP BY" and any(field.name == node.name for field in self.scope.fields):
                found.clear()
            if len(found) > 1:
                raise SqlError("42702", f'{clause} "{node.name}" is ambiguous', position=node.position)
            if found:
                return found.pop()
        self.scope.clause = clause
        node, self.scope.clause = self.scope.canonical(node), "SELECT"
        return node

    def _distinct_keys(self) -> list[Expression] | None:
        """Also extends the sort, since the server finds duplicates next to each other."""
        if self.select.distinct is None:
            return None
        ordered = [key.expression for key in self.keys]
        keys = [self._output(node, "DISTINCT ON") for node in self.select.distinct] or self.outputs
        if not self.select.distinct and any(node not in keys for node in ordered):
            raise SqlError("42P10", "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
        if any(node not in keys for node in ordered[: len(set(keys))]):
            raise SqlError("42P10", "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
        self.keys += [SortKey(node) for node in keys if node not in ordered]
        return keys

    def _wanted_order(self) -> tuple[Order | None, Item | None]:
        """The order in which one table's scan could save the sort, or answer a lone min() or max()."""
        computed, keys, is_limited = self.computed, self.keys, self.query.limit is not None
        if computed.keys is not None:
            match [aggregate.call for aggregate in computed.aggregates]:
                case [Call("min" | "max" as name, (argument,), filter=None)] if not computed.keys:
                    keys, is_limited = [SortKey(self.scope.canonical(argument), name == "max")], True
                case _:
                    return None, None
        nodes = [node for key in keys for node in walk(key.expression)]
        items = {node.field.item for node in nodes if isinstance(node, FieldRef)}
        if len(items) != 1 or computed.windows or any(key.nulls_first is not None for key in keys):
            return None, None
        return Order(tuple((bare(key.expression), key.descending) for key in keys), is_limited), items.pop()

    def _is_plain(self) -> bool:
        query, computed = self.query, self.computed
        if query.ctes or query.limit or query.offset or self.keys or computed.keys is not None:
            return False
        if computed.windows or computed.set_functions or not all(clause.inherited for clause in query.locking):
            return False
        return not any(is_volatile(output, self.scope) for output in self.outputs)

    def _takes_conditions(self) -> bool:
        computed = self.computed
        if self.query.limit or self.query.offset or self.distinct:
            return False
        return (computed.keys is None or bool(computed.keys)) and not computed.windows and not computed.set_functions

    def plan(self) -> QueryPlan:
        scope = self.scope
        cells = [scope.bind(node, "SELECT") for node in self.outputs]
        for at, node in enumerate(self.outputs):
            if cells[at].type == UNKNOWN and any(node == key.expression for key in self.keys):
                cells[at] = scope.semantics.coerce(cells[at], TEXT, "implicit") or cells[at]
        having = scope.condition(self.select.having, "HAVING") if self.select.having else None
        ordered = [key.expression for key in self.keys]
        bounds = [cells[self.outputs.index(node)] if node in self.outputs else scope.bind(node) for node in ordered]
        scope.computed = None
        for bound in bounds[: len(self.query.order_by)]:
            scope.semantics.ordering_key(bound.type)  # Fails for a type that can be grouped but has no order.
        locked = apply_locking(self.query.locking, self.group, scope)
        taken: set[Condition] = set()
        rounds = iter(range(MOST_ROUNDS))

        def narrow(item: Item, conditions: Sequence[Condition]) -> list[Condition]:
            outputs = {at: node for at, node in enumerate(self.outputs) if self._is_repeatable(node, cells[at])}
            offered = [one for one in conditions if one not in taken and not (one.volatile and self.computed.keys)]
            fresh = {one: node for one in offered if (node := moved(one.node, item, outputs))}
            if fresh and next(rounds, None) is not None:
                taken.update(fresh)
                self.group.conditions += [part for node in fresh.values() for part in split(node, scope, "WHERE")]
                plan.rows = self._rows(list(cells), having, bounds, locked)
            return [one for one in conditions if one in taken]

        columns = tuple(zip(self.names, (cell.type for cell in cells), strict=True))
        plan = QueryPlan(columns, self._rows(list(cells), having, bounds, locked))
        plan.cells = cells
        plan.narrow = narrow if self._takes_conditions() else None
        plan.items, plan.is_plain, plan.conditions = held_items(self.group), self._is_plain(), self.group.conditions
        plan.prune = self._prune if scope.planner.merges_subqueries else None
        return plan

    def _prune(self, read: Container[int] | None) -> None:
        query, computed = self.query, self.computed
        merges_rows = computed.aggregates or computed.windows or computed.set_functions or self.select.having
        if read is None and not (query.locking or query.offset or merges_rows):
            self.is_needed = lambda at: False
        elif read is not None:
            acting = {at for at, node in enumerate(self.outputs) if is_volatile(node, self.scope, subqueries=True)}
            self.is_needed = lambda at: at in read or at in acting

    def _is_repeatable(self, output: Expression, cell: Bound) -> bool:
        """Whether a condition may compute this output again for itself, before any grouping."""
        if self.computed.keys and output not in self.computed.keys:
            return False
        return not cell.has_effects and cell.type != UNKNOWN and not is_volatile(output, self.scope)

    def joined(self, order: Order | None, ordered_item: Item | None) -> Scan:
        """The FROM clause, filtered by WHERE."""
        access, blind = self.scope.planner.access, self._is_order_blind()
        joiner = Joiner(access, self.group, order, ordered_item, is_order_blind=blind, reads_all=not self.query.limit)
        return joiner.group(self.group)

    def _is_order_blind(self) -> bool:
        """Whether one table's rows only go into aggregates that do not depend on their order."""
        if self.computed.keys != [] or len(self.group.parts) != 1 or not isinstance(self.group.parts[0], Leaf):
            return False
        return all(
            aggregate.is_order_blind and not is_volatile(aggregate.call, self.scope, subqueries=True)
            for aggregate in self.computed.aggregates
        )

    def _rows(self, cells: list[Bound], having: Bound | None, bounds: Sequence[Bound], locked: Sequence[Item]) -> Rows:
        """`cells` compute the outputs, and `bounds` the sort keys."""
        scope, computed, access = self.scope, self.computed, self.scope.planner.access
        ordered = [key.expression for key in self.keys]
        scan = self.joined(*self._wanted_order())
        lock = None
        if self.query.locking:
            keys = zip(ordered, bounds, strict=True)
            order = [bound for key, bound in keys if not bound.has_effects and not is_volatile(key, scope)]
            lock = access.lock_rows(locked, recheck(scan.node, self.group), None if scan.single else order)
            if lock is not None:
                reject_locking(self.query.locking[0], self.select, computed)
            if self._is_plain():
                lock = None  # The query around this one locks, after its own joins and sort.

        node, slots = scan.node, saved_slots(self.group)
        if computed.keys is not None:
            node = filtered(computed.grouped(node, list(slots), first_only=scan.ordered), having)
            slots.append(computed.aggregate_slot)
        for window in computed.windows:
            node = window(node, slots)
        if computed.set_functions:
            node = computed.multiplied(node)
            slots.append(computed.set_slot)
        if self.keys and (not scan.ordered or computed.keys is not None or self.distinct):
            key_slot = scope.planner.slot()
            node = Sorter(self.keys, bounds, scope).node(node, slots, key_slot)
            for at, output in enumerate(self.outputs):
                if output in ordered and is_volatile(output, scope):
                    cells[at] = slot_reader(key_slot, ordered.index(output), cells[at].type)
            if self.distinct:
                readers = [slot_reader(key_slot, at, bounds[at].type) for at in map(ordered.index, self.distinct)]
                node = self._without_repeats(node, readers)

        # --8<-- [start:lock]
        def rows(run: Run) -> Iterator[Wait | Row]:
            needed = cells
            if self.is_needed is not None:
                needed = [cell if self.is_needed(at) else UNREAD for at, cell in enumerate(cells)]
            for wait in node(run):
                if wait is not None:
                    yield wait
                    continue
                run.context.spend(len(needed) - 1)
                row: Row | None = yield from evaluate_all(needed, run)
                if lock is not None:
                    before = [run.rows[slot] for slot in slots]
                    if not (yield from lock(run)):
                        row = None
                    elif any(run.rows[slot] is not old for slot, old in zip(slots, before, strict=True)):
                        row = yield from evaluate_all(needed, run)
                    for slot, old in zip(slots, before, strict=True):
                        run.rows[slot] = old
                if row is not None:
                    yield row

        return limited(self._in_any_order(rows), self.query.limit, self.query.offset, scope)
        # --8<-- [end:lock]

    def _in_any_order(self, source: Rows) -> Rows:
        """The model sorts to find groups and duplicates. A real plan may hash them, which gives another order."""
        choice, is_grouped = self.scope.planner.access.plan_choice, self.distinct or self.computed.keys
        if not (choice and is_grouped and not self.query.order_by and choice.takes("first group last")):
            return source

        def rows(run: Run) -> Iterator[Wait | Row]:
            found: list[Row] = []
            for row in source(run):
                if isinstance(row, Wait):
                    yield row
                else:
                    found.append(row)
            yield from reversed(found)

        return rows

    def _without_repeats(self, source: Node, keys: Sequence[Bound]) -> Node:
        normal = row_key(self.scope.semantics, [key.type for key in keys])

        def rows(run: Run) -> Iterator[Wait | None]:
            last = None
            for wait in source(run):
                if wait is not None:
                    yield wait
                elif (key := normal(tuple(bound.run(run) for bound in keys))) != last:
                    last = key
                    yield None

        return rows


def limited(source: Rows, limit: Expression | None, offset: Expression | None, scope: Scope) -> Rows:
    if limit is None and offset is None:
        return source

    def count(node: Expression | None, clause: str) -> Bound:
        bound, reads = scope.planner.tracking(lambda: scope.bind(node or Constant("null", "NULL"), clause))
        if any(item.slot in reads for item in scope.items):
            raise SqlError("42P10", f"argument of {clause} must not contain variables")
        if (result := scope.semantics.coerce(bound, INT8, "assignment")) is None:
            raise SqlError("42804", f"argument of {clause} must be type bigint, not type {bound.type.display}")
        return result

    skip, most = count(offset, "OFFSET"), count(limit, "LIMIT")

    def rows(run: Run) -> Iterator[Wait | Row]:
        if (to_skip := (yield from evaluate(skip, run)) or 0) < 0:
            raise SqlError("2201X", "OFFSET must not be negative")
        if (left := (yield from evaluate(most, run))) is not None and left < 0:
            raise SqlError("2201W", "LIMIT must not be negative")
        if left == 0:
            return
        for row in source(run):
            if isinstance(row, Wait):
                yield row
            elif to_skip:
                to_skip -= 1
            else:
                yield row
                if left is not None and (left := left - 1) == 0:
                    return

    return rows
