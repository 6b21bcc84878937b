"""Serializable snapshot isolation.

Every read leaves a SIREAD lock, which blocks nobody. When one transaction reads what a concurrent one writes, and does
not see the write, the reader must come first in any serial order: a read/write dependency. Every anomaly of snapshot
isolation contains two in a row,

    T_in ──rw──► pivot ──rw──► T_out

with T_out the first of the three to commit. The server looks for that structure and no further, so it can abort a
transaction that was harmless. It aborts the pivot if it can, because a retry of the pivot cannot meet the same fate.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace

from lesson_engine.dialects.postgres.locks.siread import Read, ReadLocks
from lesson_engine.dialects.postgres.storage.transactions import Snapshot
from lesson_engine.model.events import Dependency, Target
from lesson_engine.sql.errors import SqlError

NEVER = 2**62
Structure = tuple[Dependency, Dependency]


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
    """One transaction. `began` and `committed` count the commits of serializable transactions.

    `readers` and `writers` are the dependencies into and out of it, by the other's number. A committed transaction
    keeps only its `earliest_out`. A read-only one is safe, and needs no tracking, once its `threats` have all ended.
    """

    number: int
    session: str
    snapshot: Snapshot
    began: int
    read_only: bool
    reads: ReadLocks = field(default_factory=ReadLocks)
    readers: dict[int, Dependency] = field(default_factory=dict)
    writers: dict[int, Dependency] = field(default_factory=dict)
    threats: frozenset[int] = frozenset()
    unsafe: bool = False
    xid: int | None = None
    wrote: bool = False
    doomed: Structure | None = None
    committed: int = NEVER
    finished_before: int = NEVER
    earliest_out: tuple[int, Dependency] | None = None

    @property
    def safe(self) -> bool:
        return self.read_only and not self.threats and not self.unsafe and self.committed == NEVER

    def fail_if_doomed(self, during: str) -> None:
        if self.doomed:
            raise SerializationFailure(f"identification as a pivot, during {during}", self.doomed)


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
            active = (one for one in self.tracked.values() if one.committed == NEVER)
            new.threats = frozenset(one.number for one in active if not one.doomed and not one.read_only)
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

    def missed_write(self, me: Serializable, xid: int, describe: Callable[[], Dependency]) -> Dependency | None:
        """I read past something that the top-level transaction `xid` wrote and my snapshot does not include."""
        writer = next((one for one in self.tracked.values() if one.xid == xid), None)
        if writer is None or writer is me or writer.doomed or writer.number in me.writers:
            return None
        harmless = writer.earliest_out is None or me.began < writer.earliest_out[0]
        if me.read_only and writer.committed != NEVER and harmless:
            return None
        return self._depend(me, writer, describe(), me)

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
            if me.snapshot.xmin < reader.finished_before and (read := covering(reader.reads)):
                dependency = Dependency(reader.session, read.step, read.target, me.session, step, written())
                found.append(self._depend(reader, me, dependency, me))
        return found

    def _depend(self, reader: Serializable, writer: Serializable, new: Dependency, me: Serializable) -> Dependency:
        if structure := self._dangerous(reader, writer, new):
            if writer is me:
                raise SerializationFailure("identification as a pivot, during write", structure)
            if writer.committed != NEVER:
                raise SerializationFailure(f"conflict out to pivot {writer.xid}, during read", structure)
            writer.doomed = structure
        reader.writers[writer.number] = writer.readers[reader.number] = new
        return new

    def _dangerous(self, reader: Serializable, writer: Serializable, new: Dependency) -> Structure | None:
        """The structure that the new dependency completes, with the writer as its pivot or else the reader."""
        if writer.earliest_out is not None:
            return new, writer.earliest_out[1]
        for number, outgoing in writer.writers.items():
            first = self.tracked[number].committed
            in_time = first != NEVER and first <= min(reader.committed, writer.committed)
            if in_time and (not reader.read_only or first <= reader.began):
                return new, outgoing
        if writer.committed != NEVER and not reader.read_only:
            for number, incoming in reader.readers.items():
                other = self.tracked[number]
                in_time = other.committed >= writer.committed and not other.doomed
                if in_time and (not other.read_only or other.began >= writer.committed):
                    return incoming, new
        return None

    def before_commit(self, me: Serializable) -> None:
        """Committing makes me a T_out, which dooms any pivot that is still running."""
        me.fail_if_doomed("commit attempt")
        for number, outgoing in me.readers.items():
            pivot = self.tracked[number]
            if pivot.committed != NEVER or pivot.doomed:
                continue
            for far, incoming in pivot.readers.items():
                other = self.tracked[far]
                if other is me or (other.committed == NEVER and not other.read_only and not other.doomed):
                    pivot.doomed = incoming, outgoing
                    break

    def end(self, me: Serializable, *, commit: bool, next_xid: int) -> None:
        if commit:
            self._commit(me, next_xid)
        else:
            self._forget(me)
        for other in list(self.tracked.values()):
            if me.number not in other.threats:
                continue
            other.threats -= {me.number}
            if commit and me.earliest_out is not None and me.earliest_out[0] <= other.began:
                other.threats, other.unsafe = frozenset(), True
        oldest = min((one.snapshot.xmin for one in self.tracked.values() if one.committed == NEVER), default=NEVER)
        if me.snapshot.xmin >= oldest:
            return  # The server clears up only when the oldest snapshot goes.
        for one in [one for one in self.tracked.values() if one.committed != NEVER and one.finished_before <= oldest]:
            self._forget(one)

    def _commit(self, me: Serializable, next_xid: int) -> None:
        self.commits += 1
        me.committed, me.finished_before, me.threats = self.commits, next_xid, frozenset()
        me.read_only = me.read_only or not me.wrote
        for number, dependency in list(me.writers.items()):
            writer = self.tracked[number]
            if writer.committed == NEVER:
                continue
            if not me.read_only and (me.earliest_out is None or writer.committed < me.earliest_out[0]):
                me.earliest_out = writer.committed, dependency
            del me.writers[number], writer.readers[me.number]
        for number in list(me.readers):
            reader = self.tracked[number]
            if reader.committed != NEVER or reader.read_only:
                del me.readers[number], reader.writers[me.number]

    def _forget(self, one: Serializable) -> None:
        del self.tracked[one.number]
        for number in one.readers:
            del self.tracked[number].writers[one.number]
        for number in one.writers:
            del self.tracked[number].readers[one.number]

    def fingerprint(self, running: Iterable[tuple[str, int]], next_xid: int) -> Hashable:
        """Counters matter only by their order, so each is replaced by its rank. `running` has each session's xid."""
        if not self.tracked:
            return ()
        tracked, running = self.tracked.values(), sorted(running)
        commits = _ranks(n for one in tracked for n in (one.began, one.committed, (one.earliest_out or (NEVER,))[0]))
        bounds = [n for one in tracked for n in (one.snapshot.xmin, one.finished_before)]
        xids = _ranks([*bounds, *(xid for _, xid in running), next_xid])
        names = {one.number: (one.session, commits[one.committed]) for one in tracked}
        described = frozenset(
            (
                names[one.number],
                (commits[one.began], one.earliest_out and commits[one.earliest_out[0]]),
                (xids[one.snapshot.xmin], xids[one.finished_before]),
                (one.read_only, one.unsafe, one.wrote, bool(one.doomed)),
                tuple(names[number] for number in one.readers),
                frozenset(names[number] for number in one.threats),
                frozenset(one.reads.locks),
            )
            for one in tracked
        )
        return described, tuple((session, xids[xid]) for session, xid in running), xids[next_xid]


def _ranks(numbers: Iterable[int]) -> dict[int, int]:
    return {number: rank for rank, number in enumerate(sorted({*numbers} - {NEVER}), 1)} | {NEVER: 0}
