"""What a waiter could have been waiting for. InnoDB's report names it, and PostgreSQL's leaves it to the statement."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from lesson_engine.diagnose.plan import ends_transaction
from lesson_engine.diagnose.reading.deadlock import Waiter
from lesson_engine.diagnose.schema import values
from lesson_engine.diagnose.schema.tables import Row, Schema, Table
from lesson_engine.diagnose.search.cast import Party
from lesson_engine.diagnose.search.unknowns import shown_rows
from lesson_engine.diagnose.sql.touches import Touch

MOST_WANTS = 4


@dataclass(frozen=True, slots=True)
class Want:
    """A `key` is a value that the waiter would add to a unique index, and a `gap` the place for such a row."""

    kind: Literal["row", "key", "gap", "table"]
    table: Table
    row: Row = field(default_factory=dict)
    index: tuple[str, ...] = ()


def wants(party: Party, waiter: Waiter, schema: Schema) -> list[Want]:
    """The likeliest first."""
    lines = party.before if ends_transaction(party.waiting.sql, schema.dialect) else [party.waiting]
    touches = [pair for line in lines for pair in schema.known_touches(line.sql)]
    lock = waiter.wants
    if lock and lock.kind in ("relation", "table"):
        tables = [table for table, _ in touches]
        tables += [
            schema.tables[one.parent] for table in tables for one in table.references if one.parent in schema.tables
        ]
        return [Want("table", table) for table in {table.name: table for table in tables}.values()][:MOST_WANTS]
    possible = [want for table, touch in touches for want in _by_statement(schema, table, touch)]
    named = schema.table_of(lock.table if lock and lock.table else waiter.context.relation)
    if not named:
        return possible[:MOST_WANTS]
    possible = [want for want in possible if want.table is named]
    index = next((key.columns for key in named.keys if lock and key.name.lower() == lock.index.lower()), ())
    if lock and "INSERT_INTENTION" in lock.mode:
        return [Want("gap", named, want.row, index) for want in possible if want.kind == "key"][:1]
    if shown := [row for _, row in shown_rows(schema, lock) if row]:
        # The statement's own values say more of the row, and may be the ones by which the code finds it.
        agreeing = [
            want.row for want in possible if all(shown[0].get(name, one) == one for name, one in want.row.items())
        ]
        return [Want("row", named, (agreeing[0] if agreeing else {}) | shown[0], index)]
    is_for_key = waiter.context.action.startswith(("inserting", "checking"))
    return sorted(possible or [Want("row", named)], key=lambda want: (want.kind == "key") != is_for_key)[:MOST_WANTS]


def _by_statement(schema: Schema, table: Table, touch: Touch) -> Iterator[Want]:
    if touch.action == "define" or (touch.action == "read" and schema.dialect == "postgres"):
        return
    rows = touch.rows if len(touch.rows) < 3 else [touch.rows[-1], touch.rows[0]]
    for row in (values.known(table, given) for given in rows):
        new = row | values.assigned(table, touch) if touch.action == "update" else row
        if touch.action != "insert":
            yield Want("row", table, {name: row[name] for name in table.key_in(row)} if touch.adds else row)
        if touch.adds or any(name in key.columns for name in touch.sets for key in table.keys):
            yield Want("key", table, new)
        for reference in table.references if touch.adds or touch.sets else ():
            key = {
                theirs: new.get(ours) for ours, theirs in zip(reference.columns, reference.parent_columns, strict=True)
            }
            if None not in key.values() and reference.parent in schema.tables:
                yield Want("row", schema.tables[reference.parent], key)
        for reference in schema.references_to(table.name) if touch.action == "delete" else ():
            pairs = zip(reference.columns, reference.parent_columns, strict=True)
            yield Want(
                "row", schema.tables[reference.child], {ours: row[theirs] for ours, theirs in pairs if theirs in row}
            )
