"""The command line, with a module for each command. Each imports the engine only when it runs, to start quickly."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence

from lesson_engine.cli import diagnose, explore, review, run, verify
from lesson_engine.cli.outputs import REFUSED
from lesson_engine.garbage import collecting_seldom

INTERRUPTED = 130
PIPE_CLOSED = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """With no `arguments` this is the whole program, and no Ctrl-C may interrupt Python's exit after it."""
    owns_ctrl_c = arguments is None and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    try:
        if owns_ctrl_c:
            signal.signal(signal.SIGINT, _interrupt_once)
        try:
            return _run(arguments)
        finally:
            if owns_ctrl_c:
                _stop_listening()
    except KeyboardInterrupt:
        return INTERRUPTED


def _interrupt_once(*_: object) -> None:
    _stop_listening()
    raise KeyboardInterrupt


def _stop_listening() -> None:
    # Not SIG_IGN, under which Python complains of a signal that was already on its way.
    signal.signal(signal.SIGINT, lambda *_: None)


def _run(arguments: Sequence[str] | None) -> int:
    if sys.stdout is None:  # It was closed before the program began, as by `>&-`.
        print("The output cannot be written: it is closed.", file=sys.stderr)
        return REFUSED
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = _parser().parse_args(arguments)
    command: Callable[[argparse.Namespace], int] = options.command
    try:
        with collecting_seldom():
            status = command(options)
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return PIPE_CLOSED
        print(f"The output cannot be written: {(error.strerror or str(error)).lower()}.", file=sys.stderr)
        return REFUSED
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lesson-engine", description="Run the SQL of several sessions on a model of PostgreSQL or InnoDB."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version, and those of the servers")
    verbs = parser.add_subparsers(required=True)
    run.add_options(verbs.add_parser("run", help="run scripts or .spec files, and print what happened"))
    explore.add_options(verbs.add_parser("explore", help="try every order of a script's steps"))
    diagnose.add_options(verbs.add_parser("diagnose", help="turn a deadlock report into a script and proved fixes"))
    review.add_options(verbs.add_parser("review", help="say what a migration blocks, and how to block less"))
    verify.add_options(verbs.add_parser("verify", help="run scripts on the model and on a real server, and compare"))
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        from lesson_engine.dialects import PRODUCTS, VERSIONS

        servers = " and ".join(f"{PRODUCTS[dialect]} {release}" for dialect, release in VERSIONS.items())
        print(f"lesson-engine {version('lesson-engine')}, which models {servers}")
        parser.exit()
