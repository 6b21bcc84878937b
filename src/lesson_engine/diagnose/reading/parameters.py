"""Writes a log's parameters into their statement, as literals. A parameter that cannot be read stays a placeholder."""

import ast
import json
import re
from collections.abc import Mapping

from lesson_engine.diagnose.sql.tokens import edited, tokens
from lesson_engine.script.lexical import LEXICONS
from lesson_engine.script.transcript import Dialect

_POSTGRES_PARAMETER = re.compile(r"(\$\d+) = ('(?:[^']|'')*+'|NULL)")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_CUT = re.compile(r"\.\.\. \(\d+ characters truncated\) \.\.\.")
_TIMES = {
    "datetime": "{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:06}",
    "date": "{:04}-{:02}-{:02}",
    "time": "{:02}:{:02}:{:02}",
}


def from_postgres(sql: str, described: str) -> str:
    """From the server's `Parameters: $1 = '7'`. Each stays quoted, so that it takes its type from its place."""
    return _filled(sql, dict(_POSTGRES_PARAMETER.findall(described)), "postgres")


def from_python(sql: str, printed: str, dialect: Dialect | None = None) -> list[str]:
    """From a tuple, a dict or Rails' pairs. There is one statement for each set of parameters, and at least one."""
    dialect = dialect or ("mysql" if "`" in sql else "postgres")
    try:
        node = ast.parse(printed.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return [sql]
    sets = [node]
    if isinstance(node, ast.List | ast.Tuple) and node.elts:
        if all(isinstance(item, ast.Dict | ast.Tuple) for item in node.elts):
            sets = node.elts
        elif all(isinstance(item, ast.List) and len(item.elts) == 2 for item in node.elts):
            sets = [ast.Tuple([item.elts[1] for item in node.elts if isinstance(item, ast.List)])]
    return [_filled(sql, _literals(values, dialect), dialect) for values in sets]


def _literals(node: ast.expr, dialect: Dialect) -> dict[str, str]:
    named: dict[str, ast.expr] = {}
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        named = {f"%({key.value!s})s": value for key, value in pairs if isinstance(key, ast.Constant)}
    elif isinstance(node, ast.Tuple | ast.List):
        named = {f"${number}": value for number, value in enumerate(node.elts, 1)}
    return {name: literal for name, value in named.items() if (literal := _literal(value, dialect))}


def _literal(node: ast.expr, dialect: Dialect) -> str | None:
    quoted = LEXICONS[dialect].quote_literal
    match node:
        case ast.Constant(None) | ast.Name("nil" | "null"):
            return "NULL"
        case ast.Constant(bool(truth)):
            return str(truth).lower()
        case ast.Name("true" | "false" as word):
            return word
        case ast.Constant(int() | float() as number) if abs(number) < 1e40:
            return str(number)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)) if number < 1e40:
            return f"(-{number})"
        case ast.Constant(str(text)) if not _CUT.search(text):
            return quoted(text.replace("\0", "").encode(errors="replace").decode())
        case ast.List(items) if items and all(literals := [_literal(item, dialect) or "" for item in items]):
            return f"ARRAY[{', '.join(literals)}]"
        case ast.Call(ast.Attribute(attr=name) | ast.Name(name), arguments):
            return _constructed(name, arguments, dialect)
    return None


def _constructed(name: str, arguments: list[ast.expr], dialect: Dialect) -> str | None:
    """Such as Decimal('1.5'), UUID('…'), Jsonb({…}) and datetime.date(2026, 1, 1)."""
    quoted = LEXICONS[dialect].quote_literal
    try:
        values = [ast.literal_eval(argument) for argument in arguments]
        if name in _TIMES:
            return quoted(_TIMES[name].format(*map(int, values), 0, 0, 0, 0))
        if name in ("Json", "Jsonb"):
            return quoted(json.dumps(values[0]))
    except (ValueError, TypeError, IndexError, OverflowError):
        return None
    if name == "Decimal" and values and _NUMBER.fullmatch(str(values[0])):
        return f"({values[0]})" if str(values[0]).startswith("-") else str(values[0])
    return _literal(arguments[0], dialect) if len(arguments) == 1 else None


def _filled(sql: str, literals: Mapping[str, str], dialect: Dialect) -> str:
    if not literals:
        return sql
    holes = [token for token in tokens(sql, dialect) if token.kind == "hole"]
    names = [f"${number}" if hole.text in ("?", "%s") else hole.text for number, hole in enumerate(holes, 1)]
    pairs = zip(holes, names, strict=True)
    return edited(sql, [(hole.start, hole.end, literals[name]) for hole, name in pairs if name in literals])
