"""Foreign keys. Since 9.6 the server checks them itself, before each row is written, by ordinary current reads.

So a child's write takes an S lock on its parent, which blocks every update of that row, and a search that finds
nothing locks the gap.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from lesson_engine.dialects.innodb.database import Database
from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import SR, SW, MetadataMode
from lesson_engine.dialects.innodb.locks.search import Search
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.syntax import typed
from lesson_engine.dialects.innodb.statements.writes import Duplicate, Writer
from lesson_engine.dialects.innodb.storage.catalog import ForeignKey, Row
from lesson_engine.dialects.innodb.storage.keys import Span
from lesson_engine.dialects.innodb.storage.records import Table
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import Refusal, not_modelled

DEEPEST_CASCADE = 14
LOST_ERROR = (
    "This cascade deadlocks or times out after it has found a child row. MySQL 9.6.0 loses that error, and reports"
    " success for a statement that may be half done. The model does not copy that."
)
_CASCADING = ("cascade", "set null")


def described(database: Database, key: ForeignKey) -> str:
    (home, child), (parents_home, parent) = map(database.dictionary.parts_of, (key.child, key.parent))
    parent = parent if home == parents_home else f"{parents_home}`.`{parent}"
    columns, referenced = (", ".join(f"`{typed(name)}`" for name in names) for names in (key.columns, key.referenced))
    actions = {"DELETE": key.on_delete, "UPDATE": key.on_update}
    return (
        f"`{home}`.`{child}`, CONSTRAINT `{typed(key.name)}` FOREIGN KEY ({columns}) "
        f"REFERENCES `{parent}` ({referenced})"
    ) + "".join(
        f" ON {event} {action.upper()}"
        for event, action in actions.items()
        if action not in ("no action", "set default")
    )


def related(database: Database, table: str, events: frozenset[str]) -> Iterator[tuple[str, MetadataMode]]:
    """The other tables that an insert, update or delete may reach, with the metadata lock that each needs."""
    pending = [(table, event) for event in sorted(events)]
    for name, event in pending:
        if name in database.dictionary.tables and event != "delete":
            yield from ((key.parent, SR) for key in database.dictionary.tables[name].foreign_keys)
        for key in database.references_to(name) if event != "insert" else ():
            action = key.on_delete if event == "delete" else key.on_update
            yield key.child, SW if action in _CASCADING else SR
            following = (key.child, event if action == "cascade" else "update")
            if action in _CASCADING and following not in pending:
                pending.append(following)


def _values(table: Table, names: tuple[str, ...], row: Row) -> Row:
    return tuple(row[at] for at in table.definition.positions(names))


def _search(run: Execution, table: Table, columns: tuple[str, ...], values: Row, writes: bool) -> tuple[Search, Span]:
    if (tree := table.tree_on(columns)) is None:
        raise not_modelled(f"a foreign key to columns of {table.name} that have no index, and neither does MySQL")
    span = Span.of(tuple(tree.layout.part(place, value) for place, value in enumerate(values)))
    return Search(run, table, tree, "X" if writes else "S", "foreign key", covering=True), span


def check_parents(run: Execution, table: Table, old: Row | None, new: Row) -> Task[None]:
    for key in table.definition.foreign_keys if run.connection.settings.foreign_key_checks else ():
        values = _values(table, key.columns, new)
        if None in values or (old is not None and values == _values(table, key.columns, old)):
            continue
        if key.parent == key.child and values == _values(table, key.referenced, new):
            continue
        if key.parent not in run.database.dictionary.tables and key.parent not in run.database.dictionary.unknown:
            raise not_modelled(f"the table {key.parent}, which {key.child} refers to; add its definition")
        search, span = _search(run, run.table(key.parent), key.referenced, values, writes=False)
        if (yield from search.first(span)) is None:
            raise ER.NO_REFERENCED_ROW_2(described(run.database, key))


@contextmanager
def _where_errors_are_lost() -> Iterator[None]:
    try:
        yield
    except MysqlError as error:
        if ER.LOCK_DEADLOCK.matches(error) or ER.LOCK_WAIT_TIMEOUT.matches(error):
            raise Refusal(LOST_ERROR) from None
        raise


def _children(search: Search, span: Span) -> Iterator[Row | Wait]:
    rows = search.rows(span)
    for row in rows:
        yield row
        if not isinstance(row, Wait):
            break
    with _where_errors_are_lost():
        yield from rows


def follow_children(
    run: Execution, table: Table, old: Row, new: Row | None, depth: int = 0, *, replacement: Row | None = None
) -> Task[None]:
    """Restricts or cascades the delete of a parent row, or the change of its key.

    Children are left alone if REPLACE puts a `replacement` with the same key in its place. Before 9.6 they were not.
    """
    successor = new or replacement
    for key in run.database.references_to(table.name) if run.connection.settings.foreign_key_checks else ():
        values = _values(table, key.referenced, old)
        if None in values or (successor is not None and values == _values(table, key.referenced, successor)):
            continue
        child, action = run.table(key.child), key.on_delete if new is None else key.on_update
        search, span = _search(run, child, key.columns, values, writes=action in _CASCADING)
        for row in _children(search, span):
            if isinstance(row, Wait):
                yield row
            elif action not in _CASCADING:
                raise ER.ROW_IS_REFERENCED_2(described(run.database, key))
            elif depth >= DEEPEST_CASCADE or (child is table and (new is not None or row is old)):
                raise not_modelled("a cascade that comes round to its own start, or goes more than 14 levels deep")
            elif action == "set null":
                yield from _cascade(run, key, row, (None,) * len(values), depth)
            else:
                yield from _cascade(run, key, row, new and _values(table, key.referenced, new), depth)


def _cascade(run: Execution, key: ForeignKey, row: Row, values: Row | None, depth: int) -> Task[None]:
    """With no `values`, the child is deleted."""
    child = run.table(key.child)
    if values is None:
        yield from follow_children(run, child, row, None, depth + 1)
        with _where_errors_are_lost():
            yield from Writer(run, child).delete(row)
        return
    changes = dict(zip(child.definition.positions(key.columns), values, strict=True))
    if any(value is None and not child.definition.columns[at].nullable for at, value in changes.items()):
        raise ER.ROW_IS_REFERENCED_2(described(run.database, key))
    if any(column.generated for column in child.definition.columns):
        raise not_modelled("a cascade that updates a table with generated columns or indexes on expressions")
    changed = tuple(changes.get(at, value) for at, value in enumerate(row))
    yield from follow_children(run, child, row, changed, depth + 1)
    try:
        with _where_errors_are_lost():
            yield from Writer(run, child).update(row, changed)
    except Duplicate:
        raise not_modelled("a cascade that makes a duplicate key") from None
