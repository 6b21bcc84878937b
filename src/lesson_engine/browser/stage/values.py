"""Values and places as a newcomer would say them."""

import re

from lesson_engine.browser.stage.locks import CLUSTERED
from lesson_engine.model.events import Target, TextRow
from lesson_engine.model.server import Result
from lesson_engine.model.state import TableState
from lesson_engine.report import wording

_TRUTH = {"t": "true", "f": "false", "1": "true", "0": "false"}
_ON_THE_FIRST_DAY = re.compile(r"2026-01-01 (\d\d:\d\d:\d\d)(?:\+00)?")
_LONGEST_VALUE = 60


def shown(value: str | None, is_boolean: bool = False) -> str:
    """The virtual clock starts on one fixed day, so an instant of that day needs only its time."""
    if value is None:
        return "NULL"
    if instant := _ON_THE_FIRST_DAY.fullmatch(value):
        return instant[1]
    return _TRUTH.get(value, value) if is_boolean else value[:_LONGEST_VALUE] + "…" * (len(value) > _LONGEST_VALUE)


def table_row(table: TableState, values: TextRow) -> dict[str, str]:
    return {name: shown(value, name in table.booleans) for name, value in zip(table.columns, values, strict=False)}


def result_rows(result: Result, most: int) -> list[list[str]]:
    types = result.types or ("",) * len(result.columns or ())
    rows = (result.rows or ())[:most]
    return [[shown(value, kind == "bool") for value, kind in zip(row, types, strict=True)] for row in rows]


def result_in_brief(result: Result) -> str | None:
    """A result of one short row or one short column, on one line."""
    columns, rows = result.columns or (), result_rows(result, 5)
    if len(rows) == 1 and len(columns) <= 3:
        pairs = zip(columns, rows[0], strict=True)
        return (
            ", ".join(f"{name} = {value}" if name.isidentifier() else value for name, value in pairs if value) or "done"
        )
    if len(columns) == 1 and 1 < len(rows) < 5:
        return f"{columns[0]} = {', '.join(value for (value,) in rows)}"
    return None


def place(target: Target) -> str:
    """Backticks mark code."""
    if target.kind in ("row", "next-key") and target.index in CLUSTERED:
        if target.key.startswith("ctid=") or target.index == "GEN_CLUST_INDEX":
            return f"a row of `{target.table}`"
        return f"`{target.table}` row `{target.key}`"
    return f"the table `{target.table}`" if target.kind == "table" else wording.places([target])
