"""Runs a reader's Python in the page, in an interpreter that is thrown away afterwards.

The browser is what keeps a snippet from the network and from stored data. This only puts its failures into words.
"""

import gc
import io
import json
import linecache
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout

FILE = "snippet"
OUTPUT_CHARACTERS = 100_000
OUTPUT_WRITES = 10_000

NO_NETWORK = "Snippets have no network."
NO_FILES = "Snippets cannot reach your files. Put the data in the snippet itself."
NO_MODULES = (
    "Snippets have lesson_engine and most of the standard library. They have no network, cannot install a package, "
    "and cannot load a native module."
)
NO_PROCESSES = "Snippets cannot start a process or a thread."
NO_LOOP = "The browser owns the event loop. To interleave sessions, use run_script or LockTable."
REFUSED = {
    "socket.__new__": NO_NETWORK,
    "socket.getaddrinfo": NO_NETWORK,
    "socket.gethostbyname": NO_NETWORK,
    "os.system": NO_PROCESSES,
    "_thread.start_new_thread": NO_PROCESSES,
    "_thread.start_joinable_thread": NO_PROCESSES,
    "builtins.input": "Snippets cannot ask for input.",
}
"""Python's audit events for what would otherwise fail obscurely, or seem to work."""
ADVICE = {"ModuleNotFoundError": NO_MODULES, "FileNotFoundError": NO_FILES, "JsException": NO_NETWORK}


class _TooMuchOutput(BaseException):
    """Not an Exception, so that the snippet's own handlers let it pass."""


class _Output(io.TextIOBase):
    def __init__(self, send: Callable[[str], None]) -> None:
        self.send = send
        self.characters, self.writes = OUTPUT_CHARACTERS, OUTPUT_WRITES

    def write(self, text: str) -> int:
        if self.characters > 0 and self.writes > 0:
            self.send(json.dumps(text[: self.characters]))
        self.characters, self.writes = self.characters - len(text), self.writes - 1
        if self.characters < 0 or self.writes < 0:
            raise _TooMuchOutput
        return len(text)


def run(code: str, send: Callable[[str], None]) -> str:
    """Sends what is printed, as JSON. Returns null, or the message and line of what ended the snippet."""
    linecache.cache[FILE] = (len(code), None, code.splitlines(keepends=True), FILE)
    gc.enable()
    sys.addaudithook(_refuse)
    output = _Output(send)
    try:
        with redirect_stdout(output), redirect_stderr(output):
            exec(compile(code, FILE, "exec"), {"__name__": "__main__"})
    except SystemExit as ending:
        return json.dumps({"message": f"Exited: {ending.code}", "line": 0} if ending.code else None)
    except _TooMuchOutput:
        return json.dumps({"message": "Stopped: the snippet printed more than the page shows.", "line": 0})
    except BaseException as error:
        return json.dumps(_failure(error))
    return "null"


def _refuse(event: str, _arguments: object) -> None:
    if event in REFUSED:
        raise PermissionError(REFUSED[event])


def _failure(error: BaseException) -> dict[str, object]:
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if frame.filename == FILE]
    line = frames[-1].lineno if frames else getattr(error, "lineno", 0)
    message = "".join(traceback.format_exception_only(error)).rstrip()
    advice = ADVICE.get(type(error).__name__)
    if any("asyncio" in frame.filename or "webloop" in frame.filename for frame in stack):
        message, advice = "asyncio cannot run here.", NO_LOOP
    return {
        "message": (f"Line {line}: {message}" if frames else message) + (f"\n{advice}" if advice else ""),
        "line": line,
    }
