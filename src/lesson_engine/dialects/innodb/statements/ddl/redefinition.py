"""What CREATE TABLE and ALTER TABLE make of a definition, and how much work the server needs for it."""

from dataclasses import replace
from itertools import count

from lesson_engine.dialects.innodb.database import Database
from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql import values
from lesson_engine.dialects.innodb.sql.errors import ER, MysqlError
from lesson_engine.dialects.innodb.sql.syntax import AddIndex, DropIndex, PutColumn, Spelt, TableOption, typed
from lesson_engine.dialects.innodb.statements.rows import Rules
from lesson_engine.dialects.innodb.storage.catalog import DATABASE, PRIMARY, Column, Definition, ForeignKey, Index
from lesson_engine.sql.bound import Frame
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax import definitions as syntax
from lesson_engine.sql.syntax.expressions import Call, ColumnRef, Constant, walk

INSTANT, INPLACE, REBUILD, COPY = range(4)
"""REBUILD is in place too, but makes every index anew."""
_PRIMARY = Spelt(PRIMARY)
_LONGEST_KEY = 3072


class Redefinition:
    """`origins` maps each column that was there before to its old name."""

    def __init__(self, run: Execution, old: Definition, actions: tuple[syntax.Alteration, ...]) -> None:
        self.run, self.old, self.name = run, old, old.name
        self.database: Database = run.database
        self.columns, self.indexes = list(old.columns), list(old.indexes)
        self.foreign_keys, self.checks = list(old.foreign_keys), list(old.checks)
        self.origins = {column.name: column.name for column in old.columns}
        self.options = {action.name: action.value for action in actions if isinstance(action, TableOption)}
        self.work = REBUILD if "engine" in self.options else INPLACE if "auto_increment" in self.options else INSTANT
        self._stated_null: set[str] = set()
        if self.options.get("engine", "innodb") != "innodb":
            raise not_modelled("any storage engine but InnoDB")
        charset = values.default_collation(self.options["charset"]) if "charset" in self.options else None
        self.collation = self.options.get("collate") or charset or old.collation
        for action in sorted(actions, key=lambda action: isinstance(action, AddIndex | syntax.AddConstraint)):
            self._apply(action)
        self.definition = self._finished()

    def _needs(self, work: int) -> None:
        self.work = max(self.work, work)

    def _position(self, name: str) -> int | None:
        return next((at for at, column in enumerate(self.columns) if column.name == name), None)

    def _existing(self, name: str) -> int:
        if (position := self._position(name)) is None:
            raise ER.BAD_FIELD_ERROR(name, self.name)
        return position

    def _apply(self, action: syntax.Alteration) -> None:
        match action:
            case PutColumn():
                self._put_column(action)
            case syntax.DropColumn(name):
                self._drop_column(name)
            case syntax.SetDefault(name, default):
                at = self._existing(name)
                self.columns[at] = replace(self.columns[at], default=default)
            case AddIndex(name, columns, kind):
                self._add_index(_PRIMARY if kind == "primary" else name, columns, kind != "plain")
            case DropIndex(name):
                if all(index.name != name for index in self.indexes):
                    raise ER.CANT_DROP_FIELD_OR_KEY(PRIMARY if name == _PRIMARY else name)
                self.indexes = [index for index in self.indexes if index.name != name]
                self._needs(INPLACE)
            case syntax.AddConstraint(syntax.ForeignKey() as key):
                self._add_foreign_key(key)
            case syntax.AddConstraint(syntax.Check(condition) as check):
                self.checks.append((check.name or self._made_up("chk", [name for name, _ in self.checks]), condition))
                self._needs(COPY)
            case syntax.DropConstraint(name):
                if name not in [key.name for key in self.foreign_keys] + [check for check, _ in self.checks]:
                    raise not_modelled(f'a foreign key or check called "{typed(name)}" on {self.name}')
                self.foreign_keys = [key for key in self.foreign_keys if key.name != name]
                self.checks = [check for check in self.checks if check[0] != name]

    def _made_up(self, kind: str, taken: list[str]) -> str:
        prefix = f"{self.name}_{kind}_".lower()
        numbers = [
            int(name[len(prefix) :]) for name in taken if name.startswith(prefix) and name[len(prefix) :].isdecimal()
        ]
        return Spelt(f"{self.name}_{kind}_{max(numbers, default=0) + 1}")

    def _put_column(self, put: PutColumn) -> None:
        type = values.collated(put.type, put.collation or self.collation)
        column = Column(put.name, type, put.nullable is not False, put.default, put.auto_increment, put.on_update)
        if put.has_display_width:
            self.run.warn(ER.WARN_DEPRECATED_INTEGER_DISPLAY_WIDTH())
        if put.auto_increment and type.name != "int8":
            raise ER.WRONG_FIELD_SPEC(put.name)
        if (
            type.display in ("text", "json")
            and not put.computed_default
            and put.default not in (None, Constant("null", "null"))
        ):
            raise ER.BLOB_CANT_HAVE_DEFAULT(put.name)
        if isinstance(put.default, Call) and not put.computed_default:
            digits = tuple(Constant("integer", str(digit)) for digit in type.modifiers if digit)
            if type.name != "timestamp" or put.default.arguments not in (digits, digits or (Constant("integer", "0"),)):
                raise ER.INVALID_DEFAULT(put.name)
        self._stated_null |= {put.name} if put.nullable else set()
        column = replace(column, nullable=column.nullable and not put.auto_increment)
        at = len(self.columns)
        if put.replaces is not None:
            self._replace_column(self.columns.pop(at := self._existing(put.replaces)), column)
        elif put.auto_increment and self.old.columns:
            raise not_modelled("adding an AUTO_INCREMENT column to a table")
        elif put.computed_default:
            self._needs(COPY)
        if self._position(put.name) is not None:
            raise ER.DUP_FIELDNAME(put.name)
        if put.after is not None:
            at = self._existing(put.after) + 1 if put.after else 0
            self._needs(REBUILD if put.replaces else INSTANT)
        self.columns.insert(at, column)

    def _replace_column(self, old: Column, new: Column) -> None:
        if (old.name != new.name or old.type != new.type) and (self._keys_on(old.name) or self._checks_on(old.name)):
            raise not_modelled("a change to the name or type of a column that a foreign key or a check uses")
        if old.name in self.origins:
            self.origins[new.name] = self.origins.pop(old.name)
        for at, index in enumerate(self.indexes):
            self.indexes[at] = replace(
                index, columns=tuple(new.name if one == old.name else one for one in index.columns)
            )
        was, now = old.type, new.type
        longer = was.base == now.base and was.display == "varchar" and was.modifiers < now.modifiers
        if longer and (was.modifiers[0] < 64) == (now.modifiers[0] < 64):
            self._needs(INPLACE)
        elif (was != now and not (was.labels and now.labels[: len(was.labels)] == was.labels)) or (
            new.auto_increment and not old.auto_increment
        ):
            self._needs(COPY)
        in_primary_key = any(index.name == _PRIMARY and new.name in index.columns for index in self.indexes)
        self._needs(REBUILD if old.nullable != new.nullable and not in_primary_key else INSTANT)

    def _keys_on(self, column: str) -> list[ForeignKey]:
        own = [key for key in self.foreign_keys if column in key.columns]
        return own + [key for key in self.database.references_to(self.name) if column in key.referenced]

    def _checks_on(self, column: str) -> bool:
        return any(node == ColumnRef(column) for _, test in self.checks for node in walk(test))

    def _drop_column(self, name: str) -> None:
        if (position := self._position(name)) is None:
            raise ER.CANT_DROP_FIELD_OR_KEY(name)
        if (keys := self._keys_on(name)) and name in keys[0].columns and keys[0].child == self.name:
            raise ER.FK_COLUMN_CANNOT_DROP(name, keys[0].name)
        if keys or self._checks_on(name):
            raise not_modelled("dropping a column that a foreign key or a check refers to")
        del self.columns[position]
        self.origins.pop(name, None)
        self._needs(REBUILD if any(name in index.columns for index in self.indexes) else INSTANT)
        left = (replace(index, columns=tuple(one for one in index.columns if one != name)) for index in self.indexes)
        self.indexes = [index for index in left if index.columns]

    def _key_columns(self, names: tuple[str, ...]) -> list[Column]:
        by_name = {column.name: column for column in self.columns}
        for at, name in enumerate(names):
            if name not in by_name:
                raise ER.KEY_COLUMN_DOES_NOT_EXITS(name)
            if name in names[:at]:
                raise ER.DUP_FIELDNAME(name)
            if by_name[name].type.display == "text":
                raise ER.BLOB_KEY_WITHOUT_LENGTH(name)
        return [by_name[name] for name in names]

    def _add_index(self, name: str | None, names: tuple[str, ...], unique: bool, generated: bool = False) -> None:
        columns = self._key_columns(names)
        if sum(values.key_bytes(one.type) - 2 * (one.type.display == "varchar") for one in columns) > _LONGEST_KEY:
            raise ER.TOO_LONG_KEY()
        self.indexes = [one for one in self.indexes if not (one.generated and names[: len(one.columns)] == one.columns)]
        taken, first = [index.name for index in self.indexes], typed(columns[0].name)
        if name in taken:
            raise ER.MULTIPLE_PRI_KEY() if name == _PRIMARY else ER.DUP_KEYNAME(name)
        candidates = (Spelt(f"{first}_{number}" if number > 1 else first) for number in count(1))
        name = name or next(candidate for candidate in candidates if candidate not in taken)
        if name != _PRIMARY and any(
            (one.columns, one.unique) == (names, unique) and one.name != _PRIMARY for one in self.indexes
        ):
            self.run.warn(ER.DUP_INDEX(name, f"{DATABASE}.{self.name}"))
        self.indexes.append(Index(name, names, unique, generated))
        self._needs(INPLACE)

    def _add_foreign_key(self, key: syntax.ForeignKey) -> None:
        name = key.name or self._made_up("ibfk", [other.name for other in self.foreign_keys])
        others = [
            one
            for table in self.database.tables.values()
            if table.name != self.name
            for one in table.definition.foreign_keys
        ]
        if any(other.name == name for other in self.foreign_keys + others):
            raise ER.FK_DUP_NAME(name)
        columns = tuple(column.name for column in self._key_columns(key.columns))
        if not any(index.columns[: len(columns)] == columns for index in self.indexes):
            self._add_index(key.name, columns, False, generated=True)
        parent = key.table.name
        self.foreign_keys.append(
            ForeignKey(name, self.name, columns, parent, key.referenced, key.on_delete, key.on_update)
        )
        self._needs(COPY if self.run.connection.settings.foreign_key_checks else INPLACE)

    def _finished(self) -> Definition:
        primary = next((index.columns for index in self.indexes if index.name == _PRIMARY), ())
        if self._stated_null & set(primary):
            raise ER.PRIMARY_CANT_HAVE_NULL()
        if not self.columns:
            raise ER.CANT_REMOVE_ALL_FIELDS()
        columns = tuple(
            replace(column, nullable=False) if column.name in primary else column for column in self.columns
        )
        table = Definition(self.name, columns, checks=tuple(sorted(self.checks, key=lambda check: check[0])))
        indexes = sorted(
            self.indexes, key=lambda one: (one.name != _PRIMARY, not table.identifies_rows(one), not one.unique)
        )
        table = replace(table, indexes=tuple(indexes), collation=self.collation)
        automatic = [column.name for column in columns if column.auto_increment]
        if automatic and (len(automatic) > 1 or all(index.columns[0] != automatic[0] for index in indexes)):
            raise ER.WRONG_AUTO_KEY()
        self._check_defaults(table)
        self._check_needed_indexes(table)
        keys = sorted((self._resolved(key, table) for key in self.foreign_keys), key=lambda key: key.name)
        return replace(table, foreign_keys=tuple(keys))

    def _check_defaults(self, table: Definition) -> None:
        if any(
            isinstance(node, Call) and node.name in ("now", "rand") for _, test in table.checks for node in walk(test)
        ):
            raise not_modelled("a CHECK on the time or on chance, and neither does MySQL")
        rules = Rules(self.run, table)
        for position, column in enumerate(table.columns):
            if column.default is not None:
                default = rules.default(position)
                try:
                    rules.fitted(position, default.run(Frame(self.run)), default.type)
                except MysqlError:
                    raise ER.INVALID_DEFAULT(column.name) from None

    def _check_needed_indexes(self, table: Definition) -> None:
        needs = [key.columns for key in self.foreign_keys]
        for columns in needs + [key.referenced for key in self.database.references_to(self.name)]:
            if not any(index.columns[: len(columns)] == columns for index in table.indexes):
                lost = next(index.name for index in self.old.indexes if index.columns[: len(columns)] == columns)
                raise ER.DROP_INDEX_FK(lost)

    def _resolved(self, key: ForeignKey, child: Definition) -> ForeignKey:
        if key.parent != self.name and key.parent not in self.database.tables:
            if not self.run.connection.settings.foreign_key_checks:
                raise not_modelled("a foreign key to a table that does not exist yet")
            raise ER.FK_CANNOT_OPEN_PARENT(key.parent)
        parent = child if key.parent == self.name else self.database.tables[key.parent].definition
        names = key.referenced or next((index.columns for index in parent.indexes if index.name == _PRIMARY), ())
        if len(names) != len(key.columns):
            raise not_modelled("a foreign key with more or fewer columns than it refers to")
        for name in (name for name in names if parent.position(name) is None):
            raise ER.FK_NO_COLUMN_PARENT(name, key.name, key.parent)
        referenced = [parent.columns[at] for at in parent.positions(names)]
        for own, other in zip((child.columns[at] for at in child.positions(key.columns)), referenced, strict=True):
            if "set null" in (key.on_delete, key.on_update) and not own.nullable:
                raise ER.FK_COLUMN_NOT_NULL(own.name, key.name)
            if own.type != other.type and not (own.type.category == "S" and own.type.name == other.type.name):
                raise ER.FK_INCOMPATIBLE_COLUMNS(own.name, other.name, key.name)
        if not any(index.unique and index.columns == names for index in parent.indexes):
            raise ER.FK_NO_UNIQUE_INDEX_PARENT(key.name, key.parent)
        return replace(key, referenced=tuple(column.name for column in referenced))
