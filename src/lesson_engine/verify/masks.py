"""What no two servers would agree on: ids, the clock, random values and how the server was built.

Each transcript is masked by itself, so that a recording can be stored. An id becomes `<xid 2>`, numbered by first
appearance, which makes two transcripts equal exactly when a consistent renaming joins them. A value that the script
spells out is never masked.
"""

import re
from collections.abc import Container

from lesson_engine.model.events import TextRow
from lesson_engine.model.server import Result


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


CLOCK = _words(
    r"\b(now|sysdate|curdate|curtime|age)\s*\(|\b(current_(timestamp|date|time)|localtime(stamp)?|pg_stat_activity)\b"
    r"|'(now|today|tomorrow|yesterday)'|\b(clock|statement|transaction|utc|unix)_timestamp\b|waitstart"
)
RANDOM = _words(r"\b(random|rand)\s*\(")
RANDOM_UUID = _words(r"\b(gen_random_uuid|uuid\w*)\s*\(")
CLOCK_AS_NUMBER = _words(r"\b(extract|date_part|unix_timestamp)\b")
SHOWS_XID = _words(r"xmin|xmax|txid_|xact_id|transactionid|backend_xid|transaction_id|trx_id")
SHOWS_PID = _words(r"pid|connection_id|thread_id")
UNORDERED_VIEW = _words(r"\b(pg_locks|pg_stat_\w+|data_locks|metadata_locks)\b")
ORDERED = _words(r"\border\s+by\b")
SCRATCH_NAME = re.compile(r"lesson_engine_[0-9a-f]{12}")
SCHEMA_IN_KEY = re.compile(r"(\((?:typ|rel)name, (?:typ|rel)namespace\)=\(.*, )(\d+)")
BUILD = re.compile(r"(PostgreSQL [\d.]+) .*")
SHOWS_VERSION = _words(r"\bversion\s*\(")
INSTANT = re.compile(r"(\d{4}-\d\d-\d\d)([ T]\d\d:\d\d:\d\d(\.\d+)?([+-]\d\d(:\d\d)?)?)?")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
NUMBERS = ("int2", "int4", "int8", "numeric", "float4", "float8")
ID_TYPES = {"xid": "xid", "xid8": "xid", "pg_snapshot": "xid", "txid_snapshot": "xid", "oid": "oid"}
ID_COLUMNS = {"virtualxid": "vxid", "virtualtransaction": "vxid", "engine_lock_id": "lock"}
IDS_IN_MESSAGES = {
    "pid": _words(r"(?<=process )\d+"),
    "xid": _words(r"(?:(?<=transaction )|(?<=pivot )|(?<=xmin: )|(?<=cutoff: ))\d+"),
    "oid": _words(r"(?:(?<=relation )|(?<=database )|(?<=object )|(?<=with OID )|(?<=advisory lock \[))\d+"),
    "vxid": _words(r"(?<=virtual transaction )\d+/\d+"),
}


class Masks:
    """An instant on one of the `clock_days` may be the clock's even though the script spells out that date."""

    def __init__(self, script: str, database: str, clock_days: Container[str] = ()) -> None:
        self._clock_days = clock_days
        self._script = script
        self._database = database
        self._numbers = set(re.findall(r"\d+", script))
        self._clock = bool(CLOCK.search(script))
        self._random = bool(RANDOM.search(script))
        self._random_uuid = bool(RANDOM_UUID.search(script))
        self._names: dict[str, dict[str, int]] = {}

    def message(self, text: str) -> str:
        for kind in ("vxid", "pid", "xid", "oid"):
            text = self._renamed(kind, IDS_IN_MESSAGES[kind], text)
        return self._text(SCHEMA_IN_KEY.sub(lambda found: found[1] + self._name("oid", found[2]), text))

    def rows(self, statement: str, result: Result) -> list[TextRow]:
        """A system view has no order of its own, so without ORDER BY its rows are sorted, by all but their ids."""
        rows = list(result.rows or ())
        if UNORDERED_VIEW.search(statement) and not ORDERED.search(statement):
            rows.sort(key=lambda row: [re.sub(r"\d{3,}|\d+/\d+", "", cell or "") for cell in row])
        columns = list(zip(result.columns or (), result.types or ["text"] * len(result.columns or ()), strict=True))
        return [
            tuple(cell and self._cell(cell, statement, *column) for cell, column in zip(row, columns, strict=True))
            for row in rows
        ]

    def _cell(self, cell: str, statement: str, column: str, type_name: str) -> str:
        if kind := ID_COLUMNS.get(column.lower()):
            return self._name(kind, cell)
        if SHOWS_VERSION.search(statement) and (release := BUILD.fullmatch(cell)):
            return f"{release[1]} <build>"
        if type_name == "oid" and cell in self._numbers:
            return cell
        if kind := ID_TYPES.get(type_name):
            return self._renamed(kind, re.compile(r"[1-9]\d*"), cell)
        if re.fullmatch(r"\{?\d{3,}(,\d+)*\}?", cell) and cell not in self._numbers:
            wide = type_name in ("int8", "text") and SHOWS_XID.search(statement) and not SHOWS_PID.search(column)
            if wide or column == "pid" or SHOWS_PID.search(statement):
                return self._renamed("xid" if wide else "pid", re.compile(r"\d+"), cell)
        if type_name in NUMBERS and RANDOM.search(statement):
            return "<random>"
        if self._random and re.fullmatch(r"-?\d+\.\d{9,}(e-\d+)?", cell):
            return "<random>"
        from_clock = type_name in ("interval", "time", "timetz") or (
            type_name in NUMBERS and CLOCK_AS_NUMBER.search(statement)
        )
        return "<clock>" if from_clock and CLOCK.search(statement) else self._text(cell)

    def _text(self, text: str) -> str:
        if self._clock:
            text = INSTANT.sub(self._instant, text)
        if self._random_uuid:
            text = UUID.sub(lambda found: found[0] if found[0] in self._script else self._name("uuid", found[0]), text)
        return SCRATCH_NAME.sub(self._database, text)

    def _instant(self, found: re.Match[str]) -> str:
        day = found[1]
        return found[0] if day in self._script and day not in self._clock_days else "<clock>"

    def _renamed(self, kind: str, pattern: re.Pattern[str], text: str) -> str:
        return pattern.sub(lambda found: self._name(kind, found[0]), text)

    def _name(self, kind: str, value: str) -> str:
        names = self._names.setdefault(kind, {})
        return f"<{kind} {names.setdefault(value, len(names) + 1)}>"
