"""What a server reports as it runs. Every lock outcome, explanation and diagram is derived from these."""

from typing import Literal

from lesson_engine.records import record

Outcome = Literal["granted", "waiting", "skipped", "nowait-error", "deadlock", "timeout", "cancelled"]
Cause = Literal[
    "locking clause",
    "insert",
    "update",
    "delete",
    "on conflict",
    "before trigger",
    "foreign key",
    "unique",
    "exclusion",
    "statement",
    "explicit",
    "scan",
    "inherited",
]
"""Why a lock was wanted. `statement` is the table lock that a statement takes unasked, and `explicit` is LOCK TABLE or
an advisory lock function. `scan` and `inherited` are InnoDB's."""

Setting = Literal["alone", "join", "merge"]
"""What a row is checked again with: only its own conditions, the rows it was joined to, or MERGE's source row."""

TextRow = tuple[str | None, ...]


@record
class Target:
    """What is locked or read. `key` names a row by its key (`id=1`), and an advisory lock by its number.

    The kind `key` is a value of a unique or exclusion constraint that another transaction may still take or give up.
    `transaction` is a wait for another session's whole transaction, with that session's name as the key.
    """

    kind: Literal["row", "key", "table", "advisory", "transaction", "snapshot", "page", "index", "gap", "next-key"]
    table: str = ""
    key: str = ""
    index: str = ""

    def __str__(self) -> str:
        match self.kind:
            case "advisory":
                return f"advisory lock {self.key}"
            case "transaction":
                return f"{self.key}'s transaction"
            case "snapshot":
                return "a safe snapshot"
            case "gap":
                return f"{self.table} gap before {self.key}"
            case "page" | "index":
                return f"{self.table} {self.index or self.key}".strip()
        return f"{self.table} {self.key}".strip()


@record
class Holder:
    """A session in the way, and the step at which it took its lock. If `queued`, it only asked first."""

    session: str
    step: int
    mode: str
    cause: Cause
    queued: bool = False


@record
class Event:
    """`step` is the number of the step that `session` is running, or ran last. Set-up is step 0."""

    session: str
    step: int


@record
class LockRequest(Event):
    """A request that waits is reported as `waiting`, and again when the wait ends in any other outcome.

    Modes are as SQL spells them (FOR UPDATE, ROW EXCLUSIVE), or as InnoDB's data_locks does (X,GAP).
    """

    target: Target
    mode: str
    outcome: Outcome
    cause: Cause
    holders: tuple[Holder, ...] = ()


@record
class SnapshotTaken(Event):
    lasts: Literal["statement", "transaction"]


@record
class RowWritten(Event):
    """An insert has no `before`, and a delete no `after`."""

    target: Target
    columns: tuple[str, ...]
    before: TextRow | None
    after: TextRow | None


@record
class RowRechecked(Event):
    """The row had changed since the snapshot, so its newest version was checked against the query again.

    `read_elsewhere`: the statement also reads that table without locking, in a subquery or a self-join.
    """

    target: Target
    verdict: Literal["kept", "dropped", "deleted"]
    writer: str
    writer_step: int
    columns: tuple[str, ...] = ()
    newest: TextRow | None = None
    setting: Setting = "alone"
    read_elsewhere: bool = False


@record
class KeyTaken(Event):
    """A unique or exclusion constraint found a rival row, and raised the error `code`. Something may yet catch that."""

    target: Target
    writer: str
    writer_step: int
    code: str


@record
class UpdateConflict(Event):
    """Above READ COMMITTED, the row was written by a transaction that the snapshot does not include."""

    target: Target
    writer: str
    writer_step: int
    snapshot_step: int


@record
class Dependency:
    """The reader did not see what the writer wrote, so it must come first in any serial order.

    `read` is what the SIREAD lock covers, which may be more than the row that was `written`.
    """

    reader: str
    read_step: int
    read: Target
    writer: str
    write_step: int
    written: Target


@record
class DependencyFound(Event):
    dependency: Dependency


@record
class PivotFound(Event):
    """Reported by the step that fails. The pivot is the writer of `incoming` and the reader of `outgoing`."""

    incoming: Dependency
    outgoing: Dependency


@record
class WaitEdge:
    waiter: str
    step: int
    target: Target
    mode: str
    blocker: str


@record
class DeadlockFound(Event):
    """`session` is the victim, and the cycle starts with its wait. InnoDB adds the weights that it chose by.

    `is_upgrade`: both hold the lock and want it stronger, which PostgreSQL sees with no search and no timer.
    """

    cycle: tuple[WaitEdge, ...]
    weights: tuple[tuple[str, int], ...] = ()
    is_upgrade: bool = False


@record
class QueueReordered(Event):
    """The deadlock check undid a cycle by putting the waiters for `target` in this order."""

    target: Target
    order: tuple[str, ...]


@record
class UnorderedLocks(Event):
    """The statement locked several rows in an order that no ORDER BY fixes, so another plan could change it."""

    table: str


@record
class UncertainLimit(Event):
    """The statement picked its rows in a locking subquery with a LIMIT, which another plan would run more than once."""

    table: str


@record
class RowMoved(Event):
    """The row that a statement asked for was updated into another partition."""

    target: Target
    writer: str
    writer_step: int


@record
class Notified(Event):
    sender: str
    channel: str
    payload: str


@record
class TransactionPrepared(Event):
    identifier: str


@record
class TransactionEnded(Event):
    """The locks of the transaction, or those taken since `savepoint`, are free. `error` is an abort by an error.

    A routine's block with an EXCEPTION clause is a savepoint with the empty name.
    """

    how: Literal["commit", "rollback", "error"]
    savepoint: str | None = None


@record
class LockReleased(Event):
    """A lock given up before its transaction's end: an advisory unlock, or InnoDB's early release."""

    target: Target
    mode: str


@record
class Interrupted(Event):
    """A timeout setting fired, or the session `by` called the function `reason`."""

    reason: str
    by: str | None = None


@record
class RecordRemoved(Event):
    """A record left its index, so the locks on it passed to the gap that it left."""

    target: Target
    by: Literal["purge", "rollback"]


@record
class SemiConsistentRead(Event):
    """An UPDATE below REPEATABLE READ met a locked row, and waits only if its last committed version matched."""

    target: Target
    holder: str
    matched: bool


@record
class Caller:
    """The stored code that a statement is part of. A `block` is DO, and has no name.

    A trigger has the `table` that it is on and its `timing`, such as AFTER UPDATE. Where its code is a function's, as
    in PostgreSQL, that is its `function`.
    """

    kind: Literal["function", "procedure", "trigger", "block"]
    name: str = ""
    table: str = ""
    timing: str = ""
    function: str = ""


@record
class InnerBegan(Event):
    """A statement of stored code began. The session's events belong to it until its `InnerEnded`, and these nest.

    `line` counts from the first line of the routine's body, as the server's own messages do.
    """

    caller: Caller
    line: int
    sql: str


@record
class InnerEnded(Event):
    """`rows` is how many the statement returned or changed, and None if it failed."""

    rows: int | None


@record
class TableAltered(Event):
    """How MySQL carries out an ALTER TABLE. If it `blocks_writes`, they wait from its start to its end."""

    table: str
    algorithm: Literal["INSTANT", "INPLACE", "COPY"]
    blocks_writes: bool
    rebuilds: bool


@record
class CloseChoice(Event):
    """The optimizer had another plan of nearly the same cost, which would lock other records. Both are in words.

    With no `other`, the model cannot say what the server would weigh against its choice.
    """

    table: str
    chosen: str
    other: str


@record
class PolicyIgnored(Event):
    """MySQL passes over the NOWAIT or SKIP LOCKED of a statement in a function or a trigger."""

    clause: str


Use = Literal["create", "lock", "unlock", "search", "scan", "rewrite"]


@record
class TableUsed(Event):
    """What a statement does to a table as a whole, for the review of a migration. `oid` outlasts a change of name.

    A `lock` is reported even if the transaction holds it already, and `unlock` takes back one that was only for a
    look-up. A `search` reads some range of an index.
    """

    table: str
    oid: int
    use: Use
    mode: str = ""
