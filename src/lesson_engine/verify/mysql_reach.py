"""Keeps a MySQL script inside its scratch databases.

Each database that the script makes is given a scratch name. No reading of a script's text can say what stored code
will do, so a script with any logs in as an account that has no right to anything else.
"""

import re
from collections.abc import Collection

from lesson_engine.dialects.innodb.sql.parser.lexer import Lexer
from lesson_engine.dialects.innodb.sql.syntax import typed
from lesson_engine.dialects.innodb.storage.catalog import DATABASE
from lesson_engine.sql.lexer import Token
from lesson_engine.verify.real import ServerTrouble

NEEDS_AN_ACCOUNT = re.compile(
    r"(?i)\b(trigger|procedure|function|event|view|call|prepare|use(?!\s+(index|key))|kill|database|schema|grant|revoke"
    r"|user|role|tablespace|server|processlist|outfile|dumpfile)\b"
)
OWN_ROWS = {
    "data_locks": "SELECT * FROM performance_schema.data_locks WHERE object_schema LIKE '{0}%'",
    "metadata_locks": "SELECT * FROM performance_schema.metadata_locks WHERE object_schema LIKE '{0}%'",
    "processlist": """SELECT ID, USER, 'localhost' AS HOST, DB, COMMAND, TIME, STATE, INFO, EXECUTION_ENGINE
        FROM performance_schema.processlist WHERE user = '{0}_user'""",
}
"""Tables of performance_schema that a view stands in for, so that other people's work does not show."""

_DATABASES = re.compile(
    r"(?is)\b(?:create|drop)\s+(?:database|schema)\s+(?:/\*.*?\*/\s*|if\s+(?:not\s+)?exists\s+)*(?:`([^`]+)`|([\w$]+))"
)
_OBJECTS = re.compile(r"(?i)\b(?:table|view|procedure|function|trigger)\s+(?:if\s+not\s+exists\s+)?`?([\w$]+)")
_READ_ONLY = ("performance_schema", "information_schema", "sys")
_ONLY_FOR_THE_LOG = re.compile(
    r"(?i)^\W*\d*\s*set\s+[@\w.\s]*\b(sql_log_bin|gtid_purged|log_bin_trust_function_creators|general_log"
    r"|innodb_print_all_deadlocks|innodb_status_output\w*)\s*=[^,]*$"
)
"""Settings that change no answer, and that only an administrator may make."""


class Reach:
    """`others` are the databases that the server has already."""

    def __init__(self, scratch: str, script: str, others: Collection[str]) -> None:
        self.scratch, self.account = scratch, f"{scratch}_user"
        self._others = {name.lower() for name in others} - set(_READ_ONLY)
        made = dict.fromkeys(quoted or bare for quoted, bare in _DATABASES.findall(script))
        self.databases = {name: f"{scratch}_{number}" for number, name in enumerate(made, 10_000)} | {DATABASE: scratch}
        self._objects = set(_OBJECTS.findall(script))

    def confined(self, text: str) -> str:
        """The statement as it is to be sent."""
        if _ONLY_FOR_THE_LOG.match(text):
            return "DO 0"
        tokens, pieces, copied = Lexer(text).tokens(), [], 0
        if tokens[-1].kind == "error" and any(name in text.lower() for name in self._others):
            raise _outside(text[:40])
        for at in range(len(tokens) - 1):
            if tokens[at].start >= copied and (change := self._change(tokens, at)):
                pieces += [text[copied : tokens[at].start], change[0]]
                copied = tokens[at + change[1] - 1].end
        return "".join([*pieces, text[copied:]])

    def with_definer(self, text: str) -> str | None:
        """A confined CREATE TRIGGER or CREATE FUNCTION, whose code is to have only the scratch account's rights."""
        tokens = Lexer(text).tokens()
        if [token.key for token in tokens[:2]] not in (["create", "trigger"], ["create", "function"]):
            return None
        return f"{text[: tokens[1].start]} DEFINER = {self.account} {text[tokens[1].start :]}"

    def _change(self, tokens: list[Token], at: int) -> tuple[str, int] | None:
        """What to send in place of the tokens from here on, and how many those are."""
        token, following = tokens[at], [one.key for one in tokens[at + 1 : at + 5]]
        if token.key in ("global", "persist", "persist_only") or (at == 0 and token.key in ("flush", "shutdown")):
            raise _outside(token.key)
        if token.key == "definer" and following[0] == "=":
            return "", 5 if following[2] in ("@", "(") else 3
        if token.kind not in ("word", "quoted") or (at and tokens[at - 1].key == "."):
            return None
        name, member = typed(token.value), typed(tokens[at + 2].value) if following[0] == "." else None
        if name.lower() == "performance_schema" and member and member.lower() in OWN_ROWS:
            return f"{self.scratch}.{member.lower()}", 3
        about_databases = tokens[0].key == "use" or any(one.key in ("database", "schema") for one in tokens[1:2])
        if member is None and not (about_databases and at):
            return None
        if name in self.databases and (member is None or name not in self._objects or member in self._objects):
            return self.databases[name], 1
        if name.lower() in self._others or (
            name.lower() in _READ_ONLY and tokens[0].key not in ("select", "with", "set", "kill", "use", "create")
        ):
            raise _outside(name)
        return None

    def as_named(self, text: str) -> str:
        """An answer, with the names that the script knows."""
        for name, scratch in self.databases.items() if self.scratch in text else ():
            text = text.replace(self.account, "root").replace(scratch, name)
        return text


def _outside(words: str) -> ServerTrouble:
    return ServerTrouble(f'"{words}" could reach outside the scratch database, so it is not sent.')
