"""One session's terminal, with what `\\pause` and `\\retry` need it to remember between statements."""

from dataclasses import dataclass, replace
from typing import Self

from lesson_engine.model.plans import PlanChoice
from lesson_engine.script import commands, steps
from lesson_engine.script.items import Command, Statement
from lesson_engine.script.scheduler import Call, Scheduler
from lesson_engine.script.terminal import Terminal


@dataclass(slots=True)
class Client:
    terminal: Terminal
    at_begin: Terminal | None
    """The terminal as it was when the latest transaction began. None in a script that has no \\retry."""
    stops: frozenset[commands.Stop] = frozenset()
    """Where the next statement is to pause."""

    def copy(self) -> Self:
        return replace(self, terminal=self.terminal.copy())

    def run(self, command: Command) -> str | None:
        """Returns what the command prints."""
        was_active = self.terminal.active
        output = self.terminal.run(command)
        if was_active and command.name == "pause":
            self.stops |= commands.stops(command)
        elif was_active and command.name == "retry" and self.at_begin:
            self.terminal = self.at_begin.copy()
        return output

    def pass_over(self, statement: Statement) -> None:
        """One that was due uses up its \\pause, though it is not sent."""
        if self.terminal.active:
            self.stops = frozenset()
        self.terminal.pass_over(statement)

    def send(self, scheduler: Scheduler, statement: Statement, sql: str, step: int) -> Call:
        """`sql` is the statement with its variables filled in."""
        terminal, session = self.terminal, statement.session
        if self.at_begin and not scheduler.server.session(session).in_transaction():
            self.at_begin = terminal.copy()
        stops, self.stops = self.stops, frozenset()
        plan = PlanChoice(terminal.plan) if terminal.plan else None
        return scheduler.send(session, steps.query(statement, sql), step, stops, terminal.habits(statement), plan)
