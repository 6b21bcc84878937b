"""ALTER TABLE: one lock, the strongest that any action needs; then the actions in passes; then the rows are checked."""

from dataclasses import replace

from lesson_engine.dialects.postgres.opaque.kept import guard
from lesson_engine.dialects.postgres.planning.implication import uncast
from lesson_engine.dialects.postgres.statements.ddl import dependencies
from lesson_engine.dialects.postgres.statements.ddl.expressions import column_of, columns_in
from lesson_engine.dialects.postgres.statements.ddl.indexes import methods
from lesson_engine.dialects.postgres.statements.ddl.objects import require_object
from lesson_engine.dialects.postgres.statements.ddl.tables import (
    alter_columns,
    alter_constraints,
    cluster,
    columns,
    constraints,
    foreign_keys,
    generation,
    placement,
    retyping,
)
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import (
    Index,
    Relation,
    Table,
    View,
)
from lesson_engine.executor.conditions import conjuncts
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Constant, Expression, Is

_CLOCKS = (Call("now"), Call("current_timestamp"), Call("current_date"))
_BY_STRENGTH = ("SHARE UPDATE EXCLUSIVE", "SHARE ROW EXCLUSIVE", "ACCESS EXCLUSIVE")
_OF_MATERIALIZED_VIEWS = (syntax.Tune, syntax.Rename, syntax.SetTablespace)
_PASSES: tuple[type, ...] = (
    syntax.SetType,
    syntax.AddColumn,
    syntax.SetExpression,
    syntax.NotNull,
    syntax.SetNotNull,
    syntax.Key,
    syntax.Exclusion,
)
"""Whatever drops comes before these, and the rest after."""


def _lock_mode(action: syntax.Alteration, kind: str) -> str:
    match action:
        case syntax.Tune("options") if kind == "VIEW":
            return "ACCESS EXCLUSIVE"
        case syntax.ValidateConstraint() | syntax.Tune("options" | "statistics" | "column options" | "cluster"):
            return "SHARE UPDATE EXCLUSIVE"
        case syntax.Attach() if kind == "TABLE":
            return "SHARE UPDATE EXCLUSIVE"
        case syntax.Detach(_, "concurrently" | "finalize"):
            return "SHARE UPDATE EXCLUSIVE"
        case syntax.Rename() if kind == "INDEX":
            return "SHARE UPDATE EXCLUSIVE"
        case syntax.AddConstraint(syntax.ForeignKey()) | syntax.SwitchTriggers():
            return "SHARE ROW EXCLUSIVE"
    return "ACCESS EXCLUSIVE"


def _pass(action: syntax.Alteration) -> int:
    match action:
        case syntax.DropColumn() | syntax.DropConstraint() | syntax.SetNotNull(_, False):
            return -1
        case syntax.SetDefault(_, None) | syntax.SetIdentity(_, None) | syntax.SetExpression(_, None):
            return -1
        case syntax.ValidateConstraint() | syntax.AlterConstraint() | syntax.AlterIdentity() | syntax.Tune():
            return len(_PASSES) + 1
        case syntax.SetLogged():
            return len(_PASSES) + 2
    kind = type(action.constraint if isinstance(action, syntax.AddConstraint) else action)
    return _PASSES.index(kind) if kind in _PASSES else len(_PASSES)


def alter_table(work: Work, statement: syntax.AlterTable) -> Task[str]:
    tag, first = f"ALTER {statement.kind}", statement.actions[0]
    if statement.kind in ("TYPE", "DOMAIN", "SCHEMA"):
        require_object(work, statement.kind, statement.name)
        return tag
    if isinstance(first, syntax.Detach) and first.how == "concurrently":
        work.forbid_block("ALTER TABLE ... DETACH CONCURRENTLY")
    mode = max((_lock_mode(action, statement.kind) for action in statement.actions), key=_BY_STRENGTH.index)
    relation = yield from work.open(statement.name, mode, skip_missing=statement.if_exists)
    if relation is None:
        return tag
    if statement.kind not in ("TABLE", "INDEX") and dependencies.kind_of(relation) != statement.kind.lower():
        raise SqlError("42809", f'"{relation.name}" is not a {statement.kind.lower()}')
    if isinstance(first, syntax.Rename) and first.old is None:
        yield from _rename(work, relation, first)
    elif isinstance(first, syntax.SetSchema):
        yield from placement.set_schema(work, relation, first.schema)
    elif isinstance(relation, View):
        from lesson_engine.dialects.postgres.statements.ddl.views.plain import alter_view

        alter_view(work, relation, statement.actions)
    elif isinstance(relation, Table):
        if not isinstance(first, syntax.Rename):
            work.forbid_pending_checks(relation, "ALTER TABLE")
        if relation.view and not all(isinstance(one, _OF_MATERIALIZED_VIEWS) for one in statement.actions):
            raise not_modelled("this change to a materialized view")
        yield from _alter(work, relation, list(statement.actions), mode, statement.name.only)
    elif isinstance(relation, Index) and isinstance(first, syntax.Attach):
        from lesson_engine.dialects.postgres.statements.ddl.hierarchy.indexes import attach

        yield from attach(work, relation, first.partition)
    elif isinstance(relation, Index) or statement.actions != (syntax.Tune("owner"),):
        raise not_modelled("this change to an index or a sequence")
    return tag


def _alter(work: Work, before: Table, actions: list[syntax.Alteration], mode: str, only: bool) -> Task[None]:
    for kind in (syntax.SetLogged, syntax.SetTablespace):
        if sum(isinstance(action, kind) for action in actions) > 1:
            raise not_modelled("SET LOGGED, SET UNLOGGED or SET TABLESPACE twice in one statement")
    for action in actions:
        if isinstance(action, syntax.SetLogged):
            yield from placement.check_logging(work, before, action.logged)
    family, is_related = [before], before.parents or before.partition_key or work.catalog.children(before)
    if is_related:
        from lesson_engine.dialects.postgres.statements.ddl.hierarchy import recursion

        family += yield from recursion.prepare(work, before, actions, mode, only)

    def valid_keys() -> set[int]:
        return {key.oid for table in family for key in work.catalog.foreign_keys(table.oid) if key.valid}

    keys_before = valid_keys()
    retyped: set[str] = set()
    for action in actions:
        if isinstance(action, syntax.SetType):
            if retyped & {action.column, *columns_in(action.using)}:
                raise not_modelled("a change of type that reads a column which the same statement has already changed")
            retyped.add(action.column)
    retyped |= {action.column for action in actions if isinstance(action, syntax.SetExpression) and action.expression}
    added = [action.column for action in actions if isinstance(action, syntax.AddColumn)]
    unfilled = {
        (one.name,)
        for one in added
        if before.position(one.name) is None
        and not (one.default or one.generated)
        and any(isinstance(part, syntax.ForeignKey) for part in one.constraints)
    }
    while actions:
        work.backend.spend(len(actions))
        actions.sort(key=_pass)
        action = actions.pop(0)
        table = work.catalog.table(before.oid)
        actions += yield from _apply(work, table, action, mode, only)
        if is_related and recursion.reaches_descendants(table, action):
            yield from recursion.pass_down(work, table, action, only)
        if isinstance(action, syntax.SetType | syntax.SetExpression):  # They validate the keys that they make again.
            keys_before = valid_keys()
    for table in family if not isinstance(action, syntax.Rename | syntax.Attach) else ():
        yield from _validate(work, table, retyped, keys_before, unfilled)


def _validate(
    work: Work, before: Table, retyped: set[str], keys_before: set[int], unfilled: set[tuple[str]]
) -> Task[None]:
    """Checks the rows against whatever constraints are new since `before`."""
    table = work.catalog.table(before.oid)
    known = {column.name for column in before.columns if column.not_null and column.not_null_valid}
    known |= _never_null(before, table) - retyped
    required = [c.name for c in table.columns if c.not_null and c.not_null_valid and c.name not in known]
    checks = [c for c in table.checks if c.valid and (c not in before.checks or retyped & {*columns_in(c.expression)})]
    yield from constraints.validate_rows(work, table, required, checks)
    for key in work.catalog.foreign_keys(table.oid):
        all_null = key.columns in unfilled and not column_of(table, key.columns[0]).sequence
        if key.valid and key.oid not in keys_before and not all_null:
            yield from foreign_keys.validate(work, key)


def _never_null(before: Table, table: Table) -> set[str]:
    """The columns that need no scan to become NOT NULL: a valid CHECK says so, or they are new and have a constant."""
    proofs = (part for check in before.checks if check.valid for part in conjuncts(check.expression))
    tested = (part.operand for part in proofs if isinstance(part, Is) and part.test == "null" and part.negated)
    proved = {operand.name for operand in tested if isinstance(operand, ColumnRef)}
    for column in table.columns:
        default = column.default and uncast(column.default)
        if before.position(column.name) is None and _has_a_value(default):
            proved.add(column.name)
    return proved


def _has_a_value(default: Expression | None) -> bool:
    """A literal, or the clock."""
    return default.kind != "null" if isinstance(default, Constant) else default in _CLOCKS


def _apply(work: Work, table: Table, action: syntax.Alteration, mode: str, only: bool) -> Task[list[syntax.Alteration]]:
    """Gives the further actions that this one implies."""
    match action:
        case syntax.AddColumn(column):
            if (yield from alter_columns.add_column(work, table, action)):
                return [syntax.AddConstraint(constraint) for constraint in columns.constraints_of(column)]
        case syntax.DropColumn():
            yield from alter_columns.drop_column(work, table, action)
        case syntax.SetDefault():
            yield from alter_columns.set_default(work, table, action)
        case syntax.SetNotNull(name, True) if column_of(table, name).not_null:
            alter_constraints.mark_valid(work, table, column_of(table, name).not_null_name)
        case syntax.SetNotNull(name, True):
            constraints.add_not_nulls(work, table, [syntax.NotNull(name)])
        case syntax.SetNotNull(name):
            alter_columns.drop_not_null(work, table, name)
        case syntax.SetType():
            if work.backend.name:
                guard(work.catalog, table.oid, "reshape", action.column)
            yield from retyping.set_type(work, table, action)
        case syntax.SetExpression():
            yield from generation.set_expression(work, table, action)
        case syntax.SetIdentity():
            yield from alter_columns.set_identity(work, table, action)
        case syntax.AlterIdentity():
            yield from alter_columns.alter_identity(work, table, action)
        case syntax.AddConstraint(constraint):
            yield from alter_constraints.add(work, table, constraint, only)
        case syntax.DropConstraint():
            yield from alter_constraints.drop(work, table, action)
        case syntax.ValidateConstraint(name):
            alter_constraints.mark_valid(work, table, name)
        case syntax.AlterConstraint():
            yield from alter_constraints.alter(work, table, action)
        case syntax.Rename():
            yield from _rename(work, table, action)
        case syntax.Attach() | syntax.Detach() | syntax.Inherit():
            from lesson_engine.dialects.postgres.statements.ddl.hierarchy.partitions import rearrange

            yield from rearrange(work, table, action)
        case syntax.SwitchTriggers():
            from lesson_engine.dialects.postgres.routines.triggers.definitions import switch

            yield from switch(work, table, action)
        case syntax.Tune("options", _, options):
            work.put(methods.with_options(table, options))
        case syntax.SetLogged(logged):
            yield from placement.set_logged(work, table, logged)
        case syntax.SetTablespace(tablespace):
            placement.set_tablespace(work, table, tablespace)
        case syntax.Tune("cluster"):
            yield from cluster.cluster_on(work, table, action.index, mode)
        case syntax.Tune(index=str(name)):
            yield from work.open_index_of(table, name, "SHARE")
        case syntax.Tune(_, str(name)):
            column_of(table, name)
    return []


def _rename(work: Work, relation: Relation, action: syntax.Rename) -> Task[None]:
    if action.old is None:
        yield from work.claim(relation.schema, action.new)
        if isinstance(relation, Table | View):  # Its row type is renamed second.
            yield from work.claim(relation.schema, action.new, has_type=True)
        work.put(replace(relation, name=action.new))
        return
    if not isinstance(relation, Table):
        raise not_modelled("this change to an index or a sequence")
    if action.what == "column":
        return alter_columns.rename_column(work, relation, action.old, action.new)
    yield from alter_constraints.rename(work, relation, action.old, action.new)
