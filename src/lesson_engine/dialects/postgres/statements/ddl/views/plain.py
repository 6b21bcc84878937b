"""CREATE VIEW and ALTER VIEW."""

from collections.abc import Sequence
from dataclasses import replace

from lesson_engine.dialects.postgres.statements.ddl.expressions import value_for
from lesson_engine.dialects.postgres.statements.ddl.tables.columns import named_columns
from lesson_engine.dialects.postgres.statements.ddl.views.stored import follow_rename, reads_temporary, store
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.statements.view_targets import obstacle
from lesson_engine.dialects.postgres.storage.catalog import Column, Table, View
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax import definitions as syntax


def create_view(work: Work, statement: syntax.CreateView) -> Task[str]:
    stored, columns = yield from store(work, statement.query, "view")
    if len(statement.columns) > len(columns):
        raise SqlError("42601", "CREATE VIEW specifies more column names than columns")
    name = statement.name
    if name.schema != "pg_temp" and reads_temporary(work, stored):
        if name.schema:
            raise SqlError("42P16", "cannot create temporary relation in non-temporary schema")
        work.notice(f'view "{name.name}" will be a temporary view')
        name = replace(name, schema="pg_temp")
    schema = work.creation_schema(name)
    view = _with_options(
        work, View(0, schema, name.name, named_columns(columns, statement.columns), stored), statement.options
    )
    old = (yield from work.try_open(replace(name, schema=schema), "ACCESS EXCLUSIVE")) if statement.or_replace else None
    if old is None:
        yield from work.claim(schema, name.name, has_type=True)
        view = replace(view, oid=work.new_oid())
        yield from work.lock(view, "ACCESS EXCLUSIVE")
    elif isinstance(old, View):
        _require_same_columns(old.columns, view.columns)
        view = replace(view, oid=old.oid, columns=(*old.columns, *view.columns[len(old.columns) :]))
    else:
        raise SqlError("42809", f'"{name.name}" is not a view')
    work.put(view)
    return "CREATE VIEW"


def _with_options(work: Work, view: View, options: syntax.Options) -> View:
    for name, value in options:
        if name == "check_option" and value in ("local", "cascaded", None):
            view = replace(view, check_option="local" if value == "local" else "cascaded" if value else None)
        elif name not in ("security_barrier", "security_invoker"):
            raise not_modelled(f"the option {name} of a view")
    if view.check_option and (hint := obstacle(view.view.query, work.backend.names)):
        raise SqlError("0A000", "WITH CHECK OPTION is supported only on automatically updatable views", hint=hint)
    return view


def _require_same_columns(old: Sequence[Column], new: Sequence[Column]) -> None:
    if len(new) < len(old):
        raise SqlError("42P16", "cannot drop columns from view")
    for was, now in zip(old, new, strict=False):
        if was.name != now.name:
            hint = "Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead."
            raise SqlError("42P16", f'cannot change name of view column "{was.name}" to "{now.name}"', hint=hint)
        if was.type != now.type:
            change = f"from {was.type.declared} to {now.type.declared}"
            raise SqlError("42P16", f'cannot change data type of view column "{was.name}" {change}')


def alter_view(work: Work, view: View, actions: Sequence[syntax.Alteration]) -> None:
    for action in actions:
        names = [column.name for column in view.columns]
        match action:
            case syntax.Rename("column", str(old), new) if old in names and new not in names:
                follow_rename(work, view.oid, old, new)
                view = replace(view, columns=tuple(replace(c, name=new) if c.name == old else c for c in view.columns))
            case syntax.SetDefault(name, default) if name in names:
                column = view.columns[names.index(name)]
                default = default and value_for(work, Table(0, "", view.name, 0, ()), column, default).stored
                view = replace(
                    view, columns=tuple(replace(c, default=default) if c is column else c for c in view.columns)
                )
            case syntax.Tune("options" | "owner", _, options):
                view = _with_options(work, view, options)
            case _:
                raise not_modelled("this change to a view")
    work.put(view)
