"""One point in one interleaving: the server, and how far each session has got. A move leads to the next point.

A move does exactly what `run` does for the lines that the move reports, which is why a path is always a script.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from lesson_engine.explore.outcomes import DEADLOCK_CODES, SERIALIZATION_CODES, Grain, Seen
from lesson_engine.model.events import Event
from lesson_engine.model.server import Result, Server
from lesson_engine.script import commands, setup, steps
from lesson_engine.script.items import Command, Item, Script, Statement, is_check
from lesson_engine.script.scheduler import Call, Scheduler
from lesson_engine.script.terminal import Terminal
from lesson_engine.sql.errors import Refusal

_VARIABLE = re.compile(r""":(?:['"]|\{\?)?(\w+)""")
_SETS_TIMEOUT = re.compile(r"_timeout(?!\s*=\s*0;)", re.IGNORECASE)
"""Every dump turns the timeouts off. A routine may turn one on."""


class Move(NamedTuple):
    """`wait` lets time pass for a session that waits."""

    session: str
    kind: Literal["send", "resume", "wait"]


@dataclass(frozen=True, slots=True)
class Rules:
    """What stays the same throughout a search."""

    script: Script
    grain: Grain
    retries: int
    programs: dict[str, tuple[Item, ...]]
    """The items of each session, with Check last."""
    variables: tuple[str, ...]
    shows_ids: bool
    """If so, no states are merged."""
    sets_timeouts: bool
    """If so, time may pass at any wait. Otherwise it passes only when no session can move."""

    @classmethod
    def of(cls, script: Script, grain: Grain, retries: int) -> "Rules":
        programs: dict[str, list[Item]] = {session: [] for session in sorted(script.sessions, key=is_check)}
        for item in script.items:
            # These only describe one order, and the search tries them all.
            if isinstance(item, Command) and item.name in commands.SCHEDULING:
                if item.name == "retry":
                    raise commands.refusal(
                        item, "\\retry records one run; explore the script without it, with retries."
                    )
            else:
                programs[item.session].append(item)
        text = "\n".join(item.text for item in script.setup + script.items)
        code = f"{text}\n{script.schema}"
        return cls(
            script,
            grain,
            retries,
            {session: tuple(items) for session, items in programs.items()},
            tuple(sorted(set(_VARIABLE.findall(text)))),
            shows_ids=steps.shows_ids(code),
            sets_timeouts="_timeout" in text.lower() or bool(_SETS_TIMEOUT.search(script.schema)),
        )


@dataclass(frozen=True, slots=True)
class Transition:
    """What a move did. `after` holds the commands and unsent branches that sessions passed as they became free."""

    move: Move | None
    sent: Statement | None
    after: tuple[Item, ...]
    seen: tuple[Seen | str, ...]
    """A bare name stands for a statement that this session passed over."""
    paused: tuple[tuple[str, commands.Stop], ...] = ()
    timed: bool = False
    events: tuple[Event, ...] = ()
    left_open: tuple[str, ...] = ()
    """At the end of a path, the sessions that sent all their statements and are still in a transaction."""


@dataclass(frozen=True, slots=True)
class _Cursor:
    """A session's place. Its terminal is never changed, only replaced, so copies of a world share it."""

    terminal: Terminal
    at: int = 0
    sending: Statement | None = None
    """The statement that is running, or is next. None when the session is done."""
    begin: tuple[int, Terminal] | None = None
    """Where the transaction that is open, or is to be tried again, began."""
    attempts: int = 0


class _Everywhere:
    def __contains__(self, place: object) -> bool:
        return True


class World:
    def __init__(self, rules: Rules, server: Server, cursors: dict[str, _Cursor]) -> None:
        self.rules = rules
        self.server = server
        self.cursors = cursors
        self.scheduler = Scheduler(server)
        self._after: list[Item] = []
        self._seen: list[Seen | str] = []

    @classmethod
    def start(cls, rules: Rules, server: Server) -> tuple["World", Transition]:
        world = cls(rules, server, {})
        terminal = setup.set_up(rules.script, world.scheduler, [])
        for session in rules.programs:
            world.cursors[session] = world._seek(session, _Cursor(terminal))
        return world, Transition(None, None, tuple(world._after), tuple(world._seen))

    @property
    def quiet(self) -> bool:
        """Only a quiet world, with no statement suspended, can be copied or fingerprinted."""
        return not self.scheduler.calls

    def copy(self) -> "World":
        return World(self.rules, self.server.copy(), self.cursors.copy())

    def fingerprint(self) -> Hashable:
        names = self.rules.variables
        places = tuple(
            (
                cursor.at,
                cursor.sending is None or (cursor.sending.number, cursor.terminal.fingerprint(names)),
                cursor.begin and (cursor.begin[0], cursor.begin[1].fingerprint(names), cursor.attempts),
            )
            for cursor in self.cursors.values()
        )
        return places, self.server.fingerprint()

    def moves(self) -> list[Move]:
        """Check moves only when no other session can."""
        moves: list[Move] = []
        waits: list[Move] = []
        for session, cursor in self.cursors.items():
            if is_check(session) and (moves or waits):
                break
            if self.scheduler.paused(session):
                moves.append(Move(session, "resume"))
            elif session not in self.scheduler.calls:
                moves += [Move(session, "send")] if cursor.sending else []
            elif self.scheduler.timer_could_end(session):
                waits.append(Move(session, "wait"))
        return moves + waits if self.rules.sets_timeouts else moves or waits[:1]

    def apply(self, move: Move) -> Transition:
        scheduler, session = self.scheduler, move.session
        self._after, self._seen = [], []
        was_paused = {name for name in scheduler.calls if scheduler.paused(name) and name != session}
        clock = self.server.now
        sent = self.cursors[session].sending if move.kind == "send" else None
        try:
            if sent:
                self._send(sent)
            elif move.kind == "resume":
                scheduler.resume(session)
            scheduler.settle()
            while move.kind == "wait" and scheduler.timer_could_end(session) and scheduler.fire_timer():
                scheduler.settle()
        except Refusal as refusal:
            raise self._place(refusal) from None
        while scheduler.ended:
            self._receive(scheduler.ended.popleft())
        paused = tuple(
            (name, call.paused_at)
            for name, call in scheduler.calls.items()
            if call.paused_at and name not in was_paused
        )
        events = tuple(self.server.events)
        self.server.events.clear()
        timed = move.kind == "wait" or self.server.now != clock
        return Transition(move, sent, tuple(self._after), tuple(self._seen), paused, timed, events)

    def ending(self) -> Transition:
        """When no move is left: whoever still waits does so for ever, and the rest of its statements are held."""
        after: list[Item] = []
        seen: list[Seen | str] = []
        for session in self.scheduler.calls:
            cursor = self.cursors[session]
            assert cursor.sending
            seen.append(_seen(cursor.sending, None))
            after += self.rules.programs[session][cursor.at + 1 :]
        done = (session for session in self.cursors if session not in self.scheduler.calls)
        left_open = tuple(session for session in done if self.server.session(session).in_transaction())
        return Transition(None, None, tuple(after), tuple(seen), left_open=left_open)

    def _send(self, statement: Statement) -> None:
        session = statement.session
        cursor = self.cursors[session]
        if self.rules.retries and not cursor.begin:
            self.cursors[session] = replace(cursor, begin=(cursor.at, cursor.terminal))
        stops = _Everywhere() if self.rules.grain == "row" and not is_check(session) else ()
        sql = steps.query(statement, cursor.terminal.fill(statement))
        self.scheduler.send(session, sql, statement.number, stops, cursor.terminal.habits(statement))

    def _receive(self, call: Call) -> None:
        session, result = call.session, steps.result_of(call)
        cursor = self.cursors[session]
        statement, terminal = cursor.sending, cursor.terminal
        assert statement
        if self.rules.variables or result.error or statement.prefix is not None:
            terminal = terminal.copy()
            terminal.receive(statement, result)
        retry = self._retries(session, result)
        self._seen.append(_seen(statement, result, retry))
        in_transaction = bool(cursor.begin) and self.server.session(session).in_transaction()
        if retry:
            assert cursor.begin
            self._after.append(Command(session, "retry"))
            at, terminal = cursor.begin
            rollback = _rollback(statement) if in_transaction else None
            cursor = _Cursor(terminal, at - 1 if rollback else at, rollback, cursor.begin, cursor.attempts + 1)
        elif in_transaction or not statement.number:
            cursor = _Cursor(terminal, cursor.at + 1, None, cursor.begin, cursor.attempts)
        else:
            cursor = _Cursor(terminal, cursor.at + 1)
        self.cursors[session] = cursor if cursor.sending else self._seek(session, cursor)

    def _retries(self, session: str, result: Result) -> bool:
        retryable = result.error and result.error.code in DEADLOCK_CODES | SERIALIZATION_CODES
        return bool(retryable) and self.cursors[session].attempts < self.rules.retries and not is_check(session)

    def _seek(self, session: str, cursor: _Cursor) -> _Cursor:
        """Pass over commands and branches not taken, to the next statement that will be sent."""
        program, terminal, at = self.rules.programs[session], cursor.terminal, cursor.at
        while at < len(program):
            item = program[at]
            if isinstance(item, Command):
                terminal = terminal.copy() if terminal is cursor.terminal else terminal
                terminal.run(item)
            elif not terminal.withholds(item):
                return _Cursor(terminal, at, item, cursor.begin, cursor.attempts)
            else:
                terminal = terminal.copy()
                terminal.pass_over(item)
                unjudged = is_check(session) and terminal.active
                self._seen.append(replace(_seen(item, Result()), check="failed") if unjudged else session)
            self._after.append(item)
            at += 1
        return _Cursor(terminal, at)

    def _place(self, refusal: Refusal) -> Exception:
        call = self.scheduler.current
        if refusal.line is not None or not call:
            return refusal
        cursor = self.cursors[call.session]
        assert cursor.sending
        where = self.rules.script, cursor.sending, cursor.terminal.fill(cursor.sending)
        return steps.Stopped(steps.refused_in_statement(*where, refusal.message, refusal.position))


def _rollback(failed: Statement) -> Statement:
    """The statement that a retry adds. It has no number, as it is not in the script."""
    return replace(failed, number=0, text="ROLLBACK", terminator=";", references=(), prefix=None)


def _seen(statement: Statement, result: Result | None, retried: bool = False) -> Seen:
    answer = result or Result()
    return Seen(
        statement.session,
        statement.text,
        statement.line,
        answer.tag,
        answer.rows,
        answer.error,
        ended=result is not None,
        columns=answer.columns,
        rowcount=answer.rowcount,
        check=steps.verdict(result) if is_check(statement.session) else None,
        retried=retried,
    )
