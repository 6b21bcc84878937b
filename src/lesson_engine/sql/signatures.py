"""What PostgreSQL has built in, whether or not the model has it too.

`signatures.txt` is recorded from a real server's catalog. Choosing among all of the server's overloads, and not only
the modelled ones, is what tells "does not exist" from "is not modelled". A line is parsed when it is first needed.
"""

from __future__ import annotations

import pkgutil
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

Kind = Literal["operator", "function"]


@dataclass(frozen=True, slots=True)
class Signature:
    """`flags` has i, s or v for volatility, then: a for an aggregate, w for a window function, m for many rows,
    n if it is called on nulls, * if it is variadic, and a ? for each parameter that has a default."""

    parameters: tuple[str, ...]
    result: str
    flags: str

    def spread(self, count: int) -> tuple[str, ...] | None:
        """The parameter that each of so many arguments meets."""
        declared = len(self.parameters)
        if "*" in self.flags and count >= declared:
            return self.parameters[:-1] + (self.parameters[-1].removeprefix("_"),) * (count - declared + 1)
        return self.parameters[:count] if declared - self.flags.count("?") <= count <= declared else None


@cache
def _text() -> str:
    return (pkgutil.get_data("lesson_engine.sql", "signatures.txt") or b"").decode()


def _line(kind: str, name: str) -> list[str]:
    text, head = _text(), f"\n{kind} {name} "
    start = -1 if " " in name else text.find(head)
    return [] if start < 0 else text[start + len(head) : text.index("\n", start + 1)].split()


@lru_cache(maxsize=1024)
def overloads(kind: Kind, name: str) -> tuple[Signature, ...]:
    parts = (entry.split(":") for entry in _line(kind, name))
    return tuple(Signature(tuple(filter(None, names.split(","))), result, flags) for names, result, flags in parts)


@lru_cache(maxsize=1024)
def flags(function: str) -> frozenset[str]:
    """Every flag that some overload of the function has."""
    return frozenset("".join(signature.flags for signature in overloads("function", function)))


@lru_cache(maxsize=1024)
def casts_from(type_name: str) -> dict[str, str]:
    """For each target: i if the cast is implicit, a if it is made on assignment, e if it must be written."""
    if type_name == "citext":
        return {"text": "i", "varchar": "i", "bpchar": "a"}
    return {entry[:-2]: entry[-1] for entry in _line("cast", type_name)}


def function_names() -> list[str]:
    return [line.split()[1] for line in _text().splitlines() if line.startswith("function ")]


def has_type(name: str) -> bool:
    return bool(_line("type", name.removeprefix("_")))


@cache
def category(type_name: str) -> tuple[str, bool]:
    """A type's category, and whether it is the one that its category prefers."""
    if type_name.startswith("_"):
        return "A", False
    letter, preferred, *_ = _line("type", type_name) or ("U", "f")
    return letter, preferred == "t"
