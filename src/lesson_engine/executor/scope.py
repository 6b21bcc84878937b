"""What the names in an expression mean at one level of a query."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

from lesson_engine.executor.plan import (
    LACKING,
    CommonTablePlan,
    Field,
    Invocation,
    Item,
    NameFault,
    Variables,
    slot_reader,
)
from lesson_engine.executor.planning import Planning
from lesson_engine.records import record
from lesson_engine.sql.binder import bind
from lesson_engine.sql.bound import Bound, Frame, Value
from lesson_engine.sql.errors import Refusal, SqlError, not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.semantics import Semantics
from lesson_engine.sql.syntax.expressions import (
    Call,
    ColumnRef,
    Default,
    Expression,
    FieldOf,
    Is,
    Node,
    Operator,
    Parameter,
    Row,
    Star,
    Subquery,
    TypeName,
    rewrite,
)
from lesson_engine.sql.syntax.queries import Output
from lesson_engine.sql.types import UNKNOWN, Type, record_of

UNREACHABLE = "but it cannot be referenced from this part of the query."
TAKE_ANY_TYPE = words("concat concat_ws format json_build_array json_build_object jsonb_build_array jsonb_build_object")


@record
class FieldRef(Expression):
    """A column reference that is already resolved, so that `t.id` and `id` compare equal."""

    field: Field


def fields_of(item: Item) -> list[Field]:
    return [Field(name, slot_reader(item.slot, at, kind), item, at) for at, (name, kind) in enumerate(item.columns)]


def _whole_row(item: Item, fields: Sequence[Field]) -> Field:
    def row(frame: Frame) -> Value:
        return None if frame.rows[item.slot + 1] is None else frame.rows[item.slot]

    def through_view(frame: Frame) -> Value:
        return None if frame.rows[item.slot + 1] is None else tuple(field.bound.run(frame) for field in fields)

    if item.is_scalar:
        return fields_of(item)[0]
    item.used.update(range(len(item.columns)))
    columns = tuple((field.name, field.bound.type) for field in fields)
    is_stored = [field.position for field in fields] == list(range(len(item.columns)))
    return Field(item.alias, Bound(record_of(columns), row if is_stored else through_view), item)


class Grouping(Protocol):
    """What a query's aggregates, windows and GROUP BY make of its outputs, while those are bound."""

    def resolve(self, node: Expression, scope: Scope) -> Bound | None: ...
    def of_set(self, call: Call, invocation: Invocation) -> Bound: ...
    def require_grouped(self, field: Field, node: Expression, *, from_subquery: bool) -> None: ...


class Scope:
    """`fields` are the columns that a bare name or `*` finds. `clause` names the part being bound, for errors."""

    def __init__(self, planner: Planning, parent: Scope | None = None) -> None:
        self.planner = planner
        self.parent = parent
        self.variables: Variables | None = parent.variables if parent else None
        self.items: dict[Item, list[Field]] = {}
        self.fields: list[Field] = []
        self.bare_items: list[Item] = []
        self.out_of_reach: list[Item] = []
        """Items of the same FROM clause that this part of it may not name."""
        self.common_tables: dict[str, CommonTablePlan] = {}
        self.computed: Grouping | None = None
        self.clause = "SELECT"

    @property
    def semantics(self) -> Semantics:
        return self.planner.access.semantics

    def add(self, item: Item, *, bare: bool = True, fields: list[Field] | None = None) -> None:
        """Unless `bare`, the item's columns need its name before them. A view gives `fields` of its own."""
        self._claim(item)
        self.items[item] = [field for field in fields_of(item) if field.name] if fields is None else fields
        if bare:
            self.fields += self.items[item]
            self.bare_items.append(item)

    def include(self, other: Scope) -> None:
        for item, fields in other.items.items():
            self._claim(item)
            self.items[item] = fields
        self.fields += other.fields
        self.bare_items += other.bare_items

    def _claim(self, item: Item) -> None:
        if item.alias and any(other.alias == item.alias for other in self.items):
            message = f'table name "{item.alias}" specified more than once'
            raise SqlError("42712", message, fault="repeated alias", subject=item.alias)

    def bind(self, node: Expression, clause: str | None = None) -> Bound:
        outer, self.clause = self.clause, clause or self.clause
        try:
            return bind(node, self)
        finally:
            self.clause = outer

    def condition(self, node: Expression, clause: str) -> Bound:
        return self.semantics.condition(self.bind(node, clause), clause)

    def canonical(self, node: Expression) -> Expression:
        def resolved(part: Node) -> Node | None:
            if not isinstance(part, ColumnRef):
                return None
            return self.variable(part) or FieldRef(self.find(part)[1], position=part.position)

        result: Expression = rewrite(node, resolved)
        return result

    def expand(self, outputs: Iterable[Output]) -> list[tuple[str, Expression]]:
        """The name and expression of each output column, with `*` spelt out."""
        found: list[tuple[str, Expression]] = []
        for output in outputs:
            node = output.expression
            if isinstance(node, Star) and (record := self._record(node)):
                node = FieldOf(record, None, position=node.position)
            if isinstance(node, FieldOf) and node.name is None and (row := self.bind(node.operand).type.fields):
                found += [(name, replace(node, name=name)) for name, _ in row]
                continue
            if not isinstance(node, Star):
                found.append((output.alias or self.semantics.column_name(node), node))
                continue
            if node.table is None and not self.items:
                message = "SELECT * with no tables specified is not valid"
                raise SqlError("42601", message, position=node.position, fault="star without tables")
            fields = self.fields if node.table is None else self._item(node.table, node)[1]
            found += [(field.name, FieldRef(field, position=node.position)) for field in fields]
        return found

    def spread(self, nodes: Sequence[Expression]) -> Sequence[Expression]:
        """The values of a row or of VALUES, where `t.*` stands for each column of `t`."""
        if not any(map(_is_starred, nodes)) or not self.planner.has_whole_rows:
            return nodes
        return [node for _, node in self.expand(map(Output, nodes))]

    def chain(self) -> Iterable[Scope]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.parent

    def _item(self, alias: str, node: Expression) -> tuple[Scope, list[Field], Item]:
        for scope in self.chain():
            for item, fields in scope.items.items():
                if item.alias == alias:
                    return scope, fields, item
        invalid = f'invalid reference to FROM-clause entry for table "{alias}"'
        for item in (item for scope in self.chain() for item in scope.items):
            if item.ref is not None and item.ref.name.name == alias:
                hint: str | None = f'Perhaps you meant to reference the table alias "{item.alias}".'
                raise self._fault("42P01", invalid, node, hint)
        for scope in self.chain():
            if any(item.alias == alias for item in scope.out_of_reach):
                hint = None if scope.items else "To reference that table, you must mark this subquery with LATERAL."
                fault = self._fault("42P01", invalid, node, hint)
                fault.detail = f'There is an entry for table "{alias}", {UNREACHABLE}'
                raise fault
        missing = self._fault("42P01", f'missing FROM-clause entry for table "{alias}"', node)
        missing.fault, missing.subject = "unknown alias", alias
        raise missing

    def find(self, ref: ColumnRef) -> tuple[Scope, Field]:
        if ref.table is None:
            places = [(scope, scope.fields, scope.bare_items) for scope in self.chain()]
        else:
            scope, fields, item = self._item(ref.table, ref)
            places = [(scope, fields, [item])]
        for scope, fields, items in places:
            found = [field for field in fields if field.name == ref.name]
            found = found or [field for item in items if (field := self.planner.system_field(item, ref.name))]
            if len(found) > 1:
                raise self._fault("42702", f'column reference "{ref.name}" is ambiguous', ref)
            if found:
                return scope, found[0]
        if ref.table is None and self.planner.has_whole_rows:
            for scope, item in ((level, item) for level in self.chain() for item in level.items):
                if item.alias == ref.name:
                    return scope, _whole_row(item, scope.items[item])
        if ref.table and self.planner.has_whole_rows and self._is_function_of_row(ref):
            raise not_modelled(f"{ref.table}.{ref.name} as a way to write {ref.name}({ref.table})", ref.position)
        shown = f"{ref.table}.{ref.name}" if ref.table else f'"{ref.name}"'
        raise self._fault("42703", f"column {shown} does not exist", ref, self._near_miss(ref))

    def _is_function_of_row(self, ref: ColumnRef) -> bool:
        try:
            return isinstance(self.planner.access.special_form(Call(ref.name, (Star(ref.table),)), self), Invocation)
        except SqlError:
            return False

    def variable(self, ref: ColumnRef) -> Expression | None:
        """What the name stands for, if it is a routine's variable."""
        if self.variables is None:
            return None
        is_column = self.variables.precedence != "variable" and self._has_column(ref)
        if is_column and self.variables.precedence == "column":
            return None
        meaning = self.variables.meaning(ref, is_column=is_column)
        if meaning and is_column:
            name = f"{ref.table}.{ref.name}" if ref.table else ref.name
            detail = "It could refer to either a PL/pgSQL variable or a table column."
            raise SqlError("42702", f'column reference "{name}" is ambiguous', detail=detail)
        return meaning

    def _has_column(self, ref: ColumnRef) -> bool:
        try:
            return bool(self.find(ref))
        except NameFault as fault:
            return fault.code == "42702"

    def _record(self, star: Star) -> Expression | None:
        """The variable in `NEW.*`."""
        is_table = any(item.alias == star.table for scope in self.chain() for item in scope.items)
        if self.variables is None or star.table is None or is_table:
            return None
        return self.variables.meaning(ColumnRef(star.table), is_column=False)

    def _near_miss(self, ref: ColumnRef) -> str | None:
        """The server suggests the one or two columns that are closest, if they are close enough."""
        scored = [
            (spelling + (_edit_distance(ref.table, item.alias) if ref.table else 0), f'"{item.alias}.{name}"')
            for scope in self.chain()
            for item in scope.items
            for name, _ in item.columns
            if (spelling := _edit_distance(ref.name, name)) <= len(ref.name) // 2
        ]
        best = min((score for score, _ in scored), default=0)
        names = [name for score, name in scored if score == best and score <= 3]
        if len(names) not in (1, 2):
            return None
        return f"Perhaps you meant to reference the column {' or the column '.join(names)}."

    def _fault(self, code: str, message: str, node: Expression, hint: str | None = None) -> NameFault:
        fault = NameFault(code, message, hint=hint, position=node.position)
        if isinstance(node, ColumnRef):
            fault.column = f"{node.table}.{node.name}" if node.table else node.name
        fault.clause = self.clause
        return fault

    def resolve(self, node: Expression) -> Bound | None:
        if self.computed is not None and (bound := self.computed.resolve(node, self)):
            return bound
        match node:
            case ColumnRef():
                variable = self.variable(node)
                return self.bind(variable) if variable else self._read(*self.find(node), node)
            case FieldRef(field):
                return self._read(next((at for at in self.chain() if field.item in at.items), self), field, node)
            case Subquery():
                return self.planner.subquery(node, self)
            case Parameter(number):
                return self.planner.parameter(number)
            case Default():
                raise SqlError("42601", "DEFAULT is not allowed in this context", position=node.position)
            case Star(table):
                if record := self._record(node):
                    return self.bind(record)
                if table is None or not self.planner.has_whole_rows:
                    raise not_modelled("* in this place", node.position)
                owner, _, item = self._item(table, node)
                return self._read(owner, _whole_row(item, owner.items[item]), node)
            case Operator(_, Row(), Subquery("scalar")):
                raise not_modelled("comparing a row with a subquery, except through IN", node.position)
            case Is(Parameter() as operand, "null"):
                self._note_untyped([operand])
            case Call(name, arguments):
                self._reject_misplaced(node)
                if name in TAKE_ANY_TYPE:
                    self._note_untyped(arguments[name in ("concat_ws", "format") :])
        bound = self.planner.access.special_form(node, self)
        if isinstance(bound, Invocation) and bound.is_set and isinstance(node, Call):
            if self.computed is not None and self.clause == "SELECT":
                return self.computed.of_set(node, bound)
            if self.clause not in ("SELECT", "functions in FROM"):
                raise self._misplaced_set(node)
        return bound

    def _note_untyped(self, nodes: Sequence[Expression]) -> None:
        parameters = (node for node in nodes if isinstance(node, Parameter))
        self.planner.untyped += [node for node in parameters if self.bind(node).type == UNKNOWN]

    @property
    def _place(self) -> str:
        return {"JOIN/ON": "JOIN conditions", "CHECK": "check constraints"}.get(self.clause, self.clause)

    def _reject_misplaced(self, call: Call) -> None:
        if call.over is not None:
            raise SqlError("42P20", f"window functions are not allowed in {self._place}", position=call.position)
        if self.semantics.is_aggregate(call.name):
            nested = self.clause == "aggregate"
            fault = "function calls cannot be nested" if nested else f"functions are not allowed in {self._place}"
            raise SqlError("42803", f"aggregate {fault}", position=call.position, fault="misplaced aggregate")
        if self.semantics.is_set_function(call.name):
            raise self._misplaced_set(call)

    def _misplaced_set(self, call: Call) -> SqlError | Refusal:
        if self.clause not in ("WHERE", "JOIN/ON", "HAVING", "UPDATE", "RETURNING", "LIMIT", "OFFSET", "CHECK"):
            return not_modelled(f"{call.name}() in this place", call.position)
        return SqlError("0A000", f"set-returning functions are not allowed in {self._place}", position=call.position)

    def _read(self, owner: Scope, field: Field, node: Expression) -> Bound:
        if field.bound.type is LACKING:
            raise not_modelled(f"the column {field.name} of {field.item.alias}", node.position)
        if owner.computed is not None:
            owner.computed.require_grouped(field, node, from_subquery=owner is not self)
        self.planner.touched.add(field.item.slot)
        if field.position is not None:
            field.item.used.add(field.position)
        return field.bound

    def server_function(self, call: Call, arguments: Sequence[Bound]) -> Bound | None:
        return self.planner.access.server_function(call, arguments)

    def user_type(self, name: TypeName) -> Type | None:
        return self.planner.access.user_type(name)


def _is_starred(node: Expression) -> bool:
    return isinstance(node, Star) or (isinstance(node, FieldOf) and node.name is None)


def _edit_distance(left: str, right: str) -> int:
    costs = list(range(len(right) + 1))
    for row, letter in enumerate(left, 1):
        diagonal, costs[0] = costs[0], row
        for at, other in enumerate(right, 1):
            diagonal, costs[at] = costs[at], min(costs[at] + 1, costs[at - 1] + 1, diagonal + (letter != other))
    return costs[-1]
