"""`lesson-engine run`."""

import argparse
import json
import sys

from lesson_engine.cli.inputs import add_common_options, is_spec, read
from lesson_engine.cli.outputs import REFUSED, colour, complain, complain_of, faults_refused
from lesson_engine.dialects import DIALECTS
from lesson_engine.script.transcript import Refused, Transcript
from lesson_engine.sql.errors import Refusal


def add_options(parser: argparse.ArgumentParser) -> None:
    add_common_options(parser)
    parser.add_argument("--strict", action="store_true", help="exit with 1 if a declaration after --> is false")
    parser.add_argument("--unfold", action="store_true", help="list the statements inside triggers and routines")
    parser.add_argument("files", nargs="+", metavar="FILE", help="a script or a .spec file; - is standard input")
    parser.set_defaults(command=_run)


def _run(options: argparse.Namespace) -> int:
    status = 0
    for index, name in enumerate(options.files):
        if len(options.files) > 1 and not options.json and not is_spec(name):
            print(f"{chr(10) if index else ''}== {name}", flush=True)
        status = max(status, (_run_spec if is_spec(name) else _run_script)(name, options))
    return status


def _run_script(name: str, options: argparse.Namespace) -> int:
    from lesson_engine.report.declarations import warnings
    from lesson_engine.script.runner import run_script

    try:
        with faults_refused():
            transcript = run_script(read(name), options.dialect, schema=options.schema.text)
    except Refusal as refusal:
        transcript = Transcript("", options.dialect, refused=Refused(refusal.message, refusal.line or 1))
    status = _show_transcript(name, transcript, options.json, options.schema.name, options.unfold)
    return max(status, bool(options.strict and warnings(transcript)))


def _show_transcript(name: str, transcript: Transcript, as_json: bool, schema: str = "", unfold: bool = False) -> int:
    if as_json:
        from lesson_engine.report.json import transcript_json

        print(json.dumps(transcript_json(transcript)))
    elif transcript.script.strip():
        from lesson_engine.report.text import transcript_text

        print(transcript_text(transcript, colour(), unfold=unfold).rstrip("\n"))
    shown = not as_json and transcript.script.strip() and sys.stdout.isatty()
    if transcript.refused and not transcript.script.strip():
        complain(name, transcript.refused.message, None)
    elif transcript.refused and not shown:
        complain_of(transcript.refused, name, schema)
    return transcript.exit_status


def _run_spec(name: str, options: argparse.Namespace) -> int:
    from lesson_engine.script.specs.isolation import run_spec

    if options.json:
        refused = Refused("A .spec file prints what isolationtester would; run it without --json.", 1)
        return _show_transcript(name, Transcript("", options.dialect, refused=refused), as_json=True)
    try:
        if not DIALECTS[options.dialect].has_isolationtester:
            raise Refusal("A .spec file is one of PostgreSQL's tests; run it without --dialect.")
        if options.schema.name:
            raise Refusal("A .spec file has its own setup; run it without --schema.")
        with faults_refused():
            sys.stdout.writelines(run_spec(read(name)))
    except Refusal as refusal:
        complain(name, refusal.message, refusal.line)
        return REFUSED
    return 0
