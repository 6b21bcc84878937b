"""What is wrong with a migration: long work under a strong lock, locks that pile up, and waits with no limit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from lesson_engine.diagnose.review.changes import Change
from lesson_engine.diagnose.review.rulebooks import RULEBOOKS, Stall
from lesson_engine.report.wording import listed
from lesson_engine.script.transcript import Dialect

Kind = Literal["deadlock", "long", "pile-up", "no timeout"]
TITLES: dict[Kind, str] = {
    "deadlock": "It can deadlock with the application",
    "long": "Long work under a strong lock",
    "pile-up": "Locks pile up in one transaction",
    "no timeout": "No limit on the wait for a lock",
}


@dataclass(frozen=True, slots=True)
class Finding:
    """`script` shows it happening, given the same schema."""

    kind: Kind
    lines: tuple[int, ...]
    message: str
    script: str | None = None


def findings_of(changes: Sequence[Change], dialect: Dialect) -> Iterator[Finding]:
    for change in changes:
        if change.is_long_under_a_lock:
            yield _long(change)
    for transaction in transactions(changes):
        if finding := _pile_up(transaction):
            yield finding
    if unlimited := [change for change in changes if change.queues and not change.has_timeout]:
        yield _no_timeout(unlimited, RULEBOOKS[dialect].timeout)


def transactions(changes: Sequence[Change]) -> Iterator[Sequence[Change]]:
    start = 0
    for end, change in enumerate(changes, 1):
        if not change.in_transaction or end == len(changes):
            yield changes[start:end]
            start = end


def who_waits(stalls: Mapping[str, Stall]) -> str:
    """`reads and writes of a and b, and writes of c`"""
    tables = {stall: sorted(name for name in stalls if stalls[name] == stall) for stall in reversed(Stall)}
    return ", and ".join(f"{stall.words} of {listed(names)}" for stall, names in tables.items() if names)


def lines_in_words(lines: Iterable[int]) -> str:
    numbers = [str(line) for line in dict.fromkeys(lines)]
    return f"line{'s' if len(numbers) > 1 else ''} {listed(numbers)}"


def _long(change: Change) -> Finding:
    work = "rewrites" if change.rewrites else "scans" if change.scans or change.algorithm else "may read much of"
    until = "until it ends" if not change.in_transaction else f"until line {change.until}"
    message = f"It {work} {listed(sorted(change.works_through))}. Meanwhile {who_waits(change.holds)} wait, {until}."
    return Finding("long", (change.line,), message)


def _pile_up(transaction: Sequence[Change]) -> Finding | None:
    """Each further request can wait while the earlier locks are held, which is also how a deadlock begins."""
    held: Mapping[str, Stall] = {}
    adding = []
    for change in transaction:
        if any(stall > held.get(name, Stall.NOTHING) for name, stall in change.queues.items()):
            adding.append(change.line)
        held = change.holds or held
    if len(adding) < 2:
        return None
    message = (
        f"Each of these adds a strong lock, and can wait for it while the earlier ones are held. By the end, "
        f"{who_waits(held)} wait, until line {transaction[-1].line}."
    )
    return Finding("pile-up", tuple(adding), message)


def _no_timeout(changes: Sequence[Change], setting: str) -> Finding:
    stalls: dict[str, Stall] = {}
    for name, stall in (pair for change in changes for pair in change.queues.items()):
        stalls[name] = max(stalls.get(name, stall), stall)
    message = (
        f"No short {setting} is set. One slow transaction can keep the migration waiting, and then "
        f"{who_waits(stalls)} queue behind it."
    )
    return Finding("no timeout", tuple(change.line for change in changes), message)
