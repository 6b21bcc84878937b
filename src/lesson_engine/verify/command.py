"""`lesson-engine verify`: run scripts on the model and on a real server, and print the steps that differ."""

import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lesson_engine.model.events import RecordRemoved
from lesson_engine.script import play, run_script
from lesson_engine.script.reader import read_script
from lesson_engine.script.setup import load_schema
from lesson_engine.script.source import normalise
from lesson_engine.script.steps import Stopped
from lesson_engine.script.transcript import Dialect, Paused, Sent, TimePassed, Transcript, Woke
from lesson_engine.verify.dsn import dialect_of
from lesson_engine.verify.interruptions import interruptible_once
from lesson_engine.verify.real import Database, RealServer, ServerTrouble
from lesson_engine.verify.recording import Difference, differences

PRODUCTS: dict[Dialect, str] = {"postgres": "PostgreSQL", "mysql": "MySQL"}
ATTEMPTS = 5
"""Runs on the server, of which one must agree: sessions race, and a busy machine can let a timer fire early."""
LONGEST_TIMER = 60
LONGEST_SCRIPT = 120
"""Seconds of virtual time, which a real server has to live through."""


@dataclass(frozen=True, slots=True)
class Verdict:
    """`differences` are those of the last run."""

    differences: list[Difference]
    runs: int


@contextmanager
def scratch_database(dsn: str) -> Iterator[Database]:
    """Nothing is created until the first script begins, and all of it is dropped on the way out."""
    database = _connect(dsn)
    try:
        yield database
    finally:
        database.close()


def run_on(
    database: Database,
    script: str,
    allowed: set[int] | None = None,
    after_purge: Container[int] = (),
    model: Transcript | None = None,
) -> Transcript:
    """`model` is the same script's run on the model, which has its schema and says what set-up only kept."""
    schema, opaque = (model.schema, model.opaque) if model else ("", ())
    parsed = read_script(normalise(script), database.dialect, schema=schema)
    database.begin(f"{schema}\n{script}")
    timers = (event for event in (model.timeline if model else ()) if isinstance(event, TimePassed))
    timed = {event.step for event in timers if event.timer == "lock_timeout"}
    server = RealServer(database, allowed, after_purge, {kept.sql for kept in opaque if kept.skipped}, timed)
    try:
        load_schema(schema, database.dialect, server)
    except Stopped as stopped:
        raise ServerTrouble(f"{stopped.refused.place}: {stopped.refused.message}") from None
    transcript = play(parsed, server)
    database.end()
    return transcript


def compare(database: Database, model: Transcript, attempts: int = ATTEMPTS) -> Verdict:
    """The server is sent only the steps that the model ran, so it never sees a statement that the model refuses."""
    if model.refused:
        raise ServerTrouble(f"{model.refused.place}: {model.refused.message}")
    pauses = [event.microseconds / 1e6 for event in model.timeline if isinstance(event, TimePassed)]
    if max(pauses, default=0) > LONGEST_TIMER or sum(pauses) > LONGEST_SCRIPT:
        raise ServerTrouble(
            f"A real server would take {sum(pauses):,.0f} seconds over this script. "
            f"Keep each timer to {LONGEST_TIMER} seconds, and all of them to {LONGEST_SCRIPT}."
        )
    if any(step.plan for step in model.steps):
        raise ServerTrouble("A real server cannot be told its \\plan.")
    if any(isinstance(event, Paused) for event in model.timeline):
        raise ServerTrouble("A real server cannot \\pause inside a statement.")
    allowed = {0, *(step.number for step in model.steps if step.status in ("ended", "waiting"))}
    runs = 0
    while True:
        runs += 1
        # Few scripts depend on purge, so the first run does not wait for it.
        found = differences(
            model, run_on(database, model.script, allowed, steps_after_purge(model) if runs > 1 else (), model)
        )
        if not found or runs == attempts or runs * sum(pauses) > LONGEST_TIMER:
            return Verdict(found, runs)


def steps_after_purge(model: Transcript) -> set[int]:
    steps, purged = set[int](), False
    for event in model.timeline:
        if isinstance(event, RecordRemoved) and event.by == "purge":
            purged = True
        elif isinstance(event, Sent) and purged:
            steps.add(event.step)
            purged = False
    return steps


def first_race(model: Transcript) -> int | None:
    """The place in the timeline of the first step or timer that woke more than one session."""
    start, woken = 0, set[str]()
    for place, event in enumerate(model.timeline):
        if isinstance(event, Sent | TimePassed):
            start, woken = place, set()
        elif isinstance(event, Woke):
            woken.add(event.session)
            if len(woken) > 1:
                return start
    return None


def verify_files(dsn: str, scripts: Iterable[tuple[str, str]], dialect: Dialect | None = None, schema: str = "") -> int:
    """`scripts` are pairs of a name and a text. The DSN decides the dialect, and another than that is a mistake."""
    try:
        if dialect == "mysql" and dialect_of(dsn) != "mysql":
            raise ServerTrouble("A MySQL DSN looks like mysql://user:password@host:3306/")
        with interruptible_once() as ignore_interruptions, scratch_database(dsn) as database:
            try:
                print(
                    f"Each script will run on {PRODUCTS[database.dialect]} {database.version} at {database.address}, "
                    f"in a scratch database, {database.name}, which is dropped afterwards.",
                    flush=True,
                )
                return max((_verify(database, name, text, schema) for name, text in scripts), default=0)
            finally:
                ignore_interruptions()
    except ServerTrouble as trouble:
        return _refuse(str(trouble))


def _verify(database: Database, name: str, text: str, schema: str) -> int:
    model = run_script(text, database.dialect, schema=schema)
    try:
        verdict = compare(database, model)
    except ServerTrouble as trouble:
        database.end()
        return _refuse(f"{name}: not verified: {trouble}")
    if not verdict.differences:
        luck = f", on run {verdict.runs}: the outcome depends on a race or on timing" if verdict.runs > 1 else ""
        print(f"{name}: no step of {len(model.steps)} differs{luck}.", flush=True)
        return 0
    for difference in verdict.differences:
        print(f"{name}:{difference.line}: step {difference}")
    race = "" if first_race(model) is None else " Several sessions wake at once, and a real server lets them race."
    print(f"{name}: {len(verdict.differences)} of {len(model.steps)} steps differ.{race}", flush=True)
    return 1


def _connect(dsn: str) -> Database:
    dialect = dialect_of(dsn)
    try:
        if dialect == "mysql":
            from lesson_engine.verify.mysql import MysqlDatabase

            return MysqlDatabase(dsn)
        from lesson_engine.verify.postgres import PostgresDatabase

        return PostgresDatabase(dsn)
    except ImportError as error:
        raise ServerTrouble(
            f'Verifying on {PRODUCTS[dialect]} needs a driver. In a clone, run: pip install ".[{dialect}]"'
        ) from error


def _refuse(message: str) -> int:
    print(message, file=sys.stderr, flush=True)
    return 2
