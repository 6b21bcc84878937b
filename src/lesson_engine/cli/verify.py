"""`lesson-engine verify`."""

import argparse

from lesson_engine.cli.inputs import add_schema_option, read_script
from lesson_engine.cli.outputs import REFUSED, complain
from lesson_engine.sql.errors import Refusal


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dsn", required=True, help="postgresql://user@host:5432/db or mysql://user@host:3306/")
    parser.add_argument("--dialect", choices=("postgres", "mysql"), help="default: what the DSN says")
    add_schema_option(parser)
    parser.add_argument("files", nargs="+", metavar="FILE", help="a script; - is standard input")
    parser.set_defaults(command=_verify)


def _verify(options: argparse.Namespace) -> int:
    from lesson_engine.verify.command import verify_files

    scripts, status = [], 0
    for name in options.files:
        try:
            scripts.append((name, read_script(name)))
        except Refusal as refusal:
            complain(name, refusal.message, None)
            status = REFUSED
    return max(status, verify_files(options.dsn, scripts, options.dialect, options.schema.text)) if scripts else status
