"""When triggers fire, and what they are given.

    BEFORE statement       once, before the first row is looked for
    BEFORE row             for each row. UPDATE and DELETE lock the row first, and check it again if it changed
    (the write)
    AFTER row              when the whole statement has written its rows, or at COMMIT if deferred
    AFTER statement        last

Triggers of one kind fire in order of name. A foreign key's checks are AFTER row triggers too, whose names start with
RI_, so they come before any trigger whose name is in lower case.
"""

from collections.abc import Collection, Iterator, Sequence

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.planning.access import Access, access_of
from lesson_engine.dialects.postgres.routines import calls
from lesson_engine.dialects.postgres.routines.bindings import TransitionTable
from lesson_engine.dialects.postgres.routines.inner import Activation
from lesson_engine.dialects.postgres.routines.plpgsql import interpreter
from lesson_engine.dialects.postgres.statements.writes import identical
from lesson_engine.dialects.postgres.storage.catalog import Table, View
from lesson_engine.dialects.postgres.storage.layout import as_stored
from lesson_engine.dialects.postgres.storage.names import Names
from lesson_engine.dialects.postgres.storage.routines import Routine, Trigger, is_enabled, triggers_on
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.transaction import AfterEvent, AfterQueue, Batch
from lesson_engine.executor.plan import Row, Run, gather
from lesson_engine.executor.planner import Planner
from lesson_engine.executor.scope import Scope
from lesson_engine.model.events import Caller
from lesson_engine.sql.bound import Bound, Task, Value, evaluate
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression, walk
from lesson_engine.sql.syntax.routines import Operation, Timing
from lesson_engine.sql.types import INT4, NAME, OID, TEXT, Type, array_of, composite_type

TRIGGER_WORK = 20


def when_condition(access: Access, table: Table | View, when: Expression) -> tuple[Bound, int]:
    """The test, which reads OLD from slot 0 and NEW from slot 2, and how many slots it needs."""
    if (key := ("when", table, id(when))) not in access.catalog.derived:
        path = (*access.names.search_path, table.schema)
        scope = Scope(Planner(Access(Names(access.catalog, path))))
        for side in ("old", "new"):
            scope.add(scope.planner.item(side, tuple((column.name, column.type) for column in table.columns)))
        access.catalog.derived[key] = when, (scope.condition(when, "WHEN"), scope.planner.slots)
    found: tuple[Bound, int] = access.catalog.derived[key][1]
    return found


class Triggers:
    """The triggers of one table, as one statement fires them. `assigned` are the columns that its SET bears on."""

    def __init__(self, backend: Backend, table: Table | View, assigned: Collection[str] = ()) -> None:
        self.backend, self.table, self.assigned = backend, table, set(assigned)
        self.generated = [at for at, column in enumerate(table.columns) if column.generated]
        for column in (table.columns[at] for at in self.generated):
            assert column.generated is not None
            if any(isinstance(node, ColumnRef) and node.name in assigned for node in walk(column.generated)):
                self.assigned.add(column.name)
        self.all = triggers_on(backend.catalog, table)

    def _of_kind(self, timing: Timing, operation: Operation, each_row: bool) -> Iterator[Trigger]:
        for trigger in self.all:
            firing = trigger.firing
            if firing.timing == timing and firing.each_row == each_row and operation in firing.operations:
                yield trigger

    def has(self, timing: Timing, operation: Operation) -> bool:
        """Whether there is such a row trigger. Even one that will not fire makes a write lock its row first."""
        return any(self._of_kind(timing, operation, each_row=True))

    def _applies(self, trigger: Trigger, operation: Operation, old: Row | None, new: Row | None) -> Task[bool]:
        firing = trigger.firing
        if not is_enabled(trigger.enabled, self.backend.settings):
            return False
        if operation == "UPDATE" and firing.columns and not any(name in self.assigned for name in firing.columns):
            return False
        if firing.when is None:
            return True
        test, slots = when_condition(access_of(self.backend), self.table, firing.when)
        run = Run(self.backend, slots)
        run.rows[:4] = old, old, new, new
        return bool((yield from evaluate(test, run)))

    def for_row(self, timing: Timing, operation: Operation, old: Row | None, new: Row | None) -> Task[Row | None]:
        """BEFORE or INSTEAD OF. Each gets the row that the last one returned, and one that returns null skips it."""
        for trigger in self._of_kind(timing, operation, each_row=True):
            if (yield from self._applies(trigger, operation, old, new)):
                if old and new and self.generated and isinstance(trigger.function, int):  # They are computed later.
                    new = tuple(None if at in self.generated else value for at, value in enumerate(new))
                returned = yield from call(self.backend, trigger, self.table, operation, old, new)
                if returned is None:
                    return None
                new = None if operation == "DELETE" else returned
        return old if operation == "DELETE" else new

    def before_statement(self, queue: AfterQueue, operation: Operation) -> Task[None]:
        """A cascade runs one statement for each parent row, and they all count as one."""
        batch = queue.batch(self.table.oid, operation)
        if not batch.has_begun:
            batch.has_begun = True
            for trigger in self._of_kind("BEFORE", operation, each_row=False):
                if (yield from self._applies(trigger, operation, None, None)):
                    yield from call(self.backend, trigger, self.table, operation, None, None)

    def after_row(
        self, queue: AfterQueue, old: Version | None, new: Version | None
    ) -> Task[list[tuple[str, AfterEvent]]]:
        """The events to queue, with their triggers' names. WHEN is tested now, and not when they fire."""
        operation, events = operation_of(old, new), []
        self.capture(queue, operation, old and old.values, new and new.values)
        for trigger in self._of_kind("AFTER", operation, each_row=True):
            if (yield from self._applies(trigger, operation, old and old.values, new and new.values)):
                batch = queue.batch(self.table.oid, operation) if trigger.has_transition_tables else None
                events.append((trigger.name, AfterEvent(trigger.oid, self.table.oid, old, new, batch=batch)))
        return events

    def capture(self, queue: AfterQueue, operation: Operation, old: Row | None, new: Row | None) -> None:
        if any(trigger.has_transition_tables for trigger in self.all):
            batch = queue.batch(self.table.oid, operation)
            batch.old += [] if old is None else [as_stored(self.table.columns, old)]
            batch.new += [] if new is None else [as_stored(self.table.columns, new)]

    def after_statement(self, queue: AfterQueue, operation: Operation) -> Task[None]:
        batch = queue.batch(self.table.oid, operation)
        for event in batch.statement_events:
            if event in queue:
                queue.remove(event)
        batch.statement_events = []
        for trigger in self._of_kind("AFTER", operation, each_row=False):
            if (yield from self._applies(trigger, operation, None, None)):
                batch.statement_events.append(AfterEvent(trigger.oid, self.table.oid, None, None, batch=batch))
        queue += batch.statement_events


def operation_of(old: object, new: object) -> Operation:
    return "INSERT" if old is None else "DELETE" if new is None else "UPDATE"


def fire_after(backend: Backend, trigger: Trigger, event: AfterEvent) -> Task[None]:
    table, batch = backend.catalog.definitions.get(event.table), event.batch
    if not isinstance(table, Table | View):
        return
    if batch and trigger.has_transition_tables:
        batch.is_closed = True  # Later rows of the same statement start new tables.
    operation = batch.operation if batch else operation_of(event.old, event.new)
    yield from call(
        backend, trigger, table, operation, event.old and event.old.values, event.new and event.new.values, batch
    )


def call(
    backend: Backend,
    trigger: Trigger,
    table: Table | View,
    operation: Operation,
    old: Row | None,
    new: Row | None,
    batch: Batch | None = None,
) -> Task[Row | None]:
    backend.spend(TRIGGER_WORK)
    firing = trigger.firing
    # A trigger gets rows as they are stored, so their virtual columns are null.
    old, new = (row and as_stored(table.columns, row) for row in (old, new))
    if isinstance(trigger.function, str):
        return _built_in(trigger, table, old, new)
    routine = backend.catalog.definitions[trigger.function]
    assert isinstance(routine, Routine)
    row, tables = composite_type(table.name, tuple((one.name, one.type) for one in table.columns)), {}
    for name, rows in ((firing.old_table, batch.old), (firing.new_table, batch.new)) if batch else ():
        if name:
            tables[name] = TransitionTable(row.fields, rows)
    variables: Sequence[tuple[Type, Value]] = [
        *((row, new), (row, old), (NAME, trigger.name), (TEXT, firing.timing)),
        *((TEXT, "ROW" if firing.each_row else "STATEMENT"), (TEXT, operation), (OID, table.oid)),
        *((NAME, table.name), (NAME, table.name), (NAME, table.schema)),
        *((INT4, len(trigger.arguments)), (array_of(TEXT), trigger.arguments or None)),
    ]
    caller = Caller("trigger", trigger.name, table.name, f"{firing.timing} {operation}", routine.name)
    activation = Activation(backend, caller, volatile=routine.volatility == "volatile", tables=tables)
    types, values = zip(*variables, strict=True)
    with calls.inside(activation, routine):
        [(returned,)] = yield from gather(interpreter.run_routine(activation, routine, types, values, row))
    result: Row | None = returned
    return result


def _built_in(trigger: Trigger, table: Table | View, old: Row | None, new: Row | None) -> Row | None:
    is_before_update = trigger.firing.timing == "BEFORE" and old and new
    if trigger.function != "suppress_redundant_updates_trigger" or not is_before_update:
        raise not_modelled(f"{trigger.function}(), which the trigger {trigger.name} on {table.name} runs")
    return None if identical(old, new) else new
