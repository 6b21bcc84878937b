"""Each session's steps as the stage lists them: SQL as SQL, and psql's commands as the application's own logic."""

import re
from collections.abc import Iterator, Mapping
from html import escape

from lesson_engine.browser.stage.logic import logic_html
from lesson_engine.browser.stage.production import Json, Production
from lesson_engine.report.highlight import highlighted
from lesson_engine.script.items import Statement

_SLOT = "\ue000"
_SPACING = re.compile(r"""('(?:[^']|'')*'|"[^"]*")|(?:\s|--[^\n]*)+""")


def programme(production: Production) -> Json:
    words = production.staging.rules
    return {
        "sessions": [
            {
                "name": name,
                "caption": production.staging.names.get(name, ""),
                "lines": [*_lines(production, name)],
            }
            for name in production.sessions
        ],
        "rules": [
            {"words": words.get(rule.text, ""), "html": sql_html(production, rule, {})} for rule in production.rules
        ],
    }


def sql_html(production: Production, statement: Statement, variables: Mapping[str, str]) -> str:
    """Until it has a value, a variable is marked as the application's, or `version = version` would puzzle."""
    text = statement.text.replace(_SLOT, " ")
    uses = [use for use in statement.references if use.form != "?"]
    for use in reversed(uses):
        text = text[: use.start] + _SLOT + text[use.end :]
    text = _SPACING.sub(lambda found: found[1] or " ", text).strip()
    for test in production.redundant_tests(statement):
        text = test.cut_from_sql(text)
    html = highlighted(text)
    for use in uses:
        shown = f"{use.form}{variables[use.name]}{use.form}" if use.name in variables else f"app's {use.name}"
        html = html.replace(_SLOT, f"<var>{escape(shown)}</var>", 1)
    return html


def _lines(production: Production, name: str) -> Iterator[Json]:
    """`place` is the item's place in its pile, and only a statement has a `number`."""
    depth = 0
    for place, item in enumerate(production.piles[name]):
        if isinstance(item, Statement):
            yield {"place": place, "depth": depth, "html": sql_html(production, item, {}), "number": item.number}
            continue
        depth -= item.name in ("elif", "else", "endif")
        if html := logic_html(item, production.tests.get(item)):
            yield {"place": place, "depth": depth, "html": html}
        depth += item.name in ("if", "elif", "else")
