"""Which routine a call means, and which of its parameters each argument meets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lesson_engine.dialects.postgres.planning.access import Access
from lesson_engine.dialects.postgres.routines.declared import is_polymorphic, resolved
from lesson_engine.dialects.postgres.storage.names import Names
from lesson_engine.dialects.postgres.storage.routines import Routine
from lesson_engine.dialects.postgres.system import functions as server_functions
from lesson_engine.executor.plan import Columns
from lesson_engine.executor.planner import Planner
from lesson_engine.sql import resolution, signatures
from lesson_engine.sql.bound import Bound
from lesson_engine.sql.closures import constant, lenient
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.expressions import Call
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import RECORD, REGCLASS, Type, record_of

_CASTS_HINT = "You might need to add explicit type casts."


@dataclass(frozen=True, slots=True)
class Chosen:
    """A routine as one call makes it. There is one of `types` and of `arguments` for each of its parameters.

    `places` has the parameter that each argument of the call meets, positional ones first.
    """

    routine: Routine
    types: tuple[Type, ...]
    arguments: tuple[Bound, ...]
    places: tuple[int, ...]
    result: Type
    outputs: Columns


class _Candidate(NamedTuple):
    """`wanted` has a type for each argument. If it `gathers`, the last of them go into one array."""

    routine: Routine
    places: tuple[int, ...]
    wanted: tuple[Type, ...]
    gathers: bool


def choose(call: Call, given: Sequence[Bound], access: Access, kind: str = "function") -> Chosen | None:
    """`given` are the call's arguments. None if one of the server's own functions fits them best."""
    if call.schema not in (None, "pg_catalog") and not access.names.has_schema(call.schema or ""):
        raise SqlError("3F000", f'schema "{call.schema}" does not exist')
    types = [argument.type for argument in given]
    offers: dict[tuple[str, ...], list[_Candidate]] = {}
    for routine in access.names.every(Routine, Name(call.name, call.schema)):
        if candidate := _fitted(routine, call, access, kind):
            names = tuple(map(_name_for, candidate.wanted, types))
            offers.setdefault(names, []).append(candidate)
    if call.schema is None and kind == "function" and not call.named:  # pg_catalog comes first on every path.
        spread = (one.spread(len(given)) for one in signatures.overloads("function", call.name))
        offers |= {names: [] for names in spread if names is not None}
    best = resolution.best_fits(list(offers), types)
    if len(best) == 1 and not offers[best[0]]:
        return None
    rivals = _nearest(offers[best[0]]) if len(best) == 1 else []
    if len(rivals) != 1:
        raise _unresolved(call, types, kind, ambiguous=bool(best))
    if rivals[0].routine.kind != kind:
        fault = "is a procedure" if kind == "function" else "is not a procedure"
        hint = "To call a procedure, use CALL." if kind == "function" else "To call a function, use SELECT."
        raise SqlError("42809", f"{_described(call, types)} {fault}", hint=hint, position=call.position)
    return _applied(rivals[0], given, access)


def _name_for(wanted: Type, given: Type) -> str:
    """All rows go by the name record. One of no named type can become any composite, but two composites differ."""
    wanted_item, given_item = (wanted.item, given.item) if wanted.is_array and given.is_array else (wanted, given)
    if wanted_item.category == given_item.category == "C" and wanted_item.display != given_item.display:
        return f"row of {wanted.display}"
    return wanted.name


def _fitted(routine: Routine, call: Call, access: Access, kind: str) -> _Candidate | None:
    """CALL gives an argument even for an OUT parameter."""
    parameters = routine.parameters
    slots = [at for at, one in enumerate(parameters) if one.is_input or (kind == routine.kind == "procedure")]
    count, is_variadic = len(call.arguments), bool(slots) and parameters[slots[-1]].mode == "variadic"
    gathers = is_variadic and not call.variadic and not call.named and count >= len(slots)
    if count > len(slots) and not gathers:
        return None
    places = [slots[min(at, len(slots) - 1)] for at in range(count)]
    by_name = {parameters[at].name: at for at in slots[count:]}
    for name, _ in call.named:
        if name not in by_name:
            return None
        places.append(by_name.pop(name))
    if any(parameters[at].default is None for at in slots if at not in places):
        return None
    wanted = [resolved(access, parameters[at].type) for at in places]
    if gathers:
        wanted[len(slots) - 1 :] = [_element(wanted[-1])] * (count - len(slots) + 1)
    return _Candidate(routine, tuple(places), tuple(wanted), gathers)


def _element(array: Type) -> Type:
    if not is_polymorphic(array):
        return array.item
    name = "anyelement" if array.name == "anyarray" else "anycompatible"
    return Type(name, name, "P")


def _nearest(alike: list[_Candidate]) -> list[_Candidate]:
    """Of those that take the same types, the first schema on the path wins, and there one that is not variadic."""
    nearest = [one for one in alike if one.routine.schema == alike[0].routine.schema]
    return [one for one in nearest if not one.gathers] or nearest


def _applied(candidate: _Candidate, given: Sequence[Bound], access: Access) -> Chosen:
    routine = candidate.routine
    declared = [resolved(access, one.type) for one in routine.parameters]
    home = Planner(Access(Names(access.catalog, (*access.names.search_path, routine.schema)))).root
    defaults = {
        at: home.bind(one.default, "DEFAULT expressions")
        for at, one in enumerate(routine.parameters)
        if one.default is not None and at not in candidate.places
    }
    names = (*(type.name for type in candidate.wanted), *(declared[at].name for at in defaults))
    seen = [argument.type for argument in (*given, *defaults.values())]

    def actual(type: Type) -> Type:
        return resolution.instance_of(type.name, names, seen) if is_polymorphic(type) else type

    types, arguments = [actual(type) for type in declared], []
    for at, type in enumerate(types):
        met = [argument for place, argument in zip(candidate.places, given, strict=True) if place == at]
        if type == RECORD and met:
            type = types[at] = met[0].type
        if candidate.gathers and at == candidate.places[-1]:
            arguments.append(lenient(type, lambda *items: items, [_coerced(item, type.item) for item in met]))
        elif routine.parameters[at].is_input:
            arguments.append(_coerced(met[0] if met else defaults[at], type))
        else:
            arguments.append(constant(type, None))
    named = [(one.name, type) for one, type in zip(routine.parameters, types, strict=True) if one.is_output]
    outputs = tuple((name or f"column{number}", type) for number, (name, type) in enumerate(named, 1))
    is_record = len(outputs) > 1 or (routine.kind == "procedure" and outputs)
    result = record_of(outputs) if is_record else actual(resolved(access, routine.returns))
    return Chosen(routine, tuple(types), tuple(arguments), candidate.places, result, outputs)


def _coerced(argument: Bound, type: Type) -> Bound:
    argument = server_functions.as_regclass(argument) if type == REGCLASS else argument
    if (converted := POSTGRES.coerce(argument, type, "assignment")) is None:
        raise not_modelled(f"passing {argument.type.display} for a parameter of type {type.display}")
    return converted


def _described(call: Call, types: Sequence[Type]) -> str:
    labels = [""] * len(call.arguments) + [f"{name} => " for name, _ in call.named]
    listed = ", ".join(label + type.display for label, type in zip(labels, types, strict=True))
    return f"{Name(call.name, call.schema)}({listed})"


def _unresolved(call: Call, types: Sequence[Type], kind: str, *, ambiguous: bool) -> SqlError:
    if ambiguous:
        code, fault, hint = "42725", "is not unique", f"Could not choose a best candidate {kind}."
    else:
        code, fault, hint = "42883", "does not exist", f"No {kind} matches the given name and argument types."
    return SqlError(
        code, f"{kind} {_described(call, types)} {fault}", hint=f"{hint} {_CASTS_HINT}", position=call.position
    )
