"""What a table has from its parents: their columns, defaults, checks and NOT NULL constraints."""

from collections.abc import Sequence
from dataclasses import replace

from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE
from lesson_engine.dialects.postgres.locks.tables import lock_descendants
from lesson_engine.dialects.postgres.planning.implication import uncast
from lesson_engine.dialects.postgres.statements.ddl.expressions import with_column
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Check, Column, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.definitions import CreateTable, Inherit


def open_parents(work: Work, statement: CreateTable, schema: str) -> Task[list[Table]]:
    """A new partition shuts out all use of its parent. ATTACH does not, which is the reason to prefer it."""
    if statement.partition_by and statement.parents and not statement.bounds:
        raise SqlError("42P17", "cannot create partitioned table as inheritance child")
    parents: list[Table] = []
    for name in statement.parents:
        parent = yield from work.open(name, "ACCESS EXCLUSIVE" if statement.bounds else "SHARE UPDATE EXCLUSIVE")
        if not isinstance(parent, Table) or parent.view:
            raise SqlError("42809", f'inherited relation "{name.name}" is not a table or foreign table')
        if parent in parents:
            raise SqlError("42P07", f'relation "{parent.name}" would be inherited from more than once')
        if statement.bounds and not parent.partition_key:
            raise SqlError("42P17", f'"{parent.name}" is not partitioned')
        if not statement.bounds and (parent.partition_key or parent.bounds):
            raise SqlError(
                "42809",
                f'cannot inherit from {"partitioned table" if parent.partition_key else "partition"} "{parent.name}"',
            )
        require_same_life(parent, schema == work.backend.temporary)
        parents.append(parent)
    return parents


def require_same_life(parent: Table, temporary: bool) -> None:
    if parent.temporary != temporary and (parent.temporary or parent.partition_key):
        raise not_modelled("this mix of temporary and permanent tables, which PostgreSQL rejects too")


def inherited_column(parent: Table, column: Column) -> Column:
    if column.identity and not parent.partition_key:
        column = replace(column, identity=None, sequence=None)
    return replace(column, local=False)


def with_parents(work: Work, table: Table, parents: Sequence[Table]) -> Table:
    """The new table with its parents' columns first. One of the same name, its own or another parent's, is merged."""
    merged: dict[str, Column] = {}
    checks: dict[str, Check] = {}
    for parent in parents:
        for column in parent.columns:
            if earlier := merged.get(column.name):
                work.notice(f'merging multiple inherited definitions of column "{column.name}"')
                _require_type(earlier, column, "inherited column")
            merged[column.name] = _merged(earlier, column) if earlier else inherited_column(parent, column)
        checks |= {
            one.name: replace(one, local=False, valid=one.enforced) for one in parent.checks if not one.no_inherit
        }
    for at, column in enumerate(table.columns):
        if inherited := merged.get(column.name):
            if list(merged).index(column.name) == at:
                work.notice(f'merging column "{column.name}" with inherited definition')
            else:
                detail = "User-specified column moved to the position of the inherited column."
                work.notice(f'moving and merging column "{column.name}" with inherited definition', detail=detail)
            _require_type(inherited, column, "column")
        merged[column.name] = _merged(column, inherited) if inherited else column
    columns = tuple(replace(column, not_null_valid=True) for column in merged.values())
    return replace(table, columns=columns, checks=tuple(checks.values()), parents=tuple(one.oid for one in parents))


def _require_type(first: Column, second: Column, what: str) -> None:
    if first.type != second.type:
        detail = f"{first.type.declared} versus {second.type.declared}"
        raise SqlError("42804", f'{what} "{first.name}" has a type conflict', detail=detail)


def _require_same_generation(first: Column, second: Column) -> None:
    if first.generated and second.generated and first.virtual != second.virtual:
        raise not_modelled("a column that is stored in one table and virtual in its kin, which PostgreSQL rejects too")


def _merged(column: Column, other: Column) -> Column:
    if other.not_null and not column.not_null:
        column = replace(column, not_null=True, not_null_name=other.not_null_name)
    if not (column.default or column.sequence or column.generated or other.identity):
        column = replace(column, default=other.default, sequence=other.sequence, generated=other.generated)
        column = replace(column, virtual=other.virtual)
    _require_same_generation(column, other)
    return column


def link(parent: Table, child: Table) -> Table:
    """An existing table must already have all that it would inherit."""
    for column in parent.columns:
        if (at := child.position(column.name)) is None:
            raise SqlError("42804", f'child table is missing column "{column.name}"')
        own = child.columns[at]
        if own.type != column.type:
            raise SqlError("42804", f'child table "{child.name}" has different type for column "{column.name}"')
        if column.not_null and not own.not_null:
            raise SqlError("42804", f'column "{column.name}" in child table "{child.name}" must be marked NOT NULL')
        if bool(column.generated) != bool(own.generated):
            must = "must be" if column.generated else "must not be"
            raise SqlError("42804", f'column "{column.name}" in child table {must} a generated column')
        _require_same_generation(column, own)
        if parent.partition_key:
            child = with_column(
                child,
                own.name,
                replace(
                    own,
                    local=False,
                    identity=column.identity,
                    sequence=column.sequence if column.identity else own.sequence,
                ),
            )
    inherited = {check.name: check for check in parent.checks if not check.no_inherit}
    own_checks = {check.name: check for check in child.checks}
    for name, check in inherited.items():
        if name not in own_checks:
            raise SqlError("42804", f'child table is missing constraint "{name}"')
        if uncast(own_checks[name].expression) != uncast(check.expression):
            raise SqlError(
                "42804", f'child table "{child.name}" has different definition for check constraint "{name}"'
            )
        if parent.partition_key:
            own_checks[name] = replace(own_checks[name], local=False)
    return replace(child, parents=(*child.parents, parent.oid), checks=tuple(own_checks.values()))


def unlinked(work: Work, parent: Table, child: Table) -> Table:
    """What it no longer has from any parent becomes its own."""
    parents = tuple(oid for oid in child.parents if oid != parent.oid)
    left = [work.catalog.table(oid) for oid in parents]
    columns = tuple(
        replace(one, local=one.local or all(p.position(one.name) is None for p in left)) for one in child.columns
    )
    if parent.partition_key:
        columns = tuple(replace(one, identity=None, sequence=None) if one.identity else one for one in columns)
    inherited = {check.name for one in left for check in one.checks}
    checks = tuple(replace(check, local=check.local or check.name not in inherited) for check in child.checks)
    return replace(child, parents=parents, columns=columns, checks=checks, bounds=None, detached_by=0)


def change_parent(work: Work, child: Table, action: Inherit) -> Task[None]:
    if child.bounds or child.partition_key:
        raise SqlError(
            "42809", f"cannot change inheritance of {'a partition' if child.bounds else 'partitioned table'}"
        )
    parent = yield from work.open_table(action.parent, "SHARE UPDATE EXCLUSIVE" if action.inherits else "ACCESS SHARE")
    if not action.inherits:
        if parent.oid not in child.parents:
            raise SqlError("42P01", f'relation "{parent.name}" is not a parent of relation "{child.name}"')
        work.put(unlinked(work, parent, child))
        return
    if parent.partition_key or parent.bounds:
        what = f'partitioned table "{parent.name}"' if parent.partition_key else "a partition"
        raise SqlError("42809", f"cannot inherit from {what}")
    require_same_life(parent, child.temporary)
    forbid_circle(parent, [child, *(yield from lock_descendants(work.backend, child, ACCESS_SHARE))])
    if parent.oid in child.parents:
        raise SqlError("42P07", f'relation "{parent.name}" would be inherited from more than once')
    work.put(link(parent, child))


def forbid_circle(parent: Table, family: Sequence[Table]) -> None:
    if any(one.oid == parent.oid for one in family):
        detail = f'"{parent.name}" is already a child of "{family[0].name}".'
        raise SqlError("42P07", "circular inheritance not allowed", detail=detail)
