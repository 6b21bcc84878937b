"""How far one session has got through its part of the script, and where each answer takes it next."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import NamedTuple

from lesson_engine.records import record
from lesson_engine.script.items import Command, Item, Statement
from lesson_engine.script.terminal import Terminal


class Beginning(NamedTuple):
    """Where the transaction that is open, or is to be tried again, began.

    `modes` are the statements that had set its modes beforehand, as MySQL's SET TRANSACTION does for one transaction.
    """

    at: int
    terminal: Terminal
    modes: tuple[Statement, ...]


@record
class Place:
    """Its terminal is never changed, only replaced, so copies of a world share it."""

    terminal: Terminal
    at: int = 0
    sending: Statement | None = None
    """The script's statement that is running, or is next. None when the session is done."""
    first: tuple[Statement, ...] = ()
    """What a retry sends before that."""
    beginning: Beginning | None = None
    attempts: int = 0
    modes: tuple[Statement, ...] = ()
    """The statements that have set the modes of the next transaction."""

    @property
    def statement(self) -> Statement | None:
        return self.first[0] if self.first else self.sending

    def fingerprint(self, variables: Collection[str]) -> Hashable:
        if self.statement is None:
            return None
        own = self.at, self.terminal.fingerprint(variables)
        if not (begun := self.beginning) and not self.modes:
            return own
        again = begun and (begun.at, begun.terminal.fingerprint(variables), _numbers(begun.modes))
        return own, again, self.attempts, _numbers(self.first), _numbers(self.modes)


def _numbers(statements: tuple[Statement, ...]) -> Hashable:
    return tuple([statement.number for statement in statements])


class Passed(NamedTuple):
    """A command that ran, or a statement that was not sent. It was `due` if its branch was the one taken."""

    item: Item
    due: bool = False


def seek(program: tuple[Item, ...], place: Place) -> tuple[Place, list[Passed]]:
    """Go from `place.at` to the next statement that will be sent."""
    terminal, passed = place.terminal, list[Passed]()
    for at in range(place.at, len(program)):
        item = program[at]
        if isinstance(item, Statement) and not terminal.withholds(item):
            return replace(place, terminal=terminal, at=at, sending=item), passed
        terminal = terminal if passed else terminal.copy()
        passed.append(Passed(item, terminal.active))
        if isinstance(item, Command):
            terminal.run(item)
        else:
            terminal.pass_over(item)
    return Place(terminal, len(program)), passed


def retried(place: Place, failed: Statement, in_transaction: bool) -> Place:
    """Back at the transaction's beginning, with a ROLLBACK to send first if the error left it open."""
    assert place.beginning
    at, terminal, modes = place.beginning
    rollback = replace(failed, number=0, text="ROLLBACK", terminator=";", references=(), prefix=None)
    first = (rollback, *modes) if in_transaction else modes
    return Place(terminal, at, None, first, place.beginning, place.attempts + 1)
