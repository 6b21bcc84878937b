"""An explanation, and what one may look up about the run."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass

from lesson_engine.dialects import DIALECTS
from lesson_engine.model.events import DeadlockFound, Event, Holder, LockRequest, Target, TransactionEnded
from lesson_engine.report import wording
from lesson_engine.report.inner import Insides
from lesson_engine.script.transcript import Ended, Transcript


@dataclass(frozen=True, slots=True)
class Explanation:
    """`lesson` is a key of `LESSONS`. A cycle has a premise for each of its edges."""

    conclusion: str
    lesson: str
    premises: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join((*self.premises, self.conclusion))


class Facts:
    def __init__(self, transcript: Transcript) -> None:
        self.database = DIALECTS[transcript.dialect]
        self.steps = {step.number: step for step in transcript.steps}
        self.insides = Insides(transcript)
        self._places = {id(event): place for place, event in enumerate(transcript.timeline)}
        self._obstructed: dict[int, list[LockRequest]] = defaultdict(list)
        self._closed: dict[int, DeadlockFound] = {}
        previous: Event | None = None
        for event in transcript.timeline:
            if isinstance(event, LockRequest) and event.holders:
                self._obstructed[event.step].append(event)
            if isinstance(event, DeadlockFound) and previous and any(e.step == previous.step for e in event.cycle):
                self._closed[id(previous)] = event
            previous = event if isinstance(event, LockRequest) and event.outcome == "waiting" else None

    def statement(self, session: str, number: int) -> str:
        if not session:
            return "The set-up"
        command = wording.command(self.steps[number].text) if number in self.steps else "statement"
        return f"{session}'s {command} in step {number}"

    def holder(self, holder: Holder, target: Target) -> str:
        """The statement that took the lock and, if stored code did that for it, the place there."""
        taker = self.insides.taker(holder, target)
        return self.statement(holder.session, holder.step) + (f" (inside {taker.place})" if taker else "")

    def writer(self, session: str, step: int, row: Target) -> str:
        """As `holder`, for the statement that changed a row."""
        taker = self.insides.writer(step, row)
        return self.statement(session, step) + (f" (inside {taker.place})" if taker else "")

    def asker(self, request: LockRequest) -> str:
        """The session and its place in stored code, which need not be said twice if a holder stood there too."""
        if (inner := self.insides.of(request)) is None:
            return request.session
        takers = [self.insides.taker(holder, request.target) for holder in request.holders]
        if takers and all(taker and taker.place == inner.place for taker in takers):
            return f"{request.session}, in the same {inner.began.caller.kind} and line,"
        return f"{request.session} (inside {inner.place})"

    def request(self, step: int, before: Event, target: Target | None = None) -> LockRequest | None:
        """The step's last request that had met an obstacle by then. It may wait again later, for somebody else."""
        requests = self._obstructed[step]
        end = bisect_left(requests, self._places[id(before)], key=lambda request: self._places[id(request)])
        return next((requests[at] for at in reversed(range(end)) if target in (None, requests[at].target)), None)

    def cycle_closed_by(self, request: LockRequest) -> DeadlockFound | None:
        return self._closed.get(id(request))

    def stays_in_transaction(self, step: int) -> bool:
        """Whether the step left its transaction open, with all its locks."""
        events = self.steps[step].events
        if any(isinstance(event, TransactionEnded) for event in events):
            return False
        return any(isinstance(event, Ended) and event.in_transaction for event in events)
