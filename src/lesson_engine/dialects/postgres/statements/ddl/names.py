"""The names that the server makes up for indexes, constraints and sequences."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count

from lesson_engine.dialects.postgres.storage.catalog import Catalog, ForeignKey, Index, Table
from lesson_engine.sql.lexer import NAME_BYTES, clip_name


def made_up(table: str, columns: Iterable[str], label: str, is_taken: Callable[[str], bool]) -> str:
    """table_columns_label, with a number after it if that is taken."""
    candidates = (_fitted(table, "_".join(columns), f"{label}{number or ''}") for number in count())
    return next(name for name in candidates if not is_taken(name))


def _fitted(first: str, second: str, label: str) -> str:
    """The longer of the two parts gives way first, and the label never does."""
    room = NAME_BYTES - len(label) - (2 if second else 1)
    first_size, second_size = len(first.encode()), len(second.encode())
    second_size = min(second_size, max(room // 2, room - first_size))
    parts = clip_name(first, room - second_size), clip_name(second, second_size), label
    return "_".join(part for part in parts if part)


def numbered(names: Iterable[str]) -> list[str]:
    """expr, expr1, expr2."""
    distinct: list[str] = []
    for name in names:
        distinct.append(next(new for number in count() if (new := f"{name}{number or ''}") not in distinct))
    return distinct


def constraint_names(catalog: Catalog, table: Table) -> Iterator[str]:
    yield from (check.name for check in table.checks)
    yield from (column.not_null_name for column in table.columns if column.not_null)
    yield from (index.name for index in catalog.indexes(table.oid) if index.constraint)
    yield from (key.name for key in catalog.foreign_keys(table.oid))


def has_constraint(catalog: Catalog, schema: str, name: str) -> bool:
    """A constraint's name need only be its table's own, but one that the server makes up is new to the schema."""
    return bool(catalog.filed(("constraint", schema, name))) or any(
        isinstance(found, ForeignKey) or (isinstance(found, Index) and found.constraint)
        for found in catalog.named(schema, name)
    )
