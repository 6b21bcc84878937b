"""InnoDB's side of the shared planner: its tables, and scans that do their own locking."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.modes import Strength
from lesson_engine.dialects.innodb.locks.search import Search
from lesson_engine.dialects.innodb.planning import forms, paths, ranges
from lesson_engine.dialects.innodb.planning.costs import Path, Wish
from lesson_engine.dialects.innodb.planning.merges import merged_rows
from lesson_engine.dialects.innodb.planning.names import SYSTEM_DATABASES, function_named
from lesson_engine.dialects.innodb.planning.views import passes_locks_on, query_of
from lesson_engine.dialects.innodb.routines import entry
from lesson_engine.dialects.innodb.sql.semantics import MYSQL
from lesson_engine.dialects.innodb.storage.catalog import Row, View
from lesson_engine.dialects.innodb.storage.keys import Span
from lesson_engine.dialects.innodb.storage.records import Table, Tree
from lesson_engine.dialects.innodb.system import functions as session_functions
from lesson_engine.executor.common_tables import renamed
from lesson_engine.executor.plan import (
    Condition,
    Item,
    Order,
    QueryPlan,
    Recheck,
    Relation,
    Run,
    Scan,
    ScanRequest,
    all_of,
)
from lesson_engine.executor.planner import Planner
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.executor.sources import Leaf
from lesson_engine.model.events import Cause, CloseChoice, Event, PolicyIgnored
from lesson_engine.model.server import Wait
from lesson_engine.records import record
from lesson_engine.sql.bound import Bound, Task, Value, evaluate
from lesson_engine.sql.closures import is_known
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Expression, Statement, TypeName
from lesson_engine.sql.syntax.queries import CommonTable, Derived, Locking, Name, Query, TableRef

_MERGES = {"intersect": "index_merge_intersection", "union": "index_merge_union"}
SPAN_WORK = 20


@record
class Block:
    """The query, UPDATE or DELETE that is being planned. `limit` counts the rows of an OFFSET too."""

    limit: int | None
    is_query: bool = True
    semi_consistent: bool = False
    locking: Sequence[Locking] = ()
    writes: bool = False
    """A join that writes has no hash joins, and tests nothing in an index before it fetches the row."""
    groups: bool = False
    is_outermost: bool = False
    """If so, nothing needs an estimate of its rows."""


@record
class _Volatile:
    """A stored function counts unless it is declared DETERMINISTIC, whatever it does."""

    run: Execution

    def __contains__(self, name: object) -> bool:
        if name in session_functions.WAITING or name in session_functions.ACTING:
            return True
        function = function_named(self.run, str(name), self.run.schema)
        return function is not None and not function.deterministic


class Access:
    semantics = MYSQL
    nulls_sort_first = True
    planner: Planner

    def __init__(self, run: Execution, cause: Cause = "scan") -> None:
        self.run, self.cause = run, cause
        self.volatile_functions = _Volatile(run)
        self.block = Block(None)
        self.chosen: dict[Item, Path] = {}
        self.written: set[str] = set()
        self.mergeable: dict[int, Query] = {}
        """The query of each view that is named, by the identity of its name in the statement."""
        self.common_tables: dict[str, Query] = {}
        self.estimates: dict[int, float] = {}
        self.outputs: Sequence[Expression] = ()
        """Those of the SELECT that was planned last."""
        self.plan_choice = run.database.plan_choices.get(run.name)
        self.inserted_value: Callable[[Expression], Bound] | None = None
        self.proposed: Item | None = None
        """The row that ON DUPLICATE KEY UPDATE failed to insert."""
        self._noted: set[Event] = set()

    @contextmanager
    def within(self, block: Block) -> Iterator[None]:
        outer, self.block = self.block, block
        try:
            yield
        finally:
            self.block = outer

    def define(self, tables: Sequence[CommonTable]) -> None:
        self.common_tables |= {one.name: one.query for one in tables if isinstance(one.query, Query)}

    def relation(self, ref: TableRef) -> Relation:
        run = self.run
        if (database := run.database_of(ref.name).lower()) in SYSTEM_DATABASES:
            from lesson_engine.dialects.innodb.system import system_views

            return system_views.relation(run, database, ref.name)
        if view := run.database.dictionary.views.get(run.resolve(ref.name)):
            return self._view(ref, view)
        table = run.table(run.definition(ref.name).name)
        columns = tuple((column.name, column.type) for column in table.definition.named_columns)
        return Relation(columns, table, primary_key=table.clustered.layout.index.columns)

    def _view(self, ref: TableRef, view: View) -> Relation:
        """A locking clause can reach into a view, though never into a derived table."""
        query, alias = query_of(view), Name(ref.alias or ref.name.name)
        covering = tuple(replace(clause, of=()) for clause in self.block.locking if not clause.of or alias in clause.of)
        query = replace(query, locking=query.locking or (covering if passes_locks_on(view) else ()))
        plan = self.planner.query(query, self.planner.root)
        if view.width not in (None, len(plan.columns)):
            raise not_modelled("a view with * whose table has gained or lost a column since")
        if not view.materialized:
            self.mergeable[id(ref)] = query
        self.estimates[id(ref)] = self.estimates.get(id(query), 2)
        return Relation(
            renamed(plan.columns, view.columns, view.bare), rows=lambda run: plan.rows(run), narrow=plan.narrow
        )

    def estimate(self, leaf: Leaf) -> float:
        """The rows of a derived table or a view."""
        source: object = leaf.source.query if isinstance(leaf.source, Derived) else leaf.source
        if isinstance(source, TableRef) and leaf.item.ref is None:
            source = self.common_tables.get(source.name.name)
        return max(self.estimates.get(id(source), 2), 1)

    def writes_what_it_reads(self, query: Query) -> bool:
        """Such a derived table is not merged, so that it is whole before anything is written."""
        return any(isinstance(node, TableRef) and node.name.name in self.written for node in syntax.walk(query))

    def note_close_choice(self, table: str, chosen: str, other: str) -> None:
        self._note(CloseChoice(self.run.name, self.run.step, table, chosen, other))

    def _note(self, event: Event) -> None:
        if event not in self._noted:
            self._noted.add(event)
            self.run.database.emit(event)

    def path(self, item: Item, conditions: Sequence[Condition]) -> Path:
        return paths.choose(item.table, self._wish(item, conditions, None))

    def scan(self, request: ScanRequest) -> Scan:
        item, block, test = request.item, self.block, request.filter
        table: Table = item.table
        wish = self._wish(item, request.parts, request.order)
        path = self.chosen[item] = paths.choose(table, wish, self.plan_choice)
        strength, cause = self._locking(item)
        if strength and (table.name, item.alias, True) in self.run.connection.locked_tables:
            strength = "X"  # LOCK TABLES … WRITE sets the mode of every locking read.
        pushing = not block.writes and not (path.covering or path.tree.layout.is_clustered)
        pushing = pushing and "index_condition_pushdown" not in self.run.connection.settings.optimizer_switch
        pushing = pushing and (path.kind == "range" or (path.kind == "ref" and path.direction != "down"))
        pushed = all_of([part.test for part in request.parts if pushing and answers(path.tree, item, part)])
        fields = path.tree.layout.searchable
        keyed = [found for found in ranges.comparisons(wish.condition) if found.position in fields]
        late = [found for found in keyed if found not in wish.known] if path.kind in ("const", "ref") else []
        joined = any(found.joined for found in late)
        # InnoDB learns of NOWAIT and SKIP LOCKED as a table is opened. A function's or a trigger's are open already.
        asked = item.locking.policy if item.locking else "wait"
        policy = "wait" if self.run.outer else asked

        def rows(frame: Run) -> Iterator[Wait | None]:
            def matches(row: Row) -> Task[bool]:
                frame.rows[item.slot] = frame.rows[item.slot + 1] = row
                return test is None or bool((yield from evaluate(test, frame)))

            def passes_index(row: Row) -> bool:
                frame.rows[item.slot] = row
                return pushed is not None and bool(pushed.run(frame))

            if strength and path.rival:
                self.note_close_choice(table.name, str(path), str(path.rival))
            if policy != asked:
                self._note(PolicyIgnored(self.run.name, self.run.step, asked.upper()))
            search = Search(self.run, table, path.tree, strength, cause, policy, matches, covering=path.covering)
            search.pushed = passes_index if pushed else None
            search.semi_consistent = (
                block.semi_consistent and item.is_target and (request.order is None or path.direction is not None)
            )
            search.seeks_end = wish.seeks_end
            search.keeps_misses = wish.is_query and path.kind == "const" and not joined
            known = dict(wish.known)
            for found in late:
                if found.value is not None:
                    known[found] = yield from evaluate(found.value, frame)
            for row in _read(search, path, wish, known):
                yield row if isinstance(row, Wait) else None

        ordered = request.order is not None and path.direction is not None and wish.order is not None
        return Scan(rows, ordered, joined, single=path.kind == "const")

    def _wish(self, item: Item, parts: Sequence[Condition], order: Order | None) -> Wish:
        limit, keys, seeks_end = self.block.limit, None, False
        condition = ranges.whole_condition(parts, item)
        if order is not None and all(isinstance(key, ColumnRef) for key, _ in order.keys):
            keys = [(item.table.definition.position(getattr(key, "name", "")), down) for key, down in order.keys]
        if keys and order and order.limited and limit is None:
            # A lone MIN or MAX reads one end of an index, if that index answers the whole condition.
            condition = ranges.Junction(False, (*condition.terms, ranges.Comparison(keys[0][0], "is not null")))
            trees = [tree for tree in item.table.trees if keys[0][0] in tree.layout.fields]
            limit, seeks_end = 1, True
            keys = keys if any(all(answers(tree, item, part) for part in parts) for tree in trees) else None
        found = ranges.comparisons(condition)
        known = {one: one.value.value for one in found if one.value is not None and is_known(one.value)}
        off = self.run.connection.settings.optimizer_switch
        merges = {kind for kind, switch in _MERGES.items() if off.isdisjoint(("index_merge", switch))}
        is_query = self.block.is_query or not item.is_target
        if self.cause == "delete" and not is_query:
            merges.discard("intersect")
        allowed = () if keys and keys[0][1] else merges
        return Wish(
            item,
            condition,
            known,
            keys,
            limit,
            is_query,
            self.block.groups,
            allowed,
            self.locks(item),
            seeks_end=seeks_end and bool(keys),
        )

    def is_stored(self, function: str) -> bool:
        return function_named(self.run, function, self.run.schema) is not None

    def locks(self, item: Item) -> bool:
        return item.table is not None and self._locking(item)[0] is not None

    def _locking(self, item: Item) -> tuple[Strength | None, Cause]:
        if item.is_target:
            return "X", self.cause
        run = self.run
        for_writing = run.outer is not None and run.outermost.opened_to_write.get((item.table.name, item.alias))
        if item.locking is not None:
            return "X" if for_writing or item.locking.strength == "FOR UPDATE" else "S", "locking clause"
        return "X" if for_writing and not run.is_plain_select else run.unasked, "scan"

    def lock_rows(self, items: Sequence[Item], recheck: Recheck, order: Sequence[Bound] | None) -> None:
        return None

    def write(self, statement: Statement, scope: Scope) -> QueryPlan:
        raise not_modelled("a write inside WITH, and neither does MySQL", statement.position)

    def system_column(self, item: Item, name: str) -> None:
        return None

    def user_type(self, name: TypeName) -> None:
        return None

    def special_form(self, node: Expression, scope: Scope) -> Bound | None:
        if isinstance(node, Call) and node.name == "values" and len(node.arguments) == 1 and self.inserted_value:
            return self.inserted_value(node.arguments[0])
        return forms.special_form(self.run, node, scope, self.proposed)

    def server_function(self, call: Call, arguments: Sequence[Bound]) -> Bound | None:
        if found := session_functions.session_function(self.run, call.name, arguments):
            return found
        function = function_named(self.run, call.name, self.run.schema)
        return entry.bind_function(self.run, function, arguments) if function else None


def answers(tree: Tree, item: Item, condition: Condition) -> bool:
    """Whether the condition can be tested on the index's own columns."""
    if condition.volatile or condition.test.has_effects:
        return False
    fields = [node.field for node in syntax.walk(condition.node) if isinstance(node, FieldRef)]
    return all(field.position in tree.layout.whole for field in fields if field.item is item)


def _read(search: Search, path: Path, wish: Wish, known: dict[Any, Value]) -> Iterator[Wait | Row]:
    if not path.arms:
        itinerary = _itinerary(path, wish, known)
        search.run.spend(SPAN_WORK * len(itinerary[1:]))
        return (row for span, down in itinerary for row in search.rows(span, descending=down))
    held = {at for tree, _ in path.arms for at in tree.layout.whole}
    is_covering = path.kind == "intersect" and wish.is_query and not wish.item.is_target and wish.item.used <= held
    return merged_rows(path, replace(search, tree=search.table.clustered, semi_consistent=False), is_covering)


def _itinerary(path: Path, wish: Wish, known: dict[Any, Value]) -> list[tuple[Span, bool]]:
    """Each span, and whether to walk it downward. Equal keys are read upward unless the order goes on past them."""
    if isinstance(wish.condition, ranges.Junction) and ranges.NEVER in wish.condition.terms:
        return []
    layout, down = path.tree.layout, path.direction == "down"
    condition, is_lookup = wish.condition, path.kind in ("const", "ref")
    if is_lookup and path.is_joined:  # It takes one value for each column, and no range.
        fixed = ranges.equalities(condition)
        condition = ranges.Junction(False, tuple(fixed[at] for at in layout.searchable[: path.key_parts]))
    spans = [Span()] if path.kind == "index" else ranges.spans(condition, layout, known, is_lookup, wish.locks)
    if not down:
        return [(span, False) for span in spans]
    backward = path.kind == "ref" or any(at not in layout.declared for at, _ in wish.order or ())
    return [(span, backward or not span.is_exact or len(span.low) < len(layout.declared)) for span in spans[::-1]]
