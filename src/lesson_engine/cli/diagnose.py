"""`lesson-engine diagnose`: from a deadlock report to its script and proved fixes."""

import argparse
import json
import sys
from contextlib import nullcontext

from lesson_engine import limits
from lesson_engine.cli import inputs, outputs
from lesson_engine.sql.errors import Refusal

CAUSE_ALONE = 3


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("report", metavar="REPORT", help="a server's or a client's account of a deadlock, or -")
    parser.add_argument("logs", metavar="LOG", nargs="*", help="a statement log of the server or of an ORM")
    inputs.add_schema_option(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--pick", type=inputs.count, default=1, metavar="N", help="which of several deadlocks; default: 1"
    )
    parser.add_argument("--mask", action="store_true", help="replace the real values, for sharing")
    parser.set_defaults(command=command)


def command(options: argparse.Namespace) -> int:
    from lesson_engine.diagnose.diagnosis import diagnose
    from lesson_engine.diagnose.telling import documents, masking

    try:
        report, *logs = map(_read, [options.report, *options.logs])
        with outputs.faults_refused():
            found = diagnose(report, logs, options.schema.text, pick=max(options.pick - 1, 0))
            if options.mask:
                found = masking.masked(found, masking.stand_ins(found))
    except Refusal as refusal:
        if options.json:
            print(json.dumps({"refused": {"line": refusal.line or 1, "message": refusal.message}}))
        else:
            outputs.complain(options.report, refusal.message, None)
        return outputs.REFUSED
    if options.json:
        print(json.dumps(documents.as_json(found)))
    else:
        print(documents.markdown(found), end="")
        for number, choice in enumerate(found.choices if len(found.choices) > 1 else (), 1):
            print(f"--pick {number}: {choice.count:,} like {choice.summary}", file=sys.stderr)
    return 0 if found.script else CAUSE_ALONE


def _read(name: str) -> str:
    """A server logs whatever bytes its clients send, so one that is not UTF-8 must not cost the reader the log."""
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
            return file.read(4 * limits.LOG_BYTES).decode(errors="replace")
    except OSError as error:
        raise Refusal(f"{name} cannot be read: {(error.strerror or str(error)).lower()}.") from None
