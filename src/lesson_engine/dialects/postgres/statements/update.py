"""UPDATE and DELETE.

If another transaction changed the row first, READ COMMITTED locks its newest version, checks that against the WHERE
clause again, and computes the new values from it. The stricter levels fail with 40001 instead.
"""

from __future__ import annotations

from collections.abc import Iterator

from lesson_engine.dialects.postgres.locks.second_check import (
    catch_up,
    forbid_inner_change,
    note_unordered,
    report_checked,
)
from lesson_engine.dialects.postgres.planning.claims import may_exceed_limit, reads_target_again
from lesson_engine.dialects.postgres.statements.destinations import Destination
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.targets import Assignments, Returning, TargetTable
from lesson_engine.executor.conditions import split
from lesson_engine.executor.joins import Joiner, recheck
from lesson_engine.executor.plan import QueryPlan, Row
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.sources import Group, read_from
from lesson_engine.model.events import UncertainLimit
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import on_own_frame
from lesson_engine.sql.syntax.expressions import CurrentOf
from lesson_engine.sql.syntax.queries import Delete, Update


def plan_update(statement: Update | Delete, parent: Scope, counted: bool) -> QueryPlan:
    target = TargetTable(statement, parent, counted)
    scope, slot = target.scope, target.item.slot
    group = Group([target.leaf], target.conditions) + read_from(statement.sources, scope)
    if not isinstance(statement.where, CurrentOf):
        group.conditions += split(statement.where, scope, "WHERE")
    returning = Returning(target, statement.returning, scope)
    assignments = Assignments(target, statement.assignments, scope) if isinstance(statement, Update) else None
    scan = Joiner(scope.planner.access, group, reads_all=True).group(group).node
    still_matches = recheck(scan, group)
    if isinstance(statement.where, CurrentOf):
        from lesson_engine.dialects.postgres.routines.current_of import current_row

        scan = current_row(statement.where, target, alone=not statement.sources)
    uncertain, reads_twice = may_exceed_limit(statement, scope), reads_target_again(statement)

    def change(run: Execution, destination: Destination) -> Iterator[Wait | Row]:
        while True:
            old = target.current(run)
            values = (yield from assignments.apply(run.rows[slot], run)) if assignments else None
            verdict, row, new = yield from destination.change(old, values)
            if verdict == "ok" or row is None:
                if new is not None:  # Or a trigger skipped the row.
                    yield from returning.emit(run, old, new if assignments else None)
                return
            if verdict != "self-modified":
                verdict = yield from catch_up(row, verdict)
            if verdict == "self-modified":  # A join can lead to one row twice, and only the first time counts.
                forbid_inner_change(row, "updated" if assignments else "deleted")
            if verdict != "ok":
                return
            target.place(run, row.version)
            kept = yield from still_matches(run)
            report_checked(row, kept, "join" if statement.sources else "alone", read_elsewhere=reads_twice)
            if not kept:
                return

    def rows(run: Execution) -> Iterator[Wait | Row]:
        destination, to_flag = target.destination(run), uncertain
        for wait in scan(run):
            if wait is not None:
                yield wait
                continue
            if to_flag:
                run.backend.emit(UncertainLimit, target.shape.table.name)
                to_flag = False
            note_unordered(run, target.item)
            scanned = target.current(run)
            yield from change(run, destination)
            target.place(run, scanned)

    return QueryPlan(returning.columns, on_own_frame(rows))
