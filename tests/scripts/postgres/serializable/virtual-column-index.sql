CREATE TABLE users (id int, email text, lowered text GENERATED ALWAYS AS (lower(email)));
CREATE UNIQUE INDEX ON users (lower(email));
INSERT INTO users VALUES (1, 'Ann'), (2, 'Bob');

A: BEGIN ISOLATION LEVEL SERIALIZABLE;
A: SELECT id FROM users WHERE lowered = 'ann';
A: SELECT locktype, relation::regclass::text FROM pg_locks WHERE mode = 'SIReadLock' ORDER BY 1, 2;
A: COMMIT;
