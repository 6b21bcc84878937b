"""The lock modes and which pairs conflict. A mode is its row's number, and an X marks a conflict."""


def _conflicts(table: dict[str, str]) -> tuple[frozenset[int], ...]:
    return tuple(frozenset(at for at, mark in enumerate(row.split()) if mark == "X") for row in table.values())


# fmt: off
_TABLE = {
    "ACCESS SHARE":           ". . . . . . . X",
    "ROW SHARE":              ". . . . . . X X",
    "ROW EXCLUSIVE":          ". . . . X X X X",
    "SHARE UPDATE EXCLUSIVE": ". . . X X X X X",
    "SHARE":                  ". . X X . X X X",
    "SHARE ROW EXCLUSIVE":    ". . X X X X X X",
    "EXCLUSIVE":              ". X X X X X X X",
    "ACCESS EXCLUSIVE":       "X X X X X X X X",
}
_ROW = {
    "FOR KEY SHARE":          ". . . X",
    "FOR SHARE":              ". . X X",
    "FOR NO KEY UPDATE":      ". X X X",
    "FOR UPDATE":             "X X X X",
}
# fmt: on

MODES, CONFLICTS = tuple(_TABLE), _conflicts(_TABLE)
ACCESS_SHARE, ROW_SHARE, ROW_EXCLUSIVE, SHARE_UPDATE_EXCLUSIVE = range(4)
SHARE, SHARE_ROW_EXCLUSIVE, EXCLUSIVE, ACCESS_EXCLUSIVE = range(4, 8)

ROW_MODES, ROW_CONFLICTS = tuple(_ROW), _conflicts(_ROW)
FOR_KEY_SHARE, FOR_SHARE, FOR_NO_KEY_UPDATE, FOR_UPDATE = range(4)

TUPLE_LOCK_MODES = (ACCESS_SHARE, ROW_SHARE, EXCLUSIVE, ACCESS_EXCLUSIVE)
"""For each row mode, the lock manager's mode with the same conflicts. Waiters for one row queue with it."""


def pg_locks_name(mode: int) -> str:
    return MODES[mode].title().replace(" ", "") + "Lock"
