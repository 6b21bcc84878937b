"""MERGE: a join of source and target, and for each joined row the first WHEN clause that applies.

Unlike ON CONFLICT it looks only through its snapshot, so two sessions can both find no match and both insert.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from dataclasses import dataclass

from lesson_engine.dialects.postgres.locks.second_check import (
    catch_up,
    forbid_inner_change,
    note_unordered,
    report_checked,
)
from lesson_engine.dialects.postgres.planning.claims import merge_may_exceed_limit
from lesson_engine.dialects.postgres.statements.destinations import Destination
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.targets import Assignments, Returning, TargetTable
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.conditions import combined, split
from lesson_engine.executor.joins import Joiner, saved_slots
from lesson_engine.executor.plan import QueryPlan, Row, restore
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.sources import Group, OuterJoin, leaves, read_source
from lesson_engine.model.events import UncertainLimit
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, Task, evaluate, evaluate_all, on_own_frame
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.queries import Merge, MergeAction


@dataclass(frozen=True, slots=True)
class Action:
    syntax: MergeAction
    condition: Bound | None
    assignments: Assignments | None
    new_row: list[Bound]


class MergePlan:
    def __init__(self, statement: Merge, parent: Scope, counted: bool) -> None:
        self.target = target = TargetTable(statement, parent, counted)
        planner, empty = parent.planner, Scope(parent.planner, parent)
        names, self.source = read_source(statement.source, empty, empty)
        both = Scope(planner, parent)
        both.include(names)
        both.include(target.scope)
        on = split(statement.on, both, "JOIN/ON")
        scopes = {"matched": both, "not matched": names, "not matched by source": target.scope}
        self.actions = [self._action(action, scopes[action.when]) for action in statement.actions]
        self.returning = Returning(target, statement.returning, both)
        self.joins = combined([*target.conditions, *on])
        kinds, rows = {action.when for action in statement.actions}, Group([target.leaf], target.conditions)
        if "not matched by source" in kinds:
            group = Group([OuterJoin(rows, self.source, on, full="not matched" in kinds)])
        else:
            group = Group([OuterJoin(self.source, rows, on)]) if "not matched" in kinds else self.source + rows
            group.conditions += [] if "not matched" in kinds else on
        self.node = Joiner(planner.access, group, reads_all=True).group(group).node
        self.slots = saved_slots(group)
        self.may_exceed_limit = merge_may_exceed_limit(statement)

    def _action(self, action: MergeAction, scope: Scope) -> Action:
        condition = scope.condition(action.condition, "WHEN") if action.condition else None
        assignments = Assignments(self.target, action.assignments, scope) if action.action == "update" else None
        new_row = []
        if action.action == "insert":
            listed = action.values
            new_row = self.target.listed_row(action.columns, listed, scope) if listed else self.target.new_row({})
        return Action(action, condition, assignments, new_row)

    def _first(self, when: str, run: Execution) -> Task[Action | None]:
        for action in self.actions:
            if action.syntax.when == when and (not action.condition or (yield from evaluate(action.condition, run))):
                return None if action.syntax.action == "nothing" else action
        return None

    def _emit(self, run: Execution, action: Action, old: Version | None, new: Version | None) -> Iterator[Wait | Row]:
        run.cache["merge_action"] = action.syntax.action.upper()
        yield from self.returning.emit(run, old, new)

    def rows(self, run: Execution) -> Iterator[Wait | Row]:
        destination, to_flag = self.target.destination(run), self.may_exceed_limit
        for wait in self.node(run):
            if wait is not None:
                yield wait
                continue
            if to_flag:
                run.backend.emit(UncertainLimit, self.target.shape.table.name)
                to_flag = False
            joined = [run.rows[slot] for slot in self.slots]
            unmatched = run.rows[self.target.item.slot + 1] is None or (yield from self._existing(run, destination))
            if unmatched and (action := (yield from self._first("not matched", run))):
                values = yield from evaluate_all(action.new_row, run)
                if new := (yield from destination.insert(values)):
                    yield from self._emit(run, action, None, new)
            restore(run, self.slots, joined)

    def _existing(self, run: Execution, destination: Destination) -> Generator[Wait | Row, None, bool]:
        """Acts on a target row. True if a concurrent change has left the source row without its match."""
        has_source = any(run.rows[leaf.item.slot + 1] is not None for leaf in leaves(self.source))
        matched = has_source
        while action := (yield from self._first("matched" if matched else "not matched by source", run)):
            old = self.target.current(run)
            note_unordered(run, self.target.item)
            assignments = action.assignments
            values = (yield from assignments.apply(self.target.row_of(run, old), run)) if assignments else None
            verdict, row, new = yield from destination.change(old, values)
            if verdict == "ok" or row is None:
                if new is not None:  # Or a trigger skipped the row.
                    yield from self._emit(run, action, old, new if assignments else None)
                break
            if verdict != "self-modified":
                row.mode = row.shape.update_mode(self.target.assigned)
                verdict = yield from catch_up(row, verdict, "merge")
            if verdict == "self-modified":
                forbid_inner_change(row, "updated or deleted")
                hint = "Ensure that not more than one source row matches any one target row."
                raise SqlError("21000", "MERGE command cannot affect row a second time", hint=hint)
            if verdict == "deleted":
                return has_source
            self.target.place(run, row.version)
            if matched:
                matched = self.joins is None or bool((yield from evaluate(self.joins, run)))
                report_checked(row, matched, "merge")
        return has_source and not matched


def plan_merge(statement: Merge, parent: Scope, counted: bool) -> QueryPlan:
    plan = MergePlan(statement, parent, counted)
    return QueryPlan(plan.returning.columns, on_own_frame(plan.rows))
