"""A stored program, and the statements that only its body can have."""

from dataclasses import dataclass, field
from typing import Literal

from lesson_engine.dialects.innodb.sql.syntax import Assignable, Local, SelectInto, SetVariables, TriggerField
from lesson_engine.model.events import Caller
from lesson_engine.records import record
from lesson_engine.sql.syntax.expressions import Expression, Node, Statement
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import Type

Kind = Literal["trigger", "procedure", "function"]


@record
class Piece(Node):
    """A statement or an expression that can fail or wait, with its text and its line in the body."""

    node: Statement | Expression
    line: int
    sql: str


Body = tuple[Node, ...]


@record
class Handler(Node):
    """Each condition is an error's number, an SQLSTATE in quotes, or one of the three classes."""

    conditions: tuple[str, ...]
    exits: bool
    body: Node


@record
class Declare(Node):
    variables: tuple[Local, ...]
    default: Piece | None


@dataclass(frozen=True, slots=True, eq=False)
class Block(Node):
    label: str | None
    declarations: tuple[Declare, ...]
    cursors: tuple[int, ...]
    handlers: tuple[Handler, ...]
    body: Body


@record
class Choice(Node):
    """IF or CASE. A CASE with no ELSE has no `otherwise`."""

    subject: Piece | None
    branches: tuple[tuple[Piece, Body], ...]
    otherwise: Body | None


@record
class Loop(Node):
    label: str | None
    body: Body
    only_while: Piece | None = None
    until: Piece | None = None


@record
class Jump(Node):
    """LEAVE, or with `again` ITERATE."""

    label: str
    again: bool


@record
class Return(Node):
    value: Piece


@record
class UseCursor(Statement):
    action: Literal["open", "fetch", "close"]
    cursor: int
    query: Statement | Expression
    variables: tuple[Assignable, ...] = ()


@record
class Parameter:
    mode: str
    variable: Local


@record
class Program:
    """Two with the same text, in the same place and mode, are the same. `types` are those of its variables' slots."""

    kind: Kind
    database: str
    name: str
    text: str
    modes: frozenset[str]
    table: str = ""
    timing: str = ""
    event: str = ""
    parameters: tuple[Parameter, ...] = field(default=(), compare=False)
    returns: Type | None = field(default=None, compare=False)
    deterministic: bool = field(default=False, compare=False)
    types: tuple[Type, ...] = field(default=(), compare=False)
    body: Node = field(default=Node(), compare=False)
    statements: tuple[Node, ...] = field(default=(), compare=False)
    """Everything in the body that could name a table or a routine, in whichever branch."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.kind, self.database, self.name.lower()

    @property
    def lock_name(self) -> str:
        return f"{self.kind} {self.name.lower()}"

    @property
    def assigned(self) -> list[TriggerField]:
        """The columns that a trigger sets."""
        targets = [one for node in self.statements if isinstance(node, SetVariables) for one, _ in node.assignments]
        targets += [one for node in self.statements if isinstance(node, SelectInto) for one in node.variables]
        return [target for target in targets if isinstance(target, TriggerField)]

    @property
    def caller(self) -> Caller:
        return Caller(self.kind, self.name, self.table, f"{self.timing} {self.event}".strip().upper())


@record
class Header:
    """What CREATE says of a program besides the program itself. `neighbour` is the trigger that it goes next to."""

    name: Name
    if_not_exists: bool = False
    table: Name | None = None
    neighbour: str | None = None
    precedes: bool = False
    is_safe_to_log: bool = False
