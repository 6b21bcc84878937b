"""InnoDB's records, which a report prints as hexadecimal fields, decoded with a table's definition or without."""

from contextlib import suppress
from datetime import UTC, date, datetime

from lesson_engine.diagnose.reading.deadlock import Field, Lock, Record
from lesson_engine.diagnose.schema.tables import Column, Row, Table

_DIGIT_BYTES = (0, 1, 1, 2, 2, 3, 3, 4, 4)
"""A DECIMAL keeps nine digits in four bytes, and those left over in this many."""


def key_fields(record: Record) -> tuple[Field, ...]:
    """In a clustered index, the key is followed by a transaction id of 6 bytes and a roll pointer of 7."""
    sizes = [len(field.stored or b"") for field in record.fields]
    return record.fields[: next((at for at in range(1, len(sizes)) if sizes[at : at + 2] == [6, 7]), None)]


def last_writer(record: Record) -> int | None:
    """The id of the transaction that last changed the row, which only a clustered index has."""
    at = len(key_fields(record))
    return int.from_bytes(record.fields[at].stored or b"") if at < len(record.fields) else None


def guessed_column(name: str, field: Field) -> Column:
    """The likeliest type of a field, from its bytes alone."""
    stored = field.stored or b""
    size, text = len(stored), _text(stored)
    if text is not None and not (size <= 2 and not text.isalpha()):
        return Column(name, "text")
    if 5 <= size <= 8 and stored[0] in (0x99, 0x9A):
        return Column(name, "timestamp")
    if size == 3 and stored[0] == 0x8F:
        return Column(name, "date")
    if size in (1, 2, 3, 4, 8):
        return Column(name, "integer", unsigned=stored[0] < 0x7F)
    return Column(name, "binary", size=size)


def row_of(table: Table, lock: Lock, record: Record, *, key_only: bool) -> Row:
    """The columns of the record that could be decoded."""
    index = next((key.columns for key in table.keys if key.name.lower() == lock.index.lower()), None)
    if index is None or record.supremum:
        return {}
    key = key_fields(record)
    fields = list(zip(dict.fromkeys([*index, *table.primary]), key, strict=False))
    others = [name for name, column in table.columns.items() if name not in index and column.filled != "computed"]
    if not key_only and len(record.fields) == len(key) + 2 + len(others):
        fields += zip(others, record.fields[len(key) + 2 :], strict=True)
    row: Row = {name: None for name, field in fields if field.stored is None}
    return row | {name: value for name, field in fields if (value := decoded(table.columns[name], field)) is not None}


def decoded(column: Column, field: Field) -> str | None:
    stored = field.stored
    if not stored or not (field.whole or column.kind == "text"):
        return None
    number = int.from_bytes(stored)
    signed = number - (1 << 8 * len(stored) - 1)  # The top bit is flipped, so that the bytes sort as the numbers do.
    with suppress(ValueError, IndexError, OverflowError):
        match column.kind, len(stored):
            case "integer", 1 | 2 | 3 | 4 | 8:
                return str(number if column.unsigned else signed)
            case "decimal", _ if column.size is not None:
                return _decimal(stored, column.size, column.scale)
            case "text", _:
                return (_text(stored) or "").rstrip(" ") or None
            case "binary", _:
                return stored.hex()
            case "enum", _:
                return column.choices[number - 1]
            case "date", 3:
                return str(date(signed >> 9, signed >> 5 & 15, signed & 31))
            case "timestamp", _:
                return _moment(stored)
    return None


def _text(stored: bytes) -> str | None:
    with suppress(UnicodeDecodeError):
        return text if (text := stored.decode()).isprintable() else None
    return None


def _decimal(stored: bytes, whole: int, scale: int) -> str | None:
    negative = stored[0] < 0x80
    stored = bytes(byte ^ (0xFF if negative else 0) for byte in bytes([stored[0] ^ 0x80]) + stored[1:])
    digits = ""
    for count in filter(None, [whole % 9, *[9] * (whole // 9 + scale // 9), scale % 9]):
        size = 4 if count == 9 else _DIGIT_BYTES[count]
        digits, stored = digits + f"{int.from_bytes(stored[:size]):0{count}}", stored[size:]
    if stored or len(digits) != whole + scale:
        return None
    return f"{'-' * negative}{int(digits[:whole] or 0)}{'.' * bool(scale)}{digits[whole:]}"


def _moment(stored: bytes) -> str:
    """A DATETIME packs its parts into five bytes, and a TIMESTAMP counts seconds in four. A fraction may follow."""
    if stored[0] < 0x80:
        moment, fraction = datetime.fromtimestamp(int.from_bytes(stored[:4]), UTC).replace(tzinfo=None), stored[4:]
    else:
        packed, fraction = int.from_bytes(stored[:5]) - (1 << 39), stored[5:]
        year, month = divmod(packed >> 22, 13)
        moment = datetime(year, month, packed >> 17 & 31, packed >> 12 & 31, packed >> 6 & 63, packed & 63)
    return f"{moment}.{int.from_bytes(fraction):0{2 * len(fraction)}}" if any(fraction) else str(moment)
