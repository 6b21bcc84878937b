"""An opaque object in the catalog, and the two ways in which a statement runs into one.

It may use a table that the object bears on, which a `guard` notices. Or it may fail for want of something that the
object would have made, and that error is then no finding, but a refusal: see `explained`.
"""

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from lesson_engine.dialects.postgres.locks.modes import ACCESS_EXCLUSIVE, ROW_EXCLUSIVE, LockMode
from lesson_engine.dialects.postgres.storage.catalog import Catalog, Definition
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql.errors import NotModelled, SqlError

Use = Literal["lock", "write", "insert", "update", "delete", "reshape", "define", "own"]
"""`write` is any change of rows, by a statement or a cascade. `reshape` drops or retypes, and `define` is any DDL.

Nothing is refused for `own`, which marks the table that a policy is on."""

EVERY_TABLE = 0
ANYTHING = ""
A_CAST = "::"
_MISSING = frozenset(["42P01", "42704", "42883", "3F000"])
_MISFITTING = frozenset(["42703", "42804", "42846", "42P07", "42710", "42723"])


@dataclass(frozen=True, slots=True, eq=False)
class Kept(Definition):
    """`uses` pairs a table's oid with what is refused on it. `makes` has the names that it could have defined."""

    opaque: Opaque
    uses: frozenset[tuple[int, Use]] = frozenset()
    makes: frozenset[str] = frozenset()
    mentions: frozenset[str] | None = None
    """A policy's words. It stands in the way of no other column."""

    def labels(self) -> Iterator[Hashable]:
        yield "opaque", self.opaque.kind, self.opaque.name
        yield from self.uses
        yield from (("makes", name) for name in self.makes)


def guard(catalog: Catalog, table: int, use: Use, part: str = "") -> None:
    """`part` is the column or the trigger that is reshaped, unless the whole table is."""
    if catalog.has_any(Kept):
        for kept in catalog.filed((table, use)) or catalog.filed((EVERY_TABLE, use)):
            assert isinstance(kept, Kept)
            if not part or kept.mentions is None or part in kept.mentions:
                raise kept.opaque.refusal()


def guard_lock(catalog: Catalog, table: int, mode: LockMode) -> None:
    guard(catalog, table, "lock")
    if mode in (ROW_EXCLUSIVE, ACCESS_EXCLUSIVE):
        guard(catalog, table, "write")


def maker_of(catalog: Catalog, name: str) -> Opaque | None:
    return next((kept.opaque for kept in catalog.filed(("makes", name)) if isinstance(kept, Kept)), None)


def explained(catalog: Catalog, error: SqlError) -> SqlError | NotModelled:
    """The error itself, unless an opaque object could be the reason for it."""
    if not catalog.has_any(Kept) or error.code not in _MISSING | _MISFITTING:
        return error
    could_be_cast = error.code in ("42804", "42846") or error.message.startswith("operator does not exist")
    for name in _names_in(error.message) + [A_CAST] * could_be_cast:
        if opaque := maker_of(catalog, name):
            refusal = opaque.refusal()
            refusal.position = error.position
            return refusal
    if error.code in _MISSING and (opaque := maker_of(catalog, ANYTHING)):
        message = f"In the model, {error.message}. It could come from an opaque object, such as the {opaque}."
        return NotModelled(message, position=error.position)
    return error


@contextmanager
def explaining(catalog: Catalog) -> Iterator[None]:
    """So that no EXCEPTION block can catch an error that only the model would give."""
    try:
        yield
    except SqlError as error:
        raise explained(catalog, error) from None


def _names_in(message: str) -> list[str]:
    """The function or the operator that it misses, or else what it quotes."""
    if found := re.match(r"function ([^(]+)\(|operator does not exist: (?:.* )?([^\w\s\"\[\]]+) ", message):
        return (found[1] or found[2]).split(".")[-1:]
    return [name.rpartition(".")[2].removesuffix("[]") for name in re.findall(r'"([^"]+)"', message)]
