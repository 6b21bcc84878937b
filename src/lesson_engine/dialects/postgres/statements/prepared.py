"""Prepared statements. They belong to the connection, and no rollback undoes them."""

from __future__ import annotations

from collections.abc import Sequence

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.planning.access import access_of
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.statements.queries import Planned, plan_statement
from lesson_engine.dialects.postgres.storage.catalog import UserType
from lesson_engine.dialects.postgres.system.functions import advisory_unlock_all
from lesson_engine.dialects.postgres.system.notifications import announce
from lesson_engine.executor.plan import Columns
from lesson_engine.executor.planner import Planner
from lesson_engine.sql.bound import Task, Value, evaluate_all
from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.control import Deallocate, Execute, Listen, Prepare
from lesson_engine.sql.syntax.expressions import Parameter, Statement, walk
from lesson_engine.sql.types import TEXT, UNKNOWN, Type, array_of


def _types(backend: Backend, prepared: Prepare) -> list[Type]:
    scope = Planner(access_of(backend)).root
    declared = [POSTGRES.resolve_type(name, scope).base for name in prepared.types]
    highest = max((node.number for node in walk(prepared.statement) if isinstance(node, Parameter)), default=0)
    return declared + [UNKNOWN] * min(highest - len(declared), 1000)


def _find(backend: Backend, name: str) -> tuple[Statement, tuple[Type, ...], Columns]:
    if name not in backend.prepared:
        raise SqlError("26000", f'prepared statement "{name}" does not exist')
    return backend.prepared[name]


def _require_types(statement: Prepare, planned: Planned) -> None:
    """`$1 IS NULL OR a = $1` fails, since a parameter's first use must give it its type."""
    uses = [node for node in walk(statement.statement) if isinstance(node, Parameter)]
    first = {node.number: node for node in sorted(uses, key=lambda node: -(node.position or 0))}
    untyped = {node.number for node in planned.untyped if node.position == first[node.number].position}
    faults = [
        ("42P18" if kind == UNKNOWN else "42P08", number)
        for number, kind in enumerate(planned.parameter_types, 1)
        if number in untyped or (kind == UNKNOWN and number not in first)
    ]
    if faults:
        code, number = min(faults)
        raise SqlError(code, f"could not determine data type of parameter ${number}")


def prepare(backend: Backend, statement: Prepare) -> Task[str]:
    planned = yield from plan_statement(backend, statement.statement, _types(backend, statement), to_run=False)
    _require_types(statement, planned)
    types = tuple(TEXT if kind == UNKNOWN else kind for kind in planned.parameter_types)
    if statement.name in backend.prepared:
        raise SqlError("42P05", f'prepared statement "{statement.name}" already exists')
    backend.prepared = {**backend.prepared, statement.name: (statement.statement, types, planned.plan.columns)}
    return "PREPARE"


def _as_it_is_now(backend: Backend, type: Type) -> Type:
    """An enum or a domain may have been altered since the statement was prepared."""
    if type.is_array and not type.domain:
        return array_of(_as_it_is_now(backend, type.item))
    if not (type.labels or type.domain):
        return type
    namesakes = [one.type for one in backend.catalog.every(UserType) if one.type.display == type.display]
    return namesakes[0] if len(namesakes) == 1 else type


def bind_arguments(
    backend: Backend, statement: Execute
) -> Task[tuple[Statement, Sequence[Type], Sequence[Value], Columns]]:
    prepared, types, columns = _find(backend, statement.name)
    types = tuple(_as_it_is_now(backend, type) for type in types)
    planner = Planner(access_of(backend))
    if types and len(types) != len(statement.arguments):
        detail = f"Expected {len(types)} parameters but got {len(statement.arguments)}."
        raise SqlError("42601", f'wrong number of parameters for prepared statement "{statement.name}"', detail=detail)
    cells = []
    for number, (node, wanted) in enumerate(zip(statement.arguments, types, strict=False), 1):
        given = planner.root.bind(node, "EXECUTE parameters")
        if (cell := POSTGRES.coerce(given, wanted, "assignment")) is None:
            raise SqlError(
                "42804",
                f"parameter ${number} of type {given.type.display} cannot be coerced "
                f"to the expected type {wanted.display}",
                hint="You will need to rewrite or cast the expression.",
            )
        cells.append(cell)
    return (
        prepared,
        types,
        (yield from evaluate_all(cells, Execution(backend, planner.slots, backend.view()))),
        columns,
    )


def deallocate(backend: Backend, statement: Deallocate) -> str:
    if statement.name is None:
        backend.prepared = {}
        return "DEALLOCATE ALL"
    dropped = _find(backend, statement.name)
    backend.prepared = {name: found for name, found in backend.prepared.items() if found is not dropped}
    return "DEALLOCATE"


def discard_all(backend: Backend, *, batched: bool) -> str:
    if backend.current.block or batched:
        raise SqlError("25001", "DISCARD ALL cannot run inside a transaction block")
    advisory_unlock_all(backend)
    announce(backend, Listen(None, listens=False))
    backend.stack.cursors.clear()
    backend.prepared, backend.last_values = {}, {}
    backend.settings = backend.lasting_settings = backend.database.settings
    return "DISCARD ALL"
