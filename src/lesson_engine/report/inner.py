"""The statements that ran inside a step, in its triggers and routines, and which of them did what."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from lesson_engine.model.events import (
    Event,
    Holder,
    InnerBegan,
    InnerEnded,
    LockRequest,
    RowWritten,
    Target,
    TransactionEnded,
)
from lesson_engine.report import wording
from lesson_engine.report.story import StepRow
from lesson_engine.script.transcript import Transcript

UNFOLDED_AT_MOST = 30


@dataclass(slots=True, eq=False)
class InnerStatement:
    """`depth` counts the inner statements around it. `events` are its own, without those of statements inside it."""

    began: InnerBegan
    outer: "InnerStatement | None"
    depth: int
    number: int
    ended: InnerEnded | None = None
    events: list[Event] = field(default_factory=list)

    @property
    def place(self) -> str:
        return wording.place_in(self.began.caller, self.began.line)

    @property
    def status(self) -> Literal["ended", "failed", "waiting"]:
        return "waiting" if self.ended is None else "failed" if self.ended.rows is None else "ended"


@dataclass(frozen=True, slots=True)
class Unfolded:
    """An inner statement as one row of the timeline shows it. It may go on from one row to another."""

    statement: InnerStatement
    outcome: str
    locks: list[tuple[str, str]]

    @property
    def is_stuck(self) -> bool:
        return any(outcome not in ("granted", "skipped") for outcome, _ in self.locks)


class Insides:
    def __init__(self, transcript: Transcript) -> None:
        self.by_step: dict[int, list[InnerStatement]] = defaultdict(list)
        self._owners: dict[int, InnerStatement] = {}
        self._steps = {step.number: step for step in transcript.steps}
        self._takers: dict[int, dict[tuple[Target, str], InnerStatement | None]] = {}
        innermost: dict[int, InnerStatement | None] = {}
        for event in transcript.timeline:
            current = innermost.get(event.step)
            if isinstance(event, InnerBegan):
                depth, number = current.depth + 1 if current else 0, len(self.by_step[event.step])
                current = innermost[event.step] = InnerStatement(event, current, depth, number)
                self.by_step[event.step].append(current)
            if current is not None:
                self._owners[id(event)] = current
                current.events.append(event)
                if isinstance(event, InnerEnded):
                    current.ended, innermost[event.step] = event, current.outer

    def of(self, event: Event) -> InnerStatement | None:
        return self._owners.get(id(event))

    def taker(self, holder: Holder, target: Target) -> InnerStatement | None:
        """The inner statement that took the holder's lock, if that is certain."""
        takers = self._takers_in(holder.step)
        if (target, holder.mode) in takers:
            return takers[target, holder.mode]
        if target.kind != "key" and holder.cause != "insert":
            return None
        # A new row is locked by being written. A key need not be the one that names the row.
        return self.writer(holder.step, target) or takers.get((Target("table", target.table), "written"))

    def writer(self, step: int, row: Target) -> InnerStatement | None:
        return self._takers_in(step).get((Target("row", row.table, row.key), "written"))

    def _takers_in(self, step: int) -> dict[tuple[Target, str], InnerStatement | None]:
        if step not in self._takers:
            self._takers[step] = self._first_takers(step) if step in self.by_step else {}
        return self._takers[step]

    def _first_takers(self, step: int) -> dict[tuple[Target, str], InnerStatement | None]:
        """A lock that may have been given back and taken again elsewhere has no one taker."""
        takers: dict[tuple[Target, str], InnerStatement | None] = {}
        taken_in: dict[tuple[Target, str], int] = {}
        undoings = 0
        for event in self._steps[step].events:
            undoings += isinstance(event, TransactionEnded)
            keys = []
            if isinstance(event, LockRequest) and event.outcome in ("granted", "waiting"):
                keys = [(event.target, event.mode)]
            elif isinstance(event, RowWritten):
                table, key_text = event.target.table, event.target.key
                keys = [(Target("row", table, key_text), "written"), (Target("table", table), "written")]
            for key in keys:
                first, inner = takers.setdefault(key, self.of(event)), self.of(event)
                is_elsewhere = (first and first.place) != (inner and inner.place)
                if is_elsewhere and (taken_in.get(key, undoings) != undoings or key[1] == "written"):
                    takers[key] = None
                taken_in.setdefault(key, undoings)
        return takers

    def unfold(self, row: StepRow) -> tuple[list[Unfolded], int]:
        """What ran in this row, and how many more were left out before the last."""
        own: dict[InnerStatement, list[Event]] = {}
        for event in row.events:
            if statement := self.of(event):
                own.setdefault(statement, []).append(event)
        shown = sorted(own, key=lambda one: one.number)
        omitted = max(len(shown) - UNFOLDED_AT_MOST, 0)
        shown[UNFOLDED_AT_MOST - 1 : UNFOLDED_AT_MOST - 1 + omitted] = []
        return [Unfolded(one, _outcome(own[one]), wording.lock_outcomes(own[one])) for one in shown], omitted


def _outcome(events: list[Event]) -> str:
    if not isinstance(last := events[-1], InnerEnded):
        return "not finished"
    return "fails" if last.rows is None else wording.counted(last.rows, "row")
