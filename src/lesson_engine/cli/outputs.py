"""How every command reports trouble, and whether it prints in colour."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from lesson_engine.script.transcript import Refused
from lesson_engine.sql.errors import Refusal

REFUSED = 2


@contextmanager
def faults_refused() -> Iterator[None]:
    """A fault in the model stops one file, not the rest. `PYTHONDEVMODE=1` lets its traceback through."""
    try:
        yield
    except (Refusal, OSError):
        raise
    except Exception as fault:
        if sys.flags.dev_mode:
            raise
        raise Refusal(f"A fault in lesson-engine stopped this run ({fault!r:.200}); please report it.") from None


def colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def complain(name: str, message: str, line: int | None) -> None:
    sys.stdout.flush()
    print(f"{'stdin' if name == '-' else name}{f':{line}' if line else ''}: {message}", file=sys.stderr)


def complain_of(first: Refused, script: str, schema: str) -> None:
    """A line for each obstacle, under the name of the file that has it."""
    for refused in (first, *first.others):
        complain(schema if refused.in_schema else script, refused.message, refused.line)
