"""A run that can give a picture of the server at any frame, without having taken them all.

A picture costs more than a step, and a reader looks at few. So the run keeps a copy of itself now and then, and a
picture is taken by playing on from the copy before it.
"""

from contextlib import suppress

from lesson_engine.model.state import State
from lesson_engine.script.runner import Run, watched_run
from lesson_engine.script.transcript import Dialect, Transcript

_STRETCH = 16
"""So many frames are pictured at a time, and at least so many lie between two copies."""
_BYTES_PER_FRAME = 200_000
"""A server that holds more is copied less often."""


class _Pictured(Exception):
    """Stops a replay that has got far enough."""


class Replay:
    def __init__(self, text: str, dialect: Dialect, *, finish: bool = True, schema: str = "") -> None:
        self._finish = finish
        self._copies: dict[int, Run] = {}
        self._pictures: dict[int, State] = {}
        self.transcript = Transcript(text, dialect)
        if finish or text.strip():  # Live sessions begin with nothing typed, which is no mistake.
            self.transcript = watched_run(text, dialect, self._keep_a_copy, finish=finish, schema=schema)

    def _keep_a_copy(self, run: Run, frame: int) -> None:
        apart = max(_STRETCH, run.server.kept // _BYTES_PER_FRAME)
        if frame - next(reversed(self._copies), -apart) >= apart and (copy := run.copy()):
            self._copies[frame] = copy

    def picture(self, frame: int) -> State:
        if frame not in self._pictures:
            first = frame - frame % _STRETCH
            self._take(range(first, min(first + _STRETCH, len(self.transcript.frames))))
        return self._pictures[frame]

    def _take(self, wanted: range) -> None:
        def watch(run: Run, frame: int) -> None:
            if frame in wanted:
                self._pictures[frame] = run.server.inspect()
            if frame == wanted[-1]:
                raise _Pictured

        self._pictures = {}
        start = max(frame for frame in self._copies if frame <= wanted[0])
        run = self._copies[start].copy()
        assert run
        run.watch = watch
        with suppress(_Pictured):
            watch(run, start)
            run.play_on(self._finish)
