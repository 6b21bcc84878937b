"""Before a statement runs, the server opens its tables: it takes their metadata locks, in the order typed.

Then come those that it might reach: through foreign keys, and in every branch of its triggers and functions.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import SNRW, SR, SRO, SW, MetadataMode
from lesson_engine.dialects.innodb.locks.waits import lock_table, lock_table_name
from lesson_engine.dialects.innodb.planning.names import SYSTEM_DATABASES, function_named, targets_of
from lesson_engine.dialects.innodb.planning.views import passes_locks_on
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import Assign, CallProcedure, Change, Insert, LockTables
from lesson_engine.dialects.innodb.statements.foreign_keys import related
from lesson_engine.records import record
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Call, Constant, Node, Star, Statement, Subquery, children, walk
from lesson_engine.sql.syntax.queries import CommonTable, Derived, Name, Query, TableRef

if TYPE_CHECKING:
    from lesson_engine.dialects.innodb.routines.syntax import Program

EVERY_EVENT = frozenset(["insert", "update", "delete"])
DEEPEST_VIEW = 20


@record
class Use:
    """A table or a view that a statement names, itself or `through` views. `events` are what it does to the rows."""

    name: Name
    alias: str
    writes: bool
    events: frozenset[str] = frozenset()
    through: tuple[Name, ...] = ()


def _tables(node: Node, for_update: frozenset[str] | None, hidden: frozenset[str]) -> Iterator[tuple[TableRef, bool]]:
    """Each table that is named, and whether FOR UPDATE covers it. An empty `for_update` covers every table."""
    if isinstance(node, TableRef):
        if node.name.schema or node.name.name not in hidden:
            yield node, for_update is not None and (not for_update or (node.alias or node.name.name) in for_update)
        return
    if isinstance(node, Query):
        clauses = [clause for clause in node.locking if clause.strength == "FOR UPDATE"]
        for_update = frozenset(name.name for clause in clauses for name in clause.of) if clauses else None
    if isinstance(node, Query | Change):
        hidden |= {table.name for table in node.ctes}
    if isinstance(node, CommonTable) and not node.recursive:
        hidden -= {node.name}
    for child in children(node):
        if not isinstance(child, Constant):
            yield from _tables(child, for_update, hidden)


def _uses(run: Execution, node: Node, database: str | None) -> list[Use]:
    targets: Sequence[TableRef] = ()
    events: frozenset[str] = frozenset()
    if isinstance(node, Insert):
        extra = ["update"] * bool(node.on_duplicate) + ["delete"] * (node.mode == "replace")
        targets, events = [node.table], frozenset(["insert", *extra])
    elif isinstance(node, Change):
        targets, events = targets_of(run, node), frozenset(["update" if node.settings else "delete"])
    uses = []
    for ref, for_update in _tables(node, None, frozenset()):
        name = Name(ref.name.name, ref.name.schema or database or run.database_of(ref.name))
        if str(name.schema).lower() not in SYSTEM_DATABASES:
            is_target = any(ref is target for target in targets)
            uses.append(
                Use(name, ref.alias or name.name, for_update or is_target, events if is_target else frozenset())
            )
    return uses


def _with_views(run: Execution, uses: list[Use]) -> Iterator[Use]:
    """Each view is followed by its tables. It is looked up only when the caller has had the chance to lock it."""
    for use in uses:
        yield use
        if (view := run.database.dictionary.views.get(run.resolve(use.name))) is None or view.query is None:
            continue
        run.spend(10)
        if use.name in use.through:
            raise ER.VIEW_RECURSIVE(use.name.schema, use.name.name)
        if len(use.through) >= DEEPEST_VIEW:
            raise not_modelled(f"views that are nested more than {DEEPEST_VIEW} deep")
        inner = _uses(run, view.query, view.database)
        through = (*use.through, use.name)
        yield from _with_views(
            run,
            [
                Use(one.name, one.alias, one.writes or (use.writes and passes_locks_on(view)), use.events, through)
                for one in inner
            ],
        )


def _called(run: Execution, node: Node, database: str | None) -> Iterator["Program"]:
    programs = run.database.dictionary.programs
    for part in walk(node) if programs else ():
        if isinstance(part, Call) and (function := function_named(run, part.name, database)):
            yield function
        elif isinstance(part, CallProcedure):
            key = "procedure", part.name.schema or database or "", part.name.name.lower()
            yield from [programs[key]] if key in programs else ()


def _reached(run: Execution, uses: list[Use], programs: list["Program"]) -> Iterator[tuple[str, MetadataMode]]:
    """What the statement does not name itself, with the metadata lock that each needs."""
    dictionary, pending, seen = run.database.dictionary, list(uses), set["Program"]()
    while pending or programs:
        for use in pending:
            name = run.resolve(use.name)
            if (view := dictionary.views.get(name)) and view.query:
                programs += _called(run, view.query, view.database)
            programs += [trigger for trigger in dictionary.triggers.get(name, ()) if trigger.event in use.events]
            if use.events and run.connection.settings.foreign_key_checks:
                yield from list(related(run.database, name, use.events))
        pending, fresh, programs = [], [one for one in dict.fromkeys(programs) if one not in seen], []
        for program in fresh:
            seen.add(program)
            if program.kind != "trigger":
                yield program.lock_name, SR
            own: list[Use] = []
            for node in program.statements:
                programs += _called(run, node, program.database)
                own += _with_views(run, _uses(run, node, program.database))
            _note_how_opened(run, own)
            pending += own
        yield from ((run.resolve(use.name), SW if use.writes else SR) for use in pending)


def _note_how_opened(run: Execution, uses: list[Use]) -> None:
    """A program's uses of one table under one alias share a handle, which is opened for the strongest of them."""
    written = {(run.resolve(use.name), use.alias) for use in uses if use.writes}
    for key in ((run.resolve(use.name), use.alias) for use in uses):
        run.opened_to_write[key] = run.opened_to_write.get(key, True) and key in written


def written_by(run: Execution, statement: Statement) -> set[str]:
    uses = list(_with_views(run, _uses(run, statement, run.schema)))
    reached = _reached(run, uses, list(_called(run, statement, run.schema)))
    return {run.resolve(use.name) for use in uses if use.events} | {name for name, mode in reached if mode is SW}


def _backing_off(run: Execution, opening: Callable[[], Task[None]]) -> Task[None]:
    """A session that held no metadata lock before has nothing to lose in a deadlock, so the server tries again."""
    run.may_back_off = not run.database.metadata.held(run.name)
    try:
        while True:
            try:
                return (yield from opening())
            except SqlError as error:
                if not (run.may_back_off and ER.LOCK_DEADLOCK.matches(error)):
                    raise
    finally:
        run.may_back_off = False


def open_tables(run: Execution, statement: Statement) -> Task[None]:
    return _backing_off(run, lambda: _open_tables(run, statement))


def _open_tables(run: Execution, statement: Statement) -> Task[None]:
    metadata, connection = run.database.metadata, run.connection
    named, programs = _uses(run, statement, run.schema), list(_called(run, statement, run.schema))
    if ":=" in run.activity.query:
        run.assigned = {node.variable.name for node in walk(statement) if isinstance(node, Assign)}
    if not named and not programs:
        return
    if run.transaction.read_only and any(use.writes and not _is_temporary(run, use) for use in named):
        raise ER.CANT_EXECUTE_IN_READ_ONLY_TRANSACTION()
    if connection.locked_tables and run.outer is None:
        _require_locked(run, named)
    before, uses = len(metadata.held(run.name)), []
    try:
        for use in _with_views(run, named):
            if not connection.locked_tables and not _is_temporary(run, use):
                yield from lock_table_name(run, run.resolve(use.name), SW if use.writes else SR)
            _require_usable(run, use, statement)
            uses.append(use)
        for name, mode in () if connection.locked_tables or run.outer else _reached(run, uses, programs):
            if not (table := run.database.dictionary.tables.get(name)) or not table.temporary:
                yield from lock_table_name(run, name, mode)
    except SqlError:
        metadata.release(metadata.held(run.name)[before:])
        raise
    run.tables_used.update(run.resolve(use.name) for use in uses)


def _is_temporary(run: Execution, use: Use) -> bool:
    return run.database.dictionary.name_for(run.database_of(use.name), use.name.name) in run.connection.temporary


def _require_usable(run: Execution, use: Use, statement: Statement) -> None:
    name, dictionary, outer = run.resolve(use.name), run.database.dictionary, run.outer
    if name in dictionary.views:
        return
    if use.through and name not in dictionary.tables and name not in dictionary.unknown:
        raise ER.VIEW_INVALID(use.through[0])
    columns = run.definition(use.name).named_columns
    if any(column.invisible for column in columns) and any(isinstance(node, Star) for node in walk(statement)):
        raise not_modelled("* on a table that has an invisible column")
    while outer is not None and use.writes:
        if name in outer.tables_used:
            raise ER.CANT_UPDATE_USED_TABLE_IN_SF_OR_TRG(use.name.name)
        outer = outer.outer


def _require_locked(run: Execution, named: list[Use]) -> None:
    """Under LOCK TABLES a statement may use each locked name once, and no other."""
    locked = {(table, alias): writable for table, alias, writable in run.connection.locked_tables}
    for use in (use for use in named if not _is_temporary(run, use)):
        if (run.resolve(use.name), use.alias) not in locked:
            raise ER.TABLE_NOT_LOCKED(use.alias)
        if not locked.pop((run.resolve(use.name), use.alias)) and use.writes:
            raise ER.TABLE_NOT_LOCKED_FOR_WRITE(use.alias)


def reject_reading_target(statement: Statement, target: TableRef) -> None:
    """A subquery may read the table being written only from inside a derived table, which is copied first."""
    pending: list[Node] = [node.query for node in walk(statement, subqueries=False) if isinstance(node, Subquery)]
    for node in pending:
        if isinstance(node, TableRef) and node.name.name == target.name.name:
            raise ER.UPDATE_TABLE_USED(target.alias or target.name.name, position=node.position)
        if not isinstance(node, Derived):
            pending += children(node)


def unlock_tables(run: Execution) -> None:
    held = run.database.metadata.held(run.name)
    run.database.metadata.release([one for one in held if one.duration == "EXPLICIT" and one.target.kind == "table"])
    run.connection.locked_tables = ()


def lock_tables(run: Execution, statement: LockTables) -> Task[None]:
    return _backing_off(run, lambda: _lock_tables(run, statement))


def _lock_tables(run: Execution, statement: LockTables) -> Task[None]:
    """Tables to write are locked first, by name. Those that their foreign keys and triggers reach are locked too."""
    named = [
        Use(ref.name, ref.alias or ref.name.name, writes, EVERY_EVENT if writes else frozenset())
        for ref, writes in statement.tables
    ]
    uses = list(_with_views(run, named))
    uses = sorted((use for use in uses if use.writes), key=lambda use: use.name.name) + [
        use for use in uses if not use.writes
    ]
    try:
        for use in uses:
            yield from lock_table_name(run, run.resolve(use.name), SNRW if use.writes else SRO, "EXPLICIT")
            _require_usable(run, use, statement)
        for name, mode in _reached(run, uses, []):
            yield from lock_table_name(run, name, SNRW if mode is SW else SRO, "EXPLICIT")
    except SqlError:
        unlock_tables(run)
        raise
    for use in uses if not run.connection.settings.autocommit else ():
        if (name := run.resolve(use.name)) in run.database.dictionary.tables:
            lock_table(run, name, "X" if use.writes else "S")
    run.connection.locked_tables = tuple((run.resolve(use.name), use.alias, use.writes) for use in named + uses)
