"""Transactions and their undo."""

from __future__ import annotations

from dataclasses import dataclass, field

from lesson_engine.dialects.innodb.storage.keys import Key
from lesson_engine.dialects.innodb.storage.records import Record, Tree
from lesson_engine.dialects.innodb.storage.visibility import ReadView
from lesson_engine.sql.syntax.control import Isolation


@dataclass(frozen=True, slots=True)
class Undo:
    """What stood at `key` before a write."""

    tree: Tree
    key: Key
    before: Record | None


@dataclass(slots=True, eq=False)
class Transaction:
    """`started`: it has used a table. `checking`: this statement has locked for a unique key, so its locks are
    inherited as gap locks whatever the isolation level."""

    id: int
    session: str
    isolation: Isolation
    read_only: bool = False
    began_at: int = 0
    started: bool = False
    checking: bool = False
    read_view: ReadView | None = None
    undo: list[Undo] = field(default_factory=list)

    @property
    def locks_gaps(self) -> bool:
        return self.isolation in ("repeatable read", "serializable")

    def write(self, tree: Tree, key: Key, record: Record) -> None:
        self.undo.append(Undo(tree, key, tree.records.get(key)))
        tree.put(key, record)


class Transactions:
    """The active transactions, by id."""

    def __init__(self) -> None:
        self.active: dict[int, Transaction] = {}
        self.next_id = 1

    def begin(self, session: str, isolation: Isolation, read_only: bool, now: int) -> Transaction:
        transaction = self.active[self.next_id] = Transaction(self.next_id, session, isolation, read_only, now)
        self.next_id += 1
        return transaction

    def read_view(self, owner: Transaction | None, step: int) -> ReadView:
        others = frozenset(number for number, other in self.active.items() if other is not owner)
        return ReadView(self.next_id, others, step)

    def has_ended(self, transaction: int) -> bool:
        return transaction not in self.active

    def is_seen_by_all(self, transaction: int) -> bool:
        if transaction in self.active:
            return False
        return all(other.read_view is None or other.read_view.sees(transaction) for other in self.active.values())
