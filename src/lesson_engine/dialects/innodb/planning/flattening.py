"""Before it orders a join, the optimizer makes one list of tables out of as much of the query as it can.

A plain view or derived table gives way to its own tables. `IN (SELECT …)` and `EXISTS` become semi-joins, whose tables
may be read before those of the query around them. Both change which records are read, and so which are locked.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from lesson_engine.dialects.innodb.planning.access import Access
from lesson_engine.dialects.innodb.planning.ranges import Junction, equalities, term
from lesson_engine.dialects.innodb.planning.views import is_mergeable, is_plain
from lesson_engine.dialects.innodb.sql.values import is_integer
from lesson_engine.executor.conditions import bind_side, split
from lesson_engine.executor.joins import slots_of, without_needless_outer_joins
from lesson_engine.executor.locking_clauses import apply_locking
from lesson_engine.executor.plan import Condition, Item
from lesson_engine.executor.pushdown import moved
from lesson_engine.executor.scope import FieldRef, Scope, fields_of
from lesson_engine.executor.sources import Group, Leaf, OuterJoin, read_from
from lesson_engine.sql.closures import is_known
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import Expression, Operator, SortKey, Subquery
from lesson_engine.sql.syntax.queries import Derived, Query, Select, TableRef


@dataclass(eq=False, slots=True)
class Nest:
    """Tables that are joined as one. `on` says which of their rows fit a row of the others.

    An `outer` nest gives nulls if none fits. A `semi` one gives a single row however many fit, and an `anti` one gives
    a row only if none does. `links` are the conditions that IN made, if nothing else in it refers to the other tables.
    """

    kind: Literal["outer", "semi", "anti"]
    group: Group
    on: list[Condition]
    links: list[Condition] = field(default_factory=list)
    must_follow: bool = True

    @property
    def slots(self) -> frozenset[int]:
        return slots_of(self.group)


@dataclass(frozen=True, slots=True, eq=False)
class Projection:
    """The row of a merged view, computed from the rows of its tables once all their `slots` are filled."""

    item: Item
    scope: Scope
    outputs: Sequence[Expression]
    slots: frozenset[int]
    order: Sequence[SortKey]


@dataclass(slots=True)
class Flat:
    parts: list[Leaf | Nest]
    conditions: list[Condition]
    projections: list[Projection]

    def column(self, item: Item, position: int) -> Expression:
        """What a column stands for, through any number of merged views."""
        for projection in self.projections:
            if projection.item is item:
                node = projection.outputs[position]
                return self.column(node.field.item, node.field.position or 0) if isinstance(node, FieldRef) else node
        return FieldRef(fields_of(item)[position])


def flattened(access: Access, group: Group, scope: Scope, *, reorders: bool = True) -> Flat:
    """Unless it `reorders`, as an UPDATE with a LIMIT does not, a subquery is only ever run for each outer row."""
    flat, off = Flat([], [], []), access.run.connection.settings.optimizer_switch
    pending = [group]
    for group in map(without_needless_outer_joins, pending):
        for condition in group.conditions:
            nest = _as_nest(access, condition, reorders and "semijoin" not in off)
            if nest is None:
                flat.conditions.append(condition)
                _note_subqueries(access, condition)
            elif not nest.must_follow and _gives_one_row(nest):
                pending.append(nest.group + Group([], nest.on))
            else:
                flat.parts.append(nest)
        for part in group.parts:
            if isinstance(part, OuterJoin):
                pending.append(part.left)
                flat.parts.append(Nest("outer", part.right, list(part.on)))
            elif part.plan is not None and (inner := _merged(access, part, scope, flat)):
                pending.append(inner)
            else:
                flat.parts.append(part)
    flat.parts.sort(key=lambda part: isinstance(part, Nest))
    for projection in flat.projections:
        flat.conditions = _through(projection, flat.conditions)
        for nest in (part for part in flat.parts if isinstance(part, Nest)):
            nest.on, nest.links = _through(projection, nest.on), _through(projection, nest.links)
    flat.conditions += _implied(flat.conditions) if len(flat.parts) > 1 else []
    return flat


def _note_subqueries(access: Access, condition: Condition) -> None:
    """An IN that is no join is run once here. The server may look each row up in it instead."""
    for node in syntax.walk(condition.node, subqueries=False) if access.run.unasked else ():
        if isinstance(node, Subquery) and node.kind == "any" and isinstance(node.query, Query) and is_plain(node.query):
            for ref in [one for one in syntax.walk(node.query) if isinstance(one, TableRef)][:1]:
                access.note_close_choice(ref.name.name, "reading the subquery once", "looking each row up in it")


def _opened(access: Access, query: Query, parent: Scope) -> tuple[Scope, Group, list[Expression]]:
    assert isinstance(query.body, Select)
    scope = Scope(parent.planner, parent)
    with access.within(replace(access.block, locking=query.locking)):
        group = read_from(query.body.sources, scope)
    group.conditions += split(query.body.where, scope, "WHERE")
    apply_locking(query.locking, group, scope)
    return scope, group, [scope.canonical(node) for _, node in scope.expand(query.body.outputs)]


def _merged(access: Access, leaf: Leaf, scope: Scope, flat: Flat) -> Group | None:
    source, parent = leaf.source, scope.parent or scope
    query = source.query if isinstance(source, Derived) and not source.lateral else None
    if isinstance(source, TableRef):
        query = access.mergeable.get(id(source)) if leaf.item.ref else access.common_tables.get(source.name.name)
        parent = access.planner.root if leaf.item.ref else parent
    if query is None or not is_mergeable(query) or "derived_merge" in access.run.connection.settings.optimizer_switch:
        return None
    if access.writes_what_it_reads(query) and not leaf.item.is_target:
        return None
    inner, group, outputs = _opened(access, query, parent)
    calls = (
        node for output in outputs for node in syntax.walk(output, subqueries=False) if isinstance(node, syntax.Call)
    )
    if any(inner.planner.is_volatile(call.name) and not access.is_stored(call.name) for call in calls):
        return None
    for position in leaf.item.used:
        inner.bind(outputs[position])  # So that its columns count as read.
    names = [name for name, _ in leaf.item.columns]
    order = [replace(key, expression=_sorted_by(key.expression, inner, names, outputs)) for key in query.order_by]
    flat.projections.append(Projection(leaf.item, inner, outputs, slots_of(group), order))
    return group


def _sorted_by(node: Expression, scope: Scope, names: list[str], outputs: list[Expression]) -> Expression:
    if isinstance(node, syntax.Constant) and node.kind == "integer":
        return outputs[int(node.text) - 1]
    if isinstance(node, syntax.ColumnRef) and node.table is None and node.name in names:
        return outputs[names.index(node.name)]
    return scope.canonical(node)


def _through(projection: Projection, conditions: list[Condition]) -> list[Condition]:
    """With the view's columns replaced by what they stand for, so that its tables' indexes can answer them."""
    found = []
    for one in conditions:
        reads_view = projection.item.slot in one.reads
        node = moved(one.node, projection.item, dict(enumerate(projection.outputs))) if reads_view else None
        found += [replace(part, through_view=True) for part in split(node, one.scope, "WHERE")] if node else [one]
    return found


def _as_nest(access: Access, condition: Condition, reorders: bool) -> Nest | None:
    negated = isinstance(condition.node, syntax.Not)
    node = condition.node.operand if isinstance(condition.node, syntax.Not) else condition.node
    if not isinstance(node, Subquery) or not isinstance(node.query, Query) or condition.volatile:
        return None
    query = replace(node.query, limit=None) if node.kind == "exists" and node.query.limit == _ONE else node.query
    if (node.kind, node.operator) not in (("exists", None), ("any", "=")) or not is_plain(query):
        return None
    scope, group, outputs = _opened(access, query, condition.scope)
    lefts = () if node.left is None else node.left.items if isinstance(node.left, syntax.Row) else (node.left,)
    pairs = list(zip(lefts, outputs, strict=False))
    if negated and not all(is_never_null(side) for pair in pairs for side in pair):
        return None
    links = [part for left, right in pairs for part in split(Operator("=", left, right), scope, "WHERE")]
    inside, outside = slots_of(group), frozenset(item.slot for item in condition.scope.items)
    on = [*links, *(one for one in group.conditions if one.reads & outside)]
    group.conditions = [one for one in group.conditions if one not in on]
    if not any(one.reads & outside for one in on) and node.kind == "exists":
        return None
    can_materialize = all(_is_link(one, inside) for one in on)
    return Nest("anti" if negated else "semi", group, on, on if can_materialize else [], negated or not reorders)


_ONE = syntax.Constant("integer", "1")


def _is_link(condition: Condition, inside: frozenset[int]) -> bool:
    """Whether it only equates something of the subquery's with something of the outer query's."""
    node = condition.node
    if not isinstance(node, Operator) or node.name != "=" or node.left is None:
        return False
    sides = [bind_side(side, condition.scope)[1] for side in (node.left, node.right)]
    return sorted((bool(reads) and reads <= inside) - reads.isdisjoint(inside) for reads in sides) == [-1, 1]


def is_never_null(node: Expression) -> bool:
    if not isinstance(node, FieldRef) or node.field.item.table is None:
        return False
    return not node.field.item.table.definition.columns[node.field.position].nullable


def _gives_one_row(nest: Nest) -> bool:
    """A subquery that looks its one table up by a unique key is an ordinary join."""
    [leaf, *others] = nest.group.parts
    if others or not isinstance(leaf, Leaf) or leaf.item.table is None:
        return False
    terms = tuple(term(one.node, one.scope, leaf.item) for one in (*nest.on, *nest.group.conditions))
    fixed = {at for at, found in equalities(Junction(False, terms)).items() if found.value}
    return any(tree.layout.index.unique and fixed >= set(tree.layout.declared) for tree in leaf.item.table.trees)


def _implied(conditions: Sequence[Condition]) -> list[Condition]:
    """From `a.x = b.y AND a.x = 5` follows `b.y = 5`, and likewise for a range."""
    pairs: list[tuple[FieldRef, Expression, Scope]] = []
    for one in (one for one in conditions if not one.volatile):
        match one.node:
            case Operator("=", Expression() as left, right):
                sides = ((left, right), (right, left))
                pairs += [(column, other, one.scope) for column, other in sides if isinstance(column, FieldRef)]
    fixed = {column: other for column, other, scope in pairs if is_known(bind_side(other, scope)[0])}
    found: list[Condition] = []
    for column, other, scope in pairs * 2:
        is_alike = isinstance(other, FieldRef) and column.field.bound.type.name == other.field.bound.type.name
        if isinstance(other, FieldRef) and is_alike and column in fixed and other not in fixed:
            fixed[other] = fixed[column]
            found += split(Operator("=", other, fixed[column]), scope, "WHERE")
    for column, other, scope in pairs:
        if isinstance(other, FieldRef) and other not in fixed and column.field.bound.type == other.field.bound.type:
            bounds = (moved_bound for one in conditions if (moved_bound := _same_bound(one, column, other)))
            found += [part for bound in bounds for part in split(bound, scope, "WHERE")]
    for column, other, scope in pairs:  # If both have a value, and those differ, no table is read at all.
        if isinstance(other, FieldRef) and column in fixed and other in fixed and fixed[column] != fixed[other]:
            both_integers = is_integer(column.field.bound.type) and is_integer(other.field.bound.type)
            if both_integers and all(is_integer(scope.bind(fixed[one]).type) for one in (column, other)):
                found += split(Operator("=", fixed[column], fixed[other]), scope, "WHERE")
    return found


def _same_bound(condition: Condition, column: FieldRef, other: FieldRef) -> Expression | None:
    """A condition that confines `column` by constants, as said of `other`."""
    match condition.node:
        case Operator("<" | "<=" | ">" | ">=", left, syntax.Constant()) as node if left == column:
            return replace(node, left=other)
        case syntax.Between(operand, syntax.Constant(), syntax.Constant(), False) as between if operand == column:
            return replace(between, operand=other)
        case syntax.InList(operand, items, False) as listed if operand == column:
            return replace(listed, operand=other) if all(isinstance(one, syntax.Constant) for one in items) else None
    return None
