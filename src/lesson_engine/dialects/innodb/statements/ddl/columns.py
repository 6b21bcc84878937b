"""Adding, changing and dropping columns."""

from dataclasses import replace

from lesson_engine.dialects.innodb.sql import collations
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import PutColumn
from lesson_engine.dialects.innodb.statements.ddl.draft import Draft, Work
from lesson_engine.dialects.innodb.storage.catalog import PRIMARY, Column
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Constant, Expression, walk

RETYPES = "Cannot change column type INPLACE"
_DIFFER_ON_A_REPLICA = ("uuid", "uuid_short", "rand", "sysdate")


def with_collation(column: Column, collation: str) -> Column:
    if column.type.category != "S" or column.type.name == "binary":
        return column
    return replace(column, type=collations.collated(column.type, collation), collation=collation)


def _column(draft: Draft, put: PutColumn) -> Column:
    collation = collations.default_of(put.charset) if put.charset else draft.collation
    collation = f"{collations.charset_of(collation)}_bin" if put.collation == "bin" else put.collation or collation
    nullable = put.nullable is not False and not put.auto_increment
    column = Column(put.name, put.type, nullable, put.default, put.auto_increment, put.on_update)
    column = replace(column, generated=put.generated, stored=put.stored, invisible=put.invisible)
    type = put.type
    if put.auto_increment and type.name != "int8":
        raise ER.WRONG_FIELD_SPEC(put.name)
    is_literal = not put.computed_default and put.default not in (None, Constant("null", "null"))
    if (type.display == "text" or type.category in "JU") and is_literal:
        draft.run.begin_writing()
        draft.run.doubt(ER.BLOB_CANT_HAVE_DEFAULT(put.name))
        column = replace(column, default=None)
    if isinstance(put.default, Call) and not put.computed_default:
        digits = tuple(Constant("integer", str(digit)) for digit in type.modifiers if digit)
        if type.name != "timestamp" or put.default.arguments not in (digits, digits or (Constant("integer", "0"),)):
            raise ER.INVALID_DEFAULT(put.name)
    return with_collation(column, collation)


def put_column(draft: Draft, put: PutColumn) -> None:
    column, at = _column(draft, put), sum(not one.hidden for one in draft.columns)
    draft.stated_null |= {put.name} if put.nullable else set()
    if put.replaces is not None:
        replace_column(draft, draft.columns.pop(at := draft.existing(put.replaces)), column)
    elif put.auto_increment:
        draft.needs(Work.REBUILD)
        draft.why_lock = "Adding an auto-increment column requires a lock"
    elif draft.old.columns and not draft.run.in_setup and _differs_on_a_replica(put.default):
        raise ER.BINLOG_UNSAFE_SYSTEM_FUNCTION()
    elif put.computed_default or put.stored:
        draft.needs(Work.COPY)
    if draft.position(put.name) is not None:
        raise ER.DUP_FIELDNAME(put.name)
    if put.after is not None:
        at, was = draft.existing(put.after) + 1 if put.after else 0, at
        draft.needs(Work.REBUILD if put.replaces and at != was else Work.INSTANT)
    draft.columns.insert(at, column)


def _differs_on_a_replica(default: Expression | None) -> bool:
    """The binary log has the ALTER and not its rows, so a replica would fill the new column by itself."""
    nodes = walk(default) if default else ()
    return any(isinstance(node, Call) and node.name in _DIFFER_ON_A_REPLICA for node in nodes)


def _mentions(expression: Expression | None, name: str) -> bool:
    return expression is not None and any(isinstance(one, ColumnRef) and one.name == name for one in walk(expression))


def _require_unused(draft: Draft, name: str) -> None:
    if any(_mentions(column.generated, name) and not column.hidden for column in draft.columns):
        raise ER.DEPENDENT_BY_GENERATED_COLUMN(name)
    expressions = [check.condition for check in draft.checks] + [column.generated for column in draft.columns]
    if any(_mentions(expression, name) for expression in expressions):
        raise not_modelled("renaming or dropping a column that a check or an index's expression uses")


def replace_column(draft: Draft, old: Column, new: Column) -> None:
    if old.name != new.name:
        _require_unused(draft, old.name)
        _rename(draft, old.name, new.name)
    was, now = old.type, new.type
    indexed = [index for index in draft.indexes if new.name in index.columns]
    alike = was.base == now.base and (old.collation == new.collation or (not indexed and _recodes_nothing(old, new)))
    if was.display == now.display == "varchar" and _recodes_nothing(old, new) and not indexed:
        alike = True
    if alike and was.display == "varchar" and was.modifiers <= now.modifiers:
        same_length_bytes = (old.key_bytes() < 256) == (new.key_bytes() < 256)
        is_same = (was, old.collation) == (now, new.collation)
        draft.needs(*((Work.INSTANT if is_same else Work.INPLACE, "") if same_length_bytes else (Work.COPY, RETYPES)))
    elif not (was.labels and now.labels[: len(was.labels)] == was.labels) and not (alike and was == now):
        draft.needs(Work.COPY, RETYPES)
    if new.auto_increment != old.auto_increment:
        draft.needs(Work.COPY, RETYPES)
    if (old.generated, old.stored) != (new.generated, new.stored):
        draft.needs(Work.COPY if old.stored or new.stored else Work.INPLACE)
    in_primary_key = any(index.name == PRIMARY.lower() for index in indexed)
    draft.needs(Work.REBUILD if old.nullable != new.nullable and not in_primary_key else Work.INSTANT)


def _recodes_nothing(old: Column, new: Column) -> bool:
    return old.charset == new.charset or (old.charset, new.charset) == ("utf8mb3", "utf8mb4")


def _rename(draft: Draft, old: str, new: str) -> None:
    def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new if name == old else name for name in names)

    draft.needs(Work.INPLACE if draft.keys_on(old) else Work.INSTANT)
    if old in draft.origins:
        draft.origins[new] = draft.origins.pop(old)
    for at, index in enumerate(draft.indexes):
        parts = tuple(replace(part, column=new) if part.column == old else part for part in index.parts)
        draft.indexes[at] = replace(index, parts=parts)
    for at, key in enumerate(draft.foreign_keys):
        referenced = renamed(key.referenced) if key.parent == draft.name else key.referenced
        draft.foreign_keys[at] = replace(key, columns=renamed(key.columns), referenced=referenced)


def rename_column(draft: Draft, old: str, new: str) -> None:
    column = draft.columns[at := draft.existing(old)]
    if old != new and draft.position(new) is not None:
        raise ER.DUP_FIELDNAME(new)
    draft.columns[at] = replace(column, name=new)
    replace_column(draft, column, draft.columns[at])


def drop_column(draft: Draft, name: str) -> None:
    if (position := draft.position(name)) is None:
        raise ER.CANT_DROP_FIELD_OR_KEY(name)
    if (keys := draft.keys_on(name)) and name in keys[0].columns and keys[0].child == draft.name:
        raise ER.FK_COLUMN_CANNOT_DROP(name, keys[0].name)
    if keys:
        raise not_modelled("dropping a column that a foreign key refers to")
    _require_unused(draft, name)
    del draft.columns[position]
    draft.origins.pop(name, None)
    draft.needs(Work.INPLACE if any(name in index.columns for index in draft.indexes) else Work.INSTANT)
    left = (replace(one, parts=tuple(part for part in one.parts if part.column != name)) for one in draft.indexes)
    draft.indexes = [index for index in left if index.parts]
