"""A depth-first search of every interleaving, which follows each distinct state only once.

Three sessions of four steps have 34,650 orders, but only a few hundred states. Two points have the same futures if
their sessions stand at the same places and their servers have equal fingerprints, so the second takes them from the
first.

How equal is equal enough? That is learnt from the first. Once all its futures have been run, the search knows how deep
any statement in them looked, and files them under just so many layers of the fingerprint. If none of them scanned a
table, they serve every state with the same content, wherever its rows lie. If one read pg_locks, they serve no other.

A point with a suspended statement is known by that statement's trail, but cannot be copied. It is reached again by
replaying from the last quiet point before it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from lesson_engine.explore.futures import Combiner, Futures, Mark
from lesson_engine.explore.openings import Openings, Unplaced, placed, send_openings
from lesson_engine.explore.outcomes import DEFAULT_BUDGET, Exploration, Grain, Outcome, Progress
from lesson_engine.explore.plans import Plans
from lesson_engine.explore.witness import outcome_of
from lesson_engine.explore.world import Move, Recording, Rules, Transition, World
from lesson_engine.garbage import collecting_seldom
from lesson_engine.model.searchable import Layers, Sight, Undivided
from lesson_engine.model.server import Options, StopKind
from lesson_engine.script import setup, steps
from lesson_engine.script.items import Statement, is_check
from lesson_engine.script.reader import read_script
from lesson_engine.script.source import normalise
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.errors import Refusal

Reporter = Callable[[Progress], bool | None]
"""Called every so often. It returns True to stop the search."""

_REPORT_EVERY = 200
_ROWS_PER_UNIT = 100
"""Visiting or copying this many rows costs as much of the budget as one statement."""
_BYTES_PER_UNIT = 10_000
"""A path keeps its events and results. A move that leaves more than this of them costs more."""
_FUTURES_PER_UNIT = 40
_REPLAYS_PER_UNIT = 3
"""A move that is only replayed needs no copy and no fingerprint."""


def explore(
    text: str,
    dialect: Dialect = "postgres",
    *,
    grain: Grain = "statement",
    retries: int = 0,
    plans: bool = False,
    budget: int = DEFAULT_BUDGET,
    progress: Reporter | None = None,
    schema: str = "",
) -> Exploration:
    """Find every outcome that some order of the script's steps gives.

    A transaction that fails with a serialization failure or a deadlock starts again, up to `retries` times.
    With `plans`, each statement that locks rows is also tried under every other plausible plan.
    """
    if grain not in get_args(Grain):
        raise ValueError(f"{grain!r} is no grain; use statement or row.")
    shown = ""
    try:
        shown = normalise(text)
        return Search(
            Rules.of(read_script(shown, dialect, schema=schema), grain, retries, plans), budget, progress
        ).run()
    except Refusal as refusal:
        return Exploration((), grain, retries, refused=steps.refused_in_script(refusal, shown))
    except steps.Stopped as stopped:
        return Exploration((), grain, retries, refused=stopped.refused)


@dataclass(slots=True)
class _Point:
    arrival: Transition
    orders: int
    """How many orders the arrival stands for."""
    unplaced: Unplaced
    layers: Layers
    sight: Sight
    """How deep its futures have looked so far."""
    quiet: bool
    recording: Recording
    world: World | None
    """None once a move has been made in it."""
    untried: list[Move]
    futures: Futures = field(default_factory=dict)


@dataclass
class _MissedPause(Exception):
    """The search has to start again, with more places to switch at."""

    kinds: frozenset[StopKind]


class Search:
    """Without `reduces` it runs every order to its end, which is what the tests hold the reductions to."""

    def __init__(
        self, rules: Rules, budget: int, progress: Reporter | None, mark: Mark | None = None, *, reduces: bool = True
    ) -> None:
        self._rules, self._budget, self._progress = rules, budget, progress
        self._reduces = reduces and sum(not is_check(session) for session in rules.programs) > 1
        self._combiner = Combiner(list(rules.programs), mark)
        self._openings: Openings = {}
        self._known: dict[Layers, Futures] = {}
        self._stack: list[_Point] = []
        self._found: Futures = {}
        self._depth = Sight.CONTENT
        """The deepest layer that has been needed so far. Deeper ones are not computed."""
        self._sees_pids = False
        self._undivided: set[Undivided] = set()
        self._spent = 0.0
        self._states = 0

    @collecting_seldom()
    def run(self) -> Exploration:
        """Raises `Refusal` or `Stopped` if any order is refused."""
        options = Options(pauses=self._rules.grain == "row", searched=True)
        world, arrival = World.start(self._rules, setup.start(self._rules.script, options)[0])
        world.plans = Plans() if self._rules.plans else None
        found = self._round(world, arrival)
        while found.complete and world.plans and world.plans.widen():
            narrower, found = found, self._round(world, arrival)
            if narrower.failed and not found.failed:  # It was stopped before it got that far again.
                return replace(narrower, stopped=found.stopped)
        return found

    def _round(self, world: World, arrival: Transition) -> Exploration:
        try:
            found = self._reduces and self._search(*send_openings(world), arrival)
            found = found or self._search(world, {}, arrival)
        except _MissedPause as missed:
            world.left_out -= missed.kinds
            return self._round(world, arrival)
        assert found
        return found

    def paths(self) -> list[tuple[Outcome, list[Transition]]]:
        """Each outcome found so far with its simplest path, in the order in which they are reported."""
        futures = self._found
        for point in reversed(self._stack):
            earlier: Futures = {}
            self._combiner.add(earlier, point.arrival, point.futures, point.orders)
            self._combiner.add(earlier, point.arrival, futures, point.orders)
            futures = earlier
        paths = [(list(placed(future.path(), self._openings)), future.orders) for future in futures.values()]
        found = [(outcome_of(self._rules, path, orders, connect_first=self._sees_pids), path) for path, orders in paths]
        return sorted(found, key=lambda pair: (not pair[0].failed, pair[0].switches, pair[0].order))

    def _search(self, world: World, openings: Openings, arrival: Transition) -> Exploration | None:
        """None if the openings turn out to matter."""
        self._openings, self._known, self._stack, self._found = openings, {}, [], {}
        self._enter(world, arrival, 1, Unplaced(frozenset(openings)))
        next_report = self._spent + _REPORT_EVERY
        while self._stack:
            point = self._stack[-1]
            if not point.untried:
                self._leave()
                continue
            if self._spent >= self._budget:
                return self._result("budget")
            if self._progress and self._spent >= next_report:
                next_report = self._spent + _REPORT_EVERY
                if self._progress(self._report()):
                    return self._result("request")
            move = point.untried.pop()
            world = self._world_to_move_in(point)
            transition = self._apply(world, move)
            if missed := world.missed_pauses:
                raise _MissedPause(missed)
            if point.unplaced.could_be_noticed_by(transition):
                return None
            unplaced, orders = point.unplaced.after(move, openings)
            self._enter(world, transition, orders, unplaced)
        return self._result(None)

    # --8<-- [start:merge]
    def _enter(self, world: World, arrival: Transition, orders: int, unplaced: Unplaced) -> None:
        moves, sight = world.moves(), world.sight
        layers = self._fingerprint(world, unplaced) if moves and sight <= self._depth else ()
        for depth in range(sight, len(layers)):
            if (futures := self._known.get(layers[: depth + 1])) is not None:
                self._pass_back(arrival, orders, futures, Sight(depth))
                return
        self._states += 1
        # The session that moved last goes first, so that a search cut short has seen the simplest orders.
        last = arrival.move.session if arrival.move else None
        moves.sort(key=lambda move: move.session != last)
        point = _Point(arrival, orders, unplaced, layers, sight, world.quiet, world.recording(), world, moves[::-1])
        if not moves:
            self._combiner.add(point.futures, world.ending(), self._combiner.nothing())
        self._stack.append(point)

    def _leave(self) -> None:
        point = self._stack.pop()
        if point.sight < len(point.layers):
            self._known[point.layers[: point.sight + 1]] = point.futures
        self._pass_back(point.arrival, point.orders, point.futures, point.sight)

    def _pass_back(self, arrival: Transition, orders: int, futures: Futures, sight: Sight) -> None:
        self._spent += len(futures) / _FUTURES_PER_UNIT
        self._combiner.add(self._stack[-1].futures if self._stack else self._found, arrival, futures, orders)
        if self._stack:
            self._stack[-1].sight = max(self._stack[-1].sight, arrival.sight, sight)

    # --8<-- [end:merge]

    def _fingerprint(self, world: World, unplaced: Unplaced) -> Layers:
        if not self._reduces:
            return ()
        self._spent += world.server.size() / _ROWS_PER_UNIT / 2
        content, *deeper = world.fingerprint(self._depth)
        return frozenset([(content, unplaced)]), *deeper  # A frozenset computes its hash only once.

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
            world.replay(point.arrival.move, point.recording)
            self._spent += 1 / _REPLAYS_PER_UNIT
            if point is last_quiet:
                point.world = self._copy(world)
        self._spent += (world.server.work - origin.server.work) / _ROWS_PER_UNIT / _REPLAYS_PER_UNIT
        return world

    def _copy(self, world: World) -> World:
        self._spent += world.server.size() / _ROWS_PER_UNIT / 2
        return world.copy()

    def _apply(self, world: World, move: Move) -> Transition:
        work, kept = world.server.work, world.server.kept
        transition = world.apply(move)
        self._spent += max(1, (world.server.kept - kept) / _BYTES_PER_UNIT)
        self._spent += (world.server.work - work) / _ROWS_PER_UNIT
        self._undivided |= world.server.lookout.undivided
        if transition.sight == Sight.EVERYTHING:
            self._sees_pids = True
        else:
            self._depth = max(self._depth, transition.sight)
        return transition

    def _report(self) -> Progress:
        outcomes = max(len(point.futures) for point in self._stack)
        return Progress(int(self._spent), self._budget, self._states, outcomes, lambda: self._result("request"))

    def _result(self, stopped: Literal["budget", "request"] | None) -> Exploration:
        outcomes = tuple(outcome for outcome, _ in self.paths())
        rules = self._rules
        senders = {item.session for item in rules.script.items if isinstance(item, Statement)}
        sessions = tuple(name for name in rules.programs if name in senders and not is_check(name))
        return Exploration(
            outcomes,
            rules.grain,
            rules.retries,
            self._states,
            int(self._spent),
            stopped=stopped,
            sessions=sessions if rules.script.labelled else (),
            tried_plans=rules.plans,
            undivided=tuple(sorted(self._undivided)),
        )
