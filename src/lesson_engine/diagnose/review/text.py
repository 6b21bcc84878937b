"""A review for a terminal, and as the JSON that `--json` prints."""

import textwrap
from collections.abc import Iterator

from lesson_engine.diagnose.review import NOT_COVERED, Review
from lesson_engine.diagnose.review.changes import Change
from lesson_engine.diagnose.review.findings import TITLES, lines_in_words, who_waits
from lesson_engine.diagnose.review.rulebooks import RULEBOOKS
from lesson_engine.report.json import refused_json
from lesson_engine.report.text import BOLD, DIM, GREEN, RED, WIDTH, YELLOW, Pen
from lesson_engine.report.wording import counted, listed, one_line


def review_json(review: Review) -> dict[str, object]:
    has_algorithms = RULEBOOKS[review.migration.dialect].has_algorithms
    safer = review.safer
    return {
        "refused": refused_json(review.refused),
        "statements": [_change_json(change, has_algorithms) for change in review.changes],
        "findings": _findings_json(review),
        "not_covered": [NOT_COVERED, *([review.traffic.gap] if review.traffic and review.traffic.gap else [])],
        "safer": safer
        and {"sql": safer.migration.text, "findings": _findings_json(safer), "cautions": review.cautions},
    }


def _findings_json(review: Review) -> list[dict[str, object]]:
    return [
        {"kind": finding.kind, "lines": finding.lines, "message": finding.message, "script": finding.script}
        for finding in review.findings
    ]


def _change_json(change: Change, has_algorithms: bool) -> dict[str, object]:
    common = {"line": change.line, "sql": change.sql, "until": change.until}
    if has_algorithms:
        return {**common, "algorithm": change.algorithm, "blocks_writes": change.blocks_writes}
    tables = {"locks": sorted(change.locks.items()), "rewrites": sorted(change.rewrites), "scans": sorted(change.scans)}
    return {**common, **tables}


def verdict(review: Review) -> str:
    if review.findings:
        return f"{counted(len(review.findings), 'finding')}."
    if review.traffic and review.traffic.gap:
        return "No finding in the migration itself, but no verdict on the application."
    return "No finding: no long work under a strong lock, no locks that pile up, and no wait without a limit."


def safer_verdict(review: Review, safer: Review) -> str:
    ran = "It was run and reviewed in the same way"
    if not safer.findings:
        return f"{ran}, and has no finding."
    return f"{ran}, and still has {counted(len(safer.findings), 'finding')}, where yours has {len(review.findings)}."


def traffic_note(review: Review) -> str:
    return (review.traffic.gap or review.traffic.covered) if review.traffic else ""


def review_text(review: Review, colour: bool = False) -> str:
    pen = Pen(colour)
    lines = [line for change in review.changes for line in _change_lines(change, pen)]
    lines += ["", pen(verdict(review), RED if review.findings else GREEN), *_finding_lines(review, pen)]
    if safer := review.safer:
        lines += [
            "",
            pen("A safer form", BOLD),
            "",
            *(pen(f"    {line}") for line in safer.migration.text.splitlines()),
        ]
        lines += ["", pen(safer_verdict(review, safer)), *_finding_lines(safer, pen)]
        lines += [pen(line) for caution in review.cautions for line in ("", *_wrapped(caution))]
    return "\n".join([*lines, "", *(pen(line, DIM) for line in _wrapped(NOT_COVERED))]) + "\n"


def _change_lines(change: Change, pen: Pen) -> Iterator[str]:
    yield f"{pen(f'{change.line:>4}', DIM)}  {pen(one_line(change.sql, WIDTH - 6))}"
    facts = [f"{mode} on {table}" for table, mode in sorted(change.locks.items())]
    facts += [f"algorithm {change.algorithm}"] if change.algorithm else []
    for work, tables in (("rewrites", change.rewrites), ("scans", change.scans - change.rewrites)):
        facts += [f"{work} {listed(sorted(tables))}"] if tables else []
    yield from (pen(line, DIM) for line in _wrapped("; ".join(facts), 8))
    if stalls := change.holds if change.works_through else change.queues:
        how_long = "while it works" if change.works_through else "for a moment"
        how_long = f"until line {change.until}" if change.in_transaction else how_long
        style = RED if change.is_long_under_a_lock else YELLOW
        yield from (pen(line, style) for line in _wrapped(f"{who_waits(stalls)} wait {how_long}", 8))


def _finding_lines(review: Review, pen: Pen) -> Iterator[str]:
    for finding in review.findings:
        yield from ("", pen(f"{TITLES[finding.kind]} ({lines_in_words(finding.lines)})", BOLD))
        yield from map(pen, _wrapped(finding.message, 2))
        if finding.script:
            yield from ("", *(pen(f"    {line}") for line in finding.script.splitlines()))
    if note := traffic_note(review):
        yield from ("", *map(pen, _wrapped(note)))


def _wrapped(text: str, indent: int = 0) -> list[str]:
    return textwrap.wrap(text, WIDTH, initial_indent=" " * indent, subsequent_indent=" " * indent)
