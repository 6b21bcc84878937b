"""Finds the deadlocks in a text of any size, and groups those that are the same but for their values."""

import re
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from lesson_engine import limits
from lesson_engine.diagnose.reading import clients, innodb, pasted, postgres
from lesson_engine.diagnose.reading.deadlock import Deadlock, Waiter
from lesson_engine.diagnose.sql.tokens import shape
from lesson_engine.sql.errors import Refusal

NEWEST_READ = 2_000
"""Of more deadlocks than this, the older ones are counted and not read."""
_REPORT_CHARACTERS = 200_000
_BEFORE_CHARACTERS = 20_000

_POSTGRES_ERROR = re.compile(r"deadlock detected|40P01|DeadlockDetected")
_MYSQL_ERROR = re.compile(r"Deadlock found when trying to get lock|ER_LOCK_DEADLOCK|(?:ERROR|Error|Code:|\() ?1213\b")
_INNODB_PART = re.compile(r"TRANSACTION (?:0 )?[0-9A-F]+, ACTIVE")
_OTHER_TROUBLE = {
    "Lock wait timeout exceeded": "This is a lock wait timeout (1205), not a deadlock: one session waited too long for "
    "another that was not waiting for it.",
    "could not serialize access": "This is a serialization failure (40001), not a deadlock. Run the transaction again.",
    "INNODB MONITOR OUTPUT": "This status has no LATEST DETECTED DEADLOCK section, so InnoDB has met no deadlock since "
    "it started. A deadlock on metadata locks is never shown there.",
    "deadlock victim": "This looks like SQL Server's deadlock. The model has only PostgreSQL and MySQL.",
    "ORA-00060": "This is Oracle's deadlock. The model has only PostgreSQL and MySQL.",
}
NO_DEADLOCK = (
    "No deadlock was found in this text. Give PostgreSQL's log from the line with “deadlock detected”, the LATEST "
    "DETECTED DEADLOCK section of SHOW ENGINE INNODB STATUS, or the error that your application got."
)
TOO_LARGE = (
    f"The text is larger than the limit of {limits.LOG_BYTES // 1_000_000} MB. Cut it to the minutes that matter."
)


@dataclass(frozen=True, slots=True)
class Group:
    """The fullest, and among those the latest, of `count` deadlocks that differ only in their values."""

    deadlock: Deadlock
    count: int


@dataclass(frozen=True, slots=True)
class Found:
    """The groups with the most repeats come first."""

    groups: tuple[Group, ...]
    unread: int = 0


def find_deadlocks(text: str) -> Found:
    if len(text) > limits.LOG_BYTES:
        raise Refusal(TOO_LARGE)
    by_postgres, skipped = _read_each(text, _postgres_starts(text), postgres.read)
    by_innodb, more_skipped = _read_each(text, _innodb_starts(text), innodb.read)
    deadlocks = by_postgres + by_innodb or [_from_client(text)]
    alike: dict[Hashable, list[Deadlock]] = {}
    for deadlock in _without_copies(deadlocks):
        alike.setdefault(_likeness(deadlock), []).append(deadlock)
    groups = [Group(max(reversed(repeats), key=_fullness), len(repeats)) for repeats in alike.values()]
    groups.sort(key=lambda group: (not all(one.statement for one in group.deadlock.waiters), -group.count))
    return Found(tuple(groups), skipped + more_skipped)


def _postgres_starts(text: str) -> Iterator[int]:
    first, expected, end = "", "", 0
    for edge in postgres.EDGE.finditer(text):
        if edge[1] != expected or edge[1] == first or edge.start() - end > 1_000:
            first = edge[1]
            yield edge.start()
        expected, end = edge[4], edge.end()


def _innodb_starts(text: str) -> Iterator[int]:
    starts = [found.start() for found in innodb.FIRST.finditer(text)]
    if not starts and "WAITING FOR THIS LOCK" in text and "---TRANSACTION" not in text:
        starts = [found.start() for found in [_INNODB_PART.search(text)] if found]  # Its first heading was cut off.
    return iter(starts)


def _read_each(
    text: str, starts: Iterator[int], read: Callable[[str, str], Deadlock | None]
) -> tuple[list[Deadlock], int]:
    numbered = deque(enumerate(starts), NEWEST_READ)
    places = [_line_start(text, start) for _, start in numbered]
    deadlocks = []
    for previous, start, end in zip([0, *places], places, [*places[1:], len(text)], strict=False):
        before = pasted.plain(text[max(start - _BEFORE_CHARACTERS, previous) : start])
        if deadlock := read(before, pasted.plain(text[start : min(end, start + _REPORT_CHARACTERS)])):
            deadlocks.append(deadlock)
    return deadlocks, numbered[0][0] if numbered else 0


def _line_start(text: str, at: int) -> int:
    """Near enough: a log whose lines were joined has no other."""
    earliest = max(at - 1_000, 0)
    return max(text.rfind("\n", earliest, at) + 1, earliest)


def _from_client(text: str) -> Deadlock:
    if found := _MYSQL_ERROR.search(text):
        error = pasted.plain(pasted.around(text, found.start() - 2_000, found.end() + _BEFORE_CHARACTERS))
        return Deadlock("mysql", (Waiter("", clients.statement(error)),), 0)
    if found := _POSTGRES_ERROR.search(text):
        return postgres.read_error(pasted.plain(pasted.around(text, found.start(), found.end() + _BEFORE_CHARACTERS)))
    raise Refusal(next((advice for phrase, advice in _OTHER_TROUBLE.items() if phrase in text), NO_DEADLOCK))


def _without_copies(deadlocks: list[Deadlock]) -> list[Deadlock]:
    """A traceback repeats its error, and a paste may hold both the client's and the server's account of one."""
    fullest: dict[Hashable, Deadlock] = {}
    for deadlock in deadlocks:
        waits = tuple((one.id, one.transaction, one.wants) for one in deadlock.waiters)
        # Table and advisory locks name no transaction, so the same two processes can meet in the same way again.
        again = all(one.wants and one.wants.kind in ("relation", "advisory") for one in deadlock.waiters)
        key = (waits, deadlock.time if again else "")
        fullest[key] = max(fullest.get(key, deadlock), deadlock, key=_fullness)
    return list(fullest.values())


def _fullness(deadlock: Deadlock) -> int:
    return sum(bool(part) for one in deadlock.waiters for part in (one.statement, one.wants, one.context.relation))


def _likeness(deadlock: Deadlock) -> Hashable:
    def wait(waiter: Waiter) -> tuple[str, ...]:
        lock = (waiter.wants.kind, waiter.wants.mode, waiter.wants.index) if waiter.wants else ()
        return shape(waiter.statement, deadlock.dialect), *lock

    return deadlock.dialect, tuple(sorted(map(wait, deadlock.waiters)))
