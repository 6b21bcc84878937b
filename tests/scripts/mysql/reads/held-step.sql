-- The server's default of 50 s does not count, so B's next steps are held until A commits.
CREATE TABLE counters (id int PRIMARY KEY, n int);
INSERT INTO counters VALUES (1, 0);

A: BEGIN;
A: SELECT n FROM counters WHERE id = 1 FOR UPDATE;
B: BEGIN;
B: SELECT n FROM counters WHERE id = 1 FOR UPDATE;
B: UPDATE counters SET n = n + 1 WHERE id = 1;
B: COMMIT;
A: UPDATE counters SET n = n + 1 WHERE id = 1;
A: COMMIT;
A: SELECT n FROM counters;
