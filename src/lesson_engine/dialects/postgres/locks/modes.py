"""The lock modes, and which pairs conflict.

There are two families. A `LockMode` is for whatever the lock manager keeps: tables above all, but also transaction ids
and advisory keys. A `RowMode` is for the mark on a row. Their names are alike, and no mode of one family ever meets a
mode of the other.
"""

from enum import Enum
from typing import Self


class _Mode(Enum):
    """A member is one line of its family's conflict table, weakest first. An X marks a conflict with that column."""

    conflicts: frozenset[Self]

    def __init__(self, sql: str, marks: str) -> None:
        self.sql, self._marks, self._strength = sql, marks.split(), len(type(self).__members__)

    __hash__ = object.__hash__  # Enum's own is written in Python, and modes are hashed on every request.

    def __lt__(self, other: Self) -> bool:
        return self._strength < other._strength

    def __le__(self, other: Self) -> bool:
        return self._strength <= other._strength

    @classmethod
    def named(cls, sql: str) -> Self:
        return cls[sql.replace(" ", "_")]

    @classmethod
    def _read_table(cls) -> None:
        for mode in cls:
            mode.conflicts = frozenset(other for other, mark in zip(cls, mode._marks, strict=True) if mark == "X")


# fmt: off
class LockMode(_Mode):
    ACCESS_SHARE           = "ACCESS SHARE",           ". . . . . . . X"
    ROW_SHARE              = "ROW SHARE",              ". . . . . . X X"
    ROW_EXCLUSIVE          = "ROW EXCLUSIVE",          ". . . . X X X X"
    SHARE_UPDATE_EXCLUSIVE = "SHARE UPDATE EXCLUSIVE", ". . . X X X X X"
    SHARE                  = "SHARE",                  ". . X X . X X X"
    SHARE_ROW_EXCLUSIVE    = "SHARE ROW EXCLUSIVE",    ". . X X X X X X"
    EXCLUSIVE              = "EXCLUSIVE",              ". X X X X X X X"
    ACCESS_EXCLUSIVE       = "ACCESS EXCLUSIVE",       "X X X X X X X X"


# --8<-- [start:row-modes]
class RowMode(_Mode):
    FOR_KEY_SHARE     = "FOR KEY SHARE",     ". . . X"
    FOR_SHARE         = "FOR SHARE",         ". . X X"
    FOR_NO_KEY_UPDATE = "FOR NO KEY UPDATE", ". X X X"
    FOR_UPDATE        = "FOR UPDATE",        "X X X X"
# --8<-- [end:row-modes]
# fmt: on


LockMode._read_table()
RowMode._read_table()

ACCESS_SHARE, ROW_SHARE, ROW_EXCLUSIVE, SHARE_UPDATE_EXCLUSIVE = tuple(LockMode)[:4]
SHARE, SHARE_ROW_EXCLUSIVE, EXCLUSIVE, ACCESS_EXCLUSIVE = tuple(LockMode)[4:]
FOR_KEY_SHARE, FOR_SHARE, FOR_NO_KEY_UPDATE, FOR_UPDATE = RowMode

TUPLE_LOCK_MODES = {
    FOR_KEY_SHARE: ACCESS_SHARE,
    FOR_SHARE: ROW_SHARE,
    FOR_NO_KEY_UPDATE: EXCLUSIVE,
    FOR_UPDATE: ACCESS_EXCLUSIVE,
}
"""For each row mode, the lock manager's mode with the same conflicts. Waiters for one row queue with it."""


def pg_locks_name(mode: LockMode) -> str:
    return mode.sql.title().replace(" ", "") + "Lock"
