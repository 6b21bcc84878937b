"""What running a script and exploring it have in common: set-up, sending a statement, and judging a Check."""

from dataclasses import replace
from typing import Literal

from lesson_engine.model.server import Message, Result
from lesson_engine.script.items import Script, Statement
from lesson_engine.script.scheduler import Call
from lesson_engine.script.transcript import Refused
from lesson_engine.sql.errors import Refusal

SETUP_SESSION = ""


class Stopped(Exception):
    """A refusal that has been given its place in the script."""

    def __init__(self, refused: Refused) -> None:
        super().__init__(refused.message)
        self.refused = refused


def refused_in_script(refusal: Refusal, text: str) -> Refused:
    """For a refusal whose position is an offset into the whole text."""
    position = refusal.position or 0
    return Refused(refusal.message, refusal.line or 1, position - text.rfind("\n", 0, position))


def refused_in_statement(
    script: Script, statement: Statement, sql: str, message: str, position: int | None, error: Message | None = None
) -> Refused:
    """For a position in the SQL that was sent. Past a variable that was filled in, it points at the variable."""
    offset = min(position or 0, len(statement.text))
    if sql[:offset] != statement.text[:offset]:
        offset = max(use.start for use in statement.references if sql[: use.start] == statement.text[: use.start])
    line = statement.line + statement.text.count("\n", 0, offset)
    offset += statement.start
    return Refused(message, line, offset - script.text.rfind("\n", 0, offset), error)


def query(statement: Statement, sql: str) -> str:
    """psql sends the semicolon too, and a syntax error at the end of a statement names it."""
    return f"{sql};" if statement.terminator == ";" else sql


def result_of(call: Call) -> Result:
    """One statement has one result, unless a variable's value made several of it. Then the last counts."""
    match call.results:
        case [only]:
            return only
        case [*results] if results:
            return replace(results[-1], notices=tuple(notice for result in results for notice in result.notices))
    return Result()


def verdict(result: Result | None) -> Literal["passed", "failed", "observed"]:
    """The verdict on a Check step, which has no result if it never ended."""
    if result is None or result.error:
        return "failed"
    if result.types != ("bool",):
        return "observed"
    return "passed" if result.rows and all(value not in ("f", "0", None) for (value,) in result.rows) else "failed"
