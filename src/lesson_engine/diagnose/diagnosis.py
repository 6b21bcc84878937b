"""The stages of a diagnosis: read, explain, reproduce, shrink, fix. Each adds to what the one before has reported."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from lesson_engine import limits
from lesson_engine.diagnose import shrink
from lesson_engine.diagnose.fixes.proof import Prover, unforced
from lesson_engine.diagnose.plan import Plan, cycle_of
from lesson_engine.diagnose.reading import reports
from lesson_engine.diagnose.reading.deadlock import Deadlock, Logged
from lesson_engine.diagnose.reading.logs import read_log
from lesson_engine.diagnose.schema import assembly, dump
from lesson_engine.diagnose.schema.dump import Definition
from lesson_engine.diagnose.schema.tables import Schema
from lesson_engine.diagnose.search.bench import Bench
from lesson_engine.diagnose.search.cast import Cast, casts
from lesson_engine.diagnose.search.matching import differences
from lesson_engine.diagnose.search.reproduction import Reproduction, Search
from lesson_engine.diagnose.sql.parsing import tree
from lesson_engine.diagnose.telling import report_words, run_words
from lesson_engine.diagnose.telling.result import Choice, Diagnosis
from lesson_engine.script.runner import run_script
from lesson_engine.sql.errors import Refusal

Stage = Literal["reproducing", "shrinking", "fixing"]
Reporter = Callable[[Stage, float, Diagnosis], None]
"""Called with the stage, how much of it is done, and the diagnosis so far."""

MOST_SESSIONS = 12
_CHOICES = 50
_RETRY_TOO = (
    "Keep a retry as well. A fix covers these transactions, and any other code that takes the same locks can still "
    "deadlock."
)
_HOW_TO_RETRY = "The server has undone the victim's work, so run its whole transaction again."
_RETRY = f"A retry is the answer here. {_HOW_TO_RETRY}"
_RETRY_MEANWHILE = f"Until you know the cause, retry. {_HOW_TO_RETRY}"


def diagnose(
    report: str, logs: Sequence[str] = (), schema: str = "", *, pick: int = 0, progress: Reporter | None = None
) -> Diagnosis:
    """`pick` is a place among the report's distinct deadlocks. Raises `Refusal` if the text holds none."""
    if any(len(log) > limits.LOG_BYTES for log in logs):
        raise Refusal(reports.TOO_LARGE)
    found = reports.find_deadlocks(report)
    groups = found.groups[:_CHOICES]
    if pick >= len(groups):
        raise Refusal(f"There is no deadlock number {pick + 1}: the report has {len(groups)}.")
    deadlock = groups[pick].deadlock
    choices = tuple(Choice(report_words.summary(one.deadlock), one.count, one.deadlock.time) for one in groups)
    members = report_words.members(deadlock, Schema(deadlock.dialect))
    lesson = report_words.lesson(report_words.topic_of(deadlock), deadlock)
    work = _Work(
        deadlock,
        Diagnosis(deadlock.dialect, choices, pick, report_words.headline(deadlock), members, *lesson),
        progress,
    )
    if found.unread:
        work.notes.append(
            f"Only the latest {reports.NEWEST_READ:,} deadlocks were read, and not {found.unread:,} earlier ones."
        )
    return work.run(report, logs, schema)


class _Work:
    def __init__(self, deadlock: Deadlock, explained: Diagnosis, progress: Reporter | None) -> None:
        self.deadlock, self.result, self.progress = deadlock, explained, progress
        self.notes: list[str] = []

    def run(self, report: str, logs: Sequence[str], schema: str) -> Diagnosis:
        self._tell("reproducing", 0)
        given = self._definitions(schema, report)
        possible = casts(self.deadlock, self._logs(report, logs), given)
        found = next(filter(None, (self._reproduce(cast, given) for cast in possible)), None)
        parties = found.parties if found else possible[0].parties
        if any(logs) and not any(party.is_logged for party in parties):
            self.notes.append("The log does not have the statements of this deadlock, so it was not used.")
        has_schema = bool(given) and not (found and found.trial.schema.inferred)
        missing = report_words.to_fetch(
            self.deadlock, has_schema=has_schema, has_log=all(one.is_logged for one in parties)
        )
        self.result = replace(self.result, missing=missing, caveats=tuple(dict.fromkeys(self.notes)))
        if not found:
            return replace(self.result, retry=_RETRY_MEANWHILE)
        self._show(found)
        self._fix(found)
        return self.result

    def _tell(self, stage: Stage, done: float) -> None:
        if self.progress:
            self.progress(stage, done, self.result)

    def _definitions(self, schema: str, report: str) -> list[Definition]:
        if not schema.strip():
            return dump.tables_in(report, self.deadlock.dialect) if len(report) < limits.SCRIPT_BYTES else []
        try:
            given = dump.read_definitions(schema, self.deadlock.dialect)
        except Refusal as refusal:
            raise Refusal(
                f"The schema cannot be read{f' at line {refusal.line}' * bool(refusal.line)}. {refusal.message}"
            ) from None
        if not given:
            self.notes.append("The text given as the schema has no CREATE TABLE, so it was not used.")
        return given

    def _logs(self, report: str, logs: Sequence[str]) -> list[list[Logged]]:
        """With no other, the report's own text may be a statement log."""
        read = [read_log(text, self.deadlock) for text in logs if text.strip()]
        if not all(read):
            self.notes.append(
                "A log is in no format that is known here: PostgreSQL's, MySQL's general log, Django's, SQLAlchemy's "
                "or Rails'."
            )
        return [log for log in read if log] or [read_log(report, self.deadlock)]

    def _reproduce(self, cast: Cast, given: list[Definition]) -> Reproduction | None:
        self.notes += cast.notes
        statements = [
            line.sql for line in (*(line for party in cast.parties for line in party.lines), *cast.bystanders)
        ]
        waiting = [party.waiting.sql for party in cast.parties]
        inner = [party.inner for party in cast.parties]
        try:
            self._require_statements(cast, given)
            relevant = assembly.relevant(self.deadlock, given, [*statements, *inner])
            schemas = assembly.schemas(self.deadlock, relevant, waiting, statements, self.notes)
        except Refusal as refusal:
            self.notes.append(f"There is no script. {refusal.message}")
            return None
        self.result = replace(self.result, members=report_words.members(self.deadlock, schemas[0]))
        bench = Bench(self.deadlock, lambda done: self._tell("reproducing", done))
        found = Search(self.deadlock, cast, schemas, bench).find()
        if not found:
            reason = bench.obstacle or "None of the likely earlier statements gives the report's locks."
            self.notes.append(f"There is no script. {reason}")
        return found

    def _require_statements(self, cast: Cast, given: list[Definition]) -> None:
        if len(cast.parties) > MOST_SESSIONS:
            raise Refusal(f"The cycle has more than the limit of {MOST_SESSIONS} sessions.")
        for party in cast.parties:
            if party.inner and not given:
                raise Refusal(f"{party.name}'s statement is inside a trigger or a routine, which only the schema has.")
            if not party.waiting.sql and not party.inner:
                raise Refusal("A script needs the statement of each session, and the text does not have them all.")
            try:
                tree(party.waiting.sql or "COMMIT", self.deadlock.dialect)
            except Refusal as refusal:
                raise Refusal(f"{party.name}'s statement cannot be used. {refusal.message}") from None

    def _show(self, found: Reproduction) -> None:
        self._tell("shrinking", 0)
        trial = found.trial

        def is_the_same(smaller: Plan) -> bool:
            now = differences(smaller, smaller.run(), self.deadlock, trial.schema)
            return now is not None and len(now) <= len(trial.differences or ())

        steps = trial.plan.steps
        holders = [steps[holder.step - 1] for wait in cycle_of(trial.run) for holder in wait.holders if holder.step]
        plan = shrink.shrink(trial.plan, is_the_same, holders).as_sent()
        run = run_script(plan.text, plan.dialect)
        if differences(plan, run, self.deadlock, trial.schema) is None:
            raise Refusal("A fault in lesson-engine made the script differ from its trial; please report it.")
        guesses = run_words.guesses(found, plan, run)
        # The lesson stands with what the report says, so a guess must not choose it.
        topic = report_words.topic_of(self.deadlock) if guesses else run_words.topic_of(plan, run)
        title, path = report_words.lesson(topic, self.deadlock)
        self.result = replace(
            self.result,
            lesson_title=title,
            lesson_path=path,
            findings=run_words.findings(plan, run) if all(one.is_logged or one.before for one in found.parties) else (),
            guesses=guesses,
            caveats=(*run_words.caveats(found, plan, self.deadlock), *self.result.caveats),
            script=plan.text,
            steps=run_words.shown_steps(plan, run),
            inferred=tuple(number for number, line in enumerate(plan.steps, 1) if line.origin in ("guess", "frame")),
        )

    def _fix(self, found: Reproduction) -> None:
        """A fix must hold for the transactions whole, so it starts from the script as it was before shrinking."""
        trial = found.trial
        plan = shrink.without_empty_tables(unforced(trial.plan, [party.name for party in found.parties]))
        needs_row_grain = len(plan.lines) < len(trial.plan.lines)
        is_targeted = False
        for proved in Prover(plan, trial.schema, needs_row_grain).fixes(lambda done: self._tell("fixing", done)):
            is_targeted = not proved.proposal.is_last_resort
            self.result = replace(self.result, fixes=(*self.result.fixes, run_words.fix(proved, plan)))
        self.result = replace(self.result, retry=_RETRY_TOO if is_targeted else _RETRY)
