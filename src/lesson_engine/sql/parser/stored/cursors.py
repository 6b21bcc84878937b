"""DECLARE, FETCH, MOVE and CLOSE."""

from typing import Literal

from lesson_engine.sql.parser.alterations import Alterations
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.routines import CloseCursor, DeclareCursor, Fetch

Direction = Literal["forward", "backward", "absolute", "relative"]
DIRECTIONS: dict[str, Direction] = {
    "forward": "forward",
    "backward": "backward",
    "absolute": "absolute",
    "relative": "relative",
}
SHORTHANDS: dict[str, tuple[Direction, int]] = {
    "next": ("forward", 1),
    "prior": ("backward", 1),
    "first": ("absolute", 1),
    "last": ("absolute", -1),
}


def declare(parser: Alterations) -> Statement:
    parser.advance()
    name, scroll = parser.name(), None
    while not parser.accept("cursor"):
        parser.refuse({"binary": "binary cursors"})
        if not (parser.accept("insensitive") or parser.accept("asensitive")):
            scroll = parser.choice({"scroll": True, "no scroll": False})
    hold = parser.key != "for" and parser.choice({"with hold": True, "without hold": False})
    parser.expect("for")
    return DeclareCursor(name, parser.query(), scroll, hold)


def fetch(parser: Alterations) -> Statement:
    move = parser.advance().key == "move"
    direction: Direction = "forward"
    count: int | None = 1
    is_name = parser.peek() == ";" or parser.tokens[parser.index + 1].kind == "end"
    if parser.key in SHORTHANDS and not is_name:
        direction, count = SHORTHANDS[parser.advance().key]
    else:
        if parser.key in DIRECTIONS and not is_name:
            direction = DIRECTIONS[parser.advance().key]
        if direction in ("absolute", "relative") or parser.token.kind == "integer" or parser.key in ("+", "-"):
            sign = -1 if parser.key in ("+", "-") and parser.advance().key == "-" else 1
            count = sign * parser.integer()
        elif parser.accept("all"):
            count = None
    if not parser.accept("from"):
        parser.accept("in")
    return Fetch(parser.name(), direction, count, move)


def close(parser: Alterations) -> Statement:
    parser.advance()
    return CloseCursor(None if parser.accept("all") else parser.name())
