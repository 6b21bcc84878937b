"""What psql itself does around a statement when AUTOCOMMIT, ON_ERROR_ROLLBACK or ON_ERROR_STOP is set.

None of these is the server's. psql sends statements of its own, which it does not show, or hangs up.
"""

import re
from collections.abc import Generator
from typing import NamedTuple

from lesson_engine.model.server import Result, Server, Session, Wait

Exchange = Generator[Wait, None, list[Result]]

_SAVEPOINT = "SAVEPOINT pg_psql_temporary_savepoint"
_MOVES_SAVEPOINTS = ("COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE")
"""After these tags psql's savepoint is gone, or releasing it would take the script's own with it."""
_NEEDS_NO_BEGIN = re.compile(
    r"""(abort|begin|start|commit|end|rollback|prepare\s+transaction|vacuum|alter\s+system|discard\s+all
    |(create|drop)\s+(database|tablespace|(unique\s+)?index\s+concurrently)
    |reindex\s+(database|system|(index|table)\s+concurrently))\b|cluster\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
"""psql too goes by the first words: these control a transaction, or cannot run inside one."""


class Habits(NamedTuple):
    """`wants_one_row`: the statement ends in `\\gset`, for which psql counts any other number of rows as an error."""

    autocommit: bool = True
    on_error_rollback: bool = False
    on_error_stop: bool = False
    wants_one_row: bool = False

    def quits_after(self, result: Result) -> bool:
        wrong_count = self.wants_one_row and result.rows is not None and len(result.rows) != 1
        return self.on_error_stop and (result.error is not None or wrong_count)


PLAIN = Habits()


def exchange(server: Server, name: str, text: str, step: int, habits: Habits) -> Exchange:
    session = server.session(name)
    return session.execute(text, step) if habits == PLAIN else _with_habits(server, session, text, step, habits)


def _with_habits(server: Server, session: Session, text: str, step: int, habits: Habits) -> Exchange:
    if not habits.autocommit and not session.in_transaction() and not _NEEDS_NO_BEGIN.match(text):
        begun = yield from session.execute("BEGIN", step)
        if begun[-1].error:
            return begun
    if habits.on_error_rollback and session.in_transaction():
        results = yield from _under_savepoint(session, text, step)
    else:
        results = yield from session.execute(text, step)
    if results and habits.quits_after(results[-1]):
        server.disconnect(session.name)
    return results


def _under_savepoint(session: Session, text: str, step: int) -> Exchange:
    [saved] = yield from session.execute(_SAVEPOINT, step)
    if saved.error and saved.error.severity == "FATAL":
        return [saved]
    results = yield from session.execute(text, step)
    # A transaction that had already failed took no savepoint.
    if saved.tag == "SAVEPOINT" and results and session.in_transaction():
        if results[-1].error:
            yield from session.execute(f"ROLLBACK TO {_SAVEPOINT}", step)
        elif results[-1].tag not in _MOVES_SAVEPOINTS:
            yield from session.execute(f"RELEASE {_SAVEPOINT}", step)
    return results
