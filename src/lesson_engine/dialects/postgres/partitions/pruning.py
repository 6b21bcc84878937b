"""Which partitions a statement's conditions leave. Those that the planner rules out are not even locked.

The values of the key are cut into *cells*: each listed value, or each stretch between two bounds. A condition keeps
some cells, AND and OR combine them, and the partitions that own a kept cell are left. The default owns the unclaimed.

The planner knows only constants and parameters. A condition on now() or on a subquery prunes too, but as the statement
runs, when every partition has been locked.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple

from lesson_engine.dialects.postgres.partitions.layout import Layout, bounds_of
from lesson_engine.dialects.postgres.planning.implication import normal_form, uncast
from lesson_engine.dialects.postgres.storage.catalog import Table
from lesson_engine.dialects.postgres.storage.partitioning import MAXVALUE, MINVALUE, Edge
from lesson_engine.executor.conditions import MIRRORED
from lesson_engine.executor.plan import Condition, Item, Run, slot_reader
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.executor.subqueries import comparable
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import is_folded
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import And, Constant, Expression, Not, Operator, Or, children, walk
from lesson_engine.sql.types import BOOL, Type, array_of

NULL, UNLISTED = "null", "unlisted"
Cell = int | str
"""A listed value or a stretch by its number, or a hash partition by its oid."""
Known = Literal["constants", "parameters", "everything"]
"""What has a value: in a generic plan, in a plan for one execution, and as the statement runs."""
_SIGNS = {"=": {0}, "<>": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
_MOMENTS = {"date", "timestamp", "timestamptz"}


class Test(NamedTuple):
    """A comparison of one column of the key with a value. `sign` says how any value of the key lies to that one."""

    column: int
    operator: str
    value: Value = None
    sign: Callable[[Value], int] = bool


def surviving(layout: Layout, item: Item, conditions: Sequence[Condition], run: Run, known: Known) -> list[Table]:
    if not conditions or not layout.partitions:
        return layout.partitions
    pruner = _Pruner(layout, item, conditions[0].scope, run, known)
    cells = pruner.keep(normal_form(And(tuple(_with_implied(conditions)))))
    owners = {pruner.owners[cell] for cell in cells}
    return [partition for partition in layout.partitions if partition in owners]


def _with_implied(conditions: Sequence[Condition]) -> Iterator[Expression]:
    """From `a.id = b.id AND b.id = 7` the planner concludes that `a.id = 7`."""
    classes: list[list[Expression]] = []
    for condition in conditions:
        if not condition.volatile:
            yield condition.node
            if isinstance(node := condition.node, Operator) and node.name == "=" and node.left:
                joined = [one for one in classes if node.left in one or node.right in one]
                classes = [one for one in classes if one not in joined]
                classes.append([node.left, node.right, *(member for one in joined for member in one)])
    for members in (one for one in classes if len(one) > 2):
        columns = [member for member in members if isinstance(member, FieldRef)]
        yield from (Operator("=", column, other) for column in columns for other in members if other not in columns)


class _Pruner:
    def __init__(self, layout: Layout, item: Item, scope: Scope, run: Run, known: Known) -> None:
        self.layout, self.item, self.scope, self.run = layout, item, scope, run
        self.planning, self.has_parameters = known != "everything", known != "constants"
        self.keys = [uncast(key) for key in layout.key.keys]
        self.listed = [(value, one) for one in layout.bounded for value in bounds_of(one).values if value is not None]
        self.stretches = _stretches(layout) if layout.key.strategy == "range" else []
        self.owners: dict[Cell, Table | None] = {one.oid: one for one in layout.partitions}
        if layout.key.strategy != "hash":
            self.owners = dict(enumerate(cell[-1] for cell in self.listed or self.stretches))
            self.owners[NULL] = layout.find((None,) * len(self.keys))
        if layout.key.strategy == "list":
            self.owners[UNLISTED] = layout.default

    def keep(self, node: Expression) -> set[Cell]:
        if isinstance(node, Or):
            return set[Cell]().union(*map(self.keep, node.operands))
        kept, tests = set(self.owners), list[Test]()
        for part in _operands(node):
            if isinstance(part, Or):
                kept &= self.keep(part)
            elif (alternatives := self._tests(part)) is None:
                continue
            elif len(alternatives) == 1:
                tests += alternatives
            else:
                kept &= set[Cell]().union(*(self._cells([test]) for test in alternatives))
        return kept & self._cells(tests)

    # From a condition to tests of the key.

    def _tests(self, node: Expression) -> list[Test] | None:
        """The tests of which one must hold. None if the condition says nothing of the key."""
        match node:
            case syntax.Is(operand, "null", negated) if (column := self._column(operand)) is not None:
                return [Test(column, "is not null" if negated else "is null")]
            case Operator(name, left, right) if left and name in _SIGNS:
                forward = self._compared(left, name, right)
                return self._compared(right, MIRRORED.get(name, name), left) if forward is None else forward
            case syntax.InList(operand, items, False):
                return self._compared(operand, "=", syntax.Array(items), any_of=True)
            case syntax.Quantified(name, left, "any", array) if name in _SIGNS:
                return self._compared(left, name, array, any_of=True)
            case Not(FieldRef(field)) | FieldRef(field) if field.bound.type == BOOL:
                return self._compared(FieldRef(field), "=", Constant("boolean", str(not isinstance(node, Not)).lower()))
        if (bound := self._known(node)) is not None and not bound.run(self.run):
            return []
        return None

    def _column(self, node: Expression) -> int | None:
        items = {part.field.item for part in walk(node) if isinstance(part, FieldRef)}
        return self.keys.index(key) if items == {self.item} and (key := uncast(node)) in self.keys else None

    def _compared(
        self, key: Expression, operator: str, other: Expression, *, any_of: bool = False
    ) -> list[Test] | None:
        if (column := self._column(key)) is None:
            return None
        wanted = self.layout.key.types[column].base
        if any_of and isinstance(other, syntax.Array):
            each = [self._compared(key, operator, element) for element in other.items]
            return None if None in each else [test for tests in each for test in tests or ()]
        if (bound := self._known(other)) is None:
            return None
        given = (bound.type.element if any_of else None) or bound.type
        if self.planning and {given.name, wanted.name} > {"timestamptz"} and given.name in _MOMENTS:
            return None  # The comparison depends on the session's time zone.
        if not comparable(given, wanted) and not {given.name, wanted.name} <= _MOMENTS:
            bound, given = POSTGRES.coerce(bound, array_of(wanted) if any_of else wanted, "implicit"), wanted
            if bound is None:
                return None  # It is the key that would be converted.
        values = (bound.run(self.run) or ()) if any_of else [bound.run(self.run)]
        return [Test(column, operator, one, self._sign(wanted, given, one)) for one in values if one is not None]

    def _known(self, node: Expression) -> Bound | None:
        if any(isinstance(part, FieldRef | syntax.Subquery) for part in walk(node)):
            return None
        bound = self.scope.bind(node, "WHERE")
        return None if bound.has_effects or (self.planning and not self._is_constant(node)) else bound

    def _is_constant(self, node: Expression) -> bool:
        """Or would be, with the value of each parameter in its place."""
        if isinstance(node, syntax.Parameter):
            return self.has_parameters
        if is_folded(self.scope.bind(node, "WHERE")):
            return True
        folds = any(isinstance(part, syntax.Parameter) or self._is_immutable_routine(part) for part in walk(node))
        return folds and all(self._is_constant(one) for one in children(node) if isinstance(one, Expression))

    def _is_immutable_routine(self, node: syntax.Node) -> bool:
        """The planner calls one whose arguments it knows. Any other routine is an effect, and never known."""
        return isinstance(node, syntax.Call) and node.name in self.scope.planner.costs

    def _sign(self, kind: Type, given: Type, value: Value) -> Callable[[Value], int]:
        sides = slot_reader(0, 0, kind), slot_reader(0, 1, given)
        above, below = (POSTGRES.operator(name, *sides) for name in "><")
        run = Run(self.run.context, 1)

        def sign(key: Value) -> int:
            run.rows[0] = key, value
            return int(above.run(run)) - int(below.run(run))

        return sign

    # From tests to cells.

    def _cells(self, tests: list[Test]) -> set[Cell]:
        kept = set(self.owners)
        equal = [[one for one in tests if one.column == at and one.operator == "="] for at in range(len(self.keys))]
        if self.layout.key.strategy == "hash":
            for test in (one for one in tests if one.operator == "is null"):
                equal[test.column].append(test)
            for key in product(*equal):
                found = self.layout.find(tuple(test.value for test in key))
                kept &= {found.oid} if found else set()
            return kept
        for test in tests:
            if test.operator == "is null":
                kept &= {NULL}
            elif test.operator == "is not null":
                kept -= {NULL} if len(self.keys) == 1 else set()
            elif self.layout.key.strategy == "list":
                kept &= self._listed_cells(test)
            elif test.operator != "<>" and all(equal[: test.column]):
                kept &= self._stretch_cells([*(one[0] for one in equal[: test.column]), test])
        return kept

    def _listed_cells(self, test: Test) -> set[Cell]:
        cells: set[Cell] = {at for at, (one, _) in enumerate(self.listed) if test.sign(one) in _SIGNS[test.operator]}
        return cells if cells and test.operator == "=" else cells | {UNLISTED}

    def _stretch_cells(self, tests: list[Test]) -> set[Cell]:
        """The tests are equalities on the leading columns, and then any comparison of the next."""
        width, signs = len(tests), _SIGNS[tests[-1].operator]
        is_whole = width == len(self.keys)

        def side(edge: Edge) -> int:
            each = (kind or test.sign(value) for (kind, value), test in zip(edge, tests, strict=False))
            return next(filter(None, each), 0)

        cells: set[Cell] = set() if is_whole else {NULL}
        for at, (lower, upper, _) in enumerate(self.stretches):
            start, end = side(lower), side(upper)
            takes_its_end = not is_whole and upper[width] != MINVALUE
            reached = {-1: start < 0, 0: start <= 0 and (end > 0 or (end == 0 and takes_its_end)), 1: end > 0}
            if any(reached[sign] for sign in signs):
                cells.add(at)
        return cells


def _operands(node: Expression) -> list[Expression]:
    return [part for operand in node.operands for part in _operands(operand)] if isinstance(node, And) else [node]


def _stretches(layout: Layout) -> list[tuple[Edge, Edge, Table | None]]:
    """Each range, and each gap before, between and after them."""
    width, stretches = len(layout.key.keys), list[tuple[Edge, Edge, Table | None]]()
    reached: Edge = (MINVALUE,) * width
    for partition in layout.bounded:
        bounds = bounds_of(partition)
        if layout.sortable_edge(reached) < layout.sortable_edge(bounds.lower):
            stretches.append((reached, bounds.lower, layout.default))
        stretches.append((bounds.lower, bounds.upper, partition))
        reached = bounds.upper
    return stretches if reached[0] == MAXVALUE else [*stretches, (reached, (MAXVALUE,) * width, layout.default)]
