"""The text of arrays and records. Both are tuples; an array has one dimension and counts from 1."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from lesson_engine.sql.bound import Value
from lesson_engine.sql.errors import Refusal, SqlError, not_modelled
from lesson_engine.sql.values.numbers import SPACE

_ELEMENT = r'(?sa)\s*+(?:"((?:[^"\\]|\\.)*+)"\s*+|((?:[^"\\{},]|\\.)*+))(.?)'
_FIELD = r'(?s)((?:[^",)\\]|\\.|"(?:[^"\\]|\\.)*+")*+)(.?)'


def many_dimensions() -> Refusal:
    return not_modelled("arrays of more than one dimension, or that do not count from 1")


def parse(text: str, read: Callable[[str], Value]) -> tuple[Value, ...]:
    def malformed(detail: str) -> SqlError:
        return SqlError("22P02", f'malformed array literal: "{text}"', detail=detail)

    body = text.strip(SPACE)
    if re.match(r"\[\s*[-+0-9]+[\]:]|\{\s*\{", body):
        raise many_dimensions()
    if body.startswith("["):
        raise not_modelled(f'the array literal "{body[:40]}"; write it with braces, as {{1,2}}')
    if not body.startswith("{"):
        raise malformed('Array value must start with "{" or dimension information.')
    items: list[Value] = []
    for match in re.compile(_ELEMENT).finditer(body, 1):
        quoted, bare, following = match.groups()
        if not following or (following in '"\\' and bare == ""):
            raise malformed("Unexpected end of input.")
        if following not in ",}":
            raise malformed('Unexpected "{" character.' if following == "{" else "Incorrectly quoted array element.")
        if bare == "" and (items or following == ","):
            raise malformed(f'Unexpected "{following}" character.')
        if bare != "":
            raw = quoted if bare is None else bare.rstrip(SPACE)
            items.append(None if bare and raw.upper() == "NULL" else read(re.sub(r"(?s)\\(.)", r"\1", raw)))
        if following == "}":
            if match.end() < len(body):
                raise malformed("Junk after closing right brace.")
            break
    return tuple(items)


def parse_record(text: str, width: int) -> list[str | None]:
    def malformed(detail: str) -> SqlError:
        return SqlError("22P02", f'malformed record literal: "{text}"', detail=detail)

    body = text.strip(SPACE)
    if not body.startswith("("):
        raise malformed("Missing left parenthesis.")
    fields: list[str | None] = []
    for match in re.compile(_FIELD).finditer(body, 1):
        raw, following = match.groups()
        if following not in (",", ")"):
            raise malformed("Unexpected end of input.")
        fields.append(re.sub(r'(?s)\\(.)|"((?:[^"\\]|""|\\.)*+)"', _unquoted, raw) if raw else None)
        if (following == ")") != (len(fields) == width):
            raise malformed("Too few columns." if following == ")" else "Too many columns.")
        if following == ")":
            if match.end() < len(body):
                raise malformed("Junk after right parenthesis.")
            break
    return fields


def _unquoted(part: re.Match[str]) -> str:
    return part[1] or re.sub(r'(?s)\\(.)|"(")', r"\1\2", part[2])


def array_text(items: Iterable[str | None]) -> str:
    def quoted(item: str) -> str:
        if item and item.upper() != "NULL" and not re.search(r'(?a)[\s{},"\\]', item):
            return item
        return '"' + item.replace("\\", "\\\\").replace('"', '\\"') + '"'

    return "{" + ",".join("NULL" if item is None else quoted(item) for item in items) + "}"


def record_text(fields: Iterable[str | None]) -> str:
    def quoted(field: str) -> str:
        if field and not re.search(r'(?a)[\s(),"\\]', field):
            return field
        return '"' + field.replace("\\", "\\\\").replace('"', '""') + '"'

    return "(" + ",".join("" if field is None else quoted(field) for field in fields) + ")"
