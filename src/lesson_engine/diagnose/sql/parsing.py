"""Gets a report's statement through the model's parsers: with its placeholders, and even if it was cut short."""

from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module

from lesson_engine.diagnose.sql.tokens import edited, tokens, value_rows, verb
from lesson_engine.script.items import Statement as Step
from lesson_engine.script.reader import read_script
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.errors import Refusal, SqlError
from lesson_engine.sql.syntax.expressions import ColumnRef, Statement, walk

_PARSERS = {"postgres": "lesson_engine.sql.parser", "mysql": "lesson_engine.dialects.innodb.sql.parser"}
_ENDINGS = ("", " ?", " = ?", " THEN ? END", " ? END", " END")
_TOKENS_DROPPED = 30
_ROWS_KEPT = 3
_SHORTEST_CUT = 1000
"""PostgreSQL keeps 1,023 bytes of a statement unless told otherwise."""


def tree(sql: str, dialect: Dialect) -> Statement:
    """Raises `Refusal`. A placeholder is read as a 0 of the same width, so positions are offsets into `sql`."""
    holes = [token for token in tokens(sql, dialect) if token.kind == "hole"]
    text = edited(sql, [(hole.start, hole.end, "0".ljust(len(hole.text))) for hole in holes])
    try:
        statements: tuple[Statement, ...] = import_module(_PARSERS[dialect]).parse(text)
        items = read_script(f"A: {text};", dialect).items
    except SqlError as error:
        raise Refusal(f"It is not valid SQL ({error.message}).") from None
    except RecursionError:
        raise Refusal("It is nested too deeply for the model.") from None
    # Whatever a script would take for a label, a command or a variable must not get into one.
    if len(statements) != 1 or len(items) != 1 or not isinstance(items[0], Step) or items[0].references:
        raise Refusal("It is not one plain statement.")
    return statements[0]


@lru_cache(maxsize=1024)
def parses(sql: str, dialect: Dialect) -> bool:
    try:
        tree(sql, dialect)
    except Refusal:
        return False
    return True


@lru_cache(maxsize=1024)
def identifier(name: str, dialect: Dialect) -> str:
    """The name, quoted only if it must be."""
    quote = '"' if dialect == "postgres" else "`"
    if name.isascii() and name.isidentifier() and (dialect == "mysql" or name.islower()):
        probe = f"SELECT {name} FROM {name}"
        if parses(probe, dialect) and any(isinstance(node, ColumnRef) for node in walk(tree(probe, dialect))):
            return name
    return quote + name.replace(quote, quote * 2) + quote


def seems_cut(sql: str, dialect: Dialect) -> bool:
    """Whether it stops inside brackets or quotes, or where no statement can end."""
    last = tokens(sql, dialect)[-1]
    is_open = last.depth > 0 or last.kind == "unclosed" or (last.kind == "symbol" and last.key not in ")]*")
    return is_open or last.key in ("and", "or", "where", "set", "in") or len(sql) >= _SHORTEST_CUT


def completed(sql: str, dialect: Dialect) -> str | None:
    """A whole statement that starts as this cut one does, with placeholders for what is missing."""
    return next((whole for whole in _completions(sql, dialect) if parses(whole, dialect)), None)


def _completions(sql: str, dialect: Dialect) -> Iterator[str]:
    if rows := value_rows(sql, dialect):
        yield sql[: rows[-1][1]]
    found = tokens(sql, dialect)
    for last in reversed(found[1:][-_TOKENS_DROPPED:]):
        if last.kind != "unclosed" and last.key != ".":
            closers = ")" * (last.depth + (last.key == "("))
            yield from (f"{sql[: last.end]}{ending}{closers}" for ending in _ENDINGS)


def with_few_rows(sql: str, dialect: Dialect) -> str:
    """A long batch with none of its values deadlocks no differently from a short one."""
    rows = value_rows(sql, dialect) if verb(sql, dialect) in ("insert", "replace") else []
    if len(rows) <= _ROWS_KEPT or not any(token.kind == "hole" for token in tokens(sql, dialect)):
        return sql
    return edited(sql, [(rows[_ROWS_KEPT - 1][1], rows[-1][1], "")])
