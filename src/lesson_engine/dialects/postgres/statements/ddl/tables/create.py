"""CREATE TABLE, in the server's order: sequences, the table, checks, NOT NULL, indexes, and last the foreign keys."""

from dataclasses import replace

from lesson_engine.dialects.postgres.statements import queries
from lesson_engine.dialects.postgres.statements.constraints import checks
from lesson_engine.dialects.postgres.statements.ddl import sequences
from lesson_engine.dialects.postgres.statements.ddl.expressions import column_of, with_column
from lesson_engine.dialects.postgres.statements.ddl.indexes import methods
from lesson_engine.dialects.postgres.statements.ddl.tables import columns, constraints, foreign_keys, like
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Column, Table
from lesson_engine.executor.plan import gather
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.types import TEXT, UNKNOWN


def create_table(work: Work, statement: syntax.CreateTable) -> Task[str]:
    schema = work.creation_schema(statement.name)
    if statement.if_not_exists and work.catalog.relation(schema, statement.name.name):
        work.already_exists("42P07", f'relation "{statement.name.name}"', skip=True)
        return "CREATE TABLE"
    sources = {}
    for element in statement.elements:
        if isinstance(element, syntax.Like):
            sources[element] = yield from work.open_table(element.table, "ACCESS SHARE")
    definitions = [element for element in statement.elements if isinstance(element, syntax.ColumnDefinition)]
    copied = [column for one in statement.elements if isinstance(one, syntax.Like) for column in sources[one].columns]
    columns.check_names([definition.name for definition in definitions] + [column.name for column in copied])
    table = _empty_table(schema, statement, ())
    for element in statement.elements:
        if isinstance(element, syntax.ColumnDefinition) and not statement.bounds:
            table = replace(table, columns=(*table.columns, (yield from columns.new_column(work, table, element))))
        elif isinstance(element, syntax.Like):
            copies = yield from like.copy_columns(work, table, sources[element], element)
            table = replace(table, columns=(*table.columns, *copies))
    if statement.parents or statement.partition_by:
        from lesson_engine.dialects.postgres.statements.ddl.hierarchy import partitions

        table = yield from partitions.placed(work, table, statement)
    else:
        yield from work.claim(schema, table.name, has_type=True)
    table = yield from register(work, table)
    for definition in definitions:
        if definition.default or definition.generated:
            column = column_of(table, definition.name)
            table = with_column(table, column.name, columns.with_expressions(work, table, column, definition))
            yield from sequences.hold_for_default(work, column_of(table, column.name))
    work.put(table)
    if statement.bounds:
        yield from partitions.equip(work, work.catalog.table(table.parents[0]), table)
    typed = [
        replace(constraint, valid=constraint.enforced)
        for element in statement.elements
        if not isinstance(element, syntax.Like)
        for constraint in (
            columns.constraints_of(element) if isinstance(element, syntax.ColumnDefinition) else [element]
        )
    ]
    yield from _add_constraints(work, table, typed)
    for element, source in sources.items():
        yield from like.copy_constraints(work, table.oid, source, element)
    for key in typed:
        if isinstance(key, syntax.ForeignKey):
            yield from foreign_keys.add_foreign_key(work, work.catalog.table(table.oid), key)
    return "CREATE TABLE"


def _empty_table(schema: str, statement: syntax.CreateTable | syntax.CreateTableAs, made: tuple[Column, ...]) -> Table:
    table = Table(0, schema, statement.name.name, 0, made, on_commit=statement.on_commit)
    table = replace(table, unlogged=statement.unlogged, tablespace=statement.tablespace)
    if table.on_commit and not table.temporary:
        raise SqlError("42P16", "ON COMMIT can only be used on temporary tables")
    return methods.with_options(table, statement.options)


def register(work: Work, table: Table) -> Task[Table]:
    """The table's oid comes after those of its sequences, which only now learn their owner."""
    table = replace(table, oid=work.new_oid(), file=work.new_file())
    work.put(table)
    for column in table.columns:
        if column.sequence and work.sequence(column.sequence).owner == (0, column.name):
            work.put(replace(work.sequence(column.sequence), owner=(table.oid, column.name)))
    yield from work.lock(table, "ACCESS EXCLUSIVE")
    return table


def _add_constraints(work: Work, table: Table, typed: list[syntax.Constraint]) -> Task[None]:
    indexed = _distinct_indexes(table, typed)
    checks = [check for check in typed if isinstance(check, syntax.Check)]
    for check in checks:
        if any(other.name == check.name and other.local for other in work.catalog.table(table.oid).checks):
            raise SqlError("42710", f'check constraint "{check.name}" already exists')
        constraints.add_check(work, work.catalog.table(table.oid), check)
    required = [constraint for constraint in typed if isinstance(constraint, syntax.NotNull)]
    constraints.add_not_nulls(work, work.catalog.table(table.oid), required + columns.implied_not_nulls(typed))
    for constraint in indexed:
        yield from constraints.add_indexed(work, work.catalog.table(table.oid), constraint)


def _distinct_indexes(table: Table, typed: list[syntax.Constraint]) -> list[syntax.Key | syntax.Exclusion]:
    """The primary key comes first, and a constraint that repeats another adds at most its name."""
    keys = [key for key in typed if isinstance(key, syntax.Key)]
    primary = [key for key in keys if key.primary]
    if len(primary) > 1:
        message = f'multiple primary keys for table "{table.name}" are not allowed'
        raise SqlError("42P16", message, position=primary[1].position)
    for key in keys:
        if key.index:
            raise SqlError("0A000", "cannot use an existing index in CREATE TABLE", position=key.position)
        constraints.check_key_columns(table, key)
    distinct: dict[syntax.Constraint, syntax.Key | syntax.Exclusion] = {}
    for constraint in (*primary, *typed):
        if isinstance(constraint, syntax.Key | syntax.Exclusion):
            shape = replace(constraint, primary=False) if isinstance(constraint, syntax.Key) else constraint
            first = distinct.get(replace(shape, name=None), constraint)
            distinct[replace(shape, name=None)] = replace(first, name=first.name or constraint.name)
    return list(distinct.values())


def create_table_as(work: Work, statement: syntax.CreateTableAs) -> Task[str]:
    planned = yield from queries.plan_statement(work.backend, statement.query, to_run=statement.with_data)
    plan, run = planned.plan, queries.start(work.backend, statement.query, planned)
    schema = work.creation_schema(statement.name)
    if not (yield from work.claim(schema, statement.name.name, statement.if_not_exists, has_type=True)):
        return "CREATE TABLE AS"
    made = columns.named_columns(
        [Column(name, TEXT if kind == UNKNOWN else kind) for name, kind in plan.columns], statement.columns
    )
    for column in made:
        columns.check_name(column.name)
    table = _empty_table(schema, statement, made)
    table = yield from register(work, table)
    if not statement.with_data:
        return "CREATE TABLE AS"
    rows = yield from gather(plan.rows(run))
    work.refill(table, rows)
    yield from checks.fire(work.backend, run.after)
    return f"SELECT {len(rows)}"
