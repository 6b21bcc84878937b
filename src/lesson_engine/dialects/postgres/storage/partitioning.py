"""How a partitioned table divides its rows, as the catalog keeps it."""

from typing import Literal

from lesson_engine.records import record
from lesson_engine.sql.bound import Value
from lesson_engine.sql.syntax.expressions import Expression
from lesson_engine.sql.types import Type

Edge = tuple[tuple[int, Value], ...]
"""One end of a range. Each column is (0, a value), or MINVALUE or MAXVALUE, which sort around those."""
MINVALUE, MAXVALUE = (-1, None), (1, None)


@record
class PartitionKey:
    strategy: str
    keys: tuple[Expression, ...]
    types: tuple[Type, ...]


@record
class Bounds:
    """The rows that one partition takes. A range includes its lower edge, and not its upper."""

    strategy: Literal["list", "range", "hash", "default"]
    values: tuple[Value, ...] = ()
    lower: Edge = ()
    upper: Edge = ()
    modulus: int = 0
    remainder: int = 0
