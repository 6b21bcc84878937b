"""What the server does to a row on its way to InnoDB: defaults, conversions, triggers, CHECK and foreign keys."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.modes import Strength
from lesson_engine.dialects.innodb.planning.access import Access
from lesson_engine.dialects.innodb.planning.planner import Planner
from lesson_engine.dialects.innodb.routines import entry
from lesson_engine.dialects.innodb.sql.assignment import Place, blank
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.statements import foreign_keys
from lesson_engine.dialects.innodb.statements.writes import Writer
from lesson_engine.dialects.innodb.storage.catalog import Definition, Row
from lesson_engine.dialects.innodb.storage.records import Table
from lesson_engine.executor.plan import Item, Run
from lesson_engine.executor.scope import Scope
from lesson_engine.sql.bound import Bound, Task, Value, evaluate
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import Default, Expression
from lesson_engine.sql.types import Type

_IGNORABLE = (ER.DUP_ENTRY, ER.NO_REFERENCED_ROW_2, ER.ROW_IS_REFERENCED_2, ER.CHECK_CONSTRAINT_VIOLATED)


class Rules:
    """A table's defaults, checks and triggers, for one statement. `number` is that of the row at hand, for messages."""

    def __init__(self, run: Execution, definition: Definition, *, ignore: bool = False) -> None:
        self.run, self.definition, self.ignore, self.number = run, definition, ignore, 1
        self.triggers = run.database.dictionary.triggers.get(definition.name, ())
        self.nulls_always_fail = False
        """Even outside strict mode, as in an INSERT of one row."""
        planner = Planner(Access(run))
        self._scope = Scope(planner, planner.root)
        self._item = planner.item(definition.bare, tuple((one.name, one.type) for one in definition.columns))
        self._scope.add(self._item)
        self._frame = Run(run, planner.slots)
        self._bound: dict[Expression, Bound] = {}

    def bound(self, node: Expression) -> Bound:
        """An expression of the definition, over the row at hand."""
        if node not in self._bound:
            self._bound[node] = self._scope.bind(node)
        if self._bound[node].has_effects:
            raise not_modelled("a definition that holds a subquery or acts on the session, and neither does MySQL")
        return self._bound[node]

    def computed(self, node: Expression, row: Sequence[Value]) -> tuple[Value, Type]:
        bound, self._frame.rows[self._item.slot] = self.bound(node), row
        return bound.run(self._frame), bound.type

    def default(self, position: int, row: Sequence[Value]) -> Value:
        column = self.definition.columns[position]
        if column.default is not None:
            return self.fitted(position, *self.computed(column.default, row))
        if column.nullable or column.auto_increment or column.generated:
            return None
        if column.type.category == "E":
            return column.type.labels[0]
        self.run.doubt(ER.NO_DEFAULT_FOR_FIELD(column.name))
        return blank(column.type)

    def require_writable(self, position: int, node: Expression | None) -> None:
        if (column := self.definition.columns[position]).generated and not isinstance(node, Default):
            raise ER.NON_DEFAULT_VALUE_FOR_GENERATED_COLUMN(column.name, self.definition.bare)

    def fitted(self, position: int, value: Value, source: Type, *, may_be_null: bool = False) -> Value:
        column = self.definition.columns[position]
        if value is not None and column.hidden:
            return value
        if value is not None:
            return Place(self.run, column.type, column.name, self.number, column.charset).stored(value, source)
        if column.nullable or may_be_null:
            return None
        if self.nulls_always_fail:
            raise ER.BAD_NULL_ERROR(column.name)
        self.run.doubt(ER.BAD_NULL_ERROR(column.name))
        return blank(column.type)

    def generated(self, row: Sequence[Value]) -> list[Value]:
        cells = list(row)
        for position, column in enumerate(self.definition.columns):
            if column.generated is not None:
                cells[position] = self.fitted(position, *self.computed(column.generated, cells))
        return cells

    def has_triggers(self, event: str, timing: str | None = None) -> bool:
        return any(one.event == event and timing in (None, one.timing) for one in self.triggers)

    def fire(self, timing: str, event: str, old: Row | None, new: list[Value] | None) -> Task[None]:
        """A BEFORE trigger may change `new`."""
        for trigger in self.triggers:
            if (trigger.timing, trigger.event) == (timing, event):
                yield from entry.fire(self.run, trigger, old, new)

    def prepared(self, event: str, old: Row | None, new: Sequence[Value]) -> Task[list[Value]]:
        """The row after its BEFORE triggers, which may fill in what was null, and with its generated columns."""
        cells = list(new)
        if self.has_triggers(event, "before"):
            yield from self.fire("before", event, old, cells)
            for position, column in enumerate(self.definition.columns):
                if cells[position] is None and not (column.generated or (column.auto_increment and old is None)):
                    cells[position] = self.fitted(position, None, column.type)
        return self.generated(cells)

    @cached_property
    def checks(self) -> list[tuple[str, Bound]]:
        enforced = (check for check in self.definition.checks if check.enforced)
        return [(one.name, self._scope.semantics.condition(self.bound(one.condition), "CHECK")) for one in enforced]

    def check(self, row: Row) -> None:
        for name, test in self.checks:
            self._frame.rows[self._item.slot] = row
            if test.run(self._frame) is False:
                raise ER.CHECK_CONSTRAINT_VIOLATED(name)

    @contextmanager
    def one_row(self) -> Iterator[None]:
        """A row that breaks a constraint is undone at once. Under IGNORE the statement then goes on, with a warning."""
        mark = len(self.run.transaction.undo)
        try:
            yield
        except MysqlError as error:
            if not any(kind.matches(error) for kind in _IGNORABLE):
                raise
            self.run.roll_back(mark)
            if not self.ignore:
                raise
            self.run.warn(error)


class Assignments:
    """A SET list for one table. It runs from left to right, and each value sees the ones before it."""

    def __init__(self, rules: Rules, settings: Sequence[tuple[int, Expression]], item: Item, scope: Scope) -> None:
        self.rules, self.item = rules, item
        for position, node in settings:
            rules.require_writable(position, node)
        self.bound = [(at, None if isinstance(node, Default) else scope.bind(node, "UPDATE")) for at, node in settings]
        self.positions = {position for position, _ in self.bound}

    def applied(self, old: Row, frame: Run) -> Task[list[Value]]:
        rules, row = self.rules, list(old)
        frame.rows[self.item.slot], may_be_null = row, rules.has_triggers("update", "before")
        for at, bound in self.bound:
            if bound is None:
                row[at] = rules.default(at, row)
            else:
                row[at] = rules.fitted(at, (yield from evaluate(bound, frame)), bound.type, may_be_null=may_be_null)
        return row

    def carried_out(self, table: Table, old: Row, assigned: list[Value], checks: Strength = "S") -> Task[bool]:
        """Whether the row changed. Its triggers fire either way.

        ON UPDATE goes by what SET changed, and comes before a trigger can change anything more, or change it back.
        """
        rules, assigned = self.rules, list(assigned)
        for at, column in enumerate(rules.definition.columns) if tuple(assigned) != old else ():
            if column.on_update and at not in self.positions:
                assigned[at] = rules.fitted(at, *rules.computed(column.on_update, assigned))
        new = yield from rules.prepared("update", old, assigned)
        changed = None
        with rules.one_row():
            changed = yield from update_row(rules, table, old, tuple(new), checks)
            if not changed and tuple(assigned) != old:  # A trigger took the change back. InnoDB still writes the row.
                yield from Writer(rules.run, table, checks).update(old, old)
        if changed is not None:
            yield from rules.fire("after", "update", old, new)
        return bool(changed)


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


def delete_row(rules: Rules, table: Table, row: Row, replacement: Row | None = None) -> Task[bool]:
    """False if IGNORE let it stay."""
    yield from rules.fire("before", "delete", row, None)
    deleted = False
    with rules.one_row():
        yield from foreign_keys.follow_children(rules.run, table, row, None, replacement=replacement)
        yield from Writer(rules.run, table).delete(row)
        deleted = True
    if deleted:
        yield from rules.fire("after", "delete", row, None)
    return deleted
