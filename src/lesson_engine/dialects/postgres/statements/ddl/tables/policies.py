"""CREATE, ALTER and DROP POLICY in a step. No policy binds a superuser, so all that one does here is take its locks."""

from lesson_engine.dialects.postgres.opaque.keeping import keep
from lesson_engine.dialects.postgres.opaque.kept import Kept
from lesson_engine.dialects.postgres.planning.views import expanded
from lesson_engine.dialects.postgres.statements.ddl.work import Work
from lesson_engine.dialects.postgres.statements.table_uses import table_uses
from lesson_engine.dialects.postgres.storage.catalog import Relation
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import NotModelled, SqlError
from lesson_engine.sql.syntax.definitions import ChangePolicy
from lesson_engine.sql.syntax.queries import Query, Select, TableRef


def change_policy(work: Work, statement: ChangePolicy) -> Task[str]:
    if statement.verb == "DROP":
        yield from _drop(work, statement)
        return "DROP POLICY"
    table = yield from work.open_table(statement.table, "ACCESS EXCLUSIVE")
    for condition in statement.conditions:
        for use in table_uses(condition):
            yield from work.try_open(use.name, "ACCESS SHARE")
        query, planner = Query(Select((), (TableRef(statement.table),), condition)), work.planner()
        planner.query(expanded(query, work.backend.names), planner.root)
    exists = _policy(work, table, statement.name) is not None
    if statement.verb == "ALTER" and not exists:
        raise _missing(table, statement.name)
    if statement.verb == "CREATE" and exists:
        raise SqlError("42710", f'policy "{statement.name}" for table "{table.name}" already exists')
    if statement.verb == "CREATE":
        keep(work.backend, statement.text, NotModelled(statement.reason))
    return f"{statement.verb} POLICY"


def _drop(work: Work, statement: ChangePolicy) -> Task[None]:
    """It looks for the policy under a weak lock, which it keeps, and adds to, only if the policy is there."""
    table = work.backend.names.relation(statement.table)
    if table is None:
        yield from work.open(statement.table, "ACCESS SHARE", skip_missing=statement.if_exists)
        return
    yield from work.glance_at(table, "ACCESS SHARE")
    if policy := _policy(work, table, statement.name):
        yield from work.lock(table, "ACCESS SHARE")
        yield from work.lock(table, "ACCESS EXCLUSIVE")
        work.remove(policy.oid)
    elif statement.if_exists:
        work.notice(f'policy "{statement.name}" for relation "{statement.table}" does not exist, skipping')
    else:
        raise _missing(table, statement.name)


def _policy(work: Work, table: Relation, name: str) -> Kept | None:
    on_table = (one for one in work.catalog.filed((table.oid, "own")) if isinstance(one, Kept))
    return next((one for one in on_table if one.name.startswith(f"{name} on ")), None)


def _missing(table: Relation, name: str) -> SqlError:
    return SqlError("42704", f'policy "{name}" for table "{table.name}" does not exist')
