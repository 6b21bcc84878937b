"""`SET tags[2] = …`: assignment to one element of an array column."""

from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage.catalog import Column
from lesson_engine.records import record
from lesson_engine.sql.bound import Bound, Task, Value, evaluate_all
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.types import INT4
from lesson_engine.sql.values.sizes import check_size


@record
class Element:
    """`at` is the column's position in the row."""

    at: int
    index: Bound
    value: Bound

    def put(self, array: Value, run: Execution) -> Task[Value]:
        """The array with this element set. Nulls fill the way to one past its end."""
        index, value = yield from evaluate_all((self.index, self.value), run)
        if index is None:
            raise SqlError("22004", "array subscript in assignment must not be null")
        if index < 1 or (index > 1 and not array):
            raise not_modelled("arrays that do not start at 1")
        check_size(index)
        items = list(array or ())
        run.backend.spend(max(index, len(items)) // 16)
        items += [None] * (index - len(items))
        items[index - 1] = value
        return tuple(items)


def element_of(column: Column, at: int, index: Bound, value: Bound | None) -> Element:
    """No `value` stands for DEFAULT."""
    if value is None:
        raise SqlError("0A000", "cannot set an array element to DEFAULT")
    if not column.type.is_array or column.type.domain:
        raise not_modelled(f"assignment to a subscript of {column.type.display}")
    if (whole_number := POSTGRES.coerce(index, INT4, "assignment")) is None:
        raise SqlError("42804", "array subscript must have type integer")
    if (item := POSTGRES.coerce(value, column.type.item, "assignment")) is None:
        message = (
            f'subscripted assignment to "{column.name}" requires type {column.type.item.display} '
            f"but expression is of type {value.type.display}"
        )
        raise SqlError("42804", message, hint="You will need to rewrite or cast the expression.")
    return Element(at, whole_number, item)
