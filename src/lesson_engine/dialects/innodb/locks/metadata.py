"""Metadata locks: the server's own locks on table names, and on the names given to GET_LOCK.

A transaction keeps one on every table that it has used, so ALTER TABLE waits for it to end. A waiting EXCLUSIVE
outranks every later request, so from then on even plain SELECTs queue up. InnoDB's deadlock search does not see these
waits, and this one does not see InnoDB's.
"""

from dataclasses import dataclass, replace
from enum import Enum
from typing import Literal

from lesson_engine.model.events import Cause, Target


# fmt: off
# --8<-- [start:modes]
class MetadataMode(Enum):
    """Each line marks the modes that a request waits for: first those granted, then those only asked for."""

    SHARED_READ          = ". . . . . X X", ". . . . . X X"  # SELECT
    SHARED_WRITE         = ". . . X X X X", ". . . . X X X"  # INSERT, UPDATE, DELETE, FOR UPDATE
    SHARED_UPGRADABLE    = ". . X . X X X", ". . . . . . X"  # ALTER TABLE, throughout
    SHARED_READ_ONLY     = ". X . . . X X", ". X . . . X X"  # LOCK TABLES … READ
    SHARED_NO_WRITE      = ". X X . X X X", ". . . . . . X"  # ALTER TABLE, while it copies
    SHARED_NO_READ_WRITE = "X X X X X X X", ". . . . . . X"  # LOCK TABLES … WRITE
    EXCLUSIVE            = "X X X X X X X", ". . . . . . ."  # DROP, and the end of ALTER TABLE
    # --8<-- [end:modes]

    __hash__ = object.__hash__  # Enum's own is written in Python, and modes are hashed on every request.
# fmt: on


def _marked(line: str) -> set[MetadataMode]:
    return {mode for mode, mark in zip(MetadataMode, line.split(), strict=True) if mark == "X"}


SR, SW, SU, SRO, SNW, SNRW, X = MetadataMode
WAITS_FOR_GRANTED = {mode: _marked(mode.value[0]) for mode in MetadataMode}
WAITS_FOR_PENDING = {mode: _marked(mode.value[1]) for mode in MetadataMode}
Duration = Literal["TRANSACTION", "EXPLICIT"]


@dataclass(slots=True, eq=False)
class Ticket:
    session: str
    target: Target
    mode: MetadataMode
    duration: Duration
    step: int
    state: Literal["waiting", "granted", "deadlock", "timeout", "cancelled"] = "waiting"
    backs_off: bool = False
    """Its session has no locks from earlier statements. As a deadlock's victim it lets go and starts again, unseen."""

    @property
    def cause(self) -> Cause:
        return "explicit" if self.duration == "EXPLICIT" else "statement"

    @property
    def weight(self) -> int:
        """A deadlock's victim is the waiter for a statement's lock before one for a named lock, and DDL last."""
        return 1 if self.target.kind == "advisory" else 0 if self.mode in (SR, SW) else 2


class MetadataLocks:
    """`tickets` are in the order of request."""

    def __init__(self) -> None:
        self.tickets: list[Ticket] = []

    def held(self, session: str) -> list[Ticket]:
        return [ticket for ticket in self.tickets if ticket.session == session and ticket.state == "granted"]

    def waiting(self) -> list[Ticket]:
        return [ticket for ticket in self.tickets if ticket.state == "waiting"]

    def covering(self, session: str, target: Target, mode: MetadataMode) -> Ticket | None:
        held = (ticket for ticket in self.held(session) if ticket.target == target)
        return next((ticket for ticket in held if WAITS_FOR_GRANTED[mode] <= WAITS_FOR_GRANTED[ticket.mode]), None)

    def blockers(self, wanted: Ticket) -> list[Ticket]:
        granted, pending = WAITS_FOR_GRANTED[wanted.mode], WAITS_FOR_PENDING[wanted.mode]
        return [
            other
            for other in self.tickets
            if other.session != wanted.session
            and other.target == wanted.target
            and other.mode in (granted if other.state == "granted" else pending)
        ]

    def request(self, ticket: Ticket) -> None:
        if self.covering(ticket.session, ticket.target, ticket.mode) or not self.blockers(ticket):
            ticket.state = "granted"
        self.tickets.append(ticket)

    def release(self, tickets: list[Ticket]) -> None:
        for ticket in reversed(tickets):
            self.tickets.remove(ticket)
            for waiter in self.waiting():
                if waiter.target == ticket.target and not self.blockers(waiter):
                    waiter.state = "granted"

    def cancel(self, ticket: Ticket, why: Literal["deadlock", "timeout", "cancelled"]) -> None:
        ticket.state = why
        self.release([ticket])

    def find_cycle(self, start: Ticket) -> list[Ticket]:
        waits = {ticket.session: ticket for ticket in self.waiting()}
        seen = {start.session}

        def search(path: list[Ticket]) -> list[Ticket]:
            ahead = [ticket.session for ticket in self.blockers(path[-1])]
            if start.session in ahead:
                return path
            for session in ahead:
                if session in waits and session not in seen:
                    seen.add(session)
                    if cycle := search([*path, waits[session]]):
                        return cycle
            return []

        return search([start])

    def copy(self) -> "MetadataLocks":
        twin = MetadataLocks()
        twin.tickets = [replace(ticket) for ticket in self.tickets]
        return twin
