"""`lesson-engine review`."""

import argparse
import json
from typing import TYPE_CHECKING

from lesson_engine.cli.inputs import add_common_options, read
from lesson_engine.cli.outputs import REFUSED, colour, complain, complain_of, faults_refused
from lesson_engine.script.transcript import Refused
from lesson_engine.sql.errors import Refusal

if TYPE_CHECKING:
    from lesson_engine.diagnose.review import Review


def add_options(parser: argparse.ArgumentParser) -> None:
    add_common_options(parser)
    parser.add_argument(
        "--application", metavar="FILE", help="the application's transactions, to search for a deadlock with them"
    )
    parser.add_argument(
        "--single-transaction",
        action="store_true",
        help="run each migration between BEGIN and COMMIT, as most tools do",
    )
    parser.add_argument("files", nargs="+", metavar="MIGRATION", help="each runs on what the earlier ones left")
    parser.set_defaults(command=_review)


def _review(options: argparse.Namespace) -> int:
    from lesson_engine.diagnose.review import review
    from lesson_engine.diagnose.review.text import review_json, review_text

    try:
        application = read(options.application) if options.application else ""
    except Refusal as refusal:
        complain(options.application, refusal.message, None)
        return REFUSED
    schema, statuses = options.schema.text, []
    for name in options.files:
        try:
            with faults_refused():
                found = review(
                    read(name),
                    schema,
                    options.dialect,
                    application=application,
                    single_transaction=options.single_transaction,
                )
        except Refusal as refusal:
            found = _refused(refusal, options)
        if options.json:
            print(json.dumps(review_json(found)))
        elif not found.refused:
            print(f"== {name}\n" * (len(options.files) > 1) + review_text(found, colour()), end="")
        if found.refused:
            complain_of(found.refused, name, options.schema.name)
            return REFUSED
        schema += "\n;" + found.migration.text.removeprefix("\ufeff")
        statuses.append(found.exit_status)
    return 1 if 1 in statuses else max(statuses)


def _refused(refusal: Refusal, options: argparse.Namespace) -> "Review":
    from lesson_engine.diagnose.review import Review
    from lesson_engine.diagnose.review.changes import Migration

    return Review(Migration("", "", options.dialect), refused=Refused(refusal.message, refusal.line or 1))
