"""A script in the making, which remembers where each of its steps came from."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from lesson_engine.diagnose.schema.catalogs import schema_text
from lesson_engine.diagnose.sql.tokens import verb
from lesson_engine.model.events import DeadlockFound, Holder, LockRequest, WaitEdge
from lesson_engine.script.runner import run_script
from lesson_engine.script.transcript import Dialect, Sent, Transcript

Origin = Literal["report", "log", "guess", "frame", "aid", "fix", "script"]
"""A `frame` is a BEGIN or COMMIT that no input showed. An `aid` only pins a plan or holds a row for a moment."""

BEGINNINGS = ("begin", "start")
ENDINGS = ("commit", "end", "rollback", "abort")
REMARKS = {
    "report": "waiting in the report",
    "guess": "a guess",
    "aid": "only here to force this order",
    "fix": "the fix",
}
_NEEDS_NO_SEMICOLON = re.compile(r"\A\\|\\g\w*[ \w]*\Z")


@dataclass(frozen=True, slots=True)
class Line:
    """A step, or a backslash command. `guess` names the kind of guess, and `at` is a place in the log."""

    session: str
    sql: str
    origin: Origin
    guess: str = ""
    at: int = -1
    waits: bool = False

    @property
    def is_step(self) -> bool:
        return not self.sql.startswith("\\")

    @property
    def remark(self) -> str:
        if self.origin in REMARKS and self.is_step and (self.waits or self.origin != "report"):
            return REMARKS[self.origin]
        return REMARKS["report"] * self.waits


@dataclass(frozen=True, slots=True)
class Plan:
    dialect: Dialect
    schema: tuple[str, ...]
    rows: tuple[str, ...]
    lines: tuple[Line, ...]
    beneath: str = ""
    """A schema that is loaded first, and is no part of the script."""

    @property
    def steps(self) -> list[Line]:
        return [line for line in self.lines if line.is_step]

    @property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(line.session for line in self.lines))

    @property
    def definitions(self) -> str:
        return self.beneath + schema_text(self.schema)

    @property
    def body(self) -> str:
        """The script less its schema, which the engine loads once for any number of runs."""
        rows = "".join(f"{terminated(sql)}\n" for sql in self.rows)
        lines = "".join(
            f"{line.session}: {terminated(line.sql)}{line.remark and '  -- '}{line.remark}\n" for line in self.lines
        )
        return f"{rows}\n{lines}".lstrip()

    @property
    def text(self) -> str:
        return f"{schema_text(self.schema)}\n{self.body}".lstrip()

    def of(self, session: str) -> list[Line]:
        return [line for line in self.lines if line.session == session]

    def as_sent(self) -> "Plan":
        """With each step where it is really sent, so that none is typed for a session that still waits."""
        if self.steps != list(self.lines):
            return self
        turns = {event.step: at for at, event in enumerate(self.run().timeline) if isinstance(event, Sent)}
        numbered = sorted(enumerate(self.lines, 1), key=lambda pair: (pair[0] not in turns, turns.get(pair[0], 0)))
        return replace(self, lines=tuple(line for _, line in numbered))

    def run(self) -> Transcript:
        return run_script(self.body, self.dialect, schema=self.definitions)


def terminated(sql: str) -> str:
    return sql if _NEEDS_NO_SEMICOLON.search(sql) else f"{sql};"


def ends_transaction(sql: str, dialect: Dialect) -> bool:
    return verb(sql, dialect) in ENDINGS and not re.search(r"(?i)\bto\b", sql)


def is_framing(sql: str, dialect: Dialect) -> bool:
    """Whether it begins, ends or configures a transaction, and so does none of its work."""
    return verb(sql, dialect) in (*BEGINNINGS, "set") or ends_transaction(sql, dialect)


@dataclass(frozen=True, slots=True)
class Wait:
    """One edge of a run's cycle, with the request that waited and the blocker's locks that were in its way."""

    edge: WaitEdge
    request: LockRequest
    holders: tuple[Holder, ...]


def cycle_of(transcript: Transcript) -> list[Wait]:
    """The run's first deadlock, starting with its victim."""
    requests: dict[int, LockRequest] = {}
    for event in transcript.timeline:
        if isinstance(event, LockRequest) and event.outcome in ("waiting", "deadlock") and event.holders:
            requests[event.step] = event
        elif isinstance(event, DeadlockFound):
            later = {one.step: one for one in transcript.steps[event.step - 1].locks if one.outcome == "deadlock"}
            pairs = [(edge, requests.get(edge.step) or later.get(edge.step)) for edge in event.cycle]
            return [
                Wait(edge, request, tuple(holder for holder in request.holders if holder.session == edge.blocker))
                for edge, request in pairs
                if request
            ]
    return []
