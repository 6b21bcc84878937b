"""Row locks: how a session gets one, and what it does when somebody else has it.

A row lock is a mark on the row itself (see `marks`), so the lock manager has nothing to keep a queue for. The server
builds the queue out of two other locks. Every transaction holds a lock on its own id until it ends, so anyone can wait
for that. And every row version has a *tuple lock*, which protects nothing: it only means "I am next". So a request

    1. looks at the marks, and is done if none is in the way;
    2. gets in line, by taking the tuple lock;
    3. waits for each transaction whose mark conflicts;
    4. looks again, since anything may have happened meanwhile;
    5. leaves its own mark, and steps out of the line.

The wait policy decides only what happens when step 2 or 3 would have to wait. NOWAIT fails, and SKIP LOCKED does
without the row. If step 4 finds that the holder changed the row, the isolation level decides: see `second_check`.

Three sessions want one seat. Its only version is (0,1).

    A: SELECT … FOR UPDATE    There is no mark, so A leaves its own.
    B: SELECT … FOR UPDATE    A's mark is in the way. B takes the tuple lock of (0,1), and waits for A to end.
    C: SELECT … FOR UPDATE    C waits for that tuple lock. So the server says that B blocks C, though A has the row.
    A: UPDATE …               A has a mark already, so it does not go behind B and C. It writes the version (0,2).
    A: COMMIT                 B wakes, finds (0,1) updated, and steps out of its line. It goes on to (0,2), marks
                              that, and tests its WHERE clause again. C follows it there, and waits for B to end.

The line belongs to a version, not to the row. After an update, the waiters race for the new version in no fixed order.
"""

from __future__ import annotations

from typing import Literal

from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.marks import Marks
from lesson_engine.dialects.postgres.locks.modes import TUPLE_LOCK_MODES, LockMode, RowMode
from lesson_engine.dialects.postgres.locks.waits import Want
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import TableShape
from lesson_engine.dialects.postgres.storage.heap import PAGE, UNTOUCHED, Locker, Xmax
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.model.events import Cause, Holder, RowMoved
from lesson_engine.model.server import PAUSE
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.queries import Policy

Verdict = Literal["ok", "updated", "deleted", "self-modified", "skipped"]
"""Another transaction has `updated` or `deleted` the version, and committed. `self-modified`: this one has."""


class _WouldWait(Exception):
    """The row is busy, and the wait policy forbids waiting."""


class RowLock:
    """One session's request for one row: to lock it or, if it `writes`, to update or delete it.

    `found` is the version that the statement found. `version` starts there, and moves on if the row was updated.
    """

    def __init__(
        self, run: Execution, shape: TableShape, version: Version, mode: RowMode, cause: Cause, *, writes: bool = False
    ) -> None:
        backend = run.backend
        self.run, self.backend, self.shape = run, backend, shape
        self.found = self.version = version
        self.mode, self.writes = mode, writes
        self.policy: Policy = "wait"
        self.marks = Marks(backend.database.heap(shape.table), backend.database.transactions, run.view.own)
        self.want = Want(backend, lambda: shape.target(version), mode.sql, run.cause or cause, self._holders)
        self.want.pin = self.marks.heap, version.tid // PAGE  # VACUUM must leave this page alone while I wait.
        self._in_line = False
        self._behind: list[Locker] = []
        """Whose marks are in the way. Only the transcript needs this."""
        if writes:
            backend.xid()  # A writer gets its transaction id before any wait, and a locker only when it leaves a mark.

    def take(self, policy: Policy = "wait", *, newest: bool = False, follow: bool = False) -> Task[Verdict]:
        """Asks for the row, and reports the outcome. `newest` goes on to the newest version if this one was updated."""
        if self.backend.pauses:
            yield PAUSE  # "Try every order" may let another session run before each row lock.
        self.policy = policy
        if policy != "wait":
            self.backend.database.lookout.saw_impatience()
        # --8<-- [start:policy]
        try:
            verdict = yield from (self.claim_newest(follow=follow) if newest else self.claim(follow=follow))
        except _WouldWait:
            if policy == "skip locked":
                self.want.report("skipped")
                return "skipped"
            self.want.report("nowait-error")
            raise SqlError("55P03", f'could not obtain lock on row in relation "{self.shape.table.name}"') from None
        # --8<-- [end:policy]
        if verdict == "ok" or self.want.waited_for is not None:
            self.want.report("granted")
        return verdict

    # --8<-- [start:claim]
    def claim(self, *, follow: bool = False) -> Task[Verdict]:
        """The five steps, for one version. A locking clause sets `follow`, which adds a detour after step 3."""
        try:
            while True:
                seen = self.marks.on(self.version)
                if verdict := self._answer_at_once(seen):  # Step 1
                    return verdict

                contested = self.marks.in_the_way(self.version, self.mode)
                if contested:
                    yield from self._get_in_line(seen)  # Step 2
                    for rival in self.marks.rivals(seen, self.mode):  # Step 3
                        yield from self._wait_for(rival)

                # Somebody began to update this version. If they committed a conflicting change, the detour says so.
                if follow and seen.writer is not None:
                    verdict = yield from self._lock_newer_versions(seen)
                    if verdict != "ok":
                        return verdict

                if self._was_overtaken(seen, contested):  # Step 4
                    continue
                # All whom I waited for have ended. `writer` ignores a rollback, so any that is left has committed.
                if contested and self.marks.writer(self.version):
                    return self._what_became_of(self.version)
                return self._grant()  # Step 5
        finally:
            self._leave_line()

    # --8<-- [end:claim]

    # --8<-- [start:at-once]
    def _answer_at_once(self, seen: Xmax) -> Verdict | None:
        """The cases in which no other running transaction has a say. Nearly every request ends here."""
        if seen is UNTOUCHED:
            return self._grant()
        marks, writer = self.marks, self.marks.writer(self.version)
        if writer is not None and marks.is_mine(writer):
            return "self-modified"
        if not self.writes and any(marks.is_mine(mark) and mark.mode >= self.mode for mark in seen.members):
            return "ok"  # I hold the lock already, in this mode or a stronger one.
        if any(marks.is_running(mark) for mark in seen.members):
            return None
        if writer is None:
            return self._grant()  # The marks are leftovers, of locks that have ended and writes that rolled back.
        if marks.in_the_way(self.version, self.mode):
            return self._what_became_of(self.version)
        return None  # FOR KEY SHARE does not mind a committed update that kept the key.

    # --8<-- [end:at-once]

    # --8<-- [start:line]
    def _get_in_line(self, seen: Xmax) -> Task[None]:
        self._behind = self.marks.rivals(seen, self.mode)
        if self._in_line:
            return  # Starting again does not cost me my place.
        if any(self.marks.is_mine(mark) for mark in seen.members):
            return  # Those in line may be waiting for my own mark, so going behind them would be a deadlock.
        self._in_line = yield from self.want.acquire(*self._tuple_lock(), block=self.policy == "wait")
        if not self._in_line:
            raise _WouldWait

    def _wait_for(self, rival: Locker) -> Task[None]:
        has_ended = yield from self.want.transaction(rival.xid, block=self.policy == "wait")
        if not has_ended:
            raise _WouldWait

    # --8<-- [end:line]

    def _leave_line(self) -> None:
        if self._in_line:
            self.want.release(*self._tuple_lock())
            self._in_line = False

    def _tuple_lock(self) -> tuple[Tag, LockMode]:
        """Its mode conflicts as the row mode does, so two who could share the row can also stand first together."""
        return Tag("tuple", (self.shape.table.oid, self.version.tid)), TUPLE_LOCK_MODES[self.mode]

    def _was_overtaken(self, seen: Xmax, contested: bool) -> bool:
        """The line binds only those who join it. A holder, or a newcomer with no conflict, marks the row regardless.

        So after a wait, any change to the marks means starting again. A request that was not contested can have waited
        only on its detour, and minds only a new mark that conflicts.
        """
        if contested:
            return self.marks.on(self.version) is not seen
        return self.marks.in_the_way(self.version, self.mode)

    def _what_became_of(self, version: Version) -> Verdict:
        xmax = self.marks.on(version)
        return "updated" if xmax.next is not None or xmax.moved else "deleted"

    def _grant(self) -> Verdict:
        if not self.writes:  # A writer calls `mark` itself, once it has made the new version that the mark points to.
            self.mark(self.version)
        return "ok"

    def mark(self, version: Version, successor: Version | None = None, *, moved: bool = False) -> None:
        mine = Locker(self.backend.xid(), self.mode, self.writes, self.backend.step, self.want.cause)
        self.marks.add(version, mine, self.run.view.command, successor, moved=moved)

    def _lock_newer_versions(self, seen: Xmax) -> Task[Verdict]:
        """FOR KEY SHARE can be had on a row that somebody is updating. It would then be lost when they commit, unless
        it is on their new versions too. The server takes no tuple lock here. It also ignores the wait policy, which
        makes this the one rare case in which NOWAIT or SKIP LOCKED waits for a row."""
        if seen.next is not None:
            self.backend.xid()  # The server takes the id for its marks now, before any wait on the way.
        while (newer := self.marks.successor(seen)) is not None:
            obstacle = self._first_obstacle(newer)
            if obstacle is None:
                seen = self.marks.on(newer)
                self.mark(newer)
            elif self.marks.is_mine(obstacle):
                seen = self.marks.on(newer)
            elif self.marks.is_running(obstacle):
                self._behind = self.marks.rivals(self.marks.on(newer), self.mode)
                yield from self.want.transaction(obstacle.xid)  # Then look at the same version again.
            else:
                return self._what_became_of(newer)
        return "ok"

    def _first_obstacle(self, version: Version) -> Locker | None:
        """My own mark, or one that conflicts and still counts: a running transaction's, or a committed write."""
        writer = self.marks.writer(version)
        for mark in self.marks.on(version).members:
            counts = self.marks.is_running(mark) or mark is writer
            if self.marks.is_mine(mark) or (counts and mark.mode in self.mode.conflicts):
                return mark
        return None

    # --8<-- [start:newest]
    def claim_newest(self, *, follow: bool = False) -> Task[Verdict]:
        """READ COMMITTED's request: if the row was updated, go on to its newest version and claim that."""
        verdict = yield from self.claim(follow=follow)
        while verdict == "updated":
            verdict = yield from self._walk_to_newest()
            if verdict == "ok":
                verdict = yield from self.claim(follow=follow)
        return verdict

    # --8<-- [end:newest]

    def _walk_to_newest(self) -> Task[Verdict]:
        """There is no line on the way. Everyone waits for the writer directly, so a later waiter can get ahead."""
        while (newer := self.marks.successor(self.marks.on(self.version))) is not None:
            writer = self.marks.writer(newer)
            if writer is None:
                if newer.xmin in self.marks.own:  # My own statement got to this row first, by another path.
                    return "self-modified"
                self.version = newer
                return "ok"
            if self.marks.is_running(writer) and not self.marks.is_mine(writer):
                self._behind = [writer]
                yield from self._wait_for(writer)  # Then look at the same version again.
            else:
                self.version = newer
        last = self.marks.on(self.version)
        if last.moved and last.writer:  # The trail ends here, and to call the row deleted would be a lie.
            mover = self.marks.transactions.session(last.writer.xid)
            self.backend.emit(RowMoved, self.want.target(), mover, last.writer.step)
            message = "tuple to be locked was already moved to another partition due to concurrent update"
            raise SqlError("40001", message)
        return "deleted"

    def _holders(self) -> tuple[Holder, ...]:
        """Whom the transcript names as having the row."""
        session = self.backend.database.transactions.session
        return tuple(Holder(session(mark.xid), mark.step, mark.mode.sql, mark.cause) for mark in self._behind)
