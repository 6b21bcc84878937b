"""A table's definition while CREATE TABLE or ALTER TABLE changes it, and how much work the server needs for that."""

from enum import IntEnum

from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql import collations
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import TableOption
from lesson_engine.dialects.innodb.storage.catalog import Definition, ForeignKey
from lesson_engine.sql.syntax.definitions import Alteration


class Work(IntEnum):
    INSTANT = 0
    INPLACE = 1
    REBUILD = 2
    """In place too, but every index is made anew."""
    COPY = 3


_WORK_FOR_OPTION = {
    **dict.fromkeys(("engine", "force", "row_format", "key_block_size", "tablespace"), Work.REBUILD),
    **dict.fromkeys(("partition", "encryption"), Work.COPY),
    **dict.fromkeys(("algorithm", "lock", "keys"), Work.INSTANT),
}


class Draft:
    def __init__(self, run: Execution, old: Definition, actions: tuple[Alteration, ...]) -> None:
        self.run, self.old, self.name = run, old, old.name
        self.columns, self.indexes = list(old.columns), list(old.indexes)
        self.foreign_keys, self.checks = list(old.foreign_keys), list(old.checks)
        self.origins = {column.name: column.name for column in old.columns}
        """The old name of each column that was there before."""
        self.options = {action.name: action.value for action in actions if isinstance(action, TableOption)}
        self.work = max((_WORK_FOR_OPTION.get(name, Work.INPLACE) for name in self.options), default=Work.INSTANT)
        self.why_copy = self.why_lock = ""
        """The server's reasons why the change cannot be made in place, and why writes must wait, if it gives any."""
        self.stated_null: set[str] = set()
        self.lacking = old.lacking.reason if old.lacking else ""
        charset = collations.default_of(self.options["charset"]) if "charset" in self.options else None
        self.collation = self.options.get("collate") or charset or old.collation

    def needs(self, work: Work, why: str = "") -> None:
        self.work, self.why_copy = max(self.work, work), self.why_copy or why

    def position(self, name: str) -> int | None:
        return next((at for at, column in enumerate(self.columns) if column.name == name), None)

    def existing(self, name: str) -> int:
        if (position := self.position(name)) is None:
            raise ER.BAD_FIELD_ERROR(name, self.old.bare)
        return position

    def keys_on(self, column: str) -> list[ForeignKey]:
        own = [key for key in self.foreign_keys if column in key.columns]
        return own + [key for key in self.run.database.references_to(self.name) if column in key.referenced]

    @property
    def reshapes(self) -> bool:
        """Whether a column that takes room in the row is added or dropped."""
        before, after = (
            {one.name for one in table if one.stored or not one.generated} for table in (self.old.columns, self.columns)
        )
        return before != {self.origins.get(name) for name in after}
