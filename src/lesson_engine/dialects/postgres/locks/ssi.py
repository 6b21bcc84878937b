"""Serializable snapshot isolation: snapshots as at REPEATABLE READ, and a watch for the one way they go wrong.

Every read leaves a SIREAD lock, which blocks nobody (see `siread`). When one transaction reads what a concurrent one
writes, and does not see the write, the reader must come first in any serial order. That is a read/write dependency,
drawn as an arrow from reader to writer. Every anomaly of snapshot isolation contains two arrows in a row,

    T_in ──rw──► pivot ──rw──► T_out

with T_out the first of the three to commit (see `pivots`). The server looks for that and no further, so it can fail a
transaction that was harmless. It fails the pivot if it can, because a retry of the pivot sees what T_out wrote, and so
cannot meet the same fate.

An arrow is noticed by whichever of its ends comes second. A writer finds the reader's SIREAD lock, or a reader comes
upon a version that its snapshot hides. With three sessions and two rows, x and y:

    A: SELECT y         A leaves a SIREAD lock on y.
    B: UPDATE y         B finds that lock: A ──► B.
    B: COMMIT           B could be a T_out now, but no arrow leads into A.
    C: SELECT x, y      C sees B's write, and leaves SIREAD locks on both rows.
    C: COMMIT           Its locks stay, since A, which overlapped it, is still running.
    A: UPDATE x         A finds C's lock: C ──► A ──► B. A is the pivot, and fails with 40001.

C saw B's work without A's, so it must follow B and precede A. But A precedes B. No serial order does all three.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from lesson_engine.dialects.postgres.locks.pivots import (
    NEVER,
    EarliestOut,
    Serializable,
    SerializationFailure,
    Structure,
    completed_by,
)
from lesson_engine.dialects.postgres.locks.siread import Read, ReadLocks
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.model.events import Dependency, Target


class Ssi:
    def __init__(self) -> None:
        self.tracked: dict[int, Serializable] = {}
        self.commits = 0
        self.started = 0

    def copy(self) -> Ssi:
        twin = Ssi()
        twin.commits, twin.started = self.commits, self.started
        for number, one in self.tracked.items():
            readers, writers = dict(one.readers), dict(one.writers)
            twin.tracked[number] = replace(one, reads=one.reads.copy(), readers=readers, writers=writers)
        return twin

    def begin(self, session: str, snapshot: Snapshot, *, read_only: bool) -> int:
        """The new transaction's number. It is missing from `tracked` whenever it is known to be safe."""
        self.started += 1
        new = Serializable(self.started, session, snapshot, self.commits, read_only)
        if read_only:
            writers = (one for one in self.tracked.values() if one.running and not one.read_only)
            new.threats = frozenset(one.number for one in writers if not one.doomed)
        if new.threats or not read_only:
            self.tracked[new.number] = new
        return new.number

    def unless_safe(self, number: int) -> Serializable | None:
        """A transaction that has become safe gives up its SIREAD locks itself, when it next asks."""
        one = self.tracked.get(number)
        if one is None or not one.safe:
            return one
        self.end(one, commit=False, next_xid=NEVER)
        return None

    # The two ways to notice an arrow.

    # --8<-- [start:arrows]
    def missed_write(self, me: Serializable, xid: int, describe: Callable[[], Dependency]) -> Dependency | None:
        """I read past something that the top-level transaction `xid` wrote and my snapshot does not include."""
        writer = next((one for one in self.tracked.values() if one.xid == xid), None)
        if writer is None:
            return None  # It is not SERIALIZABLE, and the guarantee holds only among those that are.
        if writer is me or writer.doomed or writer.number in me.writers:
            return None
        if me.read_only and not writer.running and not _could_be_pivot_for(writer, me):
            return None
        return self._add_arrow(me, writer, describe(), me)

    def write(
        self, me: Serializable, covering: Callable[[ReadLocks], Read | None], step: int, written: Callable[[], Target]
    ) -> list[Dependency]:
        """I am writing something. `covering` finds a transaction's SIREAD lock on it."""
        me.fail_if_doomed("conflict in checking")
        me.wrote = True
        found = []
        for reader in self.tracked.values():
            if reader is me or reader.doomed or reader.safe or reader.number in me.readers:
                continue
            overlaps_me = me.snapshot.xmin < reader.finished_before
            if overlaps_me and (read := covering(reader.reads)):
                arrow = Dependency(reader.session, read.step, read.target, me.session, step, written())
                found.append(self._add_arrow(reader, me, arrow, me))
        return found

    # --8<-- [end:arrows]

    # --8<-- [start:victim]
    def _add_arrow(self, reader: Serializable, writer: Serializable, new: Dependency, me: Serializable) -> Dependency:
        if structure := completed_by(new, reader, writer, self.tracked):
            if writer is me:
                raise SerializationFailure("identification as a pivot, during write", structure)
            if writer.prepared != NEVER:  # It is too late to fail the writer, which leaves only me.
                raise SerializationFailure(f"conflict out to pivot {writer.xid}, during read", structure)
            writer.doomed = structure
        reader.writers[writer.number] = writer.readers[reader.number] = new
        return new

    def before_commit(self, me: Serializable) -> None:
        """Two arrows are harmless until the far end commits. If that is me, the pivot is doomed and I go through."""
        if me.prepared != NEVER:
            return  # It passed this check at PREPARE TRANSACTION.
        me.fail_if_doomed("commit attempt")
        for number, onward in me.readers.items():
            pivot = self.tracked[number]
            if pivot.running and not pivot.doomed and (inward := self._live_arrow_into(pivot, me)):
                if pivot.prepared != NEVER:  # It has been promised its commit, so I fail in its place.
                    reason = "commit attempt with conflict in from prepared pivot"
                    raise SerializationFailure(reason, Structure(inward, onward))
                pivot.doomed = Structure(inward, onward)
        self.commits += 1
        me.prepared = self.commits

    # --8<-- [end:victim]

    def _live_arrow_into(self, pivot: Serializable, t_out: Serializable) -> Dependency | None:
        for number, inward in pivot.readers.items():
            t_in = self.tracked[number]
            if t_in is t_out:
                return inward  # Write skew: each of the two missed the other's write.
            if t_in.running and not t_in.read_only and not t_in.doomed:
                return inward
        return None

    # What outlives a transaction, and for how long.

    def end(self, me: Serializable, *, commit: bool, next_xid: int) -> None:
        if commit:
            self._commit(me, next_xid)
        else:
            self._forget(me)
        self._stop_threatening(me)
        self._forget_the_past(me)

    def _commit(self, me: Serializable, next_xid: int) -> None:
        """It keeps its SIREAD locks, and the arrows that could still become part of a dangerous structure."""
        me.committed, me.finished_before, me.threats = self.commits, next_xid, frozenset()
        me.read_only = me.read_only or not me.wrote
        for number, arrow in list(me.writers.items()):
            writer = self.tracked[number]
            if writer.running:
                continue
            if not me.read_only and (me.earliest_out is None or writer.prepared < me.earliest_out.when):
                me.earliest_out = EarliestOut(writer.prepared, arrow)
            del me.writers[number], writer.readers[me.number]
        for number in list(me.readers):
            reader = self.tracked[number]
            if not reader.running or reader.read_only:  # Neither can become a pivot with me as its T_out.
                del me.readers[number], reader.writers[me.number]

    def _stop_threatening(self, ended: Serializable) -> None:
        """A read-only transaction is safe once its last threat has ended, unless one ended as a possible pivot."""
        for reader in self.tracked.values():
            if ended.number in reader.threats:
                reader.threats -= {ended.number}
                if _could_be_pivot_for(ended, reader):
                    reader.threats, reader.unsafe = frozenset(), True

    def _forget_the_past(self, ended: Serializable) -> None:
        """A committed transaction matters for as long as one that overlapped it is running."""
        oldest = min((one.snapshot.xmin for one in self.tracked.values() if one.running), default=NEVER)
        if ended.snapshot.xmin >= oldest:
            return  # The server clears up only when the oldest snapshot goes.
        for one in list(self.tracked.values()):
            if not one.running and one.finished_before <= oldest:
                self._forget(one)

    def _forget(self, one: Serializable) -> None:
        del self.tracked[one.number]
        for number in one.readers:
            del self.tracked[number].writers[one.number]
        for number in one.writers:
            del self.tracked[number].readers[one.number]


def _could_be_pivot_for(committed: Serializable, reader: Serializable) -> bool:
    """Whether it has an arrow to a T_out that committed before this read-only transaction's snapshot."""
    return committed.earliest_out is not None and committed.earliest_out.when <= reader.began
