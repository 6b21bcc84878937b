CREATE TABLE jobs (id int PRIMARY KEY, queue int, state text);
CREATE TABLE sales (id int, zone int) PARTITION BY LIST (zone);
CREATE TABLE north PARTITION OF sales FOR VALUES IN (1);
CREATE TABLE south PARTITION OF sales FOR VALUES IN (2);
INSERT INTO jobs VALUES (1, 1, 'new'), (2, 1, 'new'), (3, 2, 'done');
INSERT INTO sales VALUES (1, 1), (2, 2);
CREATE VIEW held AS SELECT c.relname, l.locktype, l.mode FROM pg_locks l JOIN pg_class c ON c.oid = l.relation WHERE c.relname IN ('jobs', 'sales', 'north', 'south');
CREATE FUNCTION in_state(wanted text) RETURNS SETOF jobs STABLE LANGUAGE sql AS 'SELECT * FROM jobs WHERE state = wanted';
CREATE FUNCTION called(wanted text) RETURNS TABLE (id int) STABLE STRICT LANGUAGE sql AS 'SELECT id FROM jobs WHERE state = wanted';
CREATE FUNCTION ids(int DEFAULT 1) RETURNS SETOF int STABLE LANGUAGE sql AS 'SELECT id FROM jobs WHERE queue = $1 ORDER BY id DESC';
CREATE FUNCTION counts(queue int) RETURNS TABLE (q int, n bigint) STABLE LANGUAGE sql AS 'SELECT counts.queue, count(*) FROM jobs WHERE queue = counts.queue';
CREATE FUNCTION all_sales() RETURNS SETOF sales STABLE LANGUAGE sql AS 'SELECT * FROM sales';
CREATE FUNCTION claim() RETURNS SETOF jobs STABLE LANGUAGE sql AS 'SELECT * FROM jobs ORDER BY id LIMIT 1 FOR UPDATE';
CREATE FUNCTION job_count() RETURNS bigint STABLE LANGUAGE sql AS 'SELECT count(*) FROM jobs';
CREATE FUNCTION own_job() RETURNS int LANGUAGE sql AS 'SELECT current_setting(''app.job'')::int';
CREATE FUNCTION is_one(n int) RETURNS boolean LANGUAGE sql RETURN n = 1;

-- Inlined, its table is locked before the snapshot is taken. Called, it keeps the snapshot from before the wait.
A: BEGIN;
A: LOCK jobs;
A: UPDATE jobs SET state = 'done' WHERE id = 1;
B: SELECT id FROM in_state('new') ORDER BY id;
C: SELECT id FROM called('new') ORDER BY id;
A: COMMIT;
A: SELECT * FROM ids();
A: SELECT n, ids FROM ids(2) AS n, ids(1) ORDER BY 2;
A: SELECT * FROM counts(2);
A: SELECT id, n FROM jobs, counts(jobs.queue) ORDER BY id;
A: PREPARE next (text, int) AS SELECT id FROM ids($2) AS id WHERE $1 <> '';
A: EXECUTE next('x', 2);

-- The planner reads the body of any other function of one statement too, which locks its tables as early.
A: BEGIN;
A: LOCK jobs;
A: INSERT INTO jobs VALUES (4, 3, 'new');
B: SELECT job_count();
A: COMMIT;

-- Conditions reach an index, or rule out a partition.
A: BEGIN ISOLATION LEVEL SERIALIZABLE;
A: SET LOCAL app.job = 2;
A: SELECT * FROM in_state('new') WHERE id = 2;
A: SELECT * FROM jobs WHERE id = own_job();
A: SELECT * FROM jobs WHERE is_one(id);
A: SELECT * FROM all_sales() WHERE is_one(zone);
W: SELECT * FROM held ORDER BY 1, 2, 3;
A: COMMIT;

-- A STABLE function may not lock rows, but nothing checks that of one that is inlined.
A: BEGIN;
A: SELECT * FROM claim();
B: SELECT * FROM jobs WHERE id = 1 FOR UPDATE NOWAIT;
A: SELECT claim();
A: ROLLBACK;
