"""SELECT, and the other statements that only compute a query."""

from collections.abc import Sequence

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.modes import Strength
from lesson_engine.dialects.innodb.planning.access import Access
from lesson_engine.dialects.innodb.planning.planner import Planner
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import SelectInto, typed
from lesson_engine.dialects.innodb.sql.values import integer_type, to_text
from lesson_engine.dialects.innodb.statements.opening import open_tables
from lesson_engine.dialects.innodb.system.variables import assign
from lesson_engine.executor.plan import Columns, Row, Run, gather
from lesson_engine.model.server import Result
from lesson_engine.sql.bound import Task, Value
from lesson_engine.sql.syntax.expressions import Expression
from lesson_engine.sql.syntax.queries import Output, Query, Select
from lesson_engine.sql.types import Type


def fetch(
    run: Execution, query: Query, unasked: Strength | None = None, most: int | None = None
) -> Task[tuple[Columns, list[Row]]]:
    """At SERIALIZABLE, a plain SELECT inside a transaction is a SELECT … FOR SHARE."""
    yield from open_tables(run, query)
    transaction = run.connection.transaction
    serializable = transaction is not None and transaction.isolation == "serializable"
    if unasked or serializable:
        run.read_unasked("S" if unasked or run.connection.in_block else None)
    planner = Planner(Access(run), query)
    plan = planner.query(query, planner.root)
    rows = yield from gather(plan.rows(Run(run, planner.slots)), most)
    if run.tables_used or run.activation or run.connection.killed:
        run.check_for_interruption()  # On its own, a SLEEP that is interrupted only returns 1.
    return plan.columns, rows


def compute(run: Execution, nodes: Sequence[Expression]) -> Task[list[tuple[Type, Value]]]:
    """The expressions of any statement but a SELECT or a write. A subquery among them takes S locks."""
    columns, [row] = yield from fetch(run, Query(Select(tuple(map(Output, nodes)))), "S")
    return [(type, value) for (_, type), value in zip(columns, row, strict=True)]


def _type_name(type: Type) -> str:
    """BOOLEAN is only another name for TINYINT, so a column of that type counts as a truth value."""
    if type == integer_type("tinyint"):
        return "bool"
    return type.name if type.category in "NBD" else "text"


def select(run: Execution, query: Query) -> Task[Result]:
    columns, rows = yield from fetch(run, query)
    run.connection.found_rows = len(rows)
    types = [type for _, type in columns]
    texts = []
    for row in rows:
        cells = [None if value is None else to_text(value, type) for value, type in zip(row, types, strict=True)]
        run.database.keep_output(cells)
        texts.append(tuple(cells))
    type_names = tuple(map(_type_name, types))
    return Result(columns=tuple(typed(name) for name, _ in columns), types=type_names, rows=tuple(texts))


def select_into(run: Execution, statement: SelectInto) -> Task[int]:
    columns, rows = yield from fetch(run, statement.query, most=2)
    if len(columns) != len(statement.variables):
        raise ER.WRONG_NUMBER_OF_COLUMNS_IN_SELECT()
    if not rows:
        run.warn(ER.SP_FETCH_NO_DATA())
        return 0
    for variable, (_, type), value in zip(statement.variables, columns, rows[0], strict=True):
        assign(run, variable, type, value)
    if len(rows) > 1:
        raise ER.TOO_MANY_ROWS()
    return 1
