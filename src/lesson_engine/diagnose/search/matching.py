"""Holds a run to the report. A candidate counts only if the model's own deadlock shows the report's locks."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from lesson_engine.diagnose.plan import Plan, Wait, cycle_of
from lesson_engine.diagnose.reading import postgres
from lesson_engine.diagnose.reading.deadlock import Deadlock, Lock, Waiter
from lesson_engine.diagnose.schema.tables import Row, Schema, Table
from lesson_engine.diagnose.search.unknowns import shown_rows
from lesson_engine.explore.outcomes import DEADLOCK_CODES
from lesson_engine.model.events import Target
from lesson_engine.script.transcript import Transcript

DUPLICATE_CODES = frozenset({"23505", "23P01", "1062"})


class _Mismatch(Exception):
    """This is some other deadlock."""


def differences(plan: Plan, run: Transcript, deadlock: Deadlock, schema: Schema) -> list[str] | None:
    """How the run's deadlock differs from the report's in its details. None if it is another deadlock, or none."""
    cycle = {wait.edge.waiter: wait for wait in cycle_of(run)}
    if run.refused or not cycle or (len(deadlock.waiters) > 1 and len(cycle) != len(deadlock.waiters)):
        return None
    steps = plan.steps
    marked = {line.session for line in steps if line.waits}
    if any(name not in cycle for name in deadlock.names):
        return None
    if any(name in marked and not steps[wait.edge.step - 1].waits for name, wait in cycle.items()):
        return None
    waits = [cycle[name] for name in deadlock.names]
    try:
        compare = _postgres if deadlock.dialect == "postgres" else _innodb
        _require_no_errors(run, max(wait.edge.step for wait in waits))
        return list(compare(deadlock, waits, run, schema))
    except _Mismatch:
        return None


def row_at(target: Target, table: Table) -> Row:
    """The columns in a lock's name for a row, such as `grp=200, id=20`."""
    names = "|".join(map(re.escape, table.columns))
    pieces = re.split(rf"(?i)(?:^|, )({names})=", target.key)
    known = {name.lower(): name for name in table.columns}
    row: Row = {
        known[name.lower()]: None if text == "NULL" else text
        for name, text in zip(pieces[1::2], pieces[2::2], strict=True)
    }
    return {
        name: re.sub(r"^(0x|\\x)", "", text).lower() if text and table.columns[name].kind == "binary" else text
        for name, text in row.items()
    }


def _require(holds: object) -> None:
    if not holds:
        raise _Mismatch


def _require_no_errors(run: Transcript, last: int) -> None:
    for step in run.steps[:last]:
        if step.error and step.error.code not in DEADLOCK_CODES and (step.ended_after or 0) < last:
            _require(step.error.code in DUPLICATE_CODES)  # Applications catch that one, and carry on.


def _postgres(deadlock: Deadlock, waits: Sequence[Wait], run: Transcript, schema: Schema) -> Iterator[str]:
    """The model words its error as the server does, so the same reader gives the locks of both."""
    error = next(step.error for step in run.steps if step.error and step.error.code in DEADLOCK_CODES)
    order = [wait.edge.waiter for wait in cycle_of(run)]
    locks = dict(
        zip(
            order,
            (postgres.lock(edge[2], edge[3]) for edge in postgres.EDGE.finditer(error.detail or "")),
            strict=False,
        )
    )
    pairs = list(zip(deadlock.waiters, waits, strict=True))
    for place, (waiter, wait) in enumerate(pairs):
        ours = locks.get(wait.edge.waiter)
        if waiter.wants:
            _require(ours and (ours.kind, ours.mode) == (waiter.wants.kind, waiter.wants.mode))
            _require(wait.edge.blocker == deadlock.names[deadlock.blocker(place)])
        if ours and waiter.wants and ours.kind == "advisory" and ours.key != waiter.wants.key:
            yield f"{wait.edge.waiter} waits for advisory lock {ours.key}, where the report has {waiter.wants.key}."
        yield from _context(waiter, wait, schema)
    for (one, first), (other, second) in combinations(pairs, 2):
        is_same = first.request.target == second.request.target
        if one.wants and other.wants and one.wants.kind == other.wants.kind == "relation":
            _require(is_same == (one.wants.key == other.wants.key))
        elif one.context.ctid and (one.context.relation, one.context.ctid) == (
            other.context.relation,
            other.context.ctid,
        ):
            _require(is_same or one.context.action == "inserting index")


def _context(waiter: Waiter, wait: Wait, schema: Schema) -> Iterator[str]:
    context, request = waiter.context, wait.request
    if not context.relation:
        return
    _require(schema.table_of(context.relation) is schema.table_of(request.target.table))
    if context.action.startswith(("inserting", "checking")) != (request.target.kind == "key"):
        _require(request.cause == "on conflict")  # An upsert waits in either way, as its row is new or not.
        yield f"{request.session} waits for a {request.target.kind}, where the report has it {context.action} tuple."
    _require(("FOR KEY SHARE OF x" in context.inner) <= (request.cause == "foreign key"))


def _innodb(deadlock: Deadlock, waits: Sequence[Wait], run: Transcript, schema: Schema) -> Iterator[str]:
    for place, (waiter, wait) in enumerate(zip(deadlock.waiters, waits, strict=True)):
        if not (lock := waiter.wants):
            continue
        name, target, blocker = wait.edge.waiter, wait.edge.target, deadlock.blocker(place)
        _require(schema.table_of(lock.table) is schema.table_of(target.table))
        _require(
            ("INSERT_INTENTION" in lock.mode) == ("INSERT_INTENTION" in wait.edge.mode)
            and lock.mode[0] == wait.edge.mode[0]
        )
        if lock.index.lower() != target.index.lower():
            yield f"{name} waits on the index {target.index}, where the report has {lock.index}."
        elif not _is_same_record(lock, target, schema):
            yield f"{name} waits at {target.key}, which is not the report's record."
        elif lock.mode != wait.edge.mode and lock.records:
            yield f"{name} asks for {wait.edge.mode}, where the report has {lock.mode}."
        held = [
            one.mode for one in deadlock.waiters[blocker].holds if (one.table, one.index) == (lock.table, lock.index)
        ]
        modes = [holder.mode for holder in wait.holders]
        if held and modes and not set(held) & set(modes):
            _require({mode[0] for mode in held} & {mode[0] for mode in modes})
            yield f"{wait.edge.blocker} holds {modes[0]}, where the report has {held[0]}."


def _is_same_record(lock: Lock, target: Target, schema: Schema) -> bool:
    if not lock.records:
        return True
    if lock.records[0].supremum or target.key == "supremum":
        return lock.records[0].supremum and target.key == "supremum"
    for table, row in shown_rows(schema, lock)[:1]:
        ours = row_at(target, table)
        return all(
            row.get(name, text) == text
            for name, text in ours.items()
            if table.columns[name].kind in ("integer", "text")
        )
    return True
