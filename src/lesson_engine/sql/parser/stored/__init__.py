"""The rules for functions, procedures, triggers and cursors, which are imported when a script first has one."""

from lesson_engine.sql.parser.alterations import Alterations
from lesson_engine.sql.parser.stored import cursors, routines, triggers
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.routines import CommentOn


def statement(parser: Alterations) -> Statement:
    """One that starts with a word of its own."""
    rules = {"do": routines.do, "call": routines.call, "declare": cursors.declare, "close": cursors.close}
    return rules.get(parser.key, cursors.fetch)(parser)


def definition(parser: Alterations) -> Statement:
    """CREATE, ALTER, DROP or COMMENT ON, from its first word."""
    verb = parser.advance().key
    replace = parser.accept("or", "replace")
    if verb == "comment":
        parser.expect("on")
    rules = triggers if parser.key in ("trigger", "constraint") else routines
    if verb == "create":
        created: Statement = rules.create(parser, replace)
        return created
    if verb != "comment":
        changed: Statement = rules.alter(parser) if verb == "alter" else rules.drop(parser)
        return changed
    comment = CommentOn(rules.named(parser))
    parser.expect("is")
    if not parser.accept("null"):
        parser.string()
    return comment
