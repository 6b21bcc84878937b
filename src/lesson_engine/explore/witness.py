"""Writes one path of a search as a script that `run` takes."""

from collections.abc import Iterator
from itertools import pairwise

from lesson_engine.explore.outcomes import Outcome, Seen
from lesson_engine.explore.world import Move, Rules, Transition
from lesson_engine.script.items import Command, Item, is_check, write_script


def outcome_of(rules: Rules, path: list[Transition], orders: int, *, connect_first: bool) -> Outcome:
    seen: dict[str, list[Seen]] = {session: [] for session in rules.programs}
    for step in (step for transition in path for step in transition.seen if isinstance(step, Seen)):
        seen[step.session].append(step)
    shown = list(_shown_moves(path))
    movers = [move.session for move, _ in shown if move and not is_check(move.session)]
    return Outcome(
        write_script(rules.script, _items(shown), connect_first),
        tuple(step for steps in seen.values() for step in steps),
        tuple(transition.sent.session for transition in path if transition.sent),
        switches=sum(before != after for before, after in pairwise(movers)),
        orders=orders,
        plans=tuple((one.sent.line, one.move.plan) for one in path if one.sent and one.move and one.move.plan),
        left_open=path[-1].left_open,
    )


def _shown_moves(path: list[Transition]) -> Iterator[tuple[Move | None, Transition]]:
    """Each transition with its move, or with None if it only runs on from a stop at which nothing else happened."""
    previous = path[0]
    for transition in path:
        move = transition.move
        runs_on = move and move.kind == "resume" and not previous.timed and move.session in dict(previous.paused)
        yield None if runs_on else move, transition
        previous = transition


def _items(shown: list[tuple[Move | None, Transition]]) -> Iterator[Item]:
    """A statement's \\pause comes before it, so the path is read backwards to learn which stops were used."""
    backwards: list[Item] = []
    resumed: set[str] = set()
    stops: dict[str, list[str]] = {}
    for move, transition in reversed(shown):
        backwards += reversed(transition.after)
        for session, (at, count) in transition.paused:
            if session in resumed:
                resumed.remove(session)
                stops.setdefault(session, []).append(f"{at} {count}")
        if statement := transition.sent:
            backwards.append(statement)
            if move and move.plan:
                backwards.append(Command(statement.session, "plan", move.plan))
            if places := stops.pop(statement.session, None):
                backwards.append(Command(statement.session, "pause", " ".join(reversed(places))))
        elif move:
            backwards.append(Command(move.session, move.kind))
            if move.kind == "resume":
                resumed.add(move.session)
    return reversed(backwards)
