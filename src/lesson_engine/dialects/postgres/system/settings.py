"""The settings that SET and SHOW know, with their defaults and how each value is read and shown."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, get_args

from lesson_engine.dialects import VERSIONS
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.control import Isolation

Settings = Mapping[str, Any]
MILLISECONDS = {"d": 86_400_000, "h": 3_600_000, "min": 60_000, "s": 1000, "ms": 1, "us": 0.001}
LONGEST = 2**31 - 1
_PATH_PART = re.compile(r'"((?:[^"]|"")*)"|([^\s,]+)')


def _invalid(name: str, text: str, hint: str | None = None) -> SqlError:
    return SqlError("22023", f'invalid value for parameter "{name}": "{text}"', hint=hint)


def _duration(name: str, text: str) -> int:
    found = re.fullmatch(r"\s*([-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30}))\s*(\S*)\s*", text)
    if found is None:
        raise _invalid(name, text)
    if (found[2] or "ms") not in MILLISECONDS:
        raise _invalid(name, text, 'Valid units for this parameter are "us", "ms", "s", "min", "h", and "d".')
    value, least = round(float(found[1]) * MILLISECONDS[found[2] or "ms"]), int(name == "deadlock_timeout")
    if abs(value) > LONGEST:
        raise _invalid(name, text, "Value exceeds integer range.")
    if value < least:
        message = f'{value} ms is outside the valid range for parameter "{name}" ({least} ms .. {LONGEST} ms)'
        raise SqlError("22023", message)
    return value


def _show_duration(value: int) -> str:
    return next(f"{value // size}{unit}" for unit, size in MILLISECONDS.items() if value % size == 0) if value else "0"


def _boolean(name: str, text: str) -> bool:
    word = text.lower()
    for truth, words in ((True, ("true", "yes", "on", "1")), (False, ("false", "no", "off", "0"))):
        if word not in ("", "o") and any(full.startswith(word) for full in words):
            return truth
    raise SqlError("22023", f'parameter "{name}" requires a Boolean value')


def _one_of(*choices: str) -> Callable[[str, str], str]:
    def read(name: str, text: str) -> str:
        if text.lower() not in choices:
            raise _invalid(name, text, f"Available values: {', '.join(choices)}.")
        return text.lower()

    return read


@dataclass(frozen=True, slots=True)
class Setting:
    default: Any
    read: Callable[[str, str], Any] = lambda name, text: text
    show: Callable[[Any], str] = str


def _switch(default: bool) -> Setting:
    return Setting(default, _boolean, lambda value: "on" if value else "off")


def _fixed(shown: str, *synonyms: str) -> Setting:
    """A setting that the model has at one value only."""

    def read(name: str, text: str) -> str:
        if text.lower() not in (shown.lower(), *synonyms):
            raise not_modelled(f"any {name} but {shown}")
        return shown

    return Setting(shown, read)


def _among(*choices: str) -> Setting:
    """A setting of which the model has only these values. The first is the default."""

    def read(name: str, text: str) -> str:
        if (found := next((choice for choice in choices if choice.lower() == text.lower()), None)) is None:
            raise not_modelled(f"any {name} but {' or '.join(choices)}")
        return found

    return Setting(choices[0], read)


def _read_only(shown: str) -> Setting:
    def read(name: str, text: str) -> str:
        raise SqlError("55P02", f'parameter "{name}" cannot be changed')

    return Setting(shown, read)


def _memory(name: str, text: str) -> str:
    found = re.fullmatch(r"([1-9]\d{0,3}) ?(MB)|([1-9]\d{0,2}) ?(GB)", text)
    if found is None:
        raise not_modelled(f"{name} in anything but whole MB or GB")
    megabytes = int(found[1]) if found[1] else 1024 * int(found[3])
    return f"{megabytes}MB" if megabytes % 1024 else f"{megabytes // 1024}GB"


def _cost(name: str, text: str) -> str:
    if not re.fullmatch(r"\d{1,6}(\.\d{1,3})?", text):
        raise not_modelled(f"{name} as anything but a small decimal number")
    return f"{float(text):g}"


def _workers(name: str, text: str) -> str:
    if not re.fullmatch(r"\d{1,3}", text):
        raise not_modelled(f"{name} as anything but a small whole number")
    return str(int(text))


def _pages(name: str, text: str) -> str:
    if re.fullmatch(r"0 ?([kMG]B)?", text):
        return "0"
    return f"{int(text) * 8}kB" if re.fullmatch(r"\d{1,2}", text) else _memory(name, text)


def _parallel_mode(name: str, text: str) -> str:
    return "regress" if text.lower() == "regress" else "on" if _boolean(name, text) else "off"


_TIMEOUT = Setting(0, _duration, _show_duration)
_LEVEL = Setting("read committed", _one_of(*reversed(get_args(Isolation))))
MESSAGE_LEVELS = ("debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error")
SETTINGS = {
    **dict.fromkeys(["lock_timeout", "statement_timeout", "transaction_timeout"], _TIMEOUT),
    "idle_in_transaction_session_timeout": _TIMEOUT,
    "deadlock_timeout": Setting(None, _duration, lambda value: _show_duration(value or 1000)),
    **dict.fromkeys(["default_transaction_isolation", "transaction_isolation"], _LEVEL),
    **dict.fromkeys(["default_transaction_read_only", "transaction_read_only"], _switch(False)),
    **dict.fromkeys(["default_transaction_deferrable", "transaction_deferrable"], _switch(False)),
    **dict.fromkeys(["enable_seqscan", "enable_indexscan", "enable_bitmapscan", "enable_indexonlyscan"], _switch(True)),
    **dict.fromkeys(["check_function_bodies", "row_security", "jit"], _switch(True)),
    **dict.fromkeys(["enable_hashjoin", "enable_mergejoin", "enable_nestloop", "enable_sort"], _switch(True)),
    "enable_partition_pruning": _switch(True),
    "max_prepared_transactions": _read_only("10"),
    "seq_page_cost": Setting("1", _cost),
    "random_page_cost": Setting("4", _cost),
    "cpu_tuple_cost": Setting("0.01", _cost),
    # A parallel plan takes the locks that a plain one does, so these are accepted and change nothing.
    "debug_parallel_query": Setting("off", _parallel_mode),
    "parallel_setup_cost": Setting("1000", _cost),
    "parallel_tuple_cost": Setting("0.1", _cost),
    "min_parallel_table_scan_size": Setting("8MB", _pages),
    "min_parallel_index_scan_size": Setting("512kB", _pages),
    "max_parallel_workers": Setting("8", _workers),
    **dict.fromkeys(["max_parallel_workers_per_gather", "max_parallel_maintenance_workers"], Setting("2", _workers)),
    **dict.fromkeys(["parallel_leader_participation", "enable_parallel_append", "enable_parallel_hash"], _switch(True)),
    **dict.fromkeys(["enable_gathermerge", "escape_string_warning", "standard_conforming_strings"], _switch(True)),
    "default_with_oids": _fixed("off", "false"),
    "log_lock_waits": _switch(False),
    "synchronous_commit": Setting("on", _one_of("local", "remote_write", "remote_apply", "on", "off")),
    "client_min_messages": Setting("notice", _one_of(*MESSAGE_LEVELS)),
    "session_replication_role": Setting("origin", _one_of("origin", "replica", "local")),
    "application_name": Setting(""),
    "search_path": Setting('"$user", public'),
    "timezone": _among("UTC", "Etc/UTC", "GMT"),
    "datestyle": _fixed("ISO, MDY", "iso"),
    "intervalstyle": _among("postgres", "iso_8601"),
    "extra_float_digits": _among("1", "2", "3"),
    "plan_cache_mode": Setting("auto", _one_of("auto", "force_generic_plan", "force_custom_plan")),
    "work_mem": Setting("4MB", _memory),
    "maintenance_work_mem": Setting("64MB", _memory),
    "max_identifier_length": _read_only("63"),
    "server_version_num": _read_only("{:d}{:04d}".format(*map(int, VERSIONS["postgres"].split(".")))),
    "client_encoding": _fixed("UTF8", "utf-8", "unicode"),
    "xmloption": _fixed("content"),
    "default_tablespace": _fixed(""),
    "default_table_access_method": _fixed("heap"),
    "server_version": _read_only(VERSIONS["postgres"]),
    "idle_session_timeout": _fixed("0"),
}
DEFAULTS: Settings = {name: setting.default for name, setting in SETTINGS.items()}
COLUMN_NAMES = {"timezone": "TimeZone", "datestyle": "DateStyle", "intervalstyle": "IntervalStyle"}
TRANSACTION_MODES = {"transaction_isolation": "isolation", "transaction_read_only": "read_only"}
TRANSACTION_MODES["transaction_deferrable"] = "deferrable"


def setting(name: str) -> Setting:
    """A name with a dot is the application's own, and holds any text."""
    if name in SETTINGS:
        return SETTINGS[name]
    if "." in name:
        return Setting("")
    raise not_modelled(f'a setting named "{name}"')


def schemas(settings: Settings) -> tuple[str, ...]:
    return _path(settings["search_path"])


@lru_cache(maxsize=64)
def _path(text: str) -> tuple[str, ...]:
    return tuple(quoted.replace('""', '"') or plain.lower() for quoted, plain in _PATH_PART.findall(text))
