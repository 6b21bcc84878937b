"""The SQL functions that the planner does not call, but writes into the query around them.

One that is a single expression can then be answered by an index, or rule out partitions. One that is a single query
becomes a subquery in FROM: its tables are locked before the statement takes its snapshot, and conditions move into it.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from lesson_engine.dialects.postgres.planning.access import Access
from lesson_engine.dialects.postgres.planning.views import expanded
from lesson_engine.dialects.postgres.routines.declared import is_polymorphic, resolved
from lesson_engine.dialects.postgres.routines.embedded import Embedded, parts_of
from lesson_engine.dialects.postgres.routines.overloads import Chosen
from lesson_engine.dialects.postgres.routines.sql_functions import pieces_of
from lesson_engine.executor.conditions import is_volatile
from lesson_engine.executor.plan import Precedence, QueryPlan
from lesson_engine.executor.planner import Planner
from lesson_engine.executor.scope import FieldRef, Scope
from lesson_engine.sql.bound import Bound
from lesson_engine.sql.errors import NotModelled, SqlError
from lesson_engine.sql.syntax import expressions as syntax
from lesson_engine.sql.syntax.expressions import (
    Call,
    Cast,
    ColumnRef,
    Expression,
    Node,
    Parameter,
    Statement,
    Subquery,
    rewrite,
    walk,
)
from lesson_engine.sql.syntax.queries import Delete, Insert, Merge, Query, Select, Update

MOST_COPIES = 4
"""Of one body in one statement, so that a function which calls itself comes to an end."""
LARGEST_REPEATED = 20
"""Nodes in an argument that the body uses twice. The server's bound is ten operators."""
_STRICT = (syntax.Operator, syntax.Not, Cast, syntax.TypeName, syntax.Constant, ColumnRef, Parameter)


@dataclass(slots=True)
class _Arguments:
    """Stands for the function's variables. `values` has an expression of the calling query for each input."""

    piece: Embedded
    values: Sequence[Expression]
    precedence: Precedence = "column"

    def meaning(self, ref: ColumnRef, *, is_column: bool = False) -> Expression | None:
        for number, fields in self.piece.namespace.candidates(parts_of(ref)):
            if len(fields) <= 1:
                return syntax.FieldOf(self.values[number], fields[0]) if fields else self.values[number]
        return None


@dataclass(frozen=True, slots=True)
class Inlining:
    """One call of a function in SQL. `given` are its arguments, as they were bound."""

    call: Call
    given: Sequence[Bound]
    chosen: Chosen
    scope: Scope
    access: Access

    def expression(self) -> Expression | None:
        """What the call comes to, if the body is `SELECT` and one expression, with no subquery."""
        routine, arguments = self.chosen.routine, self._arguments()
        if arguments is None or routine.returns_set or self._is_in_an_index():
            return None
        query = arguments.piece.statement
        if not isinstance(query, Query) or not isinstance(query.body, Select) or not query.body.outputs:
            return None
        if query != Query(Select(query.body.outputs[:1])):
            return None
        body: Expression = _by_name(query.body.outputs[0].expression)
        if not self._can_replace(body, arguments) or (type_name := self._type_of(body, arguments)) is None:
            return None
        whole: Expression = rewrite(body, lambda node: arguments.meaning(node) if isinstance(node, ColumnRef) else None)
        return whole if type_name == self.chosen.result.name else Cast(whole, routine.returns.name)

    def plan(self) -> QueryPlan | None:
        """The body as a subquery, if it is one query that returns a set, and the function is not VOLATILE or STRICT."""
        routine, planner, arguments = self.chosen.routine, self.scope.planner, self._arguments()
        if arguments is None or not routine.returns_set or routine.volatility == "volatile" or routine.strict:
            return None
        query = arguments.piece.statement
        if not isinstance(query, Query) or any(not isinstance(one.query, Query) for one in query.ctes):
            return None
        if any(map(self._is_hard_to_repeat, arguments.values)):
            return None
        if sum(one is query for one in planner.inlined) >= MOST_COPIES:
            return None
        planner.inlined.append(query)
        values = [self.scope.canonical(value) for value in arguments.values]
        if any(isinstance(node, FieldRef) for value in values for node in walk(value)):
            return None  # It runs for each row of another table either way. Its tables are still locked beforehand.
        inside = Scope(planner)
        inside.variables = replace(arguments, values=values)
        plan = planner.query(expanded(_by_name(query), self.access.names), inside)
        own_name = next((one.name for one in routine.parameters if one.is_output), "") or self.call.name
        wanted = self.chosen.result.fields or ((own_name, self.chosen.result),)
        if [type.base for _, type in plan.columns] != [type.base for _, type in wanted]:
            return None  # Only the call converts its rows.
        plan.columns = wanted
        return plan

    def analysed(self) -> Statement | None:
        """To see whether it can be inlined, the planner reads the body. That locks its tables, whatever it decides."""
        routine = self.chosen.routine
        if routine.standard or self.chosen.result.display == "record":
            return None
        if routine.returns_set and (routine.volatility == "volatile" or routine.strict):
            return None
        if routine.returns_set and self.scope.clause != "functions in FROM":
            return None
        return self._statement()

    def _statement(self) -> Statement | None:
        """The body, if it is one statement that runs with the caller's rights and settings."""
        routine = self.chosen.routine
        if routine.security_definer or len(routine.settings) > routine.standard:
            return None
        with suppress(SqlError, NotModelled):
            pieces = pieces_of(routine)
            if len(pieces) == 1 and isinstance(pieces[0].statement, Query | Insert | Update | Delete | Merge):
                return pieces[0].statement
        return None

    def _finds_the_same(self) -> bool:
        """Whether a body that keeps its own search path means the same under the caller's."""
        own, names = dict(self.chosen.routine.settings).get("search_path", ""), self.access.names
        kept = tuple(schema.strip(' "') for schema in own.split(","))
        return not any(kept) or (kept == names.search_path and not names.temporary)

    def _arguments(self) -> _Arguments | None:
        routine, places = self.chosen.routine, self.chosen.places
        declared = [routine.returns, *(one.type for one in routine.parameters)]
        if self._statement() is None or (routine.standard and not self._finds_the_same()):
            return None
        if any(one.mode == "variadic" for one in routine.parameters):
            return None
        if any(is_polymorphic(resolved(self.access, type)) for type in declared):
            return None
        typed = (*self.call.arguments, *(node for _, node in self.call.named))
        met: Mapping[int, tuple[Expression, Bound]] = dict(
            zip(places, zip(typed, self.given, strict=True), strict=True)
        )
        values = []
        for at, parameter in enumerate(routine.parameters):
            if at in met and met[at][1].type.base == self.chosen.types[at]:
                values.append(met[at][0])
            elif value := met[at][0] if at in met else parameter.default:
                values.append(Cast(value, parameter.type.name))
        return _Arguments(pieces_of(routine)[0], values)

    def _can_replace(self, body: Expression, arguments: _Arguments) -> bool:
        """The expression must not do more than the function declares, nor repeat a costly or volatile argument."""
        routine, nodes = self.chosen.routine, list(walk(body))
        if any(isinstance(node, Subquery | syntax.Star) for node in nodes):
            return False
        if routine.volatility != "volatile" and is_volatile(body, self.scope):
            return False
        used = [part for node in nodes if isinstance(node, ColumnRef) for part in walk(arguments.meaning(node) or node)]
        for value in arguments.values:
            uses = sum(part is value for part in used)
            if uses > 1 and (self._is_hard_to_repeat(value) or len(list(walk(value))) > LARGEST_REPEATED):
                return False
            if routine.strict and not uses:
                return False
        return not routine.strict or all(isinstance(node, _STRICT) for node in nodes)

    def _is_hard_to_repeat(self, value: Expression) -> bool:
        return is_volatile(value, self.scope) or any(isinstance(node, Subquery) for node in walk(value))

    def _type_of(self, body: Expression, arguments: _Arguments) -> str | None:
        """None for a body with an aggregate or a fault, or that the model lacks. The call then reports that."""
        parameters = zip(self.chosen.routine.parameters, self.chosen.types, strict=True)
        alone = Planner(self.access, [type for one, type in parameters if one.is_input]).root
        alone.variables = replace(arguments, values=[Parameter(at + 1) for at in range(len(arguments.values))])
        with suppress(SqlError, NotModelled):
            return alone.bind(body, "WHERE").type.name
        return None

    def _is_in_an_index(self) -> bool:
        """The server inlines the index's own expressions too, so they still match. Here both stay as they are."""
        tables = (item.table.table for item in self.scope.planner.table_items if item.table is not None)
        indexes = (index for table in tables for index in self.access.catalog.indexes(table.oid))
        parts = (node for index in indexes for key in (*index.keys, index.predicate) if key for node in walk(key))
        return any(isinstance(node, Call) and node.name == self.call.name for node in parts)


def _by_name(node: Any) -> Any:
    """`$1` becomes a variable's name, so that it is not taken for a parameter of the calling statement."""
    if isinstance(node, Parameter):
        return ColumnRef(f"${node.number}")
    if isinstance(node, tuple):
        return tuple(map(_by_name, node))
    if not isinstance(node, Node):
        return node
    names: tuple[str, ...] = node.__match_args__
    return replace(node, **{name: _by_name(getattr(node, name)) for name in names})
