"""CREATE, DROP, TRUNCATE and RENAME TABLE. Each needs its tables to itself."""

from collections.abc import Iterable
from dataclasses import replace

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.locks.metadata import SR, MetadataMode, X
from lesson_engine.dialects.innodb.locks.waits import lock_table_name
from lesson_engine.dialects.innodb.planning.access import Access
from lesson_engine.dialects.innodb.planning.planner import Planner
from lesson_engine.dialects.innodb.sql import syntax, values
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import CreateTable, PutColumn, Spelt, typed
from lesson_engine.dialects.innodb.statements.ddl.rebuilding import start_counter
from lesson_engine.dialects.innodb.statements.ddl.redefinition import redefined
from lesson_engine.dialects.innodb.statements.insert import Insertion
from lesson_engine.dialects.innodb.statements.opening import open_tables
from lesson_engine.dialects.innodb.storage.catalog import Definition
from lesson_engine.dialects.innodb.storage.records import Table
from lesson_engine.executor.scope import FieldRef
from lesson_engine.sql.bound import Task
from lesson_engine.sql.errors import Refusal, SqlError, not_modelled
from lesson_engine.sql.syntax.definitions import Alteration
from lesson_engine.sql.syntax.expressions import Constant, Expression
from lesson_engine.sql.syntax.queries import Name, Query, TableRef
from lesson_engine.sql.types import Type


def lock_all(run: Execution, names: Iterable[str], mode: MetadataMode) -> Task[None]:
    for name in sorted(set(names)):
        if not ((table := run.database.dictionary.tables.get(name)) and table.temporary):
            yield from lock_table_name(run, name, mode)


def parents(definition: Definition) -> set[str]:
    return {key.parent for key in definition.foreign_keys}


def children(run: Execution, name: str) -> set[str]:
    return {key.child for key in run.database.references_to(name)}


def exists(run: Execution, name: str) -> bool:
    dictionary = run.database.dictionary
    return name in dictionary.tables or name in dictionary.views or name in dictionary.unknown


def require_database(run: Execution, name: Name) -> str:
    if (database := run.database_of(name)) not in run.database.dictionary.databases:
        raise ER.BAD_DB_ERROR(database)
    return database


def create(run: Execution, statement: CreateTable) -> Task[int]:
    home, bare = require_database(run, statement.name), statement.name.name
    plain = run.database.changed_dictionary().claim(home, bare)
    name = run.as_temporary(plain) if statement.temporary else plain
    if not exists(run, name) and not statement.temporary:
        keys = (action.key.table for action in statement.actions if isinstance(action, syntax.AddForeignKey))
        yield from lock_all(run, [name, *(run.resolve(Name(one.name, one.schema or home)) for one in keys)], X)
    if exists(run, name):
        if not statement.if_not_exists:
            raise ER.TABLE_EXISTS_ERROR(bare)
        run.warn(ER.TABLE_EXISTS_ERROR(bare), "NOTICE")
        return 0
    start, actions = Definition(name, home, bare, collation=run.database.dictionary.databases[home]), statement.actions
    if statement.like is not None:
        yield from lock_all(run, [run.resolve(statement.like)], SR)
        start = replace(run.definition(statement.like), name=name, database=home, bare=bare, foreign_keys=())
        actions = tuple(syntax.AddCheck(None, check.condition, check.enforced) for check in start.checks)
    selected: tuple[str, ...] = ()
    if statement.query is not None:
        yield from open_tables(run, statement.query)
        selected, actions = _with_selected(run, statement.query, actions)
    draft, definition = redefined(run, replace(start, checks=(), temporary=statement.temporary), actions)
    run.database.put(table := Table.empty(definition, run.transaction.id))
    start_counter(table, draft)
    run.connection.temporary |= {plain} if statement.temporary else set()
    if statement.query is None:
        return 0
    filling = syntax.Insert(TableRef(statement.name), selected, (), statement.query, statement.mode, None, ())
    mark = len(run.transaction.undo)
    try:
        return (yield from Insertion(run, filling).all_rows())
    except (SqlError, Refusal):
        run.roll_back(mark)
        _remove(run, name)
        raise


def _with_selected(
    run: Execution, query: Query, actions: tuple[Alteration, ...]
) -> tuple[tuple[str, ...], tuple[Alteration, ...]]:
    """The query's columns come after those that were only declared. One that is both is as it was declared."""
    planner = Planner(Access(run))
    plan = planner.query(query, planner.root)
    declared = {action.name: action for action in actions if isinstance(action, PutColumn)}
    nodes = planner.tables.outputs or [Constant("null", "null")] * len(plan.columns)
    selected = [
        declared.get(name) or _column_for(name, type, node)
        for (name, type), node in zip(plan.columns, nodes, strict=True)
    ]
    return tuple(one.name for one in selected), (*(action for action in actions if action not in selected), *selected)


def _column_for(name: str, type: Type, node: Expression) -> PutColumn:
    if isinstance(node, FieldRef) and node.field.item.table is not None and node.field.position is not None:
        source = node.field.item.table.definition.columns[node.field.position]
        default = Constant("integer", "0") if source.auto_increment else source.default
        return PutColumn(name, type, source.nullable and None, default, True, collation=source.collation or None)
    if type.category in "SX" and not type.labels:
        type = Type("binary" if type.name == "binary" else "text", "varchar", "S", type.modifiers or (255,))
    return PutColumn(name, values.integer_type("int") if type.category == "B" else type)


def _remove(run: Execution, name: str) -> None:
    run.connection.temporary = frozenset(one for one in run.connection.temporary if run.as_temporary(one) != name)
    run.database.remove(name)


def drop(run: Execution, statement: syntax.Drop) -> Task[int]:
    names = {run.resolve(name): name for name in statement.names}
    yield from lock_all(run, () if statement.temporary else names, X)
    dictionary = run.database.dictionary
    temporary = set(map(run.as_temporary, run.connection.temporary))
    found = {name for name in names if exists(run, name) and name not in dictionary.views}
    found = {name for name in found if not statement.temporary or name in temporary}
    missing = [f"{run.database_of(typed)}.{typed.name}" for name, typed in names.items() if name not in found]
    if missing and not statement.if_exists:
        raise ER.BAD_TABLE_ERROR(",".join(missing))
    for name in missing:
        run.warn(ER.BAD_TABLE_ERROR(name), "NOTICE")
    for name in sorted(found & dictionary.tables.keys()):
        yield from lock_all(run, parents(dictionary.tables[name]) | children(run, name), X)
    for key in (key for name in names if name in found for key in run.database.references_to(name)):
        if key.child not in names and run.connection.settings.foreign_key_checks:
            raise ER.FK_CANNOT_DROP_PARENT(names[key.parent].name, key.name, dictionary.tables[key.child].bare)
    for name in found:
        _remove(run, name)
    return 0


def truncate(run: Execution, name: Name) -> Task[int]:
    yield from lock_all(run, [run.resolve(name)], X)
    table = run.definition(name)
    for key in run.database.references_to(table.name):
        if key.child != table.name and run.connection.settings.foreign_key_checks:
            home, child = run.database.dictionary.parts_of(key.child)
            raise ER.TRUNCATE_ILLEGAL_FK(f"`{home}`.`{child}`, CONSTRAINT `{typed(key.name)}`")
    run.database.tables[table.name] = Table.empty(table, run.transaction.id)
    return 0


def rename(run: Execution, pairs: tuple[tuple[Name, Name], ...]) -> Task[int]:
    """All of them or none, which is how a new table is swapped in for an old one."""
    yield from lock_all(run, (run.resolve(name) for pair in pairs for name in pair), X)
    moved: dict[str, bool] = {}
    for old, new in pairs:
        if not moved.get(run.resolve(old), exists(run, run.resolve(old))):
            raise ER.NO_SUCH_TABLE(f"{run.database_of(old)}.{old.name}")
        if moved.get(run.resolve(new), exists(run, run.resolve(new))):
            raise ER.TABLE_EXISTS_ERROR(new.name)
        require_database(run, new)
        moved |= {run.resolve(old): False, run.resolve(new): True}
    for name in moved:
        if table := run.database.dictionary.tables.get(name):
            yield from lock_all(run, parents(table) | children(run, name), X)
    for old, new in pairs:
        move(run, old, new)
    return 0


def move(run: Execution, old: Name, new: Name) -> None:
    """Foreign keys and triggers go with the table, and the names that the server made up for constraints change."""
    database, dictionary = run.database, run.database.changed_dictionary()
    home, name = run.database_of(new), dictionary.claim(run.database_of(new), new.name)
    if view := dictionary.views.pop(run.resolve(old), None):
        dictionary.views[name] = replace(view, bare=new.name)
        return
    was = run.definition(old)
    if was.temporary:
        raise not_modelled("renaming a temporary table")

    def renamed(constraint: str) -> str:
        made_up = constraint.startswith((f"{was.bare}_ibfk_".lower(), f"{was.bare}_chk_".lower()))
        return Spelt(new.name + typed(constraint)[len(was.bare) :]) if made_up else constraint

    keys = tuple(
        replace(key, name=renamed(key.name), child=name, parent=name if key.parent == was.name else key.parent)
        for key in was.foreign_keys
    )
    checks = tuple(replace(check, name=renamed(check.name)) for check in was.checks)
    table, triggers = (
        database.tables[was.name],
        [replace(one, table=name) for one in dictionary.triggers.get(was.name, ())],
    )
    database.remove(was.name)
    database.put(
        table.redefined(replace(was, name=name, database=home, bare=new.name, foreign_keys=keys, checks=checks))
    )
    dictionary.triggers[name] = tuple(triggers)
    dictionary.programs |= {trigger.key: trigger for trigger in triggers}
    repoint(run, was.name, name, {})


def repoint(run: Execution, old: str, new: str, columns: dict[str, str]) -> None:
    """Makes the foreign keys of other tables follow a table's new name, or the new names of its columns."""
    for child in sorted(children(run, old) - {new}):
        table = run.database.tables[child]
        keys = tuple(
            replace(key, parent=new, referenced=tuple(columns.get(name, name) for name in key.referenced))
            if key.parent == old
            else key
            for key in table.definition.foreign_keys
        )
        if keys != table.definition.foreign_keys:
            run.database.put(table.redefined(replace(table.definition, foreign_keys=keys)))
