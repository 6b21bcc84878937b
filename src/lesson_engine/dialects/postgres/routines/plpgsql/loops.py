"""What each kind of loop goes round: numbers, the elements of an array, or the rows of a query."""

from collections.abc import Generator, Sequence

from lesson_engine.dialects.postgres.routines import cursors
from lesson_engine.dialects.postgres.routines.inner import Inner
from lesson_engine.dialects.postgres.routines.plpgsql import syntax as s
from lesson_engine.dialects.postgres.routines.plpgsql.statements import Statements
from lesson_engine.model.server import Wait
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.types import BOOL, INT4, RECORD

FIRST_FETCH, LATER_FETCHES = 10, 50
"""A FOR loop reads its query in batches, so it locks rows well before its body sees them."""
Rounds = Generator[Wait | None, None, None]


def rounds_of(frame: Statements, loop: s.Loop) -> Rounds:
    """Sets the loop's variables for each round in turn, and yields None when they are ready."""
    match loop:
        case s.ForRange():
            for number in (yield from _range_of(frame, loop)):
                frame.put(loop.variable, number, INT4)
                yield None
        case s.ForEach():
            yield from _elements(frame, loop)
        case s.ForQuery():
            cursor, inner = yield from frame.open_query(
                loop.source, ahead=FIRST_FETCH if frame.activation.atomic else 1
            )
            yield from _rows_of(frame, cursor, inner, loop.targets, in_batches=frame.activation.atomic)
        case s.ForCursor():
            name = frame.values[loop.opening.cursor]
            cursor, inner = yield from frame.open(loop.opening)
            frame.put(loop.variable, None, RECORD)
            try:
                yield from _rows_of(frame, cursor, inner, (s.Target(loop.variable),), in_batches=False)
            finally:
                frame.values[loop.opening.cursor] = name
        case _:
            while not isinstance(loop, s.While) or (yield from frame.value_as(loop.condition, BOOL)):
                yield None


def _range_of(frame: Statements, loop: s.ForRange) -> Task[range]:
    numbers = []
    for what, piece in (("lower bound", loop.first), ("upper bound", loop.last), ("BY value", loop.by)):
        numbers.append((yield from frame.value_as(piece, INT4)) if piece else 1)
        if numbers[-1] is None:
            raise SqlError("22004", f"{what} of FOR loop cannot be null")
    first, last, by = numbers
    if by <= 0:
        raise SqlError("22023", "BY value of FOR loop must be greater than zero")
    return range(first, last - 1, -by) if loop.reverse else range(first, last + 1, by)


def _elements(frame: Statements, loop: s.ForEach) -> Rounds:
    array, type = yield from frame.evaluate(loop.array)
    if array is None:
        raise SqlError("22004", "FOREACH expression must not be null")
    if not type.is_array:
        raise SqlError("42804", f"FOREACH expression must yield an array, not type {type.display}")
    for element in array:
        if len(loop.targets) > 1:
            yield from frame.assign_row(loop.targets, element, type.item.fields)
        else:
            yield from frame.assign(loop.targets[0], element, type.item)
        yield None


def _rows_of(
    frame: Statements, cursor: cursors.Cursor, inner: Inner, targets: Sequence[s.Target], *, in_batches: bool
) -> Rounds:
    cursor.in_loop = True
    try:
        rows = yield from frame.activation.fetch(cursor, inner, "forward", FIRST_FETCH if in_batches else 1)
        if not rows:
            yield from frame.assign_row(targets, None, cursor.columns)
        while rows:
            for row in rows:
                yield from frame.assign_row(targets, row, cursor.columns)
                yield None
            if cursor.is_past_end:
                break
            rows = yield from frame.activation.fetch(cursor, inner, "forward", LATER_FETCHES if in_batches else 1)
    finally:
        cursor.close()
