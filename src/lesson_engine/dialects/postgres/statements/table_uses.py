"""The relations that a statement names, and the locks that it takes on them before it is planned.

It locks all that it names first. Then each view among them is opened, which locks what the view names in its turn.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE, ROW_EXCLUSIVE, ROW_SHARE, LockMode
from lesson_engine.dialects.postgres.locks.tables import descendants, lock_if_there, lock_relation, open_relation
from lesson_engine.dialects.postgres.storage import catalog
from lesson_engine.dialects.postgres.storage.catalog import Index, Relation, Table, View
from lesson_engine.dialects.postgres.storage.names import no_such_relation
from lesson_engine.executor.locking_clauses import handed_down
from lesson_engine.model.events import Cause
from lesson_engine.records import record
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.control import Lock
from lesson_engine.sql.syntax.expressions import Node, children
from lesson_engine.sql.syntax.queries import Delete, Insert, Join, Locking, Merge, Name, Query, Select, TableRef, Update

VIEW_WORK = 100


@record
class TableUse:
    """`indexes`: the planner looks at the table's indexes, and so locks them too."""

    name: Name
    mode: LockMode
    indexes: bool = True
    command: str = "SELECT"


def command_on(statement: Insert | Update | Delete | Merge) -> str:
    """What a statement asks of its target. For a MERGE, the first action stands for all."""
    if not isinstance(statement, Merge):
        return type(statement).__name__.upper()
    return "MERGE " + next((one.action for one in statement.actions if one.action != "nothing"), "update").upper()


def table_uses(node: Node, hidden: frozenset[str] = frozenset(), locking: Sequence[Locking] = ()) -> Iterator[TableUse]:
    """In the order in which the server opens them. `hidden` are the names that WITH has taken."""
    node = handed_down(node) if isinstance(node, Query) else node
    rest = [*children(node)]
    if isinstance(node, Query | Insert | Update | Delete | Merge):
        for common in node.ctes:
            yield from table_uses(common.query, hidden | {common.name} if common.recursive else hidden)
            hidden |= {common.name}
        rest = [child for child in rest if not any(child is common for common in node.ctes)]
        if not isinstance(node, Query):
            conflict = node.on_conflict if isinstance(node, Insert) else None
            has_arbiter = conflict is not None and bool(conflict.keys or conflict.constraint)
            yield TableUse(
                node.table.name, ROW_EXCLUSIVE, not isinstance(node, Insert) or has_arbiter, command_on(node)
            )
            rest = [child for child in rest if child is not node.table]
    if isinstance(node, TableRef) and (node.name.schema or node.name.name not in hidden):
        locked = any(not clause.of or Name(node.alias or node.name.name) in clause.of for clause in locking)
        yield TableUse(node.name, ROW_SHARE if locked else ACCESS_SHARE)
    if isinstance(node, Select):
        rest.sort(key=lambda child: not any(child is source for source in node.sources))
    locking = node.locking if isinstance(node, Query) else locking if isinstance(node, Select | Join) else ()
    for child in rest:
        yield from table_uses(child, hidden, locking)


def open_all(
    backend: Backend, uses: Sequence[TableUse], cause: Cause, within: tuple[View, ...] = ()
) -> Task[list[tuple[TableUse, Relation]]]:
    """It stops at a name that means nothing, for the planner to report."""
    opened: list[tuple[TableUse, Relation]] = []
    for use in uses:
        found = yield from open_relation(backend, use.name, use.mode, cause)
        if found is None and not use.name.name.startswith("pg_"):
            return opened
        if use.mode == ROW_SHARE and isinstance(found, catalog.Sequence):
            raise SqlError("42809", f'cannot lock rows in sequence "{found.name}"')
        if use.mode == ROW_SHARE and isinstance(found, Table) and found.view:
            raise SqlError("42809", f'cannot lock rows in materialized view "{found.name}"')
        if found is not None:
            opened.append((use, found))
    views = [(use, found) for use, found in opened if isinstance(found, View) and found not in within]
    for use, view in sorted(views, key=lambda pair: pair[0].mode != ROW_EXCLUSIVE):
        backend.spend(VIEW_WORK)
        opened += yield from open_all(backend, _uses_behind(backend, view, use), cause, (*within, view))
    return opened


def _uses_behind(backend: Backend, view: View, use: TableUse) -> list[TableUse]:
    """A locking clause reaches the tables in a view's FROM, and a write reaches the first."""
    query = view.view.query
    if use.mode == ROW_SHARE:
        query = replace(query, locking=(*query.locking, Locking("FOR UPDATE")))
    uses = list(table_uses(query))
    if use.mode == ROW_EXCLUSIVE and uses:
        from lesson_engine.dialects.postgres.statements.view_targets import instead_of

        if not instead_of(backend.catalog, view, use.command):
            uses[0] = replace(use, name=uses[0].name)
        elif use.command == "INSERT":
            return []
    return uses


def lock_tables(backend: Backend, statement: Lock) -> Task[None]:
    """LOCK takes its one mode on all that a name stands for: a table's descendants, and whatever a view reads."""
    mode, block = LockMode.named(statement.mode), not statement.nowait

    def beyond(found: Table | View, only: bool, within: tuple[View, ...]) -> Task[None]:
        if isinstance(found, Table):
            for child in [] if only else descendants(backend, found):
                yield from lock_if_there(backend, child, mode, "explicit", block=block)
            return
        for use in table_uses(found.view.query):
            behind = backend.names.relation(use.name)
            if (isinstance(behind, View) and behind not in within) or (isinstance(behind, Table) and not behind.view):
                backend.spend(VIEW_WORK)
                if not (yield from lock_relation(backend, behind, mode, "explicit", block=block)):
                    raise SqlError("55P03", f'could not obtain lock on relation "{behind.name}"')
                yield from beyond(behind, use.name.only, (*within, found))

    for name in statement.tables:
        found = backend.names.relation(name)
        if found is not None and not isinstance(found, View) and (not isinstance(found, Table) or found.view):
            kind = (
                "materialized views"
                if isinstance(found, Table)
                else "indexes"
                if isinstance(found, Index)
                else "sequences"
            )
            detail = f"This operation is not supported for {kind}."
            raise SqlError("42809", f'cannot lock relation "{name.name}"', detail=detail)
        if not isinstance(
            found := (yield from open_relation(backend, name, mode, "explicit", block=block)), Table | View
        ):
            raise no_such_relation(name)
        yield from beyond(found, name.only, ())
