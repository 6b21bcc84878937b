"""The types of values. A type is plain data; what can be done with it is a dialect's `Semantics`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lesson_engine.records import record
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.keywords import quote_name
from lesson_engine.sql.syntax.expressions import Expression

if TYPE_CHECKING:
    from lesson_engine.sql.bound import Bound


@record
class Type:
    """`name` and `category` are pg_type's, and `display` is how an error message words the type.

    `element` is what an array or a range holds, `labels` are an enum's, and `fields` are a record's.
    A composite type is a record with a `display` of its own. A domain is its underlying type, with `domain` set.
    """

    name: str
    display: str
    category: str = "U"
    modifiers: tuple[int, ...] = ()
    element: Type | None = None
    labels: tuple[str, ...] = ()
    fields: tuple[tuple[str, Type], ...] = ()
    domain: Domain | None = None
    collation: str = ""
    """POSIX, or one that the model lacks, so that the values can be told apart but not put in order."""
    ranks: tuple[float, ...] = ()
    """The value that stands for each label of a PostgreSQL enum, and sorts it. It outlasts any change to the labels."""
    uncommitted: frozenset[float] = frozenset()
    """The ranks that the open transaction has added, and so may not use."""

    @property
    def base(self) -> Type:
        """The type without its length, precision or scale, and without a domain's constraints."""
        if self.domain:
            return self.domain.underlying.base
        if not self.modifiers:
            return self
        return replace(self, modifiers=(), element=self.element and self.element.base)

    @property
    def is_array(self) -> bool:
        return self.category == "A"

    @property
    def is_opaque(self) -> bool:
        """Whether the model only stores a value's text, and gives it back."""
        return self.category == "O"

    @property
    def item(self) -> Type:
        """The element, of a type that is known to have one."""
        assert self.element is not None
        return self.element

    @property
    def declared(self) -> str:
        """The type as a column's definition shows it, modifiers included."""
        if self.domain or not self.modifiers:
            return self.display
        if self.is_array:
            return f"{self.item.declared}[]"
        modifiers = f"({','.join(map(str, self.modifiers))})"
        first, _, rest = self.display.partition(" ")
        return f"{first}{modifiers} {rest}" if self.category == "D" else self.display + modifiers


@dataclass(frozen=True, slots=True, eq=False)
class Domain:
    """Each check has a name, and makes the condition that a value must not fail."""

    underlying: Type
    not_null: bool = False
    checks: tuple[tuple[str, Callable[[Bound], Bound]], ...] = ()
    default: Expression | None = None
    collation: str = "default"
    not_null_name: str = ""
    parent: str = ""
    """The domain that it was made from, if any. It has that one's constraints among its own."""

    @property
    def has_constraints(self) -> bool:
        return self.not_null or bool(self.checks)


BOOL = Type("bool", "boolean", "B")
INT2 = Type("int2", "smallint", "N")
INT4 = Type("int4", "integer", "N")
INT8 = Type("int8", "bigint", "N")
NUMERIC = Type("numeric", "numeric", "N")
FLOAT4 = Type("float4", "real", "N")
FLOAT8 = Type("float8", "double precision", "N")
TEXT = Type("text", "text", "S")
VARCHAR = Type("varchar", "character varying", "S")
BPCHAR = Type("bpchar", "character", "S")
NAME = Type("name", "name", "S")
CHAR = Type("char", '"char"', "Z")
UNKNOWN = Type("unknown", "unknown", "X")
DATE = Type("date", "date", "D")
TIME = Type("time", "time without time zone", "D")
TIMESTAMP = Type("timestamp", "timestamp without time zone", "D")
TIMESTAMPTZ = Type("timestamptz", "timestamp with time zone", "D")
INTERVAL = Type("interval", "interval", "T")
UUID = Type("uuid", "uuid")
BYTEA = Type("bytea", "bytea")
BIT = Type("bit", "bit", "V")
JSON = Type("json", "json")
JSONB = Type("jsonb", "jsonb")
OID = Type("oid", "oid", "N")
REGCLASS = Type("regclass", "regclass", "N")
REGTYPE = Type("regtype", "regtype", "N")
XID = Type("xid", "xid")
XID8 = Type("xid8", "xid8")
TID = Type("tid", "tid")
REFCURSOR = Type("refcursor", "refcursor")
VOID = Type("void", "void", "P")
RECORD = Type("record", "record", "P")
CITEXT = Type("citext", "citext", "S")
"""From the extension of that name, which so many schemas use for e-mail addresses that the model has it."""

RANGES = tuple(
    Type(name, name, "R", element=element)
    for name, element in {
        "int4range": INT4,
        "int8range": INT8,
        "numrange": NUMERIC,
        "daterange": DATE,
        "tsrange": TIMESTAMP,
        "tstzrange": TIMESTAMPTZ,
    }.items()
)

BY_NAME = {
    type.name: type
    for type in (
        *(BOOL, INT2, INT4, INT8, NUMERIC, FLOAT4, FLOAT8, TEXT, VARCHAR, BPCHAR, NAME, CHAR, UNKNOWN),
        *(DATE, TIME, TIMESTAMP, TIMESTAMPTZ, INTERVAL, UUID, BYTEA, BIT, JSON, JSONB, *RANGES),
        *(OID, REGCLASS, REGTYPE, XID, XID8, TID, REFCURSOR, VOID, RECORD),
    )
}
"""The built-in types that the model has."""

ALWAYS_NULL = {
    name: Type(name, name, category)
    for name, category in {
        "inet": "I",
        "cidr": "I",
        "macaddr": "U",
        "money": "N",
        "tsvector": "U",
        "pg_lsn": "U",
    }.items()
}
"""Types that a step may give a column, though any value but null is refused. Set-up makes them opaque instead."""


TSVECTOR = Type("tsvector", "tsvector", "O")
REGCONFIG = Type("regconfig", "regconfig", "O")


def array_of(element: Type) -> Type:
    return Type(f"_{element.name}", f"{element.display}[]", "A", element.modifiers, element)


def enum_type(name: str, labels: tuple[str, ...]) -> Type:
    return Type(name, quote_name(name), "E", labels=tuple(labels), ranks=tuple(range(len(labels))))


def composite_type(name: str, fields: tuple[tuple[str, Type], ...]) -> Type:
    return Type("record", quote_name(name), "C", fields=fields)


def domain_type(name: str, domain: Domain) -> Type:
    return replace(domain.underlying, display=quote_name(name), domain=domain)


def opaque_type(name: str) -> Type:
    return Type(name, quote_name(name), "O")


def record_of(fields: tuple[tuple[str, Type], ...]) -> Type:
    if any(inner.fields for _, field in fields for _, inner in field.fields):
        raise not_modelled("a row inside a row inside a row")
    return replace(RECORD, fields=fields)
