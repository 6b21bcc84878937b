"""UPDATE and DELETE. Both find their rows by a current read with X locks, so neither looks at the read view."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.planning.access import Access, Block
from lesson_engine.dialects.innodb.planning.flattening import Flat, flattened
from lesson_engine.dialects.innodb.planning.joins import Joiner
from lesson_engine.dialects.innodb.planning.names import targets_of
from lesson_engine.dialects.innodb.planning.planner import Planner, insistence_of
from lesson_engine.dialects.innodb.planning.views import require_writable
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import Change
from lesson_engine.dialects.innodb.statements.opening import open_tables, reject_reading_target
from lesson_engine.dialects.innodb.statements.rows import Assignments, Rules, delete_row
from lesson_engine.dialects.innodb.storage.keys import Key
from lesson_engine.dialects.innodb.storage.records import Table
from lesson_engine.executor.common_tables import with_common_tables
from lesson_engine.executor.conditions import bare, split
from lesson_engine.executor.plan import Item, Node, Order, QueryPlan, Run, gather, restore
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.executor.sorting import Sorter
from lesson_engine.executor.sources import Leaf, leaves, read_from
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import Constant, Default, Expression
from lesson_engine.sql.syntax.queries import Query, Select, TableRef


@dataclass(slots=True)
class _Target:
    """A table that is written. Each of its rows is written once, however often a join finds it."""

    item: Item
    rules: Rules
    assignments: Assignments
    is_immediate: bool = True
    found: dict[Key, list[Value]] = field(default_factory=dict)

    @property
    def table(self) -> Table:
        table: Table = self.item.table
        return table


def change(run: Execution, statement: Change) -> Task[int]:
    yield from open_tables(run, statement)
    run.begin_writing(ignore=statement.ignore)
    writing = _Change(run, statement)
    planner = writing.planner
    planner.tables.define(statement.ctes)
    plan = with_common_tables(
        Query(Select((), statement.sources, statement.where), statement.ctes), planner.root, writing.plan
    )
    yield from gather(plan.rows(Run(run, planner.slots)))
    return writing.changed


class _Change:
    def __init__(self, run: Execution, statement: Change) -> None:
        self.run, self.statement, self.updating = run, statement, bool(statement.settings)
        self.refs = targets_of(run, statement)
        for alias in set(statement.targets) - {ref.alias or ref.name.name for ref in self.refs}:
            raise ER.UNKNOWN_TABLE(alias, "MULTI DELETE")
        for ref in self.refs:
            reject_reading_target(statement, ref)
        self.access = Access(run, "update" if self.updating else "delete")
        self.access.written = {ref.name.name for ref in self.refs}
        self.planner = Planner(self.access)
        self.targets: list[_Target] = []
        self.changed = 0
        self.named_alone = (
            isinstance(statement.sources[0], TableRef) and len(statement.sources) == 1 and not statement.targets
        )
        # Below REPEATABLE READ only a plain UPDATE's subqueries read without locks.
        run.read_unasked(None if self.updating and self.named_alone and not run.transaction.locks_gaps else "S")

    def plan(self, parent: Scope) -> QueryPlan:
        run, statement, access = self.run, self.statement, self.access
        limit = None if statement.limit is None else parent.bind(statement.limit).value
        scope = Scope(self.planner, parent)
        group = read_from(statement.sources, scope)
        items = [leaf.item for leaf in leaves(group) if any(leaf.source is ref for ref in self.refs)]
        for item in items:
            item.is_target = True
        group.conditions += split(statement.where, scope, "WHERE")
        keys = statement.order_by
        if any(isinstance(key.expression, Constant) for key in keys):
            raise not_modelled("ORDER BY a number in an UPDATE or a DELETE")
        sorter = Sorter(keys, [scope.bind(key.expression, "ORDER BY") for key in keys], scope)
        for setting in statement.settings if any(leaf.plan for leaf in leaves(group)) else ():
            _ = isinstance(setting.value, Default) or scope.bind(setting.value, "UPDATE")  # A view must compute these.
        reorders = not keys and limit is None
        flat = flattened(access, group, scope, reorders=reorders)
        self._find_targets(items, flat, scope)
        alone = self.named_alone and sum(isinstance(part, Leaf) or reorders for part in flat.parts) == 1
        run.activity.stage = "updating" if alone else "executing"
        access.block = Block(
            limit, is_query=not alone, semi_consistent=self.updating and alone, writes=True, is_outermost=True
        )
        order = Order(tuple((bare(key.expression), key.descending) for key in keys), False) if keys else None
        joiner = Joiner(access, scope, group, order, items[0])
        joiner.insistence = insistence_of(statement)
        scan, first = joiner.plan(flat), self.targets[0]
        node, slots = scan.node, [slot for one in {first.item, *items} for slot in (one.slot, one.slot + 1)]
        if keys and not scan.ordered:
            node = sorter.node(node, slots, self.planner.slot())
        if limit is not None:
            node = _limited(node, limit)
        if not alone:
            leader = joiner.steps[0].part
            for target in self.targets:
                is_first = isinstance(leader, Leaf) and leader.item is target.item
                is_read_again = sum(item.table is target.table for item in access.chosen) > 1
                target.is_immediate = is_first and not is_read_again and not self._moves_its_key(target)
        elif self.updating and (keys or self._moves_its_key(first)):
            node = _found_first(node, slots)
        return QueryPlan((), lambda frame: self._write_all(node, frame))

    def _find_targets(self, items: list[Item], flat: Flat, scope: Scope) -> None:
        """The columns of a view lead to the table that is really written."""
        settings: dict[Item, list[tuple[int, Expression]]] = {}
        for item in items:
            self._require_updatable(item, flat)
        for setting in self.statement.settings:
            named = scope.find(setting.column)[1]
            if named.item not in items:
                raise ER.NON_UPDATABLE_TABLE(named.item.alias, "UPDATE")
            if not isinstance(column := flat.column(named.item, named.position or 0), FieldRef):
                raise ER.NONUPDATEABLE_COLUMN(named.name)
            settings.setdefault(column.field.item, []).append((column.field.position or 0, setting.value))
        for item in () if self.updating else items:
            inside = [part.item for part in flat.parts if isinstance(part, Leaf)]
            if item.table is None and len(inside) != 1:
                raise not_modelled("a DELETE from a view together with other tables")
            settings[item if item.table is not None else inside[0]] = []
        for item, pairs in settings.items():
            if item.table is None:
                raise ER.NON_UPDATABLE_TABLE(item.alias, "UPDATE" if self.updating else "DELETE")
            item.is_target = True
            rules = Rules(self.run, item.table.definition, ignore=self.statement.ignore)
            self.targets.append(_Target(item, rules, Assignments(rules, pairs, item, scope)))

    def _require_updatable(self, item: Item, flat: Flat) -> None:
        view = item.ref and self.run.database.dictionary.views.get(self.run.resolve(item.ref.name))
        if item.table is None and not view:
            raise not_modelled(f"writing to {item.alias}")
        if view and all(projection.item is not item for projection in flat.projections):
            raise ER.NON_UPDATABLE_TABLE(item.alias, "UPDATE" if self.updating else "DELETE")
        if view and self.updating:
            require_writable(view)

    def _moves_its_key(self, target: _Target) -> bool:
        """Whether the scan could meet a row again after it has been updated."""
        path, table = self.access.chosen[target.item], target.table.definition
        by_triggers = {table.position(one.name) for trigger in target.rules.triggers for one in trigger.assigned}
        generated = {at for at, column in enumerate(table.columns) if column.generated}
        searched = {at for tree in (path.tree, *(tree for tree, _ in path.arms)) for at in tree.layout.fields}
        return self.updating and not searched.isdisjoint(target.assignments.positions | by_triggers | generated)

    def _write_all(self, node: Node, frame: Run) -> Iterator[Wait]:
        """In a join, only the first table can be written as it is read. The others' rows are kept until the end."""
        for wait in node(frame):
            if wait is not None:
                yield wait
                continue
            for target in self.targets:
                slot, row = target.item.slot, frame.rows[target.item.slot + 1]
                if row is None or (key := target.table.clustered.layout.key(row)) in target.found:
                    continue
                target.found[key] = (yield from target.assignments.applied(row, frame)) if self.updating else []
                if target.is_immediate:
                    yield from self._write(target, key)
                else:
                    frame.rows[slot] = row
        for target in (target for target in self.targets if not target.is_immediate):
            for key in target.found if self.updating else sorted(target.found):
                yield from self._write(target, key)

    def _write(self, target: _Target, key: Key) -> Task[None]:
        record = target.table.clustered.records[key]
        self.run.reads(record.row)
        if record.deleted:  # By a cascade from an earlier row.
            return
        if self.updating:
            assigned, positions = target.found[key], target.assignments.positions
            new = [assigned[at] if at in positions else value for at, value in enumerate(record.row)]
            self.changed += yield from target.assignments.carried_out(target.table, record.row, new)
        else:
            self.changed += yield from delete_row(target.rules, target.table, record.row)
        target.rules.number += 1


def _limited(source: Node, limit: int) -> Node:
    def rows(frame: Run) -> Iterator[Wait | None]:
        left = limit
        for wait in source(frame) if limit else ():
            yield wait
            if wait is None and not (left := left - 1):
                return

    return rows


def _found_first(source: Node, slots: list[int]) -> Node:
    """All the rows are found and locked before any is written, so that the scan cannot meet its own changes."""

    def rows(frame: Run) -> Iterator[Wait | None]:
        for saved in (yield from gather(wait or tuple(frame.rows[slot] for slot in slots) for wait in source(frame))):
            restore(frame, slots, saved)
            yield None

    return rows
