"""The options that commands share, and the files that they read."""

import argparse
import sys
from contextlib import nullcontext
from typing import NamedTuple

from lesson_engine.script.source import MOST_BYTES, Part, not_text, too_large
from lesson_engine.sql.errors import Refusal


def add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dialect", choices=("postgres", "mysql"), default="postgres", help="default: postgres")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each file")
    add_schema_option(parser)


class SchemaFile(NamedTuple):
    name: str = ""
    text: str = ""


def add_schema_option(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument(
        "--schema",
        type=_schema_file,
        default=SchemaFile(),
        required=required,
        metavar="FILE",
        help="a dump or an install script, to run before the set-up",
    )


def _schema_file(name: str) -> SchemaFile:
    try:
        return SchemaFile(name, read(name, "schema"))
    except Refusal as refusal:
        raise argparse.ArgumentTypeError(f"{name}: {refusal.message}") from None


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def is_spec(name: str) -> bool:
    return name.lower().endswith(".spec")


def read_script(name: str) -> str:
    if is_spec(name):
        raise Refusal("Only `lesson-engine run` takes a .spec file.")
    return read(name)


def read(name: str, part: Part = "script") -> str:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
            data = file.read(MOST_BYTES[part] + 1)
        if len(data) > MOST_BYTES[part]:
            raise Refusal(too_large(part))
        return data.decode()
    except OSError as error:
        raise Refusal(f"The file cannot be read: {(error.strerror or str(error)).lower()}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Refusal(f"{not_text(part).removesuffix('.')} (see line {line}).", line=line) from None
