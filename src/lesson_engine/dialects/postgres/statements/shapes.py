"""A table's definition, bound once for each catalog: its defaults, checks and index keys as closures.

They read the row from slot 0 of a run of their own, so any statement can use them.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

from lesson_engine.dialects.postgres.backend import Backend
from lesson_engine.dialects.postgres.locks.modes import FOR_NO_KEY_UPDATE, FOR_UPDATE, RowMode
from lesson_engine.dialects.postgres.statements.constraints.spelling import spelt_key
from lesson_engine.dialects.postgres.storage.catalog import Catalog, Column, Index, Table
from lesson_engine.dialects.postgres.storage.heap import PAGE
from lesson_engine.dialects.postgres.storage.index import NULL, Key
from lesson_engine.dialects.postgres.storage.names import Names
from lesson_engine.dialects.postgres.storage.routines import triggers_on
from lesson_engine.dialects.postgres.storage.version import Version
from lesson_engine.dialects.postgres.system.functions import as_regclass, next_value
from lesson_engine.executor.plan import Access, Row, Run, slot_reader
from lesson_engine.executor.planner import Planner
from lesson_engine.executor.scope import Scope
from lesson_engine.model.events import Target, TextRow
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql.bound import Bound, Context, Frame, Task, Value, effect
from lesson_engine.sql.closures import constant
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.semantics import POSTGRES
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression, walk
from lesson_engine.sql.types import BOOL, INT8, REGCLASS, UNKNOWN, Type
from lesson_engine.sql.values.forms import NotComputed

SHOWN_BYTES = 64


def assigned(bound: Bound, column: Column, what: str = "expression") -> Bound:
    bound = as_regclass(bound) if column.type == REGCLASS else bound
    result = POSTGRES.coerce(bound, column.type, "assignment")
    if result is None:
        message = f'column "{column.name}" is of type {column.type.display} but {what} is of type {bound.type.display}'
        raise SqlError("42804", message, hint="You will need to rewrite or cast the expression.")
    return result


def texts(values: Iterable[Value], types: Iterable[Type]) -> TextRow:
    pairs = zip(values, types, strict=True)
    return tuple([None if value is None else _text(value, kind) for value, kind in pairs])


def _text(value: Value, kind: Type) -> str:
    """For events and pictures, which must not be the reason for a refusal."""
    if kind == REGCLASS:
        return str(value)
    return "(not computed)" if isinstance(value, NotComputed) else POSTGRES.to_text(value, kind)


def key_text(names: Iterable[str], values: Iterable[Value], types: Iterable[Type]) -> str:
    """As the detail of an error has it: (id)=(1)."""
    return f"({', '.join(names)})=({', '.join('null' if text is None else text for text in texts(values, types))})"


@dataclass(frozen=True, slots=True)
class IndexShape:
    """Entries are sorted by the columns in `sorted_by`: for an exclusion constraint, only those compared with `=`."""

    index: Index
    cells: tuple[Bound, ...]
    predicate: Bound | None
    sorted_by: tuple[tuple[int, Callable[[Value], Value] | None], ...]
    exclusion: tuple[Bound, ...]
    """Each operator of an exclusion constraint, between the key values in slots 0 and 1."""
    spelt: tuple[str, ...]

    def values(self, run: Run) -> Row | None:
        """The key values of the row in the run, or None if a partial index leaves it out."""
        if self.predicate is not None and not self.predicate.run(run):
            return None
        return tuple([cell.run(run) for cell in self.cells])

    def key(self, values: Row) -> Key:
        return tuple(
            [
                NULL if values[at] is None else (0, normal(values[at]) if normal else values[at])
                for at, normal in self.sorted_by
            ]
        )

    def text(self, values: Row) -> str:
        return key_text(self.spelt, values, (cell.type for cell in self.cells))

    def label(self, values: Row) -> str:
        return _key_label(self.spelt, values, [cell.type for cell in self.cells])


def _key_label(names: Sequence[str], values: Row, types: Sequence[Type]) -> str:
    """`id=1`. The padding of a CHAR is no part of its value."""
    shown = (
        "NULL" if text is None else text.rstrip(" ") if type.name == "bpchar" else text
        for text, type in zip(texts(values, types), types, strict=True)
    )
    return ", ".join(f"{name}={text}" for name, text in zip(names, shown, strict=True))


class Shapes(Protocol):
    """What PostgreSQL's `Access` has beyond what the executor asks of it."""

    @property
    def names(self) -> Names: ...
    def shape(self, table: Table) -> TableShape: ...


class TableShape:
    def __init__(
        self, table: Table, catalog: Catalog, access: Access, relative: Callable[[Catalog, int], TableShape]
    ) -> None:
        self.table = table
        self.relative = relative
        """Gives the shape of a parent or a descendant, as some later catalog has it."""
        self.types = tuple(column.type for column in table.columns)
        self.names = tuple(column.name for column in table.columns)
        self.catalog = catalog
        self.has_triggers = bool(triggers_on(catalog, table))
        self.foreign_keys = [
            key for key in catalog.foreign_keys(table.oid) if key.enforced and key.side != "referenced"
        ]
        self.referenced_by = [
            key for key in catalog.referencing(table.oid) if key.enforced and key.side != "referencing"
        ]
        self.scope = Scope(Planner(access))
        self.scope.add(self.scope.planner.item(table.name, tuple(zip(self.names, self.types, strict=True))))
        indexes = catalog.indexes(table.oid)
        self.indexes = [self.index(index) for index in indexes if index.ready]
        self.indexed = self._positions(
            node for index in indexes for node in (*index.keys, *map(ColumnRef, index.include), index.predicate) if node
        )
        """Changing one of these columns rules out a HOT update."""
        plain = [
            index
            for index in indexes
            if index.unique and not index.predicate and all(isinstance(key, ColumnRef) for key in index.keys)
        ]
        self.key_columns = self._positions(key for index in plain for key in index.keys)
        """Columns that a foreign key could refer to. Changing one takes FOR UPDATE, not FOR NO KEY UPDATE."""
        best = min(plain, key=lambda index: not index.primary, default=None)
        self.identity = tuple(key.name for key in best.keys if isinstance(key, ColumnRef)) if best else ()
        self.primary_key = self.identity if best and best.primary else ()

    def update_mode(self, assigned: Collection[str]) -> RowMode:
        """For a lock that is taken before the new values are known, so any column that may change counts."""
        given = self._positions(map(ColumnRef, assigned))
        columns = enumerate(self.table.columns)
        computed = {at for at, one in columns if one.generated and self._positions([one.generated]) & given}
        return FOR_UPDATE if self.key_columns & (given | computed) else FOR_NO_KEY_UPDATE

    def _positions(self, nodes: Iterable[Expression]) -> frozenset[int]:
        names = {part.name for node in nodes for part in walk(node) if isinstance(part, ColumnRef)}
        return frozenset(at for at, name in enumerate(self.names) if name in names)

    def index(self, index: Index) -> IndexShape:
        if index.is_opaque:
            return IndexShape(index, (), Bound(BOOL, partial(self._leave_out, index)), (), (), ())
        cells = tuple(self.scope.bind(key, "index expressions") for key in index.keys)
        predicate = self.scope.condition(index.predicate, "WHERE") if index.predicate else None
        operators = index.exclusion or ["=" if index.method in ("btree", "hash") else ""] * len(cells)
        sorted_by = tuple((at, POSTGRES.sort_key(cells[at].type)) for at, name in enumerate(operators) if name == "=")
        exclusion = tuple(
            POSTGRES.operator(name, slot_reader(0, at, cells[at].type), slot_reader(1, at, cells[at].type))
            for at, name in enumerate(index.exclusion)
        )
        spelt = tuple(spelt_key(key, self.scope) for key in index.keys)
        return IndexShape(index, cells, predicate, sorted_by, exclusion, spelt)

    def _leave_out(self, index: Index, frame: Frame) -> bool:
        """No row enters an opaque index. In a constraint that could hide a conflict, unless the key has a null."""
        key = [frame.rows[0][self.names.index(part.name)] for part in index.keys if isinstance(part, ColumnRef)]
        if (index.unique or index.exclusion) and (None not in key or index.nulls_not_distinct):
            raise Opaque("index", index.name, "The model cannot tell which of its keys conflict.").refusal()
        return False

    @cached_property
    def checks(self) -> list[tuple[str, Bound]]:
        """In order of name, as the server tests them."""
        ordered = sorted((check for check in self.table.checks if check.enforced), key=lambda check: check.name)
        return [(check.name, self.scope.condition(check.expression, "CHECK")) for check in ordered]

    @cached_property
    def generated(self) -> list[tuple[int, Bound]]:
        columns = enumerate(self.table.columns)
        return [(at, assigned(self.scope.bind(found.generated), found)) for at, found in columns if found.generated]

    def computed(self, context: Context, values: Row, at: int, expression: Bound) -> Row:
        """The row with one of its `generated` columns filled in."""
        try:
            return (*values[:at], expression.run(self.run(context, values)), *values[at + 1 :])
        except SqlError as error:
            if not self.table.columns[at].virtual:
                raise
            # The server would keep the row, and fail only those who read the column.
            what = f"a row whose virtual column {self.names[at]} cannot be computed ({error.message})"
            raise not_modelled(what) from None

    def default(self, column: Column) -> Bound:
        if column.default is not None:
            return assigned(self.scope.bind(column.default, "DEFAULT expressions"), column, "default expression")
        if (sequence := column.sequence) is not None:

            def draw(run: Run) -> Task[Value]:
                assert isinstance(run.context, Backend)
                return next_value(run.context, sequence)

            return assigned(effect(INT8, draw), column)
        if domain := column.type.domain:
            return assigned(self.scope.bind(domain.default) if domain.default else constant(UNKNOWN, None), column)
        return constant(column.type, None)

    def run(self, context: Context, values: Row) -> Run:
        run = Run(context, 2)
        run.rows[0] = values
        return run

    def objects(self, **named: str) -> dict[str, str]:
        """What the violation of one of its constraints is about."""
        return {"schema": self.table.schema, "table": self.table.name, **named}

    def failing(self, code: str, message: str, values: Row) -> SqlError:
        def clipped(text: str) -> str:
            data = text.encode()
            return text if len(data) <= SHOWN_BYTES else data[:SHOWN_BYTES].decode(errors="ignore") + "..."

        shown = ", ".join(
            "virtual" if column.virtual else "null" if text is None else clipped(text)
            for column, text in zip(self.table.columns, texts(values, self.types), strict=True)
        )
        return SqlError(code, message, detail=f"Failing row contains ({shown}).")

    def pick(self, values: Row, columns: Sequence[str]) -> Row:
        return tuple(values[self.names.index(name)] for name in columns)

    def row_from(self, relative: TableShape, values: Row, rest: Row = ()) -> Row:
        """A parent's or a child's row in this table's order of columns. `rest` has those that a parent lacks."""
        if relative is self or relative.names == self.names:
            return values
        given = dict(zip(relative.names, values, strict=True))
        return tuple(given[name] if name in given else rest[at] for at, name in enumerate(self.names))

    def target(self, version: Version) -> Target:
        """Names a row by its key or, in a table without one, by its place."""
        if not self.identity:
            return Target("row", self.table.name, f"ctid=({version.tid // PAGE},{version.tid % PAGE})")
        values, types = self.pick(version.values, self.identity), self.pick(self.types, self.identity)
        return Target("row", self.table.name, _key_label(self.identity, values, types))
