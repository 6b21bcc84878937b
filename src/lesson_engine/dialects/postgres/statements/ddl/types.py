"""Domains and composite types."""

from collections.abc import Callable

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
from lesson_engine.sql.types import Domain, composite_type, domain_type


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
    default = parent.default
    if definition.default:
        default = value_for(work, Table(0, schema, name, 0, ()), Column(name, underlying), definition.default).stored
    checks: dict[str, Callable[[Bound], Bound]] = {}
    for check in definition.constraints:
        if isinstance(check, syntax.Check):
            check_name = check.name or names.made_up(name, [], "check", checks.__contains__)
            checks[check_name] = _check(work, check.condition)
            with putting_off(work, "check constraint", f"of {name}"):
                checks[check_name](Bound(underlying, lambda frame: None))
    not_null = parent.not_null or any(isinstance(constraint, syntax.NotNull) for constraint in definition.constraints)
    domain = Domain(parent.underlying, not_null, (*parent.checks, *sorted(checks.items())), default)
    work.put(UserType(work.new_oid(), schema, name, domain_type(name, domain)))
    return "CREATE DOMAIN"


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
