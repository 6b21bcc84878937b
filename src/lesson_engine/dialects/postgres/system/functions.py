"""The functions that need the server: sequences, advisory locks, signals, sleep, and facts about the session.

Each gets the backend and its arguments, and gives null for a null argument. One that may wait is a generator.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any

from lesson_engine.dialects import VERSIONS
from lesson_engine.dialects.postgres import database
from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.fingerprint import sight
from lesson_engine.dialects.postgres.locks import waits
from lesson_engine.dialects.postgres.locks.manager import SESSION_LEVEL, Tag
from lesson_engine.dialects.postgres.locks.modes import EXCLUSIVE, SHARE, LockMode, pg_locks_name
from lesson_engine.dialects.postgres.locks.tables import use_sequence
from lesson_engine.dialects.postgres.storage import catalog
from lesson_engine.dialects.postgres.storage.names import no_such_relation
from lesson_engine.dialects.postgres.storage.transactions import FIRST_XID, FROZEN_XID
from lesson_engine.dialects.postgres.system import notifications
from lesson_engine.dialects.postgres.system.configuration import change_setting, shown_setting
from lesson_engine.model.events import LockReleased, Target
from lesson_engine.model.server import ADVISORY_PAUSE, SEQUENCE_PAUSE
from lesson_engine.sql import signatures
from lesson_engine.sql.bound import Bound, Frame, Task, Value, effect
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import quote_name, words
from lesson_engine.sql.parser.type_names import TYPE_KEYWORDS
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.control import Notify
from lesson_engine.sql.syntax.expressions import Call
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import NAME, REGCLASS, TEXT, Type

VOID = ""
USER_KEYWORDS = ("current_user", "current_role", "session_user", "user")


def _sequence(backend: Backend, oid: int, function: str | None = None) -> Task[catalog.Sequence]:
    sequence = backend.catalog.definitions.get(oid)
    if sequence is None:
        raise SqlError("XX000", f"could not open relation with OID {oid}")
    if not isinstance(sequence, catalog.Sequence):
        raise not_modelled(f"a sequence function on {sequence.name}, which is no sequence")
    yield from use_sequence(backend, sequence)
    if function and backend.pauses:
        yield SEQUENCE_PAUSE
        backend.database.lookout.saw_sequence(after_a_scan=any(one.scans for one in backend.stack.running))
    if backend.catalog.definitions.get(oid) is not sequence:  # It was altered or dropped during the wait.
        return (yield from _sequence(backend, oid, function))
    if function and backend.current.read_only:
        raise SqlError("25006", f"cannot execute {function}() in a read-only transaction")
    return sequence


def next_value(backend: Backend, oid: int) -> Task[int]:
    """A session takes CACHE values at a time. How many it has to spare is kept under minus the sequence's file."""
    sequence = yield from _sequence(backend, oid, "nextval")
    if spare := backend.last_values.get(-sequence.file):
        value = backend.last_values[oid] + sequence.increment
        backend.last_values = {**backend.last_values, oid: value, None: oid, -sequence.file: spare - 1}
        return value
    value, used = backend.database.sequence(sequence.file)
    value += sequence.increment * used
    if not sequence.minimum <= value <= sequence.maximum:
        end, limit = ("maximum", sequence.maximum) if sequence.increment > 0 else ("minimum", sequence.minimum)
        if not sequence.cycle:
            raise SqlError("2200H", f'nextval: reached {end} value of sequence "{sequence.name}" ({limit})')
        value = sequence.minimum + sequence.maximum - limit
    bound = sequence.maximum if sequence.increment > 0 else sequence.minimum
    spare = min(sequence.cache - 1, (bound - value) // sequence.increment)
    backend.database.sequences[sequence.file] = value + spare * sequence.increment, True
    backend.last_values = {**backend.last_values, oid: value, None: oid, **({-sequence.file: spare} if spare else {})}
    return value


def _set_value(backend: Backend, oid: int, value: int, used: bool = True) -> Task[int]:
    sequence = yield from _sequence(backend, oid, "setval")
    if not sequence.minimum <= value <= sequence.maximum:
        bounds = f"{sequence.minimum}..{sequence.maximum}"
        raise SqlError("22003", f'setval: value {value} is out of bounds for sequence "{sequence.name}" ({bounds})')
    backend.database.sequences[sequence.file] = value, used
    if -sequence.file in backend.last_values:
        backend.last_values = {**backend.last_values, -sequence.file: 0}
    if used:
        backend.last_values = {**backend.last_values, oid: value}
    return value


def _current_value(backend: Backend, oid: int) -> Task[int]:
    sequence = yield from _sequence(backend, oid)
    if oid not in backend.last_values:
        raise SqlError("55000", f'currval of sequence "{sequence.name}" is not yet defined in this session')
    return backend.last_values[oid]


def _last_value(backend: Backend) -> Task[int]:
    if (oid := backend.last_values.get(None, 0)) not in backend.catalog.definitions:
        raise SqlError("55000", "lastval is not yet defined in this session")
    return (yield from _current_value(backend, oid))


def _advisory_target(keys: Sequence[int]) -> Target:
    return Target("advisory", key=", ".join(map(str, keys)))


def _advisory_lock(mode: LockMode, level: int | None, block: bool, backend: Backend, *keys: int) -> Task[Value]:
    backend.spend(len(backend.database.locks.grants(backend.name, Tag("advisory", keys))) // 8)  # They stack up.
    want = waits.Want(backend, lambda: _advisory_target(keys), mode.sql, "explicit")
    granted = yield from want.acquire(Tag("advisory", keys), mode, block=block, level=level)
    want.report("granted" if granted else "skipped")
    return VOID if block else granted


def _advisory_unlock(mode: LockMode, backend: Backend, *keys: int) -> bool:
    if backend.database.locks.release(backend.name, Tag("advisory", keys), mode, session_level=True):
        backend.emit(LockReleased, _advisory_target(keys), mode.sql)
        return True
    backend.notice("WARNING", "01000", f"you don't own a lock of type {pg_locks_name(mode)}")
    return False


def advisory_unlock_all(backend: Backend) -> str:
    locks = backend.database.locks
    for tag in [tag for tag in locks.holders if tag.locktype == "advisory"]:
        for grant in locks.grants(backend.name, tag):
            if grant.level == SESSION_LEVEL:
                _advisory_unlock(grant.mode, backend, *tag.ids)
    return VOID


def _with_pid(backend: Backend, pid: int) -> Backend | None:
    return next((one for one in backend.database.backends.values() if one.pid == pid and not one.closed), None)


def _signal(function: str, backend: Backend, pid: int, timeout: int = 0) -> bool:
    if (other := _with_pid(backend, pid)) is None:
        backend.notice("WARNING", "01000", f"PID {pid} is not a PostgreSQL backend process")
        return False
    waits.interrupt(other, function, backend.name)
    return True


def _blocking_pids(for_lock: bool, backend: Backend, pid: int) -> tuple[int, ...]:
    waiting = (other := _with_pid(backend, pid)) and other.waiting
    if not waiting or (waiting.request is not None) != for_lock:
        return ()
    return tuple(backend.database.backends[name].pid for name in waiting.blockers())


def _sleep(backend: Backend, seconds: float) -> Task[str]:
    if not seconds < 10**9:
        raise not_modelled("a sleep of that length")
    yield from waits.sleep(backend, round(max(seconds, 0) * 1_000_000))
    return VOID


def _set_config(backend: Backend, name: str, value: str, local: bool) -> str:
    change_setting(backend, name, value, local=local)
    return shown_setting(backend, name)


def _current_setting(backend: Backend, name: str, missing_ok: bool = False) -> str | None:
    return None if missing_ok and "." in name and name.lower() not in backend.settings else shown_setting(backend, name)


def _snapshot_text(backend: Backend) -> str:
    snapshot = backend.stack.top.snapshot
    assert snapshot is not None
    others = {xid for xid in snapshot.running if xid < snapshot.xmax} - {backend.current.xid}
    return f"{snapshot.xmin}:{snapshot.xmax}:{','.join(map(str, sorted(others)))}"


def _snapshot_bound(at: int, backend: Backend, snapshot: str) -> int:
    return int(snapshot.split(":")[at])


def _visible_in(backend: Backend, xid: int, snapshot: str) -> bool:
    _, xmax, running = snapshot.split(":")
    return xid < int(xmax) and str(xid) not in running.split(",")


def _status(backend: Backend, xid: int) -> str:
    if xid != FROZEN_XID and not FIRST_XID <= xid < backend.database.transactions.next_xid:
        raise not_modelled("the status of a transaction that is not the script's")
    return backend.database.transactions.status(xid)


def _notify(backend: Backend, channel: str | None, payload: str | None) -> str:
    notifications.announce(backend, Notify(channel or "", payload or ""))
    return VOID


def _clear_snapshot(backend: Backend) -> str:
    backend.current.activity = None
    return VOID


def relation_name(text: str) -> Name:
    *schema, name = (part[1:-1] if part.startswith('"') else part.lower() for part in text.strip().split("."))
    return Name(name, schema[-1] if schema else None)


def _to_regclass(backend: Backend, text: str) -> int | None:
    found = backend.names.relation(relation_name(text))
    return found.oid if found else None


def _to_regtype(backend: Backend, text: str) -> str | None:
    """Install scripts ask this before they create a type."""
    name = relation_name(text)
    if found := backend.names.find(catalog.UserType, name) or backend.names.find(catalog.Table, name):
        return backend.names.shown(found)
    if not re.fullmatch(r'[\w."]+', text) or signatures.has_type(name.name) or name.name in TYPE_KEYWORDS:
        raise not_modelled("to_regtype() of a built-in type")
    return None


def regclass_in(backend: Backend, text: str) -> int:
    if (oid := int(text) if text.isdecimal() and len(text) < 10 else _to_regclass(backend, text)) is None:
        raise no_such_relation(relation_name(text))
    return oid


def regclass_out(backend: Backend, oid: int) -> str:
    if (found := backend.catalog.definitions.get(oid)) is None:
        return str(oid)
    return backend.names.shown(found)


def _serial_sequence(backend: Backend, table: str, column: str) -> str | None:
    owner = regclass_in(backend, table), column
    found = next((one for one in backend.catalog.every(catalog.Sequence) if one.owner == owner), None)
    return f"{quote_name(found.schema)}.{quote_name(found.name)}" if found else None


def _age(backend: Backend, xid: int) -> int:
    return (backend.current.xid or backend.database.transactions.next_xid) - xid


ACTING: dict[str, Callable[..., Any]] = {
    "nextval": next_value,
    "setval": _set_value,
    "currval": _current_value,
    "lastval": _last_value,
    "pg_sleep": _sleep,
    "pg_sleep_for": lambda backend, length: _sleep(backend, length.span / 1_000_000),
    "set_config": _set_config,
    "pg_cancel_backend": partial(_signal, "pg_cancel_backend"),
    "pg_terminate_backend": partial(_signal, "pg_terminate_backend"),
    "pg_blocking_pids": partial(_blocking_pids, True),
    "pg_safe_snapshot_blocking_pids": partial(_blocking_pids, False),
    "pg_advisory_unlock_all": advisory_unlock_all,
    "pg_notify": _notify,
    "pg_notification_queue_usage": notifications.queue_usage,
    **dict.fromkeys(["pg_xact_status", "txid_status"], _status),
    "pg_stat_force_next_flush": lambda backend: VOID,
    "pg_stat_clear_snapshot": _clear_snapshot,
}
for _suffix, _mode in (("", EXCLUSIVE), ("_shared", SHARE)):
    ACTING[f"pg_advisory_unlock{_suffix}"] = partial(_advisory_unlock, _mode)
    for _lifetime, _level in (("", SESSION_LEVEL), ("_xact", None)):
        ACTING[f"pg_advisory{_lifetime}_lock{_suffix}"] = partial(_advisory_lock, _mode, _level, True)
        ACTING[f"pg_try_advisory{_lifetime}_lock{_suffix}"] = partial(_advisory_lock, _mode, _level, False)
_ADVISORY = frozenset(name for name in ACTING if "_advisory_" in name)
OF_EXTENSIONS = words("""
    digest gen_random_bytes get_raw_page heap_page_items uuid_generate_v1 uuid_generate_v1mc uuid_generate_v4
""")
"""These are in `extensions`, which is loaded when one is called."""
VOLATILE = frozenset([*ACTING, *OF_EXTENSIONS - {"digest", "heap_page_items"}])

STABLE: dict[str, Callable[..., Any]] = {
    "pg_backend_pid": lambda backend: backend.pid,
    "current_setting": _current_setting,
    "to_regclass": _to_regclass,
    "regclassin": regclass_in,
    "regclassout": regclass_out,
    "pg_get_serial_sequence": _serial_sequence,
    "age": _age,
    **dict.fromkeys(["current_database", "current_catalog"], lambda backend: database.NAME),
    "current_query": lambda backend: backend.activity.query,
    "to_regtype": _to_regtype,
    **dict.fromkeys(["inet_client_addr", "inet_client_port"], lambda backend: None),  # As on a Unix socket.
    "current_schema": lambda backend: backend.names.current_schema(),
    **dict.fromkeys(USER_KEYWORDS, lambda backend: database.USER),
    **dict.fromkeys(["pg_current_xact_id", "txid_current"], lambda backend: backend.xid(0)),
    **dict.fromkeys(
        ["pg_current_xact_id_if_assigned", "txid_current_if_assigned"], lambda backend: backend.current.xid
    ),
    **dict.fromkeys(["pg_current_snapshot", "txid_current_snapshot"], _snapshot_text),
    **dict.fromkeys(["pg_snapshot_xmin", "txid_snapshot_xmin"], partial(_snapshot_bound, 0)),
    **dict.fromkeys(["pg_snapshot_xmax", "txid_snapshot_xmax"], partial(_snapshot_bound, 1)),
    **dict.fromkeys(["pg_visible_in_snapshot", "txid_visible_in_snapshot"], _visible_in),
    "version": lambda backend: f"PostgreSQL {VERSIONS['postgres']} on lesson_engine",
    "pg_trigger_depth": lambda backend: backend.stack.trigger_depth(),
    "pg_my_temp_schema": lambda backend: next((one.oid for one in backend.catalog.named("", backend.temporary)), 0),
    "pg_is_in_recovery": lambda backend: False,
}
UNLISTED_RESULTS: dict[str, Type] = {
    "regclassin": REGCLASS,
    "regclassout": TEXT,
    **dict.fromkeys([*USER_KEYWORDS, "current_catalog"], NAME),
    "pg_current_snapshot": Type("pg_snapshot", "pg_snapshot"),
    "txid_current_snapshot": Type("txid_snapshot", "txid_snapshot"),
}


def bind(call: Call, arguments: Sequence[Bound]) -> Bound | None:
    name = call.name
    function = ACTING.get(name) or STABLE.get(name)
    if function is None or (name == "age" and [argument.type.name for argument in arguments] != ["xid"]):
        return None
    function = sight.watched_function(name, function)
    if name in UNLISTED_RESULTS:
        result = UNLISTED_RESULTS[name]
        if len(arguments) != name.startswith("regclass"):
            raise not_modelled(f"{name}() with these arguments")
    else:
        if arguments and name in ("nextval", "setval", "currval"):
            arguments = [as_regclass(arguments[0]), *arguments[1:]]
        result, arguments = POSTGRES.resolve_call(name, arguments)

    def call_now(run: Frame) -> Value:
        values = [argument.run(run) for argument in arguments]
        return None if None in values else function(run.context, *values)

    def finish(backend: Any, values: list[Value]) -> Task[Value]:
        # The snapshot is taken by now, so whoever held the lock can still commit unseen, and leave it free.
        if name in _ADVISORY and backend.pauses:
            yield ADVISORY_PAUSE
            if "unlock" in name and backend.current.xids and not backend.current.block:
                backend.database.lookout.matter.add("commit")  # The next holder may get in before the writes show.
        value = None if None in values and name != "pg_notify" else function(backend, *values)
        return (yield from value) if isinstance(value, Generator) else value

    if name in STABLE:
        return Bound(result, call_now, any(argument.has_effects for argument in arguments))
    return effect(result, lambda run: finish(run.context, [argument.run(run) for argument in arguments]))


def as_regclass(argument: Bound) -> Bound:
    """A relation is usually named by a string, which only the server can look up."""
    return (bind(Call("regclassin"), [argument]) if argument.type.category in ("S", "X") else None) or argument
