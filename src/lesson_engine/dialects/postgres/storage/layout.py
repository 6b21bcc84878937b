"""How many bytes a row takes on a page."""

from collections.abc import Sequence

from lesson_engine.dialects.postgres.storage.catalog import Column, Table
from lesson_engine.sql.bound import Value

HEADER = 23
TOASTED_ABOVE = 2000
TOAST_POINTER = 18
WIDTH_AND_ALIGNMENT = {
    "bool": (1, 1),
    "int2": (2, 2),
    "uuid": (16, 1),
    "interval": (16, 8),
    **dict.fromkeys(["int4", "float4", "date", "oid", "xid"], (4, 4)),
    **dict.fromkeys(["int8", "float8", "timestamp", "timestamptz", "time"], (8, 8)),
}


def as_stored(columns: Sequence[Column], values: Sequence[Value]) -> tuple[Value, ...]:
    """On the page, a virtual generated column is a null."""
    return tuple([None if column.virtual else value for column, value in zip(columns, values, strict=True)])


def row_size(columns: Sequence[Column], values: Sequence[Value]) -> int:
    """Exact for fixed-width types and short text. Other values count as the length of their Python form."""
    values = as_stored(columns, values)
    size = _aligned(HEADER + ((len(values) + 7) // 8 if None in values else 0), 8)
    for column, value in zip(columns, values, strict=True):
        if value is None:
            continue
        if fixed := (4, 4) if column.type.labels else WIDTH_AND_ALIGNMENT.get(column.type.name):
            size = _aligned(size, fixed[1]) + fixed[0]
        else:
            length = len(str(value).encode(errors="replace"))
            size += TOAST_POINTER if length > TOASTED_ABOVE else length + (1 if length < 127 else 4)
    return _aligned(min(size, TOASTED_ABOVE), 8)


def _aligned(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def has_toast_table(table: Table) -> bool:
    """A table whose rows could be long has a second one for the overflow, and that one has an index."""
    types = [column.type for column in table.columns if not (column.type.labels or column.virtual)]
    variable = (type for type in types if type.name not in WIDTH_AND_ALIGNMENT)
    longest = sum(4 * type.modifiers[0] if type.modifiers else TOASTED_ABOVE for type in variable)
    return table.had_long_rows or longest >= TOASTED_ABOVE
