"""Domains. To check a new constraint, the server scans each table that has a column of the domain, under SHARE."""

from collections.abc import Callable
from dataclasses import replace

from lesson_engine.dialects.postgres.locks.modes import SHARE
from lesson_engine.dialects.postgres.locks.tables import lock_if_there
from lesson_engine.dialects.postgres.statements.ddl import names
from lesson_engine.dialects.postgres.statements.ddl.expressions import value_for
from lesson_engine.dialects.postgres.statements.ddl.lacks import putting_off
from lesson_engine.dialects.postgres.statements.ddl.tables.columns import column_type
from lesson_engine.dialects.postgres.statements.ddl.types.composites import claim_type
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.statements.execution import Execution
from lesson_engine.dialects.postgres.storage.catalog import Column, Table, UserType, View
from lesson_engine.executor.plan import slot_reader
from lesson_engine.executor.planner import Planner
from lesson_engine.executor.scope import Scope
from lesson_engine.sql import signatures
from lesson_engine.sql.bound import Bound, Task, evaluate
from lesson_engine.sql.errors import SqlError, not_modelled
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import ColumnRef, Expression, Subquery, walk
from lesson_engine.sql.syntax.queries import Name
from lesson_engine.sql.types import Domain, Type, domain_type


def create_domain(work: Work, statement: syntax.CreateDomain) -> Task[str]:
    schema, name, definition = work.creation_schema(statement.name), statement.name.name, statement.definition
    yield from claim_type(work, schema, name)
    if definition.identity or definition.generated or definition.collation not in (None, "C", "default"):
        raise not_modelled("a domain with anything but a default, NOT NULL and CHECK")
    underlying = column_type(work, name, definition.type)
    parent = replace(underlying.domain, parent=underlying.display) if underlying.domain else Domain(underlying)
    own = replace(parent, checks=(), collation=definition.collation or parent.collation)
    for constraint in definition.constraints:
        own = _altered(work, Name(name, schema), own, syntax.AddConstraint(constraint))
    if definition.default:
        own = _altered(work, Name(name, schema), own, syntax.SetDefault("value", definition.default))
    domain = replace(own, checks=parent.checks + own.checks)
    work.put(UserType(work.new_oid(), schema, name, domain_type(name, domain)))
    return "CREATE DOMAIN"


def alter_domain(work: Work, statement: syntax.AlterDomain) -> Task[str]:
    found, old = _find(work, statement.name)
    action = statement.action
    if isinstance(action, syntax.DropConstraint | syntax.ValidateConstraint) and action.name not in _constraints(old):
        fault = f'constraint "{action.name}" of domain "{statement.name}" does not exist'
        if not (isinstance(action, syntax.DropConstraint) and action.if_exists):
            raise SqlError("42704", fault)
        work.notice(f"{fault}, skipping")
        return "ALTER DOMAIN"
    new = _altered(work, Name(found.name, found.schema), old, action)
    match action:
        case syntax.ValidateConstraint(name) if name == old.not_null_name:
            raise SqlError("42809", f'constraint "{name}" of domain "{statement.name}" is not a check constraint')
        case syntax.ValidateConstraint(name):
            yield from _validate(work, found, dict(old.checks)[name])
        case syntax.AddConstraint(syntax.Check(valid=True)):
            [added] = (test for name, test in new.checks if name not in _constraints(old))
            yield from _validate(work, found, added)
        case _ if new.not_null and not old.not_null:
            yield from _validate(work, found, None)
    if work.catalog.definitions.get(found.oid) is not found:
        raise not_modelled("two open transactions that change the definition of one object")
    if new is not old:
        work.change_type(found.type, domain_type(found.name, new))
    return "ALTER DOMAIN"


def _find(work: Work, name: Name) -> tuple[UserType, Domain]:
    found = work.find_type(name)
    if found is None and not work.backend.names.relation(name) and not signatures.has_type(name.name):
        raise SqlError("42704", f'type "{name}" does not exist')
    if found is None or found.type.domain is None:
        raise not_modelled(f"ALTER DOMAIN on {name}, which is not a domain")
    parents = (other.type.domain.parent for other in work.catalog.every(UserType) if other.type.domain)
    if found.type.domain.parent or found.type.display in parents:
        raise not_modelled("a change to a domain that is made from another, or that another is made from")
    return found, found.type.domain


def _constraints(domain: Domain) -> list[str]:
    return [*(name for name, _ in domain.checks), domain.not_null_name]


def _altered(work: Work, name: Name, domain: Domain, action: syntax.Alteration) -> Domain:
    """Its checks are tested in order of name."""
    match action:
        case syntax.AddConstraint(syntax.Check(enforced=True, deferrable=False, no_inherit=False) as check):
            checks = dict(domain.checks)
            test = checks[_constraint_name(work, name, domain, check.name, "check")] = _check(work, check.condition)
            with putting_off(work, "check constraint", f"of {name.name}"):
                test(Bound(domain.underlying, lambda frame: None))
            return replace(domain, checks=tuple(sorted(checks.items())))
        case syntax.AddConstraint(syntax.NotNull()) | syntax.SetNotNull(_, True):
            if domain.not_null:
                return domain
            typed = action.constraint.name if isinstance(action, syntax.AddConstraint) else None
            return replace(domain, not_null=True, not_null_name=_constraint_name(work, name, domain, typed, "not_null"))
        case syntax.DropConstraint(dropped) if dropped != domain.not_null_name:
            return replace(domain, checks=tuple(check for check in domain.checks if check[0] != dropped))
        case syntax.DropConstraint() | syntax.SetNotNull():
            return replace(domain, not_null=False, not_null_name="")
        case syntax.SetDefault(_, default):
            table, column = Table(0, "", name.name, 0, ()), Column(name.name, domain.underlying)
            return replace(domain, default=default and value_for(work, table, column, default).stored)
        case syntax.ValidateConstraint():
            return domain
    raise not_modelled("a domain with anything but a default, NOT NULL and CHECK")


def _constraint_name(work: Work, name: Name, domain: Domain, typed: str | None, label: str) -> str:
    def is_taken(candidate: str) -> bool:
        return candidate in _constraints(domain) or names.has_constraint(work.catalog, name.schema or "", candidate)

    if typed in _constraints(domain):
        raise SqlError("42710", f'constraint "{typed}" for domain "{name.name}" already exists')
    return typed or names.made_up(name.name, [], label, is_taken)


def _validate(work: Work, found: UserType, check: Callable[[Bound], Bound] | None) -> Task[None]:
    """With no `check`, it is NOT NULL. The tables are all locked before any is scanned."""
    tables = []
    for holder in _holders(work, found.type):
        if isinstance(holder, View) or holder.partition_key:  # It has no rows of its own.
            yield from work.glance_at(holder, "SHARE")
        elif table := (yield from lock_if_there(work.backend, holder, SHARE)):
            tables.append(table)
    for table in tables:
        rows, run = work.rows(table), Execution(work.backend, 2, work.backend.view())
        for at, column in enumerate(table.columns):
            if not rows or column.type != found.type:
                continue
            subject = f'column "{column.name}" of table "{table.name}"'
            if check is None:
                if any(row[at] is None for row in rows):
                    raise SqlError("23502", f"{subject} contains null values")
                continue
            assert found.type.domain is not None
            test = check(slot_reader(0, at, found.type.domain.underlying))
            for row in rows:
                run.rows[0] = row
                if (yield from evaluate(test, run)) is False:
                    raise SqlError("23514", f"{subject} contains values that violate the new constraint")


def _holders(work: Work, domain: Type) -> list[Table | View]:
    """The relations that have a column of the domain, in order of creation."""
    relations: list[Table | View] = [*work.catalog.every(Table), *work.catalog.every(View)]
    holders = []
    for relation in sorted(relations, key=lambda relation: relation.oid):
        types = [column.type for column in relation.columns]
        if any(_is_inside(domain, type) for type in types):
            raise not_modelled("checking a domain inside an array or a composite column, which PostgreSQL rejects too")
        if domain in types:
            holders.append(relation)
    return holders


def _is_inside(domain: Type, type: Type) -> bool:
    parts = [type.item] if type.is_array else [field for _, field in type.fields]
    return any(part == domain or _is_inside(domain, part) for part in parts)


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
