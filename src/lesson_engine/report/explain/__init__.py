"""Why a step waited, skipped a row or failed, in sentences that are computed from the server's events.

An explanation names the other session, the row by its key, both lock modes and the step that took the lock. It is plain
text, and knows the address of the lesson that teaches its subject.
"""

from collections.abc import Iterator, Sequence

from lesson_engine.model import events
from lesson_engine.model.events import LockRequest
from lesson_engine.report import wording
from lesson_engine.report.explain import conflicts, cycles, versions
from lesson_engine.report.explain.facts import Explanation, Facts
from lesson_engine.report.explain.lessons import LESSONS
from lesson_engine.report.story import Row, StepRow, story
from lesson_engine.script.transcript import Transcript

__all__ = ["LESSONS", "Explainer", "Explanation", "explain"]

_SAID_AT_MOST = 6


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
        self.facts = Facts(transcript)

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
            yield Explanation(_cut_off(cause, row), "How long a lock lasts")
        in_cycle = {event.cycle[0].target for event in row.events if isinstance(event, events.DeadlockFound)}
        interrupted = any(isinstance(event, events.Interrupted) for event in row.events)
        alike: dict[object, list[LockRequest]] = {}
        for event in row.events:
            if (
                isinstance(event, LockRequest)
                and event.outcome in conflicts.CONSEQUENCE
                and event.target not in in_cycle
            ):
                alike.setdefault(_likeness(event), []).append(event)
        last_wait = next((event for event in reversed(row.events) if isinstance(event, LockRequest)), None)
        for event in row.events:
            if isinstance(event, LockRequest):
                if requests := alike.pop(_likeness(event), None):
                    yield conflicts.conflict(self.facts, requests, row.blockers if event is last_wait else ())
                elif event.outcome == "timeout" and not interrupted:
                    yield conflicts.timeout(self.facts, event)
                elif event.outcome == "cancelled" and event.target.index and not interrupted:
                    text = f"The record for {wording.places([event.target])} is gone, so {row.session} looks again."
                    yield Explanation(text, "Gap locks")
            elif explanation := self._event(event, row):
                yield explanation

    def _event(self, event: events.Event, row: StepRow) -> Explanation | None:
        match event:
            case events.DeadlockFound():
                return cycles.deadlock(self.facts, event, by_timer=row.resumed and row.freed_by is None)
            case events.PivotFound():
                return cycles.pivot(self.facts, event)
            case events.RowRechecked():
                return versions.second_check(self.facts, event)
            case events.RowMoved():
                return versions.row_moved(self.facts, event)
            case events.UpdateConflict():
                return versions.update_conflict(self.facts, event)
            case events.KeyTaken() if row.step.error and row.step.error.code == event.code:
                return conflicts.key_taken(self.facts, event)
            case events.TransactionEnded(savepoint=""):
                text = "The error undoes a block that has an EXCEPTION clause, and frees the locks taken inside it."
                return Explanation(text, "How long a lock lasts")
            case events.TransactionPrepared(session=session):
                return Explanation(
                    f"The transaction is no longer {session}'s. It keeps all its locks, with no time limit, until some "
                    "session sends COMMIT PREPARED or ROLLBACK PREPARED.",
                    "How long a lock lasts",
                )
            case events.Notified(session=session, sender=sender, channel=channel, payload=payload):
                said = f', with the payload "{payload}"' if payload else ""
                return Explanation(f"{session} receives {sender}'s notification on {channel}{said}.", "A job claim")
            case events.Interrupted():
                return conflicts.interruption(self.facts, event)
            case events.QueueReordered(target=target, order=order):
                return Explanation(
                    f"The deadlock check found a cycle and undid it without aborting anyone, by putting the queue for "
                    f"{wording.places([target])} in the order {', '.join(order)}.",
                    "Deadlocks",
                )
            case events.SemiConsistentRead(session=session, target=target, holder=holder, matched=False):
                return Explanation(
                    f"{holder} has locked {wording.places([target])}, but its last committed version does not match, "
                    f"so {session} goes past without waiting.",
                    "Gap locks",
                )
            case events.UnorderedLocks(table=table):
                text = f"No ORDER BY fixes the order in which this locks rows of {table}. Another plan could change it."
                return Explanation(text, "Deadlocks")
            case events.CloseChoice(chosen=chosen, other=""):
                return Explanation(
                    f"No key pins the plan of this join, so {chosen} is only the model's estimate. A real server "
                    "may join these tables in another way, and lock other records. Check with lesson-engine verify.",
                    "Gap locks",
                )
            case events.CloseChoice(table=table, chosen=chosen, other=other):
                return Explanation(
                    f"The optimizer's choice for {table} is close: {chosen}, as here, or {other}. A real server goes "
                    "by estimates and may take the other, which locks other records.",
                    "Gap locks",
                )
            case events.PolicyIgnored(clause=clause):
                return Explanation(
                    f"MySQL ignores {clause} inside a function or a trigger, so this waits for a locked row like any "
                    "other statement. A procedure that the client calls obeys it.",
                    "A job claim",
                )
            case events.UncertainLimit(table=table):
                return Explanation(
                    f"Another plan could run the subquery again for each row, and so claim more rows of {table} than "
                    "its LIMIT allows. A MATERIALIZED CTE runs only once.",
                    "A job claim",
                )
        return None


def _cut_off(event: events.Interrupted, row: StepRow) -> str:
    cause = f"{wording.interruption(event).removesuffix('.')} while it sat idle after step {event.step}"
    effect = "which freed its locks" if event.session != row.session else "so this statement never ran"
    return f"{cause}. The server closed {event.session}'s connection, {effect}."


def _likeness(request: LockRequest) -> object:
    target = request.target
    return request.outcome, request.mode, request.holders, target.kind, target.table, target.index
