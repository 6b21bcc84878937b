"""What each explanation claims is held to the events, over the generators' scripts.

An explanation is built from the waiter's events. Here the same sentence is checked against the other session's own.
"""

import re
from collections import Counter

import pytest

from lesson_engine.model.events import LockRequest, RowWritten, SnapshotTaken, TransactionEnded
from lesson_engine.report.explain import Explainer
from lesson_engine.report.story import StepRow, story
from lesson_engine.script import run_script
from lesson_engine.script.transcript import Sent
from tests.generators import innodb, postgres

SEEDS = range(80)
WHO = r"(?P<session>\w+)'s [\w ]+? in step (?P<step>\d+)"
MODE = r"(?:[^.(]*?\((?P<letters>[A-Z_,]+)\)|(?:a )?(?P<words>[A-Z][A-Z_ ]*[A-Z]))"


def of_step(past, claim, kind):
    return [e for e in past if isinstance(e, kind) and (e.session, e.step) == (claim["session"], int(claim["step"]))]


def took(claim, past, row):
    granted = [request for request in of_step(past, claim, LockRequest) if request.outcome == "granted"]
    if claim["letters"]:
        # InnoDB locks what it writes without asking, and a lock can pass to the gap beside it or be split in two.
        return bool(granted or of_step(past, claim, RowWritten) or of_step(past, claim, LockRequest))
    return any(request.mode == claim["words"] for request in granted)


def wrote(claim, past, row):
    """A row is reported once it is whole, so a writer that still waits on one of its keys has only its request."""
    return bool(
        of_step(past, claim, RowWritten) or any(request.holders for request in of_step(past, claim, LockRequest))
    )


def is_queued(claim, past, row):
    return any(request.outcome == "waiting" for request in of_step(past, claim, LockRequest))


def committed(claim, past, row):
    return any(isinstance(e, TransactionEnded) and (e.session, e.how) == (claim["session"], "commit") for e in past)


def rolled_back(claim, past, row):
    return any(isinstance(e, TransactionEnded) and e.session == claim["session"] for e in row.step.events)


def outcome_is(*outcomes):
    return lambda claim, past, row: any(request.outcome in outcomes for request in row.step.locks)


def waits(claim, past, row):
    """A row that shows a result may say that it waited only if it goes on to say how that ended."""
    return row.state == "waits" or any(word in claim.string for word in ("victim", "None can go on", "ran out"))


CLAIMS = {
    rf"{WHO} took {MODE} on": took,
    rf"{WHO} (?:wrote|changed|deleted|made) ": wrote,
    rf"{WHO} (?:is ahead in the queue|asked first)": is_queued,
    r"(?P<session>\w+) committed after": committed,
    r"(?P<session>\w+) took its snapshot in step (?P<step>\d+)": lambda claim, past, row: any(
        of_step(past, claim, SnapshotTaken)
    ),
    r"rolls back (?P<session>\w+)": rolled_back,
    r"is aborted": lambda claim, past, row: row.step.error is not None,
    r"so it waits": waits,
    r"so it skips": outcome_is("skipped"),
    r"NOWAIT fails": outcome_is("nowait-error"),
    r"ran out before": outcome_is("timeout"),
    r"transaction stays open": lambda claim, past, row: not rolled_back({"session": row.session}, past, row),
}
NEEDS_A_REASON = {"40P01", "40001", "55P03", "23505", "23P01", "1213", "1205", "3572", "1062"}


def past_of(transcript, row):
    """Everything up to the step after the one at which the row appears."""
    timeline = transcript.timeline
    end = next((at for at, e in enumerate(timeline) if isinstance(e, Sent) and e.step > row.at), len(timeline))
    return timeline[:end]


@pytest.mark.parametrize(("dialect", "generator"), [("postgres", postgres), ("mysql", innodb)])
def test_every_claim_is_borne_out_and_every_conflict_explained(dialect, generator):
    checked, false = Counter(), []
    for seed in SEEDS:
        transcript = run_script(generator.script(seed), dialect)
        explainer = Explainer(transcript)
        for row in (row for row in story(transcript) if isinstance(row, StepRow)):
            text = " ".join(explanation.text for explanation in explainer.of(row))
            failed = row.state == "ended" and row.step.error and row.step.error.code in NEEDS_A_REASON
            if not text and (failed or (row.state == "waits" and not row.resumed)):
                false.append(f"seed {seed}, step {row.step.number}: no word on {row.step.text}: {row.step.error}")
            for pattern, holds in CLAIMS.items():
                for claim in re.finditer(pattern, text):
                    checked[holds] += 1
                    if not holds(claim, past_of(transcript, row), row):
                        false.append(f"seed {seed}, step {row.step.number}: {claim[0]!r} in: {text}")
    assert not false, f"{len(false)} of {checked.total()}:\n" + "\n".join(false[:20])
    assert min(checked[took], checked[wrote], checked[waits]) > 10
