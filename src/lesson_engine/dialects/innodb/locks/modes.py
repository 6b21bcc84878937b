"""The kinds of record lock, and which must wait for which.

A lock always sits on one index record. It covers the record, the gap before it, or both:

    index      ... 10 ........ 20 ...
    record                     ##         X,REC_NOT_GAP
    gap               ########            X,GAP
    next-key          ###########         X
    insert                ^               X,GAP,INSERT_INTENTION

Gap locks exist only to stop inserts. So they never wait, not even X for X, and nothing waits for an insert intention.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from lesson_engine.dialects.innodb.storage.keys import SUPREMUM, Key
from lesson_engine.dialects.innodb.storage.records import Tree
from lesson_engine.dialects.innodb.storage.transactions import Transaction
from lesson_engine.model.events import Cause, Target
from lesson_engine.records import record

Strength = Literal["S", "X"]
TableMode = Literal["IS", "IX", "S", "X"]
Extent = Literal["record", "gap", "next-key", "insert"]

# --8<-- [start:conflicts]
WAITS_FOR: dict[Extent, tuple[Extent, ...]] = {
    "record": ("record", "next-key"),
    "next-key": ("record", "next-key"),
    "gap": (),
    "insert": ("gap", "next-key"),
}
"""What a request waits for, unless both are S."""
# --8<-- [end:conflicts]

COVERED_BY: dict[Extent, tuple[Extent, ...]] = {
    "record": ("record", "next-key"),
    "next-key": ("next-key",),
    "gap": ("gap", "next-key"),
    "insert": (),
}

_FLAGS: dict[Extent, str] = {"record": ",REC_NOT_GAP", "gap": ",GAP", "next-key": "", "insert": ",GAP,INSERT_INTENTION"}
_KINDS: dict[Extent, Literal["row", "gap", "next-key"]] = {
    "record": "row",
    "gap": "gap",
    "next-key": "next-key",
    "insert": "gap",
}


@record
class Mode:
    strength: Strength
    extent: Extent

    def on(self, key: Key) -> Mode:
        """The supremum is no record, so InnoDB keeps a lock on its gap as a plain next-key lock."""
        return Mode(self.strength, "next-key") if key == SUPREMUM and self.extent == "gap" else self

    def waits_for(self, other: Mode, key: Key) -> bool:
        if key == SUPREMUM and self.extent != "insert":
            return False
        return other.extent in WAITS_FOR[self.extent] and "X" in (self.strength, other.strength)

    def covers(self, wanted: Mode) -> bool:
        return self.extent in COVERED_BY[wanted.extent] and self.strength in ("X", wanted.strength)

    def name(self, key: Key) -> str:
        """As performance_schema.data_locks has it."""
        name = self.strength + _FLAGS[self.extent]
        return name.replace(",GAP", "") if key == SUPREMUM else name

    def target(self, tree: Tree, key: Key) -> Target:
        return tree.target(key, _KINDS[self.extent])


INSERT_INTENTION = Mode("X", "insert")
IMPLICIT = Mode("X", "record")


@record
class Reason:
    step: int
    cause: Cause


@dataclass(slots=True, eq=False)
class Lock:
    """One lock structure: a transaction's locks of one mode on one index. A wait always gets a structure of its own.

    Structures, not locked records, count toward the weight that decides a deadlock, and they last even when empty.
    """

    owner: Transaction
    tree: Tree
    mode: Mode
    keys: dict[Key, Reason] = field(default_factory=dict)
    waiting: bool = False


@dataclass(slots=True, eq=False)
class Request:
    """A wait. InnoDB remembers just one `blocker`, and looks at the request again only when that one lets go.

    `retry` means that the record left the index meanwhile.
    """

    lock: Lock
    key: Key
    blocker: Transaction
    number: int
    step: int
    state: Literal["waiting", "granted", "retry", "deadlock", "timeout", "cancelled"] = "waiting"
