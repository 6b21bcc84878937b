"""The statements that steer a session: BEGIN and its kin, savepoints, settings and LOCK."""

from __future__ import annotations

from lesson_engine.dialects.postgres import lifecycle
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.modes import LockMode
from lesson_engine.dialects.postgres.locks.tables import open_relation
from lesson_engine.dialects.postgres.statements.constraints import checks
from lesson_engine.dialects.postgres.storage.catalog import ForeignKey, Index, Table
from lesson_engine.dialects.postgres.storage.names import no_such_relation
from lesson_engine.dialects.postgres.storage.routines import Trigger
from lesson_engine.dialects.postgres.system.configuration import change_setting, set_modes, shown_setting
from lesson_engine.dialects.postgres.system.functions import notify
from lesson_engine.dialects.postgres.system.settings import COLUMN_NAMES, DEFAULTS
from lesson_engine.dialects.postgres.transaction import AfterQueue
from lesson_engine.model.server import Result
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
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
)
"""None of these takes a snapshot, so a REPEATABLE READ transaction can lock a table before it has one."""


def commit(backend: Backend) -> Task[None]:
    """A commit that fails is a rollback, and ends the block too. statement_timeout does not cover its checks."""
    transaction = backend.current
    transaction.block, backend.activity.statement_deadline = False, None
    while transaction.deferred:  # A deferred trigger may defer more.
        due, transaction.deferred = AfterQueue(transaction.deferred), []
        yield from checks.fire(backend, due, committing=True)
    for cursor in list(backend.stack.cursors.values()):
        if cursor.with_hold and cursor.level:
            yield from cursor.hold()
    lifecycle.commit(backend)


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
                backend.settings = backend.lasting_settings = DEFAULTS
            else:
                change_setting(backend, name, None, local=False)
            return Result("RESET")
        case syntax.Show(name):
            return Result("SHOW", (COLUMN_NAMES.get(name, name),), ("text",), ((shown_setting(backend, name),),))
        case syntax.SetConstraints():
            warn_outside_block("SET CONSTRAINTS")
            yield from _set_constraints(backend, statement)
            return Result("SET CONSTRAINTS")
        case syntax.Notify(channel, payload):
            notify(backend, channel, payload)
            return Result("NOTIFY")
        case syntax.Lock():
            if not transaction.block and not batched:
                raise SqlError("25P01", _outside_block("LOCK TABLE"))
            yield from _lock(backend, statement)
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
        deferrals |= dict.fromkeys((found.oid for found in named), statement.deferred)
    transaction.deferrals = deferrals
    if not statement.deferred and transaction.deferred:
        pending, transaction.deferred = transaction.deferred, []
        yield from checks.fire(backend, AfterQueue(pending))


def _lock(backend: Backend, statement: syntax.Lock) -> Task[None]:
    mode = LockMode.named(statement.mode)
    for name in statement.tables:
        found = yield from open_relation(backend, name, mode, "explicit", block=not statement.nowait)
        if found is None:
            raise no_such_relation(name)
        if not isinstance(found, Table):
            kind = "indexes" if isinstance(found, Index) else "sequences"
            detail = f"This operation is not supported for {kind}."
            raise SqlError("42809", f'cannot lock relation "{name.name}"', detail=detail)
