"""MySQL's errors and warnings, under its own names, and the wording of what the shared planner rejects."""

from enum import Enum
from typing import Literal

from lesson_engine.executor.plan import NameFault
from lesson_engine.model.server import Message
from lesson_engine.sql.errors import Fault, Refusal, SqlError


class MysqlError(SqlError):
    """`code` is the error number."""


class ER(Enum):
    """Call one with its arguments to make the error."""

    BAD_NULL_ERROR = 1048, "Column '{}' cannot be null"
    TABLE_EXISTS_ERROR = 1050, "Table '{}' already exists"
    BAD_TABLE_ERROR = 1051, "Unknown table '{}'"
    NON_UNIQ_ERROR = 1052, "Column '{}' in {} is ambiguous"
    BAD_FIELD_ERROR = 1054, "Unknown column '{}' in '{}'"
    DUP_FIELDNAME = 1060, "Duplicate column name '{}'"
    DUP_KEYNAME = 1061, "Duplicate key name '{}'"
    DUP_ENTRY = 1062, "Duplicate entry '{:.64}' for key '{}'"
    WRONG_FIELD_SPEC = 1063, "Incorrect column specifier for column '{}'"
    PARSE_ERROR = (
        1064,
        "You have an error in your SQL syntax; check the manual that corresponds to your MySQL server version for the "
        "right syntax to use near '{:.80}' at line {}",
    )
    NONUNIQ_TABLE = 1066, "Not unique table/alias: '{}'"
    INVALID_DEFAULT = 1067, "Invalid default value for '{}'"
    MULTIPLE_PRI_KEY = 1068, "Multiple primary key defined"
    TOO_LONG_KEY = 1071, "Specified key was too long; max key length is 3072 bytes"
    KEY_COLUMN_DOES_NOT_EXITS = 1072, "Key column '{}' doesn't exist in table"
    WRONG_AUTO_KEY = (
        1075,
        "Incorrect table definition; there can be only one auto column and it must be defined as a key",
    )
    CANT_REMOVE_ALL_FIELDS = 1090, "You can't delete all columns with ALTER TABLE; use DROP TABLE instead"
    CANT_DROP_FIELD_OR_KEY = 1091, "Can't DROP '{}'; check that column/key exists"
    UPDATE_TABLE_USED = 1093, "You can't specify target table '{}' for update in FROM clause"
    NO_TABLES_USED = 1096, "No tables used"
    TABLE_NOT_LOCKED_FOR_WRITE = 1099, "Table '{}' was locked with a READ lock and can't be updated"
    TABLE_NOT_LOCKED = 1100, "Table '{}' was not locked with LOCK TABLES"
    BLOB_CANT_HAVE_DEFAULT = 1101, "BLOB, TEXT, GEOMETRY or JSON column '{}' can't have a default value"
    FIELD_SPECIFIED_TWICE = 1110, "Column '{}' specified twice"
    INVALID_GROUP_FUNC_USE = 1111, "Invalid use of group function"
    WRONG_VALUE_COUNT_ON_ROW = 1136, "Column count doesn't match value count at row {}"
    INVALID_USE_OF_NULL = 1138, "Invalid use of NULL value"
    NO_SUCH_TABLE = 1146, "Table '{}' doesn't exist"
    BLOB_KEY_WITHOUT_LENGTH = 1170, "BLOB/TEXT column '{}' used in key specification without a key length"
    PRIMARY_CANT_HAVE_NULL = (
        1171,
        "All parts of a PRIMARY KEY must be NOT NULL; if you need NULL in a key, use UNIQUE instead",
    )
    TOO_MANY_ROWS = 1172, "Result consisted of more than one row"
    KEY_DOES_NOT_EXITS = 1176, "Key '{}' doesn't exist in table '{}'"
    UNKNOWN_SYSTEM_VARIABLE = 1193, "Unknown system variable '{}'"
    LOCK_WAIT_TIMEOUT = 1205, "Lock wait timeout exceeded; try restarting transaction"
    LOCK_DEADLOCK = 1213, "Deadlock found when trying to get lock; try restarting transaction"
    WRONG_USAGE = 1221, "Incorrect usage of {} and {}"
    WRONG_NUMBER_OF_COLUMNS_IN_SELECT = 1222, "The used SELECT statements have a different number of columns"
    WRONG_VALUE_FOR_VAR = 1231, "Variable '{}' can't be set to the value of '{}'"
    WRONG_TYPE_FOR_VAR = 1232, "Incorrect argument type to variable '{}'"
    NOT_SUPPORTED_YET = 1235, "This version of MySQL doesn't yet support '{}'"
    OPERAND_COLUMNS = 1241, "Operand should contain {} column(s)"
    SUBQUERY_NO_1_ROW = 1242, "Subquery returns more than 1 row"
    DERIVED_MUST_HAVE_ALIAS = 1248, "Every derived table must have its own alias"
    WARN_DATA_OUT_OF_RANGE = 1264, "Out of range value for column '{}' at row {}"
    WARN_DATA_TRUNCATED = 1265, "Data truncated for column '{}' at row {}"
    WARN_DEPRECATED_VALUES = (
        1287,
        "'VALUES function' is deprecated and will be removed in a future release. Please use an alias (INSERT INTO ... "
        "VALUES (...) AS alias) and replace VALUES(col) in the ON DUPLICATE KEY UPDATE clause with alias.col instead",
    )
    TRUNCATED_WRONG_VALUE = 1292, "Truncated incorrect {} value: '{}'"
    SP_DOES_NOT_EXIST = 1305, "SAVEPOINT {} does not exist"
    SP_FETCH_NO_DATA = 1329, "No data - zero rows fetched, selected, or processed"
    NO_DEFAULT_FOR_FIELD = 1364, "Field '{}' doesn't have a default value"
    DIVISION_BY_ZERO = 1365, "Division by 0"
    TRUNCATED_WRONG_VALUE_FOR_FIELD = 1366, "Incorrect {} value: '{}' for column '{}' at row {}"
    DATA_TOO_LONG = 1406, "Data too long for column '{}' at row {}"
    TABLE_DEF_CHANGED = 1412, "Table definition has changed, please retry transaction"
    ROW_IS_REFERENCED_2 = 1451, "Cannot delete or update a parent row: a foreign key constraint fails ({})"
    NO_REFERENCED_ROW_2 = 1452, "Cannot add or update a child row: a foreign key constraint fails ({})"
    DROP_INDEX_FK = 1553, "Cannot drop index '{}': needed in a foreign key constraint"
    CANT_CHANGE_TX_CHARACTERISTICS = (
        1568,
        "Transaction characteristics can't be changed while a transaction is in progress",
    )
    WARN_DEPRECATED_INTEGER_DISPLAY_WIDTH = (
        1681,
        "Integer display width is deprecated and will be removed in a future release.",
    )
    DATA_OUT_OF_RANGE = 1690, "{} value is out of range in '{}'"
    TRUNCATE_ILLEGAL_FK = 1701, "Cannot truncate a table referenced in a foreign key constraint ({})"
    CANT_EXECUTE_IN_READ_ONLY_TRANSACTION = 1792, "Cannot execute statement in a READ ONLY transaction."
    FK_CANNOT_OPEN_PARENT = 1824, "Failed to open the referenced table '{}'"
    FK_DUP_NAME = 1826, "Duplicate foreign key constraint name '{}'"
    FK_COLUMN_CANNOT_DROP = 1828, "Cannot drop column '{}': needed in a foreign key constraint '{}'"
    FK_COLUMN_NOT_NULL = 1830, "Column '{}' cannot be NOT NULL: needed in a foreign key constraint '{}' SET NULL"
    DUP_INDEX = (
        1831,
        "Duplicate index '{}' defined on the table '{}'. "
        "This is deprecated and will be disallowed in a future release.",
    )
    USER_LOCK_DEADLOCK = (
        3058,
        "Deadlock found when trying to get user-level lock; try rolling back transaction/releasing locks and "
        "restarting lock acquisition.",
    )
    UNRESOLVED_TABLE_LOCK = 3568, "Unresolved table name `{}` in locking clause."
    LOCK_NOWAIT = 3572, "Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set."
    FK_CANNOT_DROP_PARENT = 3730, "Cannot drop table '{}' referenced by a foreign key constraint '{}' on table '{}'."
    FK_NO_COLUMN_PARENT = (
        3734,
        "Failed to add the foreign key constraint. "
        "Missing column '{}' for constraint '{}' in the referenced table '{}'",
    )
    FK_INCOMPATIBLE_COLUMNS = (
        3780,
        "Referencing column '{}' and referenced column '{}' in foreign key constraint '{}' are incompatible.",
    )
    CHECK_CONSTRAINT_VIOLATED = 3819, "Check constraint '{}' is violated."
    FK_NO_UNIQUE_INDEX_PARENT = (
        6125,
        "Failed to add the foreign key constraint. Missing unique key for constraint '{}' in the referenced table '{}'",
    )

    def __call__(self, *arguments: object, position: int | None = None) -> MysqlError:
        number, template = self.value
        typed = [getattr(argument, "typed", argument) for argument in arguments]
        return MysqlError(str(number), template.format(*typed), position=position)

    def matches(self, error: SqlError) -> bool:
        return error.code == str(self.value[0])


def message(error: SqlError, severity: Literal["ERROR", "WARNING", "NOTICE"]) -> Message:
    return Message(severity, error.code, error.message, position=error.position)


_CLAUSES = {
    "WHERE": "where clause",
    "ORDER BY": "order clause",
    "GROUP BY": "group statement",
    "HAVING": "having clause",
    "JOIN/ON": "on clause",
}
_FAULTS: dict[Fault | None, ER] = {
    "repeated alias": ER.NONUNIQ_TABLE,
    "unknown alias": ER.BAD_TABLE_ERROR,
    "unknown alias to lock": ER.UNRESOLVED_TABLE_LOCK,
    "star without tables": ER.NO_TABLES_USED,
    "misplaced aggregate": ER.INVALID_GROUP_FUNC_USE,
    "subquery of many rows": ER.SUBQUERY_NO_1_ROW,
    "branches of unequal width": ER.WRONG_NUMBER_OF_COLUMNS_IN_SELECT,
}


def reworded(error: SqlError) -> MysqlError | Refusal:
    """Where MySQL's own answer is not known, or it might accept the statement, the model refuses."""
    at = error.position
    if isinstance(error, MysqlError):
        return error
    if isinstance(error, NameFault) and error.column:
        kind = ER.NON_UNIQ_ERROR if error.code == "42702" else ER.BAD_FIELD_ERROR
        return kind(error.column, _CLAUSES.get(error.clause, "field list"), position=at)
    if error.fault == "subquery of many columns":
        return ER.OPERAND_COLUMNS(1, position=at)
    if error.fault in _FAULTS:
        return _FAULTS[error.fault](error.subject, position=at)
    return Refusal(f"The model cannot run this as MySQL would: {error.message}.", position=at)
