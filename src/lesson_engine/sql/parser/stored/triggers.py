"""CREATE, ALTER and DROP TRIGGER."""

from lesson_engine.sql.errors import SqlError
from lesson_engine.sql.parser.alterations import Alterations
from lesson_engine.sql.syntax.expressions import Statement
from lesson_engine.sql.syntax.routines import (
    CreateTrigger,
    DropTrigger,
    Firing,
    Operation,
    RenameTrigger,
    Timing,
    TriggerName,
)

_TIMINGS: dict[str, Timing] = {"before": "BEFORE", "after": "AFTER", "instead of": "INSTEAD OF"}
_OPERATIONS: dict[str, Operation] = {"insert": "INSERT", "update": "UPDATE", "delete": "DELETE", "truncate": "TRUNCATE"}


def create(parser: Alterations, or_replace: bool) -> Statement:
    constraint = parser.accept("constraint")
    parser.expect("trigger")
    name = parser.name()
    timing = parser.choice({"after": _TIMINGS["after"]} if constraint else _TIMINGS)
    operations, columns = _operations(parser)
    parser.expect("on")
    target = TriggerName(name, parser.qualified_name())
    deferrable, deferred = _deferral(parser) if constraint else (False, False)
    tables = _transition_tables(parser) if not constraint and parser.accept("referencing") else {}
    each_row = constraint
    if constraint:
        parser.expect("for", "each", "row")
    elif parser.accept("for"):
        parser.accept("each")
        each_row = parser.one_of("row", "statement") == "row"
    when = parser.enclosed(parser.expression) if parser.accept("when") else None
    parser.expect("execute")
    parser.one_of("function", "procedure")
    function = parser.qualified_name()
    arguments = () if parser.accept("(", ")") else parser.bracketed(lambda: _argument(parser))
    firing = Firing(timing, operations, each_row, columns, when, tables.get("old"), tables.get("new"))
    return CreateTrigger(target, firing, function, arguments, or_replace, constraint, deferrable, deferred)


def _operations(parser: Alterations) -> tuple[tuple[Operation, ...], tuple[str, ...]]:
    operations: list[Operation] = []
    columns: tuple[str, ...] = ()
    while not operations or parser.accept("or"):
        operations.append(parser.choice(_OPERATIONS))
        if operations[-1] == "UPDATE" and parser.accept("of"):
            columns = parser.listed(parser.name)
        if operations[-1] in operations[:-1]:
            raise parser.unknown()
    return tuple(operations), columns


def _deferral(parser: Alterations) -> tuple[bool, bool]:
    if parser.accept("from"):
        parser.qualified_name()
    deferrable, deferred = None, False
    while parser.key in ("not", "deferrable", "initially"):
        if parser.accept("initially"):
            deferred = parser.one_of("deferred", "immediate") == "deferred"
        else:
            deferrable = parser.choice({"deferrable": True, "not deferrable": False})
    if deferred and deferrable is False:
        raise SqlError("42601", "constraint declared INITIALLY DEFERRED must be DEFERRABLE")
    return bool(deferrable) or deferred, deferred


def _transition_tables(parser: Alterations) -> dict[str, str]:
    tables: dict[str, str] = {}
    while not tables or parser.key in ("old", "new"):
        side = parser.one_of("old", "new")
        if side in tables or not parser.accept("table"):
            raise parser.unknown()
        parser.accept("as")
        tables[side] = parser.name()
    return tables


def _argument(parser: Alterations) -> str:
    """Whatever it looks like, the function gets it as text."""
    return parser.advance().value if parser.token.kind in ("string", "integer", "decimal") else parser.label()


def _target(parser: Alterations) -> TriggerName:
    name = parser.name()
    parser.expect("on")
    return TriggerName(name, parser.qualified_name())


def named(parser: Alterations) -> TriggerName:
    parser.expect("trigger")
    return _target(parser)


def alter(parser: Alterations) -> Statement:
    target, parser.certain = named(parser), False
    parser.expect("rename", "to")
    return RenameTrigger(target, parser.name())


def drop(parser: Alterations) -> Statement:
    parser.expect("trigger")
    if_exists = parser.accept("if", "exists")
    target = _target(parser)
    parser.cascade()
    return DropTrigger(target, if_exists)
