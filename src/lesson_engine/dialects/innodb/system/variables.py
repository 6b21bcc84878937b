"""Reading and setting variables: @name, @@name, and those of a stored program."""

from dataclasses import fields, replace
from typing import get_args

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql import collations
from lesson_engine.dialects.innodb.sql.assignment import Place
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import Assignable, Local, TriggerField, Variable
from lesson_engine.dialects.innodb.sql.values import BIGINT, BYTES, STRING, is_integer, to_text
from lesson_engine.dialects.innodb.system.settings import A_YEAR, Settings
from lesson_engine.sql.bound import Bound, Value
from lesson_engine.sql.closures import constant
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.keywords import words
from lesson_engine.sql.syntax.control import Isolation
from lesson_engine.sql.types import UNKNOWN, Type

VERSION = "9.6.0"
_SETTINGS = frozenset(field.name for field in fields(Settings)) - {"given"}
_RANGES = {
    "innodb_lock_wait_timeout": (1, 2**30),
    "lock_wait_timeout": (1, A_YEAR),
    "max_execution_time": (0, 2**32 - 1),
    "max_sp_recursion_depth": (0, 255),
}
_IDLE: dict[str, Value] = {
    **dict.fromkeys(("character_set_client", "character_set_results", "character_set_connection"), "utf8mb4"),
    **dict.fromkeys(("character_set_server", "character_set_database"), "utf8mb4"),
    **dict.fromkeys(("collation_connection", "collation_server", "collation_database"), collations.DEFAULT),
    **dict.fromkeys(("unique_checks", "sql_notes", "sql_log_bin", "sql_quote_show_create", "innodb_strict_mode"), 1),
    **dict.fromkeys(("sql_warnings", "sql_require_primary_key", "log_bin_trust_function_creators", "general_log"), 0),
    **dict.fromkeys(("innodb_print_all_deadlocks", "innodb_status_output", "innodb_status_output_locks"), 0),
    **dict.fromkeys(("wait_timeout", "interactive_timeout"), 28800),
    **{"net_read_timeout": 30, "net_write_timeout": 60, "max_allowed_packet": 2**26, "max_connections": 151},
    **{"gtid_purged": "", "event_scheduler": "ON", "group_concat_max_len": 1024, "sort_buffer_size": 2**18},
}
"""The defaults of variables that can be set and read back, and change nothing in the model."""
_FIXED: dict[str, tuple[Value, ...]] = {
    "time_zone": ("+00:00", "system", "utc", "+0:00"),
    "default_storage_engine": ("InnoDB", "innodb"),
    **dict.fromkeys(("auto_increment_increment", "auto_increment_offset"), (1,)),
    **dict.fromkeys(("innodb_deadlock_detect", "explicit_defaults_for_timestamp"), (1, "on")),
    **dict.fromkeys(("sql_auto_is_null", "sql_safe_updates", "innodb_rollback_on_timeout"), (0, "off")),
    **{"lower_case_table_names": (0,), "innodb_autoinc_lock_mode": (2,), "version": (VERSION,)},
}
"""Variables that the model has at one value only, with the ways to spell it."""
_COUNTS = (*_RANGES, "auto_increment_increment", "auto_increment_offset", "lower_case_table_names", "wait_timeout")
"""Numbers that may be 0 or 1, and are no switches."""
_UNKNOWN_TO_MYSQL = ("tx_isolation", "lock_timeout", "statement_timeout", "deadlock_timeout", "application_name")
_MODES = (
    *("REAL_AS_FLOAT", "PIPES_AS_CONCAT", "ANSI_QUOTES", "IGNORE_SPACE", "ONLY_FULL_GROUP_BY", "NO_DIR_IN_CREATE"),
    *("ANSI", "NO_AUTO_VALUE_ON_ZERO", "STRICT_TRANS_TABLES", "STRICT_ALL_TABLES", "NO_ZERO_IN_DATE", "NO_ZERO_DATE"),
    *("ALLOW_INVALID_DATES", "ERROR_FOR_DIVISION_BY_ZERO", "TRADITIONAL", "NO_ENGINE_SUBSTITUTION"),
)
"""In the order in which the server lists them."""
_WITH_STRICT = words("NO_ZERO_IN_DATE NO_ZERO_DATE ERROR_FOR_DIVISION_BY_ZERO")
_STRICT = words("STRICT_TRANS_TABLES STRICT_ALL_TABLES")
_COMBINED = {"ANSI": frozenset(_MODES[:5]), "TRADITIONAL": _STRICT | _WITH_STRICT | {"NO_ENGINE_SUBSTITUTION"}}
_OLD_MODES = words("NO_AUTO_CREATE_USER NO_KEY_OPTIONS NO_TABLE_OPTIONS NO_FIELD_OPTIONS")
"""Older releases write these in their dumps."""
_SWITCHES = words(
    "index_merge index_merge_intersection index_merge_union index_condition_pushdown derived_merge semijoin"
)


def _require_known(variable: Variable) -> str:
    name = str(variable.name)
    if name in _UNKNOWN_TO_MYSQL:
        raise ER.UNKNOWN_SYSTEM_VARIABLE(variable.name)
    if name not in _SETTINGS and name not in _IDLE and name not in _FIXED:
        raise not_modelled(f"the system variable {name}", variable.position)
    return name


def read_variable(run: Execution, variable: Assignable) -> Bound:
    """A statement is planned each time that it runs, so to the planner every variable is a constant."""
    if not isinstance(variable, Variable):
        place, values, at = _place(run, variable)
        return constant(place.type, values[at])
    if not variable.system:
        return constant(*run.connection.variables.get(variable.name, (UNKNOWN, None)))
    name, settings = _require_known(variable), run.database.defaults if variable.is_global else run.connection.settings
    if name == "optimizer_switch":
        raise not_modelled("the value of optimizer_switch", variable.position)
    if name == "sql_mode":
        return constant(STRING, ",".join(mode for mode in _MODES if mode in settings.sql_mode))
    if name == "transaction_isolation":
        return constant(STRING, settings.transaction_isolation.upper().replace(" ", "-"))
    value = int(getattr(settings, name)) if name in _SETTINGS else _FIXED[name][0] if name in _FIXED else _IDLE[name]
    value = dict(settings.given).get(name, value) if name in _IDLE else value
    return constant(BIGINT if isinstance(value, int) else STRING, value)


def shown_variable(run: Execution, variable: Variable) -> str:
    """As SHOW VARIABLES has it, where a switch is ON or OFF."""
    if variable.name in _UNKNOWN_TO_MYSQL:
        raise not_modelled(f"the system variable {variable.name}, and neither does MySQL")
    value = read_variable(run, variable).value
    return ("OFF", "ON")[value] if value in (0, 1) and variable.name not in _COUNTS else str(value)


def _place(run: Execution, variable: Local | TriggerField) -> tuple[Place, list[Value], int]:
    """A stored program's variable: what it can hold, and where its value is."""
    activation = run.activation
    assert activation is not None, "only a stored program's parser makes these"
    if isinstance(variable, Local):
        return Place(run, activation.program.types[variable.slot], variable.name), activation.values, variable.slot
    table = run.database.dictionary.tables[activation.program.table]
    if (position := table.position(variable.name)) is None:
        raise ER.BAD_FIELD_ERROR(variable.name, variable.row)
    column = table.columns[position]
    return Place(run, column.type, column.name, 1, column.charset), activation.rows[variable.row], position


def assign(run: Execution, variable: Assignable, type: Type, value: Value) -> None:
    """A user variable holds a number or a string, and any other has a type of its own."""
    if not isinstance(variable, Variable):
        place, values, at = _place(run, variable)
        run.begin_writing()
        values[at] = None if value is None else place.stored(value, type)
        return
    if value is not None and type.category in "DTEJ":
        type, value = STRING, to_text(value, type)
    if type.category == "S":
        type = BYTES if type.name == "binary" else STRING
    run.connection.variables[variable.name] = (BIGINT if type.display in ("bit", "year") else type, value)


def changed_settings(run: Execution, variable: Variable, given: tuple[Type, Value] | None) -> Settings:
    """Nothing is `given` for DEFAULT. A global value is for the sessions that connect after set-up."""
    name = _require_known(variable)
    if variable.is_global and not run.in_setup:
        raise not_modelled("global settings, except in set-up", variable.position)
    settings = run.database.defaults if variable.is_global else run.connection.settings
    value = given[1] if given else _IDLE.get(name)
    if name in _FIXED and given and (value.lower() if isinstance(value, str) else value) not in _FIXED[name]:
        raise not_modelled(f"any {name} but {_FIXED[name][0]}", variable.position)
    if name.startswith("character_set") and not run.in_setup and value and not str(value).startswith("utf8"):
        raise not_modelled("a connection in any character set but UTF-8", variable.position)
    if name in _SETTINGS:
        value = _setting(run, settings, name, *given) if given else getattr(run.database.defaults, name)
        settings = replace(settings, **{name: value})
    if name not in _IDLE and name != "innodb_lock_wait_timeout":
        return settings
    return replace(settings, given=frozenset((dict(settings.given) | {name: value}).items()))


def _setting(run: Execution, settings: Settings, name: str, type: Type, value: Value) -> Value:
    if name in _RANGES:
        if value is None or not is_integer(type):
            raise ER.WRONG_TYPE_FOR_VAR(name)
        if (fitted := min(max(value, _RANGES[name][0]), _RANGES[name][1])) != value:
            run.warn(ER.TRUNCATED_WRONG_VALUE(name, value))
        return int(fitted)
    text = "NULL" if value is None else to_text(value, type)
    if name in ("sql_mode", "optimizer_switch") and value is not None:
        parts = [part.strip() for part in text.split(",") if part.strip()]
        return _modes(run, parts) if name == "sql_mode" else _switches(settings.optimizer_switch, parts)
    choices: dict[str, Value] = {"off": False, "on": True}
    if name == "transaction_isolation":
        choices = {level.replace(" ", "-"): level for level in get_args(Isolation)}
    if is_integer(type):
        choices = {str(number): choice for number, choice in enumerate(choices.values())}
    if text.lower() not in choices:
        raise ER.WRONG_VALUE_FOR_VAR(name, text)
    return choices[text.lower()]


def _modes(run: Execution, typed: list[str]) -> frozenset[str]:
    modes = set[str]()
    for mode in map(str.upper, typed):
        if mode in _OLD_MODES and not run.in_setup:
            raise ER.WRONG_VALUE_FOR_VAR("sql_mode", mode)
        if mode not in _MODES and mode not in _OLD_MODES:
            raise not_modelled(f"the sql_mode {mode}")
        modes |= {mode, *_COMBINED.get(mode, ())}
    if (modes & _STRICT or modes & _WITH_STRICT) and not (modes & _STRICT and modes >= _WITH_STRICT):
        run.warn(ER.SQL_MODE_MERGED())
    return frozenset(modes - _OLD_MODES)


def _switches(off: frozenset[str], typed: list[str]) -> frozenset[str]:
    for part in typed:
        name, _, state = part.lower().partition("=")
        if name not in _SWITCHES or state not in ("on", "off", "default"):
            raise not_modelled(f"the optimizer switch {part}")
        off = off | {name} if state == "off" else off - {name}
    return off
