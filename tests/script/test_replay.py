"""A picture that is taken by playing on from a copy is the one that the whole run would have taken."""

import random
from pathlib import Path

import pytest

from lesson_engine import run_script
from lesson_engine.script import replay

GOLDENS = Path(__file__).parents[1] / "scripts"
ODD_ENDINGS = [
    "A: BEGIN; UPDATE t SET n = 2;\nB: UPDATE t SET n = 3; SELECT 1;\nA: SELECT 2; SELECT 3;",
    "A: SELECT 1 AS v \\gset\n\\pause lock 1\nUPDATE t SET n = :v + 1;\nB: UPDATE t SET n = 5; SELECT 1;",
    "A: UPDATE t SET n = 2; SELECT 1; SELECT 2; SELECT 3; SELECT no such thing here; SELECT 4;",
]


def scripts(dialect):
    goldens = random.Random(1).sample(sorted((GOLDENS / dialect).rglob("*.sql")), 12)
    yield from (path.read_text(encoding="utf-8") for path in goldens)
    yield from ("CREATE TABLE t (n int); INSERT INTO t VALUES (1);\n" + steps for steps in ODD_ENDINGS)


@pytest.mark.parametrize("dialect", ["postgres", "mysql"])
def test_every_frame_has_the_picture_that_a_whole_run_gives(dialect, monkeypatch):
    monkeypatch.setattr(replay, "_STRETCH", 3)
    for text in scripts(dialect):
        played, frames = replay.Replay(text, dialect), run_script(text, dialect, states=True).frames
        assert len(played.transcript.frames) == len(frames) > 0
        for number in reversed(range(len(frames))):
            assert played.picture(number) == frames[number].state, text
