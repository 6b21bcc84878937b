"""Cuts a failing script down to the steps, rows and tables that its failure needs. Every cut is run first."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from lesson_engine.diagnose.plan import Line, Plan, cycle_of, is_framing
from lesson_engine.diagnose.schema import dump
from lesson_engine.diagnose.sql.tokens import edited, folded, value_rows
from lesson_engine.explore.outcomes import DEADLOCK_CODES
from lesson_engine.report.wording import ALREADY_ABORTED
from lesson_engine.script.items import is_check
from lesson_engine.script.reader import read_script
from lesson_engine.script.source import normalise
from lesson_engine.script.transcript import Dialect, Transcript
from lesson_engine.sql.errors import Refusal

TRIALS = 600
T = TypeVar("T")
Test = Callable[[Plan], bool]

_DEFINES = re.compile(r"(?i)(create|alter)\s(?!.*\bas\s+select\b)", re.DOTALL)


def shrink(plan: Plan, still_fails: Test, needed: Sequence[Line] = ()) -> Plan:
    """The `needed` lines stay as they are, as do those that wait."""
    spent = 0

    def test(smaller: Plan) -> bool:
        nonlocal spent
        spent += 1
        return spent <= TRIALS and still_fails(smaller)

    plan = _without_sessions(plan, test)
    plan = _without_lines(plan, test, needed)
    plan = _without_tables(plan, test)
    plan = _without_rows(plan, test)
    lines = tuple(line if line.waits else replace(line, sql=folded(line.sql, plan.dialect, "*")) for line in plan.lines)
    return _first(plan, [replace(plan, lines=lines)], test)


def shrink_script(text: str, dialect: Dialect, schema: str = "") -> tuple[Plan, Plan, str]:
    """Any script as a plan, the same after shrinking, and in words the failure that both have. Raises `Refusal`."""
    script = read_script(normalise(text), dialect, schema=schema)
    setup = [item.source.removesuffix(";") for item in script.setup]
    defined = next((at for at, sql in enumerate(setup) if not _DEFINES.match(sql)), len(setup))
    lines = tuple(Line(item.session, item.source.removesuffix(";"), "script") for item in script.items)
    plan = Plan(dialect, tuple(setup[:defined]), tuple(setup[defined:]), lines, schema and f"{schema}\n;\n")
    run = plan.run()
    if run.refused:
        raise Refusal(f"The script has to run before it can be shrunk. {run.refused.message}")
    if not (failures := _failures(run)):
        raise Refusal("Nothing fails in this order, so there is nothing to shrink it to. Open a failing order first.")
    failure, errors = next(iter(failures)), _errors(run)
    passes_alone = _passes_alone(plan)

    def still_fails(smaller: Plan) -> bool:
        run = smaller.run()
        # A Check would fail for want of rows too, so it must still pass when the sessions take turns.
        return (
            not run.refused
            and failure in _failures(run)
            and _errors(run) <= errors
            and passes_alone <= _passes_alone(smaller)
        )

    return plan, shrink(plan, still_fails), failures[failure]


def _failures(run: Transcript) -> dict[Hashable, str]:
    """The worst first."""
    found: dict[Hashable, str] = {}
    if cycle := cycle_of(run):
        found[frozenset((wait.edge.waiter, wait.edge.target, wait.edge.mode) for wait in cycle)] = "the deadlock"
    found |= {step.text: "the failed Check" for step in run.steps if step.check == "failed" and not step.error}
    found |= {(step.session, step.error.message): f"error {step.error.code}" for step in run.steps if step.error}
    return found | {
        (step.session, step.blocked_by): "the endless wait" for step in run.steps if step.status == "waiting"
    }


def _errors(run: Transcript) -> set[str]:
    return {step.error.code for step in run.steps if step.error} - {ALREADY_ABORTED, *DEADLOCK_CODES}


def _passes_alone(plan: Plan) -> bool:
    if not any(map(is_check, plan.sessions)):
        return False
    turns = sorted(plan.lines, key=lambda line: (is_check(line.session), plan.sessions.index(line.session)))
    return not replace(plan, lines=tuple(turns)).run().failed


def _first(plan: Plan, smaller: Sequence[Plan], test: Test) -> Plan:
    return next((one for one in smaller if one != plan and test(one)), plan)


def _thinned(items: Sequence[T], test: Callable[[list[T]], bool]) -> list[T]:
    """Drops runs of items and then single ones, from the end, so that of two that would do the earlier stays."""
    kept = list(items)
    size = len(kept)
    tried: list[list[T]] = []
    while size:
        for end in range(len(kept), 0, -size):
            fewer = kept[: max(end - size, 0)] + kept[end:]
            if fewer not in tried and test(fewer):
                kept = fewer
            tried.append(fewer)
        size = min(size // 2, len(kept))
    return kept


def _without_sessions(plan: Plan, test: Test) -> Plan:
    for session in reversed(plan.sessions):
        if not any(line.waits for line in plan.of(session)):
            plan = _first(
                plan, [replace(plan, lines=tuple(line for line in plan.lines if line.session != session))], test
            )
    return plan


def _without_lines(plan: Plan, test: Test, needed: Sequence[Line]) -> Plan:
    def is_optional(line: Line) -> bool:
        frames = is_framing(line.sql, plan.dialect) and (line.origin != "aid" or not line.sql.startswith("SET"))
        return not (line.waits or line in needed or frames)

    optional = [at for at, line in enumerate(plan.lines) if is_optional(line)]

    def keeping(places: list[int]) -> Plan:
        dropped = set(optional) - set(places)
        return replace(plan, lines=tuple(line for at, line in enumerate(plan.lines) if at not in dropped))

    return keeping(_thinned(optional, lambda places: test(keeping(places))))


def _without_rows(plan: Plan, test: Test) -> Plan:
    for at in reversed(range(len(plan.rows))):
        plan = _with_fewer_rows(plan, at, test)
    return plan


def _with_fewer_rows(plan: Plan, at: int, test: Test) -> Plan:
    sql = plan.rows[at]
    spans = value_rows(sql, plan.dialect)

    def keeping(kept: list[tuple[int, int]]) -> Plan:
        rows = (",\n  " if "\n" in sql else ", ").join(sql[start:end] for start, end in kept)
        changed = [edited(sql, [(spans[0][0], spans[-1][1], rows)])] if kept else []
        return replace(plan, rows=(*plan.rows[:at], *changed, *plan.rows[at + 1 :]))

    if not spans:
        return _first(plan, [keeping([])], test)
    return keeping(_thinned(spans, lambda kept: test(keeping(kept))))


def _without_tables(plan: Plan, test: Test) -> Plan:
    """Drops the tables that no step names: all at once if it can, and else one by one."""
    named = dump.words(" ".join(line.sql for line in plan.lines))
    tables = [one.table for one in map(dump.definition, plan.schema) if one.table and one.table not in named]
    smaller = _first(plan, [_without(plan, tables)], test)
    if smaller is not plan:
        return smaller
    for table in reversed(tables):
        plan = _first(plan, [_without(plan, [table])], test)
    return plan


def without_empty_tables(plan: Plan) -> Plan:
    """Only the definitions that the steps and the rows lead to."""
    names = dump.words(" ".join([*plan.rows, *(line.sql for line in plan.lines)]))
    return replace(plan, schema=tuple(one.sql for one in dump.reachable([*map(dump.definition, plan.schema)], names)))


def _without(plan: Plan, tables: Sequence[str]) -> Plan:
    """The plan without these tables, their rows, the keys and triggers that lead to them, and what only they used."""
    gone = set(tables)
    rows = tuple(
        sql
        for sql in plan.rows
        if not gone & dump.words(sql.partition("(")[0])
        and not (sql.startswith("SELECT setval") and gone & dump.words(sql))
    )
    definitions = list(_definitions_without(plan, gone))
    names = dump.words(" ".join([*rows, *(line.sql for line in plan.lines)])) | {one.table for one in definitions}
    return replace(plan, schema=tuple(one.sql for one in dump.reachable(definitions, names)), rows=rows)


def _definitions_without(plan: Plan, gone: set[str]) -> Iterator[dump.Definition]:
    def unless_gone(key: re.Match[str]) -> str:
        return "" if dump.bare(key[1]) in gone else key[0]

    foreign_key = (
        rf"(?i),\s*(?:constraint\s+\S+\s+)?foreign\s+key\s*\([^)]*\)\s*references\s+{dump.NAME}\s*\([^)]*\)[\w ]*"
    )
    gone = set(gone)
    for one in map(dump.definition, plan.schema):
        one = dump.definition(re.sub(foreign_key, unless_gone, one.sql)) if one.table else one
        if one.subject in gone or (not one.table and gone & one.words):
            gone.update([one.subject] * bool(re.match(r"(?i)create\s[^(]*\bfunction\b", one.sql)))
        elif one.table not in gone:
            yield one
