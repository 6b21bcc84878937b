"""Why a step was aborted: a cycle of waits, or the pivot of two read/write dependencies."""

from lesson_engine.model.events import DeadlockFound, Dependency, PivotFound, WaitEdge
from lesson_engine.report import wording
from lesson_engine.report.explain.conflicts import PURPOSE
from lesson_engine.report.explain.facts import Explanation, Facts


def deadlock(facts: Facts, found: DeadlockFound, *, by_timer: bool) -> Explanation:
    edges = tuple(_edge(facts, edge, found) for edge in found.cycle)
    return Explanation(_victim(facts, found, by_timer=by_timer), "Deadlocks", edges)


def _edge(facts: Facts, edge: WaitEdge, found: DeadlockFound) -> str:
    place = wording.places([edge.target])
    request = facts.request(edge.step, found, edge.target)
    holder = next((each for each in request.holders if each.session == edge.blocker), None) if request else None
    who = facts.holder(holder, edge.target) if holder else ""
    inner = facts.insides.of(request) if request else None
    waiter = edge.waiter if inner is None or f"{inner.place})" in who else f"{edge.waiter} (inside {inner.place})"
    if edge.target.kind == "key" and holder:
        return f"{waiter} waits for {place}, since {who} wrote a row that conflicts with it."
    if edge.target.kind == "transaction" and holder and holder.mode == "snapshot":
        return f"{waiter} waits for {place}, where {who} took an older snapshot."
    if edge.target.kind in ("key", "transaction", "snapshot"):
        return f"{waiter} waits for {place}."
    needs = f"{waiter} needs {wording.lock_name(edge.mode, edge.target)} on {place}"
    if holder is None:
        return f"{needs}, and is behind {edge.blocker} in the queue for it."
    if (holder.mode, holder.cause in PURPOSE, holder.queued) == (edge.mode, False, False):
        return f"{needs}, which {who} took first."
    verb = "asked first for" if holder.queued else "took"
    return f"{needs}, where {who} {verb} {wording.lock_name(holder.mode, edge.target)}{PURPOSE.get(holder.cause, '')}."


def _victim(facts: Facts, found: DeadlockFound, *, by_timer: bool) -> str:
    victim, product = found.session, facts.database.product
    if found.weights:
        weights = ", ".join(f"{session} {weight}" for session, weight in found.weights)
        return f"None can go on. InnoDB weighs their work ({weights}), and rolls back {victim}."
    if not facts.database.picks_victim_by_timer:
        if found.cycle[0].target.kind == "advisory":
            return (
                f"None can go on, so {product} fails {victim}'s statement. It undoes nothing else: {victim} keeps its "
                "locks, and any open transaction, until it gives them up."
            )
        return f"None can go on, so {product} rolls back {victim}."
    if found.is_upgrade:
        return (
            f"Each holds a lock that the other's request conflicts with. The server sees that as {victim} joins the "
            "queue, with no timer, so the one that asks second is aborted at any speed."
        )
    if by_timer:
        return f"None can go on. {victim}'s deadlock check finds the cycle, so {victim} is aborted."
    return (
        f"{victim} closed the cycle, so it is aborted. "
        "At application speed the victim is usually the one that began to wait first."
    )


def _dependency(facts: Facts, edge: Dependency) -> str:
    whole = "all of " if edge.read.kind == "table" else ""
    return (
        f"{facts.statement(edge.reader, edge.read_step)} read {whole}{wording.places([edge.read])} without seeing "
        f"what {facts.statement(edge.writer, edge.write_step)} wrote to {wording.places([edge.written])}, "
        f"so {edge.reader} must come before {edge.writer}."
    )


def pivot(facts: Facts, found: PivotFound) -> Explanation:
    middle = found.incoming.writer
    closed = found.incoming.reader == found.outgoing.writer
    verdict = "No order of the two fits both" if closed else "A serial order may not exist"
    return Explanation(
        f"That makes {middle} the pivot. {verdict}, so {found.session} is aborted and must retry.",
        "The pivot",
        (_dependency(facts, found.incoming), _dependency(facts, found.outgoing)),
    )
