"""What one move did, in a sentence or two of plain words, from the server's events.

No step number is named, and no lock mode unless the lesson is about them. The transcript has the full explanation.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from lesson_engine.browser.stage import values
from lesson_engine.browser.stage.locks import CLUSTERED
from lesson_engine.browser.stage.position import Position
from lesson_engine.browser.stage.production import Json
from lesson_engine.model import events
from lesson_engine.model.events import Event, LockRequest, RowWritten, Target
from lesson_engine.model.server import Message, Result
from lesson_engine.report import wording
from lesson_engine.script import transcript as scheduled

Kind = TypeVar("Kind", bound=Event)

_VICTIM = "You step slowly, so the last to wait is the victim. At application speed it is usually the first."
_RACE = "They are freed together, and a real server could run them in another order."


def news(position: Position) -> Json:
    happened = position.events
    errors = [step for step in _steps(happened) if (result := position.play.statement(step)[1].result) and result.error]
    waits = any(event.blockers for event in _all(happened, scheduled.Rested))
    deadlock = next(iter(_all(happened, events.DeadlockFound)), None)
    by_hand = deadlock and position.play.production.script.dialect == "postgres" and _all(happened, scheduled.Sent)
    return {
        "text": " ".join(_sentences(position)),
        "tone": "bad" if errors else "wait" if waits else "",
        "note": _VICTIM if by_hand else _RACE if _all(happened, scheduled.Race) else "",
        "cycle": [[edge.waiter, edge.blocker, label(edge.target)] for edge in deadlock.cycle] if deadlock else [],
        "victim": deadlock.session if deadlock else "",
        "skipped": [[each.session, each.target.table, each.target.key] for each in _requests(happened, "skipped")],
    }


def label(target: Target) -> str:
    """A few characters for an arrow."""
    if target.kind in ("row", "next-key", "key") and not target.key.startswith("ctid="):
        return f"{target.table} {target.key}"
    return {"gap": f"a gap in {target.table}", "row": f"a row of {target.table}"}.get(target.kind, str(target))


def _all(happened: Sequence[Event], kind: type[Kind]) -> list[Kind]:
    return [event for event in happened if isinstance(event, kind)]


def _requests(happened: Sequence[Event], outcome: str) -> list[LockRequest]:
    return [request for request in _all(happened, LockRequest) if request.outcome == outcome]


def _steps(happened: Sequence[Event]) -> list[int]:
    """The steps that ran, each where it first came to an end or a halt."""
    halts = (event for event in happened if isinstance(event, scheduled.Ended | scheduled.Rested | scheduled.Paused))
    return list(dict.fromkeys(event.step for event in halts))


def _sentences(position: Position) -> Iterator[str]:
    happened, steps = position.events, _steps(position.events)
    sent = {event.step for event in happened if isinstance(event, scheduled.Sent | scheduled.Resumed)}
    if passed := sum(event.microseconds for event in _all(happened, scheduled.TimePassed)):
        yield f"{wording.duration(passed)} later:"
    for event in _all(happened, events.Interrupted):
        if event.step not in steps:
            yield f"{wording.interruption(event)} The server closes its connection and rolls it back."
    for step in steps:
        statement, fate = position.play.statement(step)
        own = [event for event in happened if event.step == step]
        name = statement.session
        if fate.result is None:
            yield _halt(name, own, again=step not in sent)
        elif fate.result.error:
            yield _failure(name, fate.result.error, own, modes=position.play.production.staging.modes)
        else:
            own = [*(event for event in position.earlier if event.step == step), *own]
            deed = _deed(statement.text, position.play.production.shown_result(statement, fate.result), own, position)
            yield f"{name} {deed}." if step in sent else f"{name} stops waiting: it {deed}."
    if position.play.production.staging.picture == "dependencies" and not _all(happened, events.PivotFound):
        edges = ((found.dependency.reader, found.dependency.writer) for found in _all(happened, events.DependencyFound))
        for reader, writer in dict.fromkeys(edges):
            yield f"{reader}'s read misses what {writer} wrote, so an arrow runs from {reader} to {writer}."
    if not position.movers and (stuck := position.play.scheduler.calls):
        yield f"Nobody is left to move, so {wording.listed(stuck)} would wait for ever."


def _halt(name: str, own: Sequence[Event], *, again: bool) -> str:
    if isinstance(own[-1], scheduled.Paused):
        return f"{name} is in the middle of its statement{', about to lock a row' * (own[-1].at == 'lock')}."
    blockers = _all(own, scheduled.Rested)[-1].blockers
    request = next(reversed(_requests(own, "waiting")), None)
    waits = f"{name} {'still has' if again else 'has'} to wait"
    if request is None or request.target.kind in ("transaction", "snapshot"):
        return f"{waits} for {wording.listed(blockers)} to finish." if blockers else f"{waits}."
    holders = dict.fromkeys(holder.session for holder in request.holders if not holder.queued)
    place, who = values.place(request.target), wording.listed(holders)
    if request.target.kind == "key":
        return f"{waits}: {who} wrote a row that clashes with {place}, and may yet commit it."
    if not holders:
        return f"{waits}: {wording.listed(blockers)} asked first for {place}."
    ahead = wording.listed(blocker for blocker in blockers if blocker not in holders)
    verb = "taken" if request.target.kind == "advisory" else "locked"
    queue = f", and {ahead} asked first" if ahead else ""
    return f"{waits}: {who} {'has' if len(holders) == 1 else 'have'} {verb} {place}{queue}."


def _failure(name: str, error: Message, own: Sequence[Event], *, modes: bool) -> str:
    for event in own:
        match event:
            case events.DeadlockFound(cycle=[first, *others]):
                rest = wording.listed(f"{edge.waiter} for {edge.blocker}" for edge in others)
                cycle = f"{first.waiter} waits for {first.blocker}, and {rest}"
                return f"Deadlock: {cycle}. The server aborts {name} with “{error.message}”."
            case events.UpdateConflict(target=target, writer=writer):
                change = f"{writer} changed {values.place(target)} since {name} took its snapshot"
                return f"{name} fails with {error.code}: {change}."
            case events.PivotFound(incoming=incoming, outgoing=outgoing):
                first_edge, second_edge = (
                    f"{edge.reader} missed what {edge.writer} wrote" for edge in (incoming, outgoing)
                )
                return f"{name} fails with {error.code}: {first_edge}, and {second_edge}."
            case LockRequest(outcome="nowait-error", mode=mode, holders=[holder, *_]) if modes:
                return f"{name} fails at once: its `{mode}` conflicts with {holder.session}'s `{holder.mode}`."
            case LockRequest(outcome="nowait-error", target=target, holders=[holder, *_]):
                return f"{name} will not wait for {holder.session}'s lock on {values.place(target)}, and fails at once."
    if error.code == wording.ALREADY_ABORTED:
        return f"{name}'s transaction has already failed, so the server ignores this."
    return f"{name} fails with “{error.message}”."


def _deed(sql: str, result: Result, own: Sequence[Event], position: Position) -> str:
    name, command = own[0].session, wording.command(sql)
    ending = next(reversed(_all(own, events.TransactionEnded)), None)
    if command in ("BEGIN", "START TRANSACTION"):
        return "begins a transaction"
    if command in ("COMMIT", "END") and result.tag == "ROLLBACK":
        return "asks to commit, but its transaction has failed, so it rolls back"
    if command in ("COMMIT", "END", "ROLLBACK", "ABORT", "ROLLBACK TO"):
        if ending and ending.savepoint:
            return "rolls back to its savepoint"
        if command in ("COMMIT", "END"):
            return "commits" if ending else "has no transaction to commit"
        return "rolls back"
    writes = _all(own, RowWritten)
    parts = [*_passed_over(own), *_locked(own)]
    if writes:
        is_open = position.play.server.session(name).in_transaction()
        if parts[-1:] == [f"locks {_places([write.target for write in writes])}"]:
            parts.pop()  # Writing a row locks it anyway.
        tables = dict.fromkeys(write.target.table for write in writes)
        parts += [_written([each for each in writes if each.target.table == table], position) for table in tables]
        if command not in ("UPDATE", "DELETE") and (brief := values.result_in_brief(result)) not in (None, "done"):
            parts.append(f"gets back `{brief}`")
        parts[-1] += ", but has not committed" if is_open else ", which commits at once"
    elif result.rows is not None and command not in ("UPDATE", "DELETE", "INSERT"):
        brief = values.result_in_brief(result)
        if brief != "done" or not parts:
            parts.append(f"reads `{brief}`" if brief not in (None, "done") else _count(result, command))
    else:
        parts += (
            ["changes no row"] if command in ("UPDATE", "DELETE", "INSERT") else [] if parts else [f"runs {command}"]
        )
    is_fleeting = not writes and not position.play.server.session(name).in_transaction()
    if is_fleeting and any(each.cause == "locking clause" for each in _requests(own, "granted")):
        return f"{wording.listed(parts)}. With no transaction open, it lets go at once"
    return wording.listed(parts)


def _count(result: Result, command: str) -> str:
    if values.result_in_brief(result) == "done":
        return f"runs its {command}"
    if len(result.rows or ()) == 1 and result.columns:
        return f"gets 1 row, with `{result.columns[0]} = {values.result_rows(result, 1)[0][0]}`"
    return f"gets {wording.counted(len(result.rows), 'row')}" if result.rows else "finds no row"


def _places(targets: Sequence[Target]) -> str:
    distinct = list(dict.fromkeys(targets))
    if len(distinct) == 1:
        return values.place(distinct[0])
    rows = {(each.table, each.key) for each in distinct if each.kind in ("row", "next-key") and each.index in CLUSTERED}
    gaps = [each for each in distinct if each.kind in ("gap", "next-key")]
    counts = [wording.counted(len(some), noun) for some, noun in ((rows, "row"), (gaps, "gap")) if some]
    return " with ".join(counts) or wording.listed(map(values.place, distinct))


def _passed_over(own: Sequence[Event]) -> Iterator[str]:
    if skipped := [request.target for request in _requests(own, "skipped")]:
        yield f"does not get {_places(skipped)}" if skipped[0].kind == "advisory" else f"skips {_places(skipped)}"
    for event in _all(own, events.RowRechecked)[:1]:
        if event.verdict != "kept":
            why = "deleted it" if event.verdict == "deleted" else "changed it so that it no longer matches"
            yield f"passes over {values.place(event.target)} ({event.writer} {why})"


def _locked(own: Sequence[Event]) -> Iterator[str]:
    """Only what the statement itself asked to lock."""
    asked = [each.target for each in _requests(own, "granted") if each.cause in ("locking clause", "explicit")]
    if any(target.kind != "table" for target in asked):
        asked = [target for target in asked if target.kind != "table"]
    dropped = [event.target for event in _all(own, events.RowRechecked)[:1] if event.verdict == "dropped"]
    if dropped and dropped[0] in asked:
        yield "keeps that row locked"
        asked = [target for target in asked if target not in dropped]
    if asked:
        yield f"{'takes' if asked[0].kind == 'advisory' else 'locks'} {_places(asked)}"
    if released := [event.target for event in _all(own, events.LockReleased) if event.target.kind == "advisory"]:
        yield f"releases {_places(released)}"


def _written(writes: Sequence[RowWritten], position: Position) -> str:
    first = writes[0]
    verbs = {"inserts" if each.before is None else "deletes" if each.after is None else "updates" for each in writes}
    if len(writes) > 1:
        return f"{verbs.pop() if len(verbs) == 1 else 'writes'} {len(writes):,} rows of `{first.target.table}`"
    table = next((table for table in position.state.tables if table.name == first.target.table), None)
    if table and first.before and first.after:
        before, after = (values.table_row(table, row) for row in (first.before, first.after))
        if len(changed := [name for name in after if before[name] != after[name]]) == 1:
            name = changed[0]
            return f"changes `{name}` from {before[name]} to {after[name]} in {values.place(first.target)}"
    return f"{verbs.pop()} {values.place(first.target)}"
