CREATE TABLE stock (id int PRIMARY KEY, units int);
INSERT INTO stock VALUES (1, 10), (2, 20), (3, 30);

A: BEGIN ISOLATION LEVEL SERIALIZABLE;
A: DECLARE c CURSOR FOR SELECT * FROM stock WHERE units > 5 ORDER BY id FOR UPDATE SKIP LOCKED;
A: FETCH c;
A: SELECT locktype, relation::regclass::text FROM pg_locks WHERE mode = 'SIReadLock' ORDER BY 1, 2;
A: COMMIT;
