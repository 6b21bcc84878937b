"""COPY … FROM STDIN, in the text format that pg_dump writes and in CSV. The rows follow the statement, as in psql."""

import re
from collections.abc import Iterator, Sequence

from lesson_engine import limits
from lesson_engine.dialects.postgres.statements.targets import TargetTable
from lesson_engine.executor.plan import Rows, Run, slot_reader
from lesson_engine.executor.set_operations import mapped
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.parser.statements import Parser
from lesson_engine.sql.syntax.queries import CopyData, Insert, Query, TableRef
from lesson_engine.sql.types import UNKNOWN

_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", re.DOTALL)
_CONTROL = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
Fields = tuple[str | None, ...]


def read_copy(text: str) -> Insert:
    """As the INSERT of its rows, which it is but for its tag, and for rules, which it does not obey."""
    head, _, data = text.partition(";\n")
    parser = Parser(head)
    parser.certain = False
    parser.expect("copy")
    if parser.key == "(":
        raise parser.lacks("COPY of a query")
    name, columns = parser.qualified_name(), parser.optional_names()
    if not parser.accept("from", "stdin"):
        raise parser.lacks("COPY other than FROM STDIN")
    options = _options(parser)
    is_csv = options.get("format") == "csv"
    delimiter, null = options.get("delimiter", "," if is_csv else "\t"), options.get("null", "" if is_csv else "\\N")
    rows = list((_csv_rows if is_csv else _text_rows)(data.rstrip(" \t").removesuffix("\\."), delimiter, null))
    rows = rows[options.get("header") in ("true", "on", "1") :]
    return Insert(TableRef(name), columns, Query(CopyData((), rows)), overriding="system")


def copied_rows(columns: Sequence[str], source: CopyData, target: TargetTable) -> Rows:
    names = columns or [column.name for column in target.shape.table.columns if not column.generated]
    positions, slot = target.positions(names, len(names)), target.scope.planner.slot()

    def rows(run: Run) -> Iterator[Fields]:
        if len(source.data) > limits.ROWS:
            raise not_modelled(f"room for more than {limits.ROWS:,} rows in a table")
        for row in source.data:
            if len(row) > len(names):
                raise SqlError("22P04", "extra data after last expected column")
            if len(row) < len(names):
                raise SqlError("22P04", f'missing data for column "{names[len(row)]}"')
            yield row

    given = {position: slot_reader(slot, at, UNKNOWN) for at, position in enumerate(positions)}
    return mapped(rows, slot, target.new_row(given, "system"))


def _options(parser: Parser) -> dict[str, str]:
    """In brackets, or as they were written before release 9.0."""
    options = {}
    parser.accept("with")
    while not parser.at_end():
        if parser.accept("(") or parser.accept(")") or parser.accept(","):
            continue
        option = parser.one_of("format", "csv", "header", "delimiter", "null", "freeze")
        parser.accept("as")
        is_bare = option in ("csv", "header", "freeze") and parser.key not in ("true", "false", "on", "off")
        options[option] = "true" if is_bare else parser.setting_value()
    options["format"] = "csv" if "csv" in options else options.get("format", "text")
    if options["format"] not in ("text", "csv") or len(options.get("delimiter", ",")) != 1:
        raise not_modelled("COPY in this format")
    return options


def _text_rows(data: str, delimiter: str, null: str) -> Iterator[Fields]:
    for line in data.split("\n")[:-1]:
        if f"\\{delimiter}" in line.replace("\\\\", "") or line.replace("\\\\", "").endswith("\\"):
            raise not_modelled("a backslash before the delimiter or the end of a line in COPY's data")
        fields = line.split(delimiter)
        yield tuple([None if one == null else _ESCAPE.sub(_unescaped, one) if "\\" in one else one for one in fields])


def _unescaped(escape: re.Match[str]) -> str:
    octal, hexadecimal, other = escape.groups()
    if other:
        return _CONTROL.get(other, other)
    if not 0 < (code := int(octal, 8) if octal else int(hexadecimal, 16)) < 128:
        raise not_modelled("escapes beyond ASCII in COPY's data")
    return chr(code)


def _csv_rows(data: str, delimiter: str, null: str) -> Iterator[Fields]:
    """Python's csv module will not do, since only a field without quotes can be null."""
    fields: list[str | None] = []
    for raw, end in re.findall(rf'(?s)((?:"[^"]*+"|[^"\n{re.escape(delimiter)}])*+)(.)', data):
        if end == '"':
            raise SqlError("22P04", "unterminated CSV quoted field")
        unquoted = re.sub(r'"((?:[^"]|"")*+)"', lambda part: part[1].replace('""', '"'), raw)
        fields.append(None if raw == null else unquoted)
        if end == "\n":
            yield tuple(fields)
            fields = []
