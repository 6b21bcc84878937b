"""The report in plain words. Nothing here goes beyond what the report itself says."""

import re

from lesson_engine.diagnose.reading.deadlock import Deadlock, Field, Lock, Record, Waiter
from lesson_engine.diagnose.schema import records, values
from lesson_engine.diagnose.schema.tables import Schema
from lesson_engine.diagnose.sql.tokens import folded
from lesson_engine.diagnose.telling.result import Advice, Member, code
from lesson_engine.dialects import DIALECTS
from lesson_engine.report.wording import counted, listed, one_line

_RECORDS_NAMED = 3
_ACTIONS = {
    "updating": "to update a row of",
    "deleting": "to delete a row of",
    "locking": "to lock a row of",
    "rechecking updated": "to lock a row that had just been changed in",
    "locking updated version": "to lock a row that had just been changed in",
    "inserting index": "to learn whether a key is free in",
    "checking uniqueness of": "to learn whether a key is free in",
    "checking exclusion constraint on": "to check an exclusion constraint of",
}
_POSTGRES, _MYSQL = "errors/deadlock-detected/", "errors/mysql-deadlock-found/"
LESSONS = {
    "order": ("Two rows in opposite orders", f"{_POSTGRES}#opposite-orders", f"{_MYSQL}#victim"),
    "upgrade": ("A shared lock, then an update", f"{_POSTGRES}#upgrade", f"{_POSTGRES}#upgrade"),
    "foreign key": ("A foreign key locks a row for you", f"{_POSTGRES}#foreign-key", f"{_MYSQL}#foreign-key"),
    "single": ("Two single statements", f"{_POSTGRES}#single-statements", f"{_POSTGRES}#single-statements"),
    "key": ("Two new keys in opposite orders", f"{_POSTGRES}#unique-keys", f"{_POSTGRES}#unique-keys"),
    "gap": ("Locking a row that is not there", f"{_MYSQL}#gap", f"{_MYSQL}#gap"),
    "table": ("Migrations and the lock queue", "migrations/#lock-queue", "migrations/#mysql"),
    "any": ("The usual causes of a deadlock", _POSTGRES, _MYSQL),
}
"""A title, and its page for PostgreSQL and for MySQL."""


def lesson(topic: str, deadlock: Deadlock) -> tuple[str, str]:
    title, postgres, mysql = LESSONS[topic]
    return title, postgres if deadlock.dialect == "postgres" else mysql


def topic_of(deadlock: Deadlock) -> str:
    wants = [waiter.wants for waiter in deadlock.waiters if waiter.wants]
    signs = {
        "gap": any("INSERT_INTENTION" in lock.mode for lock in wants),
        "table": any(lock.kind in ("relation", "table") for lock in wants),
        "foreign key": any("OPERATOR(pg_catalog.=)" in waiter.context.inner for waiter in deadlock.waiters),
        "key": any(waiter.context.action.startswith(("inserting", "checking")) for waiter in deadlock.waiters),
        "upgrade": all(any(lock.mode.startswith("S") for lock in waiter.holds) for waiter in deadlock.waiters),
    }
    return next((topic for topic, is_shown in signs.items() if is_shown), "any")


def headline(deadlock: Deadlock) -> str:
    product, names = DIALECTS[deadlock.dialect].product, deadlock.names
    if len(names) == 1:
        return f"{product} rolled this session back to end a deadlock. The text does not show the other session."
    cycle = "waited for each other" if len(names) == 2 else "each waited for the next, in a ring"
    ending = f", and {product} rolled {names[deadlock.victim]} back" if deadlock.victim is not None else ""
    return f"{listed(names)} {cycle}{ending}."


def summary(deadlock: Deadlock) -> str:
    statements = dict.fromkeys(one_line(folded(one.statement, deadlock.dialect, "…"), 70) for one in deadlock.waiters)
    return " against ".join(filter(None, statements)) or "A deadlock whose statements are not shown"


def members(deadlock: Deadlock, schema: Schema) -> tuple[Member, ...]:
    found = []
    for place, (name, waiter) in enumerate(zip(deadlock.names, deadlock.waiters, strict=True)):
        blocker = deadlock.names[deadlock.blocker(place)] if len(deadlock.waiters) > 1 else "another session"
        edge, waits = _wait(waiter, blocker, schema)
        holds = [
            f"{'Was queued for' if lock.queued else 'Held'} {_innodb_lock(lock, schema)}." for lock in waiter.holds
        ]
        if waiter.changed is not None:
            holds.append(f"Had changed {counted(waiter.changed, 'row') if waiter.changed else 'no row'}.")
        called = waiter.id and f"{'process' if deadlock.dialect == 'postgres' else 'thread'} {waiter.id}"
        statement = folded(waiter.statement, deadlock.dialect, "…")
        found.append(
            Member(name, called, statement, f"{name} waited {waits}.", edge, tuple(holds), place == deadlock.victim)
        )
    return tuple(found)


def _wait(waiter: Waiter, blocker: str, schema: Schema) -> tuple[str, str]:
    """The lock in a few words, and the rest of a sentence about the wait."""
    lock, context = waiter.wants, waiter.context
    purpose = f"{_ACTIONS[context.action]} {code(context.relation)}" if context.action else ""
    if "OPERATOR(pg_catalog.=)" in context.inner:
        purpose += ", for a foreign key"
    elif context.inner:
        purpose += f", in {code(context.inner)}"
    if not lock:
        return "", f"for {blocker} {purpose}".strip() + ". The text does not say for which lock" * (not purpose)
    mode = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", lock.mode.removesuffix("Lock")).upper()
    match lock.kind:
        case "transaction":
            edge = (
                "a key" if context.action.startswith(("inserting", "checking")) else "a row" if purpose else "its end"
            )
            return edge, f"for {blocker}'s transaction to end" + (
                f", {purpose}" if purpose else ", which is how PostgreSQL waits for a row or a unique key"
            )
        case "tuple":
            return (
                "the queue for a row",
                f"in the queue for a row, behind {blocker}, which was waiting for that row too",
            )
        case "relation":
            return (
                "a table",
                f"for {mode} on a whole table (oid {lock.key}), where {blocker} held or had asked for a lock that "
                "conflicts",
            )
        case "advisory":
            return "an advisory lock", f"for the advisory lock {code(lock.key)}, which {blocker} held"
        case "record" | "table":
            edge = "a gap" if "INSERT_INTENTION" in lock.mode else "a row" if lock.kind == "record" else "a table"
            return edge, f"for {blocker} to let it {'' if edge == 'a gap' else 'have '}{_innodb_lock(lock, schema)}"
    return "a lock", f"for {code(lock.text)}, behind {blocker}"


def _innodb_lock(lock: Lock, schema: Schema) -> str:
    if lock.kind == "table":
        return f"the {lock.mode} lock on the table {code(lock.table)}"
    strength = "a shared" if lock.mode.startswith("S") else "an exclusive"
    keys = [_record(lock, record, schema) for record in lock.records if not record.supremum]
    named = (
        listed([*keys[:_RECORDS_NAMED], *[f"{len(keys) - _RECORDS_NAMED} more"] * (len(keys) > _RECORDS_NAMED)])
        if keys
        else ""
    )
    where = (
        f"of {code(lock.table)}"
        if lock.index == "PRIMARY"
        else f"in the index {code(lock.index)} of {code(lock.table)}"
    )
    thing = (
        ("row" if lock.index == "PRIMARY" else "entry")
        if len(keys) < 2
        else ("rows" if lock.index == "PRIMARY" else "entries")
    )
    place = f"the {thing} {named} {where}" if keys else f"one {thing} {where}"
    gap = f"the gap after the last {thing} {where}" if lock.records and not keys else f"the gap before {place}"
    if "INSERT_INTENTION" in lock.mode:
        return f"insert into {gap}"
    if ",GAP" in lock.mode or (lock.records and not keys):
        return f"{strength} lock on {gap}"
    return f"{strength} lock on {place}" + (
        "" if "REC_NOT_GAP" in lock.mode else " and the gap before it" if len(keys) < 2 else " and the gaps before them"
    )


def _record(lock: Lock, record: Record, schema: Schema) -> str:
    """With the columns' names if the reader gave the table. If not, the types are read from the bytes."""
    table = schema.table_of(lock.table)
    row = records.row_of(table, lock, record, key_only=True) if table and table.name not in schema.inferred else {}
    if table and row:
        text = values.condition(schema, table, row).replace(" AND ", ", ")
    else:
        text = f"({', '.join(map(_field, records.key_fields(record)))})"
    return code(text, 200) + " (marked as deleted)" * record.deleted


def _field(field: Field) -> str:
    column = records.guessed_column("", field)
    value = records.decoded(column, field)
    return values.literal(column, value, "mysql") if value or field.stored is None else f"0x{field.stored.hex()}"


def to_fetch(deadlock: Deadlock, *, has_schema: bool, has_log: bool) -> tuple[Advice, ...]:
    """What would turn the guesses into findings, and exactly how to get it."""
    is_postgres = deadlock.dialect == "postgres"
    found = []
    if not has_log and (len(deadlock.waiters) < 2 or not all(waiter.statement for waiter in deadlock.waiters)):
        pid = deadlock.waiters[0].id
        found.append(
            Advice(
                "Paste the server's own report, which has every session's statement. PostgreSQL always writes it to "
                "its log.",
                f"grep -A 30 '{f'Process {pid} waits for' if pid else 'deadlock detected'}' postgresql.log",
            )
            if is_postgres
            else Advice(
                "Paste InnoDB's own report, which has both statements and their locks. The status keeps only the "
                "latest, so have them all logged too. If it shows none, the deadlock was on metadata locks.",
                "SHOW ENGINE INNODB STATUS\\G\nSET GLOBAL innodb_print_all_deadlocks = ON;",
            )
        )
    if not has_schema:
        tables = "pg_dump --schema-only DATABASE" if is_postgres else "mysqldump --no-data --routines DATABASE"
        found.append(Advice("Add the schema, since its keys, indexes and triggers decide what is locked.", tables))
    if not has_log:
        switch = (
            "ALTER SYSTEM SET log_statement = 'all';\nALTER SYSTEM SET log_lock_waits = on;\nSELECT pg_reload_conf();"
            if is_postgres
            else "SET GLOBAL general_log = ON;"
        )
        text = (
            "Add a log of statements, to see what each transaction did earlier. Your ORM's will do, or switch on the "
            "server's until it happens again; it grows fast."
        )
        found.append(Advice(text, switch))
    return tuple(found)
