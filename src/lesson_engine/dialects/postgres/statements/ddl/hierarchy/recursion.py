"""ALTER TABLE in a hierarchy. A change to what a table hands down goes to all its descendants, and none of them may
make that change for itself."""

from collections.abc import Sequence
from dataclasses import replace

from lesson_engine.dialects.postgres.locks.modes import LockMode
from lesson_engine.dialects.postgres.locks.tables import attached_children, lock_descendants
from lesson_engine.dialects.postgres.statements.ddl.expressions import column_of, columns_in, with_column
from lesson_engine.dialects.postgres.statements.ddl.hierarchy.inheritance import inherited_column
from lesson_engine.dialects.postgres.statements.ddl.tables import alter_columns, retyping
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Check, Column, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax import definitions as syntax

_NO_ONLY = "Do not specify the ONLY keyword."


def prepare(work: Work, table: Table, actions: Sequence[syntax.Alteration], mode: str, only: bool) -> Task[list[Table]]:
    """Locks the descendants that the actions will change."""
    if table.detached_by and not isinstance(actions[0], syntax.Rename):
        hint = "Use ALTER TABLE ... DETACH PARTITION ... FINALIZE to complete the pending detach operation."
        raise SqlError("55000", f'cannot alter partition "{table.name}" with an incomplete detach', hint=hint)
    reached = []
    if any(reaches_descendants(table, action) and (not only or _asks_children(action)) for action in actions):
        reached = yield from lock_descendants(work.backend, table, LockMode.named(mode))
    for one in () if all(isinstance(action, syntax.SwitchTriggers) for action in actions) else reached:
        work.forbid_pending_checks(one, "ALTER TABLE")
    for action in actions:
        _forbid_alone(work, table, action, only)
    for action in actions:
        if isinstance(action, syntax.DropColumn) and table.position(action.column) is not None:
            yield from _drop_below(work, table, action, only)
    return reached


def _asks_children(action: syntax.Alteration) -> bool:
    """These lock the children even after ONLY."""
    adds_check = isinstance(action, syntax.AddConstraint) and isinstance(action.constraint, syntax.Check)
    return adds_check or isinstance(action, syntax.AddColumn | syntax.DropColumn)


def _drop_below(work: Work, parent: Table, action: syntax.DropColumn, only: bool) -> Task[None]:
    """A column goes from the children first, unless one has it in its own right or from another parent."""
    for child in attached_children(work.backend, parent):
        column = column_of(child, action.column)
        others = [work.catalog.table(oid) for oid in child.parents if oid != parent.oid]
        if only:
            work.put(with_column(child, column.name, replace(column, local=True)))
        elif not column.local and all(other.position(column.name) is None for other in others):
            yield from _drop_below(work, child, action, only)
            yield from alter_columns.drop_column(work, child, action)


def reaches_descendants(table: Table, action: syntax.Alteration) -> bool:
    match action:
        case syntax.Tune(what):
            return what in ("statistics", "storage")
        case syntax.Rename("column") | syntax.AddConstraint():
            return True
        case syntax.Rename(_, name) | syntax.DropConstraint(name) | syntax.ValidateConstraint(name):
            inherited = [one.name for one in table.checks if not one.no_inherit]
            inherited += [column.not_null_name for column in table.columns]
            return name in inherited or (table.partition_key is not None and not isinstance(action, syntax.Rename))
        case syntax.SetIdentity() | syntax.AlterIdentity() | syntax.AlterConstraint() | syntax.SwitchTriggers():
            return table.partition_key is not None
    return isinstance(
        action, syntax.AddColumn | syntax.DropColumn | syntax.SetDefault | syntax.SetNotNull | syntax.SetType
    )


def _forbid_alone(work: Work, table: Table, action: syntax.Alteration, only: bool) -> None:
    parents = [work.catalog.table(oid) for oid in table.parents]
    inherited = {column.name for parent in parents for column in parent.columns}
    required = {column.name for parent in parents for column in parent.columns if column.not_null}
    key = columns_in(*table.partition_key.keys) if table.partition_key else []
    leaves_children = only and bool(work.catalog.children(table))
    match action:
        case syntax.AddColumn() if table.bounds:
            raise SqlError("42809", "cannot add column to a partition")
        case syntax.AddColumn(column) if leaves_children and table.position(column.name) is None:
            raise SqlError("42P16", "column must be added to child tables too")
        case syntax.DropColumn(name) | syntax.SetType(name) if name in inherited or name in key:
            verb = "drop" if isinstance(action, syntax.DropColumn) else "alter"
            if name in inherited:
                raise SqlError("42P16", f'cannot {verb} inherited column "{name}"')
            reason = f'because it is part of the partition key of relation "{table.name}"'
            raise SqlError("42P16", f'cannot {verb} column "{name}" {reason}')
        case syntax.DropColumn() if leaves_children and key:
            raise SqlError(
                "42P16", "cannot drop column from only the partitioned table when partitions exist", hint=_NO_ONLY
            )
        case syntax.SetType(name) if leaves_children:
            raise SqlError("42P16", f'type of inherited column "{name}" must be changed in child tables too')
        case syntax.Rename("column", name) if leaves_children:
            raise SqlError("42P16", f'inherited column "{name}" must be renamed in child tables too')
        case syntax.Rename("column", name) if name in inherited:
            raise SqlError("42P16", f'cannot rename inherited column "{name}"')
        case syntax.AddConstraint(syntax.Check(no_inherit=False)) if leaves_children:
            raise SqlError("42P16", "constraint must be added to child tables too")
        case syntax.AddConstraint(syntax.ForeignKey(table=parent)) if only and key:
            subject = f'foreign key on partitioned table "{table.name}" referencing relation "{parent.name}"'
            raise SqlError("42809", f"cannot use ONLY for {subject}")
        case syntax.SetNotNull(name, True) if leaves_children and not column_of(table, name).not_null:
            raise not_modelled("SET NOT NULL on ONLY a table that has children")
        case syntax.SetNotNull(name, False) if name in required:
            if table.bounds:
                raise SqlError("42P16", f'column "{name}" is marked NOT NULL in parent table')
            raise _inherited(table, column_of(table, name).not_null_name)
        case syntax.DropConstraint(name):
            names = [check.name for parent in parents for check in parent.checks if not check.no_inherit]
            names += [column_of(table, column).not_null_name for column in required]
            if name in names:
                raise _inherited(table, name)


def _inherited(table: Table, constraint: str) -> SqlError:
    return SqlError("42P16", f'cannot drop inherited constraint "{constraint}" of relation "{table.name}"')


def pass_down(work: Work, before: Table, action: syntax.Alteration, only: bool) -> Task[None]:
    """`before` is the table as it was before the action. With `only`, its children keep what it lost, as their own."""
    parent = work.catalog.table(before.oid)
    for child in attached_children(work.backend, parent):
        child = work.catalog.table(child.oid)
        yield from _follow_columns(work, before, parent, child, action)
        now = unchanged = work.catalog.table(child.oid)
        now = replace(now, checks=_followed_checks(work, before, parent, now, only))
        for old in before.columns if not only else ():
            if parent.position(old.name) is not None and now.position(old.name) is not None:
                column = _followed_column(parent, old, column_of(parent, old.name), column_of(now, old.name))
                now = with_column(now, old.name, column)
        if (now.columns, now.checks) != (unchanged.columns, unchanged.checks):
            work.put(now)
        yield from pass_down(work, child, action, only)


def _follow_columns(work: Work, before: Table, parent: Table, child: Table, action: syntax.Alteration) -> Task[None]:
    others = [work.catalog.table(oid) for oid in child.parents if oid != parent.oid]
    match action:
        case syntax.AddColumn(syntax.ColumnDefinition(name)) if len(parent.columns) > len(before.columns):
            if child.position(name) is None:
                yield from alter_columns.append_column(work, child, inherited_column(parent, column_of(parent, name)))
            elif column_of(child, name).type != column_of(parent, name).type:
                raise SqlError("42804", f'child table "{child.name}" has different type for column "{name}"')
            else:
                work.notice(f'merging definition of column "{name}" for child "{child.name}"')
        case syntax.SetType(name) | syntax.Rename("column", str(name)) if any(
            other.position(name) is not None for other in others
        ):
            raise not_modelled("this change to a column that a table inherits from several parents")
        case syntax.SetType():
            yield from retyping.set_type(work, child, action)
        case syntax.Rename("column", str(old), new):
            alter_columns.rename_column(work, child, old, new)


def _followed_column(parent: Table, old: Column, new: Column, own: Column) -> Column:
    changed = (old.not_null_name, old.not_null_valid) != (new.not_null_name, new.not_null_valid)
    if changed and own.not_null_name in ("", old.not_null_name):
        own = replace(own, not_null=new.not_null, not_null_name=new.not_null_name, not_null_valid=new.not_null_valid)
    is_inherited = parent.partition_key or not (old.identity or new.identity)
    if is_inherited and (old.default, old.sequence, old.identity) != (new.default, new.sequence, new.identity):
        own = replace(own, default=new.default, sequence=new.sequence, identity=new.identity)
    return own


def _followed_checks(work: Work, before: Table, parent: Table, child: Table, only: bool) -> tuple[Check, ...]:
    was, now = ({one.name: one for one in table.checks if not one.no_inherit} for table in (before, parent))
    others = (work.catalog.table(oid) for oid in child.parents if oid != parent.oid)
    elsewhere = {check.name for other in others for check in other.checks}
    own = {check.name: check for check in child.checks}
    for name in (was.keys() & own.keys()) - now.keys() - elsewhere:
        if only or own[name].local:
            own[name] = replace(own[name], local=True)
        else:
            del own[name]
    for name, check in now.items():
        if name not in own:
            own[name] = replace(check, local=False)
        elif name not in was:
            work.notice(f'merging constraint "{name}" with inherited definition')
        elif check.valid:
            own[name] = replace(own[name], valid=True)
    return tuple(own.values())
