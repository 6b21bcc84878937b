"""Adding and dropping indexes, foreign keys and checks."""

from dataclasses import replace
from itertools import count

from lesson_engine.dialects.innodb.sql import collations, values
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import (
    AddCheck,
    AddForeignKey,
    AddIndex,
    DropPart,
    KeyPart,
    Lacking,
    Spelt,
    typed,
)
from lesson_engine.dialects.innodb.statements.ddl.draft import Draft, Work
from lesson_engine.dialects.innodb.statements.rows import Rules
from lesson_engine.dialects.innodb.storage.catalog import PRIMARY, Check, Column, Definition, ForeignKey, Index
from lesson_engine.sql.errors import NotModelled, not_modelled

PRIMARY_NAME = Spelt(PRIMARY)
_LONGEST_KEY = 3072


def _made_up(draft: Draft, kind: str, taken: list[str]) -> str:
    prefix = f"{draft.old.bare}_{kind}_"
    numbers = (name[len(prefix) :] for name in taken if name.startswith(prefix.lower()))
    return Spelt(f"{prefix}{max((int(number) for number in numbers if number.isdecimal()), default=0) + 1}")


def _key_part(draft: Draft, part: KeyPart, is_btree: bool) -> KeyPart:
    if (position := draft.position(part.column)) is None:
        raise ER.KEY_COLUMN_DOES_NOT_EXITS(part.column)
    column = draft.columns[position]
    type, part = column.type, replace(part, column=column.name)
    if is_btree and type.display == "text" and not part.prefix and not column.hidden:
        raise ER.BLOB_KEY_WITHOUT_LENGTH(part.column)
    if is_btree and part.prefix and (type.category != "S" or type.labels or part.prefix > type.modifiers[0]):
        raise ER.WRONG_SUB_KEY()
    try:
        _ = is_btree and values.sort_key(type)
    except NotModelled as refusal:
        draft.lacking = draft.lacking or refusal.message
    return replace(part, prefix=0) if (part.prefix,) == type.modifiers and type.display != "text" else part


def _hidden_column(draft: Draft, index: str, place: int, part: KeyPart) -> KeyPart:
    """An expression is indexed as a generated column that has no name to be read by."""
    if part.expression is None:
        return part
    name = Spelt(f"!hidden!{typed(index)}!{place}!0")
    type = Rules(draft.run, replace(draft.old, columns=tuple(draft.columns))).bound(part.expression).type
    type = collations.collated(type, draft.collation) if type.display == "string" and type.name == "text" else type
    draft.columns.append(Column(name, type, generated=part.expression, hidden=True))
    return KeyPart(name, descending=part.descending)


def add_index(draft: Draft, new: AddIndex, *, generated: bool = False) -> None:
    names, unique = tuple(part.column for part in new.parts), new.kind in ("primary", "unique")
    draft.indexes = [one for one in draft.indexes if not (one.generated and names[: len(one.parts)] == one.columns)]
    taken, name = [index.name for index in draft.indexes], PRIMARY_NAME if new.kind == "primary" else new.name
    if name in taken:
        raise ER.MULTIPLE_PRI_KEY() if name == PRIMARY_NAME else ER.DUP_KEYNAME(name)
    position = draft.position(names[0])
    first = "functional_index" if position is None else typed(draft.columns[position].name)
    candidates = (Spelt(f"{first}_{number}" if number > 1 else first) for number in count(1))
    index = Index(name or next(one for one in candidates if one not in taken), (), unique, generated, new.visible)
    draft.needs(Work.INPLACE)
    if new.kind == "fulltext" or new.kind == "spatial":
        _add_without_tree(draft, replace(index, method=new.kind), new.parts)
        return
    if any(isinstance(part.expression, Lacking) for part in new.parts):
        _add_unreadable(draft, index, new.parts)
        return
    named = (_hidden_column(draft, index.name, place, part) for place, part in enumerate(new.parts))
    index = replace(index, parts=tuple(_key_part(draft, part, True) for part in named))
    for repeated in (name for at, name in enumerate(index.columns) if name in index.columns[:at]):
        raise ER.DUP_FIELDNAME(repeated)
    sizes = [
        draft.columns[draft.existing(part.column)].key_bytes(part.prefix)
        for part in index.parts
        if part.column in names
    ]
    if sum(sizes) > _LONGEST_KEY:
        raise ER.TOO_LONG_KEY()
    alike = [one for one in draft.indexes if (one.parts, one.unique, one.method) == (index.parts, unique, "btree")]
    if index.name != PRIMARY_NAME and any(one.name != PRIMARY_NAME for one in alike):
        draft.run.warn(ER.DUP_INDEX(index.name, f"{draft.old.database}.{draft.old.bare}"))
    draft.indexes.append(index)


def _add_without_tree(draft: Draft, index: Index, parts: tuple[KeyPart, ...]) -> None:
    is_first = index.method == "fulltext" and all(one.method != "fulltext" for one in draft.old.indexes)
    if is_first and draft.old.columns:
        draft.needs(Work.REBUILD)
    fulltext, spatial = (
        "Fulltext index creation requires a lock",
        "Do not support online operation on table with GIS index",
    )
    draft.why_lock = fulltext if index.method == "fulltext" else spatial
    draft.indexes.append(replace(index, parts=tuple(_key_part(draft, part, False) for part in parts)))


def _add_unreadable(draft: Draft, index: Index, parts: tuple[KeyPart, ...]) -> None:
    """No search that the model runs could use it, so it bears on a write only if it is unique."""
    reason = next(part.expression.reason for part in parts if isinstance(part.expression, Lacking))
    if index.unique or parts[0].expression is None:
        draft.lacking = draft.lacking or reason
    some_column = (KeyPart(draft.columns[0].name),)
    draft.indexes.append(replace(index, parts=some_column, unique=False, method="multi-valued"))


def add_foreign_key(draft: Draft, new: AddForeignKey) -> None:
    run, key, home = draft.run, new.key, draft.old.database
    name = key.name or _made_up(draft, "ibfk", [other.name for other in draft.foreign_keys])
    owner = run.database.dictionary.key_owners.get((home, name), draft.name)
    if owner != draft.name or any(other.name == name for other in draft.foreign_keys):
        raise ER.FK_DUP_NAME(name)
    parts = tuple(_key_part(draft, KeyPart(column), True) for column in key.columns)
    columns = tuple(part.column for part in parts)
    if not any(index.starts_with(columns) for index in draft.indexes):
        add_index(draft, AddIndex(new.index, parts, "plain"), generated=True)
    parent = run.database.changed_dictionary().claim(key.table.schema or home, key.table.name)
    draft.foreign_keys.append(
        ForeignKey(name, draft.name, columns, parent, key.referenced, key.on_delete, key.on_update)
    )
    checked = run.connection.settings.foreign_key_checks
    draft.needs(*((Work.COPY, "Adding foreign keys needs foreign_key_checks=OFF") if checked else (Work.INPLACE, "")))


def add_check(draft: Draft, new: AddCheck) -> None:
    name = new.name or _made_up(draft, "chk", [check.name for check in draft.checks])
    draft.checks.append(Check(name, new.condition, new.enforced))
    draft.needs(Work.COPY if new.enforced else Work.INSTANT)


def drop(draft: Draft, part: DropPart) -> None:
    kind, name = part.kind, part.name
    if kind in ("check", "constraint") and any(check.name == name for check in draft.checks):
        draft.checks = [check for check in draft.checks if check.name != name]
    elif kind in ("foreign key", "constraint") and any(key.name == name for key in draft.foreign_keys):
        draft.foreign_keys = [key for key in draft.foreign_keys if key.name != name]
        draft.needs(Work.INPLACE)
    elif index := next((one for one in draft.indexes if one.name == name and kind in ("index", "constraint")), None):
        draft.indexes.remove(index)
        draft.columns = [column for column in draft.columns if not (column.hidden and column.name in index.columns)]
        draft.needs(Work.INPLACE)
    else:
        missing = {"check": ER.CHECK_CONSTRAINT_NOT_FOUND, "constraint": ER.CONSTRAINT_NOT_FOUND}
        raise missing.get(kind, ER.CANT_DROP_FIELD_OR_KEY)(PRIMARY if name == PRIMARY_NAME else name)


def require_needed_indexes(draft: Draft, table: Definition) -> None:
    new_names = {old: new for new, old in draft.origins.items()}
    referenced = [key.referenced for key in draft.run.database.references_to(draft.name) if key.child != draft.name]
    for columns in [key.columns for key in draft.foreign_keys] + referenced:
        now = columns if columns not in referenced else tuple(new_names.get(name, name) for name in columns)
        lost = next((index.name for index in draft.old.indexes if index.starts_with(columns)), None)
        if lost is not None and not any(index.starts_with(now) for index in table.indexes):
            raise ER.DROP_INDEX_FK(lost)


def resolved(draft: Draft, key: ForeignKey, child: Definition) -> ForeignKey:
    """The parent may come later if foreign_key_checks is off, or in set-up, as SHOW CREATE TABLE has it."""
    run, dictionary = draft.run, draft.run.database.dictionary
    parent = child if key.parent == draft.name else dictionary.tables.get(key.parent)
    if parent is None:
        is_new = key not in draft.old.foreign_keys and not run.in_setup
        if run.connection.settings.foreign_key_checks and is_new:
            raise ER.FK_CANNOT_OPEN_PARENT(dictionary.parts_of(key.parent)[1])
        return key
    names = key.referenced or next((index.columns for index in parent.indexes if index.name == PRIMARY_NAME), ())
    if len(names) != len(key.columns):
        raise not_modelled("a foreign key with more or fewer columns than it refers to")
    for name in (name for name in names if parent.position(name) is None):
        raise ER.FK_NO_COLUMN_PARENT(name, key.name, parent.bare)
    referenced = [parent.columns[at] for at in parent.positions(names)]
    for own, other in zip((child.columns[at] for at in child.positions(key.columns)), referenced, strict=True):
        if "set null" in (key.on_delete, key.on_update) and not own.nullable:
            raise ER.FK_COLUMN_NOT_NULL(own.name, key.name)
        if not are_compatible(own, other):
            raise ER.FK_INCOMPATIBLE_COLUMNS(own.name, other.name, key.name)
    # Before 8.4 any index would do, and set-up may be a dump of such a server.
    is_old = run.in_setup or key in draft.old.foreign_keys
    if not any(one.starts_with(names) and (is_old or (one.unique and one.columns == names)) for one in parent.indexes):
        raise ER.FK_NO_UNIQUE_INDEX_PARENT(key.name, parent.bare)
    return replace(key, referenced=tuple(column.name for column in referenced))


def are_compatible(own: Column, other: Column) -> bool:
    sized = own.type.name != "int8" or own.type.modifiers[:2] == other.type.modifiers[:2]
    return (own.type.name == other.type.name and sized) or own.type.category == other.type.category == "E"
