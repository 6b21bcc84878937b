"""The syntax of the statements that steer a session: transactions, settings, LOCK and PREPARE."""

from typing import Literal

from lesson_engine.records import record
from lesson_engine.sql.syntax.expressions import Expression, Node, Statement, TypeName
from lesson_engine.sql.syntax.queries import Name

Isolation = Literal["read uncommitted", "read committed", "repeatable read", "serializable"]


@record
class TransactionModes(Node):
    isolation: Isolation | None = None
    read_only: bool | None = None
    deferrable: bool | None = None


@record
class Begin(Statement):
    modes: TransactionModes
    tag: Literal["BEGIN", "START TRANSACTION"] = "BEGIN"


@record
class Commit(Statement):
    chain: bool = False


@record
class Rollback(Statement):
    chain: bool = False


@record
class Notify(Statement):
    channel: str
    payload: str


@record
class Savepoint(Statement):
    name: str


@record
class Release(Statement):
    name: str


@record
class RollbackTo(Statement):
    name: str


@record
class SetTransaction(Statement):
    """`session` marks SET SESSION CHARACTERISTICS AS TRANSACTION."""

    modes: TransactionModes
    session: bool = False


@record
class Set(Statement):
    """`values` holds each listed value without its quotes, and is None for DEFAULT. TIME ZONE is `timezone`."""

    name: str
    values: tuple[str, ...] | None
    local: bool = False


@record
class Reset(Statement):
    """`name` is None for RESET ALL."""

    name: str | None


@record
class Show(Statement):
    name: str


@record
class SetConstraints(Statement):
    """No names means ALL."""

    names: tuple[Name, ...]
    deferred: bool


@record
class Lock(Statement):
    """`mode` is as typed, in capitals: SHARE ROW EXCLUSIVE."""

    tables: tuple[Name, ...]
    mode: str = "ACCESS EXCLUSIVE"
    nowait: bool = False


@record
class Prepare(Statement):
    name: str
    types: tuple[TypeName, ...]
    statement: Statement


@record
class Execute(Statement):
    name: str
    arguments: tuple[Expression, ...] = ()


@record
class Deallocate(Statement):
    """`name` is None for DEALLOCATE ALL."""

    name: str | None


@record
class DiscardAll(Statement):
    pass


@record
class DiscardTemporary(Statement):
    pass


@record
class Listen(Statement):
    """LISTEN or UNLISTEN. `channel` is None for UNLISTEN *."""

    channel: str | None
    listens: bool


@record
class PrepareTransaction(Statement):
    identifier: str


@record
class FinishPrepared(Statement):
    command: Literal["COMMIT PREPARED", "ROLLBACK PREPARED"]
    identifier: str


@record
class RoutineStatement(Statement):
    """Any of those in `routines`, which only a script that has one imports."""
