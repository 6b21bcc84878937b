"""A server and its sessions' terminals, moved by naming a session.

The runner takes steps in the order typed, and so must hold some back. Here a busy session simply cannot be chosen.
"""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

from lesson_engine.browser.stage.production import Production
from lesson_engine.model.events import Event
from lesson_engine.model.searchable import Sight
from lesson_engine.model.server import Options, Result
from lesson_engine.script import setup, steps
from lesson_engine.script.client import Client
from lesson_engine.script.items import Command, Statement
from lesson_engine.script.scheduler import Scheduler
from lesson_engine.sql.errors import Refusal


@dataclass(frozen=True, slots=True)
class Fate:
    """What became of one item. A statement that was passed over has no `sql`, and one still running no `result`."""

    sql: str | None = None
    result: Result | None = None
    taken: bool | None = None
    output: str | None = None


@dataclass(slots=True)
class Actor(Client):
    """`fates` has one entry for each item of the session that has been reached."""

    fates: tuple[Fate, ...] = ()


class Play:
    def __init__(self, production: Production) -> None:
        self.production, script = production, production.script
        try:
            self.server, _ = setup.start(script, Options(pauses=script.uses("pause")))
            self.scheduler = Scheduler(self.server, record=True)
            terminal = setup.set_up(script, self.scheduler, [])
        except steps.Stopped as stopped:
            raise Refusal(f"Stopped at {stopped.refused.place}. {stopped.refused.message}") from None
        self.server.shelve()
        self.server.take_sight()
        at_begin = terminal if script.uses("retry") else None
        self.clients = {name: Actor(terminal.copy(), at_begin) for name in production.piles}
        self.sent: tuple[tuple[str, int], ...] = ()
        """The session and the place in its pile of each step so far. The server numbers them in this order."""
        for name in production.piles:
            self._reach_statement(name)

    @property
    def at_rest(self) -> bool:
        return not self.scheduler.calls and self.server.at_rest()

    def copy(self) -> Self:
        """Only at rest, since a suspended statement cannot be copied."""
        twin = copy(self)
        twin.server = self.server.copy()
        twin.scheduler = Scheduler(twin.server, record=True)
        twin.clients = {name: one.copy() for name, one in self.clients.items()}
        return twin

    def fingerprint(self, depth: Sight) -> Hashable:
        """Only at rest. The terminals need no place in it, since they follow from the fates."""
        return self.server.fingerprint(depth), tuple(client.fates for client in self.clients.values())

    def upcoming(self, name: str) -> Statement | None:
        """What a session that is free would send next."""
        item = next(iter(self.production.piles[name][len(self.clients[name].fates) :]), None)
        return item if isinstance(item, Statement) and name not in self.scheduler.calls else None

    def statement(self, step: int) -> tuple[Statement, Fate]:
        name, place = self.sent[step - 1]
        item = self.production.piles[name][place]
        assert isinstance(item, Statement)
        return item, self.clients[name].fates[place]

    def movers(self) -> list[str]:
        """A waiting session's move is to let time pass. A server's default timeout counts only as a last resort."""
        names, scheduler = self.production.sessions, self.scheduler
        return [
            name
            for name in names
            if self.upcoming(name) or scheduler.paused(name) or scheduler.timer_could_end(name, defaults=False)
        ] or [name for name in names if scheduler.timer_could_end(name)]

    def move(self, name: str) -> list[Event]:
        start = len(self.server.events)
        if statement := self.upcoming(name):
            self._send(name, statement)
        elif self.scheduler.paused(name):
            self.scheduler.resume(name)
        else:
            self.scheduler.fire_timer()
        self.scheduler.settle()
        self.scheduler.report_rest()
        while self.scheduler.ended:
            call = self.scheduler.ended.popleft()
            client, (ended, fate), result = self.clients[call.session], self.statement(call.step), steps.result_of(call)
            client.terminal.receive(ended, result)
            client.fates = (*client.fates[:-1], replace(fate, result=result))
            self._reach_statement(call.session)
        return self.server.events[start:]

    def _send(self, name: str, statement: Statement) -> None:
        client = self.clients[name]
        sql = client.terminal.fill(statement)
        self.sent += ((name, len(client.fates)),)
        client.fates += (Fate(sql),)
        client.send(self.scheduler, statement, sql, len(self.sent))

    def _reach_statement(self, name: str) -> None:
        """The application's own logic takes no turn: it runs on until there is something to send."""
        client = self.clients[name]
        for item in self.production.piles[name][len(client.fates) :]:
            if isinstance(item, Command):
                client.fates += (self._command(client, item),)
            elif client.terminal.withholds(item):
                client.pass_over(item)
                client.fates += (Fate(),)
            else:
                return

    def _command(self, client: Actor, command: Command) -> Fate:
        was_active = client.terminal.active
        output = client.run(command)
        is_test = command.name in ("elif", "else") or (command.name == "if" and was_active)
        return Fate(taken=client.terminal.active) if is_test else Fate(output=output)
