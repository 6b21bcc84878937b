"""What the server does to a row on its way to InnoDB: defaults, conversions, CHECK and foreign keys."""

from collections.abc import Sequence

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.modes import Strength
from lesson_engine.dialects.innodb.planning.access import Access, Planner
from lesson_engine.dialects.innodb.sql.conversions import stored
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import Setting
from lesson_engine.dialects.innodb.statements import foreign_keys
from lesson_engine.dialects.innodb.statements.writes import Writer
from lesson_engine.dialects.innodb.storage.catalog import Definition, Row
from lesson_engine.dialects.innodb.storage.records import Table
from lesson_engine.executor.plan import Item, Run
from lesson_engine.executor.scope import Scope
from lesson_engine.sql.bound import Bound, Task, Value, evaluate
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import Constant, Default, Expression
from lesson_engine.sql.types import Type


class Rules:
    """A table's defaults and checks, bound for one statement. `number` is that of the row at hand, for messages."""

    def __init__(self, run: Execution, definition: Definition) -> None:
        self.run, self.definition, self.number = run, definition, 1
        planner = Planner(Access(run))
        self._scope = Scope(planner, planner.root)
        self._item = planner.item(definition.name, tuple((one.name, one.type) for one in definition.columns))
        self._scope.add(self._item)
        self._checks = [(name, self._scope.condition(test, "CHECK")) for name, test in definition.checks]
        self._frame = Run(run, planner.slots)

    def constant(self, node: Expression) -> Bound:
        bound = Scope(self._scope.planner).bind(node)
        if bound.has_effects:
            raise not_modelled("a default that holds a subquery or acts on the session", node.position)
        return bound

    def default(self, position: int) -> Bound:
        column = self.definition.columns[position]
        if column.default is None and not (column.nullable or column.auto_increment):
            if not column.type.labels:
                raise ER.NO_DEFAULT_FOR_FIELD(column.name)
            return self.constant(Constant("string", column.type.labels[0]))
        return self.constant(column.default or Constant("null", "null"))

    def bind(self, position: int, node: Expression, scope: Scope) -> Bound:
        return self.default(position) if isinstance(node, Default) else scope.bind(node, "UPDATE")

    def fitted(self, position: int, value: Value, source: Type, *, inserting: bool = False) -> Value:
        column = self.definition.columns[position]
        if value is not None:
            return stored(value, source, column.type, column.name, self.number, self.run)
        if not column.nullable and not (inserting and column.auto_increment):
            raise ER.BAD_NULL_ERROR(column.name)
        return None

    def check(self, row: Row) -> None:
        self._frame.rows[self._item.slot] = row
        for name, test in self._checks:
            if test.run(self._frame) is False:
                raise ER.CHECK_CONSTRAINT_VIOLATED(name)


class Assignments:
    """A SET list. It runs from left to right, and each value sees the ones before it."""

    def __init__(self, rules: Rules, settings: Sequence[Setting], item: Item, scope: Scope, names: Scope) -> None:
        self.rules, self.item = rules, item
        self.bound: list[tuple[int, Bound]] = []
        for setting in settings:
            position = names.find(setting.column)[1].position
            assert position is not None
            self.bound.append((position, rules.bind(position, setting.value, scope)))
        self.positions = {position for position, _ in self.bound}
        self.stamps = [
            (position, rules.constant(column.on_update))
            for position, column in enumerate(rules.definition.columns)
            if column.on_update is not None and position not in self.positions
        ]

    def applied(self, old: Row, frame: Run) -> Task[Row]:
        row = frame.rows[self.item.slot] = list(old)
        for position, bound in self.bound:
            row[position] = self.rules.fitted(position, (yield from evaluate(bound, frame)), bound.type)
        for position, bound in self.stamps if tuple(row) != old else ():
            row[position] = self.rules.fitted(position, bound.run(frame), bound.type)
        return tuple(row)


def raise_counter(table: Table, row: Row) -> None:
    for value, column in zip(row, table.definition.columns, strict=False):
        if column.auto_increment and value is not None:
            table.next_auto_increment = max(table.next_auto_increment, value + 1)


def update_row(rules: Rules, table: Table, old: Row, new: Row, checks: Strength = "S") -> Task[bool]:
    """Whether the row changed. One that would stay the same is not written, though it stays locked."""
    if new == old:
        return False
    rules.check(new)
    yield from foreign_keys.check_parents(rules.run, table, old, new)
    yield from foreign_keys.follow_children(rules.run, table, old, new)
    yield from Writer(rules.run, table, checks).update(old, new)
    raise_counter(table, new)
    return True


def delete_row(run: Execution, table: Table, row: Row) -> Task[None]:
    yield from foreign_keys.follow_children(run, table, row, None)
    yield from Writer(run, table).delete(row)
