"""The timeline, for the built page and the live run alike: a column for each session, and results in place.

Everything that came from a script or a server is escaped where it enters the markup. The markup has no ids and loads
nothing, and docs/stylesheets/timeline.css lays it out.
"""

from collections.abc import Iterator
from html import escape

from lesson_engine.model.server import Message, Result
from lesson_engine.report import story, wording
from lesson_engine.report.declarations import warnings
from lesson_engine.report.explain import LESSONS, Explainer
from lesson_engine.report.highlight import highlighted
from lesson_engine.report.inner import Unfolded
from lesson_engine.report.lanes import Stroke, strokes, with_lanes
from lesson_engine.report.story import CommandRow, NoteRow, Row, StepRow
from lesson_engine.report.text import shown_lines
from lesson_engine.script.transcript import Refused, Step, Transcript

ROWS_SHOWN = 100
OPEN_AT_MOST = 4
COLOURS = 6
_PAGE = 88
"""Characters across a page. A result too wide for its session's share of them lies across all the columns."""
_NEVER_SCROLLS = 20
"""A result of this many characters across fits any column. A wider one may scroll, so the keyboard must reach it."""


def transcript_html(transcript: Transcript, root: str = "") -> str:
    """`root` is the address of the site, with its closing slash, for the links to lessons."""
    return "".join(_Timeline(transcript, root).parts())


def result_html(step: Step) -> str:
    """One step's rows, tag or error, or how it stood if it has none."""
    if step.result is None:
        return f'<div class="tl-status">{step.status}</div>'
    return _result(step.result, step.sql or step.text)


class _Timeline:
    def __init__(self, transcript: Transcript, root: str) -> None:
        self.transcript, self.root = transcript, root
        self.explainer = Explainer(transcript)
        self.comments = story.comments(transcript)
        sessions = wording.in_order(transcript.sessions)
        self.colours = {name: f"s{i % COLOURS}" for i, name in enumerate(sessions)}
        self.columns = {name: i for i, name in enumerate(with_lanes(sessions, transcript.steps))}

    def parts(self) -> Iterator[str]:
        transcript, count = self.transcript, max(len(self.columns), 1)
        yield f'<div class="tl" style="--sessions:{count}" data-sessions="{count}">'
        if transcript.setup:
            setup = "\n".join(f"{statement.text};" for statement in transcript.setup)
            yield (
                f'<details class="tl-setup"><summary>Set-up <span>{escape(wording.one_line(setup, 120))}</span>'
                f'</summary><div class="tl-sql">{highlighted(setup)}</div></details>'
            )
        if framed := story.framed_story(transcript):
            rows, frames = zip(*framed, strict=True)
            yield '<div class="tl-body"><div class="tl-head" aria-hidden="true">'
            for name in self.columns:
                yield f'<span class="tl-name {self.colours[name]}"><span>{escape(name)}</span></span>'
            yield '</div><div class="tl-rows" role="list">'
            below = strokes(rows)
            yield from map(self._row, rows, frames, [{}, *below], below)
            yield "</div></div>"
        yield from (
            f'<div class="tl-remark">{escape(note)}</div>' for note in (*transcript.notes, *warnings(transcript))
        )
        if transcript.refused:
            yield from (_refusal(one, transcript) for one in (transcript.refused, *transcript.refused.others))
        elif summary := story.summary(transcript):
            yield f'<div class="tl-summary">{summary}</div>'
        yield "</div>"

    def _row(self, row: Row, frame: int, above: dict[str, Stroke], below: dict[str, Stroke]) -> str:
        classes, data, number, link = "", "", "", ""
        match row:
            case NoteRow(text=text):
                session, card = "", f'<div class="tl-aside">{escape(text)}</div>'
            case CommandRow(command=command):
                session, data = command.session, f' data-line="{command.line}" data-state="command"'
                said = {None: command.output or "", True: "taken", False: "not taken"}[command.taken]
                card = self._card(session, f'<div class="tl-sql">{escape(command.text)}</div>' + _status(said))
            case StepRow(step=step):
                session, card = row.session, self._card(row.session, "".join(self._step(row)))
                state = "error" if row.state == "ended" and (step.error or step.check == "failed") else row.state
                data = f' data-step="{step.number}" data-line="{step.line}" data-state="{state}"'
                classes = " tl-resume" if row.resumed else " tl-spans" if self._outgrows_column(row) else ""
                number = "" if row.resumed else f'<span class="tl-number">{step.number}</span>'
                link = self._link(row)
        column = self.columns.get(session)
        classes += " tl-wide" if column is None else f" {self.colours[session]}"
        return (
            f'<div class="tl-row{classes}" role="listitem" style="--i:{column or 0}" data-at="{row.at}"'
            f' data-frame="{frame}" data-session="{escape(session)}"{data}>'
            f"{number}{self._lanes(session, above, below)}{link}{card}</div>"
        )

    def _outgrows_column(self, row: StepRow) -> bool:
        result, count = row.step.result, len(self.columns)
        return row.state == "ended" and result is not None and count > 1 and _across(result) > max(_PAGE // count, 30)

    def _lanes(self, own: str, above: dict[str, Stroke], below: dict[str, Stroke]) -> str:
        lanes = [
            f'<i class="tl-lane {stroke} {self.colours[name]}" style="--i:{self.columns[name]}"></i>'
            for name, stroke in below.items()
            if name != own and name in self.columns
        ]
        if own in self.columns:
            halves = (("above", above.get(own)), ("below", below.get(own)))
            lanes += [f'<i class="tl-lane {half} {stroke}"></i>' for half, stroke in halves if stroke]
            lanes.append('<i class="tl-dot"></i>')
        return "".join(lanes)

    def _link(self, row: StepRow) -> str:
        if row.freed_by is None or not {row.session, row.freed_by.session} <= self.columns.keys():
            return ""
        source, own = self.columns[row.freed_by.session], self.columns[row.session]
        return (
            f'<i class="tl-link {"rightward" if source < own else "leftward"} {self.colours[row.freed_by.session]}"'
            f' style="--i:{min(source, own)};--span:{abs(source - own)}"></i>'
        )

    def _card(self, session: str, content: str) -> str:
        return f'<div class="tl-card"><span class="tl-who">{escape(session)}</span> {content}</div>'

    def _step(self, row: StepRow) -> Iterator[str]:
        step = row.step
        sql = step.text if step.sql is None else step.sql
        if row.resumed:
            yield f'<div class="tl-resumes">{escape(story.resumption(row))}</div>'
        else:
            lines = "\n".join(shown_lines(row, indent=""))
            yield f'<div class="tl-sql">{highlighted(lines)}</div>'
            if comment := " ".join(self.comments[step.number]).strip():
                yield f'<div class="tl-comment">{escape(comment)}</div>'
        yield _locks(wording.lock_outcomes(row.events))
        yield _inner(*self.explainer.facts.insides.unfold(row))
        if row.state != "ended" or step.result is None:
            yield f'<div class="tl-standing">{escape(story.standing(row))}</div>'
        elif not _is_bare_verdict(step) and (row.resumed or not wording.only_echoes(step.result, sql)):
            yield _result(step.result, sql)
        if row.state in ("ended", "for ever") and step.check in ("passed", "failed"):
            yield f'<div class="tl-verdict {step.check}">Check {step.check}</div>'
        for explanation in self.explainer.of(row):
            address = escape(self.root + LESSONS[explanation.lesson])
            yield from (f'<div class="tl-why">{escape(premise)}</div>' for premise in explanation.premises)
            link = f'<a href="{address}">{explanation.lesson}</a>'
            yield f'<div class="tl-why">{escape(explanation.conclusion)} {link}</div>'


def _locks(outcomes: list[tuple[str, str]]) -> str:
    return "".join(
        f'<div class="tl-lock" data-outcome="{how}"><b>{how}</b> {escape(lock)}</div>' for how, lock in outcomes
    )


def _inner(statements: list[Unfolded], omitted: int) -> str:
    """It starts folded, unless it is short and something in it waits or fails."""
    if not statements:
        return ""
    callers = wording.listed(dict.fromkeys(wording.routine_name(one.statement.began.caller) for one in statements))
    is_open = len(statements) <= OPEN_AT_MOST and any(one.is_stuck for one in statements)
    parts = [
        f'<div class="tl-inner-step" style="--depth:{min(one.statement.depth, 4)}">'
        f'<div class="tl-inner-place">{escape(one.statement.place)} · {one.outcome}</div>'
        f'<div class="tl-sql">{highlighted(wording.one_line(one.statement.began.sql, 400))}</div>'
        f"{_locks(one.locks)}</div>"
        for one in statements
    ]
    if omitted:
        parts.insert(-1, f'<div class="tl-inner-place">… {omitted:,} more</div>')
    summary = f"{wording.counted(len(statements) + omitted, 'statement')} inside {callers}"
    return (
        f'<details class="tl-inner"{" open" * is_open}><summary>{escape(summary)}</summary>{"".join(parts)}</details>'
    )


def _is_bare_verdict(step: Step) -> bool:
    """Whether this is a Check with one true or false, which its verdict already gives."""
    return step.check in ("passed", "failed") and step.rows is not None and len(step.rows) == 1 and all(step.rows[0])


def _status(text: str) -> str:
    return f'<div class="tl-status">{escape(text)}</div>' if text else ""


def _result(result: Result, sql: str) -> str:
    parts = [_message(notice, sql) for notice in result.notices]
    if result.error:
        return "".join([*parts, _message(result.error, sql)])
    status = wording.status(result)
    if result.rows and result.columns:
        parts.append(_table(result))
        if len(result.rows) > ROWS_SHOWN:
            status += f", of which the first {ROWS_SHOWN} are shown"
        elif status == wording.counted(len(result.rows), "row"):
            status = ""
    return "".join([*parts, _status(status)])


def _across(result: Result) -> int:
    """The width of a result's table, in characters."""
    columns = zip(result.columns or (), *(result.rows or ())[:ROWS_SHOWN], strict=True)
    return sum(max(len(value or "NULL") for value in column) + 2 for column in columns) if result.rows else 0


def _table(result: Result) -> str:
    columns, rows = result.columns or (), (result.rows or ())[:ROWS_SHOWN]
    head = "".join(f"<th>{escape(column)}</th>" for column in columns)
    body = "".join(
        "<tr>"
        + "".join('<td class="null">NULL</td>' if value is None else f"<td>{escape(value)}</td>" for value in row)
        + "</tr>"
        for row in rows
    )
    focus = ' tabindex="0"' if _across(result) > _NEVER_SCROLLS else ""
    return (
        f'<div class="tl-result"{focus}><table class="tl-table">'
        f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def _message(message: Message, sql: str) -> str:
    kind = "tl-error" if message.severity in ("ERROR", "FATAL") else "tl-notice"
    parts = [f"<b>{escape(wording.heading(message))}</b> {escape(message.message)}"]
    if message.position is not None:
        parts.append(_place(sql, message.position))
    if more := [text for text in (message.detail, message.hint) if text and message.code != "40P01"]:
        parts.append(f'<div class="tl-detail">{escape(" ".join(more))}</div>')
    return f'<div class="{kind}">{"".join(parts)}</div>'


def _place(text: str, position: int) -> str:
    line, column = wording.pointer(text, position)
    word, space, rest = line[column:].partition(" ")
    marked = f"{escape(line[:column])}<mark>{escape(word) or ' '}</mark>{space}{escape(rest)}"
    return f'<div class="tl-place">{marked}</div>'


def _refusal(refused: Refused, transcript: Transcript) -> str:
    source = transcript.source_line(refused)
    place = _place(source, refused.column - 1) if source.strip() else ""
    return (
        f'<div class="tl-refusal" data-{"schema-" if refused.in_schema else ""}line="{refused.line}">'
        f"<b>{'Stopped' if refused is transcript.refused else 'Also'} at {refused.place}.</b> "
        f"{escape(refused.message)}{place}</div>"
    )
