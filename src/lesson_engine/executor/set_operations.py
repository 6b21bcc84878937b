"""VALUES, UNION, INTERSECT and EXCEPT: the queries whose column types come from several branches."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lesson_engine.executor.plan import QueryPlan, Row, Rows, Run, gather, row_key, slot_reader
from lesson_engine.executor.scope import Scope
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, evaluate_all
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.queries import SetOperation, Values
from lesson_engine.sql.types import Type


def require_same_length(values: Values) -> None:
    for row in values.rows:
        if len(row) != len(values.rows[0]):
            raise SqlError("42601", "VALUES lists must all be the same length", position=row[0].position)


def listed(cells: Sequence[Sequence[Bound]]) -> Rows:
    def rows(run: Run) -> Iterator[Wait | Row]:
        for row in cells:
            yield (yield from evaluate_all(row, run))

    return rows


def plan_values(values: Values, parent: Scope) -> QueryPlan:
    require_same_length(values)
    scope = Scope(parent.planner, parent)
    cells = [[scope.bind(cell, "VALUES") for cell in row] for row in values.rows]
    types = [
        scope.semantics.common_type([cell.type for cell in column], "VALUES") for column in zip(*cells, strict=True)
    ]
    cells = [[_convert(cell, kind, "VALUES", scope) for cell, kind in zip(row, types, strict=True)] for row in cells]
    return QueryPlan(tuple((f"column{at}", kind) for at, kind in enumerate(types, 1)), listed(cells))


def _convert(bound: Bound, wanted: Type, construct: str, scope: Scope) -> Bound:
    result = bound if bound.type == wanted else scope.semantics.coerce(bound, wanted, "implicit")
    if result is None:
        raise SqlError("42846", f"{construct} could not convert type {bound.type.display} to {wanted.display}")
    return result


def mapped(source: Rows, slot: int, cells: Sequence[Bound]) -> Rows:
    """Each row of `source` goes in `slot`, and `cells` make the new row from it."""

    def rows(run: Run) -> Iterator[Wait | Row]:
        for row in source(run):
            if isinstance(row, Wait):
                yield row
            else:
                run.rows[slot] = row
                yield (yield from evaluate_all(cells, run))

    return rows


def converted(plan: QueryPlan, types: Sequence[Type], construct: str, scope: Scope) -> Rows:
    if len(plan.columns) != len(types):
        message = f"each {construct} query must have the same number of columns"
        raise SqlError("42601", message, fault="branches of unequal width")
    for cell, kind in zip(plan.cells, types, strict=False):
        if cell.typed_as is not None:
            cell.typed_as(kind)
    slot = scope.planner.slot()
    cells = [slot_reader(slot, at, kind) for at, (_, kind) in enumerate(plan.columns)]
    return mapped(plan.rows, slot, [_convert(*pair, construct, scope) for pair in zip(cells, types, strict=True)])


def plan_set_operation(operation: SetOperation, scope: Scope) -> QueryPlan:
    kind = operation.kind
    if (locking := operation.left.locking + operation.right.locking) and not scope.planner.locks_in_unions:
        raise SqlError("0A000", f"{locking[0].strength} is not allowed with UNION/INTERSECT/EXCEPT")
    plans = [scope.planner.query(side, scope) for side in (operation.left, operation.right)]
    columns = tuple(
        (name, scope.semantics.common_type([one, other], kind))
        for (name, one), (_, other) in zip(plans[0].columns, plans[1].columns, strict=False)
    )
    types = [found for _, found in columns]
    left, right = (converted(plan, types, kind, scope) for plan in plans)

    def appended(run: Run) -> Iterator[Wait | Row]:
        yield from left(run)
        yield from right(run)

    if kind == "UNION" and operation.all:
        return QueryPlan(columns, appended)
    key = row_key(scope.semantics, types)

    def rows(run: Run) -> Iterator[Wait | Row]:
        found = yield from gather((appended if kind == "UNION" else left)(run))
        others = Counter(map(key, [] if kind == "UNION" else (yield from gather(right(run)))))
        seen = set()
        for row in found:
            identity = key(row)
            if identity in seen:
                continue
            if not operation.all:
                seen.add(identity)
            others[identity] -= 1
            if (others[identity] >= 0) == (kind == "INTERSECT"):
                yield row

    return QueryPlan(columns, rows)
