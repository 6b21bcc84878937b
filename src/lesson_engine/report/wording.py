"""The phrases that every view shares, so that a lock or a result reads the same in the terminal and on the page."""

import re
from collections.abc import Iterable, Sequence

from lesson_engine.model.events import Caller, Event, Interrupted, LockRequest, Target
from lesson_engine.model.server import ALREADY_ABORTED as ALREADY_ABORTED
from lesson_engine.model.server import Message, Result

NAMED_AT_MOST = 5
ROUTINE_MODES = {"ACCESS SHARE", "ROW SHARE", "ROW EXCLUSIVE", "IS", "IX", "SHARED_READ", "SHARED_WRITE"}
"""Every query takes one of these on its tables, so getting it at once is no news."""

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NUMBERED = re.compile(r"[a-z]\d*|check", re.IGNORECASE | re.ASCII)
_COMMAND = re.compile(
    r"(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*+"
    r"((?:ALTER|CREATE|DROP|LOCK|START)\s+(?:UNIQUE\s+)?\w+|ROLLBACK\s+TO\b|\w+)",
    re.IGNORECASE | re.DOTALL,
)


def command(sql: str) -> str:
    """What people call a statement: UPDATE, ALTER TABLE."""
    found = _COMMAND.match(sql)
    words = found[1].upper().split() if found else ["WITH"]
    return {"WITH": "statement", "LOCK": "LOCK TABLE"}.get(words[0], " ".join(words))


def listed(names: Iterable[str]) -> str:
    """`A`, `A and B`, `A, B and C`. A long list ends in a count."""
    items = list(names)
    if len(items) > NAMED_AT_MOST + 1:
        items[NAMED_AT_MOST:] = [f"{len(items) - NAMED_AT_MOST:,} more"]
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)


def in_order(sessions: Sequence[str]) -> tuple[str, ...]:
    """A and B, or T1 and T2, keep their columns and colours whichever goes first. So do the editor's labels."""
    numbered = all(map(_NUMBERED.fullmatch, sessions))
    return tuple(sorted(sessions, key=lambda name: (len(name), name.lower())) if numbered else sessions)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def duration(microseconds: int) -> str:
    return f"{microseconds / 1e3:g} ms" if microseconds < 1_000_000 else f"{microseconds / 1e6:g} s"


def one_line(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def visible(text: str) -> str:
    """With control characters spelt out, so that a value cannot drive a terminal."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02X}", text)


def lock_name(mode: str, target: Target) -> str:
    """PostgreSQL's modes speak for themselves. InnoDB's letters get their name from its manual as well."""
    strength, *flags = mode.split(",")
    if strength not in ("S", "X") or target.kind == "table":
        return f"a {mode} metadata lock" if mode.startswith("SHARED_") else mode
    if "INSERT_INTENTION" in flags:
        return f"an insert-intention lock ({mode})"
    if "GAP" in flags or target.key == "supremum":
        return f"a gap lock ({mode})"
    extent = "record" if "REC_NOT_GAP" in flags else "next-key"
    return f"{'a shared' if strength == 'S' else 'an exclusive'} {extent} lock ({mode})"


def places(targets: Sequence[Target]) -> str:
    """Targets of one kind in one table, which is named once."""
    first = targets[0]
    keys = listed(dict.fromkeys(target.key for target in targets))
    index = f" in index {first.index}" if first.index not in ("", "PRIMARY", "GEN_CLUST_INDEX") else ""
    match first.kind:
        case "table":
            return f"table {first.table}"
        case "gap":
            records = [target.key for target in targets if target.key != "supremum"]
            gaps = [f"before {first.table} {listed(dict.fromkeys(records))}"] if records else []
            gaps += [f"after the last row of {first.table}"] if len(records) < len(targets) else []
            return f"the gap {' and '.join(gaps)}{index}"
        case "row" | "next-key":
            return f"{first.table} {keys}{index}"
        case "key":
            return f"{first.table} {keys}"
        case "advisory":
            return f"advisory lock{'s' if len(targets) > 1 else ''} {keys}"
        case "index":
            return f"index {first.index}"
        case "page":
            return f"a page of {first.index or first.table}"
    return listed(dict.fromkeys(map(str, targets)))


def lock_outcomes(events: Iterable[Event]) -> list[tuple[str, str]]:
    """Each request's last outcome and what it asked for, with like requests on one line."""
    last: dict[tuple[Target, str], LockRequest] = {}
    for event in events:
        if isinstance(event, LockRequest):
            last[event.target, event.mode] = event
    groups: dict[tuple[str, ...], list[LockRequest]] = {}
    for (target, mode), request in last.items():
        routine = mode in ROUTINE_MODES and request.cause in ("statement", "foreign key")
        if request.outcome != "granted" or not routine:
            groups.setdefault((request.outcome, mode, target.kind, target.table, target.index), []).append(request)
    return [(group[0].outcome, _asked_for(group)) for group in groups.values()]


def _asked_for(requests: Sequence[LockRequest]) -> str:
    first, place = requests[0], places([request.target for request in requests])
    return place if first.target.kind in ("key", "transaction", "snapshot") else f"{first.mode} on {place}"


def routine_name(caller: Caller) -> str:
    return "the DO block" if caller.kind == "block" else f"the {caller.kind} {caller.name}"


def place_in(caller: Caller, line: int) -> str:
    return f"{routine_name(caller)}, line {line}" + (f" of {caller.function}" if caller.function else "")


def interruption(event: Interrupted) -> str:
    if event.by is None:
        return f"{event.session}'s {event.reason} ran out."
    if event.reason.isupper():
        return f"{event.by} sent {event.reason} for {event.session}."
    return f"{event.by} called {event.reason}() on {event.session}."


def status(result: Result) -> str:
    """The line that a client prints for a statement that succeeded."""
    if result.rows is not None and (result.tag or "SELECT").startswith(("SELECT", "SHOW")):
        return counted(len(result.rows), "row") if result.rows else "no rows"
    if result.tag:
        return result.tag
    return f"OK, {counted(result.rowcount, 'row')} affected" if result.rowcount else "OK"


def only_echoes(result: Result, sql: str) -> bool:
    """Whether the answer merely repeats the question, as BEGIN's does."""
    plain = result.error is None and result.rows is None and not result.notices
    name = command(sql)
    return plain and status(result) in (name, "OK") and name not in ("UPDATE", "DELETE", "INSERT")


def heading(message: Message) -> str:
    return f"{message.severity} {message.code}" if message.severity in ("ERROR", "FATAL") else message.severity


def pointer(text: str, position: int, width: int = 76) -> tuple[str, int]:
    """The line of `text` that holds `position`, cut down to `width`, and the position within that."""
    start = text.rfind("\n", 0, position) + 1
    line, column = text[start:].partition("\n")[0].replace("\t", " "), position - start
    if len(line) > width and column > width // 2:
        line, column = "…" + line[column - width // 2 + 1 :], width // 2
    return (line if len(line) <= width else line[: width - 1] + "…"), column
