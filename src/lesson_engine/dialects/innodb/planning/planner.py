"""The shared planner, with MySQL's own joins and its own rule for what a group may show."""

from dataclasses import replace

from lesson_engine.dialects.innodb.planning.access import Access, Block
from lesson_engine.dialects.innodb.planning.joins import Joiner
from lesson_engine.dialects.innodb.planning.ordering import Insistence, leaves_of
from lesson_engine.dialects.innodb.sql.syntax import Change, HintedSelect, StraightJoin
from lesson_engine.executor import planner, select
from lesson_engine.executor.conditions import bare
from lesson_engine.executor.grouping import Computed
from lesson_engine.executor.plan import Condition, Field, Item, Order, QueryPlan, Scan
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.executor.sources import Group, OuterJoin
from lesson_engine.sql.bound import Bound
from lesson_engine.sql.syntax.expressions import Call, Expression, Operator, walk
from lesson_engine.sql.syntax.queries import Join, Query, Select, Source, TableRef


def _conditions(group: Group) -> list[Condition]:
    joins = [part for part in group.parts if isinstance(part, OuterJoin)]
    return group.conditions + [one for join in joins for one in (*join.on, *_conditions(join.left + join.right))]


class _Grouping(Computed):
    """A column need not be grouped if the grouped ones decide it, through equalities and unique keys."""

    def __init__(self, scope: Scope, keys: list[Expression], group: Group, is_strict: bool) -> None:
        super().__init__(scope, keys)
        self.is_strict = is_strict
        self.decided = {key.field for key in keys if isinstance(key, FieldRef)}
        nodes = [one.node for one in _conditions(group)]
        equal = [(node.left, node.right) for node in nodes if isinstance(node, Operator) and node.name == "="]
        while keys and (fresh := self._follow(equal + [pair[::-1] for pair in equal]) - self.decided):
            self.decided |= fresh

    def _follow(self, equal: list[tuple[Expression | None, Expression | None]]) -> set[Field]:
        def is_decided(node: Expression) -> bool:
            return all(part.field in self.decided for part in walk(node) if isinstance(part, FieldRef))

        found = {one.field for one, other in equal if isinstance(one, FieldRef) and other and is_decided(other)}
        for item, fields in self.scope.items.items():
            known = {field.name for field in fields if field in self.decided}
            indexes = item.table.definition.indexes if item.table is not None else ()
            if any(known >= set(one.columns) and item.table.definition.identifies_rows(one) for one in indexes):
                found.update(fields)
        return found

    def resolve(self, node: Expression, scope: Scope) -> Bound | None:
        if isinstance(node, Call) and node.name == "any_value" and len(node.arguments) == 1:
            return self._ungrouped(lambda: scope.bind(node))
        return super().resolve(node, scope)

    def require_grouped(self, field: Field, node: Expression, *, from_subquery: bool) -> None:
        if field not in self.decided and (self.is_strict or not self.keys):
            super().require_grouped(field, node, from_subquery=from_subquery)


class _Selector(select.SelectPlanner):
    def __init__(self, query: Query, body: Select, scope: Scope, group: Group) -> None:
        super().__init__(query, body, scope, group)
        assert isinstance(scope.planner.access, Access)
        self.access, scope.computed = scope.planner.access, None
        self.block = self.access.block
        if (keys := self.computed.keys) is not None:
            self.computed = _Grouping(scope, list(keys), group, self.access.run.has_mode("ONLY_FULL_GROUP_BY"))
        scope.computed = self.computed

    def joined(self, order: Order | None, ordered_item: Item | None) -> Scan:
        with self.access.within(self.block):  # It is planned again when the query around it hands it a condition.
            return self._joined(order, ordered_item)

    def _joined(self, order: Order | None, ordered_item: Item | None) -> Scan:
        access, computed = self.access, self.computed
        keys = [key for key in computed.keys or () if isinstance(key, FieldRef)]
        if keys and keys == computed.keys and len({key.field.item for key in keys}) == 1:
            order, ordered_item = Order(tuple((bare(key), False) for key in keys), False), keys[0].field.item
            access.block = replace(access.block, groups=True, limit=None)
        joiner = Joiner(access, self.scope, self.group, order, ordered_item)
        joiner.sorts = computed.keys is None and not computed.windows and (order is not None or not self.keys)
        joiner.insistence = insistence_of(self.select)
        scan = joiner.group(self.group)
        self._note_loose_scan(joiner)
        rows = 1 if computed.keys == [] or not joiner.steps else joiner.steps[-1].rows
        access.estimates[id(self.query)], access.outputs = min(rows, access.block.limit or rows), self.outputs
        return replace(scan, ordered=False) if computed.keys else scan

    def _note_loose_scan(self, joiner: Joiner) -> None:
        """For DISTINCT, MIN and MAX the server may jump from one value of an index to the next."""
        calls = [aggregate.call.name for aggregate in self.computed.aggregates]
        skips = self.select.distinct is not None or bool(self.computed.keys) or len(calls) > 1
        items = [leaf.item for step in joiner.steps for leaf in leaves_of(step.part)]
        if not skips or set(calls) - {"min", "max"} or len(items) != 1 or not self.access.locks(first := items[0]):
            return
        if (path := self.access.chosen.get(first)) and path.covering and path.kind != "const":
            self.access.note_close_choice(
                first.table.name, str(path), "skipping from one value of an index to the next"
            )


def insistence_of(node: Select | Change) -> Insistence:
    """The operator STRAIGHT_JOIN orders only its own two sides. After SELECT, the word orders every table."""
    joins = (part for source in node.sources for part in walk(source, subqueries=False))
    pairs = [
        (left, right)
        for join in joins
        if isinstance(join, StraightJoin)
        for left in _aliases(join.left)
        for right in _aliases(join.right)
    ]
    return Insistence(isinstance(node, HintedSelect) and node.straight, frozenset(pairs))


def _aliases(source: Source) -> list[str]:
    if isinstance(source, Join):
        return _aliases(source.left) + _aliases(source.right)
    return [source.alias or source.name.name] if isinstance(source, TableRef) else [getattr(source, "alias", "")]


class Planner(planner.Planner):
    """It tells the tables which LIMIT they are read for, since that decides between an index and a sort."""

    has_whole_rows = False
    merges_subqueries = False
    locks_in_unions = True
    selector: type[select.SelectPlanner] = _Selector

    def __init__(self, access: Access, outermost: Query | None = None) -> None:
        super().__init__(access)
        self.outermost = outermost
        self.tables, access.planner = access, self

    def query(self, query: Query, parent: Scope) -> QueryPlan:
        access = self.tables
        counts = [self.root.bind(node).value or 0 for node in (query.limit, query.offset) if node is not None]
        access.define(query.ctes)
        with access.within(
            Block(sum(counts) if counts else None, locking=query.locking, is_outermost=query is self.outermost)
        ):
            plan = super().query(query, parent)
        access.outputs = access.outputs if isinstance(query.body, Select) else []
        return plan
