"""A script as read: its set-up, and the statements and backslash commands of its sessions, in order."""

import re
from collections.abc import Iterable

from lesson_engine.records import record
from lesson_engine.script.transcript import Claim, Dialect

_COMMENT = re.compile(r"[ \t]*--(?!>)(.*)")


@record
class Reference:
    """A use of a psql variable, at these offsets of the statement's text. `form` is empty, or one of ' " ?"""

    start: int
    end: int
    form: str
    name: str


@record
class Statement:
    """`start` and `end` are offsets into the script, and take in the terminator. Set-up has no session or number."""

    session: str
    number: int
    text: str
    terminator: str
    label_start: int
    """Where its label starts, or `start` if it has none."""
    start: int
    end: int
    line: int
    end_line: int
    references: tuple[Reference, ...] = ()
    prefix: str | None = None
    """What `\\gset` puts before each column's name. None without `\\gset`."""

    @property
    def source(self) -> str:
        return self.text + (";" if self.terminator == ";" else f" {self.terminator}")


@record
class Command:
    """`name` has no backslash, and `arguments` is the rest of the command as typed."""

    session: str
    name: str
    arguments: str = ""
    label_start: int = 0
    start: int = 0
    end: int = 0
    line: int = 0

    @property
    def text(self) -> str:
        return f"\\{self.name} {self.arguments}".rstrip()

    @property
    def source(self) -> str:
        return self.text


Item = Statement | Command


@record
class Script:
    text: str
    dialect: Dialect
    setup: tuple[Item, ...]
    items: tuple[Item, ...]
    sessions: tuple[str, ...]
    labelled: bool
    body: int
    """The offset at which set-up ends."""
    claims: tuple[Claim, ...] = ()
    schema: str = ""
    """The text of the schema, which runs before set-up."""

    def uses(self, command: str) -> bool:
        return any(isinstance(item, Command) and item.name == command for item in self.items)


def is_check(session: str) -> bool:
    return session.casefold() == "check"


def write_script(script: Script, items: Iterable[Item], connect_first: bool = False) -> str:
    """The script's set-up, then these items. Bare labels keep the order of connecting, and with it the pids."""
    lines = [f"{item.session}: {item.source}{_comment_after(script, item)}\n" for item in items]
    if connect_first:
        lines.insert(0, " ".join(f"{session}:" for session in script.sessions) + "\n")
    setup = script.text[: script.body].strip()
    return (f"{setup}\n\n" if setup else "") + "".join(lines)


def _comment_after(script: Script, item: Item) -> str:
    """Less any declaration, which was made of the order as typed."""
    is_typed_here = isinstance(item, Statement) and item.number and script.text.startswith(item.text, item.start)
    comment = _COMMENT.match(script.text, item.end) if is_typed_here else None
    text = comment[1].partition("-->")[0].strip() if comment else ""
    return f"  -- {text}" if text else ""
