"""Statement logs: PostgreSQL's, MySQL's general log, and those of Django, SQLAlchemy and Rails.

Only the stretch around the deadlock is read, so a log's size costs one search for it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from lesson_engine.diagnose.reading import parameters, pasted
from lesson_engine.diagnose.reading.deadlock import Deadlock, Logged
from lesson_engine.script.transcript import Dialect

READ_BEFORE = 2_000_000
READ_AFTER = 200_000
"""Characters of a log that are read on each side of the deadlock."""

_POSTGRES = re.compile(
    r"^(.{0,300}?)\b(LOG|DETAIL|ERROR|STATEMENT|HINT|CONTEXT|QUERY|WARNING|FATAL|NOTICE|LOCATION):  ?", re.MULTILINE
)
_SENT = re.compile(r"(?:duration: (\d{1,9}\.\d{1,3}) ms\s+)?(?:statement|execute [^:\n]*): (.*)", re.DOTALL)
_GENERAL = re.compile(r"^(?:\S{6,32}(?: +[\d:]{7,8})?)?\t+ *(\d+) ([A-Z][a-z]+(?: \w+)?)(?:\t|$)", re.MULTILINE)
_DJANGO = re.compile(r"^(.{0,200}?)\((\d{1,6}\.\d{3})\) ", re.MULTILINE)
_SQLALCHEMY = re.compile(
    r"^(.{0,200}?)sqlalchemy\.engine(?:\.base)?\.Engine\S*?\]?[ :]+(?:- )?(?:INFO[ :-]+)?", re.MULTILINE
)
_SQLALCHEMY_VALUES = re.compile(
    r"(?:\[(?:generated|cached|no key|raw sql|insertmany|dialect|caching)[^\]]*\] )?([(\[{].*)"
)
_RAILS = re.compile(r"^(.{0,300}?)\((\d{1,9}\.\d)ms\)  ?(.*?)(?:  (\[\[.*\]\]))?$", re.MULTILINE)
_STAMP = re.compile(rf"({pasted.TIME})(?:[.,](\d{{1,6}}))?")
_LEVEL = re.compile(r"\b(?:DEBUG|INFO|D,|I,)|django\.db\.backends")


def read_log(text: str, deadlock: Deadlock) -> list[Logged]:
    """The statements in the order in which they were sent. Empty if the text is no statement log."""
    at = _place_of(deadlock, text)
    text = pasted.plain(pasted.around(text, at - READ_BEFORE, at + READ_AFTER))
    dialect = deadlock.dialect
    by_server = _postgres(text, deadlock) if dialect == "postgres" else list(_general(text))
    return by_server or _django(text) or list(_sqlalchemy(text, dialect)) or _rails(text, dialect)


def _place_of(deadlock: Deadlock, text: str) -> int:
    """Where the log has the report itself, its time or its statements, or else the log's end."""
    anchors = [_first_line(deadlock), deadlock.time, deadlock.time.replace(" ", "T")]
    anchors += [waiter.statement[:300] for waiter in deadlock.waiters]
    return next((at for anchor in anchors if anchor and (at := text.rfind(anchor)) >= 0), len(text))


def _first_line(deadlock: Deadlock) -> str:
    victim = deadlock.waiters[0]
    return f"Process {victim.id} waits for {victim.wants.text if victim.wants else ''}"


def _entries(heading: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each heading, with the text from there to the next."""
    found = list(heading.finditer(text))
    for match, end in zip(found, [*(next.start() for next in found[1:]), len(text)], strict=False):
        yield match, text[match.end() : end]


def _postgres(text: str, deadlock: Deadlock) -> list[Logged]:
    entries = [(head[1], head[2], body.replace("\n\t", "\n").strip()) for head, body in _entries(_POSTGRES, text)]
    pids = {waiter.id for waiter in deadlock.waiters}
    timed: list[tuple[float, Logged]] = []
    latest: dict[str, int] = {}
    for prefix, label, body in entries:
        pid = _pid(prefix, pids)
        if label == "LOG" and (sent := _SENT.match(body)):
            latest[pid] = len(timed)
            timed.append((_started(prefix, float(sent[1] or 0) / 1000), Logged(pid, sent[2])))
        elif label == "DETAIL" and body.lower().startswith("parameters:") and pid in latest:
            time, logged = timed[latest[pid]]
            timed[latest[pid]] = time, replace(logged, sql=parameters.from_postgres(logged.sql, body))
        elif label == "DETAIL" and body.startswith(_first_line(deadlock)):
            timed.append((_started(prefix, 0), Logged(pid, "", failed=True)))
        else:
            latest.pop(pid, None)
    if not any(logged.sql for _, logged in timed):
        return []
    return _in_order(timed) if "duration: " in text else [logged for _, logged in timed]


def _pid(prefix: str, known: set[str]) -> str:
    """log_line_prefix can put the pid anywhere, though nearly all put it in square brackets."""
    if bracketed := re.search(r"\[(\d+)\]|pid[=:] ?(\d+)", prefix):
        return bracketed[1] or bracketed[2]
    return next((number for number in re.findall(r"\d+", _STAMP.sub("", prefix)) if number in known), "")


def _general(text: str) -> Iterator[Logged]:
    for head, body in _entries(_GENERAL, text):
        if head[2] in ("Query", "Execute"):
            yield Logged(head[1], body.strip())


def _django(text: str) -> list[Logged]:
    """Django logs a statement when it ends, with its values already written in. One that failed on MySQL is `None`."""
    timed = []
    for head, body in _entries(_DJANGO, text):
        sql, found, _ = body.rpartition("; args=")
        if found:
            logged = (
                Logged(_thread(head[1]), "", failed=True) if sql == "None" else Logged(_thread(head[1]), sql.strip())
            )
            timed.append((_started(head[1], float(head[2])), logged))
    return _in_order(timed)


def _sqlalchemy(text: str, dialect: Dialect) -> Iterator[Logged]:
    """A statement's parameters are in its thread's next entry."""
    logged: list[tuple[str, str, list[str]]] = []
    latest: dict[str, list[str]] = {}
    for head, body in _entries(_SQLALCHEMY, text):
        thread, body = _thread(head[1]), re.split(rf"\n(?={pasted.TIME}|Traceback)", body, maxsplit=1)[0].strip()
        if values := _SQLALCHEMY_VALUES.match(body):
            latest.pop(thread, []).append(values[1])
        elif "has no effect due to autocommit" not in body:
            latest[thread] = []
            logged.append((thread, body.replace(" (implicit)", ""), latest[thread]))
    for thread, sql, printed in logged:
        for filled in parameters.from_python(sql, "".join(printed[:1]), dialect):
            yield Logged(thread, filled)


def _rails(text: str, dialect: Dialect) -> list[Logged]:
    """Sessions are told apart by the pid and the tags, such as the request's id, that the logger adds."""
    timed = []
    for prefix, milliseconds, sql, binds in _RAILS.findall(text):
        if "CACHE" not in prefix and re.match(r"[A-Z]{3,}\b|/\*", sql):
            session = " ".join(re.findall(r"#\d+|\[[^\]]*\]", _STAMP.sub("", prefix)))
            filled = parameters.from_python(sql.strip(), binds, dialect)[0]
            timed.append((_started(prefix, float(milliseconds) / 1000), Logged(session.replace("[ ", "["), filled)))
    return _in_order(timed)


def _thread(prefix: str) -> str:
    """Whatever else the log's format puts before a message, such as the name of the thread or the process."""
    return " ".join(re.findall(r"[\w-]*\w", _LEVEL.sub("", _STAMP.sub("", prefix))))


def _started(prefix: str, seconds: float) -> float:
    """When a statement began that was logged as it ended. 0 if the log has no exact times."""
    stamp = _STAMP.search(prefix)
    if not stamp or not stamp[2]:
        return 0
    try:
        return (datetime.fromisoformat(f"{stamp[1]}.{stamp[2]}") - datetime.min).total_seconds() - seconds
    except ValueError:
        return 0


def _in_order(timed: list[tuple[float, Logged]]) -> list[Logged]:
    """By time, though rounding never puts a statement before an earlier one of its own session."""
    latest: dict[str, float] = {}
    for place, (time, logged) in enumerate(timed):
        latest[logged.session] = max(time, latest.get(logged.session, 0))
        timed[place] = latest[logged.session], logged
    return [logged for _, logged in sorted(timed, key=lambda pair: pair[0])]
