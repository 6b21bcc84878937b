"""The statements that define and maintain tables, each with the server's own locks, names and errors."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.fingerprint import sight
from lesson_engine.dialects.postgres.opaque.kept import EVERY_TABLE, guard
from lesson_engine.dialects.postgres.statements.ddl import drop, lacks, objects, sequences, vacuum
from lesson_engine.dialects.postgres.statements.ddl.indexes import concurrently
from lesson_engine.dialects.postgres.statements.ddl.tables import alter
from lesson_engine.dialects.postgres.statements.ddl.tables import create as tables
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.control import DiscardTemporary
from lesson_engine.sql.syntax.expressions import Statement


def _on_first_use(module: str, function: str) -> Callable[[Work, Any], Task[str] | str]:
    return lambda work, statement: getattr(import_module(f"{__name__}.{module}"), function)(work, statement)


_COMMANDS: dict[type, tuple[Callable[[Work, Any], Task[str] | str], str | None]] = {
    syntax.CreateTable: (tables.create_table, "CREATE TABLE"),
    syntax.CreateTableAs: (tables.create_table_as, "CREATE {0.kind}"),
    syntax.CreateView: (_on_first_use("views.plain", "create_view"), "CREATE VIEW"),
    syntax.Refresh: (_on_first_use("views.materialized", "refresh"), "REFRESH MATERIALIZED VIEW"),
    DiscardTemporary: (_on_first_use("temporary", "discard"), None),
    syntax.CreateIndex: (concurrently.create_index, "CREATE INDEX"),
    syntax.CreateStatistics: (_on_first_use("tables.statistics", "create_statistics"), "CREATE STATISTICS"),
    syntax.ChangePolicy: (_on_first_use("tables.policies", "change_policy"), "{0.verb} POLICY"),
    syntax.CreateSequence: (sequences.create_sequence, "CREATE SEQUENCE"),
    syntax.CreateEnum: (_on_first_use("types.enums", "create_enum"), "CREATE TYPE"),
    syntax.CreateComposite: (_on_first_use("types.composites", "create_composite"), "CREATE TYPE"),
    syntax.CreateDomain: (_on_first_use("types.domains", "create_domain"), "CREATE DOMAIN"),
    syntax.AlterDomain: (_on_first_use("types.domains", "alter_domain"), "ALTER DOMAIN"),
    syntax.AlterType: (_on_first_use("types.composites", "alter_type"), "ALTER TYPE"),
    syntax.CreateSchema: (objects.create_schema, "CREATE SCHEMA"),
    syntax.CreateExtension: (objects.create_extension, "CREATE EXTENSION"),
    syntax.AlterTable: (alter.alter_table, "ALTER {0.kind}"),
    syntax.AlterSequence: (sequences.alter_sequence, "ALTER SEQUENCE"),
    syntax.AddEnumLabel: (_on_first_use("types.enums", "add_label"), "ALTER TYPE"),
    syntax.RenameEnumLabel: (_on_first_use("types.enums", "rename_label"), "ALTER TYPE"),
    syntax.RenameEnum: (_on_first_use("types.enums", "rename"), "ALTER TYPE"),
    syntax.Drop: (drop.drop, "DROP {0.kind}"),
    syntax.Truncate: (drop.truncate, "TRUNCATE TABLE"),
    syntax.Comment: (objects.comment, "COMMENT"),
    syntax.Grant: (objects.grant, "{0.tag}"),
    syntax.Reindex: (concurrently.reindex, None),
    syntax.Cluster: (_on_first_use("tables.cluster", "cluster"), None),
    syntax.Vacuum: (vacuum.vacuum, None),
}
"""What runs each statement, and the name under which a read-only transaction rejects it."""


def execute(backend: Backend, statement: Statement, *, batched: bool) -> Task[str]:
    """Gives the command tag."""
    run, name = _COMMANDS[type(statement)]
    if isinstance(statement, syntax.CreateTableAs) and statement.kind == "MATERIALIZED VIEW":
        run = _on_first_use("views.materialized", "create")
    if name and backend.current.read_only:
        raise SqlError("25006", f"cannot execute {name.format(statement)} in a read-only transaction")
    backend.database.lookout.saw(sight.of_definition(statement))
    if not isinstance(statement, syntax.Vacuum):
        backend.database.lookout.saw_definition()
    work = Work(backend, batched)
    guard(work.catalog, EVERY_TABLE, "define")
    if not backend.name:
        lacks.declare_types(work, statement)
    if backend.name or isinstance(statement, syntax.Drop | syntax.Truncate):  # Not for each statement of a dump.
        work.forget_files()
    outcome = run(work, statement)
    return outcome if isinstance(outcome, str) else (yield from outcome)
