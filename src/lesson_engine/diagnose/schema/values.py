"""Values for columns: a given one in a standard form, an invented one, and either as a literal."""

import re
from datetime import date, timedelta
from decimal import Decimal
from uuid import UUID

from lesson_engine.diagnose.schema.tables import Column, Row, Schema, Table
from lesson_engine.diagnose.sql.touches import Bound, Given, Touch
from lesson_engine.script.lexical import LEXICONS
from lesson_engine.script.transcript import Dialect

PLENTY = 1000
"""What an invented stock or balance starts at, so that a statement can take from it."""
_NUMBER = re.compile(r"-?\d{1,30}(\.\d{1,30})?")
_HEX = re.compile(r"(?:[0-9a-f]{2})+")
_PAST, _FUTURE = date(2025, 1, 1), date(2037, 1, 1)
"""On either side of both the model's clock and a real one."""


def normal(column: Column, value: Given) -> str | None:
    if value.kind == "null":
        return None
    if column.kind == "boolean" or (value.kind == "boolean" and column.kind == "integer"):
        truth = value.text.lower() in ("t", "true", "1", "y", "yes", "on")
        return str(truth).lower() if column.kind == "boolean" else str(int(truth))
    if column.kind == "uuid" and re.fullmatch(r"[0-9a-fA-F]{32}", value.text.replace("-", "")):
        return str(UUID(value.text))
    if column.kind == "binary" and value.kind != "binary":
        return value.text.encode().hex()
    return value.text


def known(table: Table, given: dict[str, Given]) -> Row:
    return {
        name: normal(table.columns[name], one) for name, one in given.items() if one.known and name in table.columns
    }


def assigned(table: Table, touch: Touch) -> Row:
    return known(table, {name: value for name, value in touch.sets.items() if value})


def invented(column: Column, number: int) -> str:
    """The value of that number, from 1, in a series that rises."""
    match column.kind:
        case "date" | "timestamp" if column.choices:
            return _moved(column.choices[0], number - 1)
        case "integer" if len(column.choices) == 1 and column.choices[0].isdigit():
            return str(int(column.choices[0]) + number - 1)
        case _ if column.choices:
            return column.choices[(number - 1) % len(column.choices)]
        case "integer" | "decimal":
            return str(number)
        case "boolean":
            return "false"
        case "uuid":
            return str(UUID(int=number))
        case "binary":
            return f"{number:0{2 * min(column.size or 4, 16)}x}"
        case "date" | "timestamp":
            return str(_PAST + timedelta(number - 1))
        case "time" | "interval":
            return f"{number % 24:02}:00:00"
        case "json" | "array":
            return "{}"
        case "range":
            return "empty"
        case "inet":
            return f"192.0.2.{number % 256}"
    if column.fixed and column.size and column.size < 8:
        return chr(ord("A") + (number - 1) % 26) * column.size
    return f"{column.name} {number}"[-(column.size or 40) :].lstrip()


def plenty(column: Column) -> str:
    return str(min(PLENTY, 10 ** (column.size - 1)) if column.size else PLENTY if column.size is None else 0)


def within(column: Column, bound: Bound, number: int) -> str | None:
    """A value that meets the bound. None if an invented one will do as well."""
    text, above = bound.value.text, bound.operator in (">", ">=")
    if bound.operator in ("~~", "~~*") and bound.value.kind == "string":
        return text.replace("%", str(number)).replace("_", "x")
    if bound.operator not in ("<", "<=", ">", ">="):
        return None
    step = (number - ("=" in bound.operator)) * (1 if above else -1)
    if column.kind in ("date", "timestamp"):
        return _moved(text, step) if bound.value.known else str(_FUTURE + timedelta(number)) if above else None
    return str(Decimal(text) + step) if column.kind in ("integer", "decimal") and _NUMBER.fullmatch(text) else None


def _moved(moment: str, days: int) -> str:
    try:
        return str(date.fromisoformat(moment[:10]) + timedelta(days)) + moment[10:]
    except (ValueError, OverflowError):
        return moment


def literal(column: Column, value: str | None, dialect: Dialect) -> str:
    """Whatever the value holds, this is one literal."""
    if value is None:
        return "NULL"
    if column.kind in ("integer", "decimal") and _NUMBER.fullmatch(value):
        return value
    if column.kind == "boolean" and value in ("true", "false"):
        return value
    if column.kind == "binary" and _HEX.fullmatch(value):
        if dialect == "postgres":
            return f"'\\x{value}'"
        return f"UUID_TO_BIN('{UUID(value)}')" if len(value) == 32 else f"UNHEX('{value}')"
    return LEXICONS[dialect].quote_literal(value).strip()


def condition(schema: Schema, table: Table, row: Row) -> str:
    def test(name: str, value: str | None) -> str:
        operator = "IS" if value is None else "="
        return f"{schema.quoted(name)} {operator} {literal(table.columns[name], value, schema.dialect)}"

    return " AND ".join(test(name, value) for name, value in row.items())


def insert(schema: Schema, table: Table, rows: list[Row]) -> str:
    """Every row must have the same columns."""
    names = [name for name in table.columns if name in rows[0]]
    listed = [", ".join(literal(table.columns[name], row[name], schema.dialect) for name in names) for row in rows]
    overriding = " OVERRIDING SYSTEM VALUE" if any(table.columns[name].filled == "always" for name in names) else ""
    gap = "\n  " if len(rows) > 1 else " "
    values = f",{gap}".join(f"({row})" for row in listed)
    return f"INSERT INTO {table.spelt} ({schema.quoted(*names)}){overriding} VALUES{gap}{values}"


def rank(value: str | None) -> tuple[int, Decimal, str]:
    """Sorts numbers as numbers, and before any text."""
    return (0, Decimal(value), "") if value and _NUMBER.fullmatch(value) else (1, Decimal(0), value or "")
