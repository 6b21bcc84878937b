"""The matrix of anomalies and isolation levels. Each cell is a run of the anomaly's script at that level."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lesson_engine.dialects import PRODUCTS
from lesson_engine.report.declarations import broken_claims
from lesson_engine.script.claims import split_claims
from lesson_engine.script.transcript import Dialect
from lesson_engine.site.blocks import AuthorError, Block, fields
from lesson_engine.site.figures import figure
from lesson_engine.site.library import Context
from lesson_engine.site.markup import inline
from lesson_engine.site.scripts import Example, page_of, with_setup

LEVELS: dict[Dialect, tuple[str, ...]] = {
    "postgres": ("read committed", "repeatable read", "serializable"),
    "mysql": ("read uncommitted", "read committed", "repeatable read", "serializable"),
}
_BEGIN = {"postgres": "BEGIN ISOLATION LEVEL {};", "mysql": "SET TRANSACTION ISOLATION LEVEL {}; BEGIN;"}
_PREVENTING_ERRORS = {"40001": "40001", "40P01": "deadlock", "1213": "deadlock"}


def _anomalies(block: Block) -> list[dict[str, Any]]:
    return [fields(each, "name script", "about setup happens mysql_setup mysql_script") for each in block.header or ()]


def _cells(anomaly: dict[str, Any], docs: Path, page: str) -> Iterator[tuple[str, Example]]:
    for dialect, levels in LEVELS.items():
        setup, script = (anomaly.get(f"{dialect}_{key}", anomaly.get(key)) for key in ("setup", "script"))
        for level in levels:
            at_level = re.sub(r"\bBEGIN;", _BEGIN[dialect].format(level.upper()), str(script))
            source, claims = split_claims(with_setup(docs, setup, at_level))
            if not claims:
                raise AuthorError(f"{anomaly['name']} does not declare what shows that it happened")
            name = re.sub(r"\W+", "-", f"{anomaly['name']} {dialect} {level}".lower())
            title = f"{anomaly['name']} at {level.upper()}"
            yield level, Example(name, title, source, page, dialect, claims=claims, computed=True)


def anomaly_scripts(block: Block, docs: Path) -> Iterator[Example]:
    return (example for each in _anomalies(block) for _, example in _cells(each, docs, page_of(block.file)))


def _prevention(example: Example) -> str | None:
    """What kept the anomaly from happening, or None if it happened."""
    transcript = example.run()
    if error := next((step.error for step in transcript.steps if step.error), None):
        if error.code not in _PREVENTING_ERRORS:
            raise AuthorError(f"{example.id} gives an error that no isolation level explains: {error.message}")
        return _PREVENTING_ERRORS[error.code]
    if not any(broken_claims(example.claims, transcript)):
        return None
    return "waits" if any(step.blocked_by for step in transcript.steps) else ""


def anomalies_block(block: Block, context: Context) -> str:
    rows, figures = [], []
    for anomaly in _anomalies(block):
        cells = []
        for level, example in _cells(anomaly, context.library.docs, context.page):
            how = _prevention(example)
            verdict = "happens" if how is None else "prevented"
            declared = anomaly.get("happens", {}).get(example.dialect)
            if declared is not None and (level in declared) != (how is None):
                raise AuthorError(f"{example.id}: the run says `{verdict}`, which is not what `happens` declares")
            label = verdict + (f" <small>{how}</small>" if how else "")
            cells.append(f'<td class="{verdict}"><a href="#{example.anchor}">{label}</a></td>')
            figures.append(figure(example, context, classes="cell-script"))
        about = f"<small>{inline(anomaly['about'])}</small>" if "about" in anomaly else ""
        rows.append(f'<tr><th scope="row">{inline(anomaly["name"])} {about}</th>{"".join(cells)}</tr>')
    databases = "".join(f'<th scope="colgroup" colspan="{len(LEVELS[each])}">{PRODUCTS[each]}</th>' for each in LEVELS)
    levels = "".join(f'<th scope="col">{level.capitalize()}</th>' for each in LEVELS.values() for level in each)
    return (
        '<div class="computed" tabindex="0"><table class="grid-table matrix">'
        "<caption>Each cell was found by running a script. Select one to see it.</caption>"
        f'<thead><tr><td rowspan="2"></td>{databases}</tr><tr>{levels}</tr></thead><tbody>{"".join(rows)}</tbody>'
        f"</table></div><lesson-cells data-search-exclude>{''.join(figures)}</lesson-cells>"
    )
