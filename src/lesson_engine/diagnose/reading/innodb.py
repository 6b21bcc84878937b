"""InnoDB's deadlock report, from SHOW ENGINE INNODB STATUS or the error log.

MySQL 5.5 to 5.7 print two transactions, and what only the second holds. From 8.0.18 every transaction of the cycle is
there with what it holds. MariaDB lists the locks that a request conflicts with, so a lock goes to the owner it names.
"""

import re
from dataclasses import replace

from lesson_engine.diagnose.reading import pasted
from lesson_engine.diagnose.reading.deadlock import Deadlock, Field, Lock, Record, Waiter

# Markdown eats asterisks, so none are asked for.
FIRST = re.compile(r"\(1\) TRANSACTION:")
_TRANSACTION = re.compile(
    r"(?:\(\d+\) TRANSACTION:[^T]{0,200}?)?TRANSACTION ((?:0 )?[0-9A-F]+), ACTIVE|\(\d+\) TRANSACTION:"
)
_VICTIM = re.compile(r"WE ROLL BACK TRANSACTION \((\d{1,3})\)")
_END = re.compile(r"WE ROLL BACK|^-+\s+TRANSACTIONS\s", re.MULTILINE)
_LOG_PREFIX = re.compile(rf"{pasted.TIME}\S* +\w+ \[Note\] (?:\[MY-\d+\] \[InnoDB\]|InnoDB:) *|\(\w+\.cc:\d+\)")
_HEADING = re.compile(r"[*\\ ]{0,8}(?:\(\d+\) )?(HOLDS THE LOCK|WAITING FOR THIS LOCK|CONFLICTING WITH)")
_THREAD = re.compile(r"(?:MySQL|MariaDB) thread id (\d+)")
_VERB = re.compile(r"/\*|\b(?:SELECT|INSERT|UPDATE|DELETE|REPLACE|CALL|CREATE|ALTER|WITH|LOCK)\s", re.IGNORECASE)
_STATE = re.compile(r"(?:for )?update\s+(?=/\*|insert|replace|update)", re.IGNORECASE)
_NAME = r"`[^`\n]{1,64}`|\"[^\"\n]{1,64}\"|[\w$]{1,64}"
_LOCK = re.compile(
    rf"(?:index\s+(?P<index>{_NAME})\s+of|TABLE LOCK)\s+table\s+(?:(?:{_NAME})[./])?(?P<table>{_NAME})"
    r"(?:\s+/\*[^*]{0,200}\*/)?(?:\s+trx\s+id\s+(?P<owner>(?:0 )?\w+))?"
    r"[\s.…]+lock[_ ]mode\s+(?P<mode>AUTO-INC|IX|IS|X|S)"
    r"(?P<extent>(?:\s+(?:locks\s+gap\s+before\s+rec|locks\s+rec\s+but\s+not\s+gap|insert\s+intention|waiting))*)"
)
_FIELD = re.compile(
    r"\b(\d{1,4}): (?:SQL (?:NULL|DEFAULT)|len (\d{1,6}); hex ([0-9a-f]*);(?: asc .{0,30}?; ?(\(total|\.\.\.))?)"
)
_DELETE_MARK = 32


def read(before: str, text: str) -> Deadlock | None:
    """`text` runs from the first line of one report, and `before` is what precedes it."""
    times = re.findall(rf"{pasted.TIME}|\b\d{{6}} [ \d]\d:\d\d:\d\d", before[-200:] + text[:40])
    text = _LOG_PREFIX.sub("", text)
    text = pasted.without_prefix(text, re.compile("RECORD LOCKS"))
    victim, end = _VICTIM.search(text), _END.search(text)
    pieces = _TRANSACTION.split(text[: end.start() if end else None])
    parts = [(id or "", part) for id, part in zip(pieces[1::2], pieces[2::2], strict=True)]
    waiters = [_waiter(id, part) for id, part in parts]
    held = [found for _, part in parts for found in _locks(part, "CONFLICTING WITH")]
    for place, waiter in enumerate(waiters):
        own = [lock for owner, lock in held if owner == waiter.transaction]
        waiters[place] = replace(waiter, holds=tuple(dict.fromkeys([*waiter.holds, *own])))
    if not any(waiter.statement or waiter.wants for waiter in waiters):
        return None
    place = int(victim[1]) - 1 if victim and FIRST.search(text) else -1
    return Deadlock("mysql", tuple(waiters), place if 0 <= place < len(waiters) else None, times[-1] if times else "")


def _waiter(transaction: str, text: str) -> Waiter:
    head = _HEADING.split(text, 1)[0]
    thread, changed = _THREAD.search(head), re.search(r"undo log entries (\d{1,12})", head)
    wanted = [lock for _, lock in _locks(text, "WAITING FOR THIS LOCK")]
    return Waiter(
        thread[1] if thread else "",
        _statement(head[thread.end() :] if thread else head),
        wanted[0] if wanted else None,
        tuple(lock for _, lock in _locks(text, "HOLDS THE LOCK")),
        transaction=transaction,
        changed=int(changed[1]) if changed else 0 if "lock struct" in head else None,
    )


def _statement(text: str) -> str:
    """It follows the thread's line, whose last word is the thread's state, which may itself be `update`."""
    _, _, below = text.partition("\n")
    if found := _VERB.search(below) or _VERB.search(text := _STATE.sub("", text, 1)):
        return found.string[found.start() :].rstrip("*…\\ \t\n")
    return ""


def _locks(text: str, heading: str) -> list[tuple[str, Lock]]:
    """The locks under that heading, each with the transaction that owns it."""
    pieces = _HEADING.split(text)
    found = []
    for section in (body for title, body in zip(pieces[1::2], pieces[2::2], strict=True) if title == heading):
        locks = list(_LOCK.finditer(section))
        for lock, end in zip(locks, [*(next.start() for next in locks[1:]), len(section)], strict=False):
            found.append((lock["owner"], _lock(lock, section[lock.end() : end])))
    return found


def _lock(found: re.Match[str], below: str) -> Lock:
    extent = " ".join(found["extent"].split())
    flags = {"gap before": "GAP", "not gap": "REC_NOT_GAP", "insert intention": "INSERT_INTENTION"}
    mode = ",".join([found["mode"], *(flag for phrase, flag in flags.items() if phrase in extent)])
    text = f"lock mode {found['mode']} {extent.removesuffix('waiting')}".strip()
    table = found["table"].strip('`"').rpartition("/")[2]  # Before 5.1 a table is `database/table`.
    if not found["index"]:
        return Lock("table", mode, text, table, queued="waiting" in extent)
    records = [_record(part) for part in below.split("Record lock, heap no")[1:]]
    shown = tuple(record for record in records if record.fields)
    return Lock("record", mode, text, table, found["index"].strip('`"'), records=shown, queued="waiting" in extent)


def _record(text: str) -> Record:
    """The fields up to the first that is missing or damaged."""
    fields: list[Field] = []
    for found in _FIELD.finditer(text):
        number, length, digits, cut = found.groups()
        if int(number) != len(fields) or (length and len(digits) != 2 * int(length)):
            break
        fields.append(Field(bytes.fromhex(digits), not cut) if length else Field(None))
    if not fields and re.match(r" 1\b", text):
        fields.append(Field(b"supremum"))  # Every page has it as heap number 1.
    bits = re.search(r"info bits (\d{1,3})", text)
    return Record(tuple(fields), bool(bits and int(bits[1]) & _DELETE_MARK))
