"""Choosing an operator or function for some argument types, by the steps of the manual's "Type Conversion" chapter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from lesson_engine.sql import signatures
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.signatures import Kind, Signature
from lesson_engine.sql.types import BY_NAME, TEXT, UNKNOWN, Type, array_of

How = Literal["implicit", "assignment", "explicit"]
Parameters = tuple[str, ...]

_ALLOWED = {"implicit": "i", "assignment": "ia", "explicit": "iae"}
_REQUIRED_CATEGORY = {"array": "A", "range": "R", "enum": "E", "multirange": "none"}


@dataclass(frozen=True, slots=True)
class Resolved:
    """A chosen overload, with the types that its arguments must be given and the type of its result."""

    name: str
    signature: Signature
    parameters: tuple[Type, ...]
    result: Type


def can_cast(source: Type, target: Type, how: How) -> bool:
    if source.name in (target.name, "unknown"):
        return True
    if context := signatures.casts_from(source.name).get(target.name):
        return context in _ALLOWED[how]
    if source.is_array and target.is_array:
        return can_cast(source.item, target.item, how)
    return (target.category == "S" and how != "implicit") or (source.category == "S" and how == "explicit")


def common_type(types: Sequence[Type], construct: str) -> Type:
    """The type that CASE, UNION and their kin give to a mixture of types."""
    if types and types[0].name != "unknown" and all(type == types[0] for type in types):
        return types[0]
    known = [type for type in types if type.name != "unknown"]
    if not known:
        return TEXT
    chosen = known[0]
    for type in known:
        if type.category != chosen.category and not type.name == chosen.name == "record":
            raise SqlError("42804", f"{construct} types {chosen.display} and {type.display} cannot be matched")
        if type.name == chosen.name:
            if [field for _, field in type.fields] != [field for _, field in chosen.fields]:
                raise not_modelled(f"rows of different shapes in {construct}")
        elif not _is_preferred(chosen) and can_cast(chosen, type, "implicit"):
            chosen = chosen if can_cast(type, chosen, "implicit") else type
    return chosen.base


def unifying_type(types: Sequence[Type]) -> Type | None:
    """The common type, if there is one that all of them become implicitly."""
    try:
        chosen = common_type(types, "")
    except SqlError:
        return None
    return chosen if all(can_cast(type, chosen, "implicit") for type in types) else None


@lru_cache(maxsize=4096)
def resolve(kind: Kind, name: str, types: tuple[Type, ...]) -> Resolved:
    candidates: dict[Parameters, Signature] = {}
    for signature in signatures.overloads(kind, name):
        parameters = signature.spread(len(types))
        if parameters is not None and (parameters not in candidates or "*" not in signature.flags):
            candidates[parameters] = signature
    exact = tuple(type.name for type in types)
    if kind == "operator" and len(exact) == 2 and exact.count("unknown") == 1:
        exact = (exact[exact[0] == "unknown"],) * 2
    matches = [exact] if exact in candidates else best_fits(list(candidates), types)
    if len(matches) != 1:
        if any((type.element or type).is_opaque for type in types):
            raise not_modelled(f"the {kind} {describe(kind, name, types)}")
        raise _unresolved(kind, name, types, ambiguous=bool(matches))
    signature = candidates[matches[0]]
    elements = _elements(matches[0], types) or {}
    *actual, result = (
        _actual(parameter, type, elements, types)
        for parameter, type in zip((*matches[0], signature.result), (*types, UNKNOWN), strict=True)
    )
    return Resolved(name, signature, tuple(actual), result)


def best_fits(candidates: Sequence[Parameters], types: Sequence[Type]) -> list[Parameters]:
    """None if no candidate takes such arguments, and several if the choice is ambiguous."""
    return _best([each for each in candidates if _accepts(each, types)], types)


def instance_of(polymorphic: str, parameters: Parameters, types: Sequence[Type]) -> Type:
    """What a name such as anyelement stands for in one call."""
    return _actual(polymorphic, UNKNOWN, _elements(parameters, types) or {}, types)


def describe(kind: Kind, name: str, types: Sequence[Type]) -> str:
    names = [type.display for type in types]
    return f"{name}({', '.join(names)})" if kind == "function" else " ".join([*names[:-1], name, names[-1]])


def _unresolved(kind: Kind, name: str, types: Sequence[Type], ambiguous: bool) -> SqlError:
    call = describe(kind, name, types)
    advice = "You might need to add explicit type casts."
    if ambiguous:
        code, problem, hint = "42725", "is not unique", f"Could not choose a best candidate {kind}. {advice}"
    elif kind == "operator" and len(types) == 1:
        hint = "No operator matches the given name and argument type. You might need to add an explicit type cast."
        code, problem = "42883", "does not exist"
    else:
        code, problem, hint = (
            "42883",
            "does not exist",
            f"No {kind} matches the given name and argument types. {advice}",
        )
    return SqlError(
        code, f"function {call} {problem}" if kind == "function" else f"operator {problem}: {call}", hint=hint
    )


def _is_preferred(type: Type) -> bool:
    return type.category != "E" and type.name in BY_NAME and signatures.category(type.name)[1]


def _polymorphism(parameter: str) -> tuple[str, str] | None:
    """The family of a polymorphic parameter, and its shape: "anycompatiblearray" is ("anycompatible", "array")."""
    if parameter == "any" or not parameter.startswith("any"):
        return None
    family = "anycompatible" if parameter.startswith("anycompatible") else "any"
    return family, parameter.removeprefix(family)


def _accepts(parameters: Parameters, types: Sequence[Type]) -> bool:
    for parameter, type in zip(parameters, types, strict=True):
        if parameter.startswith("any") or type.name in (parameter, "unknown"):
            continue
        source = type.name
        if type.is_array and parameter.startswith("_"):
            source, parameter = type.item.name, parameter[1:]
        if signatures.casts_from(source).get(parameter) != "i":
            return False
    return _elements(parameters, types) is not None


def _elements(parameters: Parameters, types: Sequence[Type]) -> dict[str, Type] | None:
    """The element type that each polymorphic family stands for, or None if the arguments disagree."""
    found: dict[str, list[Type]] = {"any": [], "anycompatible": []}
    for parameter, type in zip(parameters, types, strict=True):
        if (polymorphism := _polymorphism(parameter)) and type.name != "unknown":
            family, shape = polymorphism
            if _REQUIRED_CATEGORY.get(shape, type.category) != type.category or (shape == "nonarray" and type.is_array):
                return None
            found[family].append((type.item if shape in ("array", "range") else type).base)
    if len({type.name for type in found["any"]}) > 1 or ("anyenum" in parameters and not found["any"]):
        return None
    compatible = unifying_type(found["anycompatible"])
    if compatible is None:
        return None
    return {"anycompatible": compatible} | ({"any": found["any"][0]} if found["any"] else {})


def _actual(parameter: str, given: Type, elements: dict[str, Type], types: Sequence[Type]) -> Type:
    if parameter in ("any", given.name):
        return given if parameter == "any" or not given.domain else given.domain.underlying
    if polymorphism := _polymorphism(parameter):
        family, shape = polymorphism
        if family not in elements:
            raise SqlError("42804", "could not determine polymorphic type because input has type unknown")
        element = elements[family]
        if shape == "array" and element.is_array:
            raise SqlError("42704", f"could not find array type for data type {element.display}")
        if shape == "array":
            return array_of(element)
        if shape.endswith("range"):
            ranges = [type for type in types if type.category == "R"]
            if not ranges or shape == "multirange":
                raise not_modelled("multiranges, or a range whose type is left to be inferred")
            return ranges[0]
        return element
    name = parameter.removeprefix("_")
    type = BY_NAME.get(name) or Type(name, name)
    return type if name == parameter else array_of(type)


def _best(candidates: list[Parameters], types: Sequence[Type]) -> list[Parameters]:
    """Narrow the candidates that accept the arguments. More than one is left if the call is ambiguous."""
    if len(candidates) < 2:
        return candidates
    known = [(index, type) for index, type in enumerate(types) if type.name != "unknown"]
    candidates = _highest(candidates, lambda each: sum(each[index] == type.name for index, type in known))
    candidates = _highest(
        candidates,
        lambda each: sum(
            each[index] == type.name or signatures.category(each[index]) == (type.category, True)
            for index, type in known
        ),
    )
    if len(candidates) == 1 or len(known) == len(types):
        return candidates
    candidates = _by_category(candidates, [index for index, type in enumerate(types) if type.name == "unknown"])
    if len(candidates) > 1 and len({type.name for _, type in known}) == 1:
        assumed = [each for each in candidates if _accepts(each, [known[0][1]] * len(types))]
        if len(assumed) == 1:
            return assumed
    return candidates


def _highest(candidates: list[Parameters], score: Callable[[Parameters], int]) -> list[Parameters]:
    best = max(map(score, candidates))
    return [each for each in candidates if score(each) == best]


def _by_category(candidates: list[Parameters], unknowns: Sequence[int]) -> list[Parameters]:
    """A literal leans to the string category, or to the only category on offer, and then to its preferred type."""
    kept = candidates
    for index in unknowns:
        offered = {signatures.category(each[index]) for each in candidates}
        letters = {letter for letter, _ in offered}
        if "S" not in letters and len(letters) > 1:
            return candidates
        letter = "S" if "S" in letters else letters.pop()
        kept = [each for each in kept if signatures.category(each[index]) == (letter, (letter, True) in offered)]
    return kept or candidates
