"""InnoDB's lock system: a queue for each index, implicit locks, and locks that follow gaps as records come and go.

In a queue the granted structures come first, newest first, and then the waiting ones, oldest first. A new request
waits for both kinds. A request that is looked at again waits only for granted locks.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from lesson_engine.dialects.innodb.locks.deadlocks import schedule_weights
from lesson_engine.dialects.innodb.locks.modes import IMPLICIT, Lock, Mode, Reason, Request, TableMode
from lesson_engine.dialects.innodb.storage.catalog import Row
from lesson_engine.dialects.innodb.storage.keys import Key
from lesson_engine.dialects.innodb.storage.records import Tree
from lesson_engine.dialects.innodb.storage.transactions import Transaction, Transactions

_SHARED_RECORD = Mode("S", "record")
_TABLE_LOCK_COVERED_BY = {"IS": ("IS", "IX", "S", "X"), "IX": ("IX", "X"), "S": ("S", "X"), "X": ("X",)}


class RecordLocks:
    """`table_locks` never wait, since a metadata lock always stands in front of them, but they add weight."""

    def __init__(self, transactions: Transactions) -> None:
        self.transactions = transactions
        self.queues: dict[Tree, list[Lock]] = {}
        self.owned: dict[Transaction, list[Lock]] = {}
        self.table_locks: dict[Transaction, dict[tuple[str, TableMode], int]] = {}
        self.requests: dict[Transaction, Request] = {}
        self.waits_begun = 0
        self.order_seen = False
        """Whether the order of a queue could have decided anything, since the search of interleavings last asked."""

    def lock_table(self, owner: Transaction, table: str, mode: TableMode, step: int) -> None:
        held = self.table_locks.setdefault(owner, {})
        if not any((table, stronger) in held for stronger in _TABLE_LOCK_COVERED_BY[mode]):
            held[table, mode] = step

    def weight(self, owner: Transaction) -> int:
        changes = sum(undo.tree.layout.is_clustered for undo in owner.undo)
        return changes + len(self.owned.get(owner, ())) + len(self.table_locks.get(owner, ()))

    def on(self, tree: Tree, key: Key) -> list[Lock]:
        found = [lock for lock in self.queues.get(tree, ()) if key in lock.keys]
        if len(found) > 1 and not found[1].waiting:  # Waiters stand in the order of their requests' numbers.
            self.order_seen = True
        return found

    def holds(self, owner: Transaction, tree: Tree, key: Key, mode: Mode) -> bool:
        for lock in self.queues.get(tree, ()):
            if lock.owner is owner and key in lock.keys and not lock.waiting and lock.mode.covers(mode):
                return True
        return False

    def conflicts(self, owner: Transaction, tree: Tree, key: Key, mode: Mode) -> list[Lock]:
        return [lock for lock in self.on(tree, key) if lock.owner is not owner and mode.waits_for(lock.mode, key)]

    def blockers(self, owner: Transaction, tree: Tree, key: Key, mode: Mode, conflicts: list[Lock]) -> list[Lock]:
        """An upgrade from S to X goes ahead of the X requests that were waiting for that S anyway."""
        if mode.strength == "X" and mode.extent != "insert" and self.holds(owner, tree, key, _SHARED_RECORD):
            return [lock for lock in conflicts if not (lock.waiting and lock.mode.strength == "X")]
        return conflicts

    def grant(self, owner: Transaction, tree: Tree, key: Key, mode: Mode, reason: Reason) -> None:
        mode, queue = mode.on(key), self.queues.setdefault(tree, [])
        behind_waiter = False
        for lock in queue:
            if lock.owner is owner and lock.mode == mode and not lock.waiting:
                lock.keys.setdefault(key, reason)
                if behind_waiter:
                    self._to_front(lock)
                return
            behind_waiter = behind_waiter or lock.waiting
        queue.insert(0, Lock(owner, tree, mode, {key: reason}))
        self.owned.setdefault(owner, []).append(queue[0])

    def enqueue(self, owner: Transaction, key: Key, mode: Mode, reason: Reason, behind: Lock) -> Request:
        lock = Lock(owner, behind.tree, mode, {key: reason}, waiting=True)
        self.queues[lock.tree].append(lock)
        self.owned.setdefault(owner, []).append(lock)
        self.requests[owner] = Request(lock, key, behind.owner, self.waits_begun, reason.step)
        self.waits_begun += 1
        return self.requests[owner]

    def cancel(self, request: Request, why: Literal["deadlock", "timeout", "cancelled"]) -> None:
        lock, request.state = request.lock, why
        del self.requests[lock.owner]
        self.owned[lock.owner].remove(lock)
        self._drop(lock)

    def make_explicit(self, tree: Tree, key: Key) -> None:
        """A write leaves no lock but its author's id on the record. Whoever comes next makes the lock for it."""
        author = tree.records[key].author
        owner = self.transactions.active.get(author.transaction)
        if owner is not None and not self.holds(owner, tree, key, IMPLICIT):
            self.grant(owner, tree, key, IMPLICIT, Reason(author.step, author.cause))

    def release(self, owner: Transaction, tree: Tree, key: Key, mode: Mode) -> None:
        for lock in self.on(tree, key):
            if lock.owner is owner and lock.mode == mode:
                del lock.keys[key]
                self._reconsider(owner, tree, key)
                return

    def release_all(self, owner: Transaction) -> None:
        self.table_locks.pop(owner, None)
        for lock in reversed(self.owned.pop(owner, [])):
            self._drop(lock)

    def record_inserted(self, tree: Tree, key: Key) -> None:
        """A new record splits a gap, and both halves stay locked."""
        following = tree.after(key)
        for lock in self.on(tree, following):
            if lock.mode.extent in ("gap", "next-key"):
                self._inherit(lock, following, key)

    def record_removed(self, tree: Tree, key: Key) -> None:
        """Its locks become gap locks on the next record, even those that were only waited for."""
        locks = self.on(tree, key)
        for lock in locks:
            if lock.mode.extent != "insert" and (lock.owner.locks_gaps or lock.owner.checking):
                self._inherit(lock, key, tree.after(key))
        for lock in locks:
            del lock.keys[key]
            if lock.waiting:
                lock.waiting = False
                self.requests.pop(lock.owner).state = "retry"

    def record_rewritten(self, tree: Tree, key: Key, row: Row) -> None:
        """If a field changes size, the locks are moved off the record and back, and each move of a waiting one leaves
        an empty structure behind. That changes nothing but the waiter's weight."""
        waiting = [lock for lock in self.on(tree, key) if lock.waiting] if self.requests else []
        if waiting and tree.layout.sizes(row) != tree.layout.sizes(tree.records[key].row):
            for lock in waiting * 2:
                self.queues[tree].append(empty := Lock(lock.owner, tree, lock.mode))
                self.owned[lock.owner].append(empty)

    def _inherit(self, lock: Lock, donor: Key, heir: Key) -> None:
        reason = Reason(lock.keys[donor].step, "inherited")
        self.grant(lock.owner, lock.tree, heir, Mode(lock.mode.strength, "gap"), reason)

    def _to_front(self, lock: Lock) -> None:
        self.queues[lock.tree].remove(lock)
        self.queues[lock.tree].insert(0, lock)

    def _drop(self, lock: Lock) -> None:
        queue = self.queues[lock.tree]
        queue.remove(lock)
        if not queue:
            del self.queues[lock.tree]
        for key in dict.fromkeys(request.key for request in self.requests.values() if request.key in lock.keys):
            self._reconsider(lock.owner, lock.tree, key)

    def _reconsider(self, leaver: Transaction, tree: Tree, key: Key) -> None:
        """Of the requests that waited for `leaver`, those that hold up the most other transactions go first."""
        queue = self.on(tree, key)
        requests = [self.requests[lock.owner] for lock in queue if lock.waiting]
        requests = [request for request in requests if request.blocker is leaver]
        if len(requests) > 1:
            weights = schedule_weights(self.requests, self.waits_begun)
            requests.sort(key=lambda request: -weights[request.lock.owner])
        granted = [lock for lock in reversed(queue) if not lock.waiting]
        for request in requests:
            wanted = request.lock
            others = (lock for lock in granted if lock.owner is not wanted.owner)
            if blocker := next((lock for lock in others if wanted.mode.waits_for(lock.mode, key)), None):
                request.blocker = blocker.owner
                continue
            request.state, wanted.waiting = "granted", False
            del self.requests[wanted.owner]
            self._to_front(wanted)
            granted.append(wanted)

    def in_the_way(self, request: Request) -> list[Lock]:
        """Every lock that a waiting request conflicts with, but for the requests that came after it."""
        wanted = request.lock
        conflicts = self.conflicts(wanted.owner, wanted.tree, request.key, wanted.mode)
        earlier = [lock for lock in conflicts if not lock.waiting or self.requests[lock.owner].number < request.number]
        return self.blockers(wanted.owner, wanted.tree, request.key, wanted.mode, earlier)

    def copy(self, transactions: Transactions, trees: Mapping[Tree, Tree]) -> "RecordLocks":
        twin, active = RecordLocks(transactions), transactions.active
        locks = {
            lock: replace(lock, owner=active[lock.owner.id], tree=trees[tree], keys=lock.keys.copy())
            for tree, queue in self.queues.items()
            for lock in queue
        }
        twin.queues = {trees[tree]: [locks[lock] for lock in queue] for tree, queue in self.queues.items()}
        twin.owned = {active[owner.id]: [locks[lock] for lock in held] for owner, held in self.owned.items()}
        twin.table_locks = {active[owner.id]: held.copy() for owner, held in self.table_locks.items()}
        return twin
