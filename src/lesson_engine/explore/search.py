"""A depth-first search of every interleaving, which visits each distinct state once.

Two points whose sessions stand at the same places, and whose servers have equal fingerprints, have the same futures.
That is the only reduction, and it needs no theory of which statements commute. A point with a suspended statement can
be neither fingerprinted nor copied, so it is reached again by replaying from the last quiet point before it.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Literal, get_args

from lesson_engine.explore.futures import Combiner, Futures, Mark
from lesson_engine.explore.outcomes import DEFAULT_BUDGET, Exploration, Grain, Outcome, Progress
from lesson_engine.explore.witness import outcome_of
from lesson_engine.explore.world import Move, Rules, Transition, World
from lesson_engine.model.server import Options
from lesson_engine.script import setup, steps
from lesson_engine.script.items import is_check
from lesson_engine.script.reader import read_script
from lesson_engine.script.source import normalise
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.errors import Refusal

Reporter = Callable[[Progress], bool | None]
"""Called every so often. It returns True to stop the search."""

_REPORT_EVERY = 200
_ROWS_PER_UNIT = 100
"""Visiting or copying this many rows costs as much of the budget as one statement."""
_SMALL_SERVER = 1_000
"""A fingerprint is kept, so it is charged for once a server has done this much work. That bounds the memory."""
_FUTURES_PER_UNIT = 20


def explore(
    text: str,
    dialect: Dialect = "postgres",
    *,
    grain: Grain = "statement",
    retries: int = 0,
    budget: int = DEFAULT_BUDGET,
    progress: Reporter | None = None,
    schema: str = "",
) -> Exploration:
    """Find every outcome that some order of the script's steps gives.

    A transaction that fails with a serialization failure or a deadlock starts again, up to `retries` times.
    """
    if grain not in get_args(Grain):
        raise ValueError(f"{grain!r} is no grain; use statement or row.")
    shown = ""
    try:
        shown = normalise(text)
        return Search(Rules.of(read_script(shown, dialect, schema=schema), grain, retries), budget, progress).run()
    except Refusal as refusal:
        return Exploration((), grain, retries, refused=steps.refused_in_script(refusal, shown))
    except steps.Stopped as stopped:
        return Exploration((), grain, retries, refused=stopped.refused)


@dataclass(slots=True)
class _Point:
    arrival: Transition
    key: Hashable | None
    quiet: bool
    world: World | None
    """None once a move has been made in it."""
    untried: list[Move]
    futures: Futures = field(default_factory=dict)


class Search:
    def __init__(self, rules: Rules, budget: int, progress: Reporter | None, mark: Mark | None = None) -> None:
        self._rules = rules
        self._merges = not rules.shows_ids and sum(not is_check(session) for session in rules.programs) > 1
        self._budget = budget
        self._progress = progress
        self._options = Options(record=mark is not None, pauses=rules.grain == "row")
        self._combiner = Combiner(list(rules.programs), mark)
        self._known: dict[Hashable, Futures] = {}
        self._stack: list[_Point] = []
        self._found: Futures = {}
        self._spent = 0.0
        self._states = 0

    def run(self) -> Exploration:
        """Raises `Refusal` or `Stopped` if any order is refused."""
        world, arrival = World.start(self._rules, setup.start(self._rules.script, self._options)[0])
        self._enter(world, arrival)
        next_report = _REPORT_EVERY
        while self._stack:
            point = self._stack[-1]
            if not point.untried:
                self._leave()
                continue
            if self._spent >= self._budget:
                return self._result("budget")
            if self._progress and self._spent >= next_report:
                next_report = int(self._spent) + _REPORT_EVERY
                if self._progress(self._report()):
                    return self._result("request")
            move = point.untried.pop()
            world = self._world_to_move_in(point)
            self._enter(world, self._apply(world, move))
        return self._result(None)

    def paths(self) -> list[tuple[Outcome, list[Transition]]]:
        """Each outcome found so far with its simplest path, in the order in which they are reported."""
        futures = self._found
        for point in reversed(self._stack):
            earlier: Futures = {}
            self._combiner.add(earlier, point.arrival, point.futures)
            self._combiner.add(earlier, point.arrival, futures)
            futures = earlier
        paths = [(future.path(), future.orders) for future in futures.values()]
        found = [(outcome_of(self._rules, path, orders), path) for path, orders in paths]
        return sorted(found, key=lambda pair: (not pair[0].failed, pair[0].switches, pair[0].order))

    def _enter(self, world: World, arrival: Transition) -> None:
        moves = world.moves()
        key = None
        if moves and world.quiet and self._merges:
            key = world.fingerprint()
            self._spent += max(world.server.work - _SMALL_SERVER, 0) / _ROWS_PER_UNIT
            if (futures := self._known.get(key)) is not None:
                self._pass_back(arrival, futures)
                return
        self._states += 1
        # The session that moved last goes first, so that a search cut short has seen the simplest orders.
        last = arrival.move.session if arrival.move else None
        moves.sort(key=lambda move: move.session != last)
        point = _Point(arrival, key, world.quiet, world, moves[::-1])
        if not moves:
            self._combiner.add(point.futures, world.ending(), self._combiner.nothing())
        self._stack.append(point)

    def _leave(self) -> None:
        point = self._stack.pop()
        if point.key is not None:
            self._known[point.key] = point.futures
        self._pass_back(point.arrival, point.futures)

    def _pass_back(self, arrival: Transition, futures: Futures) -> None:
        self._spent += len(futures) / _FUTURES_PER_UNIT
        self._combiner.add(self._stack[-1].futures if self._stack else self._found, arrival, futures)

    def _world_to_move_in(self, point: _Point) -> World:
        """The last move from a point uses up its world, to save a copy. The first point always keeps its own."""
        world = point.world or self._replay()
        if point.quiet and (point.untried or point is self._stack[0]):
            point.world = world
            return self._copy(world)
        point.world = None
        return world

    def _replay(self) -> World:
        """Reach the newest point again, and leave a world at the last quiet one on the way for the next time."""
        start = max(index for index, point in enumerate(self._stack) if point.world)
        last_quiet = next(point for point in reversed(self._stack) if point.quiet)
        origin = self._stack[start].world
        assert origin
        world = self._copy(origin)
        for point in self._stack[start + 1 :]:
            assert point.arrival.move
            self._apply(world, point.arrival.move)
            if point is last_quiet:
                point.world = self._copy(world)
        return world

    def _copy(self, world: World) -> World:
        self._spent += world.server.work / _ROWS_PER_UNIT / 2
        return world.copy()

    def _apply(self, world: World, move: Move) -> Transition:
        before = world.server.work
        transition = world.apply(move)
        self._spent += 1 + (world.server.work - before) / _ROWS_PER_UNIT
        return transition

    def _report(self) -> Progress:
        outcomes = max(len(point.futures) for point in self._stack)
        return Progress(int(self._spent), self._budget, self._states, outcomes, lambda: self._result("request"))

    def _result(self, stopped: Literal["budget", "request"] | None) -> Exploration:
        outcomes = tuple(outcome for outcome, _ in self.paths())
        rules = self._rules
        return Exploration(outcomes, rules.grain, rules.retries, self._states, int(self._spent), stopped=stopped)
