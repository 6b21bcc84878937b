"""The search of an index, after InnoDB's row_search_mvcc.

A *consistent read* takes no locks and rebuilds each row as its read view saw it. A *current read* takes the newest
version, and locks every record that it passes before it knows whether the row matches. At REPEATABLE READ it locks the
gaps too, and keeps everything. Below that it locks no gaps, and lets go of a row that does not match.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from lesson_engine.dialects.innodb.locks.modes import Extent, Mode, Strength
from lesson_engine.dialects.innodb.locks.waits import Answer, lock_record, lock_table
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.statements.execution import Execution
from lesson_engine.dialects.innodb.storage.catalog import SUPREMUM, TOP, Key, Row
from lesson_engine.dialects.innodb.storage.records import Table, Tree
from lesson_engine.model.events import Cause, LockReleased, SemiConsistentRead
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.syntax.queries import Policy

K = TypeVar("K")


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """The keys from `low` up to but not including `high`."""

    low: Key = ()
    high: Key = SUPREMUM

    @classmethod
    def of(cls, prefix: Key) -> "Span":
        return cls(prefix, (*prefix, TOP))

    @property
    def is_exact(self) -> bool:
        """Whether it is a search for one value of the index's first columns."""
        return bool(self.low) and self.high == (*self.low, TOP)


@dataclass(slots=True)
class Search:
    """With no `strength` it is a consistent read. `matches` is the statement's condition.

    `pushed` is the part of it that a secondary index can answer before the row is fetched and locked. If `covering`,
    the index answers the whole statement. `keeps_misses`: the server never reports that a row did not match.
    """

    run: Execution
    table: Table
    tree: Tree
    strength: Strength | None
    cause: Cause
    policy: Policy = "wait"
    matches: Callable[[Row], Task[bool]] | None = None
    pushed: Callable[[Row], bool] | None = None
    covering: bool = False
    semi_consistent: bool = False
    keeps_misses: bool = False
    _fresh: list[tuple[Tree, Key]] = field(default_factory=list)

    def rows(self, span: Span, *, descending: bool = False) -> Iterator[Wait | Row]:
        view = self.run.transaction.view
        if self.strength is None and self.run.transaction.isolation != "read uncommitted":
            view = self.run.read_view()
        if view is not None and not view.sees(self.tree.built_by):
            raise ER.TABLE_DEF_CHANGED()
        if self.strength is None:
            self.run.transaction.started = True
            return self._consistent(span, descending, view.sees if view else lambda _: True)
        lock_table(self.run, self.table.name, f"I{self.strength}")
        return self._downward(span) if descending else self._upward(span)

    def first(self, span: Span) -> Task[Row | None]:
        for found in self.rows(span):
            if not isinstance(found, Wait):
                return found
            yield found
        return None

    def _consistent(self, span: Span, descending: bool, sees: Callable[[int], bool]) -> Iterator[Wait | Row]:
        tree, clustered = self.tree, self.table.clustered
        key = tree.before(span.high) if descending else tree.at_or_after(span.low)
        while key is not None and span.low <= key < span.high:
            self.run.spend(1)
            record = clustered.records.get(key if tree is clustered else clustered.layout.key(tree.records[key].row))
            version = record and record.newest(sees)
            there = version and not version.deleted and (tree is clustered or tree.layout.key(version.row) == key)
            if version and there and (self.matches is None or (yield from self.matches(version.row))):
                yield version.row
            key = tree.before(key) if descending else tree.after(key)

    def _upward(self, span: Span) -> Iterator[Wait | Row]:
        """Only in the clustered index, or for one value, does InnoDB see the end coming and lock no more than a gap."""
        tree, gaps, exact = self.tree, self.run.transaction.locks_gaps, span.is_exact
        clustered, unique = tree.layout.is_clustered, exact and tree.layout.is_unique_prefix(span.low)
        key, at_last_key, passed_end = tree.at_or_after(span.low), False, False
        while True:
            self.run.spend(1)
            beyond = key >= span.high
            if key == SUPREMUM or (beyond and (exact or (clustered and gaps))):
                if gaps and not (passed_end if key == SUPREMUM else at_last_key):
                    yield from self._lock(tree, key, "gap")
                return
            alone = not gaps or (unique and not tree.records[key].deleted) or (clustered and key == span.low)
            row = yield from self._visit(key, "record" if alone else "next-key", beyond, unique)
            if row == "look again":
                key = self._resume(key, tree.at_or_after(key))
                continue
            at_last_key = clustered and row != "busy" and (*key, TOP) == span.high
            passed_end = beyond and self.pushed is None
            if isinstance(row, tuple):
                if beyond:
                    self._let_go()
                    return
                yield from self._offer(row)
            if unique and (isinstance(row, tuple) or (clustered and row is None)):
                return
            self._fresh.clear()
            key = tree.after(key)

    def _downward(self, span: Span) -> Iterator[Wait | Row]:
        """It must pass the first record below the span to see that it has ended, and so locks that record too."""
        tree, gaps = self.tree, self.run.transaction.locks_gaps
        if gaps:
            yield from self._lock(tree, tree.at_or_after(span.high), "gap")
        key, none_yet = tree.before(span.high), True
        while key is not None:
            self.run.spend(1)
            beyond = key < span.low
            if beyond and none_yet and span.is_exact:
                if gaps:
                    yield from self._lock(tree, key, "gap")
                return
            row = yield from self._visit(key, "next-key" if gaps else "record", beyond)
            if row == "look again":
                key = self._resume(key, tree.before((*key, TOP)))
                continue
            if isinstance(row, tuple):
                if beyond:
                    return
                none_yet = False
                yield from self._offer(row)
            self._fresh.clear()
            key = tree.before(key)

    def _visit(self, key: Key, extent: Extent, beyond: bool, unique: bool = False) -> Task[Row | Answer | None]:
        """Locks the record and fetches its row. `beyond`: it lies past the span, and a row only shows that."""
        gaps = self.run.transaction.locks_gaps
        probing = self.semi_consistent and self.tree.layout.is_clustered and not unique and not gaps
        answer = yield from self._lock(self.tree, key, extent, probing)
        if answer == "busy" and probing:
            if beyond:
                return self._last_committed(key)
            if (yield from self._worth_waiting_for(key)):
                there = key in self.tree.records
                answer = (yield from self._lock(self.tree, key, extent)) if there else "look again"
        return (yield from self._fetch(key, beyond)) if answer in ("had", "new") else answer

    def _resume(self, was: Key, now: K) -> K:
        if now != was:
            self._fresh.clear()
        return now

    def _lock(self, tree: Tree, key: Key, extent: Extent, probing: bool = False) -> Task[Answer]:
        assert self.strength is not None
        mode, policy = Mode(self.strength, extent), "probe" if probing else self.policy
        answer = yield from lock_record(self.run, tree, key, mode, self.cause, policy)
        if answer == "new" and not self.run.transaction.locks_gaps:
            self._fresh.append((tree, key))
        return answer

    def _fetch(self, key: Key, beyond: bool) -> Task[Row | Answer | None]:
        """The row of a locked record, or None if there is none to offer."""
        record, clustered = self.tree.records[key], self.table.clustered
        if self.pushed is not None and not record.deleted and (beyond or not self.pushed(record.row)):
            self._let_go()
            return record.row if beyond else None
        if not record.deleted and self.tree is not clustered and (self.strength == "X" or not self.covering):
            key = clustered.layout.key(record.row)
            answer = yield from self._lock(clustered, key, "record")
            if answer in ("busy", "look again"):
                return answer
            record = clustered.records[key]
        if record.deleted:
            self._let_go()
            return None
        return record.row

    def _offer(self, row: Row) -> Iterator[Wait | Row]:
        if self.matches is None or (yield from self.matches(row)):
            self._fresh.clear()
            yield row
        elif not self.keeps_misses:
            self._let_go()

    def _let_go(self) -> None:
        """Only locks that this row has just brought are released, so one that was waited for stays."""
        run, mode = self.run, Mode(self.strength or "S", "record")
        for tree, key in self._fresh:
            run.database.locks.release(run.transaction, tree, key, mode)
            if run.database.options.record and key in tree.records:
                run.database.emit(LockReleased(run.name, run.step, tree.target(key), mode.name(key)))
        self._fresh.clear()

    def _last_committed(self, key: Key) -> Row | None:
        version = self.tree.records[key].newest(self.run.database.transactions.has_ended)
        return version.row if version and not version.deleted else None

    def _worth_waiting_for(self, key: Key) -> Task[bool]:
        """The semi-consistent read: an UPDATE waits for a locked row only if its last committed version matches."""
        run, row, target = self.run, self._last_committed(key), self.tree.target(key)
        holder = run.database.locks.conflicts(run.transaction, self.tree, key, Mode("X", "record"))[0].owner.session
        matched = row is not None and (self.matches is None or (yield from self.matches(row)))
        run.database.emit(SemiConsistentRead(run.name, run.step, target, holder, matched))
        return matched
