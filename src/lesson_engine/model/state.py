"""A picture of a server between steps, as plain text and numbers, for the sandbox's state views."""

from lesson_engine.model.events import Cause, Target, TextRow, WaitEdge
from lesson_engine.records import record

SHOWN_VERSIONS = 40
"""A picture holds this many versions of one table at most, the locked and the newest first, so its cost is bounded."""


@record
class Stamp:
    """Who made or ended a version. The session of set-up has the empty name."""

    session: str
    step: int
    xid: int
    status: str
    """in progress, committed or aborted"""


@record
class VersionState:
    """`seen_by` names the sessions whose next plain SELECT would see this version.

    PostgreSQL also gives what its `xmax` column prints, and the place of the `successor` that an update made.
    """

    place: str
    key: str
    values: TextRow
    made: Stamp
    ended: Stamp | None
    seen_by: tuple[str, ...]
    xmax: int | None = None
    successor: str = ""


@record
class IndexState:
    """InnoDB's records in index order, named as lock targets name them, with whether each is delete-marked."""

    name: str
    records: tuple[tuple[str, bool], ...]


@record
class TableState:
    name: str
    columns: tuple[str, ...]
    versions: tuple[VersionState, ...]
    omitted: int = 0
    indexes: tuple[IndexState, ...] = ()
    booleans: tuple[str, ...] = ()
    """The columns whose values are `t` and `f` for true and false."""


@record
class LockState:
    session: str
    step: int
    target: Target
    mode: str
    cause: Cause
    granted: bool


@record
class SessionState:
    """`state` is as pg_stat_activity words it, or `closed`."""

    name: str
    state: str
    isolation: str
    xid: int | None = None
    snapshot_step: int | None = None


@record
class Horizon:
    """VACUUM may remove the versions whose deleter committed with an id below `xid`. Only PostgreSQL has one."""

    xid: int
    held_by: tuple[str, ...]


@record
class State:
    sessions: tuple[SessionState, ...]
    tables: tuple[TableState, ...]
    locks: tuple[LockState, ...]
    waits: tuple[WaitEdge, ...]
    horizon: Horizon | None = None
