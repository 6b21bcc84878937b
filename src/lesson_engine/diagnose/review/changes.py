"""Runs a migration in one session, and says of each statement what it locks, what waits for it, and until when."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from lesson_engine.diagnose.review.rulebooks import RULEBOOKS, Rulebook, Stall, strongest
from lesson_engine.model.events import Event, LockRequest, TableAltered, TableUsed
from lesson_engine.model.server import Options
from lesson_engine.report.wording import command
from lesson_engine.script import play, setup
from lesson_engine.script.items import Item, Script, Statement
from lesson_engine.script.reader import read_script
from lesson_engine.script.source import normalise
from lesson_engine.script.steps import Stopped, refused_in_script
from lesson_engine.script.transcript import Dialect, Ended, Refused, Step
from lesson_engine.sql.errors import Refusal


@dataclass(frozen=True, slots=True)
class Migration:
    text: str
    schema: str
    dialect: Dialect
    single_transaction: bool = False

    def script(self) -> Script:
        """Raises `Stopped`. BEGIN goes on the first line, so every statement keeps its line."""
        shown = ""
        try:
            shown = normalise(self.text)
            script = read_script(shown, self.dialect, schema=self.schema)
            if script.labelled:
                raise Refusal("A migration is plain SQL, with no session labels.", line=script.items[0].line)
            if self.single_transaction:
                shown = f"BEGIN; {shown}\n;COMMIT;"
                script = read_script(shown, self.dialect, schema=self.schema)
        except Refusal as refusal:
            raise Stopped(refused_in_script(refusal, shown)) from None
        return script


@dataclass(slots=True)
class Change:
    """One statement. Its sets of tables name those that existed before it.

    The stalls are only of tables that the migration did not make, since nobody else is using those yet. `queues` is
    what waits behind the statement's own requests, and `holds` what waits for as long as it works.
    """

    line: int
    sql: str
    has_timeout: bool
    in_transaction: bool
    """Whether its transaction goes on after it."""
    locks: dict[str, str] = field(default_factory=dict)
    rewrites: set[str] = field(default_factory=set)
    scans: set[str] = field(default_factory=set)
    works_through: set[str] = field(default_factory=set)
    """The old tables with whose size its work grows."""
    queues: dict[str, Stall] = field(default_factory=dict)
    holds: dict[str, Stall] = field(default_factory=dict)
    until: int = 0
    """The line of the statement that ends its transaction, and so frees its locks."""
    algorithm: str | None = None
    blocks_writes: bool = False

    @property
    def is_long_under_a_lock(self) -> bool:
        return bool(self.works_through and self.holds)


def run_migration(migration: Migration) -> tuple[Change, ...]:
    """Raises `Stopped`, also if the server would fail a statement: what follows that could not be judged."""
    script, rulebook = migration.script(), RULEBOOKS[migration.dialect]
    server, _ = setup.start(script, Options(table_uses=True))
    tables = _Tables(rulebook, {table.name for table in server.inspect().tables} if rulebook.has_algorithms else set())
    transcript = play(replace(script, items=tuple(_with_probes(script, rulebook.show_timeout))), server)
    changes: list[Change] = []
    for probe, step in zip(transcript.steps[::2], transcript.steps[1::2], strict=False):
        if step.error:
            message = f"The server would stop here, with error {step.error.code}: {step.error.message}"
            raise Stopped(Refused(message, step.line, error=step.error))
        if step.status == "ended" and probe.rows:
            in_transaction = any(isinstance(event, Ended) and event.in_transaction for event in step.events)
            change = Change(step.line, step.text, rulebook.is_short(probe.rows[0][0] or ""), in_transaction)
            (tables.read_metadata_locks if rulebook.has_algorithms else tables.read_uses)(change, step)
            changes.append(change)
    if transcript.refused:
        raise Stopped(transcript.refused)
    until = changes[-1].line if changes else 0
    for change in reversed(changes):
        change.until = until = until if change.in_transaction else change.line
    return tuple(changes)


def _with_probes(script: Script, probe: str) -> Iterator[Item]:
    """Before each statement the server is asked for its timeout, so it does not matter how that was set."""
    for item in script.items:
        if isinstance(item, Statement):
            yield replace(item, number=2 * item.number - 1, text=probe, terminator=";", references=(), prefix=None)
            yield replace(item, number=2 * item.number)
        else:
            yield item


@dataclass(slots=True)
class _Tables:
    """What is known of the tables so far: PostgreSQL's by oid, which outlasts a new name, and MySQL's by name."""

    rulebook: Rulebook
    old_names: set[str]
    made: set[int | str] = field(default_factory=set)
    names: dict[int, str] = field(default_factory=dict)
    held: dict[str, Stall] = field(default_factory=dict)

    def read_uses(self, change: Change, step: Step) -> None:
        uses = [event for event in step.events if isinstance(event, TableUsed)]
        created = {use.oid for use in uses if use.use == "create"}
        verb = command(step.text)
        for use in (use for use in uses if use.oid not in created):
            if use.use == "lock":
                change.locks[use.table] = strongest(change.locks.get(use.table, use.mode), use.mode)
            elif use.use == "unlock":
                change.locks.pop(use.table, None)
            elif use.use != "search":
                (change.scans if use.use == "scan" else change.rewrites).add(use.table)
            if use.oid in self.made:
                continue
            name = self.names.setdefault(use.oid, use.table)
            if use.use == "lock" and (stall := self.rulebook.stall(use.mode, verb)):
                change.queues[name] = max(change.queues.get(name, stall), stall)
            elif use.use not in ("lock", "unlock") and verb != "TRUNCATE":  # Its new file is empty.
                change.works_through.add(name)
        self.made |= created
        for name, stall in change.queues.items():
            self.held[name] = max(self.held.get(name, stall), stall)
        change.holds = dict(self.held)
        if not change.in_transaction:
            self.held.clear()

    def read_metadata_locks(self, change: Change, step: Step) -> None:
        """MySQL's DDL commits by itself, and holds its exclusive lock only for moments. LOCK TABLES does keep one."""
        verb = command(step.text)
        for request in _table_requests(step.events):
            name = request.target.table
            if verb == "CREATE TABLE" and name not in self.old_names:
                self.made.add(name)
            elif name not in self.made and (stall := self.rulebook.stall(request.mode, verb)):
                change.locks[name] = request.mode
                change.queues[name] = max(change.queues.get(name, stall), stall)
        if verb in ("LOCK TABLE", "UNLOCK"):
            self.held = dict(change.queues)
        change.holds = dict(self.held)
        change.in_transaction = bool(self.held)
        if self.held and verb in ("INSERT", "UPDATE", "DELETE", "REPLACE"):
            change.works_through = set(self.held)
        for event in step.events:
            if isinstance(event, TableAltered):
                self._read_alteration(change, event)

    def _read_alteration(self, change: Change, event: TableAltered) -> None:
        change.algorithm, change.blocks_writes = event.algorithm, event.blocks_writes
        if event.rebuilds:
            change.rewrites.add(event.table)
        if event.blocks_writes and event.table not in self.made:
            change.works_through.add(event.table)
            change.holds[event.table] = Stall.WRITES


def _table_requests(events: Sequence[Event]) -> Iterator[LockRequest]:
    return (event for event in events if isinstance(event, LockRequest) and event.target.kind == "table")
