"""What a report and a log say, and no more. Whatever they leave out is empty or None."""

from dataclasses import dataclass
from string import ascii_uppercase
from typing import Literal

from lesson_engine.script.transcript import Dialect


@dataclass(frozen=True, slots=True)
class Field:
    """One column of an InnoDB record. `stored` is None for NULL. InnoDB prints only the start of a long one."""

    stored: bytes | None
    whole: bool = True


@dataclass(frozen=True, slots=True)
class Record:
    fields: tuple[Field, ...]
    deleted: bool = False

    @property
    def supremum(self) -> bool:
        return self.fields == (Field(b"supremum"),)


@dataclass(frozen=True, slots=True)
class Lock:
    """`mode` is as pg_locks or data_locks spells it. `key` is an advisory lock's, or a row version's ctid."""

    kind: Literal["transaction", "tuple", "relation", "advisory", "record", "table", "other"]
    mode: str
    text: str
    table: str = ""
    index: str = ""
    key: str = ""
    records: tuple[Record, ...] = ()
    queued: bool = False


@dataclass(frozen=True, slots=True)
class Context:
    """PostgreSQL's CONTEXT: what the process was doing, to which relation, and inside which statement."""

    action: str = ""
    relation: str = ""
    ctid: str = ""
    inner: str = ""


@dataclass(frozen=True, slots=True)
class Waiter:
    """`id` is a pid or a MySQL thread id, and `changed` is InnoDB's count of undo log entries."""

    id: str
    statement: str = ""
    wants: Lock | None = None
    holds: tuple[Lock, ...] = ()
    context: Context = Context()
    transaction: str = ""
    changed: int | None = None


@dataclass(frozen=True, slots=True)
class Deadlock:
    """Each waiter waits for the next, and the last for the first. `victim` is a place in `waiters`."""

    dialect: Dialect
    waiters: tuple[Waiter, ...]
    victim: int | None = None
    time: str = ""

    @property
    def names(self) -> list[str]:
        return [session_name(place) for place in range(len(self.waiters))]

    def blocker(self, place: int) -> int:
        return (place + 1) % len(self.waiters)


@dataclass(frozen=True, slots=True)
class Logged:
    """A statement that a log shows `session` sending, with its parameters written in."""

    session: str
    sql: str
    failed: bool = False
    """Such an entry has no text. It stands where the session got its error."""


def session_name(place: int) -> str:
    return ascii_uppercase[place] if place < len(ascii_uppercase) else f"S{place + 1}"
