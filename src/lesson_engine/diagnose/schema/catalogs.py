"""Loads definitions into the model, and reads the tables back from its catalog."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from lesson_engine.diagnose.schema.dump import NAME
from lesson_engine.diagnose.schema.tables import Column, Key, Kind, Reference, Schema, Table
from lesson_engine.diagnose.sql.parsing import identifier
from lesson_engine.diagnose.sql.stored import read_stored
from lesson_engine.model.server import Options
from lesson_engine.script import setup
from lesson_engine.script.reader import read_script
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.syntax import expressions as e
from lesson_engine.sql.types import Type

if TYPE_CHECKING:
    from lesson_engine.dialects.innodb.server import Server as Innodb
    from lesson_engine.dialects.postgres.server import Server as Postgres

KINDS: dict[str, Kind] = {
    **dict.fromkeys(("int2", "int4", "int8"), "integer"),
    **dict.fromkeys(("numeric", "float4", "float8"), "decimal"),
    **dict.fromkeys(("timestamp", "timestamptz"), "timestamp"),
    **dict.fromkeys(("json", "jsonb"), "json"),
    **dict.fromkeys(("bytea", "binary", "varbinary", "blob"), "binary"),
    **dict.fromkeys(("text", "varchar", "bpchar"), "text"),
    **{"bool": "boolean", "uuid": "uuid", "date": "date", "time": "time", "interval": "interval", "inet": "inet"},
}
"""By the catalog's name for a type."""
_CATEGORIES: dict[str, Kind] = {"A": "array", "E": "enum", "R": "range", "N": "decimal"}
_INTEGERS = {8: "tinyint", 16: "smallint", 24: "mediumint", 32: "int", 64: "bigint"}
_PARTITION = re.compile(
    rf"(?:alter\s+table\s+(?:only\s+)?{NAME}\s+attach\s+partition\s+{NAME}|create\s+table\s+{NAME}\s+partition\s+of\s+{NAME})"
    r"\s+(?:for\s+values\s+(?:(?:from|in)\s*\(\s*'?([^',)]*))?|default)",
    re.IGNORECASE,
)


def schema_text(statements: Iterable[str]) -> str:
    return "".join(f"{statement};\n" for statement in statements)


def load(statements: Sequence[str], dialect: Dialect, preferred: Sequence[str] = ()) -> Schema:
    """Raises `Stopped`. Invented rows go to a partition that is `preferred`, if any is."""
    script = read_script("SELECT 1", dialect, schema=schema_text(statements))
    server, _ = setup.start(script, Options())
    found = _postgres(cast("Postgres", server)) if dialect == "postgres" else _innodb(cast("Innodb", server))
    tables = {table.name: table for table in found}
    parents = {}
    for partition, parent, first in sorted(_partitions(statements), key=lambda one: one[0] in preferred):
        parents[partition] = parent
        if parent in tables and first and first.lower() != "minvalue":
            tables[parent] = _with_partition_key(tables[parent], statements, first)
    for partition, parent in list(parents.items()):
        parents |= {key.name: parent for key in tables[partition].keys} if partition in tables else {}
        tables.pop(partition, None)
    return Schema(dialect, tuple(statements), tables, read_stored(statements, dialect), parents)


def _partitions(statements: Sequence[str]) -> Iterator[tuple[str, str, str | None]]:
    """Each partition, its parent, and a value that belongs in it."""
    for found in filter(None, map(_PARTITION.match, statements)):
        yield (found[2] or found[3]).strip('"'), (found[1] or found[4]).strip('"'), found[5]


def _with_partition_key(table: Table, statements: Sequence[str], first: str) -> Table:
    pattern = rf'(?is)create\s+table\s+(?:\S+\.)?"?{re.escape(table.name)}"?\s*\(.*partition\s+by\s+\w+\s*\("?(\w+)'
    keys = [found[1] for sql in statements if (found := re.match(pattern, sql)) and found[1] in table.columns]
    return replace(
        table, columns={**table.columns, **{key: replace(table.columns[key], choices=(first,)) for key in keys}}
    )


def _postgres(server: "Postgres") -> Iterator[Table]:
    from lesson_engine.dialects.postgres.storage import catalog

    for table in server.catalog.every(catalog.Table):
        checks = [check.expression for check in table.checks]
        columns = {}
        for one in table.columns:
            counted = one.sequence or (isinstance(one.default, e.Call) and one.default.name == "nextval")
            column = _column(one.name, one.type, one.not_null and not (one.default or counted or one.generated), checks)
            filled = "computed" if one.generated else one.identity or ("by default" if counted else "")
            columns[one.name] = replace(column, filled=filled)
        keys = [
            Key(
                index.name,
                tuple(node.name for key in index.keys for node in e.walk(key) if isinstance(node, e.ColumnRef)),
                index.unique or bool(index.exclusion),
                index.deferred,
            )
            for index in sorted(server.catalog.indexes(table.oid), key=lambda index: not index.primary)
        ]
        references = [
            Reference(table.name, key.columns, server.catalog.table(key.parent).name, key.parent_columns, key.deferred)
            for key in server.catalog.foreign_keys(table.oid)
        ]
        path = [table.name] if table.schema == "public" else [table.schema, table.name]
        spelt = ".".join(identifier(part, "postgres") for part in path)
        yield Table(table.name, spelt, columns, tuple(keys), tuple(references))


def _innodb(server: "Innodb") -> Iterator[Table]:
    for table in server.dictionary.tables.values():
        checks = [check.condition for check in table.checks]
        columns = {}
        for one in table.named_columns:
            generated = bool(one.generated)
            required = not (one.nullable or one.default or one.auto_increment or generated)
            column = _column(str(one.name), one.type, required, checks)
            if column.kind == "integer":
                lowest, highest = one.type.modifiers[:2]
                type = _INTEGERS[(highest - lowest).bit_length()] + " unsigned" * (lowest == 0)
                column = replace(column, unsigned=lowest == 0, size=len(str(highest)), type=type)
            columns[column.name] = replace(
                column, filled="computed" if generated else "by default" if one.auto_increment else ""
            )
        keys = tuple(Key(index.name, index.columns, index.unique) for index in table.indexes)
        references = tuple(Reference(table.name, key.columns, key.parent, key.referenced) for key in table.foreign_keys)
        yield Table(table.name, identifier(table.name, "mysql"), columns, keys, references)


def _column(name: str, type: Type, required: bool, checks: Sequence[e.Expression]) -> Column:
    kind = KINDS.get(type.display) or KINDS.get(type.name) or _CATEGORIES.get(type.category, "text")
    size, scale = (*type.modifiers, 0, 0)[:2] if kind in ("text", "binary", "decimal") else (0, 0)
    fixed = type.display == "char" or type.name == "bpchar"
    return Column(
        name,
        kind,
        required,
        size - scale if size else None,
        scale,
        fixed,
        choices=type.labels or _listed(name, checks),
        type=type.declared,
    )


def _listed(name: str, checks: Sequence[e.Expression]) -> tuple[str, ...]:
    """The values of a CHECK that lists all that the column may hold."""
    for check in checks:
        nodes = list(e.walk(check))
        if isinstance(check, e.InList | e.Quantified) and e.ColumnRef(name) in nodes:
            return tuple(node.text for node in nodes if isinstance(node, e.Constant))
    return ()
