"""Domains and composite types."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

from lesson_engine.dialects.postgres.statements.ddl import names
from lesson_engine.dialects.postgres.statements.ddl.expressions import value_for
from lesson_engine.dialects.postgres.statements.ddl.lacks import putting_off
from lesson_engine.dialects.postgres.statements.ddl.tables.columns import column_type
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.storage.catalog import Column, Table, UserType
from lesson_engine.executor.planner import Planner
from lesson_engine.executor.scope import Scope
from lesson_engine.sql.bound import Bound, Task
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression, Subquery, walk
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import Domain, Type, array_of, composite_type, domain_type


def claim_type(work: Work, schema: str, name: str) -> Task[None]:
    if work.find_type(Name(name, schema)) or isinstance(work.catalog.relation(schema, name), Table):
        raise SqlError("42710", f'type "{name}" already exists')
    yield from work.claim_in("pg_type", schema, name)


def create_composite(work: Work, statement: syntax.CreateComposite) -> Task[str]:
    schema, name = work.creation_schema(statement.name), statement.name.name
    yield from claim_type(work, schema, name)
    fields = {}
    for field in statement.fields:
        if field.name in fields:
            raise SqlError("42701", f'column "{field.name}" specified more than once')
        fields[field.name] = column_type(work, field.name, field.type)
    work.put(UserType(work.new_oid(), schema, name, composite_type(name, tuple(fields.items()))))
    return "CREATE TYPE"


def create_domain(work: Work, statement: syntax.CreateDomain) -> Task[str]:
    schema, name, definition = work.creation_schema(statement.name), statement.name.name, statement.definition
    yield from claim_type(work, schema, name)
    is_plain = all(isinstance(constraint, syntax.Check | syntax.NotNull) for constraint in definition.constraints)
    if (
        not is_plain
        or definition.identity
        or definition.generated
        or definition.collation not in (None, "C", "default")
    ):
        raise not_modelled("a domain with anything but a default, NOT NULL and CHECK")
    underlying = column_type(work, name, definition.type)
    parent = underlying.domain or Domain(underlying)
    collation = definition.collation or parent.collation
    actions: list[syntax.Alteration] = [*map(syntax.AddConstraint, definition.constraints)]
    if definition.default:
        actions.append(syntax.SetDefault("value", definition.default))
    own = reduce(partial(_altered_domain, work, name), actions, replace(parent, checks=(), collation=collation))
    domain = replace(own, checks=parent.checks + own.checks)
    work.put(UserType(work.new_oid(), schema, name, domain_type(name, domain)))
    return "CREATE DOMAIN"


def _altered_domain(work: Work, name: str, domain: Domain, action: syntax.Alteration) -> Domain:
    """Its checks are tested in order of name."""
    checks = dict(domain.checks)
    match action:
        case syntax.AddConstraint(syntax.Check() as check):
            test = checks[check.name or names.made_up(name, [], "check", checks.__contains__)] = _check(
                work, check.condition
            )
            with putting_off(work, "check constraint", f"of {name}"):
                test(Bound(domain.underlying, lambda frame: None))
            return replace(domain, checks=tuple(sorted(checks.items())))
        case syntax.DropConstraint(dropped) if checks.pop(dropped, None) or action.if_exists:
            return replace(domain, checks=tuple(checks.items()))
        case syntax.AddConstraint(syntax.NotNull()):
            return replace(domain, not_null=True)
        case syntax.SetNotNull(_, required):
            return replace(domain, not_null=required)
        case syntax.SetDefault(_, default):
            table, column = Table(0, "", name, 0, ()), Column(name, domain.underlying)
            return replace(domain, default=default and value_for(work, table, column, default).stored)
    raise not_modelled("this change to a domain")


def _altered_fields(work: Work, fields: dict[str, Type], action: syntax.Alteration) -> dict[str, Type]:
    match action:
        case syntax.AddColumn(column) if column.name not in fields:
            return fields | {column.name: column_type(work, column.name, column.type)}
        case syntax.SetType(name, type) if name in fields:
            return fields | {name: column_type(work, name, type)}
        case syntax.DropColumn(name) if name in fields:
            return {other: type for other, type in fields.items() if other != name}
    raise not_modelled("this change to a composite type")


def alter_type(work: Work, statement: syntax.AlterType) -> str:
    """Only set-up gets here. No value is converted or checked again, so none may be stored yet, unless NOT VALID."""
    found = work.find_type(statement.name)
    if found is None or not (found.type.domain or found.type.fields):
        raise not_modelled(f"this change to {statement.name}")
    old, actions = found.type, statement.actions
    if old.domain:
        new = domain_type(found.name, reduce(partial(_altered_domain, work, found.name), actions, old.domain))
    else:
        new = composite_type(
            found.name, tuple(reduce(partial(_altered_fields, work), actions, dict(old.fields)).items())
        )
    retyped = {old: new, array_of(old): array_of(new)}
    if any(field in retyped for other in work.catalog.every(UserType) for _, field in other.type.fields):
        raise not_modelled("a change to a type that a composite type holds")
    spares_rows = all(isinstance(one, syntax.AddConstraint) and not one.constraint.valid for one in actions)
    for table in work.catalog.every(Table):
        if any(column.type in retyped for column in table.columns):
            if work.heap(table.oid).versions and not spares_rows:
                raise not_modelled("a change to a type whose values a table already holds")
            columns = tuple(replace(column, type=retyped.get(column.type, column.type)) for column in table.columns)
            work.put(replace(table, columns=columns))
    work.put(replace(found, type=new))
    return "ALTER DOMAIN" if old.domain else "ALTER TYPE"


def _check(work: Work, condition: Expression) -> Callable[[Bound], Bound]:
    """Its names keep the meaning that they have now."""
    if subquery := next((part for part in walk(condition) if isinstance(part, Subquery)), None):
        raise SqlError("0A000", "cannot use subquery in check constraint", position=subquery.position)
    access = work.planner().access
    return lambda value: _ValueScope(Planner(access), value).condition(condition, "CHECK")


class _ValueScope(Scope):
    def __init__(self, planner: Planner, value: Bound) -> None:
        super().__init__(planner)
        self.value = value

    def resolve(self, node: Expression) -> Bound | None:
        return self.value if node == ColumnRef("value") else super().resolve(node)
