"""The expressions that a definition keeps: defaults, checks, generated columns, index keys and predicates.

The catalog keeps their syntax, with bare column names. Here they are held to what each place allows.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from lesson_engine.dialects.postgres.statements.ddl.lacks import putting_off
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage.catalog import Column, Sequence, Table
from lesson_engine.dialects.postgres.storage.routines import Routine, with_schemas
from lesson_engine.executor.plan import Invocation
from lesson_engine.executor.scope import Scope
from lesson_engine.sql.bound import Bound, Frame, Task, Value, evaluate
from lesson_engine.sql.closures import constant, is_folded
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.expressions import (
    Between,
    Call,
    Cast,
    ColumnRef,
    Constant,
    Expression,
    InList,
    IsDistinct,
    Node,
    Operator,
    Star,
    Subquery,
    TypeName,
    children,
    rewrite,
    walk,
)
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import BY_NAME, CITEXT, UNKNOWN, Type

SYSTEM_COLUMNS = ("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid")
_SAMPLES = {"O": "1", "N": "1", "S": "1", "B": "t", "D": "2000-01-01 00:00", "T": "1 day", "A": "{}", "R": "empty"}
_NAMED_SAMPLES = {"time": "00:00", "json": "{}", "jsonb": "{}", "uuid": "0" * 32}


class RowExpression:
    """An expression over one row of a table. `place` is as the server's errors word it."""

    def __init__(self, work: Work, table: Table, node: Expression, place: str) -> None:
        parts = list(walk(node))
        for part in parts:
            if isinstance(part, Subquery):
                raise SqlError("0A000", f"cannot use subquery in {place}", position=part.position)
            if isinstance(part, ColumnRef) and part.name in SYSTEM_COLUMNS:
                raise not_modelled("system columns in a definition", part.position)
        work.backend.spend(2 * len(table.columns))
        planner = work.planner()
        scope = Scope(planner, planner.root)
        reads_columns = any(isinstance(part, ColumnRef | Star) for part in parts)
        item = planner.item(table.name, tuple((one.name, one.type) for one in table.columns if reads_columns))
        scope.add(item)
        self.bound, self.is_opaque = Bound(UNKNOWN, partial(_refuse, place)), True
        with putting_off(work, place, f"of {table.name}"):
            self.bound, self.is_opaque = scope.bind(node, f"{place}s"), False
        self.stored = _pinned(work, with_schemas(work.backend.names, with_columns(node, lambda name: name)))
        self._slot = item.slot
        self._run = Execution(work.backend, planner.slots, work.backend.view())

    def as_condition(self, construct: str) -> "RowExpression":
        self.bound = POSTGRES.condition(self.bound, construct)
        return self

    def assign(self, type: Type) -> bool:
        """Convert to a column's type, if an assignment may."""
        converted = POSTGRES.convert(self.bound, type, "assignment")
        self.bound = converted or self.bound
        return converted is not None

    def literal(self) -> Constant:
        """The present value, of an expression that reads no column and takes no lock."""
        return Constant("string", POSTGRES.to_text(self.bound.run(self._run), self.bound.type))

    def of(self, row: tuple[Value, ...]) -> Task[Value]:
        self._run.context.spend(1)
        self._run.rows[self._slot] = row
        return (yield from evaluate(self.bound, self._run))


def _refuse(place: str, frame: Frame) -> Value:
    raise not_modelled(f"this {place}")


def _pinned(work: Work, node: Expression) -> Expression:
    """With types by schema and sequences by oid, so that no later search path changes its meaning."""

    def change(part: Node) -> Node | None:
        match part:
            case TypeName(name, schema=None) if name not in BY_NAME and (type := work.find_type(Name(name))):
                return replace(part, schema=type.schema)
            case Call("nextval", (Constant("string", text) | Cast(Constant("string", text), TypeName("regclass")),)):
                found = work.named_by(text)
                return replace(part, arguments=(Constant("string", str(found.oid)),)) if found else None
        return None

    result: Expression = rewrite(node, change)
    return result


def drawn_on(work: Work, node: Node) -> Sequence | None:
    """The sequence, if this part of a stored expression is a call of nextval."""
    match node:
        case Call("nextval", (Constant("string", oid),)) if oid.isdecimal():
            found = work.catalog.definitions.get(int(oid))
            return found if isinstance(found, Sequence) else None
    return None


def with_columns(node: Expression, rename: Callable[[str], str]) -> Expression:
    def change(part: Node) -> Node | None:
        return ColumnRef(rename(part.name)) if isinstance(part, ColumnRef) else None

    result: Expression = rewrite(node, change)
    return result


def with_casts(node: Expression, column: Column) -> Expression:
    """The condition with the casts that the server added to comparisons of the column. They outlast its type."""
    subject, type = ColumnRef(column.name), TypeName("text" if column.type.category == "S" else column.type.name)

    def typed(part: Node) -> Node | None:
        is_literal = isinstance(part, Constant) and part.kind == "string"
        needs_cast = is_literal or (part == subject and column.type.name == "varchar")
        return Cast(part, type) if needs_cast and isinstance(part, Expression) else None

    def change(part: Node) -> Node | None:
        compares = isinstance(part, Operator | InList | Between | IsDistinct) and subject in children(part)
        result: Node | None = rewrite(part, typed) if compares else None
        return result

    result: Expression = rewrite(node, change)
    return result


def columns_in(*nodes: Expression | None) -> list[str]:
    names = (part.name for node in nodes if node for part in walk(node) if isinstance(part, ColumnRef))
    return list(dict.fromkeys(names))


def calls_volatile(work: Work, node: Expression) -> bool:
    planner = work.planner()
    return any(isinstance(part, Call) and planner.is_volatile(part.name) for part in walk(node))


def value_for(work: Work, table: Table, column: Column, node: Expression, *, generated: bool = False) -> RowExpression:
    """A default or a generation expression, as the column's type."""
    for part in walk(node, subqueries=False):
        if isinstance(part, ColumnRef) and not generated:
            raise SqlError("0A000", "cannot use column reference in DEFAULT expression", position=part.position)
    value = RowExpression(work, table, node, "column generation expression" if generated else "DEFAULT expression")
    if generated:
        for name in columns_in(node):
            if any(other.name == name and other.generated for other in table.columns):
                message = f'cannot use generated column "{name}" in column generation expression'
                raise SqlError("42P17", message, detail="A generated column cannot reference another generated column.")
        if not value.is_opaque and not is_immutable(work, table, value.stored):
            raise SqlError("42P17", "generation expression is not immutable")
        if column.virtual:
            _require_built_ins(work, table, column, value.stored)
    found = value.bound.type
    fits = True
    with putting_off(work, "DEFAULT expression", f"of {table.name}"):
        fits = value.assign(column.type)
    if not fits:
        message = (
            f'column "{column.name}" is of type {column.type.display} but default expression is of type {found.display}'
        )
        raise SqlError("42804", message, hint="You will need to rewrite or cast the expression.")
    return value


def _require_built_ins(work: Work, table: Table, column: Column, node: Expression) -> None:
    """Whoever reads a virtual column runs its expression, so the server lets in nothing that a user defined."""
    types = [column.type, *(one.type for one in table.columns if one.name in columns_in(node))]
    types += filter(None, (work.planner().access.user_type(part) for part in walk(node) if isinstance(part, TypeName)))
    elements = (type.element or type for type in types)
    has_own_type = any(one.domain or one.category in "EC" or one == CITEXT for one in elements)
    calls = (Name(part.name, part.schema) for part in walk(node) if isinstance(part, Call) and part.schema)
    if has_own_type or any(work.backend.names.find(Routine, name) for name in calls):
        raise not_modelled("a virtual column with a user-defined type or function, which PostgreSQL rejects too")


def forbid_virtual(table: Table, names: Collection[str], what: str) -> None:
    if any(column.virtual and column.name in names for column in table.columns):
        raise SqlError("0A000", f"{what} on virtual generated columns are not supported")


def is_immutable(work: Work, table: Table, node: Expression) -> bool:
    """With a constant for each column, an immutable function folds to a constant, and no other does."""
    if isinstance(node, ColumnRef):
        return True
    if calls_volatile(work, node):
        return False
    scope = _SampleScope(work, table)
    for part in walk(node):
        if isinstance(part, Call | Cast | Operator):
            work.backend.spend(sum(1 for _ in walk(part)))
            try:
                if not is_folded(scope.bind(part)):
                    return False
            except SqlError:
                continue
    return True


class _SampleScope(Scope):
    def __init__(self, work: Work, table: Table) -> None:
        super().__init__(work.planner())
        self.types = {column.name: column.type for column in table.columns}

    def resolve(self, node: Expression) -> Bound | None:
        if not isinstance(node, ColumnRef):
            bound = super().resolve(node)
            is_immutable_routine = isinstance(bound, Invocation) and not bound.has_effects
            return constant(bound.type, None) if bound and is_immutable_routine else bound
        type = self.types[node.name].base
        text = type.labels[0] if type.labels else _NAMED_SAMPLES.get(type.name, _SAMPLES.get(type.category))
        return POSTGRES.convert(constant(UNKNOWN, text), type, "explicit")


def with_column(table: Table, name: str, column: Column) -> Table:
    return replace(table, columns=tuple(column if old.name == name else old for old in table.columns))


def column_of(table: Table, name: str) -> Column:
    position = table.position(name)
    if position is None:
        if name in SYSTEM_COLUMNS:
            raise not_modelled("system columns in a definition")
        raise SqlError("42703", f'column "{name}" of relation "{table.name}" does not exist')
    return table.columns[position]
