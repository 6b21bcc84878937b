"""What SERIALIZABLE knows of each transaction, and the pattern among them that it looks for. `ssi` tells the story.

    T_in ──rw──► pivot ──rw──► T_out

The pattern is *dangerous* only if T_out commits before the other two. If T_in only reads, T_out must also have
committed before T_in's snapshot. Otherwise the arrows, from left to right, are a serial order that explains it all.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from lesson_engine.dialects.postgres.locks.siread import ReadLocks
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.model.events import Dependency
from lesson_engine.sql.errors import SqlError

NEVER = 2**62


class Structure(NamedTuple):
    into_pivot: Dependency
    out_of_pivot: Dependency


class EarliestOut(NamedTuple):
    """The dependency on whichever writer was the first to commit, and when that one was prepared."""

    when: int
    dependency: Dependency


class SerializationFailure(SqlError):
    def __init__(self, reason: str, structure: Structure) -> None:
        super().__init__(
            "40001",
            "could not serialize access due to read/write dependencies among transactions",
            detail=f"Reason code: Canceled on {reason}.",
            hint="The transaction might succeed if retried.",
        )
        self.structure = structure


@dataclass(slots=True, eq=False)
class Serializable:
    """One transaction. `began`, `prepared` and `committed` are read off a clock that ticks at each commit check."""

    number: int
    session: str
    snapshot: Snapshot
    began: int
    read_only: bool
    reads: ReadLocks = field(default_factory=ReadLocks)
    readers: dict[int, Dependency] = field(default_factory=dict)
    """The arrows into it: from those who missed a write of this one, by their numbers."""
    writers: dict[int, Dependency] = field(default_factory=dict)
    """The arrows out of it: to those whose write this one missed."""
    earliest_out: EarliestOut | None = None
    """Set at its commit, in place of the arrows to writers that had committed by then and may soon be forgotten."""
    threats: frozenset[int] = frozenset()
    """For a read-only transaction: the writers that were running at its snapshot, and could yet be its pivot."""
    unsafe: bool = False
    xid: int | None = None
    wrote: bool = False
    doomed: Structure | None = None
    """Somebody else found it to be a pivot. It learns of that at its next read, write or commit."""
    prepared: int = NEVER
    """From then on nothing may fail it. An ordinary COMMIT follows at once, and COMMIT PREPARED at any later time."""
    committed: int = NEVER
    finished_before: int = NEVER
    """The next transaction id at its commit."""

    @property
    def running(self) -> bool:
        return self.committed == NEVER

    @property
    def safe(self) -> bool:
        """It only reads, and no pattern can ever begin with it."""
        return self.read_only and self.running and not self.threats and not self.unsafe

    def fail_if_doomed(self, during: str) -> None:
        if self.doomed:
            raise SerializationFailure(f"identification as a pivot, during {during}", self.doomed)


# --8<-- [start:dangerous]
def completed_by(
    new: Dependency, reader: Serializable, writer: Serializable, tracked: Mapping[int, Serializable]
) -> Structure | None:
    """The dangerous structure that a new arrow, from `reader` to `writer`, completes."""
    # It may be the first arrow, with the writer as the pivot.
    if writer.earliest_out is not None:
        return Structure(new, writer.earliest_out.dependency)
    for number, onward in writer.writers.items():
        t_out = tracked[number]
        if _commits_before(t_out, writer) and _threatens(t_out, reader):
            return Structure(new, onward)
    # Or it may be the second, with the reader as the pivot. A pivot has written something.
    if not reader.read_only:
        for number, inward in reader.readers.items():
            t_in = tracked[number]
            if not t_in.doomed and _threatens(writer, t_in):
                return Structure(inward, new)
    return None


def _commits_before(t_out: Serializable, other: Serializable) -> bool:
    return t_out.prepared != NEVER and t_out.prepared <= other.committed


def _threatens(t_out: Serializable, t_in: Serializable) -> bool:
    if t_in.read_only and t_in.began < t_out.prepared:
        return False  # It saw nothing of T_out and wrote nothing, so it can simply be put first.
    return _commits_before(t_out, t_in)


# --8<-- [end:dangerous]
