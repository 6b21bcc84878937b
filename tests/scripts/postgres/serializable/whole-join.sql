-- A join with no condition on either table is hashed, so it reads, and locks, the whole of both.
CREATE TABLE stock (id int PRIMARY KEY, units int);
INSERT INTO stock VALUES (1, 10), (2, 20), (3, 30);
CREATE TABLE notes (id int, item int);
INSERT INTO notes VALUES (1, 1);

A: BEGIN ISOLATION LEVEL SERIALIZABLE;
A: UPDATE stock SET units = units + 20 WHERE id = 3;
B: BEGIN ISOLATION LEVEL SERIALIZABLE;
B: SELECT * FROM stock s JOIN notes n ON n.item = s.id;
B: INSERT INTO stock VALUES (3, 20);
A: COMMIT;
B: ROLLBACK;
B: BEGIN ISOLATION LEVEL SERIALIZABLE;
B: SELECT * FROM notes n LEFT JOIN stock s ON n.item = s.id;
B: SELECT locktype FROM pg_locks WHERE mode = 'SIReadLock' AND relation = 'stock'::regclass;
B: ROLLBACK;
B: BEGIN ISOLATION LEVEL SERIALIZABLE;
B: UPDATE stock s SET units = 0 FROM notes n WHERE n.item = s.id;
B: SELECT locktype FROM pg_locks WHERE mode = 'SIReadLock' AND relation = 'stock'::regclass;
B: ROLLBACK;
B: BEGIN ISOLATION LEVEL SERIALIZABLE;
B: MERGE INTO stock s USING notes n ON n.item = s.id WHEN MATCHED THEN DELETE;
B: SELECT locktype FROM pg_locks WHERE mode = 'SIReadLock' AND relation = 'stock'::regclass;
B: ROLLBACK;
B: BEGIN ISOLATION LEVEL SERIALIZABLE;
B: SELECT * FROM notes n JOIN stock s ON n.item = s.id LIMIT 1;
B: SELECT locktype FROM pg_locks WHERE mode = 'SIReadLock' AND relation = 'stock'::regclass;
B: ROLLBACK;
