"""The search of an index, after InnoDB's row_search_mvcc.

PostgreSQL finds the rows that match and then locks them. InnoDB works the other way round: it locks each index record
as it comes to it, and only then learns whether the row matches. So what a statement locks is what it *scans*. To stop
new rows from appearing in what it has scanned, it locks the gaps between the records too.

For each record, a locking search takes these steps:

1. Stop, if it can tell without a lock that the span has ended. Lock the gap in which the span ends.
2. Lock the record, with the gap before it. After a wait, start again from the same key: the record may be gone.
3. Fetch the newest version of the row. From a secondary index, that means locking the row's primary record too.
4. Test the row against the WHERE clause, and hand it over if it matches.

Below REPEATABLE READ no gap is locked, and a row that fails step 4 is let go. A plain SELECT locks nothing, and sees
each row as its read view does.

Three sessions, and an index on `grp` that holds 100, 200 and 400:

    A: SELECT … WHERE grp = 200 FOR UPDATE     100 ######## 200 ######## 400
        2 locks 200 and the gap before it, 3 locks its row, and at 400, 1 locks only the gap.
    B: SELECT … WHERE grp = 300 FOR UPDATE     100          200 ######## 400
        There is no such row, so 1 locks the same gap as A has. Gap locks never wait for each other.
    C: INSERT … grp = 150                      100    ^     200          400
        It waits for A, though A never asked about 150.

If A and B now each insert a row with 300, each waits for the other's gap lock, and one of them gets error 1213.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeVar

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.modes import Extent, Mode, Strength
from lesson_engine.dialects.innodb.locks.waits import Answer, lock_record, lock_table
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.storage.catalog import Row
from lesson_engine.dialects.innodb.storage.keys import SUPREMUM, TOP, Key, Span
from lesson_engine.dialects.innodb.storage.records import Table, Tree
from lesson_engine.dialects.innodb.storage.visibility import Sight, sees_all, visible_row
from lesson_engine.model.events import Cause, LockReleased, SemiConsistentRead
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.syntax.queries import Policy

K = TypeVar("K")


class NoRow(Enum):
    """Why a record gave no row."""

    LOOK_AGAIN = "the search waited or paused, so the index may have changed"
    PASSED = "another transaction has it locked, and this statement does not wait for it"
    DELETED = "it is marked deleted"
    FILTERED = "the index's own columns show that it does not match"


LOCK_WORK = 3
_UNLOCKED = {"look again": NoRow.LOOK_AGAIN, "busy": NoRow.PASSED}


@dataclass(slots=True)
class Search:
    """With no `strength` it is a consistent read. `matches` is the statement's condition."""

    run: Execution
    table: Table
    tree: Tree
    strength: Strength | None
    cause: Cause
    policy: Policy = "wait"
    matches: Callable[[Row], Task[bool]] | None = None
    pushed: Callable[[Row], bool] | None = None
    """The part of the condition that a secondary index can answer before the row is fetched and locked."""
    covering: bool = False
    """Whether the index holds every column that the statement reads."""
    semi_consistent: bool = False
    keeps_misses: bool = False
    """Whether the server fails to tell InnoDB that a row did not match, as for a row read while planning."""
    seeks_end: bool = False
    """Whether the server asks for the record nearest to a key, and compares the key itself, after the lock."""
    _fresh: list[tuple[Tree, Key]] = field(default_factory=list, init=False)
    """Below REPEATABLE READ, the locks that the row at hand has just brought."""

    def rows(self, span: Span, *, descending: bool = False) -> Iterator[Wait | Row]:
        transaction = self.run.transaction
        if self.table.definition.temporary:
            transaction.started = True
            return self._consistent(span, descending, sees_all)
        view = transaction.read_view
        if self.strength is None and transaction.isolation != "read uncommitted":
            view = self.run.read_view()
        if view is not None and not view.sees(self.tree.built_by):
            raise ER.TABLE_DEF_CHANGED()
        if self.strength is None:
            transaction.started = True
            if view is None:
                self.run.database.lookout.undivided.add("dirty read")
            return self._consistent(span, descending, view.sees if view else sees_all)
        lock_table(self.run, self.table.name, "IX" if self.strength == "X" else "IS")
        return self._downward(span) if descending else self._upward(span)

    def first(self, span: Span) -> Task[Row | None]:
        for found in self.rows(span):
            if not isinstance(found, Wait):
                return found
            yield found
        return None

    def _consistent(self, span: Span, descending: bool, sees: Sight) -> Iterator[Wait | Row]:
        tree = self.tree
        key = tree.before(span.high) if descending else tree.at_or_after(span.low)
        while key is not None and span.low <= key < span.high:
            self.run.spend(1)
            row = self.run.reads(visible_row(self.table, tree, key, sees))
            if row is not None and (yield from self._matches(row)):
                yield row
            key = tree.before(key) if descending else tree.after(key)

    # --8<-- [start:upward]
    def _upward(self, span: Span) -> Iterator[Wait | Row]:
        tree, key = self.tree, self.tree.at_or_after(span.low)
        unique = span.is_exact and tree.layout.is_unique_prefix(span.low)
        met_upper_bound = went_past_end = False
        while not self._sees_end(key, span):  # Step 1
            beyond = key >= span.high
            found = yield from self._visit(key, self._extent(key, span, unique), beyond, unique)  # Steps 2 and 3
            if found is NoRow.LOOK_AGAIN:
                key = self._resume(key, tree.at_or_after(key))
                continue
            if not isinstance(found, NoRow):
                if beyond:  # The lock on this record was the price of learning that the span has ended.
                    self.let_go()
                    return
                yield from self._offer(found)  # Step 4
                if unique:
                    return
            elif unique and found is NoRow.DELETED and tree.layout.is_clustered:
                return  # A secondary index could hold a live record with the same value. A primary key cannot.
            met_upper_bound = tree.layout.is_clustered and found is not NoRow.PASSED and (*key, TOP) == span.high
            went_past_end = beyond and self.pushed is None
            self._fresh.clear()
            key = tree.after(key)
        # After the record 20, `id <= 20` needs no more. The supremum is locked before that is looked at.
        gap_is_outside = went_past_end if key == SUPREMUM else met_upper_bound
        if self.run.transaction.locks_gaps and not gap_is_outside:
            yield from self._lock(tree, key, "gap")

    def _sees_end(self, key: Key, span: Span) -> bool:
        """A range of a secondary index has to lock the first record past its end to find that it is past."""
        self.run.spend(1)
        if key < span.high or (self.seeks_end and key != SUPREMUM):
            return False
        return key == SUPREMUM or span.is_exact or (self.tree.layout.is_clustered and self.run.transaction.locks_gaps)

    def _extent(self, key: Key, span: Span, unique: bool) -> Extent:
        """The gap before a record is left alone only where no row inserted there could match."""
        if not self.run.transaction.locks_gaps:
            return "record"
        if unique and not self.tree.records[key].deleted:
            return "record"  # The record itself keeps a second one out.
        if self.tree.layout.is_clustered and key == span.low:
            return "record"  # As for `id >= 20`, at the record 20.
        return "next-key"
        # --8<-- [end:upward]

    def _downward(self, span: Span) -> Iterator[Wait | Row]:
        """It starts with the gap above the span, and must lock the first record below it to see that it has ended."""
        tree, gaps = self.tree, self.run.transaction.locks_gaps
        if gaps:
            yield from self._lock(tree, tree.at_or_after(span.high), "gap")
        key, none_yet = tree.before(span.high), True
        while key is not None:
            self.run.spend(1)
            beyond = key < span.low
            # Only the first fetch compares the key before it locks.
            if beyond and none_yet and span.is_exact and not self.seeks_end:
                if gaps:
                    yield from self._lock(tree, key, "gap")
                return
            found = yield from self._visit(key, "next-key" if gaps else "record", beyond)
            if found is NoRow.LOOK_AGAIN:
                key = self._resume(key, tree.before((*key, TOP)))
                continue
            if not isinstance(found, NoRow):
                if beyond:
                    return
                none_yet = False
                yield from self._offer(found)
            self._fresh.clear()
            key = tree.before(key)

    def _visit(self, key: Key, extent: Extent, beyond: bool, unique: bool = False) -> Task[Row | NoRow]:
        """Locks the record and fetches its row. `beyond`: it lies past the span, and a row only shows that."""
        self.run.spend(LOCK_WORK)
        scans_primary_key = self.tree.layout.is_clustered and not unique
        if self.semi_consistent and scans_primary_key and not self.run.transaction.locks_gaps:
            return (yield from self._visit_semi_consistently(key, beyond))
        answer = yield from self._lock(self.tree, key, extent)
        return _UNLOCKED.get(answer) or (yield from self._fetch(key, beyond))

    # --8<-- [start:semi-consistent]
    def _visit_semi_consistently(self, key: Key, beyond: bool) -> Task[Row | NoRow]:
        """Below REPEATABLE READ, an UPDATE waits for a locked row only if its last committed version matches."""
        run, tree = self.run, self.tree
        answer = yield from self._lock(tree, key, "record", probe=True)
        if answer == "busy":
            committed = run.reads(visible_row(self.table, tree, key, run.database.transactions.has_ended))
            if beyond:
                return committed or NoRow.DELETED
            target = tree.target(key)
            holder = run.database.locks.conflicts(run.transaction, tree, key, Mode("X", "record"))[0].owner.session
            matched = committed is not None and (yield from self._matches(committed))
            run.database.emit(SemiConsistentRead(run.name, run.step, target, holder, matched))
            if not matched:
                return NoRow.PASSED
            if key not in tree.records:
                return NoRow.LOOK_AGAIN
            # The probe has had this request's pause. A second one would send the search back to the probe for ever.
            answer = yield from self._lock(tree, key, "record", may_pause=False)
        return _UNLOCKED.get(answer) or (yield from self._fetch(key, beyond))
        # --8<-- [end:semi-consistent]

    def _resume(self, was: Key, now: K) -> K:
        """If the record went while the search waited, the locks that it brought are not the next record's to free."""
        if now != was:
            self._fresh.clear()
        return now

    def _lock(self, tree: Tree, key: Key, extent: Extent, probe: bool = False, may_pause: bool = True) -> Task[Answer]:
        assert self.strength is not None
        mode, policy = Mode(self.strength, extent), "probe" if probe else self.policy
        answer = yield from lock_record(self.run, tree, key, mode, self.cause, policy, may_pause=may_pause)
        if answer == "new" and not self.run.transaction.locks_gaps:
            self._fresh.append((tree, key))
        return answer

    def _fetch(self, key: Key, beyond: bool) -> Task[Row | NoRow]:
        """The row of a record that is now locked."""
        record, clustered = self.tree.records[key], self.table.clustered
        self.run.reads(record.row)
        if self.pushed is not None and not record.deleted and (beyond or not self.pushed(record.row)):
            self.let_go()
            return record.row if beyond else NoRow.FILTERED
        # An X lock always goes on to the row, in case the statement writes it.
        needs_row = self.tree is not clustered and (self.strength == "X" or not self.covering)
        if needs_row and not record.deleted:
            key = clustered.layout.key(record.row)
            answer = yield from self._lock(clustered, key, "record")
            if answer in _UNLOCKED:
                return _UNLOCKED[answer]
            record = clustered.records[key]
        if record.deleted:
            self.let_go()
            return NoRow.DELETED
        return self.run.reads(record.row)

    def _matches(self, row: Row) -> Task[bool]:
        return self.matches is None or (yield from self.matches(row))

    def _offer(self, row: Row) -> Iterator[Wait | Row]:
        if (yield from self._matches(row)):
            yield row
            self._fresh.clear()
        elif not self.keeps_misses:
            self.let_go()

    def let_go(self) -> None:
        """Only locks that this row has just brought are released, so one that was waited for stays."""
        run, mode = self.run, Mode(self.strength or "S", "record")
        for tree, key in self._fresh:
            run.database.locks.release(run.transaction, tree, key, mode)
            if run.database.options.record and key in tree.records:
                run.database.emit(LockReleased(run.name, run.step, tree.target(key), mode.name(key)))
        self._fresh.clear()
