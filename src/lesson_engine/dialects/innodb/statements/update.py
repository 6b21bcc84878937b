"""UPDATE and DELETE. Both find their rows by a current read with X locks, so neither looks at the read view."""

from collections.abc import Iterator

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.planning.access import Access, Block, Planner
from lesson_engine.dialects.innodb.sql.syntax import Change
from lesson_engine.dialects.innodb.statements.opening import open_tables, reject_reading_target
from lesson_engine.dialects.innodb.statements.rows import Assignments, Rules, delete_row, update_row
from lesson_engine.dialects.innodb.storage.records import Table
from lesson_engine.executor.conditions import bare, split
from lesson_engine.executor.joins import Joiner, saved_slots
from lesson_engine.executor.plan import Item, Node, Order, Run, restore
from lesson_engine.executor.scope import Scope
from lesson_engine.executor.sorting import Sorter
from lesson_engine.executor.sources import leaves, read_from
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import Constant, walk
from lesson_engine.sql.syntax.queries import TableRef


def _target(run: Execution, statement: Change) -> TableRef:
    refs = [
        node for source in statement.sources for node in walk(source, subqueries=False) if isinstance(node, TableRef)
    ]

    def is_written(ref: TableRef) -> bool:
        alias, table = ref.alias or ref.name.name, run.database.tables.get(ref.name.name)
        return alias == statement.target or any(
            setting.column.table == alias
            or (setting.column.table is None and table and table.definition.position(setting.column.name) is not None)
            for setting in statement.settings
        )

    written = refs if len(refs) == 1 and statement.target is None else list(filter(is_written, refs))
    if len(written) != 1:
        raise not_modelled("an UPDATE or DELETE with joins that does not write exactly one of its tables")
    return written[0]


def change(run: Execution, statement: Change) -> Task[int]:
    ref, updating = _target(run, statement), bool(statement.settings)
    alone = statement.sources == (ref,) and statement.target is None
    yield from open_tables(run, statement, ref, "update" if updating else "delete")
    reject_reading_target(statement, ref)
    run.strict = True

    # Below REPEATABLE READ only a plain UPDATE's subqueries read without locks.
    unlocked = updating and alone and not run.transaction.locks_gaps
    access = Access(run, None if unlocked else "S", "update" if updating else "delete")
    access.block = Block(statement.limit, is_query=not alone, semi_consistent=updating and alone)
    planner = Planner(access)
    scope = Scope(planner, planner.root)
    group = read_from(statement.sources, scope)
    item = next(leaf.item for leaf in leaves(group) if leaf.source is ref)
    if item.table is None:
        raise not_modelled(f"writing to {ref.name}", ref.position)
    table: Table = item.table
    item.is_target = True
    group.conditions += split(statement.where, scope, "WHERE")
    rules, names = Rules(run, table.definition), Scope(planner)
    names.add(item)
    assignments = Assignments(rules, statement.settings, item, scope, names)
    keys = statement.order_by
    if any(isinstance(key.expression, Constant) for key in keys):
        raise not_modelled("ORDER BY a number in an UPDATE or a DELETE")
    sorter = Sorter(keys, [scope.bind(key.expression, "ORDER BY") for key in keys], scope)
    order = Order(tuple((bare(key.expression), key.descending) for key in keys), False) if keys else None
    scan = Joiner(access, group, order, item).group(group)

    node, slots = scan.node, saved_slots(group)
    if keys and not scan.ordered:
        node = sorter.node(node, slots, planner.slot())
    node = _distinct(node, item, statement.limit)
    moves_its_key = not assignments.positions.isdisjoint(access.chosen[item].tree.layout.fields)
    if not alone or (updating and (keys or moves_its_key)):
        node = _found_first(node, slots)

    frame, changed = Run(run, planner.slots), 0
    for wait in node(frame):
        if wait is not None:
            yield wait
            continue
        old = frame.rows[item.slot + 1]
        if table.clustered.records[table.clustered.layout.key(old)].deleted:
            continue
        if updating:
            changed += yield from update_row(rules, table, old, (yield from assignments.applied(old, frame)))
        else:
            yield from delete_row(run, table, table.clustered.records[table.clustered.layout.key(old)].row)
            changed += 1
        rules.number += 1
    return changed


def _distinct(source: Node, item: Item, limit: int | None) -> Node:
    """Each row of the target once, however often a join finds it, up to the limit."""

    def rows(frame: Run) -> Iterator[Wait | None]:
        seen = set()
        for wait in source(frame) if limit != 0 else ():
            if wait is not None:
                yield wait
            elif (row := frame.rows[item.slot + 1]) is not None and row not in seen:
                seen.add(row)
                yield None
                if len(seen) == limit:
                    return

    return rows


def _found_first(source: Node, slots: list[int]) -> Node:
    """All the rows are found and locked before any is written, so that the scan cannot meet its own changes."""

    def rows(frame: Run) -> Iterator[Wait | None]:
        found = []
        for wait in source(frame):
            if wait is None:
                found.append([frame.rows[slot] for slot in slots])
            else:
                yield wait
        for saved in found:
            restore(frame, slots, saved)
            yield None

    return rows
