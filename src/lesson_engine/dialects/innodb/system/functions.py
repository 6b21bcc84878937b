"""The functions that belong to a session: SLEEP, named locks, LAST_INSERT_ID and their kin."""

from collections.abc import Callable, Sequence
from typing import Any

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import Ticket, X
from lesson_engine.dialects.innodb.locks.waits import lock_name
from lesson_engine.dialects.innodb.sql.conversions import as_number, as_string
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.values import BIGINT, STRING, UNSIGNED
from lesson_engine.dialects.innodb.system.settings import A_YEAR
from lesson_engine.dialects.innodb.system.variables import VERSION
from lesson_engine.model.events import LockReleased, Target
from lesson_engine.model.searchable import Sight
from lesson_engine.model.server import ADVISORY_PAUSE, Wait
from lesson_engine.sql.bound import Bound, Task, Value, effect, evaluate_all
from lesson_engine.sql.closures import constant
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.types import Type


def _sleep(run: Execution, seconds: Value) -> Task[int]:
    if seconds is None or not 0 <= seconds <= A_YEAR:
        raise not_modelled("a SLEEP for a time that is null, negative or more than a year")
    timer = run.timer(float(seconds), "sleep", lambda: None)
    wait = Wait("sleep", lambda: run.database.now >= timer.at or run.activity.interruption is not None)
    yield from run.wait(wait, timer, lambda: None, "User sleep")
    return int(run.activity.interruption is not None)


def _named(name: str | None) -> Target:
    if not name or len(name) > 64:
        raise not_modelled("a lock whose name is empty or longer than 64 characters")
    return Target("advisory", key=name.lower())


def _get_lock(run: Execution, name: str | None, seconds: Value) -> Task[int | None]:
    patience = A_YEAR if seconds is not None and seconds < 0 else round(seconds or 0)
    ticket = yield from lock_name(run, _named(name), X, "EXPLICIT", patience)
    if ticket.state == "deadlock":
        raise ER.USER_LOCK_DEADLOCK()
    return None if ticket.state == "cancelled" else int(ticket.state == "granted")


def _named_locks(run: Execution) -> list[Ticket]:
    return [one for one in run.database.metadata.tickets if one.target.kind == "advisory" and one.state == "granted"]


def _holder(run: Execution, name: str | None) -> int | None:
    holders = (ticket.session for ticket in _named_locks(run) if ticket.target == _named(name))
    return next((run.database.connections[session].id for session in holders), None)


def _release(run: Execution, tickets: list[Ticket]) -> int:
    run.database.metadata.release(tickets)
    for ticket in tickets:
        run.database.emit(LockReleased(run.name, run.step, ticket.target, X.name))
    return len(tickets)


def _release_lock(run: Execution, name: str | None) -> int | None:
    tickets = [ticket for ticket in _named_locks(run) if ticket.target == _named(name)]
    return _release(run, [ticket for ticket in tickets if ticket.session == run.name][-1:]) if tickets else None


def _release_all(run: Execution) -> int:
    return _release(run, [ticket for ticket in _named_locks(run) if ticket.session == run.name])


def _remember(run: Execution, number: Value) -> Value:
    run.connection.last_insert_id = round(number or 0)
    return number and round(number)


_Conversion = Callable[[Bound], Bound]
WAITING: dict[str, tuple[tuple[_Conversion, ...], Callable[..., Task[Value]]]] = {
    "sleep": ((as_number,), _sleep),
    "get_lock": ((as_string, as_number), _get_lock),
}
ACTING: dict[str, tuple[tuple[_Conversion, ...], Callable[..., Value]]] = {
    "release_lock": ((as_string,), _release_lock),
    "release_all_locks": ((), _release_all),
    "is_used_lock": ((as_string,), _holder),
    "is_free_lock": ((as_string,), lambda run, name: int(_holder(run, name) is None)),
    "last_insert_id": ((as_number,), _remember),
}
"""Each function's parameters, as the conversions that they take, and what it does."""
_OF_NAMED_LOCKS = words("get_lock release_lock release_all_locks is_used_lock is_free_lock")
_SEE_CONTENT = words(
    "sleep get_lock release_lock release_all_locks is_free_lock last_insert_id row_count database version"
)
"""Those that read nothing which a fingerprint leaves out."""


def session_function(run: Execution, name: str, arguments: Sequence[Bound]) -> Bound | None:
    connection = run.connection
    facts: dict[str, tuple[Type, Value]] = {
        "last_insert_id": (UNSIGNED, connection.last_insert_id),
        "row_count": (BIGINT, connection.row_count),
        "connection_id": (UNSIGNED, connection.id),
        "found_rows": (BIGINT, connection.found_rows),
        **dict.fromkeys(("database", "schema"), (STRING, run.schema)),
        **dict.fromkeys(("user", "current_user", "session_user", "system_user"), (STRING, "root@localhost")),
        "version": (STRING, VERSION),
    }
    if (name in facts or name in WAITING or name in ACTING) and name not in _SEE_CONTENT:
        run.database.lookout.saw(Sight.EVERYTHING)
    if name == "found_rows":
        advice = "FOUND_ROWS() is deprecated and will be removed in a future release. Consider using COUNT(*) instead."
        run.warn(MysqlError("1287", advice))
    if name in facts and not arguments:
        return constant(*facts[name])
    if name not in WAITING and name not in ACTING:
        return None
    conversions, function = WAITING.get(name) or ACTING[name]
    if len(arguments) != len(conversions):
        raise not_modelled(f"{name.upper()} with {len(arguments)} arguments")
    converted = [convert(argument) for convert, argument in zip(conversions, arguments, strict=True)]

    def call(frame: Any) -> Task[Value]:
        values = yield from evaluate_all(converted, frame)
        if name in _OF_NAMED_LOCKS and run.pauses:
            yield from run.pause(ADVISORY_PAUSE)
        result = function(run, *values)
        return (yield from result) if name in WAITING else result

    return effect(BIGINT, call)
