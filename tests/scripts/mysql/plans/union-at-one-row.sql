CREATE TABLE cells (id int PRIMARY KEY, x int, y int, qty int NOT NULL, KEY (x), KEY (y));
INSERT INTO cells VALUES (0, 0, 0, 0), (1, 1, 0, 0), (2, 2, 0, 0), (3, 3, 0, 0), (4, 4, 0, 0), (5, 5, 0, 0), (6, 0, 1, 0), (7, 1, 1, 0), (8, 2, 1, 0), (9, 3, 1, 0), (10, 4, 1, 0), (11, 5, 1, 0), (12, 0, 2, 0), (13, 1, 2, 0), (14, 2, 2, 0), (15, 3, 2, 0), (16, 4, 2, 0), (17, 5, 2, 0), (18, 0, 3, 0), (19, 1, 3, 0), (20, 2, 3, 0), (21, 3, 3, 0), (22, 4, 3, 0), (23, 5, 3, 0), (24, 0, 4, 0), (25, 1, 4, 0), (26, 2, 4, 0), (27, 3, 4, 0), (28, 4, 4, 0), (29, 5, 4, 0), (30, 0, 5, 0), (31, 1, 5, 0), (32, 2, 5, 0), (33, 3, 5, 0), (34, 4, 5, 0), (35, 5, 5, 0), (36, 0, 6, 0), (37, 1, 6, 0), (38, 2, 6, 0), (39, 3, 6, 0), (40, 4, 6, 0), (41, 5, 6, 0);

A: BEGIN;
A: UPDATE cells SET qty = qty + 1 WHERE id = 6;
B: SELECT count(qty) FROM cells WHERE x = 0 OR y = 0 FOR UPDATE;
W: SELECT max(LOCK_DATA) AS last, count(*) AS locked FROM performance_schema.data_locks WHERE INDEX_NAME = 'y';
A: COMMIT;
A: BEGIN;
A: UPDATE cells SET qty = qty + 1 WHERE id = 15;
B: SELECT count(qty) FROM cells WHERE x = 3 OR y = 1 FOR UPDATE;
W: SELECT max(LOCK_DATA) AS last, count(*) AS locked FROM performance_schema.data_locks WHERE INDEX_NAME = 'y';
A: COMMIT;
A: BEGIN;
A: UPDATE cells SET qty = qty + 1 WHERE id = 18;
B: SELECT count(qty) FROM cells WHERE x = 0 OR y = 2 FOR UPDATE;
W: SELECT max(LOCK_DATA) AS last, count(*) AS locked FROM performance_schema.data_locks WHERE INDEX_NAME = 'y';
A: COMMIT;
