"""A sequence diagram, drawn from the runs of one or more examples. What they share is drawn once, then they branch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import takewhile
from typing import Any

from lesson_engine.dialects import PRODUCTS
from lesson_engine.report.conversation import Branch, Exchange, conversation, mermaid_sequence
from lesson_engine.report.html import COLOURS
from lesson_engine.site.blocks import AuthorError, Block, fields
from lesson_engine.site.diagrams.drawing import LINE_HEIGHT, WIDTHS, arrowhead, diagram, svg, text_lines, wrapped
from lesson_engine.site.library import Context
from lesson_engine.site.markup import inline

_CHARACTER_WIDTH = 7
_DATABASE = ""
"""The database's lifeline, among those of the sessions."""


@dataclass(frozen=True, slots=True)
class _Stage:
    """Where the lifelines stand at one size."""

    size: str
    names: Mapping[str, str]
    database: str

    @property
    def lifelines(self) -> dict[str, float]:
        order = list(self.names)
        order.insert((len(order) + 1) // 2, _DATABASE)
        width = WIDTHS[self.size]
        margin = min(max(width * 0.11, 46), width / len(order) / 2)
        return {name: margin + place * (width - 2 * margin) / (len(order) - 1) for place, name in enumerate(order)}

    def colour(self, session: str) -> str:
        return f"s{list(self.names).index(session) % COLOURS}" if session else "database"

    def heads(self) -> str:
        half = min(70, min(self.lifelines.values()) - 1)
        parts = []
        for name, x in self.lifelines.items():
            lines = wrapped(self.names.get(name, self.database), max(int(half / 3.4), 10), 2)
            parts.append(
                f'<g class="actor {self.colour(name)}"><rect x="{x - half:.0f}" y="4" width="{2 * half:.0f}" '
                f'height="36" rx="7"/>{text_lines(lines, x, 34 - 7.5 * len(lines), "name")}</g>'
            )
        return svg(self.size, 40, "".join(parts))

    def messages(self, exchanges: Sequence[Exchange], earlier: Sequence[Exchange]) -> str:
        kinds = {exchange.session: exchange.kind for exchange in earlier}
        y, groups = 8.0, []
        for exchange in exchanges:
            top, parts = y, list[str]()
            own, database = self.lifelines[exchange.session], self.lifelines[_DATABASE]
            if exchange.request is not None:
                y = self._arrow(parts, "request", f"{exchange.step}. {exchange.request}", (own, database), y)
            label = exchange.reply if exchange.request is not None else f"step {exchange.step}: {exchange.reply}"
            y = self._arrow(parts, f"reply {exchange.kind}", label, (database, own), y) + 8
            for session in self.names:
                is_own = session == exchange.session
                start = top if kinds.get(session) == "wait" else y - 11
                end = y if not is_own or exchange.kind == "wait" else y - 11
                if end > start and (is_own or kinds.get(session) == "wait"):
                    parts.insert(0, f'<path class="waiting" d="M{self.lifelines[session]:.0f} {start:.0f}V{end:.0f}"/>')
            kinds[exchange.session] = exchange.kind
            groups.append(
                f'<g class="exchange {self.colour(exchange.session)}"><rect class="band" x="1" y="{top - 3:.0f}" '
                f'width="{WIDTHS[self.size] - 2}" height="{y - top + 2:.0f}" rx="6"/>{"".join(parts)}</g>'
            )
        lines = "".join(f'<path class="lifeline" d="M{x:.0f} 0V{y:.0f}"/>' for x in self.lifelines.values())
        return svg(self.size, y, lines + "".join(groups))

    def _arrow(self, parts: list[str], classes: str, text: str, ends: tuple[float, float], y: float) -> float:
        start, end = ends
        room = max(abs(end - start) - 16, 190)
        lines = wrapped(text, int(room / _CHARACTER_WIDTH), 8)
        half = max(map(len, lines)) * _CHARACTER_WIDTH / 2
        middle = min(max((start + end) / 2, half + 4), WIDTHS[self.size] - half - 4)
        level = y + len(lines) * LINE_HEIGHT + 5
        head = "" if classes.endswith("wait") else arrowhead(complex(end, level), end - start)
        parts.append(
            f'<g class="{classes}"><path d="M{start:.0f} {level:.0f}H{end:.0f}"/>{head}'
            f"{text_lines(lines, middle, y + 13, 'label')}</g>"
        )
        return level + 3


def _path(path: dict[str, Any], context: Context) -> tuple[list[Exchange], list[Exchange]]:
    """A path's exchanges as the engine gives them, and the same with the author's notes added."""
    exchanges = conversation(context.library.example(path["example"]).run())
    notes = path.get("notes", {})
    if unknown := notes.keys() - {exchange.step for exchange in exchanges}:
        raise AuthorError(f"{path['example']} sends no step {', '.join(map(str, unknown))} for the note")
    noted = [
        replace(each, explanation=f"{notes[each.step]} {each.explanation}")
        if each.step in notes and each.request is not None
        else each
        for each in exchanges
    ]
    return exchanges, noted


def _in_words(exchanges: Sequence[Exchange], names: Mapping[str, str]) -> str:
    items = []
    for each in exchanges:
        name = f"<b>{escape(names[each.session])}</b>"
        said = (
            f"{name} sends <code>{escape(each.request)}</code> and" if each.request else f"{name}, in step {each.step},"
        )
        outcome = escape(each.reply) if each.kind == "wait" else f"gets <code>{escape(each.reply)}</code>"
        items.append(f"<li>{said} {outcome}. <span>{inline(each.explanation)}</span></li>")
    return f"<ul>{''.join(items)}</ul>"


def sequence_block(block: Block, context: Context) -> str:
    header = fields(block.header, "title paths", "names")
    paths = [
        fields(path, "example when" if len(header["paths"]) > 1 else "example", "when notes")
        for path in header["paths"]
    ]
    plain, noted = zip(*(_path(path, context) for path in paths), strict=True)
    common = len(
        list(
            takewhile(lambda each: len({(e.session, e.request, e.reply) for e in each}) == 1, zip(*plain, strict=False))
        )
    )
    shared = noted[0][:common]
    branches = [Branch(path["when"], each[common:]) for path, each in zip(paths, noted, strict=True) if len(paths) > 1]
    sessions = dict.fromkeys(exchange.session for each in plain for exchange in each)
    names = {session: f"{session}: {name}" for session, name in header.get("names", {}).items() if session in sessions}
    names |= {session: session for session in sessions if session not in names}
    database = PRODUCTS[context.library.example(paths[0]["example"]).dialect]
    stages = [_Stage(size, names, database) for size in WIDTHS]

    def drawn(exchanges: Sequence[Exchange], earlier: Sequence[Exchange] = ()) -> str:
        return "".join(stage.messages(exchanges, earlier) for stage in stages)

    content = f'<div class="sequence-heads">{"".join(stage.heads() for stage in stages)}</div>'
    content += f'<div class="sequence-part">{drawn(shared)}</div>'
    words = _in_words(shared, names)
    for branch in branches:
        label, tail = inline(branch.label), drawn(branch.exchanges, shared)
        content += f'<div class="sequence-part branch"><div class="sequence-when">{label}</div>{tail}</div>'
        words += f"<p><b>{label}</b></p>{_in_words(branch.exchanges, names)}"
    mermaid = mermaid_sequence(database, names, shared, branches)
    return diagram("lesson-sequence", inline(header["title"]), content, words, mermaid)
