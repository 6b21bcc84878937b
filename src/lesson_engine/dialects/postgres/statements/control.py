"""The statements that steer a session: BEGIN and its kin, savepoints, settings and LOCK."""

from __future__ import annotations

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.statements.constraints import checks
from lesson_engine.dialects.postgres.statements.table_uses import lock_tables
from lesson_engine.dialects.postgres.storage.catalog import ForeignKey, Index, Table
from lesson_engine.dialects.postgres.storage.routines import Trigger
from lesson_engine.dialects.postgres.system.configuration import change_setting, set_modes, shown_setting
from lesson_engine.dialects.postgres.system.notifications import announce
from lesson_engine.dialects.postgres.system.settings import COLUMN_NAMES
from lesson_engine.dialects.postgres.transaction import AfterQueue
from lesson_engine.model.searchable import Sight
from lesson_engine.model.server import COMMIT_PAUSE, Result
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import quote_name
from lesson_engine.sql.syntax import control as syntax
from lesson_engine.sql.syntax.expressions import Statement

Control = (
    syntax.Begin
    | syntax.Commit
    | syntax.Rollback
    | syntax.Savepoint
    | syntax.Release
    | syntax.RollbackTo
    | syntax.SetTransaction
    | syntax.Set
    | syntax.Reset
    | syntax.Show
    | syntax.SetConstraints
    | syntax.Lock
    | syntax.Notify
    | syntax.Listen
    | syntax.PrepareTransaction
    | syntax.FinishPrepared
)
"""None of these takes a snapshot, so a REPEATABLE READ transaction can lock a table before it has one."""
Ending = syntax.Commit | syntax.Rollback | syntax.RollbackTo | syntax.PrepareTransaction
"""What a transaction that has failed still accepts."""


def commit(backend: Backend) -> Task[None]:
    """A commit that fails is a rollback, and ends the block too. statement_timeout does not cover its checks."""
    has_checks = bool(backend.current.deferred)
    yield from _wind_up(backend)
    if has_checks and backend.pauses:
        yield COMMIT_PAUSE
    if backend.names.temporary:
        from lesson_engine.dialects.postgres.statements.ddl import temporary

        yield from temporary.before_commit(backend)
    lifecycle.commit(backend)


def _wind_up(backend: Backend) -> Task[None]:
    transaction = backend.current
    transaction.block, backend.activity.statement_deadline = False, None
    while transaction.deferred:  # A deferred trigger may defer more.
        due, transaction.deferred = AfterQueue(transaction.deferred), []
        yield from checks.fire(backend, due, committing=True)
    for cursor in list(backend.stack.cursors.values()):
        if cursor.with_hold and cursor.level:
            yield from cursor.hold()


def _outside_block(command: str) -> str:
    return f"{command} can only be used in transaction blocks"


def run_control(backend: Backend, statement: Statement, *, batched: bool) -> Task[Result]:
    """`batched`: it came with others in one query string, which makes an implicit transaction block."""
    transaction = backend.current

    def warn_outside_block(command: str) -> None:
        if not transaction.block and not batched:
            backend.notice("WARNING", "25P01", _outside_block(command))

    match statement:
        case syntax.Begin(modes, tag):
            if transaction.block:
                backend.notice("WARNING", "25001", "there is already a transaction in progress")
            set_modes(backend, modes)
            transaction.block = True
            return Result(tag)
        case syntax.Commit() | syntax.Rollback():
            return Result((yield from _end(backend, statement)))
        case syntax.Savepoint() | syntax.Release() | syntax.RollbackTo():
            return Result(_savepoint(backend, statement))
        case syntax.SetTransaction(modes, False):
            warn_outside_block("SET TRANSACTION")
            set_modes(backend, modes)
        case syntax.SetTransaction(modes, True):
            for mode in modes.__match_args__:
                if (value := getattr(modes, mode)) is not None:
                    change_setting(backend, f"default_transaction_{mode}", str(value), local=False)
        case syntax.Set(name, values, local):
            if local:
                warn_outside_block("SET LOCAL")
            if values and name == "search_path":
                values = tuple(map(quote_name, values))
            change_setting(backend, name, None if values is None else ", ".join(values), local=local)
        case syntax.Reset(name):
            if name is None:
                backend.settings = backend.lasting_settings = backend.database.settings
            else:
                change_setting(backend, name, None, local=False)
            return Result("RESET")
        case syntax.Show(name):
            return Result("SHOW", (COLUMN_NAMES.get(name, name),), ("text",), ((shown_setting(backend, name),),))
        case syntax.SetConstraints():
            warn_outside_block("SET CONSTRAINTS")
            yield from _set_constraints(backend, statement)
            return Result("SET CONSTRAINTS")
        case syntax.Notify() | syntax.Listen():
            announce(backend, statement)
            return Result(
                "NOTIFY" if isinstance(statement, syntax.Notify) else "LISTEN" if statement.listens else "UNLISTEN"
            )
        case syntax.PrepareTransaction() | syntax.FinishPrepared():
            return Result((yield from _two_phase(backend, statement, batched)))
        case syntax.Lock():
            if not transaction.block and not batched:
                raise SqlError("25P01", _outside_block("LOCK TABLE"))
            yield from lock_tables(backend, statement)
            return Result("LOCK TABLE")
    return Result("SET")


def _end(backend: Backend, statement: syntax.Commit | syntax.Rollback) -> Task[str]:
    transaction, command = backend.current, type(statement).__name__.upper()
    if not transaction.block:
        if statement.chain:
            raise SqlError("25P01", _outside_block(f"{command} AND CHAIN"))
        backend.notice("WARNING", "25P01", "there is no transaction in progress")
    modes = transaction.isolation, transaction.read_only, transaction.deferrable
    if command == "COMMIT" and not transaction.failed:
        yield from commit(backend)
    else:
        if transaction.levels:
            lifecycle.undo(backend, 0, "rollback")
        command, backend.transaction = "ROLLBACK", None
    if statement.chain:
        lifecycle.begin(backend)
        chained = backend.current
        chained.block, (chained.isolation, chained.read_only, chained.deferrable) = True, modes
    return command


def _two_phase(
    backend: Backend, statement: syntax.PrepareTransaction | syntax.FinishPrepared, batched: bool
) -> Task[str]:
    from lesson_engine.dialects.postgres.statements import two_phase

    transaction = backend.current
    backend.database.lookout.saw(Sight.EVERYTHING)
    if backend.stack.callers():
        raise not_modelled("two-phase commit inside a routine, which PostgreSQL rejects too")
    if isinstance(statement, syntax.FinishPrepared):
        if transaction.block or batched:
            raise SqlError("25001", f"{statement.command} cannot run inside a transaction block")
        two_phase.finish(backend, statement)
        return statement.command
    if transaction.failed or not (transaction.block or batched):
        return (yield from _end(backend, syntax.Rollback()))
    if not transaction.block:
        backend.notice("WARNING", "25P01", "there is no transaction in progress")
    yield from _wind_up(backend)
    two_phase.prepare(backend, statement.identifier)
    return "PREPARE TRANSACTION"


def _savepoint(backend: Backend, statement: syntax.Savepoint | syntax.Release | syntax.RollbackTo) -> str:
    transaction = backend.current
    command = {syntax.Release: "RELEASE SAVEPOINT", syntax.RollbackTo: "ROLLBACK TO SAVEPOINT"}.get(type(statement))
    if not transaction.block:
        raise SqlError("25P01", _outside_block(command or "SAVEPOINT"))
    if command is None:
        lifecycle.push_level(backend, statement.name)
        return "SAVEPOINT"
    levels = transaction.levels
    depth = next((at for at in reversed(range(len(levels))) if levels[at].name == statement.name), None)
    if depth is None:
        raise SqlError("3B001", f'savepoint "{statement.name}" does not exist')
    if isinstance(statement, syntax.Release):
        transaction.read_only = levels[depth].read_only
        lifecycle.release_levels(backend, depth)
    else:
        lifecycle.undo(backend, depth, "rollback")
        transaction.failed = False
    return command.split()[0]


def _set_constraints(backend: Backend, statement: syntax.SetConstraints) -> Task[None]:
    transaction, catalog = backend.current, backend.catalog
    deferrals: dict[int | None, bool] = dict(transaction.deferrals) if statement.names else {None: statement.deferred}
    constraints: list[ForeignKey | Index | Trigger] = [index for index in catalog.every(Index) if index.constraint]
    constraints += catalog.every(ForeignKey)
    constraints += [trigger for trigger in catalog.every(Trigger) if trigger.constraint]
    for name in statement.names:
        named = [found for found in constraints if found.name == name.name]
        is_check = any(check.name == name.name for table in catalog.every(Table) for check in table.checks)
        if not named and not is_check:
            raise SqlError("42704", f'constraint "{name.name}" does not exist')
        if statement.deferred and (is_check or not all(found.deferrable for found in named)):
            raise SqlError("42809", f'constraint "{name.name}" is not deferrable')
        for found in named:
            named += catalog.copies(found)
        deferrals |= dict.fromkeys((found.oid for found in named), statement.deferred)
    transaction.deferrals = deferrals
    if not statement.deferred and transaction.deferred:
        pending, transaction.deferred = transaction.deferred, []
        yield from checks.fire(backend, AfterQueue(pending))
