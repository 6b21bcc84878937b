"""The review of a migration: what each statement blocks, for how long, and how to block less.

    changes.py    runs the migration, and reads each statement's locks and work from the events
    findings.py   what is wrong with that
    safer.py      another migration with the same result, which is then reviewed in the same way
    traffic.py    the search for an order in which the application deadlocks with it

The model's tables are tiny, so nothing here measures time. A statement is long if its work grows with a table.
"""

from dataclasses import dataclass, replace

from lesson_engine.diagnose.review.changes import Change, Migration, run_migration
from lesson_engine.diagnose.review.findings import Finding, findings_of
from lesson_engine.diagnose.review.safer import safer_form
from lesson_engine.diagnose.review.traffic import Traffic, search_traffic
from lesson_engine.explore.search import Reporter
from lesson_engine.script.steps import Stopped
from lesson_engine.script.transcript import Dialect, Refused

NOT_COVERED = (
    "Not covered: how long a scan or a rewrite takes, the row locks of statements that change data, and what triggers "
    "and foreign keys would lock for rows that the schema does not hold."
)


@dataclass(frozen=True, slots=True)
class Review:
    """`safer` is the review of a form that blocks less, and `cautions` say what using that form involves."""

    migration: Migration
    changes: tuple[Change, ...] = ()
    findings: tuple[Finding, ...] = ()
    traffic: Traffic | None = None
    safer: "Review | None" = None
    cautions: tuple[str, ...] = ()
    refused: Refused | None = None

    @property
    def exit_status(self) -> int:
        if self.refused:
            return 2
        if self.findings:
            return 1
        return 3 if self.traffic and self.traffic.gap else 0


def review(
    text: str,
    schema: str,
    dialect: Dialect = "postgres",
    *,
    application: str = "",
    single_transaction: bool = False,
    progress: Reporter | None = None,
) -> Review:
    """With `single_transaction`, the migration is wrapped in BEGIN and COMMIT, as most migration tools do."""
    migration = Migration(text, schema, dialect, single_transaction)
    try:
        first = _reviewed(migration, run_migration(migration), application, progress)
    except Stopped as stopped:
        return Review(migration, refused=stopped.refused)
    if not first.findings or not (form := safer_form(migration, first.changes, first.findings)):
        return first
    second = _reviewed(form.migration, form.changes, application, progress)
    return replace(first, safer=second, cautions=form.cautions)


def _reviewed(migration: Migration, changes: tuple[Change, ...], application: str, progress: Reporter | None) -> Review:
    findings = list(findings_of(changes, migration.dialect))
    traffic = search_traffic(migration, application, progress) if application.strip() else None
    if traffic and traffic.deadlock:
        findings.insert(0, traffic.deadlock)
    return Review(migration, changes, tuple(findings), traffic)
