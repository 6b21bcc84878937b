"""Why a step waited, skipped a row or failed, in sentences that are computed from the server's events.

An explanation names the other session, the row by its key, both lock modes and the step that took the lock. It is plain
text, and knows the address of the lesson that teaches its subject.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lesson_engine.dialects import DIALECTS
from lesson_engine.model import events
from lesson_engine.model.events import Dependency, Holder, LockRequest, Target
from lesson_engine.report import wording
from lesson_engine.report.story import Row, StepRow, story
from lesson_engine.script.transcript import Transcript

LESSONS = {
    "Lock modes": "row-locks/#modes",
    "Wait policies": "row-locks/#wait-policies",
    "The second check": "row-locks/#recheck",
    "Deadlocks": "row-locks/#deadlocks",
    "A job claim": "row-locks/#job-claim",
    "Foreign keys": "row-locks/#foreign-keys",
    "Table locks": "row-locks/#table-locks",
    "How long a lock lasts": "row-locks/#how-long",
    "Serialization failures": "isolation-levels/#serialization-failure",
    "The pivot": "ssi/#pivot",
    "Safe snapshots": "ssi/#deferrable",
    "Unique keys": "phantoms/#unique",
    "Advisory locks": "phantoms/#advisory-locks",
    "Gap locks": "phantoms/#gap-locks",
}
_SUBQUERY = re.compile(r"\(\s*select\b", re.IGNORECASE)
_LOCKING_CLAUSE = re.compile(r"\bfor\s+(update|share|no|key)\b", re.IGNORECASE)
_LESSON_OF_TARGET = {
    "key": "Unique keys",
    "table": "Table locks",
    "transaction": "Table locks",
    "advisory": "Advisory locks",
    "snapshot": "Safe snapshots",
    "gap": "Gap locks",
    "next-key": "Gap locks",
}
_PURPOSE = {
    "foreign key": ", for the foreign key",
    "unique": ", to check for a duplicate key",
    "exclusion": ", for the exclusion constraint",
    "on conflict": ", to resolve a conflict of keys",
    "scan": ", just to read",
    "inherited": ", inherited from a neighbouring record",
}
_CONSEQUENCE = {"waiting": "so it waits", "skipped": "so it is skipped", "nowait-error": "so NOWAIT fails at once"}
_SAID_AT_MOST = 6


@dataclass(frozen=True, slots=True)
class Explanation:
    """`lesson` is a key of `LESSONS`. A cycle has a premise for each of its edges."""

    conclusion: str
    lesson: str
    premises: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join((*self.premises, self.conclusion))


def explain(transcript: Transcript, rows: Sequence[Row] | None = None) -> dict[int, list[Explanation]]:
    """Everything that there is to say about each step, by its number."""
    explainer = Explainer(transcript)
    found: dict[int, list[Explanation]] = {step.number: [] for step in transcript.steps}
    for row in story(transcript) if rows is None else rows:
        if isinstance(row, StepRow):
            found[row.step.number] += explainer.of(row)
    return found


class Explainer:
    def __init__(self, transcript: Transcript) -> None:
        self.database = DIALECTS[transcript.dialect]
        self.steps = {step.number: step for step in transcript.steps}

    def of(self, row: StepRow) -> list[Explanation]:
        """What happened in one row. A statement that met a great many obstacles has its first and last explained."""
        found = list(dict.fromkeys(self._explanations(row)))
        return found if len(found) <= _SAID_AT_MOST else [*found[: _SAID_AT_MOST - 1], found[-1]]

    def _explanations(self, row: StepRow) -> Iterator[Explanation]:
        if row.state == "for ever" and row.blockers:
            verb = "holds" if len(row.blockers) == 1 else "hold"
            text = f"The script is over, and {wording.listed(row.blockers)} still {verb} it up. No timeout applies."
            yield Explanation(text, "How long a lock lasts")
        if cause := row.cut_off:
            yield Explanation(self._cut_off(cause, row), "How long a lock lasts")
        in_cycle = {event.cycle[0].target for event in row.events if isinstance(event, events.DeadlockFound)}
        interrupted = any(isinstance(event, events.Interrupted) for event in row.events)
        alike: dict[object, list[LockRequest]] = {}
        for event in row.events:
            if isinstance(event, LockRequest) and event.outcome in _CONSEQUENCE and event.target not in in_cycle:
                alike.setdefault(_likeness(event), []).append(event)
        last_wait = next((event for event in reversed(row.events) if isinstance(event, LockRequest)), None)
        for event in row.events:
            if isinstance(event, LockRequest):
                if requests := alike.pop(_likeness(event), None):
                    yield self._conflict(requests, row.blockers if event is last_wait else ())
                elif event.outcome == "cancelled" and event.target.index and not interrupted:
                    text = f"The record for {wording.places([event.target])} is gone, so {row.session} looks again."
                    yield Explanation(text, "Gap locks")
            elif explanation := self._event(event, row):
                yield explanation

    def _event(self, event: events.Event, row: StepRow) -> Explanation | None:
        match event:
            case events.DeadlockFound():
                verdict = self._victim(event, by_timer=row.resumed and row.freed_by is None)
                return Explanation(verdict, "Deadlocks", tuple(map(self._edge, event.cycle)))
            case events.RowRechecked():
                return Explanation(self._recheck(event, row.step.text), "The second check")
            case events.UpdateConflict(session=session, target=target, snapshot_step=taken):
                return Explanation(
                    f"{self._statement(event.writer, event.writer_step)} changed {wording.places([target])}, and "
                    f"{event.writer} committed after {session} took its snapshot in step {taken}. At this level "
                    f"{session} may not move on to the newer version, so it must retry its whole transaction.",
                    "Serialization failures",
                )
            case events.PivotFound():
                return self._pivot(event)
            case events.QueueReordered(target=target, order=order):
                return Explanation(
                    f"The deadlock check found a cycle and undid it without aborting anyone, by putting the queue for "
                    f"{wording.places([target])} in the order {', '.join(order)}.",
                    "Deadlocks",
                )
            case events.Interrupted():
                return Explanation(self._interruption(event), "Wait policies")
            case events.SemiConsistentRead(session=session, target=target, holder=holder, matched=False):
                return Explanation(
                    f"{holder} has locked {wording.places([target])}, but its last committed version does not match, "
                    f"so {session} goes past without waiting.",
                    "Gap locks",
                )
            case events.UnorderedLocks(table=table):
                text = f"No ORDER BY fixes the order in which this locks rows of {table}. Another plan could change it."
                return Explanation(text, "Deadlocks")
            case events.UncertainLimit(table=table):
                return Explanation(
                    f"Another plan could run the subquery again for each row, and so claim more rows of {table} than "
                    "its LIMIT allows. A MATERIALIZED CTE runs only once.",
                    "A job claim",
                )
        return None

    def _statement(self, session: str, number: int) -> str:
        if not session:
            return "The set-up"
        command = wording.command(self.steps[number].text) if number in self.steps else "statement"
        return f"{session}'s {command} in step {number}"

    def _obstacle(self, holder: Holder, targets: Sequence[Target]) -> str:
        who, place = self._statement(holder.session, holder.step), wording.places(targets)
        lock = wording.lock_name(holder.mode, targets[0])
        if holder.queued:
            return f"{who} is ahead in the queue, asking for {lock} on {place}."
        if targets[0].kind == "key":
            return f"{who} wrote {place}, and has not committed."
        if holder.cause == "insert" and targets[0].kind in ("row", "next-key"):
            return f"{who} made {place}, and so holds {lock} on it."
        return f"{who} took {lock} on {place}{_PURPOSE.get(holder.cause, '')}."

    def _obstacles(self, holders: Sequence[Holder], targets: Sequence[Target]) -> list[str]:
        sentences = [self._obstacle(holder, targets) for holder in holders[:3]]
        if others := dict.fromkeys(holder.session for holder in holders[3:]):
            sentences.append(f"Also in the way: {wording.listed(others)}.")
        return sentences

    def _conflict(self, requests: Sequence[LockRequest], blockers: Sequence[str]) -> Explanation:
        """`blockers` are those whom the session came to rest behind, who may only be waiting for the same row."""
        request, targets = requests[0], [request.target for request in requests]
        session, kind = request.session, request.target.kind
        others = wording.listed(dict.fromkeys(holder.session for holder in request.holders)) or "the other transaction"
        if kind == "snapshot":
            sentences = [f"{session} is READ ONLY DEFERRABLE, so it waits for {others} to end, for a safe snapshot."]
        elif kind == "transaction":
            sentences = [f"{session} cannot finish while {request.target} is open, so it waits for that to end."]
        elif kind == "key":
            sentences = self._obstacles(request.holders, targets)
            sentences.append(f"Whether {session} may have that key depends on how {others} ends, so it waits.")
        else:
            sentences = self._obstacles(request.holders, targets)
            lock = wording.lock_name(request.mode, request.target)
            place = "" if sentences else f" on {wording.places(targets)}"
            consequence = _CONSEQUENCE[request.outcome]
            if request.outcome == "skipped":
                rows = "the row" if len(targets) == 1 else "those rows"
                consequence = "so it goes on without the lock" if kind == "advisory" else f"so it skips {rows}"
            purpose = f"{_PURPOSE[request.cause][2:].capitalize()}, " if request.cause in _PURPOSE else ""
            sentences.append(f"{purpose}{session} needs {lock}{place}, which conflicts, {consequence}.")
        named = {holder.session for holder in request.holders}
        if kind == "row" and (ahead := [blocker for blocker in blockers if blocker not in named]):
            sentences.append(f"It queues behind {wording.listed(ahead)}, who asked for the row first.")
        return Explanation(" ".join(sentences), _lesson(request))

    def _request(self, number: int, target: Target | None = None) -> LockRequest | None:
        """The step's last request that met an obstacle."""
        requests = reversed(self.steps[number].locks) if number in self.steps else ()
        return next((each for each in requests if each.holders and target in (None, each.target)), None)

    def _edge(self, edge: events.WaitEdge) -> str:
        place = wording.places([edge.target])
        request = self._request(edge.step, edge.target)
        holder = next((each for each in request.holders if each.session == edge.blocker), None) if request else None
        if edge.target.kind in ("key", "transaction", "snapshot"):
            by = f", written by {self._statement(holder.session, holder.step)}" if holder else ""
            return f"{edge.waiter} waits for {place}{by if edge.target.kind == 'key' else ''}."
        needs = f"{edge.waiter} needs {wording.lock_name(edge.mode, edge.target)} on {place}"
        if holder is None:
            return f"{needs}, behind {edge.blocker}."
        if (holder.mode, holder.cause in _PURPOSE, holder.queued) == (edge.mode, False, False):
            return f"{needs}, which {self._statement(holder.session, holder.step)} took first."
        verb = "asked first for" if holder.queued else "took"
        lock = wording.lock_name(holder.mode, edge.target) + _PURPOSE.get(holder.cause, "")
        return f"{needs}, where {self._statement(holder.session, holder.step)} {verb} {lock}."

    def _victim(self, found: events.DeadlockFound, *, by_timer: bool) -> str:
        victim = found.session
        if found.weights:
            weights = ", ".join(f"{session} {weight}" for session, weight in found.weights)
            return f"None can go on. InnoDB weighs their work ({weights}), and rolls back {victim}."
        if not self.database.picks_victim_by_timer:
            return f"None can go on, so {self.database.product} rolls back {victim}."
        if by_timer:
            return f"None can go on. {victim}'s deadlock check finds the cycle, so {victim} is aborted."
        return (
            f"{victim} closed the cycle, so it is aborted. "
            "At application speed the victim is usually the one that began to wait first."
        )

    def _recheck(self, event: events.RowRechecked, statement: str) -> str:
        writer, place = self._statement(event.writer, event.writer_step), wording.places([event.target])
        if event.verdict == "deleted":
            return f"{writer} deleted {place}, so {event.session} drops the row."
        verdict = "It still matches." if event.verdict == "kept" else "It no longer matches, and is dropped."
        if _SUBQUERY.search(statement) and not _LOCKING_CLAUSE.search(statement):
            verdict += " The subquery still answers from the snapshot, which does not show that change."
        return f"{writer} changed {place}, so {event.session} checks the new version again. {verdict}"

    def _dependency(self, edge: Dependency) -> str:
        whole = "all of " if edge.read.kind == "table" else ""
        return (
            f"{self._statement(edge.reader, edge.read_step)} read {whole}{wording.places([edge.read])} without seeing "
            f"what {self._statement(edge.writer, edge.write_step)} wrote to {wording.places([edge.written])}, "
            f"so {edge.reader} must come before {edge.writer}."
        )

    def _pivot(self, found: events.PivotFound) -> Explanation:
        pivot = found.incoming.writer
        closed = found.incoming.reader == found.outgoing.writer
        verdict = "No order of the two fits both" if closed else "A serial order may not exist"
        return Explanation(
            f"That makes {pivot} the pivot. {verdict}, so {found.session} is aborted and must retry.",
            "The pivot",
            (self._dependency(found.incoming), self._dependency(found.outgoing)),
        )

    def _cut_off(self, event: events.Interrupted, row: StepRow) -> str:
        cause = f"{wording.interruption(event).removesuffix('.')} while it sat idle after step {event.step}"
        effect = "which freed its locks" if event.session != row.session else "so this statement never ran"
        return f"{cause}. The server closed {event.session}'s connection, {effect}."

    def _interruption(self, event: events.Interrupted) -> str:
        request = self._request(event.step)
        gave_up = any(lock.outcome in ("timeout", "cancelled") for lock in self.steps[event.step].locks)
        if event.by is not None or request is None or not gave_up:
            return wording.interruption(event)
        others = wording.listed(dict.fromkeys(holder.session for holder in request.holders))
        return f"{event.session}'s {event.reason} ran out before {others} gave up {wording.places([request.target])}."


def _likeness(request: LockRequest) -> object:
    target = request.target
    return request.outcome, request.mode, request.holders, target.kind, target.table, target.index


def _lesson(request: LockRequest) -> str:
    if request.target.kind in _LESSON_OF_TARGET:
        return _LESSON_OF_TARGET[request.target.kind]
    if "foreign key" in (request.cause, *(holder.cause for holder in request.holders)):
        return "Foreign keys"
    return "Lock modes" if request.outcome == "waiting" else "Wait policies"
