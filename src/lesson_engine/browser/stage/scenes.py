"""All that the page draws of one position, and the two calls by which the browser asks for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lesson_engine.browser.stage import values
from lesson_engine.browser.stage.narration import news
from lesson_engine.browser.stage.pictures import picture
from lesson_engine.browser.stage.play import Fate, Play
from lesson_engine.browser.stage.position import Position, as_written
from lesson_engine.browser.stage.production import Json, Production, Staging
from lesson_engine.browser.stage.programme import programme, sql_html
from lesson_engine.explore.outcomes import DEADLOCK_CODES, SERIALIZATION_CODES
from lesson_engine.model.server import Result
from lesson_engine.report import wording
from lesson_engine.script import steps
from lesson_engine.script.items import Item, Statement
from lesson_engine.script.transcript import Dialect

_ROWS_SHOWN = 6
_GOAL_CODES = {"deadlock": DEADLOCK_CODES, "serialization failure": SERIALIZATION_CODES}

_latest: dict[str, Position] = {}
"""The last position asked for, by its production. A reader mostly moves on from there."""


def opening(script: str, dialect: Dialect, staging: Json, schema: str = "") -> Json:
    production = Production(script, dialect, Staging(**staging), schema)
    positions = as_written(production).positions
    return programme(production) | {"written": positions[-1].moves, "scenes": [scene(positions[0])]}


def scene_after(script: str, dialect: Dialect, staging: Json, moves: Sequence[str], schema: str = "") -> Json:
    key = repr((script, dialect, staging, schema))
    position = _latest.get(key)
    if position is None or list(position.moves) != list(moves[: len(position.moves)]):
        position = Position(Play(Production(script, dialect, Staging(**staging), schema)))
    for name in moves[len(position.moves) :]:
        position = position.after(name)
    _latest.clear()
    _latest[key] = position
    return scene(position)


def scene(position: Position) -> Json:
    rules = [_rule(fate, is_over=not position.movers) for fate in position.checked]
    return {
        "columns": [_column(position, name) for name in position.play.production.sessions],
        "picture": picture(position),
        "news": news(position),
        "verdict": {"rules": rules, "over": not position.movers, "reached": _is_reached(position, rules)},
    }


def _column(position: Position, name: str) -> Json:
    """`at` is the place of the statement that is running or comes next, and past the end if there is none."""
    play, production = position.play, position.play.production
    client, pile, call = play.clients[name], production.piles[name], play.scheduler.calls.get(name)
    session = next((one for one in position.state.sessions if one.name == name), None)
    marks = {place: mark for place, fate in enumerate(client.fates) if (mark := _mark(production, pile[place], fate))}
    at = len(client.fates) - bool(call)
    filled = dict(_filled(production, name, client.fates))
    if at < len(pile) and isinstance(item := pile[at], Statement) and item.references:
        filled[at] = sql_html(production, item, client.terminal.variables)
    if call:
        state = "paused" if play.scheduler.paused(name) else "waiting"
    else:
        state = "ready" if play.upcoming(name) else "done"
    return {
        "state": state,
        "moves": name in position.movers,
        "at": at,
        "blockers": call.blockers() if call else [],
        "transaction": _transaction(session.state if session else "closed", play.server.session(name).in_transaction()),
        "isolation": session.isolation if session else "",
        "marks": marks,
        "filled": filled,
    }


def _transaction(state: str, is_open: bool) -> str:
    return "closed" if state == "closed" else "failed" if "aborted" in state else "open" if is_open else "none"


def _filled(production: Production, name: str, fates: Sequence[Fate]) -> Iterator[tuple[int, str]]:
    """What was sent for each statement that has variables."""
    for place, (item, fate) in enumerate(zip(production.piles[name], fates, strict=False)):
        if isinstance(item, Statement) and item.references and fate.sql:
            yield place, sql_html(production, replace(item, text=fate.sql, references=()), {})


def _mark(production: Production, item: Item, fate: Fate) -> Json | None:
    if not isinstance(item, Statement):
        if fate.taken is not None:
            return {"tone": "yes" if fate.taken else "no", "text": "yes" if fate.taken else "no"}
        return {"tone": "ok", "text": fate.output} if fate.output else None
    if fate.sql is None:
        return {"tone": "unsent", "text": "not sent"}
    return _result(production.shown_result(item, fate.result), fate.sql) if fate.result else None


def _result(result: Result, sql: str) -> Json:
    if result.error:
        return {"tone": "error", "text": result.error.message, "code": result.error.code}
    notices = [notice.message for notice in result.notices[:2]]
    if result.rows and not (brief := values.result_in_brief(result)):
        more = wording.status(result) if len(result.rows) > _ROWS_SHOWN else ""
        return {"tone": "ok", "text": more, "table": [result.columns, *values.result_rows(result, _ROWS_SHOWN)]}
    text = brief if result.rows else "" if wording.only_echoes(result, sql) else wording.status(result)
    return {"tone": "ok", "text": text} | ({"notices": notices} if notices else {})


def _rule(fate: Fate | None, *, is_over: bool) -> Json:
    """A Check that would wait has no verdict until the end, when it has failed. One that only observes has its rows."""
    if fate is None or fate.sql is None or (fate.result is None and not is_over):
        return {"verdict": "unknown"}
    verdict = steps.verdict(fate.result)
    if fate.result and (verdict == "observed" or fate.result.error):
        return {"verdict": verdict, "mark": _result(fate.result, fate.sql)}
    return {"verdict": verdict}


def _is_reached(position: Position, rules: Sequence[Json]) -> bool:
    play, goal = position.play, position.play.production.staging.goal
    match goal:
        case "check":
            return not position.movers and any(rule["verdict"] == "failed" for rule in rules)
        case "wait":
            return position.has_waited
        case "endless wait":
            return not position.movers and bool(play.scheduler.calls)
    results = (fate.result for client in play.clients.values() for fate in client.fates)
    return any(result and result.error and result.error.code in _GOAL_CODES.get(goal, {goal}) for result in results)
