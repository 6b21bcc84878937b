"""Every precomputed state of the built site is the engine's, whichever order the reader reaches it by."""

import gzip
import json
import re
from collections import deque

import pytest

from lesson_engine.browser.stage.play import Play
from lesson_engine.browser.stage.position import Position
from lesson_engine.browser.stage.production import Production, Staging
from lesson_engine.browser.stage.scenes import scene
from lesson_engine.script import run_script
from lesson_engine.script.items import write_script

FOLDERS = ["", "mvcc", "isolation-levels", "ssi", "row-locks", "phantoms", "vacuum"]
BUDGET = 100_000


def stages_of(page):
    found = re.findall(r'<lesson-stage[^>]*><script type="application/json">(.*?)</script>', page.read_text("utf-8"))
    return [json.loads(each) for each in found]


def stages_in(site_dir, folder):
    pages = (site_dir / folder).rglob("index.html") if folder else [site_dir / "index.html"]
    return [stage for page in pages for stage in stages_of(page)]


def plain(value):
    return json.loads(json.dumps(value))


def as_script(position):
    """The moves as a script for the runner, which knows nothing of the stage."""
    play, items = position.play, []
    typed = dict.fromkeys(play.clients, 0)
    for name, place in play.sent:
        items += play.production.piles[name][typed[name] : place + 1]
        typed[name] = place + 1
    return write_script(play.production.script, items, connect_first=True)


def assert_the_runner_agrees(position):
    play = position.play
    transcript = run_script(as_script(position), play.production.script.dialect, finish=False)
    sent = [step.result for step in transcript.steps if step.status != "not sent"]
    assert sent == [play.statement(number)[1].result for number in range(1, len(play.sent) + 1)], position.moves


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_state_is_the_engines(site_dir, folder):
    """The build reaches a state by its earliest order. This takes the sessions backwards, and so mostly another."""
    stages = stages_in(site_dir, folder)
    assert stages
    for stage in stages:
        source, graph = stage["source"], json.loads((site_dir / stage["graph"]).read_bytes())
        production = Production(source["script"], source["dialect"], Staging(**source["staging"]))
        # The runner fires timers and resumes statements when it chooses, so only other scripts can be given to it.
        is_timed = production.script.uses("pause") or re.search("timeout|sleep", source["script"])
        unvisited, seen = deque([(0, Position(Play(production)))]), {0}
        assert stage["opening"]["scenes"][0] == plain(scene(unvisited[0][1]))
        while unvisited:
            state, position = unvisited.popleft()
            for name, (following, *pieces) in sorted(graph["moves"][state].items(), reverse=True):
                onward = position.after(name)
                news, picture, verdict, *columns = (graph["pieces"][piece] for piece in pieces)
                stored = {"news": news, "picture": picture, "verdict": verdict, "columns": columns}
                assert stored == plain(scene(onward)), (source["script"], onward.moves)
                if following not in seen:
                    seen.add(following)
                    unvisited.append((following, onward))
                    if not onward.movers and not is_timed and len(onward.moves) == len(onward.play.sent):
                        assert_the_runner_agrees(onward)
        assert len(seen) == len(graph["moves"])


def test_a_lessons_own_script_and_data_are_small(site_dir):
    def weight(path):
        return len(gzip.compress(path.read_bytes()))

    def script_and_imports(path):
        imported = re.findall(r'(?:from|import) ?"\./([^"]+)"', path.read_text("utf-8"))
        return {path}.union(*(script_and_imports(path.with_name(name)) for name in imported))

    main = re.search(r'src="(assets/app/main-[^"]+\.js)"', (site_dir / "index.html").read_text("utf-8"))[1]
    code = sum(map(weight, script_and_imports(site_dir / main)))
    weights = {
        str(page.parent.relative_to(site_dir)): code
        + weight(page)
        + sum(weight(site_dir / each["graph"]) for each in stages)
        for page in site_dir.rglob("index.html")
        if (stages := stages_of(page))
    }
    heaviest = max(weights, key=weights.get)
    print(f"script {code:,} bytes; the heaviest page, {heaviest}, {weights[heaviest]:,} with its HTML and states")
    assert weights[heaviest] < BUDGET


def test_no_order_of_the_course_needs_the_engine(site_dir):
    for stage in (stage for folder in FOLDERS for stage in stages_in(site_dir, folder)):
        if stage["source"]["staging"]["asked"]:
            continue
        graph, opening = json.loads((site_dir / stage["graph"]).read_bytes()), stage["opening"]
        names = [session["name"] for session in opening["sessions"]]
        prelude = set(range(len(opening["scenes"]) - 1))
        for state, _, _, _, *columns in (link for moves in graph["moves"] for link in moves.values()):
            movers = {name for name, column in zip(names, columns, strict=True) if graph["pieces"][column]["moves"]}
            assert state in prelude or movers == graph["moves"][state].keys(), stage["source"]["script"]
