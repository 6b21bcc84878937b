"""The server's own tables. Each is a list of its columns, and a function that computes its rows.

A column's type follows a colon: n for a number, d for a date and time, and t for a time. A string has no mark. Those
after a bar are the server's and not the model's, so that reading one is refused.
"""

from collections.abc import Callable, Iterator

from lesson_engine.dialects.innodb.database import Database
from lesson_engine.dialects.innodb.execution import Execution
from lesson_engine.dialects.innodb.sql import values
from lesson_engine.dialects.innodb.sql.errors import ER
from lesson_engine.dialects.innodb.sql.syntax import Spelt, typed
from lesson_engine.dialects.innodb.storage.catalog import Row
from lesson_engine.dialects.innodb.system import activity, lock_rows
from lesson_engine.executor.plan import LACKING, Relation
from lesson_engine.model.searchable import Sight
from lesson_engine.sql.errors import not_modelled
from lesson_engine.sql.syntax.queries import Name

_TYPES = {"": values.STRING, "n": values.UNSIGNED, "d": values.datetime(0), "t": values.time(0)}
_OWNER = "{0}ENGINE_LOCK_ID {0}ENGINE_TRANSACTION_ID:n {0}THREAD_ID:n {0}EVENT_ID:n"
_SIDE = _OWNER + " {0}OBJECT_INSTANCE_BEGIN:n"
_PROCESS = "{0}ID:n {0}USER {0}HOST {0}DB {0}COMMAND {0}TIME:n {0}STATE {0}INFO"
_PROGRESS = "{0}_trx_started:d {0}_trx_age:t {0}_trx_rows_locked:n {0}_trx_rows_modified:n"
_ACCOUNT = "{0}_thread_id:n {0}_pid:n {0}_account {0}_lock_type {0}_lock_duration"
_KILLS = "sql_kill_blocking_query sql_kill_blocking_connection"


def _tables(database: Database) -> Iterator[Row]:
    dictionary = database.dictionary
    yield from (
        ("def", one.database, one.bare, "BASE TABLE") for one in dictionary.tables.values() if not one.temporary
    )
    yield from (("def", view.database, view.bare, "VIEW") for view in dictionary.views.values())


def _columns(database: Database) -> Iterator[Row]:
    for table in database.dictionary.tables.values():
        for number, column in enumerate(table.named_columns, 1):
            yield "def", table.database, table.bare, typed(column.name), number, "YES" if column.nullable else "NO"


def _indexes(database: Database) -> Iterator[Row]:
    for table in database.dictionary.tables.values():
        for index in table.indexes:
            for number, name in enumerate(index.columns, 1):
                place = ("def", table.database, table.bare)
                yield *place, int(not index.unique), table.database, typed(index.name), number, typed(name)


_VIEWS: dict[str, tuple[str, Callable[[Database], Iterator[Row]]]] = {
    "performance_schema.data_locks": (
        f"""ENGINE {_OWNER.format("")} OBJECT_SCHEMA OBJECT_NAME PARTITION_NAME SUBPARTITION_NAME INDEX_NAME
        OBJECT_INSTANCE_BEGIN:n LOCK_TYPE LOCK_MODE LOCK_STATUS LOCK_DATA""",
        lock_rows.data_locks,
    ),
    "performance_schema.data_lock_waits": (
        f"ENGINE {_SIDE.format('REQUESTING_')} {_SIDE.format('BLOCKING_')}",
        lock_rows.data_lock_waits,
    ),
    "performance_schema.metadata_locks": (
        """OBJECT_TYPE OBJECT_SCHEMA OBJECT_NAME COLUMN_NAME OBJECT_INSTANCE_BEGIN:n LOCK_TYPE LOCK_DURATION LOCK_STATUS
        SOURCE OWNER_THREAD_ID:n OWNER_EVENT_ID:n""",
        lock_rows.metadata_locks,
    ),
    "performance_schema.processlist": (f"{_PROCESS.format('')} EXECUTION_ENGINE", activity.processes),
    "information_schema.processlist": (_PROCESS.format(""), activity.processes),
    "performance_schema.threads": (
        f"THREAD_ID:n NAME TYPE {_PROCESS.format('PROCESSLIST_')} | PARENT_THREAD_ID CONNECTION_TYPE THREAD_OS_ID",
        activity.threads,
    ),
    "performance_schema.events_statements_current": (
        """THREAD_ID:n SQL_TEXT CURRENT_SCHEMA | EVENT_ID END_EVENT_ID EVENT_NAME SOURCE TIMER_START TIMER_END
        TIMER_WAIT LOCK_TIME DIGEST DIGEST_TEXT OBJECT_TYPE OBJECT_SCHEMA OBJECT_NAME MYSQL_ERRNO RETURNED_SQLSTATE
        MESSAGE_TEXT ERRORS WARNINGS ROWS_AFFECTED ROWS_SENT ROWS_EXAMINED NESTING_EVENT_ID NESTING_EVENT_TYPE
        NESTING_EVENT_LEVEL STATEMENT_ID CPU_TIME""",
        activity.statements,
    ),
    "information_schema.innodb_trx": (
        """trx_id:n trx_state trx_started:d trx_requested_lock_id trx_wait_started:d trx_weight:n trx_mysql_thread_id:n
        trx_query trx_operation_state trx_tables_in_use:n trx_tables_locked:n trx_lock_structs:n trx_lock_memory_bytes:n
        trx_rows_locked:n trx_rows_modified:n trx_concurrency_tickets:n trx_isolation_level trx_unique_checks:n
        trx_foreign_key_checks:n trx_last_foreign_key_error trx_adaptive_hash_latched:n trx_adaptive_hash_timeout:n
        trx_is_read_only:n trx_autocommit_non_locking:n trx_schedule_weight:n""",
        activity.transactions,
    ),
    "sys.innodb_lock_waits": (
        f"""wait_started:d wait_age:t wait_age_secs:n locked_table locked_table_schema locked_table_name
        locked_table_partition locked_table_subpartition locked_index locked_type waiting_trx_id:n
        {_PROGRESS.format("waiting")} waiting_pid:n waiting_query waiting_lock_id waiting_lock_mode blocking_trx_id:n
        blocking_pid:n blocking_query blocking_lock_id blocking_lock_mode {_PROGRESS.format("blocking")} {_KILLS}""",
        activity.row_lock_waits,
    ),
    "sys.schema_table_lock_waits": (
        f"""object_schema object_name {_ACCOUNT.format("waiting")} waiting_query waiting_query_secs:n
        waiting_query_rows_affected:n waiting_query_rows_examined:n {_ACCOUNT.format("blocking")} {_KILLS}""",
        activity.table_lock_waits,
    ),
    "information_schema.tables": (
        """TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_TYPE | ENGINE VERSION ROW_FORMAT TABLE_ROWS AVG_ROW_LENGTH
        DATA_LENGTH MAX_DATA_LENGTH INDEX_LENGTH DATA_FREE AUTO_INCREMENT CREATE_TIME UPDATE_TIME CHECK_TIME
        TABLE_COLLATION CHECKSUM CREATE_OPTIONS TABLE_COMMENT""",
        _tables,
    ),
    "information_schema.columns": (
        """TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME ORDINAL_POSITION:n IS_NULLABLE | COLUMN_DEFAULT DATA_TYPE
        CHARACTER_MAXIMUM_LENGTH CHARACTER_OCTET_LENGTH NUMERIC_PRECISION NUMERIC_SCALE DATETIME_PRECISION
        CHARACTER_SET_NAME COLLATION_NAME COLUMN_TYPE COLUMN_KEY EXTRA PRIVILEGES COLUMN_COMMENT GENERATION_EXPRESSION
        SRS_ID""",
        _columns,
    ),
    "information_schema.statistics": (
        """TABLE_CATALOG TABLE_SCHEMA TABLE_NAME NON_UNIQUE:n INDEX_SCHEMA INDEX_NAME SEQ_IN_INDEX:n COLUMN_NAME |
        COLLATION CARDINALITY SUB_PART PACKED NULLABLE INDEX_TYPE COMMENT INDEX_COMMENT IS_VISIBLE EXPRESSION""",
        _indexes,
    ),
}


def relation(run: Execution, schema: str, name: Name) -> Relation:
    whole = f"{schema}.{name.name.lower() if schema == 'information_schema' else name.name}"
    if whole not in _VIEWS:
        raise not_modelled(f"the table {schema}.{name.name}", name.position)
    if whole == "information_schema.processlist":
        run.warn(ER.WARN_DEPRECATED_SYNTAX(whole.upper(), "performance_schema.processlist"))
    run.database.lookout.saw(Sight.EVERYTHING)
    listed, rows = _VIEWS[whole]
    known, _, lacking = listed.partition("|")
    columns = [(Spelt(column), _TYPES[mark]) for column, _, mark in (one.partition(":") for one in known.split())]
    columns += [(Spelt(column), LACKING) for column in lacking.split()]
    return Relation(tuple(columns), rows=lambda frame: iter(list(rows(run.database))))
