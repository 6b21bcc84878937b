"""The way in to DDL, which commits the open transaction first and cannot be rolled back."""

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import SR
from lesson_engine.dialects.innodb.sql import syntax
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.statements import control
from lesson_engine.dialects.innodb.statements.ddl import objects, tables
from lesson_engine.dialects.innodb.statements.ddl.alter import alter
from lesson_engine.model.events import TextRow
from lesson_engine.model.server import Result
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import not_modelled


def define(run: Execution, statement: syntax.Ddl) -> Task[Result | int | None]:
    if syntax.commits(statement):
        _require_locked(run, statement)
        control.end(run, "commit")
    if run.transaction.read_only:
        raise ER.CANT_EXECUTE_IN_READ_ONLY_TRANSACTION()
    match statement:
        case syntax.CreateTable():
            return (yield from tables.create(run, statement))
        case syntax.AlterTable():
            return (yield from alter(run, statement))
        case syntax.RenameTables(pairs):
            return (yield from tables.rename(run, pairs))
        case syntax.Maintain("truncate", (name,)):
            return (yield from tables.truncate(run, name))
        case syntax.Maintain():
            return (yield from _maintain(run, statement))
        case syntax.DefineDatabase():
            return objects.define_database(run, statement)
        case syntax.CreateView():
            yield from objects.create_view(run, statement)
        case syntax.CreateProgram(text):
            from lesson_engine.dialects.innodb.routines.definitions import create

            yield from create(run, text)
        case syntax.Drop("table"):
            return (yield from tables.drop(run, statement))
        case syntax.Drop("view"):
            yield from objects.drop_views(run, statement)
        case syntax.Drop("database", (name, *_), if_exists):
            return (yield from objects.drop_database(run, name.name, if_exists))
        case syntax.Drop(kind, (name, *_), if_exists):
            yield from objects.drop_program(run, kind, name, if_exists or (kind == "event" and run.in_setup))
        case syntax.Administer(what):
            if not run.in_setup:
                raise not_modelled(f"MySQL's {what} statement, except in set-up", statement.position)
            return Result(rowcount=0, skipped=True)
    return None


def _require_locked(run: Execution, statement: syntax.Ddl) -> None:
    """Under LOCK TABLES, as in a dump, a table that is locked to write can be altered or emptied."""
    locked = {name: writable for name, _, writable in run.connection.locked_tables}
    if not locked or run.in_setup:
        return
    match statement:
        case syntax.AlterTable(name, _, None) | syntax.Maintain("truncate", (name,)):
            if run.resolve(name) not in locked:
                raise ER.TABLE_NOT_LOCKED(name.name)
            if not locked[run.resolve(name)]:
                raise ER.TABLE_NOT_LOCKED_FOR_WRITE(name.name)
        case _:
            raise not_modelled("this kind of DDL under LOCK TABLES")


def _maintain(run: Execution, statement: syntax.Maintain) -> Task[Result]:
    """ANALYZE TABLE gives the optimizer statistics. A real one can also hold up new statements."""
    rows: list[TextRow] = []
    for name in statement.tables:
        whole = f"{run.database_of(name)}.{name.name}"
        yield from tables.lock_all(run, [run.resolve(name)], SR)
        if run.resolve(name) not in run.database.dictionary.tables:
            raise not_modelled(f"{statement.command.upper()} of anything but a table")
        if statement.command == "optimize":
            yield from alter(run, syntax.AlterTable(name, (syntax.TableOption("force", ""),)))
            rows.append(
                (whole, "optimize", "note", "Table does not support optimize, doing recreate + analyze instead")
            )
        run.database.tables[run.resolve(name)].analysed = True
        rows.append((whole, statement.command, "status", "OK"))
    return Result(columns=("Table", "Op", "Msg_type", "Msg_text"), types=("text",) * 4, rows=tuple(rows))
