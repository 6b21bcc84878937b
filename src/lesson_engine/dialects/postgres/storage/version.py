"""One version of a row, as both the heap and its indexes hold it."""

from typing import NamedTuple

from lesson_engine.sql.bound import Value


class Version(NamedTuple):
    """`root` is the tid that indexes point to: its own, unless a HOT update made it. `cmin` counts commands."""

    tid: int
    values: tuple[Value, ...]
    xmin: int
    cmin: int
    step: int
    root: int
    size: int
    table: int
    """The oid of the table that holds it, which a scan of a parent has to be told."""
