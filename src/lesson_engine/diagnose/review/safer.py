"""Another migration with the same result, which holds strong locks only for moments.

It sets a timeout, gives each long statement a form that needs weaker locks, and ends a transaction before long work or
a lock on another table. What is left of the reader's transactions stays together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lesson_engine.diagnose.review.changes import Change, Migration, run_migration
from lesson_engine.diagnose.review.findings import Finding, transactions
from lesson_engine.diagnose.review.forms import Form, mysql_form, postgres_form
from lesson_engine.diagnose.review.rulebooks import RULEBOOKS, Rulebook, Stall
from lesson_engine.diagnose.sql.tokens import tokens
from lesson_engine.report.wording import command
from lesson_engine.script.steps import Stopped

SPLIT = (
    "It is no longer one transaction. A failure leaves the earlier steps done, and the application has to work with "
    "the schema as it is between any two of them."
)
RETRY = "When the timeout fires, wait a moment and run that step again."
_FRAME = frozenset({"BEGIN", "START TRANSACTION", "COMMIT", "END"})
_UNDO = frozenset({"ROLLBACK", "ROLLBACK TO", "ABORT", "SAVEPOINT", "LOCK TABLE"})
"""These mean something only in the transaction that they were written in, so one that has them is left whole."""


@dataclass(frozen=True, slots=True)
class SaferForm:
    migration: Migration
    changes: tuple[Change, ...]
    cautions: tuple[str, ...]


def safer_form(migration: Migration, changes: Sequence[Change], findings: Sequence[Finding]) -> SaferForm | None:
    """None if the migration uses psql's commands, which a rewritten one would lose, or if no form of it runs."""
    if len(migration.script().items) != len(changes):
        return None
    rulebook = RULEBOOKS[migration.dialect]
    propose = mysql_form if rulebook.has_algorithms else postgres_form
    forms = {id(one): propose(one) for one in changes if one.works_through and (one.queues or one.blocks_writes)}
    while True:
        writer = _Writer(rulebook, forms, any(finding.kind == "no timeout" for finding in findings))
        for transaction in transactions(changes):
            writer.transaction(transaction)
        safer = replace(migration, text=writer.text, single_transaction=False)
        try:
            return SaferForm(safer, run_migration(safer), tuple(dict.fromkeys(writer.cautions)))
        except Stopped as stopped:
            # The server would not take some form, such as CONCURRENTLY on a partitioned table. Try without it.
            if forms.pop(writer.origins.get(stopped.refused.line, 0), None) is None:
                return None


class _Writer:
    def __init__(self, rulebook: Rulebook, forms: dict[int, Form], needs_timeout: bool) -> None:
        self.rulebook, self.forms = rulebook, forms
        self.lines: list[str] = []
        self.origins: dict[int, int] = {}
        """For each line, the `id` of the change whose form it belongs to."""
        self.cautions: list[str] = []
        if needs_timeout:
            self._write(rulebook.set_timeout)
            self.cautions.append(RETRY)

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines)

    def transaction(self, changes: Sequence[Change]) -> None:
        inner = [change for change in changes if command(change.sql) not in _FRAME]
        groups = list(_groups(inner))
        is_left_whole = len(groups) < 2 and not any(id(change) in self.forms for change in inner)
        if is_left_whole or any(command(change.sql) in _UNDO for change in changes):
            for change in changes:
                self._write(change.sql)
            return
        if len(changes) > 1:
            self.cautions.append(SPLIT)
        for group in groups:
            if form := self.forms.get(id(group[0])):
                self._form(group[0], form)
                continue
            statements = [_lasting(change.sql) for change in group]
            for statement in ["BEGIN", *statements, "COMMIT"] if len(group) > 1 else statements:
                self._write(statement)

    def _form(self, change: Change, form: Form) -> None:
        self.cautions += form.cautions
        if form.by_hand:
            self.cautions.append(f"For line {change.line} of your migration no statement will do. {form.by_hand}")
        for statement in form.statements:
            is_patient = "INDEX" in command(statement) and "concurrently" in statement.lower()
            for each in ["SET lock_timeout = 0", statement, self.rulebook.set_timeout] if is_patient else [statement]:
                self._write(each, id(change))

    def _write(self, statement: str, origin: int = 0) -> None:
        ends_in_a_comment = "--" in statement.rpartition("\n")[2]
        for line in (statement + ("\n;" if ends_in_a_comment else ";")).split("\n"):
            self.lines.append(line)
            self.origins[len(self.lines)] = origin


def _groups(changes: Sequence[Change]) -> Iterator[list[Change]]:
    """Runs of statements that can share a transaction with no finding. Long work is always alone."""
    group: list[Change] = []
    held: dict[str, Stall] = {}
    for change in changes:
        adds = bool(held) and any(stall > held.get(name, Stall.NOTHING) for name, stall in change.queues.items())
        swaps = bool(group) and _renames(change) and _renames(group[-1])
        if group and not swaps and (adds or change.works_through or group[-1].works_through):
            yield group
            group, held = [], {}
        group.append(change)
        held = {**change.queues, **held}
    if group:
        yield group


def _renames(change: Change) -> bool:
    """Two renames in a row swap one thing for another, and the application must never see the gap."""
    return any(token.key == "rename" for token in tokens(change.sql, "postgres"))


def _lasting(sql: str) -> str:
    """SET LOCAL has to outlast the first of the transactions that its own was split into."""
    words = tokens(sql, "postgres")
    return f"SET {sql[words[2].start :]}" if [word.key for word in words[:2]] == ["set", "local"] else sql
