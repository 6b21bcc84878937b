"""A bound expression is a type and a closure over a frame.

Closures are plain functions, yet an expression may have to wait: a subquery can lock rows, and so can
`pg_advisory_lock`. Such a part is an *effect*. The first time that a closure reaches one, it gives up with
`Pending`. `evaluate` then runs the effect, which may wait, remembers its value, and runs the closure again. Every
part with a side effect, `nextval` and `random` too, is an effect, so that running again repeats nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, cast

from lesson_engine.records import record
from lesson_engine.sql.syntax.expressions import Call, Expression, TypeName

if TYPE_CHECKING:
    from lesson_engine.sql.semantics import Semantics
    from lesson_engine.sql.types import Type

Value = Any
"""An immutable, hashable Python value. SQL's null is None."""


# --8<-- [start:wait]
@record
class Wait:
    """A `pause` comes before a lock, if the server was asked for pauses, and is over from the start."""

    kind: Literal["lock", "sleep", "pause"]
    over: Callable[[], bool]
    blockers: Callable[[], list[str]] = list


# --8<-- [end:wait]

T = TypeVar("T")
Task = Generator[Wait, None, T]
"""Work that yields whenever it must wait. Only the scheduler looks at what is yielded, and only it resumes."""


class Context(Protocol):
    """What an expression may ask of its session. Times are microseconds since 2000-01-01 00:00 UTC."""

    def transaction_time(self) -> int: ...
    def statement_time(self) -> int: ...
    def clock_time(self) -> int: ...
    def random_bits(self) -> int:
        """The next 64 bits of the session's seeded stream."""

    def spend(self, work: int) -> None:
        """Count work against the script's limit, and refuse when it is used up."""


class Frame:
    """The state of one running statement. Each FROM item, at any depth, has a slot in `rows` for its current row."""

    __slots__ = ("context", "effects", "parameters", "rows")

    def __init__(self, context: Context, slots: int = 0, parameters: Sequence[Value] = ()) -> None:
        self.context = context
        self.parameters = parameters
        self.rows: list[Any] = [None] * slots
        self.effects: dict[object, Value] = {}


_FREE_OPERATIONS = 16
_OPERATIONS_PER_UNIT = 4

Compute = Callable[[Frame], Value]
F = TypeVar("F", bound=Frame)
_NO_FRAME = Frame.__new__(Frame)


# --8<-- [start:bound]
@record
class Bound:
    """`run` may be called directly unless `has_effects`. If `constant`, it does not look at its frame."""

    type: Type
    run: Compute
    has_effects: bool = False
    constant: bool = False
    typed_as: Callable[[Type], None] | None = None
    """For a parameter with no declared type: told each type that the statement wants it as."""

    @property
    def value(self) -> Value:
        """The value of a `constant`."""
        return self.run(_NO_FRAME)


# --8<-- [end:bound]


class Scope(Protocol):
    """What the binder leaves to the query around an expression."""

    @property
    def semantics(self) -> Semantics:
        """The dialect's operators, functions and casts."""

    def resolve(self, node: Expression) -> Bound | None:
        """Asked first about every node. It answers for columns, parameters, subqueries, aggregates, windows,
        set-returning functions and grouped expressions, and gives None for whatever the binder should do itself."""

    def spread(self, nodes: Sequence[Expression]) -> Sequence[Expression]:
        """The values of a row, with each `t.*` spelt out."""

    def server_function(self, call: Call, arguments: Sequence[Bound]) -> Bound | None:
        """A function that needs the server, such as `nextval` or `pg_advisory_lock`."""

    def user_type(self, name: TypeName) -> Type | None:
        """An enum, or another type that the catalog holds."""


class Pending(Exception):
    def __init__(self, site: object, task: Task[Value]) -> None:
        self.site = site
        self.task = task


def on_own_frame(work: Callable[[F], T]) -> Callable[[Frame], T]:
    """Admits work that needs a dialect's own kind of frame. A plan only ever runs in the dialect that made it."""
    return cast(Callable[[Frame], T], work)


# --8<-- [start:evaluate]
def effect(result: Type, start: Callable[[F], Task[Value]]) -> Bound:
    """An expression whose value comes from a task. `start` gets the frame, and may run other closures on it."""
    begin = on_own_frame(start)

    def run(frame: Frame) -> Value:
        if start in frame.effects:
            return frame.effects[start]
        raise Pending(start, begin(frame))

    return Bound(result, run, has_effects=True)


def evaluate(bound: Bound, frame: Frame) -> Task[Value]:
    if not bound.has_effects:
        return bound.run(frame)
    outer, frame.effects = frame.effects, {}
    try:
        while True:
            try:
                return bound.run(frame)
            except Pending as pending:
                site, task = pending.site, pending.task
            frame.effects[site] = yield from task
    finally:
        frame.effects = outer


# --8<-- [end:evaluate]


def metered(bound: Bound, operations: int) -> Bound:
    """A visit to a row pays for an expression of ordinary size. A larger one costs more each time that it runs."""
    if operations < _FREE_OPERATIONS or bound.constant:
        return bound
    compute, work = bound.run, operations // _OPERATIONS_PER_UNIT

    def run(frame: Frame) -> Value:
        frame.context.spend(work)
        return compute(frame)

    return replace(bound, run=run)


def evaluate_all(bounds: Iterable[Bound], frame: Frame) -> Task[tuple[Value, ...]]:
    values = []
    for bound in bounds:
        values.append((yield from evaluate(bound, frame)) if bound.has_effects else bound.run(frame))
    return tuple(values)
