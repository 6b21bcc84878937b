"""The statements inside functions, procedures and triggers, and the touches that a step makes through them."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from lesson_engine.diagnose.sql.analysis import Analysis
from lesson_engine.diagnose.sql.tokens import Token, edited, split, tokens, verb
from lesson_engine.diagnose.sql.touches import Given, Touch
from lesson_engine.script.transcript import Dialect
from lesson_engine.sql.errors import Refusal
from lesson_engine.sql.syntax.expressions import Call, walk

_DEPTH = 3
_VERBS = ("select", "perform", "insert", "replace", "update", "delete", "merge", "with", "call")
_BEFORE_A_STATEMENT = ("begin", "then", "else", "loop", "do", "query", "row", "in", "")
_DEFINING = ("alter", "create", "drop", "lock", "truncate", "vacuum", "reindex", "cluster", "refresh", "analyze")
_BEFORE_A_TABLE = ("table", "tables", "on", "references", "truncate", "lock", "only", "exists", "partition")
_NOT_A_TABLE = (*_BEFORE_A_TABLE, "if", "delete", "update", "by", "of", "commit")


@dataclass(frozen=True, slots=True)
class Stored:
    """A routine, or a trigger on `table` for `events`. A PostgreSQL trigger has its function's statements."""

    name: str
    statements: tuple[str, ...]
    parameters: tuple[str, ...] = ()
    table: str = ""
    events: tuple[str, ...] = ()
    is_procedure: bool = False


def read_stored(definitions: Sequence[str], dialect: Dialect) -> list[Stored]:
    found: dict[str, Stored] = {}
    for definition in definitions:
        text = re.sub(r"/\*!\d*|\*/", " ", definition) if dialect == "mysql" else definition
        words = tokens(text, dialect)
        keys = [token.key for token in words]
        kind = next((key for key in keys[:12] if key in ("function", "procedure", "trigger")), "")
        if not kind or keys[0] != "create" or "table" in keys[:3]:
            continue
        name, after = _name(words, keys.index(kind) + 1, dialect)
        if kind != "trigger":
            bodies = [token.text for token in words if token.kind == "string" and token.text.startswith("$")]
            body = re.sub(r"^\$\w*\$|\$\w*\$$", "", bodies[0]) if bodies else text
            parameters = _parameters(words[after:], dialect)
            found[name] = Stored(name, _statements(body, dialect), parameters, is_procedure=kind == "procedure")
        elif "on" in keys:
            events = tuple(key for key in keys[: keys.index("on")] if key in ("insert", "update", "delete"))
            function = found.get(_name(words, keys.index("execute") + 2, dialect)[0]) if "execute" in keys else None
            statements = function.statements if function else _statements(text, dialect)
            table = _name(words, keys.index("on") + 1, dialect)[0]
            found[f"{table}.{name}"] = Stored(name, statements, (), table, events)
    return list(found.values())


def touches(
    sql: str,
    dialect: Dialect,
    columns_of: Callable[[str], Sequence[str]],
    stored: Sequence[Stored],
    variables: Mapping[str, Given] = {},
    depth: int = _DEPTH,
) -> list[Touch]:
    """The statement's own touches, and then those of the code that it calls or fires. Raises `Refusal`."""
    words = tokens(sql, dialect)
    if verb(sql, dialect) in _DEFINING:
        query = next((token.start for token in words if token.key == "select"), None)
        if query is None:
            return list(_defined(words, dialect))
        sql = " " * query + sql[query:]
    elif verb(sql, dialect) == "call":
        sql = edited(sql, [(words[0].start, words[0].end, "DO  ")]) if dialect == "mysql" else sql  # Both hold a call.
    analysis = Analysis(sql, dialect, columns_of, variables)
    found = list(analysis.touches)
    for code, bound in _invoked(analysis, stored) if depth else ():
        for statement in code.statements:
            with suppress(Refusal):  # The run will refuse it too, if it comes to that.
                inner = touches(statement, dialect, columns_of, stored, bound, depth - 1)
                found += [_inside(touch, code, bound) for touch in inner]
    return found


def _inside(touch: Touch, code: Stored, variables: Mapping[str, Given]) -> Touch:
    """A value that stands in the code's own text has no place in the step's."""
    passed = {value.at for value in variables.values()}
    rows = [{name: one if one.at in passed else replace(one, at=-1) for name, one in row.items()} for row in touch.rows]
    return replace(touch, rows=rows, stored=touch.stored or code.name)


def _invoked(analysis: Analysis, stored: Sequence[Stored]) -> Iterator[tuple[Stored, dict[str, Given]]]:
    calls = [node for node in walk(analysis.tree) if isinstance(node, Call)]
    for code in stored:
        for call in (call for call in calls if call.name.rpartition(".")[2] == code.name.lower() and not code.table):
            values = [analysis.value(argument) or Given("hole") for argument in call.arguments]
            numbered = {f"${number}": value for number, value in enumerate(values, 1)}
            yield code, {**numbered, **dict(zip(code.parameters, values, strict=False))}
        for touch in analysis.touches:
            if touch.table == code.table and ("insert" if touch.adds else touch.action) in code.events:
                row = {**touch.rows[0], **{name: value for name, value in touch.sets.items() if value}}
                yield code, {f"{age}.{name}".lower(): value for name, value in row.items() for age in ("new", "old")}


def _name(words: Sequence[Token], at: int, dialect: Dialect) -> tuple[str, int]:
    """The last part of the dotted name that starts there, and the place after it."""
    while at + 2 < len(words) and words[at + 1].key == ".":
        at += 2
    return words[at].identifier(dialect) if at < len(words) else "", at + 1


def _parameters(words: Sequence[Token], dialect: Dialect) -> tuple[str, ...]:
    names, starts = [], True
    for token in words[1:]:
        if token.depth == 0:
            break
        if starts and token.key not in ("in", "out", "inout"):
            names.append(token.identifier(dialect).lower())
        starts = token.depth == 1 and token.key in (",", "in", "out", "inout")
    return tuple(names)


def _statements(body: str, dialect: Dialect) -> tuple[str, ...]:
    found = []
    for piece in split(body, dialect):
        words = tokens(piece, dialect)
        after = zip(["", *(token.key or "name" for token in words)], words, strict=False)
        first = next((token for before, token in after if token.key in _VERBS and before in _BEFORE_A_STATEMENT), None)
        if first:
            text = re.sub(r"(?i)^perform\b", "SELECT", piece[first.start :])
            found.append(
                re.sub(
                    r"(?i)(?<!insert)(?<!merge)(?<!replace)(?<!ignore)\s+into\s+(strict\s+)?\w+(\s*,\s*\w+)*", "", text
                )
            )
    return tuple(found)


def _defined(words: Sequence[Token], dialect: Dialect) -> Iterator[Touch]:
    """The tables that DDL or LOCK names, with the columns in the brackets that follow each."""
    touch = None
    creates = [token.key for token in words[:2]] == ["create", "table"]
    listing = words[0].key in ("lock", "truncate", "drop")
    for at, token in enumerate(words[1:], 1):
        before = words[at - 1].key
        if token.kind not in ("word", "name"):
            continue
        if token.key not in _NOT_A_TABLE and (before in _BEFORE_A_TABLE or (listing and before == ",")):
            if not creates or before == "references":
                name, after = _name(words, at, dialect)
                touch = Touch(name, "define", token.identifier(dialect) if after > at + 1 else "")
                yield touch
        elif touch and not creates and _names_a_column(words, at):
            touch.mention(token.identifier(dialect).lower() if dialect == "mysql" else token.identifier(dialect))


def _names_a_column(words: Sequence[Token], at: int) -> bool:
    if words[at - 1].key == "column":
        return words[at - 2].key != "add" and words[at].key != "if"
    return words[at].depth == 1 and words[at - 1].key in ("(", ",")
