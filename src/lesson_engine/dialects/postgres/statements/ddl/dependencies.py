"""What depends on what, and dropping things together with their dependents.

A *part* goes silently with its owner, as a table's indexes do. A *dependent* needs CASCADE, as a foreign key on
another table does.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from lesson_engine.dialects.postgres.locks.tables import descendants
from lesson_engine.dialects.postgres.opaque.kept import guard
from lesson_engine.dialects.postgres.planning.access import access_of
from lesson_engine.dialects.postgres.statements.ddl.expressions import column_of, columns_in, with_column
from lesson_engine.dialects.postgres.statements.ddl.sequences import in_default
from lesson_engine.dialects.postgres.statements.ddl.tables.foreign_keys import supporting_indexes
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import (
    Catalog,
    Definition,
    Enum,
    ForeignKey,
    Index,
    Relation,
    Schema,
    Sequence,
    Statistics,
    StoredQuery,
    Table,
    UserType,
    View,
)
from lesson_engine.dialects.postgres.storage.layout import has_toast_table
from lesson_engine.dialects.postgres.storage.routines import Routine, Trigger
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax.expressions import Call, Expression, Node, TypeName, walk


@dataclass(frozen=True, slots=True)
class Member:
    """A column of a table, or only its default."""

    table: int
    column: str
    kind: Literal["column", "default"] = "column"


Thing = Definition | Member
_KINDS = {
    Table: "table",
    Index: "index",
    Sequence: "sequence",
    Enum: "type",
    UserType: "type",
    Schema: "schema",
    Statistics: "statistics object",
}


def kind_of(definition: Definition) -> str:
    if isinstance(definition, Table | View) and definition.view:
        return "view" if isinstance(definition, View) else "materialized view"
    return _KINDS.get(type(definition), "extension")


def describe(work: Work, thing: Thing, *, as_constraint: bool = False) -> str:
    match thing:
        case Member(table, column, kind):
            described = f"column {column} of {describe(work, work.catalog.table(table))}"
            return described if kind == "column" else f"default value for {described}"
        case Trigger():
            return f"trigger {thing.name} on {describe(work, work.catalog.definitions[thing.table])}"
        case Routine():
            from lesson_engine.dialects.postgres.routines.declared import shown_routine

            return f"function {shown_routine(access_of(work.backend), thing)}"
        case ForeignKey() | Index() if as_constraint or isinstance(thing, ForeignKey):
            return f"constraint {thing.name} on {describe(work, work.catalog.table(thing.table))}"
    return f"{kind_of(thing)} {work.shown(thing) if thing.schema else thing.name}"


def index_columns(index: Index) -> list[str]:
    return [*columns_in(*index.keys, index.predicate), *index.include]


def _calls(routine: Routine, *nodes: Node | None) -> bool:
    parts = (part for node in nodes if node for part in walk(node))
    return any(isinstance(part, Call) and (part.schema, part.name) == (routine.schema, routine.name) for part in parts)


def is_called_by_a_table(catalog: Catalog, routine: Routine) -> bool:
    """A stored expression has the name of the routine that it calls, and cannot tell one overload from another."""
    nodes: list[Expression | None] = [node for index in catalog.every(Index) for node in (*index.keys, index.predicate)]
    for table in catalog.every(Table):
        nodes += [check.expression for check in table.checks]
        nodes += [node for column in table.columns for node in (column.default, column.generated)]
    return _calls(routine, *nodes, *(view.view.query for view in catalog.every(View)))


def _casts_to(stored: StoredQuery, type: UserType) -> bool:
    names = (part for part in walk(stored.query) if isinstance(part, TypeName))
    return any((name.schema, name.name) == (type.schema, type.name) for name in names)


def _parts(catalog: Catalog, thing: Thing) -> Iterator[Thing]:
    if isinstance(thing, Definition):
        yield from catalog.on(thing.oid, Trigger)
    match thing:
        case Index() | ForeignKey():
            yield from catalog.copies(thing)
        case Table(oid):
            yield from catalog.children(thing) if thing.partition_key else ()
            yield from catalog.foreign_keys(oid)
            yield from catalog.indexes(oid)
            yield from catalog.on(oid, Sequence)
            yield from catalog.on(oid, Statistics)
        case Member(table, column, "column"):
            yield from (key for key in catalog.foreign_keys(table) if column in key.columns)
            yield from (index for index in catalog.indexes(table) if column in index_columns(index))
            yield from (sequence for sequence in catalog.on(table, Sequence) if sequence.owner == (table, column))
            yield from (one for one in catalog.on(table, Statistics) if column in columns_in(*one.keys))


def _dependents(work: Work, thing: Thing) -> Iterator[Thing]:
    catalog = work.catalog
    columns = ((table.oid, column) for table in catalog.every(Table) for column in table.columns)
    if isinstance(thing, Table | View | UserType):
        for routine in catalog.every(Routine):
            if thing.oid in (routine.returns.oid, *(one.type.oid for one in routine.parameters)):
                yield routine
    if isinstance(thing, UserType):
        yield from (view for view in catalog.every(View) if _casts_to(view.view, thing))
    match thing:
        case Routine():
            if is_called_by_a_table(catalog, thing):
                raise not_modelled("dropping a function that a default, a constraint, an index or a view calls")
            yield from (trigger for trigger in catalog.every(Trigger) if trigger.function == thing.oid)
        case View(oid):
            yield from catalog.readers(oid)
        case Table(oid):
            keys = [_original(catalog, key) for key in catalog.referencing(oid) if key.side != "referencing"]
            children = [] if thing.partition_key else catalog.children(thing)
            yield from sorted([*keys, *children, *catalog.readers(oid)], key=lambda one: one.oid)
        case Member(table, name, "column"):
            generated = (column for column in catalog.table(table).columns if name in columns_in(column.generated))
            yield from (Member(table, column.name) for column in generated)
            yield from (key for key in catalog.referencing(table) if name in key.parent_columns and not key.origin)
            yield from column_readers(catalog, table, name)
            yield from (
                one for one in catalog.on(table, Trigger) if name in (*one.firing.columns, *columns_in(one.firing.when))
            )
        case Index():
            for key in (key for key in catalog.referencing(thing.table) if not key.origin):
                if [
                    index
                    for index in supporting_indexes(catalog, key.parent, key.parent_columns)
                    if not index.deferrable
                ][:1] == [thing]:
                    yield key
        case Sequence():
            for table, column in columns:
                if thing in in_default(work, column):
                    yield Member(table, column.name, "default")
        case UserType():
            yield from (
                Member(table, column.name)
                for table, column in columns
                if thing.type in (column.type, column.type.element)
            )
        case Schema():
            inside = (found for found in catalog.every(Definition) if found.schema == thing.name)
            yield from (
                found
                for found in inside
                if isinstance(found, Table | View | UserType | Routine | Statistics)
                or (isinstance(found, Sequence) and not found.owner)
            )


def _original(catalog: Catalog, key: ForeignKey) -> Definition:
    return catalog.definitions[[key.oid, *catalog.origins(key)][-1]]


def column_readers(catalog: Catalog, table: int, column: str) -> list[Table | View]:
    return [one for one in catalog.readers(table) if one.view and (table, column) in one.view.reads]


def has_dependents(work: Work, thing: Thing) -> bool:
    return any(_dependents(work, thing))


def drop(
    work: Work, targets: list[Thing], cascade: bool, *, as_constraint: bool = False, quietly: bool = False
) -> Task[None]:
    if as_constraint and isinstance(copy := targets[0], Index | ForeignKey) and copy.origin:
        table = work.catalog.table(copy.table)
        raise SqlError("42P16", f'cannot drop inherited constraint "{copy.name}" of relation "{table.name}"')
    doomed: dict[Thing, Thing | None] = dict.fromkeys(targets)
    """Each thing that goes, and if it needs CASCADE, what it depends on."""
    pending = list(targets)
    paths: dict[Thing, tuple[int, ...]] = {target: (rank,) for rank, target in enumerate(targets)}
    """The way to each thing. The server lists a thing's own dependents straight after it."""
    ranks = {target: rank for rank, target in enumerate(targets)}
    """For each thing, the first target that leads to it."""
    for thing in pending:
        found = dict.fromkeys(_dependents(work, thing), thing) | dict.fromkeys(_parts(work.catalog, thing))
        for other, reason in found.items():
            if other not in doomed:
                pending.append(other)
                paths[other] = (*paths[thing], len(pending))
            ranks[other] = min(ranks[thing], ranks.get(other, len(targets)))
            if other not in doomed or reason is None:
                doomed[other] = reason
    things = [thing for thing in doomed if not _goes_with_owner(work.catalog, thing, doomed)]
    for thing in sorted(things, key=lambda thing: isinstance(thing, Index)):
        if not isinstance(thing, ForeignKey):
            yield from _lock(work, thing)
    dependents = [
        (describe(work, thing), describe(work, reason))
        for thing in sorted(things, key=paths.__getitem__)
        if (reason := doomed[thing])
    ]
    if dependents and not cascade:
        what = describe(work, targets[0], as_constraint=as_constraint)
        what, them = (what, "it") if len(targets) == 1 else ("desired object(s)", "them")
        detail = "\n".join(f"{thing} depends on {reason}" for thing, reason in dependents)
        hint = "Use DROP ... CASCADE to drop the dependent objects too."
        raise SqlError("2BP01", f"cannot drop {what} because other objects depend on {them}", detail=detail, hint=hint)
    lines = [f"drop cascades to {thing}" for thing, _ in dependents if not quietly]
    if len(lines) == 1:
        work.notice(lines[0])
    elif lines:
        work.notice(f"drop cascades to {len(lines)} other objects", detail="\n".join(lines))
    keys = [thing for thing in things if isinstance(thing, ForeignKey)]
    for key in sorted(keys, key=lambda key: (ranks[key], -key.oid)):  # The newest goes first.
        yield from _lock(work, key)
    for thing in things:
        yield from _lock(work, thing)
        if isinstance(thing, Table):
            yield from _lock_neighbours(work, thing)
            work.forbid_pending_checks(thing, "DROP TABLE")
            work.writes_all_of(thing)
        elif isinstance(thing, Index):
            work.widen_reads(work.catalog.table(thing.table), [thing.oid])
        elif isinstance(thing, ForeignKey) and work.has_pending_checks(thing.table, thing.parent):
            raise not_modelled("dropping a foreign key while deferred checks wait")
    work.remove(*(thing.oid for thing in things if isinstance(thing, Definition)))
    for thing in things:
        if isinstance(thing, Member):
            _drop_member(work, thing)


def _goes_with_owner(catalog: Catalog, thing: Thing, doomed: dict[Thing, Thing | None]) -> bool:
    if not isinstance(thing, Member):
        return False
    return catalog.table(thing.table) in doomed or (thing.kind == "default" and replace(thing, kind="column") in doomed)


def _lock(work: Work, thing: Thing) -> Task[None]:
    """A foreign key has triggers on both of its tables, so dropping one shuts out even the parent's readers."""
    match thing:
        case ForeignKey():
            has_actions = thing.enforced and thing.side != "referencing"
            oids = [thing.table, thing.parent] if has_actions else [thing.table]
        case Trigger():
            owner, oids = work.catalog.definitions.get(thing.table), [thing.table]
            if thing.firing.each_row and isinstance(owner, Table) and owner.partition_key:
                oids += [partition.oid for partition in descendants(work.backend, owner)]
        case Member():
            oids = [thing.table]
        case Statistics():
            return (yield from work.lock(work.catalog.table(thing.table), "SHARE UPDATE EXCLUSIVE"))
        case _:
            oids = [thing.oid]
    for oid in oids:
        if work.backend.name and not isinstance(thing, ForeignKey):
            part = thing.column if isinstance(thing, Member) else thing.name if isinstance(thing, Trigger) else ""
            guard(work.catalog, oid, "reshape", part)
        if isinstance(relation := work.catalog.definitions.get(oid), Relation):
            yield from work.lock(relation, "ACCESS EXCLUSIVE")
        if oid not in work.catalog.definitions:
            raise not_modelled("two sessions dropping objects that depend on each other at once")


def _lock_neighbours(work: Work, table: Table) -> Task[None]:
    """A partition's parent, and the default partition, which takes over its bounds."""
    if table.bounds:
        yield from work.lock(parent := work.catalog.table(table.parents[0]), "ACCESS EXCLUSIVE")
        for sibling in work.catalog.children(parent):
            if sibling.bounds and sibling.bounds.strategy == "default":
                yield from work.lock(sibling, "ACCESS EXCLUSIVE")


def _drop_member(work: Work, member: Member) -> None:
    table = work.catalog.table(member.table)
    column = column_of(table, member.column)
    if member.kind == "default":
        work.put(with_column(table, column.name, replace(column, default=None, sequence=None)))
        return
    at = table.columns.index(column)
    checks = tuple(check for check in table.checks if column.name not in columns_in(check.expression))
    narrower = replace(table, columns=table.columns[:at] + table.columns[at + 1 :], checks=checks)
    work.reshape(replace(narrower, had_long_rows=has_toast_table(table)), lambda row: row[:at] + row[at + 1 :])
