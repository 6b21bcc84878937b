"""The search for a script: first the log as it stands, and then guesses, the likeliest first.

A candidate is a choice of schema, of values for unknown parameters, of rows, and of what each party held. Each choice
has a cost, and candidates are run in the order of their total until one gives the report's own locks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from lesson_engine.diagnose.plan import Line, Plan, cycle_of
from lesson_engine.diagnose.reading.deadlock import Deadlock, Waiter
from lesson_engine.diagnose.schema import rows
from lesson_engine.diagnose.schema.rows import World
from lesson_engine.diagnose.schema.tables import Schema
from lesson_engine.diagnose.search import orders, unknowns
from lesson_engine.diagnose.search.bench import Bench, Trial
from lesson_engine.diagnose.search.cast import Cast, Party
from lesson_engine.diagnose.search.holders import Holding, holdings
from lesson_engine.diagnose.search.wants import wants
from lesson_engine.dialects import DIALECTS
from lesson_engine.script.transcript import Paused

_WORLDS = {
    World(): 0,
    World(found=False): 0.3,
    World(least=3): 0.6,
    World(least=3, descending=True): 0.9,
    World(pairing="crosswise"): 1.2,
    World(pairing="apart"): 1.5,
    World(found=False, pairing="apart"): 1.8,
}
_OPTIONS = 9
_UNLIKELY = 5
"""A guess that costs more goes against the report, so it is no alternative."""
_ALTERNATIVES = 4
_SHOWN_ROWS = 12


@dataclass(frozen=True, slots=True)
class Candidate:
    cost: float
    schema: Schema
    parties: tuple[Party, ...]
    world: World
    held: tuple[Holding, ...]
    options: tuple[list[Holding], ...] = ()
    level: str = ""

    @property
    def holdings(self) -> dict[str, Holding]:
        return {party.name: one for party, one in zip(self.parties, self.held, strict=True)}


@dataclass(frozen=True, slots=True)
class Reproduction:
    """`alternatives` has, for a session, other earlier statements that give the report's locks just as well."""

    trial: Trial
    parties: tuple[Party, ...]
    alternatives: dict[str, list[Holding]]


class Search:
    def __init__(self, deadlock: Deadlock, cast: Cast, schemas: Sequence[Schema], bench: Bench) -> None:
        self.deadlock, self.cast, self.schemas, self.bench = deadlock, cast, schemas, bench
        self.waiters = [*deadlock.waiters, Waiter("")][: len(cast.parties)]

    def find(self) -> Reproduction | None:
        candidates = sorted(self._candidates(), key=lambda one: one.cost)
        unguessed = [one for one in candidates if not any(held.sql for held in one.held) and not one.level]
        if all(party.is_logged for party in self.cast.parties):
            for candidate in unguessed:
                if trial := self._as_logged(candidate):
                    return Reproduction(trial, candidate.parties, {})
            for candidate in unguessed:
                if trial := self._in_some_order(candidate):
                    return Reproduction(trial, candidate.parties, {})
            if near := self.bench.nearest:
                return Reproduction(near, self.cast.parties, {})
        for candidate in candidates:
            if self.bench.is_spent:
                break
            if trial := self._in_some_order(candidate):
                return Reproduction(trial, candidate.parties, self._alternatives(candidate, trial))
        return Reproduction(near, self.cast.parties, {}) if (near := self.bench.nearest) else None

    def _candidates(self) -> Iterator[Candidate]:
        for rank, schema in enumerate(self.schemas):
            parties = [unknowns.with_stand_in(party, schema, self.deadlock) for party in self.cast.parties]
            if not all(party.waiting.sql for party in parties):
                continue
            keyings = dict.fromkeys(
                tuple(unknowns.keyed(parties, schema, self.deadlock, one)) for one in self._keyings()
            )
            for turn, keyed in enumerate(keyings):
                keyed = tuple(unknowns.with_generated_ids(party, schema) for party in keyed)
                options = self._options(keyed, schema)
                for held, (world, cost), level in product(_combinations(options), self._worlds(), self._levels()):
                    cost += 1.5 * rank + 0.8 * turn + 2 * bool(level) + sum(one.cost for one in held)
                    yield Candidate(cost, schema, keyed, world, held, options, level)

    def _keyings(self) -> list[unknowns.Keying]:
        places = [(waiter.context.relation, waiter.context.ctid) for waiter in self.waiters if waiter.context.ctid]
        return ["same", "opposite"] if len(set(places)) < len(places) else ["opposite", "same"]

    def _options(self, parties: Sequence[Party], schema: Schema) -> tuple[list[Holding], ...]:
        found = []
        for place, holder in enumerate(parties):
            waiting, waiter = parties[place - 1], self.waiters[place - 1]
            options = holdings(holder, self.waiters[place], waiting, wants(waiting, waiter, schema), schema)
            is_queue = waiter.wants is not None and waiter.wants.kind == "tuple"
            found.append(
                [Holding()] if is_queue else options[:_OPTIONS] + [one for one in options[_OPTIONS:] if not one.sql]
            )
        return tuple(found)

    def _worlds(self) -> list[tuple[World, float]]:
        """A report of a wait for a gap or a new key says that rows were missing."""
        modes = [waiter.wants.mode for waiter in self.waiters if waiter.wants]
        is_missing = (
            any("INSERT_INTENTION" in mode for mode in modes) or self.waiters[0].context.action == "inserting index"
        )
        return [(world, cost - 0.4 * (is_missing and not world.found)) for world, cost in _WORLDS.items()]

    def _levels(self) -> list[str]:
        is_unknown = self.deadlock.dialect == "mysql" and not any(
            "isolation" in line.sql.lower() for one in self.cast.parties for line in one.opening
        )
        return ["", "READ COMMITTED"] if is_unknown else [""]

    def _as_logged(self, candidate: Candidate) -> Trial | None:
        for bystanders in dict.fromkeys([(), self.cast.bystanders]):
            plan = self._plan(candidate, orders.as_logged(candidate.parties, bystanders))
            if self.bench.is_new(plan) and (trial := self._trial(plan, candidate)).is_exact:
                return trial
        return None

    def _in_some_order(self, candidate: Candidate) -> Trial | None:
        held = candidate.holdings
        possible = orders.waiting_orders(candidate.parties, self.deadlock.victim)
        for order in possible:
            plan = self._plan(candidate, orders.arranged(order, held))
            if not self.bench.is_new(plan):
                return None
            trial = self._trial(plan, candidate)
            if trial.is_exact:
                return trial
            if _fails_early(trial):
                return None
        for order in (order for order in possible[:: max(len(possible) // 2, 1)] if not held[order[-1].name].sql):
            if paused := self._with_pause(candidate, order, held):
                return paused
        return None

    def _with_pause(self, candidate: Candidate, order: list[Party], held: dict[str, Holding]) -> Trial | None:
        """Two statements that each take several locks deadlock only if one starts while the other is under way."""
        first = None
        for pause in orders.PAUSES:
            trial = self._trial(self._plan(candidate, orders.arranged(order, held, pause)), candidate)
            if not any(isinstance(event, Paused) for event in trial.run.timeline):
                break
            if trial.is_exact:
                first = first or trial
                plan = orders.with_third_session(trial.plan, trial.run, candidate.schema)
                if plan and (real := self._trial(plan, candidate)).is_exact:
                    return real
        return first

    def _plan(self, candidate: Candidate, lines: list[Line]) -> Plan:
        schema = candidate.schema
        if candidate.level:
            setting = DIALECTS[schema.dialect].set_level.format(candidate.level)
            lines = [*(Line(party.name, setting, "guess", "level") for party in candidate.parties), *lines]
        if candidate.world.descending and schema.dialect == "postgres":
            lines = orders.with_index_scans(lines)
        locks = [lock for waiter in self.waiters for lock in (waiter.wants, *waiter.holds)]
        shown = [pair for lock in locks for pair in unknowns.shown_rows(schema, lock)[:_SHOWN_ROWS]]
        steps = [(line.session, line.sql) for line in lines if line.is_step]
        extra = dict.fromkeys(one.definition for one in candidate.held if one.definition)
        return Plan(
            schema.dialect,
            schema.statements,
            (*extra, *rows.invent(schema, steps, shown, candidate.world)),
            tuple(lines),
        )

    def _trial(self, plan: Plan, candidate: Candidate) -> Trial:
        """Where only a log's timing said which statement waited, the run decides."""
        unsure = {party.name for party in candidate.parties if not party.is_sure}
        lines = [replace(line, waits=False) if line.session in unsure else line for line in plan.lines]
        trial = self.bench.trial(replace(plan, lines=tuple(lines)), candidate.schema)
        if unsure and trial.differences is not None:
            waiting = [trial.plan.steps[wait.edge.step - 1] for wait in cycle_of(trial.run)]
            lines = [replace(line, waits=True) if line in waiting else line for line in trial.plan.lines]
            return replace(trial, plan=replace(trial.plan, lines=tuple(lines)))
        return trial

    def _alternatives(self, found: Candidate, trial: Trial) -> dict[str, list[Holding]]:
        """Each other kind of guess is tried for one party at a time."""
        alternatives: dict[str, list[Holding]] = {}
        turns = [line.session for line in trial.plan.lines if line.waits]
        order = sorted(found.parties, key=lambda party: turns.index(party.name))
        for place, party in enumerate(found.parties):
            kinds = {found.held[place].kind}
            for option in found.options[place] if len(found.parties) <= 3 and found.held[place].sql else ():
                if (
                    option.kind in kinds
                    or not option.sql
                    or option.kind == "other"
                    or option.cost > _UNLIKELY
                    or len(kinds) > _ALTERNATIVES
                ):
                    continue
                held = (*found.held[:place], option, *found.held[place + 1 :])
                other = replace(found, held=held)
                if self._trial(self._plan(other, orders.arranged(order, other.holdings)), other).is_exact:
                    kinds.add(option.kind)
                    alternatives.setdefault(party.name, []).append(option)
        return alternatives


def _combinations(options: Sequence[list[Holding]]) -> list[tuple[Holding, ...]]:
    """In a long cycle, only those in which every party did the same kind of thing, as far as it could."""
    if len(options) <= 3:
        return list(product(*(one[: 5 if len(options) == 3 else None] for one in options)))
    kinds = dict.fromkeys(one.kind for listed in options for one in listed)
    return [tuple(next((one for one in listed if one.kind == kind), listed[0]) for listed in options) for kind in kinds]


def _fails_early(trial: Trial) -> bool:
    """Whether the run went wrong before the waiting statements, so that no order of those will help."""
    steps = trial.plan.steps
    first = next((at for at, line in enumerate(steps) if line.waits), 0)
    return bool(trial.run.refused) or any(step.error or step.blocked_by for step in trial.run.steps[:first])
