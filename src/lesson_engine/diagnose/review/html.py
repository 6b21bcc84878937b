"""A review for the page: the findings, the tables drawn against the statements, and the safer form."""

from collections.abc import Iterator
from html import escape

from lesson_engine.diagnose.review import NOT_COVERED, Review
from lesson_engine.diagnose.review.changes import Change
from lesson_engine.diagnose.review.findings import TITLES, Finding, lines_in_words
from lesson_engine.diagnose.review.rulebooks import Stall
from lesson_engine.diagnose.review.text import safer_verdict, traffic_note, verdict
from lesson_engine.report.highlight import highlighted
from lesson_engine.report.html import transcript_html
from lesson_engine.report.wording import one_line
from lesson_engine.script import run_script

MOST_COLUMNS = 12
"""Of tables. Past this, those with nothing held are left out of the drawing."""


def review_html(review: Review, root: str = "") -> str:
    return "".join(_parts(review, root))


def _parts(review: Review, root: str) -> Iterator[str]:
    if review.refused:
        yield '<p class="review-verdict is-bad">This could not be reviewed.</p>'
        for refused in (review.refused, *review.refused.others):
            place = refused.place if refused.in_schema else f"{refused.place} of the migration"
            yield f'<div class="tl-refusal"><b>{place.capitalize()}.</b> {escape(refused.message)}</div>'
        return
    yield f'<p class="review-verdict is-{("good", "bad", "bad", "open")[review.exit_status]}">{verdict(review)}</p>'
    yield from _grid(review)
    yield from _findings(review, root)
    if safer := review.safer:
        yield f'<p class="review-verdict is-{"open" if safer.exit_status else "good"}">A safer form</p>'
        yield f'<div class="tl-sql review-safer">{highlighted(safer.migration.text.rstrip())}</div>'
        yield f"<p>{safer_verdict(review, safer)}</p>"
        yield from _findings(safer, root)
        yield f"<ul>{''.join(f'<li>{escape(caution)}</li>' for caution in review.cautions)}</ul>"
        yield '<details class="diagram-more"><summary>What the safer form blocks</summary>'
        yield from _grid(safer)
        yield "</details>"
    yield f'<p class="review-small">{NOT_COVERED}</p>'


def _findings(review: Review, root: str) -> Iterator[str]:
    for finding in review.findings:
        yield f'<div class="review-finding"><b>{TITLES[finding.kind]}</b> <span>{lines_in_words(finding.lines)}</span>'
        yield f"<p>{escape(finding.message)}</p>{_evidence(review, finding, root)}</div>"
    if note := traffic_note(review):
        yield f"<p>{escape(note)}</p>"


def _evidence(review: Review, finding: Finding, root: str) -> str:
    if not finding.script:
        return ""
    transcript = run_script(finding.script, review.migration.dialect, schema=review.migration.schema)
    return (
        f'<details class="diagram-more" data-script="{escape(finding.script)}">'
        f"<summary>The order that deadlocks</summary>{transcript_html(transcript, root)}</details>"
    )


def _grid(review: Review) -> Iterator[str]:
    stalled = [name for change in review.changes for name in (*change.holds, *change.queues, *change.works_through)]
    locked = [name for change in review.changes for name in change.locks]
    tables = list(dict.fromkeys([*stalled, *locked]))
    if len(tables) > MOST_COLUMNS:
        tables = list(dict.fromkeys(stalled))
    yield '<div class="review-scroll" tabindex="0" role="group" aria-label="What each statement blocks">'
    yield '<table class="review-grid"><thead><tr><th scope="col">Statement</th>'
    yield from (f'<th scope="col">{escape(table)}</th>' for table in tables)
    yield "</tr></thead><tbody>"
    for change in review.changes:
        yield f'<tr><th scope="row"><i>{change.line}</i> <code>{highlighted(one_line(change.sql, 160))}</code></th>'
        yield from (_cell(change, table) for table in tables)
        yield "</tr>"
    yield "</tbody></table></div>"


def _cell(change: Change, table: str) -> str:
    """A lock that is only carried on from an earlier statement continues that one's band, with no words."""
    held, queued = change.holds.get(table, Stall.NOTHING), change.queues.get(table, Stall.NOTHING)
    stall, is_long = held or queued, table in change.works_through or table in change.rewrites
    words = []
    if table in change.locks:
        words.append(f"<small>{change.algorithm if change.algorithm and is_long else change.locks[table]}</small>")
        if change.algorithm and not is_long:
            words.append(f"<small>{change.algorithm}</small>")
    if table in change.rewrites or table in change.scans:
        words.append(f"<b>{'rewrites' if table in change.rewrites else 'scans'} it</b>")
    if stall:
        is_brief = not change.in_transaction and not change.is_long_under_a_lock
        waits = f"{stall.words} wait{' for a moment' if is_brief else ''}"
        words.append(f'<span class="{"" if queued else "le-sr"}">{waits}</span>')
    kind = f"stall-{stall.value}{' is-long' if stall and change.is_long_under_a_lock else ''}"
    return f'<td class="{kind}">{"".join(words)}</td>'
