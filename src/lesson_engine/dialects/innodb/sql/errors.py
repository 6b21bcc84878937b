"""MySQL's errors and warnings, under its own names."""

from enum import Enum

from lesson_engine.sql.errors import SqlError


class MysqlError(SqlError):
    """`code` is the error number. Only SIGNAL chooses a `state`."""

    state: str | None = None


class ER(Enum):
    """Call one with its arguments to make the error."""

    ADDS_FTS_DOC_ID = 124, "InnoDB rebuilding table to add column FTS_DOC_ID"
    DB_CREATE_EXISTS = 1007, "Can't create database '{}'; database exists"
    DB_DROP_EXISTS = 1008, "Can't drop database '{}'; database doesn't exist"
    ILLEGAL_HA = 1031, "Table storage engine for '{}' doesn't have this option"
    NO_DB_ERROR = 1046, "No database selected"
    BAD_NULL_ERROR = 1048, "Column '{}' cannot be null"
    BAD_DB_ERROR = 1049, "Unknown database '{}'"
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
    WRONG_SUB_KEY = (
        1089,
        "Incorrect prefix key; the used key part isn't a string, the used length is longer than the key part, or the "
        "storage engine doesn't support unique prefix keys",
    )
    CANT_REMOVE_ALL_FIELDS = 1090, "You can't delete all columns with ALTER TABLE; use DROP TABLE instead"
    CANT_DROP_FIELD_OR_KEY = 1091, "Can't DROP '{}'; check that column/key exists"
    UPDATE_TABLE_USED = 1093, "You can't specify target table '{}' for update in FROM clause"
    NO_SUCH_THREAD = 1094, "Unknown thread id: {}"
    NO_TABLES_USED = 1096, "No tables used"
    TABLE_NOT_LOCKED_FOR_WRITE = 1099, "Table '{}' was locked with a READ lock and can't be updated"
    TABLE_NOT_LOCKED = 1100, "Table '{}' was not locked with LOCK TABLES"
    BLOB_CANT_HAVE_DEFAULT = 1101, "BLOB, TEXT, GEOMETRY or JSON column '{}' can't have a default value"
    UNKNOWN_TABLE = 1109, "Unknown table '{}' in {}"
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
    WRONG_ARGUMENTS = 1210, "Incorrect arguments to {}"
    LOCK_DEADLOCK = 1213, "Deadlock found when trying to get lock; try restarting transaction"
    WRONG_USAGE = 1221, "Incorrect usage of {} and {}"
    WRONG_NUMBER_OF_COLUMNS_IN_SELECT = 1222, "The used SELECT statements have a different number of columns"
    WRONG_VALUE_FOR_VAR = 1231, "Variable '{}' can't be set to the value of '{}'"
    WRONG_TYPE_FOR_VAR = 1232, "Incorrect argument type to variable '{}'"
    NOT_SUPPORTED_YET = 1235, "This version of MySQL doesn't yet support '{}'"
    OPERAND_COLUMNS = 1241, "Operand should contain {} column(s)"
    SUBQUERY_NO_1_ROW = 1242, "Subquery returns more than 1 row"
    UNKNOWN_STMT_HANDLER = 1243, "Unknown prepared statement handler ({}) given to {}"
    DERIVED_MUST_HAVE_ALIAS = 1248, "Every derived table must have its own alias"
    WARN_DATA_OUT_OF_RANGE = 1264, "Out of range value for column '{}' at row {}"
    WARN_DATA_TRUNCATED = 1265, "Data truncated for column '{}' at row {}"
    WARN_DEPRECATED_VALUES = (
        1287,
        "'VALUES function' is deprecated and will be removed in a future release. Please use an alias (INSERT INTO ... "
        "VALUES (...) AS alias) and replace VALUES(col) in the ON DUPLICATE KEY UPDATE clause with alias.col instead",
    )
    WARN_DEPRECATED_ASSIGNMENT = (
        1287,
        "Setting user variables within expressions is deprecated and will be removed in a future release. Consider "
        "alternatives: 'SET variable=expression, ...', or 'SELECT expression(s) INTO variables(s)'.",
    )
    WARN_DEPRECATED_SYNTAX = 1287, "'{}' is deprecated and will be removed in a future release. Please use {} instead"
    NON_UPDATABLE_TABLE = 1288, "The target table {} of the {} is not updatable"
    TRUNCATED_WRONG_VALUE = 1292, "Truncated incorrect {} value: '{}'"
    SP_ALREADY_EXISTS = 1304, "{} {} already exists"
    SP_DOES_NOT_EXIST = 1305, "{} {} does not exist"
    SP_LILABEL_MISMATCH = 1308, "{} with no matching label: {}"
    SP_BADRETURN = 1313, "RETURN is only allowed in a FUNCTION"
    QUERY_INTERRUPTED = 1317, "Query execution was interrupted"
    SP_WRONG_NO_OF_ARGS = 1318, "Incorrect number of arguments for {} {}; expected {}, got {}"
    SP_COND_MISMATCH = 1319, "Undefined CONDITION: {}"
    SP_NORETURN = 1320, "No RETURN found in FUNCTION {}"
    SP_NORETURNEND = 1321, "FUNCTION {} ended without RETURN"
    SP_CURSOR_MISMATCH = 1324, "Undefined CURSOR: {}"
    SP_CURSOR_ALREADY_OPEN = 1325, "Cursor is already open"
    SP_CURSOR_NOT_OPEN = 1326, "Cursor is not open"
    SP_UNDECLARED_VAR = 1327, "Undeclared variable: {}"
    SP_WRONG_NO_OF_FETCH_ARGS = 1328, "Incorrect number of FETCH variables"
    SP_FETCH_NO_DATA = 1329, "No data - zero rows fetched, selected, or processed"
    STMT_NOT_ALLOWED_IN_SF_OR_TRG = 1336, "{} is not allowed in stored function or trigger"
    SP_VARCOND_AFTER_CURSHNDLR = 1337, "Variable or condition declaration after cursor or handler declaration"
    SP_CURSOR_AFTER_HANDLER = 1338, "Cursor declaration after handler declaration"
    SP_CASE_NOT_FOUND = 1339, "Case not found for CASE statement"
    WRONG_OBJECT = 1347, "'{}' is not {}"
    NONUPDATEABLE_COLUMN = 1348, "Column '{}' is not updatable"
    VIEW_INVALID = (
        1356,
        "View '{}' references invalid table(s) or column(s) or function(s) or definer/invoker of view lack rights to "
        "use them",
    )
    TRG_ALREADY_EXISTS = 1359, "Trigger already exists"
    TRG_DOES_NOT_EXIST = 1360, "Trigger does not exist"
    TRG_CANT_CHANGE_ROW = 1362, "Updating of {} row is not allowed in {}trigger"
    TRG_NO_SUCH_ROW_IN_TRG = 1363, "There is no {} row in on {} trigger"
    NO_DEFAULT_FOR_FIELD = 1364, "Field '{}' doesn't have a default value"
    DIVISION_BY_ZERO = 1365, "Division by 0"
    TRUNCATED_WRONG_VALUE_FOR_FIELD = 1366, "Incorrect {} value: '{}' for column '{}' at row {}"
    DATA_TOO_LONG = 1406, "Data too long for column '{}' at row {}"
    TABLE_DEF_CHANGED = 1412, "Table definition has changed, please retry transaction"
    SP_NOT_VAR_ARG = (
        1414,
        "OUT or INOUT argument {} for routine {} is not a variable or NEW pseudo-variable in BEFORE trigger",
    )
    SP_NO_RETSET = 1415, "Not allowed to return a result set from a {}"
    BINLOG_UNSAFE_ROUTINE = (
        1418,
        "This function has none of DETERMINISTIC, NO SQL, or READS SQL DATA in its declaration and binary logging is "
        "enabled (you *might* want to use the less safe log_bin_trust_function_creators variable)",
    )
    COMMIT_NOT_ALLOWED_IN_SF_OR_TRG = 1422, "Explicit or implicit commit is not allowed in stored function or trigger."
    SP_NO_RECURSION = 1424, "Recursive stored functions and triggers are not allowed."
    CANT_UPDATE_USED_TABLE_IN_SF_OR_TRG = (
        1442,
        "Can't update table '{}' in stored function/trigger because it is already used by statement which invoked "
        "this stored function/trigger.",
    )
    ROW_IS_REFERENCED_2 = 1451, "Cannot delete or update a parent row: a foreign key constraint fails ({})"
    NO_REFERENCED_ROW_2 = 1452, "Cannot add or update a child row: a foreign key constraint fails ({})"
    SP_RECURSION_LIMIT = (
        1456,
        "Recursive limit {} (as set by the max_sp_recursion_depth variable) was exceeded for routine {}",
    )
    VIEW_RECURSIVE = 1462, "`{}`.`{}` contains view recursion"
    NON_INSERTABLE_TABLE = 1471, "The target table {} of the INSERT is not insertable-into"
    DROP_INDEX_FK = 1553, "Cannot drop index '{}': needed in a foreign key constraint"
    CANT_CHANGE_TX_CHARACTERISTICS = (
        1568,
        "Transaction characteristics can't be changed while a transaction is in progress",
    )
    RESIGNAL_WITHOUT_ACTIVE_HANDLER = 1645, "RESIGNAL when handler not active"
    BINLOG_UNSAFE_SYSTEM_FUNCTION = (
        1674,
        "Statement is unsafe because it uses a system function that may return a different value on the replica.",
    )
    DEPRECATED_DISPLAY_WIDTH = 1681, "Integer display width is deprecated and will be removed in a future release."
    DEPRECATED_NO_CACHE = 1681, "'SQL_NO_CACHE' is deprecated and will be removed in a future release."
    DEPRECATED_FLOAT_DIGITS = (
        1681,
        "Specifying number of digits for floating point data types is deprecated and will be removed in a future "
        "release.",
    )
    DEPRECATED_UNSIGNED_FRACTION = (
        1681,
        "UNSIGNED for decimal and floating point data types is deprecated and support for it will be removed in a "
        "future release.",
    )
    DEPRECATED_ZEROFILL = (
        1681,
        "The ZEROFILL attribute is deprecated and will be removed in a future release. Use the LPAD function to "
        "zero-pad numbers, or store the formatted numbers in a CHAR column.",
    )
    DATA_OUT_OF_RANGE = 1690, "{} value is out of range in '{}'"
    TRUNCATE_ILLEGAL_FK = 1701, "Cannot truncate a table referenced in a foreign key constraint ({})"
    DA_INVALID_CONDITION_NUMBER = 1758, "Invalid condition number"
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
    ALTER_OPERATION_NOT_SUPPORTED = 1845, "{} is not supported for this operation. Try {}."
    ALTER_OPERATION_NOT_SUPPORTED_REASON = 1846, "{} is not supported. Reason: {}. Try {}."
    SERVER_LOST = 2013, "Lost connection to MySQL server during query"
    REFERENCED_TRG_DOES_NOT_EXIST = (
        3011,
        "Referenced trigger '{}' for the given action time and event type does not exist.",
    )
    QUERY_TIMEOUT = 3024, "Query execution was interrupted, maximum statement execution time exceeded"
    USER_LOCK_DEADLOCK = (
        3058,
        "Deadlock found when trying to get user-level lock; try rolling back transaction/releasing locks and "
        "restarting lock acquisition.",
    )
    NON_DEFAULT_VALUE_FOR_GENERATED_COLUMN = (
        3105,
        "The value specified for generated column '{}' in table '{}' is not allowed.",
    )
    DEPENDENT_BY_GENERATED_COLUMN = 3108, "Column '{}' has a generated column dependency."
    SQL_MODE_MERGED = (
        3135,
        "'NO_ZERO_DATE', 'NO_ZERO_IN_DATE' and 'ERROR_FOR_DIVISION_BY_ZERO' sql modes should be used with strict "
        "mode. They will be merged with strict mode in a future release.",
    )
    UNRESOLVED_TABLE_LOCK = 3568, "Unresolved table name `{}` in locking clause."
    LOCK_NOWAIT = 3572, "Statement aborted because lock(s) could not be acquired immediately and NOWAIT is set."
    DEPRECATED_UTF8_ALIAS = (
        3719,
        "'utf8' is currently an alias for the character set UTF8MB3, but will be an alias for UTF8MB4 in a future "
        "release. Please consider using UTF8MB4 in order to be unambiguous.",
    )
    DEPRECATED_NATIONAL = (
        3720,
        "NATIONAL/NCHAR/NVARCHAR implies the character set UTF8MB3, which will be replaced by UTF8MB4 in a future "
        "release. Please consider using CHAR(x) CHARACTER SET UTF8MB4 in order to be unambiguous.",
    )
    FK_CANNOT_DROP_PARENT = 3730, "Cannot drop table '{}' referenced by a foreign key constraint '{}' on table '{}'."
    FK_NO_COLUMN_PARENT = (
        3734,
        "Failed to add the foreign key constraint. "
        "Missing column '{}' for constraint '{}' in the referenced table '{}'",
    )
    DEPRECATED_UTF8MB3_COLLATION = (
        3778,
        "'{}' is a collation of the deprecated character set UTF8MB3. Please consider using UTF8MB4 with an "
        "appropriate collation instead.",
    )
    FK_INCOMPATIBLE_COLUMNS = (
        3780,
        "Referencing column '{}' and referenced column '{}' in foreign key constraint '{}' are incompatible.",
    )
    CHECK_CONSTRAINT_FUNCTION_IS_NOT_ALLOWED = (
        3815,
        "An expression of a check constraint '{}' contains disallowed function.",
    )
    CHECK_CONSTRAINT_VIOLATED = 3819, "Check constraint '{}' is violated."
    CHECK_CONSTRAINT_NOT_FOUND = 3821, "Check constraint '{}' is not found in the table."
    CONSTRAINT_NOT_FOUND = 3940, "Constraint '{}' does not exist."
    WARN_TRG_ALREADY_EXISTS = 4099, "Trigger '{}' already exists on the table '{}'.'{}'."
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
