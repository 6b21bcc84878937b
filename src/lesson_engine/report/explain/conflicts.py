"""Why a request waited, was skipped or gave up: who is in its way, with which lock, since which step."""

from collections.abc import Sequence

from lesson_engine.model.events import Holder, Interrupted, KeyTaken, LockRequest, Target
from lesson_engine.report import wording
from lesson_engine.report.explain.facts import Explanation, Facts

_LESSON_OF_TARGET = {
    "key": "Unique keys",
    "table": "Table locks",
    "transaction": "Table locks",
    "advisory": "Advisory locks",
    "snapshot": "Safe snapshots",
    "gap": "Gap locks",
    "next-key": "Gap locks",
}
PURPOSE = {
    "foreign key": ", for the foreign key",
    "unique": ", to check for a duplicate key",
    "exclusion": ", for the exclusion constraint",
    "on conflict": ", to resolve a conflict of keys",
    "before trigger": ", for a BEFORE trigger",
    "scan": ", just to read",
    "inherited": ", inherited from a neighbouring record",
}
CONSEQUENCE = {"waiting": "so it waits", "skipped": "so it is skipped", "nowait-error": "so NOWAIT fails at once"}


def conflict(facts: Facts, requests: Sequence[LockRequest], blockers: Sequence[str]) -> Explanation:
    """`blockers` are those whom the session came to rest behind, who may only be waiting for the same row."""
    request, targets = requests[0], [request.target for request in requests]
    session, others = request.session, _names(request.holders) or "the other transaction"
    match request.target.kind:
        case "snapshot":
            sentences = [f"{session} is READ ONLY DEFERRABLE, so it waits for {others} to end, for a safe snapshot."]
        case "transaction":
            sentences = [_outlasted(facts, holder) for holder in request.holders]
            sentences.append(f"{session} cannot finish while {request.target} is open, so it waits for that to end.")
        case "key" if request.cause == "exclusion":
            writers = (facts.statement(holder.session, holder.step) for holder in request.holders)
            sentences = [f"{who} wrote a row that conflicts with {wording.places(targets)}." for who in writers]
            sentences.append(f"Whether {session} may have its row depends on how {others} ends, so it waits.")
        case "key":
            sentences = _obstacles(facts, request.holders, targets)
            sentences.append(
                f"Whether {facts.asker(request)} may have that key depends on how {others} ends, so it waits."
            )
        case _:
            sentences = [*_obstacles(facts, request.holders, targets), _need(facts, request, targets)]
    named = {holder.session for holder in request.holders}
    if request.target.kind == "row" and (ahead := [blocker for blocker in blockers if blocker not in named]):
        sentences.append(f"It queues behind {wording.listed(ahead)}, who asked for the row first.")
    deadlock = facts.cycle_closed_by(request)
    if deadlock and deadlock.session != session:
        sentences.append(f"That closes a cycle, and the server picks {deadlock.session} as the victim.")
    return Explanation(" ".join(sentences), _lesson(request))


def _need(facts: Facts, request: LockRequest, targets: Sequence[Target]) -> str:
    lock = wording.lock_name(request.mode, request.target)
    place = "" if request.holders else f" on {wording.places(targets)}"
    consequence = CONSEQUENCE[request.outcome]
    if request.outcome == "skipped":
        rows = "the row" if len(targets) == 1 else "those rows"
        consequence = f"so it skips {rows}"
        if request.target.kind in ("advisory", "table"):
            consequence = "so it goes on without the lock"
    purpose = f"{PURPOSE[request.cause][2:].capitalize()}, " if request.cause in PURPOSE else ""
    return f"{purpose}{facts.asker(request)} needs {lock}{place}, which conflicts, {consequence}."


def _outlasted(facts: Facts, holder: Holder) -> str:
    """Why a CONCURRENTLY command has to see this transaction out."""
    who = facts.statement(holder.session, holder.step)
    if holder.mode == "snapshot":
        return f"{who} took a snapshot that is still in use, and may see rows that the new index lacks."
    return f"{who} took {holder.mode} on the table, and may still go by its old definition."


def _obstacle(facts: Facts, holder: Holder, targets: Sequence[Target]) -> str:
    who, place = facts.holder(holder, targets[0]), wording.places(targets)
    lock = wording.lock_name(holder.mode, targets[0])
    if holder.queued:
        return f"{who} is ahead in the queue, asking for {lock} on {place}."
    if targets[0].kind == "key":
        return f"{who} wrote {place}, and has not committed."
    if holder.cause == "insert" and targets[0].kind in ("row", "next-key"):
        return f"{who} made {place}, and so holds {lock} on it."
    return f"{who} took {lock} on {place}{PURPOSE.get(holder.cause, '')}."


def _obstacles(facts: Facts, holders: Sequence[Holder], targets: Sequence[Target]) -> list[str]:
    sentences = [_obstacle(facts, holder, targets) for holder in holders[:3]]
    if others := dict.fromkeys(holder.session for holder in holders[3:]):
        sentences.append(f"Also in the way: {wording.listed(others)}.")
    return sentences


def key_taken(facts: Facts, taken: KeyTaken) -> Explanation:
    who, place = facts.statement(taken.writer, taken.writer_step), wording.places([taken.target])
    if taken.writer == taken.session:
        return Explanation(f"{who} wrote a row that conflicts with {place}.", "Unique keys")
    return Explanation(
        f"{who} wrote a row that conflicts with {place}, and committed. The constraint counts that row whether or not "
        f"{taken.session}'s snapshot shows it.",
        "Unique keys",
    )


def interruption(facts: Facts, event: Interrupted) -> Explanation:
    request = facts.request(event.step, before=event)
    gave_up = any(lock.outcome in ("timeout", "cancelled") for lock in facts.steps[event.step].locks)
    if event.by is not None or request is None or not gave_up:
        return Explanation(wording.interruption(event), "Wait policies")
    return Explanation(_ran_out(request, event.reason), "Wait policies")


def timeout(facts: Facts, request: LockRequest) -> Explanation:
    """A wait that had a limit of its own, as each of MySQL's has."""
    text = _ran_out(request, "time to wait")
    if facts.steps[request.step].error and facts.stays_in_transaction(request.step):
        text += (
            f" Only this statement is undone. {request.session}'s transaction stays open and keeps its locks, even "
            "those that this statement took on existing rows."
        )
    return Explanation(text, "Wait policies")


def _ran_out(request: LockRequest, timer: str) -> str:
    others = _names(request.holders) or "the other transaction"
    return f"{request.session}'s {timer} ran out before {others} gave up {wording.places([request.target])}."


def _names(holders: Sequence[Holder]) -> str:
    return wording.listed(dict.fromkeys(holder.session for holder in holders))


def _lesson(request: LockRequest) -> str:
    if request.target.kind in _LESSON_OF_TARGET:
        return _LESSON_OF_TARGET[request.target.kind]
    if "foreign key" in (request.cause, *(holder.cause for holder in request.holders)):
        return "Foreign keys"
    return "Lock modes" if request.outcome == "waiting" else "Wait policies"
