"""CREATE, ALTER and DROP TRIGGER.

Creating one takes SHARE ROW EXCLUSIVE, which shuts out the table's writers. Dropping one shuts out its readers too.
"""

from contextlib import suppress
from dataclasses import replace

from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE
from lesson_engine.dialects.postgres.planning.access import access_of
from lesson_engine.dialects.postgres.routines.declared import TRIGGER
from lesson_engine.dialects.postgres.routines.triggers.firing import when_condition
from lesson_engine.dialects.postgres.statements.ddl import dependencies
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Extension, Table, View
from lesson_engine.dialects.postgres.storage.routines import Routine, Trigger, triggers_on, with_schemas
from lesson_engine.sql import signatures
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import NotModelled, SqlError, not_modelled
from lesson_engine.sql.syntax import routines as syntax
from lesson_engine.sql.syntax.definitions import SwitchTriggers
from lesson_engine.sql.syntax.expressions import ColumnRef, Star, Subquery, walk
from lesson_engine.sql.syntax.queries import Name


def _open(work: Work, name: Name, mode: str) -> Task[Table | View]:
    found = yield from work.open(name, mode)
    if not isinstance(found, Table | View) or (isinstance(found, Table) and found.view):
        raise not_modelled(f"a trigger on {name}, which is neither a table nor a view")
    return found


def _named(work: Work, table: Table | View, name: str) -> Trigger | None:
    return next((one for one in triggers_on(work.catalog, table) if one.name == name), None)


def create(work: Work, statement: syntax.CreateTrigger) -> Task[str]:
    name, firing = statement.target.name, with_schemas(work.backend.names, statement.firing)
    table = yield from _open(work, statement.target.table, "SHARE ROW EXCLUSIVE")
    _check_timing(table, firing)
    if firing.each_row and isinstance(table, Table):
        yield from _lock_partitions(work, table, "SHARE ROW EXCLUSIVE")
    _check_transition_tables(table, firing)
    _check_when(work, table, firing)
    function = _function(work, statement.function)
    if (old := _named(work, table, name)) and not statement.replace:
        raise SqlError("42710", f'trigger "{name}" for relation "{table.name}" already exists')
    if statement.replace and (statement.constraint or (old and (old.constraint or old.table != table.oid))):
        raise not_modelled("OR REPLACE for a constraint trigger, or for one that a partition has from its table")
    for column in firing.columns:
        if all(one.name != column for one in table.columns):
            raise SqlError("42703", f'column "{column}" of relation "{table.name}" does not exist')
    oid, deferral = old.oid if old else work.new_oid(), (statement.constraint, statement.deferrable, statement.deferred)
    work.put(Trigger(oid, table.schema, name, table.oid, firing, function, statement.arguments, *deferral))
    return "CREATE TRIGGER"


def _partitions(work: Work, table: Table) -> list[Table]:
    """A row trigger of a partitioned table is one on each of these too."""
    children = work.catalog.children(table) if table.partition_key else []
    return [one for child in children for one in (child, *_partitions(work, child))]


def _lock_partitions(work: Work, table: Table, mode: str) -> Task[None]:
    for partition in _partitions(work, table):
        yield from work.lock(partition, mode)


def _check_timing(table: Table | View, firing: syntax.Firing) -> None:
    is_instead, truncates = firing.timing == "INSTEAD OF", "TRUNCATE" in firing.operations
    if isinstance(table, Table) and is_instead:
        raise SqlError("42809", f'"{table.name}" is a table', detail="Tables cannot have INSTEAD OF triggers.")
    if isinstance(table, View) and (truncates or (firing.each_row and not is_instead)):
        kind = "row-level BEFORE or AFTER" if firing.each_row and not is_instead else "TRUNCATE"
        raise SqlError("42809", f'"{table.name}" is a view', detail=f"Views cannot have {kind} triggers.")
    faults = {
        "TRUNCATE FOR EACH ROW triggers are not supported": truncates and firing.each_row,
        "INSTEAD OF triggers must be FOR EACH ROW": is_instead and not firing.each_row,
        "INSTEAD OF triggers cannot have WHEN conditions": is_instead and firing.when,
        "INSTEAD OF triggers cannot have column lists": is_instead and firing.columns,
    }
    for message, applies in faults.items():
        if applies:
            raise SqlError("0A000", message)


def _check_transition_tables(table: Table | View, firing: syntax.Firing) -> None:
    if not (firing.old_table or firing.new_table):
        return
    if isinstance(table, View) or (firing.each_row and (table.partition_key or table.parents)):
        raise not_modelled("transition tables on a view, or for the rows of a partition or of a child table")
    faults = [
        ("42P17", "transition table name can only be specified for an AFTER trigger", firing.timing != "AFTER"),
        ("0A000", "TRUNCATE triggers with transition tables are not supported", "TRUNCATE" in firing.operations),
        ("0A000", "transition tables cannot be specified for triggers with more than one event", firing.operations[1:]),
        ("0A000", "transition tables cannot be specified for triggers with column lists", firing.columns),
        (
            "42P17",
            "NEW TABLE can only be specified for an INSERT or UPDATE trigger",
            firing.new_table and "DELETE" in firing.operations,
        ),
        (
            "42P17",
            "OLD TABLE can only be specified for a DELETE or UPDATE trigger",
            firing.old_table and "INSERT" in firing.operations,
        ),
        ("42P17", "OLD TABLE name and NEW TABLE name cannot be the same", firing.old_table == firing.new_table),
    ]
    for code, message, applies in faults:
        if applies:
            raise SqlError(code, message)


def _check_when(work: Work, table: Table | View, firing: syntax.Firing) -> None:
    if firing.when is None:
        return
    parts = list(walk(firing.when))
    if any(isinstance(part, Subquery) for part in parts):
        raise SqlError("0A000", "cannot use subquery in trigger WHEN condition")
    with suppress(NotModelled):  # It is refused when the trigger would fire.
        when_condition(access_of(work.backend), table, firing.when)
    sides = {part.table or getattr(part, "name", "") for part in parts if isinstance(part, ColumnRef | Star)}
    if sides and not firing.each_row:
        raise SqlError("42P17", "statement trigger's WHEN condition cannot reference column values")
    for operation, side in (("INSERT", "old"), ("DELETE", "new")):
        if operation in firing.operations and side in sides:
            raise SqlError("42P17", f"{operation} trigger's WHEN condition cannot reference {side.upper()} values")


def _function(work: Work, name: Name) -> int | str:
    for routine in work.backend.names.every(Routine, name):
        if not any(one.is_input for one in routine.parameters):
            if routine.returns.name.name != TRIGGER.name:
                raise SqlError("42P17", f"function {name} must return type trigger")
            return routine.oid
    if signatures.overloads("function", name.name) or any(work.catalog.every(Extension)):
        return name.name
    raise SqlError("42883", f"function {name}() does not exist")


def require(work: Work, target: syntax.TriggerName, mode: str) -> Task[Trigger]:
    table = yield from _open(work, target.table, mode)
    if (found := _named(work, table, target.name)) is None:
        raise SqlError("42704", f'trigger "{target.name}" for table "{table.name}" does not exist')
    return found


def rename(work: Work, statement: syntax.RenameTrigger) -> Task[str]:
    trigger = yield from require(work, statement.target, "ACCESS EXCLUSIVE")
    table = yield from _open(work, statement.target.table, "ACCESS EXCLUSIVE")
    if trigger.table != table.oid:
        raise not_modelled("renaming a partitioned table's trigger on one of its partitions")
    if _named(work, table, statement.new_name) not in (None, trigger):
        raise SqlError("42710", f'trigger "{statement.new_name}" for relation "{table.name}" already exists')
    if trigger.firing.each_row and isinstance(table, Table):
        yield from _lock_partitions(work, table, "ACCESS EXCLUSIVE")
    work.put(replace(trigger, name=statement.new_name))
    return "ALTER TRIGGER"


def switch(work: Work, table: Table, action: SwitchTriggers) -> Task[None]:
    """ENABLE or DISABLE TRIGGER. A foreign key is enforced by triggers too, which only ALL takes in."""
    chosen = [trigger for trigger in triggers_on(work.catalog, table) if action.name in (None, trigger.name)]
    if action.name and not chosen:
        raise SqlError("42704", f'trigger "{action.name}" for table "{table.name}" does not exist')
    for trigger in work.catalog.every(Trigger):
        if any(one.oid == trigger.oid for one in chosen):
            if trigger.table == table.oid:
                work.put(replace(trigger, enabled=action.to, on_partitions=()))
            else:
                work.put(replace(trigger, on_partitions=(*trigger.on_partitions, (table.oid, action.to))))
    partitions = _partitions(work, table)
    for partition in partitions if action.foreign_keys or any(one.firing.each_row for one in chosen) else ():
        yield from work.lock(partition, "SHARE ROW EXCLUSIVE")
    for oid in [one.oid for one in (table, *partitions)] if action.foreign_keys else ():
        for key in dict.fromkeys([*work.catalog.foreign_keys(oid), *work.catalog.referencing(oid)]):
            disabled = key.disabled_on | {oid} if action.to in ("disabled", "replica") else key.disabled_on - {oid}
            work.put(replace(key, disabled_on=disabled))


def drop(work: Work, statement: syntax.DropTrigger) -> Task[str]:
    """It looks under ACCESS SHARE, which it gives back if there is no such trigger."""
    target, table = statement.target, work.backend.names.relation(statement.target.table)
    if statement.if_exists and table is None:
        work.notice(f'relation "{target.table}" does not exist, skipping')
    elif statement.if_exists and table and not (yield from _exists(work, target)):
        work.notice(f'trigger "{target.name}" for relation "{target.table}" does not exist, skipping')
    else:
        trigger = yield from require(work, target, "ACCESS SHARE")
        if table and trigger.table != table.oid:
            copy, original = (
                f"trigger {trigger.name} on {dependencies.describe(work, table)}",
                dependencies.describe(work, trigger),
            )
            raise SqlError(
                "2BP01", f"cannot drop {copy} because {original} requires it", hint=f"You can drop {original} instead."
            )
        yield from dependencies.drop(work, [trigger], cascade=False)
    return "DROP TRIGGER"


def _exists(work: Work, target: syntax.TriggerName) -> Task[bool]:
    locks, me = work.database.locks, work.backend.name
    table = work.backend.names.relation(target.table)
    tag = Tag("relation", (table.oid if table else 0,))
    was_held = any(grant.mode == ACCESS_SHARE for grant in locks.grants(me, tag))
    if _named(work, (yield from _open(work, target.table, "ACCESS SHARE")), target.name):
        return True
    if not was_held:
        locks.release(me, tag, ACCESS_SHARE)
    if isinstance(table, Table):
        work.backend.use(table, "unlock")
    return False
