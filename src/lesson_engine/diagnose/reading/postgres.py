"""PostgreSQL's deadlock report. A client gets the cycle, and only the server's log adds each process's statement."""

import re
from dataclasses import replace

from lesson_engine.diagnose.reading import clients, parameters, pasted
from lesson_engine.diagnose.reading.deadlock import Context, Deadlock, Lock, Waiter

EDGE = re.compile(
    r"Process\s(\d{1,10})\s+waits\s+for\s+(\w{1,40})\s+on\s+([^;]{1,120});\s+blocked\s+by\s+process\s+(\d{1,10})"
)
_STATEMENT = re.compile(r"Process (\d{1,10}): ")
_LABEL = re.compile(r"\b(ERROR|FATAL|WARNING|NOTICE|LOG|DETAIL|HINT|QUERY|CONTEXT|LOCATION|STATEMENT|Hint|Where):\s")
_NEW_ENTRY = re.compile(rf"\n\s*```|\n[ \t]*\n(?!\t)|\n(?=\[?{pasted.TIME}|[\w-]+ +\| )")
_ACTION = re.compile(
    r"while (updating|deleting|locking|inserting index|rechecking updated|locking updated version|"
    r"checking uniqueness of|checking exclusion constraint on)(?: tuple)? "
    r'(\(\d+,\s?\d+\))(?: of tuple)? in relation "+([^"\n]+)"'
)
_INNER = re.compile(r'SQL statement "(.{1,4000}?)"(?=\s*(?:$|PL/pgSQL|SQL |\n\S))', re.DOTALL)
_STILL_WAITING = re.compile(r"process (\d+) (?:still waiting|detected deadlock while waiting) for (\w+ on .*?) after")
_LOOK_BACK = 20_000


def read(before: str, text: str) -> Deadlock | None:
    """`text` runs from the first line of one report, and `before` is what precedes it."""
    text = pasted.without_prefix(text, re.compile(r"(?<=[ \t>|])(?<!:  )(?<!: )(?<!\. )Process \d+(?: waits|: )"))
    edges = _cycle(text)
    if not edges:
        return None
    pids = list(dict.fromkeys(pid for edge in edges for pid in (edge[1], edge[4])))
    if len(pids) < 2:
        return None
    wants = {edge[1]: lock(edge[2], edge[3]) for edge in edges}
    rest = text[edges[-1].end() :]
    statements, parts = _statements(rest), _parts(rest)
    waiters = [Waiter(pid, statements.get(pid, ""), wants.get(pid)) for pid in pids]
    waiters = [replace(waiter, context=_earlier_context(before, waiter)) for waiter in waiters]
    waiters[0] = _victim(waiters[0], parts, before, rest)
    time = re.search(pasted.TIME, text[: edges[0].start()])
    return Deadlock("postgres", tuple(waiters), 0, time[0] if time else "")


def read_error(text: str) -> Deadlock:
    """An error that has lost its DETAIL, so that only the victim is known."""
    return Deadlock("postgres", (_victim(Waiter(""), _parts(text), "", text),), 0)


def lock(mode: str, described: str) -> Lock:
    described = " ".join(described.split())
    text = f"{mode} on {described}"
    if advisory := re.fullmatch(r"advisory lock \[\d+,(\d{1,10}),(\d{1,10}),([12])\]", described):
        high, low = int(advisory[1]), int(advisory[2])
        one_key = advisory[3] == "1"
        key = str(_signed(high << 32 | low, 64)) if one_key else f"{_signed(high, 32)}, {_signed(low, 32)}"
        return Lock("advisory", mode, text, key=key)
    match described.split():
        case ["transaction" | "speculative", *_]:
            return Lock("transaction", mode, text)
        case ["tuple", ctid, *_]:
            return Lock("tuple", mode, text, key=ctid)
        case ["relation", oid, *_]:
            return Lock("relation", mode, text, key=oid)
    return Lock("other", mode, text)


def _signed(number: int, bits: int) -> int:
    return number - (1 << bits) if number >> bits - 1 else number


def _cycle(text: str) -> list[re.Match[str]]:
    edges: list[re.Match[str]] = []
    for edge in EDGE.finditer(text):
        if edges and edge[1] != edges[-1][4]:
            break
        edges.append(edge)
        if any(edge[4] == earlier[1] for earlier in edges):
            break
    return edges


def _statements(rest: str) -> dict[str, str]:
    pieces = _STATEMENT.split(_up_to_label(rest))
    found = {pid: _dedented(text) for pid, text in zip(pieces[1::2], pieces[2::2], strict=True)}
    return {pid: text for pid, text in found.items() if not text.startswith("<")}  # Such as <insufficient privilege>.


def _parts(rest: str) -> dict[str, str]:
    """The labelled parts that follow, up to the next message."""
    parts: dict[str, str] = {}
    for label in _LABEL.finditer(rest):
        if label[1] in parts or (parts and label[1] in ("ERROR", "FATAL")):
            break
        if label[1] in ("CONTEXT", "Where", "STATEMENT", "HINT"):
            parts[label[1]] = _dedented(_up_to_label(rest[label.end() :]))
        elif label[1] == "LOG" and "HINT" not in parts:
            break
    return parts


def _up_to_label(text: str) -> str:
    """The text before the next label, less that label's log prefix."""
    if label := _LABEL.search(text):
        text = text[: label.start()]
        if "\n" in text:
            text = text[: text.rfind("\n")]
        elif times := list(re.finditer(rf"(?<!'){pasted.TIME}", text)):  # The lines were joined into one.
            text = text[: times[-1].start()]
    return _NEW_ENTRY.split(text, 1)[0]


def _dedented(text: str) -> str:
    return text.replace("\n\t", "\n").strip().removesuffix(";")


def _victim(waiter: Waiter, parts: dict[str, str], before: str, rest: str) -> Waiter:
    """The victim's statement is also given on its own, and there it is not cut to track_activity_query_size."""
    described = parts.get("CONTEXT") or parts.get("Where") or ("" if parts else rest[:500])
    whole, statement = parts.get("STATEMENT", ""), waiter.statement
    if len(whole) > len(statement) and whole.split()[:2] == (statement or whole).split()[:2]:
        statement = whole
    statement = statement or clients.statement(rest) or clients.statement(before[-2_000:])
    statement = parameters.from_postgres(statement, described)
    return replace(waiter, statement=statement, context=_context(described) if described else waiter.context)


def _context(text: str) -> Context:
    action, inner = _ACTION.search(text), _INNER.search(text)
    found = Context(action[1], action[3], action[2].replace(" ", "")) if action else Context()
    return replace(found, inner=inner[1]) if inner else found


def _earlier_context(before: str, waiter: Waiter) -> Context:
    """With log_lock_waits, the log has already said what a process other than the victim was doing."""
    before = before[-_LOOK_BACK:]
    for found in reversed(list(_STILL_WAITING.finditer(before))):
        if waiter.wants and (found[1], found[2]) == (waiter.id, waiter.wants.text):
            entry = re.split(r"\b(?:LOG|ERROR):\s", before[found.end() :], maxsplit=1)[0]
            return _context(_up_to_label(entry.partition("CONTEXT:")[2]))
    return Context()
