"""Each session's steps as the stage lists them: SQL as SQL, and psql's commands as the application's own logic."""

import re
from collections.abc import Iterator, Mapping, Sequence
from html import escape

from lesson_engine.browser.stage.production import Json, Production
from lesson_engine.report.highlight import highlighted
from lesson_engine.script.items import Command, Item, Statement

_SLOT = "\ue000"
_SPACING = re.compile(r"""('(?:[^']|'')*'|"[^"]*")|(?:\s|--[^\n]*)+""")
_BUILT_IN = {":ERROR": "that failed", ":ROW_COUNT": "there was a row"}
_LONGEST_TEST = 36


def programme(production: Production) -> Json:
    words = production.staging.rules
    return {
        "sessions": [
            {
                "name": name,
                "caption": production.staging.names.get(name, ""),
                "lines": [*_lines(production.piles[name])],
            }
            for name in production.sessions
        ],
        "rules": [{"words": words.get(rule.text, ""), "html": sql_html(rule, {})} for rule in production.rules],
    }


def sql_html(statement: Statement, variables: Mapping[str, str]) -> str:
    """A variable shows as its name until it has a value."""
    text = statement.text.replace(_SLOT, " ")
    uses = [use for use in statement.references if use.form != "?"]
    for use in reversed(uses):
        text = text[: use.start] + _SLOT + text[use.end :]
    html = highlighted(_SPACING.sub(lambda found: found[1] or " ", text).strip())
    for use in uses:
        shown = f"{use.form}{variables[use.name]}{use.form}" if use.name in variables else use.name
        html = html.replace(_SLOT, f"<var>{escape(shown)}</var>", 1)
    return html


def _lines(pile: Sequence[Item]) -> Iterator[Json]:
    """`place` is the item's place in its pile, and only a statement has a `number`."""
    depth = 0
    for place, item in enumerate(pile):
        if isinstance(item, Statement):
            yield {"place": place, "depth": depth, "html": sql_html(item, {}), "number": item.number}
            continue
        depth -= item.name in ("elif", "else", "endif")
        if html := _logic(item, pile[:place]):
            yield {"place": place, "depth": depth, "html": html}
        depth += item.name in ("if", "elif", "else")


def _logic(command: Command, earlier: Sequence[Item]) -> str:
    match command.name:
        case "if" | "elif":
            return f"<b>{'if' if command.name == 'if' else 'else if'}</b> {escape(_test(command.arguments, earlier))}"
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


def _without_colons(text: str) -> str:
    return re.sub(r"(?<![\w:]):(?=[A-Za-z_])", "", text)


def _test(condition: str, earlier: Sequence[Item]) -> str:
    if found := re.fullmatch(r":\{\?(\w+)\}", condition):
        return f"{found[1]} was found"
    if condition in _BUILT_IN or not re.fullmatch(r":\w+", condition):
        return _BUILT_IN.get(condition, condition)
    name = condition[1:]
    for item in reversed(earlier):
        if isinstance(item, Command) and item.name == "set" and item.arguments.split()[0] == name:
            break
        if isinstance(item, Statement) and item.prefix == "" and (expression := _selected_as(name, item.text)):
            return expression if len(expression) <= _LONGEST_TEST else name
    return name


def _selected_as(name: str, sql: str) -> str:
    """The expression that the query names so: `balance >= 80` in `SELECT id, balance >= 80 AS enough`."""
    sql = " ".join(sql.split())
    alias = re.search(rf" as {name}\b", sql, re.IGNORECASE)
    if alias is None:
        return ""
    depth = 0
    for token in reversed(
        [*re.finditer(r"'[^']*'|[(),]|\b(?:select|returning) ", sql[: alias.start()], re.IGNORECASE)]
    ):
        depth += (token[0] == ")") - (token[0] == "(")
        if depth == 0 and token[0][0] not in "'(":
            return sql[token.end() : alias.start()].strip()
    return ""
