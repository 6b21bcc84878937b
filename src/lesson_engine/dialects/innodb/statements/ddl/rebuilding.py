"""A table's rows and indexes, brought into the shape that ALTER TABLE has given it."""

from collections.abc import Callable
from dataclasses import replace

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql.assignment import blank
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.statements.ddl.draft import Draft, Work
from lesson_engine.dialects.innodb.statements.foreign_keys import described
from lesson_engine.dialects.innodb.statements.rows import Rules, raise_counter
from lesson_engine.dialects.innodb.statements.writes import Duplicate
from lesson_engine.dialects.innodb.storage.catalog import HIDDEN, Definition, Row
from lesson_engine.dialects.innodb.storage.records import Author, Record, Table, Tree
from lesson_engine.sql.bound import Value
from lesson_engine.sql.errors import not_modelled


def start_counter(table: Table, draft: Draft) -> None:
    if (start := draft.options.get("auto_increment", "")).isdecimal():
        table.next_auto_increment = max(int(start), 1)
        for record in table.clustered.records.values():
            raise_counter(table, record.row)


def rebuilt(run: Execution, old: Table, change: Draft, new: Definition, work: Work) -> Table:
    """The table in its new shape. Older read views cannot use an index that is new or whose columns changed."""
    table = Table.empty(new, run.transaction.id)
    table.next_auto_increment, table.next_row_id = old.next_auto_increment, old.next_row_id
    convert, rules = _row_converter(run, old, table, change, work), Rules(run, new)
    kept = (
        {(tree.layout.index.parts, tree.layout.index.unique): tree for tree in old.trees} if work < Work.REBUILD else {}
    )
    author = Author(0, run.name, run.step, "insert")
    run.database.keep_versions(len(old.clustered.keys), len(new.columns))
    run.database.keep_index_entries(len(old.clustered.keys) * len(table.trees))
    rows = [
        convert(old.clustered.records[key].row) for key in old.clustered.keys if not old.clustered.records[key].deleted
    ]
    table.analysed = old.analysed or (bool(rows) and work > Work.INSTANT)
    for tree in table.trees:
        run.spend(len(rows))
        index = tree.layout.index
        was = tuple(replace(part, column=change.origins.get(part.column, "")) for part in index.parts)
        is_new = all(index.name != other.name for other in old.definition.indexes) and index.name != HIDDEN
        if (source := kept.get((was, index.unique))) and not (is_new and source.layout.index in new.indexes):
            _carry_over(source, tree, convert)
            tree.built_by = run.transaction.id if change.reshapes else source.built_by
            continue
        for row in rows:
            key = tree.layout.key(row)
            value = key[: len(tree.layout.declared)]
            if tree.layout.is_unique_prefix(value) and tree.at_or_after(value)[: len(value)] == value:
                raise Duplicate(tree.layout, row)
            tree.put(key, Record(row, author))
    for row in rows if work >= Work.REBUILD else ():
        rules.check(row)
        raise_counter(table, row)
    if run.connection.settings.foreign_key_checks:
        _check_new_foreign_keys(run, old, table, rows)
    start_counter(table, change)
    return table


def _carry_over(source: Tree, tree: Tree, convert: Callable[[Row], Row]) -> None:
    tree.keys, tree.history = source.keys.copy(), source.history.copy()
    for key, record in source.records.items():
        previous = None
        for version in reversed(list(record.versions())):
            tree.records[key] = previous = replace(version, row=convert(version.row), previous=previous)


def _row_converter(run: Execution, old: Table, table: Table, change: Draft, work: Work) -> Callable[[Row], Row]:
    rules, before = Rules(run, table.definition), old.definition

    def cell(position: int, row: Row) -> Value:
        column = table.definition.columns[position]
        if column.generated is not None:
            return None
        if column.name in change.origins:
            [source] = before.positions((change.origins[column.name],))
            if row[source] is None and not column.nullable:
                raise ER.INVALID_USE_OF_NULL()
            return row[source] if work < Work.COPY else rules.fitted(position, row[source], before.columns[source].type)
        if column.auto_increment:
            return rules.number
        if column.default is None and not column.nullable and column.type.category != "E":
            if column.type.category == "D":
                raise not_modelled("the empty values that a new NOT NULL column of this type would be filled with")
            return blank(column.type)
        return rules.default(position, [None] * len(table.definition.columns))

    def convert(row: Row) -> Row:
        cells = tuple(rules.generated([cell(position, row) for position in range(len(table.definition.columns))]))
        rules.number += 1
        if table.clustered.layout.name != HIDDEN:
            return cells
        if old.clustered.layout.name == HIDDEN:
            return (*cells, row[-1])
        table.next_row_id += 1
        return (*cells, table.next_row_id - 1)

    return convert


def _check_new_foreign_keys(run: Execution, old: Table, table: Table, rows: list[Row]) -> None:
    known = {(key.name, key.parent) for key in old.definition.foreign_keys}
    for key in (key for key in table.definition.foreign_keys if rows and (key.name, key.parent) not in known):
        parent = (table if key.parent == table.name else run.table(key.parent)).tree_on(key.referenced)
        assert parent is not None
        present = {found[: len(key.columns)] for found, record in parent.records.items() if not record.deleted}
        for row in rows:
            values = [row[at] for at in table.definition.positions(key.columns)]
            if None not in values and tuple(parent.layout.part(*pair) for pair in enumerate(values)) not in present:
                raise ER.NO_REFERENCED_ROW_2(described(run.database, key))
