"""A fix is shown only if it does the same work, and a complete search finds no order of it that deadlocks."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, permutations

from lesson_engine.diagnose.fixes.proposals import Proposal, Proposals
from lesson_engine.diagnose.plan import Line, Plan, cycle_of, is_framing
from lesson_engine.diagnose.schema.tables import Schema
from lesson_engine.diagnose.search.matching import DUPLICATE_CODES
from lesson_engine.diagnose.sql.tokens import verb
from lesson_engine.explore.outcomes import Exploration, Grain, Outcome, Seen
from lesson_engine.explore.search import explore
from lesson_engine.model.events import RowWritten
from lesson_engine.report.wording import ALREADY_ABORTED
from lesson_engine.script.transcript import Dialect, Step, Transcript

BUDGET = 3_000
"""For the search of one proposal, in the units of `explore`."""
_EXTRA_BUDGET = 600
"""For a search at row grain that the deadlock did not need."""
_ROW_GRAIN_COSTS = 8
"""About how many times as much, so that a search which would not end is not begun."""
MOST_FIXES = 3
_SERIAL_ORDERS = 6


@dataclass(frozen=True, slots=True)
class Proved:
    proposal: Proposal
    search: Exploration


def unforced(plan: Plan, parties: Sequence[str]) -> Plan:
    """Without what only forced one order, which a search does not need. Each line's `at` now identifies it."""
    lines = [replace(line, at=at, waits=False) for at, line in enumerate(plan.lines) if line.is_step]
    whole, alone = (
        replace(plan, lines=tuple(one for one in lines if one.session in names)) for names in (plan.sessions, parties)
    )
    # If the parties cannot deadlock without the others, then any change to them alone would seem to be a fix.
    return alone if alone == whole or _deadlocks(_search(alone.body, plan.dialect, plan.definitions, "row")) else whole


def _deadlocks(search: Exploration) -> bool:
    return any(outcome.deadlock for outcome in search.outcomes)


def _search(script: str, dialect: Dialect, schema: str, grain: Grain, budget: int = BUDGET) -> Exploration:
    """It stops soon after its first deadlock."""
    return explore(
        script, dialect, grain=grain, budget=budget, progress=lambda now: _deadlocks(now.so_far()), schema=schema
    )


def search_for_deadlock(script: str, dialect: Dialect, schema: str, needs_row_grain: bool) -> Exploration | None:
    """A complete search that found none, at row grain if that is affordable. None if there is no such proof."""
    found = _search(script, dialect, schema, "row" if needs_row_grain else "statement")
    if found.complete and not needs_row_grain and not _fails(found) and found.spent * _ROW_GRAIN_COSTS < _EXTRA_BUDGET:
        finer = _search(script, dialect, schema, "row", _EXTRA_BUDGET)
        found = finer if finer.complete or _fails(finer) else found
    return found if found.complete and not _fails(found) else None


def _fails(search: Exploration) -> bool:
    return any(outcome.deadlock or outcome.endless_wait for outcome in search.outcomes)


class Prover:
    def __init__(self, plan: Plan, schema: Schema, needs_row_grain: bool) -> None:
        self.plan, self.schema, self.needs_row_grain = plan, schema, needs_row_grain
        self.orders = list(islice(permutations(plan.sessions), _SERIAL_ORDERS))
        self._tried = {plan}

    def fixes(self, tick: Callable[[float], None]) -> Iterator[Proved]:
        errors = {step.error.code for step in self._serial[0][1].steps if step.error}
        if not errors <= {ALREADY_ABORTED, *DUPLICATE_CODES} or self._work_wanted is None:
            return  # Transactions that fail on the invented rows do no work to compare a fix with.
        proposals = Proposals(self.plan, self.schema)
        kinds, found = proposals.by_kind(), 0
        for number, kind in enumerate(kinds):
            tick(number / len(kinds))
            if found < MOST_FIXES and (proved := next(filter(None, map(self._prove, kind)), None)):
                found += 1
                yield proved
        if not found and (proved := self._prove(proposals.taking_turns())):
            yield proved

    def _prove(self, proposal: Proposal) -> Proved | None:
        plan = proposal.plan
        if plan in self._tried:
            return None
        self._tried.add(plan)
        if cycle_of(plan.run()) or self._work(*_in_turn(plan, self.orders[0])) != self._work_wanted:
            return None
        search = search_for_deadlock(plan.body, plan.dialect, plan.definitions, self.needs_row_grain)
        if not search or any(
            step.error.code not in self._errors for one in search.outcomes for step in one.steps if step.error
        ):
            return None
        if proposal.weakens and not all(
            self._results_of(plan, outcome) in self._serial_results for outcome in search.outcomes
        ):
            return None
        return Proved(proposal, search)

    @cached_property
    def _serial(self) -> list[tuple[Plan, Transcript]]:
        return [_in_turn(self.plan, order) for order in self.orders]

    @cached_property
    def _work_wanted(self) -> Hashable:
        return self._work(*self._serial[0])

    @cached_property
    def _errors(self) -> set[str]:
        """Those that the transactions get even one after the other, such as a duplicate key."""
        return {ALREADY_ABORTED, *(step.error.code for _, run in self._serial for step in run.steps if step.error)}

    @cached_property
    def _serial_results(self) -> set[Hashable]:
        return {self._results(plan.steps, run.steps) for plan, run in self._serial}

    def _work(self, in_turn: Plan, run: Transcript) -> Hashable:
        """What the statements return and what they leave in the tables, when the sessions run one after another."""
        if run.refused or any(
            step.error for line, step in zip(in_turn.steps, run.steps, strict=True) if line.origin == "fix"
        ):
            return None
        failed = {step.session for step in run.steps if step.error}
        changes: Counter[Hashable] = Counter()
        for event in (one for one in run.timeline if isinstance(one, RowWritten) and one.session not in failed):
            table = self.schema.table_of(event.target.table)
            drawn = (
                {one.name for one in table.columns.values() if one.filled or (one.kind == "uuid" and not one.required)}
                if table
                else set()
            )
            for row, sign in ((event.before, -1), (event.after, 1)):
                if row:
                    changes[
                        event.target.table,
                        *(value for name, value in zip(event.columns, row, strict=False) if name not in drawn),
                    ] += sign
        pairs = [
            (line, step) for line, step in zip(in_turn.steps, run.steps, strict=True) if line.session not in failed
        ]
        results = self._results([line for line, _ in pairs], [step for _, step in pairs])
        return frozenset(failed), results, frozenset(change for change in changes.items() if change[1])

    def _results_of(self, plan: Plan, outcome: Outcome) -> Hashable:
        seen = [step for session in plan.sessions for step in outcome.steps if step.session == session]
        return self._results([line for session in plan.sessions for line in plan.of(session)], seen)

    def _results(self, lines: Sequence[Line], steps: Sequence[Step | Seen]) -> Hashable:
        """What each of the original statements gave. Rows that a write returns hold ids that depend on the order."""

        def result(line: Line, step: Step | Seen) -> Hashable:
            count = step.rowcount if isinstance(step, Seen) else step.result and step.result.rowcount
            is_read = verb(line.sql, self.plan.dialect) == "select"
            return line.at, step.error and step.error.code, step.tag, count, step.rows if is_read else None

        pairs = zip(lines, steps, strict=False)
        return frozenset(
            result(line, step)
            for line, step in pairs
            if line.origin != "fix" and not is_framing(line.sql, self.plan.dialect)
        )


def _in_turn(plan: Plan, order: Sequence[str]) -> tuple[Plan, Transcript]:
    serial = replace(plan, lines=tuple(line for session in order for line in plan.of(session)))
    return serial, serial.run()
