"""`lesson-engine explore`."""

import argparse
import json
import re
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
    parser.add_argument(
        "--plans", action="store_true", help="also try other indexes, scan orders and join orders where rows are locked"
    )
    parser.add_argument(
        "--strict",
        action="store_true",
        help="for CI: switch at each row lock, and fail on any error, endless wait or Check that only observes",
    )
    parser.add_argument(
        "--allow",
        type=_codes,
        action="extend",
        default=[],
        metavar="CODE",
        help="an error that --strict lets pass, such as 23505 or 1062; repeat it, or use commas",
    )
    parser.add_argument("--budget", type=count, metavar="N", help="stop after running about N statements")
    parser.add_argument("file", metavar="FILE", help="a script; - is standard input")
    parser.set_defaults(command=_explore)


def _codes(text: str) -> list[str]:
    codes = [code.strip() for code in text.upper().split(",")]
    if not all(re.fullmatch(r"[0-9A-Z]{5}|[0-9]{3,4}", code) for code in codes):
        raise argparse.ArgumentTypeError(f"{text!r} is no SQLSTATE such as 40P01, and no MySQL error such as 1213")
    return codes


def _explore(options: argparse.Namespace) -> int:
    from lesson_engine.report.json import exploration_json
    from lesson_engine.report.outcomes import exploration_text
    from lesson_engine.report.verdict import Strictness, verdict

    found, warnings = _search(options)
    judged = verdict(found, Strictness(options.allow, warnings) if options.strict else None)
    if options.json:
        print(json.dumps(exploration_json(found, judged, warnings)))
    elif not found.refused:
        print(exploration_text(found, judged, warnings, colour()))
    return judged.exit_status


def _search(options: argparse.Namespace) -> tuple["Exploration", list[str]]:
    """What was found, and the script's false declarations. A refusal is reported here."""
    from lesson_engine.explore.outcomes import DEFAULT_BUDGET, Exploration, Grain
    from lesson_engine.explore.search import explore
    from lesson_engine.report.declarations import warnings_as_written

    grain: Grain = "row" if options.strict else options.grain
    schema = options.schema.text
    try:
        with faults_refused(), _progress() as progress:
            text = read_script(options.file)
            found = explore(
                text,
                options.dialect,
                grain=grain,
                retries=options.retries,
                plans=options.plans,
                budget=DEFAULT_BUDGET if options.budget is None else options.budget,
                progress=progress,
                schema=schema,
            )
            warnings = [] if found.refused else warnings_as_written(text, options.dialect, schema)
    except Refusal as refusal:
        complain(options.file, refusal.message, None)
        return Exploration((), grain, options.retries, refused=Refused(refusal.message, 1)), []
    if found.refused:
        complain_of(found.refused, options.file, options.schema.name)
    return found, warnings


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
