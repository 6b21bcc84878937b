"""Enums. A row holds a label's rank and not its text, so no change to an enum locks a table or touches a row."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from lesson_engine.dialects.postgres.statements.ddl.expressions import RowExpression
from lesson_engine.dialects.postgres.statements.ddl.types.composites import claim_type
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Column, Enum, Table, UserType, View
from lesson_engine.dialects.postgres.storage.routines import Trigger
from lesson_engine.dialects.postgres.storage.type_changes import redefinitions
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.keywords import quote_name
from lesson_engine.sql.lexer import NAME_BYTES
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import Constant, Expression, Node, TypeName, rewrite, walk
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import Type, enum_type


def create_enum(work: Work, statement: syntax.CreateEnum) -> Task[str]:
    schema, name = work.creation_schema(statement.name), statement.name.name
    yield from _claim(work, schema, name)
    _check_labels(statement.labels)
    work.put(Enum(work.new_oid(), schema, name, enum_type(name, statement.labels)))
    return "CREATE TYPE"


def _claim(work: Work, schema: str, name: str) -> Task[None]:
    yield from claim_type(work, schema, name)
    if work.backend.name and any(other.name == name for other in work.catalog.every(Enum)):
        raise not_modelled("enums of one name in two schemas")


def _check_labels(labels: tuple[str, ...]) -> None:
    for label in labels:
        if len(label.encode()) > NAME_BYTES:
            raise SqlError(
                "42602", f'invalid enum label "{label}"', detail=f"Labels must be {NAME_BYTES} bytes or less."
            )
    if len(set(labels)) < len(labels):
        raise not_modelled("an enum with the same label twice, which PostgreSQL rejects too")


def _named(work: Work, name: Name) -> Enum:
    if isinstance(found := work.find_type(name), Enum):
        return found
    if found or work.backend.names.relation(name):
        raise not_modelled(f"ALTER TYPE on {name}, which is not an enum")
    raise SqlError("42704", f'type "{name}" does not exist')


def add_label(work: Work, statement: syntax.AddEnumLabel) -> str:
    if any(other.waiting for other in work.database.backends.values()):
        raise not_modelled("ALTER TYPE … ADD VALUE while a session waits")
    enum = _named(work, statement.name)
    old, label = enum.type, statement.label
    if label in old.labels:
        work.already_exists("42710", f'enum label "{label}"', statement.if_not_exists)
        return "ALTER TYPE"
    at = len(old.labels) if statement.neighbour is None else _place(old, statement.neighbour) + (not statement.before)
    labels, rank = (*old.labels[:at], label, *old.labels[at:]), _rank_at(old.ranks, at)
    _check_labels(labels)
    uncommitted = old.uncommitted if _is_usable_at_once(work, enum) else old.uncommitted | {rank}
    ranks = (*old.ranks[:at], rank, *old.ranks[at:])
    work.change_type(old, replace(old, labels=labels, ranks=ranks, uncommitted=uncommitted))
    return "ALTER TYPE"


def _place(type: Type, label: str) -> int:
    if label not in type.labels:
        raise SqlError("22023", f'"{label}" is not an existing enum label')
    return type.labels.index(label)


def _rank_at(ranks: tuple[float, ...], at: int) -> float:
    if at == len(ranks):
        return max(ranks, default=0) + 1
    rank = ranks[0] - 1 if at == 0 else (ranks[at - 1] + ranks[at]) / 2
    if rank in ranks:
        raise not_modelled("so many values added to an enum at one place")
    return rank


def _is_usable_at_once(work: Work, enum: Enum) -> bool:
    """A rollback would leave the value behind in indexes, unless it takes the whole type away too."""
    if not work.backend.name:
        return True
    is_new = enum.oid not in work.database.catalog.definitions
    if is_new and work.backend.current.last_level > 1:
        raise not_modelled("creating an enum and adding a value to it in one transaction that has savepoints")
    return is_new


def rename_label(work: Work, statement: syntax.RenameEnumLabel) -> str:
    if any(other.waiting for other in work.database.backends.values()):
        raise not_modelled("ALTER TYPE … RENAME VALUE while a session waits")
    old = _named(work, statement.name).type
    _check_labels((statement.new,))
    at = _place(old, statement.old)
    if statement.new in old.labels:
        raise SqlError("42710", f'enum label "{statement.new}" already exists')
    _forbid_other_mentions(work, old, statement.old)
    _follow_in_expressions(work, partial(_with_label, work, old, statement))
    work.change_type(old, replace(old, labels=(*old.labels[:at], statement.new, *old.labels[at + 1 :])))
    return "ALTER TYPE"


def _mentions(node: Node, label: str) -> list[Constant]:
    """The literals that could be the label, or an array or a row that holds it."""
    strings = (part for part in walk(node) if isinstance(part, Constant) and part.kind == "string")
    return [one for one in strings if one.text == label or (one.text.lstrip()[:1] in "{(" and label in one.text)]


def _forbid_other_mentions(work: Work, enum: Type, label: str) -> None:
    """The server has read these literals already. The model would read them again, and not find the label."""
    catalog = work.catalog
    relations: list[Table | View] = [*catalog.every(Table), *catalog.every(View)]
    nodes: list[Node | None] = [one.view.query for one in relations if one.view]
    nodes += [column.default for view in catalog.every(View) for column in view.columns]
    nodes += [key for table in catalog.every(Table) if table.partition_key for key in table.partition_key.keys]
    nodes += [trigger.firing.when for trigger in catalog.every(Trigger)]
    nodes += [query for backend in work.database.backends.values() for query, _, _ in backend.prepared.values()]
    if any(_mentions(node, label) for node in nodes if node):
        raise not_modelled("renaming a value that a view, a partition key, a WHEN or a prepared statement spells out")
    for holder in redefinitions(catalog, enum, replace(enum, labels=())):
        if isinstance(holder, UserType) and (domain := holder.type.domain) and (domain.checks or domain.default):
            raise not_modelled("renaming a value of an enum that a domain with a check or a default is made from")


def _with_label(
    work: Work, enum: Type, change: syntax.RenameEnumLabel, node: Expression, table: Table, column: Column | None
) -> Expression:
    """A literal is of this enum, and not text or another's, if it is this enum that rejects a misspelling of it."""

    def respelt(literal: Constant, text: str) -> Expression:
        result: Expression = rewrite(node, lambda part: replace(literal, text=text) if part is literal else None)
        return result

    def is_of_the_enum(literal: Constant) -> bool:
        try:
            misspelt = respelt(literal, literal.text.replace(change.old, "?" * (NAME_BYTES + 1)))
            value = RowExpression(work, table, misspelt, "check constraint")
            if column:
                value.assign(column.type)
        except SqlError as error:
            return error.message.startswith(f"invalid input value for enum {enum.display}:")
        return False

    literals = [literal for literal in _mentions(node, change.old) if is_of_the_enum(literal)]
    if any(literal.text != change.old for literal in literals):
        raise not_modelled("renaming a value that a definition spells out inside an array or a row")

    def follow(part: Node) -> Node | None:
        return Constant("string", change.new) if any(part is literal for literal in literals) else None

    result: Expression = rewrite(node, follow)
    return result


def _follow_in_expressions(work: Work, change: Callable[[Expression, Table, Column | None], Expression]) -> None:
    """Changes each default, generation expression, check and index. The column is the one that takes the value."""
    for table in work.catalog.every(Table):
        checks = tuple(replace(check, expression=change(check.expression, table, None)) for check in table.checks)
        columns = tuple(
            replace(
                column,
                default=column.default and change(column.default, table, column),
                generated=column.generated and change(column.generated, table, column),
            )
            for column in table.columns
        )
        for index in work.catalog.indexes(table.oid):
            keys = tuple(change(key, table, None) for key in index.keys)
            predicate = index.predicate and change(index.predicate, table, None)
            if (keys, predicate) != (index.keys, index.predicate):
                work.put(replace(index, keys=keys, predicate=predicate))
        if (columns, checks) != (table.columns, table.checks):
            work.put(replace(table, columns=columns, checks=checks))


def rename(work: Work, statement: syntax.RenameEnum) -> Task[str]:
    """It locks no table. The casts in defaults, checks and indexes follow the type to its new name."""
    yield from _claim(work, _named(work, statement.name).schema, statement.new)
    enum = _named(work, statement.name)
    for backend in work.database.backends.values():
        for _, parameters, columns in backend.prepared.values():
            types = (*parameters, *(type for _, type in columns))
            if any((type.element or type).name == enum.name for type in types):
                raise not_modelled("renaming an enum that a prepared statement takes or returns")
    renamed = replace(enum.type, name=statement.new, display=quote_name(statement.new))
    holders = redefinitions(work.catalog, enum.type, renamed)
    if any(isinstance(holder, UserType) and holder.oid != enum.oid for holder in holders):
        raise not_modelled("renaming an enum that another type holds, or that has a twin in another schema")
    work.change_type(enum.type, renamed)
    work.put(replace(enum, name=statement.new, type=renamed))

    def follow(part: Node) -> Node | None:
        if isinstance(part, TypeName) and (part.schema, part.name) == (enum.schema, enum.name):
            return replace(part, name=statement.new)
        return None

    _follow_in_expressions(work, lambda node, table, column: rewrite(node, follow))
    return "ALTER TYPE"
