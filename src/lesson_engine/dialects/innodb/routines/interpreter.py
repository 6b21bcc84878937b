"""Runs the body of a stored program.

Each statement of a procedure stands alone: under autocommit it commits, and an error undoes only that one. The
statements of a trigger or a function are part of the statement that called it, and share its fate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from lesson_engine.dialects.innodb.database import Condition
from lesson_engine.dialects.innodb.execution import Activation, Execution
from lesson_engine.dialects.innodb.routines import syntax
from lesson_engine.dialects.innodb.routines.definitions import reject_in_a_part
from lesson_engine.dialects.innodb.routines.syntax import Block, Body, Piece
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.library.operators import compare
from lesson_engine.dialects.innodb.sql.syntax import Lacking, Local, SetVariables, TriggerField
from lesson_engine.dialects.innodb.statements import dispatch, queries
from lesson_engine.dialects.innodb.system.functions import WAITING
from lesson_engine.dialects.innodb.system.variables import assign
from lesson_engine.executor.plan import Columns, Row
from lesson_engine.model.events import InnerBegan, InnerEnded
from lesson_engine.model.server import Result
from lesson_engine.sql.bound import Frame, Task, Value
from lesson_engine.sql.closures import constant
from lesson_engine.sql.errors import NotModelled, Refusal
from lesson_engine.sql.syntax.control import Commit, Rollback
from lesson_engine.sql.syntax.expressions import Call, Expression, Is, Node, Statement, walk
from lesson_engine.sql.syntax.queries import Query, TableRef
from lesson_engine.sql.types import Type

T = TypeVar("T")

STATEMENT_WORK = 60
"""What each statement or test costs of the script's limit, so that an endless loop soon meets it."""


class _Jump(Exception):
    """To the end of a labelled block or loop, or `again` to the loop's start."""

    def __init__(self, target: str | Block, again: bool = False) -> None:
        self.target, self.again = target, again


class Returned(Exception):
    def __init__(self, type: Type, value: Value) -> None:
        self.type, self.value = type, value


class _Skip(Exception):
    """A CONTINUE handler has dealt with an error, so the statement that met it is over."""


@dataclass(slots=True)
class _Cursor:
    columns: Columns
    rows: list[Row]


class Interpreter:
    def __init__(self, activation: Activation) -> None:
        self.activation, self.program, self.caller = activation, activation.program, activation.caller
        self.blocks: list[Block] = []
        """Those whose handlers are in force, outermost first."""
        self.cursors: dict[int, _Cursor] = {}
        self.results: list[Result] = []
        self.conditions: list[Condition] = []
        """The warnings of the latest statement."""

    def run(self, node: Node) -> Task[None]:
        try:
            yield from self._run(node)
        except _Skip:
            return

    def _all(self, body: Body) -> Task[None]:
        for node in body:
            yield from self.run(node)

    def _run(self, node: Node) -> Task[None]:
        match node:
            case Piece():
                yield from self._guarded(node, lambda run: self._statement(run, node.node))
            case Block():
                yield from self._block(node)
            case syntax.Declare(variables, default):
                for variable in variables:
                    self.activation.values[variable.slot] = None
                    if default is not None and isinstance(default.node, Expression):
                        statement = SetVariables(((variable, default.node),))
                        yield from self._run(Piece(statement, default.line, default.sql))
            case syntax.Choice():
                yield from self._all((yield from self._branch(node)))
            case syntax.Loop():
                yield from self._loop(node)
            case syntax.Jump(label, again):
                raise _Jump(label, again)
            case syntax.Return(value):
                raise Returned(*(yield from self._value(value)))

    def _block(self, block: Block) -> Task[None]:
        yield from self._all(block.declarations)
        depth = len(self.blocks)
        self.blocks.append(block)
        try:
            yield from self._all(block.body)
        except _Jump as jump:
            if jump.target is not block and jump.target != block.label:
                raise
        finally:
            del self.blocks[depth:]
            for number in block.cursors:
                self.cursors.pop(number, None)

    def _loop(self, loop: syntax.Loop) -> Task[None]:
        while loop.only_while is None or (yield from self._holds(loop.only_while)):
            self.caller.spend(STATEMENT_WORK // 4)
            try:
                yield from self._all(loop.body)
            except _Jump as jump:
                if jump.target != loop.label:
                    raise
                if jump.again:
                    continue
                return
            if loop.until is not None and (yield from self._holds(loop.until)):
                return

    def _branch(self, choice: syntax.Choice) -> Task[Body]:
        subject = None if choice.subject is None else constant(*(yield from self._value(choice.subject)))
        for test, body in choice.branches:
            if subject is None:
                chosen = yield from self._holds(test)
            else:
                chosen = compare("=", subject, constant(*(yield from self._value(test)))).run(Frame(self.caller))
            if chosen:
                return body
        if choice.otherwise is None:
            yield from self._guarded(choice.branches[0][0], _no_case)
        return choice.otherwise or ()

    def _holds(self, test: Piece) -> Task[bool]:
        assert isinstance(test.node, Expression)
        return bool((yield from self._value(Piece(Is(test.node, "true"), test.line, test.sql)))[1])

    def _value(self, piece: Piece) -> Task[tuple[Type, Value]]:
        node = piece.node
        assert isinstance(node, Expression)
        found = yield from self._guarded(
            piece, lambda run: dispatch.as_one_statement(run, queries.compute(run, [node]))
        )
        return found[0]

    def _statement(self, run: Execution, node: Statement | Expression) -> Task[Result | None]:
        if isinstance(node, Lacking):
            raise NotModelled(node.reason)
        assert isinstance(node, Statement)
        if isinstance(node, syntax.UseCursor):
            yield from dispatch.as_one_statement(run, self._use_cursor(run, node))
            return None
        if run.outer is not None:
            reject_in_a_part(_innermost_part(self.activation), node)
        count = run.connection.row_count
        result = yield from dispatch.execute(run, node)
        if isinstance(node, SetVariables) and all(isinstance(one, Local | TriggerField) for one, _ in node.assignments):
            run.connection.row_count = count
        if result.columns is not None:
            self.results.append(result)
        return result

    def _use_cursor(self, run: Execution, use: syntax.UseCursor) -> Task[None]:
        """OPEN reads, and locks, all of the rows at once."""
        if (use.cursor in self.cursors) == (use.action == "open"):
            raise ER.SP_CURSOR_ALREADY_OPEN() if use.action == "open" else ER.SP_CURSOR_NOT_OPEN()
        if isinstance(use.query, Lacking):
            raise NotModelled(use.query.reason)
        assert isinstance(use.query, Query)
        if use.action == "open":
            columns, rows = yield from queries.fetch(run, use.query)
            self.cursors[use.cursor] = _Cursor(columns, rows[::-1])
        elif use.action == "close":
            del self.cursors[use.cursor]
        else:
            cursor = self.cursors[use.cursor]
            if len(cursor.columns) != len(use.variables):
                raise ER.SP_WRONG_NO_OF_FETCH_ARGS()
            if not cursor.rows:
                raise ER.SP_FETCH_NO_DATA()
            for variable, (_, type), value in zip(use.variables, cursor.columns, cursor.rows.pop(), strict=True):
                assign(run, variable, type, value)

    def _guarded(self, piece: Piece, work: Callable[[Execution], Task[T]]) -> Task[T]:
        """Does one piece of work as a statement of its own, and offers its error or its warnings to the handlers."""
        run = Execution(self.caller.database, self.caller.connection, self.activation)
        try:
            answer = yield from self._reported(run, piece, work)
        except MysqlError as error:
            # A deadlock has undone the whole transaction, which a mere part of a statement cannot recover from.
            fatal = run.activity.interruption or (run.outer is not None and ER.LOCK_DEADLOCK.matches(error))
            dispatch.remember(run, error)
            if fatal or not (yield from self._handled(run.connection.conditions[-1])):
                error.position = None
                raise
            raise _Skip from None
        self.conditions = run.conditions
        for warning in reversed(run.conditions):
            if warning.severity == "WARNING" and (yield from self._handled(warning)):
                break
        return answer

    def _reported(self, run: Execution, piece: Piece, work: Callable[[Execution], Task[T]]) -> Task[T]:
        database, program, rows = run.database, self.program, None
        is_shown = (database.options.record or database.options.pauses) and _touches_tables(piece.node)
        if is_shown:
            database.emit(InnerBegan(run.name, run.step, program.caller, piece.line, piece.sql))
        query, stage, run.activity.query = run.activity.query, run.activity.stage, piece.sql
        try:
            run.spend(2 * STATEMENT_WORK if is_shown else STATEMENT_WORK)
            if is_shown and database.options.pauses:
                yield from run.pause()
                database.lookout.saw_late_read()
            answer = yield from work(run)
            rows = 1 if not isinstance(answer, Result) else len(answer.rows or ()) + (answer.rowcount or 0)
            return answer
        except Refusal as refusal:
            if not refusal.message.startswith("In the "):
                refusal.message = f"In the {program.kind} {program.name}, line {piece.line}: {refusal.message}"
            refusal.position = None
            raise
        finally:
            if (activity := run.connection.activity) is not None:
                activity.query, activity.stage = query, stage
            if is_shown:
                database.emit(InnerEnded(run.name, run.step, rows))

    def _handled(self, condition: Condition) -> Task[bool]:
        """The innermost block with a handler that fits decides. The handler runs outside that block's own handlers."""
        for depth, block in reversed(list(enumerate(self.blocks))):
            for name in _names(condition):
                if handler := next((one for one in block.handlers if name in one.conditions), None):
                    inside, self.blocks, self.conditions = self.blocks, self.blocks[:depth], []
                    self.activation.handling.append(condition)
                    try:
                        yield from self.run(handler.body)
                    finally:
                        self.blocks = inside
                        self.activation.handling.pop()
                    if handler.exits:
                        raise _Jump(block)
                    return True
        return False


def _names(condition: Condition) -> list[str]:
    """What a handler may call it, the most exact first."""
    kind = condition.state[:2]
    family = "not found" if kind == "02" else "sqlexception" if condition.severity == "ERROR" else "sqlwarning"
    return [condition.code, f"'{condition.state}'", "sqlwarning" if kind == "01" else family]


def _no_case(run: Execution) -> Task[None]:
    yield from ()
    raise ER.SP_CASE_NOT_FOUND()


def _touches_tables(node: Node) -> bool:
    if isinstance(node, syntax.UseCursor) and node.action != "open":
        return False
    return isinstance(node, Commit | Rollback) or any(
        isinstance(part, TableRef) or (isinstance(part, Call) and part.name in WAITING) for part in walk(node)
    )


def _innermost_part(activation: Activation) -> syntax.Program:
    while activation.program.kind == "procedure" and activation.caller.activation is not None:
        activation = activation.caller.activation
    return activation.program
