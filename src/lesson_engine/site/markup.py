"""The small pieces of HTML that many blocks need."""

import json
import re
from html import escape


def inline(text: object) -> str:
    """Plain text in which backticks mark code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(str(text)))


def data_script(value: object) -> str:
    text = json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json">{text}</script>'


def ids_in(html: str) -> set[str]:
    return set(re.findall(r'<[^<>]* id="([^"]*)"', html))
