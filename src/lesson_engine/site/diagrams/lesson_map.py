"""A lesson map: nodes on the author's grid, and edges that bend round whatever is in their way."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from lesson_engine.report.conversation import mermaid_text
from lesson_engine.site.blocks import AuthorError, Block, fields
from lesson_engine.site.diagrams.drawing import WIDTHS, arrowhead, diagram, point, svg, text_lines, wrapped
from lesson_engine.site.library import Context
from lesson_engine.site.markup import inline

_ROWS = {"wide": (116, 0), "narrow": (160, 80)}
"""The distance between rows, and how far every other column drops to leave room for arrows beside it."""
_NODE_HEIGHT = 50
_BENDS = (0, 50, -50, 110, -110, 170, -170, 240, -240)
_SAMPLES = 80
Fields = dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Box:
    centre: complex
    width: float
    height: float

    def covers(self, place: complex, margin: float = 0) -> bool:
        offset = place - self.centre
        return abs(offset.real) < self.width / 2 + margin and abs(offset.imag) < self.height / 2 + margin

    def overlaps(self, other: "_Box") -> bool:
        return _Box(self.centre, self.width + other.width, self.height + other.height).covers(other.centre, 2)

    def rectangle(self, radius: float) -> str:
        corner = self.centre - complex(self.width, self.height) / 2
        return (
            f'<rect x="{corner.real:.0f}" y="{corner.imag:.0f}" '
            f'width="{self.width:.0f}" height="{self.height:.0f}" rx="{radius}"/>'
        )


def _boxes(nodes: Sequence[Fields], size: str) -> dict[str, _Box]:
    width, (row_pitch, stagger) = WIDTHS[size], _ROWS[size]
    columns = max(node["at"][0] for node in nodes) + 1
    across = min(146, (width - 8) / columns * 0.86)
    pitch = min((width - 16 - across) / max(columns - 1, 1), 340)
    left = (width - pitch * (columns - 1)) / 2

    def box(column: int, row: int) -> _Box:
        return _Box(complex(left + column * pitch, 45 + row * row_pitch + column % 2 * stagger), across, _NODE_HEIGHT)

    return {node["id"]: box(*node["at"]) for node in nodes}


def _route(start: _Box, end: _Box, boxes: Sequence[_Box], frame: _Box, *, two_way: bool) -> list[complex]:
    """The straightest curve that crosses least, as points from the border of one node to the border of the other."""
    along = end.centre - start.centre

    def curve(bend: float) -> list[complex]:
        control = start.centre + along / 2 + bend * 1j * along / abs(along)
        shares = (sample / _SAMPLES for sample in range(_SAMPLES + 1))
        points = ((1 - t) ** 2 * start.centre + 2 * t * (1 - t) * control + t**2 * end.centre for t in shares)
        return [each for each in points if not start.covers(each, 1) and not end.covers(each, 2)]

    def crossings(points: list[complex]) -> int:
        return sum(
            not frame.covers(each) or any(box.covers(each, 8) for box in boxes if box not in (start, end))
            for each in points
        )

    return min(map(curve, _BENDS[two_way:]), key=crossings)


def _label_box(route: Sequence[complex], width: float, taken: Sequence[_Box], frame: _Box) -> _Box:
    def within(place: complex) -> complex:
        return complex(min(max(place.real, width / 2 + 2), frame.width - width / 2 - 2), place.imag)

    choices = [_Box(within(route[int(len(route) * share)]), width, 22) for share in (0.45, 0.33, 0.64, 0.22, 0.74)]
    return min(choices, key=lambda box: sum(box.overlaps(other) for other in taken))


def _characters(label: str, width: float, size: str) -> int:
    """How many fit on a line. Capitals are wider, and a word that is still too long is better tight than broken."""
    each = (7.4 if size == "wide" else 6.6) * (1.2 if re.search("[A-Z]{4}", label) else 1)
    return max(int(width / each), *map(len, label.split()))


def _drawing(nodes: Sequence[Fields], edges: Sequence[Fields], size: str) -> str:
    boxes = _boxes(nodes, size)
    height = max(box.centre.imag for box in boxes.values()) + 45
    frame = _Box(complex(WIDTHS[size], height) / 2, WIDTHS[size], height)
    labels = {node["id"]: str(node["label"]).replace("`", "") for node in nodes}
    pairs = {(edge["from"], edge["to"]) for edge in edges}
    taken, lines, handles = list(boxes.values()), [], []
    for number, node in enumerate(nodes):
        box, label = boxes[node["id"]], labels[node["id"]]
        text = wrapped(label, _characters(label, box.width, size), 3)
        drawn = box.rectangle(9) + text_lines(text, box.centre.real, box.centre.imag + 12 - 7.5 * len(text), "name")
        handles.append(_handle("node", number, label, drawn))
    for number, edge in enumerate(edges, len(nodes)):
        source, target, label = edge["from"], edge["to"], str(edge["label"]).replace("`", "")
        route = _route(boxes[source], boxes[target], list(boxes.values()), frame, two_way=(target, source) in pairs)
        path = f'<path d="M{"L".join(map(point, [*route[:-1:3], route[-1]]))}"/>'
        lines.append(f'<g class="wire" data-item="{number}">{path}{arrowhead(route[-1], route[-1] - route[-2])}</g>')
        text = [label if size == "wide" else "i"]
        taken.append(box := _label_box(route, len(text[0]) * 6.2 + 14, taken, frame))
        drawn = box.rectangle(11) + text_lines(text, box.centre.real, box.centre.imag + 4, "label")
        handles.append(_handle("edge", number, f"{labels[source]} {label} {labels[target]}", drawn))
    return svg(size, height, "".join(lines + handles), 'role="group" aria-label="Nodes and edges"')


def _handle(kind: str, number: int, name: str, content: str) -> str:
    return f'<g class="{kind}" data-item="{number}" data-name="{escape(name)}">{content}</g>'


def _descriptions(nodes: Sequence[Fields], edges: Sequence[Fields], context: Context) -> Iterator[str]:
    labels = {node["id"]: inline(node["label"]) for node in nodes}
    for node in nodes:
        link = f' <a href="{escape(context.link(node["link"]))}">Read about it</a>' if "link" in node else ""
        yield f"<b>{labels[node['id']]}</b><p>{inline(node['why'])}{link}</p>"
    for edge in edges:
        facts = {
            "Protocol": inline(edge["protocol"]),
            "Direction": f"From {labels[edge['from']]} to {labels[edge['to']]}",
            "Effect": inline(edge["effect"]),
            "Consequence": inline(edge["consequence"]),
        }
        listed = "".join(f"<dt>{name}</dt> <dd>{fact}</dd> " for name, fact in facts.items())
        yield f"<b>{labels[edge['from']]} → {labels[edge['to']]}: {inline(edge['label'])}</b> <dl>{listed}</dl>"


def _mermaid(nodes: Sequence[Fields], edges: Sequence[Fields]) -> str:
    def label(item: Fields) -> str:
        return mermaid_text(str(item["label"]).replace("`", ""))

    ids = {node["id"]: f"n{number}" for number, node in enumerate(nodes, 1)}
    lines = [f'{ids[node["id"]]}["{label(node)}"]' for node in nodes]
    lines += [f'{ids[edge["from"]]} -->|"{label(edge)}"| {ids[edge["to"]]}' for edge in edges]
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def map_block(block: Block, context: Context) -> str:
    header = fields(block.header, "title nodes edges")
    nodes = [fields(node, "id label at why", "link") for node in header["nodes"]]
    edges = [fields(edge, "from to label protocol effect consequence") for edge in header["edges"]]
    ids = {node["id"] for node in nodes}
    if len(ids) < len(nodes) or len({tuple(node["at"]) for node in nodes}) < len(nodes):
        raise AuthorError("two nodes have the same id or the same place")
    for edge in edges:
        if len({edge["from"], edge["to"]} & ids) < 2:
            raise AuthorError(f"the edge from {edge['from']} to {edge['to']} must join two different nodes")
    words = "".join(f'<div class="map-item">{each}</div>' for each in _descriptions(nodes, edges, context))
    content = "".join(_drawing(nodes, edges, size) for size in WIDTHS)
    return diagram("lesson-map", inline(header["title"]), content, words, _mermaid(nodes, edges))
