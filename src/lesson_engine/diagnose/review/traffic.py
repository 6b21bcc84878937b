"""Searches for an order in which the application's transactions deadlock with the migration.

Neither is wrong by itself, so no reading of the migration can find this. The application holds one table and wants
another, and the migration takes the two the other way round.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lesson_engine.diagnose.review.changes import Migration
from lesson_engine.diagnose.review.findings import Finding
from lesson_engine.explore.search import Reporter, explore
from lesson_engine.model.events import DeadlockFound
from lesson_engine.report.explain import explain
from lesson_engine.report.wording import counted, listed, one_line
from lesson_engine.script import run_script
from lesson_engine.script.items import Item, Script, Statement, is_check, write_script
from lesson_engine.script.reader import read_script
from lesson_engine.script.source import normalise
from lesson_engine.sql.errors import Refusal

MIGRATION = "Migration"
APPLICATION = "App"


@dataclass(frozen=True, slots=True)
class Traffic:
    """`gap` says why no verdict could be reached, and `covered` what a clean one rests on."""

    deadlock: Finding | None = None
    gap: str = ""
    covered: str = ""


def search_traffic(migration: Migration, text: str, progress: Reporter | None) -> Traffic:
    try:
        application = _application(text, migration)
    except Refusal as refusal:
        return Traffic(gap=f"The application's transactions were not tried. Line {refusal.line}: {refusal.message}")
    steps = [replace(item, session=MIGRATION) for item in migration.script().items]
    sessions = [session for session in application.sessions if not is_check(session)]
    gaps, orders = [], 0
    for company in _companies(sessions):
        script = write_script(application, [*steps, *(one for one in application.items if one.session in company)])
        found = explore(script, migration.dialect, progress=progress, schema=migration.schema)
        for outcome in sorted(found.outcomes, key=lambda outcome: outcome.switches):
            if outcome.deadlock and (finding := _deadlock(migration, outcome.script, steps)):
                return Traffic(finding)
        orders += found.orders
        if not found.complete:
            why = found.refused.message if found.refused else "There are too many orders."
            gaps.append(f"The search with {listed(company)} did not finish. {why}")
    gaps += (gap for session in sessions if (gap := _never_works(migration, application, steps, session)))
    covered = (
        f"No deadlock with {listed(sessions)} in {counted(orders, 'order')}, switching between statements. A race "
        "between two locks of one statement was not tried."
    )
    return Traffic(gap=" ".join(gaps)) if gaps else Traffic(covered=covered)


def _application(text: str, migration: Migration) -> Script:
    """A script, whose set-up may add rows. With no label, it is one session."""
    script = read_script(normalise(text), migration.dialect)
    if any(session.casefold() == MIGRATION.casefold() for session in script.sessions):
        raise Refusal(f"The label {MIGRATION} is taken by the migration.", line=script.items[0].line)
    if script.labelled:
        return script
    items = tuple(replace(item, session=APPLICATION) for item in script.items)
    return replace(script, items=items, sessions=(APPLICATION,), body=0)


def _companies(sessions: Sequence[str]) -> Iterator[Sequence[str]]:
    """Each alone first, which gives the simplest script. Then all, since a cycle can run through a queue."""
    yield from ([session] for session in sessions)
    if len(sessions) > 1:
        yield sessions


def _deadlock(migration: Migration, script: str, steps: Sequence[Item]) -> Finding | None:
    """One in which the migration takes part. The application's own are not the migration's doing."""
    transcript = run_script(script, migration.dialect, schema=migration.schema)
    typed = [step for step in transcript.steps if step.session == MIGRATION]
    statements = [item for item in steps if isinstance(item, Statement)]
    lines = {step.number: statement.line for step, statement in zip(typed, statements, strict=False)}
    for found in (event for event in transcript.timeline if isinstance(event, DeadlockFound)):
        if waiting := [lines[edge.step] for edge in found.cycle if edge.waiter == MIGRATION]:
            cycle = next(each for each in explain(transcript)[found.step] if each.premises)
            return Finding("deadlock", tuple(waiting), " ".join(cycle.premises), script)
    return None


def _never_works(migration: Migration, application: Script, steps: Sequence[Item], session: str) -> str:
    """A statement that fails frees its transaction's locks, and so would hide a deadlock."""
    own = [item for item in application.items if item.session == session]
    complaints = []
    for items in (own, [*steps, *own]):
        transcript = run_script(write_script(application, items), migration.dialect, schema=migration.schema)
        failures = ((step.text, step.error) for step in transcript.steps if step.error and step.session == session)
        if (failure := next(failures, None)) is None:
            return ""
        complaints.append(f"{one_line(failure[0], 50)} fails even alone ({failure[1].message})")
    return (
        f"No deadlock was found, but that proves nothing: {session}'s {complaints[0]}. Put the rows that it needs "
        "above the first label."
    )
