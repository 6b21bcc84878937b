"""The functions of pgcrypto, uuid-ossp and pageinspect that schemas and tutorials use."""

import hashlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.manager import Tag
from lesson_engine.dialects.postgres.locks.modes import ACCESS_SHARE
from lesson_engine.dialects.postgres.locks.tables import open_relation
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage.catalog import Catalog, Table
from lesson_engine.dialects.postgres.storage.heap import PAGE, UNTOUCHED, Heap
from lesson_engine.dialects.postgres.storage.names import no_such_relation
from lesson_engine.dialects.postgres.system.functions import relation_name
from lesson_engine.executor.plan import LACKING, Invocation, Row
from lesson_engine.executor.scope import Scope
from lesson_engine.model.searchable import Sight
from lesson_engine.sql.bound import Bound, Frame, Task, Value, Wait, effect, evaluate
from lesson_engine.sql.closures import strict
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.expressions import Call
from lesson_engine.sql.types import BYTEA, INT2, INT4, INT8, RECORD, TEXT, TID, XID, Type, opaque_type
from lesson_engine.sql.values.forms import NotComputed

RAW_PAGE = opaque_type("raw_page")
_UNUSED, _NORMAL, _REDIRECT, _DEAD = range(4)
_ITEM = Type(
    RECORD.name,
    RECORD.display,
    RECORD.category,
    fields=(
        *(("lp", INT2), ("lp_off", LACKING), ("lp_flags", INT2), ("lp_len", LACKING), ("t_xmin", XID), ("t_xmax", XID)),
        *(("t_field3", LACKING), ("t_ctid", TID)),
        *((name, LACKING) for name in ("t_infomask2", "t_infomask", "t_hoff", "t_bits", "t_oid", "t_data")),
    ),
)


def _digest(data: str | bytes, algorithm: str) -> bytes:
    if algorithm.lower() not in ("md5", "sha1", "sha224", "sha256", "sha384", "sha512"):
        raise not_modelled(f'the digest "{algorithm[:40]}"')
    make = getattr(hashlib, algorithm.lower())
    return bytes(make(data.encode() if isinstance(data, str) else data, usedforsecurity=False).digest())


def _random_bytes(backend: Backend, count: int) -> Task[bytes]:
    yield from ()
    if not 1 <= count <= 1024:
        raise SqlError("39000", "Length not in range")
    return b"".join(backend.random_bits().to_bytes(8) for _ in range(0, count, 8))[:count]


def _raw_page(backend: Backend, relation: str, number: int) -> Task[NotComputed]:
    """The page as it is now, whatever the snapshot. The table is locked only while it is read."""
    name, locks = relation_name(relation), backend.database.locks
    known = backend.names.relation(name)
    was_held = known and any(
        one.mode == ACCESS_SHARE for one in locks.grants(backend.name, Tag("relation", (known.oid,)))
    )
    if (table := (yield from open_relation(backend, name, ACCESS_SHARE))) is None:
        raise no_such_relation(name)
    if not isinstance(table, Table) or table.partition_key:
        raise not_modelled("the pages of anything but a table")
    heap = backend.database.heap(table)
    backend.database.lookout.saw(Sight.EVERYTHING)
    if not 0 <= number < len(heap.pages):
        raise SqlError("22023", f'block number {number} is out of range for relation "{table.name}"')
    if not was_held:
        locks.release(backend.name, Tag("relation", (table.oid,)), ACCESS_SHARE)
    backend.spend(len(heap.versions))
    return NotComputed(not_modelled("the bytes of a page").message, tuple(_items(heap, number)))


def _items(heap: Heap, number: int) -> Iterator[Row]:
    dead = heap.dead_stubs()
    for item in range(1, heap.pages[number].items + 1):
        tid = number * PAGE + item
        values: dict[str, Value] = {"lp": item}
        if version := heap.versions.get(tid):
            xmax = heap.xmax.get(tid, UNTOUCHED)
            values |= {"lp_flags": _NORMAL, "t_xmin": version.xmin, "t_xmax": xmax.shown}
            values["t_ctid"] = divmod(xmax.next or tid, PAGE)
        else:
            values["lp_flags"] = _DEAD if tid in dead else _REDIRECT if tid in heap.stubs else _UNUSED
        yield tuple(values.get(name) for name, _ in _ITEM.fields)


class _Function(NamedTuple):
    extension: str
    parameters: tuple[Type, ...]
    make: Callable[[list[Bound]], Bound]


def _acting(result: Type, function: Callable[..., Task[Value]]) -> Callable[[list[Bound]], Bound]:
    def make(arguments: list[Bound]) -> Bound:
        def start(run: Execution) -> Task[Value]:
            return finish(run.backend, [argument.run(run) for argument in arguments])

        return effect(result, start)

    def finish(backend: Backend, values: list[Value]) -> Task[Value]:
        return None if None in values else (yield from function(backend, *values))

    return make


def _page_items(arguments: list[Bound]) -> Bound:
    def rows(frame: Frame, result: Type) -> Iterator[Wait | Row]:
        page = yield from evaluate(arguments[0], frame)
        yield from zip(page.inputs if page else ())

    def outside_from(frame: Frame) -> Value:
        raise not_modelled("heap_page_items() in this place")

    return Invocation(_ITEM, outside_from, rows=rows, is_set=True, column="")


FUNCTIONS = {
    "digest": _Function("pgcrypto", (TEXT, TEXT), lambda arguments: strict(BYTEA, _digest, arguments)),
    "gen_random_bytes": _Function("pgcrypto", (INT4,), _acting(BYTEA, _random_bytes)),
    "get_raw_page": _Function("pageinspect", (TEXT, INT8), _acting(RAW_PAGE, _raw_page)),
    "heap_page_items": _Function("pageinspect", (RAW_PAGE,), _page_items),
    **dict.fromkeys(
        ("uuid_generate_v4", "uuid_generate_v1", "uuid_generate_v1mc"),
        _Function("uuid-ossp", (), lambda arguments: POSTGRES.function("gen_random_uuid", ())),
    ),
}


def bind(call: Call, scope: Scope, catalog: Catalog) -> Bound | None:
    function = FUNCTIONS[call.name]
    if not catalog.has_extension(function.extension):
        return None
    given = [scope.bind(argument) for argument in call.arguments]
    converted = [
        one if (call.name, one.type) == ("digest", BYTEA) else POSTGRES.coerce(one, wanted, "implicit")
        for one, wanted in zip(given, function.parameters, strict=False)
    ]
    if None in converted or len(given) != len(function.parameters):
        raise not_modelled(f"{call.name}() with these arguments", call.position)
    return function.make([one for one in converted if one])
