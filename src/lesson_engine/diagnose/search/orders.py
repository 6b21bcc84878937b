"""The orders in which a candidate's statements are sent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from lesson_engine.diagnose.plan import Line, Plan
from lesson_engine.diagnose.schema import values
from lesson_engine.diagnose.schema.tables import Schema
from lesson_engine.diagnose.search.cast import Party
from lesson_engine.diagnose.search.holders import Holding
from lesson_engine.diagnose.search.matching import row_at
from lesson_engine.model.events import LockRequest
from lesson_engine.script.transcript import Resumed, Transcript

PAUSES = (2, 3, 4, 5, 7, 10, 16, 30, 60)
"""Before which of its row locks a statement is stopped, so that another can get in between."""
THIRD = "Third"
_PLAN_SETTINGS = ("SET enable_seqscan = off", "SET enable_bitmapscan = off")


def as_logged(parties: Sequence[Party], bystanders: Sequence[Line]) -> list[Line]:
    return sorted([*(line for party in parties for line in party.lines), *bystanders], key=lambda line: line.at)


def waiting_orders(parties: Sequence[Party], victim: int | None) -> list[list[Party]]:
    """Those that end with the victim come first, since the session that closes a cycle is the one that fails."""
    if len(parties) <= 3:
        orders = [list(order) for order in permutations(parties)]
    else:
        orders = [list(parties), list(parties)[::-1], [*parties[1:], parties[0]]]
    return sorted(orders, key=lambda order: victim is None or order[-1] is not parties[victim])


def arranged(order: Sequence[Party], holdings: dict[str, Holding], pause: int = 0) -> list[Line]:
    """What each party holds, and then the waiting statements. With `pause`, the last starts first and stops."""
    lines: list[Line] = []
    by_name = sorted(order, key=lambda party: party.name)
    rival = next((one.sql for one in holdings.values() if one.kind == "duplicate"), "")
    for party in by_name:
        holding = holdings[party.name]
        lines += party.opening
        if holding.sql and holding.kind != "duplicate":
            lines.append(Line(party.name, holding.sql, "guess", holding.kind))
    lines += [line for party in by_name for line in party.before]
    if rival:
        lines += [Line(THIRD, "BEGIN", "frame"), Line(THIRD, rival, "guess", "duplicate")]
    waiting = [party.waiting for party in order]
    if pause:
        name = order[-1].name
        waiting = [
            Line(name, f"\\pause lock {pause}", "aid"),
            waiting[-1],
            *waiting[:-1],
            Line(name, "\\resume", "aid"),
        ]
    lines += waiting + [Line(THIRD, "ROLLBACK", "guess", "duplicate")] * bool(rival)
    return lines + [line for party in reversed(order) for line in party.after]


def with_index_scans(lines: Sequence[Line]) -> list[Line]:
    """On a table of three rows PostgreSQL would choose another plan than it did on the real one."""
    sessions = dict.fromkeys(line.session for line in lines if line.waits)
    return [*(Line(session, setting, "aid") for session in sessions for setting in _PLAN_SETTINGS), *lines]


def with_third_session(plan: Plan, run: Transcript, schema: Schema) -> Plan | None:
    """In place of the pause, a session that holds the next row for a moment. A real server can then run the script."""
    resumed = next((at for at, event in enumerate(run.timeline) if isinstance(event, Resumed)), len(run.timeline))
    requests = (event for event in run.timeline[resumed:] if isinstance(event, LockRequest))
    target = next((one.target for one in requests if one.target.kind in ("row", "next-key", "key")), None)
    table = schema.table_of(target.table) if target else None
    row = row_at(target, table) if target and table else {}
    if not (target and table and (key := table.key_in(row))):
        return None
    if target.kind == "key":
        hold = values.insert(
            schema,
            table,
            [{name: values.invented(one, 1) for name, one in table.columns.items() if one.required} | row],
        )
    else:
        key = table.primary if set(table.primary) <= set(row) else key
        where = values.condition(schema, table, {name: row[name] for name in key})
        hold = f"SELECT 1 FROM {table.spelt} WHERE {where} FOR UPDATE"
    return replace(plan, lines=tuple(one for line in plan.lines for one in _in_place_of(line, hold)))


def _in_place_of(line: Line, hold: str) -> Iterator[Line]:
    if line.is_step:
        yield line
    else:
        yield from (Line(THIRD, sql, "aid") for sql in (["ROLLBACK"] if line.sql == "\\resume" else ["BEGIN", hold]))
