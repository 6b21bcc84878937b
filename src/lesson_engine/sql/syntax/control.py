"""The syntax of the statements that steer a session: transactions, settings, LOCK and PREPARE."""

from dataclasses import dataclass
from typing import Literal

from lesson_engine.sql.syntax.expressions import Expression, Node, Statement, TypeName
from lesson_engine.sql.syntax.queries import Name

Isolation = Literal["read uncommitted", "read committed", "repeatable read", "serializable"]


@dataclass(frozen=True, slots=True)
class TransactionModes(Node):
    isolation: Isolation | None = None
    read_only: bool | None = None
    deferrable: bool | None = None


@dataclass(frozen=True, slots=True)
class Begin(Statement):
    modes: TransactionModes
    tag: Literal["BEGIN", "START TRANSACTION"] = "BEGIN"


@dataclass(frozen=True, slots=True)
class Commit(Statement):
    chain: bool = False


@dataclass(frozen=True, slots=True)
class Rollback(Statement):
    chain: bool = False


@dataclass(frozen=True, slots=True)
class Notify(Statement):
    channel: str
    payload: str


@dataclass(frozen=True, slots=True)
class Savepoint(Statement):
    name: str


@dataclass(frozen=True, slots=True)
class Release(Statement):
    name: str


@dataclass(frozen=True, slots=True)
class RollbackTo(Statement):
    name: str


@dataclass(frozen=True, slots=True)
class SetTransaction(Statement):
    """`session` marks SET SESSION CHARACTERISTICS AS TRANSACTION."""

    modes: TransactionModes
    session: bool = False


@dataclass(frozen=True, slots=True)
class Set(Statement):
    """`values` holds each listed value without its quotes, and is None for DEFAULT. TIME ZONE is `timezone`."""

    name: str
    values: tuple[str, ...] | None
    local: bool = False


@dataclass(frozen=True, slots=True)
class Reset(Statement):
    """`name` is None for RESET ALL."""

    name: str | None


@dataclass(frozen=True, slots=True)
class Show(Statement):
    name: str


@dataclass(frozen=True, slots=True)
class SetConstraints(Statement):
    """No names means ALL."""

    names: tuple[Name, ...]
    deferred: bool


@dataclass(frozen=True, slots=True)
class Lock(Statement):
    """`mode` is as typed, in capitals: SHARE ROW EXCLUSIVE."""

    tables: tuple[Name, ...]
    mode: str = "ACCESS EXCLUSIVE"
    nowait: bool = False


@dataclass(frozen=True, slots=True)
class Prepare(Statement):
    name: str
    types: tuple[TypeName, ...]
    statement: Statement


@dataclass(frozen=True, slots=True)
class Execute(Statement):
    name: str
    arguments: tuple[Expression, ...] = ()


@dataclass(frozen=True, slots=True)
class Deallocate(Statement):
    """`name` is None for DEALLOCATE ALL."""

    name: str | None


@dataclass(frozen=True, slots=True)
class DiscardAll(Statement):
    pass


@dataclass(frozen=True, slots=True)
class DiscardTemporary(Statement):
    pass


@dataclass(frozen=True, slots=True)
class Listen(Statement):
    """LISTEN or UNLISTEN. `channel` is None for UNLISTEN *."""

    channel: str | None
    listens: bool


@dataclass(frozen=True, slots=True)
class PrepareTransaction(Statement):
    identifier: str


@dataclass(frozen=True, slots=True)
class FinishPrepared(Statement):
    command: Literal["COMMIT PREPARED", "ROLLBACK PREPARED"]
    identifier: str


@dataclass(frozen=True, slots=True)
class RoutineStatement(Statement):
    """Any of those in `routines`, which only a script that has one imports."""
