"""CREATE, ALTER, DROP and TRUNCATE TABLE.

Even an instant or online ALTER needs the table to itself for a moment, so it waits for every transaction that has used
the table. An online one needs that twice, and whoever queued behind the first wait runs in between.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import SNW, SU, MetadataMode, X
from lesson_engine.dialects.innodb.locks.waits import lock_table_name
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import DefineTable, typed
from lesson_engine.dialects.innodb.statements.ddl.redefinition import COPY, INPLACE, INSTANT, REBUILD, Redefinition
from lesson_engine.dialects.innodb.statements.foreign_keys import described
from lesson_engine.dialects.innodb.statements.rows import Rules, raise_counter
from lesson_engine.dialects.innodb.statements.writes import Duplicate
from lesson_engine.dialects.innodb.storage.catalog import DATABASE, HIDDEN, Definition, Row
from lesson_engine.dialects.innodb.storage.records import Author, Record, Table, Tree
from lesson_engine.sql.bound import Frame, Task
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.definitions import AddConstraint, Drop, ForeignKey, Truncate

_ALGORITHMS = {"instant": (INSTANT, INSTANT), "inplace": (INPLACE, REBUILD), "copy": (COPY, COPY)}
"""The least and the most work that each ALGORITHM stands for."""


def _lock_all(run: Execution, names: Iterable[str], mode: MetadataMode) -> Task[None]:
    for name in sorted(set(names)):
        yield from lock_table_name(run, name, mode)


def _parents(definition: Definition) -> set[str]:
    return {key.parent for key in definition.foreign_keys}


def _children(run: Execution, name: str) -> set[str]:
    return {key.child for key in run.database.references_to(name)}


def _start_counter(table: Table, change: Redefinition) -> None:
    if (start := change.options.get("auto_increment", "")).isdecimal():
        table.next_auto_increment = max(int(start), 1)
        for record in table.clustered.records.values():
            raise_counter(table, record.row)


def create(run: Execution, statement: DefineTable) -> Task[int]:
    name, tables = statement.name, run.database.tables
    constraints = (action.constraint for action in statement.actions if isinstance(action, AddConstraint))
    if name not in tables:
        yield from _lock_all(run, [name, *(key.table.name for key in constraints if isinstance(key, ForeignKey))], X)
    if name in tables and not statement.if_not_exists:
        raise ER.TABLE_EXISTS_ERROR(name)
    if name in tables:
        run.warn(ER.TABLE_EXISTS_ERROR(name), "NOTICE")
        return 0
    change = Redefinition(run, Definition(name), statement.actions)
    tables[name] = Table.empty(change.definition, run.transaction.id)
    _start_counter(tables[name], change)
    return 0


def drop(run: Execution, statement: Drop) -> Task[int]:
    database, names = run.database, [name.name for name in statement.names]
    yield from _lock_all(run, names, X)
    missing = [f"{DATABASE}.{name}" for name in names if name not in database.tables]
    if missing and not statement.if_exists:
        raise ER.BAD_TABLE_ERROR(",".join(missing))
    for name in missing:
        run.warn(ER.BAD_TABLE_ERROR(name), "NOTICE")
    for name in set(names) & set(database.tables):
        yield from _lock_all(run, _parents(database.tables[name].definition) | _children(run, name), X)
    for key in (key for name in names for key in database.references_to(name) if key.child not in names):
        if not run.connection.settings.foreign_key_checks:
            raise not_modelled("a foreign key to a table that no longer exists")
        raise ER.FK_CANNOT_DROP_PARENT(key.parent, key.name, key.child)
    for name in names:
        database.tables.pop(name, None)
    return 0


def truncate(run: Execution, statement: Truncate) -> Task[int]:
    database, name = run.database, statement.tables[0].name
    yield from lock_table_name(run, name, X)
    definition = database.table(name).definition
    for key in database.references_to(name):
        if key.child != name and run.connection.settings.foreign_key_checks:
            raise ER.TRUNCATE_ILLEGAL_FK(f"`{DATABASE}`.`{key.child}`, CONSTRAINT `{typed(key.name)}`")
    database.tables[name] = Table.empty(definition, run.transaction.id)
    return 0


def alter(run: Execution, statement: DefineTable) -> Task[int]:
    """The count is that of the rows copied, which is 0 unless the whole table was."""
    database, name = run.database, statement.name
    yield from lock_table_name(run, name, SU)
    old = database.table(name)
    change = Redefinition(run, old.definition, statement.actions)
    new = change.definition
    work = _work(change, old)
    yield from _lock_all(run, _parents(old.definition) | _parents(new) | _children(run, name), SU)
    if work == COPY:
        yield from lock_table_name(run, name, SNW)
    elif work != INSTANT:
        ticket = yield from lock_table_name(run, name, X)
        if change.options.get("lock") == "shared":
            yield from lock_table_name(run, name, SNW)
        database.metadata.release([ticket] if change.options.get("lock") != "exclusive" else [])
    if work != INSTANT:
        _converted(run, old, change, work)
    yield from lock_table_name(run, name, X)
    relinked = {key.parent for key in set(old.definition.foreign_keys) ^ set(new.foreign_keys)}
    yield from _lock_all(run, relinked | _children(run, name), X)
    database.tables[name] = table = _converted(run, old, change, work)
    return len(table.clustered.keys) if work == COPY else 0


def _reshapes(change: Redefinition) -> bool:
    """Whether a column is added or dropped."""
    return not len(change.old.columns) == len(change.origins) == len(change.definition.columns)


def _work(change: Redefinition, old: Table) -> int:
    clustered = Table.empty(change.definition, 0).clustered.layout.index
    was = old.clustered.layout.index
    work = change.work
    if tuple(change.origins.get(name) for name in clustered.columns) != was.columns:
        work = max(work, REBUILD if clustered.columns else COPY)
    if work == INPLACE and _reshapes(change):
        work = REBUILD
    least, most = _ALGORITHMS.get(change.options.get("algorithm", ""), (INSTANT, COPY))
    if work > most or (max(work, least) == COPY and change.options.get("lock") == "none"):
        raise not_modelled("MySQL's reasons why this change cannot be made with that ALGORITHM or LOCK")
    if work == INSTANT and least == INPLACE:
        return REBUILD if change.definition.columns != old.definition.columns else INPLACE
    return max(work, least)


def _converted(run: Execution, old: Table, change: Redefinition, work: int) -> Table:
    """The table in its new shape. Older read views cannot use an index that is new or whose columns changed."""
    table = Table.empty(change.definition, run.transaction.id)
    table.next_auto_increment, table.next_row_id = old.next_auto_increment, old.next_row_id
    convert, rules = _row_converter(run, old, table, change, work), Rules(run, change.definition)
    kept = {tree.layout.index: tree for tree in old.trees} if work < REBUILD else {}
    author = Author(0, run.name, run.step, "insert")
    rows = [
        convert(old.clustered.records[key].row) for key in old.clustered.keys if not old.clustered.records[key].deleted
    ]
    for tree in table.trees:
        run.spend(len(rows))
        index = tree.layout.index
        if source := kept.get(replace(index, columns=tuple(change.origins.get(name, "") for name in index.columns))):
            _carry_over(source, tree, convert)
            tree.built_by = run.transaction.id if _reshapes(change) else source.built_by
            continue
        for row in rows:
            key = tree.layout.key(row)
            value = key[: len(tree.layout.declared)]
            if tree.layout.is_unique_prefix(value) and tree.at_or_after(value)[: len(value)] == value:
                raise Duplicate(tree.layout, row)
            tree.put(key, Record(row, author))
    for row in rows if work == COPY else ():
        rules.check(row)
        raise_counter(table, row)
    if run.connection.settings.foreign_key_checks:
        _check_new_foreign_keys(run, old, table, rows)
    _start_counter(table, change)
    return table


def _carry_over(source: Tree, tree: Tree, convert: Callable[[Row], Row]) -> None:
    tree.keys, tree.history = source.keys.copy(), source.history.copy()
    for key, record in source.records.items():
        previous = None
        for version in reversed(list(record.versions())):
            tree.records[key] = previous = replace(version, row=convert(version.row), previous=previous)


def _row_converter(run: Execution, old: Table, table: Table, change: Redefinition, work: int) -> Callable[[Row], Row]:
    rules, before = Rules(run, table.definition), old.definition

    def cell(position: int, row: Row) -> object:
        column = table.definition.columns[position]
        if column.name in change.origins:
            [source] = before.positions((change.origins[column.name],))
            if row[source] is None and not column.nullable:
                raise ER.INVALID_USE_OF_NULL()
            if work < COPY:
                return row[source]
            return rules.fitted(position, row[source], before.columns[source].type)
        if column.default is None and not column.nullable and not column.type.labels:
            if column.type.category in "DJ":
                raise not_modelled("the empty values that a new NOT NULL column of this type would be filled with")
            return "" if column.type.category == "S" else 0
        default = rules.default(position)
        return rules.fitted(position, default.run(Frame(run)), default.type)

    def convert(row: Row) -> Row:
        cells = tuple(cell(position, row) for position in range(len(table.definition.columns)))
        rules.number += 1
        if table.clustered.layout.name != HIDDEN:
            return cells
        if old.clustered.layout.name == HIDDEN:
            return (*cells, row[-1])
        table.next_row_id += 1
        return (*cells, table.next_row_id - 1)

    return convert


def _check_new_foreign_keys(run: Execution, old: Table, table: Table, rows: list[Row]) -> None:
    for key in set(table.definition.foreign_keys) - set(old.definition.foreign_keys):
        parent = (table if key.parent == table.name else run.database.tables[key.parent]).tree_on(key.referenced)
        assert parent is not None
        present = {found[: len(key.columns)] for found, record in parent.records.items() if not record.deleted}
        for row in rows:
            values = [row[at] for at in table.definition.positions(key.columns)]
            if None not in values and tuple(parent.layout.part(*pair) for pair in enumerate(values)) not in present:
                raise ER.NO_REFERENCED_ROW_2(described(key))
