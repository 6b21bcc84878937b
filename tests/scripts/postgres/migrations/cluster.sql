-- CLUSTER puts rows in an index's order, and keeps the versions that an older snapshot needs.
CREATE TABLE t (id int PRIMARY KEY, n int, word text);
CREATE INDEX down ON t (n DESC, id);
CREATE INDEX nulls_up ON t (n NULLS FIRST, id DESC);
CREATE INDEX part ON t (n) WHERE n > 0;
CREATE INDEX hashed ON t USING hash (word);
INSERT INTO t VALUES (3, 1, 'c'), (1, NULL, 'a'), (4, 2, 'd'), (2, 2, 'b');

A: CLUSTER t; CLUSTER t USING part; CLUSTER t USING hashed; CLUSTER t USING missing; CLUSTER down;
A: CLUSTER t USING down; SELECT ctid, * FROM t;
A: CLUSTER nulls_up ON t; SELECT ctid, * FROM t;
B: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;
A: UPDATE t SET n = 9 WHERE id = 3;
A: BEGIN; DELETE FROM t WHERE id = 4; INSERT INTO t VALUES (5, 0, 'e'); CLUSTER t; SELECT ctid, * FROM t;
B: SELECT ctid, * FROM t;
A: COMMIT;
B: COMMIT;
A: ALTER TABLE t CLUSTER ON t_pkey; BEGIN; CLUSTER t; SELECT id FROM t; ROLLBACK; SELECT id FROM t;
A: ALTER TABLE t SET WITHOUT CLUSTER; CLUSTER t;
