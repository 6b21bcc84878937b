"""A run as the sandbox steps through it: the timeline, its stops, the mistakes to underline, and the state at a stop.

The shapes are declared for the page in sandbox/src/engine/answers.ts.
"""

import re
from collections.abc import Iterator
from dataclasses import asdict, is_dataclass
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any

from lesson_engine.browser.editing import awaiting_steps
from lesson_engine.model.events import DeadlockFound, Event, Target
from lesson_engine.model.state import State
from lesson_engine.report import story, wording
from lesson_engine.report.html import transcript_html
from lesson_engine.report.landmarks import landmarks
from lesson_engine.script import run_script
from lesson_engine.script.pasted import with_labels
from lesson_engine.script.reader import read_script
from lesson_engine.script.replay import Replay
from lesson_engine.script.transcript import Dialect, Frame, Refused, Rested, Step, TimePassed, Transcript
from lesson_engine.sql.errors import Refusal

Json = dict[str, Any]

STEPS_SHOWN = 3_000
"""A browser takes seconds to lay out more than this, and the page would freeze meanwhile."""
MISTAKES_SHOWN = 50
MISTAKE_CODES = re.compile(r"42...|0A000|22P02|1052|1054|1064|1093|1136|1146|1305")
"""Errors in the statement itself, which no other order of steps would avoid."""

_WORD = re.compile(r"\w+|\S")


def run(script: str, dialect: Dialect, root: str = "", live: bool = False, schema: str = "") -> Json:
    check_length(script, dialect)
    replay = _replay(script, dialect, live, schema)
    transcript = replay.transcript
    mistakes = [*islice(_step_mistakes(transcript), MISTAKES_SHOWN)]
    refused = transcript.refused
    return {
        "html": transcript_html(transcript, root),
        "summary": f"Stopped at {refused.place}. {refused.message}" if refused else story.summary(transcript),
        "sessions": wording.in_order(transcript.sessions),
        "frames": [_frame(transcript, frame) for frame in transcript.frames],
        "highlight": _highlight(transcript),
        "deadlock": _first_frame(transcript, DeadlockFound),
        "landmarks": [*map(asdict, landmarks(transcript))],
        "mistakes": refusal_marks(transcript.script, schema, refused) + mistakes,
        "converted": with_labels(script) if refused or len(transcript.sessions) < 2 else None,
        "prompts": [*_prompts(replay)] if live else [],
    }


def state(script: str, dialect: Dialect, live: bool, frame: int, schema: str = "") -> Json:
    """A deadlock is broken before anything comes to rest, so its cycle is added from the events."""
    replay = _replay(script, dialect, live, schema)
    deadlocks = [event for event in _events(replay.transcript, frame) if isinstance(event, DeadlockFound)]
    picture: Json = _plain(replay.picture(frame))
    return picture | {"deadlocks": _plain(tuple(deadlocks))}


def export(script: str, dialect: Dialect, format: str, schema: str = "", root: str = "") -> str:
    from lesson_engine.report.exports import EXPORTS

    transcript = run_script(script, dialect, schema=schema)
    if refused := transcript.refused:
        raise Refusal(f"Only a script that runs can be exported. {refused.place.capitalize()}: {refused.message}")
    return transcript_html(transcript, root) if format == "html" else EXPORTS[format](transcript)


def check_length(script: str, dialect: Dialect) -> None:
    try:
        items = read_script(script, dialect, finished=False).items
    except Refusal:
        return  # Running it says why, and where.
    if len(items) > STEPS_SHOWN:
        raise Refusal(f"The page shows up to {STEPS_SHOWN:,} steps. Run a longer script with lesson-engine run.")


def refusal_marks(script: str, schema: str, first: Refused | None) -> list[Json]:
    if first is None:
        return []
    text = schema if first.in_schema else script
    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    marks = (
        _mark(text, line_starts[min(refused.line, len(line_starts)) - 1] + refused.column - 1, None, refused.message)
        for refused in (first, *first.others)
    )
    return [mark | {"inSchema": True} if first.in_schema else mark for mark in marks]


@lru_cache(maxsize=1)
def _replay(script: str, dialect: Dialect, live: bool, schema: str) -> Replay:
    """The latest run is kept for the states that the reader may ask of it."""
    text = awaiting_steps(script, dialect) if live and script.strip() else script
    return Replay(text, dialect, finish=not live, schema=schema)


def _plain(value: object) -> Any:
    if isinstance(value, Target):
        return asdict(value) | {"text": wording.places([value])}
    if is_dataclass(value):
        return {name: _plain(getattr(value, name)) for name in value.__dataclass_fields__}
    return [*map(_plain, value)] if isinstance(value, tuple) else value


def _events(transcript: Transcript, index: int) -> tuple[Event, ...]:
    frames = transcript.frames
    return transcript.timeline[frames[index - 1].end if index else 0 : frames[index].end]


def _frame(transcript: Transcript, frame: Frame) -> Json:
    if frame.kind != "step":
        labels = {"setup": "After set-up", "time": "Time passes", "resume": "A step runs on"}
        return {"label": labels[frame.kind], "step": frame.step, "lines": None}
    step = transcript.steps[frame.step - 1]
    label = f"Step {step.number} of {len(transcript.steps)}"
    return {"label": label, "step": step.number, "lines": {"first": step.line, "last": step.end_line}}


def _first_frame(transcript: Transcript, kind: type[Event]) -> int | None:
    indexes = range(len(transcript.frames))
    return next((i for i in indexes if any(isinstance(event, kind) for event in _events(transcript, i))), None)


def _highlight(transcript: Transcript) -> int:
    """The first wait, or else the last stop before a transaction is ended."""
    if (wait := _first_frame(transcript, Rested)) is not None:
        return wait
    endings = (step.number for step in transcript.steps if wording.command(step.text) in ("COMMIT", "ROLLBACK"))
    ending = next(endings, len(transcript.steps) + 1)
    return max((index for index, frame in enumerate(transcript.frames) if frame.step < ending), default=0)


def _step_mistakes(transcript: Transcript) -> Iterator[Json]:
    for step in transcript.steps:
        if (error := step.error) and MISTAKE_CODES.fullmatch(error.code):
            message = " ".join(filter(None, (error.message, error.hint and f"({error.hint})")))
            if error.position is not None and _as_typed(step, error.position):
                yield _mark(transcript.script, step.start + error.position, None, message)
            else:
                yield _mark(transcript.script, step.start, step.end, message)


def _as_typed(step: Step, position: int) -> bool:
    """Whether no variable was filled in before this position of the SQL."""
    return position <= len(step.text) and (step.sql or "")[:position] == step.text[:position]


def _mark(script: str, start: int, end: int | None, message: str) -> Json:
    """Without an end, the word at `start` is marked. The editor counts in UTF-16."""
    if end is None:
        word = _WORD.match(script, start)
        end = word.end() if word else start
    first, last = (len(script[:offset].encode("utf-16-le")) // 2 for offset in (start, end))
    return {"start": first, "end": last, "message": message}


def _prompts(replay: Replay) -> Iterator[Json]:
    transcript = replay.transcript
    picture = replay.picture(len(transcript.frames) - 1) if transcript.frames else State((), (), (), ())
    states = {session.name: session.state for session in picture.sessions}
    waiting = {step.session: step for step in transcript.steps if step.status == "waiting"}
    finished = run_script(transcript.script, transcript.dialect, schema=transcript.schema) if waiting else transcript
    timed = {event.session for event in finished.timeline[len(transcript.timeline) :] if isinstance(event, TimePassed)}
    for name in transcript.sessions:
        said = states.get(name, "idle")
        if name in waiting:
            blockers = sorted({edge.blocker for edge in picture.waits if edge.waiter == name})
            said = f"waiting for {wording.listed(blockers or waiting[name].blocked_by)}".removesuffix(" for ")
        yield {"session": name, "state": said, "timer": name in timed}
