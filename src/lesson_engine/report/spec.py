"""A run as a test for PostgreSQL's isolationtester: the statements that were sent, in the order they were sent."""

import re
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from lesson_engine.dialects import DIALECTS
from lesson_engine.model.events import DeadlockFound, Interrupted
from lesson_engine.report import story
from lesson_engine.report.conversation import left_out
from lesson_engine.report.story import StepRow
from lesson_engine.script.transcript import Transcript, WaitsForever
from lesson_engine.sql.errors import Refusal

_QUOTED = re.compile(
    r"""--[^\n]*|/\*.*?\*/|"(?:[^"]|"")*"|(?P<escaped>\b[Ee]'(?:[^'\\]|\\.|'')*')|'(?:[^']|'')*'"""
    r"|(?P<tag>\$\w*\$)(?P<body>.*?)(?P=tag)",
    re.DOTALL,
)


def spec(transcript: Transcript) -> str:
    database = DIALECTS[transcript.dialect]
    if not database.has_isolationtester:
        raise Refusal(
            f"isolationtester is PostgreSQL's own tool, so a {database.product} script cannot be exported for it."
        )
    rows = [
        row for row in story.story(transcript) if isinstance(row, StepRow) and row.state not in ("held", "not sent")
    ]
    steps = [(row.session, f"s{row.step.number}", row.step.sql or "", _marker(row)) for row in rows if not row.resumed]
    steps += _endings(transcript)
    victims = {row.session for row in rows if not row.resumed and _has(row, DeadlockFound)}
    lines = ["# Run it in an empty database: isolationtester CONNINFO < FILE"]
    if victims:
        lines.append("# deadlock_timeout is set, which needs a superuser, so that the victim is the same every time.")
    lines += (f"# {note}" for note in left_out(transcript))
    lines += ["", *(f"setup {_block(statement.sql)}" for statement in transcript.setup)]
    for session in dict.fromkeys(session for session, *_ in steps):
        lines += ["", 'session "{}"'.format(session.replace('"', '""'))]
        if victims:
            lines.append(f"setup {{ SET deadlock_timeout = '{'100ms' if session in victims else '10s'}'; }}")
        lines += [f"step {name} {_block(sql)}" for owner, name, sql, _ in steps if owner == session]
    return "\n".join([*lines, "", "permutation " + " ".join(name + marker for _, name, _, marker in steps), ""])


def _has(row: StepRow, kind: type) -> bool:
    return any(isinstance(event, kind) for event in row.step.events)


def _marker(row: StepRow) -> str:
    """A wait that a timer ends may be over before the tool looks, so `(*)` has it reported either way."""
    return "(*)" if _has(row, DeadlockFound) or _has(row, Interrupted) else ""


def _endings(transcript: Transcript) -> Iterator[tuple[str, str, str, str]]:
    """The tool does not finish while a step waits, so whoever holds one up lets go at the end, first in line first."""
    waits = {event.session: event.blockers for event in transcript.timeline if isinstance(event, WaitsForever)}
    blockers = {blocker for each in waits.values() for blocker in each}
    try:
        order = [session for session in TopologicalSorter(waits).static_order() if session in blockers]
    except CycleError:
        raise Refusal("The script ends with sessions waiting for each other, so isolationtester would hang.") from None
    for number, session in enumerate(order, 1):
        yield session, f"release{number}", "ROLLBACK; SELECT pg_advisory_unlock_all()", ""


def _block(sql: str) -> str:
    """A block ends at the first closing brace, even inside quotes, so those are written as escapes."""
    text = _QUOTED.sub(_without_braces, sql.strip())
    if "}" in text:
        raise Refusal("A statement has a closing brace outside quotes, which a .spec file cannot hold.")
    return f"{{ {text}\n}}" if "--" in text.rpartition("\n")[2] else f"{{ {text}; }}"


def _without_braces(found: re.Match[str]) -> str:
    text = found[0]
    if "}" not in text:
        return text
    if text[0] in "-/":
        return text.replace("}", ")")
    if text[0] == '"':
        return " U&" + text.replace("\\", "\\\\").replace("}", "\\007D")
    if found["escaped"]:
        return re.sub(r"\\.|\}", lambda each: "\\175" if each[0].endswith("}") else each[0], text, flags=re.DOTALL)
    body = found["body"].replace("'", "''") if found["tag"] else text[1:-1]
    return " E'" + body.replace("\\", "\\\\").replace("}", "\\175") + "'"
