"""psql's commands, worded as the application logic that they stand for.

psql cannot compare, so a script has its query do that: `SELECT balance, balance >= 80 AS enough`, then `\\if :enough`.
An application would select the balance and test it, and that is how the stage shows it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape

from lesson_engine.model.server import Result
from lesson_engine.script.items import Command, Item, Statement

_BUILT_IN = {":ERROR": "that failed", ":ROW_COUNT": "there was a row"}
_LONGEST_TEST = 40
_STRUCTURE = re.compile(r"'[^']*'|[(),]|\b(?:select|returning) ", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Test:
    """A query's column that an `\\if` tests. It is `redundant` if the columns before it hold all that it uses."""

    name: str
    expression: str
    query: Statement
    redundant: bool

    def cut_from_sql(self, sql: str) -> str:
        return re.sub(rf" ?, ?{re.escape(self.expression)} as {self.name}\b", "", sql, count=1, flags=re.IGNORECASE)

    def cut_from_result(self, result: Result) -> Result:
        if not (result.columns and result.types and result.rows and self.name in result.columns):
            return result
        at = result.columns.index(self.name)
        columns, types = (each[:at] + each[at + 1 :] for each in (result.columns, result.types))
        return replace(
            result, columns=columns, types=types, rows=tuple(row[:at] + row[at + 1 :] for row in result.rows)
        )


def tests(pile: Sequence[Item]) -> Iterator[tuple[Item, Test]]:
    for place, item in enumerate(pile):
        is_test = isinstance(item, Command) and item.name in ("if", "elif")
        variable = re.fullmatch(r"\\\w+ :(\w+)", item.text) if is_test else None
        if variable and (test := _origin(variable[1], pile[:place])):
            yield item, test


def _origin(name: str, earlier: Sequence[Item]) -> Test | None:
    for item in reversed(earlier):
        if isinstance(item, Command) and item.name == "set" and item.arguments.split()[0] == name:
            return None
        if isinstance(item, Statement) and item.prefix == "" and re.search(rf"\b{name}\b", item.text, re.IGNORECASE):
            return _column(name, item)
    return None


def _column(name: str, query: Statement) -> Test | None:
    head, *rest = re.split(rf" as {name}\b", " ".join(query.text.split()), maxsplit=1, flags=re.IGNORECASE)
    depth = 0
    for token in reversed([*_STRUCTURE.finditer(head)] if rest else []):
        depth += (token[0] == ")") - (token[0] == "(")
        if depth == 0 and token[0][0] not in "'(":
            expression, selected = head[token.end() :].strip(), _names(head[: token.start()])
            is_redundant = token[0] == "," and _names(expression) <= selected and not query.references
            return Test(name, expression, query, is_redundant) if len(expression) <= _LONGEST_TEST else None
    return None


def _names(sql: str) -> set[str]:
    words = re.findall(r"[a-z_]\w*", re.sub(r"'[^']*'", "", sql.lower()))
    return set(words) - {"and", "or", "not", "is", "null"}


def logic_html(command: Command, test: Test | None) -> str:
    """Empty for a command that an application has no word for."""
    match command.name:
        case "if" | "elif":
            condition = test.expression if test else _condition(command.arguments)
            return f"<b>{'if' if command.name == 'if' else 'else if'}</b> {escape(_without_colons(condition))}"
        case "else":
            return "<b>else</b>"
        case "set":
            name, _, value = command.arguments.partition(" ")
            return escape(f"{name} = {_without_colons(value)}")
        case "echo":
            return f"<b>print</b> {escape(_without_colons(command.arguments))}"
        case "retry":
            return "<b>try again</b>"
    return ""


def _condition(text: str) -> str:
    defined = re.fullmatch(r":\{\?(\w+)\}", text)
    return f"{defined[1]} was found" if defined else _BUILT_IN.get(text, text)


def _without_colons(text: str) -> str:
    return re.sub(r"(?<![\w:]):(?=[A-Za-z_])", "", text)
