"""What CREATE TABLE and ALTER TABLE make of a definition."""

from contextlib import suppress
from dataclasses import replace

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql import syntax
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.statements.ddl import columns, keys
from lesson_engine.dialects.innodb.statements.ddl.draft import Draft, Work
from lesson_engine.dialects.innodb.statements.rows import Rules
from lesson_engine.dialects.innodb.storage.catalog import Definition
from lesson_engine.model.opaque import Opaque
from lesson_engine.sql.errors import NotModelled, not_modelled
from lesson_engine.sql.syntax.definitions import Alteration, SetDefault
from lesson_engine.sql.syntax.expressions import Call, Constant, Subquery, walk

_LAST = (syntax.AddIndex, syntax.AddForeignKey, syntax.AddCheck)


def redefined(run: Execution, old: Definition, actions: tuple[Alteration, ...]) -> tuple[Draft, Definition]:
    draft = Draft(run, old, actions)
    if "engine" in draft.options:
        engine = draft.options["engine"]
        is_modelled = engine == "innodb" or (old.temporary and engine in ("memory", "heap", "myisam"))
        draft.lacking = "" if is_modelled else f"The model does not have the storage engine {engine.upper()}."
    if "partition" in draft.options:
        draft.lacking = "The model does not have partitions on MySQL."
    for at, column in enumerate(draft.columns) if "convert" in draft.options else ():
        draft.columns[at] = columns.with_collation(column, draft.collation)
        columns.replace_column(draft, column, draft.columns[at])
    if "keys" in draft.options:
        run.warn(ER.ILLEGAL_HA(old.bare), "NOTICE")
    for action in sorted(
        actions, key=lambda action: (isinstance(action, _LAST), not isinstance(action, syntax.DropPart))
    ):
        _apply(draft, action)
    return draft, _finished(draft)


def _apply(draft: Draft, action: Alteration) -> None:
    match action:
        case syntax.PutColumn():
            columns.put_column(draft, action)
        case syntax.DropPart("column", name):
            columns.drop_column(draft, name)
        case syntax.RenamePart("column", old, new):
            columns.rename_column(draft, old, new)
        case SetDefault(name, default):
            at = draft.existing(name)
            draft.columns[at] = replace(draft.columns[at], default=default)
        case syntax.Switch("column", name, on):
            at = draft.existing(name)
            draft.columns[at] = replace(draft.columns[at], invisible=not on)
        case syntax.AddIndex():
            keys.add_index(draft, action)
        case syntax.AddForeignKey():
            keys.add_foreign_key(draft, action)
        case syntax.AddCheck():
            keys.add_check(draft, action)
        case syntax.DropPart():
            keys.drop(draft, action)
        case syntax.RenamePart("index", old, new):
            if any(index.name == new != old for index in draft.indexes):
                raise ER.DUP_KEYNAME(new)
            at = _index(draft, old)
            draft.indexes[at] = replace(draft.indexes[at], name=new)
            draft.needs(Work.INPLACE)
        case syntax.Switch("index", name, on):
            at = _index(draft, name)
            draft.indexes[at] = replace(draft.indexes[at], visible=on)
            draft.needs(Work.INPLACE)
        case syntax.Switch("check", name, on):
            if all(check.name != name for check in draft.checks):
                raise ER.CHECK_CONSTRAINT_NOT_FOUND(name)
            draft.checks = [replace(check, enforced=on) if check.name == name else check for check in draft.checks]
            draft.needs(Work.COPY if on else Work.INSTANT)


def _index(draft: Draft, name: str) -> int:
    for at, index in enumerate(draft.indexes):
        if index.name == name:
            return at
    raise ER.KEY_DOES_NOT_EXITS(name, draft.old.bare)


def _finished(draft: Draft) -> Definition:
    primary = next((index.columns for index in draft.indexes if index.name == keys.PRIMARY_NAME), ())
    if draft.stated_null & set(primary) and not draft.run.in_setup:
        raise ER.PRIMARY_CANT_HAVE_NULL()
    if not draft.columns:
        raise ER.CANT_REMOVE_ALL_FIELDS()
    table = replace(
        draft.old,
        columns=tuple(replace(one, nullable=False) if one.name in primary else one for one in draft.columns),
        checks=tuple(sorted(draft.checks, key=lambda check: check.name)),
        collation=draft.collation,
        transactional=draft.options["engine"] == "innodb" if "engine" in draft.options else draft.old.transactional,
        compressed=draft.options.get("row_format", "compressed" if draft.old.compressed else "") == "compressed",
        lacking=Opaque("table", draft.name, draft.lacking) if draft.lacking else None,
    )
    indexes = sorted(
        draft.indexes, key=lambda one: (one.name != keys.PRIMARY_NAME, not table.identifies_rows(one), not one.unique)
    )
    table = replace(table, indexes=tuple(indexes))
    automatic = [column.name for column in table.columns if column.auto_increment]
    is_keyed = table.lacking or any(index.columns[0] in automatic for index in indexes)
    if automatic and (len(automatic) > 1 or not is_keyed):
        raise ER.WRONG_AUTO_KEY()
    _check_expressions(draft, table)
    keys.require_needed_indexes(draft, table)
    if table.lacking and table.lacking != draft.old.lacking and draft.run.in_setup:
        draft.run.keep(table.lacking)
    resolved = sorted((keys.resolved(draft, key, table) for key in draft.foreign_keys), key=lambda key: key.name)
    return replace(table, foreign_keys=tuple(resolved))


def _check_expressions(draft: Draft, table: Definition) -> None:
    """One that the model lacks is listed now, and refused when a row is written that needs it."""
    run, rules = draft.run, Rules(draft.run, table)
    fresh = [(at, column) for at, column in enumerate(table.columns) if column not in draft.old.columns]
    checks = [check for check in table.checks if check not in draft.old.checks]
    for check, node in [(one, node) for one in checks for node in walk(one.condition)]:
        if isinstance(node, Subquery):
            raise ER.CHECK_CONSTRAINT_FUNCTION_IS_NOT_ALLOWED(check.name)
        if isinstance(node, Call) and node.name in ("now", "rand"):
            raise not_modelled("a CHECK on the time or on chance, and neither does MySQL")
    expressions = [("check", syntax.typed(check.name), check.condition) for check in checks]
    for at, column in fresh:
        name = f"{table.name}.{syntax.typed(column.name)}"
        if column.type.category == "U" and run.in_setup:
            run.keep(Opaque("column", name, f"The model does not have the type {column.type.name.upper()}."))
        if isinstance(column.default, Constant):
            run.strict = True
            try:
                with suppress(NotModelled):
                    rules.default(at, ())
            except MysqlError:
                raise ER.INVALID_DEFAULT(column.name) from None
        elif expression := column.generated or column.default:
            expressions.append(("expression for", name, expression))
    for kind, name, expression in expressions:
        try:
            rules.bound(expression)
        except NotModelled as refusal:
            run.keep(Opaque(kind, name, refusal.message))
