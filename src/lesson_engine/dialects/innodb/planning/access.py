"""InnoDB's side of the shared planner: its tables, and scans that do their own locking."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.modes import Strength
from lesson_engine.dialects.innodb.locks.search import Search
from lesson_engine.dialects.innodb.planning import paths, ranges
from lesson_engine.dialects.innodb.sql import functions, operators
from lesson_engine.dialects.innodb.sql.semantics import MYSQL
from lesson_engine.dialects.innodb.sql.syntax import Variable, typed
from lesson_engine.dialects.innodb.storage.catalog import DATABASE, Row, Span
from lesson_engine.dialects.innodb.storage.records import Table, Tree
from lesson_engine.dialects.innodb.system import functions as session_functions
from lesson_engine.dialects.innodb.system import system_views
from lesson_engine.executor import planner
from lesson_engine.executor.plan import Condition, Item, QueryPlan, Recheck, Relation, Run, Scan, ScanRequest, all_of
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.model.events import Cause
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Bound, Task, Value, evaluate
from lesson_engine.sql.closures import is_known
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Constant, Expression, Operator, Statement, TypeName
from lesson_engine.sql.syntax.queries import Query, TableRef


@dataclass(frozen=True, slots=True)
class Block:
    """The query, UPDATE or DELETE that is being planned. `limit` counts the rows of an OFFSET too."""

    limit: int | None
    is_query: bool = True
    semi_consistent: bool = False


class Planner(planner.Planner):
    """It tells the tables which LIMIT they are read for, since that decides between an index and a sort."""

    has_whole_rows = False
    merges_subqueries = False

    def __init__(self, access: "Access") -> None:
        super().__init__(access)
        self.tables = access

    def query(self, query: Query, parent: Scope) -> QueryPlan:
        counts = [int(node.text) for node in (query.limit, query.offset) if isinstance(node, Constant)]
        outer, self.tables.block = self.tables.block, Block(sum(counts) if counts else None)
        try:
            return super().query(query, parent)
        finally:
            self.tables.block = outer


class Access:
    """`unasked` is the lock that this statement takes on what it reads without a locking clause, if any."""

    semantics = MYSQL
    nulls_sort_first = True
    volatile_functions = frozenset([*session_functions.WAITING, *session_functions.ACTING])

    def __init__(self, run: Execution, unasked: Strength | None = None, cause: Cause = "scan") -> None:
        self.run, self.unasked, self.cause = run, unasked, cause
        self.block = Block(None)
        self.chosen: dict[Item, paths.Path] = {}
        self.inserted_value: Callable[[Expression], Bound] | None = None

    def relation(self, ref: TableRef) -> Relation:
        if ref.name.schema not in (None, DATABASE):
            return system_views.relation(self.run.database, ref.name)
        table = self.run.database.table(ref.name.name)
        columns = tuple((column.name, column.type) for column in table.definition.columns)
        return Relation(columns, table, primary_key=table.clustered.layout.index.columns)

    def scan(self, request: ScanRequest) -> Scan:
        item, block, test = request.item, self.block, request.filter
        table: Table = item.table
        wish = self._wish(request)
        path = self.chosen[item] = paths.choose(table, wish)
        strength, cause = self._locking(item)
        if strength and (table.name, item.alias, True) in self.run.connection.locked_tables:
            strength = "X"  # LOCK TABLES … WRITE sets the mode of every locking read.
        if strength and path.kind == "index" and paths.needs_index_merge(table, wish):
            raise not_modelled("index merges, by which MySQL may lock rows for an OR across two indexes")
        if strength and path.kind == "index" and any(_becomes_join(part.node) for part in request.parts):
            raise not_modelled(
                "MySQL's choice of join order for IN (SELECT …) or EXISTS, which decides what is locked; write a JOIN"
            )
        covering = paths.covers(path.tree, wish)
        pushing = block.is_query and not (covering or path.tree.layout.is_clustered)
        pushing = pushing and (path.kind == "range" or (path.kind == "ref" and path.direction != "down"))
        pushed = all_of([part.test for part in request.parts if pushing and _answers(path.tree, item, part)])
        fields = path.tree.layout.searchable
        keyed = [found for found in ranges.comparisons(wish.condition) if found.position in fields]
        late = [found for found in keyed if found not in wish.known] if path.kind in ("const", "ref") else []
        joined = any(found.joined for found in late)
        policy = item.locking.policy if item.locking else "wait"

        def rows(frame: Run) -> Iterator[Wait | None]:
            def matches(row: Row) -> Task[bool]:
                frame.rows[item.slot] = frame.rows[item.slot + 1] = row
                return test is None or bool((yield from evaluate(test, frame)))

            def passes_index(row: Row) -> bool:
                frame.rows[item.slot] = row
                return pushed is not None and bool(pushed.run(frame))

            search = Search(self.run, table, path.tree, strength, cause, policy, matches, covering=covering)
            search.pushed = passes_index if pushed else None
            search.semi_consistent = block.semi_consistent and (request.order is None or path.direction is not None)
            search.keeps_misses = block.is_query and path.kind == "const" and not joined
            known = dict(wish.known)
            for found in late:
                if found.value is not None:
                    known[found] = yield from evaluate(found.value, frame)
            for span, descending in _itinerary(path, wish, known):
                for row in search.rows(span, descending=descending):
                    yield row if isinstance(row, Wait) else None

        ordered = request.order is not None and path.direction is not None and wish.order is not None
        return Scan(rows, ordered, joined, single=path.kind == "const")

    def _wish(self, request: ScanRequest) -> paths.Wish:
        item, order, limit = request.item, request.order, self.block.limit
        condition = ranges.Junction(False, tuple(ranges.term(part.node, part.scope, item) for part in request.parts))
        keys = None
        if order is not None and all(isinstance(key, ColumnRef) for key, _ in order.keys):
            keys = [(item.table.definition.position(getattr(key, "name", "")), down) for key, down in order.keys]
        if keys and order and order.limited and limit is None:
            # A lone MIN or MAX reads one end of an index, if that index answers the whole condition.
            condition = ranges.Junction(False, (*condition.terms, ranges.Comparison(keys[0][0], "is not null")))
            trees = [tree for tree in item.table.trees if keys[0][0] in tree.layout.fields]
            limit = 1
            keys = keys if any(all(_answers(tree, item, part) for part in request.parts) for tree in trees) else None
        found = ranges.comparisons(condition)
        known = {one: one.value.value for one in found if one.value is not None and is_known(one.value)}
        return paths.Wish(item, condition, known, keys, limit, self.block.is_query)

    def _locking(self, item: Item) -> tuple[Strength | None, Cause]:
        if item.is_target:
            return "X", self.cause
        if item.locking is not None:
            return "X" if item.locking.strength == "FOR UPDATE" else "S", "locking clause"
        return self.unasked, "scan"

    def lock_rows(self, items: Sequence[Item], recheck: Recheck, ordered: bool) -> None:
        return None

    def write(self, statement: Statement, scope: Scope) -> QueryPlan:
        raise not_modelled("a write inside WITH, and neither does MySQL", statement.position)

    def system_column(self, item: Item, name: str) -> None:
        return None

    def user_type(self, name: TypeName) -> None:
        return None

    def special_form(self, node: Expression, scope: Scope) -> Bound | None:
        match node:
            case Variable():
                return session_functions.read_variable(self.run, node)
            case Operator(name, left, right) if left is not None and name in operators.ARITHMETIC:
                return operators.arithmetic(name, scope.bind(left), scope.bind(right), lambda: _printed(node, scope))
            case Call("values", (column,)) if self.inserted_value:
                return self.inserted_value(column)
            case Call(name, arguments) if name in functions.CLOCKS and len(arguments) < 2:
                return functions.clock(name, self.run.began_at, [scope.bind(argument) for argument in arguments])
            case Call("greatest" | "least" | "nullif" as name, arguments):
                return MYSQL.function(name, [scope.bind(argument) for argument in arguments])
            case Call("ifnull", (_, _) as arguments):
                return scope.bind(Call("coalesce", arguments, position=node.position))
            case Call("coalesce", ()):
                raise not_modelled("COALESCE with no arguments")
        return None

    def server_function(self, call: Call, arguments: Sequence[Bound]) -> Bound | None:
        return session_functions.session_function(self.run, call.name, arguments)


def _answers(tree: Tree, item: Item, condition: Condition) -> bool:
    """Whether the condition can be tested on the index's own columns."""
    if condition.volatile or condition.test.has_effects:
        return False
    fields = [node.field for node in syntax.walk(condition.node) if isinstance(node, FieldRef)]
    return all(field.position in tree.layout.fields for field in fields if field.item is item)


def _becomes_join(condition: Expression) -> bool:
    return isinstance(condition, syntax.Subquery) and condition.kind in ("any", "exists")


def _itinerary(path: paths.Path, wish: paths.Wish, known: dict[Any, Value]) -> list[tuple[Span, bool]]:
    """Each span, and whether to walk it downward. Equal keys are read upward unless the order goes on past them."""
    if isinstance(wish.condition, ranges.Junction) and ranges.NEVER in wish.condition.terms:
        return []
    layout, down = path.tree.layout, path.direction == "down"
    spans = [Span()] if path.kind == "index" else ranges.spans(wish.condition, layout, known)
    if not down:
        return [(span, False) for span in spans]
    backward = path.kind == "ref" or any(at not in layout.declared for at, _ in wish.order or ())
    return [(span, backward or not span.is_exact or len(span.low) < len(layout.declared)) for span in spans[::-1]]


def _printed(node: Expression, scope: Scope) -> str:
    """An expression as the server's error messages spell it."""
    match node:
        case ColumnRef():
            return _printed(scope.canonical(node), scope)
        case FieldRef(field) if field.item.table is not None:
            return f"`{DATABASE}`.`{field.item.alias}`.`{typed(field.name)}`"
        case Constant("integer", text):
            return f"-({text[1:]})" if text.startswith("-") else text
        case Operator("+" | "-" | "*" as name, left, right) if left is not None:
            return f"({_printed(left, scope)} {name} {_printed(right, scope)})"
    raise not_modelled("the wording of this expression's error 1690, for a number that is out of range")
