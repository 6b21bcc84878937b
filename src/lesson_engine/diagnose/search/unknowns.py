"""Fills in what a report leaves out of a party's own statements: its parameters, and the statement behind a wait."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from lesson_engine.diagnose.plan import Line, ends_transaction
from lesson_engine.diagnose.reading.deadlock import Deadlock, Lock
from lesson_engine.diagnose.schema import records, values
from lesson_engine.diagnose.schema.catalogs import KINDS
from lesson_engine.diagnose.schema.tables import Column, Row, Schema, Table
from lesson_engine.diagnose.search.cast import Party
from lesson_engine.diagnose.sql.stored import Stored
from lesson_engine.diagnose.sql.tokens import Token, edited, shape, tokens, value_rows
from lesson_engine.diagnose.sql.touches import Given

Keying = Literal["opposite", "same"]
"""Whether the parties' unknown parameters name other rows, or the same rows in the other order, or are all alike."""
Series = Mapping[tuple[str, str], Sequence[str | None]]
"""For a table and a column, the values that its placeholders should take, ending with the last one's."""

_IN_AN_ARRAY = 3


def with_stand_in(party: Party, schema: Schema, deadlock: Deadlock) -> Party:
    """A report may show only a COMMIT, or a statement inside stored code. This guesses the statement behind it."""
    if party.inner and not party.waiting.sql:
        inner = shape(party.inner, schema.dialect).partition(" into ")[0]
        codes = (
            code
            for code in schema.stored
            if any(shape(one, schema.dialect).startswith(inner) for one in code.statements)
        )
        sql = next(filter(None, (invoking(code, schema) for code in codes)), "")
        return replace(party, waiting=Line(party.name, sql, "guess", "caller", waits=True))
    if party.before or not ends_transaction(party.waiting.sql, schema.dialect):
        return party
    named = next(filter(None, (schema.table_of(one.context.relation) for one in deadlock.waiters)), None)
    deferring = [table for table in schema.tables.values() if any(one.deferred for one in table.constraints)]
    is_key_check = any(one.context.inner for one in deadlock.waiters)
    children = [table for table in deferring if named and any(one.parent == named.name for one in table.references)]
    used = {touch.table for one in deadlock.waiters for touch in schema.touches(one.statement)}
    likely = (
        sorted(children, key=lambda table: table.name in used)
        if is_key_check
        else [one for one in deferring if one is named]
    )
    if not (table := next(iter(likely or deferring), None)):
        return party
    referring = [name for one in table.references if named and one.parent == named.name for name in one.columns]
    return replace(party, before=(Line(party.name, blank_insert(schema, table, referring), "guess", "deferred"),))


def invoking(code: Stored, schema: Schema) -> str:
    """A statement that calls the routine or fires the trigger, with placeholders for its values."""
    if not code.table:
        arguments = ", ".join("?" * len(code.parameters))
        return f"{'CALL' if code.is_procedure else 'SELECT'} {schema.quoted(code.name)}({arguments})"
    table = schema.tables.get(code.table)
    if not table or not table.primary:
        return ""
    used = [
        name
        for name in table.columns
        if re.search(rf"(?i)\b(new|old)\W+{re.escape(name)}\b", " ".join(code.statements))
    ]
    if "insert" in code.events:
        return blank_insert(schema, table, [name for name in used if not table.columns[name].filled])
    where = " AND ".join(f"{schema.quoted(name)} = ?" for name in table.primary)
    plain = [name for name in [*used, *table.columns] if not any(name in one.columns for one in table.constraints)]
    if "update" in code.events and plain:
        return f"UPDATE {table.spelt} SET {schema.quoted(plain[0])} = ? WHERE {where}"
    return f"DELETE FROM {table.spelt} WHERE {where}"


def blank_insert(schema: Schema, table: Table, also: Sequence[str] = ()) -> str:
    names = [name for name, column in table.columns.items() if column.required or name in also] or list(table.columns)[
        :1
    ]
    return f"INSERT INTO {table.spelt} ({schema.quoted(*names)}) VALUES ({', '.join('?' * len(names))})"


def keyed(parties: Sequence[Party], schema: Schema, deadlock: Deadlock, keying: Keying) -> list[Party]:
    known: dict[tuple[str, str], list[str | None]] = {}
    for table, touch in (pair for party in parties for pair in schema.known_touches(party.waiting.sql)):
        for name, value in values.known(table, touch.rows[0]).items():
            known.setdefault((table.name, name), [value])
    found = []
    for place, party in enumerate(parties):
        waiter = deadlock.waiters[place] if place < len(deadlock.waiters) else None
        series = (known if keying == "same" else {}) | _series(schema, [*waiter.holds, waiter.wants] if waiter else [])
        turn = place if keying == "opposite" else 0
        advisory = waiter.wants.key if waiter and waiter.wants and waiter.wants.kind == "advisory" else ""

        def fill(line: Line, series: Series = series, turn: int = turn, advisory: str = advisory) -> Line:
            return replace(line, sql=filled(_with_lock_key(line.sql, advisory, schema), schema, series, turn))

        found.append(
            replace(
                party,
                before=tuple(map(fill, party.before)),
                waiting=fill(party.waiting),
                after=tuple(map(fill, party.after)),
            )
        )
    return found


def shown_rows(schema: Schema, lock: Lock | None) -> list[tuple[Table, Row]]:
    table = schema.table_of(lock.table) if lock and lock.records else None
    if not table or not lock:
        return []
    return [(table, records.row_of(table, lock, one, key_only=table.name in schema.inferred)) for one in lock.records]


def _series(schema: Schema, locks: Sequence[Lock | None]) -> dict[tuple[str, str], list[str | None]]:
    series: dict[tuple[str, str], list[str | None]] = {}
    for lock in (lock for lock in locks if lock and "INSERT_INTENTION" not in lock.mode and ",GAP" not in lock.mode):
        for table, row in shown_rows(schema, lock)[:1]:
            for name, value in row.items():
                series.setdefault((table.name, name), []).append(value)
    return series


def _with_lock_key(sql: str, key: str, schema: Schema) -> str:
    """The report gives an advisory lock's key, which is the value of the parameters that asked for it."""
    holes = [token for token in tokens(sql, schema.dialect) if token.kind == "hole"]
    parts = key.split(", ")
    if not key or len(holes) != len(parts) or not re.search(r"(?i)advisory\w*\(\s*[$?%]", sql):
        return sql
    return edited(
        sql,
        [(hole.start, hole.end, f"({part})" if "-" in part else part) for hole, part in zip(holes, parts, strict=True)],
    )


def filled(sql: str, schema: Schema, series: Series, turn: int) -> str:
    """The statement with a literal for each placeholder. Another `turn` gives other rows or another order."""
    holes = {token.start: token for token in tokens(sql, schema.dialect) if token.kind == "hole"}
    if not holes:
        return sql
    literals: dict[str | int, str] = {}
    for hole, text in _literals(sql, schema, series, turn):
        if hole.at in holes:
            literals.setdefault(_identity(holes[hole.at]), text)
    return edited(
        sql,
        [(one.start, one.end, literals.get(_identity(one)) or _by_context(sql, one, schema)) for one in holes.values()],
    )


def _identity(hole: Token) -> str | int:
    return hole.start if hole.text in ("?", "%s") else hole.text


def _literals(sql: str, schema: Schema, series: Series, turn: int) -> Iterator[tuple[Given, str]]:
    keys: dict[tuple[str, str], dict[int, Given]] = {}
    touches = sorted(schema.known_touches(sql), key=lambda pair: pair[1].adds and len(pair[1].rows) == 1)
    for table, touch in touches:
        for name, value in (pair for row in touch.rows for pair in row.items()):
            if value.kind in ("hole", "holes") and name in table.columns:
                keys.setdefault((table.name, name), {})[value.at] = value
    for (table_name, name), holes in keys.items():
        column = schema.tables[table_name].columns[name]
        count = _IN_AN_ARRAY if any(hole.kind == "holes" for hole in holes.values()) else len(holes)
        numbers = [turn + 1] if count == 1 else list(range(1, count + 1))[:: -1 if turn % 2 else 1]
        chosen = [*(values.invented(column, number) for number in numbers), *series.get((table_name, name), [])][
            -count:
        ]
        for hole, text in zip(holes.values(), chosen, strict=False):
            array = "{" + ",".join(f'"{one}"' if " " in (one or "") else one or "NULL" for one in chosen) + "}"
            yield (
                hole,
                values.literal(
                    *((Column("", "text"), array) if hole.kind == "holes" else (column, text)), schema.dialect
                ),
            )
    for table, touch in touches:
        for name, hole in ((name, one) for name, given in touch.columns.items() for one in given if one.kind == "hole"):
            if name in table.columns:
                column = table.columns[name]
                number = 1 if hole.is_operand else 11 + turn if name in touch.sets else 1
                yield hole, values.literal(column, values.invented(column, number), schema.dialect)


def _by_context(sql: str, hole: Token, schema: Schema) -> str:
    """For a placeholder that no column gives a type. PostgreSQL takes '1' for nearly any."""
    cast = re.match(r"::(\w+)", sql[hole.end :])
    if cast and (kind := KINDS.get(cast[1].lower())):
        return values.literal(Column("value", kind), values.invented(Column("value", kind), 1), schema.dialect)
    if re.search(r"(?i)\blimit\s*$", sql[: hole.start][-20:]):
        return "10"
    if re.search(r"(?i)\boffset\s*$", sql[: hole.start][-20:]):
        return "0"
    return "'1'" if schema.dialect == "postgres" else "1"


def with_generated_ids(party: Party, schema: Schema) -> Party:
    """Write into an INSERT the id that the server gave its row, as the statements after it reveal.

    The script then means the same in every order, whichever session draws from the counter first.
    """
    lines = [*party.before, party.waiting, *party.after]
    mentioned = [_ids(line.sql, schema) for line in lines]
    for at, line in enumerate(lines):
        rows = value_rows(line.sql, schema.dialect)
        for table, touch in schema.known_touches(line.sql)[:1] if len(rows) == 1 and not line.waits else ():
            key = table.columns[table.primary[0]] if len(table.primary) == 1 else None
            new = [
                one
                for later in mentioned[at + 1 :]
                for one in later
                if not any(one in earlier for earlier in mentioned[: at + 1])
            ]
            ids = [value for name, value in new if name == table.name]
            opening = next(token for token in tokens(line.sql, schema.dialect) if token.key == "(")
            if (
                key
                and key.filled == "by default"
                and key.name not in touch.listed
                and ids
                and opening.start < rows[0][0]
            ):
                edits = [
                    (opening.end, opening.end, f"{schema.quoted(key.name)}, "),
                    (rows[0][0] + 1, rows[0][0] + 1, f"{ids[0]}, "),
                ]
                lines[at] = replace(line, sql=edited(line.sql, edits))
                mentioned[at].append((table.name, ids[0]))
    waiting = len(party.before)
    return replace(party, before=tuple(lines[:waiting]), after=tuple(lines[waiting + 1 :]))


def _ids(sql: str, schema: Schema) -> list[tuple[str, str]]:
    """The rows that a statement names by number, directly or through a foreign key."""
    found = []
    for table, touch in schema.known_touches(sql):
        row = values.known(table, touch.rows[0])
        named = [(table.name, table.primary), *((one.parent, one.columns) for one in table.references)]
        found += [(name, row.get(columns[0]) or "") for name, columns in named if len(columns) == 1]
    return [(name, value) for name, value in found if value.isascii() and value.isdigit()]
