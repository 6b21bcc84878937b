"""The timeline as one picture that needs no engine: a column for each session, and time going down."""

import textwrap
from html import escape

from lesson_engine.report import wording
from lesson_engine.report.conversation import Exchange, conversation, left_out
from lesson_engine.script.transcript import Transcript

CHARACTERS = 40
"""Across a column."""
COLUMN, LINE, GAP = 320, 16, 8
STYLE = """
text { font: 12px ui-monospace, Menlo, Consolas, monospace; fill: #1f2430; white-space: pre }
.name { font-weight: 700 } .page { fill: #fff } rect { fill: #f1f3f7 } .reply { fill: #555e70 }
.wait rect { fill: #fff1cf } .wait .reply { fill: #7a5200 }
.error rect { fill: #fde4e2 } .error .reply { fill: #a8201a }
@media (prefers-color-scheme: dark) {
  text { fill: #e6e9f0 } .page { fill: #161a22 } rect { fill: #242a36 } .reply { fill: #aab2c3 }
  .wait rect { fill: #3d3212 } .wait .reply { fill: #f3c969 }
  .error rect { fill: #451f1d } .error .reply { fill: #ff9d96 }
}"""


def svg(transcript: Transcript) -> str:
    sessions = wording.in_order(transcript.sessions)
    parts = [_text(name, GAP + place * COLUMN, 2 * GAP + LINE // 2, "name") for place, name in enumerate(sessions)]
    top = 2 * GAP + LINE
    for exchange in conversation(transcript):
        box, height = _box(exchange, GAP + sessions.index(exchange.session) * COLUMN, top)
        parts.append(box)
        top += height + GAP
    width = GAP + len(sessions) * COLUMN
    for line in (line for note in left_out(transcript) for line in textwrap.wrap(note, CHARACTERS * len(sessions))):
        parts.append(_text(line, GAP, top + LINE - 4, "reply"))
        top += LINE
    size = f'width="{width}" height="{top + GAP}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {top + GAP}" role="img">'
        f"<title>The steps of {_escaped(wording.listed(sessions))}</title><style>{STYLE}</style>"
        f'<rect class="page" {size}/>{"".join(parts)}</svg>\n'
    )


def _box(exchange: Exchange, left: int, top: int) -> tuple[str, int]:
    request = f"{exchange.step}. {exchange.request}" if exchange.request else f"Step {exchange.step} resumes"
    lines = [(line, "") for line in textwrap.wrap(request, CHARACTERS)]
    lines += [(line, "reply") for line in textwrap.wrap(f"→ {exchange.reply}", CHARACTERS)]
    height = len(lines) * LINE + GAP
    texts = "".join(_text(line, left, top + number * LINE, kind) for number, (line, kind) in enumerate(lines, 1))
    frame = f'<rect x="{left}" y="{top}" width="{COLUMN - GAP}" height="{height}" rx="5"/>'
    return f'<g class="{exchange.kind}">{frame}{texts}</g>', height


def _text(text: str, left: int, baseline: int, kind: str) -> str:
    return f'<text class="{kind}" x="{left + GAP}" y="{baseline}">{_escaped(text)}</text>'


def _escaped(text: str) -> str:
    """XML has no way to write a control character."""
    return escape(wording.visible(text))
