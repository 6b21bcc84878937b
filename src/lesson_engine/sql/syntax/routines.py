"""The syntax of the statements about functions, procedures, triggers and cursors. A routine's body stays text."""

from typing import Literal

from lesson_engine.records import record
from lesson_engine.sql.syntax.control import Reset, RoutineStatement, Set
from lesson_engine.sql.syntax.expressions import Call, Expression, Node, TypeName
from lesson_engine.sql.syntax.queries import Name, Query

RoutineKind = Literal["function", "procedure", "routine"]
Mode = Literal["in", "out", "inout", "variadic", "table"]
Volatility = Literal["volatile", "stable", "immutable"]
Timing = Literal["BEFORE", "AFTER", "INSTEAD OF"]
Operation = Literal["INSERT", "UPDATE", "DELETE", "TRUNCATE"]


@record
class TypeOf(Node):
    """`accounts.balance%TYPE`, or with `row`, `accounts%ROWTYPE`."""

    parts: tuple[str, ...]
    row: bool = False
    array: bool = False


@record
class RoutineParameter(Node):
    """A column of RETURNS TABLE is one too. One with no name has the empty one."""

    mode: Mode
    name: str
    type: TypeName | TypeOf
    default: Expression | None = None


@record
class Traits(Node):
    """What CREATE and ALTER may say of a routine, with None for what they left unsaid.

    A `standard` body is RETURN or BEGIN ATOMIC. `captured` names the settings of SET … FROM CURRENT.
    """

    language: str | None = None
    body: str | None = None
    standard: bool = False
    volatility: Volatility | None = None
    strict: bool | None = None
    security_definer: bool | None = None
    cost: float | None = None
    settings: tuple[Set | Reset, ...] = ()
    captured: tuple[str, ...] = ()


@record
class CreateRoutine(RoutineStatement):
    kind: RoutineKind
    name: Name
    parameters: tuple[RoutineParameter, ...]
    returns: TypeName | TypeOf | None
    returns_set: bool
    traits: Traits
    replace: bool


@record
class RoutineName(Node):
    """With no `parameters`, not even empty brackets, the name alone must pick one routine."""

    kind: RoutineKind
    name: Name
    parameters: tuple[RoutineParameter, ...] | None


@record
class AlterRoutine(RoutineStatement):
    """A change of owner has none of the three."""

    target: RoutineName
    traits: Traits | None = None
    new_name: str | None = None
    new_schema: str | None = None


@record
class DropRoutines(RoutineStatement):
    targets: tuple[RoutineName, ...]
    if_exists: bool
    cascade: bool


@record
class TriggerName(Node):
    name: str
    table: Name


@record
class CommentOn(RoutineStatement):
    target: RoutineName | TriggerName


@record
class Firing(Node):
    """When a trigger fires. `columns` is the list after UPDATE OF, and the two tables are its transition tables."""

    timing: Timing
    operations: tuple[Operation, ...]
    each_row: bool
    columns: tuple[str, ...] = ()
    when: Expression | None = None
    old_table: str | None = None
    new_table: str | None = None


@record
class CreateTrigger(RoutineStatement):
    target: TriggerName
    firing: Firing
    function: Name
    arguments: tuple[str, ...]
    replace: bool
    constraint: bool
    deferrable: bool
    deferred: bool


@record
class RenameTrigger(RoutineStatement):
    target: TriggerName
    new_name: str


@record
class DropTrigger(RoutineStatement):
    target: TriggerName
    if_exists: bool


@record
class Do(RoutineStatement):
    body: str
    language: str


@record
class CallProcedure(RoutineStatement):
    call: Call


@record
class DeclareCursor(RoutineStatement):
    """`scroll` is None where neither SCROLL nor NO SCROLL was typed."""

    name: str
    query: Query
    scroll: bool | None
    hold: bool


@record
class Fetch(RoutineStatement):
    """A `count` of None is ALL. NEXT is forward 1, PRIOR backward 1, FIRST absolute 1 and LAST absolute -1."""

    name: str
    direction: Literal["forward", "backward", "absolute", "relative"]
    count: int | None
    move: bool


@record
class CloseCursor(RoutineStatement):
    """`name` is None for CLOSE ALL."""

    name: str | None
