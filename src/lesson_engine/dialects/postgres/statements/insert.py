"""INSERT, and its ON CONFLICT clause."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from lesson_engine.dialects.postgres.locks.row_locks import RowLock
from lesson_engine.dialects.postgres.locks.second_check import forbid_inner_change, serialization_failure
from lesson_engine.dialects.postgres.planning.implication import implied, same_keys
from lesson_engine.dialects.postgres.statements.constraints.keys import KeyCheck
from lesson_engine.dialects.postgres.statements.destinations import Destination
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.shapes import IndexShape, TableShape
from lesson_engine.dialects.postgres.statements.targets import Assignments, Returning, TargetTable
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.executor.conditions import conjuncts
from lesson_engine.executor.plan import QueryPlan, Row, Rows, slot_reader
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.set_operations import listed, mapped, require_same_length
from lesson_engine.model.server import KEY_PAUSE, Wait
from lesson_engine.sql.bound import Bound, Task, evaluate, on_own_frame
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Constant, Parameter, walk
from lesson_engine.sql.syntax.queries import CopyData, Insert, OnConflict, Query, Select, Values

TWICE_HINT = "Ensure that no rows proposed for insertion within the same command have duplicate constrained values."


def plan_insert(statement: Insert, parent: Scope, counted: bool) -> QueryPlan:
    target = TargetTable(statement, parent, counted)
    source = _source(statement, target, parent)
    upsert = Upsert(statement.on_conflict, target) if statement.on_conflict else None
    returning = Returning(target, statement.returning, target.scope)

    def rows(run: Execution) -> Iterator[Wait | Row]:
        destination = target.destination(run)
        for row in source(run):
            if isinstance(row, Wait):
                yield row
                continue
            if upsert is None:
                old, new = None, (yield from destination.insert(row))
            else:
                old, new = yield from upsert.write(run, destination, row)
            if new is not None:
                yield from returning.emit(run, old, new)

    return QueryPlan(returning.columns, on_own_frame(rows))


def _source(statement: Insert, target: TargetTable, parent: Scope) -> Rows:
    query, planner = statement.query, parent.planner
    if query is None:
        return listed([target.new_row({})])
    if isinstance(query.body, CopyData):
        from lesson_engine.dialects.postgres.statements.copying import copied_rows

        return copied_rows(statement.columns, query.body, target)
    if isinstance(query.body, Values) and query == Query(query.body):
        require_same_length(query.body)
        scope = Scope(planner, parent)
        return listed(
            [target.listed_row(statement.columns, row, scope, statement.overriding) for row in query.body.rows]
        )
    early = _bare_parameters(query, parent)
    plan, slot = planner.query(query, parent), planner.slot()
    positions = target.positions(statement.columns, len(plan.columns))
    for at, (cell, position) in enumerate(zip(plan.cells, positions, strict=False)):
        if (cell := early.get(at, cell)).typed_as is not None:
            cell.typed_as(target.shape.types[position])
    given = {position: slot_reader(slot, at, plan.columns[at][1]) for at, position in enumerate(positions)}
    return mapped(plan.rows, slot, target.new_row(given, statement.overriding))


def _bare_parameters(query: Query, scope: Scope) -> dict[int, Bound]:
    """The server reads these outputs before WHERE, which may then deduce another type for them than the column."""
    outputs = [output.expression for output in query.body.outputs] if isinstance(query.body, Select) else []
    plain = takewhile(lambda node: isinstance(node, Parameter | Constant), [] if query.ctes else outputs)
    return {at: scope.bind(node) for at, node in enumerate(plain)}


def _arbiters(clause: OnConflict, target: TargetTable, shape: TableShape) -> list[IndexShape]:
    found = [index for index in shape.indexes if index.index.valid and (index.index.unique or index.index.exclusion)]
    if clause.constraint is not None:
        found = [index for index in found if index.index.constraint and index.index.name == clause.constraint]
        if not found:
            raise SqlError("42704", f'constraint "{clause.constraint}" for table "{shape.table.name}" does not exist')
        if found[0].index.exclusion and clause.assignments is not None:
            raise SqlError("42809", "ON CONFLICT DO UPDATE not supported with exclusion constraints")
    elif clause.keys:
        for key in clause.keys:
            target.scope.bind(key)
        if clause.predicate:
            if any(isinstance(node, Parameter) for node in walk(clause.predicate)):
                raise not_modelled("a parameter in the WHERE that picks the index for ON CONFLICT", clause.position)
            target.scope.bind(clause.predicate, "index predicates")
        keys = [target.scope.canonical(key) for key in clause.keys]
        given = [target.scope.canonical(part) for part in conjuncts(clause.predicate)]
        found = [index for index in found if index.index.unique and same_keys(index.index.keys, keys)]
        if not (found := [index for index in found if implied(index.index.predicate, given, shape.scope)]):
            raise SqlError("42P10", "there is no unique or exclusion constraint matching the ON CONFLICT specification")
    elif clause.assignments is not None:
        message = "ON CONFLICT DO UPDATE requires inference specification or constraint name"
        raise SqlError("42601", message, hint="For example, ON CONFLICT (column_name).", position=clause.position)
    return found


class Upsert:
    """Looks for a rival first, and inserts only if there is none. Whenever the rival changes, it starts again."""

    def __init__(self, clause: OnConflict, target: TargetTable) -> None:
        if target.instead:
            raise not_modelled("ON CONFLICT on a view that has an INSTEAD OF trigger", clause.position)
        self.target = target
        self.arbiters, self.any_index = (
            _arbiters(clause, target, target.shape),
            not clause.keys and clause.constraint is None,
        )
        scope = Scope(target.scope.planner, target.scope.parent)
        scope.include(target.scope)
        self.excluded = target.beside(scope, "excluded")
        self.assignments = None if clause.assignments is None else Assignments(target, clause.assignments, scope)
        self.where = scope.condition(clause.where, "WHERE") if clause.where else None

    def _arbiters_in(self, shape: TableShape) -> list[IndexShape]:
        """A partition's are its parts of the partitioned table's."""
        if shape is self.target.shape:
            return self.arbiters
        if self.any_index:
            return _arbiters(OnConflict(), self.target, shape)
        wanted = {one.index.oid for one in self.arbiters}
        return [one for one in shape.indexes if not wanted.isdisjoint(shape.catalog.origins(one.index))]

    def _rival(self, run: Execution, shape: TableShape, values: Row) -> Task[Version | None]:
        for index in self._arbiters_in(shape):
            if index.index.deferrable:
                kinds = "deferrable unique constraints/exclusion constraints"
                raise SqlError("55000", f"ON CONFLICT does not support {kinds} as arbiters")
            key = index.values(shape.run(run.backend, values))
            if key and (rival := (yield from KeyCheck(run, shape, index, key, None).settled_rival("on conflict"))):
                return rival
        return None

    def write(
        self, run: Execution, destination: Destination, proposed: Row
    ) -> Task[tuple[Version | None, Version | None]]:
        """The old and the new version. There is no new one if nothing was written."""
        writer, values = yield from destination.proposed(proposed)
        if values is None:
            return None, None
        shape, keeps_snapshot = writer.shape, run.backend.current.keeps_snapshot
        while True:
            if run.backend.pauses:
                yield KEY_PAUSE  # The snapshot is taken by now, but the search for the key looks past it.
            if (rival := (yield from self._rival(run, shape, values))) is None:
                if inserted := (yield from writer.insert(values, self._arbiters_in(shape))):
                    return None, inserted
                continue
            mine = rival.xmin in run.view.own
            unseen = keeps_snapshot and not mine and not run.view.includes(rival.xmin, rival.cmin)
            if self.assignments is None and not unseen:
                return None, None
            mode = shape.update_mode(self.target.assigned)
            row = RowLock(run, shape, rival, mode, "on conflict")
            if self.assignments is None:
                raise serialization_failure(row)
            if mine and rival.cmin >= run.view.command:
                raise SqlError(
                    "21000", "ON CONFLICT DO UPDATE command cannot affect row a second time", hint=TWICE_HINT
                )
            verdict = yield from row.take()
            if unseen or (verdict != "ok" and keeps_snapshot):
                raise serialization_failure(row, "delete" if verdict == "deleted" else "update")
            if verdict != "ok":
                continue
            self.target.place(run, rival)
            run.rows[self.excluded.slot] = self.target.shape.row_from(shape, values)
            run.rows[self.excluded.slot + 1] = rival._replace(values=values)
            if self.where is not None and not (yield from evaluate(self.where, run)):
                return None, None
            changed = yield from self.assignments.apply(self.target.row_of(run, rival), run)
            verdict, lock, new = yield from destination.change(rival, changed, may_move=False)
            if lock and verdict == "self-modified":
                forbid_inner_change(lock, "updated")
            return rival, new
