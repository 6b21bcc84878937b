"""WHERE CURRENT OF: the row that a cursor stands on, in the newest version that the statement can see."""

from collections.abc import Iterator

from lesson_engine.dialects.postgres.planning.scans import fetch
from lesson_engine.dialects.postgres.routines import cursors
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.targets import TargetTable
from lesson_engine.dialects.postgres.storage.heap import UNTOUCHED
from lesson_engine.executor.plan import Node
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import on_own_frame
from lesson_engine.sql.closures import constant
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import ColumnRef, CurrentOf
from lesson_engine.sql.types import TEXT


def current_row(clause: CurrentOf, target: TargetTable, *, alone: bool) -> Node:
    if not alone:
        raise not_modelled("WHERE CURRENT OF in a statement with FROM or USING")
    variables = target.scope.variables
    variable = variables.meaning(ColumnRef(clause.cursor), is_column=False) if variables else None
    cursor_name = target.scope.bind(variable) if variable else constant(TEXT, clause.cursor)

    def rows(run: Execution) -> Iterator[Wait | None]:
        if (name := cursor_name.run(run)) is None:
            raise not_modelled("WHERE CURRENT OF a cursor variable that is null")
        version = cursors.find(run.backend, name).current_of(target.shape.table)
        if version is None:
            return
        holder = run.descendants[version.table] = target.shape.relative(run.backend.catalog, version.table)
        heap = run.backend.database.heap(holder.table)
        while version is not None:
            xmax = heap.xmax.get(version.tid, UNTOUCHED)
            if run.view.sees(version, xmax):
                for found in fetch(run, holder, heap, [version]):  # Under SERIALIZABLE this is a read like any other.
                    target.place(run, found)
                    yield None
                return
            version = heap.versions.get(xmax.next) if xmax.next else None

    return on_own_frame(rows)
