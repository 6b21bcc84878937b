"""The syntax of PL/pgSQL. Names are resolved as it is read, so a variable is its number in the routine."""

from __future__ import annotations

from dataclasses import dataclass, field

from lesson_engine.dialects.postgres.routines.embedded import Embedded, Namespace
from lesson_engine.records import record
from lesson_engine.sql.parser.stored.cursors import Direction
from lesson_engine.sql.syntax.expressions import TypeName
from lesson_engine.sql.syntax.routines import TypeOf


@dataclass(slots=True, eq=False)
class Variable:
    """One with no `type` gets it from the call or from its first value. A bound cursor has a `query`."""

    name: str
    type: TypeName | TypeOf | None = None
    namespace: Namespace | None = None
    default: Embedded | None = None
    constant: bool = False
    not_null: bool = False
    query: Embedded | None = None
    arguments: tuple[int, ...] = ()
    scroll: bool | None = None


@record
class Target:
    """A variable or, along `path`, a field or an element of it."""

    variable: int
    path: tuple[str | Embedded, ...] = ()


@record
class Dynamic:
    """EXECUTE: an expression gives the text of the SQL, and `using` its parameters."""

    text: Embedded
    using: tuple[Embedded, ...]


Source = Embedded | Dynamic


@record
class Step:
    line: int = field(kw_only=True, default=0)


Steps = tuple[Step, ...]


@record
class Handler:
    """Each of `conditions` is a SQLSTATE, a class of them such as 23000, or `others`."""

    conditions: tuple[str, ...]
    body: Steps


@record
class Block(Step):
    """If it has handlers, the variable `sqlstate` and the next one, SQLERRM, tell them what they caught."""

    label: str
    variables: tuple[int, ...]
    body: Steps
    handlers: tuple[Handler, ...] = ()
    sqlstate: int = 0


@record
class Assign(Step):
    target: Target
    value: Embedded


@record
class Choose(Step):
    """IF or CASE. A CASE may first put a `subject` in a variable, and fails if it needs an ELSE and has none."""

    branches: tuple[tuple[Embedded, Steps], ...]
    otherwise: Steps | None
    subject: Assign | None = None


@record
class Loop(Step):
    """A plain LOOP, and the base of the others."""

    label: str
    body: Steps


@record
class While(Loop):
    condition: Embedded


@record
class ForRange(Loop):
    variable: int
    first: Embedded
    last: Embedded
    by: Embedded | None
    reverse: bool


@record
class ForQuery(Loop):
    targets: tuple[Target, ...]
    source: Source


@record
class Open(Step):
    """A bound cursor has no `source` here, but may have `arguments`."""

    cursor: int
    source: Source | None
    arguments: tuple[Assign, ...] = ()
    scroll: bool | None = None


@record
class ForCursor(Loop):
    variable: int
    opening: Open


@record
class ForEach(Loop):
    targets: tuple[Target, ...]
    array: Embedded


@record
class Exit(Step):
    """EXIT, or if it `continues`, CONTINUE."""

    label: str
    condition: Embedded | None
    continues: bool


@record
class Return(Step):
    value: Embedded | None


@record
class ReturnNext(Step):
    value: Embedded | None


@record
class ReturnQuery(Step):
    source: Source


@record
class Raise(Step):
    """With no condition, format or option, it raises again what its handler caught."""

    level: str
    condition: str | None
    format: str | None
    arguments: tuple[Embedded, ...]
    options: tuple[tuple[str, Embedded], ...]


@record
class Assert(Step):
    condition: Embedded
    message: Embedded | None


@record
class Run(Step):
    """An SQL statement, PERFORM or EXECUTE. PERFORM `discards` its rows."""

    source: Source
    into: tuple[Target, ...] = ()
    strict: bool = False
    discards: bool = False


@record
class CallProcedure(Step):
    statement: Embedded


@record
class Diagnostics(Step):
    items: tuple[tuple[Target, str], ...]
    stacked: bool


@record
class Fetch(Step):
    """MOVE has nothing to fetch `into`. An expression gives the `count`, or it is a number, or None for ALL."""

    cursor: int
    direction: Direction
    count: Embedded | int | None
    into: tuple[Target, ...]


@record
class Close(Step):
    cursor: int


@record
class EndTransaction(Step):
    commit: bool
    chain: bool


@record
class Program:
    """The routine's parameters are its first variables, and `found` is the number of FOUND."""

    variables: tuple[Variable, ...]
    block: Block
    found: int


_DOING: dict[type[Step], str] = {
    Assign: "assignment",
    Return: "RETURN",
    ReturnQuery: "RETURN QUERY",
    Raise: "RAISE",
    Assert: "ASSERT",
    Diagnostics: "GET DIAGNOSTICS",
}


def doing(step: Step) -> str | None:
    """As an error's CONTEXT names the commoner steps."""
    if isinstance(step, Run):
        return "EXECUTE" if isinstance(step.source, Dynamic) else "PERFORM" if step.discards else "SQL statement"
    if isinstance(step, CallProcedure):
        return step.statement.text.split()[0].upper()
    return _DOING.get(type(step))
