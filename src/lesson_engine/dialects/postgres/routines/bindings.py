"""What one inner statement can name beyond the catalog: its routine's variables, and a trigger's transition tables."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from lesson_engine.dialects.postgres.routines.declared import is_row
from lesson_engine.dialects.postgres.routines.embedded import Embedded, parts_of
from lesson_engine.executor.plan import Columns, CommonTablePlan, Precedence, Row, Run
from lesson_engine.executor.scope import Scope
from lesson_engine.sql.bound import Value
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression, FieldOf, Parameter
from lesson_engine.sql.types import Type


class TransitionTable(NamedTuple):
    columns: Columns
    rows: Sequence[Row]


class Bindings:
    """The values are those that the variables had when the statement began. EXECUTE's text has no `piece`."""

    def __init__(
        self,
        piece: Embedded | None,
        types: Sequence[Type],
        values: Sequence[Value],
        tables: Mapping[str, TransitionTable],
    ) -> None:
        self.piece, self.tables = piece, tables
        self.types, self.parameters = tuple(types), (*values, tables)
        self.is_reused = piece is not None and bool(piece.used)
        self.hidden = frozenset(tables)
        self.precedence: Precedence = piece.namespace.precedence if piece else "column"
        read = tuple([types[number] for number in piece.used]) if piece else self.types
        self.key: Hashable = piece, read, *((name, table.columns) for name, table in tables.items())

    def surround(self, root: Scope) -> None:
        root.variables = self
        for name, table in self.tables.items():
            root.common_tables[name] = CommonTablePlan(table.columns, partial(_rows_of, name), frozenset())

    def meaning(self, ref: ColumnRef, *, is_column: bool) -> Expression | None:
        parts = parts_of(ref)
        for number, fields in self.piece.namespace.candidates(parts) if self.piece else ():
            variable, type = Parameter(number + 1, position=ref.position), self.types[number]
            if not fields:
                return variable
            if not is_row(type) or len(fields) > 1:
                continue
            if not type.fields:
                raise not_assigned(parts[-2])
            if fields[0] in dict(type.fields):
                return FieldOf(variable, fields[0], position=ref.position)
            if not is_column:
                raise no_such_field(parts[-2], fields[0])
        return None


def _rows_of(name: str, run: Run) -> Iterator[Row]:
    rows: Sequence[Row] = run.parameters[-1][name].rows
    run.context.spend(len(rows))
    return iter(rows)


def not_assigned(record: str) -> SqlError:
    detail = "The tuple structure of a not-yet-assigned record is indeterminate."
    return SqlError("55000", f'record "{record}" is not assigned yet', detail=detail)


def no_such_field(record: str, field: str) -> SqlError:
    return SqlError("42703", f'record "{record}" has no field "{field}"')
