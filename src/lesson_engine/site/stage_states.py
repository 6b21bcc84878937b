"""Every state of a small script, worked out by the build so that a stage answers at once and needs no engine.

Orders that lead to the same server, terminals and scene share a state. A scene is stored as the numbers of its pieces,
each of which is stored once: most moves change one column, the news, and little else.
"""

import json
from collections import deque
from collections.abc import Hashable, Sequence

from lesson_engine.browser.stage.position import Position, as_written
from lesson_engine.browser.stage.production import Json, Production, Staging
from lesson_engine.browser.stage.programme import programme
from lesson_engine.browser.stage.scenes import scene
from lesson_engine.model.searchable import Sight
from lesson_engine.script.transcript import Dialect
from lesson_engine.site.cache import kept
from lesson_engine.sql.errors import Refusal

MOST_STATES = 600


@kept
def precomputed(script: str, dialect: Dialect, staging: Staging, start: int, most: int) -> Json:
    """`opening` goes in the page, and `graph` in a file. `start` counts the steps played before the reader arrives.

    The order as written is always there. Up to `most` states, so are the others that go on from `start`.
    """
    production = Production(script, dialect, staging)
    performance = as_written(production)
    positions = performance.positions
    first = performance.before.get(start + 1, len(positions) - 1)
    if staging.asked:
        first = _before_answer(production, positions[: performance.before[staging.asked] + 1])
    depth = Sight.IDS if staging.picture in ("versions", "horizon") else Sight.ORDER
    while (graph := _Graph(positions, first, depth, most)).deepest > depth:
        depth = graph.deepest
    opening = {"written": positions[-1].moves, "scenes": [*map(scene, positions[: first + 1])]}
    return {
        "opening": programme(production) | opening,
        "graph": {
            "pieces": [*map(json.loads, graph.pieces)],
            "moves": graph.moves,
        },
        "reached": scene(positions[-1])["verdict"]["reached"],
        "ending": _ending([*map(scene, positions)]),
    }


def _ending(scenes: Sequence[Json]) -> list[Json]:
    """For each session, the result of each step and the places of those that waited."""
    return [
        {
            "marks": columns[-1]["marks"],
            "waited": sorted({each["at"] for each in columns if each["state"] == "waiting"}),
        }
        for columns in zip(*(each["columns"] for each in scenes), strict=True)
    ]


def _before_answer(production: Production, positions: Sequence[Position]) -> int:
    """The last position at which the asked step has been neither sent nor passed over."""
    asked = production.statements[production.staging.asked - 1]
    place = production.piles[asked.session].index(asked)
    return max(
        (n for n, each in enumerate(positions) if len(each.play.clients[asked.session].fates) <= place), default=0
    )


class _Graph:
    """It gives up as soon as a statement looks deeper than the `depth` at which it tells states apart."""

    def __init__(self, written: Sequence[Position], first: int, depth: Sight, most: int) -> None:
        self.depth = self.deepest = depth
        self.pieces: dict[str, int] = {}
        self.states: dict[Hashable, int] = {}
        self.moves: list[dict[str, list[int]]] = []
        """For each state and session: the state that its move leads to, and then the pieces of the scene."""
        self.unvisited: deque[tuple[int, Position]] = deque()
        state = self.state(written[0], scene(written[0]))
        for count, position in enumerate(written[1:], 1):
            if count <= first:
                self.unvisited.clear()  # The reader cannot take back what was played before they came.
            state = self.link(state, position)
        self.spread(most)

    def stored(self, drawn: Json) -> list[int]:
        pieces = [drawn["news"], drawn["picture"], drawn["verdict"], *drawn["columns"]]
        return [self.pieces.setdefault(json.dumps(piece), len(self.pieces)) for piece in pieces]

    def state(self, position: Position, drawn: Json) -> int:
        self.deepest = max(self.deepest, position.sight)
        key = position.future(self.depth), json.dumps(drawn | {"news": None})
        if key not in self.states:
            self.states[key] = len(self.moves)
            self.unvisited.append((len(self.moves), position))
            self.moves.append({})
        return self.states[key]

    def link(self, origin: int, position: Position) -> int:
        drawn = scene(position)
        state = self.state(position, drawn)
        self.moves[origin][position.moves[-1]] = [state, *self.stored(drawn)]
        return state

    def spread(self, most: int) -> None:
        while self.unvisited and len(self.moves) < most and self.deepest == self.depth:
            state, position = self.unvisited.popleft()
            for name in position.movers:
                if name not in self.moves[state]:
                    try:
                        self.link(state, position.after(name))
                    except Refusal:
                        continue  # The engine in the browser will refuse this move too, and say why.
