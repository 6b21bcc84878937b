"""The options that commands share, and the files that they read."""

import argparse
import sys
from contextlib import nullcontext
from typing import TYPE_CHECKING

from lesson_engine import limits
from lesson_engine.script.source import NOT_TEXT, TOO_LARGE
from lesson_engine.sql.errors import Refusal

if TYPE_CHECKING:
    pass


def add_common_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dialect", choices=("postgres", "mysql"), default="postgres", help="default: postgres")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each file")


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


def read(name: str) -> str:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
            data = file.read(limits.SCRIPT_BYTES + 1)
        if len(data) > limits.SCRIPT_BYTES:
            raise Refusal(TOO_LARGE)
        return data.decode()
    except OSError as error:
        raise Refusal(f"The file cannot be read: {(error.strerror or str(error)).lower()}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Refusal(f"{NOT_TEXT.removesuffix('.')} (see line {line}).", line=line) from None
