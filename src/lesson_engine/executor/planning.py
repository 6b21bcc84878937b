"""What all the levels of one statement share while it is planned: its slots, its parameters and its subqueries.

A query holds expressions, and an expression can hold a query. `Planning.query` and `Planning.subquery` are the two
places where that recursion turns, and `planner.Planner` fills them in. So the files that plan one kind of clause need
not import each other.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from lesson_engine.executor.plan import Access, Columns, CommonTablePlan, Field, Item, QueryPlan, Row, Run, gather
from lesson_engine.sql.bound import Bound, Task, Value, effect
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import Call, Expression, Parameter, Statement, Subquery
from lesson_engine.sql.syntax.queries import Query
from lesson_engine.sql.types import TEXT, UNKNOWN, Type, array_of

if TYPE_CHECKING:
    from lesson_engine.executor.scope import Scope

T = TypeVar("T")


class Prepared:
    """A planned subquery. Its rows are fetched once if it is not correlated."""

    def __init__(self, plan: QueryPlan, reads: frozenset[int]) -> None:
        self.plan = plan
        self.reads = reads
        self.correlated = bool(reads)
        self.types = [TEXT if kind == UNKNOWN else kind for _, kind in self.plan.columns]

    # --8<-- [start:fetch]
    def fetch(self, run: Run, most: int | None = None) -> Task[list[Row]]:
        if self in run.cache:
            found: list[Row] = run.cache[self]
            return found
        found = yield from gather(self.plan.rows(run), most)
        if not self.correlated:
            run.cache[self] = found
        return found

    # --8<-- [end:fetch]

    def only_row(self, run: Run) -> Task[Row]:
        rows = yield from self.fetch(run, 2)
        if len(rows) > 1:
            message = "more than one row returned by a subquery used as an expression"
            raise SqlError("21000", message, fault="subquery of many rows")
        return rows[0] if rows else (None,) * len(self.types)

    def as_array(self) -> Bound:
        def array(run: Run) -> Task[Value]:
            return tuple(row[0] for row in (yield from self.fetch(run)))

        return effect(array_of(self.types[0]), array)


class Planning(ABC):
    """`touched` collects the slots that bound expressions read, which tells where a condition can be tested."""

    has_whole_rows = True
    """Whether a table's name can stand for its whole row."""
    merges_subqueries = True
    """Whether locking clauses reach into the subqueries in FROM, and their unread outputs are dropped."""
    locks_in_unions = False

    root: Scope
    """The scope outside the whole statement."""

    def __init__(self, access: Access, parameter_types: Sequence[Type] = ()) -> None:
        self.access = access
        self.parameter_types = list(parameter_types)
        """One that is `unknown` takes the type of its first use."""
        self.untyped: list[Parameter] = []
        """The parameters that had no type yet where they stand, in a place that gives them none."""
        self.costs: dict[str, float] = {}
        """What a call of each routine costs, in comparisons."""
        self.expansions: dict[int, tuple[Call, Callable[[], Expression | None]]] = {}
        """By the identity of a call: that call, and the expression that the server's planner would put in its place."""
        self.inlined: list[Query] = []
        """The bodies of the functions in FROM that are planned as subqueries."""
        self.analysed: list[Statement] = []
        """The bodies that the server's planner would read, whether or not it then inlines them."""
        self.slots = 0
        self.table_items: list[Item] = []
        self.touched: set[int] = set()
        self.writers: list[CommonTablePlan] = []
        self.subqueries: dict[int, tuple[Query, Prepared]] = {}
        """By the identity of the query, which is kept so that no other can come to have it."""
        self._system_fields: dict[tuple[Item, str], Field | None] = {}

    def slot(self) -> int:
        self.slots += 1
        return self.slots - 1

    def item(self, alias: str, columns: Columns) -> Item:
        self.slots += 2
        return Item(self.slots - 2, alias, tuple((name, TEXT if kind == UNKNOWN else kind) for name, kind in columns))

    def tracking(self, work: Callable[[], T]) -> tuple[T, frozenset[int]]:
        """What `work` makes, and which of the slots that existed before it reads."""
        outer, self.touched, first_new = self.touched, set(), self.slots
        try:
            return work(), frozenset(slot for slot in self.touched if slot < first_new)
        finally:
            self.touched |= outer

    @abstractmethod
    def query(self, query: Query, parent: Scope) -> QueryPlan:
        """A column that is only a quoted literal keeps the type `unknown`, for the caller to settle."""

    @abstractmethod
    def subquery(self, node: Subquery, scope: Scope) -> Bound: ...

    def is_volatile(self, function: str) -> bool:
        return function in self.access.volatile_functions or self.access.semantics.is_volatile(function)

    def parameter(self, number: int) -> Bound:
        if not 1 <= number <= len(self.parameter_types):
            raise SqlError("42P02", f"there is no parameter ${number}")

        def typed_as(wanted: Type) -> None:
            if (earlier := self.parameter_types[number - 1]) == UNKNOWN:
                self.parameter_types[number - 1] = wanted.base
            elif wanted.base not in (earlier, UNKNOWN):
                detail = f"{earlier.display} versus {wanted.display}"
                raise SqlError("42P08", f"inconsistent types deduced for parameter ${number}", detail=detail)

        kind = self.parameter_types[number - 1]
        return Bound(kind, lambda run: run.parameters[number - 1], typed_as=typed_as if kind == UNKNOWN else None)

    def system_field(self, item: Item, name: str) -> Field | None:
        if (item, name) not in self._system_fields:
            bound = self.access.system_column(item, name) if item.table is not None else None
            self._system_fields[item, name] = Field(name, bound, item) if bound else None
        return self._system_fields[item, name]
