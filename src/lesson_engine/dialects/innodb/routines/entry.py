"""The way from a statement into stored code, whose own statements lead back here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql.syntax import CallProcedure
from lesson_engine.dialects.innodb.storage.catalog import Row
from lesson_engine.model.server import Result
from lesson_engine.sql.bound import Bound, Task, Value

if TYPE_CHECKING:
    from lesson_engine.dialects.innodb.routines.syntax import Program


def fire(run: Execution, trigger: "Program", old: Row | None, new: list[Value] | None) -> Task[None]:
    from lesson_engine.dialects.innodb.routines import calls

    return calls.fire(run, trigger, old, new)


def call_procedure(run: Execution, statement: CallProcedure) -> Task[Result]:
    from lesson_engine.dialects.innodb.routines import calls

    return calls.call_procedure(run, statement)


def bind_function(run: Execution, function: "Program", arguments: Sequence[Bound]) -> Bound:
    from lesson_engine.dialects.innodb.routines import calls

    return calls.bind_function(run, function, arguments)
