"""How a value of one type becomes a value of another. Whether it may is for `resolution.can_cast` to say."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal

from lesson_engine.sql.bound import Value
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.types import INT4, INT8, NAME, NUMERIC, Type
from lesson_engine.sql.values import documents, forms, intervals, moments, numbers
from lesson_engine.sql.values.intervals import DAY, Interval
from lesson_engine.sql.values.sizes import check_size

Conversion = Callable[[Value], Value]


def _same(value: Value) -> Value:
    return value


def _oid(value: int) -> int:
    if not 0 <= value < 2**32:
        raise SqlError("22003", "OID out of range")
    return value


def _real(value: float) -> float:
    return numbers.checked_float(numbers.single(value), may_be_infinite=math.isinf(value), may_be_zero=not value)


def _bits_as(type: Type) -> Conversion:
    width = numbers.BITS[type.name]

    def convert(bits: str) -> int:
        if len(bits) > width:
            raise SqlError("22003", f"{type.display} out of range")
        value = int(bits or "0", 2)
        return value - (value >> width - 1 << width)

    return convert


_RULES: dict[str, Conversion] = {
    "int2 int4 > int4 int8": _same,
    "int2 int4 int8 > numeric": Decimal,
    "int2 int4 int8 > float8": float,
    "int2 int4 int8 > float4": numbers.single,
    "float4 > float8": _same,
    "float8 > float4": _real,
    "float4 > numeric": lambda value: numbers.parse_numeric(f"{value:.6g}"),
    "float8 > numeric": lambda value: numbers.parse_numeric(f"{value:.15g}"),
    "int4 > bool": bool,
    "bool > int4": int,
    "bool > text varchar bpchar": lambda value: "true" if value else "false",
    "text varchar name char citext > text varchar bpchar citext": _same,
    "bpchar > text varchar": lambda value: value.rstrip(" "),
    "bpchar > name": lambda value: forms.from_text(value, NAME).rstrip(" "),
    "int2 int4 > oid regclass": lambda value: value % 2**32,
    "int8 > oid regclass": _oid,
    "oid regclass > oid regclass int8": _same,
    "oid regclass > int4": lambda value: value - (value >> 31 << 32),
    "xid8 > xid": lambda value: value % 2**32,
    "date > timestamp timestamptz": moments.midnight,
    "timestamp timestamptz > timestamp timestamptz": _same,
    "timestamp timestamptz > date": moments.date_of,
    "timestamp timestamptz > time": lambda value: value % DAY if moments.is_finite(value) else None,
    "time > interval": lambda value: Interval(0, 0, value),
    "interval > time": lambda value: value.microseconds % DAY,
    "jsonb > json": _same,
    "bit > int4": _bits_as(INT4),
    "bit > int8": _bits_as(INT8),
}
_CONVERSIONS = {
    (source, target): function
    for rule, function in _RULES.items()
    for source in rule.partition(">")[0].split()
    for target in rule.partition(">")[2].split()
}


def conversion(source: Type, target: Type) -> Conversion | None:
    """None if the value stays as it is."""
    if source.name == target.name:
        return None
    if function := _CONVERSIONS.get((source.name, target.name)):
        return None if function is _same else function
    if source.is_array and target.is_array:
        return _each(conversion(source.item, target.item))
    if source.name in ("int4", "int8") and target.name == "bit":
        width = (*target.modifiers, 1)[0]
        check_size(width)
        return lambda value: f"{value % 2**width:0{width}b}"
    if source.name == "jsonb" and target.category in "NB":
        return _from_jsonb(target)
    if check := numbers.RANGE_CHECKS.get(target.name):
        if source.name in numbers.BITS:
            return check
        if source.name == "numeric":
            return lambda value: check(int(numbers.rounded(value)))
        if source.name in ("float4", "float8"):
            return lambda value: check(round(max(-1e30, min(value, 1e30))))
    through_text = source.category in "SX" or target.category == "S" or source.name in ("numeric", "json")
    # An inet prints its mask only when it is cast.
    if {source.name, target.name} & {"regclass", "_regclass"} or source.name == "inet" or not through_text:
        raise not_modelled(f"the cast from {source.display} to {target.display}")
    return lambda value: forms.from_text(forms.to_text(value, source), target)


def is_immutable(source: Type, target: Type) -> bool:
    """Whether the cast is free of settings such as DateStyle and TimeZone."""
    if source.is_array and target.is_array:
        return is_immutable(source.item, target.item)
    if source.name == target.name:
        return True
    categories = {source.category, target.category}
    return "timestamptz" not in (source.name, target.name) and (
        "S" not in categories or categories.isdisjoint("ADEPRT")
    )


def _each(function: Conversion | None) -> Conversion | None:
    if function is None:
        return None
    return lambda items: tuple(None if item is None else function(item) for item in items)


def _from_jsonb(target: Type) -> Conversion:
    wanted = "boolean" if target.name == "bool" else "number"
    convert = conversion(NUMERIC, target) if wanted == "number" else None

    def unwrap(text: str) -> Value:
        document = documents.load(text)
        kind = documents.kind(document)
        if kind not in (wanted, "null"):
            raise SqlError("22023", f"cannot cast jsonb {kind.replace('number', 'numeric')} to type {target.display}")
        return convert(document) if convert and document is not None else document

    return unwrap


def fitting(type: Type, explicit: bool) -> Conversion | None:
    """What makes a value respect the type's length, precision or scale."""
    if not type.modifiers:
        return None
    if type.is_array:
        return _each(fitting(type.item, explicit))
    limit = type.modifiers[0]

    def fit_text(value: str) -> str:
        if not explicit and len(value.rstrip(" ")) > limit:
            raise SqlError("22001", f"value too long for type {type.declared}")
        if type.name == "varchar":
            return value[:limit]
        check_size(limit)
        return value[:limit].ljust(limit)

    def fit_bits(value: str) -> str:
        if not explicit and len(value) != limit:
            raise SqlError("22026", f"bit string length {len(value)} does not match type {type.declared}")
        check_size(limit)
        return value[:limit].ljust(limit, "0")

    match type.name:
        case "bit":
            return fit_bits
        case "varchar" | "bpchar":
            return fit_text
        case "numeric":
            return lambda value: numbers.fit_numeric(value, *type.modifiers)
        case "interval":
            return lambda value: value._replace(microseconds=intervals.round_microseconds(value.microseconds, limit))
    return lambda value: intervals.round_microseconds(value, limit) if moments.is_finite(value) else value


def checked_modifiers(type: Type, modifiers: tuple[int, ...]) -> tuple[int, ...]:
    """The modifiers as the type keeps them."""
    first = modifiers[0]
    if type.name == "numeric":
        if len(modifiers) > 2:
            raise SqlError("22023", "invalid NUMERIC type modifier")
        if not 1 <= first <= 1000:
            raise SqlError("22023", f"NUMERIC precision {first} must be between 1 and 1000")
        if abs(modifiers[-1]) > 1000:
            raise SqlError("22023", f"NUMERIC scale {modifiers[-1]} must be between -1000 and 1000")
        return (*modifiers, 0)[:2]
    if type.name not in ("varchar", "bpchar", "bit", "time", "timestamp", "timestamptz", "interval"):
        raise SqlError("42601", f'type modifier is not allowed for type "{type.name}"')
    if len(modifiers) > 1:
        raise SqlError("22023", "invalid type modifier")
    longest = {"S": 10_485_760, "V": 83_886_080}.get(type.category)
    if longest and not 1 <= first <= longest:
        rule = "must be at least 1" if first < 1 else f"cannot exceed {longest}"
        raise SqlError("22023", f"length for type {type.name.removeprefix('bp')} {rule}")
    if not longest and not 0 <= first <= 6:
        raise not_modelled(f"{type.display} with a precision of {first}")
    return modifiers
