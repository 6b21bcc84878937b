CREATE TABLE stock (id int PRIMARY KEY, units int);
INSERT INTO stock VALUES (1, 1);

A: BEGIN;
A: UPDATE stock SET units = 2 WHERE id = 1;
B: SET innodb_lock_wait_timeout = 30;
B: SHOW VARIABLES LIKE 'innodb_lock_wait_timeout';
B: SHOW SESSION VARIABLES LIKE 'autocommit';
B: SHOW VARIABLES LIKE 'transaction_isolation';
B: UPDATE stock SET units = 3 WHERE id = 1;
W: SELECT DISTINCT s.SQL_TEXT FROM performance_schema.data_locks l JOIN performance_schema.events_statements_current s ON s.THREAD_ID = l.THREAD_ID WHERE l.OBJECT_NAME = 'stock' AND l.LOCK_TYPE = 'TABLE' ORDER BY 1;
A: COMMIT;
