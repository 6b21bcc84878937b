"""`lesson-engine explore`."""

import argparse
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lesson_engine.cli.inputs import add_common_options, count, read_script
from lesson_engine.cli.outputs import colour, complain, complain_of, faults_refused
from lesson_engine.script.transcript import Refused
from lesson_engine.sql.errors import Refusal

if TYPE_CHECKING:
    from lesson_engine.explore.outcomes import Exploration
    from lesson_engine.explore.search import Reporter


def add_options(parser: argparse.ArgumentParser) -> None:
    add_common_options(parser)
    parser.add_argument(
        "--grain",
        choices=("statement", "row"),
        default="statement",
        help="switch sessions between statements (the default), or also at each row lock",
    )
    parser.add_argument(
        "--retries", type=count, default=0, metavar="N", help="retry a transaction N times on 40001 or a deadlock"
    )
    parser.add_argument("--budget", type=count, metavar="N", help="stop after running about N statements")
    parser.add_argument("file", metavar="FILE", help="a script; - is standard input")
    parser.set_defaults(command=_explore)


def _explore(options: argparse.Namespace) -> int:
    from lesson_engine.explore.outcomes import DEFAULT_BUDGET, Exploration
    from lesson_engine.explore.search import explore

    try:
        with faults_refused(), _progress() as progress:
            exploration = explore(
                read_script(options.file),
                options.dialect,
                grain=options.grain,
                retries=options.retries,
                budget=DEFAULT_BUDGET if options.budget is None else options.budget,
                progress=progress,
                schema=options.schema.text,
            )
        if exploration.refused:
            complain_of(exploration.refused, options.file, options.schema.name)
    except Refusal as refusal:
        exploration = Exploration((), options.grain, options.retries, refused=Refused(refusal.message, 1))
        complain(options.file, refusal.message, None)
    _show_exploration(exploration, options.json)
    return exploration.exit_status


def _show_exploration(exploration: "Exploration", as_json: bool) -> None:
    if as_json:
        from lesson_engine.report.json import exploration_json

        print(json.dumps(exploration_json(exploration)))
    elif not exploration.refused:
        from lesson_engine.report.text import exploration_text

        print(exploration_text(exploration, colour()).rstrip("\n"))


@contextmanager
def _progress() -> Iterator["Reporter"]:
    """Show a search's progress on a terminal. Ctrl-C ends the search, which then reports what it has found."""
    import signal

    from lesson_engine.explore.outcomes import Progress

    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, previous)

    def report(progress: Progress) -> bool:
        if sys.stderr.isatty():
            share = progress.spent / max(progress.budget, 1)
            line = f"{progress.states:,} states, {share:.0%} of the budget; Ctrl-C stops"
            print(f"\r{line}\x1b[K", end="", file=sys.stderr, flush=True)
        return interrupted

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        yield report
    finally:
        signal.signal(signal.SIGINT, previous)
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
