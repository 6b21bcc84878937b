-- JOIN_FIXED_ORDER reads the tables as they are listed, so the first is locked whole. A sort's memory changes no lock.
CREATE TABLE kinds (id int PRIMARY KEY, name varchar(10));
CREATE TABLE jobs (id int PRIMARY KEY, kind int, note int);
INSERT INTO kinds VALUES (1, 'mail'), (2, 'sms');
INSERT INTO jobs VALUES (1, 1, 0), (2, 1, 0), (3, 2, 0);

A: BEGIN;
A: SELECT /*+ JOIN_FIXED_ORDER() set_var(sort_buffer_size = 16M) MAX_EXECUTION_TIME(5000) */ j.id
   FROM jobs j JOIN kinds k ON k.id = j.kind WHERE k.name = 'sms' FOR UPDATE;
B: SELECT OBJECT_NAME, LOCK_MODE, LOCK_DATA FROM performance_schema.data_locks ORDER BY 1, 2, 3;
A: COMMIT;
