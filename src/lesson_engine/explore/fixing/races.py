"""The second test of a fix: every interleaving keeps the rules, and ends as some serial order would.

What a query cannot see is judged from events: locks that the task forbids, waits, and a transaction left open.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from lesson_engine.explore.exercises import Claim, rule_in_words, same_meaning
from lesson_engine.explore.fixing.serial import SerialRuns
from lesson_engine.explore.fixing.trial import MISTAKE, effect_of
from lesson_engine.explore.outcomes import DEADLOCK_CODES, DEFAULT_BUDGET, SERIALIZATION_CODES, Grain, Outcome, Seen
from lesson_engine.explore.search import Reporter, Search
from lesson_engine.explore.world import Rules, Transition
from lesson_engine.model.events import Event, LockRequest, RowWritten, UncertainLimit, UnorderedLocks
from lesson_engine.script.items import Statement, is_check
from lesson_engine.script.steps import Stopped
from lesson_engine.sql.errors import Refusal

_HARMLESS_TABLE_LOCKS = frozenset({"ACCESS SHARE", "ROW SHARE", "ROW EXCLUSIVE"})
_ERROR_KINDS = {"deadlock": DEADLOCK_CODES, "serialization failure": SERIALIZATION_CODES}
_OTHER_PLAN = (
    "With no ORDER BY, or one with ties, each session may come to the rows in a different order. "
    "Below, \\plan stands for a query plan that does."
)
_UNCERTAIN_LIMIT = (
    "{} joins to a subquery with LIMIT, which the planner may run more than once, and so take more rows. "
    "Write = (SELECT …), or pick the rows in a MATERIALIZED CTE."
)


@dataclass(frozen=True, slots=True)
class _Ending:
    """An outcome, with what its sessions did on the way."""

    outcome: Outcome
    events: tuple[Event, ...]

    @classmethod
    def of(cls, outcome: Outcome, path: list[Transition]) -> "_Ending":
        return cls(outcome, tuple(event for transition in path for event in transition.events))

    @property
    def marks(self) -> list[tuple[str, Hashable]]:
        """Pairs of a session and a value of `_mark`."""
        return [(event.session, mark) for event in self.events if (mark := _mark(event))]


def _mark(event: Event) -> Hashable | None:
    match event:
        case LockRequest(outcome="waiting"):
            return "wait"
        case LockRequest(target=target, mode=mode, cause=cause) if target.kind == "table":
            # InnoDB's statements take intention and metadata locks of many names, none of which is the reader's doing.
            is_strong = mode not in _HARMLESS_TABLE_LOCKS and (cause == "explicit" or "EXCLUSIVE" in mode)
            return "table lock" if is_strong else None
        case LockRequest(target=target) if target.kind == "advisory":
            return "advisory lock"
        case UnorderedLocks():
            return "unordered"
        case UncertainLimit():
            return "limit"
        case RowWritten(step=step):
            return "write", step  # Keeps apart the orders in which a step has something to write.
    return None


class Race:
    """Every interleaving of one answer on one set of data. Its methods raise `Wrong`."""

    def __init__(self, serial: SerialRuns, grain: Grain, progress: Reporter | None, *, plans: bool = False) -> None:
        self.grain = grain
        self.plans = plans
        self.serial = serial
        self.trial = serial.trial
        self.exercise = serial.trial.exercise
        self.sessions = serial.trial.answer.sessions
        self.script = serial.answer
        if grain == "row" and self.exercise.grain == "statement":
            self.script = self.trial.script(self.trial.answer.text, with_rules=False)
        self.progress = progress
        self.endings: list[_Ending] = []

    @property
    def leaves_order_to_the_plan(self) -> bool:
        """Whether a statement of the answer locks several rows in an order that no ORDER BY fixes."""
        marks = (pair for ending in self.endings for pair in ending.marks)
        return any(mark == "unordered" and session in self.sessions for session, mark in marks)

    def judge(self) -> None:
        trial = self.trial
        try:
            rules = Rules.of(self.script, self.grain, self.exercise.retries, self.plans)
            search = Search(rules, DEFAULT_BUDGET, self.progress, _mark)
            exploration = search.run()
        except Refusal as refusal:
            raise trial.wrong(trial.at(refusal.line or 1, refusal.message)) from None
        except Stopped as stopped:
            raise trial.wrong(trial.at(stopped.refused.line, stopped.refused.message)) from None
        self.endings = sorted((_Ending.of(*found) for found in search.paths()), key=lambda end: end.outcome.switches)
        for faults in (self._mistakes, self._forbidden, self._broken_rules, self._no_serial_order):
            for ending in self.endings:
                for message in faults(ending):
                    raise trial.wrong(" ".join([message, *self._causes(ending)]), ending.outcome.script)
        if not exploration.complete:
            raise trial.wrong("The search ended before it had tried every order, so this is not shown to be safe.")

    def require_work(self) -> None:
        for claim in self.exercise.require:
            if not any(_bears_out(step, claim) for ending in self.endings for step in ending.outcome.steps):
                wanted = claim.error or claim.tag or ("no rows" if claim.rows == () else f"the rows {claim.rows}")
                message = f"In no order does {claim.session or 'a session'} get {wanted}, as the task asks."
                raise self.trial.wrong(claim.text or message, self.endings[0].outcome.script)

    def _causes(self, ending: _Ending) -> Iterator[str]:
        failures = [step for step in ending.outcome.steps if step.error and step.error.code in SERIALIZATION_CODES]
        if failures and not self.exercise.retries:
            yield f"{failures[0].session} had a serialization failure, and in this exercise nothing is retried."
        errors = (step for step in ending.outcome.steps if step.error and step.session in self.sessions)
        if not failures and not ending.outcome.deadlock and (first := next(errors, None)) and first.error:
            yield f"{first.session} got the error {first.error.code}."
        if ending.outcome.plans:
            yield _OTHER_PLAN
        if "\\pause" in ending.outcome.script:
            yield "Below, \\pause stops a session in the middle of its statement."

    def _mistakes(self, ending: _Ending) -> Iterator[str]:
        for step in ending.outcome.steps:
            if step.session in self.sessions and step.error and MISTAKE.fullmatch(step.error.code):
                yield self.trial.at(step.line, step.error.message)
        for session in ending.outcome.left_open:
            if session in self.sessions:
                yield f"{session} leaves its transaction open. End it with COMMIT or ROLLBACK."

    def _forbidden(self, ending: _Ending) -> Iterator[str]:
        forbid = self.exercise.forbid
        if message := self.trial.split_work(ending.events):
            yield f"In this order {message}"
        for session, mark in ending.marks:
            if session not in self.sessions:
                if mark == "wait" and "blocking" in forbid and not is_check(session):
                    yield f"In this order {session} has to wait, and the task forbids blocking it."
            elif mark == "wait" and mark in forbid:
                yield f"In this order {session} has to wait, which the task forbids."
            elif mark == "limit":
                yield _UNCERTAIN_LIMIT.format(session)
            elif mark in forbid:
                yield f"{session} takes {'an' if mark == 'advisory lock' else 'a'} {mark}, which the task forbids."
        for step in ending.outcome.steps:
            if (error := step.error) and not is_check(step.session):
                for kind in forbid:
                    if error.code in _ERROR_KINDS.get(kind, ()):
                        yield f"In this order {step.session} fails with a {kind} ({error.code})."
                if error.code in forbid or ("error" in forbid and step.session in self.sessions and not step.retried):
                    yield f"In this order {step.session} gets the error {error.code}: {error.message}"

    def _broken_rules(self, ending: _Ending) -> Iterator[str]:
        for step in ending.outcome.steps:
            if not step.ended and not is_check(step.session):
                yield f"In this order {step.session} waits for ever."
            elif step.check == "failed":
                yield f"In this order a rule is broken: {self._rule(step)}"

    def _rule(self, check: Seen) -> str:
        statements = (item for item in self.script.items if isinstance(item, Statement))
        return rule_in_words(self.script, next(item for item in statements if item.line == check.line))

    def _no_serial_order(self, ending: _Ending) -> Iterator[str]:
        """A session that gets an error which the task asks for has given up, and must leave nothing behind."""
        steps = ending.outcome.steps
        asked_for = [claim for claim in self.exercise.require if claim.error]
        gave_up = {step.session.casefold() for step in steps for claim in asked_for if _bears_out(step, claim)}
        rest = {name.casefold() for name in self.script.sessions if not is_check(name)} - gave_up
        possible = [effect for order, effect in self.serial.effects.items() if set(order) == rest]
        found = effect_of(steps[-len(self.trial.tables) :])
        if possible and found not in possible:
            difference = self.trial.difference(found, possible[0])
            yield f"In this order the tables end as they never would with one session at a time: {difference}."


def _bears_out(step: Seen, claim: Claim) -> bool:
    """Any error of the right meaning will do."""
    if claim.error and step.error and same_meaning(claim.error, step.error.code):
        claim = replace(claim, error=step.error.code)
    return claim.session.casefold() in ("", step.session.casefold()) and claim.fits(step.error, step.tag, step.rows)
