"""The client's side of one session, as psql keeps it: variables, and the branches of `\\if` that are open.

A `\\gset` that fails stores nothing. psql would then send `:qty` as it stands and get a syntax error, which no
application does. So the terminal remembers such reads, and holds back the statements that need what they did not give.
"""

import re
from collections.abc import Collection, Hashable, Iterable
from copy import copy
from enum import Enum
from typing import NamedTuple, Self

from lesson_engine import limits
from lesson_engine.model.plans import plan_name
from lesson_engine.model.server import Result
from lesson_engine.script import commands
from lesson_engine.script.items import Command, Statement
from lesson_engine.script.lexical import FORMS, REFERENCE, Lexicon
from lesson_engine.script.psql import Habits
from lesson_engine.sql.errors import Refusal

_INITIAL = {
    "ROW_COUNT": "0",
    "ERROR": "false",
    "SQLSTATE": "00000",
    "LAST_ERROR_SQLSTATE": "00000",
    "LAST_ERROR_MESSAGE": "",
}
_SWITCHES = {"AUTOCOMMIT": "on", "ON_ERROR_ROLLBACK": "off", "ON_ERROR_STOP": "off"}
"""The variables that change what psql does, with their defaults."""
_BOOLEANS = {
    word[:length]: value
    for value, words in ((True, ("true", "yes", "on", "1")), (False, ("false", "no", "off", "0")))
    for word in words
    for length in range(2 if word[0] == "o" else 1, len(word) + 1)
}
_READS_REMEMBERED = 100
_PIECE = re.compile(rf"""(?P<space>\s+)|'(?P<quoted>(?:[^'\\]|\\.|'')*+)'|"[^"]*"|{REFERENCE}|::|.""")
_ESCAPES = {"''": "'", "\\n": "\n", "\\t": "\t", "\\r": "\r", "\\b": "\b", "\\f": "\f"}
_COUNTED_TAG = re.compile(r"(?:INSERT \d+|SELECT|UPDATE|DELETE|MERGE|FETCH|MOVE) (\d+)")


class Branch(Enum):
    TAKEN = "taken"
    SEEKING = "no branch was taken yet"
    DONE = "an earlier branch was taken, or the whole \\if is skipped"


class EmptyRead(NamedTuple):
    """A `\\gset` that left variables without a value. Their `names` are not known if its query never answered."""

    step: int
    why: str
    prefix: str
    names: tuple[str, ...] | None

    def would_have_set(self, name: str) -> bool:
        return name.startswith(self.prefix) if self.names is None else name in self.names


class Terminal:
    def __init__(self, lexicon: Lexicon, variables: dict[str, str] | None = None) -> None:
        self.lexicon = lexicon
        self.variables = _SWITCHES | (variables or {}) | _INITIAL
        self.branches: tuple[Branch, ...] = ()
        self.empty_reads: tuple[EmptyRead, ...] = ()
        self.quit_after: int | None = None
        """The step whose error made psql hang up, under ON_ERROR_STOP."""
        self.plan: str | None = None
        """What `\\plan` has asked of the next statement."""
        self._characters = 0

    @property
    def active(self) -> bool:
        return not self.branches or self.branches[-1] is Branch.TAKEN

    def copy(self) -> Self:
        other = copy(self)
        other.variables = self.variables.copy()
        return other

    def fingerprint(self, names: Collection[str]) -> Hashable:
        """What the rest of a script that uses only these variables can depend on."""
        values = tuple(map(self.variables.get, (*names, *_SWITCHES)))
        return self.branches, self.empty_reads, self.quit_after, self.plan, values

    def habits(self, statement: Statement) -> Habits:
        # ON_ERROR_ROLLBACK may also be `interactive`, which is off for a script.
        autocommit, rollback, stop = (_BOOLEANS.get(self.variables.get(name, "").lower(), False) for name in _SWITCHES)
        return Habits(autocommit, rollback, stop, wants_one_row=stop and statement.prefix is not None)

    def withholds(self, statement: Statement) -> str | None:
        """Why the statement is not sent, if it is not."""
        if not self.active:
            return "its branch was not taken"
        if self.quit_after is not None:
            return f"ON_ERROR_STOP ended the session at step {self.quit_after}"
        return self._lacks(reference.name for reference in statement.references if reference.form != "?")

    def pass_over(self, statement: Statement) -> None:
        """A read that is held back for lack of a value gives no values either."""
        self.plan = None if self.active else self.plan
        if self.active and statement.prefix is not None:
            self._remember(statement, "was not sent", None)

    def _lacks(self, names: Iterable[str]) -> str | None:
        for name in names if self.empty_reads else ():
            reads = [] if name in self.variables else [read for read in self.empty_reads if read.would_have_set(name)]
            if reads:
                # One that is known to name the variable is the cause. Failing that, it is the first that went wrong.
                read = next((read for read in reversed(reads) if read.names), reads[0])
                return f":{name} has no value, since the read in step {read.step} {read.why}"
        return None

    def _remember(self, read: Statement, why: str, columns: Iterable[str] | None) -> None:
        prefix = read.prefix or ""
        names = None if columns is None else tuple(prefix + column for column in columns)
        earlier = (one for one in self.empty_reads if names is None or one.names != names)
        self.empty_reads = (*earlier, EmptyRead(read.number, why, prefix, names))[-_READS_REMEMBERED:]

    def fill(self, statement: Statement) -> str:
        """The statement with its variables filled in. As in psql, one that is not set stays as typed."""
        text, pieces, at, size = statement.text, [], 0, 0
        for reference in statement.references:
            if (value := self._value(reference.form, reference.name)) is not None:
                pieces += [text[at : reference.start], value]
                at, size = reference.end, _within_limit(size + len(value), statement.line)
        return "".join(pieces) + text[at:]

    def receive(self, statement: Statement, result: Result) -> str | None:
        """Set the variables that a result sets. Returns psql's complaint, if `\\gset` could not."""
        complaint = self.plan = None
        if statement.prefix is not None and result.error:
            self._remember(statement, f"failed with {result.error.code}", None)
        elif statement.prefix is not None and result.rows is not None:
            complaint = self._store(statement, result)
        if self.habits(statement).quits_after(result):
            self.quit_after = statement.number
        if result.error or complaint:
            code, message = (result.error.code, result.error.message) if result.error else ("", "")
            self.variables.update(
                ERROR="true", SQLSTATE=code, ROW_COUNT="0", LAST_ERROR_SQLSTATE=code, LAST_ERROR_MESSAGE=message
            )
        else:
            self.variables.update(ERROR="false", SQLSTATE="00000", ROW_COUNT=_row_count(result))
        return complaint

    def run(self, command: Command) -> str | None:
        """Carry out a command, or only track the nesting if its branch is not taken. Returns what it prints."""
        match command.name:
            case "if":
                self.branches += (Branch.SEEKING if self.active else Branch.DONE,)
                return self._next_branch(command)
            case "elif" | "else" | "endif" if not self.branches:
                raise commands.unopened(command)
            case "elif" | "else":
                return self._next_branch(command)
            case "endif":
                self.branches = self.branches[:-1]
            case "set" if self.active:
                name, *values = self._words(command)
                return self._set(name, "".join(values))
            case "unset" if self.active and command.arguments in _SWITCHES:
                self.variables[command.arguments] = "off"
            case "unset" if self.active:
                self.variables.pop(command.arguments, None)
            case "plan" if self.active:
                self.plan = plan_name(command.arguments)
            case "echo" if self.active and self.quit_after is None:
                return " ".join(self._words(command))
        return None

    def _set(self, name: str, value: str) -> str | None:
        if name in _SWITCHES:
            value = value or "on"
            if value.lower() not in _BOOLEANS and (name, value.lower()) != ("ON_ERROR_ROLLBACK", "interactive"):
                return f'unrecognized value "{value}" for "{name}": Boolean expected'
        self.variables[name] = value
        return None

    def _next_branch(self, command: Command) -> str | None:
        *outer, branch = self.branches
        complaint = None
        if branch is not Branch.SEEKING:
            branch = Branch.DONE
        else:
            condition = "true" if command.name == "else" else " ".join(self._words(command))
            if lacking := self._lacks(re.findall(r"^:(\w+)$", condition)):
                complaint = lacking
            elif (holds := _BOOLEANS.get(condition.lower())) is None:
                complaint = f'unrecognized value "{condition}" for "\\{command.name} expression": Boolean expected'
            elif holds:
                branch = Branch.TAKEN
        self.branches = (*outer, branch)
        return complaint

    def _store(self, read: Statement, result: Result) -> str | None:
        columns, rows = result.columns or (), result.rows or ()
        if len(rows) != 1:
            self._remember(read, "found more than one row" if rows else "found no row", columns)
            return f"{'more than one row' if rows else 'no rows'} returned for \\gset"
        for column, value in zip(columns, rows[0], strict=True):
            name = f"{read.prefix}{column}"
            if value is None:
                self.variables.pop(name, None)
                self._remember(read, "gave NULL", [column])
            elif re.fullmatch(r"\w+", name):
                self.variables[name] = value
            else:
                return f'invalid variable name: "{name}"'
        return None

    def _value(self, form: str, name: str) -> str | None:
        value = self.variables.get(name)
        if form == "?":
            return "FALSE" if value is None else "TRUE"
        if value is None or not form:
            return value
        return self.lexicon.quote_literal(value) if form == "'" else self.lexicon.quote_identifier(value)

    def _words(self, command: Command) -> list[str]:
        words: list[list[str]] = [[]]
        size = 0
        for piece in _PIECE.finditer(command.arguments):
            kind, text = piece.lastgroup, piece[0]
            if kind == "space":
                words.append([])
                continue
            if kind == "quoted":
                text = re.sub(r"''|\\.", lambda escape: _ESCAPES.get(escape[0], escape[0][1]), piece[kind])
            elif kind in FORMS and (value := self._value(FORMS[kind], piece[kind])) is not None:
                text = value
            size = _within_limit(size + len(text), command.line)
            words[-1].append(text)
        self._characters += size
        if self._characters > limits.COMMAND_CHARACTERS:
            message = f"The session's commands come to more than {limits.COMMAND_CHARACTERS:,} characters."
            raise Refusal(message, line=command.line)
        return ["".join(word) for word in words]


def _within_limit(size: int, line: int) -> int:
    if size > limits.VALUE_CHARACTERS:
        raise Refusal(f"The variables here come to more than {limits.VALUE_CHARACTERS:,} characters.", line=line)
    return size


def _row_count(result: Result) -> str:
    if result.tag is None:
        return str(len(result.rows) if result.rows is not None else result.rowcount or 0)
    counted = _COUNTED_TAG.fullmatch(result.tag)
    return counted[1] if counted else "0"
