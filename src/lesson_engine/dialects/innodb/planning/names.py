"""What a statement's names stand for, where that must be known before it is planned."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql.semantics import built_in
from lesson_engine.dialects.innodb.sql.syntax import Change
from lesson_engine.sql.syntax.queries import Join, Source, TableRef

if TYPE_CHECKING:
    from lesson_engine.dialects.innodb.routines.syntax import Program

SYSTEM_DATABASES = ("information_schema", "performance_schema", "sys", "mysql")


def function_named(run: Execution, name: str, database: str | None) -> "Program | None":
    """A built-in function hides a stored one, unless the name has the database before it."""
    prefix, _, bare = name.rpartition(".")
    function = run.database.dictionary.programs.get(("function", prefix or database or "", bare))
    return function if function and (prefix or not built_in(bare)) else None


def joined(source: Source) -> Iterator[Source]:
    if isinstance(source, Join):
        yield from joined(source.left)
        yield from joined(source.right)
    else:
        yield source


def targets_of(run: Execution, statement: Change) -> list[TableRef]:
    """The tables that an UPDATE or a DELETE writes. A view, or a table that is missing, might have any column."""
    sources = [one for source in statement.sources for one in joined(source)]
    refs = [source for source in sources if isinstance(source, TableRef)]
    if len(sources) == 1 and not statement.targets:
        return refs
    computed = {table.name for table in statement.ctes}

    def is_written(ref: TableRef) -> bool:
        alias, table = ref.alias or ref.name.name, run.database.dictionary.tables.get(run.resolve(ref.name))
        return alias in statement.targets or any(
            setting.column.table == alias
            or (setting.column.table is None and (table is None or table.position(setting.column.name) is not None))
            for setting in statement.settings
        )

    return [ref for ref in refs if ref.name.name not in computed and is_written(ref)]
