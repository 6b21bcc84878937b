"""SQL as escaped HTML with its keywords, literals and comments marked. It only colours, so it accepts any text."""

import re
from html import escape

_KEYWORDS = """
    abort access add all alter analyze and as asc begin between by cascade case check column commit committed
    concurrently conflict constraint create cross default deferrable deferred delete desc distinct do drop duplicate
    else end except exclude exclusive exists false for force foreign from full group having if ignore in index inner
    insert intersect interval into is isolation join key lateral left level like limit local lock locked materialized
    mode no not nothing nowait null of offset on only or order over primary read references release repeatable reset
    returning rollback row savepoint select serializable session set share show skip start table then to transaction
    true truncate uncommitted union unique update using vacuum valid validate values when where with
"""
KEYWORDS = frozenset(_KEYWORDS.split())
_CLAUSES = frozenset(("from", "where", "set", "values", "order", "group", "limit", "for", "returning", "and"))
_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*)|(?P<string>'[^']*')|(?P<name>"[^"]*"|`[^`]*`)|(?P<number>\d[\d.]*)|(?P<word>\w+)|[^\w\n'"`-]+|.""",
    re.DOTALL,
)


def highlighted(sql: str) -> str:
    """Each clause after a line's first is an element, so that a line too long for its column breaks between them."""
    parts: list[str] = []
    in_clause, line_has_text = False, False
    brackets: list[bool] = []  # For each that is open, whether it holds a subquery.
    for token in _TOKEN.finditer(sql):
        opens_subquery = bool(brackets) and token[0].lower() == "select"
        if opens_subquery:
            brackets[-1] = True
        starts = line_has_text and (opens_subquery or (token[0].lower() in _CLAUSES and all(brackets[-1:])))
        if in_clause and (starts or "\n" in token[0]):
            parts.append("</span>")
            in_clause = False
        if starts:
            parts.append('<span class="sql-clause is-inner">' if brackets else '<span class="sql-clause">')
            in_clause = True
        for bracket in re.findall("[()]", token[0]) if token.lastgroup is None else ():
            if bracket == "(":
                brackets.append(False)
            elif brackets:
                brackets.pop()
        line_has_text = token[0] != "\n" and (line_has_text or not token[0].isspace())
        parts.append(_token(token))
    return "".join(parts) + "</span>" * in_clause


def _token(token: re.Match[str]) -> str:
    text, kind = escape(token[0], quote=False), token.lastgroup
    if kind == "word" and token[0].lower() in KEYWORDS:
        kind = "keyword"
    return text if kind in (None, "word", "name") else f'<span class="sql-{kind}">{text}</span>'
