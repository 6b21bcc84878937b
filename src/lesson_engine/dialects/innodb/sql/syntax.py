"""The syntax that only MySQL has. All the rest is the shared tree."""

from typing import Literal, Self

from lesson_engine.records import record
from lesson_engine.sql.syntax.control import Begin
from lesson_engine.sql.syntax.definitions import Alteration, ForeignKey
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression, Node, SortKey, Statement
from lesson_engine.sql.syntax.queries import CommonTable, Join, Name, Query, Select, Source, TableRef
from lesson_engine.sql.types import Type


class Spelt(str):
    """A name in lower case, which is how MySQL matches columns and indexes, that remembers how it was `typed`."""

    typed: str

    def __new__(cls, typed: str) -> Self:
        name = super().__new__(cls, typed.lower())
        name.typed = typed
        return name


def typed(name: str) -> str:
    return name.typed if isinstance(name, Spelt) else name


@record
class Variable(Expression):
    """`@name`, or `@@name` if `system`. `session`: it was typed with SESSION, or without the at signs."""

    name: str
    system: bool = False
    session: bool = False
    is_global: bool = False


@record
class Local(Expression):
    """A parameter or variable of a stored program. `slot` is its place among all that the program declares."""

    name: str
    slot: int


@record
class TriggerField(Expression):
    row: Literal["OLD", "NEW"]
    name: str


Assignable = Variable | Local | TriggerField


@record
class Assign(Expression):
    """`@name := value`"""

    variable: Variable
    value: Expression


@record
class Bytes(Expression):
    """A hexadecimal or bit literal, with one character for each byte."""

    data: str


@record
class Lacking(Expression):
    """An expression in a definition that the model cannot read. `reason` is the refusal, put off until it is used."""

    reason: str


@record
class HintedSelect(Select):
    """`straight`: its tables are joined in the order typed. `time_limit` is MAX_EXECUTION_TIME, in milliseconds."""

    straight: bool = False
    time_limit: int = 0


@record
class StraightJoin(Join):
    pass


@record
class Setting(Node):
    column: ColumnRef
    value: Expression


@record
class SelectInto(Statement):
    query: Query
    variables: tuple[Assignable, ...]


@record
class Do(Statement):
    query: Query


@record
class Insert(Statement):
    """It has `rows` or a `query`. `alias` names the new row for the `on_duplicate` list."""

    table: TableRef
    columns: tuple[str, ...] | None
    rows: tuple[tuple[Expression, ...], ...]
    query: Query | None
    mode: Literal["insert", "ignore", "replace"]
    alias: str | None
    on_duplicate: tuple[Setting, ...]
    alias_columns: tuple[str, ...] = ()


@record
class Change(Statement):
    """An UPDATE, or with no `settings` a DELETE. `targets` are the tables that a DELETE with joins names."""

    sources: tuple[Source, ...]
    settings: tuple[Setting, ...]
    targets: tuple[str, ...]
    where: Expression | None
    order_by: tuple[SortKey, ...]
    limit: Expression | None
    ignore: bool = False
    ctes: tuple[CommonTable, ...] = ()


@record
class BeginWithSnapshot(Begin):
    pass


@record
class SetVariables(Statement):
    assignments: tuple[tuple[Assignable, Expression], ...]


@record
class LockTables(Statement):
    """Each table, and whether it is locked to write. UNLOCK TABLES has none."""

    tables: tuple[tuple[TableRef, bool], ...]


@record
class PutColumn(Alteration):
    """ADD, or MODIFY and CHANGE of the column that it `replaces`. `after` is empty for FIRST."""

    name: str
    type: Type
    nullable: bool | None = None
    default: Expression | None = None
    computed_default: bool = False
    auto_increment: bool = False
    on_update: Expression | None = None
    collation: str | None = None
    charset: str | None = None
    generated: Expression | None = None
    stored: bool = False
    invisible: bool = False
    replaces: str | None = None
    after: str | None = None


@record
class KeyPart(Node):
    """`prefix` is how many characters the index holds, or 0 for all. An `expression` has no column yet."""

    column: str
    prefix: int = 0
    descending: bool = False
    expression: Expression | None = None


IndexKind = Literal["primary", "unique", "plain", "fulltext", "spatial"]


@record
class AddIndex(Alteration):
    name: str | None
    parts: tuple[KeyPart, ...]
    kind: IndexKind
    visible: bool = True


@record
class AddForeignKey(Alteration):
    """`index` names the index that is made for it if no other serves."""

    key: ForeignKey
    index: str | None = None


@record
class AddCheck(Alteration):
    name: str | None
    condition: Expression
    enforced: bool = True


@record
class DropPart(Alteration):
    kind: Literal["column", "index", "foreign key", "check", "constraint"]
    name: str


@record
class RenamePart(Alteration):
    kind: Literal["column", "index"]
    old: str
    new: str


@record
class Switch(Alteration):
    """Makes a column or an index visible, or a check enforced, or not."""

    kind: Literal["column", "index", "check"]
    name: str
    on: bool


@record
class TableOption(Alteration):
    name: str
    value: str


@record
class Ddl(Statement):
    """It commits the open transaction first, and cannot be rolled back."""


@record
class CreateTable(Ddl):
    """A list of alterations to an empty table, or to one `like` another. The rows of a `query` fill it."""

    name: Name
    actions: tuple[Alteration, ...]
    if_not_exists: bool = False
    temporary: bool = False
    like: Name | None = None
    query: Query | None = None
    mode: Literal["insert", "ignore", "replace"] = "insert"


@record
class AlterTable(Ddl):
    """CREATE INDEX and DROP INDEX too."""

    name: Name
    actions: tuple[Alteration, ...]
    new_name: Name | None = None


@record
class RenameTables(Ddl):
    pairs: tuple[tuple[Name, Name], ...]


@record
class Maintain(Ddl):
    command: Literal["truncate", "analyze", "optimize"]
    tables: tuple[Name, ...]


@record
class Drop(Ddl):
    """`kind` is table, view, trigger, procedure, function, event or database."""

    kind: str
    names: tuple[Name, ...]
    if_exists: bool = False
    temporary: bool = False


@record
class DefineDatabase(Ddl):
    name: str | None
    options: tuple[Alteration, ...]
    create: bool
    if_not_exists: bool = False


@record
class CreateView(Ddl):
    """It has no `query` if the model cannot read that, and is then `lacking` for a reason."""

    name: Name
    columns: tuple[str, ...]
    query: Query | None
    replace: bool = False
    materialized: bool = False
    checked: bool = False
    lacking: str = ""


@record
class CreateProgram(Ddl):
    """A trigger, procedure, function or event. `routines` reads its `text`."""

    text: str


@record
class Administer(Ddl):
    """A statement about accounts or the server's own files, which leaves no lock or row behind."""

    what: str


@record
class Use(Statement):
    database: str


@record
class CallProcedure(Statement):
    name: Name
    arguments: tuple[Expression, ...]


@record
class Kill(Statement):
    id: Expression
    query_only: bool


@record
class Prepare(Statement):
    name: str
    text: Expression


@record
class Show(Statement):
    """`what` is processlist, warnings, or anything else that was typed. SHOW VARIABLES may name one `variable`."""

    what: str
    variable: Variable | None = None


@record
class Signal(Statement):
    """SIGNAL, or with `again` RESIGNAL, which needs no `sqlstate`."""

    sqlstate: str | None
    items: tuple[tuple[str, Expression], ...]
    again: bool = False


@record
class GetDiagnostics(Statement):
    items: tuple[tuple[Assignable, str], ...]
    condition: Expression | None
    stacked: bool


def commits(statement: Node) -> bool:
    """Whether it ends the open transaction before it begins, and its own when it is done."""
    return isinstance(statement, Ddl) and not (isinstance(statement, CreateTable | Drop) and statement.temporary)
