"""A FROM clause, from its syntax to the tree of items that `joins` plans."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from lesson_engine.executor.common_tables import renamed
from lesson_engine.executor.conditions import split
from lesson_engine.executor.plan import Columns, Condition, Field, Invocation, Item, QueryPlan, Row, Rows, Run, gather
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import evaluate_all
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.library import records
from lesson_engine.sql.syntax.expressions import And, Call, Operator
from lesson_engine.sql.syntax.queries import Derived, FunctionRef, Join, Source, TableRef
from lesson_engine.sql.types import INT8, RECORD, record_of


@dataclass(frozen=True, slots=True, eq=False)
class Leaf:
    """A table, or with a `plan` anything else. `reads` are the slots that a lateral item needs."""

    item: Item
    source: Source
    plan: QueryPlan | None = None
    reads: frozenset[int] = frozenset()


@dataclass(frozen=True, slots=True, eq=False)
class OuterJoin:
    left: Group
    right: Group
    on: list[Condition]
    full: bool = False


@dataclass(slots=True)
class Group:
    """Parts that are inner-joined, so they may be read in any order."""

    parts: list[Leaf | OuterJoin] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)

    def __add__(self, other: Group) -> Group:
        return Group(self.parts + other.parts, self.conditions + other.conditions)


def leaves(part: Group | Leaf | OuterJoin) -> list[Leaf]:
    if isinstance(part, Leaf):
        return [part]
    inside = part.parts if isinstance(part, Group) else [part.left, part.right]
    return [leaf for inner in inside for leaf in leaves(inner)]


def read_from(sources: Sequence[Source], scope: Scope) -> Group:
    """Adds the items to `scope`."""
    group = Group()
    for source in sources:
        names, part = read_source(source, scope, scope)
        scope.include(names)
        group += part
    return group


def read_source(source: Source, level: Scope, earlier: Scope) -> tuple[Scope, Group]:
    """`earlier` holds the names that a lateral item may use."""
    if isinstance(source, Join):
        return _join(source, level, earlier)
    names = Scope(level.planner, level.parent)
    names.out_of_reach = list(earlier.items)
    leaf, reads = level.planner.tracking(lambda: _leaf(source, names, earlier))
    names.add(leaf.item)
    return names, Group([replace(leaf, reads=reads)])


def table_leaf(ref: TableRef, scope: Scope) -> Leaf:
    """The table or view of that name, even where a WITH query has it too."""
    relation, alias = scope.planner.access.relation(ref), ref.alias or ref.name.name
    known = renamed(relation.columns, relation.known_as, "")
    item = scope.planner.item(alias, renamed(known, ref.columns, f'table "{alias}"'))
    item.table, item.ref, item.primary_key = relation.table, ref, relation.primary_key
    item.stored_names = tuple(name for name, _ in relation.columns)
    scope.planner.table_items.append(item)
    return Leaf(item, ref, QueryPlan(relation.columns, relation.rows, relation.narrow) if relation.rows else None)


def _leaf(source: Source, outside: Scope, earlier: Scope) -> Leaf:
    planner = outside.planner
    match source:
        case TableRef(name, alias):
            defined = (scope.common_tables.get(name.name) for scope in outside.chain())
            common = None if name.schema else next(filter(None, defined), None)
            if common is None:
                return table_leaf(source, outside)
            if not common.columns:
                message = f'WITH query "{name.name}" does not have a RETURNING clause'
                raise SqlError("0A000", message, position=source.position)
            planner.touched |= common.reads
            plan, alias = QueryPlan(common.columns, common.rows, common.narrow), alias or name.name
        case Derived(query, alias, _, lateral):
            plan = planner.query(query, Scope(planner) if source.is_view else earlier if lateral else outside)
        case FunctionRef(call, alias):
            plan, alias = _function(source, earlier), alias or call.name
        case _:
            raise not_modelled("this kind of FROM item", source.position)
    item = planner.item(alias or "", renamed(plan.columns, source.columns, f'table "{alias}"'))
    item.is_scalar = isinstance(source, FunctionRef) and len(plan.columns) == 1 and not source.types
    item.inner = plan.items if plan.is_plain and planner.merges_subqueries else None
    if plan.prune is not None:
        plan.prune(item.used)
    return Leaf(item, source, plan)


def _function(source: FunctionRef, scope: Scope) -> QueryPlan:
    call, semantics, clause = source.call, scope.semantics, "functions in FROM"
    if not semantics.is_set_function(call.name) and not (source.types and call.name in records.FUNCTIONS):
        single = scope.bind(call, clause)
        if isinstance(single, Invocation):
            return _routine(source, single, scope)
        if source.types:
            raise not_modelled("a column definition list in this place", source.position)

        def one_row(run: Run) -> Iterator[Wait | Row]:
            yield (yield from evaluate_all([single], run))

        return _function_plan(source, ((call.name, single.type),), one_row)
    arguments = [scope.bind(argument, clause) for argument in call.arguments]
    if isinstance(own := scope.server_function(call, arguments), Invocation):
        return _routine(source, own, scope)
    if not source.types:
        function = semantics.set_function(call.name, arguments)
    elif call.name in records.FUNCTIONS and not source.ordinality:
        columns = tuple(
            zip(source.columns, (semantics.resolve_type(name, scope) for name in source.types), strict=True)
        )
        function = records.record_function(call.name, semantics.resolve_call(call.name, arguments)[1][0], columns)
    else:
        raise not_modelled("a column definition list in this place", source.position)

    def rows(run: Run) -> Iterator[Wait | Row]:
        yield from function.rows(*(yield from evaluate_all(function.arguments, run)))

    return _function_plan(source, function.columns, rows)


def _routine(source: FunctionRef, invocation: Invocation, scope: Scope) -> QueryPlan:
    """It runs to its end before the first row is read, and once only unless its arguments come from another item."""
    result = invocation.type
    if invocation.inlined and not (source.types or source.ordinality) and (plan := invocation.inlined()):
        plan.columns = plan.columns if result.fields else _under_alias(source, plan.columns)
        return plan
    if (result == RECORD) != bool(source.types):
        if source.types:
            raise not_modelled("a column definition list for a function that names its own columns", source.position)
        raise SqlError("42601", 'a column definition list is required for functions returning "record"')
    if source.types:
        types = (scope.semantics.resolve_type(name, scope) for name in source.types)
        result = record_of(tuple(zip(source.columns, types, strict=True)))
    given = (*source.call.arguments, *(node for _, node in source.call.named))
    is_lateral = bool(scope.planner.tracking(lambda: [scope.bind(node, "functions in FROM") for node in given])[1])

    def rows(run: Run) -> Iterator[Wait | Row]:
        if is_lateral or rows not in run.cache:
            run.cache[rows] = yield from gather(invocation.rows(run, result))
        yield from run.cache[rows]

    return _function_plan(source, ((invocation.column or source.call.name, result),), rows)


def _under_alias(source: FunctionRef, columns: Columns) -> Columns:
    """A lone column that has only the function's name takes the alias."""
    is_unnamed = len(columns) == 1 and columns[0][0] == source.call.name
    return ((source.alias, columns[0][1]),) if source.alias and is_unnamed else columns


def _function_plan(source: FunctionRef, columns: Columns, rows: Rows) -> QueryPlan:
    """A function that gives whole rows gives their fields as columns."""
    fields = columns[0][1].fields if len(columns) == 1 else ()
    columns = _under_alias(source, columns)

    def numbered(run: Run) -> Iterator[Wait | Row]:
        number = 0
        for row in rows(run):
            if isinstance(row, Wait):
                yield row
                continue
            number += 1
            cells = (row[0] or (None,) * len(fields)) if fields else row
            yield (*cells, number) if source.ordinality else cells

    return QueryPlan((*(fields or columns), *([("ordinality", INT8)] * source.ordinality)), numbered)


def _join(join: Join, level: Scope, earlier: Scope) -> tuple[Scope, Group]:
    left_names, left = read_source(join.left, level, earlier)
    lateral = Scope(level.planner, level.parent)
    lateral.include(earlier)
    lateral.include(left_names)
    right_names, right = read_source(join.right, level, lateral)
    names = Scope(level.planner, level.parent)
    names.include(left_names)
    names.include(right_names)
    names.out_of_reach = list(earlier.items)
    on, shared = join.on, join.using
    if join.natural:
        shared = tuple(one.name for one in left_names.fields if any(one.name == f.name for f in right_names.fields))
    if shared:
        pairs = [(_shared(name, left_names, "left"), _shared(name, right_names, "right")) for name in shared]
        on = And(tuple(Operator("=", FieldRef(one), FieldRef(other)) for one, other in pairs))
        merged = [_merged(join, one, other, names) for one, other in pairs]
        names.fields = merged + [found for found in names.fields if not any(found in pair for pair in pairs)]
    conditions = split(on, names, "JOIN/ON")
    if join.kind == "inner":
        return names, left + right + Group([], conditions)
    if join.kind == "right":
        left, right = right, left
    return names, Group([OuterJoin(left, right, conditions, full=join.kind == "full")])


def _shared(name: str, side: Scope, which: str) -> Field:
    found = [candidate for candidate in side.fields if candidate.name == name]
    if not found:
        raise SqlError("42703", f'column "{name}" specified in USING clause does not exist in {which} table')
    if len(found) > 1:
        raise SqlError("42702", f'common column name "{name}" appears more than once in {which} table')
    return found[0]


def _merged(join: Join, left: Field, right: Field, scope: Scope) -> Field:
    if join.kind == "full":
        return Field(left.name, scope.bind(Call("coalesce", (FieldRef(left), FieldRef(right)))), left.item)
    return right if join.kind == "right" else left
