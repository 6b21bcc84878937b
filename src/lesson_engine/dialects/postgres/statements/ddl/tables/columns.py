"""From the syntax of a column to the catalog's column."""

from collections.abc import Sequence
from dataclasses import replace

from lesson_engine.dialects.postgres.opaque.kept import maker_of
from lesson_engine.dialects.postgres.statements.ddl import sequences
from lesson_engine.dialects.postgres.statements.ddl.expressions import SYSTEM_COLUMNS, drawn_on, value_for
from lesson_engine.dialects.postgres.statements.ddl.lacks import putting_off
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Column, Table
from lesson_engine.sql.bound import Task
from lesson_engine.sql.closures import constant
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.definitions import ColumnDefinition, Constraint, Key, NotNull
from lesson_engine.sql.syntax.expressions import Cast, Constant, Expression, TypeName
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import INT2, INT4, INT8, Type, opaque_type

MOST_COLUMNS = 1600
_SERIALS = {"smallserial": INT2, "serial2": INT2, "serial": INT4, "serial4": INT4, "bigserial": INT8, "serial8": INT8}


def column_type(work: Work, column: str, name: TypeName) -> Type:
    type = POSTGRES.resolve_type(name, work.planner().root)
    if (type.element or type).category == "C" and not work.find_type(Name(name.name, name.schema)):
        raise not_modelled("a column whose type is a table's row type", name.position)
    if type.category == "P":
        raise SqlError("42P16", f'column "{column}" has pseudo-type {type.display}')
    return type


def check_count(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise SqlError("54011", f"tables can have at most {MOST_COLUMNS} columns")


def check_name(name: str) -> None:
    if name in SYSTEM_COLUMNS:
        raise SqlError("42701", f'column name "{name}" conflicts with a system column name')


def check_names(names: list[str]) -> None:
    check_count(len(names))
    for at, name in enumerate(names):
        if name in names[:at]:
            raise SqlError("42701", f'column "{name}" specified more than once')


def named_columns(columns: Sequence[Column], names: Sequence[str]) -> tuple[Column, ...]:
    """A query's columns as those of a new relation, with the `names` that were typed for the first of them."""
    if len(names) > len(columns):
        raise SqlError("42601", "too many column names were specified")
    named = (
        *(replace(column, name=name) for column, name in zip(columns, names, strict=False)),
        *columns[len(names) :],
    )
    check_names([column.name for column in named])
    for column in named:
        if column.type.category == "P":
            raise SqlError("42P16", f'column "{column.name}" has pseudo-type {column.type.display}')
    return named


def new_column(work: Work, table: Table, definition: ColumnDefinition) -> Task[Column]:
    """The column without its constraints. Its expressions wait for `with_expressions`, which needs every column."""
    name, serial = definition.name, _is_serial(definition)
    where = f'for column "{name}" of table "{table.name}"'
    if serial and definition.type.array:
        raise SqlError("0A000", "array of serial is not implemented", position=definition.type.position)
    type = _SERIALS[definition.type.name] if serial else column_type(work, name, definition.type)
    column = collated(work, Column(name, type), definition.collation)
    if definition.nullable and any(isinstance(found, NotNull) for found in constraints_of(definition)):
        raise SqlError("42601", f"conflicting NULL/NOT NULL declarations {where}", position=definition.position)
    if serial and definition.default:
        raise SqlError("42601", f"multiple default values specified {where}")
    if serial and (definition.identity or definition.generated):
        other = "identity" if definition.identity else "generation expression"
        raise SqlError("42601", f"both default and {other} specified {where}")
    check_name(name)
    column = replace(column, generated=definition.generated, virtual=definition.virtual)
    if serial or definition.identity:
        options = definition.identity.options if definition.identity else ()
        sequence = yield from sequences.for_column(work, table, name, column.type, options)
        column = replace(
            column, sequence=sequence, identity=definition.identity.generation if definition.identity else None
        )
    return column


def collated(work: Work, column: Column, collation: str | None) -> Column:
    """With the collation that was typed, or else that of its type."""
    if collation is None:
        return replace(column, collation=column.type.domain.collation if column.type.domain else "default")
    type = _collated_type(work, column.type, "C" if collation == "POSIX" else collation)
    return replace(
        column, type=replace(type, collation=collation) if collation == "POSIX" else type, collation=collation
    )


def _collated_type(work: Work, type: Type, collation: str) -> Type:
    """Strings that differ are unequal in any collation, unless it was created not to be deterministic."""
    with putting_off(work, "collation", collation):
        return POSTGRES.collate(constant(type, None), collation).type
    return opaque_type(f"text_{collation}") if maker_of(work.catalog, collation) else replace(type, collation=collation)


def _is_serial(definition: ColumnDefinition) -> bool:
    return definition.type.name in _SERIALS and definition.type.schema is None


def constraints_of(definition: ColumnDefinition) -> tuple[Constraint, ...]:
    implied = (NotNull(definition.name),) if _is_serial(definition) or definition.identity else ()
    return definition.constraints + implied


def implied_not_nulls(constraints: list[Constraint]) -> list[NotNull]:
    return [NotNull(name) for key in constraints if isinstance(key, Key) and key.primary for name in key.columns]


def with_expressions(work: Work, table: Table, column: Column, definition: ColumnDefinition) -> Column:
    if definition.generated:
        return replace(column, generated=value_for(work, table, column, definition.generated, generated=True).stored)
    return with_default(work, table, column, definition.default) if definition.default else column


def _is_relative_literal(node: Expression) -> bool:
    """`DEFAULT 'now'` is read once, when it is defined. Only a detour through text puts that off."""
    if isinstance(node, Cast) and node.type.name not in ("text", "varchar"):
        node = node.operand
    return isinstance(node, Constant) and node.text.strip().lower() in ("now", "today", "tomorrow", "yesterday")


def with_default(work: Work, table: Table, column: Column, default: Expression | None) -> Column:
    """A default that only calls nextval is kept as the sequence itself."""
    value = default and value_for(work, table, column, default)
    stored = value.stored if value else None
    if value and column.type.category == "D" and _is_relative_literal(value.stored):
        stored = value.literal()
    if stored and (sequence := drawn_on(work, stored)) and column.type in (INT2, INT4, INT8):
        return replace(column, default=None, sequence=sequence.oid)
    return replace(column, default=stored, sequence=None)
