"""What plans are made of, and the hook through which a dialect supplies its tables.

A plan is a tree of generator functions over one `Run`. A *node* puts a row in its slots of the run and yields None.
A *query plan* yields its rows as tuples. Either passes on every `Wait` from below, untouched.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

from lesson_engine import limits
from lesson_engine.model.plans import PlanChoice
from lesson_engine.model.server import Wait
from lesson_engine.records import record
from lesson_engine.sql.bound import Bound, Context, Frame, Task, Value, evaluate, metered
from lesson_engine.sql.errors import Refusal, SqlError
from lesson_engine.sql.semantics import Semantics
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Expression, Statement, TypeName
from lesson_engine.sql.syntax.queries import Locking, TableRef
from lesson_engine.sql.types import BOOL, Type

if TYPE_CHECKING:
    from lesson_engine.executor.scope import Scope

T = TypeVar("T")
Row = tuple[Value, ...]
Columns = tuple[tuple[str, Type], ...]
LACKING = Type("lacking", "lacking")
"""The type of a view's column that the server has and the model does not."""


class Run(Frame):
    """One execution of a plan. `pinned` is set during a recheck: each FROM item in it has only the row given there."""

    __slots__ = ("cache", "pinned")

    def __init__(self, context: Context, slots: int, parameters: Sequence[Value] = ()) -> None:
        super().__init__(context, slots, parameters)
        self.cache: dict[object, Any] = {}
        self.pinned: dict[int, tuple[Row, Any]] = {}


Node = Callable[[Run], Iterator[Wait | None]]
Rows = Callable[[Run], Iterator[Wait | Row]]
Narrow = Callable[["Item", Sequence["Condition"]], list["Condition"]]


@dataclass(frozen=True, slots=True, eq=False)
class Condition:
    """One operand of the top AND. `reads` are the slots that it needs."""

    node: Expression
    scope: Scope
    test: Bound
    reads: frozenset[int]
    volatile: bool
    through_view: bool = False
    """It was written on a merged view's columns."""


@dataclass(slots=True)
class QueryPlan:
    """`narrow` offers it conditions on the item that reads it. It changes `rows`, and returns those that it took.

    `items` are what its FROM clause reads. If it `is_plain`, it only joins and filters them, so PostgreSQL merges it
    into the query around it. `conditions` are those of its WHERE and its inner joins.

    `prune` tells it which columns are read, by a set that may still grow until the statement runs. None stands
    for EXISTS, which does not compute even a volatile one.
    """

    columns: Columns
    rows: Rows
    narrow: Narrow | None = None
    items: Sequence[Item] = ()
    is_plain: bool = False
    conditions: Sequence[Condition] = ()
    cells: Sequence[Bound] = ()
    """What computes each column, which INSERT and UNION need to give a bare parameter its type."""
    prune: Callable[[Container[int] | None], None] | None = None


@dataclass(frozen=True, slots=True, eq=False)
class CommonTablePlan:
    """`reads` are the outer slots that it depends on."""

    columns: Columns
    rows: Rows
    reads: frozenset[int]
    narrow: Narrow | None = None


@dataclass(eq=False, slots=True)
class Item:
    """One FROM item. Its current row is in `slot`, and the dialect's handle on that row in the slot after it.

    The handle is None only where an outer join made the row up. `table` is the dialect's own object, or None for
    a subquery, a function or a view. `used` holds the positions of the columns that the statement reads.
    `inner` are the items of a subquery that is merged into this level. `carried` slots go with the current row too.
    """

    slot: int
    alias: str
    columns: Columns
    table: Any = None
    ref: TableRef | None = None
    primary_key: tuple[str, ...] = ()
    locking: Locking | None = None
    is_target: bool = False
    is_joined: bool = False
    """Whether a second check of its row also holds other items to theirs."""
    is_scalar: bool = False
    """A function that gives single values, so its name stands for the value and not for a row."""
    used: set[int] = field(default_factory=set)
    inner: Sequence[Item] | None = None
    carried: list[int] = field(default_factory=list)
    stored_names: tuple[str, ...] = ()
    """What the table itself calls its columns, whatever an alias or a view calls them."""
    requests: list[ScanRequest] = field(default_factory=list)
    """Each way of reading it that was weighed, if the dialect keeps them."""


@dataclass(frozen=True, slots=True, eq=False)
class Field:
    """A column that can be named. A system column has no `position`, and nor has one that a view `computes`."""

    name: str
    bound: Bound
    item: Item
    position: int | None = None
    computes: bool = False

    @property
    def stored_name(self) -> str:
        if self.position is not None and self.item.stored_names:
            return self.item.stored_names[self.position]
        return "" if self.computes else self.name


Precedence = Literal["error", "variable", "column"]


class Variables(Protocol):
    """The variables of a routine, as its statements see them."""

    precedence: Precedence
    """What a name means if it is both a variable's and a column's."""

    def meaning(self, ref: ColumnRef, *, is_column: bool) -> Expression | None:
        """The parameter, or the field of one, that the name stands for."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Invocation(Bound):
    """A call of a routine. In FROM, or if it `is_set`, its `rows` are read in place of `run`.

    Each has one value, of the type that `rows` is given. `column` is the routine's own name for that value.
    """

    rows: Callable[[Frame, Type], Iterator[Wait | Row]]
    is_set: bool
    column: str
    inlined: Callable[[], QueryPlan | None] | None = None
    """Plans its body as a subquery in FROM, if the server would."""


@record
class Relation:
    """What a name in FROM stands for: a table, or a view whose `rows` the dialect computes."""

    columns: Columns
    table: Any = None
    rows: Rows | None = None
    primary_key: tuple[str, ...] = ()
    known_as: tuple[str, ...] = ()
    """The columns' names, if the query was stored under others. One that it has never heard of has no name."""
    narrow: Callable[[Item, Sequence[Condition]], list[Condition]] | None = None
    """That of a view's plan. It may change what `rows` reads."""


Comparison = Literal["=", "any", "<", "<=", ">", ">=", "is null", "or"]


@record
class Restriction:
    """A condition that an index on `key` could answer. `key` has bare column names, like an index's own keys.

    `=` matches any of `values`, and `any` any element of its one array. `or` has only `arms`, each a conjunction.
    `joined` means that a value comes from a row of another table in the same join.
    """

    key: Expression
    operator: Comparison
    values: tuple[Bound, ...] = ()
    arms: tuple[tuple[Restriction, ...], ...] = ()
    joined: bool = False


@record
class Order:
    """The order that the query will sort by, as (key, descending) with bare column names."""

    keys: tuple[tuple[Expression, bool], ...]
    limited: bool


@record
class ScanRequest:
    """The scan must apply `filter`. It stands for all of `conditions`, and `restrictions` only repeat some of them."""

    item: Item
    conditions: tuple[Expression, ...]
    restrictions: tuple[Restriction, ...]
    filter: Bound | None
    order: Order | None
    parts: tuple[Condition, ...] = ()
    is_order_blind: bool = False
    """Whether the query's answer is the same in whatever order the rows come, as a count is."""
    around: Sequence[Condition] = ()
    """What holds of every row of the whole join."""


@record
class Scan:
    """`ordered`: the rows come in the requested order. `joined`: the index is searched by a joined restriction.

    `single`: it finds one row at most. `whole`: it gives every row of a table that the planner takes to be large.
    """

    node: Node
    ordered: bool = False
    joined: bool = False
    single: bool = False
    whole: bool = False


Recheck = Callable[[Run], Task[bool]]
"""Whether the rows now in the slots still pass the query's joins and conditions."""


class Access(Protocol):
    """What a dialect gives the planner."""

    @property
    def semantics(self) -> Semantics: ...
    @property
    def nulls_sort_first(self) -> bool: ...
    @property
    def plan_choice(self) -> PlanChoice | None: ...
    @property
    def volatile_functions(self) -> Container[str]:
        """The server functions that act, or whose value can change within a statement."""

    def relation(self, ref: TableRef) -> Relation: ...

    def scan(self, request: ScanRequest) -> Scan:
        """Called, with no side effects, for each way of joining that the planner weighs."""

    def lock_rows(self, items: Sequence[Item], recheck: Recheck, order: Sequence[Bound] | None) -> Recheck | None:
        """A step, after sorting and before LIMIT, that locks the current rows and says whether to keep them.

        `order` has the sort keys that can be computed again, and is None if there is one row at most.

        It gives None where the scans do the locking, as InnoDB's do. Only then may a query that groups lock rows.
        """

    def write(self, statement: Statement, scope: Scope) -> QueryPlan:
        """A statement that writes, inside WITH."""

    def system_column(self, item: Item, name: str) -> Bound | None: ...
    def special_form(self, node: Expression, scope: Scope) -> Bound | None:
        """Asked about every expression node that the planner has no answer for, before the binder sees it."""

    def server_function(self, call: Call, arguments: Sequence[Bound]) -> Bound | None: ...
    def user_type(self, name: TypeName) -> Type | None: ...


class NameFault(SqlError):
    """A column that is unknown or ambiguous, with what another dialect needs to word the error its own way."""

    column: str = ""
    clause: str = ""


def all_of(tests: Sequence[Bound]) -> Bound | None:
    if len(tests) < 2:
        return tests[0] if tests else None
    runs = [test.run for test in tests]

    def passes(frame: Frame) -> bool:
        for run in runs:  # noqa: SIM110 (a generator expression doubles the cost of the hottest loop)
            if not run(frame):
                return False
        return True

    return metered(Bound(BOOL, passes, has_effects=any(test.has_effects for test in tests)), 2 * len(tests))


# --8<-- [start:filtered]
def filtered(node: Node, test: Bound | None) -> Node:
    if test is None:
        return node

    def rows(run: Run) -> Iterator[Wait | None]:
        for wait in node(run):
            if wait is not None:
                yield wait
            elif (yield from evaluate(test, run)) if test.has_effects else test.run(run):
                yield None

    return rows


# --8<-- [end:filtered]


def gather(rows: Iterator[Wait | Row], most: int | None = None) -> Task[list[Row]]:
    found: list[Row] = []
    for row in rows:
        if isinstance(row, Wait):
            yield row
        else:
            keep(found, row)
            if len(found) == most:
                break
    return found


def check_room(rows: Sized) -> None:
    if len(rows) >= limits.ROWS:
        raise Refusal(f"A result has more than {limits.ROWS:,} rows, which is the limit.")


def keep(rows: list[T], row: T) -> None:
    check_room(rows)
    rows.append(row)


def restore(run: Run, slots: Sequence[int], saved: Sequence[Any]) -> None:
    for slot, value in zip(slots, saved, strict=True):
        run.rows[slot] = value


def slot_reader(slot: int, position: int, result: Type) -> Bound:
    return Bound(result, lambda frame: frame.rows[slot][position])


def row_key(semantics: Semantics, types: Sequence[Type]) -> Callable[[Row], Row]:
    """Maps rows that SQL holds to be the same to equal tuples. Nulls stay None."""
    keys = [semantics.sort_key(found) for found in types]
    if not any(keys):
        return lambda row: row
    return lambda row: tuple(
        value if key is None or value is None else key(value) for key, value in zip(keys, row, strict=True)
    )
