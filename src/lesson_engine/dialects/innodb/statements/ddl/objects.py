"""Databases and views, and dropping whatever is not a table."""

from dataclasses import replace

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import X
from lesson_engine.dialects.innodb.planning.access import Access
from lesson_engine.dialects.innodb.planning.planner import Planner
from lesson_engine.dialects.innodb.planning.views import qualified
from lesson_engine.dialects.innodb.sql import collations, syntax
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.faults import reworded
from lesson_engine.dialects.innodb.statements.ddl.tables import lock_all, require_database
from lesson_engine.dialects.innodb.statements.opening import open_tables
from lesson_engine.dialects.innodb.storage.catalog import View
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import NotModelled, SqlError
from lesson_engine.sql.syntax.expressions import Star
from lesson_engine.sql.syntax.queries import Name, Select


def _unless(run: Execution, is_excused: bool, error: MysqlError) -> None:
    """IF EXISTS and IF NOT EXISTS make a note of an error."""
    if not is_excused:
        raise error
    run.warn(error, "NOTICE")


def define_database(run: Execution, statement: syntax.DefineDatabase) -> int:
    databases, name = run.database.changed_dictionary().databases, statement.name or run.database_of(Name(""))
    options = {option.name: option.value for option in statement.options if isinstance(option, syntax.TableOption)}
    if statement.create and name in databases:
        _unless(run, statement.if_not_exists, ER.DB_CREATE_EXISTS(name))
    elif not statement.create and name not in databases:
        raise ER.BAD_DB_ERROR(name)
    else:
        implied = collations.default_of(options["charset"]) if "charset" in options else None
        databases[name] = options.get("collate") or implied or databases.get(name, collations.DEFAULT)
    return 1


def drop_database(run: Execution, name: str, if_exists: bool) -> Task[int]:
    dictionary = run.database.dictionary
    if name not in dictionary.databases:
        _unless(run, if_exists, ER.DB_DROP_EXISTS(name))
        return 0
    inside = [one for one, table in dictionary.tables.items() if table.database == name and not table.temporary]
    inside += [one for one, view in dictionary.views.items() if view.database == name]
    yield from lock_all(run, inside, X)
    for one in inside + [one for one in dictionary.unknown if dictionary.parts_of(one)[0] == name]:
        run.database.remove(one)
        run.database.dictionary.views.pop(one, None)
    dictionary = run.database.changed_dictionary()
    dictionary.programs = {key: program for key, program in dictionary.programs.items() if program.database != name}
    dictionary.databases.pop(name, None)
    run.connection.database = None if run.connection.database == name else run.connection.database
    return len(inside)


def create_view(run: Execution, statement: syntax.CreateView) -> Task[None]:
    home, bare = require_database(run, statement.name), statement.name.name
    name = run.database.changed_dictionary().claim(home, bare)
    query = statement.query and qualified(run, statement.query)
    view, reason = (
        View(home, bare, statement.columns, query, statement.materialized, statement.checked),
        statement.lacking,
    )
    if query is not None:
        try:
            yield from open_tables(run, query)
            planner = Planner(Access(run))
            try:
                width = len(planner.query(query, planner.root).columns)
            except SqlError as error:
                raise reworded(error) from None
            has_star = isinstance(query.body, Select) and any(
                isinstance(one.expression, Star) for one in query.body.outputs
            )
            view = replace(view, width=width if has_star else None)
        except NotModelled as refusal:
            reason = refusal.message
    yield from lock_all(run, [name], X)
    dictionary = run.database.changed_dictionary()
    if name in dictionary.tables or (name in dictionary.views and not statement.replace):
        raise ER.WRONG_OBJECT(f"{home}.{bare}", "VIEW") if statement.replace else ER.TABLE_EXISTS_ERROR(bare)
    dictionary.views[name] = replace(view, lacking=run.keep(Opaque("view", name, reason))) if reason else view


def drop_views(run: Execution, statement: syntax.Drop) -> Task[None]:
    yield from lock_all(run, map(run.resolve, statement.names), X)
    dictionary = run.database.changed_dictionary()
    for name in statement.names:
        whole = f"{run.database_of(name)}.{name.name}"
        if run.resolve(name) not in dictionary.views:
            is_table = run.resolve(name) in dictionary.tables
            _unless(run, statement.if_exists, ER.WRONG_OBJECT(whole, "VIEW") if is_table else ER.BAD_TABLE_ERROR(whole))
    for name in statement.names:
        dictionary.views.pop(run.resolve(name), None)


def drop_program(run: Execution, kind: str, name: Name, if_exists: bool) -> Task[None]:
    key = kind, run.database_of(name), name.name.lower()
    if program := run.database.dictionary.programs.get(key):
        yield from lock_all(run, [program.table or program.lock_name], X)
    dictionary = run.database.changed_dictionary()
    if (program := dictionary.programs.pop(key, None)) is None:
        missing = ER.SP_DOES_NOT_EXIST(kind.upper(), f"{key[1]}.{name.name}")
        _unless(run, if_exists, ER.TRG_DOES_NOT_EXIST() if kind == "trigger" else missing)
    elif program.table:
        dictionary.triggers[program.table] = tuple(one for one in dictionary.triggers[program.table] if one != program)
