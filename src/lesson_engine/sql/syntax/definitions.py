"""The syntax of the statements that define and maintain tables, and of the objects around them."""

from dataclasses import dataclass
from typing import Literal

from lesson_engine.records import record
from lesson_engine.sql.syntax.expressions import Expression, Node, Statement, TypeName
from lesson_engine.sql.syntax.queries import Name, Query

Action = Literal["no action", "restrict", "cascade", "set null", "set default"]
Enabling = Literal["origin", "replica", "always", "disabled"]
Generation = Literal["always", "by default"]
ObjectKind = Literal[
    "TABLE", "VIEW", "MATERIALIZED VIEW", "INDEX", "SEQUENCE", "TYPE", "DOMAIN", "SCHEMA", "EXTENSION", "STATISTICS"
]
OnCommit = Literal["preserve rows", "delete rows", "drop"]
CheckOption = Literal["local", "cascaded"]
Options = tuple[tuple[str, str | None], ...]
"""Named options in the order typed. The value is None where none was given."""


@record
class IndexKey(Node):
    """A plain column is a `ColumnRef`. `operator` is the one after WITH in an exclusion constraint."""

    expression: Expression
    descending: bool = False
    nulls_first: bool | None = None
    operator_class: str | None = None
    collation: str | None = None
    operator: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Constraint(Node):
    """One that was typed on a column names that column, as if it had been typed on the table."""

    name: str | None = None
    deferrable: bool = False
    deferred: bool = False
    valid: bool = True
    enforced: bool = True
    no_inherit: bool = False


@record
class Key(Constraint):
    """PRIMARY KEY or UNIQUE. With USING INDEX there is an `index` and there are no columns."""

    columns: tuple[str, ...]
    primary: bool = False
    include: tuple[str, ...] = ()
    nulls_distinct: bool = True
    index: str | None = None


@record
class Check(Constraint):
    condition: Expression


@record
class NotNull(Constraint):
    column: str


@record
class ForeignKey(Constraint):
    """No `referenced` columns means the primary key. `cleared` is the list in ON DELETE SET NULL (…)."""

    columns: tuple[str, ...]
    table: Name
    referenced: tuple[str, ...] = ()
    on_delete: Action = "no action"
    on_update: Action = "no action"
    match_full: bool = False
    cleared: tuple[str, ...] = ()


@record
class Exclusion(Constraint):
    keys: tuple[IndexKey, ...]
    method: str = "btree"
    where: Expression | None = None


@record
class Identity(Node):
    generation: Generation
    options: Options = ()


@record
class ColumnDefinition(Node):
    """NOT NULL is one of the `constraints`, and `nullable` says that NULL was typed.

    In PARTITION OF, a column only adds to the parent's, and its type has no name.
    """

    name: str
    type: TypeName
    default: Expression | None = None
    constraints: tuple[Constraint, ...] = ()
    identity: Identity | None = None
    generated: Expression | None = None
    collation: str | None = None
    nullable: bool = False
    virtual: bool = False


@record
class Like(Node):
    """`including` has what is copied besides the columns, in lower case, with ALL spelt out."""

    table: Name
    including: frozenset[str] = frozenset()


@record
class PartitionBy(Node):
    strategy: str
    keys: tuple[IndexKey, ...]


@record
class ForValues(Node):
    """A list has only `values`, a range runs from those to `upper`, and a hash has a modulus and a remainder."""

    strategy: Literal["list", "range", "hash", "default"]
    values: tuple[Expression, ...] = ()
    upper: tuple[Expression, ...] = ()
    modulus: int = 0
    remainder: int = 0


@record
class CreateTable(Statement):
    """`elements` are in the order typed, which decides the names that the server makes up.

    A temporary table is named in the schema pg_temp. A partition has `bounds`, and one of `parents`.
    """

    name: Name
    elements: tuple[ColumnDefinition | Constraint | Like, ...]
    if_not_exists: bool = False
    options: Options = ()
    parents: tuple[Name, ...] = ()
    bounds: ForValues | None = None
    partition_by: PartitionBy | None = None
    on_commit: OnCommit | None = None
    unlogged: bool = False
    tablespace: str | None = None


@record
class CreateTableAs(Statement):
    name: Name
    query: Query
    columns: tuple[str, ...] = ()
    if_not_exists: bool = False
    with_data: bool = True
    options: Options = ()
    on_commit: OnCommit | None = None
    kind: Literal["TABLE AS", "MATERIALIZED VIEW"] = "TABLE AS"
    unlogged: bool = False
    tablespace: str | None = None


@record
class CreateView(Statement):
    """WITH CHECK OPTION is among the `options`, as check_option."""

    name: Name
    query: Query
    columns: tuple[str, ...] = ()
    or_replace: bool = False
    options: Options = ()


@record
class Refresh(Statement):
    name: Name
    concurrently: bool = False
    with_data: bool = True


@record
class CreateIndex(Statement):
    name: str | None
    table: Name
    keys: tuple[IndexKey, ...]
    unique: bool = False
    where: Expression | None = None
    method: str = "btree"
    include: tuple[str, ...] = ()
    nulls_distinct: bool = True
    concurrently: bool = False
    if_not_exists: bool = False


@record
class CreateStatistics(Statement):
    name: Name | None
    kinds: tuple[str, ...]
    keys: tuple[Expression, ...]
    table: Name
    if_not_exists: bool = False


@record
class CreateSequence(Statement):
    """The options are `as`, `increment`, `minvalue`, `maxvalue`, `start`, `restart`, `cache`, `cycle` and `name`.

    NO MINVALUE and a bare RESTART have the value None, and `cycle` is "true" or "false".
    `owner` holds the parts of the name after OWNED BY.
    """

    name: Name
    options: Options = ()
    owner: tuple[str, ...] | None = None
    if_not_exists: bool = False


@record
class AlterSequence(Statement):
    name: Name
    options: Options = ()
    owner: tuple[str, ...] | None = None
    if_exists: bool = False


@record
class CreateEnum(Statement):
    name: Name
    labels: tuple[str, ...]


@record
class CreateComposite(Statement):
    name: Name
    fields: tuple[ColumnDefinition, ...]


@record
class CreateDomain(Statement):
    """`definition` has its type, default and constraints, as if it were a column named `value`."""

    name: Name
    definition: ColumnDefinition


@record
class AddEnumLabel(Statement):
    name: Name
    label: str
    neighbour: str | None = None
    before: bool = False
    if_not_exists: bool = False


@record
class RenameEnumLabel(Statement):
    name: Name
    old: str
    new: str


@record
class RenameEnum(Statement):
    name: Name
    new: str


@record
class CreateSchema(Statement):
    name: str
    if_not_exists: bool = False


@record
class CreateExtension(Statement):
    name: str
    if_not_exists: bool = False


@record
class Drop(Statement):
    kind: ObjectKind
    names: tuple[Name, ...]
    if_exists: bool = False
    cascade: bool = False
    concurrently: bool = False


@record
class Alteration(Node):
    """One action of ALTER TABLE."""


@record
class AddColumn(Alteration):
    column: ColumnDefinition
    if_not_exists: bool = False


@record
class DropColumn(Alteration):
    column: str
    if_exists: bool = False
    cascade: bool = False


@record
class SetDefault(Alteration):
    """`default` is None for DROP DEFAULT."""

    column: str
    default: Expression | None


@record
class SetNotNull(Alteration):
    """`required` is false for DROP NOT NULL."""

    column: str
    required: bool


@record
class SetType(Alteration):
    column: str
    type: TypeName
    using: Expression | None = None
    collation: str | None = None


@record
class SetExpression(Alteration):
    """`expression` is None for DROP EXPRESSION."""

    column: str
    expression: Expression | None
    if_exists: bool = False


@record
class SetIdentity(Alteration):
    """ADD GENERATED … AS IDENTITY, or with None, DROP IDENTITY."""

    column: str
    identity: Identity | None
    if_exists: bool = False


@record
class AlterIdentity(Alteration):
    column: str
    generation: Generation | None = None
    options: Options = ()


@record
class AddConstraint(Alteration):
    constraint: Constraint


@record
class DropConstraint(Alteration):
    name: str
    if_exists: bool = False
    cascade: bool = False


@record
class ValidateConstraint(Alteration):
    name: str


@record
class AlterConstraint(Alteration):
    """None leaves that attribute as it is."""

    name: str
    deferrable: bool | None
    deferred: bool
    enforced: bool | None = None


@record
class Attach(Alteration):
    """The partition of an index has no `bounds`."""

    partition: Name
    bounds: ForValues | None


@record
class Detach(Alteration):
    partition: Name
    how: Literal["at once", "concurrently", "finalize"]


@record
class Inherit(Alteration):
    """`inherits` is false for NO INHERIT."""

    parent: Name
    inherits: bool


@record
class Rename(Alteration):
    """`old` is None where the relation itself is renamed."""

    what: Literal["relation", "column", "constraint"]
    old: str | None
    new: str


@record
class SetLogged(Alteration):
    logged: bool


@record
class SetSchema(Alteration):
    schema: str


@record
class SetTablespace(Alteration):
    tablespace: str


@record
class Tune(Alteration):
    """An action that takes its lock and changes nothing that the model keeps, except `fillfactor` and CLUSTER ON."""

    what: Literal[
        "owner", "options", "statistics", "column options", "storage", "cluster", "replica identity", "security"
    ]
    column: str | None = None
    options: Options = ()
    index: str | None = None


@record
class SwitchTriggers(Alteration):
    """ENABLE or DISABLE TRIGGER. With no `name` it is USER or, if it takes in `foreign_keys`, ALL."""

    to: Enabling
    name: str | None
    foreign_keys: bool = False


@record
class AlterTable(Statement):
    """Also ALTER INDEX, SEQUENCE, TYPE and SCHEMA where the action is one that ALTER TABLE has."""

    name: Name
    actions: tuple[Alteration, ...]
    if_exists: bool = False
    kind: ObjectKind = "TABLE"


@record
class AlterDomain(Statement):
    """`action` is as if the domain were a table with one column, named `value`."""

    name: Name
    action: Alteration


@record
class AlterType(Statement):
    """A change to a composite type's attributes, as if it were one to a table."""

    name: Name
    actions: tuple[Alteration, ...]


@record
class Truncate(Statement):
    tables: tuple[Name, ...]
    restart_identity: bool = False
    cascade: bool = False


@record
class Reindex(Statement):
    kind: Literal["TABLE", "INDEX"]
    name: Name
    concurrently: bool = False


@record
class Cluster(Statement):
    table: Name
    index: str | None = None


@record
class Comment(Statement):
    """`member` is the column or the constraint of the table `name`."""

    kind: ObjectKind | Literal["COLUMN", "CONSTRAINT"]
    name: Name
    member: str | None = None


@record
class Grant(Statement):
    """GRANT or REVOKE, as a dump has them. `relations` are the tables and sequences that it names."""

    tag: Literal["GRANT", "REVOKE", "ALTER DEFAULT PRIVILEGES"]
    relations: tuple[Name, ...] = ()


@record
class Vacuum(Statement):
    """No tables means all. `columns` has the column list typed after each table."""

    command: Literal["VACUUM", "ANALYZE"]
    tables: tuple[Name, ...] = ()
    options: Options = ()
    columns: tuple[tuple[str, ...], ...] = ()


@record
class Unread(Statement):
    """A statement in a routine's body that the model cannot read. Set-up can keep it, and go on with the routine."""

    text: str
    reason: str


@dataclass(frozen=True, slots=True)
class ChangePolicy(Unread):
    """Set-up only keeps it. In a step it takes its locks. `conditions` are those of USING and WITH CHECK."""

    verb: Literal["CREATE", "ALTER", "DROP"]
    name: str
    table: Name
    conditions: tuple[Expression, ...]
    if_exists: bool
