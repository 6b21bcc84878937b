"""What a review has to know of each database: whom each table lock keeps out, and how a wait for one is limited."""

import re
from dataclasses import dataclass
from enum import IntEnum

from lesson_engine.script.transcript import Dialect

LONGEST_TIMEOUT = 60
"""Seconds. A longer one stalls a table for so long that it is as good as none."""
_SECONDS = {"ms": 0.001, "s": 1, "": 1, "min": 60, "h": 3600, "d": 86_400}


class Stall(IntEnum):
    NOTHING = 0
    WRITES = 1
    READS_AND_WRITES = 2

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


_POSTGRES_MODES = {
    "ACCESS SHARE": Stall.NOTHING,
    "ROW SHARE": Stall.NOTHING,
    "ROW EXCLUSIVE": Stall.NOTHING,
    "SHARE UPDATE EXCLUSIVE": Stall.NOTHING,
    "SHARE": Stall.WRITES,
    "SHARE ROW EXCLUSIVE": Stall.WRITES,
    "EXCLUSIVE": Stall.WRITES,
    "ACCESS EXCLUSIVE": Stall.READS_AND_WRITES,
}
"""Weakest first."""
_MYSQL_MODES = {
    "SHARED_READ_ONLY": Stall.WRITES,
    "SHARED_NO_WRITE": Stall.WRITES,
    "SHARED_NO_READ_WRITE": Stall.READS_AND_WRITES,
    "EXCLUSIVE": Stall.READS_AND_WRITES,
}
_EXCEPTIONS = {
    # It also locks an index outright, and the planner opens every index of a table.
    ("REINDEX", "SHARE"): Stall.READS_AND_WRITES,
    # CONCURRENTLY lets readers in, and nothing else writes to a materialized view.
    ("REFRESH", "EXCLUSIVE"): Stall.NOTHING,
}


def strongest(mode: str, other: str) -> str:
    return max(mode, other, key=list(_POSTGRES_MODES).index)


@dataclass(frozen=True, slots=True)
class Rulebook:
    stalls: dict[str, Stall]
    timeout: str
    show_timeout: str
    set_timeout: str
    has_algorithms: bool

    def stall(self, mode: str, command: str) -> Stall:
        return _EXCEPTIONS.get((command, mode), self.stalls.get(mode, Stall.NOTHING))

    def is_short(self, shown: str) -> bool:
        parts = re.fullmatch(r"(\d+)(ms|s|min|h|d|)", shown)
        return parts is not None and 0 < int(parts[1]) * _SECONDS[parts[2]] <= LONGEST_TIMEOUT


RULEBOOKS: dict[Dialect, Rulebook] = {
    "postgres": Rulebook(_POSTGRES_MODES, "lock_timeout", "SHOW lock_timeout", "SET lock_timeout = '2s'", False),
    "mysql": Rulebook(
        _MYSQL_MODES, "lock_wait_timeout", "SELECT @@lock_wait_timeout", "SET lock_wait_timeout = 2", True
    ),
}
