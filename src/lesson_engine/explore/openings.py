"""Steps that commute with every other, and so need not be tried in every place.

A session's first BEGIN takes no lock and no snapshot, and reads nothing that another session writes. Wherever it stands
before the session's next step, the outcome is the same. So the search sends all such *openings* at the start, which
saves most of its states, and only counts the places where each could have stood. The outcome's script has it just
before that next step.

An opening does read the clock, and pg_stat_activity shows it. If time passes or a statement sees everything while one
could still be unsent, the search starts again without this.
"""

from collections.abc import Iterable, Iterator, Mapping
from math import comb
from typing import NamedTuple

from lesson_engine.explore.world import Move, Transition, World
from lesson_engine.model.searchable import Sight
from lesson_engine.script.items import is_check

Openings = Mapping[str, tuple[Transition, ...]]


def send_openings(world: World) -> tuple[World, Openings]:
    openings: dict[str, tuple[Transition, ...]] = {}
    for session in world.places:
        while not is_check(session) and world.quiet and world.opens(session):
            trial = world.copy()
            transition = trial.apply(Move(session, "send"))
            # A session's last step stays a move, and so does one that starts a timer.
            if not trial.quiet or not trial.places[session].statement or trial.server.timers():
                break
            world, openings[session] = trial, (*openings.get(session, ()), transition)
    return world, openings


class Unplaced(NamedTuple):
    """The sessions that have made no move but their openings, and the number of steps that the others have made."""

    sessions: frozenset[str]
    steps: int = 0

    # --8<-- [start:count]
    def after(self, move: Move, openings: Openings) -> tuple["Unplaced", int]:
        """Also gives the number of orders that the move stands for."""
        count = len(openings[move.session]) if move.session in self.sessions else 0
        sessions = self.sessions - {move.session}
        return Unplaced(sessions, self.steps + count + 1 if sessions else 0), comb(self.steps + count, count)

    # --8<-- [end:count]

    def could_be_noticed_by(self, transition: Transition) -> bool:
        return bool(self.sessions) and (transition.timed or transition.sight == Sight.EVERYTHING)


def placed(path: Iterable[Transition], openings: Openings) -> Iterator[Transition]:
    unplaced = dict(openings)
    for transition in path:
        yield from unplaced.pop(transition.move.session, ()) if transition.move else ()
        yield transition
