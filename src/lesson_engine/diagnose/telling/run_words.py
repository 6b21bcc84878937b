"""What a reproduction and its fixes show, in words. A step that no input showed is always called a guess."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from lesson_engine.diagnose.fixes.proof import Proved
from lesson_engine.diagnose.plan import Line, Plan, Wait, cycle_of
from lesson_engine.diagnose.reading.deadlock import Deadlock
from lesson_engine.diagnose.search.holders import LOOK_FOR
from lesson_engine.diagnose.search.reproduction import Reproduction
from lesson_engine.diagnose.sql.tokens import folded, tokens
from lesson_engine.diagnose.telling.result import Change, Fix, Guess, Lead, ShownStep, code
from lesson_engine.explore.outcomes import DEADLOCK_CODES
from lesson_engine.model.events import Holder, InnerBegan, InnerEnded, LockRequest, Target
from lesson_engine.report.wording import ALREADY_ABORTED, counted, listed
from lesson_engine.script.transcript import Step, Transcript

_CONTEXT_LINES = 1
_HOW = {
    "foreign key": " to check a foreign key",
    "unique": " to check for a duplicate",
    "inherited": ", from a row that was then removed",
}


def shown_steps(plan: Plan, run: Transcript) -> tuple[ShownStep, ...]:
    steps = iter(run.steps)
    found = []
    for line in plan.lines:
        step = next(steps) if line.is_step else None
        sql = folded(line.sql, plan.dialect, "…")
        found.append(
            ShownStep(step.number if step else 0, line.session, sql, line.origin, _outcome(step) if step else "")
        )
    return tuple(found)


def _outcome(step: Step) -> str:
    if step.error and step.error.code in DEADLOCK_CODES:
        return "deadlock"
    return f"waits for {listed(step.blocked_by)}" if step.blocked_by else ""


def findings(plan: Plan, run: Transcript) -> tuple[str, ...]:
    """Only where the inputs show every statement. With one guess, even the others' locks rest on it."""
    if any(line.origin == "guess" for line in plan.lines):
        return ()
    return tuple(_holding(wait, plan, run) for wait in sorted(cycle_of(run), key=lambda wait: wait.edge.blocker))


def guesses(found: Reproduction, plan: Plan, run: Transcript) -> tuple[Guess, ...]:
    waits = {wait.edge.blocker: wait for wait in cycle_of(run)}
    listed: dict[tuple[str, str], Guess] = {}
    for line in (line for line in plan.lines if line.origin == "guess"):
        is_holder = line.session in waits and line.guess not in ("level", "caller", "deferred")
        wait = waits[line.session] if is_holder else None
        claim = (
            f"{line.session} had run an earlier statement that {_took(wait)}."
            if wait
            else _CLAIMS[line.guess].format(line.session)
        )
        others = found.alternatives.get(line.session, []) if is_holder else []
        leads = [
            Lead(folded(line.sql, plan.dialect, "…"), LOOK_FOR[line.guess]),
            *(Lead(one.sql, LOOK_FOR[one.kind]) for one in others),
        ]
        listed.setdefault((line.session, line.guess), Guess(line.session, claim, line.guess, tuple(leads)))
    if not listed and not all(party.is_logged or party.before for party in found.parties):
        claim = (
            "The waiting statements took these locks themselves, one row after another. They need no earlier "
            "statement to deadlock, though there may have been one."
        )
        return (Guess("", claim, "single", (Lead("", "statements that lock several rows in no fixed order"),)),)
    return tuple(listed.values())


_CLAIMS = {
    "level": "{} ran at READ COMMITTED.",
    "caller": "{} reached the report's statement through this one.",
    "deferred": "{} had written a row that its COMMIT still had to check.",
    "duplicate": "Another session had inserted the same key, and rolled back while the others waited for it.",
}


def _took(wait: Wait) -> str:
    holder = wait.holders[0] if wait.holders else None
    return f"took {_lock(holder, wait.request.target)}" if holder else f"locked {_place(wait.request.target)}"


def _holding(wait: Wait, plan: Plan, run: Transcript) -> str:
    edge, target = wait.edge, wait.request.target
    holder = next((one for one in wait.holders if not one.queued), next(iter(wait.holders), None))
    if not holder or holder.queued or not holder.step:
        return f"{edge.blocker} was ahead of {edge.waiter} in the queue for {_place(target)}."
    statement = code(folded(plan.steps[holder.step - 1].sql, plan.dialect, "…"))
    inside = _inside(run.steps[holder.step - 1], target)
    needs = (
        f"{edge.waiter} then needed it at step "
        f"{edge.step}{_inside(run.steps[edge.step - 1], target)}{_HOW.get(wait.request.cause, '')}"
    )
    return f"At step {holder.step}, {statement}, {edge.blocker} took {_lock(holder, target)}{inside}. {needs}."


def _inside(step: Step, target: Target) -> str:
    """The trigger or routine whose statement asked for the lock, if one did."""
    stack: list[InnerBegan] = []
    for event in step.events:
        if isinstance(event, InnerBegan):
            stack.append(event)
        elif isinstance(event, InnerEnded) and stack:
            stack.pop()
        elif isinstance(event, LockRequest) and event.target == target and stack:
            return f", inside the {stack[-1].caller.kind} {code(stack[-1].caller.name)}"
    return ""


def _lock(holder: Holder, target: Target) -> str:
    if target.kind == "key":
        return _place(target)
    mode = holder.mode
    if mode.partition(",")[0] in ("S", "X"):
        mode = "a shared lock" if mode.startswith("S") else "an exclusive lock"
    return f"{mode} on {_place(target)}{_HOW.get(holder.cause, '')}"


def _place(target: Target) -> str:
    match target.kind:
        case "advisory":
            return f"the advisory lock {code(target.key)}"
        case "table":
            return f"the table {code(target.table)}"
        case "gap" if target.key == "supremum":
            return f"the gap at the end of the index {code(target.index)} of {code(target.table)}"
    thing = {"key": "key", "gap": "gap before"}.get(
        target.kind, "row" if target.index in ("", "PRIMARY") else "index entry"
    )
    return f"the {thing} {code(target.key)} of {code(target.table)}"


def topic_of(plan: Plan, run: Transcript) -> str:
    cycle = cycle_of(run)
    holders = [holder for wait in cycle for holder in wait.holders]
    kinds = {wait.request.target.kind for wait in cycle}
    signs = {
        "gap": "gap" in kinds,
        "table": "table" in kinds,
        "foreign key": "foreign key" in [*(one.cause for one in holders), *(wait.request.cause for wait in cycle)],
        "key": "key" in kinds,
        "upgrade": len({wait.request.target for wait in cycle}) == 1,
        "single": all(plan.steps[holder.step - 1].waits for holder in holders),
    }
    return next((topic for topic, is_shown in signs.items() if is_shown), "order")


def caveats(found: Reproduction, plan: Plan, deadlock: Deadlock) -> Iterator[str]:
    schema = found.trial.schema
    for difference in found.trial.differences or ():
        yield f"The script's deadlock is close to the report's but not the same. {difference}"
    inferred = [code(name) for name in schema.inferred if any(name in sql.partition("(")[0] for sql in plan.schema)]
    yield f"The rows are invented{f', and the columns and keys of {listed(inferred)} are inferred' * bool(inferred)}."
    holes = [party.name for party in found.parties if party.name in _with_holes(deadlock) and not party.is_logged]
    if holes:
        yield f"The report has placeholders for the values of {listed(holes)}, so those values are a guess."
    aids = [line for line in plan.lines if line.origin == "aid"]
    if any(line.sql.startswith("SET") for line in aids):
        yield "The SET steps make the script's tiny table use an index, as a large one would."
    if any(not line.is_step for line in aids):
        yield "`\\pause` stops a statement between two of its locks, where a real server needs bad luck."
    if holding := next((line.session for line in aids if line.sql == "BEGIN"), ""):
        yield (
            f"The session {holding} only holds a row for a moment, so that the statements overlap as they did by "
            "chance."
        )
    if any(" DROP CONSTRAINT " in sql for sql in plan.rows):
        yield "A CHECK that the invented values did not meet is dropped. It takes no lock."


def _with_holes(deadlock: Deadlock) -> list[str]:
    pairs = zip(deadlock.names, deadlock.waiters, strict=True)
    return [
        name for name, one in pairs if any(token.kind == "hole" for token in tokens(one.statement, deadlock.dialect))
    ]


def fix(proved: Proved, before: Plan) -> Fix:
    after, search = proved.proposal.plan, proved.search
    switching = "at every row lock" if search.grain == "row" else "between statements"
    proof = (
        f"No deadlock in any of {counted(search.orders, 'order')}, switching {switching}. Run in turn, the "
        "transactions leave the same rows as before."
    )
    if codes := sorted(
        {step.error.code for one in search.outcomes for step in one.steps if step.error} - {ALREADY_ABORTED}
    ):
        proof += f" One of them can still get error {listed(codes)}, as it does when they take turns."
    added = [Change("+", "", sql) for sql in after.schema if sql not in before.schema]
    diff = [change for session in before.sessions for change in _diff(before.of(session), after.of(session), before)]
    return Fix(proved.proposal.title, proved.proposal.why, after.as_sent().text, (*added, *diff), proof, search.grain)


def _diff(before: Sequence[Line], after: Sequence[Line], plan: Plan) -> Iterator[Change]:
    old, new = ([folded(line.sql, plan.dialect, "…") for line in lines] for lines in (before, after))
    session = before[0].session
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT_LINES):
        for tag, old_start, old_end, new_start, new_end in group:
            yield from (Change(" " if tag == "equal" else "-", session, sql) for sql in old[old_start:old_end])
            yield from (Change("+", session, sql) for sql in new[new_start:new_end] if tag != "equal")
