"""CREATE, ALTER and DROP of functions and procedures, DO and CALL."""

from dataclasses import replace
from functools import partial

from lesson_engine.sql.errors import Refusal, SqlError
from lesson_engine.sql.parser.alterations import Alterations
from lesson_engine.sql.parser.type_names import TypeNames
from lesson_engine.sql.syntax.control import Reset, Set
from lesson_engine.sql.syntax.expressions import Statement, TypeName
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.syntax.routines import (
    AlterRoutine,
    CallProcedure,
    CreateRoutine,
    Do,
    DropRoutines,
    Mode,
    RoutineKind,
    RoutineName,
    RoutineParameter,
    Traits,
    TypeOf,
    Volatility,
)

_KINDS: dict[str, RoutineKind] = {"function": "function", "procedure": "procedure", "routine": "routine"}
_MODES: dict[str, Mode] = {"in": "in", "out": "out", "inout": "inout", "in out": "inout", "variadic": "variadic"}
_VOLATILITIES: dict[str, Volatility] = {"volatile": "volatile", "stable": "stable", "immutable": "immutable"}
_STRICTNESS = {"strict": True, "returns null on null input": True, "called on null input": False}
_SECURITY = {
    f"{prefix}security {who}": who == "definer" for prefix in ("", "external ") for who in ("definer", "invoker")
}
_AFTER_PARAMETER = (",", ")", "default", "=")


def create(parser: Alterations, or_replace: bool) -> Statement:
    kind = _KINDS[parser.one_of("function", "procedure")]
    name, parameters = _name(parser), _parameters(parser)
    returns, returns_set = None, False
    if kind == "function" and parser.peek() != "null" and parser.accept("returns"):
        if parser.accept("table"):
            columns = parser.bracketed(lambda: RoutineParameter("table", parser.label(), declared_type(parser)))
            parameters, returns_set = parameters + columns, True
        else:
            returns_set = parser.accept("setof")
            returns = declared_type(parser)
    return CreateRoutine(kind, name, parameters, returns, returns_set, _traits(parser), or_replace)


def _name(parser: Alterations) -> Name:
    if parser.key in parser.not_names and parser.key not in parser.not_functions:
        return Name(parser.label())
    return parser.qualified_name()


def _parameters(parser: Alterations) -> tuple[RoutineParameter, ...]:
    return () if parser.accept("(", ")") else parser.bracketed(partial(_parameter, parser))


def _parameter(parser: Alterations) -> RoutineParameter:
    mode = parser.choice(_MODES) if parser.key in _MODES else None
    name = "" if _at_bare_type(parser) else parser.label()
    if mode is None and parser.key in _MODES:
        mode = parser.choice(_MODES)
    type = declared_type(parser)
    default = parser.expression() if parser.accept("default") or parser.accept("=") else None
    return RoutineParameter(mode or "in", name, type, default)


def _at_bare_type(parser: Alterations) -> bool:
    """Only what follows a word tells whether it is the parameter's name or its type."""
    start = parser.index
    try:
        declared_type(parser)
        return parser.key in _AFTER_PARAMETER
    except (SqlError, Refusal):
        return False
    finally:
        parser.rewind(start)


def declared_type(parser: TypeNames) -> TypeName | TypeOf:
    length = 1
    while parser.peek(length) == ".":
        length += 2
    if parser.peek(length) != "%":
        return parser.type_name()
    parts = tuple(parser.tokens[parser.index + at].value for at in range(0, length, 2))
    parser.rewind(parser.index + length + 1)
    row = parser.one_of("type", "rowtype") == "rowtype"
    return TypeOf(parts, row, parser.accept("[", "]") or parser.accept("array"))


def _traits(parser: Alterations) -> Traits:
    parser.certain, traits = False, Traits()
    while not parser.at_end():
        traits = _trait(parser, traits)
    return traits


def _trait(parser: Alterations, traits: Traits) -> Traits:
    match parser.key:
        case "as":
            parser.advance()
            return replace(traits, body=parser.listed(parser.string)[-1])
        case "language":
            return replace(traits, language=_language(parser))
        case "return" | "begin":
            return replace(traits, body=_standard_body(parser), standard=True)
        case "volatile" | "stable" | "immutable":
            return replace(traits, volatility=parser.choice(_VOLATILITIES))
        case "strict" | "returns" | "called":
            return replace(traits, strict=parser.choice(_STRICTNESS))
        case "security" | "external":
            return replace(traits, security_definer=parser.choice(_SECURITY))
        case "cost":
            parser.advance()
            return replace(traits, cost=float(parser.signed_number()))
        case "set" if parser.peek(2) == "from":
            parser.advance()
            captured = parser.name()
            parser.expect("from", "current")
            return replace(traits, captured=(*traits.captured, captured))
        case "set" | "reset":
            change = parser.set() if parser.key == "set" else parser.show_or_reset()
            if not isinstance(change, Set | Reset):
                raise parser.unknown()
            return replace(traits, settings=(*traits.settings, change))
    # The rest are hints to the planner, which change no lock and no result.
    hint = parser.one_of("rows", "parallel", "support", "not", "leakproof", "window", "restrict")
    if hint == "rows":
        parser.signed_number()
    elif hint in ("parallel", "support", "not"):
        parser.dotted()
    return traits


def _language(parser: Alterations) -> str:
    parser.expect("language")
    return parser.string() if parser.token.kind == "string" else parser.name()


def _standard_body(parser: Alterations) -> str:
    """As the text of an SQL body in quotes, where RETURN is spelt SELECT."""
    atomic = parser.phrase("begin", "atomic")
    start, open_cases, parts = parser.token.start, 0, []
    while open_cases or not (parser.key == "end" if atomic else parser.at_end()):
        if parser.token.kind in ("end", "error"):
            raise parser.unexpected()
        token = parser.advance()
        open_cases += (token.key == "case") - (token.key == "end")
        if token.key == "return":
            parts.append(parser.text[start : token.start] + "SELECT")
            start = token.end
    parts.append(parser.text[start : parser.token.start])
    if atomic:
        parser.expect("end")
    return "".join(parts)


def _target(parser: Alterations, kind: RoutineKind) -> RoutineName:
    return RoutineName(kind, _name(parser), _parameters(parser) if parser.key == "(" else None)


def named(parser: Alterations) -> RoutineName:
    return _target(parser, parser.choice(_KINDS))


def alter(parser: Alterations) -> Statement:
    target = named(parser)
    if parser.phrase("rename", "to"):
        return AlterRoutine(target, new_name=parser.name())
    if parser.accept("set", "schema"):
        return AlterRoutine(target, new_schema=parser.name())
    if parser.phrase("owner", "to"):
        parser.role()
        return AlterRoutine(target)
    return AlterRoutine(target, _traits(parser))


def drop(parser: Alterations) -> Statement:
    kind = parser.choice(_KINDS)
    if_exists = parser.accept("if", "exists")
    return DropRoutines(parser.listed(partial(_target, parser, kind)), if_exists, parser.cascade())


def do(parser: Alterations) -> Statement:
    parser.advance()
    parser.certain = False
    language = _language(parser) if parser.key == "language" else "plpgsql"
    body = parser.string()
    return Do(body, _language(parser) if parser.key == "language" else language)


def call(parser: Alterations) -> Statement:
    parser.advance()
    position = parser.token.start
    return CallProcedure(parser.call(parser.dotted(), position, windowed=False))
