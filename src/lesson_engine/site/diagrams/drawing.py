"""What the diagrams share. Each is drawn twice, for a page and for a phone, so that its text is never shrunk to fit."""

import re
import textwrap
from collections.abc import Sequence
from html import escape, unescape

from markdown.extensions.toc import slugify

WIDTHS = {"wide": 720, "narrow": 340}
LINE_HEIGHT = 15


def wrapped(text: str, characters: int, at_most: int) -> list[str]:
    plain = text.replace("`", "")
    return textwrap.wrap(plain, characters, max_lines=at_most, placeholder="…", break_on_hyphens=False) or [""]


def text_lines(lines: Sequence[str], x: float, y: float, classes: str) -> str:
    """Lines centred on `x`, the first with its baseline at `y`."""
    return "".join(
        f'<text class="{classes}" x="{x:.0f}" y="{y + number * LINE_HEIGHT:.0f}">{escape(line)} </text>'
        for number, line in enumerate(lines)
    )


def arrowhead(tip: complex, direction: complex) -> str:
    """Points are complex numbers, which makes turning one a multiplication."""
    unit = direction / abs(direction)
    corners = (tip, tip - unit * (9 + 4.5j), tip - unit * (9 - 4.5j))
    return f'<polygon class="head" points="{" ".join(map(point, corners))}"/>'


def point(place: complex) -> str:
    return f"{place.real:.1f},{place.imag:.1f}"


def svg(size: str, height: float, content: str, attributes: str = 'aria-hidden="true"') -> str:
    box = f"0 0 {WIDTHS[size]} {height:.0f}"
    return f'<svg class="{size}" viewBox="{box}" {attributes} data-search-exclude>{content}</svg>'


def diagram(element: str, title: str, content: str, in_words: str, mermaid: str) -> str:
    return (
        f'<figure class="diagram"><figcaption>{title}</figcaption><{element}>{content}</{element}>'
        f'<details class="diagram-more diagram-words"><summary>In words</summary>{in_words}</details>'
        '<details class="diagram-more"><summary>Export as Mermaid</summary>'
        f'<lesson-mermaid name="{slugify(unescape(re.sub("<[^>]*>", "", title)), "-")}" data-search-exclude>'
        f'<div class="example-code" tabindex="0">{escape(mermaid)}</div>'
        "</lesson-mermaid></details></figure>"
    )
