"""CREATE TRIGGER, PROCEDURE and FUNCTION, and what the server checks before it stores one."""

from dataclasses import replace

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import SNW, X
from lesson_engine.dialects.innodb.locks.waits import lock_table_name
from lesson_engine.dialects.innodb.routines.parser import ProgramParser
from lesson_engine.dialects.innodb.routines.syntax import Header, Piece, Program
from lesson_engine.dialects.innodb.sql import syntax
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import NotModelled
from lesson_engine.sql.syntax import control
from lesson_engine.sql.syntax.expressions import Node
from lesson_engine.sql.syntax.queries import Name, Query

_NO_EVENTS = "The model has no event scheduler, so the event never runs."
_ABSENT_ROWS = {"insert": "OLD", "delete": "NEW"}


def create(run: Execution, text: str) -> Task[None]:
    parser = ProgramParser(
        text, run.modes, run.schema or "", run.database.dictionary.databases.get(run.schema or "", "")
    )
    if (header := parser.header()) is None:
        run.keep(Opaque("event", parser.program.name, _NO_EVENTS))
        return
    if (database := run.database_of(header.name)) not in run.database.dictionary.databases:
        raise ER.BAD_DB_ERROR(database)
    program = parser.attempt(parser.whole_program)
    if isinstance(program, NotModelled):
        parser.lacking.insert(0, program.message)
        program = replace(parser.program, types=tuple(parser.types), body=Piece(syntax.Lacking(program.message), 1, ""))
    program = replace(program, database=database)
    for warning in parser.warnings:
        run.warn(warning)
    for node in program.statements if program.kind != "procedure" else ():
        reject_in_a_part(program, node)
    if program.kind == "function" and not (parser.has_return or parser.lacking):
        raise ER.SP_NORETURN(f"{database}.{program.name}")
    if parser.lacking:
        run.keep(Opaque(program.kind, program.name, parser.lacking[0]))
    if header.table is not None:
        yield from _create_trigger(run, program, header, header.table, parser.fields)
        return
    yield from lock_table_name(run, program.lock_name, X)
    if program.key in run.database.dictionary.programs:
        if not header.if_not_exists:
            raise ER.SP_ALREADY_EXISTS(program.kind.upper(), program.name)
        run.warn(ER.SP_ALREADY_EXISTS(program.kind.upper(), program.name), "NOTICE")
        return
    if program.kind == "function" and not header.is_safe_to_log and not run.in_setup:
        raise ER.BINLOG_UNSAFE_ROUTINE()
    run.database.changed_dictionary().programs[program.key] = program


def reject_in_a_part(program: Program, node: Node) -> None:
    """A trigger or a function is only a part of some statement, and so cannot end it or answer for it."""
    if isinstance(node, Query | syntax.Show):
        raise ER.SP_NO_RETSET(program.kind)
    if isinstance(node, control.Begin | control.Commit | control.Rollback) or syntax.commits(node):
        raise ER.COMMIT_NOT_ALLOWED_IN_SF_OR_TRG()
    if isinstance(node, syntax.Prepare | control.Execute | control.Deallocate):
        raise ER.STMT_NOT_ALLOWED_IN_SF_OR_TRG("Dynamic SQL")


def _create_trigger(
    run: Execution, trigger: Program, header: Header, on: Name, fields: list[syntax.TriggerField]
) -> Task[None]:
    for field in (field for field in fields if field.row == _ABSENT_ROWS.get(trigger.event)):
        raise ER.TRG_NO_SUCH_ROW_IN_TRG(field.row, trigger.event.upper())
    for field in trigger.assigned:
        if field.row == "OLD" or trigger.timing == "after":
            raise ER.TRG_CANT_CHANGE_ROW(field.row, "" if field.row == "OLD" else "after ")
    on = Name(on.name, on.schema or trigger.database)
    for mode in (SNW, X):  # Reads go on while it waits for writers.
        yield from lock_table_name(run, run.resolve(on), mode)
    table, dictionary = run.definition(on), run.database.changed_dictionary()
    if (existing := dictionary.programs.get(trigger.key)) is not None:
        if not header.if_not_exists or existing.table != table.name:
            raise ER.TRG_ALREADY_EXISTS()
        run.warn(ER.WARN_TRG_ALREADY_EXISTS(trigger.name, table.database, table.bare), "NOTICE")
        return
    for field in (field for field in fields if table.position(field.name) is None):
        raise ER.BAD_FIELD_ERROR(field.name, field.row)
    triggers = list(dictionary.triggers.get(table.name, ()))
    place = len(triggers)
    if header.neighbour is not None:
        alike = [(one.name.lower(), one.timing, one.event) for one in triggers]
        if (wanted := (header.neighbour, trigger.timing, trigger.event)) not in alike:
            raise ER.REFERENCED_TRG_DOES_NOT_EXIST(header.neighbour)
        place = alike.index(wanted) + (not header.precedes)
    dictionary.programs[trigger.key] = trigger = replace(trigger, table=table.name)
    dictionary.triggers[table.name] = (*triggers[:place], trigger, *triggers[place:])
