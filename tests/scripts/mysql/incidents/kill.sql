CREATE TABLE t (id int PRIMARY KEY, n int);
INSERT INTO t VALUES (1, 0), (2, 0);

A: BEGIN;
A: UPDATE t SET n = 1 WHERE id = 1;
B: BEGIN;
B: UPDATE t SET n = 2 WHERE id = 2;
B: UPDATE t SET n = 2 WHERE id = 1;
W: SELECT locked_table_name, locked_index, waiting_query, waiting_lock_mode, blocking_query, blocking_lock_mode FROM sys.innodb_lock_waits WHERE locked_table_schema = database();
W: SELECT waiting_pid, blocking_pid INTO @waiter, @holder FROM sys.innodb_lock_waits WHERE locked_table_schema = database();
W: KILL QUERY @holder;
W: KILL QUERY @waiter;
B: SELECT /*+ MAX_EXECUTION_TIME(300) */ * FROM t FOR UPDATE;
B: \wait
B: UPDATE t SET n = n + 2 WHERE id = 1;
W: KILL @holder;
A: COMMIT;
C: ALTER TABLE t ADD COLUMN more int;
W: SELECT object_name, lock_type, lock_status FROM performance_schema.metadata_locks WHERE object_schema = database() AND object_name = 't' ORDER BY lock_type;
W: SELECT waiting_lock_type, blocking_lock_type FROM sys.schema_table_lock_waits WHERE object_schema = database() ORDER BY 2;
B: COMMIT;
W: KILL 999999;
W: SET max_execution_time = 100;
W: SELECT sleep(1);
W: SELECT * FROM t ORDER BY id;
