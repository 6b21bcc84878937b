"""RAISE, ASSERT and GET DIAGNOSTICS."""

import re

from lesson_engine.dialects.postgres.routines.embedded import Embedded
from lesson_engine.dialects.postgres.routines.plpgsql import syntax as s
from lesson_engine.dialects.postgres.routines.plpgsql.conditions import codes_of
from lesson_engine.dialects.postgres.routines.plpgsql.statements import Statements
from lesson_engine.dialects.postgres.routines.values import text_of
from lesson_engine.model.server import Severity
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.types import BOOL, INT8, TEXT

_SEVERITIES: dict[str, Severity] = {
    "warning": "WARNING",
    "notice": "NOTICE",
    "info": "INFO",
    "log": "LOG",
    "debug": "DEBUG",
}
_OBJECTS = {
    "column_name": "column",
    "constraint_name": "constraint",
    "pg_datatype_name": "datatype",
    "table_name": "table",
    "schema_name": "schema",
}


def _text(frame: Statements, piece: Embedded) -> Task[str | None]:
    value, type = yield from frame.evaluate(piece)
    return None if value is None else text_of(frame.backend, value, type)


def run_raise(frame: Statements, step: s.Raise, caught: SqlError | None) -> Task[None]:
    if step.condition is None and step.format is None and not step.options:
        raise caught or SqlError("0Z002", "RAISE without parameters cannot be used outside an exception handler")
    given = {} if step.condition is None else {"errcode": step.condition}
    if step.format is not None:
        texts = []
        for piece in step.arguments:
            text = yield from _text(frame, piece)
            texts.append("<NULL>" if text is None else text)
        given["message"] = re.sub("%%?", lambda mark: "%" if mark[0] == "%%" else texts.pop(0), step.format)
    for name, piece in step.options:
        if (text := (yield from _text(frame, piece))) is None:
            raise SqlError("22004", "RAISE statement option cannot be null")
        if name in given:
            raise SqlError("42601", f"RAISE option already specified: {name.upper()}")
        given[name] = text
    condition = given.get("errcode") or {"exception": "P0001", "warning": "01000"}.get(step.level, "00000")
    code = condition if re.fullmatch("[0-9A-Z]{5}", condition) else codes_of(condition)[0]
    message, detail, hint = given.get("message", condition), given.get("detail"), given.get("hint")
    frame.backend.spend(len(message) // 16)
    if step.level == "exception":
        raise SqlError(code, message, detail=detail, hint=hint, objects=given)
    frame.backend.notice(_SEVERITIES[step.level], code, message, detail, hint)


def run_assert(frame: Statements, step: s.Assert) -> Task[None]:
    if frame.backend.settings.get("plpgsql.check_asserts") in ("off", "false"):
        return
    if not (yield from frame.value_as(step.condition, BOOL)):
        message = (yield from _text(frame, step.message)) if step.message else None
        raise SqlError("P0004", "assertion failed" if message is None else message)


def run_diagnostics(frame: Statements, step: s.Diagnostics, caught: SqlError | None) -> Task[None]:
    if step.stacked and caught is None:
        raise SqlError("0Z002", "GET STACKED DIAGNOSTICS cannot be used outside an exception handler")
    for target, item in step.items:
        if item == "row_count":
            yield from frame.assign(target, frame.row_count, INT8)
        elif item in ("pg_context", "pg_exception_context"):
            lines = caught.context if caught and step.stacked else frame.backend.stack.context()
            if lines is None or None in lines:
                raise not_modelled(f"the diagnostic {item.upper()} in this case")
            yield from frame.assign(target, "\n".join(filter(None, lines)), TEXT)
        else:
            yield from frame.assign(target, _item(item, caught), TEXT)


def _item(item: str, error: SqlError | None) -> str:
    if error is not None:
        parts = {
            "returned_sqlstate": error.code,
            "message_text": error.message,
            "pg_exception_detail": error.detail,
            "pg_exception_hint": error.hint,
        }
        if item in parts:
            return parts[item] or ""
        # Only the violation of a constraint names its objects.
        if item in _OBJECTS and (error.objects or not error.code.startswith("23")):
            return (error.objects or {}).get(_OBJECTS[item], "")
    raise not_modelled(f"the diagnostic {item.upper()}" + (" of this error" if item in _OBJECTS else ""))
