"""What runs before the first step: the schema, and then the script's own set-up, each on a connection of its own.

An error there stops the run, but only after the rest has been tried, so that one run lists every obstacle. A loaded
schema is kept, and each run starts from a copy of it: a reader who edits the steps does not wait for it again.
"""

import re
from dataclasses import replace
from functools import lru_cache

from lesson_engine import dialects, limits
from lesson_engine.garbage import collecting_seldom
from lesson_engine.model.searchable import Searchable
from lesson_engine.model.server import Message, Options, Result, Server
from lesson_engine.script import commands, steps
from lesson_engine.script.items import Command, Script, Statement
from lesson_engine.script.lexical import LEXICONS
from lesson_engine.script.reader import read_schema
from lesson_engine.script.scheduler import Scheduler
from lesson_engine.script.source import normalise
from lesson_engine.script.steps import SETUP_SESSION, Stopped
from lesson_engine.script.terminal import Terminal
from lesson_engine.script.transcript import Dialect, Refused, SetupStatement
from lesson_engine.sql.errors import Refusal

MOST_OBSTACLES = 50
_CLEARS_THE_WAY = re.compile(r'drop\s|alter\s+table\s[^,;]*\sdrop\s|create\s+schema\s+"?public\b', re.IGNORECASE)
"""A dump has these for a database that is not empty. In a new one they fail, and the client goes on."""
_NOTHING_TO_CLEAR = re.compile(r"does not exist|doesn't exist|^Unknown table|already exists")
_QUOTED_NAME = re.compile(r"""([\w$]+)["'(]""")


def start(script: Script, options: Options) -> tuple[Searchable, list[SetupStatement]]:
    """A server that holds the script's schema, and the statements of the schema that left an opaque object."""
    if not script.schema:
        return dialects.start(script.dialect, options), []
    loaded = _loaded(script.schema, script.dialect)
    if isinstance(loaded, Refused):
        raise Stopped(loaded)
    server = loaded[0].copy()
    server.options = options
    return server, list(loaded[1])


@lru_cache(maxsize=2)
@collecting_seldom()
def _loaded(text: str, dialect: Dialect) -> tuple[Searchable, list[SetupStatement]] | Refused:
    server = dialects.start(dialect, Options(record=False))
    try:
        statements = load_schema(text, dialect, server)
    except Stopped as stopped:
        return stopped.refused
    server.shelve()
    return server, [statement for statement in statements if statement.is_opaque]


def load_schema(text: str, dialect: Dialect, server: Server) -> list[SetupStatement]:
    shown = ""
    try:
        shown = normalise(text, "schema")
        setup = _Setup(read_schema(shown, dialect), Scheduler(server), [], in_schema=True)
        setup.run()
    except Refusal as refusal:
        raise Stopped(replace(steps.refused_in_script(refusal, shown), in_schema=True)) from None
    return setup.done


def set_up(script: Script, scheduler: Scheduler, done: list[SetupStatement]) -> Terminal:
    """Run set-up, adding each statement to `done`, and connect the sessions. Each starts as a copy of the terminal."""
    setup = _Setup(script, scheduler, done, in_schema=False)
    setup.run()
    for session in script.sessions:
        scheduler.server.session(session)
    scheduler.current = None
    scheduler.server.events.clear()
    return Terminal(setup.terminal.lexicon, setup.terminal.variables)


class _Setup:
    def __init__(self, script: Script, scheduler: Scheduler, done: list[SetupStatement], *, in_schema: bool) -> None:
        self.script, self.scheduler, self.server = script, scheduler, scheduler.server
        self.done, self.in_schema = done, in_schema
        self.terminal = Terminal(LEXICONS[script.dialect])
        self.obstacles: list[Refused] = []
        self.never_made: set[str] = set()
        """What the statements that failed would have created. An error that names one only follows from those."""
        self.uncommitted: list[tuple[Statement, str]] = []
        self.work = 0

    def run(self) -> None:
        try:
            for item in self.script.setup:
                if isinstance(item, Command):
                    self._command(item)
                elif self.terminal.active:
                    self._statement(item, self.terminal.fill(item))
            self._disconnect()
        except Stopped as stopped:
            self.obstacles.append(stopped.refused)
        if self.obstacles:
            first, *others = (replace(refused, in_schema=self.in_schema) for refused in self.obstacles)
            raise Stopped(replace(first, others=tuple(others)))

    def _command(self, command: Command) -> None:
        if command.name not in commands.SETUP_ONLY:
            self.terminal.run(command)
        elif self.terminal.active:
            self._disconnect()

    def _disconnect(self) -> None:
        if self.uncommitted:
            advice = "add COMMIT" if self.in_schema else "add COMMIT, or put a label before it"
            raise self._stop(self.uncommitted[0][0], f"Set-up opens a transaction here and never commits it; {advice}.")
        if self.done:
            self.server.disconnect(SETUP_SESSION)

    def _statement(self, item: Statement, sql: str) -> None:
        result = self._send(item, sql)
        complaint = self.terminal.receive(item, result)
        if result.error:
            self._failed(item, sql, result.error)
        elif complaint:
            raise self._stop(item, f"Set-up failed: {complaint}")
        else:
            where = item.line, item.end_line, self.in_schema
            self.done.append(SetupStatement(item.text, sql, *where, result.opaque, result.skipped))
        if not self.server.session(SETUP_SESSION).in_transaction():
            self.uncommitted.clear()
        elif self.obstacles:
            self._send(item, "COMMIT")  # Set-up has failed already. Outside a block, more errors can be found.
        elif not result.error:
            self.uncommitted.append((item, sql))

    def _send(self, item: Statement, sql: str) -> Result:
        habits = self.terminal.habits(item)._replace(on_error_stop=False)  # Any error ends set-up anyway.
        try:
            call = self.scheduler.send(SETUP_SESSION, steps.query(item, sql), 0, habits=habits)
            self.scheduler.settle()
        except Refusal as refusal:
            raise Stopped(
                steps.refused_in_statement(self.script, item, sql, refusal.message, refusal.position)
            ) from None
        self.server.events.clear()
        self.scheduler.ended.clear()
        if call.results is None:
            raise self._stop(item, "Set-up failed: the statement never ends")
        if self.in_schema:
            self.work, self.server.work = self.work + self.server.work, 0
            if self.work > limits.SCHEMA_WORK:
                raise self._stop(item, f"The schema needs more than the limit of {limits.SCHEMA_WORK:,} units of work.")
        return steps.result_of(call)

    def _failed(self, item: Statement, sql: str, error: Message) -> None:
        is_harmless = self.in_schema and _CLEARS_THE_WAY.match(sql) and _NOTHING_TO_CLEAR.search(error.message)
        if is_harmless and not self.uncommitted:
            return
        if self.never_made.isdisjoint(_QUOTED_NAME.findall(error.message.lower())):
            message = f"Set-up failed: {error.message}"
            refused = steps.refused_in_statement(self.script, item, sql, message, error.position, error)
            if len(self.obstacles) + 1 == MOST_OBSTACLES:
                raise Stopped(refused)
            self.obstacles.append(refused)
        if sql[:6].lower() == "create":
            self.never_made.update(re.findall(r"[\w$]+", re.split(r"\(|\s(?:on|as)\s", sql[:200].lower())[0])[-1:])
        if self.uncommitted:
            self._send(item, "ROLLBACK")
            for earlier in self.uncommitted[1:]:
                self._send(*earlier)

    def _stop(self, item: Statement, message: str) -> Stopped:
        return Stopped(steps.refused_in_statement(self.script, item, "", message, 0))
