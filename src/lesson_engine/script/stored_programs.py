"""Where a statement ends, though the body of a trigger, procedure, function or event has semicolons of its own.

The mysql client needs a DELIMITER line for that. A script may have one or not, so the blocks are counted too.
"""

import re

DELIMITER = re.compile(r"(?i)delimiter[ \t]+(?!:)(\S+)[^\n]*")

_PROGRAMS = ("trigger", "procedure", "function", "event")
_OTHER_OBJECTS = ("table", "index", "view", "database", "schema", "user", "role")
_NAMED_AFTER_END = ("if", "case", "loop", "while", "repeat")
_AFTER_A_NAME = ("=", ",", ";", ")", ".", "from")


class Blocks:
    """Is given one statement's tokens in lower case, and says whether they are inside a stored program's block.

    BEGIN and END may be names of columns, and IF and REPEAT are functions too, so each is judged by its neighbours.
    """

    def __init__(self) -> None:
        self.in_program = False
        self._could_be_program = True
        self._open: list[str] = []
        self._branches = 0
        """The WHENs and ELSEIFs that have had no THEN yet. Any other THEN is that of an IF statement."""
        self._before = self._last = ""

    def read(self, token: str) -> None:
        if self.in_program:
            self._judge(self._before, self._last, token)
        elif not self._could_be_program:
            return
        elif token in _OTHER_OBJECTS or not (self._last or token == "create"):
            self._could_be_program = False
        else:
            self.in_program = token in _PROGRAMS
        self._before, self._last = self._last, token

    @property
    def are_open(self) -> bool:
        return bool(self._open)

    def _judge(self, before: str, word: str, after: str) -> None:
        if before in (".", "@") or (before == "end" and word in _NAMED_AFTER_END):
            return
        if word in ("when", "elseif"):
            self._branches += 1
        elif word == "then" and self._branches:
            self._branches -= 1
        elif word == "end":
            closes = self._open[-1:] == ["case"] or before in (";", "begin") or after == "repeat"
            del self._open[len(self._open) - closes :]
        elif _opens(before, word, after):
            self._open.append(word)


def _opens(before: str, word: str, after: str) -> bool:
    if word == "begin":
        return before not in ("(", ",", "declare") and after not in _AFTER_A_NAME
    return word in ("then", "case", "loop", "while") or (word == "repeat" and after != "(")


class AtomicBody:
    """As `Blocks`, for the one body that PostgreSQL does not put in quotes: BEGIN ATOMIC … END."""

    in_program = False

    def __init__(self) -> None:
        self._open, self._last = 0, ""

    def read(self, token: str) -> None:
        if self._open or (self._last, token) == ("begin", "atomic"):
            self._open += (token == "case" or not self._open) - (token == "end")
        self._last = token

    @property
    def are_open(self) -> bool:
        return bool(self._open)
